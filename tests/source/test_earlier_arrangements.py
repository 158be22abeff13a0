"""A stored house rule keeps its meaning, though the bundled games have moved their upkeep out of their turns."""

import pytest
import yaml

from helpers import TESTS

CASES = yaml.safe_load((TESTS / "released/house-rules.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["game"])
def test_the_odds_are_those_of_the_first_release(rules, case):
    first, second, *values = case["fight"].split()
    house_rule = rules(f"extends: {case['game']}\n{case['rules']}")
    fight = house_rule.fight(first, second, dict(one.split("=") for one in values))
    assert fight.odds(rounds=4).wins == pytest.approx(case["wins"], abs=1e-9)


def test_an_example_that_counts_on_the_earlier_turn_still_passes(run, write):
    example = "{do: turn, with: {attacker: guard, attacker.ap: 0}, dice: [99, 99], expect: {attacker.ap: 2}}"
    run("check " + write("mine.yaml", f"format: 1\nextends: fallout\nexamples: [play: [{example}]]"))


def test_a_house_rule_of_today_has_the_upkeep_before_the_turn(run, write):
    patch = "{before: {start: [say: Here goes.]}}, start_turn: {instead: {refresh: [set: {attacker.ap: 3}]}}"
    write("mine.yaml", f"format: 1\nextends: fallout\nactions: {{turn: {patch}}}")
    assert "ap 10 -> 3" in run("play night.yaml --rules mine.yaml", typed="add raider\nadd guard\nnext\n").stdout
