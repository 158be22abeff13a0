"""Parties, shared fields and questions about a fight's end. The figures are worked by hand."""

import subprocess
import sys

import pytest

import rulecast
from helpers import problem_of
from rulecast.fight.solving import graph, packing

FLEETS = """
    shared: {shots: 0}
    sheet: {ships: {default: 1, min: 0}, rival: character or none}
    characters: {red: {}, blue: {}, green: {}}
    actions:
      fire:
        inputs: {attacker: character, defender: character}
        steps:
          - set:
              shared.shots: shared.shots + 1
              defender.ships: defender.ships - (1 if d6 >= 5 else 0)
    fight:
      round: [fire]
      out: ships == 0
"""
AT_ONCE = FLEETS + "      together: [fire]\n"


def test_fleets_that_fire_at_once_can_both_sink(rules, run):
    odds = rules(AT_ONCE).fight("red", "blue").odds()  # of the 5/9 of rounds that end it: 2/9, 2/9 and 1/9
    assert [*odds.wins, odds.draw] == pytest.approx([0.4, 0.4, 0.2])
    assert odds.falls == pytest.approx({"red": 0.6, "blue": 0.6})
    told = (run(f"fight rules.yaml red blue --seed {seed} --brief").stdout for seed in range(40))
    assert "Red: out. Blue: out." in next(one for one in told if "nobody stands" in one)
    assert "nobody falls until everyone has acted" in run("book rules.yaml --format markdown").stdout


def test_what_is_left_after_two_rounds(rules, data, run):
    rules(AT_ONCE)
    line = "fight rules.yaml red blue red.ships=3 blue.ships=3 shared.shots=10 --rounds 2 --of red.ships"
    found = data(f"{line} --of shared.shots")
    assert found["mean"] == pytest.approx({"red.ships": 7 / 3, "shared.shots": 14})
    assert [one["p"] for one in found["odds"]["red.ships"]] == pytest.approx([1 / 9, 4 / 9, 4 / 9])
    assert data(f"{line} --trials 4000 --seed 1 --workers 2")["mean"]["red.ships"] == pytest.approx(7 / 3, abs=0.05)
    assert "red.ships   mean 2.333" in run(line).stdout
    assert "did you mean `red`" in run("fight rules.yaml red blue --of rad.ships", 1).stderr


@pytest.mark.parametrize("side", ["3*red", "3xred", "3 × red", "2xred,red"])
def test_a_count_before_a_name(rules, side):
    assert rules(FLEETS).fight(side, "blue").play(1).sides == [["red_1", "red_2", "red_3"], ["blue"]]


def test_shared_fields_last_in_a_state_file(rules, data, run):
    rules(FLEETS)
    line = "resolve rules.yaml fire attacker=red defender=blue --dice 1 --state sea.yaml"
    assert data(line)["changes"] == {"shared.shots": [0, 1]}
    assert data(f"{line} shared.shots+=5")["changes"] == {"shared.shots": [6, 7]}
    run("undo sea.yaml")
    assert data(line)["changes"] == {"shared.shots": [1, 2]}
    assert "write `shared.shots=...`" in run("resolve rules.yaml fire shots=2", 1).stderr


def test_a_character_on_no_side(rules, run):
    rules(FLEETS)
    warned = run("fight rules.yaml red blue red.rival=green --seed 1").stderr
    assert "warning[no-side]: `green`" in warned and "the fighters are" in warned
    fight = rules(FLEETS + "      target: rival\n").fight("red", "blue", {"red.rival": "green", "blue.rival": "red"})
    for way in (fight.play, fight.odds, lambda: fight.simulate(5)):
        assert "`green`, who is not in the fight" in problem_of(way).message


@pytest.mark.parametrize(
    ("key", "words"),
    [("down: d6 == 1", "`down` may roll no dice"), ("start: [fyre]", "no action `fyre`"), ("target: 3", "character")],
)
def test_slips_in_the_fight(rules, key, words):
    assert words in problem_of(lambda: rules(f"{FLEETS}      {key}\n")).message


def test_a_tally_without_end_is_followed_only_as_far_as_it_matters(rules):
    odds = rules(FLEETS + "      limit: 10000\n").fight("red", "blue").odds(effort=0.05)
    assert odds.wins == pytest.approx([0.6, 0.4]) and 0 < odds.cut_off < 1e-12


def test_a_state_wider_than_a_machine_word(rules, monkeypatch):
    monkeypatch.setattr(packing, "_MACHINE_BITS", 5)
    assert rules(FLEETS).fight("red", "blue").odds().wins == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize("work_for_a_move", [1, 10**12])
def test_a_large_fight_forgets_what_is_set_before_it_is_read(monkeypatch, work_for_a_move):
    monkeypatch.setattr(graph, "_WORK_FOR_A_MOVE", work_for_a_move)
    fight = rulecast.load("fallout").fight("raider", "guard")
    whole = fight.odds()
    monkeypatch.setattr(graph, "_MOVES_IN_FULL", 10)
    short = fight.odds()
    assert short.wins == pytest.approx(whole.wins) and short.unfollowed == ("ap",)
    assert (set(whole.left["raider"].fields), set(short.left["raider"].fields)) == ({"hp", "ap"}, {"hp"})


def test_a_fighter_who_kills_turns_to_the_next_enemy():
    turn = rulecast.load("fallout").fight("raider", "guard,butcher", {"raider.AG": 10, "guard.hp": 1})
    firsts = (one.log[0].turns[1] for one in map(turn.play, range(20)))
    assert any("guard" in one.out and "butcher.hp" in one.changes for one in firsts if one.fighter == "raider")


def test_resolve_loads_no_arrays():
    code = (
        "import sys, rulecast; rulecast.load('fallout').fight('raider', 'guard').play(); print('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_shared_fields_and_the_order_of_play_are_shown_and_compared(rules, run, data):
    rules(AT_ONCE + "      down: ships == 1\n", "old.yaml")
    rules(FLEETS.replace("shots: 0", "shots: {default: 4, about: Fired so far.}"))
    assert "Fired so far." in run("show rules.yaml").stdout
    assert data("show old.yaml fight")["fight"]["together"] == ["fire"]
    changed = {one["what"] for one in data("diff old.yaml rules.yaml")["changes"]}
    assert {"shared field shots.default", "fight together", "fight down"} <= changed
    assert "Shared by everyone" in run("book rules.yaml --format markdown").stdout


def test_fights_that_are_still_going_are_told_from_other_draws(rules, run):
    rules(AT_ONCE)
    told = run("fight rules.yaml red blue --rounds 1 --odds").stdout  # 1/9 sink each other, and 4/9 both miss
    assert "55.56%" in told and "44.44% of fights are still going after round 1" in told


def test_the_book_gives_turns_to_those_who_are_down(run):
    assert "In turn, each fighter who is not out follows" in run("book srd5 --format markdown").stdout
