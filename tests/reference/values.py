"""Values in play. All are immutable, so none is ever copied. A list is a tuple, and a choice's member is its name."""

import math
from dataclasses import dataclass
from fractions import Fraction


class Fault(Exception):
    """An error in play. Its argument is the problem's code."""


class TooLarge(Exception):
    """The rules may be sound, but are too much for this evaluator, or near the product's limits."""


@dataclass(frozen=True)
class Pool:
    rolled: tuple  # each die's face and all its faces, in the order of rolling. A face of symbols is a tuple.

    @property
    def dice(self):
        return tuple(sorted((face for face, _ in self.rolled), reverse=True))


@dataclass(frozen=True)
class Map:
    pairs: tuple  # in the order that the keys were first set


@dataclass(frozen=True)
class Character:
    name: str


@dataclass(frozen=True)
class Borne:
    effect: str
    left: int | None  # ticks
    giver: Character
    is_counted: bool = False  # the turn or the round that is under way will take a tick


@dataclass(frozen=True)
class Entry:
    catalog: str
    name: str


@dataclass(frozen=True)
class Catalog:
    name: str


@dataclass(frozen=True)
class Table:
    name: str


@dataclass(frozen=True)
class Formula:
    text: str
    takes: tuple  # (name, type) pairs
    returns: str


ROUNDINGS = {"down": math.floor, "up": math.ceil, "nearest": lambda x: math.floor(x + Fraction(1, 2))}


def number(value):
    if value is None:
        raise Fault("none-value")
    return sum(value.dice) if isinstance(value, Pool) else value


def same(one, other):
    """The language's `==`. Python's tells more apart, such as the order of a map, which a loop can see."""
    match one, other:
        case (None, _) | (_, None):
            return one is other
        case Map(), Map():
            return dict(one.pairs) == dict(other.pairs)
        case tuple(), tuple():
            return len(one) == len(other) and all(map(same, one, other))
    return number(one) == number(other)


def shown(value):
    """As the Python API gives it."""
    match value:
        case Pool():
            return value.dice
        case Map(pairs):
            return {shown(key): shown(item) for key, item in pairs}
        case Character(name) | Entry(_, name) | Formula(name):
            return name
        case frozenset():
            return frozenset(one.effect for one in value)
        case tuple():
            return tuple(map(shown, value))
    return value
