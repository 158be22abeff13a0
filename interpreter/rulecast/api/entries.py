"""A catalog's entries and the characters, each as a flat form; and the change to the rules that a filled form makes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from rulecast.api.forms import FormField, fields_in_use, form_field, is_machinery
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.base.names import NOTE_KEYS, Names, spoken, titled
from rulecast.exchange import cells
from rulecast.exchange.cells import follow, paths_in
from rulecast.exchange.lists.matching import ranked_catalogs
from rulecast.language.check.literals import read_number
from rulecast.language.model import types as t
from rulecast.language.model.program import Field

CHARACTERS = "characters"
_MOST_READ = 200  # entries, for the keys that their maps use and the formulas that they have


@dataclass(frozen=True)
class Tunable:
    """A number or a formula in an entry."""

    label: str
    value: str
    worth_trying: str  # a range or a list of values around it
    under: tuple[str, ...]  # the choices by whose members it is keyed


class _Slot(NamedTuple):
    """A place for one value inside an entry."""

    field: Field  # named by its whole path
    declared: Field  # the one through which a rule reads it
    under: tuple[str, ...]


def _slot(record: t.RecordType, path: tuple[str, ...]) -> _Slot:
    field = declared = top = record.fields[path[0]]
    labels, under = [], []
    for key in path[1:]:
        inner = t.required(field.type)
        if isinstance(inner, t.RecordType):
            field = declared = inner.fields[key]
        elif isinstance(inner, t.MapType):
            field, declared = Field(key, inner.item, field.place), top
            under += [inner.key.name] if isinstance(inner.key, t.Choice) else []
        labels.append(field.label)
    notes = field.notes._replace(label=" ".join(labels) or field.label)
    return _Slot(replace(field, name=".".join(path), notes=notes), declared, tuple(under))


@dataclass(frozen=True)
class EntryList:
    """A catalog, or the ready-made characters. A value inside an entry goes by its dotted path."""

    rules: Ruleset
    name: str

    @cached_property
    def _record(self) -> t.RecordType:
        return self.rules.program.catalogs.get(self.name) or self.rules.program.sheet

    @cached_property
    def _written(self) -> Names[dict[str, Any]]:
        return Names(cells.written_entries(self.rules.program, self._record))

    @property
    def is_characters(self) -> bool:
        return not isinstance(self._record, t.Catalog)

    @cached_property
    def entries(self) -> dict[str, str]:
        """Each name, with its words."""
        names, titles = cells.members_in(self.rules.program, self._record), self.rules.program.entry_titles
        return {name: titled(name) if self.is_characters else spoken(titles.get(name, name)) for name in names}

    def values(self, entry: str | None) -> dict[str, str]:
        """As they were written."""
        flat = cells.flatten((entry and self._written.find(entry)) or {}, self._record)
        return {".".join(path): cell for path, cell in flat}

    @cached_property
    def _slots(self) -> dict[str, _Slot]:
        """Those that the types allow for, and those that entries use."""
        in_use = (follow(self._record, path) for name in list(self.entries)[:_MOST_READ] for path in self.values(name))
        order = list(self._record.fields)
        paths = paths_in(self._record) | {
            path: type for path, type in filter(None, in_use) if not cells.has_parts(type) and path[-1] not in NOTE_KEYS
        }
        return {
            ".".join(path): _slot(self._record, path) for path in sorted(paths, key=lambda one: order.index(one[0]))
        }

    def fields(self) -> list[FormField]:
        program = self.rules.program
        found = [form_field(program, one.field) for one in self._slots.values() if not is_machinery(program, one.field)]
        return [*found, FormField("about", "About", about="A few words, for the rulebook.", is_long=True)]

    def _is_read(self, path: str, action: str | None = None) -> bool:
        declared = self._slots[path].declared if "." in path else self._record.fields[path]
        return declared in fields_in_use(self.rules, action)

    def price_fields(self) -> dict[str, str]:
        """Those that hold a number; first the ones that no rule reads, as a price or a level seldom is."""
        fields = self._record.fields.values() if self.is_characters else [one.field for one in self._slots.values()]
        numbers = [one for one in fields if _is_a_number(one) and not is_machinery(self.rules.program, one)]
        return {one.name: one.label for one in sorted(numbers, key=lambda one: self._is_read(one.name))}

    def numbers(self, entry: str, action: str) -> dict[str, Tunable]:
        """Those of one entry that the action can read."""
        values, found = self.values(entry), {}
        for path, (field, _, under) in self._slots.items():
            value = values.get(path) or ("" if "." in path else form_field(self.rules.program, field).default)
            if self._is_read(path, action) and (around := self._around(field, value)):
                found[path] = Tunable(field.label, value, around, under)
        return found

    def is_tunable(self, action: str) -> bool:
        return any(self.numbers(entry, action) for entry in list(self.entries)[:_MOST_READ])

    def keyed_by(self) -> set[str]:
        """The choices that an entry has values for each member of, as a weapon may for each kind of attack."""
        return {choice for slot in self._slots.values() for choice in slot.under}

    def grade(self, group: Iterable[str] | None = None) -> str | None:
        """A number in which they differ: one that no rule reads, or else the one that most of the group begin with."""
        written = [self.values(entry) for entry in group or self.entries]
        differing = [path for path in self.price_fields() if len({one.get(path) for one in written}) > 1]
        firsts = [next((path for path in one if path in differing), None) for one in written if group]
        unread = (path for path in differing if not self._is_read(path))
        return next(unread, None) or next((path for path in differing if firsts.count(path) > len(firsts) / 2), None)

    def _of_others(self, field: Field) -> set[str]:
        values = (self.values(name).get(field.name) for name in list(self.entries)[:_MOST_READ])
        return {value for value in values if value}

    def _around(self, field: Field, value: str) -> str:
        type, number = t.required(field.type), read_number(value)
        if _is_a_number(field) and isinstance(number, int | Fraction):
            step = max(1, abs(middle := round(number)) // 5)
            low, high = middle - 4 * step, middle + 4 * step
            is_a_size = middle > 0 and all((read_number(one) or 0) > 0 for one in self._of_others(field))
            low = max(low, step if is_a_size else low, field.low if isinstance(field.low, int) else low)
            high = min(high, field.high) if isinstance(field.high, int) else high
            return f"{middle - (middle - low) // step * step}..{high}" + (f":{step}" if step > 1 else "")
        gives = type.returns if isinstance(type, t.RuleType) and type.kind == "formula" else None
        if gives is None or not t.is_numeric(gives) or value in ("", "none"):
            return ""
        if gives is t.POOL:  # dice cannot be added to, so it tries what other entries have
            pools = sorted({value, *self._of_others(field)} - {"none"}, key=lambda text: (len(text), text))
            return ", ".join(pools[:12])
        text = f"({value})" if " if " in value else value
        return ", ".join(f"{text}{change:+}" if change else value for change in range(-3, 4))

    def place_of(self, entry: str) -> tuple[str, ...]:
        return (*cells.section_of(self._record), entry)

    def _as_data(self, values: Mapping[str, str]) -> dict[str, Any]:
        typed = ((follow(self._record, path), cell) for path, cell in values.items() if cell)
        return cells.with_values({}, {found[0]: cells.from_cell(cell, found[1]) for found, cell in typed if found})

    def added(self, name: str, values: Mapping[str, str]) -> list[Change]:
        return [(self.place_of(name), self._as_data(values))]

    def changed(self, entry: str, values: Mapping[str, str]) -> list[Change]:
        """Only what differs. An empty value is taken out."""
        old = {path: cell for path, cell in self.values(entry).items() if path in values}
        place = self.place_of(self._written.declared(entry) or entry)
        return list(_differences(place, self._as_data(old), self._as_data(values)))


def _is_a_number(field: Field) -> bool:
    return t.required(field.type) in (t.INT, t.NUMBER)


def _differences(path: tuple[str, ...], old: Any, new: Any) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            yield from _differences((*path, key), old.get(key), new.get(key))
    elif old != new:
        yield path, new


@lru_cache(maxsize=2)
def entry_lists(rules: Ruleset) -> dict[str, EntryList]:
    """The weapons first, and the characters last."""
    names = [*(one.name for one in ranked_catalogs(rules.program)), *[CHARACTERS] * bool(rules.program.sheet.fields)]
    return {name: EntryList(rules, name) for name in names}
