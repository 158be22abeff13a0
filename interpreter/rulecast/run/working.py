"""A formula as it was written, with each name's value and each die put beside it."""

from __future__ import annotations

import re
from fractions import Fraction

from rulecast.base.names import spoken
from rulecast.check import typed
from rulecast.check import types as t
from rulecast.check.program import Formula
from rulecast.check.typed import Code, Expr
from rulecast.check.values import Value, Who
from rulecast.run.show import show

_OPERATOR = re.compile(r"\s*([<>=!]=|[-+*/%×÷−–<>≤≥])\s*")
_MOST_DICE_SHOWN = 40
_SHORT_SUM = 4  # terms; a longer sum leaves out its zeros


def bare(expr: Expr) -> Expr:
    """Without the conversions that the checker put around it."""
    while isinstance(expr, typed.Operation) and expr.operator in ("total", "to_int", "present"):
        expr = expr.operands[0]
    return expr


def formula_label(formula: Formula) -> str:
    parts = formula.name.strip("`").split(".")
    return spoken(parts[0] if len(parts) == 1 else f"{parts[0]} {parts[-1]}")


def _dice(numbers: list[int]) -> str:
    more = f", and {len(numbers) - _MOST_DICE_SHOWN} more" * (len(numbers) > _MOST_DICE_SHOWN)
    return ", ".join(map(str, numbers[:_MOST_DICE_SHOWN])) + more


def _is_sum(expr: Expr) -> bool:
    return isinstance(expr, typed.Operation) and expr.operator in ("+", "-")


class Working:
    """One formula, while it is worked out. `actor` is the character whose fields need no name."""

    def __init__(self, code: Code, actor: Who | None) -> None:
        self.code = code
        self.actor = actor
        self.values: dict[Expr, tuple[Value, Who | None]] = {}
        self.dice: dict[Expr, list[tuple[list[int], list[int]]]] = {}
        self.taken: dict[Expr, Expr] = {}
        self.calls: dict[Expr, tuple[Formula, str, int | None]] = {}  # with the text, and the line that shows it
        self.rolled = False  # dice were rolled or looked at, and no line shows them yet

    def _has_dice(self, expr: Expr) -> bool:
        return any(expr.start <= one.start < expr.end for one in self.dice)

    def gist(self, expr: Expr | None = None) -> Expr:
        """The part that decided the value, unless dice were rolled in choosing it."""
        expr = bare(expr or self.code.root)
        if not isinstance(expr, typed.Choose) or expr not in self.taken:
            return expr
        branch = self.taken[expr]
        if branch.start == branch.end:  # an `and` or `or` that its left side settled
            return self.gist(expr.test)
        is_logic = expr.test.start == expr.start and expr.type is t.BOOL
        tells_nothing = bare(expr.test) in self.values if is_logic else not self._has_dice(expr.test)
        return self.gist(branch) if tells_nothing else expr

    def text(self, expr: Expr) -> str:
        summed = isinstance(expr, typed.Operation) and expr.operator == "total"
        expr, source = self.gist(expr), self.code.text
        if isinstance(expr, typed.Roll) and expr in self.dice:
            return self._roll(expr)
        if expr in self.values:
            return self._named(expr, summed)
        if isinstance(expr, typed.Operation) and expr.operator == "text":
            pieces = (
                one.value if isinstance(one, typed.Literal) and not one.end else f"{{{self.text(one)}}}"
                for one in expr.operands
            )
            return "".join(pieces)
        if _is_sum(expr):
            return self._sum(expr)
        if isinstance(expr, typed.Operation) and expr.operator in ("*", "/", "%"):
            left, right = (self._bracketed(one) for one in expr.operands)
            return f"{left} {expr.operator} {right}"
        parts = (
            [expr.test, expr.then, expr.otherwise]
            if isinstance(expr, typed.Choose)
            else list(getattr(expr, "operands", ()))
        )
        if isinstance(expr, typed.Operation) and expr.operator == "count":
            del parts[1]
        text, done = "", expr.start
        for part in sorted(
            (one for one in parts if expr.start <= one.start < one.end <= expr.end), key=lambda one: one.start
        ):
            if part.start >= done:
                gap = source[done : part.start].replace(",", ", ")
                text += (_OPERATOR.sub(r" \1 ", gap) if text else gap) + self.text(part)
                done = part.end
        return " ".join((text + source[done : expr.end]).split())

    def _bracketed(self, expr: Expr, *, products_too: bool = True) -> str:
        gist = self.gist(expr)
        loose = ("+", "-", "*", "/", "%") if products_too else ("+", "-")
        needs = isinstance(gist, typed.Choose) or (isinstance(gist, typed.Operation) and gist.operator in loose)
        return f"({self.text(expr)})" if needs else self.text(expr)

    def _sum(self, expr: Expr) -> str:
        terms: list[tuple[str, Expr]] = []
        while isinstance(expr, typed.Operation) and _is_sum(expr):
            terms.append((expr.operator, expr.operands[1]))
            expr = expr.operands[0]
        text = self._bracketed(expr, products_too=False)
        for sign, term in reversed(terms):
            gist = self.gist(term)
            unchosen = gist is not bare(term) and isinstance(gist, typed.Literal) and gist.value == 0
            idle = len(terms) >= _SHORT_SUM and self.values.get(gist, (None,))[0] == 0 and not self._has_dice(term)
            if not unchosen and not idle:
                text += f" {sign} {self._bracketed(term, products_too=False)}"
        return text

    def _roll(self, expr: typed.Roll) -> str:
        source, count = self.code.text, self.gist(expr.count)
        rolled, kept = self.dice[expr][-1]
        die = source[expr.count.end : expr.end].lstrip(") ")
        if expr.die.type is t.INT and (sides := self.values.get(bare(expr.die))):
            die = f"d{sides[0]}{source[expr.die.end : expr.end].lstrip(') ')}"
        if (
            rolled
            and isinstance(count, typed.Operation)
            and count.operator == "max"
            and getattr(count.operands[0], "value", 1) == 0
        ):
            count = count.operands[-1] if len(count.operands) == 2 else count  # the floor of 0 played no part
        size = self.text(count) if isinstance(count, typed.Literal) else f"({self.text(count)})"
        return f"{size}{die} [{_dice(rolled)}{'' if rolled == kept else f' -> {_dice(kept)}'}]"

    def _named(self, expr: Expr, summed: bool) -> str:
        value, whose = self.values[expr]
        name = self.code.text[expr.start : expr.end]
        if isinstance(value, Who):
            return show(value)
        if isinstance(expr, typed.Lookup):
            return name
        if isinstance(expr, typed.Member) and isinstance(owner := bare(expr.of), typed.Local):
            name = spoken(f"{self.code.text[owner.start : owner.end]} {expr.field.name}")
        elif isinstance(expr, typed.FieldRead | typed.Member):
            name = spoken(expr.field.name)
        elif expr in self.calls:
            name = formula_label(self.calls[expr][0])
        elif isinstance(expr, typed.Fold):
            inside = [
                die
                for at, rolls in self.dice.items()
                if expr.start <= at.start < expr.end
                for dice, _ in rolls
                for die in dice
            ]
            name += f" [{_dice(inside)}]" * bool(inside)
        elif isinstance(expr, typed.Local | typed.ConstantRead):
            name = spoken(name.replace(".", " "))
        by_bare_name = isinstance(expr, typed.FieldRead) and expr.of.start == expr.of.end
        if whose and not by_bare_name and whose != self.actor:
            name = f"{show(whose)}'s {name}"
        if isinstance(value, list):
            shown_before = any(other.start < expr.start and seen is value for other, (seen, _) in self.values.items())
            return f"{name} {sum(value)}" if summed else name if shown_before else f"{name} [{_dice(value)}]"
        return (
            f"{name} {show(value)}"
            if isinstance(value, int | Fraction) and not isinstance(value, bool)
            else f"{name} ({show(value)})"
        )
