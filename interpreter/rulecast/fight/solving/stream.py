"""The inside of a round, where it has too many nodes to keep. Only those between rounds are then in the graph.

With initiative, a state comes up at very many points of a round. Here its moves are kept once for them all, and looked
up each time, which takes about four times as long as passing through a layer.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from rulecast.fight.order import DueTurn
from rulecast.fight.solving.graph import NEGLIGIBLE, Graph, Layer
from rulecast.fight.solving.packing import Array, BitSlot, GrowingArray, Numbering, distinct, grouped, spans, starts_of
from rulecast.fight.solving.tables import REFUSED, MoveTable

_AT_ONCE = 50_000  # states
Part = tuple[Array, Array]  # states by their numbers, and their chances


class _Moves:
    """Those of one table, from each state that it has met."""

    def __init__(self) -> None:
        self.firsts, self.counts = GrowingArray(np.int32), GrowingArray(np.int32)
        self.targets, self.answers = GrowingArray(np.int32), GrowingArray(np.int32)
        self.chances = GrowingArray(np.float64)


class RoundStream:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.budget = graph, graph.budget
        self.refused = self.cut_off = 0.0  # in the latest round
        self._numbering, self._codes = Numbering(), GrowingArray(np.int64)
        self._moves: dict[tuple[MoveTable, frozenset[BitSlot]], _Moves] = defaultdict(_Moves)
        self._size = 0

    def through_a_round(
        self, nodes: Array, chances: Array, is_first: bool, goes_on: Callable[[int], bool] | None
    ) -> Part:
        """Gives the nodes at which the chances arrive. `goes_on` says of each point whether fights do."""
        graph, self.refused, self.cut_off = self.graph, 0.0, 0.0
        states = self._numbers(graph.states(nodes, in_the_next_round=not is_first))
        waiting: dict[Layer, dict[int, list[Part]]] = defaultdict(lambda: defaultdict(list))
        for point, some in grouped(np.arange(len(nodes)), graph.point_of.all[nodes], int):
            waiting[graph.layer_at[point]][point].append((states[some], chances[some]))
        for layer in graph.layers_of_a_round(is_first):
            for point, parts in waiting.pop(layer, {}).items():
                if goes_on and not goes_on(point):
                    continue
                for following, part in self._step(point, *self._merged(parts)):
                    waiting[graph.layer_at[following]][following].append(part)
        arrived = [(point, *self._merged(parts)) for found in waiting.values() for point, parts in found.items()]
        if not arrived:
            return nodes[:0], chances[:0]
        points = np.repeat([point for point, _, _ in arrived], [len(states) for _, states, _ in arrived])
        states, chances = (np.concatenate([one[at] for one in arrived]) for at in (1, 2))
        return graph.nodes(self._codes.all[states], points, is_first), chances

    def _numbers(self, codes: Array) -> Array:
        numbers, new = self._numbering.number(codes)
        self._codes.extend(codes[new], codes.dtype)
        self.budget.spend((1_000 + len(codes) + len(self._codes) // 30) * self.graph.tables.packing.slowness)
        return numbers

    def _merged(self, parts: list[Part]) -> Part:
        states, chances = map(np.concatenate, zip(*parts, strict=True))
        self.budget.spend(300 + min(len(states), (len(states) + len(self._codes) // 2) // 25))
        if 20 * len(states) < len(self._codes):
            states, which = distinct(states)
            return states, np.bincount(which, chances, len(states))
        totals = np.bincount(states, chances)
        return (states := np.flatnonzero(totals > 0)), totals[states]

    def _step(self, point: int, states: Array, chances: Array) -> list[tuple[int, Part]]:
        matters = chances > NEGLIGIBLE
        self.cut_off += float(chances[~matters].sum())
        states, chances = states[matters], chances[matters]
        moves = self._moves_from(point, states)
        counts = moves.counts.all[states]
        ways = spans(moves.firsts.all[states], counts)
        self.budget.spend(1_000 + (len(ways) + 2 * len(states)) // 7)
        targets, answers = moves.targets.all[ways], moves.answers.all[ways]
        chances, found = chances.repeat(counts) * moves.chances.all[ways], []
        for answer in np.flatnonzero(np.bincount(answers)).tolist():
            self.budget.spend(200 + len(ways) // 60)
            given = answers == answer
            found.append((self.graph.after[point, answer], (targets[given], chances[given])))
            self.refused += float(chances[given].sum()) if answer == REFUSED else 0.0
        return found

    def _moves_from(self, point: int, states: Array) -> _Moves:
        graph, moment = self.graph, self.graph.points[point].acting
        afterwards = moment.position._replace(part=moment.position.part + isinstance(moment.due, DueTurn))
        moves = self._moves[graph.table_at[point], graph.forgotten & graph.tables.set_afresh(afterwards)]
        for column in (moves.firsts, moves.counts):
            column.pad(len(self._codes))
        new = states[moves.counts.all[states] == 0]
        for some in (new[at : at + _AT_ONCE] for at in range(0, len(new), _AT_ONCE)):
            found = graph.following(point, self._codes.all[some])
            self._size += len(found.codes)
            graph.check_size(len(self._codes), self._size)
            moves.firsts.all[some] = len(moves.targets) + starts_of(found.counts)
            moves.counts.all[some] = found.counts
            moves.targets.extend(self._numbers(found.codes & graph.remembered(afterwards)))
            moves.answers.extend(found.answers)
            moves.chances.extend(found.chances)
        return moves
