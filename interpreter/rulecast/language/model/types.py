"""The types of the language, and which fits which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from rulecast.base.english import article
from rulecast.base.names import Names
from rulecast.language.model.frozen import complete
from rulecast.language.model.values import NO_NOTES, Entry, Notes, Value, Word
from rulecast.source.nodes import Mapping

if TYPE_CHECKING:  # a record's type lists its fields, and each field has a type
    from rulecast.language.model.program import Field


class Simple(Enum):
    INT = "int"
    NUMBER = "number"
    BOOL = "bool"
    TEXT = "text"
    CHARACTER = "character"
    POOL = "pool"
    NONE = "none"
    NOTHING = "nothing"  # what an empty list holds
    UNKNOWN = "unknown"  # of something whose problem was reported; it fits everywhere

    def __str__(self) -> str:
        return self.value


INT, NUMBER, BOOL, TEXT, CHARACTER, POOL, NONE, NOTHING, UNKNOWN = Simple


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    name: str
    members: Names[Word] = field(default_factory=Names)
    incomplete: bool = False

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, repr=False)
class RecordType:
    name: str
    fields: Names[Field] = field(default_factory=Names)
    incomplete: bool = False
    loose: bool = False  # a row of a table that is only known in play

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False, repr=False)
class Catalog(RecordType):
    members: Names[Entry] = field(default_factory=Names)
    notes: Notes = NO_NOTES

    @cached_property
    def heirs(self) -> dict[Entry, list[Entry]]:
        """The entries that are `like` each one."""
        found: dict[Entry, list[Entry]] = {}
        for entry in self.members.values():
            if isinstance(entry.written, Mapping) and (parent := self.members.find(entry.written.text("like") or "")):
                found.setdefault(parent, []).append(entry)
        return found


@dataclass(frozen=True, eq=False)
class ListType:
    item: Type

    def __str__(self) -> str:
        return f"list of {self.item}"


class DeckType(ListType):
    """A list that is kept in the order of its cards' type."""

    def __str__(self) -> str:
        return f"deck of {self.item}"

    def ordered(self, cards: Iterable[Value]) -> tuple[Value, ...]:
        if not isinstance(self.item, Choice | Catalog):
            return tuple(sorted(cards))
        order = {card: at for at, card in enumerate(self.item.members.values())}
        return tuple(sorted(cards, key=order.__getitem__))


@dataclass(frozen=True, eq=False)
class MapType:
    key: Type
    item: Type

    def __str__(self) -> str:
        return f"map of {self.key} to {self.item}"


@dataclass(frozen=True, eq=False)
class Maybe:
    item: Type

    def __str__(self) -> str:
        return f"{self.item} or none"


RuleKind = Literal["formula", "template", "action", "table"]


@dataclass(frozen=True, eq=False, repr=False)
class RuleType:
    """The type of a field that holds a rule. It knows which rules can end up there."""

    kind: RuleKind
    takes: tuple[Field, ...] = ()
    returns: Type = INT
    members: tuple[Value, ...] = ()
    fed_by: tuple[RuleType, ...] = ()

    def __str__(self) -> str:
        return self.kind

    def sources(self, flows: Sequence[Flow] = ()) -> Iterator[RuleType]:
        """This type, and all whose rules can be handed on to it, by the ruleset or by these other flows."""
        seen, waiting, later = {self}, [self], [*flows, *(_flows_apart.get() or ())]
        while waiting:
            yield (current := waiting.pop())
            feeding = dict.fromkeys([*current.fed_by, *(source for source, target in later if target is current)])
            waiting += [source for source in feeding if source not in seen]
            seen.update(feeding)

    def candidates(self) -> list[Value]:
        return list(dict.fromkeys(member for source in self.sources() for member in source.members))


Type = Simple | Choice | RecordType | ListType | MapType | Maybe | RuleType
Flow = tuple[RuleType, RuleType]  # from, to
_flows_apart: ContextVar[list[Flow] | None] = ContextVar("flows_apart", default=None)
_HOLDERS = (ListType, MapType, Maybe)


def required(type: Type) -> Type:
    return type.item if isinstance(type, Maybe) else type


def optional(type: Type) -> Type:
    return type if isinstance(type, Maybe) or type in (NONE, UNKNOWN) else Maybe(type)


def innermost(type: Type) -> Type:
    while isinstance(type, _HOLDERS):
        type = type.item
    return type


def candidates(type: Type) -> list[Value]:
    """The rules that a value of this type can be."""
    return type.candidates() if isinstance(type, RuleType) else []


def holds_maps(type: Type) -> bool:
    while isinstance(type, ListType | Maybe):
        type = type.item
    return isinstance(type, MapType | RecordType) and not isinstance(type, Catalog)


def hides_differences(type: Type) -> bool:
    """Whether two values can differ in a way that the language's `==` ignores."""
    return holds_maps(type) or innermost(type) is POOL


def is_numeric(type: Type) -> bool:
    return type is INT or type is NUMBER or type is POOL


def is_rule(type: Type | None, kind: RuleKind) -> bool:
    return type is not None and isinstance(inner := required(type), RuleType) and inner.kind == kind


def fits(actual: Type, wanted: Type) -> bool:
    """Whether a value of one type can stand, as it is, where the other is wanted."""
    if actual is wanted or actual in (UNKNOWN, NOTHING) or wanted is UNKNOWN or (actual is INT and wanted is NUMBER):
        return True
    match actual, wanted:
        case _, Maybe():
            return actual is NONE or fits(required(actual), wanted.item)
        case ListType(), ListType():
            return fits(actual.item, wanted.item) and (isinstance(actual, DeckType) or not isinstance(wanted, DeckType))
        case MapType(), MapType():
            return fits(actual.key, wanted.key) and fits(actual.item, wanted.item)
        case RuleType(), RuleType():
            return (
                actual.kind == wanted.kind
                and fits(actual.returns, wanted.returns)
                and len(actual.takes) == len(wanted.takes)
                and all(fits(theirs.type, ours.type) for ours, theirs in zip(actual.takes, wanted.takes, strict=True))
            )
    return False


@contextmanager
def flows_kept_apart() -> Iterator[list[Flow]]:
    """For checking a formula against a loaded ruleset, which must not change."""
    flows: list[Flow] = []
    token = _flows_apart.set(flows)
    try:
        yield flows
    finally:
        _flows_apart.reset(token)


def flow(actual: Type, wanted: Type) -> None:
    """Record that the rules in one place can be handed on to another."""
    source, target = innermost(actual), innermost(wanted)
    if isinstance(source, RuleType) and isinstance(target, RuleType) and source is not target:
        if (apart := _flows_apart.get()) is None:
            complete(target, fed_by=(*target.fed_by, source))
        else:
            apart.append((source, target))
        flow(source.returns, target.returns)
        for ours, theirs in zip(source.takes, target.takes, strict=False):
            flow(theirs.type, ours.type)


def common(first: Type, second: Type) -> Type | None:
    """The type that holds values of both, if there is one."""
    if first is second:
        return first
    if UNKNOWN in (first, second):
        return UNKNOWN
    if NOTHING in (first, second):
        return first if second is NOTHING else second
    if NONE in (first, second):
        return optional(first if second is NONE else second)
    if isinstance(first, Maybe) or isinstance(second, Maybe):
        inner = common(required(first), required(second))
        return inner and Maybe(inner)
    if is_numeric(first) and is_numeric(second):
        return NUMBER if NUMBER in (first, second) else INT
    if isinstance(first, ListType) and isinstance(second, ListType):
        item = common(first.item, second.item)
        return ListType(item) if item and fits(first.item, item) and fits(second.item, item) else None
    if isinstance(first, RuleType) and fits(second, first):
        both = RuleType(first.kind, first.takes, first.returns)
        flow(first, both)
        flow(second, both)
        return both
    return first if fits(second, first) else second if fits(first, second) else None


_DESCRIPTIONS = {
    INT: "a whole number",
    NUMBER: "a number",
    BOOL: "true or false",
    TEXT: "text",
    POOL: "a pool of dice",
    NONE: "none",
}


def described(type: Type) -> str:
    if isinstance(type, Maybe):
        return f"{described(type.item)}, or none"
    if isinstance(type, Simple) and type in _DESCRIPTIONS:
        return _DESCRIPTIONS[type]
    if isinstance(type, Choice | Catalog):
        return f"one of `{type}`"
    return f"{article(str(type))} {type}"
