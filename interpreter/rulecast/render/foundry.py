"""A table as a Foundry VTT RollTable, for version 12 or later."""

import html
import json
from math import inf

from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.model import typed
from rulecast.language.model.operations import ROUNDING_FUNCTIONS, Op
from rulecast.language.model.program import Program, Table
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Value
from rulecast.source.parse.dialects import Untranslatable
from rulecast.source.ranges import Span
from rulecast.words.lines import describe_cell

_FAR = 1_000_000  # Foundry has no open ends, so this stands for one
_MODIFIERS = {"ro": "r", "r": "rr", "e": "x", "!": "x", "!!": "x"}
_ROUNDINGS = {way: name for name, way in ROUNDING_FUNCTIONS.items()}


class _FoundryNotation:
    """A checked formula in Foundry's notation."""

    def __init__(self, program: Program) -> None:
        self.rounding = _ROUNDINGS[program.rounding]

    def formula(self, expr: Expr, *, is_inside: bool = False) -> str:
        if isinstance(expr, typed.DiceRoll):
            return self._dice(expr, is_inside)
        if not isinstance(expr, typed.Operation):
            number = _number(expr)
            return f"({number})" if is_inside and not str(number).isdigit() else str(number)
        name, operands = expr.operator, expr.operands
        if name is Op.TOTAL:
            return self.formula(operands[0], is_inside=is_inside)
        if name in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE):
            is_sum = name in (Op.ADD, Op.SUBTRACT)
            text = self.formula(operands[0], is_inside=not is_sum) + name + self.formula(operands[1], is_inside=True)
            return f"({text})" if is_inside else text
        if name is Op.NEGATE:
            return f"(0-{self.formula(operands[0], is_inside=True)})"
        if name in (Op.TO_INT, *ROUNDING_FUNCTIONS, Op.ABS, Op.MIN, Op.MAX):
            return f"{self.rounding if name is Op.TO_INT else name}({', '.join(map(self.formula, operands))})"
        dice = operands[0] if operands else None
        if name is Op.COUNT and isinstance(dice, typed.DiceRoll) and (sign := _number(operands[1])) != "!=":
            return f"{self._pool(dice, is_summed=False)}cs{sign.replace('==', '=')}{_whole(operands[2])}"
        if name in (Op.HIGHEST, Op.LOWEST) and isinstance(dice, typed.DiceRoll):
            return f"{self._pool(dice, is_summed=False)}k{name[0]}{_whole(operands[1])}"
        raise Untranslatable

    def _dice(self, roll: typed.DiceRoll, is_inside: bool) -> str:
        """Foundry's own d66 is flat, so ours is two dice."""
        faces = roll.die.value if isinstance(roll.die, typed.Literal) else None
        if not isinstance(faces, tuple) or len(faces) == 3 or roll.rules or not 0 < _whole(roll.count) < 100:
            return self._pool(roll, is_summed=True)
        text = f"{_whole(roll.count)}d6*10+{_whole(roll.count)}d6"
        return f"({text})" if is_inside else text

    def _pool(self, roll: typed.DiceRoll, *, is_summed: bool) -> str:
        sides, kinds = _number(roll.die), {rule.kind for rule in roll.rules}
        rerolls_explosions = kinds & {"r", "ro"} and kinds & {"e", "!", "!!"}
        if rerolls_explosions or ("!!" in kinds and (len(kinds) > 1 or not is_summed)):
            raise Untranslatable
        if isinstance(sides, tuple) and len(sides) != 3:
            raise Untranslatable
        text = f"{_whole(roll.count)}d{'F' if isinstance(sides, tuple) else sides}"
        for kind, comparison, amount in roll.rules:
            target = "" if kind[0] == "!" else f"{'' if comparison == '==' else comparison}{_whole(amount)}"
            text += _MODIFIERS.get(kind, kind) + target
        return text


def _number(expr: Expr) -> Value:
    if not isinstance(expr, typed.Literal | typed.ConstantRead):
        raise Untranslatable
    return expr.value if isinstance(expr, typed.Literal) else expr.constant.value


def _whole(expr: Expr) -> int:
    if not isinstance(number := _number(expr), int) or number < 0:
        raise Untranslatable
    return number


def to_foundry(program: Program, table: Table, heading: int) -> str:
    """Each result has both `text`, for version 12, and `description`, for version 13."""
    ends = [end for row in table.rows for span in row.spans for end in span if abs(end) != inf] or [1]
    low, high = int(min(ends)), int(max(ends))
    formula = f"1d{high - low + 1}" + (f"{low - 1:+}" if low != 1 else "")
    if table.roll:
        try:
            formula = _FoundryNotation(program).formula(table.roll.body.root)
        except Untranslatable:
            hint = "give the table a roll of dice, numbers and arithmetic, or export it as CSV"
            message = f"Foundry cannot make the roll `{table.roll.text}`"
            raise table.roll.scalar.place.error("bad-value", message, hint) from None
        reach = Numbers(program).formula(table.roll)
        low, high = min(low, max(reach.low, low - _FAR)), max(high, min(reach.high, high + _FAR))
    results = []
    for span, row in sorted(((span, one) for one in table.rows for span in one.spans), key=lambda pair: pair[0]):
        closed = Span(max(span.low, low), min(span.high, high))
        text = html.escape(describe_cell(row.cells[heading]), quote=False)
        words = {"type": "text", "name": "", "text": text, "description": text}
        chance = {"range": list(closed), "weight": closed.high - closed.low + 1, "drawn": False}
        # Foundry has no open ends, so one is kept where an import will find it.
        flags = {} if closed == span else {"rulecast": {"range": str(span), "exported": list(closed)}}
        results.append(words | chance | {"flags": flags})
    heads = {"name": table.name, "description": html.escape(table.notes.about or "", quote=False)}
    rolling = {"formula": formula, "replacement": True, "displayRoll": True}
    return json.dumps({**heads, **rolling, "results": results}, indent=2) + "\n"
