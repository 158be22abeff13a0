"""With one generator, compiled trials and stepped ones agree draw for draw."""

from pathlib import Path
from random import Random

import pytest
import yaml

import rulecast
from helpers import BUNDLED
from reference.generators import TOPICS, fight_case, party_case
from rulecast.base import limits
from rulecast.engine.runtime.streams import Stream
from rulecast.fight.compiled import CompiledFight
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Position
from rulecast.fight.sampled import SteppedFight
from rulecast.fight.stages import Turns
from rulecast.fight.stalemates import Stalemates
from rulecast.fight.tally import Tally

MIXES = [TOPICS, ["pools", "inside"], ["symbols", "decks"], ["maps", "formulas"], ["characters", "links", "extras"]]


def load(ruleset):
    Path("game.yaml").write_text(
        yaml.dump(ruleset, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False), encoding="utf-8"
    )
    return rulecast.load("game.yaml")


def check(line_up, seed, trials=6):
    """Trial by trial, since totals could hide a slip."""
    never = [Stalemates(leg, first_asked=0) for leg in line_up.legs]
    compiled, stepped = CompiledFight(line_up, never), SteppedFight(line_up, never)
    for trial in range(trials):
        expected, found = Tally(), Tally()
        failures = list(compiled.play(seed, range(trial, trial + 1), found, lambda _: None))
        try:
            stepped.play(seed, trial, expected, lambda _: None)
        except rulecast.RulesError:
            assert [one.trial for one in failures] == [trial]
            return
        assert not failures
        assert repr_of(found) == repr_of(expected)


def repr_of(tally):
    """Text tells true from 1."""
    return vars(tally) | {"weights": {key: sorted(map(repr, one.items())) for key, one in tally.weights.items()}}


@pytest.mark.parametrize("seed", range(30))
def test_generated_fights(seed):
    ruleset, sides = fight_case(seed, MIXES[seed % len(MIXES)], 2 + seed % 2, wild=True)
    check(load(ruleset).fight(*sides)._line_up, seed)


@pytest.mark.parametrize("seed", range(40))
def test_generated_parties(seed):
    ruleset, sides = party_case(seed, [(1, 1), (2, 1), (1, 1, 1), (3, 3), (2, 2, 3)][seed % 5])
    check(load(ruleset).fight(*sides)._line_up, seed)


@pytest.mark.parametrize("seed", range(40))
def test_fights_that_are_under_way(seed):
    ruleset, sides = party_case(seed, [(2, 2), (3, 3), (2, 2, 3)][seed % 3])
    whole, author = load(ruleset).fight(*sides)._line_up, Random(seed)
    seats = range(len(whole.fighters))

    def some(chance):
        return sum(1 << seat for seat in seats if author.random() < chance)

    stage = author.choice([at for at, one in enumerate(whole.stages) if isinstance(one, Turns)])
    up, acting = some(0.9), author.choice([None, *seats])
    order, part = tuple(author.sample(seats, 3)), author.randrange(len(whole.stages[stage].parts))
    # A test comes first, since the sheets are not those of this position.
    position = Position(up, 0, order, stage, some(0.3), acting, part, None, some(0.2), some(0.3) | 1)
    check(LineUp(whole.scene, whole.sides, begins_at=position), seed)


@pytest.mark.parametrize("seed", range(15))
def test_chains(seed):
    ruleset, sides = party_case(seed, (3, 1, 2))
    whole = load(ruleset).fight(*sides)._line_up
    then = [whole.scene.program.actions["tend"], whole.sides[2]][seed % 2 :]
    check(LineUp(whole.scene, whole.sides[:2], rounds=6, then=then), seed, 12)


@pytest.mark.parametrize("game", BUNDLED)
def test_bundled_games(game):
    rules = rulecast.load(game)
    names = list(rules.program.characters)
    if not rules.program.fight:
        pytest.skip("it has no fight")
    check(rules.fight(names[:1], names[-1:])._line_up, 1, 3)
    check(rules.fight((names * 3)[:3], (names * 3)[-3:])._line_up, 2, 2)


@pytest.mark.parametrize(
    "text",
    [
        "(d4 - 1)d(d6)",
        "(d4 + 2)d6kh(d4 - 1) + 5d6dl(d3)dh1 + 4d8kl(d5)",
        "(d3)d6! + 3d4!! + (d3 - 1)d(d3 + 1)! + 4d6r<(d3 + 1) + 4d6ro1",
        "30d6kh12 + (25 + d2)d4",
        "4dF + d66 + 3d[1, 1, 5, -2]!",
        "highest(5d6, d7 - 1) * 100 + lowest(5d6, d7 - 1)",
        "count(6d6 > d7 / 2) + count(4d6 != d6)",
        "count(6d6 in [1, d6]) * 10 + count(6d6 not in [2, d6]) + count(6d6 in [1, 2]) * 100",
        "sum(one.face * one.sides for one in each_die(reroll(pool((d3 + 3)d6kh4, 2d8) < d6, d3)))",
        "keep(pool(3d6, (d2)d8ro<3) >= d4) + reroll(4d6 == 1) + (d2)d6e>4 + (d2 + 1)d[1, 2, 7]!!",
        "(d9 - 5) / (d4 + 1) + (d9 - 5) % (d3 / 2) + abs(d6 / 4 - 1) + round((d9 - 5) / d4) + ceil((d9 - 5) / d3)",
        "floor((d20 - 10) / 4) * 1000 + ceil((d20 - 10) / 3) + (d20 - 10) % -3 * 100",
        "clamp(d9 / d3, 3 / 2, d6) + max(d6 / d2, d4, 5 / 2) - min(d6 / d2, 7 / 3)",
        "sum(x * x for x in [d6, d6, d6, d6][d6 - 2..d6 - 1])",
        "sum(one.width * 10 + one.height for one in sets(8d4))",
        "[x for x in [d6, d6, d6] by -x / 2][1] + max(x for x in 1..d6 by x % 3)",
    ],
)
def test_formulas(text):
    formula = rulecast.formula(text, rounding="none")
    expected = [formula.action.resolve(dice=Stream(1, trial).pick).results["value"] for trial in range(60)]
    assert formula.sample(60, 1) == expected
    assert formula.action.odds(trials=60, seed=1).fell_back is None


def test_a_long_catalog_costs_only_what_is_in_play(monkeypatch):
    monkeypatch.setattr(limits, "PROGRAM_SIZE", 500)
    entries = {f"blade{at}": {"harm": f"d6 + d{at + 2} % 2"} for at in range(300)}
    strike = {"inputs": {"attacker": "character", "defender": "character"}}
    strike["steps"] = [{"set": {"defender.hp": "defender.hp - attacker.blade.harm()"}}]
    ruleset = {
        "format": 1,
        "sheet": {"hp": {"default": 9, "min": 0}, "blade": {"type": "blades", "default": "blade0"}},
        "catalogs": {"blades": {"fields": {"harm": {"type": "formula", "takes": {}}}, "entries": entries}},
        "characters": {"ann": {}, "bob": {"blade": "blade77"}},
        "actions": {"strike": strike},
        "fight": {"round": ["strike"], "out": "hp == 0"},
    }
    check(load(ruleset).fight(["3xann"], ["3xbob"])._line_up, 1)
