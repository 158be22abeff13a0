"""Which numbers a formula can come to: its bounds, and each value while those are few."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from math import inf
from typing import Any, NamedTuple

from rulecast.base import limits
from rulecast.source.ranges import Span

_FEW = 400
_FEW_PAIRS = 4_000


class Interval(NamedTuple):
    low: Any = -inf
    high: Any = inf
    values: frozenset[Any] | None = None
    dice: Interval | None = None  # of a pool or a list: how many it holds
    die: Interval | None = None  # of a pool: what one die shows

    @property
    def size(self) -> Interval:
        return self.dice or Interval(0, inf)

    @property
    def face(self) -> Interval:
        return self.die or ANY

    def meets(self, span: Span) -> bool:
        if self.values is not None:
            return any(span.low <= value <= span.high for value in self.values)
        return bool(span.low <= self.high and self.low <= span.high)

    def within(self, low: Any, high: Any) -> Interval:
        if self.values is not None and (kept := [value for value in self.values if low <= value <= high]):
            return of(kept)._replace(dice=self.dice, die=self.die)
        if max(self.low, low) > min(self.high, high):
            return self
        return Interval(max(self.low, low), min(self.high, high), None, self.dice, self.die)


ANY = Interval()


def of(values: Iterable[Any]) -> Interval:
    found = frozenset(values)
    if not found or max(map(abs, found)) > limits.NUMBER or max(one.denominator for one in found) > limits.NUMBER:
        return ANY
    return Interval(min(found), max(found), found if len(found) <= _FEW else None)


def between(low: Any, high: Any) -> Interval:
    """Whole numbers."""
    return of(range(low, high + 1)) if high - low < _FEW else bounded(low, high)


def bounded(low: Any, high: Any) -> Interval:
    return Interval(-inf if abs(low) > limits.NUMBER else low, inf if abs(high) > limits.NUMBER else high)


def either(*intervals: Interval) -> Interval:
    """With none, it may be anything."""
    if len(intervals) == 1:
        return intervals[0]
    if all(interval.values is not None for interval in intervals):
        joined = of(value for interval in intervals for value in interval.values or ())
    else:
        joined = Interval(min(interval.low for interval in intervals), max(interval.high for interval in intervals))
    dice = [interval.dice for interval in intervals if interval.dice]
    faces = [interval.die for interval in intervals if interval.die]
    return joined._replace(
        dice=either(*dice) if dice and len(dice) == len(intervals) else None,
        die=either(*faces) if faces and len(faces) == len(intervals) else None,
    )


def _times(a: Any, b: Any) -> Any:
    return a * b if a and b else 0


def _over(a: Any, b: Any) -> Any:
    if abs(b) == inf:
        return 0
    return a * (1 if b > 0 else -1) if abs(a) == inf else Fraction(a) / b


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": _times,
    "/": _over,
    "%": operator.mod,
    "min": min,
    "max": max,
}


def combine(name: str, a: Interval, b: Interval) -> Interval:
    if name == "-":
        return combine("+", a, each(operator.neg, b))
    function = _BINARY[name]
    if a.values is not None and b.values is not None and len(a.values) * len(b.values) <= _FEW_PAIRS:
        return of(function(x, y) for x in a.values for y in b.values if y or name not in "/%")
    if name == "%":
        return Interval(0, b.high) if b.low > 0 else ANY
    if name == "/" and b.low <= 0 <= b.high:
        return ANY
    if name == "+":
        return bounded(a.low + b.low, a.high + b.high)
    corners = [function(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return bounded(min(corners), max(corners))


def each(function: Callable[[Any], Any], interval: Interval) -> Interval:
    """`function` must only rise or only fall."""
    if interval.values is not None:
        return of(map(function, interval.values))
    falling = function is operator.neg
    ends = [(-end if falling else end) if abs(end) == inf else function(end) for end in (interval.low, interval.high)]
    return Interval(min(ends), max(ends))


def pool(dice: Interval, die: Interval) -> Interval:
    dice = dice.within(0, inf)
    total = combine("*", Interval(dice.low, dice.high), Interval(die.low, die.high))
    if dice.low == dice.high and dice.high <= 20 and die.values is not None:
        total = of([0])
        for _ in range(dice.high):
            total = combine("+", total, die)
    return total._replace(dice=dice, die=die)


def joined(*pools: Interval) -> Interval:
    add, pools = partial(combine, "+"), pools or (ANY,)
    size = reduce(add, (one.size for one in pools))
    return reduce(add, pools)._replace(dice=size, die=either(*(one.face for one in pools)))


def narrowed(interval: Interval, comparison: str, other: Interval, *, whole: bool) -> Interval:
    step = int(whole and comparison in ("<", ">"))
    if comparison == "!=":
        if other.low != other.high:
            return interval
        if interval.values is not None:
            return of(interval.values - {other.low} or interval.values)._replace(dice=interval.dice, die=interval.die)
        return interval.within(
            interval.low + (whole and interval.low == other.low), interval.high - (whole and interval.high == other.low)
        )
    low = other.low + step if comparison in (">", ">=", "==") else -inf
    return interval.within(low, other.high - step if comparison in ("<", "<=", "==") else inf)


def may_hold(comparison: str, left: Interval, right: Interval) -> bool:
    if comparison == "!=":
        return not left.low == left.high == right.low == right.high
    if comparison == "==" and left.values and right.values:
        return not left.values.isdisjoint(right.values)
    below = left.low < right.high or (left.low == right.high and "=" in comparison)
    above = left.high > right.low or (left.high == right.low and "=" in comparison)
    return bool(below and above if comparison == "==" else below if "<" in comparison else above)
