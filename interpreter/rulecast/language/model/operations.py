"""The names of the formula language's operations. `semantics/definitions.py` says what each one is."""

from collections.abc import Callable
from enum import StrEnum
from fractions import Fraction
from math import ceil, floor
from typing import Any


class Op(StrEnum):
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    REMAINDER = "%"
    NEGATE = "negate"
    EQUAL = "=="
    UNEQUAL = "!="
    BELOW = "<"
    AT_MOST = "<="
    ABOVE = ">"
    AT_LEAST = ">="
    IN = "in"
    NOT = "not"
    LIST = "list"
    MAP = "map"  # keys and values by turns
    JOIN = "join"
    DIFFERENCE = "difference"
    ITEM = "item"
    TEMPLATE = "template"
    ABS = "abs"
    CLAMP = "clamp"
    MIN = "min"
    MAX = "max"
    FLOOR = "floor"
    CEIL = "ceil"
    ROUND = "round"
    SIZE = "size"
    COUNT = "count"
    HIGHEST = "highest"
    LOWEST = "lowest"
    POOL_OF = "pool"
    POOL_SIZE = "pool_size"
    RANGE = ".."
    POSITION = "position"
    SLICE = "slice"
    WITHOUT = "without"
    PICK = "pick"
    DRAW = "draw"
    DISCARD = "discard"  # a deck, less a card or a list of them
    RANKED = "ranked"
    SETS = "sets"
    EACH_DIE = "each_die"
    SYMBOL = "symbol"
    # As for COUNT, a test follows the pool: pairs of a sign and what it compares with. See `typed.die_tests`.
    KEEP = "keep"
    REROLL = "reroll"
    FIGHT_ROUND = "fight.round"
    FIGHTERS = "fight.fighters"
    SIDE = "side"
    # Conversions, which the checker puts in.
    TOTAL = "total"
    TO_INT = "to_int"
    PRESENT = "present"
    KEYS = "keys"
    DICE = "dice"
    TO_DECK = "to_deck"


class FoldKind(StrEnum):
    SUM = "sum"
    COUNT = "count"
    MIN = "min"
    MAX = "max"
    ANY = "any"
    ALL = "all"
    LIST = "list"
    POOL = "pool"


OPS = {str(one): one for one in Op}  # by spelling
LOSSLESS = frozenset({Op.TOTAL, Op.PRESENT})  # the conversions that leave a number as it was
CONVERSIONS = LOSSLESS | {Op.TO_INT, Op.KEYS, Op.DICE, Op.TO_DECK}
OF_THE_FIGHT = {"round": Op.FIGHT_ROUND, "fighters": Op.FIGHTERS}  # what may follow `fight.`
ROLLING = frozenset({Op.PICK, Op.DRAW, Op.REROLL})
OF_SYMBOL, AT_MOST_DICE = "of", "at most"  # signs in a test that compare nothing
_COMPARISONS = (Op.BELOW, Op.AT_MOST, Op.ABOVE, Op.AT_LEAST, Op.EQUAL, Op.UNEQUAL)
MIRRORED = dict(zip(_COMPARISONS, (Op.ABOVE, Op.AT_LEAST, Op.BELOW, Op.AT_MOST, Op.EQUAL, Op.UNEQUAL), strict=True))
NEGATED = dict(zip(_COMPARISONS, (Op.AT_LEAST, Op.ABOVE, Op.AT_MOST, Op.BELOW, Op.UNEQUAL, Op.EQUAL), strict=True))
ROUNDING_FUNCTIONS = {Op.FLOOR: "down", Op.CEIL: "up", Op.ROUND: "nearest"}
ROUNDINGS: dict[str, Callable[[Any], Any]] = {
    "down": floor,
    "up": ceil,
    "nearest": lambda number: floor(number + Fraction(1, 2)),
}
