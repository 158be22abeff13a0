"""Arithmetic and comparison. A fraction is its numerator and denominator, in lowest terms. `//` rounds toward zero."""

from rulecast.engine.native.kernel.machine import (
    FRACTION,
    LARGEST,
    LARGEST_BITS,
    LIST,
    NONE,
    TAGS,
    allocate,
    at,
    either,
    inline,
    length,
    set_at,
    shifted,
    tagged,
)

# A comparison is the set of outcomes that pass it.
SIGNS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}


@inline
def bounded(number: int) -> int:
    assert shifted(number + LARGEST, LARGEST_BITS + 1) == 0
    return number


@inline
def magnitude(number: int) -> int:
    return either(-number, number, number < 0)


@inline
def lesser(first: int, second: int) -> int:
    return either(first, second, first < second)


@inline
def greater(first: int, second: int) -> int:
    return either(first, second, first > second)


def times(first: int, second: int) -> int:
    if (magnitude(first) | magnitude(second)) >> LARGEST_BITS // 2:
        assert second == 0 or magnitude(first) <= LARGEST // magnitude(second)
    return first * second


@inline
def floor_divide(number: int, divisor: int) -> int:
    rest = number % divisor
    return number // divisor - ((rest != 0) & (rest ^ divisor < 0))


@inline
def modulo(number: int, divisor: int) -> int:
    return number - floor_divide(number, divisor) * divisor


def ratio(over: int, under: int) -> int:
    assert under != 0
    factor = magnitude(over)
    rest = magnitude(under)
    while rest:
        larger = rest
        rest = factor % rest
        factor = larger
    factor = either(factor, -factor, under > 0)
    if under == factor:
        return bounded(over // factor)
    fraction = allocate(2)
    set_at(fraction, 0, bounded(over // factor))
    set_at(fraction, 1, bounded(under // factor))
    return tagged(fraction, FRACTION)


@inline
def numerator(number: int) -> int:
    return number if number < NONE else at(number, 0)


@inline
def denominator(number: int) -> int:
    return 1 if number < NONE else at(number, 1)


def checked_add(first: int, second: int) -> int:
    if greater(first, second) < NONE:
        return bounded(first + second)
    over = times(numerator(first), denominator(second)) + times(numerator(second), denominator(first))
    return ratio(over, times(denominator(first), denominator(second)))


def checked_subtract(first: int, second: int) -> int:
    return checked_add(first, checked_multiply(second, -1))


def checked_multiply(first: int, second: int) -> int:
    if greater(first, second) < NONE:
        return times(first, second)
    return ratio(times(numerator(first), numerator(second)), times(denominator(first), denominator(second)))


def checked_divide(first: int, second: int) -> int:
    return ratio(times(numerator(first), denominator(second)), times(denominator(first), numerator(second)))


def checked_remainder(first: int, second: int) -> int:
    return checked_subtract(first, checked_multiply(down(checked_divide(first, second)), second))


def down(number: int) -> int:
    return number if number < NONE else floor_divide(at(number, 0), at(number, 1))


def up(number: int) -> int:
    return down(number) + (number >= NONE)


def nearest(number: int) -> int:
    return floor_divide(2 * numerator(number) + denominator(number), 2 * denominator(number))


def absolute(number: int) -> int:
    return number if numerator(number) >= 0 else checked_multiply(number, -1)


@inline
def compare(first: int, second: int) -> int:
    """Below, at or above zero."""
    return first - second if greater(first, second) < NONE else compare_tagged(first, second)


def compare_tagged(first: int, second: int) -> int:
    """Fractions, or lists in the order of their items."""
    if first & TAGS != LIST:
        return times(numerator(first), denominator(second)) - times(numerator(second), denominator(first))
    for offset in range(lesser(length(first), length(second))):
        lead = compare(at(first, offset), at(second, offset))
        if lead:
            return lead
    return length(first) - length(second)


@inline
def passes(first: int, sign: int, second: int) -> int:
    lead = compare(first, second)
    return sign >> (lead > 0) + (lead >= 0) & 1


def best(is_highest: int, so_far: int, number: int) -> int:
    if so_far == NONE:
        return number
    return either(number, so_far, (compare(number, so_far) > 0) == is_highest)


def held(number: int, low: int, high: int) -> int:
    return NONE if number == NONE else best(True, low, best(False, high, number))


def within(number: int, low: int, high: int) -> int:
    assert held(number, low, high) == number or compare(held(number, low, high), number) == 0
    return number


@inline
def not_negative(number: int) -> int:
    assert number >= 0
    return number


@inline
def marks_if_fraction(number: int, marks: int) -> int:
    return either(marks, LIST, number >= NONE)
