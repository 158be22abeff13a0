"""Lazy pools that are made from others, their sets, and what can be forgotten of one."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

from rulecast.engine.exact.lazy.draws import ByScore, LazyPool, Seen, seen_of, size_of, tidy
from rulecast.engine.exact.lazy.looks import Looks
from rulecast.engine.exact.lazy.sums import Faces, Groups, all_ways, best_sets
from rulecast.language.model.values import Kind, Value, dice_of
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.pools import DieTest, Score, set_of
from rulecast.language.semantics.primitives import P, Primitive

Sets = tuple[tuple[int, int], ...]
_SMALL_POOL = 400  # dice times sides; up to here, the best set alone is several times quicker to find than all sets
Scores = frozenset[Score]


class Mixer:
    def __init__(self, looks: Looks) -> None:
        self.looks, self.draws, self.budget = looks, looks.draws, looks.budget
        self._sets: dict[tuple[Groups, int | None], dict[Sets, int]] = {}
        self._turned: dict[object, dict[tuple[int, Groups], int]] = {}
        self._has_score: dict[tuple[Faces, object], bool] = {}

    def look(self, look: Primitive, pool: LazyPool, arguments: tuple[Value, ...], *, last: bool) -> Seen:
        if look is P.SETS:
            most = arguments[0] if arguments else None
            is_simple = most == 1 and len(pool.groups) == 1 and pool.size * len(pool.groups[0][0].values) < _SMALL_POOL
            found = best_sets(*pool.groups[0], self.budget) if is_simple else self._sets_in(pool.groups, most)
            return seen_of((tuple([set_of(*one) for one in sets]), None, ways) for sets, ways in found.items())
        if look is P.TO_REROLL:
            parts = self._chosen(pool.groups, arguments[0])
            return seen_of(
                (_handful(chosen), *self.looks.narrowed(pool, chosen + rest, orders)) for chosen, rest, orders in parts
            )
        if look is P.NTH and pool.gone:
            pool, arguments = LazyPool(pool.groups, pool.drop_low), (arguments[0] - pool.gone,)
        return self.looks.look(look, pool, arguments, last=last)

    def _sets_in(self, groups: Groups, most: int | None) -> dict[Sets, int]:
        """Face by face from the top, keeping only as many sets as are read."""
        waiting = [groups]
        while waiting:  # a die of many sides would be too deep for recursion
            if ((current := waiting[-1]), most) in self._sets or size_of(current) < 2:
                self._sets.setdefault((waiting.pop(), most), {(): all_ways(current)})
                continue
            face = max([faces.values[-1] for faces, _ in current])
            splits = self.draws.split(current, operator.eq, face)
            if unknown := [no for _, no, _ in splits if (no, most) not in self._sets]:
                waiting += unknown
                continue
            found: dict[Sets, int] = {}
            for yes, no, orders in splits:
                below, orders, own = self._sets[no, most], orders * all_ways(yes), (size_of(yes), face)
                self.budget.spend(20 + (8 if own[0] > 1 else 2) * len(below))
                for sets, ways in below.items():
                    if own[0] > 1:
                        sets = (
                            (own, *sets)[:most]
                            if not sets or own > sets[0]
                            else tuple(sorted((own, *sets), reverse=True)[:most])
                        )
                    found[sets] = found.get(sets, 0) + ways * orders
            self._sets[current, most] = found
            self.draws.store(800 * len(found))
        return self._sets[groups, most]

    def _chosen(self, groups: Groups, test: DieTest) -> Iterator[tuple[Groups, Groups, int]]:
        """The dice that are taken and the rest. With a limit, they are turned over from the lowest until it is met."""
        waiting: list[tuple[Groups, Groups, Groups, int]] = [
            ((), *one) for one in self.draws.split(groups, ByScore(test), True)
        ]
        while waiting:
            chosen, passing, rest, orders = waiting.pop()
            lacking = size_of(passing) if test.most is None else test.most - size_of(chosen)
            if size_of(passing) <= lacking or not lacking:
                yield (chosen + passing, rest, orders) if lacking else (chosen, passing + rest, orders)
                continue
            first = min(passing, key=lambda group: (group[0].values[0], group[0].rank))
            others = tuple([group for group in passing if group is not first])
            for yes, no, more in self.draws.split((first,), operator.eq, first[0].values[0]):
                taken = tuple([(faces, min(size, lacking)) for faces, size in yes])
                spared = tuple([(faces, size - lacking) for faces, size in yes if size > lacking])
                waiting.append((chosen + taken, others + no, rest + spared, orders * more))

    def _face(self, face: int, kind: Kind, rank: int) -> Faces:
        return self.draws.intern((face,), (1,), kind, rank)

    def _shared(self, groups: Groups) -> Iterator[tuple[Groups, int]]:
        """Dice that will be in two pools must be known."""
        each = [self.looks.rolls(faces, size) for faces, size in groups]
        self.budget.room_for(4 * (count := prod(map(len, each))))
        self.budget.spend(count * (40 + 10 * size_of(groups)))
        for parts in product(*each):
            falls = zip(parts, groups, strict=True)
            known = tidy(
                (self._face(face, faces.kind, faces.rank), 1) for (dice, _), (faces, _) in falls for face in dice
            )
            yield known, prod([ways for _, ways in parts])

    def kept(self, pool: LazyPool, test: Score, *, last: bool) -> Seen:
        splits = self.draws.split(pool.groups, ByScore(test), True)
        if last:
            return seen_of((LazyPool(tidy(yes)), None, orders * all_ways(yes + no)) for yes, no, orders in splits)
        return seen_of(
            (LazyPool(known), LazyPool(tidy(known + no)), orders * ways * all_ways(no))
            for yes, no, orders in splits
            for known, ways in self._shared(yes)
        )

    def rerolled(self, pool: LazyPool, test: DieTest, *, last: bool) -> Seen:
        """It has been looked at for the dice to reroll, and the ways of the fresh ones are counted already."""
        ((chosen, rest, _),) = self._chosen(pool.groups, test)
        fresh = tuple(
            [(self.draws.die(Dice(1, faces.kind or (), remembered=True), faces.rank), size) for faces, size in chosen]
        )
        if last:
            return Seen([LazyPool(tidy(rest + fresh))], [None], [all_ways(pool.groups)])
        return seen_of(
            (LazyPool(tidy(known + fresh)), LazyPool(tidy(known + chosen)), ways * all_ways(chosen))
            for known, ways in self._shared(rest)
        )

    def joined(self, pools: Iterable[LazyPool | Sequence[int]]) -> LazyPool:
        groups: list[tuple[Faces, int]] = []
        rank, kind = 0, None
        for pool in pools:
            if isinstance(pool, LazyPool):
                parts = sorted(pool.groups, key=lambda group: group[0].rank)
            else:
                parts = [(self._face(face, kind, 0), 1) for face, kind in dice_of(pool)]
            for faces, size in parts:
                rank, kind = rank + bool(groups and faces.kind != kind), faces.kind
                groups.append(
                    (faces if faces.rank == rank else self.draws.intern(faces.values, faces.weights, kind, rank), size)
                )
        return LazyPool(tidy(groups))

    def without_highest(self, dice: Groups, count: int) -> Groups:
        """They have been turned over."""
        groups = []
        for faces, size in sorted(dice, key=lambda group: -group[0].values[-1]):
            groups.append((faces, max(0, size - count)))
            count = max(0, count - size)
        return tidy(groups)

    def turned_over(self, pool: LazyPool, offset: int, forgotten: int) -> Seen:
        """The die at this offset from the top, when so many from the top are never looked at again."""
        key = (pool.kept, at := pool.drop_high + offset - pool.gone, count := pool.drop_high + forgotten - pool.gone)
        if key not in self._turned:
            ways: dict[tuple[int, Groups], int] = {}
            for dice, groups, orders in self.looks.from_one_end(pool.groups, at + 1, True):
                self.budget.spend(40 + 10 * len(groups))
                after = dice[at], self.without_highest(groups, count)
                ways[after] = ways.get(after, 0) + orders * all_ways(groups)
            self._turned[key] = ways
        return seen_of(
            (face, LazyPool(rest, pool.drop_low, gone=forgotten), ways)
            for (face, rest), ways in self._turned[key].items()
        )

    def as_seen_by(self, pool: LazyPool, scores: Scores) -> LazyPool:
        """For when only these scores are left to look at. Dice that have none are dropped."""
        known: list[tuple[Faces, int]] = []
        for faces, size in pool.groups:
            if (faces, scores) not in self._has_score:
                self.budget.spend(8 * len(faces.values) * len(scores))
                self._has_score[faces, scores] = any(
                    score(face, faces.kind) for face in faces.values for score in scores
                )
            known += [(faces, size)] if self._has_score[faces, scores] else []
        return LazyPool(tuple(known))


def _handful(groups: Groups) -> Dice:
    each = tuple([faces.kind or () for faces, size in sorted(groups, key=lambda one: one[0].rank) for _ in range(size)])
    return Dice(len(each), each[0] if each else (1,), remembered=True, each=each)
