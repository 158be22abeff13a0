"""The local names in reach of a formula."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import count
from typing import Any, NamedTuple

from rulecast.base.names import fold
from rulecast.base.problems import Place, Source
from rulecast.language.model.program import Field
from rulecast.language.model.typed import Expr
from rulecast.language.model.types import CHARACTER, Type, required
from rulecast.source.nodes import Scalar
from rulecast.source.parse.syntax import Syntax


@dataclasses.dataclass(eq=False)
class Binding:
    name: str
    key: str
    type: Type
    place: Place
    kind: str  # input, result, let, outcome (what `as` names), or effect (`bearer` and `giver`)
    field: Field | None = None
    results: dict[str, Binding] = dataclasses.field(default_factory=dict)
    used: bool = False
    value: Expr | None = None  # of a `let`


class Scope:
    def __init__(self, parent: Scope | None = None) -> None:
        self._bindings: dict[str, tuple[Binding, ...]] = dict(parent._bindings) if parent else {}
        self._numbers: Iterator[int] = parent._numbers if parent else count()
        self.owner: Binding | None = parent.owner if parent else None  # whose sheet is in reach by bare name
        self.incomplete: bool = parent.incomplete if parent else False

    def add_fields(self, fields: Iterable[Field], kind: str) -> Scope:
        for field in fields:
            self.add(Binding(field.name, fold(field.name), field.type, field.place, kind, field))
        return self

    def bind(self, name: str, type: Type, place: Place, kind: str = "let") -> Binding:
        return self.add(Binding(name, f"{fold(name)}#{next(self._numbers)}", type, place, kind))

    def add(self, binding: Binding) -> Binding:
        self._bindings[fold(binding.name)] = (binding, *self._bindings.get(fold(binding.name), ()))
        return binding

    def find(self, name: str, source: Source) -> Binding | None:
        """Two house rules may each `let` the same name; each then sees its own."""
        found = self._bindings.get(fold(name))
        if not found:
            return None
        seen_from_here = (one for files in ({source}, source.extends) for one in found if one.place.source in files)
        return next(seen_from_here, found[0])

    def __iter__(self) -> Iterator[Binding]:
        return (bindings[0] for bindings in self._bindings.values())


class FormulaSetting(NamedTuple):
    """How a formula was checked, so that an editor can look into it."""

    scalar: Scalar
    scope: Scope
    check: Callable[[Any, Syntax], Expr] | None  # None for a template


# An editor puts its file's path and a list here, and the checker adds each formula of that file.
watched: ContextVar[tuple[str, list[FormulaSetting]] | None] = ContextVar("watched", default=None)


def formula_scope(takes: tuple[Field, ...]) -> Scope:
    scope = Scope().add_fields(takes, "input")
    scope.owner = next((binding for binding in scope if required(binding.type) is CHARACTER), None)
    return scope
