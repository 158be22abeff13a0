"""Looks through calls, so that a formula which takes values can be told in place."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, Op
from rulecast.language.model.program import Constant, FormulaRule
from rulecast.language.model.typed import ChoiceKind, Code, Expr
from rulecast.language.model.uses import reachable, used_by

_SILENT = CONVERSIONS - {Op.TO_INT}
_MOST_CALLS = 40  # in one step; the rest go by name
_SMALL = 8  # parts, in a hidden field's formula; a longer one is a term
_PLAIN = (typed.Literal, typed.Local, typed.ConstantRead, typed.FieldRead, typed.Member)


@dataclass(frozen=True, eq=False)
class Part:
    """A part of a formula. `scope` has, by key, what each local is called, or the part that stands in for it."""

    expr: Expr
    code: Code
    scope: Mapping[str, Part | str]
    called: str = ""  # the formula whose whole body it is

    @classmethod
    def whole(cls, code: Code, scope: Mapping[str, Part | str]) -> Part:
        return cls(code.root, code, scope)

    def at(self, expr: Expr) -> Part:
        return Part(expr, self.code, self.scope)

    @property
    def name(self) -> str:
        """Of a local."""
        assert isinstance(self.expr, typed.Local)
        key, written = self.expr.key, "" if self.expr.implied else self.code.text[self.expr.start : self.expr.end]
        if not isinstance(name := self.scope.get(key), str):
            name = spoken(written.replace(".", "’s ") or key.partition("#")[0])
        return "item" if key == "#item" else "character" if name in ("self", "who") else name

    @property
    def is_zero(self) -> bool:
        return isinstance(self.expr, typed.Literal) and self.expr.type is t.INT and self.expr.value == 0

    @property
    def rolls(self) -> bool:
        for one in typed.walk(self.expr):
            bound = self.scope.get(one.key) if isinstance(one, typed.Local) else None
            called = reachable(one.type) if isinstance(one.type, t.RuleType) and one.type.kind == "formula" else []
            calls_dice = any(used is None for rule in called for used, _ in used_by(rule))
            if typed.rolls(one) or calls_dice or (isinstance(bound, Part) and bound.rolls):
                return True
        return False


def is_a_term(formula: FormulaRule) -> bool:
    """Whether it has a name of its own in the rules, as a value that is about one character, or nobody."""
    takes = [one.type for one in formula.takes]
    return takes in ([], [t.CHARACTER]) and formula.returns is not t.BOOL and not formula.notes.hidden


class Inliner:
    def __init__(self) -> None:
        self.used: list[FormulaRule | Constant] = []  # those that are told in place
        self.named: list[tuple[str, Part]] = []  # values that must be given a name before they are used
        self._names: list[str] = []
        self._calls: dict[tuple[int, int], tuple[Part, Part]] = {}

    def opened(self, part: Part) -> Part:
        """What it comes to, past conversions, arguments, calls and tests that are settled."""
        while True:
            expr = typed.unconverted(part.expr, _SILENT)
            if isinstance(expr, typed.Local) and isinstance(bound := part.scope.get(expr.key), Part):
                part = bound
            elif isinstance(expr, typed.Conditional) and (branch := self._settled(part, expr)):
                part = part.at(branch)
            elif body := self._body(part, expr):
                part = body
            else:
                return Part(expr, part.code, part.scope, part.called)

    def _settled(self, part: Part, expr: typed.Conditional) -> Expr | None:
        if expr.kind is ChoiceKind.UNLESS_NONE:
            return expr.otherwise
        test = self.opened(part.at(expr.test))
        if isinstance(flag := test.expr, typed.ConstantRead):
            self.used.append(flag.constant)
            return expr.then if flag.constant.value else expr.otherwise
        if isinstance(flag, typed.Operation) and flag.operator in (Op.EQUAL, Op.UNEQUAL):
            left, right = (self.opened(test.at(one)).expr for one in flag.operands)
            if isinstance(left, typed.Literal) and isinstance(right, typed.Literal):
                return expr.then if (left.value == right.value) == (flag.operator is Op.EQUAL) else expr.otherwise
        return (expr.then if flag.value else expr.otherwise) if isinstance(flag, typed.Literal) else None

    def _body(self, part: Part, expr: Expr) -> Part | None:
        arguments: tuple[Expr, ...]
        if isinstance(expr, typed.FieldRead) and expr.field.derived and expr.field.notes.hidden:
            if len(list(typed.walk(expr.field.derived.body.root))) > _SMALL:
                return None
            formula, arguments = expr.field.derived, (expr.of,)
        elif isinstance(expr, typed.Invoke) and isinstance(callee := expr.formula, typed.Literal):
            formula, arguments = callee.value, expr.arguments
            if is_a_term(formula):
                return None
        else:
            return None
        if (key := (id(expr), id(part.scope))) not in self._calls and len(self._calls) < _MOST_CALLS:
            self.used.append(formula)
            read = [one.key for one in typed.walk(formula.body.root) if isinstance(one, typed.Local)]
            scope = {
                field.key: self.bound(field.label, part.at(one)) if read.count(field.key) > 1 else part.at(one)
                for field, one in zip(formula.takes, arguments, strict=True)
            }
            self._calls[key] = part, Part(formula.body.root, formula.body, scope, formula.notes.called(formula.name))
        return self._calls[key][1] if key in self._calls else None

    def bound(self, name: str, value: Part) -> Part | str:
        """For a value that is read more than once: itself if it is plain, and else a name for it."""
        if isinstance(self.opened(value).expr, _PLAIN) and not value.rolls:
            return value
        self._names.append(name)
        name += f" {count}" if (count := self._names.count(name)) > 1 else ""
        self.named.append((name, value))
        return name
