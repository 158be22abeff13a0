"""Effects in `play` and in a state file: people see the effect and its time, never a counter."""

import re
import subprocess
from pathlib import Path

import pytest
from at_the_table import saved, sheet

from helpers import BIN, ROOT, TESTS, edited

MARSH = (TESTS / "marsh.yaml").read_text(encoding="utf-8")


@pytest.fixture
def duel(play, write):
    play("add ana:oaf; add bo:oaf; next", write("marsh.yaml", MARSH))


def row(output, name):
    return next(" ".join(line.split()) for line in output.splitlines() if f" {name} " in line and "side" in line)


def test_an_effect_is_shown_with_its_time_and_its_end_is_announced(play, write):
    output = play("add ana:adder; add bo:oaf; next; bite; show", write("marsh.yaml", MARSH))
    assert "poisoned" in output.partition("Round 1, Ana")[0] and row(output, "Bo").endswith("poisoned (2 turns)")
    assert sheet("bo")["effects"] == [{"effect": "poisoned", "lasts": 2}] and sheet("ana")["effects"] == ["venom"]
    assert row(play("next; next; show"), "Bo").endswith("hp 7 (was 9), poisoned (1 turn)")
    assert "no longer poisoned" in play("next; next") and sheet("bo") == {"hp": 6, "guard": 3, "effects": []}
    assert "counter" not in (text := Path("night.yaml").read_text(encoding="utf-8")) and "poisoned." not in text
    check = [BIN / "check-jsonschema", "--schemafile", ROOT / "schemas/state.schema.json", "night.yaml"]
    assert subprocess.run(check).returncode == 0


def test_an_effect_is_given_lifted_and_taken_back_by_hand(play, duel):
    before = saved()
    assert play("bo.effects += prone") == "Bo: prone.\n" and sheet("bo")["effects"] == ["prone"]
    assert "effects  prone" in play("show bo")
    assert play("bo.effects += blessed; bo.effects -= prone").endswith("Bo: no longer prone.\n")
    assert "did you mean `prone`" in play("bo.effects += porne", status=1)
    assert re.findall("Bo: (.*)", play("undo 3")) == ["prone", "no longer blessed", "no longer prone"]
    assert saved() == before


def test_a_turn_that_was_had_before_any_effect_was_in_play_does_not_count(play, duel):
    play("next; ana.effects += poisoned" + "; next" * 6)
    assert sheet("ana")["hp"] == 7


def test_an_effect_of_the_round_outlasts_the_round_that_it_is_given_in(play, duel):
    assert "no longer" not in play("ana.effects += blessed; next; next; next")
    assert "no longer blessed" in play("next")


def test_the_giver_is_kept_and_an_effect_lapses_on_an_adjustment(play, duel):
    assert row(play("mark; show"), "Bo").endswith("marked (1 turn, by Ana)")
    assert "Bo: no longer marked" in play("ana.hp = 2")


def test_effects_can_be_written_in_an_editor(play, duel):
    edited("  bo:\n", "  bo:\n    effects: [prone, {effect: poisoned, lasts: 1}]\n", "night.yaml")
    assert "no longer poisoned" in play("next; next") and (sheet("bo")["hp"], sheet("bo")["effects"]) == (8, ["prone"])


def test_resolve_keeps_effects_and_the_odds_start_from_them(run, data, write):
    run(f"resolve {write('marsh.yaml', MARSH)} bite attacker=ana:adder defender=bo:oaf --state night.yaml")
    assert data("fight marsh.yaml bo cy:oaf cy.hp=8 --state night.yaml --odds")["wins"] == [0, 1]
    assert data("fight marsh.yaml bo cy:oaf cy.hp=6 --state night.yaml --odds")["wins"] == [1, 0]


def test_a_group_is_added_whole_and_takes_values(play, write):
    play("add nest nest.guard=5 adder.hp=4", write("marsh.yaml", MARSH))
    found = {name: (one["hp"], one["guard"]) for name, one in saved()["characters"].items()}
    assert found == {"adder_1": (4, 5), "adder_2": (4, 5), "oaf": (9, 5)}


def test_an_encounter_too_large_to_write_out_is_sampled(play):
    output = play("add heroes heroes.level=3; add ogre 4xgoblin; next; ogre.effects += prone; odds", "srd5-encounters")
    assert "sampled from 2,000 fights" in output and sheet("wizard")["level"] == 3


DICE_TIMED = MARSH.replace("poisoned: {lasts: 2,", "poisoned: {lasts: 'd[3, 3]',")


def test_a_time_that_is_given_by_hand_is_rolled_at_once_and_the_longer_stands(play, write):
    play("add ana:oaf; add bo:oaf; next", write("marsh.yaml", DICE_TIMED))
    assert play("bo.effects += poisoned") == "Bo: poisoned (3 turns).\n"
    assert play("bo.effects.poisoned = 5") == "Bo: poisoned (5 turns).\n"
    assert play("bo.effects += poisoned") == "Bo: effects stay as they are.\n"
    assert sheet("bo")["effects"] == [{"effect": "poisoned", "lasts": 5}]
    assert play("bo.effects.poisoned = 1; bo.effects += poisoned").endswith("Bo: poisoned (3 turns).\n")


@pytest.mark.parametrize(("running", "bites"), [(1, 3), (5, 5)])
def test_the_longer_time_stands_where_the_roll_has_to_wait(run, data, write, running, bites):
    rules = write("marsh.yaml", DICE_TIMED + "\n")
    run(f"resolve {rules} mark attacker=ana:oaf defender=bo:oaf defender.effects.poisoned={running} --state night.yaml")
    run(f"resolve {rules} mark attacker=ana defender=bo defender.effects+=poisoned --state night.yaml")
    left = data(f"fight {rules} bo cy:oaf bo.hp=30 cy.hp=30 --state night.yaml --rounds 7 --seed 1")["left"]
    assert left["bo"]["hp"] == 30 - 7 - bites


def test_a_longer_time_keeps_its_giver(play, duel):
    play("mark")
    edited("lasts: 1", "lasts: 4", "night.yaml")
    assert row(play("bo.effects += marked; show"), "Bo").endswith("marked (4 turns, by Ana)")


def test_an_effect_that_the_rules_have_lost_does_not_stop_the_evening(play, duel):
    play("bo.effects += prone; bo.effects += poisoned")
    edited("prone:", "fallen:", "marsh.yaml")
    output = play("show; auto; auto")
    assert "warning[unknown-name]: there is no `prone`" in output and row(output, "Bo").endswith("poisoned (2 turns)")
    assert sheet("bo")["hp"] == 9 - 1 - 1


@pytest.mark.parametrize("option", ["", "--brief"])
def test_a_story_tells_an_effects_end_once_and_in_its_own_words(run, write, option):
    rules = write("marsh.yaml", MARSH.replace("poisoned: {", 'poisoned: {ends: "{bearer} feels better", '))
    story = run(f"fight {rules} ana:oaf bo:oaf bo.effects=poisoned --seed 1 {option}").output.partition("Result")[0]
    assert story.count("Bo feels better.") == 1 and "no longer" not in story


def test_nobody_is_told_what_runs_out_on_those_who_are_out(run, play, write):
    sides = "ana:oaf bo:oaf,cy:oaf bo.hp=1 bo.effects=poisoned"
    assert "no longer" not in run(f"fight {write('marsh.yaml', MARSH)} {sides} --seed 1").output
    assert "no longer" not in play("add ana:oaf; add bo:oaf cy:oaf bo.hp=1 bo.effects=poisoned; auto all", "marsh.yaml")


def test_what_a_turn_works_out_stands_under_its_own_heading(run, write):
    turn = """  turn:
    inputs: {attacker: character, defender: character}
    steps: [{if: fight.round == 1, then: [say: Wait.], else: [do: bite]}]
fight: {round: [turn], out: hp == 0}
"""
    rules = MARSH.partition("fight:")[0].replace("  bite:\n", '  bite:\n    title: "{attacker} bites"\n') + turn
    story = run(f"fight {write('marsh.yaml', rules)} ana:oaf bo:oaf --rounds 2 --seed 1").output
    assert story.partition("Round 2\n")[2].startswith("  Ana bites\n")


def test_nobody_is_listed_with_an_effect_that_a_house_rule_removes(run, write):
    write("marsh.yaml", MARSH)
    house = write("tame.yaml", "format: 1\nextends: marsh.yaml\nremove: [effects.venom]\n")
    assert "venom" in run("show marsh.yaml adder").output and "venom" not in run(f"show {house} adder").output
