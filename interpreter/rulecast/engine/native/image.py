"""Python's values as a module's memory, and back. `kernel/machine.py` has the layout."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Facts
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.kernel import machine as m
from rulecast.engine.native.kernel.machine import DATA, LARGEST, WORD
from rulecast.language.model import types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, FormulaRule, Row, Table
from rulecast.language.model.values import (
    MISSING,
    CharacterId,
    Entry,
    Map,
    Mark,
    NamedDie,
    Pool,
    Record,
    RolledPool,
    Value,
)
from rulecast.language.semantics import operators
from rulecast.language.semantics.dice import Cards, Dice, Test
from rulecast.language.semantics.pools import DIE, SET, DieTest, Symbol

LONG_NUMBER = "a number has more than 15 digits"
_LISTS = (tuple, list, frozenset, Cards, Dice, Test, DieTest)
_OUTCOMES = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}  # that pass: a bit each for below, at and above


class Column(NamedTuple):
    """A word that every atom has. For those of this type, it starts as `read(atom, facts)`; for the rest, as 0."""

    offset: int
    of: Any
    read: Callable[[Any, Facts], Value]


def _span(low: float, high: float, value: Value) -> tuple[Value, ...]:
    return int(max(low, -LARGEST)), int(min(high, LARGEST)), value


def _spans(table: Table) -> list[Value]:
    return sorted((_span(*span, row) for row in table.rows for span in row.spans), key=lambda span: span[0])


def _headings(table: Table) -> list[Value]:
    if isinstance(table.across, t.Choice):
        return [(one, one, at) for at, one in enumerate(table.across.members.values())]
    return [_span(*span, at) for at, heading in enumerate(table.across or ()) for span in heading] or [(None, None, 0)]


def _content(record: Record) -> Value:
    """What `==` looks at. Other atoms equal only themselves."""
    return 0 if type(record) is Entry else [record.values[name] for name in sorted(record.values)]


_ATTRIBUTES: dict[str, tuple[Any, Callable[[Any], Value]]] = {
    "spans": (Table, _spans),
    "headings": (Table, _headings),
    "cells": (Row, lambda row: row.cells),
    "content": (Record, _content),
    "letters": ((str, Record, FormulaRule, ActionRule, Table), lambda atom: len(in_words(atom))),
    "is_character": (CharacterId, lambda _: True),
    "outcomes": (str, lambda sign: _OUTCOMES.get(sign, 0)),
    "symbols": (NamedDie, lambda die: [[*map(str, face)] for face in die.symbols]),
    "shows_symbols": (NamedDie, lambda die: any(die.symbols)),
    "is_named": (NamedDie, lambda die: bool(die.name)),
}


def attribute(name: str) -> tuple[Any, Callable[[Any, Facts], Value]]:
    """Which atoms have what the kernel calls so, and how it is read."""
    of, read = _ATTRIBUTES.get(name, (m.Struct, lambda struct: getattr(struct, name, 0)))
    return of, lambda atom, _: read(atom)


def are_marks(value: Value) -> bool:
    return type(value) is tuple and bool(value) and type(value[0]) is Mark


def identity(value: Value) -> object:
    """The same for values that are one atom."""
    return (type(value), value) if isinstance(value, str | NamedDie) or are_marks(value) else id(value)


class Image:
    """What memory holds before play. The same constants always get the same addresses."""

    def __init__(self, columns: Mapping[Hashable, Column], constants: Iterable[Value]) -> None:
        self.columns = columns
        self.words: list[int] = []
        self.atoms: dict[int, Value] = {}
        self._known: dict[object, int] = {}
        self._unfilled: list[int] = []
        self.constants = list(map(self.encode, constants))

    @property
    def end(self) -> int:
        return DATA + WORD * len(self.words)

    def cell(self, atom: Value, column: Hashable) -> int:
        """Its address, or 0 if the module has no use for it."""
        return (self.encode(atom) & m.ADDRESS) + self.columns[column].offset if column in self.columns else 0

    def encode(self, value: Value) -> int:
        if isinstance(value, int):
            if abs(value) > LARGEST:
                raise NotCompiled(LONG_NUMBER)
            return int(value)
        if value is None or value is MISSING:
            return m.NONE if value is None else m.MISSING
        kind = type(value)
        if kind in _LISTS and not are_marks(value):
            return self._run(m.LIST, value)
        if kind is Fraction:
            over, under = value.as_integer_ratio()
            return self.encode(over) if under == 1 else self._run(m.FRACTION, (over, under))
        if kind is range or kind is Symbol:
            return len(value) if kind is range else self._atom(str(value.name))
        if kind is RolledPool or kind is Pool:
            return self._run(m.ROLLED, value.dice) if kind is RolledPool else self._run(m.POOL, value)
        if kind is Map:
            return self._run(m.MAP, [(key, item, value.marks.get(key, ())) for key, item in value.values.items()])
        if kind is Record and value.type in (SET, DIE):
            return self._run(m.PAIR, [*value.values.values(), value.type])
        return self._atom(value)

    def _run(self, tag: int, items: Iterable[Value]) -> int:
        words = list(map(self.encode, items))
        address = self.end if words else 0
        self.words += words
        return tag | len(words) << 32 | address

    def _atom(self, value: Value) -> int:
        if (key := identity(value)) not in self._known:
            word = self._known[key] = m.ATOM | self.end
            self.atoms[word] = value
            self.words += [0] * max(1, len(self.columns))  # its address is what tells it from the next
            self._unfilled.append(word)
        return self._known[key]

    def fill(self, facts: Facts) -> None:
        """The columns of every atom so far, and of those that they lead to."""
        by_type: dict[type, list[Column]] = {}
        while self._unfilled:
            value = self.atoms[word := self._unfilled.pop()]
            if type(value) not in by_type:
                by_type[type(value)] = [column for column in self.columns.values() if isinstance(value, column.of)]
            for column in by_type[type(value)]:
                try:
                    found = self.encode(column.read(value, facts))
                except (KeyError, RulesError):
                    found = m.FAULT
                self.words[((word & m.ADDRESS) + column.offset - DATA) // WORD] = found

    def decode(self, word: int, type: t.Type | tuple[t.Type, ...], read: Callable[[int, int], Sequence[int]]) -> Value:
        """Only its type tells a truth from a number. A list may have a type for each of its items."""
        type = type.item if isinstance(type, t.Maybe) else type
        if word < m.NONE:
            return bool(word) if type is t.BOOL else word
        if word < m.LIST:
            return None if word == m.NONE else MISSING if word == m.MISSING else self.atoms[word]
        tag, words = word & m.TAGS, read(word & m.ADDRESS, m.length(word))
        if isinstance(type, tuple):  # which may leave out the last items
            return tuple([self.decode(*pair, read) for pair in zip(words, type, strict=False)])
        if tag == m.TEXT:
            site = self.atoms[words[0]]
            return operators.text(self.decode(words[1], tuple(one.type for one in site.expr.operands), read), site)
        if tag == m.MAP:
            entry = (type.key, type.item) if isinstance(type, t.MapType) else (t.UNKNOWN, t.UNKNOWN)
            return Map(dict(self.decode(one, entry, read) for one in words))
        items = [self.decode(one, type.item if isinstance(type, t.ListType) else t.UNKNOWN, read) for one in words]
        if tag == m.ROLLED:
            return RolledPool((face, range(1, die + 1) if isinstance(die, int) else die) for face, die in items)
        if tag == m.PAIR:
            return items[2].of(*items[:2])
        return Fraction(*items) if tag == m.FRACTION else Pool(items) if tag == m.POOL else tuple(items)
