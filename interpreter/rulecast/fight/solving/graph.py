"""Every state that a fight can reach, and the ways between them. A whole frontier is stepped at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulecast.base import limits
from rulecast.base.memory import OnDemand
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Moment
from rulecast.fight.solving.packing import Array, BitSlot, GrowingArray, Numbering, mask_of, spans
from rulecast.fight.solving.settled_orders import SettledOrders
from rulecast.fight.solving.stream import MOST_KEYS, QUIET_ROUNDS, LegStart, check_forgotten
from rulecast.fight.solving.tables import REFUSED, MoveTable, Pause, RoutineTable, Tables

IN_ROUND, CHOICE, NEW_ROUND, END = range(4)  # the kinds of point
_PAUSED = 1
_AT_ONCE = 30_000
_MOST_ROUNDS = 64  # in which new states come up; more is a sign of a tally without end
_SHARE_OF_WORK = 0.4
_MANY_SLOTS = 5


class Point(NamedTuple):
    """A moment of the order of play, perhaps in the middle of its action."""

    moment: Moment
    pause: Pause | None = None


class TooWide(Exception):
    """Usual play of this fight is better followed as a stream."""


class Graph:
    """A node is a point and a state, in one code. The slots in `forgotten` are left out of it."""

    def __init__(self, line_up: LineUp, tables: Tables, forgotten: set[BitSlot], starts: Sequence[LegStart]) -> None:
        self.tables, self.budget, self.forgotten = tables, tables.budget, forgotten
        self._settled = SettledOrders(line_up, tables)
        self._may_stream = not tables.moves.deciders
        self.is_limited = line_up.is_limited
        self.has_begun = False  # the actions of the start are over
        self.points: list[Point] = []
        self._point_slot, self._point_codes = tables.point, list[int]()
        self._numbers = OnDemand[Point, int](self._add_point)
        self._following: list[dict[int, int]] = []  # of each point, by the answer's number
        self._point_tables: list[MoveTable | None] = []  # made when a node needs it
        # A refusal writes nothing; nor does an unfinished action, which may yet be refused.
        self._table_numbers = {MoveTable(tables, [], []): REFUSED, MoveTable(tables, [], []): _PAUSED}
        self.kinds = GrowingArray(np.int8)
        self._nodes, self._keys = Numbering(), Numbering()
        self.codes, self.point_of = GrowingArray(np.int64), GrowingArray(np.int32)  # of each node
        self._first_way, self._way_count = GrowingArray(np.intp), GrowingArray(np.intp)  # of each key
        # Of each way from a key: what it writes, where it leads, and whose slots it clears.
        self.way_codes = GrowingArray(np.int64)
        self._way_points, self.way_tables = GrowingArray(np.int32), GrowingArray(np.int32)
        self.way_chances = GrowingArray(np.float64)
        self.sources, self.edge_counts = GrowingArray(np.int32), GrowingArray(np.int32)  # of each node that was stepped
        self.edge_ways, self.edge_targets = GrowingArray(np.int32), GrowingArray(np.int32)
        self.machine = line_up.order_of_play(for_solving=True)
        points = [self._numbers[Point(self.machine.moment(position))] for position, _ in starts]
        codes = [tables.state_of(one.values) | self._point_codes[at] for one, at in zip(starts, points, strict=True)]
        self.firsts, new = self._add_nodes(tables.packing.array(codes), np.array(points))  # the node of each start
        kinds, self.rounds = self.kind_of(new), 0
        self.frontier = np.concatenate([new[kinds == NEW_ROUND], self._round(new[kinds < NEW_ROUND])])

    def _add_point(self, point: Point) -> int:
        moment, number = point.moment, len(self.points)
        self.budget.spend(300)
        self.points.append(point)
        self._point_codes.append(self._point_slot[number])
        self._point_tables.append(None)
        between = NEW_ROUND if moment.standing.winner is None else END
        self.kinds.extend([between if moment.due is None else CHOICE if point.pause is Pause.CHOOSING else IN_ROUND])

        def following(number: int) -> int:
            answer = self.tables.answers[number]
            acting = moment[None] if moment.due is None else moment
            return self._numbers[Point(acting, answer) if type(answer) is Pause else Point(acting[answer])]

        self._following.append(OnDemand(following))
        return number

    def _table(self, number: int) -> MoveTable:
        if (table := self._point_tables[number]) is None:
            moment, pause = self.points[number]
            table = self.tables.at(moment[None] if moment.due is None else moment)
            check_forgotten(self.tables, self.forgotten, 0)
            table = self._point_tables[number] = table.paused if pause and isinstance(table, RoutineTable) else table
            self._table_numbers.setdefault(table, len(self._table_numbers))
        return table

    def _add_nodes(self, codes: Array, points: Array) -> tuple[Array, Array]:
        """The number of each, and the new numbers."""
        numbers, new = self._nodes.number(codes)
        self.codes.extend(codes[new], codes.dtype)
        self.point_of.extend(points[new])
        return numbers, numbers[new]

    def kind_of(self, nodes: Array | slice) -> Array:
        return self.kinds.all[self.point_of.all[nodes]]

    def _round(self, nodes: Array) -> Array:
        """Steps these nodes to the end of the round. Gives the new nodes that begin another."""
        starts = [nodes[:0]]
        while len(nodes):
            new = np.concatenate([self._step(nodes[at : at + _AT_ONCE]) for at in range(0, len(nodes), _AT_ONCE)])
            kinds = self.kind_of(new)
            starts.append(new[kinds == NEW_ROUND])
            nodes = new[kinds < NEW_ROUND]
        self.has_begun = True
        return np.concatenate(starts)

    def _step(self, nodes: Array) -> Array:
        packing, points, states = self.tables.packing, self.point_of.all[nodes], self.codes.all[nodes]
        if self.kinds.all[points[0]] == NEW_ROUND:  # then they all are
            states = self.tables.next_round(states)
        present = np.flatnonzero(np.bincount(points)).tolist()
        masks = [self._point_slot.mask | mask_of(self._table(at).reads) for at in present]
        reads = np.zeros(present[-1] + 1, packing.dtype)
        reads[present], states = masks, packing.array(states)
        keys, new = self._keys.number(states & reads[points])
        if len(new):
            self._add_ways(states[new].tolist(), points[new].tolist())
        counts = self._way_count.all[keys]
        self._allow(int(counts.sum()), len(nodes))
        ways = spans(self._first_way.all[keys], counts)
        cleared = self._point_slot.mask | self.tables.held.mask
        kept = packing.array([~(cleared | mask_of(table.writes)) for table in self._table_numbers])
        following = np.repeat(states, counts) & kept[self.way_tables.all[ways]] | self.way_codes.all[ways]
        points = self._way_points.all[ways]
        if self._settled.slots and not self.has_begun and (begins := self.kinds.all[points] == NEW_ROUND).any():
            following[begins] = self._settled.merged(following[begins])
        if self.forgotten:
            distinct, which = np.unique(points, return_inverse=True)
            needed = [self.tables.set_afresh(self.points[at].moment.position) for at in distinct.tolist()]
            following = following & packing.array([~mask_of(self.forgotten - one) for one in needed])[which]
        targets, new = self._add_nodes(following, points)
        self.sources.extend(nodes)
        self.edge_counts.extend(counts)
        self.edge_ways.extend(ways)
        self.edge_targets.extend(targets)
        return new

    def _allow(self, edges: int, nodes: int) -> None:
        slowness = 1 if self.tables.packing.dtype is np.int64 else 10
        self.budget.spend(
            3_000 + 5 * len(self._table_numbers) + slowness * (2 * (edges + nodes) + self.codes.size // 30)
        )
        check_forgotten(self.tables, self.forgotten, self.edge_targets.size)
        is_large = self.codes.size > limits.FIGHT_STATES or self.edge_targets.size + edges > limits.FIGHT_MOVES
        if self._may_stream and (is_large or self.budget.spent > _SHARE_OF_WORK * self.budget.allowed):
            raise TooWide
        self.tables.allow(self.codes.size, self.edge_targets.size + edges)

    def explore(self, rounds: int) -> None:
        """All that can be reached within so many. The nodes that are left to begin another are the `frontier`."""
        while len(self.frontier) and self.rounds < rounds:
            if self._may_stream and self.rounds > (_MOST_ROUNDS if END in self.kinds.all else QUIET_ROUNDS):
                raise TooWide
            self.frontier, self.rounds = self._round(self.frontier), self.rounds + 1

    def _add_ways(self, states: list[int], points: list[int]) -> None:
        by_table: dict[MoveTable, list[int]] = defaultdict(list)
        for at, point in enumerate(points):
            by_table[self._table(point)].append(at)
        firsts, counts = [0] * len(states), [0] * len(states)
        codes: list[int] = []
        targets: list[int] = []
        tables: list[int] = []
        chances: list[float] = []
        for table, places in by_table.items():
            if self._may_stream and len(table.reads) > _MANY_SLOTS and len(table.known) > MOST_KEYS:
                raise TooWide
            for at, ways in zip(places, table.ways([states[at] for at in places]), strict=True):
                firsts[at], counts[at] = self.way_codes.size + len(codes), len(ways.codes)
                self.budget.spend(15 + 2 * counts[at])
                codes += ways.codes
                chances += ways.chances
                targets += map(self._following[points[at]].__getitem__, ways.answers)
                tables += [self._table_numbers[table]] * (counts[at] - ways.pauses) + [_PAUSED] * ways.pauses
                if ways.answers[-1] == REFUSED:
                    tables[-1] = REFUSED
        dtype = self.tables.packing.dtype
        self.way_codes.extend(np.array(codes, dtype) | np.array(self._point_codes, dtype)[targets], dtype)
        self._way_points.extend(targets)
        self.way_tables.extend(tables)
        self.way_chances.extend(chances)
        self._first_way.extend(firsts)
        self._way_count.extend(counts)
