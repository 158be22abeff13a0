"""Lazy pools that are made from others, their sets, and what can be forgotten of one."""

import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from rulecast.engine.exact.lazy.dealing import Faces, Groups, all_ways, size_of
from rulecast.engine.exact.lazy.draws import ByScore, LazyPool, Outcomes, last_outcomes, outcomes_of, tidy
from rulecast.engine.exact.lazy.looks import Looks
from rulecast.language.model.values import Kind, Value, dice_of
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.pools import DieTest, Score, set_of
from rulecast.language.semantics.primitives import P, Primitive

Sets = tuple[tuple[int, int], ...]
Scores = frozenset[Score]


class PoolCombiner:
    def __init__(self, looks: Looks) -> None:
        self.looks, self.draws, self.budget = looks, looks.draws, looks.budget
        self._sets: dict[tuple[Groups, int | None], dict[Sets, int]] = {}
        self._turned, self._has_score = cache(self._turn), cache(self._find_score)

    def look(self, look: Primitive, pool: LazyPool, arguments: tuple[Value, ...], *, last: bool) -> Outcomes:
        match look:
            case P.SETS:
                found = self._sets_in(pool.groups, arguments[0] if arguments else None)
                return last_outcomes((tuple([set_of(*one) for one in sets]) for sets in found), found.values())
            case P.TO_REROLL:
                parts = self._chosen(pool.groups, arguments[0])
                return outcomes_of(
                    (_handful(some), *self.looks.narrowed(pool, some + rest, n)) for some, rest, n in parts
                )
            case P.REROLLED:
                return self.rerolled(pool, arguments[0], last=last)
            case P.KEEP:
                return self._kept(pool, arguments[0], last=last)
            case P.WITHOUT_HIGHEST:
                return last_outcomes([LazyPool(_without_highest(pool.groups, 1))], [self.looks.ways(pool)])
        return self.looks.look(look, pool, arguments, last=last)

    def _sets_in(self, groups: Groups, most: int | None) -> dict[Sets, int]:
        """Face by face from the top, keeping only as many sets as are read. Unlike `deal`, pools share what is left."""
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
                        sets = tuple(sorted((own, *sets), reverse=True)[:most])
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
        self.budget.room_for(4 * (count := LazyPool(groups).falls))
        self.budget.spend(count * (15 + 6 * size_of(groups)))
        for dice, ways in self.looks.falls(groups):
            yield tidy((self._face(face, faces.kind, faces.rank), 1) for face, faces in dice), ways

    def _kept(self, pool: LazyPool, test: Score, *, last: bool) -> Outcomes:
        splits = self.draws.split(pool.groups, ByScore(test), True)
        if last:
            return outcomes_of((LazyPool(tidy(yes)), None, orders * all_ways(yes + no)) for yes, no, orders in splits)
        return outcomes_of(
            (LazyPool(known), LazyPool(tidy(known + no)), orders * ways * all_ways(no))
            for yes, no, orders in splits
            for known, ways in self._shared(yes)
        )

    def rerolled(self, pool: LazyPool, test: DieTest, *, last: bool) -> Outcomes:
        """It has been looked at for the dice to reroll, and the ways of the fresh ones are counted already."""
        ((chosen, rest, _),) = self._chosen(pool.groups, test)
        fresh = tuple((self.draws.die(Dice(1, one.kind or (), remembered=True), one.rank), n) for one, n in chosen)
        if last:
            return Outcomes([LazyPool(tidy(rest + fresh))], [None], [all_ways(pool.groups)])
        return outcomes_of(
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
                groups.append((self.draws.intern(faces.values, faces.weights, kind, rank), size))
        return LazyPool(tidy(groups))

    def turned_over(self, pool: LazyPool, offset: int, forgotten: int) -> Outcomes:
        """The die at this offset from the top, when so many from the top are never looked at again."""
        above = pool.drop_high - pool.gone
        found = self._turned(pool.groups, above + offset, above + forgotten).items()
        return outcomes_of((face, LazyPool(rest, pool.drop_low, gone=forgotten), ways) for (face, rest), ways in found)

    def _turn(self, groups: Groups, at: int, forgotten: int) -> dict[tuple[int, Groups], int]:
        ways = Counter[tuple[int, Groups]]()
        for dice, known, orders in self.looks.from_one_end(groups, at + 1, True):
            self.budget.spend(40 + 10 * len(known))
            ways[dice[at], _without_highest(known, forgotten)] += orders * all_ways(known)
        return ways

    def as_seen_by(self, pool: LazyPool, scores: Scores) -> LazyPool:
        """For when only these scores are left to look at. Dice that have none are dropped."""
        return LazyPool(tuple([(faces, size) for faces, size in pool.groups if self._has_score(faces, scores)]))

    def _find_score(self, faces: Faces, scores: Scores) -> bool:
        self.budget.spend(8 * len(faces.values) * len(scores))
        return any(score(face, faces.kind) for face in faces.values for score in scores)


def _without_highest(dice: Groups, count: int) -> Groups:
    """They have been turned over."""
    groups = []
    for faces, size in sorted(dice, key=lambda group: -group[0].values[-1]):
        groups.append((faces, max(0, size - count)))
        count = max(0, count - size)
    return tidy(groups)


def _handful(groups: Groups) -> Dice:
    each = tuple([faces.kind or () for faces, size in sorted(groups, key=lambda one: one[0].rank) for _ in range(size)])
    return Dice(len(each), each[0] if each else (1,), remembered=True, each=each)
