"""A fight's odds without sampling, as it is usually played or at its best."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulecast.engine.exact.advice import advice_on
from rulecast.engine.exact.budget import Budget, Progress, part_of
from rulecast.engine.exact.odds import Chosen, assumptions, chosen
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Standing
from rulecast.fight.solving.fitting import Fitting
from rulecast.fight.solving.flow import FightCourse, Flow
from rulecast.fight.solving.graph import Graph, LegStart, StartAgain, TooWide
from rulecast.fight.solving.packing import Array, BitSlot, distinct, grouped, mask_of
from rulecast.fight.solving.settled import settled_fields
from rulecast.fight.solving.stream import RoundStream
from rulecast.fight.solving.tables import EXPLOSION_CUT, Tables
from rulecast.fight.tactics import Tactic
from rulecast.fight.tally import Advice, FightOdds, Tally, winners_slots
from rulecast.language.model.values import CharacterId

_SMALLER = "for best play, give fewer fighters, lower numbers or `--rounds`, or take out options that never pay"
_FIRST_HORIZON = 100  # rounds that best play looks ahead, in a fight that meets ever new states
_NO_GAIN = 1e-9
Starts = dict[LegStart, float]


def solve_fight(
    line_up: LineUp, effort: float = 1, progress: Progress | None = None, best: Sequence[int] = ()
) -> FightOdds:
    """Of the sides in `best`, the first raises its chance of winning and a second lowers it."""
    if not best:
        return _Solving(line_up, effort, progress, 0, {}).odds()
    side, raisers = best[0], {who: side == best[0] for side in best for who in line_up.sides[side]}
    solving = _Solving(line_up, effort, part_of(progress, 0, 3), side, raisers)
    played_well, (opening, tactics) = solving.odds(), solving.advice()
    del solving  # its graph is large
    usual = _Solving(line_up, effort, part_of(progress, 1, 3), 0, {}).odds()
    played_well = replace(played_well, usual=usual, best_side=side)
    if not tactics:
        return played_well
    against = {who: raises for who, raises in raisers.items() if not raises}
    wins = _Solving(line_up.played_by(tactics), effort, part_of(progress, 2, 3), side, against).odds().wins[side]
    if not against and wins < usual.wins[side] + _NO_GAIN:
        tactics, wins = (), usual.wins[side]
    return replace(played_well, advice=Advice(opening, tactics, wins))


class _SolvedLeg:
    """One fight, or what is run between two, from all the ways in which it can start."""

    def __init__(
        self, line_up: LineUp, starts: Starts, budget: Budget, side: int, raisers: Mapping[CharacterId, bool]
    ) -> None:
        self.line_up, self.starts, self.raisers = line_up, starts, raisers
        self.tables, forgotten, is_wide = Tables(line_up, budget, list(raisers)), frozenset[BitSlot](), False
        budget.advise = self._advice
        while True:
            try:
                self.graph = Graph(line_up, self.tables, forgotten, list(starts))
                return self._solve(side, RoundStream(self.graph) if is_wide else None)
            except StartAgain:
                forgotten = self.tables.never_read()
            except TooWide:
                is_wide = True

    def _solve(self, side: int, stream: RoundStream | None) -> None:
        """Where states never stop coming, best play looks ever further ahead, until no fight lasts that long."""
        limit = self.line_up.limit
        horizon = limit if self.line_up.is_limited or not self.raisers else _FIRST_HORIZON
        while True:
            self.flow = Flow(self.graph, min(horizon, limit), side, self.raisers, stream)
            self.course = self.flow.course(np.array([*self.starts.values()]))
            if self.flow.limit == limit or not self.course.lengths.get(horizon):
                return
            horizon *= 2

    def _advice(self) -> str | None:
        settled, slots = settled_fields(self.line_up), zip(self.line_up.keys, self.tables.slots, strict=False)
        found = self.tables.solver.advice() if self.tables.packing.width < 12 else None
        found = found or advice_on((f"{who}.{name}", [*slot]) for (who, name), slot in slots if name not in settled)
        found = found or "it has too many fighters or rounds: give fewer"
        found += "" if self.raisers else "\nor give fewer fighters, lower numbers or `--rounds`"
        return f"{found}\n{_SMALLER}" if self.raisers else found

    def endings(self, course: FightCourse) -> Iterator[tuple[Standing, Array, Array]]:
        """Each way for the fighters to stand at the end, with the states and their chances."""
        graph, places = self.graph, np.arange(len(course.nodes))
        points, states = graph.point_of.all[course.nodes], graph.codes.all[course.nodes]
        for standing, some in grouped(places, points, lambda point: graph.points[point].moment.standing):
            yield standing, states[some], course.chances[some]

    def without_a_fall(self, who: CharacterId, starts: Starts) -> FightCourse:
        """Of only those fights in which this fighter is never down or out."""
        graph, seat = self.graph, self.line_up.fighters.index(who)

        def has_not_fallen(point: int) -> bool:
            moment = graph.points[point].moment
            return not moment.standing.fallen >> seat & 1 or bool(moment.position.afresh)

        chances = np.array([starts.get(one, 0.0) for one in self.starts])
        return self.flow.course(chances, has_not_fallen)

    def onward(self, course: FightCourse, following: LineUp) -> Starts:
        """The starts of the next leg. Fields that nothing will read again are put back as they began."""
        line_up, found = self.line_up, defaultdict[LegStart, float](float)
        beaten = () if line_up.questions else line_up.fighters[len(line_up.sides[0]) :]
        dropped = mask_of(
            slot for slot, (who, _) in zip(self.tables.slots, line_up.keys, strict=False) if who in beaten
        )
        for standing, states, chances in self.endings(course):
            for state, chance in _summed(states & ~dropped, chances) if standing.winner == 0 else ():
                self.tables.budget.spend(30 + 5 * len(line_up.keys))
                found[LegStart(following.carried_on(standing), self.tables.values(state))] += chance
        return found

    def add_to(self, tally: Tally) -> None:
        line_up, tables = self.line_up, self.tables
        tally.refused += self.course.refused
        tally.weights["rounds", line_up.leg].update(self.course.lengths)
        for standing, states, chances in self.endings(self.course):
            tally.add_ending(line_up, standing, standing.fallen, float(chances.sum()))
            for at in winners_slots(line_up, standing.winner):
                if (slot := tables.slots[at]) not in self.graph.unfollowed:
                    for code, chance in _summed(states & slot.mask, chances):
                        tally.count("field", at, slot.decoded[code], chance)
            if tables.questions and line_up.stops_at(standing):
                ways = tables.questions.spread(states)
                for number, chance in _summed(ways.answers, chances.repeat(ways.counts) * ways.chances):
                    for at, value in enumerate(tables.answers[number]):
                        tally.count("answer", at, value, chance)


class _Solving:
    def __init__(
        self, line_up: LineUp, effort: float, progress: Progress | None, side: int, raisers: Mapping[CharacterId, bool]
    ) -> None:
        budget = Budget(line_up.scene.program.tree.key("fight").place, effort, progress, "this fight")
        budget.can_sample = len(set(raisers.values())) < 2
        if raisers and line_up.then:
            budget.advise = lambda: "ask about one fight"
            raise budget.refusal("best play is not solved through a chain")
        self.line_up, self.legs, self.budget = line_up, list[_SolvedLeg](), budget
        starts = {LegStart(line_up.begins_at, tuple(line_up.start)): 1.0}
        for leg in line_up.legs:
            if self.legs and not (starts := self.legs[-1].onward(self.legs[-1].course, leg)):
                break
            self.legs.append(_SolvedLeg(leg, starts, budget, side, raisers))

    def odds(self) -> FightOdds:
        tally, first = Tally(), self.legs[0]
        choices = chosen(first.flow.taken(first.course), first.tables.barred())
        for leg in self.legs:
            leg.add_to(tally)
        for who in self._risers():
            fell, never = tally.weights["fell", who], self._never_falls(who)
            fell[False], fell[True] = never, max(0.0, sum(fell.values()) - never)
        solvers = [leg.tables.solver for leg in self.legs]
        cut_off = sum(leg.course.cut_off for leg in self.legs)
        cut_off = max(cut_off, EXPLOSION_CUT) if any(one.pools.draws.has_cut for one in solvers) else cut_off
        assumed = assumptions({mark: None for one in solvers for mark in one.marks})
        last, slots = self.legs[-1], self.legs[-1].graph.unfollowed
        names = (name for (_, name), slot in zip(last.line_up.keys, last.tables.slots, strict=False) if slot in slots)
        unfollowed = tuple(name for name in dict.fromkeys(names) if name in self.line_up.scene.program.sheet.fields)
        return tally.odds(self.line_up, 1.0, assumed, cut_off=cut_off, choices=choices, unfollowed=unfollowed)

    def advice(self) -> tuple[list[Chosen], tuple[Tactic, ...]]:
        """The opening moves, and short rules. This is not counted against the limit, since it keeps its own."""
        leg, self.budget.allowed = self.legs[0], sys.maxsize
        self.budget.progress = None
        fitting = Fitting(leg.flow, leg.course)
        return fitting.opening(), fitting.tactics()

    def _risers(self) -> list[CharacterId]:
        """Those who can get up again. Whoever else falls is lost."""
        seated = ((leg, *pair) for leg in self.legs for pair in enumerate(leg.line_up.fighters))
        return [*dict.fromkeys(who for leg, seat, who in seated if leg.graph.machine.risen >> seat & 1)]

    def _never_falls(self, who: CharacterId) -> float:
        """The chances are carried through again, which costs less than states that remember who fell."""
        legs = [leg for leg in self.legs if who in leg.line_up.fighters]
        never, starts = 0.0, legs[0].starts
        for leg, following in zip(legs, [*legs[1:], None], strict=True):
            course = leg.without_a_fall(who, starts)
            for standing, _, chances in leg.endings(course):
                never += float(chances.sum()) if not following or leg.line_up.stops_at(standing) else 0
            starts = leg.onward(course, following.line_up) if following else {}
        return never


def _summed(keys: Array, chances: Array) -> Iterator[tuple[int, float]]:
    values, which = distinct(keys)
    return zip(values.tolist(), np.bincount(which, chances).tolist(), strict=True)
