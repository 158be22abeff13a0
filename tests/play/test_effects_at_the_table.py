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
