"""Python's values as a module's memory, and back. `kernel/machine.py` has the layout."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Facts
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.kernel import machine as m
from rulecast.engine.native.kernel.dice import DIE_TYPE, SET_TYPE
from rulecast.engine.native.kernel.machine import WORD, Attribute
from rulecast.language.model import types as t
from rulecast.language.model.program import DIE, SET
from rulecast.language.model.values import MISSING, Map, Mark, NamedDie, Pool, Record, Rolled, Value
from rulecast.language.semantics import operators

DATA = 2048  # its address
SEEN = Attribute()  # of marks: that some trial rested on them
LONG_NUMBER = "a number has more than 15 digits"
_MADE_IN_PLAY = {SET_TYPE: SET, DIE_TYPE: DIE}


def are_marks(value: Value) -> bool:
    return type(value) is tuple and bool(value) and type(value[0]) is Mark


class Image:
    """What memory holds before play. The same values, put in first, always get the same addresses."""

    def __init__(self, columns: Mapping[Attribute, int], constants: Iterable[Value]) -> None:
        self.columns = columns
        self.words: list[int] = []
        self.atoms: dict[int, Value] = {}
        self._known: dict[object, int] = {}
        self._unfilled: list[int] = []
        self.constants = list(map(self.encode, constants))

    @property
    def end(self) -> int:
        return DATA + WORD * len(self.words)

    def set(self, address: int, word: int) -> None:
        self.words[((address & m.ADDRESS) - DATA) // WORD] = word

    def encode(self, value: Value) -> int:
        if isinstance(value, int):
            if abs(value) > m.LARGEST:
                raise NotCompiled(LONG_NUMBER)
            return int(value)
        if value is None or value is MISSING:
            return m.NONE if value is None else m.MISSING
        if isinstance(value, Fraction):
            return (
                self.encode(value.numerator)
                if value.denominator == 1
                else self._run(m.FRACTION, value.as_integer_ratio())
            )
        if isinstance(value, range):
            return len(value)
        if isinstance(value, Rolled):
            return self._run(m.ROLLED, [word for words in zip(*value.dice, strict=True) for word in words])
        if type(value) in (tuple, list, frozenset, Pool) and not are_marks(value):
            return self._run(m.POOL if type(value) is Pool else m.LIST, value)
        if type(value) is Map:
            triples = ((key, item, value.marks.get(key, ())) for key, item in value.values.items())
            return self._run(m.MAP, [word for triple in triples for word in triple])
        if type(value) is Record and value.type in (SET, DIE):
            return self._run(m.PAIR, [*value.values.values(), SET_TYPE if value.type is SET else DIE_TYPE])
        return self._atom(value)

    def _run(self, tag: int, items: Iterable[Value]) -> int:
        return self.listing(map(self.encode, items), tag)

    def listing(self, items: Iterable[int], tag: int = m.LIST) -> int:
        """Of what is already encoded."""
        words = list(items)
        address = self.end if words else 0
        self.words += words
        return tag | len(words) << 32 | address

    def _atom(self, value: Value) -> int:
        key = (type(value), value) if isinstance(value, str | NamedDie) or are_marks(value) else id(value)
        if key not in self._known:
            word = self._known[key] = m.ATOM | self.end
            self.atoms[word] = value
            self.words += [0] * len(self.columns)
            self._unfilled.append(word)
        return self._known[key]

    def fill(self, facts: Facts) -> None:
        """The columns of every atom so far, and of those that they lead to."""
        by_type: dict[type, list[tuple[Attribute, int]]] = {}
        while self._unfilled:
            value = self.atoms[word := self._unfilled.pop()]
            if type(value) not in by_type:
                by_type[type(value)] = [pair for pair in self.columns.items() if isinstance(value, pair[0].of)]
            for column, offset in by_type[type(value)]:
                try:
                    self.set(word + offset, self.encode(column.read(value, facts)))
                except (KeyError, RulesError):
                    self.set(word + offset, m.FAULT)

    def decode(self, word: int, type: t.Type | tuple[t.Type, ...], read: Callable[[int, int], Any]) -> Value:
        """Only its type tells a truth from a number. A list may have a type for each of its items."""
        if word < m.NONE:
            return bool(word) if type is t.BOOL or (isinstance(type, t.Maybe) and type.item is t.BOOL) else word
        if word < m.LIST:
            return None if word == m.NONE else MISSING if word == m.MISSING else self.atoms[word]
        tag, words = word & m.TAGS, read(word & m.ADDRESS, m.length(word))
        type = type.item if isinstance(type, t.Maybe) else type
        if isinstance(type, tuple):
            return tuple([self.decode(*pair, read) for pair in zip(words, type, strict=True)])
        inner = type.item if isinstance(type, t.ListType | t.MapType) else t.UNKNOWN
        if tag == m.TEXT:
            site = self.atoms[words[0]]
            return operators.text(self.decode(words[1], tuple(one.type for one in site.expr.operands), read), site)
        if tag == m.MAP:
            keys = [self.decode(one, type.key if isinstance(type, t.MapType) else inner, read) for one in words[::3]]
            return Map({key: self.decode(one, inner, read) for key, one in zip(keys, words[1::3], strict=True)})
        items = [self.decode(one, inner, read) for one in words]
        if tag == m.ROLLED:
            kinds = [range(1, die + 1) if isinstance(die, int) else die for die in items[len(items) // 2 :]]
            return Rolled(zip(items, kinds, strict=False))
        if tag == m.PAIR:
            return _MADE_IN_PLAY[items[2]].of(*items[:2])
        return Fraction(*items) if tag == m.FRACTION else Pool(items) if tag == m.POOL else tuple(items)
