"""Checked formulas and steps: every name is resolved, and every conversion is spelled out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, assert_never

from rulecast.base.problems import Place
from rulecast.language.model.operations import CONVERSIONS, ROLLING, FoldKind, Op
from rulecast.language.model.types import Flow, Type, holds_maps
from rulecast.language.model.values import Marks, Notes, Value
from rulecast.source.nodes import Scalar
from rulecast.source.parse.syntax import Node, node

if TYPE_CHECKING:
    from rulecast.language.model.program import Constant, Field


@node
class _Expr:
    start: int
    end: int
    type: Type


@node
class Literal(_Expr):
    value: Value
    implied: bool = False  # the formula does not spell it out


@node
class Local(_Expr):
    key: str  # tells apart two `let`s of one name
    implied: bool = False  # the character of a bare field's name


@node
class ConstantRead(_Expr):
    constant: Constant


@node
class FieldRead(_Expr):
    of: Expr
    field: Field


@node
class Member(_Expr):
    of: Expr
    field: Field


@node
class Operation(_Expr):
    operator: Op
    operands: tuple[Expr, ...]


class ChoiceKind(Enum):
    IF = auto()
    AND = auto()
    OR = auto()
    UNLESS_NONE = auto()


@node
class Conditional(_Expr):
    """`and`, `or` and the conversion of something that may be none are choices too."""

    kind: ChoiceKind
    test: Expr
    then: Expr
    otherwise: Expr


class DiceRule(NamedTuple):
    kind: str
    comparison: str
    amount: Expr


@node
class Roll(_Expr):
    count: Expr
    die: Expr  # a number of sides, or a list of faces
    rules: tuple[DiceRule, ...]


@node
class Invoke(_Expr):
    formula: Expr
    arguments: tuple[Expr, ...]


@node
class Lookup(_Expr):
    table: Expr
    roll: Expr
    heading: Expr | None


@node
class Fold(_Expr):
    kind: FoldKind
    key: str
    over: Expr
    item: Expr
    only: Expr | None
    by: Expr | None = None


Expr = Literal | Local | ConstantRead | FieldRead | Member | Operation | Conditional | Roll | Invoke | Lookup | Fold


def literal(at: Node | Expr, type: Type, value: Value) -> Expr:
    return Literal(at.start, at.end, type, value)


def operation(at: Node | Expr, type: Type, operator: Op, *operands: Expr) -> Expr:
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
    return isinstance(expr, Roll) or (isinstance(expr, Operation) and expr.operator in ROLLING)


def die_tests(expr: Operation) -> list[tuple[str, Expr]]:
    """Of a `count`, a `keep` or a `reroll`: each sign, with the die on its left, and what is on its right."""
    signs = [one.value for one in expr.operands[1::2] if isinstance(one, Literal)]
    return list(zip(signs, expr.operands[2::2], strict=True))


def needs_kinds(roots: Iterable[Expr]) -> bool:
    return any(operator_of(part) in (Op.REROLL, Op.EACH_DIE) for root in roots for part in walk(root))


def is_implied(expr: Expr) -> bool:
    return isinstance(expr := unconverted(expr), Literal | Local) and expr.implied


def walk(root: Expr) -> Iterator[Expr]:
    waiting: list[Any] = [root]
    while waiting:
        yield (expr := waiting.pop())
        for part in () if type(expr) is Literal else vars(expr).values():
            if isinstance(part, _Expr):
                waiting.append(part)
            elif type(part) is tuple:
                waiting += [item.amount if isinstance(item, DiceRule) else item for item in part]


def shows_key_order(expr: Expr) -> bool:
    """Whether the value of this part can depend on the order of a map's keys."""
    if isinstance(expr, Fold):
        is_ordered = expr.kind in (FoldKind.LIST, FoldKind.POOL) or expr.by is not None
        return is_ordered and operator_of(expr.over) is Op.KEYS
    return operator_of(expr) is Op.TEMPLATE and any(holds_maps(part.type) for part in walk(expr))


def renumbered(expr: Expr, text: str) -> Expr:
    """The same formula, with the whole numbers that stand at the same places in `text`."""
    if isinstance(expr, Literal):
        written = text[expr.start : expr.end]
        is_number = written.removeprefix("-").isdecimal()
        return Literal(expr.start, expr.end, expr.type, int(written), expr.implied) if is_number else expr

    def part(old: Any) -> Any:
        if isinstance(old, DiceRule):
            return old._replace(amount=part(old.amount))
        return renumbered(old, text) if isinstance(old, Expr) else tuple(map(part, old)) if type(old) is tuple else old

    return type(expr)(**{name: part(old) for name, old in vars(expr).items()})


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


class Wording(NamedTuple):
    """What an author says of a step, for the trace and the rulebook."""

    reads: Code | None = None
    by: Code | None = None  # whose dice it rolls


@node
class _Step:
    name: str | None
    notes: Notes
    place: Place
    wording: Wording


@node
class Let(_Step):
    key: str
    label: str
    value: Code


@node
class Set(_Step):
    target: Code  # a Local, a FieldRead, or an ITEM on one of them
    field: Field
    value: Code


@node
class Branch(_Step):
    test: Code
    then: Block
    otherwise: Block


@node
class Require(_Step):
    test: Code
    message: Code | None


@node
class StopIf(_Step):
    test: Code
    message: Code | None


@node
class Do(_Step):
    action: Code
    given: dict[str, Code]  # by folded name
    outcome: dict[str, tuple[str, Type]]  # the key and type of each result that `as` names, by folded name


@node
class Repeat(_Step):
    times: Code
    test: Code | None
    steps: Block


@node
class ForEach(_Step):
    key: str
    over: Code
    steps: Block


@node
class Choose(_Step):
    key: str
    label: str
    over: Code
    by: Code | None
    usually: Code | None


@node
class Group(_Step):
    """Steps that share a name and notes."""

    steps: Block


@node
class Say(_Step):
    text: Code


Step = Let | Set | Branch | Require | StopIf | Do | Repeat | ForEach | Choose | Group | Say
Block = tuple[Step, ...]


def steps_inside(step: Step) -> Block:
    match step:
        case Branch():
            return step.then + step.otherwise
        case Repeat() | ForEach() | Group():
            return step.steps
        case Let() | Set() | Require() | StopIf() | Do() | Choose() | Say():
            return ()
    assert_never(step)


def walk_steps(block: Block) -> Iterator[Step]:
    for step in block:
        yield step
        yield from walk_steps(steps_inside(step))


def codes_of(step: Step) -> list[Code]:
    given = list(step.given.values()) if isinstance(step, Do) else []
    return [part for part in vars(step).values() if isinstance(part, Code)] + given
