"""Carries chance forward through a fight's graph, a round at a time, and the worth of each choice back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from rulecast.engine.exact.odds import Option
from rulecast.fight.solving.graph import NEGLIGIBLE, Graph, Layer
from rulecast.fight.solving.packing import Array, GrowingArray, mapped
from rulecast.fight.solving.stream import RoundStream
from rulecast.fight.stalemates import Stalemates
from rulecast.language.model.values import CharacterId

_LEFT_OVER = 5e-13  # the chance of the fights that are still going when the rounds stop
_LARGE = 500_000  # moves; a smaller graph follows even the least chance
_QUIET_ROUNDS = 16  # a fight that has no end within so many may have none at all
_STALLED = 1e-6  # when a round ends less than this share of the fights, the rest may be endless
_SAME = 1e-12  # options whose worths are this near are equal
Policy = dict[Layer, Array]  # the move that each node of a choice takes


class FightCourse(NamedTuple):
    """How a fight goes: the nodes in which it ends, and their chances. `visits` is how often each node is chosen."""

    nodes: Array
    chances: Array
    lengths: dict[int, float]
    refused: float
    cut_off: float
    visits: Array
    work: int


class Flow:
    """`raisers` says of each who plays best whether they raise the chance that `side` wins, or lower it.

    They need the whole graph up to the `horizon`. Usual play grows only as much of it as chance reaches.
    """

    def __init__(
        self, graph: Graph, horizon: int, side: int, raisers: Mapping[CharacterId, bool], stream: RoundStream | None
    ) -> None:
        self.graph, self.limit, self.side, self.stream = graph, horizon, side, stream
        self.options: dict[Option, int] = {}
        self.options_at: dict[Layer, Array] = {}  # the number of each move's
        self.policies: list[Policy] = [{}]  # for the last round, the one before it, and so on while they change
        self.worth = np.zeros(0)  # of each node, with all the rounds to come
        self._stalemates = Stalemates(graph.line_up, 0 if raisers else _QUIET_ROUNDS)
        if raisers:
            graph.grow_through(horizon)
            self.limit = horizon if len(graph.new_round.waiting) else graph.line_up.limit
            self._find_best_play(raisers)

    def _option_number(self, held: int) -> int:
        choice, at = self.graph.tables.held.decoded[held]
        return self.options.setdefault((choice.step, choice.by, choice.options[at]), len(self.options))

    def _find_best_play(self, raisers: Mapping[CharacterId, bool]) -> None:
        graph, starts = self.graph, self.graph.new_round.members
        for layer in (one for one in graph.layers if one.is_choice):
            held = graph.codes.all[layer.targets.all] & graph.tables.held.mask
            self.options_at[layer] = mapped(self._option_number, held)
        of_options = np.array([1.0 if raisers[by] else -1.0 for _, by, _ in self.options if by])
        signs = {layer: of_options[options] for layer, options in self.options_at.items()}
        self.worth = worth = np.zeros(len(graph.codes))
        worth[graph.ends.members] = graph.winners(graph.ends.members) == self.side
        policy, self.policies = {layer: layer.firsts.all for layer in signs}, []
        while len(self.policies) <= self.limit:
            before, policy = worth[starts], dict(policy)
            self._back(worth, policy, signs)
            self.policies.append(policy)
            if not signs or np.abs(worth[starts] - before).max(initial=0) < _SAME / 10:
                break

    def _back(self, worth: Array, policy: Policy, signs: Mapping[Layer, Array] | None = None) -> None:
        """Through one round. With `signs`, which are -1 on the moves of whoever wants little, it betters the policy."""
        for layer in [*reversed(self.graph.layers), self.graph.new_round]:
            self.graph.budget.spend(3 * _work(len(layer.nodes), len(layer.targets)))
            if not layer.nodes:
                continue
            shares = worth.take(layer.targets.all, mode="clip")
            if layer.is_choice:
                policy[layer] = _best(layer, shares * signs[layer], policy[layer]) if signs else policy[layer]
                worth[layer.nodes.all] = shares[policy[layer]]
            else:
                shares *= layer.chances.all
                worth[layer.nodes.all] = np.add.reduceat(shares, layer.firsts.all)

    def _endless(self, chance: Array, policy: Policy, rounds: int) -> Array:
        """The nodes that begin a round, and from which no dice lead to an end."""
        graph, found = self.graph, -1
        may_end, starts = np.zeros(len(graph.codes)), graph.new_round.members
        for layer in (graph.ends, graph.new_round, *graph.layers):
            may_end[layer.waiting] = 1
        while found < (found := int(np.count_nonzero(may_end))):
            self._back(may_end, policy)
            may_end = np.sign(may_end)
        # A graph that is still growing cannot tell, so the likeliest nodes are searched from.
        live = starts[chance[starts] * may_end[starts] > 0]
        is_asked = len(graph.new_round.waiting) and self._stalemates.is_time_to_ask(rounds)
        for node in live[np.argsort(-chance[live])] if is_asked else ():
            graph.budget.spend(200)
            position = graph.points[graph.point_of.all[node]].moment.position
            if not self._stalemates.holds(position, graph.tables.values(int(graph.codes.all[node])), rounds):
                break
            may_end[node] = 0
        endless: Array = starts[may_end[starts] == 0]
        return endless

    def taken(self, course: FightCourse) -> dict[Option, float]:
        """How often each option is."""
        times = np.zeros(len(self.options))
        for layer, options in self.options_at.items():
            times += np.bincount(options, course.visits[layer.targets.all], len(times))
        return dict(zip(self.options, times.tolist(), strict=True))

    def course(
        self,
        chances: Array,
        goes_on: Callable[[int], bool] | None = None,
        *,
        policy: Policy | None = None,
        stops: Array | None = None,
    ) -> FightCourse:
        """From the chance of each start. Fights are dropped at a point unless it `goes_on`, and at the nodes `stops`.

        `policy` takes the place of the best.
        """
        graph, limit, policies = self.graph, self.limit, [policy] if policy else self.policies
        at_nodes, spent, endless = _ChanceAtNodes(self, chances, goes_on, stops), graph.budget.spent, graph.firsts[:0]
        refused = 0.0
        for rounds in range(limit + 1):
            policy = policies[min(limit - rounds, len(policies) - 1)]
            refused += (refusals := at_nodes.through_a_round(not rounds, policy))
            at_nodes.end(graph.ends.members, rounds)
            if rounds == limit:
                at_nodes.end(graph.new_round.members, rounds)
            if (left := float(at_nodes.chance.all[graph.new_round.members].sum())) < _LEFT_OVER:
                break
            is_stalled = rounds >= _QUIET_ROUNDS and at_nodes.lengths[rounds] < _STALLED * left
            if is_stalled and rounds.bit_count() == 1 and not graph.line_up.is_limited:
                endless = self._endless(at_nodes.chance.all, policy, rounds)
            if len(endless):
                refused += refusals * (limit - rounds) * at_nodes.end(endless, limit) / left
        nodes, work = np.flatnonzero(at_nodes.ended.all), graph.budget.spent - spent
        chances, cut_off = at_nodes.ended.all[nodes], at_nodes.cut_off + left
        return FightCourse(nodes, chances, at_nodes.lengths, refused, cut_off, at_nodes.visits, work)


class _ChanceAtNodes:
    """Where the chance is, during one course."""

    def __init__(self, flow: Flow, chances: Array, goes_on: Callable[[int], bool] | None, stops: Array | None) -> None:
        self.graph, self.stream, self.goes_on, self.stops = flow.graph, flow.stream, goes_on, stops
        self.chance, self.ended = GrowingArray(np.float64), GrowingArray(np.float64)  # at each node
        self.chance.extend(np.bincount(self.graph.firsts, chances, len(self.graph.codes)))
        self.visits = np.zeros(len(flow.worth))
        self.lengths: dict[int, float] = defaultdict(float)
        self.cut_off = 0.0

    def _take(self, nodes: Array) -> Array:
        here, self.chance.all[nodes] = self.chance.all.take(nodes, mode="clip"), 0
        return here * mapped(self.goes_on, self.graph.point_of.all[nodes]) if self.goes_on else here

    def end(self, nodes: Array, rounds: int) -> float:
        self.ended.pad(len(self.chance))
        self.ended.all[nodes] += (here := self._take(nodes))
        self.lengths[rounds] += (total := float(here.sum()))
        return total

    def through_a_round(self, is_first: bool, policy: Policy) -> float:
        """Gives the actions that are refused in it."""
        if not self.stream:
            return sum(self._carry(layer, policy) for layer in self.graph.layers_of_a_round(is_first))
        nodes = np.flatnonzero(self.chance.all)
        nodes, chances = self.stream.through_a_round(nodes, self._take(nodes), is_first, self.goes_on)
        self.chance.pad(len(self.graph.codes))
        np.add.at(self.chance.all, nodes, chances)
        self.cut_off += self.stream.cut_off
        return self.stream.refused

    def _carry(self, layer: Layer, policy: Policy) -> float:
        """On from all of a layer's nodes. Gives the chance that is refused there."""
        graph = self.graph
        if len(layer.waiting):
            graph.grow(layer, self.chance.all[layer.waiting] > (NEGLIGIBLE if graph.moves > _LARGE else 0))
            self.chance.pad(len(graph.codes))
            self.cut_off += float(self._take(layer.waiting).sum())
        here = self._take(layer.nodes.all)
        if not (is_live := here > 0).any():
            graph.budget.spend(_work(len(here), 0))
            return 0.0
        # Nodes are stepped as they are met, so those that hold any chance lie close together.
        live = slice(int(is_live.argmax()), len(here) - int(is_live[::-1].argmax()))
        moves = slice(layer.firsts.all[live][0], layer.firsts.all[live][-1] + layer.counts.all[live][-1])
        graph.budget.spend(_work(len(here), int(moves.stop - moves.start)))
        if layer.is_choice:
            chosen, here = layer.targets.all[policy[layer][is_live]], here[is_live]
            self.chance.all[chosen] = here
            self.visits[chosen] += here
            if self.stops is not None:
                self.chance.all[self.stops] = 0
            return 0.0
        shares = here[live].repeat(layer.counts.all[live])
        shares *= layer.chances.all[moves]
        np.add.at(self.chance.all, layer.targets.all[moves], shares)
        return float(here[live] @ layer.refusals.all[live])


def _work(nodes: int, moves: int) -> int:
    """Of one pass over so many, in arrays."""
    return 300 + (4 * nodes + moves) // 50


def _best(layer: Layer, worths: Array, so_far: Array) -> Array:
    """The move of each node. What was best with fewer rounds left stays so among equals, so nobody puts a win off."""
    enough = np.maximum.reduceat(worths, layer.firsts.all) - _SAME
    if (stays := worths[so_far] >= enough).all():
        return so_far
    is_best = worths >= (enough + _SAME / 2).repeat(layer.counts.all)
    moves = np.where(is_best, np.arange(len(worths)), len(worths))
    return np.where(stays, so_far, np.minimum.reduceat(moves, layer.firsts.all))
