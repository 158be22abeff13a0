"""Carries chance forward through a fight's graph, a round at a time, and the worth of each choice back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from rulecast.engine.exact.odds import Option
from rulecast.fight.solving.graph import CHOICE, END, NEW_ROUND, Graph
from rulecast.fight.solving.packing import Array, spans
from rulecast.fight.solving.stream import LEFT_OVER, QUIET_ROUNDS, STALLED, Course
from rulecast.fight.solving.tables import REFUSED
from rulecast.language.model.values import CharacterId

_SAME = 1e-12  # options whose worths are this near are equal
_WORTH_A_MATRIX = 2_000  # nodes
Policy = dict["Choices", Array]  # the edge that each node takes


class _LayerEdges(NamedTuple):
    """Those of some nodes that no other of them leads to within a round, one node's after another's."""

    nodes: Array
    firsts: Array
    counts: Array
    targets: Array
    width: int  # how many each node has, or 0 if that differs


class _Chances:
    def __init__(self, edges: _LayerEdges, chances: Array, refusals: Array | None) -> None:
        self.nodes, self.firsts, self.counts, self.targets, self.width = edges
        self.chances, self.refusals = chances, refusals

    def worth(self, worth: Array) -> Array:
        shares = worth.take(self.targets, mode="clip")
        shares *= self.chances
        if self.width == 1:
            return shares
        found: Array = (
            shares.reshape(-1, self.width) @ np.ones(self.width) if self.width else np.add.reduceat(shares, self.firsts)
        )
        return found

    def carry(self, here: Array, chance: Array) -> None:
        """Nodes are numbered as they were met, so those that hold any chance lie close together."""
        is_live = here > 0
        first, end = int(is_live.argmax()), len(here) - int(is_live[::-1].argmax())
        edges = slice(self.firsts[first], self.firsts[end - 1] + self.counts[end - 1])
        shares = np.repeat(here[first:end], self.counts[first:end])
        shares *= self.chances[edges]
        np.add.at(chance, self.targets[edges], shares)


class Choices:
    """`options` numbers the option of each edge. `signs` is 1 on the edges of whoever wants a high worth, else -1."""

    def __init__(self, edges: _LayerEdges, options: Array, signs: Array) -> None:
        self.nodes, self.firsts, self.counts, self.targets, self.width = edges
        self.options, self.signs = options, signs

    def best(self, worth: Array, so_far: Array) -> Array:
        """What was best with fewer rounds left stays so among equals, so that nobody puts a win off."""
        signed = worth[self.targets] * self.signs
        columns = [signed[at :: self.width] for at in range(self.width)]
        enough = (reduce(np.maximum, columns) if columns else np.maximum.reduceat(signed, self.firsts)) - _SAME
        if (stays := signed[so_far] >= enough).all():
            return so_far
        edges = np.where(signed >= np.repeat(enough + _SAME / 2, self.counts), np.arange(len(signed)), len(signed))
        return np.where(stays, so_far, np.minimum.reduceat(edges, self.firsts))


def _alike(nodes: Array, is_choice: Array, counts: Array) -> Iterator[tuple[Array, int]]:
    """Many nodes with as many edges each make a matrix, which is quicker to sum. The rest come with the width 0."""
    widths = np.where(np.bincount(counts)[counts] >= _WORTH_A_MATRIX, counts, 0)
    kinds = 2 * widths + is_choice
    return ((nodes[kinds == kind], kind // 2) for kind in np.flatnonzero(np.bincount(kinds)).tolist())


class Flow:
    """`raisers` says of each who plays best whether they raise the chance that `side` wins, or lower it."""

    def __init__(self, graph: Graph, limit: int, side: int, raisers: Mapping[CharacterId, bool]) -> None:
        self.graph, self.machine, self.limit = graph, graph.machine, limit
        self.size = size = graph.codes.size
        kinds = graph.kind_of(slice(None))
        self.ends, self.starts = np.flatnonzero(kinds == END), np.flatnonzero(kinds == NEW_ROUND)
        self.options: dict[Option, int] = {}
        self.layers = list(self._layers(kinds, raisers))
        self._work = 300 * len(self.layers) + (graph.edge_targets.size + 4 * size) // 50  # of a round
        # Of the latest course: how often each option was taken, how often at each node, and its cost.
        self.taken, self.visits, self.work_of_a_course = np.zeros(0), np.zeros(0), 0
        self.worth = np.zeros(size)  # of each node, with all the rounds to come
        self.policies = self._best_policies(side) if self.options else [{}]

    def _layers(self, kinds: Array, raisers: Mapping[CharacterId, bool]) -> Iterator[_Chances | Choices]:
        graph, size = self.graph, self.size
        graph.budget.spend(graph.edge_targets.size + 3 * size)
        ways, targets, sources = graph.edge_ways.all, graph.edge_targets.all, graph.sources.all
        firsts, counts = np.zeros(size, np.intp), np.zeros(size, np.intp)
        counts[sources], firsts[sources] = graph.edge_counts.all, np.cumsum(graph.edge_counts.all)
        firsts -= counts
        is_inner = kinds < NEW_ROUND
        waiting = np.bincount(targets, minlength=size) * is_inner
        nodes = np.flatnonzero((waiting == 0) & (counts > 0))
        while len(nodes):
            graph.budget.spend(3_000 + size // 20)
            arrivals = np.zeros(size, np.intp)
            for part, width in _alike(nodes, kinds[nodes] == CHOICE, counts[nodes]):
                which, ends = spans(firsts[part], counts[part]), np.cumsum(counts[part])
                edges = _LayerEdges(part, ends - counts[part], counts[part], targets[which].astype(np.intp), width)
                arrivals += np.bincount(edges.targets, minlength=size)
                if kinds[part[0]] == CHOICE:
                    options = self._options(edges.targets)
                    yield Choices(
                        edges, options, np.array([2 * raisers[by] - 1 for _, by, _ in self.options if by])[options]
                    )
                    continue
                chances = graph.way_chances.all[ways[which]]
                is_refusal = graph.way_tables.all[ways[which[ends - 1]]] == REFUSED  # a refusal is always the last
                yield _Chances(edges, chances, chances[ends - 1] * is_refusal if is_refusal.any() else None)
            waiting -= arrivals
            nodes = np.flatnonzero((waiting == 0) & (arrivals > 0) & is_inner)

    def _options(self, nodes: Array) -> Array:
        """Numbers the option that each of these nodes holds."""
        held, found = self.graph.tables.held, []
        codes, which = np.unique(self.graph.codes.all[nodes] & held.mask, return_inverse=True)
        for choice, at in map(held.decoded.__getitem__, codes.tolist()):
            found.append(self.options.setdefault((choice.step, choice.by, choice.options[at]), len(self.options)))
        numbers: Array = np.array(found, np.int32)[which]
        return numbers

    def _best_policies(self, side: int) -> list[Policy]:
        """For the last round, the one before it, and so on until they no longer change."""
        winners = np.array([point.moment.standing.winner == side for point in self.graph.points], float)
        worth, policies = self.worth, list[Policy]()
        worth[self.ends] = winners[self.graph.point_of.all[self.ends]]
        policy = {layer: layer.firsts for layer in self.layers if isinstance(layer, Choices)}
        while len(policies) <= self.limit:
            before, policy = worth[self.starts], dict(policy)
            self._back(worth, policy, improving=True)
            policies.append(policy)
            if np.abs(worth[self.starts] - before).max(initial=0) < _SAME / 10:
                break
        return policies

    def _back(self, worth: Array, policy: Policy, *, improving: bool = False) -> None:
        """Through one round."""
        self.graph.budget.spend(3 * self._work)
        for layer in reversed(self.layers):
            if isinstance(layer, _Chances):
                worth[layer.nodes] = layer.worth(worth)
                continue
            if improving:
                policy[layer] = layer.best(worth, policy[layer])
            worth[layer.nodes] = worth[layer.targets[policy[layer]]]

    def _endless(self, policy: Policy) -> Array:
        """The nodes that begin a round, and from which no dice lead to an end."""
        can_end, found = np.zeros(self.size), -1
        can_end[self.ends] = 1
        while found < (found := int(np.count_nonzero(can_end))):
            self._back(can_end, policy)
            can_end = np.ceil(can_end)
        endless: Array = self.starts[can_end[self.starts] == 0]
        return endless

    def course(
        self, chances: Array, unless_fallen: int = 0, *, policy: Policy | None = None, kept: Array | None = None
    ) -> Course:
        """From the chance of each start. It drops the fights in which one of `unless_fallen` is down or out.

        `policy` takes the place of the best, and `kept` says of each node whether fights go on from it.
        """
        graph, limit, policies = self.graph, self.limit, [policy] if policy else self.policies
        chance, ended = np.bincount(graph.firsts, chances, self.size), np.zeros(self.size)
        moments = [point.moment for point in graph.points]
        is_kept = [not one.standing.fallen & unless_fallen or bool(one.position.afresh) for one in moments]
        kept = np.array(is_kept)[graph.point_of.all] if unless_fallen else kept
        lengths: dict[int, float] = defaultdict(float)
        refused, left, endless = 0.0, 0.0, None
        self.taken, self.visits = np.zeros(len(self.options)), np.zeros(self.size if self.options else 0)

        def end(nodes: Array, rounds: int) -> float:
            here, chance[nodes] = chance[nodes] if kept is None else chance[nodes] * kept[nodes], 0
            ended[nodes] += here
            lengths[rounds] += (total := float(here.sum()))
            return total

        for number in range(limit + 1):
            refusals, policy = 0.0, policies[min(limit - number, len(policies) - 1)]
            if number or graph.kind_of(graph.firsts[:1])[0] != NEW_ROUND:
                refused += (refusals := self._forward(chance, policy, kept))
            end(np.concatenate([self.ends, self.starts]) if number == limit else self.ends, number)
            left = float(chance[self.starts].sum())
            if endless is None and number >= QUIET_ROUNDS and lengths[number] < STALLED * left:
                endless = self.starts[:0] if graph.is_limited else self._endless(policy)
            if endless is not None and len(endless) and left:
                refused += refusals * (limit - number) * end(endless, limit) / left
            if left < LEFT_OVER:
                break
        self.work_of_a_course = self._work * (number + 1)
        nodes, standings = np.flatnonzero(ended), [one.standing for one in moments]
        return Course(
            standings, graph.point_of.all[nodes], graph.codes.all[nodes], ended[nodes], lengths, refused, left
        )

    def _forward(self, chance: Array, policy: Policy, kept: Array | None) -> float:
        """Through one round. Gives the actions refused in it."""
        self.graph.budget.spend(self._work)
        refused = 0.0
        for layer in self.layers:
            if not (here := chance.take(layer.nodes, mode="clip")).any():
                continue
            chance[layer.nodes] = 0
            here = here if kept is None else here * kept[layer.nodes]
            if isinstance(layer, Choices):
                edges, here = policy[layer][live := np.flatnonzero(here)], here[live]
                np.add.at(chance, layer.targets[edges], here)
                self.visits[layer.targets[edges]] += here
                self.taken += np.bincount(layer.options[edges], here, len(self.taken))
            else:
                layer.carry(here, chance)
                refused += 0.0 if layer.refusals is None else float((here * layer.refusals).sum())
        return refused
