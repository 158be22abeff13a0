"""Looks at lazy pools. Each splits one only as far as it must."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, compress, pairwise, product
from math import comb, inf, prod
from typing import Any

from rulecast.engine.exact.lazy.draws import ByScore, Draws, LazyPool, Seen, last_seen, seen_of, size_of, tidy
from rulecast.engine.exact.lazy.sums import Faces, Groups, all_ways, kept_sums
from rulecast.language.model.values import Rolled, Value
from rulecast.language.semantics import operators as ops
from rulecast.language.semantics.pools import Count, Score
from rulecast.language.semantics.primitives import P, Primitive


class Looks:
    def __init__(self, draws: Draws) -> None:
        self.draws, self.budget = draws, draws.budget
        self._sums: dict[tuple[Groups, int, int], tuple[list[int], list[int]]] = {}
        self._scores: dict[tuple[Faces, object], Faces] = {}
        self._totals: dict[tuple[Groups, int, int], Seen] = {}

    def _running_sums(self, pool: LazyPool) -> tuple[list[int], list[int]]:
        """The sums in rising order, and the ways to stay below each."""
        key = (pool.groups, pool.drop_low, pool.drop_high)
        if key not in self._sums:
            ways = kept_sums(*key, self.budget)
            values = sorted(ways)
            self._sums[key] = values, list(accumulate(map(ways.__getitem__, values), initial=0))
            self.draws.store(len(values) * (400 + self._sums[key][1][-1].bit_length()))
        return self._sums[key]

    def ways(self, pool: LazyPool) -> int:
        if pool.any_sum:
            return all_ways(pool.groups)
        values, below = self._running_sums(pool)
        return max(0, below[bisect_right(values, pool.high)] - below[bisect_left(values, pool.low)])

    def look(self, look: Primitive, pool: LazyPool, arguments: tuple[Value, ...], *, last: bool) -> Seen:
        """If this is the `last` look, what it leaves of the pool does not matter."""
        if look is P.TOTAL:
            return self._total(pool, last)
        if look is P.TOTAL_IS:
            return self._total_is(pool, ops.COMPARISONS[arguments[0]], arguments[1])
        if look is P.COUNT:
            return self._count(pool, arguments, last)
        if look is P.POOL_SIZE:
            return Seen([pool.size], [pool], [self.ways(pool)])
        if look is P.KINDS:
            return Seen([frozenset([faces.kind for faces, _ in pool.groups])], [pool], [self.ways(pool)])
        if look is P.SCORE:
            return self._score(pool, arguments[0], last)
        if look is P.BEST_SCORE:
            return self._best_score(pool, arguments[0], arguments[1], last)
        if look is P.NTH:
            at = pool.drop_high + arguments[0]
            if last and pool.any_sum:
                return self._total(LazyPool(pool.groups, size_of(pool.groups) - at - 1, at), True)
            return seen_of((dice[at], *rest) for dice, *rest in self._reveal(pool, at + 1, True))  # type: ignore[misc]
        assert look in (P.HIGHEST, P.LOWEST), look
        return self._best(pool, min(arguments[0], pool.size), look is P.HIGHEST, last)

    def _forgotten(self, groups: Groups, drop_low: int, drop_high: int) -> Seen:
        """The sum of dice that are not looked at again."""
        if (key := (groups, drop_low, drop_high)) not in self._totals:
            ways = kept_sums(*key, self.budget)
            self._totals[key] = last_seen(ways, ways.values())
            self.draws.store(len(ways) * (400 + sum([size * faces.weight.bit_length() for faces, size in groups])))
        return self._totals[key]

    def _total(self, pool: LazyPool, last: bool) -> Seen:
        if last and pool.any_sum:
            return self._forgotten(*pool.kept)
        values, below = self._running_sums(pool)
        start, end = bisect_left(values, pool.low), bisect_right(values, pool.high)
        values = values[start:end]
        self.budget.spend(len(values) * (1 if last else 8))
        pools = [None] * len(values) if last else [LazyPool(*pool.kept, value, value) for value in values]
        return Seen([*values], [*pools], list(map(operator.sub, below[start + 1 : end + 1], below[start:end])))

    def _total_is(self, pool: LazyPool, compare: Callable[[Any, Any], bool], number: Value) -> Seen:
        under, over = -(-number // 1) - 1, number // 1 + 1
        spans: list[list[Any]] = []
        for low, high, sample in ((-inf, under, under), (under + 1, over - 1, number), (over, inf, over)):
            verdict = compare(sample, number)
            if spans and spans[-1][0] == verdict:
                spans[-1][2] = high
            else:
                spans.append([verdict, low, high])
        narrowed = [
            (verdict, LazyPool(*pool.kept, max(low, pool.low), min(high, pool.high))) for verdict, low, high in spans
        ]
        return seen_of((verdict, one, self.ways(one)) for verdict, one in narrowed)

    def narrowed(self, pool: LazyPool, groups: Groups, orders: int) -> tuple[LazyPool, int]:
        self.budget.spend(40 + 10 * len(groups))
        narrowed = LazyPool(tidy(groups), pool.drop_low, pool.drop_high, pool.low, pool.high)
        return narrowed, orders * self.ways(narrowed)

    def _count(self, pool: LazyPool, tests: tuple[Any, ...], last: bool) -> Seen:
        if last and pool.any_sum and not pool.drop_low and not pool.drop_high:
            return self._forgotten(
                tuple([(self._worth(faces, Count(tests)), size) for faces, size in pool.groups]), 0, 0
            )
        outcomes = [(0, pool, self.ways(pool))]
        for weight, comparison, number in tests:
            outcomes = [
                (so_far + weight * passing, narrower, ways // self.ways(known) * more)
                for so_far, known, ways in outcomes
                for passing, narrower, more in self._count_one(known, ops.COMPARISONS[comparison], number)
                if more
            ]
            self.budget.room_for(4 * len(outcomes))
        return seen_of(outcomes)

    def _count_one(
        self, pool: LazyPool, compare: Callable[[Any, Any], bool], number: Value
    ) -> Iterator[tuple[int, LazyPool, int]]:
        if not pool.drop_low and not pool.drop_high:
            for yes, no, orders in self.draws.split(pool.groups, compare, number):
                yield size_of(yes), *self.narrowed(pool, yes + no, orders)
            return
        verdicts = [compare(sample, number) for sample in (number - 1, number, number + 1)]
        first, last = pool.drop_low, pool.drop_low + pool.size
        for above, others, orders in self.draws.split(
            pool.groups, operator.gt if verdicts[1] != verdicts[2] else operator.ge, number
        ):
            apart = verdicts[0] != verdicts[1] != verdicts[2]
            for equal, below, more in self.draws.split(others, operator.eq, number) if apart else [((), others, 1)]:
                edges = [0, size_of(below), size_of(others), size_of(others) + size_of(above)]
                kept = [max(0, min(end, last) - max(start, first)) for start, end in pairwise(edges)]
                yield sum(compress(kept, verdicts)), *self.narrowed(pool, above + equal + below, orders * more)

    def _best(self, pool: LazyPool, how_many: int, from_top: bool, last: bool) -> Seen:
        if last and pool.any_sum:
            spare = pool.size - how_many
            return self._total(
                LazyPool(pool.groups, pool.drop_low + spare * from_top, pool.drop_high + spare * (not from_top)), True
            )
        skipped = pool.drop_high if from_top else pool.drop_low
        return seen_of((sum(dice[skipped:]), *rest) for dice, *rest in self._reveal(pool, skipped + how_many, from_top))  # type: ignore[misc]

    def _reveal(self, pool: LazyPool, how_many: int, from_top: bool) -> Iterator[tuple[list[int], LazyPool, int]]:
        for dice, groups, orders in self.from_one_end(pool.groups, how_many, from_top):
            yield dice, *self.narrowed(pool, groups, orders)

    def from_one_end(self, groups: Groups, how_many: int, from_top: bool) -> Iterator[tuple[list[int], Groups, int]]:
        """Split until that many dice are known."""
        end, pick = (-1, max) if from_top else (0, min)
        waiting: list[tuple[Groups, Groups, int]] = [((), groups, 1)]
        found = 0
        while waiting:
            known, unknown, orders = waiting.pop()
            if size_of(known) >= how_many:
                found += 1
                self.budget.room_for(4 * found, len(known))
                dice = [faces.values[0] for faces, size in known for _ in range(size)]
                yield dice[:how_many], known + unknown, orders
            else:
                face = pick(faces.values[end] for faces, _ in unknown)
                waiting += [
                    (known + yes, no, orders * more) for yes, no, more in self.draws.split(unknown, operator.eq, face)
                ]

    def _score(self, pool: LazyPool, score: Score, last: bool) -> Seen:
        if last and pool.any_sum:
            return self._forgotten(tuple([(self._worth(faces, score), size) for faces, size in pool.groups]), 0, 0)
        outcomes: list[tuple[int, Groups, Groups, int]] = [(0, (), pool.groups, 1)]
        for value in self._values(pool, score):
            outcomes = [
                (total + value * size_of(yes), known + yes, no, orders * more)
                for total, known, rest, orders in outcomes
                for yes, no, more in self.draws.split(rest, ByScore(score), value)
            ]
            self.budget.room_for(4 * len(outcomes))
        return seen_of((total, *self.narrowed(pool, known, orders)) for total, known, _, orders in outcomes)

    def _values(self, pool: LazyPool, score: Score) -> list[Value]:
        self.budget.spend(sum([8 * len(faces.values) for faces, _ in pool.groups]))
        return list(dict.fromkeys(score(face, faces.kind) for faces, _ in pool.groups for face in faces.values))

    def _worth(self, faces: Faces, score: Score) -> Faces:
        """A die that shows what each face counts for."""
        if (faces, score) not in self._scores:
            self.budget.spend(8 * len(faces.values))
            weights: dict[int, int] = {}
            for face, weight in zip(faces.values, faces.weights, strict=True):
                points = int(score(face, faces.kind))
                weights[points] = weights.get(points, 0) + weight
            self._scores[faces, score] = self.draws.weighted(weights)
        return self._scores[faces, score]

    def _best_score(self, pool: LazyPool, score: Score, is_highest: bool, last: bool) -> Seen:
        """From the best score down, either some die has it, or none does."""
        outcomes: list[tuple[Value, Any, int]] = []
        rest: Groups | None = pool.groups
        for value in sorted((one for one in self._values(pool, score) if one is not None), reverse=is_highest):
            if rest is None:
                break
            parts = [(self.draws.part(faces, ByScore(score), value)[1], size) for faces, size in rest]
            worse = (
                tuple([(faces, size) for faces, size in parts if faces]) if all(faces for faces, _ in parts) else None
            )
            if last and pool.any_sum:
                outcomes.append((value, None, all_ways(rest) - (0 if worse is None else all_ways(worse))))
            else:
                splits = self.draws.split(rest, ByScore(score), value)
                outcomes += [(value, *self.narrowed(pool, yes + no, orders)) for yes, no, orders in splits if yes]
            rest = worse
        return seen_of(outcomes if rest is None else [*outcomes, (None, *self.narrowed(pool, rest, 1))])

    def rolls(self, faces: Faces, size: int) -> list[tuple[tuple[int, ...], int]]:
        """Each way for like dice to fall, highest first, and in how many orders."""
        self.budget.room_for(
            count := comb(size + len(faces.values) - 1, size), 1 + size // 3, size * faces.weight.bit_length()
        )
        self.budget.spend(count * (8 + size // 4))
        left: dict[int, list[tuple[tuple[int, ...], int]]] = {size: [((), 1)]}
        for at in reversed(range(len(faces.values))):
            for lacking in sorted(one for one in left if one):
                for here in range(1 if at else lacking, lacking + 1):
                    more, orders = (faces.values[at],) * here, comb(lacking, here) * faces.weights[at] ** here
                    left.setdefault(lacking - here, []).extend(
                        [(dice + more, ways * orders) for dice, ways in left[lacking]]
                    )
        return left[0]

    def reveal_all(self, pool: LazyPool) -> Seen:
        """Every die, as a plain pool."""
        ways: dict[tuple[int, ...], int] = {}
        groups = sorted(pool.groups, key=lambda group: group[0].rank)
        has_kinds = any(faces.kind for faces, _ in groups)
        if not pool.is_loose:
            for dice, known, count in self._reveal(pool, pool.drop_high + pool.size, True):
                kept = tuple(dice[pool.drop_high :])
                if has_kinds and len({(faces.kind, faces.rank) for faces, _ in groups}) > 1:
                    kept = self._known(known.groups)
                elif has_kinds:
                    kept = Rolled((face, groups[0][0].kind) for face in kept)
                ways[kept] = ways.get(kept, 0) + count
        elif len(groups) == 1 and not has_kinds:
            ways = dict(self.rolls(*groups[0]))
        else:
            each = [self.rolls(faces, size) for faces, size in groups]
            self.budget.room_for(count := prod(map(len, each)), 1 + pool.size // 3)
            self.budget.spend(count * (25 + 4 * pool.size))
            for parts in product(*each):
                falls = [
                    (faces.rank, -face, faces.kind)
                    for (dice, _), (faces, _) in zip(parts, groups, strict=True)
                    for face in dice
                ]
                falls.sort(key=operator.itemgetter(0, 1))
                kept = (
                    Rolled((-face, kind) for _, face, kind in falls) if has_kinds else tuple([-one[1] for one in falls])
                )
                ways[kept] = ways.get(kept, 0) + prod([count for _, count in parts])
        return seen_of((dice, None, count) for dice, count in ways.items())

    def _known(self, groups: Groups) -> Rolled:
        """A pool each of whose groups has one face."""
        ordered = sorted(groups, key=lambda group: (group[0].rank, -group[0].values[0]))
        return Rolled((faces.values[0], faces.kind) for faces, size in ordered for _ in range(size))
