"""Exact arithmetic that stays in whole numbers when it can.

A fraction with a fixed denominator, such as `(ST + AG) / 2`, is carried as its numerator.
"""

from fractions import Fraction
from math import lcm

from rulecast.engine.lower.builder import Builder
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg, digits
from rulecast.language.model.operations import Op
from rulecast.language.semantics.definitions import primitive_of
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P, Primitive

# An operand, and whether it is sure to be whole.
Term = tuple[Operand, bool]
_SIMPLE = {"+": P.ADD, "-": P.SUBTRACT}
_SHORT = 24  # digits; no sum of such numbers reaches the limit
_SMALL = 10**6  # a factor below this cannot grow a number fast enough to need a check


def _parts(term: Term) -> tuple[Operand, int] | None:
    operand, whole = term
    if isinstance(operand, Const):
        number = operand.value
        return (Const(number.numerator), number.denominator) if number.denominator < _SMALL else None
    if isinstance(operand, Apply) and operand.primitive is P.RATIO and isinstance(operand.operands[1], Const):
        numerator, denominator = operand.operands[0], operand.operands[1].value
        return (numerator, denominator) if denominator < _SMALL else None
    return (operand, 1) if whole else None


def _scaled(b: Builder, operand: Operand, factor: int) -> Operand:
    return operand if factor == 1 else b.apply(P.MULTIPLY, operand, Const(factor))


def _over(b: Builder, numerator: Operand, denominator: int) -> Operand:
    return numerator if denominator == 1 else b.apply(P.RATIO, numerator, Const(denominator))


def _aligned(b: Builder, left: Term, right: Term) -> tuple[Operand, Operand, int] | None:
    first, second = _parts(left), _parts(right)
    if not first or not second:
        return None
    common = lcm(first[1], second[1])
    return _scaled(b, first[0], common // first[1]), _scaled(b, second[0], common // second[1]), common


def _is_small(operand: Operand) -> bool:
    return isinstance(operand, Const) and abs(operand.value.numerator) < _SMALL and operand.value.denominator < _SMALL


def calculate(b: Builder, symbol: Op, left: Term, right: Term, site: Site) -> Operand:
    length = digits(left[0]) + digits(right[0]) if symbol in "*/" else max(digits(left[0]), digits(right[0]))
    if length <= _SHORT and not (isinstance(left[0], Const) and isinstance(right[0], Const)):
        if symbol in "+*" and isinstance(left[0], Const):
            left, right = right, left
        if (quick := _in_whole_numbers(b, symbol, left, right)) is not None:
            return quick
    checked = b.attempt(primitive_of(symbol), left[0], right[0], Const(site))
    if isinstance(checked, Reg):
        checked.digits = length
    return checked


def _in_whole_numbers(b: Builder, symbol: str, left: Term, right: Term) -> Operand | None:
    fixed = right[0].value if isinstance(right[0], Const) and _is_small(right[0]) else None
    if symbol in "+-" and fixed == 0:
        return left[0]
    if symbol in "+-" and (aligned := _aligned(b, left, right)):
        return _over(b, b.apply(_SIMPLE[symbol], *aligned[:2]), aligned[2])
    if not fixed or not (parts := _parts(left)) or symbol in "+-":
        return None
    if symbol == "%":
        return b.apply(P.MODULO, parts[0], right[0]) if parts[1] == 1 and isinstance(fixed, int) else None
    factor = Fraction(fixed if symbol == "*" else 1 / Fraction(fixed)) / parts[1]
    return _over(b, _scaled(b, parts[0], factor.numerator), factor.denominator)


def compare(b: Builder, symbol: Op, left: Term, right: Term) -> Operand:
    aligned = _aligned(b, left, right)
    return b.apply(primitive_of(symbol), *(aligned[:2] if aligned else (left[0], right[0])))


def rounded(b: Builder, rounding: str, term: Term) -> Operand:
    parts = _parts(term)
    if parts is None:
        return b.apply(Primitive[rounding.upper()], term[0])
    numerator, denominator = parts
    if denominator == 1:
        return numerator
    nudge = {"down": 0, "up": denominator - 1, "nearest": denominator // 2}[rounding]
    numerator = b.apply(P.ADD, numerator, Const(nudge)) if nudge else numerator
    return b.apply(P.FLOOR_DIVIDE, numerator, Const(denominator))
