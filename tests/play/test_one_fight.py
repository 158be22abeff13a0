"""`play` steps the driver that `fight` does, and what a game master types stays. Values are worked out by hand."""

import re
from pathlib import Path

import pytest
import yaml
from at_the_table import saved, sheet, turns

import rulecast
from helpers import TESTS, edited

JABS = """
    format: 1
    sheet:
      hp: {default: 10, min: 0, max: 10}
      wits: 1
      drawn: 0
      woke: 0
      slept: 0
    characters: {heron: {wits: 2}, stoat: {}}
    actions:
      line_up: {inputs: {attacker: character}, steps: [set: {attacker.drawn: d12}]}
      wake: {inputs: {attacker: character}, steps: [set: {attacker.woke: attacker.woke + 1}]}
      sleep: {inputs: {attacker: character}, steps: [set: {attacker.slept: attacker.slept + 1}]}
      heal: {inputs: {attacker: character, patient: character}, steps: [set: {patient.hp: patient.hp + 3}]}
      mend: {inputs: {attacker: character}, steps: [set: {attacker.hp: attacker.hp + 3}]}
      jab: {inputs: {attacker: character, defender: character}, steps: [set: {defender.hp: defender.hp - 5}]}
      note: {inputs: {attacker: character}, steps: [set: {attacker.wits: 100 * fight.round + 10 * side(attacker) + size(fight.fighters)}]}
    fight:
      out: hp == 0
      round: [jab]
      before_turn: [wake]
      after_turn: [sleep]
"""  # noqa: E501
THREE = "add a:stoat b:stoat; add c:stoat"
PARTY = "add ivo:champion una:healer; add moth:sentry"


@pytest.fixture
def jabs(write):
    """The rules, with more keys of `fight`."""
    return lambda *keys: write("jabs.yaml", JABS + "".join(f"      {key}\n" for key in keys))


def test_auto_takes_no_upkeep_back(play, write):
    rules = write("regen.yaml", JABS.replace("[wake]", "[mend]"))
    output = play("add ana:stoat ana.hp=2; add bo:stoat; next; ana.hp -= 2; auto", rules)
    assert "out" not in output and sheet("ana")["hp"] == 3


def test_points_that_were_taken_away_stay_away(play):
    assert "Ana attacks" not in play("add ana:raider; add bo:guard; initiative ana=9 bo=1; ana.ap = 0; auto", "fallout")


def test_a_limit_ends_the_fight_in_a_draw(play, jabs):
    output = play("add a:stoat; add b:stoat" + "; next" * 5, jabs("limit: 2"))
    assert "a draw in round 2" in output and "Round 3" not in output
    assert "the fight is over" in play("next", status=1)
    jabs("limit: 3")
    assert "Round 3" in play("next")


@pytest.mark.parametrize("rolled", ["drawn + wits", "drawn", "{is: d12, rolled: once}", '"[drawn + wits, wits]"'])
@pytest.mark.parametrize("order", ["AB", "BA"])
def test_typed_initiative_stands_as_long_as_a_roll_would(play, jabs, rolled, order):
    rules = jabs("start: [line_up]" * ("drawn" in rolled), f"initiative: {rolled}")
    play(f"add a:heron; add b:stoat; players a b; initiative {order[0]}=3 {order[1]}=2", rules)
    assert turns(play("next; next; next; next; next")) == [*order * 3][1:]
    assert turns(play(f"initiative {order[0]}=1; next; next; next")) == [*order[::-1] * 2]


def test_initiative_that_is_rolled_each_round_is_typed_for_one(play, jabs):
    output = play("add a:heron; add b:stoat; initiative a=1 b=9; next; next", jabs("initiative: wits"))
    assert turns(output) == ["B", "A", "A"]


def test_a_drawn_initiative_follows_what_it_is_added_to(play, jabs):
    rules = jabs("start: [line_up]", "initiative: drawn + wits")
    assert "B 8, A 6" in play("add a:stoat; add b:stoat; initiative a=9 b=8; a.wits -= 3; next; next", rules)


def test_a_tie_break_is_worked_out_or_typed(play, jabs):
    rules = jabs('initiative: "[d6, wits]"')
    assert "initiative: B 4/2, A 4/1" in play("add a:stoat; add b:heron; initiative a=4 b=4", rules)
    assert "initiative: A 4/7, B 4/2" in play("order a=4,7")


def test_one_count_stands_for_a_side(play, jabs):
    output = play(f"{THREE}; initiative b=1 c=2; next; next", jabs("initiative: {is: d6, by: side}"))
    assert turns(output) == ["C", "A", "B"]
    assert "initiative: A 5, B 5, C 4" in play("initiative c=4 a=1; initiative b=5")


def test_a_turn_is_put_off_with_no_second_upkeep(play, jabs):
    play(f"{THREE}; initiative a=18 c=14 b=9; next", jabs("initiative: d20"))
    assert turns(play("order c=3; next")) == ["B", "C"] and saved()["play"]["round"] == 1
    assert [(sheet(who)["woke"], sheet(who)["slept"]) for who in "abc"] == [(1, 1), (1, 1), (1, 0)]


def test_nobody_acts_twice_by_moving_down_the_order(play, jabs):
    play(f"{THREE}; initiative a=18 c=14 b=9; next; jab a", jabs("initiative: d20"))
    assert turns(play("order a=1 c=2; next")) == ["B"] and saved()["play"]["order"] == ["b", "c", "a"]
    assert "Round 2" in play("next")


def test_without_initiative_the_fighters_count_down(play, jabs):
    assert turns(play(f"{THREE}; next; order a=0; next; next; next", jabs())) == ["A", "B", "C", "A", "B"]


def test_a_fighter_joins_at_a_given_count(play, jabs):
    play(f"{THREE}; initiative a=18 c=14 b=9", jabs("start: [line_up]", "initiative: drawn + wits"))
    assert turns(play("add d:stoat d.drawn=11 to c; next; next; next")) == ["C", "D", "B"]
    assert sheet("d")["drawn"] == 11


def test_a_given_field_outlasts_a_start_that_comes_later(play, write):
    rules = JABS.replace("{attacker.drawn: d12}", "{attacker.drawn: d12, attacker.wits: 7}")
    play("add a:stoat a.drawn=20; add b:stoat", write("jabs.yaml", rules + "      start: [line_up]\n"))
    assert "20 ->" not in play("next")
    assert (sheet("a")["drawn"], sheet("a")["wits"]) == (20, 7) and 1 <= sheet("b")["drawn"] <= 12


def test_srd5_draws_its_ties_once(play):
    told = turns(play("add a:sentry; add b:sentry; initiative a=5 b=5" + "; next" * 19, "srd5"))
    assert told == told[:2] * 10


def test_a_hero_who_comes_round_has_the_turn(play):
    assert "Ivo attacks" in play(
        f"{PARTY}; ivo.hp = 0; players ivo; initiative ivo=18 moth=9 una=2; 20; players none; auto", "srd5"
    )


@pytest.mark.parametrize("by", ["adjustment", "editor"])
def test_any_healing_clears_a_heros_failed_saves(play, by):
    play(f"{PARTY}; ivo.hp = 0; ivo.failed_saves = 3", "srd5")
    if by == "editor":
        edited("hp: 0", "hp: 4", "night.yaml")
    assert "failed saves 3 -> 0, up again" in play("ivo.hp += 4" if by == "adjustment" else "players none")
    assert sheet("ivo")["failed_saves"] == 0


@pytest.mark.parametrize("by", ["adjustment", "action", "resolve", "editor"])
def test_whoever_is_healed_is_back_in_the_fight(play, run, jabs, by):
    assert "out" in play(f"{THREE}; next; b.hp = 0", jabs())
    if by == "editor":
        edited("hp: 0", "hp: 3", "night.yaml")
    if by == "resolve":
        output = run("resolve jabs.yaml heal attacker=a patient=b --state night.yaml").stdout
    else:
        output = play({"adjustment": "b.hp += 3", "action": "heal b", "editor": "show; show; players none"}[by])
    assert output.count("up again") == 1 and "out" not in saved()["play"]
    assert turns(play("next")) == ["B"]


def test_a_fight_that_was_over_goes_on_from_where_it_stopped(play, jabs):
    assert "A wins in round 1" in play("add a:stoat; add b:stoat b.hp=5; auto", jabs())
    assert turns(play("b.hp = 1")) == ["B"] and (sheet("a")["woke"], sheet("a")["slept"]) == (1, 1)


def test_an_edit_of_the_rules_that_puts_someone_out_is_announced(play, jabs):
    play(f"{THREE}; next; b.hp = 2", jabs())
    edited("hp == 0", "hp < 3", "jabs.yaml")
    assert "B: out." in play("next")


def test_the_out_stay_out_whatever_the_fight_does_to_them(play, write):
    heals_all = "{for_each: one, in: fight.fighters, steps: [set: {one.hp: 10}]}"
    rules = JABS.replace("attacker.slept + 1}]", f"attacker.slept + 1}}, {heals_all}]")
    play("add a:stoat; add b:stoat c:stoat b.hp=5; auto; auto; next", write("jabs.yaml", rules))
    assert saved()["play"]["out"] == ["b"] and saved()["characters"]["b"]["hp"] == 10


def test_a_given_value_is_tested_before_the_fight_goes_on(play, data, jabs):
    play("add b:stoat c:stoat c.hp=5; add a:stoat a.hp=10; next", jabs())
    wins = [data(f"fight jabs.yaml --state night.yaml --odds {given}")["wins"] for given in ("", "b.hp=0")]
    assert wins == [[1, 0], [0, 1]]


def test_auto_all_stops_for_a_player_or_at_the_end(play, jabs):
    assert turns(play(f"{THREE}; c.hp = 10; a.hp = 10; players b; auto all", jabs())) == ["A", "B"]
    assert "A and B win in round 1" in play("players none; auto all")


def test_auto_all_gives_up_on_a_fight_that_cannot_end(play, write):
    rules = write("jabs.yaml", re.sub(r"      \w+_turn.*\n", "", JABS.replace("defender.hp - 5", "10")))
    assert "Nobody can win from here" in play("add a:stoat; add b:stoat; auto all", rules)


def test_a_typed_action_sees_the_fight(play, jabs):
    play(f"{THREE}" + "; next" * 4 + "; c: note", jabs())
    assert sheet("c")["wits"] == 223


def test_the_odds_of_a_turn_begun_by_hand_have_its_closing_upkeep(play, data, jabs):
    play("add a:stoat; add b:stoat; next; jab", jabs())
    left = data("fight jabs.yaml --state night.yaml --seed 1")["left"]
    assert (left["a"]["woke"], left["a"]["slept"], left["b"]["hp"]) == (2, 1, 0)


POINTS = """
    format: 1
    sheet: {hp: 3, ap: 0}
    characters: {stoat: {}}
    actions:
      wake: {inputs: {attacker: character}, steps: [set: {attacker.ap: 3}]}
      jab:
        inputs: {attacker: character, defender: character}
        steps: [set: {attacker.ap: attacker.ap - 1, defender.hp: defender.hp - 1}]
      shove: {inputs: {attacker: character, defender: character}, steps: [set: {defender.hp: defender.hp - 1}]}
      turn:
        inputs: {attacker: character, defender: character}
        steps: [{repeat: 3, while: attacker.ap > 0, steps: [do: jab]}]
    fight: {before_turn: [wake], round: [turn], out: hp <= 0}
"""


@pytest.mark.parametrize(
    ("lines", "since", "winner"),
    [("jab", "middle", "A"), ("b.hp = 4; jab; jab", "middle", "B"), ("shove", "end", "B")],
)
def test_the_odds_of_a_half_used_turn_count_the_points_that_are_left(play, data, write, lines, since, winner):
    play(f"add a:stoat; add b:stoat; next; {lines}", write("points.yaml", POINTS))
    assert re.search(rf"from the {since} of A's turn.*\n(.*\n)? +{winner} +100.00%", play("odds"))
    assert data("fight points.yaml --state night.yaml --odds")["wins"]["AB".index(winner)] == 1
    assert f"{winner} wins in round 1" in play("auto all")


def test_auto_plays_the_rest_of_a_half_used_turn_and_refuses_a_spent_one(play):
    play("add a:raider; add b:guard b.hp=500; initiative a=9 b=1; attack dice=99; auto", "fallout")
    assert sheet("a")["ap"] == 0 and saved()["play"]["turn"] == "b"
    assert "has taken this turn by hand" in play("turn; auto", status=1)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("order zed=3", "no `zed`"),
        ("remove b; order b=3", "`b` is on no side"),
        ("order", "order bo=3"),
        ("order a=3,4", "not a number"),
        ("order a=1 a=2", "twice"),
        ("auto al", "auto all"),
    ],
)
def test_a_slip_gets_its_place_and_the_mend(play, jabs, line, said):
    play(f"{THREE}; next", jabs("initiative: d6"))
    output = play(line, status=1)
    assert said in output and "<input>:1:" in output


def test_a_released_evening_resumes_in_mid_turn(play):
    Path("night.yaml").write_bytes((TESTS / "released/night.yaml").read_bytes())
    assert "> R1" in play("r1.ap = 3; show")
    assert turns(play("auto"))[0] in ("Ana", "R1") and sheet("r1")["ap"] in (0, 10)
    assert play("undo 3; show").count("> Ana") == 1


@pytest.mark.parametrize("turn", ["auto", "jab; next", "next"])
def test_a_released_evening_has_its_upkeep_by_hand_once(play, write, turn):
    rules = JABS.replace("steps: [set: {defender.hp", "steps: [do: wake, set: {defender.hp")
    write("jabs.yaml", rules.replace("before_turn: [wake]", "by_hand: {before: [wake]}"))
    stoat = {"hp": 10, "wits": 1, "drawn": 0, "woke": 0, "slept": 0}
    fight = {"sides": [["a"], ["b"]], "round": 1, "stage": 2, "action": "jab", "turn": "a"}
    fight["upkeep"] = {"a": {"woke": [0, 1]}}
    old = {"format": 1, "ruleset": "jabs.yaml", "characters": {"a": stoat | {"woke": 1}, "b": stoat}, "play": fight}
    write("night.yaml", yaml.safe_dump(old | {"log": []}))
    play(turn.replace("jab", "heal a"))
    assert sheet("a")["woke"] == 1


def test_a_character_whom_a_default_brings_in_lasts_while_a_field_holds_it(write):
    write(
        "game.yaml",
        """
        format: 1
        sheet: {hp: 3, pet: character or none}
        characters: {ann: {}, bob: {}, imp: {hp: 9}}
        actions:
          summon:
            inputs: {attacker: character, called: {type: character, default: imp}}
            steps: [{set: {attacker.pet: called}}]
          strike:
            inputs: {attacker: character, defender: character}
            steps:
              - {if: attacker.pet == none, then: [{do: summon}]}
              - set: {attacker.pet.hp: attacker.pet.hp - 2}
        fight: {round: [strike], out: hp == 0}
        """,
    )
    state = rulecast.StateFile.in_memory()
    session = rulecast.Session(state, "game.yaml", 1)
    for line in ("add ann", "add bob", "auto", "auto", "auto"):
        session.run(line)
    sheets = state.characters()
    assert [sheets[sheets[who]["pet"]]["hp"] for who in ("ann", "bob")] == [5, 7]
    for _ in range(3):
        session.run("undo")
    assert list(state.characters()) == ["ann", "bob"]
