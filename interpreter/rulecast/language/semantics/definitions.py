"""Each operation in one place: its signature, its meaning, what it can come to, and its wording."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from typing import Any

from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.model.operations import ROUNDINGS, Op
from rulecast.language.model.types import BOOL, CHARACTER, INT, NUMBER, POOL, TEXT, UNKNOWN as ANY, ListType, Type
from rulecast.language.semantics.primitives import P, Primitive


def _anything(*_: Interval) -> Interval:
    return r.ANY


def _as_first(first: Interval, *_: Interval) -> Interval:
    return first


@dataclass(frozen=True)
class Definition:
    """ANY is a type that depends on the operands. An operation that gives NUMBER on whole numbers only gives INT."""

    takes: tuple[Type, ...]
    gives: Type
    means: Primitive | Callable[..., Any] | None  # of the operands' values; None if it is lowered to several things
    words: str  # `{0}` is the first operand, and `{all}` is a series of them all
    range: Callable[..., Interval] = _anything  # of the operands' ranges; for a list, it is that of the items
    usage: str = ""  # of one that is written as a function
    fewest: int | None = None  # operands, if the last can be left out or repeated
    repeats: bool = False
    may_fail: bool = False  # so `means` takes its Site too


def _combined(sign: str) -> Callable[..., Interval]:
    return lambda *operands: reduce(partial(r.combine, sign), operands)


def _arithmetic(sign: str, means: Primitive, words: str) -> Definition:
    return Definition((NUMBER, NUMBER), NUMBER, means, words, _combined(sign), may_fail=True)


def _comparison(of: Type, means: Primitive, words: str) -> Definition:
    return Definition((of, of), BOOL, means, f"{{0}} {words} {{1}}")


def _rounding(name: str, way: str, words: str) -> Definition:
    means, range = Primitive[way.upper()], partial(r.each, ROUNDINGS[way])
    return Definition((NUMBER,), INT, means, f"{{0}}, rounded {words}", range, f"{name}(x)")


def _extreme(name: str, means: Primitive, words: str) -> Definition:
    words = f"the {words} of {{all}}"
    return Definition((NUMBER,), NUMBER, means, words, _combined(name), f"{name}(a, b)", fewest=2, repeats=True)


def _some_dice(name: str, means: Primitive) -> Definition:
    def range(pool: Interval, how_many: Interval) -> Interval:
        return r.pool(r.combine("min", pool.size, how_many), pool.face)

    usage = f"{name}(dice)` or `{name}(dice, 2)"
    return Definition((POOL, INT), INT, means, f"the {name} {{1}} of {{0}}", range, usage, fewest=1)


def _tested(gives: Type, words: str, range: Callable[[Interval], Interval], usage: str) -> Definition:
    """Pairs of a sign and what it compares with follow the pool: see `typed.die_tests`."""
    return Definition((POOL, TEXT, ANY), gives, None, words, lambda pool, *_: range(pool), usage, 3, repeats=True)


def _conversion(takes: Type, gives: Type, means: Primitive | None, range: Callable[..., Interval]) -> Definition:
    return Definition((takes,), gives, means, "{0}", range)


DEFINITIONS = {
    Op.ADD: _arithmetic("+", P.CHECKED_ADD, "{0} + {1}"),
    Op.SUBTRACT: _arithmetic("-", P.CHECKED_SUBTRACT, "{0} − {1}"),
    Op.MULTIPLY: _arithmetic("*", P.CHECKED_MULTIPLY, "{0} × {1}"),
    Op.DIVIDE: _arithmetic("/", P.CHECKED_DIVIDE, "{0} ÷ {1}"),
    Op.REMAINDER: _arithmetic("%", P.CHECKED_REMAINDER, "the remainder of {0} ÷ {1}"),
    Op.NEGATE: Definition((NUMBER,), NUMBER, None, "−{0}", partial(r.each, operator.neg)),
    Op.EQUAL: _comparison(ANY, P.EQUAL, "is"),
    Op.UNEQUAL: _comparison(ANY, P.UNEQUAL, "is not"),
    Op.BELOW: _comparison(NUMBER, P.BELOW, "is below"),
    Op.AT_MOST: _comparison(NUMBER, P.AT_MOST, "is at most"),
    Op.ABOVE: _comparison(NUMBER, P.ABOVE, "is above"),
    Op.AT_LEAST: _comparison(NUMBER, P.AT_LEAST, "is at least"),
    Op.IN: _comparison(ANY, P.AMONG, "is among"),
    Op.NOT: Definition((BOOL,), BOOL, P.NOT, "it is not so that {0}"),
    Op.ABS: Definition(
        (NUMBER,),
        NUMBER,
        P.ABS,
        "{0} without its sign",
        lambda x: r.either(x, r.each(operator.neg, x)).within(0, inf),
        "abs(x)",
    ),
    Op.CLAMP: Definition(
        (NUMBER, NUMBER, NUMBER),
        NUMBER,
        P.HELD,
        "{0}, kept between {1} and {2}",
        lambda x, low, high: r.combine("max", low, r.combine("min", x, high)),
        "clamp(x, low, high)",
    ),
    Op.MIN: _extreme("min", P.MIN, "lowest"),
    Op.MAX: _extreme("max", P.MAX, "highest"),
    Op.FLOOR: _rounding("floor", "down", "down"),
    Op.CEIL: _rounding("ceil", "up", "up"),
    Op.ROUND: _rounding("round", "nearest", "to the nearest"),
    # Lists, maps and text.
    Op.LIST: Definition((ANY,), ANY, P.LISTING, "{all}", r.either, fewest=0, repeats=True),
    Op.MAP: Definition((ANY,), ANY, None, "{all}", fewest=0, repeats=True),
    Op.JOIN: Definition((ANY, ANY), ANY, P.JOIN, "{0} together with {1}", r.either, may_fail=True),
    Op.DIFFERENCE: Definition((ANY, ANY), ANY, P.DIFFERENCE, "{0} without {1}", _as_first),
    Op.ITEM: Definition((ANY, ANY), ANY, P.ITEM, "{0} for {1}", _as_first, may_fail=True),
    Op.TEMPLATE: Definition((ANY,), TEXT, None, "{all}", fewest=0, repeats=True),
    Op.SIZE: Definition((ANY,), INT, P.LENGTH, "the number of {0}", lambda _: Interval(0, inf), "size(list)"),
    Op.RANGE: Definition(
        (INT, INT),
        ANY,
        P.SPAN,
        "{0} to {1}",
        lambda low, high: Interval(low.low, max(low.low, high.high)),
        may_fail=True,
    ),
    Op.POSITION: Definition((ANY, INT), ANY, None, "number {1} of {0}", _as_first),
    Op.SLICE: Definition((ANY, INT, INT), ANY, P.SLICE, "numbers {1} to {2} of {0}", _as_first),
    Op.WITHOUT: Definition((ANY, ANY), ANY, P.WITHOUT, "{0} less one {1}", _as_first, "without(list, item)"),
    Op.PICK: Definition((ANY,), ANY, None, "one of {0}, at random", _as_first, "pick(list)"),
    Op.DRAW: Definition((ANY, INT), ANY, None, "what is drawn from {0}", _as_first, fewest=1),
    Op.DISCARD: Definition((ANY, ANY), ANY, None, "{0} less {1}", _as_first),
    # Pools.
    Op.COUNT: _tested(INT, "how many of {0} pass", lambda pool: Interval(0, pool.size.high), "count(dice >= 6)"),
    Op.KEEP: _tested(
        POOL, "those of {0} that pass", lambda pool: r.pool(Interval(0, pool.size.high), pool.face), "keep(dice >= 6)"
    ),
    Op.REROLL: _tested(
        POOL,
        "{0}, with some rolled again",
        lambda pool: r.pool(pool.size, pool.face),
        "reroll(dice == 1)` or `reroll(dice < 6, 3)",
    ),
    Op.HIGHEST: _some_dice("highest", P.HIGHEST),
    Op.LOWEST: _some_dice("lowest", P.LOWEST),
    Op.POOL_OF: Definition((POOL,), POOL, P.POOL, "{all} together", r.joined, "pool(d8, 2d6)", fewest=0, repeats=True),
    Op.POOL_SIZE: Definition((POOL,), INT, P.POOL_SIZE, "the number of dice in {0}", lambda pool: pool.size),
    Op.RANKED: Definition((POOL,), ANY, P.FACES, "{0}, highest first", lambda pool: pool.face, "ranked(dice)"),
    Op.SETS: Definition((POOL,), ANY, P.SETS, "the sets of matching dice in {0}", usage="sets(dice)"),
    Op.EACH_DIE: Definition((POOL,), ANY, P.EACH_DIE, "{0}, highest first", usage="each_die(dice)"),
    Op.SYMBOL: Definition((POOL, TEXT), INT, None, "{1} symbols in {0}", lambda *_: Interval(0, inf)),
    # The fight.
    Op.FIGHT_ROUND: Definition((), INT, None, "the round", lambda: Interval(0, inf)),
    Op.FIGHTERS: Definition((), ListType(CHARACTER), None, "the fighters"),
    Op.SIDE: Definition((CHARACTER,), INT, None, "the side of {0}", lambda _: Interval(0, inf), "side(character)"),
    # Conversions, which the checker puts in. TO_INT is whichever rounding the ruleset has.
    Op.TOTAL: _conversion(POOL, INT, P.TOTAL, _as_first),
    Op.TO_INT: _conversion(NUMBER, INT, None, _anything),
    Op.PRESENT: Definition((ANY,), ANY, P.PRESENT, "{0}", _as_first, may_fail=True),
    Op.KEYS: _conversion(ANY, ANY, P.KEYS, _anything),
    Op.DICE: _conversion(POOL, ANY, P.FACES, lambda pool: pool.face),
    Op.TO_DECK: _conversion(ANY, ANY, None, _as_first),
}


def primitive_of(op: Op) -> Primitive:
    means = DEFINITIONS[op].means
    assert isinstance(means, Primitive), op
    return means
