"""Generated actions and fights, held to an evaluator that shares only the parser with the product."""

from collections import Counter
from fractions import Fraction
from functools import wraps
from pathlib import Path

import pytest
import yaml
from hypothesis import Phase, assume, given, note, reject, settings, strategies as st

import rulecast
from helpers import tally
from reference.actions import resolve
from reference.dice import Seeded, Trial, every_roll
from reference.fights import Fight
from reference.generators import GAME, TOPICS, action_case, fight_case, party_case
from reference.rules import Rules
from reference.values import TooLarge
from rulecast.engine.exact import attempts, solver
from rulecast.fight import order
from rulecast.fight.solving import graph

# One topic at a time makes its steps meet each other often, and keeps one fault from failing every test.
MIXES = {
    "lists": ["lists"],
    "maps": ["maps"],
    "pools": ["pools"],
    "formulas": ["formulas"],
    "characters": ["characters"],
    "links": ["characters", "links"],
    "extras": ["characters", "links", "extras"],
    "order": ["lists", "order"],
    "inside": ["pools", "inside"],
    "symbols": ["symbols", "decks"],
    "everything": TOPICS,
}
each_mix = pytest.mark.parametrize("topics", MIXES.values(), ids=MIXES)
two_and_three = pytest.mark.parametrize("fighters", [2, 3])
FIELDS = [f"{who}.{field}" for who in ("attacker", "defender") for field in GAME["sheet"]]
JOINT = "[total, gauge, attacker.hp, defender.hp]"


def seeds(examples):
    """The fuzz profile multiplies the examples. A smaller seed is no simpler a ruleset, so nothing is shrunk."""
    examples = max(examples, examples * settings().max_examples // 500)

    def decorate(test):
        @wraps(test)
        def within_limits(**arguments):
            try:
                test(**arguments)
            except rulecast.RulesError as error:
                assume("kept characters" not in str(error))  # a long chain of extras is past a stated limit
                raise

        return settings(max_examples=examples, phases=[Phase.generate])(
            given(seed=st.integers(0, 10**9))(within_limits)
        )

    return decorate


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """What the evaluator can try is small, so the solver is also made to treat it as large."""
    if request.param == "large":
        monkeypatch.setattr(solver, "_WORTH_SHARING", 1)
        monkeypatch.setattr(attempts, "_QUICK", 1e-9)
        monkeypatch.setattr(attempts, "_FEW_STEPS", 0)


def load(ruleset):
    text = yaml.dump(ruleset, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, width=10_000)
    note(text)
    Path("game.yaml").write_text(text, encoding="utf-8")
    return rulecast.load("game.yaml")


def within_reach(work):
    """The evaluator goes first, and counts its work, so no case comes near the product's limit on work."""
    try:
        return work()
    except TooLarge:
        reject()


def plain(value):
    """Hashable, and without what the manual leaves open: the order that a map is shown in, and an extra's name."""
    match value:
        case str():
            return "an extra" if value.startswith(("extra", "imp")) else value
        case tuple() | list():
            return tuple(map(plain, value))
        case _ if hasattr(value, "items"):
            return frozenset((key, plain(item)) for key, item in value.items())
    return value


def plain_values(mapping):
    return {key: plain(value) for key, value in mapping.items()}


def plain_chances(distribution):
    """Unlike `tally`, this does not scale to a whole, which would hide chance that was lost."""
    chances = Counter()
    for value, chance in distribution.items():
        chances[plain(value)] += chance
    return dict(chances)


def near(expected):
    """The odds of a fight are floats."""
    return pytest.approx(expected, abs=1e-9)


def check_rolled_action(ruleset, values, seed):
    rules = Rules(ruleset)
    sources = [Seeded(seed + at) for at in range(4)]
    rolled = within_reach(lambda: [resolve(rules, "main", values, dice) for dice in sources])
    sampled = within_reach(lambda: [resolve(rules, "main", values, Trial(seed, at)) for at in range(12)])
    action = load(ruleset).action("main", values)
    for at, (dice, expected) in enumerate(zip(sources, rolled, strict=True)):
        for how in ({"seed": seed + at}, {"dice": dice.rolled}):
            if expected.refusal:
                with pytest.raises(rulecast.Refused, match=expected.refusal):
                    action.resolve(**how)
                continue
            result = action.resolve(**how)
            assert result.dice == dice.rolled
            assert plain_values(result.results) == plain_values(expected.results)
            assert plain_values(result.changes) == plain_values(expected.changes)
    try:
        runs = action.sample(12, seed)
    except rulecast.Refused:
        assert all(one.refusal for one in sampled)
        return
    for run, expected in zip(runs, sampled, strict=True):
        if expected.refusal:
            assert (run["total"], run["gauge"]) == (0, 1)
        else:
            assert plain_values(run) == plain_values(expected.results)


def check_exact_action(ruleset, values, seed):
    rules = Rules(ruleset)
    outcomes = within_reach(lambda: every_roll(lambda dice: resolve(rules, "main", values, dice), 150))
    played = [(one, chance) for one, chance in outcomes if not one.refusal]
    if not played or len(outcomes) == 1:
        reject()
    action = load(ruleset).action("main", values)
    changed = [field for field in FIELDS if any(field in one.changes for one, _ in played)]
    # The solver forgets what is not asked for, so a narrow question takes other paths than a wide one.
    questions = [([], None), ([JOINT, *changed], None), (["total"], None), (["attacker.hp"], None)]
    condition = f"total + defender.hp >= {played[seed % len(played)][0].value('total + defender.hp')}"
    for of, only in [*questions, ([JOINT], condition)]:
        odds = action.odds(of, given=only)
        assert odds.refused == 1 - sum(chance for _, chance in played)
        counted = [(one, chance) for one, chance in outcomes if not only or one.value(only)]
        for name in of or ruleset["actions"]["main"]["results"]:
            assert plain_chances(odds[name]) == tally((plain(one.value(name)), chance) for one, chance in counted), name


def check_report(odds, fight, sides, endings, unreported=()):
    def chance_of(test):
        return float(sum(chance for end, chance in endings.items() if test(end)))

    assert odds.wins == near([chance_of(lambda end, at=at: fight.winner(end) == at) for at in range(len(sides))])
    assert odds.draw == near(chance_of(lambda end: fight.winner(end) is None))
    assert odds.lengths == near(tally((end.rounds, chance) for end, chance in endings.items()))
    assert odds.rounds == near(sum(end.rounds * chance for end, chance in endings.items()))
    assert odds.refused == near(sum(end.refused * chance for end, chance in endings.items()))
    for fighter, side in fight.side_of.items():
        assert odds.lost[fighter.name] == near(chance_of(lambda end, one=fighter: one not in end.on_their_feet))
        assert odds.falls[fighter.name] == near(chance_of(lambda end, one=fighter: one in end.fell))
        won = {end: chance for end, chance in endings.items() if fight.winner(end) == side}
        if not won:
            assert fighter.name not in odds.left
            continue
        # All that is said of a fighter is given that his side won, whether or not he still stands.
        survivor, stood = (
            odds.left[fighter.name],
            [chance for end, chance in won.items() if fighter in end.on_their_feet],
        )
        assert survivor.standing == near(sum(stood) / sum(won.values()))
        for field, start in fight.start.left(fighter.name).items():
            expected = tally((plain(end.left(fighter.name)[field]), chance) for end, chance in won.items())
            reported = plain_chances(survivor.fields[field]) if field in survivor.fields else {plain(start): 1}
            assert field in unreported or reported == near(expected), field


def check_rolled_fight(ruleset, sides, seed):
    reference = Fight(Rules(ruleset), sides)
    played = within_reach(lambda: [reference.play(Seeded(seed + at)) for at in range(2)])
    sampled = within_reach(lambda: tally((reference.play(Trial(seed, at)), Fraction(1)) for at in range(6)))
    fight = load(ruleset).fight(*sides)
    for at, end in enumerate(played):
        story = fight.play(seed + at)
        assert (story.winner, story.rounds, story.refused) == (reference.winner(end), end.rounds, end.refused)
        assert story.standing == [fighter.name for fighter in end.on_their_feet]
        for name in (name for side in sides for name in side):
            assert plain_values(reference.start.left(name) | story.left.get(name, {})) == plain_values(end.left(name))
    check_report(fight.simulate(6, seed), reference, sides, sampled)


def check_exact_fight(ruleset, sides, seed):
    reference = Fight(Rules(ruleset), sides)
    endings = within_reach(lambda: reference.endings(300))
    check_report(load(ruleset).fight(*sides).odds(), reference, sides, endings)


@each_mix
@seeds(12)
def test_rolled_and_sampled_actions(topics, seed):
    check_rolled_action(*action_case(seed, topics, wild=True), seed)


@each_mix
@seeds(12)
def test_exact_actions(size, topics, seed):
    check_exact_action(*action_case(seed, topics), seed)


@each_mix
@two_and_three
@seeds(4)
def test_played_and_sampled_fights(topics, fighters, seed):
    check_rolled_fight(*fight_case(seed, topics, fighters, wild=True), seed)


@each_mix
@two_and_three
@seeds(3)
def test_exact_fights(size, topics, fighters, seed):
    check_exact_fight(*fight_case(seed, topics, fighters), seed)


@pytest.mark.parametrize("sizes", [(1, 1), (2, 1), (1, 1, 1), (3, 3), (2, 2, 3)], ids=str)
@seeds(12)
def test_played_and_sampled_parties(sizes, seed):
    check_rolled_fight(*party_case(seed, sizes), seed)


@seeds(25)
def test_parties_whose_moments_are_not_remembered(monkeypatch, seed):
    monkeypatch.setattr(order, "_MOST_REMEMBERED", 1)
    check_rolled_fight(*party_case(seed, [(2, 1), (3, 3), (2, 2, 3)][seed % 3]), seed)


@pytest.mark.parametrize("sizes", [(1, 1), (2, 1), (1, 1, 1), (2, 2)], ids=str)
@seeds(12)
def test_exact_parties_and_their_best_play(sizes, seed):
    ruleset, sides = party_case(seed, sizes)
    reference, fight = Fight(Rules(ruleset), sides), load(ruleset).fight(*sides)
    usual = fight.odds()
    check_report(usual, reference, sides, within_reach(lambda: reference.endings(6_000)), unreported=["place"])
    best, against = fight.odds(best="a0"), fight.odds(best=["a0", "b0"])
    assert best.usual.wins == usual.wins
    assert usual.wins[0] - 1e-12 <= best.wins[0] and against.wins[0] <= best.wins[0] + 1e-12


@pytest.fixture
def streamed(monkeypatch):
    """As the largest fights are solved."""
    monkeypatch.setattr(graph, "_MOST_KEYS", 0)
    monkeypatch.setattr(graph, "_WORK_FOR_A_MOVE", 10**12)


@each_mix
@seeds(5)
def test_streamed_fights(streamed, topics, seed):
    check_exact_fight(*fight_case(seed, topics, 2 + seed % 2), seed)


@seeds(40)
def test_streamed_parties(streamed, seed):
    ruleset, sides = party_case(seed, (2, 1))
    reference = Fight(Rules(ruleset), sides)
    endings = within_reach(lambda: reference.endings(6_000))
    check_report(load(ruleset).fight(*sides).odds(), reference, sides, endings, unreported=["place"])
