"""A list as entries of a catalog, or as ready-made characters."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from rulecast.base.names import closest, fold, listed, suggest
from rulecast.base.problems import Place, argument_place
from rulecast.exchange import cells
from rulecast.exchange.cell_text import ListCell, is_blank, name_from
from rulecast.exchange.cells import Path, follow, paths_in
from rulecast.exchange.grids import numbered, refuse_spoilt
from rulecast.exchange.lists.listing import ListColumn
from rulecast.exchange.lists.matching import ColumnMapping, ceiling_of, headed_by
from rulecast.exchange.lists.printed import as_figures, read_as_printed
from rulecast.exchange.numbers import column_type, plain_numbers, tidied
from rulecast.exchange.request import ImportRequest
from rulecast.language.model import types as t
from rulecast.language.model.program import Program


class ListEntries:
    """`above` has what else a ruleset needs for these `entries`, by its path."""

    def __init__(self, fit: ColumnMapping, game: Program, request: ImportRequest) -> None:
        listing, record = fit.listing, fit.record
        self.fit, self.listing, self.record, self.filled, self.notes = fit, listing, record, fit.filled, listing.notes
        self.is_catalog, self.section = isinstance(record, t.Catalog), cells.section_of(record)
        self.old = {fold(name): values for name, values in cells.written_entries(game, record).items()}
        self.names = listing.names if self.is_catalog else list(_sayable(listing.names, set(self.old)))
        self.has_new = any(fold(name) not in self.old for name in self.names)
        if self.has_new:
            self._prepare_for_new_entries()
        self.new = self._new_columns(request)
        taken = [*(one.column for one in self.filled.values()), *self.new.values()]
        refuse_spoilt(listing.lines, {listing.key: "", **{column.at: column.heading for column in taken}})
        read_as_printed(fit, {fold(name) for name in game.sheet.fields})
        self._report_columns()
        fields = self._field_types()
        self.entries, removed = self._entries(fields)
        self._report_rows()
        declared = (*self.section[:-1], "fields") if self.is_catalog else ("sheet",)
        above = {("remove",): removed, ("types",): _grown_choices(game, fit), declared: fields}
        self.above: dict[Path, Any] = {path: part for path, part in above.items() if part}
        self._lines = {fold(name): line for name, line in zip(self.names, listing.lines, strict=True)}

    def place_of(self, path: Path) -> Place | None:
        """The cell that a folded path into the ruleset came from."""
        name, *inside = path[len(self.section) :] or [""]
        found = [one.column.at for field, one in self.filled.items() if list(map(fold, field)) == inside]
        is_a_cell = path[0] == self.section[0] and name in self._lines and (found or not inside)
        return self._lines[name].place(found[0] if found else self.listing.key) if is_a_cell else None

    def _prepare_for_new_entries(self) -> None:
        listing = self.listing
        if not listing.has_names and (own := follow(self.record, listing.header.cell(listing.key))):
            hint = f"add a column headed `Name`; or, if they are names, give --map name={listing.key + 1}"
            raise listing.header.fault(listing.key, f"these are values for `{own[0][0]}`, and not names", hint)
        for path in list(self.filled):
            if (ceiling := ceiling_of(self.record, path)) and ceiling not in self.filled:
                self.filled[ceiling] = self.filled.pop(path)  # or else it would be cut down to the usual most

    def _entries(self, fields: dict[str, str]) -> tuple[dict[str, Any], list[str]]:
        """A house rule cannot blank one value, so such an entry is removed, by its path, and given again."""
        entries, removed = {}, []
        for row, name in enumerate(self.names):
            values = {path: _value(column.cells[row], type) for path, (column, type) in self.filled.items()}
            values |= {(field,): _new_value(column.cells[row], fields[field]) for field, column in self.new.items()}
            whole = copy.deepcopy(self.old.get(fold(name), {}))
            is_cleared = cells.clear_blanks(whole, values)
            entries[name] = cells.with_values(whole if is_cleared else {}, values)
            removed += [".".join([*self.section, name])] if is_cleared else []
        return entries, removed

    def _new_columns(self, request: ImportRequest) -> dict[str, ListColumn]:
        """Those that become fields, by name. Unasked, none does on a game's sheet, nor any part of another column."""
        listing, record = self.listing, self.record
        known, asked = [".".join(path) for path in paths_in(record)], dict[ListColumn, str]()
        for dotted in (one for one in (*request.maps, *request.sets) if one != "name" and not follow(record, one)):
            if dotted in request.sets or "." in dotted or closest(dotted, known):
                hint = suggest(dotted, known, "add a column for it")
                raise argument_place(dotted).error("unknown-name", f"`{dotted}` is not a field of `{record}`", hint)
            asked[listing.named(request.maps[dotted])] = dotted
        asked |= {listing.named(heading): heading for heading in request.keeps if heading != "all"}
        takes_all = self.is_catalog or not record.fields or "all" in request.keeps
        wholes = {one.heading for one in listing.columns} if listing.is_records else set()
        given = {found[0] for dotted in (*request.maps, *request.sets) if (found := follow(record, dotted))}
        new: dict[str, ListColumn] = {}
        for column in self.fit.unused():
            if (found := headed_by(record, column)) and found[0] not in given and column not in asked:
                message = f"two columns are `{'.'.join(found[0])}`"
                raise listing.header.place(column.at).error("duplicate", message, "rename one, or --skip it")
            is_part = any(column.heading[:at] in wholes for at, letter in enumerate(column.heading) if letter == ".")
            if column in asked or (takes_all and not is_part and any(column.cells)):
                new[name_from(asked.get(column, column.heading), "column", [*record.fields, *new])] = column
        return new

    def _report_columns(self) -> None:
        """Raises if a field that must be given has no column."""
        record, filled, notes = self.record, self.filled, self.notes
        options, missing = list(self.fit.likely_maps()), self.fit.lacking()
        if self.has_new and (missing or not (filled or self.new or self.is_catalog)):
            message = f"no column gives {listed(missing) or 'any field'}, which `{record}` needs"
            wanted = [".".join(path) for path in paths_in(record) if path[0] in missing or not missing]
            maps = " or ".join(option for name, option in options if name in missing or not missing)
            hint = f"head columns {listed(wanted)};\nor say which fills a field, with {maps or '--map FIELD=COLUMN'};"
            raise self.listing.header.fault(0, message, f"{hint}\nor give one value for all with --set FIELD=VALUE")
        for heading in dict.fromkeys(one.column.heading for one in filled.values() if one.column.heading != "--set"):
            paths = " and ".join(".".join(path) for path, one in filled.items() if one.column.heading == heading)
            if fold(heading) != fold(paths):
                notes.append(f"column {heading} fills {paths}")
        notes += [f"if that is what it holds, add {option}" for _, option in options]
        rest = (one for one in self.fit.unused() if one not in self.new.values())
        if left_out := listed(dict.fromkeys(re.sub(r"\..*", ".*", one.heading) for one in rest if any(one.cells)), 60):
            notes.append(f"columns left out, as they fit no field: {left_out}; to add one, give --keep COLUMN")
        given = {path[0] for path in filled}
        usual = [path[0] for path in paths_in(record) if path[0] not in given and not ceiling_of(record, path)]
        if usual and self.has_new and not self.is_catalog:
            notes.append(f"no column gives these, so each has the game's usual: {listed(dict.fromkeys(usual), 30)}")

    def _field_types(self) -> dict[str, str]:
        """Of the new fields. The numbers in all columns are made plain first, since they share a decimal mark."""
        for column in () if self.is_catalog else self.new.values():
            as_figures(column, self.notes)
        numbers = [column for column, type in self.filled.values() if t.required(type) in (t.INT, t.NUMBER)]
        places = [line.place() for line in self.listing.lines]
        plain_numbers([(one.heading, one.cells) for one in (*numbers, *self.new.values())], places, self.notes)
        types = {}
        for name, column in self.new.items():
            is_list = any(isinstance(cell, ListCell) or cells.ESCAPED_SEMICOLON in cell for cell in column.cells)
            type = "list of text or none" if is_list else column_type(column.cells, formulas=True)
            types[name] = f"{type.removesuffix(' or none')} or none" if self.old else type
            self.notes.append(f"new field {name} ({types[name]})")
        return types

    def _report_rows(self) -> None:
        notes, names, old = self.notes, self.names, set(self.old)
        for path, (column, type) in self.filled.items():
            rows = zip(column.cells, names, self.listing.lines, strict=True)
            blanks = [line.number for cell, name, line in rows if is_blank(cell) and (cell or fold(name) not in old)]
            if blanks and not (path[1:] or isinstance(type, t.Maybe | t.ListType) or type is t.TEXT):
                notes.append(f"{column.heading} has no value on {numbered(blanks)}, so `{path[0]}` is the game's usual")
        if renamed := [name for name, written in zip(names, self.listing.names, strict=True) if name != written]:
            notes.append(f"named without their commas, which would part a side: {listed(renamed, 3)}")
        what, known = f"entries for `{self.record}`" if self.is_catalog else "characters", old & set(map(fold, names))
        notes.append(f"{len(names)} {what}" + (f", of which the game has {len(known)} already" if known else ""))
        if known and old - known:
            notes.append(f"not in the spreadsheet, and left as they are: {listed(sorted(old - known))}")


def _sayable(names: list[str], old: set[str]) -> Iterator[str]:
    """Commas part the fighters of a side, so a new name loses them, unless it would then be another's."""
    taken = {*old, *map(fold, names)}
    for name in names:
        plain = " ".join(name.replace(",", " ").split())
        yield name if fold(name) in old or fold(plain) in taken else plain
        taken.add(fold(plain))


def _value(cell: str, type: t.Type) -> Any:
    return None if not cell or (is_blank(cell) and t.required(type) is not t.TEXT) else cells.from_cell(cell, type)


def _new_value(cell: str, type: str) -> Any:
    return _value(cell, t.ListType(t.TEXT)) if type.startswith("list") else tidied(cell, type)


def _grown_choices(game: Program, fit: ColumnMapping) -> dict[str, list[str]]:
    """Choices, with the members that the spreadsheet adds. One that looks like a slip is left for `check` to report."""
    grown: dict[str, list[str]] = {}
    for column, type in fit.filled.values():
        choice = t.innermost(type)
        if isinstance(choice, t.Choice) and choice.name in game.types and not cells.has_parts(type):
            values = (_value(cell, type) for cell in column.cells if cell.lower() != "none")
            words = [word for value in values for word in (value if isinstance(value, list) else [value])]
            known = grown.get(choice.name, list(choice.members))
            new = {fold(word): word for word in words if isinstance(word, str) and fold(word) not in map(fold, known)}
            if added := [word for word in new.values() if not closest(word, choice.members)]:
                grown[choice.name] = [*known, *added]
                fit.listing.notes.append(f"added to `{choice.name}`: {listed(added, 30)}")
    return grown
