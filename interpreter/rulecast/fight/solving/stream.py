"""Usual play of a fight whose graph would be too large: chances are carried along as the states are met.

It follows only what is likely enough to matter, and keeps the ways from a state once for all the points of a round.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulecast.base.memory import OnDemand
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Due, DueTurn, Moment, Position, Standing
from rulecast.fight.solving.factored import FactoredTurn
from rulecast.fight.solving.packing import Array, BitSlot, GrowingArray, Numbering, mask_of, spans
from rulecast.fight.solving.settled_orders import SettledOrders
from rulecast.fight.solving.tables import REFUSED, MoveTable, Spread, Tables
from rulecast.fight.stalemates import Stalemates
from rulecast.language.model.values import Value

LEFT_OVER = 5e-13
MOST_KEYS = 2_000  # of a move that is solved whole
MOVES_IN_FULL = 3_000_000  # past this, fields that are always set before they are read are forgotten
QUIET_ROUNDS = 16  # a fight that has no end within so many may have none at all
STALLED = 1e-6  # when a round ends less than this share of the fights, the rest may be endless
_NEGLIGIBLE = 1e-19
_AT_ONCE = 50_000
Parts = list[tuple[Array, Array]]  # states by their numbers, and their chances


class LegStart(NamedTuple):
    """A later leg of a chain has many."""

    position: Position
    values: Sequence[Value]


class Course(NamedTuple):
    """How a fight goes. Each ending has the number of a standing, a state and a chance."""

    standings: list[Standing]
    standing_of: Array
    states: Array
    chances: Array
    lengths: dict[int, float]
    refused: float
    cut_off: float


class StartAgain(Exception):
    """Other fields must be forgotten."""


def check_forgotten(tables: Tables, forgotten: set[BitSlot], moves: int) -> None:
    if not forgotten.isdisjoint(tables.read) or (moves > MOVES_IN_FULL and tables.never_read() - forgotten):
        raise StartAgain


class _Edges:
    """Of one thing that can be due, from each state that it has been due in."""

    def __init__(self, due: Due, table: MoveTable, forgotten: set[BitSlot]) -> None:
        self.due, self.table, self.forgotten = due, table, forgotten
        self.factored: FactoredTurn | None = None
        self.firsts, self.counts = GrowingArray(np.int32), GrowingArray(np.int32)  # by state
        self.targets, self.answers = GrowingArray(np.int32), GrowingArray(np.int32)
        self.chances = GrowingArray(np.float64)

    def spread(self, states: Array) -> Spread:
        table = self.table
        if isinstance(self.due, DueTurn) and not self.factored:
            keys = len(table.known) + len(np.unique(states & mask_of(table.reads)))
            self.factored = FactoredTurn(table.tables, self.due) if keys > MOST_KEYS else None
        if self.factored:
            return self.factored.spread(states)
        found = table.spread(states)
        before = np.repeat(table.packing.array(states), found.counts)
        after = before & ~mask_of(table.writes) | found.codes
        return found._replace(codes=np.where(found.answers == REFUSED, before, after))


class Streaming:
    def __init__(self, line_up: LineUp, tables: Tables, forgotten: set[BitSlot], starts: Sequence[LegStart]) -> None:
        self.line_up, self.tables, self.budget, self.forgotten = line_up, tables, tables.budget, forgotten
        self._numbering, self._codes = Numbering(), GrowingArray(np.int64)
        self._edges: dict[tuple[Due, frozenset[BitSlot]], _Edges] = {}
        self._edges_at = OnDemand(self._edges_of)
        self._moves = 0
        self._refused = self._cut_off = 0.0
        self._unless_fallen = 0
        self.machine, self._settled = line_up.order_of_play(for_solving=True), SettledOrders(line_up, tables)
        self._stalemates = Stalemates(line_up, QUIET_ROUNDS)
        self._firsts = self._numbers(tables.packing.array([tables.state_of(one.values) for one in starts]))
        self._starts: dict[Moment, list[int]] = defaultdict(list)
        for at, start in enumerate(starts):
            self._starts[self.machine.moment(start.position)].append(at)

    def _edges_of(self, moment: Moment) -> _Edges:
        due, position, table = moment.due, moment.position, self.tables.at(moment)
        assert due is not None
        check_forgotten(self.tables, self.forgotten, 0)
        needed = self.tables.set_afresh(position._replace(part=position.part + isinstance(due, DueTurn)))
        if (key := (due, needed & self.forgotten)) not in self._edges:
            self._edges[key] = _Edges(due, table, self.forgotten - needed)
        return self._edges[key]

    def _numbers(self, codes: Array) -> Array:
        numbers, new = self._numbering.number(codes)
        self._codes.extend(codes[new], codes.dtype)
        self.budget.spend((1_000 + len(codes) + self._codes.size // 30) * (1 if codes.dtype == np.int64 else 10))
        return numbers

    def course(self, chances: Array, unless_fallen: int = 0) -> Course:
        """From the chance of each start. It drops the fights in which one of `unless_fallen` is down or out."""
        limit, self._unless_fallen, self._refused, self._cut_off = self.line_up.limit, unless_fallen, 0.0, 0.0
        ended: dict[Standing, Parts] = defaultdict(list)
        lengths: dict[int, float] = defaultdict(float)
        frontier = {moment: [(self._firsts[at], chances[at])] for moment, at in self._starts.items()}

        def end(moment: Moment, part: tuple[Array, Array], rounds: int) -> None:
            ended[moment.standing] = [self._merged([*ended[moment.standing], part])]
            lengths[rounds] += float(part[1].sum())

        for number in range(limit + 1):
            going, refused = {}, self._refused
            for moment, parts in self._round(frontier).items():
                if moment.standing.winner is not None or number == limit:
                    end(moment, self._merged(parts), number)
                else:
                    going[moment] = self._merged(parts)
            if (left := sum([float(chances.sum()) for _, chances in going.values()])) < LEFT_OVER:
                self._cut_off += left
                break
            refusals, frontier = (self._refused - refused) / left * (limit - number), {}
            for moment, (states, chances) in going.items():
                if (
                    lengths[number] < STALLED * left
                    and (endless := self._endless(moment, states, chances, number)).any()
                ):
                    end(moment, (states[endless], chances[endless]), limit)
                    self._refused += refusals * float(chances[endless].sum())
                    states, chances = states[~endless], chances[~endless]
                frontier[moment[None]] = [(self._in_the_next_round(states, number), chances)]
        parts = [one[0] for one in ended.values()] or [(self._firsts[:0], chances[:0])]
        states, chances = (np.concatenate([one[at] for one in parts]) for at in (0, 1))
        standing_of = np.repeat(np.arange(len(parts)), [len(one[0]) for one in parts])
        return Course([*ended], standing_of, self._codes.all[states], chances, lengths, self._refused, self._cut_off)

    def _in_the_next_round(self, states: Array, rounds: int) -> Array:
        codes = self._codes.all[states]
        merged = self._settled.merged(codes) if self._settled.slots and not rounds else codes
        return states if (following := self.tables.next_round(merged)) is codes else self._numbers(following)

    def _endless(self, moment: Moment, states: Array, chances: Array, rounds: int) -> Array:
        endless = np.zeros(len(states), bool)
        for at in np.argsort(-chances).tolist() if self._stalemates.is_time_to_ask(rounds) else ():
            self.budget.spend(200)
            values = self.tables.values(int(self._codes.all[states[at]]))
            endless[at] = self._stalemates.holds(moment.position, values, rounds)
            if not endless[at]:
                break
        return endless

    def _merged(self, parts: Parts) -> tuple[Array, Array]:
        states, chances = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        if 20 * len(states) < self._codes.size:
            self.budget.spend(300 + len(states))
            states, which = np.unique(states, return_inverse=True)
            return states, np.bincount(which, chances, len(states))
        self.budget.spend(300 + (len(states) + self._codes.size // 2) // 25)
        totals = np.bincount(states, chances)
        return (states := np.flatnonzero(totals > 0)), totals[states]

    def _round(self, frontier: dict[Moment, Parts]) -> dict[Moment, Parts]:
        """Until nothing is due. Moments are taken in their order, so each is stepped once."""
        waiting: dict[tuple[int, ...], dict[Moment, Parts]] = defaultdict(lambda: defaultdict(list))
        done: dict[Moment, Parts] = defaultdict(list)

        def arrive(moment: Moment) -> Parts:
            if moment.standing.fallen & self._unless_fallen and not moment.position.afresh:
                return []
            return (done if moment.due is None else waiting[moment.position.progress])[moment]

        for moment, parts in frontier.items():
            arrive(moment).extend(parts)
        while waiting:
            for moment, parts in waiting.pop(min(waiting)).items():
                for answer, part in self._step(self._edges_at[moment], *self._merged(parts)):
                    arrive(moment[answer]).append(part)
        return done

    def _step(self, edges: _Edges, states: Array, chances: Array) -> list[tuple[object, tuple[Array, Array]]]:
        matters = chances > _NEGLIGIBLE
        self._cut_off += float(chances[~matters].sum())
        states, chances = states[matters], chances[matters]
        self._find_edges(edges, states)
        counts = edges.counts.all[states]
        ways = spans(edges.firsts.all[states], counts)
        self.budget.spend(1_000 + (len(ways) + 2 * len(states)) // 7)
        targets, answers = edges.targets.all[ways], edges.answers.all[ways]
        chances = np.repeat(chances, counts) * edges.chances.all[ways]
        found = []
        for answer in np.flatnonzero(np.bincount(answers)).tolist():
            self.budget.spend(200 + len(ways) // 60)
            given = answers == answer
            found.append((self.tables.answers[answer], (targets[given], chances[given])))
            self._refused += float(chances[given].sum()) if answer == REFUSED else 0.0
        return found

    def _find_edges(self, edges: _Edges, states: Array) -> None:
        for column in (edges.firsts, edges.counts):
            column.extend(np.zeros(self._codes.size - column.size, np.int32))
        new = states[edges.counts.all[states] == 0]
        for some in (new[at : at + _AT_ONCE] for at in range(0, len(new), _AT_ONCE)):
            check_forgotten(self.tables, self.forgotten, self._moves)
            found = edges.spread(self.tables.packing.array(self._codes.all[some]))
            self._moves += len(found.codes)
            self.tables.allow(self._codes.size, self._moves)
            edges.firsts.all[some] = edges.targets.size + np.cumsum(found.counts) - found.counts
            edges.counts.all[some] = found.counts
            edges.targets.extend(self._numbers(found.codes & ~mask_of(edges.forgotten)))
            edges.answers.extend(found.answers)
            edges.chances.extend(found.chances)
