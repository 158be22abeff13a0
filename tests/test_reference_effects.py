"""Generated effects, held to a model that has no counters."""

import pytest

from helpers import tally
from reference.actions import resolve
from reference.dice import every_roll
from reference.effect_fights import NAMES, EffectFight, effects_case
from reference.rules import Rules
from test_reference_properties import load, near, seeds, within_reach


def questions_about(name):
    asked = {f"{name}.hp": lambda sheet: sheet["hp"]}
    return asked | {f"{one} in {name}.effects": lambda sheet, one=one: one in sheet["effects"] for one in NAMES}


@seeds(30)
def test_exact_and_sampled_fights(seed):
    ruleset, sides = effects_case(seed, 3)
    reference = EffectFight(Rules(ruleset), sides)
    endings = within_reach(lambda: reference.endings(3_000))
    asked = {text: (name, ask) for side in sides for name in side for text, ask in questions_about(name).items()}
    fight = load(ruleset).fight(*sides)
    exact, sampled = fight.odds(of=list(asked)), fight.simulate(300, seed, of=list(asked))
    winners = tally((reference.winner(end), chance) for end, chance in endings.items())
    assert exact.wins == near([float(winners.get(at, 0)) for at in range(len(sides))])
    assert exact.lengths == near(tally((end.rounds, chance) for end, chance in endings.items()))
    for text, (name, ask) in asked.items():
        expected = tally((ask(end.left(name)), chance) for end, chance in endings.items())
        assert dict(exact.odds[text]) == near(expected), text
        assert set(sampled.odds[text]) <= set(expected), text
        assert {one: sampled.odds[text].get(one, 0) for one in expected} == pytest.approx(expected, abs=0.15), text


@seeds(30)
def test_one_action(seed):
    ruleset, _ = effects_case(seed, 1)
    rules, people = Rules(ruleset), {"attacker": "ann", "defender": "bob"}
    outcomes = within_reach(lambda: every_roll(lambda dice: resolve(rules, "attack", people, dice), 500))
    asked = [f"{who}.{field}" for who in people for field in ("hp", "guard", "effects")]
    action = load(ruleset).action("attack", people)
    odds = action.odds(asked)
    for text in asked:
        assert dict(odds[text]) == tally((one.value(text), chance) for one, chance in outcomes), text
    assert "effects." not in str(action.resolve(seed).trace)
