"""`play` from standard input. Expected values are worked out by hand from the rules."""

import re
from pathlib import Path

import pytest
import yaml
from at_the_table import saved, sheet, turns

from helpers import BUNDLED, ROOT, TESTS

DUEL = "add ana:raider; add r1:guard; initiative ana=14 r1=9"
PARTY = "add ana:raider bo:raider; add r1:guard r2:guard; initiative ana=40 r1=30 bo=20 r2=10"
TICKING = """
    format: 1
    sheet: {hp: 20, early: 0, late: 0, burn: 0}
    shared: {blows: 0}
    characters: {rat: {}}
    actions:
      hit:
        inputs: {attacker: character, defender: character}
        steps: [set: {defender.hp: defender.hp - 1, shared.blows: shared.blows + 1}]
      wake:
        inputs: {attacker: character}
        steps: [set: {attacker.early: attacker.early + 1, attacker.burn: attacker.burn + d100}]
      tire:
        inputs: {attacker: character}
        steps: [set: {attacker.late: attacker.late + 1}]
      turn:
        inputs: {attacker: character, defender: character}
        steps: [do: wake, do: hit, do: tire]
    fight: {round: [turn], out: hp <= 0, by_hand: {before: wake, after: tire}}
"""


def test_turns_go_by_initiative_and_resume_where_they_stood(play):
    assert turns(play(f"{PARTY}; next", "fallout")) == ["Ana", "R1"]
    assert turns(play("bo.hp = 0; next")) == ["R2"]
    assert "Round 2" in play("next")


def test_fighters_come_and_go_in_mid_round(play):
    play(f"{PARTY}; next", "fallout")
    assert turns(play("remove ana; add cy:butcher to bo; remove r1; next; next")) == ["Bo", "R2", "Cy"]
    assert saved()["play"]["sides"] == [["bo", "cy"], ["r2"]] and sheet("ana")["hp"] == 30


def test_copies_are_numbered(play):
    play("add guard; add 2xguard guard", "fallout")
    assert saved()["play"]["sides"] == [["guard"], ["guard_1", "guard_2", "guard_3"]]


def test_initiative_reorders_a_round_until_someone_has_acted(play):
    play("add curly; add moe; initiative curly=9 moe=3; initiative moe=12", "boot-hill")
    assert [saved()["play"][key] for key in ("round", "order")] == [1, ["moe", "curly"]]
    play("punch dice=1; initiative curly=2 moe=1")
    assert [saved()["play"][key] for key in ("round", "order")] == [2, ["curly", "moe"]]


def test_initiative_passes_the_turns_that_are_left_with_their_upkeep(play):
    output = play(f"{DUEL}; r1.poisoned = 3; attack dice=99; initiative ana=2 r1=1", "house/fallout-armour")
    assert "R1 passes" in output and (sheet("r1")["poisoned"], saved()["play"]["round"]) == (2, 2)


def test_values_that_changed_rules_lack_are_given_one_at_a_time(play, write):
    play("add a:rat; add b:rat", write("ticking.yaml", TICKING))
    write("ticking.yaml", TICKING.replace("{hp: 20,", "{fur: text, hp: 20,").replace("rat: {}", "rat: {fur: tan}"))
    assert "has no `fur`" in play("next", status=1)
    assert turns(play("a.fur = grey; b.fur = brown; next")) == ["A"]


def test_the_rules_pick_the_target_of_auto(play, write):
    rules = write("ticking.yaml", TICKING.replace("round: [turn]", 'round: [turn], target: "enemies[size(enemies)]"'))
    play("add a:rat; add b:rat c:rat; auto", rules)
    assert [sheet(who)["hp"] for who in "abc"] == [20, 20, 19]


def test_initiative_that_a_game_keeps_lasts_the_fight(play):
    output = play("add champion; add sentry; players champion; initiative champion=1 sentry=2; next; next", "srd5")
    assert turns(output) == ["Sentry", "Champion", "Sentry"] and sheet("champion")["initiative"] == 1


def test_a_player_gives_only_their_own_dice(play):
    play(f"{DUEL}; players ana; r1.melee = 0; attack dice=30,1,3", "fallout")
    assert sheet("r1")["hp"] == 30 - (1 + 3 + 6) and len(saved()["log"][-1]["dice"]) == 4


def test_what_a_line_lacks_is_asked_for_and_so_is_a_parry(play):
    play(f"{DUEL}; players ana; r1.melee = 0; attack dice=30,2; 3; r1.melee = 100; r1.LK = 0", "fallout")
    assert sheet("r1")["hp"] == 30 - (2 + 3 + 6)
    assert "Ana parries" in play("next; attack; 1")
    assert "Ana, d100 for parry" in play("attack", status=1)


@pytest.mark.parametrize("soak", ["(defender.armour)d6", "dice_of(defender.armour)", "2d(3 * defender.armour)"])
def test_dice_are_asked_of_the_one_whose_fields_give_them_as_the_trace_says(play, rules, soak):
    rules(f"""
        sheet: {{hp: 20, armour: 2}}
        characters: {{rat: {{}}}}
        formulas: {{dice_of: {{takes: {{many: int}}, is: (many)d6}}}}
        actions:
          hit:
            inputs: {{attacker: character, defender: character}}
            steps: [let: {{blow: d20}}, let: {{soak: {soak}}}, set: {{defender.hp: defender.hp - blow + soak}}]
        fight: {{round: [hit], out: hp <= 0}}
    """)
    assert "Bo's 2d6" in play("add ana:rat; add bo:rat; players ana bo; next; hit; 10; 1 2; why", "rules.yaml")
    assert sheet("bo")["hp"] == 20 - 10 + 3
    assert "Bo, 2d6 for soak" in play("hit; 10", status=1)
    play("players ana; hit; 10")


def test_an_empty_answer_rolls_and_a_players_choice_is_asked(play):
    play("add curly; add moe; players curly; next; ; grappler", "boot-hill")
    assert [sheet(who)["declared_tactic"] for who in ("curly", "moe")] == ["grappler", "puncher"]


def test_an_action_gets_its_allies_from_the_sides(play):
    play("add champion healer; add sentry; champion.hp = 1; healer: turn choose=champion dice=4", "srd5")
    assert sheet("champion")["hp"] == 1 + 4 + 3


def test_why_gives_the_whole_trace(play):
    assert "d100 [30]" in play(f"{DUEL}; attack dice=30,90,1,1; next; why", "fallout")


@pytest.mark.parametrize("turn", ["hit; next", "next", "auto", "turn; next", "tire; hit; next"])
def test_upkeep_by_hand_runs_once_however_a_turn_is_taken(play, write, turn):
    play("add a:rat; add b:rat; next", write("ticking.yaml", TICKING))
    assert sheet("a")["early"] == 0  # it is not known yet who takes the turn
    play(f"a.burn += d6 * 0 + 1000; {turn}")
    assert sheet("a") | {"burn": 1000 < sheet("a")["burn"] <= 1100} == {"hp": 20, "early": 1, "late": 1, "burn": True}


@pytest.mark.parametrize("turn", ["next", "auto", "attack; next", "turn; next"])
@pytest.mark.parametrize("field", ["poisoned", "bleeding"])
def test_a_condition_ticks_once(play, data, field, turn):
    rules = "house/fallout-armour" if field == "poisoned" else TESTS / "released/bleeding.yaml"
    play(f"add ana:raider; add r1:guard r1.hp=500; ana.{field} = 3; ana.hp = 500", rules)
    assert data(f"fight {rules} --state night.yaml --rounds 1 --seed 1")["left"]["ana"][field] == 2
    play(f"initiative ana=14 r1=9; {turn}")
    assert sheet("ana")[field] == 2


def test_the_bundled_games_keep_up(play):
    play(f"{DUEL}; r1.ap = 0; next", "fallout")
    assert sheet("r1")["ap"] == 10
    Path("night.yaml").unlink()
    play("add enforcer; add duellist; enforcer.stunned = true; initiative enforcer=9", "vampire")
    assert not sheet("enforcer")["stunned"] and "cannot attack" in play("grapple", status=1)
    Path("night.yaml").unlink()
    play("add champion healer; add sentry; players champion; champion.hp = 0; initiative champion=30; 1; auto", "srd5")
    assert sheet("champion")["failed_saves"] == 2
    Path("night.yaml").unlink()
    play("add curly; add moe a:moe; moe: grapple curly dice=13; moe.hits = 12", "boot-hill")
    assert sheet("curly")["held_by"] == "moe"
    play("initiative curly=30")
    assert sheet("curly")["held_by"] == "none"


@pytest.mark.parametrize("game", [one for one in BUNDLED if "/" not in one])
def test_a_whole_fight_of_each_game(play, game):
    first, second, *_ = yaml.safe_load((ROOT / "rulesets" / f"{game}.yaml").read_text(encoding="utf-8"))["characters"]
    assert "the fight is over" in play(f"add {first}; add {second}" + "; auto" * 200, game, status=1)
    assert saved()["play"].get("out") or saved()["play"].get("down")


def test_those_who_act_together_can_both_fall(play, write):
    rules = write("ticking.yaml", TICKING.replace("round: [turn]", "round: [turn], together: [turn]"))
    assert "a draw in round 1" in play("add a:rat a.hp=1; add b:rat b.hp=1; auto; auto", rules)


def test_a_game_with_no_turns_stops_after_each_round(play, write):
    play("add a:rat; add b:rat; next; next", write("ticking.yaml", TICKING.replace("[turn]", "[tire]")))
    assert sheet("a")["late"] == 2


def test_adjusting_keeps_to_the_bounds_and_can_bring_someone_back(play):
    assert "hp 30 -> 0, out" in play(f"{PARTY}; r1.hp -= 99", "fallout")
    assert turns(play("r1.hp = ana.hp / 4; r1.weapon = club; next")) == ["R1"]
    assert (sheet("r1")["hp"], sheet("r1")["weapon"]) == (7, "club")


def test_shared_fields_last(play, write):
    assert "Shared: blows 6" in play("add a:rat; add b:rat; auto; shared.blows += 5; show", write("t.yaml", TICKING))


def test_the_roster_and_one_sheet(play, run):
    play("add champion healer; add sentry cutpurse; initiative champion=1 healer=4 sentry=3 cutpurse=2", "srd5")
    lines = play("champion.hp = 0; sentry.hp = 0; show").splitlines()[3:]
    assert [" ".join(line.split()) for line in lines] == [
        "> Healer side 1 hp 8, spell slots 2, initiative 4",
        "Sentry side 2 out hp 0 (was 15), initiative 3",
        "Cutpurse side 2 hp 18, initiative 2",
        "Champion side 1 down hp 0 (was 10), unconscious, initiative 1",
    ]
    assert lines[1] in run("show night.yaml").stdout
    one = run("show night.yaml sentry").stdout
    assert one == play("show sentry") and re.search(r"hp +0 +was 15", one) and "Healer" not in one
    assert "did you mean `sentry`" in run("show night.yaml sentyr", 1).stderr


def test_odds_count_from_the_turn(play, write, data):
    play("add a:rat a.hp=1; add b:rat b.hp=1; next", write("ticking.yaml", TICKING.replace(" + d100", "")))
    assert re.search(r"start of A's turn.*exact.*\n +A +100.00%", play("odds"))
    play("next")
    before = Path("night.yaml").read_bytes()
    assert re.search(r"B +100.00%", play("odds"))
    assert data("fight ticking.yaml --state night.yaml --odds")["wins"] == [0, 1]
    assert data("fight ticking.yaml a b --state night.yaml --odds")["wins"] == [1, 0]
    rows = data("compare ticking.yaml fight b a --state night.yaml --vary a.hp=1,2 --unranked")["rows"]
    assert [row["mean"]["a wins"] for row in rows] == [0, 1]
    assert data("odds ticking.yaml hit attacker=a defender=b --state night.yaml --of defender.hp")["mean"] == {
        "defender.hp": "0"
    }
    assert Path("night.yaml").read_bytes() == before


def test_odds_say_when_they_are_sampled(play):
    assert "sampled from 2,000 fights" in play("add 3xraider; add 3xguard; odds", "fallout")


@pytest.mark.parametrize("comment", ["", "# our Friday game\n"])
def test_undo_takes_back_anything(play, run, comment):
    play("", "house/fallout-armour")
    Path("night.yaml").write_text(comment + Path("night.yaml").read_text(encoding="utf-8"), encoding="utf-8")
    lines = f"{PARTY}; attack r1; r1.poisoned = 2; next; auto; add cy:guard; remove bo; auto; players ana; r2.hp = 0"
    states = []
    for line in lines.split(";"):
        states.append(saved())
        play(line)
    play("undo 3")
    assert saved() == states[-3]
    for state in reversed(states[:-3]):
        run("undo night.yaml")
        assert saved() == state


def test_a_released_state_file_opens_whole(play, run):
    old = yaml.safe_load((TESTS / "state-format-1.yaml").read_text(encoding="utf-8"))
    Path("night.yaml").write_bytes((TESTS / "state-format-1.yaml").read_bytes())
    assert "On no side: Ogre" in play("add scout; show")
    play("add ogre")
    assert saved()["characters"] == old["characters"] and saved()["log"][:-2] == old["log"]
    play("undo 2")
    assert saved() == old


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("atack r1", "did you mean `attack`"),
        ("nxet", "did you mean `next`"),
        ("attack r11", "did you mean `r1`"),
        ("attack r1 head", "did you mean `aim=head`"),
        ("attack r1 aim=haed", "did you mean `head`"),
        ("attack", "`r1`, `r2`"),
        ("attack ana", "both attacker and defender"),
        ("attack r1 r2", "takes nobody else"),
        ("attack r1 dice=30", "ran out"),
        ("attack r1 dice=99,1", "only 1 of the 2"),
        ("attack r1 dice=101", "cannot show 101"),
        ("attack r1 choose=head", "choices were needed"),
        ("attack r1 aim =head", "no spaces"),
        ("ana attack r1", "ana: ACTION"),
        ("ana:", "no command"),
        ("ana.hq += 1", "`hq` is not on the sheet"),
        ("ana.hp += d", "error["),
        ("ana.hp =", "no value"),
        ("ana.hp = -4", "cannot be -4"),
        ("ana.weapon += 1", "only a number"),
        ("ana.weapon.cost = 1", "only characters' fields"),
        ("add", "names nobody"),
        ("add ana:guard", "already"),
        ("add cy:gaurd", "did you mean `guard`"),
        ("add 200xguard", "limit"),
        ("add cy:guard to zed", "no `zed`"),
        ("initiative ana=fast", "not a number"),
        ("next 3", "does not belong"),
        ("undo 4", "holds only 3"),
        ("undo x", "not a count"),
        ("show \x1b[2J", "\\x1b"),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(play, line, said):
    play(PARTY, "fallout")
    before = Path("night.yaml").read_bytes()
    output = play(f"{line}; next", status=1)
    assert said in output and "\x1b" not in output and Path("night.yaml").read_bytes() == before


def test_a_file_that_cannot_be_played_is_left_alone(play, write):
    assert "--rules" in play("show", status=1) and not Path("night.yaml").exists()
    write("night.yaml", "shopping: [eggs]")
    assert "not a state file" in play("show", "fallout", 1) and saved() == {"shopping": ["eggs"]}


@pytest.mark.parametrize(("old", "new"), [("[ana]", "[anna]"), ("[r1]", "[ana]"), ("round: 1", "round: soon")])
def test_a_slip_in_the_file_is_placed(play, old, new):
    play(DUEL, "fallout")
    Path("night.yaml").write_text(Path("night.yaml").read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    assert re.match(r"night.yaml:\d\d:\d+: error", play("next", status=1))


def test_a_fighter_who_joins_late_runs_the_start(play):
    said = play("add ana:champion; add r1:sentry; next; add bo:cutpurse to r1", "srd5")
    assert "Bo rolls initiative" in said.partition("Side 2: R1 and Bo")[2]
    assert 4 <= sheet("bo")["initiative"] <= 23  # d20 + 3


def test_a_dying_hero_cannot_attack(play):
    assert "Ana is at 0 hit points" in play(
        "add ana:champion bo:healer; add r1:sentry; ana.hp = 0; ana: attack", "srd5", 1
    )


def test_a_field_that_names_a_removed_fighter_is_pointed_out(play):
    said = play("add ana:curly bo:curly; add moe; ana: grapple moe dice=14; remove ana", "boot-hill")
    assert "`moe.held_by` still names Ana" in said


def test_an_action_typed_with_a_space_is_suggested(play):
    assert "did you mean `cure_wounds`" in play("add ana:healer; add r1:sentry; ana: cure wounds ana", "srd5", 1)


def test_a_list_is_set_from_a_constant(play, write):
    game = TICKING.replace("burn: 0}", "burn: 0, cards: {type: deck of int, default: []}}")
    write("r.yaml", game + "    constants: {full: {type: deck of int, value: [1, 2]}}")
    assert "cards (1, 2) into cards (2 left)" in play("add rat; rat.cards = full", "r.yaml")
