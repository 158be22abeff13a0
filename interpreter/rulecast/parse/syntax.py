"""The syntax of a formula. `start` and `end` are offsets into its text."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """A frozen dataclass, without the methods that nodes never use: making those slows start-up."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@node
class Syntax:
    start: int
    end: int


@node
class Value(Syntax):
    value: int | Fraction | str | bool | None


@node
class Name(Syntax):
    name: str


@node
class Group(Syntax):
    inner: Syntax


@node
class ListOf(Syntax):
    items: tuple[Syntax, ...]


@node
class Each(Syntax):
    item: Syntax
    variable: Name
    over: Syntax
    only: Syntax | None


@node
class Member(Syntax):
    of: Syntax
    field: Name


@node
class Index(Syntax):
    of: Syntax
    keys: tuple[Syntax, ...]


@node
class Call(Syntax):
    of: Syntax
    arguments: tuple[Syntax, ...]


@node
class Unary(Syntax):
    operator: str
    operand: Syntax


@node
class Binary(Syntax):
    operator: str
    left: Syntax
    right: Syntax


@node
class Conditional(Syntax):
    test: Syntax
    then: Syntax
    otherwise: Syntax


@node
class Modifier(Syntax):
    kind: str  # kh kl dh dl ! !! e r ro
    comparison: str
    amount: Syntax | None


@node
class Dice(Syntax):
    count: Syntax | None
    die: str | Syntax | tuple[Syntax, ...]  # `%`, `F` or `66`; a number of sides; or the faces
    modifiers: tuple[Modifier, ...]
