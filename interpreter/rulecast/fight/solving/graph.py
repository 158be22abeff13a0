"""The states that a fight reaches, and the moves between them. It grows as chance gets further."""

from __future__ import annotations

from bisect import insort
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from rulecast.base.memory import OnDemand
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTurn, Moment, Position
from rulecast.fight.solving.factored import FactoredTurn
from rulecast.fight.solving.packing import (
    Array,
    BitSlot,
    GrowingArray,
    Numbering,
    distinct,
    grouped,
    mapped,
    mask_of,
    starts_of,
)
from rulecast.fight.solving.settled import SettledOrders
from rulecast.fight.solving.tables import REFUSED, MoveTable, Pause, RoutineTable, Spread, Tables
from rulecast.language.model.values import Value

_MOST_KEYS = 2_000  # of a turn that is solved whole
_MOVES_IN_FULL = 3_000_000  # past this, fields that are always set before they are read are forgotten
_MOVES_AT_ONCE = 400_000


class LegStart(NamedTuple):
    """A later leg of a chain has many."""

    position: Position
    values: Sequence[Value]


class Point(NamedTuple):
    """A moment of the order of play, perhaps in the middle of its action."""

    moment: Moment
    pause: Pause | None = None

    @property
    def acting(self) -> Moment:
        """The start of a round is stepped along with the first thing in it."""
        return self.moment[None] if self.moment.due is None else self.moment


class StartAgain(Exception):
    """Other fields must be forgotten."""


class Layer:
    """Nodes that are equally far through a round, so that none leads to another within it.

    Those that have been stepped are its `nodes`, each with `counts` moves from `firsts` on. The rest are `waiting`.
    """

    def __init__(self, rank: tuple[int, ...] = (), *, is_choice: bool = False) -> None:
        self.rank, self.is_choice = rank, is_choice
        self.waiting: Array = np.zeros(0, np.intp)
        self.nodes, self.firsts, self.counts = GrowingArray(np.intp), GrowingArray(np.int32), GrowingArray(np.int32)
        self.refusals = GrowingArray(np.float64)  # the chance of one, from each node
        self.targets, self.chances = GrowingArray(np.int32), GrowingArray(np.float64)  # of each move

    @property
    def members(self) -> Array:
        return np.concatenate([self.nodes.all, self.waiting])


class Graph:
    """A node is a point and a state, in one code. The slots in `forgotten` are left out of it."""

    def __init__(self, line_up: LineUp, tables: Tables, forgotten: set[BitSlot], starts: Sequence[LegStart]) -> None:
        self.line_up, self.tables, self.budget = line_up, tables, tables.budget
        self.machine = line_up.order_of_play(for_solving=True)
        self._forgotten, self._settled = forgotten, SettledOrders(line_up, tables)
        self.unfollowed = forgotten | set(self._settled.slots)
        self.new_round, self.ends = Layer(), Layer()
        self.layers: list[Layer] = []  # those within a round, in order
        self.points: list[Point] = []
        self.codes, self.point_of = GrowingArray(np.int64), GrowingArray(np.int32)  # of each node
        self.moves = 0
        self._whole_rounds = -1  # through which all that can be reached has been stepped
        self._numbering = Numbering()
        self._point_numbers = OnDemand[Point, int](self._add_point)
        self._after = OnDemand[tuple[int, int], int](self._point_after)
        self._tables = OnDemand[int, MoveTable](self._table_at)
        self._layers = OnDemand[int, Layer](self._layer_at)
        self._factored: dict[MoveTable, FactoredTurn] = {}
        points = [self._point_numbers[Point(self.machine.moment(one.position))] for one in starts]
        states = [tables.state_of(one.values) for one in starts]
        self.firsts = self._nodes(tables.packing.array(states), np.array(points))  # the node of each start

    def _add_point(self, point: Point) -> int:
        self.budget.spend(300)
        self.points.append(point)
        return len(self.points) - 1

    def _point_after(self, point_and_answer: tuple[int, int]) -> int:
        moment, answer = self.points[point_and_answer[0]].acting, self.tables.answers[point_and_answer[1]]
        return self._point_numbers[Point(moment, answer) if type(answer) is Pause else Point(moment[answer])]

    def _table_at(self, number: int) -> MoveTable:
        table = self.tables.at(self.points[number].acting)
        if not self._forgotten.isdisjoint(self.tables.read):
            raise StartAgain
        return table.paused if self.points[number].pause and isinstance(table, RoutineTable) else table

    def _layer_at(self, number: int) -> Layer:
        moment, pause = self.points[number]
        if moment.due is None:
            return self.new_round if moment.standing.winner is None else self.ends
        rank = (*moment.position.progress, *((-pause.choices_left, pause.is_chosen) if pause else ()))
        if not (layer := next((one for one in self.layers if one.rank == rank), None)):
            layer = Layer(rank, is_choice=bool(pause and not pause.is_chosen))
            insort(self.layers, layer, key=lambda one: one.rank)
        return layer

    def winners(self, nodes: Array) -> Array:
        """The side that has won at each, or a number below 0."""
        sides = [one.moment.standing.winner for one in self.points]
        found: Array = np.array([-1 if side is None else side for side in sides])[self.point_of.all[nodes]]
        return found

    def _nodes(self, states: Array, points: Array) -> Array:
        """The number of each. New ones wait in their layers."""
        array = self.tables.packing.array
        codes = mapped(self.tables.point.__getitem__, points, array) | array(states)
        numbers, new = self._numbering.number(codes)
        self.codes.extend(codes[new], codes.dtype)
        self.point_of.extend(points[new])
        for layer, nodes in grouped(numbers[new], points[new], self._layers.__getitem__):
            layer.waiting = np.concatenate([layer.waiting, nodes])
        return numbers

    def grow_through(self, rounds: int) -> None:
        """Steps all that can be reached within so many."""
        while self._whole_rounds < rounds and (self._whole_rounds < 0 or len(self.new_round.waiting)):
            self._whole_rounds += 1
            for layer in chain([self.new_round] if self._whole_rounds else [], self.layers):
                self.grow(layer, np.ones(len(layer.waiting), bool))

    def grow(self, layer: Layer, is_wanted: Array) -> None:
        """Steps some of the nodes that wait in a layer."""
        nodes, layer.waiting = layer.waiting[is_wanted], layer.waiting[~is_wanted]
        while len(nodes):
            at_once = _MOVES_AT_ONCE * (len(layer.nodes) + 1) // (len(layer.targets) + 2_000) + 1
            self._step(layer, nodes[:at_once])
            nodes = nodes[at_once:]
            if self.moves > _MOVES_IN_FULL:
                if self.tables.never_read() - self._forgotten:
                    raise StartAgain
                still_to_come = len(nodes) * len(layer.targets) // len(layer.nodes)
                self.tables.allow(len(self.codes), self.moves + still_to_come)

    def _step(self, layer: Layer, nodes: Array) -> None:
        tables, has_begun = self.tables, bool(self.new_round.nodes) or layer is self.new_round
        by_table = list(grouped(nodes, self.point_of.all[nodes], self._tables.__getitem__))
        spreads = [self._following(table, some, layer is self.new_round) for table, some in by_table]
        counts, answers, states, chances = map(np.concatenate, zip(*spreads, strict=True))
        nodes, size = np.concatenate([some for _, some in by_table]), len(tables.answers)
        self.moves += len(states)
        slowness = 1 if tables.packing.dtype is np.int64 else 10
        self.budget.spend(2_000 + slowness * (3 * len(states) // 2 + 2 * len(nodes) + len(self.codes) // 60))
        pairs = (self.point_of.all[nodes].astype(np.int64) * size).repeat(counts) + answers
        points, states = mapped(lambda pair: self._after[divmod(pair, size)], pairs), tables.packing.array(states)
        if self._settled.slots and not has_begun:
            begins = mapped(lambda point: self._layers[point] is self.new_round, points)
            states[begins] = self._settled.merged(states[begins])
        if self._forgotten:
            states = states & mapped(self._remembered, points, tables.packing.array)
        firsts = starts_of(counts)
        layer.nodes.extend(nodes)
        layer.firsts.extend(firsts + len(layer.targets))
        layer.counts.extend(counts)
        layer.refusals.extend(np.add.reduceat(chances * (answers == REFUSED), firsts))
        layer.targets.extend(self._nodes(states, points))
        layer.chances.extend(chances)

    def _remembered(self, point: int) -> int:
        return ~mask_of(self._forgotten - self.tables.set_afresh(self.points[point].moment.position))

    def _following(self, table: MoveTable, nodes: Array, begins_a_round: bool) -> Spread:
        tables, due = self.tables, self.points[self.point_of.all[nodes[0]]].acting.due
        states = tables.packing.array(self.codes.all[nodes]) & ~tables.point.mask
        states = tables.next_round(states) if begins_a_round else states
        may_factor = isinstance(due, DueTurn) and not tables.moves.deciders and table not in self._factored
        if may_factor and len(table.known) + len(distinct(states & mask_of(table.reads))[0]) > _MOST_KEYS:
            assert isinstance(due, DueTurn)
            self._factored[table] = FactoredTurn(tables, due)
        return self._factored.get(table, table).following(tables.packing.array(states))
