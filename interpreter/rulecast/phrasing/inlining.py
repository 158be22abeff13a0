"""A formula as it is told: those that it calls are written out in place, and tests that are settled are gone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rulecast.base.graphs import closure
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, Op
from rulecast.language.model.program import Constant, FormulaRule
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.uses import rolls_dice
from rulecast.language.model.values import MISSING, Value

_SILENT = CONVERSIONS - {Op.TO_INT}
_MOST_PARTS = 500  # of calls that are written out in one step; the rest go by name
_SMALL = 8  # parts, in a hidden field's formula; a longer one is a term
_PLAIN = (typed.Literal, typed.Local, typed.ConstantRead, typed.FieldRead, typed.Member)


@dataclass(frozen=True, eq=False)
class Part:
    expr: Expr
    parts: Sequence[Part] = ()  # one for each of its children
    name: str = ""  # of a local; or of the formula whose whole body it is

    @property
    def operator(self) -> Op | None:
        return typed.operator_of(self.expr)

    @property
    def literal(self) -> Value:
        return self.expr.value if isinstance(self.expr, typed.Literal) else MISSING

    @property
    def rolls(self) -> bool:
        return any(_rolls(one.expr) for one in closure([self], lambda one: one.parts))

    def addends(self) -> list[tuple[str, Part]]:
        """The parts of a sum, each with its sign."""
        if self.operator not in (Op.ADD, Op.SUBTRACT):
            return [("+", self)]
        first, last = self.parts
        sign = "+" if self.operator is Op.ADD else "−"
        return first.addends() if last.literal == 0 else [*first.addends(), (sign, last)]

    def arms(self) -> list[tuple[Part | None, Part]]:
        """Of `a if x else b if y else c`: each test with its value, and no test with the last."""
        if not (isinstance(self.expr, typed.Conditional) and self.expr.kind is typed.ChoiceKind.IF):
            return [(None, self)]
        test, then, otherwise = self.parts
        return [(test, then), *otherwise.arms()]


Scope = dict[str, str | Part | Code]  # by key: what a local is called, or what stands in for it


def _rolls(expr: Expr) -> bool:
    kind = expr.type
    return typed.rolls(expr) or (isinstance(kind, t.RuleType) and kind.kind == "formula" and rolls_dice(kind))


def may_roll(step: typed.Step) -> bool:
    """It, the steps inside it, or the formulas that they call."""
    codes = (code for one in typed.walk_steps((step,)) for code in one.codes)
    return any(_rolls(expr) for code in codes for expr in typed.walk(code.root))


def is_a_term(formula: FormulaRule) -> bool:
    """Whether it has a name of its own in the rules, as a value that is about one character, or nobody."""
    takes = [one.type for one in formula.takes]
    return takes in ([], [t.CHARACTER]) and formula.returns is not t.BOOL and not formula.notes.hidden


def spoken_key(key: str) -> str:
    """The name of a local, without the number that tells it from others of that name."""
    return spoken(key.partition("#")[0])


def _name_of(local: typed.Local, code: Code, given: str | None) -> str:
    written = "" if local.implied else code.text[local.start : local.end]
    name = given or spoken(written.replace(".", "’s ")) or spoken_key(local.key)
    return "item" if local.key == "#item" else "character" if name in ("self", "who") else name


class Inliner:
    def __init__(self) -> None:
        self.used: list[FormulaRule | Constant] = []  # those that are told in place
        self.named: list[tuple[str, Part]] = []  # values that must be given a name before they are used
        self._names: list[str] = []
        self._parts_written = 0

    def open(self, expr: Expr, code: Code, scope: Scope) -> Part:
        expr = typed.unconverted(expr, _SILENT)
        if isinstance(expr, typed.Local):
            bound = scope.get(expr.key)
            if isinstance(bound, Code):
                return self.open(bound.root, bound, scope)
            return bound if isinstance(bound, Part) else Part(expr, name=_name_of(expr, code, bound))
        if isinstance(expr, typed.Conditional):
            if expr.kind is typed.ChoiceKind.UNLESS_NONE:
                return self.open(expr.otherwise, code, scope)
            test = self.open(expr.test, code, scope)
            if (holds := self._settled(test)) is not MISSING:
                return self.open(expr.then if holds else expr.otherwise, code, scope)
            return Part(expr, [test, self.open(expr.then, code, scope), self.open(expr.otherwise, code, scope)])
        parts = [self.open(one, code, scope) for one in expr.children]
        if self._parts_written < _MOST_PARTS:
            match expr:
                case typed.FieldRead(field=field) if field.derived and field.notes.hidden:
                    if len(list(typed.walk(field.derived.body.root))) <= _SMALL:
                        return self._body(field.derived, parts)
                case typed.Invoke(formula=typed.Literal(value=formula)) if not is_a_term(formula):
                    return self._body(formula, parts[1:])
        return Part(expr, parts)

    def _settled(self, test: Part) -> Value:
        """What the test comes to whoever plays, or MISSING."""
        if isinstance(test.expr, typed.ConstantRead):
            self.used.append(test.expr.constant)
            return test.expr.constant.value
        if test.operator in (Op.EQUAL, Op.UNEQUAL) and all(one.literal is not MISSING for one in test.parts):
            return (test.parts[0].literal == test.parts[1].literal) == (test.operator is Op.EQUAL)
        return test.literal

    def _body(self, formula: FormulaRule, arguments: Sequence[Part]) -> Part:
        parts = list(typed.walk(formula.body.root))
        self._parts_written += len(parts)
        self.used.append(formula)
        read = [one.key for one in parts if isinstance(one, typed.Local)]
        scope: Scope = {
            field.key: self.bound(field.label, argument) if read.count(field.key) > 1 else argument
            for field, argument in zip(formula.takes, arguments, strict=True)
        }
        body = self.open(formula.body.root, formula.body, scope)
        return replace(body, name=body.name or formula.notes.called(formula.name))

    def bound(self, name: str, value: Part) -> Part | str:
        """For a value that is read more than once: itself if it is plain, and else a name for it."""
        if isinstance(value.expr, _PLAIN) and not value.rolls:
            return value
        self._names.append(name)
        if (count := self._names.count(name)) > 1:
            name += f" {count}"
        self.named.append((name, value))
        return name
