"""Where best play is too large to solve: simple rules are sampled, and the best of those is kept."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from random import Random

from rulecast.engine.lower.builder import Watch
from rulecast.fight.bout import Bout, TooLong, through_the_legs
from rulecast.fight.line_up import LineUp
from rulecast.fight.tactics import Condition, OnASheet, Pick, Tactic, conditions_on, picks_among
from rulecast.fight.tally import Advice, FightOdds
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.dice import at_random

Sample = Callable[[LineUp, int, int], FightOdds]  # of so many trials, from a seed
Decision = tuple[Choose, CharacterId]
_WATCHED_FIGHTS, _WATCHED_STEPS = 20, 400_000  # a few whole fights of even a large game
_MOST_DECISIONS, _MOST_AT_ONCE = 12, 48  # their switches must fit in a machine's number
_TRIALS = 2_000  # of each rule that is tried


class _ChoicesMet:
    """The choices that come up in a few fights played as usual, and how things stand then."""

    def __init__(self, line_up: LineUp, side: int, seed: int) -> None:
        self.options: dict[Decision, Counter[Value]] = defaultdict(Counter)
        self.values: dict[Decision, dict[OnASheet, dict[Value, None]]] = defaultdict(lambda: defaultdict(dict))
        pick, team = at_random(Random(seed).random), line_up.sides[side]
        bouts = [
            Bout.at_random(leg, pick, watch=Watch.NOTHING, most=_WATCHED_STEPS, deciders=team) for leg in line_up.legs
        ]
        for bout in bouts:
            bout.choices = partial(self._note, bout)
        with suppress(TooLong):
            for _ in range(_WATCHED_FIGHTS):
                for bout in through_the_legs(bouts):
                    list(bout.play_out())

    def _note(self, bout: Bout, step: Choose, options: Sequence[Value], by: CharacterId | None) -> None:
        if by is None or len(options) < 2:
            return
        self.options[step, by].update(options)
        line_up = bout.line_up
        for (who, name), value in zip(line_up.keys, bout.values, strict=True):
            field = line_up.scene.program.fields_of(who)[name]
            if who in line_up.fighters and not field.notes.hidden:
                self.values[step, by][OnASheet(who, field)][value] = None

    def conditions(self, decision: Decision, vital: frozenset[str]) -> Iterator[Condition]:
        """On the chooser's own sheet first, and first on what puts a fighter out."""
        values = self.values[decision]
        for subject in sorted(values, key=lambda one: (one.field.name not in vital, one.who != decision[1])):
            yield from conditions_on(subject, list(values[subject]), 2)


class _RuleTrials:
    """Every rule is tried on the same dice. One is kept only if it gains more than chance would explain."""

    def __init__(self, line_up: LineUp, side: int, sample: Sample, seed: int) -> None:
        self.line_up, self.side, self.sample, self.seed = line_up, side, sample, seed
        self.kept: dict[Decision, Tactic] = {}
        self.best = sample(line_up, _TRIALS, seed)
        self.tried = 0

    def among(self, lots: Mapping[Decision, Sequence[Tactic]]) -> dict[Decision, list[Tactic]]:
        """Keeps the best of each lot in turn, if it is worth it, and gives them ranked.

        All are put in the rules together and switched on as they are needed, so that the fight is compiled just once.
        """
        tactics = [*self.kept.values(), *(one for lot in lots.values() for one in lot)]
        bits = {one: 1 << at for at, one in enumerate(dict.fromkeys(tactics))}
        switched, ranked = tuple(one._replace(switch=bit) for one, bit in bits.items()), {}
        for decision, lot in lots.items():
            others = sum(bits[one] for whose, one in self.kept.items() if whose != decision)
            found = {
                one: self.sample(self.line_up.played_by(switched, others | bits[one]), _TRIALS, self.seed)
                for one in lot
            }
            self.tried += len(found)
            ranked[decision] = sorted(found, key=lambda one: -found[one].wins[self.side])
            for tactic in ranked[decision][:1]:
                if (odds := found[tactic]).wins[self.side] > self.best.wins[self.side] + odds.margins[self.side]:
                    self.best, self.kept[decision] = odds, tactic
        return ranked


def best_of_simple_rules(line_up: LineUp, side: int, sample: Sample, trials: int, seed: int) -> FightOdds:
    """The figures come from other dice than the rules were picked on, so luck in the picking does not raise them."""
    seen, search = _ChoicesMet(line_up, side, seed), _RuleTrials(line_up, side, sample, seed + 1)
    decisions = sorted(seen.options, key=lambda one: -seen.options[one].total())[:_MOST_DECISIONS]
    vital, each = search.best.vital, _MOST_AT_ONCE // (len(decisions) or 1)
    fields = [field for name, field in line_up.scene.program.sheet.fields.items() if name in vital]

    def plain(decision: Decision) -> list[Tactic]:
        options = [option for option, _ in seen.options[decision].most_common()]
        return [Tactic(*decision, (), pick) for pick in picks_among(decision[0], options, fields)[:each]]

    def with_a_case(decision: Decision, ranked: list[Tactic]) -> list[Tactic]:
        """Between the best so far and the runner-up."""
        first: Pick = search.kept[decision].otherwise if decision in search.kept else None
        second = next((one.otherwise for one in ranked if one.otherwise != first), None)
        ways = product(seen.conditions(decision, vital), ((first, second), (second, first)))
        return [Tactic(*decision, ((condition, then),), otherwise) for condition, (then, otherwise) in ways][:each]

    ranked = search.among({one: plain(one) for one in decisions})
    search.among({one: with_a_case(one, ranked[one]) for one in decisions})
    usual = found = sample(line_up, trials, seed)
    if tactics := tuple(search.kept.values()):
        found = sample(line_up.played_by(tactics), trials, seed)
    if found.wins[side] <= usual.wins[side]:
        found, tactics = usual, ()
    return replace(found, usual=usual, best_side=side, advice=Advice([], tactics, found.wins[side], search.tried))
