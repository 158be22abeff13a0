"""Operators and built-in functions, on values that are already worked out."""

import math
import operator
from fractions import Fraction

from reference.values import ROUNDINGS, Fault, Map, Pool, number, same

ON_NUMBERS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def items_of(value):
    match value:
        case Pool():
            return value.dice
        case Map(pairs):
            return tuple(key for key, _ in pairs)
        case None:
            raise Fault("none-value")
    return value


def operate(sign, left, right):
    match sign:
        case "..":
            return tuple(range(number(left), number(right) + 1))
        case "==" | "!=":
            return same(left, right) == (sign == "==")
        case "in" | "not in":
            return any(same(left, item) for item in items_of(right)) == (sign == "in")
        case "+" if isinstance(left, tuple):
            return left + right
        case "-" if isinstance(left, tuple):
            return tuple(item for item in left if operate("not in", item, right))
        case "/" | "%" if number(right) == 0:
            raise Fault("division-by-zero")
    return ON_NUMBERS[sign](number(left), number(right))


def tested(name, signs, sides, most, dice):
    """A `count`, a `keep` or a `reroll`. With a pool on each side, the left one goes die by die."""
    at = 1 if len(sides) == 3 or not isinstance(sides[0], Pool) else 0
    rolled = list(sides[at].rolled)

    def passes(face):
        shown = [*sides[:at], face, *sides[at + 1 :]]
        return all(operate(sign, *shown[place : place + 2]) for place, sign in enumerate(signs))

    passing = [place for place, (face, _) in enumerate(rolled) if passes(face)]
    if name != "reroll":
        return len(passing) if name == "count" else Pool(tuple(rolled[place] for place in passing))
    for place in sorted(sorted(passing, key=lambda place: rolled[place][0])[:most]):
        rolled[place] = dice.roll(rolled[place][1]), rolled[place][1]
    return Pool(tuple(rolled))


def built_in(name, arguments, dice):
    match name, arguments:
        case "min" | "max", [()]:
            raise Fault("none-value")
        case ("min" | "max", [tuple() as items]) | ("min" | "max", items):
            return (min if name == "min" else max)(map(number, items))
        case "sum", [items]:
            return sum(map(number, items_of(items)))
        case "count", [tests]:
            return sum(tests)
        case "any", [tests]:
            return any(tests)
        case "all", [tests]:
            return all(tests)
        case "size", [items]:
            return len(items_of(items))
        case "abs", [value]:
            return abs(number(value))
        case "floor", [value]:
            return math.floor(number(value))
        case "ceil", [value]:
            return math.ceil(number(value))
        case "round", [value]:
            return ROUNDINGS["nearest"](number(value))
        case "clamp", [value, low, high]:
            return max(number(low), min(number(value), number(high)))
        case "highest" | "lowest", [pool, *how_many]:
            return sum(sorted(items_of(pool), reverse=name == "highest")[: number(how_many[0]) if how_many else 1])
        case ("pool", [tuple() as pools]) | ("pool", pools):
            return Pool(tuple(die for one in pools for die in (one.rolled if isinstance(one, Pool) else [(one, None)])))
        case "without", [items, item]:
            *items, item = (number(one) if isinstance(one, Pool) else one for one in (*items, item))
            return tuple(one for at, one in enumerate(items) if item not in items or at != items.index(item))
        case "pick", [items]:
            return items[dice.roll(range(1, len(items) + 1)) - 1]
        case "ranked", [pool]:
            return pool.dice
        case "sets", [pool]:
            found = sorted({(pool.dice.count(face), face) for face in pool.dice}, reverse=True)
            return tuple({"width": width, "height": face} for width, face in found if width > 1)
        case "each_die", [pool]:
            found = sorted(pool.rolled, key=lambda die: (-die[0], len(die[1])))
            return tuple({"face": face, "sides": len(faces)} for face, faces in found)
    raise NotImplementedError(name)
