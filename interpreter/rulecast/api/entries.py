"""A catalog's entries and the characters, each as a flat form; and the change to the rules that a filled form makes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from rulecast.api.forms import FormField, fields_in_use, form_field, is_machinery
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.base.names import NOTE_KEYS, fold, spoken, titled
from rulecast.exchange import cells
from rulecast.exchange.matching import follow, paths_in, ranked_catalogs
from rulecast.language.check.literals import read_number
from rulecast.language.model import types as t
from rulecast.language.model.program import Field

__all__ = ["CHARACTERS", "EntryList", "Tunable", "entry_lists"]

CHARACTERS = "characters"
_MOST_READ = 200  # entries, for the keys that their maps use and the formulas that they have


@dataclass(frozen=True)
class Tunable:
    """A number or a formula in an entry."""

    label: str
    value: str
    worth_trying: str  # a range or a list of values around it
    under: tuple[str, ...]  # the choices by whose members it is keyed


@dataclass(frozen=True)
class EntryList:
    """A catalog, or the ready-made characters. A value inside an entry goes by its dotted path."""

    rules: Ruleset
    name: str

    @cached_property
    def _record(self) -> t.RecordType:
        return self.rules.program.catalogs.get(self.name) or self.rules.program.sheet

    @cached_property
    def _written(self) -> dict[str, dict[str, Any]]:
        return {fold(name): entry for name, entry in cells.written_entries(self.rules.program, self._record).items()}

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
        flat = cells.flatten(self._written[fold(entry)], self._record) if entry else ()
        return {".".join(path): cell for path, cell in flat}

    @cached_property
    def _fields(self) -> dict[str, Field]:
        in_use = (follow(self._record, path) for name in list(self.entries)[:_MOST_READ] for path in self.values(name))
        order = list(self._record.fields)
        paths = paths_in(self._record) | {
            path: type for path, type in filter(None, in_use) if not cells.has_parts(type) and path[-1] not in NOTE_KEYS
        }
        return {".".join(path): self._field_at(path) for path in sorted(paths, key=lambda path: order.index(path[0]))}

    def _field_at(self, path: tuple[str, ...]) -> Field:
        field, labels = self._record.fields[path[0]], []
        for key in path[1:]:
            inner = t.required(field.type)
            if isinstance(inner, t.RecordType):
                field = inner.fields[key]
            elif isinstance(inner, t.MapType):
                field = Field(key, inner.item, field.place)
            labels.append(field.label)
        return replace(field, name=".".join(path), notes=field.notes._replace(label=" ".join(labels) or field.label))

    def fields(self) -> list[FormField]:
        program = self.rules.program
        found = [form_field(program, one) for one in self._fields.values() if not is_machinery(program, one)]
        return [*found, FormField("about", "About", about="A few words, for the rulebook.", is_long=True)]

    def _is_read(self, path: str, used: set[object]) -> bool:
        holder, _, last = path.rpartition(".")
        inner = t.required(found[1]) if holder and (found := follow(self._record, holder)) else self._record
        declared = (
            inner.fields[last] if isinstance(inner, t.RecordType) else self._record.fields[path.partition(".")[0]]
        )
        return declared in used

    def price_fields(self) -> dict[str, str]:
        """Those that hold a number; first the ones that no rule reads, as a price or a level seldom is."""
        numbers = {
            name: field
            for name, field in (self._record.fields if self.is_characters else self._fields).items()
            if t.required(field.type) in (t.INT, t.NUMBER) and not is_machinery(self.rules.program, field)
        }
        used = fields_in_use(self.rules)
        return {name: numbers[name].label for name in sorted(numbers, key=lambda name: self._is_read(name, used))}

    def numbers(self, entry: str, action: str) -> dict[str, Tunable]:
        """Those of one entry that the action can read."""
        used, values, found = fields_in_use(self.rules, action), self.values(entry), {}
        for path, field in self._fields.items():
            value = values.get(path) or ("" if "." in path else form_field(self.rules.program, field).default)
            if self._is_read(path, used) and (around := self._around(field, value)):
                found[path] = Tunable(field.label, value, around, tuple(self._choices_on(path)))
        return found

    def is_tunable(self, action: str) -> bool:
        return any(self.numbers(entry, action) for entry in list(self.entries)[:_MOST_READ])

    def keyed_by(self) -> set[str]:
        """The choices that an entry has values for each member of, as a weapon may for each kind of attack."""
        return {choice for path in self._fields for choice in self._choices_on(path)}

    def grade(self, group: Iterable[str] | None = None) -> str | None:
        """A number in which they differ: one that no rule reads, or else the one that most of the group begin with."""
        written, used = [self.values(entry) for entry in group or self.entries], fields_in_use(self.rules)
        differing = [path for path in self.price_fields() if len({one.get(path) for one in written}) > 1]
        firsts = [next((path for path in one if path in differing), None) for one in written if group]
        unread = (path for path in differing if not self._is_read(path, used))
        return next(unread, None) or next((path for path in differing if firsts.count(path) > len(firsts) / 2), None)

    def _choices_on(self, path: str) -> Iterator[str]:
        keys = path.split(".")
        for holder in filter(None, (follow(self._record, ".".join(keys[:end])) for end in range(1, len(keys)))):
            if isinstance(inner := t.required(holder[1]), t.MapType) and isinstance(inner.key, t.Choice):
                yield inner.key.name

    def _of_others(self, field: Field) -> set[str]:
        values = (self.values(name).get(field.name) for name in list(self.entries)[:_MOST_READ])
        return {value for value in values if value}

    def _around(self, field: Field, value: str) -> str:
        type, number = t.required(field.type), read_number(value)
        if type in (t.INT, t.NUMBER) and isinstance(number, int | Fraction):
            step = max(1, abs(middle := round(number)) // 5)
            low, high = middle - 4 * step, middle + 4 * step
            is_a_size = middle > 0 and all((read_number(one) or 0) > 0 for one in self._of_others(field))
            low = max(low, step if is_a_size else low, field.low if isinstance(field.low, int) else low)
            high = min(high, field.high) if isinstance(field.high, int) else high
            return f"{middle - (middle - low) // step * step}..{high}" + (f":{step}" if step > 1 else "")
        if not (isinstance(type, t.RuleType) and type.kind == "formula" and t.is_numeric(type.returns)) or value in (
            "",
            "none",
        ):
            return ""
        if type.returns is t.POOL:  # dice cannot be added to, so it tries what other entries have
            return ", ".join(
                sorted({value, *self._of_others(field)} - {"none"}, key=lambda text: (len(text), text))[:12]
            )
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
        written_as = next(
            name for name in cells.written_entries(self.rules.program, self._record) if fold(name) == fold(entry)
        )
        return list(_differences(self.place_of(written_as), self._as_data(old), self._as_data(values)))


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
