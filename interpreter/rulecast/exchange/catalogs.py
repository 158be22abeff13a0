"""A list as entries of a catalog, or as ready-made characters."""

import copy
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from rulecast.base.names import closest, fold, listed, suggest
from rulecast.base.problems import Place, Problems, argument_place
from rulecast.exchange import cells
from rulecast.exchange.cells import Path
from rulecast.exchange.columns import column_type, is_blank, name_from, tidied
from rulecast.exchange.grids import ListCell, numbered, refuse_spoilt
from rulecast.exchange.lists import ListColumn, Listing
from rulecast.exchange.matching import (
    Filled,
    ceiling_of,
    follow,
    headed_by,
    likely_maps,
    match,
    needed_in,
    paths_in,
    unused,
)
from rulecast.exchange.numbers import plain_numbers, without_unit
from rulecast.exchange.printed import read_as_printed, take_asides
from rulecast.exchange.request import ImportRequest
from rulecast.language.model import types as t
from rulecast.language.model.program import Program


class ListSections(NamedTuple):
    """Parts of a ruleset, the entries among them, and the cell that each path in those parts came from."""

    sections: dict[str, Any]
    entries: dict[str, Any]
    place_of: Callable[[Path], Place | None]


def sections_from(listing: Listing, game: Program, record: t.RecordType, request: ImportRequest) -> ListSections:
    notes, section = listing.notes, cells.section_of(record)
    old = {fold(name): values for name, values in cells.written_entries(game, record).items()}
    names = [name if fold(name) in old or isinstance(record, t.Catalog) else _sayable(name) for name in listing.names]
    has_new = any(fold(name) not in old for name in names)
    matched = match(listing, record, request)
    for path in list(matched) if has_new else ():
        if (ceiling := ceiling_of(record, path)) and ceiling not in matched:
            matched[ceiling] = matched.pop(path)  # or else it would be cut down to the usual most
    new_columns = _new_columns(listing, record, matched, request)
    taken = [*(one.column for one in matched.values()), *new_columns.values()]
    refuse_spoilt(listing.lines, {listing.key: "", **{column.at: column.heading for column in taken}})
    read_as_printed(record, matched, {fold(name) for name in game.sheet.fields}, notes)
    _report_columns(listing, record, matched, new_columns, has_new)
    fields = _field_types(listing, record, matched, new_columns, are_optional=bool(old))
    entries, removed = {}, []
    for row, name in enumerate(names):
        values = {path: _value(column.cells[row], type) for path, (column, type) in matched.items()}
        values |= {(field,): _new_value(column.cells[row], fields[field]) for field, column in new_columns.items()}
        # A house rule cannot blank one value, so such an entry is removed and given again.
        whole = copy.deepcopy(old.get(fold(name), {}))
        is_cleared = cells.clear_blanks(whole, values)
        entries[name] = cells.with_values(whole if is_cleared else {}, values)
        removed += [".".join([*section, name])] if is_cleared else []
    _report_rows(listing, record, matched, names, set(old))
    if isinstance(record, t.Catalog):
        own: dict[str, Any] = {"catalogs": {record.name: ({"fields": fields} if fields else {}) | {"entries": entries}}}
    else:
        own = {"sheet": fields, "characters": entries}
    sections = {"remove": removed, "types": _grown_choices(matched, notes), **own}
    lines = {fold(name): line for name, line in zip(names, listing.lines, strict=True)}
    columns = {tuple(map(fold, path)): one.column.at for path, one in matched.items()}

    def place_of(path: Path) -> Place | None:
        name, *inside = path[len(section) :] or [""]
        at = columns.get(tuple(inside)) if inside else listing.key
        return lines[name].place(at) if path[0] == section[0] and name in lines and at is not None else None

    return ListSections({key: part for key, part in sections.items() if part}, entries, place_of)


def _sayable(name: str) -> str:
    """Commas part the fighters of a side."""
    return " ".join(name.replace(",", " ").split())


def _value(cell: str, type: t.Type) -> Any:
    return None if not cell or (is_blank(cell) and t.required(type) is not t.TEXT) else cells.from_cell(cell, type)


def _new_value(cell: str, type: str) -> Any:
    return _value(cell, t.ListType(t.TEXT)) if type.startswith("list") else tidied(str(cell), type)


def _new_columns(
    listing: Listing, record: t.RecordType, matched: dict[Path, Filled], request: ImportRequest
) -> dict[str, ListColumn]:
    """Those that become fields, by name. A game's sheet gains none unasked, nor does a part of another column."""
    known, asked = [".".join(path) for path in paths_in(record)], dict[ListColumn, str]()
    for dotted in (one for one in (*request.maps, *request.sets) if one != "name" and not follow(record, one)):
        if dotted in request.sets or "." in dotted or closest(dotted, known):
            hint = suggest(dotted, known, "add a column for it")
            raise argument_place(dotted).error("unknown-name", f"`{dotted}` is not a field of `{record}`", hint)
        asked[listing.named(request.maps[dotted])] = dotted
    asked |= {listing.named(heading): heading for heading in request.keeps if heading != "all"}
    takes_all = isinstance(record, t.Catalog) or not record.fields or "all" in request.keeps
    wholes = {one.heading for one in listing.columns} if listing.is_records else set()
    given = {found[0] for dotted in (*request.maps, *request.sets) if (found := follow(record, dotted))}
    new: dict[str, ListColumn] = {}
    for column in unused(listing, matched):
        if (found := headed_by(record, column)) and found[0] not in given and column not in asked:
            hint = "rename one, or leave it out with --skip"
            raise listing.header.place(column.at).error("duplicate", f"two columns are `{'.'.join(found[0])}`", hint)
        is_part = any(column.heading[:at] in wholes for at, letter in enumerate(column.heading) if letter == ".")
        if column in asked or (takes_all and not is_part and any(column.cells)):
            new[name_from(asked.get(column, column.heading), "column", [*record.fields, *new])] = column
    return new


def _report_columns(
    listing: Listing, record: t.RecordType, matched: dict[Path, Filled], new: dict[str, ListColumn], has_new: bool
) -> None:
    """Raises if a field that must be given has no column."""
    notes, filled, rest = listing.notes, {path[0] for path in matched}, unused(listing, matched)
    options = list(likely_maps(record, matched, rest))
    missing = [name for name in record.fields if name in needed_in(record) - filled]
    if has_new and (missing or not (matched or new)):
        message = f"no column gives {listed(missing)}, which `{record}` needs" if missing else "no column fits a field"
        wanted = [".".join(path) for path in paths_in(record) if path[0] in missing or not missing]
        maps = " or ".join(option for name, option in options if name in missing or not missing)
        hint = f"head columns {listed(wanted)};\nor say which fills a field, with {maps or '--map FIELD=COLUMN'};"
        raise listing.header.fault(0, message, f"{hint}\nor give one value for all with --set FIELD=VALUE")
    for path, (column, _) in matched.items():
        if fold(column.heading) != fold(".".join(path)) and column.heading != "--set":
            notes.append(f"column {column.heading} fills {'.'.join(path)}")
    notes += [f"if that is what it holds, add {option}" for _, option in options]
    if left_out := [one.heading for one in rest if one not in new.values() and any(one.cells)]:
        tops = listed(dict.fromkeys(re.sub(r"\..*", ".*", heading) for heading in left_out), 60)
        notes.append(f"columns left out, as they fit no field: {tops}; to add one as a field, give --keep COLUMN")
    usual = [path[0] for path in paths_in(record) if path[0] not in filled and not ceiling_of(record, path)]
    if usual and has_new and not isinstance(record, t.Catalog):
        notes.append(f"no column gives these, so each has the game's usual: {listed(dict.fromkeys(usual), 30)}")


def _field_types(
    listing: Listing, record: t.RecordType, matched: dict[Path, Filled], new: dict[str, ListColumn], are_optional: bool
) -> dict[str, str]:
    """Of the new fields. The numbers in all columns are made plain first, since they share a decimal mark."""
    for column in new.values() if not isinstance(record, t.Catalog) else ():
        _as_figures(column, listing.notes)
    numbers = [*(column for column, type in matched.values() if t.required(type) in (t.INT, t.NUMBER)), *new.values()]
    plain_numbers(
        [(one.heading, one.cells) for one in numbers], [line.place() for line in listing.lines], listing.notes
    )
    types = {}
    for name, column in new.items():
        is_list = any(isinstance(cell, ListCell) or cells.ESCAPED_SEMICOLON in cell for cell in column.cells)
        type = "list of text or none" if is_list else column_type(column.cells, formulas=True)
        types[name] = f"{type.removesuffix(' or none')} or none" if are_optional else type
        listing.notes.append(f"new field {name} ({types[name]})")
    return types


def _as_figures(column: ListColumn, notes: list[str]) -> None:
    """Rules work with a character's fields, so one that is numbers throughout, but for remarks and a unit, is those."""
    trial, problems, trial_notes = ListColumn(column.heading, column.at, column.lines), Problems(), list[str]()
    remarks = dict.fromkeys(aside.words for aside in take_asides(trial, t.NUMBER))
    figures = without_unit(trial, problems, trial_notes)
    if not problems.errors and column_type([one.replace(",", "") for one in figures]).startswith(("int", "number")):
        column.cells = figures
        notes += trial_notes + ([f"left off {column.heading}: {listed(remarks)}"] if remarks else [])


def _report_rows(
    listing: Listing, record: t.RecordType, matched: dict[Path, Filled], names: list[str], old: set[str]
) -> None:
    notes, known = listing.notes, old & set(map(fold, names))
    for path, (column, type) in matched.items():
        rows = zip(column.cells, names, listing.lines, strict=True)
        blanks = [line.number for cell, name, line in rows if is_blank(cell) and (cell or fold(name) not in old)]
        if blanks and not (path[1:] or isinstance(type, t.Maybe | t.ListType) or type is t.TEXT):
            notes.append(f"{column.heading} has no value on {numbered(blanks)}, so `{path[0]}` is the game's usual")
    if renamed := [name for name, written in zip(names, listing.names, strict=True) if name != written]:
        notes.append(f"named without their commas, which would part a side: {listed(renamed, 3)}")
    what = f"entries for `{record}`" if isinstance(record, t.Catalog) else "characters"
    notes.append(f"{len(names)} {what}" + (f", of which {len(known)} are already in the game" if known else ""))
    if known and old - known:
        notes.append(f"not in the spreadsheet, and left as they are: {listed(sorted(old - known))}")


def _grown_choices(matched: dict[Path, Filled], notes: list[str]) -> dict[str, list[str]]:
    """Choices, with the members that the spreadsheet adds. One that looks like a slip is left for `check` to report."""
    grown: dict[str, list[str]] = {}
    for column, type in matched.values():
        if isinstance(choice := t.innermost(type), t.Choice) and not cells.has_parts(type):
            values = (_value(cell, type) for cell in column.cells if cell.lower() != "none")
            words = [word for value in values for word in (value if isinstance(value, list) else [value])]
            known = grown.get(choice.name, list(choice.members))
            new = {fold(word): word for word in words if isinstance(word, str) and fold(word) not in map(fold, known)}
            if added := [word for word in new.values() if not closest(word, choice.members)]:
                grown[choice.name] = [*known, *added]
                notes.append(f"added to `{choice.name}`: {listed(added, 30)}")
    return grown
