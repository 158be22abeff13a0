"""Where best play is too large to solve: simple rules are sampled, and the best of those is kept."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from rulecast.engine.lower.builder import Watch
from rulecast.fight.bout import Bout, TooLong
from rulecast.fight.driver import through_the_legs
from rulecast.fight.line_up import LineUp
from rulecast.fight.tactics import Condition, OnASheet, Pick, Tactic, conditions_on, picks_among
from rulecast.fight.tally import Advice, FightOdds
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.dice import at_random

Sample = Callable[[LineUp, int, int], FightOdds]  # of so many trials, from a seed
Decision = tuple[Choose, CharacterId]
_WATCHED_FIGHTS, _WATCHED_STEPS = 20, 10_000
_MOST_TRIED = 60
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
                list(through_the_legs([bout.driver for bout in bouts]))

    def _note(self, bout: Bout, step: Choose, options: Sequence[Value], by: CharacterId | None) -> None:
        if by is None or len(options) < 2:
            return
        self.options[step, by].update(options)
        line_up = bout.line_up
        for (who, name), value in zip(line_up.keys, bout.driver.values, strict=True):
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

    def among(self, tactics: Sequence[Tactic]) -> list[Tactic]:
        """Keeps the best, if it is worth it, and gives them ranked."""
        found = []
        for tactic in tactics:
            together = tuple((self.kept | {(tactic.step, tactic.by): tactic}).values())
            found.append((self.sample(self.line_up.played_by(together), _TRIALS, self.seed), tactic))
        found.sort(key=lambda pair: -pair[0].wins[self.side])
        self.tried += len(found)
        for odds, tactic in found[:1]:
            if odds.wins[self.side] > self.best.wins[self.side] + odds.margins[self.side]:
                self.best, self.kept[tactic.step, tactic.by] = odds, tactic
        return [tactic for _, tactic in found]


def best_of_simple_rules(line_up: LineUp, side: int, sample: Sample, trials: int, seed: int) -> FightOdds:
    """The figures come from other dice than the rules were picked on, so luck in the picking does not raise them."""
    seen, search = _ChoicesMet(line_up, side, seed), _RuleTrials(line_up, side, sample, seed + 1)
    vital, each = search.best.vital, max(4, _MOST_TRIED // (len(seen.options) or 1))
    fields = [field for name, field in line_up.scene.program.sheet.fields.items() if name in vital]
    for decision, options in sorted(seen.options.items(), key=lambda item: -item[1].total())[: _MOST_TRIED // 4]:
        picks = picks_among(decision[0], [option for option, _ in options.most_common()], fields)[: each * 2 // 3]
        ranked = search.among([Tactic(*decision, (), pick) for pick in picks])
        first: Pick = search.kept[decision].otherwise if decision in search.kept else None
        second = next((one.otherwise for one in ranked if one.otherwise != first), None)
        with_a_case = [
            Tactic(*decision, ((condition, then),), otherwise)
            for condition in seen.conditions(decision, vital)
            for then, otherwise in ((first, second), (second, first))
        ]
        search.among(with_a_case[: each - len(picks)])
    usual = found = sample(line_up, trials, seed)
    if tactics := tuple(search.kept.values()):
        found = sample(line_up.played_by(tactics), trials, seed)
    if found.wins[side] <= usual.wins[side]:
        found, tactics = usual, ()
    return replace(found, usual=usual, best_side=side, advice=Advice([], tactics, found.wins[side], search.tried))
