"""Pools that have been rolled but not looked at. Each look splits one only as far as it must.

A state's weight always includes the number of ways in which its pools can have fallen. So a look divides by that
number, and multiplies by the ways of each narrower pool; weights stay whole.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import compress
from math import comb, inf, log, prod
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.lazy.dealing import Faces, Groups, all_ways, size_of
from rulecast.engine.exact.lazy.sums import convolve
from rulecast.language.model.values import Kind, Value
from rulecast.language.semantics import operators as ops
from rulecast.language.semantics.dice import Dice, Hand
from rulecast.language.semantics.pools import Score

_STORED_FOR_EACH_IN_USE = 3  # bits that may be kept for later, for each that a frame may hold


class ByScore(NamedTuple):
    """As a test, whether a die has that score."""

    score: Score


Compare = Callable[[Any, Any], bool] | ByScore


class LazyPool:
    """So many dice on each group of faces, less those dropped, with a sum from `low` to `high`.

    `gone` counts dice from the top that nothing looks at again. Equal pools are one object, so rows compare quickly.
    """

    __slots__ = ("__weakref__", "drop_high", "drop_low", "gone", "groups", "high", "low")
    groups: Groups
    drop_low: int
    drop_high: int
    low: float
    high: float
    gone: int

    def __new__(
        cls, groups: Groups, drop_low: int = 0, drop_high: int = 0, low: float = -inf, high: float = inf, gone: int = 0
    ) -> "LazyPool":
        if (pool := _POOLS.get(key := (groups, drop_low, drop_high, low, high, gone))) is None:
            pool = _POOLS[key] = super().__new__(cls)
            pool.groups, pool.drop_low, pool.drop_high, pool.low, pool.high, pool.gone = key
        return pool

    @property
    def kept(self) -> tuple[Groups, int, int]:
        return self.groups, self.drop_low, self.drop_high

    @property
    def size(self) -> int:
        return size_of(self.groups) - self.drop_low - self.drop_high

    @property
    def is_loose(self) -> bool:
        """Whether its dice are independent."""
        return not self.drop_low and not self.drop_high and self.any_sum

    @property
    def falls(self) -> int:
        """How many plain pools it can turn out to be, if it is loose."""
        return prod([comb(size + len(faces.values) - 1, size) for faces, size in self.groups])

    @property
    def any_sum(self) -> bool:
        return self.low == -inf and self.high == inf


_POOLS = WeakValueDictionary[tuple[object, ...], LazyPool]()


class Outcomes(NamedTuple):
    """What a look can show: each value, the pool as it is known afterwards, and the ways."""

    values: list[Value]
    pools: list[Any]
    ways: list[int]


def outcomes_of(outcomes: Iterable[tuple[Value, Any, int]]) -> Outcomes:
    kept = [outcome for outcome in outcomes if outcome[2]]
    return Outcomes([one[0] for one in kept], [one[1] for one in kept], [one[2] for one in kept])


def last_outcomes(values: Iterable[Value], ways: Iterable[int]) -> Outcomes:
    """Outcomes after which no pool is left to look at."""
    found = list(values)
    return Outcomes(found, [None] * len(found), list(ways))


def tidy(groups: Iterable[tuple[Faces, int]]) -> Groups:
    sizes: dict[Faces, int] = {}
    for faces, size in groups:
        if size:
            sizes[faces] = sizes.get(faces, 0) + size
    return tuple(sorted(sizes.items(), key=lambda group: group[0].number))


class Draws:
    """Makes dice and their pools, and parts them by a test.

    `cut` is the chance that one draw of exploding dice may leave unfollowed.
    """

    def __init__(self, budget: Budget, cut: float) -> None:
        self.budget = budget
        self.cut = cut
        self.has_cut = False
        self._faces: dict[tuple[object, ...], Faces] = {}
        self._parts: dict[tuple[Faces, object, object], tuple[Faces | None, Faces | None]] = {}
        self._stored_bits = 0

    def intern(self, values: tuple[int, ...], weights: tuple[int, ...], kind: Kind = None, rank: int = 0) -> Faces:
        if (found := self._faces.get(key := (values, weights, kind, rank))) is None:
            self.store(128 * len(values))
            found = self._faces[key] = Faces(values, weights, len(self._faces), kind, rank)
        return found

    def store(self, bits: int) -> None:
        """Counts what is kept for later looks: 128 bits for a face, 400 for a sum and 800 for a row of sets."""
        self._stored_bits += bits
        self.budget.spend(bits // 100)
        self.budget.room_for(1, bits=self._stored_bits // _STORED_FOR_EACH_IN_USE)

    def weighted(self, weights: dict[int, int], kind: Kind = None, rank: int = 0) -> Faces:
        values = tuple(sorted(face for face, weight in weights.items() if weight))
        return self.intern(values, tuple([weights[face] for face in values]), kind, rank)

    def part(self, faces: Faces, compare: Compare, number: Value) -> tuple[Faces | None, Faces | None]:
        """The faces that pass a test, and those that fail it."""
        key = (faces, compare, number)
        if key not in self._parts:
            self.budget.spend(20 + 3 * len(faces.values))
            if isinstance(compare, ByScore):
                passing = [compare.score(face, faces.kind) == number for face in faces.values]
            else:
                passing = [compare(face, number) for face in faces.values]
            yes, no = (
                self.intern(
                    tuple(compress(faces.values, mask)), tuple(compress(faces.weights, mask)), faces.kind, faces.rank
                )
                if any(mask)
                else None
                for mask in (passing, [not one for one in passing])
            )
            self._parts[key] = yes, no
        return self._parts[key]

    def draw(self, dice: Dice) -> tuple[Outcomes, int]:
        """The pools that dice can give, and the ways out of which they do. Only explosions give more than one."""
        if dice.each:
            groups = tidy((self.die(Dice(1, kind, remembered=True)), 1) for kind in dice.each)
            return Outcomes([LazyPool(groups)], [None], [all_ways(groups)]), all_ways(groups)
        faces = self.die(dice)
        more = rest = None
        if dice.explode:
            more, rest = self.part(faces, ops.COMPARISONS[dice.explode.comparison], dice.explode.number)
        self.has_cut |= bool(more and rest and dice.size)
        if more and rest and dice.size and not dice.compound:
            return self._exploding(dice, more, rest)
        out_of = faces.weight
        if more and rest and dice.size:
            faces, out_of = self._compound(dice, more, rest)
        pool = LazyPool(((faces, dice.size),) if dice.size else (), *dice.dropped(dice.size))
        return Outcomes([pool], [None], [faces.weight**dice.size]), out_of**dice.size

    def hands(self, hand: Hand) -> tuple[Outcomes, int]:
        """As `draw`, from a deck. Cards that look alike are all the first of them."""
        view, first = hand.view, dict[object, Value]()
        deck = [first.setdefault(view(card), card) for card in hand.deck] if view else hand.deck
        found: list[tuple[tuple[Value, ...], int]] = [((), 1)]
        left = len(hand.deck)
        for card, copies in Counter(deck).items():
            left -= copies
            self.budget.room_for(len(found), 1 + hand.size)
            self.budget.spend(10 + len(found) * (4 + 2 * min(copies, hand.size)))
            found = [
                (cards + (card,) * more, ways * comb(copies, more))
                for cards, ways in found
                for more in range(max(0, hand.size - len(cards) - left), min(copies, hand.size - len(cards)) + 1)
            ]
        return last_outcomes(*zip(*found, strict=True)), comb(len(hand.deck), hand.size)

    def die(self, dice: Dice, rank: int = 0) -> Faces:
        kind = dice.faces if dice.remembered else None
        if isinstance(dice.faces, range) and not dice.reroll:
            return self.intern(tuple(dice.faces), (1,) * len(dice.faces), kind, rank)
        weights = dict(Counter(dice.faces))
        if test := dice.reroll:
            again = sum(weight for face, weight in weights.items() if test(face))
            standing, second = (len(dice.faces), again) if dice.reroll_once else (1, 0)
            weights = {face: weight * (second + standing * (not test(face))) for face, weight in weights.items()}
        return self.weighted(weights, kind, rank)

    def _exploding(self, dice: Dice, more: Faces, rest: Faces) -> tuple[Outcomes, int]:
        """Every die ends on a face that does not explode, after some number in all that do."""
        sides, size = more.weight + rest.weight, dice.size
        pools, ways = list[LazyPool](), list[int]()
        out_of = left = sides**size
        while True:
            extra = len(pools)
            self.budget.room_for(extra, bits=4 * out_of.bit_length())
            self.budget.spend(50 + 4 * product_cost(out_of.bit_length(), out_of.bit_length()))
            pools.append(LazyPool(tidy([(rest, size), (more, extra)]), *dice.dropped(size + extra)))
            ways.append(comb(size + extra - 1, extra) * more.weight**extra * rest.weight**size)
            left -= ways[-1]
            if left * int(1 / self.cut) < out_of:
                return last_outcomes(pools, [one * sides ** (extra - at) for at, one in enumerate(ways)]), out_of
            left, out_of = left * sides, out_of * sides

    def _compound(self, dice: Dice, more: Faces, rest: Faces) -> tuple[Faces, int]:
        sides = more.weight + rest.weight
        depth = int(log(self.cut / dice.size) / log(more.weight / sides)) + 1
        self.budget.room_for(depth * len(rest.values), bits=depth * sides.bit_length())
        going, ending = (dict(zip(one.values, one.weights, strict=True)) for one in (more, rest))
        chain, weights = {0: 1}, Counter[int]()
        for at in range(depth):
            self.budget.room_for(len(weights), bits=depth * sides.bit_length())
            self.budget.spend(30 + len(chain) * len(ending) * (5 + depth * sides.bit_length() // 500))
            scale = sides ** (depth - 1 - at)
            weights |= {value: ways * scale for value, ways in convolve(chain, ending, self.budget).items()}
            chain = convolve(chain, going, self.budget)
        return self.weighted(weights, more.kind), sides**depth

    def split(self, groups: Groups, compare: Compare, number: Value) -> list[tuple[Groups, Groups, int]]:
        """Each way to part the dice into those that pass and those that fail, and how many orders give it."""
        splits: list[tuple[Groups, Groups, int]] = [((), (), 1)]
        for faces, size in groups:
            yes, no = self.part(faces, compare, number)
            counts = range(size + 1) if yes and no else [size if yes else 0]
            self.budget.room_for(4 * len(splits) * len(counts), bits=size)
            self.budget.spend(20 + len(counts) * (8 + size * size // 20_000 + 3 * len(splits)))
            options = [
                (((yes, n),) if yes and n else (), ((no, size - n),) if no and n < size else (), comb(size, n))
                for n in counts
            ]
            splits = [(a + c, b + d, orders * more) for a, b, orders in splits for c, d, more in options]
        return splits
