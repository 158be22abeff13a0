"""The states that a fight reaches, and the moves between them. It grows as chance gets further."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from rulecast.base import limits
from rulecast.base.memory import OnDemand
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTurn, MomentOfPlay, Position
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
from rulecast.fight.solving.tables import REFUSED, MoveTable, Pause, RoutineTable, Tables, TransitionBatch
from rulecast.language.model.values import Value

NEGLIGIBLE = 1e-19  # a state with less chance is not followed, in a large fight
_MOST_KEYS = 2_000  # of a turn that is solved whole
_MANY_SLOTS = 5  # a turn that reads more, with so many keys, is a sign of a very large fight
_WORK_FOR_A_MOVE = 8  # of all that is allowed, so that enough is left to stream the fight after all
_MOVES_IN_FULL = 3_000_000  # past this, fields that are always set before they are read are forgotten
_MOVES_AT_ONCE = 400_000


class LegStart(NamedTuple):
    """A later leg of a chain has many."""

    position: Position
    values: Sequence[Value]


class Point(NamedTuple):
    """A moment of the order of play, perhaps in the middle of its action."""

    moment: MomentOfPlay
    pause: Pause | None = None

    @property
    def acting(self) -> MomentOfPlay:
        """The start of a round is stepped along with the first thing in it."""
        return self.moment[None] if self.moment.due is None else self.moment


class StartAgain(Exception):
    """Other fields must be forgotten."""


class TooWide(Exception):
    """Usual play of this fight must be streamed."""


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

    def __init__(
        self, line_up: LineUp, tables: Tables, forgotten: frozenset[BitSlot], starts: Sequence[LegStart]
    ) -> None:
        self.line_up, self.tables, self.budget = line_up, tables, tables.budget
        self.machine = line_up.order_of_play(for_solving=True)
        self.forgotten, self._settled = forgotten, SettledOrders(line_up, tables)
        self.unfollowed = forgotten | set(self._settled.slots)
        self.new_round, self.ends = Layer(), Layer()
        self.layers: list[Layer] = []  # those within a round, in order
        self.points: list[Point] = []
        self.codes, self.point_of = GrowingArray(np.int64), GrowingArray(np.int32)  # of each node
        self.moves = 0
        self._whole_rounds = -1  # through which all that can be reached has been stepped
        self._numbering = Numbering()
        self._point_numbers = OnDemand[Point, int](self._add_point)
        self.after = OnDemand[tuple[int, int], int](self._point_after)
        self.table_at = OnDemand[int, MoveTable](self._table_at)
        self.layer_at = OnDemand[int, Layer](self._layer_at)
        self._factored: dict[MoveTable, FactoredTurn] = {}
        points = [self._point_numbers[Point(self.machine.moment(one.position))] for one in starts]
        states = [tables.state_of(one.values) for one in starts]
        self.firsts = self.nodes(tables.packing.array(states), np.array(points))  # the node of each start

    def _add_point(self, point: Point) -> int:
        self.budget.spend(300)
        self.points.append(point)
        return len(self.points) - 1

    def _point_after(self, point_and_answer: tuple[int, int]) -> int:
        moment, answer = self.points[point_and_answer[0]].acting, self.tables.answers[point_and_answer[1]]
        return self._point_numbers[Point(moment, answer) if type(answer) is Pause else Point(moment[answer])]

    def _table_at(self, number: int) -> MoveTable:
        table = self.tables.at(self.points[number].acting)
        if not self.forgotten.isdisjoint(self.tables.read):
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

    def states(self, nodes: Array, *, in_the_next_round: bool) -> Array:
        states = self.tables.packing.array(self.codes.all[nodes]) & ~self.tables.point.mask
        return self.tables.next_round(states) if in_the_next_round else states

    def nodes(self, states: Array, points: Array, merges_rolls: bool = False) -> Array:
        """The number of each. New ones wait in their layers."""
        array = self.tables.packing.array
        self.budget.spend((len(states) + len(self.codes) // 60) * self.tables.packing.slowness)
        if merges_rolls and self._settled.slots:
            states, begins = array(states), mapped(lambda point: self.layer_at[point] is self.new_round, points)
            states[begins] = self._settled.merged(states[begins])
        codes = mapped(self.tables.point.__getitem__, points, array) | array(states)
        numbers, new = self._numbering.number(codes)
        self.codes.extend(codes[new], codes.dtype)
        self.point_of.extend(points[new])
        for layer, nodes in grouped(numbers[new], points[new], self.layer_at.__getitem__):
            layer.waiting = np.concatenate([layer.waiting, nodes])
        return numbers

    def layers_of_a_round(self, is_first: bool) -> Iterable[Layer]:
        """The first is what comes before round 1. More layers may turn up on the way through."""
        return chain([] if is_first else [self.new_round], self.layers)

    def grow_through(self, rounds: int) -> None:
        """Steps all that can be reached within so many."""
        while self._whole_rounds < rounds and (self._whole_rounds < 0 or len(self.new_round.waiting)):
            self._whole_rounds += 1
            for layer in self.layers_of_a_round(not self._whole_rounds):
                self.grow(layer, np.ones(len(layer.waiting), bool))

    def grow(self, layer: Layer, is_wanted: Array) -> None:
        """Steps some of the nodes that wait in a layer."""
        nodes, layer.waiting = layer.waiting[is_wanted], layer.waiting[~is_wanted]
        while len(nodes):
            at_once = _MOVES_AT_ONCE * (len(layer.nodes) + 1) // (len(layer.targets) + 2_000) + 1
            self._step(layer, nodes[:at_once])
            nodes = nodes[at_once:]
            moves = self.moves + len(nodes) * len(layer.targets) // len(layer.nodes)
            is_large = moves > min(limits.FIGHT_MOVES, self.budget.allowed // _WORK_FOR_A_MOVE)
            is_large |= len(self.codes) > limits.FIGHT_STATES or any(
                len(one.reads) > _MANY_SLOTS for one in self._factored
            )
            if is_large and not self.tables.moves.deciders:
                raise TooWide
            self.check_size(len(self.codes), self.moves)

    def check_size(self, states: int, moves: int) -> None:
        if moves > _MOVES_IN_FULL and self.tables.never_read() - self.forgotten:
            raise StartAgain
        self.tables.allow(states, moves)

    def _step(self, layer: Layer, nodes: Array) -> None:
        tables, point_of, begins = self.tables, self.point_of.all, layer is self.new_round
        by_table = [some for _, some in grouped(nodes, point_of[nodes], self.table_at.__getitem__)]
        spreads = [self.following(point_of[one[0]], self.states(one, in_the_next_round=begins)) for one in by_table]
        counts, answers, states, chances = map(np.concatenate, zip(*spreads, strict=True))
        nodes, size, firsts = np.concatenate(by_table), len(tables.answers), starts_of(counts)
        self.moves += len(states)
        self.budget.spend(2_000 + (len(states) // 2 + 2 * len(nodes)) * tables.packing.slowness)
        pairs = (point_of[nodes].astype(np.int64) * size).repeat(counts) + answers
        points = mapped(lambda pair: self.after[divmod(pair, size)], pairs)
        if self.forgotten:
            states = states & mapped(
                lambda at: self.remembered(self.points[at].moment.position), points, tables.packing.array
            )
        layer.nodes.extend(nodes)
        layer.firsts.extend(firsts + len(layer.targets))
        layer.counts.extend(counts)
        layer.refusals.extend(np.add.reduceat(chances * (answers == REFUSED), firsts))
        layer.targets.extend(self.nodes(states, points, merges_rolls=not self.new_round.nodes))
        layer.chances.extend(chances)

    def remembered(self, position: Position) -> int:
        """The mask of what a state keeps there."""
        return ~mask_of(self.forgotten - self.tables.set_afresh(position))

    def following(self, point: int, states: Array) -> TransitionBatch:
        """Where these states lead, by what is due at a point."""
        tables, table, due = self.tables, self.table_at[point], self.points[point].acting.due
        states = tables.packing.array(states)
        if isinstance(due, DueTurn) and not tables.moves.deciders and table not in self._factored:
            keys, _ = distinct(states & mask_of(table.reads))
            if len(table.known) + len(keys) > _MOST_KEYS:
                self._factored[table] = FactoredTurn(tables, due)
        return self._factored.get(table, table).following(states)
