"""Values that are given by their path: in an entry, in a table's row, or deep in a field or a constant.

The ruleset stays as it is. The scene keeps a changed copy of each entry and row, which the rules read in its place.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from rulecast.base.names import fold, listed, shortened, suggest
from rulecast.base.problems import RulesError
from rulecast.engine.scene.given import Given
from rulecast.language.check.literals import Literals, read_number
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source, source_parts
from rulecast.language.model.program import Field, Program, Row, Table
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import BROKEN, MISSING, Entry, Map, Record, Value
from rulecast.source.nodes import Mapping, Node, Scalar, is_wrapped

T = TypeVar("T")
Path = list[Scalar]
Keys = tuple[Value, ...]


class _Leaf(NamedTuple):
    entry: Entry | None  # the last one on the way, from which the keys start
    keys: Keys
    value: Value


def parts_of(key: Scalar) -> Path:
    names = re.finditer(r"(?:^|(?<=\.))[^.]*", Given(key, key).name)
    return [Scalar.at(key.place_of(*name.span()), name[0]) for name in names]


def take(path: Path, find: Callable[[str], T | None]) -> tuple[T | None, Path]:
    """What the start of a path names, and the rest of it. A name may hold dots itself."""
    for used in range(1, len(path) + 1):
        if (found := find(".".join(part.text for part in path[:used]))) is not None:
            return found, path[used:]
    return None, path


def _unknown(part: Scalar, where: str, known: list[str]) -> RulesError:
    return part.place.error(
        "unknown-name", f"there is no `{shortened(part.text)}` in {where}", suggest(part.text, known)
    )


def unknown_path_error(program: Program, key: Scalar, inputs: list[str], owners: list[str]) -> RulesError:
    """For a name that starts with nothing known. `owners` are the characters whose fields could be meant."""
    name, _, rest = (whole := Given(key, key).name).partition(".")
    message, field = (
        f"there is no character, catalog or table `{shortened(name)}` here",
        program.sheet.fields.declared(name),
    )
    if not rest and (shared := program.shared.fields.declared(name)):
        message, hint = f"`{shared}` is a shared field", f"write `shared.{shared}=...`"
    elif field and owners:
        message, hint = f"`{field}` is a field of a character", f"say whose it is: `{owners[0]}.{whole}`"
    elif not rest:
        message = f"there is no {'input or ' if inputs else ''}constant `{shortened(name)}`"
        hint = suggest(name, [*inputs, *program.constants], "remove it")
    elif catalog := next((one for one in program.catalogs.values() if one.members.find(name)), None):
        hint = f"start with its catalog: `{catalog}.{name}.{rest}`"
    elif fold(name) in ("catalogs", "tables"):
        hint = f"write `{rest.replace('.entries.', '.').replace('.rows.', '.')}`"
    else:
        hint = suggest(name, [*owners, *program.catalogs, *program.tables], "remove it")
    return key.place.error("unknown-name", message, hint)


def added(literals: Literals, old: Value, type: t.Type, given: Given) -> Value:
    """`old` after a `+=` or a `-=`, or None if there is a problem."""
    hint = f"give it whole: `{given.name}=...`"
    if t.required(type) not in (t.INT, t.NUMBER):
        literals.error(
            given.key, "type", f"`{given.name}` is {t.described(type)}, and only a number can be added to", hint
        )
    elif (amount := literals.read(given.value, t.required(type), "the amount")) is BROKEN or old is BROKEN:
        pass  # it has been reported
    elif old is None or old is MISSING:
        literals.error(given.key, "none-value", f"`{given.name}` has no value to add to", hint)
    else:
        return old + given.sign * amount
    return None


def _put(holder: Value, keys: Keys, value: Value) -> Value:
    """A copy of `holder`, in which the new value rests on none of the old one's guesses."""
    if not keys:
        return value
    old = holder if isinstance(holder, Map) else Map()
    values = {**old.values, keys[0]: _put(old.values.get(keys[0]), keys[1:], value)}
    marks = {key: marks for key, marks in old.marks.items() if key != keys[0] or keys[1:]}
    return Record(values, marks, type=old.type, notes=old.notes) if isinstance(old, Record) else Map(values, marks)


def _gives(node: Node | None, keys: Keys) -> bool:
    """Whether an entry, as it is written, has a value of its own there."""
    if keys and isinstance(node, Mapping) and not is_wrapped(node):
        return _gives(node.get(fold(as_source(keys[0]))), keys[1:])
    return node is not None


class ValuesByPath:
    def __init__(self, scene: Scene, literals: Literals) -> None:
        self.scene = scene
        self.literals = literals
        self._given: set[tuple[Entry, Keys]] = set()

    def inner_field(self, field: Field, path: Path) -> tuple[Value, Field, Path]:
        """The key that a path starts with, what a value under it must be, and the rest of the path."""
        type = t.required(field.type)
        if isinstance(type, t.RecordType):
            inner, rest = take(path, type.fields.find)
            if inner is None:
                raise _unknown(path[0], f"`{field.name}`", list(type.fields))
            return inner.name, inner, rest
        if not isinstance(type, t.MapType):
            message = f"`{field.name}` is {t.described(type)}, which has no `{shortened(path[0].text)}` in it"
            raise path[0].place.error("type", message, f"end the path at `{field.name}`, and give that whole")
        if isinstance(type.key, t.Choice | t.Catalog):
            key, rest = take(path, type.key.members.find)
            if key is None:
                raise _unknown(path[0], f"`{type.key}`", list(type.key.members))
        else:
            key, rest = self.literals.read(path[0], type.key, "a key"), path[1:]
            self.literals.problems.raise_errors()
        return key, Field(as_source(key), type.item, field.place), rest

    def _leaves(self, at: _Leaf, field: Field, path: Path, node: Node, given: Given) -> Iterator[_Leaf]:
        """Each value that is given. As in a house rule, keys and values are laid over those that are there."""
        entry, keys, old = at
        if path and isinstance(old, Entry):
            entry, keys, old = old, (), self.scene.changed.get(old, old)
            field = Field(entry.name, entry.type, field.place)
        if path:
            key, inner, rest = self.inner_field(field, path)
            below = old.values.get(key, MISSING) if isinstance(old, Map) else MISSING
            if below is MISSING and (rest or isinstance(t.required(field.type), t.RecordType)):
                absent = inner.name if isinstance(old, Map) else field.name
                message = f"{f'`{entry.name}` has' if entry else 'there is'} no `{absent}` to change"
                raise path[0].place.error("none-value", message, f"give `{absent}` whole, or choose one that has it")
            yield from self._leaves(_Leaf(entry, (*keys, key), below), inner, rest, node, given)
        elif isinstance(node, Mapping) and not is_wrapped(node) and isinstance(old, Map) and not given.sign:
            for name, item in node:
                yield from self._leaves(at, field, [name], item, given)
        else:
            if given.sign:
                node = Scalar.at(node.place, str(added(self.literals, old, field.type, given)))
                self.literals.problems.raise_errors()
            yield _Leaf(entry, keys, self.literals.field_value(node, field, f"`{field.name}`")[0])

    def change(self, old: Value, field: Field, path: Path, given: Given, home: tuple[str, ...] = ()) -> Value:
        """`old`, with what is given at that path in it. `home` is where a house rule would write `old`."""
        self.literals.problems.raise_errors()  # the path may lead through what could not be read
        for entry, keys, value in list(self._leaves(_Leaf(None, (), old), field, path, given.value, given)):
            where = ("catalogs", entry.type.name, "entries", entry.title) if entry else home
            if where:
                self.scene.homes[given.key] = (*where, *map(as_source, keys)), source_parts(value)
            if entry is None:
                old = _put(old, keys, value)
                continue
            whole = ".".join([entry.type.name, entry.name, *map(as_source, keys)])
            if (entry, keys) in self._given:
                raise given.key.place.error("duplicate", f"`{whole}` is given twice", "remove one")
            self._given.add((entry, keys))
            self._change_entry(entry, keys, value, given.key)
            if fold(given.name.partition(".")[0]) != fold(entry.type.name):
                message = f"`{given.name}` changes the entry in hand, for all who hold one"
                self.scene.remarks.append(given.key.place.problem("shared", message, f"it is `{whole}`", "note"))
        return old

    def _change_entry(self, entry: Entry, keys: Keys, value: Value, key: Scalar) -> None:
        waiting = [entry]
        while waiting:
            entry = waiting.pop()
            self.scene.changed[entry] = _put(self.scene.changed.get(entry, entry), keys, value)
            self.scene.given[None, f"{entry.type}.{entry.name}.{keys[0]}"] = key
            heirs = entry.type.heirs.get(entry, ())
            waiting += [one for one in heirs if not _gives(one.written, keys) and (one, keys) not in self._given]

    def entry_at(self, catalog: t.Catalog, path: Path) -> tuple[Entry, Path]:
        entry, rest = take(path, catalog.members.find)
        if entry is None:
            raise _unknown(path[0], f"`{catalog}`", list(catalog.members))
        return entry, rest

    def change_catalog(self, catalog: t.Catalog, path: Path, given: Given) -> None:
        entry, rest = self.entry_at(catalog, path)
        if not rest and (not isinstance(given.value, Mapping) or is_wrapped(given.value)):
            hint = f"add one of {listed(catalog.fields)} to the path"
            raise path[-1].place.error("missing", f"this does not say what to change in `{entry.name}`", hint)
        self.change(entry, Field(entry.name, catalog, given.key.place), rest, given)

    def cell_at(self, table: Table, path: Path) -> tuple[Row, int, Path]:
        """A path names a roll that the row holds, a heading if there are any, and a column if there are several."""
        roll, columns, rest = read_number(path[0].text), table.columns.fields, path[1:]
        spelled = (row for row in table.rows if fold(path[0].text) in (fold(row.key.text), fold(row.name)))
        row = table.row_for(roll) if isinstance(roll, int) and not table.by else next(spelled, None)
        if row is None:
            hint = f"give {'' if table.by else 'a roll in '}one of its rows: {listed(one.name for one in table.rows)}"
            raise path[0].place.error(
                "unknown-name", f"`{table.name}` has no row for `{shortened(path[0].text)}`", hint
            )
        at = 0
        if table.across and rest:
            at, rest = self._heading(table, rest[0]), rest[1:]
        elif table.across:
            raise path[-1].place.error("missing", "this names no heading", f"add one of {listed(table.headings)}")
        if not rest and len(columns) == 1:
            rest = [path[-1].reworded(next(iter(columns)))]
        return row, at, rest

    def _heading(self, table: Table, part: Scalar) -> int:
        number = read_number(part.text)
        for at, heading in enumerate(table.headings):
            spans = table.across[at] if isinstance(table.across, tuple) and number is not None else ()
            if fold(heading) == fold(part.text) or any(span.low <= (number or 0) <= span.high for span in spans):
                return at
        raise _unknown(part, f"the headings of `{table.name}`", table.headings)

    def change_table(self, table: Table, path: Path, given: Given) -> None:
        row, at, rest = self.cell_at(table, path)
        if not rest and not isinstance(given.value, Mapping):
            raise path[-1].place.error("missing", "this names no column", f"add one of {listed(table.columns.fields)}")
        now, home = self.scene.changed.get(row, row), ("tables", table.name, "rows", row.name)
        cells = list(now.cells)
        cells[at] = self.change(cells[at], Field(table.name, table.columns, table.place), rest, given, home)
        self.scene.changed[row] = now._replace(cells=tuple(cells))
        self.scene.given[None, f"{table.name}."] = given.key
        if table.across:  # a house rule gives such a row whole
            self.scene.homes[given.key] = home, source_parts(tuple(cells))

    def field_at(self, field: Field, path: Path) -> Field:
        """What a value at this path must be."""
        while path:
            _, field, path = self.inner_field(field, path)
        return field
