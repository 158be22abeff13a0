"""The syntax of a formula. `start` and `end` are offsets into its text."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, eq=False)
class Spanned:
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Value(Spanned):
    value: int | Fraction | str | bool | None


@dataclass(frozen=True, eq=False)
class Name(Spanned):
    name: str


@dataclass(frozen=True, eq=False)
class Bracketed(Spanned):
    inner: Syntax


@dataclass(frozen=True, eq=False)
class ListOf(Spanned):
    items: tuple[Syntax, ...]


@dataclass(frozen=True, eq=False)
class Comprehension(Spanned):
    item: Syntax
    variable: Name
    over: Syntax
    only: Syntax | None
    by: Syntax | None


@dataclass(frozen=True, eq=False)
class Dotted(Spanned):
    of: Syntax
    field: Name


@dataclass(frozen=True, eq=False)
class Index(Spanned):
    of: Syntax
    keys: tuple[Syntax, ...]


@dataclass(frozen=True, eq=False)
class Call(Spanned):
    of: Syntax
    arguments: tuple[Syntax, ...]


@dataclass(frozen=True, eq=False)
class Unary(Spanned):
    operator: str
    operand: Syntax


@dataclass(frozen=True, eq=False)
class Binary(Spanned):
    operator: str
    left: Syntax
    right: Syntax


@dataclass(frozen=True, eq=False)
class IfElse(Spanned):
    test: Syntax
    then: Syntax
    otherwise: Syntax


@dataclass(frozen=True, eq=False)
class Modifier(Spanned):
    kind: str  # kh kl dh dl ! !! e r ro
    comparison: str
    amount: Syntax | None


@dataclass(frozen=True, eq=False)
class DiceTerm(Spanned):
    count: Syntax | None
    die: str | Syntax | tuple[Syntax, ...]  # `%`, `F` or `66`; a number of sides; or the faces
    modifiers: tuple[Modifier, ...]


Syntax = Value | Name | Bracketed | ListOf | Comprehension | Dotted | Index | Call | Unary | Binary | IfElse | DiceTerm


def unbracketed(node: Syntax) -> Syntax:
    while isinstance(node, Bracketed):
        node = node.inner
    return node
