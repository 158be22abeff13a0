"""From best play, which differs from state to state, to an opening move and short rules that come near it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from rulecast.base import limits
from rulecast.engine.exact.odds import Chosen, Option, chosen
from rulecast.fight.solving.flow import FightCourse, Flow, Policy
from rulecast.fight.solving.graph import Layer
from rulecast.fight.solving.packing import Array, distinct, spans, starts_of
from rulecast.fight.solving.tables import usual_first
from rulecast.fight.tactics import (
    Condition,
    Extreme,
    InTheAction,
    OnASheet,
    Pick,
    Subject,
    Tactic,
    Take,
    conditions_on,
    picks_among,
)
from rulecast.language.model import typed
from rulecast.language.model.values import CharacterId

_SHARE_OF_WORK = 0.3  # for playing rules out
_MOST_PLAYED = 12  # rules at a time, for one step
_MOST_CASES = 2
_WORTH_A_CASE = 0.001, 0.005  # in the chance to win: half of what is left to gain, within these
_MOST_CONDITIONS = 30  # on one subject
_MOST_WEIGHED = 5_000  # of the likeliest nodes
_RARE = 0.01  # an option counts as if it had at least this share
_NOTHING = 1e-9
Sighting = tuple[list[Any], Array]  # the distinct values, and which of them each node has


class _Decisions:
    """All the nodes at which one fighter decides one step."""

    def __init__(
        self, flow: Flow, step: typed.Choose, by: CharacterId, places: dict[Layer, Array], taken: Array
    ) -> None:
        self.flow, self.tables, self.step, self.by, self.places = flow, flow.graph.tables, step, by, places
        self.nodes = np.concatenate([layer.nodes.all[at] for layer, at in places.items()])
        self.counts = np.concatenate([layer.counts.all[at] for layer, at in places.items()])
        self.firsts = starts_of(self.counts)
        edges = {layer: spans(layer.firsts.all[at], layer.counts.all[at]) for layer, at in places.items()}
        self.targets = np.concatenate([layer.targets.all[at] for layer, at in edges.items()])
        taken, options = (
            taken[self.targets],
            np.concatenate([flow.options_at[layer][at] for layer, at in edges.items()]),
        )
        self.visits = np.add.reduceat(taken, self.firsts)
        # Two measures of how bad each edge is. The first is what it gives away if play is at its best afterwards, by
        # which a win can be put off for free. The second is how it differs from best play, a rare option's times
        # counting as much as a common one's.
        lost = np.repeat(flow.worth[self.nodes], self.counts) - flow.worth[self.targets]
        shares = taken / np.maximum(np.bincount(options, taken), _RARE * taken.sum() or 1)[options]
        self.regrets = np.repeat(self.visits, self.counts) * lost
        self.differences = np.repeat(np.add.reduceat(shares, self.firsts), self.counts) - shares
        self.codes = flow.graph.codes.all[self.nodes]
        held, self.which = distinct(self.codes & self.tables.held.mask)
        self.choices = [self.tables.held.decoded[code] for code in held.tolist()]

    @cached_property
    def columns(self) -> dict[Subject, Sighting]:
        """What the chooser sees. The action holds what it has changed so far; the state has the rest."""
        line_up, found = self.flow.graph.line_up, dict[Subject, Sighting]()
        program, seen = line_up.scene.program, [one.seen for one in self.choices]
        action = next(one for one in program.actions.values() if any(step is self.step for step in one.all_steps()))
        own = {one.name: InTheAction(one.key, one.label) for one in action.results.values() if not one.notes.hidden}
        lets = (step for step in action.all_steps() if isinstance(step, typed.Let) and not step.notes.hidden)
        own |= {step.label: InTheAction(step.key, step.notes.called(step.label)) for step in lets}
        for name, subject in own.items():
            if all(name in one for one in seen):
                found[subject] = [one[name] for one in seen], self.which
        for (who, name), slot in zip(line_up.keys, self.tables.slots, strict=False):
            field = program.fields_of(who)[name]
            if field.notes.hidden or who in line_up.spares:
                continue
            codes, which = distinct(self.codes & slot.mask)
            stored = [slot.decoded[code] for code in codes.tolist()]
            is_held = np.array([f"{who}.{name}" in one for one in seen])[self.which]
            values = stored + [one.get(f"{who}.{name}", stored[0]) for one in seen]
            found[OnASheet(who, field)] = values, np.where(is_held, len(stored) + self.which, which)
        return {subject: _distinct(*column) for subject, column in found.items()}

    @cached_property
    def offsets(self) -> dict[Pick, Array]:
        """Which edge of each node a pick takes; -1 where that is barred. Where it is not on offer, the first."""
        options = dict.fromkeys(option for choice in self.choices for option in choice.options)
        fields = dict.fromkeys(one.field for one in self.columns if isinstance(one, OnASheet) and one.who in options)
        return {pick: self._offsets(pick) for pick in picks_among(self.step, options, fields)}

    def _offsets(self, pick: Pick) -> Array:
        edges = [[one.options[at] for at in usual_first(one)] for one in self.choices]

        def of(option: Any) -> Array:
            pairs = zip(edges, self.choices, strict=True)
            found = [ways.index(option) if option in ways else -(option in one.options) for ways, one in pairs]
            offsets: Array = np.array(found)[self.which]
            return offsets

        if isinstance(pick, Take):
            return of(pick.option)
        assert isinstance(pick, Extreme)
        offsets, best = np.zeros(len(self.nodes), int), np.full(len(self.nodes), -np.inf)
        for subject, (values, which) in self.columns.items():
            if isinstance(subject, OnASheet) and subject.field is pick.field:
                amounts = np.array(values, float)[which] * (1 if pick.most else -1)
                is_better = np.array([subject.who in one.options for one in self.choices])[self.which] & (
                    amounts > best
                )
                offsets, best = np.where(is_better, of(subject.who), offsets), np.where(is_better, amounts, best)
        return offsets

    def _holds(self, condition: Condition, rows: Array | slice) -> Array:
        (values, which), value = self.columns[condition.subject], condition.value
        found: Array = np.array([one <= value if condition.test == "<=" else one == value for one in values])[
            which[rows]
        ]
        return found

    def _taken(self, tactic: Tactic) -> Array:
        offsets = self.offsets[tactic.otherwise]
        for condition, pick in reversed(tactic.cases):
            offsets = np.where(self._holds(condition, slice(None)), self.offsets[pick], offsets)
        return offsets

    def into(self, policy: Policy, tactic: Tactic) -> Policy:
        offsets, policy, done = np.maximum(self._taken(tactic), 0), dict(policy), 0
        for layer, at in self.places.items():
            policy[layer] = policy[layer].copy()
            policy[layer][at], done = layer.firsts.all[at] + offsets[done : done + len(at)], done + len(at)
        return policy

    def likely(self, costs: Array, so_far: Tactic | None, cases: int) -> list[tuple[float, Tactic]]:
        """Those with so many cases whose edges cost least, the cheapest first."""
        rows = np.argsort(-self.visits, kind="stable")[:_MOST_WEIGHED]
        picks = list(self.offsets)

        def regrets(offsets: Array) -> Array:
            allowed = costs[self.firsts[rows] + np.maximum(offsets[rows], 0)]
            found: Array = np.where(offsets[rows] < 0, np.maximum(self.visits[rows], allowed), allowed)
            return found

        lost, found = np.array([regrets(one) for one in self.offsets.values()]), list[tuple[float, Tactic]]()
        totals, plain = lost.sum(axis=1), Tactic(self.step, self.by, (), None)
        if not cases:
            found = [(total, plain._replace(otherwise=pick)) for total, pick in zip(totals, picks, strict=True)]
        before = regrets(self._taken(so_far)) if so_far and cases > 1 else None
        for subject, (values, _) in self.columns.items() if cases else ():
            of_subject = []
            for condition in conditions_on(subject, values, _MOST_CONDITIONS):
                holds = self._holds(condition, rows)
                then = int((within := lost[:, holds].sum(axis=1)).argmin())
                if so_far and before is not None:
                    longer = so_far._replace(cases=((condition, picks[then]), *so_far.cases))
                    gain = before[holds].sum() - within[then]
                    of_subject += [(before.sum() - gain, longer)] if gain > _NOTHING else []
                elif (otherwise := int((totals - within).argmin())) != then:
                    one = plain._replace(cases=((condition, picks[then]),), otherwise=picks[otherwise])
                    of_subject.append((within[then] + (totals - within)[otherwise], one))
            found += sorted(of_subject, key=lambda pair: pair[0])[:3]
        return sorted(found, key=lambda pair: pair[0])


def _distinct(values: Sequence[Any], which: Array) -> Sighting:
    numbers: dict[Any, int] = {}
    used, places = distinct(which)
    renumbered = np.array([numbers.setdefault(values[at], len(numbers)) for at in used.tolist()])
    return list(numbers), renumbered[places]


def _decisions(flow: Flow, taken: Array, choosers: Collection[CharacterId]) -> Iterator[_Decisions]:
    keys = [(step, by) for step, by, _ in flow.options]
    places: dict[tuple[typed.Choose, CharacterId | None], dict[Layer, Array]] = defaultdict(dict)
    for layer in flow.policies[-1]:
        for key in dict.fromkeys(keys):
            if len(
                at := np.flatnonzero(np.array([one == key for one in keys])[flow.options_at[layer][layer.firsts.all]])
            ):
                places[key][layer] = at
    return (_Decisions(flow, step, by, found, taken) for (step, by), found in places.items() if by and by in choosers)


def _nudged(tactic: Tactic) -> Iterator[Tactic]:
    (condition, pick), *rest = tactic.cases
    if condition.test != "<=":
        return
    for by in (far := max(2, abs(condition.value) // 2), -far, 1, -1):
        yield tactic._replace(cases=((condition._replace(value=condition.value + by), pick), *rest))


class Fitting:
    """For the side whose chance a flow raises, given the course of best play."""

    def __init__(self, flow: Flow, best: FightCourse) -> None:
        self.flow, self.start = flow, np.ones(1)
        choosers = flow.graph.line_up.sides[flow.side]
        self.decisions = [one for one in _decisions(flow, best.visits, choosers) if one.visits.any()]
        self._passes = int(_SHARE_OF_WORK * limits.ODDS_WORK) // max(best.work, 1)

    def opening(self) -> list[Chosen]:
        """How each choice goes the first time that it comes up."""
        flow, taken = self.flow, dict[Option, float]()
        for one in self.decisions:
            pairs = flow.taken(flow.course(self.start, stops=one.targets)).items()
            taken |= {option: times for option, times in pairs if times and option[:2] == (one.step, one.by)}
        return chosen(taken)

    def tactics(self) -> tuple[Tactic, ...]:
        """One step after another, a case at a time, for as long as a case is worth having."""
        policy, found = self.flow.policies[-1], []
        most = min(_MOST_PLAYED, self._passes // ((1 + 2 * _MOST_CASES) * len(self.decisions) or 1))
        ideal = float(self.flow.worth[self.flow.graph.firsts[0]]) if most else 0.0
        for one in self.decisions:
            best, wins = None, -np.inf
            for cases in range(_MOST_CASES + 1):
                to_beat = wins + np.clip((ideal - wins) / 2, *_WORTH_A_CASE)
                for tactic, found_to_win in self._tried(one, policy, best, cases, most):
                    if found_to_win > to_beat:
                        best, wins, to_beat = tactic, found_to_win, found_to_win
            assert best is not None
            policy = one.into(policy, best)
            found.append(best)
        return tuple(found)

    def _tried(
        self, decisions: _Decisions, policy: Policy, so_far: Tactic | None, cases: int, most: int
    ) -> list[tuple[Tactic, float]]:
        """Up to so many are played out. If none can be, they go by what they give away."""
        by_regret = decisions.likely(decisions.regrets, so_far, cases)
        if not most:
            return [(tactic, -regret) for regret, tactic in by_regret[:1]]
        pairs = zip_longest(by_regret, decisions.likely(decisions.differences, so_far, cases))
        tactics = list(dict.fromkeys(one[1] for pair in pairs for one in pair if one))[:most]
        played = {tactic: self._wins(decisions, policy, tactic) for tactic in tactics}
        for _ in range(most if cases and played else 0):  # the best one's threshold is moved for as long as that pays
            if not (near := [one for one in _nudged(max(played, key=played.__getitem__)) if one not in played]):
                break
            played[near[0]] = self._wins(decisions, policy, near[0])
        return list(played.items())

    def _wins(self, decisions: _Decisions, policy: Policy, tactic: Tactic) -> float:
        course = self.flow.course(self.start, policy=decisions.into(policy, tactic))
        return float(course.chances[self.flow.graph.winners(course.nodes) == self.flow.side].sum())
