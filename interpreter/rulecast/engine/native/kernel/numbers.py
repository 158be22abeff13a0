"""Arithmetic and comparison. A fraction is its numerator and denominator, in lowest terms."""

from rulecast.engine.native.kernel.machine import FRACTION, LARGEST, LARGEST_BITS, LIST, NONE, TAGS, inline, tagged
from rulecast.language.model.values import Value


@inline
def bounded(number: int) -> int:
    assert number + LARGEST >> LARGEST_BITS + 1 == 0
    return number


@inline
def _magnitude(number: int) -> int:
    return max(number, -number)


def times(first: int, second: int) -> int:
    if (_magnitude(first) | _magnitude(second)) >> LARGEST_BITS // 2:
        assert second == 0 or _magnitude(first) <= LARGEST // _magnitude(second)
    return first * second


@inline
def floor_divide(number: int, divisor: int) -> int:
    rest = number % divisor
    return number // divisor - ((rest != 0) & (rest ^ divisor < 0))


@inline
def modulo(number: int, divisor: int) -> int:
    return number - floor_divide(number, divisor) * divisor


def ratio(over: int, under: int) -> Value:
    assert under != 0
    factor, rest = _magnitude(over), _magnitude(under)
    while rest:
        factor, rest = rest, factor % rest
    factor = factor if under > 0 else -factor
    over, under = bounded(over // factor), bounded(under // factor)
    return over if under == 1 else tagged([over, under], FRACTION)


@inline
def _over(number: Value) -> Value:
    return number if number < NONE else number[0]


@inline
def _under(number: Value) -> Value:
    return 1 if number < NONE else number[1]


def checked_add(first: Value, second: Value) -> Value:
    if max(first, second) < NONE:
        return bounded(first + second)
    over = times(_over(first), _under(second)) + times(_over(second), _under(first))
    return ratio(over, times(_under(first), _under(second)))


def checked_subtract(first: Value, second: Value) -> Value:
    return checked_add(first, checked_multiply(second, -1))


def checked_multiply(first: Value, second: Value) -> Value:
    if max(first, second) < NONE:
        return times(first, second)
    return ratio(times(_over(first), _over(second)), times(_under(first), _under(second)))


def checked_divide(first: Value, second: Value) -> Value:
    return ratio(times(_over(first), _under(second)), times(_under(first), _over(second)))


def checked_remainder(first: Value, second: Value) -> Value:
    return checked_subtract(first, checked_multiply(down(checked_divide(first, second)), second))


def down(number: Value) -> Value:
    return number if number < NONE else floor_divide(number[0], number[1])


def up(number: Value) -> Value:
    return down(number) + (number >= NONE)


def nearest(number: Value) -> int:
    return floor_divide(2 * _over(number) + _under(number), 2 * _under(number))


def absolute(number: Value) -> Value:
    return number if _over(number) >= 0 else checked_multiply(number, -1)


@inline
def compare(first: Value, second: Value) -> Value:
    """Below, at or above zero."""
    return first - second if max(first, second) < NONE else _compare_tagged(first, second)


def _compare_tagged(first: Value, second: Value) -> Value:
    """Fractions, or lists in the order of their items."""
    if first & TAGS != LIST:
        return times(_over(first), _under(second)) - times(_over(second), _under(first))
    for place in range(min(len(first), len(second))):
        lead = compare(first[place], second[place])
        if lead:
            return lead
    return len(first) - len(second)


@inline
def passes(first: Value, sign: Value, second: Value) -> Value:
    lead = compare(first, second)
    return sign.outcomes >> (lead > 0) + (lead >= 0) & 1


def best(is_highest: bool, so_far: Value, number: Value) -> Value:
    return number if so_far is None or (compare(number, so_far) > 0) == is_highest else so_far


def held(number: Value, low: Value, high: Value) -> Value:
    return None if number is None else best(True, low, best(False, high, number))


def within(number: Value, low: Value, high: Value) -> Value:
    assert number is None or compare(held(number, low, high), number) == 0
    return number


@inline
def not_negative(number: int) -> int:
    assert number >= 0
    return number


@inline
def marks_if_fraction(number: int, marks: Value) -> Value:
    return marks if number >= NONE else LIST
