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
from rulecast.fight.solving.fitting import Fitting
from rulecast.fight.solving.flow import Flow
from rulecast.fight.solving.graph import Graph, TooWide
from rulecast.fight.solving.packing import Array, BitSlot, mask_of
from rulecast.fight.solving.settled_orders import SettledOrders, settled_fields
from rulecast.fight.solving.stream import Course, LegStart, StartAgain, Streaming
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
        self.line_up, self.starts, self.side, self.raisers = line_up, list(starts), side, raisers
        self.tables, self.forgotten = Tables(line_up, budget, list(raisers)), set[BitSlot]()
        budget.advise, is_wide, self.chances = self._advice, False, np.array([*starts.values()])
        self.solver: Flow | Streaming
        while True:
            try:
                self.course = self._streamed() if is_wide else self._on_a_graph()
                return
            except StartAgain:
                self.forgotten = self.tables.never_read()
            except TooWide:
                is_wide = True

    def _advice(self) -> str | None:
        settled, slots = settled_fields(self.line_up), zip(self.line_up.keys, self.tables.slots, strict=False)
        found = self.tables.solver.advice() if self.tables.packing.width < 12 else None
        found = found or advice_on((f"{who}.{name}", [*slot]) for (who, name), slot in slots if name not in settled)
        found = found or "it has too many fighters or rounds: give fewer"
        found += "" if self.raisers else "\nor give fewer fighters, lower numbers or `--rounds`"
        return f"{found}\n{_SMALLER}" if self.raisers else found

    def _streamed(self) -> Course:
        self.solver = Streaming(self.line_up, self.tables, self.forgotten, self.starts)
        return self.solver.course(self.chances)

    def _on_a_graph(self) -> Course:
        """Where states never stop coming, it looks ever further ahead, until no fight lasts that long."""
        graph, limit = Graph(self.line_up, self.tables, self.forgotten, self.starts), self.line_up.limit
        horizon = limit if self.line_up.is_limited else _FIRST_HORIZON
        while True:
            graph.explore(horizon := min(horizon, limit))
            self.solver = Flow(graph, horizon if len(graph.frontier) else limit, self.side, self.raisers)
            course = self.solver.course(self.chances)
            if self.solver.limit == limit or not course.lengths.get(horizon):
                return course
            horizon *= 2

    def onward(self, course: Course, following: LineUp) -> Starts:
        """The starts of the next leg. Fields that nothing will read again are put back as they began."""
        line_up, found = self.line_up, defaultdict[LegStart, float](float)
        beaten = () if line_up.questions else line_up.fighters[len(line_up.sides[0]) :]
        dropped = mask_of(
            slot for slot, (who, _) in zip(self.tables.slots, line_up.keys, strict=False) if who in beaten
        )
        for at, standing in enumerate(course.standings):
            if standing.winner == 0 and (ends := course.standing_of == at).any():
                for state, chance in _summed(course.states[ends] & ~dropped, course.chances[ends]):
                    self.tables.budget.spend(30 + 5 * len(line_up.keys))
                    found[LegStart(following.carried_on(standing), self.tables.values(state))] += chance
        return found

    @property
    def unfollowed(self) -> set[BitSlot]:
        return self.forgotten | set(SettledOrders(self.line_up, self.tables).slots)

    def add_to(self, tally: Tally) -> None:
        line_up, tables = self.line_up, self.tables
        standings, standing_of, states, chances, lengths, refused, _ = self.course
        tally.refused += refused
        tally.lengths.update({(line_up.leg, rounds): chance for rounds, chance in lengths.items()})
        for at, chance in _summed(standing_of, chances):
            tally.add_ending(line_up, standings[at], standings[at].fallen, chance)
        winners = np.array([-1 if one.winner is None else one.winner for one in standings])[standing_of]
        untold = self.unfollowed
        for side in range(len(line_up.sides)):
            won = winners == side
            for at in (at for at in winners_slots(line_up, side) if tables.slots[at] not in untold):
                found = _summed(states[won] & tables.slots[at].mask, chances[won])
                tally.add_values(((at, tables.slots[at].decoded[code]), chance) for code, chance in found)
        if tables.questions and (stops := np.array([*map(line_up.stops_at, standings)])[standing_of]).any():
            ways = tables.questions.spread(states[stops])
            found = _summed(ways.answers, np.repeat(chances[stops], ways.counts) * ways.chances)
            tally.add_answers((tables.answers[number], chance) for number, chance in found)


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
        tally, first, choices = Tally(), self.legs[0], []
        if isinstance(flow := first.solver, Flow):
            self._visits = flow.visits
            choices = chosen(dict(zip(flow.options, flow.taken.tolist(), strict=True)), first.tables.barred())
        for leg in self.legs:
            leg.add_to(tally)
        for who in self._risers():
            met, never = tally.falls[who, False] + tally.falls[who, True], self._never_falls(who)
            tally.falls[who, False], tally.falls[who, True] = never, max(0.0, met - never)
        solvers = [leg.tables.solver for leg in self.legs]
        cut_off = sum(leg.course.cut_off for leg in self.legs)
        cut_off = max(cut_off, EXPLOSION_CUT) if any(one.pools.has_cut for one in solvers) else cut_off
        assumed = assumptions({mark: None for one in solvers for mark in one.marks})
        last, slots = self.legs[-1], self.legs[-1].unfollowed
        names = (name for (_, name), slot in zip(last.line_up.keys, last.tables.slots, strict=False) if slot in slots)
        unfollowed = tuple(name for name in dict.fromkeys(names) if name in self.line_up.scene.program.sheet.fields)
        return tally.odds(self.line_up, 1.0, assumed, cut_off=cut_off, choices=choices, unfollowed=unfollowed)

    def advice(self) -> tuple[list[Chosen], tuple[Tactic, ...]]:
        """The opening moves, and short rules. This is not counted against the limit, since it keeps its own."""
        leg, self.budget.allowed = self.legs[0], sys.maxsize
        assert isinstance(leg.solver, Flow)
        self.budget.progress = None
        fitting = Fitting(leg.solver, self._visits, self.line_up, leg.side)
        return fitting.opening(), fitting.tactics()

    def _risers(self) -> list[CharacterId]:
        """Those who can get up again. Whoever else falls is lost."""
        seated = ((leg, *pair) for leg in self.legs for pair in enumerate(leg.line_up.fighters))
        return [*dict.fromkeys(who for leg, seat, who in seated if leg.solver.machine.risen >> seat & 1)]

    def _never_falls(self, who: CharacterId) -> float:
        """The chances are carried through again, which costs less than states that remember who fell."""
        legs, never, starts = [leg for leg in self.legs if who in leg.line_up.fighters], 0.0, None
        for leg, following in zip(legs, [*legs[1:], None], strict=True):
            chances = leg.chances if starts is None else np.array([starts.get(one, 0.0) for one in leg.starts])
            course = leg.solver.course(chances, 1 << leg.line_up.fighters.index(who))
            is_over = np.array([not following or leg.line_up.stops_at(one) for one in course.standings], bool)
            never += float(course.chances[is_over[course.standing_of]].sum())
            starts = leg.onward(course, following.line_up) if following else None
        return never


def _summed(keys: Array, chances: Array) -> Iterator[tuple[int, float]]:
    distinct, which = np.unique(keys, return_inverse=True)
    return zip(distinct.tolist(), np.bincount(which, chances).tolist(), strict=True)
