"""Checked formulas and steps: every name is resolved, and every conversion is spelled out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rulecast.base.names import Names
from rulecast.base.problems import Place
from rulecast.language.model.operations import CONVERSIONS, ROLLING, FoldKind, Op
from rulecast.language.model.types import UNKNOWN, Flow, Type, candidates, holds_maps
from rulecast.language.model.values import Marks, Notes, Value
from rulecast.source.nodes import Scalar
from rulecast.source.parse.syntax import Spanned

if TYPE_CHECKING:  # a formula reads fields, and a field holds formulas
    from rulecast.language.model.program import Constant, Effect, Field


@dataclass(frozen=True, eq=False)
class _Expr:
    start: int
    end: int
    type: Type

    @property
    def children(self) -> tuple[Expr, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Literal(_Expr):
    value: Value
    implied: bool = False  # the formula does not spell it out


@dataclass(frozen=True, eq=False)
class Local(_Expr):
    key: str  # tells apart two `let`s of one name
    implied: bool = False  # the character of a bare field's name


@dataclass(frozen=True, eq=False)
class ConstantRead(_Expr):
    constant: Constant


@dataclass(frozen=True, eq=False)
class _Read(_Expr):
    of: Expr
    field: Field

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.of,)


class FieldRead(_Read):
    """Of a character."""


class Member(_Read):
    """Of a record, an entry or a row."""


@dataclass(frozen=True, eq=False)
class Operation(_Expr):
    operator: Op
    operands: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.operands


class ChoiceKind(Enum):
    IF = auto()
    AND = auto()
    OR = auto()
    UNLESS_NONE = auto()


@dataclass(frozen=True, eq=False)
class Conditional(_Expr):
    """`and`, `or` and the conversion of something that may be none are choices too."""

    kind: ChoiceKind
    test: Expr
    then: Expr
    otherwise: Expr

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.test, self.then, self.otherwise


class DiceRule(NamedTuple):
    kind: str
    comparison: str
    amount: Expr


@dataclass(frozen=True, eq=False)
class DiceRoll(_Expr):
    count: Expr
    die: Expr  # a number of sides, or a list of faces
    rules: tuple[DiceRule, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.count, self.die, *(rule.amount for rule in self.rules)


@dataclass(frozen=True, eq=False)
class Invoke(_Expr):
    formula: Expr
    arguments: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.formula, *self.arguments


@dataclass(frozen=True, eq=False)
class Lookup(_Expr):
    table: Expr
    roll: Expr
    heading: Expr | None

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.table, self.roll, *filter(None, [self.heading])


@dataclass(frozen=True, eq=False)
class Fold(_Expr):
    kind: FoldKind
    key: str
    over: Expr
    item: Expr
    only: Expr | None
    by: Expr | None = None

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.over, self.item, *filter(None, [self.only, self.by])


Expr = Literal | Local | ConstantRead | FieldRead | Member | Operation | Conditional | DiceRoll | Invoke | Lookup | Fold


def literal(at: Spanned | Expr, type: Type, value: Value) -> Expr:
    return Literal(at.start, at.end, type, value)


def operation(at: Spanned | Expr, type: Type, operator: Op, *operands: Expr) -> Expr:
    return Operation(at.start, at.end, type, operator, operands)


def operator_of(expr: Expr) -> Op | None:
    return expr.operator if isinstance(expr, Operation) else None


def unconverted(expr: Expr, conversions: frozenset[Op] = CONVERSIONS) -> Expr:
    """Without the conversions that the checker put around it."""
    while isinstance(expr, Operation) and expr.operator in conversions:
        expr = expr.operands[0]
    return expr


def rolls(expr: Expr) -> bool:
    """Whether this part itself rolls dice."""
    return isinstance(expr, DiceRoll) or (isinstance(expr, Operation) and expr.operator in ROLLING)


def may_roll(root: Expr) -> bool:
    """Whether any part of it rolls dice, or calls a formula that might."""
    return any(rolls(part) or isinstance(part, Invoke) for part in walk(root))


def stands_alone(root: Expr) -> bool:
    """Whether it is sound and leans on no other rule, so that its range can be told while those have faults."""
    plain = Literal | ConstantRead | Operation | DiceRoll
    return all(isinstance(one, plain) and one.type is not UNKNOWN for one in walk(root))


def die_tests(expr: Operation) -> list[tuple[str, Expr]]:
    """Of a `count`, a `keep` or a `reroll`: each sign, with the die on its left, and what is on its right."""
    signs = [one.value for one in expr.operands[1::2] if isinstance(one, Literal)]
    return list(zip(signs, expr.operands[2::2], strict=True))


NEED_KINDS = frozenset({Op.REROLL, Op.EACH_DIE})  # they can tell which kind of die shows a face


def needs_kinds(roots: Iterable[Expr]) -> bool:
    return any(operator_of(part) in NEED_KINDS for root in roots for part in walk(root))


def is_implied(expr: Expr) -> bool:
    return isinstance(expr := unconverted(expr), Literal | Local) and expr.implied


def walk(root: Expr) -> Iterator[Expr]:
    waiting = [root]
    while waiting:
        yield (expr := waiting.pop())
        waiting += expr.children


def shows_key_order(expr: Expr) -> bool:
    """Whether the value of this part can depend on the order of a map's keys."""
    if isinstance(expr, Fold):
        is_ordered = expr.kind in (FoldKind.LIST, FoldKind.POOL) or expr.by is not None
        return is_ordered and operator_of(expr.over) is Op.KEYS
    return operator_of(expr) is Op.TEMPLATE and any(holds_maps(part.type) for part in walk(expr))


class Code(NamedTuple):
    """A checked formula, and the scalar that it was written in."""

    scalar: Scalar
    root: Expr
    marks: Marks = ()
    flows: tuple[Flow, ...] = ()  # of one that was checked after the ruleset: the rules that it hands on

    @property
    def text(self) -> str:
        return self.scalar.text

    def place(self, expr: Expr) -> Place:
        return self.scalar.place_of(expr.start, expr.end)


def unchecked(scalar: Scalar) -> Code:
    """Stands for a formula that is yet to be checked, or that could not be."""
    return Code(scalar, Literal(0, 0, UNKNOWN, None))


class Wording(NamedTuple):
    """What an author says of a step, for the trace and the rulebook."""

    reads: Code | None = None
    by: Code | None = None  # whose dice it rolls
    is_silent: bool = False  # no author wrote it: its own formulas are an effect's machinery, and are never told


Head = tuple[str | None, Notes, Place, Wording]  # what every step starts with


@dataclass(frozen=True, eq=False)
class _Step:
    name: str | None
    notes: Notes
    place: Place
    wording: Wording
    once: bool = field(default=False, kw_only=True)  # it is skipped while it is itself under way

    @property
    def codes(self) -> tuple[Code, ...]:
        """Its own formulas, in the order of its fields, and without its wording."""
        return tuple(part for part in vars(self).values() if type(part) is Code)

    @cached_property
    def children(self) -> Block:
        return tuple(step for part in vars(self).values() if type(part) is tuple for step in part)


@dataclass(frozen=True, eq=False)
class Let(_Step):
    key: str
    label: str
    value: Code
    is_variable: bool = False  # machinery sets it later


@dataclass(frozen=True, eq=False)
class Set(_Step):
    target: Code  # a Local, a FieldRead, or an ITEM on one of them
    field: Field
    value: Code
    is_last: bool = True  # of the values in one `set`: fields follow their bounds once all are set


@dataclass(frozen=True, eq=False)
class Branch(_Step):
    test: Code
    then: Block
    otherwise: Block


@dataclass(frozen=True, eq=False)
class Require(_Step):
    test: Code
    message: Code | None


@dataclass(frozen=True, eq=False)
class StopIf(_Step):
    test: Code
    message: Code | None


@dataclass(frozen=True, eq=False)
class Do(_Step):
    action: Code
    given: Names[Code]  # by folded name
    outcome: Names[tuple[str, Type]]  # the key and type of each result that `as` names, by folded name

    @property
    def codes(self) -> tuple[Code, ...]:
        return self.action, *self.given.values()

    @property
    def callees(self) -> list[Value]:
        return candidates(self.action.root.type)


@dataclass(frozen=True, eq=False)
class Repeat(_Step):
    times: Code
    test: Code | None
    steps: Block


@dataclass(frozen=True, eq=False)
class ForEach(_Step):
    key: str
    over: Code
    steps: Block


@dataclass(frozen=True, eq=False)
class Choose(_Step):
    key: str
    label: str
    over: Code
    by: Code | None
    usually: Code | None


@dataclass(frozen=True, eq=False)
class Group(_Step):
    """Steps that share a name and notes."""

    steps: Block


@dataclass(frozen=True, eq=False)
class Say(_Step):
    text: Code


@dataclass(frozen=True, eq=False)
class Guarded(Branch):
    """Steps that an effect brings. Those that they stand instead of are `otherwise`."""

    effect: Effect


@dataclass(frozen=True, eq=False)
class _EffectChange(Group):
    """Its steps are the machinery."""

    effect: Effect | None  # None if `which` is only known in play, or a house rule has removed it
    which: Code
    who: Code
    lasts: Code | None

    @property
    def codes(self) -> tuple[Code, ...]:
        return ()  # its steps hold them


class Give(_EffectChange):
    pass


class Lift(_EffectChange):
    pass


Step = Let | Set | Branch | Require | StopIf | Do | Repeat | ForEach | Choose | Group | Say
Block = tuple[Step, ...]


def walk_steps(block: Block) -> Iterator[Step]:
    for step in block:
        yield step
        yield from walk_steps(step.children)


def may_stop(block: Block) -> bool:
    return any(isinstance(step, StopIf) for step in walk_steps(block))
