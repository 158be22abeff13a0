"""The instructions that draw, look at and remake pools, on every row of a frame."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from math import lcm
from operator import floordiv
from typing import Any

from rulecast.base.memory import OnDemand
from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.frame import Frame, nothing
from rulecast.engine.exact.lazy.draws import Draws, LazyPool, Outcomes, last_outcomes
from rulecast.engine.exact.lazy.looks import Looks
from rulecast.engine.exact.lazy.mixing import PoolCombiner, Scores
from rulecast.engine.exact.lazy.sums import paired_sums
from rulecast.engine.exact.tallies import TalliedChain
from rulecast.engine.lower.folds import PerDie
from rulecast.engine.lower.ir import Apply, Assign, Const, If, Loop, Reg, RollDice, Routine
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.language.model.values import Kind, Mark, Value
from rulecast.language.semantics.dice import Dice, Hand
from rulecast.language.semantics.pools import Count, Score
from rulecast.language.semantics.primitives import LOOKS, P, Primitive

_NEED_LOOSE = frozenset({P.SETS, P.TO_REROLL, P.KEEP, P.REROLLED, P.WITHOUT_HIGHEST})
_BY_SCORE = frozenset({P.SCORE, P.BEST_SCORE})
# A look at a pool that is still unseen costs many times one at plain dice, so it pays only while it spares many rows.
_WORTH_HIDING = 3  # plain rows for each one
_MANY_POOLS, _MANY_LOOKS = 20, 8


def _cost_of_a_die(look: Apply) -> int:
    """In a plain pool. Counting equal faces is one call."""
    if look.primitive is not P.COUNT:
        return 4
    return sum(not isinstance(test, Const) or test.value[1] != "==" for test in look.operands[1:])


class PoolSteps:
    """`marks` gains what the scores of dice rest on."""

    def __init__(self, budget: Budget, cut: float, marks: dict[Mark, None]) -> None:
        self.budget, self.marks = budget, marks
        self.draws = Draws(budget, cut)
        self.looks = Looks(self.draws)
        self.mixer = PoolCombiner(self.looks)
        self.used_whole: set[Reg] = set()  # pools that the rules take as a list of dice
        self._following, self._scorer = cache(self._find_following), cache(self._find_scorer)
        self._drawn = OnDemand(self._outcomes)

    def _find_scorer(self, given: Any) -> Score:
        """A score is given as a function, or as instructions with the values that they read."""
        if callable(given):
            return given  # type: ignore[no-any-return]
        per_die: PerDie = given[0]
        routine = Routine(per_die.block, set(), [per_die.output])

        def score(face: int, kind: Kind) -> Value:
            evaluator = Evaluator(None)
            (worth,) = evaluator.play(routine, dict(zip(per_die.inputs, (face, *given[1]), strict=True)))
            self.budget.spend(100 + 20 * evaluator.steps)
            self.marks |= evaluator.marks
            return worth

        return cache(score)

    def _outcomes(self, dice: Dice | TalliedChain | Hand) -> tuple[Outcomes, int]:
        if isinstance(dice, TalliedChain):
            return dice.outcomes(self.draws, self._scorer)
        return self.draws.hands(dice) if isinstance(dice, Hand) else self.draws.draw(dice)

    def draw(self, step: RollDice, frame: Frame) -> None:
        self.budget.draw = step
        wanted = list(frame.values(step.dice))
        draws = {dice: self._drawn[dice] for dice in set(wanted)}
        scale = lcm(*[out_of for _, out_of in draws.values()])
        frame.weights = [weight * (scale // draws[dice][1]) for weight, dice in zip(frame.weights, wanted, strict=True)]
        frame.scale *= scale
        self._spread(frame, [draws[dice][0] for dice in wanted], step.target, None)
        frame.drop(step.dies)

    def _spread(self, frame: Frame, seen: Sequence[Outcomes], target: Reg, pool: Reg | None) -> None:
        """Turn each row into one for each of its outcomes."""
        values, pools, ways = zip(*seen, strict=True)
        counts, bits = list(map(len, ways)), frame.scale.bit_length()
        if (rows := sum(counts)) > 100:
            self.budget.room_for(rows, len(frame.columns) + 1, bits)
        longest = ways[0][0].bit_length() if ways[0] else 0
        self.budget.spend(rows * (4 + len(frame.columns) + product_cost(bits, longest)) + 5 * len(counts))
        frame.fan_out(counts, chain.from_iterable(ways))
        if pool:
            frame.columns[pool] = list(chain.from_iterable(pools))
        frame.columns[target] = list(chain.from_iterable(values))

    def _narrow(
        self, frame: Frame, keys: Sequence[Value], seen: dict[Value, Outcomes], target: Reg, pool: Reg | None
    ) -> None:
        ways = {key: sum(one.ways) for key, one in seen.items()}
        frame.weights = list(map(floordiv, frame.weights, map(ways.__getitem__, keys)))
        self._spread(frame, list(map(seen.__getitem__, keys)), target, pool)

    def reveal(self, frame: Frame, registers: Sequence[Reg], unless: Callable[[LazyPool], bool] | None = None) -> None:
        """Make the pools among these registers plain dice, for code that knows no better."""
        for register in registers:
            pools = frame.columns[register] if register.pool else ()
            if pools and any(type(one) is LazyPool and not (unless and unless(one)) for one in pools):
                seen = {
                    one: self.looks.reveal_all(one) if type(one) is LazyPool else Outcomes([one], [None], [1])
                    for one in set(pools)
                }
                self._narrow(frame, pools, seen, register, None)
                frame.merge()
                is_key = len(pools) == 1 or len(set(frame.columns[register])) == len(frame.weights)
                frame.key = register if is_key else None

    def parted(self, step: If | Loop, frame: Frame) -> tuple[Frame, Frame]:
        """The rows that pass its test, and the others."""
        self.reveal(frame, step.reads)
        passing = list(frame.values(step.test))
        if all(passing) or not any(passing):
            return (frame, nothing()) if passing[0] else (nothing(), frame)
        return frame.where(passing), frame.where([not one for one in passing])

    def assign(self, step: Assign, frame: Frame) -> None:
        value, target = step.value, step.target
        primitive = value.primitive if isinstance(value, Apply) else None
        frame.key = None if frame.key is target else frame.key
        if isinstance(value, Apply) and primitive is P.PAIRED:
            self._pair(value, step, frame)
        elif isinstance(value, Apply) and (primitive in LOOKS or primitive in _NEED_LOOSE):
            self._look(value, step, frame)
        elif isinstance(value, Apply) and primitive is P.POOL:
            self._join(value, step, frame)
        else:
            if not (target.pool and isinstance(value, Reg) and value in step.dies):
                self.used_whole.update(one for one in step.reads if one.pool)
                self.reveal(frame, step.reads)
            replaces = target in frame.columns
            frame.columns[target] = list(frame.values(value))
            if replaces and not step.dies:
                frame.merge()
        frame.drop(step.dies)

    def _look(self, look: Apply, step: Assign, frame: Frame) -> None:
        primitive, first = look.primitive, look.operands[0]
        pool = first if isinstance(first, Reg) and first.pool else None
        last = pool is None or pool in step.dies or pool is step.target
        if pool is None:
            self.reveal(frame, first.reads)
        elif primitive in _NEED_LOOSE:
            self.reveal(frame, [pool], lambda one: one.is_loose and (last or primitive is not P.SETS))
        elif primitive in _BY_SCORE:
            self.reveal(frame, [pool], lambda one: not one.drop_low and not one.drop_high)
        if pool and not last and self._is_nearly_seen(step, frame.columns[pool]):
            self.reveal(frame, [pool])
        columns = [list(frame.values(one)) for one in look.operands[: 2 if primitive is P.REROLLED else None]]
        if primitive in _BY_SCORE:
            columns[1] = list(map(self._scorer, columns[1]))
        if primitive is not P.REROLLED and LazyPool not in set(map(type, columns[0])):
            self.budget.spend(len(frame.weights) * (6 + len(columns[0][0]) * _cost_of_a_die(look)))
            frame.columns[step.target] = list(map(primitive.function, *columns))
            return
        varies = any(one.reads for one in look.operands[1 : len(columns)])
        keys, outcomes = list(zip(*columns, strict=True)) if varies else columns[0], 0
        seen: dict[Value, Outcomes] = {}
        for key in set(keys):
            given = key if varies else (key, *[column[0] for column in columns[1:]])
            seen[key] = self._seen(step, primitive, *given, last=last)
            outcomes += len(seen[key].ways)
            self.budget.spend(60)
            self.budget.room_for(outcomes, bits=frame.scale.bit_length())
        if pool and last:
            del frame.columns[pool]
        self._narrow(frame, keys, seen, step.target, None if last else pool)
        if len(keys) > 1 and last and len(step.dies) <= 1:
            frame.merge()

    def _is_nearly_seen(self, step: Assign, pools: Sequence[Any]) -> bool:
        """Whether the looks that are left would be quicker at every way that the dice can fall."""
        if len(pools) < _MANY_POOLS or (step.later is not None and len(step.later) < _MANY_LOOKS):
            return False
        lazy = [one for one in set(pools) if type(one) is LazyPool]
        if len(lazy) < _MANY_POOLS or not all(one.is_loose and not one.gone for one in lazy):
            return False
        self.budget.spend(10 * len(lazy))
        return sum([one.falls for one in lazy]) <= _WORTH_HIDING * len(lazy)

    def _find_following(self, step: Assign) -> tuple[set[Primitive], int, Scores]:
        """Of the looks after this one: their kinds, the least offset that any asks for, and their scores."""
        kinds, offsets, scores = set[Primitive](), list[int](), set[Score]()
        self.budget.spend(10 * len(step.later or ()))
        for look in step.later or ():
            kinds.add(look.primitive)
            given = [part.value for part in look.operands[1:] if isinstance(part, Const)]
            if look.primitive is P.NTH:
                offsets += given
            else:
                scores.add(Count(tuple(given)) if look.primitive is P.COUNT else self._scorer(*given))
        return kinds, min(offsets, default=0), frozenset(scores)

    def _seen(self, step: Assign, primitive: Primitive, pool: Any, *arguments: Value, last: bool) -> Outcomes:
        mixer = self.mixer
        if type(pool) is not LazyPool and primitive is P.REROLLED:
            return mixer.rerolled(mixer.joined([pool]), arguments[0], last=True)._replace(pools=[pool])
        if type(pool) is not LazyPool:
            return Outcomes([primitive.function(pool, *arguments)], [pool], [1])
        if last or not step.later or not pool.any_sum:
            return mixer.look(primitive, pool, arguments, last=last)
        kinds, least, scores = self._following(step)
        if kinds == {P.NTH} and primitive is P.NTH:
            return mixer.turned_over(pool, arguments[0], min(arguments[0] + 1, least))
        seen = mixer.look(primitive, pool, arguments, last=last)
        if P.NTH in kinds or not pool.is_loose:
            return seen
        return seen._replace(pools=[mixer.as_seen_by(one, scores) for one in seen.pools])

    def _pair(self, look: Apply, step: Assign, frame: Frame) -> None:
        pools = [one for one in step.reads if one.pool]
        dice = {one for pool in pools for one in frame.columns[pool]}
        is_simple = all(type(one) is LazyPool and one.is_loose and len(one.groups) == 1 for one in dice)
        is_simple = is_simple and len(set(pools) & set(step.dies)) == 2
        self.reveal(frame, [] if is_simple else pools)
        keys, seen = list(zip(*map(frame.values, look.operands), strict=True)), {}
        for key in set(keys):
            first, score, pairs, second = key[0], self._scorer(key[1]), *key[2:]
            self.budget.spend(30 + 4 * pairs)
            if is_simple:
                ways = paired_sums(first.groups + second.groups, pairs, score, self.budget)
            else:
                ways = {look.primitive.function(first, score, pairs, second): 1}
            seen[key] = last_outcomes(ways, ways.values())
        self._narrow(frame, keys, seen, step.target, None)

    def _join(self, join: Apply, step: Assign, frame: Frame) -> None:
        """Dice that are still looked at elsewhere, or that were kept from more, must be known before they are mixed."""
        for register in step.reads:
            is_free = (register in step.dies or register is step.target) and step.reads.count(register) == 1
            self.reveal(
                frame, [register], (lambda one: one.is_loose) if is_free and register in join.operands else None
            )
        keys = list(zip(*map(frame.values, join.operands), strict=True))
        pools = {key: self.mixer.joined(key) for key in set(keys)}
        self.budget.spend(60 * len(pools))
        frame.columns[step.target] = [pools[key] for key in keys]
