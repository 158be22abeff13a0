"""Carries chance forward through a fight's graph, a round at a time, and the worth of each choice back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rulecast.fight.solving.graph import CHOICE, END, NEW_ROUND, Graph
from rulecast.fight.solving.packing import Array
from rulecast.fight.solving.stream import LEFT_OVER, Course
from rulecast.fight.solving.tables import REFUSED
from rulecast.language.model.values import CharacterId

_SAME = 1e-12  # options whose worths are this near are equal
Policy = dict["_Choices", Array]  # the edge that each node takes


class _Chances:
    """Nodes that no other of them leads to within a round."""

    def __init__(self, nodes: Array, rows: csr_array, refusals: Array | None) -> None:
        is_reached = np.zeros(rows.shape[1], bool)
        is_reached[rows.indices] = True
        self.nodes, self.reached = nodes, np.flatnonzero(is_reached)
        places = np.empty(rows.shape[1], np.int32)
        places[self.reached] = np.arange(len(self.reached))
        self.onward = csr_array((rows.data, places[rows.indices], rows.indptr), (len(nodes), len(self.reached)))
        self.inward = self.onward.T
        self.refusals = None if refusals is None else refusals[nodes]


class _Choices:
    """Likewise, where someone chooses. `signs` is 1 on the edges of whoever wants a high worth, and else -1."""

    def __init__(self, nodes: Array, rows: csr_array, options: Array, signs: Array) -> None:
        self.nodes, self.targets, self.firsts, self.counts = nodes, rows.indices, rows.indptr[:-1], np.diff(rows.indptr)
        self.options, self.signs = options[self.targets], signs[options[self.targets]]

    def best(self, worth: Array, so_far: Array) -> Array:
        """What was best with fewer rounds left stays so among equals, so that nobody puts a win off."""
        signed = worth[self.targets] * self.signs
        enough = np.maximum.reduceat(signed, self.firsts) - _SAME
        if (stays := signed[so_far] >= enough).all():
            return so_far
        edges = np.where(signed >= np.repeat(enough + _SAME / 2, self.counts), np.arange(len(signed)), len(signed))
        return np.where(stays, so_far, np.minimum.reduceat(edges, self.firsts))


class Flow:
    """`raisers` says of each who plays best whether they raise the chance that `side` wins, or lower it."""

    def __init__(self, graph: Graph, limit: int, side: int, raisers: Mapping[CharacterId, bool]) -> None:
        self.graph, self.limit = graph, limit
        self.size = size = graph.codes.size
        kinds = graph.kind_of(slice(None))
        self.ends, self.starts = np.flatnonzero(kinds == END), np.flatnonzero(kinds == NEW_ROUND)
        self.options: dict[Any, int] = {}
        self.layers = self._layers(kinds, raisers)
        self._work = 300 * len(self.layers) + (graph.edge_targets.size + 4 * size) // 50  # of a round
        self.ended = np.zeros(size)
        self.lengths: dict[int, float] = defaultdict(float)
        self.refused = self.left_over = 0.0
        self.taken = np.zeros(len(self.options))
        self._forward(self._policies(side) if self.options else [{}])

    def course(self) -> Course:
        graph, nodes = self.graph, np.flatnonzero(self.ended)
        standings = [point.moment.standing for point in graph.points]
        endings = graph.point_of.all[nodes], graph.codes.all[nodes], self.ended[nodes]
        return Course(standings, *endings, self.lengths, self.refused, self.left_over)

    def _layers(self, kinds: Array, raisers: Mapping[CharacterId, bool]) -> list[_Chances | _Choices]:
        graph, size = self.graph, self.size
        graph.budget.spend(graph.edge_targets.size + 3 * size)
        sources, ways, targets = graph.sources.all, graph.edge_ways.all, graph.edge_targets.all
        bounds = np.concatenate([[0], np.cumsum(graph.edge_counts.all)]).astype(np.int32)
        matrix = csr_array((graph.way_chances.all[ways], targets, bounds), (len(sources), size))
        row_of = np.full(size, -1)
        row_of[sources] = np.arange(len(sources))
        last_ways, refusals = ways[bounds[1:] - 1], None  # a refusal is always the last
        if (is_refusal := graph.way_tables.all[last_ways] == REFUSED).any():
            refusals = np.zeros(size)
            refusals[sources] = graph.way_chances.all[last_ways] * is_refusal
        options = self._options(matrix[row_of[kinds == CHOICE]].indices) if raisers else np.zeros(0)
        signs = np.array([1 if raisers[by] else -1 for _, by, _ in self.options], np.int8)
        is_inner = kinds < NEW_ROUND
        waiting = np.bincount(targets, minlength=size) * is_inner
        layers: list[_Chances | _Choices] = []
        nodes = np.flatnonzero((waiting == 0) & (row_of >= 0))
        while len(nodes):
            graph.budget.spend(3_000 + size // 20)
            arrivals = np.zeros(size, np.int64)
            for is_choice in (False, True):
                if len(part := nodes[(kinds[nodes] == CHOICE) == is_choice]):
                    rows = matrix[row_of[part]]
                    layers.append(_Choices(part, rows, options, signs) if is_choice else _Chances(part, rows, refusals))
                    arrivals += np.bincount(rows.indices, minlength=size)
            waiting -= arrivals
            nodes = np.flatnonzero((waiting == 0) & (arrivals > 0) & is_inner)
        return layers

    def _options(self, nodes: Array) -> Array:
        """Numbers the option that each of these nodes holds."""
        held, numbers = self.graph.tables.held, np.zeros(self.size, np.int32)
        codes, which = np.unique(self.graph.codes.all[nodes] & held.mask, return_inverse=True)
        found = []
        for choice, at in map(held.decoded.__getitem__, codes.tolist()):
            keys = [(choice.step, choice.by, one) for one in choice.options]
            found.append([self.options.setdefault(key, len(self.options)) for key in keys][at])
        numbers[nodes] = np.array(found, np.int32)[which]
        return numbers

    def _policies(self, side: int) -> list[Policy]:
        """For the last round, the one before it, and so on until they no longer change."""
        winners = np.array([point.moment.standing.winner == side for point in self.graph.points], float)
        worth = np.zeros(self.size)
        worth[self.ends] = winners[self.graph.point_of.all[self.ends]]
        policies: list[Policy] = []
        policy = {layer: layer.firsts for layer in self.layers if isinstance(layer, _Choices)}
        while len(policies) <= self.limit:
            self.graph.budget.spend(3 * self._work)
            before, policy = worth[self.starts], dict(policy)
            for layer in reversed(self.layers):
                if isinstance(layer, _Chances):
                    worth[layer.nodes] = layer.onward @ worth[layer.reached]
                else:
                    policy[layer] = layer.best(worth, policy[layer])
                    worth[layer.nodes] = worth[layer.targets[policy[layer]]]
            policies.append(policy)
            if np.abs(worth[self.starts] - before).max(initial=0) < _SAME / 10:
                break
        return policies

    def _forward(self, policies: list[Policy]) -> None:
        chance = np.zeros(self.size)
        chance[0] = 1.0
        for number in range(self.limit + 1):
            if number or self.graph.kind_of(slice(1))[0] < NEW_ROUND:
                self._round(chance, policies[min(self.limit - number, len(policies) - 1)])
            over = np.concatenate([self.ends, self.starts]) if number == self.limit else self.ends
            self.lengths[number] = float(chance[over].sum())
            self.ended[over] += chance[over]
            chance[over] = 0
            if (left := float(chance.sum())) < LEFT_OVER:
                self.left_over = left
                return

    def _round(self, chance: Array, policy: Policy) -> None:
        self.graph.budget.spend(self._work)
        for layer in self.layers:
            here = chance[layer.nodes]
            chance[layer.nodes] = 0
            if isinstance(layer, _Chances):
                chance[layer.reached] += layer.inward @ here
                self.refused += 0.0 if layer.refusals is None else float((here * layer.refusals).sum())
            else:
                np.add.at(chance, layer.targets[policy[layer]], here)
                self.taken += np.bincount(layer.options[policy[layer]], here, len(self.taken))
