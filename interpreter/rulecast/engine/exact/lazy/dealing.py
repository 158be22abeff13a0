"""Dice as counts on groups of faces, and the one fold over those faces."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from math import prod
from operator import sub
from typing import Any, NamedTuple

from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.language.model.values import Kind

Ways = dict[int, int]  # to each total
SETTLED = object()


class Faces:
    """Some faces of a die, in rising order, each with its whole-number weight."""

    __slots__ = ("kind", "number", "rank", "values", "weight", "weights")

    def __init__(
        self, values: tuple[int, ...], weights: tuple[int, ...], number: int, kind: Kind = None, rank: int = 0
    ) -> None:
        self.kind = kind
        self.rank = rank  # in a pool of several kinds, the order of rolling
        self.values = values
        self.weights = weights
        self.weight = sum(weights)
        self.number = number  # puts a pool's groups in one order


Groups = tuple[tuple[Faces, int], ...]


def size_of(groups: Groups) -> int:
    return sum([size for _, size in groups])


def all_ways(groups: Groups) -> int:
    return prod([faces.weight**size for faces, size in groups])


def unpack(packed: int, low: int, width: int) -> Ways:
    """From a long number, each digit of which has so many bytes, and is the ways to one total."""
    data = packed.to_bytes(-(-packed.bit_length() // (8 * width)) * width, "little")
    digits = (int.from_bytes(data[at : at + width], "little") for at in range(0, len(data), width))
    return {value: ways for value, ways in enumerate(digits, low) if ways}


class DealStep(NamedTuple):
    """The dice of one group are about to be dealt to one face. So many of each group are `dealt` already."""

    face: int
    group: int
    dealt: tuple[int, ...]


def deal(
    groups: Groups,
    fold: Callable[[Any, DealStep], Iterator[tuple[object, int]]],
    start: object,
    totals: range,
    budget: Budget,
    *,
    from_top: bool = True,
) -> dict[object, Ways]:
    """Deals dice to their faces in order, without listing any roll. Gives the ways to each last state and total.

    Given a state and a turn, `fold` yields the next state and the points gained if no die shows the face, then if one
    does, and so on. States that are equal merge. The state SETTLED means that this many or more show it, and that the
    other dice no longer matter. Points are never negative, and are counted from the first of the possible `totals`.
    """
    width, sizes = all_ways(groups).bit_length() // 8 + 1, [size for _, size in groups]
    left = [faces.weight for faces, _ in groups]  # on the faces still to come
    states, settled = {((0,) * len(groups), start): 1}, 0  # the ways to the totals are packed, so points are a shift
    turns = [
        (face, at, weight)
        for at, (one, _) in enumerate(groups)
        for face, weight in zip(one.values, one.weights, strict=True)
    ]
    for face, at, weight in sorted(turns, reverse=from_top):
        following: dict[tuple[tuple[int, ...], object], int] = defaultdict(int)
        after = left[at] - weight
        for (dealt, state), packed in states.items():
            budget.room_for(4 * len(following), bits=2 * width * len(totals))
            size, orders, fewer = sizes[at] - dealt[at], 1, 0
            for here, (then, points) in zip(range(size + 1), fold(state, DealStep(face, at, dealt)), strict=False):
                if then is SETTLED:
                    free = prod(map(pow, left, map(sub, sizes, dealt))) // left[at] ** size
                    settled += packed * (left[at] ** size - fewer) * free << 8 * width * points
                    break
                if after or here == size:
                    key = (*dealt[:at], dealt[at] + here, *dealt[at + 1 :]), then
                    following[key] += packed * orders << 8 * width * points
                fewer += orders * after ** (size - here)
                orders = orders * (size - here) // (here + 1) * weight
            budget.spend(20 + (here + 1) * (8 + packed.bit_length() // 1_600 + product_cost(packed.bit_length(), size)))
        states, left[at] = following, after
    found = {state: packed for (_, state), packed in states.items()} | {SETTLED: settled}
    return {state: unpack(packed, totals.start, width) for state, packed in found.items()}
