"""The operations of the formula language. Each stage matches on these, and mypy names any that it misses."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, StrEnum
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple, TypeVar, cast

from rulecast.language.model.types import BOOL, INT, NUMBER, POOL, TEXT, UNKNOWN as ANY, Type

E = TypeVar("E", bound=Enum)


class Signature(NamedTuple):
    """ANY is a type that depends on the operands. An operation that gives NUMBER on whole numbers only gives INT."""

    takes: tuple[Type, ...]
    gives: Type
    fewest: int | None = None  # operands, if the last can be left out or repeated
    repeats: bool = False


class Op(StrEnum):
    signature: Signature

    def __new__(cls, spelling: str, *signature: Any) -> Op:
        made = str.__new__(cls, spelling)
        made._value_, made.signature = spelling, Signature(*signature)
        return made

    ADD = "+", (NUMBER, NUMBER), NUMBER
    SUBTRACT = "-", (NUMBER, NUMBER), NUMBER
    MULTIPLY = "*", (NUMBER, NUMBER), NUMBER
    DIVIDE = "/", (NUMBER, NUMBER), NUMBER
    REMAINDER = "%", (NUMBER, NUMBER), NUMBER
    NEGATE = "negate", (NUMBER,), NUMBER
    EQUAL = "==", (ANY, ANY), BOOL
    UNEQUAL = "!=", (ANY, ANY), BOOL
    BELOW = "<", (NUMBER, NUMBER), BOOL
    AT_MOST = "<=", (NUMBER, NUMBER), BOOL
    ABOVE = ">", (NUMBER, NUMBER), BOOL
    AT_LEAST = ">=", (NUMBER, NUMBER), BOOL
    IN = "in", (ANY, ANY), BOOL
    NOT = "not", (BOOL,), BOOL
    LIST = "list", (ANY,), ANY, 0, True
    JOIN = "join", (ANY, ANY), ANY
    DIFFERENCE = "difference", (ANY, ANY), ANY
    ITEM = "item", (ANY, ANY), ANY
    TEMPLATE = "template", (ANY,), TEXT, 0, True
    ABS = "abs", (NUMBER,), NUMBER
    CLAMP = "clamp", (NUMBER, NUMBER, NUMBER), NUMBER
    MIN = "min", (NUMBER,), NUMBER, 2, True
    MAX = "max", (NUMBER,), NUMBER, 2, True
    FLOOR = "floor", (NUMBER,), INT
    CEIL = "ceil", (NUMBER,), INT
    ROUND = "round", (NUMBER,), INT
    SIZE = "size", (ANY,), INT
    COUNT = "count", (POOL, TEXT, ANY), INT, 3, True
    HIGHEST = "highest", (POOL, INT), INT, 1
    LOWEST = "lowest", (POOL, INT), INT, 1
    POOL_OF = "pool", (POOL,), POOL, 0, True
    POOL_SIZE = "pool_size", (POOL,), INT
    RANGE = "..", (INT, INT), ANY
    POSITION = "position", (ANY, INT), ANY
    WITHOUT = "without", (ANY, ANY), ANY
    PICK = "pick", (ANY,), ANY
    DRAW = "draw", (ANY, INT), ANY, 1
    DISCARD = "discard", (ANY, ANY), ANY  # a deck, less a card or a list of them
    RANKED = "ranked", (POOL,), ANY
    SETS = "sets", (POOL,), ANY
    EACH_DIE = "each_die", (POOL,), ANY
    SYMBOL = "symbol", (POOL, TEXT), INT
    # As for COUNT, a test follows the pool: pairs of a sign and what it compares with. See `typed.die_tests`.
    KEEP = "keep", (POOL, TEXT, ANY), POOL, 3, True
    REROLL = "reroll", (POOL, TEXT, ANY), POOL, 3, True
    # Conversions, which the checker puts in.
    TOTAL = "total", (POOL,), INT
    TO_INT = "to_int", (NUMBER,), INT
    PRESENT = "present", (ANY,), ANY
    KEYS = "keys", (ANY,), ANY
    DICE = "dice", (POOL,), ANY
    TO_DECK = "to_deck", (ANY,), ANY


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


def members_of(enum: type[E]) -> type[E]:
    """For hot paths: Python 3.11 takes five times as long to find a member on an Enum as on a plain class."""
    return cast("type[E]", type(enum.__name__, (), dict(enum.__members__)))


OP = members_of(Op)
