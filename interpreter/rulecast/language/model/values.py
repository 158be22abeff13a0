"""The values that rules compute with, beyond Python's numbers, booleans, text and tuples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from rulecast.base.names import spoken
from rulecast.source.nodes import Node, Scalar

if TYPE_CHECKING:  # a record knows its type, and a catalog's type lists its entries
    from rulecast.language.model.types import Catalog, RecordType

Value = Any


class Absent(Enum):
    MISSING = "missing"  # a field with no default
    BROKEN = "broken"  # a value whose problem was reported


MISSING, BROKEN = Absent.MISSING, Absent.BROKEN


class Mark(NamedTuple):
    """Something that a result rests on: a guess, or a value from a house rule."""

    kind: Literal["assumed", "house rule"]
    subject: str
    text: str
    file: str
    line: int


Marks = tuple[Mark, ...]


class Notes(NamedTuple):
    about: str | None = None
    source: str | None = None
    marks: Marks = ()
    label: str | None = None
    hidden: bool = False

    def as_written(self) -> dict[str, str | bool]:
        notes = {"about": self.about, "source": self.source, "assumed": self.assumed, "label": self.label}
        given: dict[str, str | bool] = {key: value for key, value in notes.items() if value}
        return given | {"hidden": True} if self.hidden else given

    def called(self, name: str) -> str:
        """The words for the thing of this name."""
        return self.label or spoken(name)

    def marked(self, more: Marks) -> Notes:
        return self._replace(marks=self.marks + more)

    @property
    def assumed(self) -> str | None:
        return next((mark.text for mark in self.marks if mark.kind == "assumed"), None)


NO_NOTES = Notes()


class Word(str):
    """A member of a choice."""

    __slots__ = ()


class CharacterId(str):
    """A character, by its name in the scene."""

    __slots__ = ()


Change = tuple[CharacterId, str, Value, Value]  # a field, as it was and as it is


class BorneEffect(Word):
    """An effect as someone bears it. Without `lasts`, it lasts as it usually does; without `giver`, it is their own."""

    lasts: int | None = None
    giver: CharacterId | None = None

    @classmethod
    def of(cls, name: str, lasts: int | None, giver: CharacterId | None) -> BorneEffect:
        borne = cls(name)
        borne.lasts, borne.giver = lasts, giver
        return borne


class Pool(tuple[int, ...]):
    """Dice that were put away in a field, a result or a list, highest first."""

    __slots__ = ()


class NamedDie(tuple[int, ...]):
    """A die of symbols, as the positions of its faces. One that was read from a stored face has no name."""

    name: str
    symbols: tuple[tuple[str, ...], ...]

    def __new__(cls, name: str, symbols: tuple[tuple[str, ...], ...]) -> NamedDie:
        die = super().__new__(cls, range(1, len(symbols) + 1))
        die.name, die.symbols = name, symbols
        return die

    def __reduce__(self) -> tuple[Any, ...]:
        return NamedDie, (self.name, self.symbols)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, NamedDie) and vars(self) == vars(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)


Kind = Sequence[int] | None  # all the faces of a die, if they are known
Die = tuple[int, Kind]


class RolledPool(Pool):
    """A pool that remembers each die's kind, in the order of rolling. Only rules that can tell get one."""

    dice: tuple[Die, ...]

    def __new__(cls, dice: Iterable[Die]) -> RolledPool:
        dice = tuple(dice)
        pool = super().__new__(cls, sorted([face for face, _ in dice], reverse=True))
        pool.dice = dice
        return pool

    def __reduce__(self) -> tuple[Any, ...]:
        return RolledPool, (self.dice,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RolledPool) and self.dice == other.dice

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    @property
    def has_symbols(self) -> bool:
        return any(isinstance(kind, NamedDie) for _, kind in self.dice)

    @property
    def faces(self) -> list[int | tuple[str, ...]]:
        return [kind.symbols[face - 1] if isinstance(kind, NamedDie) else face for face, kind in self.dice]


def dice_of(pool: Sequence[int]) -> Sequence[Die]:
    return pool.dice if isinstance(pool, RolledPool) else [(face, None) for face in pool]


@dataclass(frozen=True, eq=False, repr=False)
class Map:
    """An immutable mapping. `marks` holds, by key, what reading that value rests on.

    Python's `==` on values is sameness: nothing that play or a report can see tells the two apart, so states that hold
    them may be merged. The language's own `==` is `equal`.
    """

    values: Mapping[Any, Value] = field(default_factory=dict)
    marks: Mapping[Any, Marks] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vars(self).update(values=MappingProxyType(self.values), marks=MappingProxyType(self.marks))

    def _all_of_it(self) -> tuple[object, ...]:
        return list(self.values.items()), self.marks

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Map) and type(other) is type(self) and self._all_of_it() == other._all_of_it()
        )

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self.values.items()))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "values": dict(self.values), "marks": dict(self.marks)}
        state.pop("_hash", None)  # text hashes differently in another process
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record(Map):
    """Values by field: a record, or a table's row."""

    type: RecordType
    notes: Notes = NO_NOTES

    def _all_of_it(self) -> tuple[object, ...]:
        return self.values, self.marks, self.type, self.notes.marks


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Entry(Record):
    """A catalog's entry. It equals only itself."""

    type: Catalog
    name: str
    key: Scalar
    written: Node  # without what it takes from the entry that it is `like`

    @property
    def title(self) -> str:
        return self.key.text

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__


def equal(first: Value, second: Value) -> bool:
    """The language's `==`, which ignores the order of keys, and notes."""
    if isinstance(first, Map) and isinstance(second, Map) and Entry not in (type(first), type(second)):
        ours, theirs = first.values, second.values
        return ours.keys() == theirs.keys() and all(equal(value, theirs[key]) for key, value in ours.items())
    if type(first) is tuple and type(second) is tuple and first != second:
        return len(first) == len(second) and all(map(equal, first, second))
    if isinstance(first, Pool) and isinstance(second, Pool):
        return tuple(first) == tuple(second)
    return bool(first == second)


def characters_in(value: Value) -> list[CharacterId]:
    if isinstance(value, CharacterId):
        return [value]
    items = value.values.values() if type(value) is Map else value if isinstance(value, tuple) else ()
    return [who for item in items for who in characters_in(item)]
