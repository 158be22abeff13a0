"""A list of things in a spreadsheet, as entries for a game's catalog or for a new one."""

import copy
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rulecast.base.names import NOTE_KEYS, closest, fold, listed, shortened, suggest
from rulecast.base.problems import Place, argument_place
from rulecast.exchange import cells
from rulecast.exchange.cells import Path
from rulecast.exchange.columns import column_type, is_blank, name_from, tidied, words_of
from rulecast.exchange.grids import Line, date_fault, is_date, span_of
from rulecast.exchange.lists import Choices, Column, Listing
from rulecast.exchange.numbers import drop_unit, plain_numbers
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.language.model.values import MISSING


class Entries(NamedTuple):
    """Parts of a ruleset, and where in the spreadsheet each path under `entries` came from."""

    sections: dict[str, Any]
    places: dict[Path, Place]


def _paths(type: t.Type, above: Path = ()) -> Iterator[Path]:
    inner = t.required(type)
    keys: Iterable[str] = inner.fields if isinstance(inner, t.RecordType) else ()
    if isinstance(inner, t.MapType) and isinstance(inner.key, t.Choice | t.Catalog):
        keys = inner.key.members
    for key in list(keys)[:50]:
        name, below = cells.step(inner, key) or (key, t.TEXT)
        yield from _paths(below, (*above, name)) if cells.has_parts(below) and len(above) < 3 else [(*above, name)]


def _follow(catalog: t.Catalog, dotted: str) -> tuple[Path, t.Type] | None:
    path: list[str] = []
    type: t.Type = catalog
    for key in dotted.split("."):
        found = cells.step(type, key) if not path or cells.has_parts(type) or fold(key) in NOTE_KEYS else None
        if found is None:
            return None
        path.append(found[0])
        type = found[1]
    return tuple(path), type


def _field(catalog: t.Catalog, dotted: str) -> tuple[Path, t.Type]:
    if found := _follow(catalog, dotted):
        return found
    raise argument_place(dotted).error(
        "unknown-name", f"`{dotted}` is not a field of `{catalog}`", suggest(dotted, map(".".join, _paths(catalog)))
    )


def _match(sheet: Listing, catalog: t.Catalog, choices: Choices) -> dict[Path, tuple[Column, t.Type]]:
    """Columns by the field that they fill: as told, then by name, then by the words in the name."""
    matched: dict[Path, tuple[Column, t.Type]] = {}
    maps = {dotted: heading for dotted, heading in choices.maps.items() if dotted != "name"}
    for dotted, heading in maps.items():
        path, type = _field(catalog, dotted)
        matched[path] = sheet.named(heading), type
    for dotted, value in choices.sets.items():
        path, type = _field(catalog, dotted)
        matched[path] = Column(f"--set {dotted}", sheet.key, [value] * len(sheet.lines)), type

    def free() -> list[Column]:
        return [one for one in sheet.columns if all(one is not used for used, _ in matched.values())]

    for column in free():
        if found := _follow(catalog, column.heading) or _follow(catalog, "_".join(words_of(column.heading))):
            if (
                found[0] in matched
                and matched[found[0]][0] in sheet.columns
                and found[0] not in {_field(catalog, one)[0] for one in maps}
            ):
                raise sheet.header.place(column.at).error(
                    "duplicate", f"two columns are `{'.'.join(found[0])}`", "rename or remove one"
                )
            matched.setdefault(found[0], (column, found[1]))
    for path in sorted(
        (path for path in _paths(catalog) if path not in matched), key=lambda path: -len(words_of(" ".join(path)))
    ):
        type, words = _field(catalog, ".".join(path))[1], set(words_of(" ".join(path[-2:])))
        # Beyond a path's own words, only a column of dice may have more: `DamageDice` for `dice`.
        near = [
            one
            for one in free()
            if words == set(words_of(one.heading))
            or (words < set(words_of(one.heading)) and t.is_rule(type, "formula"))
        ]
        if len(near) == 1:
            matched[path] = near[0], type
            sheet.said.append(f"column {near[0].heading} fills {'.'.join(path)}")
    return matched


def _place(sheet: Listing, column: Column, row: int) -> Place:
    return sheet.lines[row].place(column.at)


def _refuse_range(cell: str, line: Line, at: int) -> None:
    """Older games give damage as `2-8`, which as a formula is -6."""
    span = span_of(cell) if re.fullmatch(r"\d+ ?[-‐‑‒–—−] ?\d+", cell) else None
    if span and span.low < span.high:
        low, high = int(span.low), int(span.high)
        dice = f"{low}d{high // low}" if low and high % low == 0 else f"1d{high - low + 1}{low - 1:+}"
        hint = f"write the dice that are meant, such as `{dice}`"
        raise line.place(at).error("import", f"`{cell}` is a range, but as a formula it is {low - high}", hint)


def _tidy_figures(sheet: Listing, matched: dict[Path, tuple[Column, t.Type]]) -> None:
    """A date or a range would be taken for a sum, and a number has no unit."""
    for column, type in matched.values():
        if t.is_numeric(t.required(type)) or t.is_rule(type, "formula"):
            for cell, line in zip(column.cells, sheet.lines, strict=True):
                if is_date(cell):
                    raise line.place(column.at).error("date-range", *date_fault(cell))
                if t.is_rule(type, "formula"):
                    _refuse_range(cell, line, column.at)
        if t.required(type) in (t.INT, t.NUMBER):
            drop_unit(column.heading, column.cells, partial(_place, sheet, column), sheet.said)


def _grow_choices(matched: dict[Path, tuple[Column, t.Type]], said: list[str]) -> dict[str, list[str]]:
    """Choices, with the members that the spreadsheet adds. One that looks like a slip is left for `check` to report."""
    grown: dict[str, list[str]] = {}
    for column, type in matched.values():
        choice = t.innermost(type)
        if isinstance(choice, t.Choice) and not cells.has_parts(type):
            values = (
                cells.from_cell(cell, type) for cell in column.cells if not is_blank(cell) and cell.lower() != "none"
            )
            words = [
                word
                for value in values
                for word in (value if isinstance(value, list) else [value])
                if isinstance(word, str)
            ]
            known = grown.get(choice.name, list(choice.members))
            new = {
                fold(word): word
                for word in words
                if fold(word) not in map(fold, known) and not closest(word, choice.members)
            }
            if new:
                grown[choice.name] = [*known, *new.values()]
                said.append(f"added to `{choice.name}`: {listed(new.values(), 30)}")
    return grown


def entries_from(
    sheet: Listing, game: Program | None, catalog: t.Catalog, choices: Choices, said: list[str]
) -> Entries:
    matched = _match(sheet, catalog, choices)
    old = cells.written_entries(game, catalog) if game and game.catalogs.find(catalog.name) else {}
    old_names = {fold(name): name for name in old}
    _require_columns(sheet, catalog, matched, any(fold(name) not in old_names for name in sheet.names))
    _tidy_figures(sheet, matched)
    as_written = [column for column, type in matched.values() if t.required(type) not in (t.INT, t.NUMBER)]
    numbers = {one.heading: one.cells for one in sheet.columns if one not in as_written}
    plain_numbers(numbers, [line.place() for line in sheet.lines], said)
    new_fields: dict[str, tuple[Column, str]] = {}
    for column in sheet.columns:
        if any(column.cells) and all(column is not used for used, _ in matched.values()):
            is_list = any(cells.ESCAPED_SEMICOLON in cell for cell in column.cells)
            type = "list of text or none" if is_list else column_type(column.cells, formulas=True)
            name = name_from(column.heading, "column", [*catalog.fields, *new_fields])
            new_fields[name] = column, type if not old or type.endswith(" or none") else f"{type} or none"
            meant = closest(column.heading, (".".join(path) for path in _paths(catalog) if path not in matched))
            said.append(
                f"new field {name} ({new_fields[name][1]})"
                + (f"; if it is `{meant}`, add --map {meant}={column.heading!r}" if meant else "")
            )
    entries, removed, places = {}, [], dict[Path, Place]()
    for at, (name, line) in enumerate(zip(sheet.names, sheet.lines, strict=True)):
        before = old.get(old_names.get(fold(name), ""), {})
        own, whole, cleared = dict[str, Any](), copy.deepcopy(before), False
        places[(fold(name),)] = line.place(sheet.key)
        values = {
            path: None
            if not (cell := one.cells[at]) or (is_blank(cell) and t.required(type) is not t.TEXT)
            else cells.from_cell(cell, type)
            for path, (one, type) in matched.items()
        }
        for path, value in values.items():
            places[(fold(name), *map(fold, path))] = line.place(matched[path][0].at)
            cleared |= (
                value is None
                and not any(other[: len(path)] == path and one is not None for other, one in values.items())
                and cells.clear(whole, path)
            )
        for field, (column, type) in new_fields.items():
            is_list = type.startswith("list") and bool(column.cells[at])
            values[field,] = (
                cells.from_cell(column.cells[at], t.ListType(t.TEXT)) if is_list else tidied(column.cells[at], type)
            )
        for path, value in values.items():
            for entry in (own, whole) if value is not None else ():
                cells.put(entry, path, copy.deepcopy(value))
        # A house rule cannot blank one value, so such an entry is removed and given again.
        entries[name] = whole if cleared else own
        removed += [f"catalogs.{catalog.name}.entries.{name}"] if cleared else []
    changed = sum(fold(name) in old_names for name in entries)
    said.append(
        f"{len(entries)} entries for `{catalog.name}`"
        + (f", of which {changed} are already in the game" if changed else "")
    )
    if absent := [name for name in old if (fold(name),) not in places] if changed else []:
        said.append(f"not in the spreadsheet, and left as they are: {listed(absent)}")
    fields = {"fields": {name: type for name, (_, type) in new_fields.items()}} if new_fields else {}
    sections = {
        "remove": removed,
        "types": _grow_choices(matched, said),
        "catalogs": {catalog.name: fields | {"entries": entries}},
    }
    return Entries({key: section for key, section in sections.items() if section}, places)


def _require_columns(
    sheet: Listing, catalog: t.Catalog, matched: dict[Path, tuple[Column, t.Type]], has_new: bool
) -> None:
    missing = [
        name
        for name, field in catalog.fields.items()
        if field.default is MISSING and all(path[0] != name for path in matched)
    ]
    if missing and has_new:
        wanted = [".".join(path) for path in _paths(catalog) if path[0] in missing]
        example = shortened(
            next(
                (one.heading for one in sheet.columns if any(re.search(r"\dd\d", cell) for cell in one.cells)), "COLUMN"
            )
        )
        hint = (
            f"head columns {listed(wanted)};\nor say which fills a field with `--map {wanted[-1]}={example}`, "
            "and give one value for all with `--set FIELD=VALUE`"
        )
        raise sheet.header.place().error("import", f"no column gives {listed(missing)}, which `{catalog}` needs", hint)
