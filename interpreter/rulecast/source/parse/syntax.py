"""The syntax of a formula. `start` and `end` are offsets into its text."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """As a frozen dataclass. Making thirty real ones would take a ninth of `resolve`'s start-up."""
    names = [name for base in reversed(cls.__mro__) for name in vars(base).get("__annotations__", ())]
    defaults = {name: getattr(cls, name, None) for name in names}

    def fill(self: T, *values: object, **named: object) -> None:
        vars(self).update(defaults)
        vars(self).update(zip(names, values, strict=False), **named)

    def refuse(self: T, name: str, value: object) -> None:
        raise AttributeError(f"a node cannot change: {cls.__name__}.{name}")

    cls.__init__, cls.__setattr__ = fill, refuse  # type: ignore[assignment]
    return cls


@node
class Node:
    start: int
    end: int


@node
class Value(Node):
    value: int | Fraction | str | bool | None


@node
class Name(Node):
    name: str


@node
class Group(Node):
    inner: Syntax


@node
class ListOf(Node):
    items: tuple[Syntax, ...]


@node
class Each(Node):
    item: Syntax
    variable: Name
    over: Syntax
    only: Syntax | None
    by: Syntax | None


@node
class Member(Node):
    of: Syntax
    field: Name


@node
class Index(Node):
    of: Syntax
    keys: tuple[Syntax, ...]


@node
class Call(Node):
    of: Syntax
    arguments: tuple[Syntax, ...]


@node
class Unary(Node):
    operator: str
    operand: Syntax


@node
class Binary(Node):
    operator: str
    left: Syntax
    right: Syntax


@node
class Conditional(Node):
    test: Syntax
    then: Syntax
    otherwise: Syntax


@node
class Modifier(Node):
    kind: str  # kh kl dh dl ! !! e r ro
    comparison: str
    amount: Syntax | None


@node
class Dice(Node):
    count: Syntax | None
    die: str | Syntax | tuple[Syntax, ...]  # `%`, `F` or `66`; a number of sides; or the faces
    modifiers: tuple[Modifier, ...]


Syntax = Value | Name | Group | ListOf | Each | Member | Index | Call | Unary | Binary | Conditional | Dice
