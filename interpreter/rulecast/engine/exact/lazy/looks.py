"""Looks at lazy pools. Each splits one only as far as it must."""

import operator
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, compress, pairwise, product
from math import comb, inf, prod
from typing import Any

from rulecast.base.memory import OnDemand
from rulecast.engine.exact.lazy.dealing import Faces, Groups, all_ways, size_of
from rulecast.engine.exact.lazy.draws import ByScore, Draws, LazyPool, Outcomes, last_outcomes, outcomes_of, tidy
from rulecast.engine.exact.lazy.sums import kept_sums
from rulecast.language.model.values import RolledPool, Value
from rulecast.language.semantics import operators as ops
from rulecast.language.semantics.pools import Count, Score
from rulecast.language.semantics.primitives import P, Primitive


class Looks:
    def __init__(self, draws: Draws) -> None:
        self.draws, self.budget = draws, draws.budget
        self._running_sums = cache(self._find_running_sums)
        self._worth = OnDemand[tuple[Faces, Score], Faces](lambda key: self._find_worth(*key))

    def _find_running_sums(self, groups: Groups, drop_low: int, drop_high: int) -> tuple[list[int], list[int]]:
        """The sums in rising order, and the ways to stay below each."""
        ways = kept_sums(groups, drop_low, drop_high, self.budget)
        values = sorted(ways)
        below = list(accumulate(map(ways.__getitem__, values), initial=0))
        self.draws.store(len(values) * (400 + below[-1].bit_length()))
        return values, below

    def ways(self, pool: LazyPool) -> int:
        if pool.any_sum:
            return all_ways(pool.groups)
        values, below = self._running_sums(*pool.kept)
        return max(0, below[bisect_right(values, pool.high)] - below[bisect_left(values, pool.low)])

    def look(self, look: Primitive, pool: LazyPool, arguments: tuple[Value, ...], *, last: bool) -> Outcomes:
        """If this is the `last` look, what it leaves of the pool does not matter."""
        match look:
            case P.TOTAL:
                return self._total(pool, last)
            case P.TOTAL_IS:
                return self._total_is(pool, ops.COMPARISONS[arguments[0]], arguments[1])
            case P.COUNT:
                return self._count(pool, arguments, last)
            case P.POOL_SIZE:
                return Outcomes([pool.size], [pool], [self.ways(pool)])
            case P.KINDS:
                return Outcomes([frozenset([faces.kind for faces, _ in pool.groups])], [pool], [self.ways(pool)])
            case P.SCORE:
                return self._score(pool, arguments[0], last)
            case P.BEST_SCORE:
                return self._best_score(pool, arguments[0], arguments[1], last)
            case P.NTH:
                return self._ranked(pool, arguments[0] - pool.gone, 1, True, last)
        assert look in (P.HIGHEST, P.LOWEST), look
        return self._ranked(pool, 0, min(arguments[0], pool.size), look is P.HIGHEST, last)

    def _total(self, pool: LazyPool, last: bool) -> Outcomes:
        values, below = self._running_sums(*pool.kept)
        start, end = bisect_left(values, pool.low), bisect_right(values, pool.high)
        values, ways = values[start:end], list(map(operator.sub, below[start + 1 : end + 1], below[start:end]))
        self.budget.spend(len(values) * (1 if last else 8))
        return (
            last_outcomes(values, ways)
            if last
            else Outcomes(values, [LazyPool(*pool.kept, one, one) for one in values], ways)
        )

    def _total_is(self, pool: LazyPool, compare: Callable[[Any, Any], bool], number: Value) -> Outcomes:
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
        return outcomes_of((verdict, one, self.ways(one)) for verdict, one in narrowed)

    def narrowed(self, pool: LazyPool, groups: Groups, orders: int) -> tuple[LazyPool, int]:
        self.budget.spend(40 + 10 * len(groups))
        narrowed = LazyPool(tidy(groups), pool.drop_low, pool.drop_high, pool.low, pool.high)
        return narrowed, orders * self.ways(narrowed)

    def _count(self, pool: LazyPool, tests: tuple[Any, ...], last: bool) -> Outcomes:
        if last and pool.any_sum and not pool.drop_low and not pool.drop_high:
            return self._score(pool, Count(tests), last)
        outcomes = [(0, pool, self.ways(pool))]
        for weight, comparison, number in tests:
            outcomes = [
                (so_far + weight * passing, narrower, ways // self.ways(known) * more)
                for so_far, known, ways in outcomes
                for passing, narrower, more in self._count_one(known, ops.COMPARISONS[comparison], number)
                if more
            ]
            self.budget.room_for(4 * len(outcomes))
        return outcomes_of(outcomes)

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

    def _ranked(self, pool: LazyPool, skipped: int, how_many: int, from_top: bool, last: bool) -> Outcomes:
        """The sum of so many dice, after those that are skipped at one end."""
        skipped += pool.drop_high if from_top else pool.drop_low
        if last and pool.any_sum:
            beyond = size_of(pool.groups) - skipped - how_many
            return self._total(LazyPool(pool.groups, *((beyond, skipped) if from_top else (skipped, beyond))), last)
        falls = self.from_one_end(pool.groups, skipped + how_many, from_top)
        return outcomes_of(
            (sum(dice[skipped:]), *self.narrowed(pool, groups, orders)) for dice, groups, orders in falls
        )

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

    def _score(self, pool: LazyPool, score: Score, last: bool) -> Outcomes:
        if last and pool.any_sum:
            return self._total(
                LazyPool(tuple([(self._worth[faces, score], size) for faces, size in pool.groups])), last
            )
        outcomes: list[tuple[int, Groups, Groups, int]] = [(0, (), pool.groups, 1)]
        for value in self._values(pool, score):
            outcomes = [
                (total + value * size_of(yes), known + yes, no, orders * more)
                for total, known, rest, orders in outcomes
                for yes, no, more in self.draws.split(rest, ByScore(score), value)
            ]
            self.budget.room_for(4 * len(outcomes))
        return outcomes_of((total, *self.narrowed(pool, known, orders)) for total, known, _, orders in outcomes)

    def _values(self, pool: LazyPool, score: Score) -> list[Value]:
        self.budget.spend(sum([8 * len(faces.values) for faces, _ in pool.groups]))
        return list(dict.fromkeys(score(face, faces.kind) for faces, _ in pool.groups for face in faces.values))

    def _find_worth(self, faces: Faces, score: Score) -> Faces:
        """A die that shows what each face counts for."""
        self.budget.spend(8 * len(faces.values))
        weights = Counter[int]()
        for face, weight in zip(faces.values, faces.weights, strict=True):
            weights[int(score(face, faces.kind))] += weight
        return self.draws.weighted(weights)

    def _best_score(self, pool: LazyPool, score: Score, is_highest: bool, last: bool) -> Outcomes:
        """From the best score down, either some die has it, or none does."""
        outcomes: list[tuple[Value, Any, int]] = []
        rest = pool.groups
        for value in sorted((one for one in self._values(pool, score) if one is not None), reverse=is_highest):
            parts = [(self.draws.part(faces, ByScore(score), value)[1], size) for faces, size in rest]
            worse = tuple([(faces, size) for faces, size in parts if faces])
            is_sure = len(worse) < len(rest)  # some die can score no worse
            if last and pool.any_sum:
                outcomes.append((value, None, all_ways(rest) - (0 if is_sure else all_ways(worse))))
            else:
                splits = self.draws.split(rest, ByScore(score), value)
                outcomes += [(value, *self.narrowed(pool, yes + no, orders)) for yes, no, orders in splits if yes]
            if is_sure:
                return outcomes_of(outcomes)
            rest = worse
        return outcomes_of([*outcomes, (None, *self.narrowed(pool, rest, 1))])

    def rolls(self, faces: Faces, size: int) -> list[tuple[tuple[int, ...], int]]:
        """Each way for like dice to fall, highest first, and in how many orders."""
        count = comb(size + len(faces.values) - 1, size)
        self.budget.room_for(count, 1 + size // 3, size * faces.weight.bit_length())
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

    def falls(self, groups: Groups) -> Iterator[tuple[list[tuple[int, Faces]], int]]:
        """As `rolls`, for dice of several groups. Each face comes with its group."""
        each = [self.rolls(faces, size) for faces, size in groups]
        self.budget.room_for(count := prod(map(len, each)), 1 + size_of(groups) // 3)
        self.budget.spend(count * (25 + 4 * size_of(groups)))
        for parts in product(*each):
            dice = [(face, faces) for (shown, _), (faces, _) in zip(parts, groups, strict=True) for face in shown]
            yield dice, prod([ways for _, ways in parts])

    def _falls_of_kept(self, pool: LazyPool) -> Iterator[tuple[list[tuple[int, Faces]], int]]:
        for _, groups, orders in self.from_one_end(pool.groups, pool.drop_high + pool.size, True):
            dice = [(faces.values[0], faces) for faces, size in groups for _ in range(size)]
            yield dice[pool.drop_high : pool.drop_high + pool.size], self.narrowed(pool, groups, orders)[1]

    def reveal_all(self, pool: LazyPool) -> Outcomes:
        """Every die, as a plain pool."""
        has_kinds, ways = any(faces.kind for faces, _ in pool.groups), Counter[tuple[int, ...]]()
        if pool.is_loose and len(pool.groups) == 1 and not has_kinds:
            return last_outcomes(*zip(*self.rolls(*pool.groups[0]), strict=True))
        for dice, count in self.falls(pool.groups) if pool.is_loose else self._falls_of_kept(pool):
            dice.sort(key=lambda die: (die[1].rank, -die[0]))
            plain = (
                RolledPool((face, faces.kind) for face, faces in dice)
                if has_kinds
                else tuple([face for face, _ in dice])
            )
            ways[plain] += count
        return outcomes_of((dice, None, count) for dice, count in ways.items())
