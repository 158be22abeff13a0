"""On generated rules, `play` on `auto` ends just as the narrated fight does with the same dice."""

import json
import re
from pathlib import Path
from random import Random

import pytest
import yaml
from hypothesis import given, note, settings, strategies

import rulecast
from reference.effect_fights import effects_case
from reference.generators import TOPICS, fight_case, party_case
from rulecast.api.state import as_plain_data
from rulecast.language.model.printers import source_parts

seeds = given(seed=strategies.integers(0, 10**9))
few = settings(max_examples=max(8, settings().max_examples // 20))


def with_upkeep(ruleset, seed):
    """Whatever the generator left out of the order of play is added now and then."""
    author, fight = Random(seed), ruleset["fight"]
    for key, change in (("before_turn", "- d2 + 1"), ("after_turn", "+ d3 - 2")):
        if key not in fight and author.random() < 0.6:
            steps = [{"set": {"attacker.hp": f"attacker.hp {change}"}}]
            ruleset["actions"][f"at_{key}"] = {"inputs": {"attacker": "character"}, "steps": steps}
            fight[key] = [f"at_{key}"]
    if isinstance(formula := fight.get("initiative"), str):
        how = {"rolled": author.choice(["once", "each_round"]), "by": author.choice(["fighter", "side"])}
        fight["initiative"] = {"is": author.choice([formula, f"[d2, {formula}]"]), **how}
    return ruleset


def unnumbered(fields):
    """A state file keeps each imp that a default brought in, so it numbers the later ones higher than a story does."""
    return json.loads(re.sub(r'"imp_\d+"', '"imp"', json.dumps(fields)))


def check(ruleset, sides, seed):
    note(text := yaml.safe_dump(with_upkeep(ruleset, seed), sort_keys=False, width=10_000))
    Path("game.yaml").write_text(text, encoding="utf-8")
    rules, state = rulecast.load("game.yaml"), rulecast.StateFile.in_memory()
    story, session = rules.fight(*sides).play(seed), rulecast.Session(state, rules, seed)
    for side in sides:
        session.run("add " + " ".join(side))
    for _ in range(1_000):  # a line at a time, so that every position is stored and read back
        if session.view().outcome:
            break
        session.run("auto all" if seed % 3 == 0 else "auto")
    view, sheets = session.view(), state.characters()
    assert (view.round, {one.name for one in view.fighters if not one.status}) == (story.rounds, {*story.standing})
    assert view.outcome.startswith("a draw") == (story.winner is None)
    for who in (name for side in sides for name in side):
        left = {name: value for name, value in story.left[who].items() if not isinstance(value, dict | list)}
        borne = [one if isinstance(one, str) else one["effect"] for one in sheets[who].get("effects", ())]
        assert borne == [*left.pop("effects", borne)]
        assert unnumbered({name: sheets[who][name] for name in left}) == unnumbered(as_plain_data(source_parts(left)))


@pytest.mark.parametrize("fighters", [2, 3])
@few
@seeds
def test_fights(fighters, seed):
    check(*fight_case(seed, TOPICS, fighters), seed)


@pytest.mark.parametrize("sizes", [(1, 1), (2, 1), (1, 1, 1), (3, 3), (2, 2, 3)], ids=str)
@few
@seeds
def test_parties(sizes, seed):
    check(*party_case(seed, sizes), seed)


@settings(max_examples=3 * few.max_examples)
@seeds
def test_effects(seed):
    check(*effects_case(seed, 5), seed)
