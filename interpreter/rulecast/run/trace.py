"""The trace: what a played routine told, as lines that a player can follow."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

from rulecast.base.names import spoken, titled
from rulecast.base.problems import Place
from rulecast.check import typed
from rulecast.check import types as t
from rulecast.check.program import Action, Field, Formula, Row, Table
from rulecast.check.typed import Code, Expr
from rulecast.check.values import Mark, Record, Value, Who
from rulecast.read.ranges import spell
from rulecast.run.play import Event
from rulecast.run.show import show

_OPERATOR = re.compile(r"\s*([<>=!]=|[-+*/%×÷−–<>≤≥])\s*")
_MOST_DICE_SHOWN = 40


class Line(NamedTuple):
    """One line of a trace. A `detail` is bookkeeping, shown only when asked for."""

    kind: Literal["action", "formula", "table", "say", "note", "house rule"]
    label: str
    text: str
    value: str = ""
    depth: int = 0
    origin: str = ""  # the house rule that it came from, as file:line
    detail: bool = False

    def __str__(self) -> str:
        parts = (self.label, self.text, self.value, self.origin and f"({self.origin})")
        return "  " * self.depth + "  ".join(filter(None, parts))


class Trace(tuple[Line, ...]):
    __slots__ = ()

    def __str__(self) -> str:
        return "\n".join(str(line) for line in self if not line.detail)


class _Working:
    """One formula, while it is worked out."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.values: dict[Expr, tuple[Value, Who | None]] = {}
        self.dice: dict[Expr, list[tuple[list[int], list[int]]]] = {}
        self.taken: dict[Expr, Expr] = {}
        self.calls: dict[Expr, tuple[Formula, str, int | None]] = {}  # with the text, and the line that shows it
        self.rolled = False  # dice were rolled or looked at, and no line shows them yet


def _origin(place: Place) -> str:
    return f"{place.source.name}:{place.line}" if place.source.is_house_rule else ""


def _formula_label(formula: Formula) -> str:
    parts = formula.name.strip("`").split(".")
    return spoken(parts[0] if len(parts) == 1 else f"{parts[0]} {parts[-1]}")


def _dice(numbers: list[int]) -> str:
    more = f", and {len(numbers) - _MOST_DICE_SHOWN} more" * (len(numbers) > _MOST_DICE_SHOWN)
    return ", ".join(map(str, numbers[:_MOST_DICE_SHOWN])) + more


def _result(value: Value) -> str:
    return show(value) if isinstance(value, bool) else f"= {sum(value) if isinstance(value, list) else show(value)}"


def _bare(expr: Expr) -> Expr:
    """Without the conversions that the checker put around it."""
    while isinstance(expr, typed.Operation) and expr.operator in ("total", "to_int", "present"):
        expr = expr.operands[0]
    return expr


class _Narrator:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._working: list[_Working] = []
        self._actors: list[Who | None] = []
        self._called_from = ""
        self._lucky: set[str] = set()  # the locals that hold a number straight from the dice

    def _add(self, line: Line) -> None:
        self.lines.append(line._replace(depth=len(self._actors)))

    def begin(self, action: Action, title: str | None, *characters: Who) -> None:
        if title is None:
            title = titled(action.name)
            if characters:
                title = f"{show(characters[0])}: {spoken(action.name)}"
                title += f" against {' and '.join(map(show, characters[1:]))}" * (len(characters) > 1)
        # A helper with no title of its own reads as part of the action that calls it.
        helper = bool(self._actors) and action.title is None and not self._called_from
        self._add(Line("action", "", title, origin=self._called_from, detail=helper))
        self._actors.append(characters[0] if characters else None)
        self._called_from = ""

    def doing(self, step: typed.Do) -> None:
        self._called_from = _origin(step.place)

    def end(self, _: None) -> None:
        self._actors.pop()

    def open(self, code: Code) -> None:
        self._working.append(_Working(code))

    def close(self, _: None) -> None:
        working = self._working.pop()
        if working.rolled:
            self._add(Line("formula", "", self._text(working, working.code.root)))

    def value(self, expr: Expr, value: Value, whose: Who | None) -> None:
        self._working[-1].values[expr] = (value, whose)
        self._working[-1].rolled |= expr.type is t.POOL

    def dice(self, expr: Expr, rolled: list[int], kept: list[int]) -> None:
        if self._working:
            self._working[-1].dice.setdefault(expr, []).append((rolled, kept))
            self._working[-1].rolled = True

    def taken(self, choice: tuple[Expr, Expr]) -> None:
        self._working[-1].taken[choice[0]] = choice[1]

    def returned(self, about: tuple[Formula, Expr | None], value: Value) -> None:
        (formula, at), working = about, self._working.pop()
        text = self._text(working, working.code.root)
        if self._working and at:
            self._working[-1].calls[at] = (formula, text, len(self.lines) if working.rolled else None)
        line = Line("formula", _formula_label(formula), text, _result(value), detail=not working.rolled)
        self._add(line._replace(origin=_origin(formula.scalar.place)))

    def looked_up(self, expr: typed.Lookup, table: Table, roll: int, heading: Value, row: Row, cell: Record) -> None:
        working = self._working[-1]
        asked = self._text(working, expr.roll)
        if any(isinstance(part, typed.Roll) for part in typed.walk(expr.roll)):
            self._add(Line("formula", "roll", asked, f"= {roll}"))
            working.rolled = any(not expr.start <= one.start < expr.end for one in working.dice)
        where = spell(row.spans) + ("" if heading is None else f", {show(heading)}")
        where = (
            f"{roll} is in {where}"
            if not asked.endswith(str(roll)) and where != str(roll) and not working.dice
            else where
        )
        self._add(Line("table", titled(table.name), f"{where}: {describe_cell(cell)}", origin=_origin(row.key.place)))
        working.values[expr] = (cell, None)

    def line(self, about: tuple[typed.Step, str], value: Value) -> None:
        (step, label), working = about, self._working.pop()
        root, origin, rolled = _bare(working.code.root), _origin(step.place), working.rolled
        while root in working.taken and not working.rolled and root.type is not t.BOOL:
            root = _bare(working.taken[root])
        text = self._text(working, root)
        worked_out = isinstance(root, typed.Operation | typed.Fold | typed.Choose) and root not in working.values
        if root in working.calls:  # the line for the call says it all
            _, text, at = working.calls[root]
            worked_out = True
            if at == len(self.lines) - 1:
                rolled, origin = True, self.lines.pop().origin or origin
        on_sheet = isinstance(step, typed.Set) and not isinstance(step.target.root, typed.Local)
        telling = (
            isinstance(step, typed.Let | typed.Set)
            and not on_sheet
            and isinstance(value, int | Fraction)
            and bool(value)
        )
        shown = rolled or (worked_out and telling) or (bool(origin) and not isinstance(value, Record))
        lucky = any(isinstance(one, typed.Local) and one.key in self._lucky for one in working.values)
        shown |= lucky and worked_out and not on_sheet and isinstance(value, int | Fraction)
        if isinstance(step, typed.Let) and not isinstance(value, bool):
            (self._lucky.add if rolled and isinstance(value, int | Fraction) else self._lucky.discard)(step.key)
        self._add(Line("formula", label, text, _result(value), origin=origin, detail=not shown))

    def say(self, step: typed.Step, text: str) -> None:
        self._add(Line("say", "", text, origin=_origin(step.place)))

    def held(self, field: Field, wanted: Value, value: Value, whose: Who | None) -> None:
        if wanted != value:
            name = f"{show(whose)}'s {spoken(field.name)}" if whose else spoken(field.name)
            bound = "minimum" if value > wanted else "maximum"
            self._add(Line("note", "", f"{name} would be {show(wanted)}, and is held at its {bound} of {show(value)}"))

    def _text(self, working: _Working, expr: Expr) -> str:
        """The formula as it was written, with each name's value and each die beside it."""
        expr = _bare(expr)
        source = working.code.text
        if isinstance(expr, typed.Roll) and expr in working.dice:
            return self._roll(working, expr)
        if expr in working.values:
            return self._named(working, expr)
        if isinstance(expr, typed.Choose) and expr in working.taken:
            branch = working.taken[expr]
            if branch.start == branch.end:  # an `and` or `or` that its left side settled
                return self._text(working, expr.test)
            if branch.start <= expr.test.start or expr.then.start < expr.test.start:
                rolled = any(expr.test.start <= one.start < expr.test.end for one in working.dice)
                if not rolled:
                    return self._text(working, branch)
        if isinstance(expr, typed.Operation) and expr.operator == "text":
            return "".join(
                one.value if isinstance(one, typed.Literal) and not one.end else f"{{{self._text(working, one)}}}"
                for one in expr.operands
            )
        parts = [one for one in _parts(expr) if expr.start <= one.start < one.end <= expr.end]
        text, done = "", expr.start
        for part in sorted(parts, key=lambda part: part.start):
            if part.start >= done:
                text += _between(source[done : part.start], text) + self._text(working, part)
                done = part.end
        return " ".join(
            (text + (_between(source[done : expr.end], text) if parts else source[done : expr.end])).split()
        )

    def _roll(self, working: _Working, expr: typed.Roll) -> str:
        name = working.code.text[expr.start : expr.end]
        rolled, kept = working.dice[expr][-1]
        if not isinstance(expr.count, typed.Literal) and (counted := self._text(working, expr.count)):
            rest = name[expr.count.end - expr.start :].lstrip(") ")
            name = f"({counted}){rest}"
        elif (sides := working.values.get(_bare(expr.die))) and expr.die.type is t.INT:
            name = f"{name[: expr.die.start - expr.start - 1]}{sides[0]}{name[expr.die.end - expr.start + 1 :]}"
        return f"{name} [{_dice(rolled)}{'' if rolled == kept else f' -> {_dice(kept)}'}]"

    def _named(self, working: _Working, expr: Expr) -> str:
        value, whose = working.values[expr]
        name = spoken(working.code.text[expr.start : expr.end])
        if isinstance(expr, typed.Local):
            name = name.replace(".", " ")
        if isinstance(expr, typed.FieldRead | typed.Member):
            name = spoken(expr.field.name)
        elif expr in working.calls:
            name = _formula_label(working.calls[expr][0])
        elif isinstance(expr, typed.Fold):
            inside = [
                die
                for at, rolls in working.dice.items()
                if expr.start <= at.start < expr.end
                for dice, _ in rolls
                for die in dice
            ]
            name = working.code.text[expr.start : expr.end] + f" [{_dice(inside)}]" * bool(inside)
        if isinstance(value, Who) or isinstance(expr, typed.Lookup):
            return show(value) if isinstance(value, Who) else name
        bare = isinstance(expr, typed.FieldRead) and expr.of.start == expr.of.end
        if whose and not bare and whose != (self._actors[-1] if self._actors else None):
            name = f"{show(whose)}'s {name}"
        return f"{name} {show(value)}" if isinstance(value, int | Fraction | list) else f"{name} ({show(value)})"


def _parts(expr: Expr) -> Iterable[Expr]:
    if isinstance(expr, typed.Choose):
        return expr.test, expr.then, expr.otherwise
    if isinstance(expr, typed.Operation):
        return [one for one in expr.operands if not (expr.operator == "count" and one.type is t.TEXT)]
    return ()


def _between(gap: str, before: str) -> str:
    """The punctuation between two values, with room around its operators."""
    return (_OPERATOR.sub(r" \1 ", gap) if before else gap).replace(",", ", ")


def describe_cell(cell: Record) -> str:
    """A row in words. A first column of text speaks for itself, and what is empty is left out."""
    parts = []
    for at, (name, value) in enumerate(cell.values.items()):
        if at == 0 and not isinstance(value, int | Fraction):
            parts.append(show(value))
        elif value is True:
            parts.append(spoken(name))
        elif at == 0 or (value and not isinstance(value, bool)):
            parts.append(f"{spoken(name)} {show(value)}")
    return ", ".join(parts)


def narrate(events: Iterable[Event], marks: Iterable[Mark] = ()) -> Trace:
    narrator = _Narrator()
    for event, about, values in events:
        getattr(narrator, event)(about, *values)
    lines = narrator.lines
    told = {line.origin for line in lines if not line.detail}
    for mark in marks:
        if mark.kind == "house rule" and mark.text != "[]" and (origin := f"{mark.file}:{mark.line}") not in told:
            lines.append(Line("house rule", "", mark.subject + f" = {mark.text}" * bool(mark.text), origin=origin))
    return Trace(lines)
