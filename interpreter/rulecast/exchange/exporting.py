"""A catalog, the characters or a table, as rows of cells."""

from collections.abc import Collection

from rulecast.base.names import NOTE_KEYS, fold, listed, shortened, suggest
from rulecast.base.problems import argument_place
from rulecast.engine.scene.sides import characters_of
from rulecast.exchange import cells
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Program, Table


def list_rows(program: Program, name: str) -> list[list[str]]:
    record, members = _list_named(program, name)
    written = cells.written_entries(program, record)
    entries = {name: dict(cells.flatten(data, record)) for name, data in written.items() if fold(name) in members}
    paths = list(dict.fromkeys(path for entry in entries.values() for path in entry))
    offered = [name for name, field in record.fields.items() if field.can_be_given]
    paths += [(name,) for name in offered if all(path[0] != name for path in paths)]
    order = {name: at for at, name in enumerate([*record.fields, *sorted(NOTE_KEYS)])}
    paths.sort(key=lambda path: order[path[0]])
    rows = [[name, *(entry.get(path, "") for path in paths)] for name, entry in entries.items()]
    # The first column headed `name` is the entries' own, even if there is a field of that name.
    return [["name", *map(".".join, paths)], *rows]


def _list_named(program: Program, name: str) -> tuple[t.RecordType, Collection[str]]:
    if catalog := program.catalogs.find(name):
        return catalog, set(map(fold, catalog.members))
    if group := program.groups.declared(name):
        return program.sheet, {fold(one) for one in characters_of(program, group)}
    if fold(name) == "characters":
        return program.sheet, set(map(fold, program.characters))
    hint = suggest(name, [*program.catalogs, *program.tables, *program.groups, "characters"])
    raise argument_place(name).error("unknown-name", f"there is no catalog, group or table `{shortened(name)}`", hint)


def table_rows(table: Table, only: int | None) -> list[list[str]]:
    """With `only`, just that heading of its second axis."""
    headings = {at: heading for at, heading in enumerate(table.headings or [""]) if only in (None, at)}
    prefixes = [f"{heading}." if heading and only is None else "" for heading in headings.values()]
    columns = [prefix + name for prefix in prefixes for name in table.columns.fields]
    rows = [[table.roll.text if table.roll else table.by.name if table.by else "roll", *columns]]
    for row in table.rows:
        values = (value for at in headings for value in row.cells[at].values.values())
        rows.append([row.name, *("" if value is None else as_source(value) for value in values)])
    return rows


def heading_of(table: Table, across: str | None, *, needs_one: bool) -> int | None:
    if needs_one and table.by:
        message = f"the rows of `{table.name}` go by `{table.by}`, and a Foundry table's go by a roll"
        raise argument_place(table.name).error("bad-value", message, "export it as CSV or Markdown")
    known = table.headings
    if across is None and not (known and needs_one):
        return None
    if (at := next((at for at, one in enumerate(known) if fold(one) == fold(across or "")), None)) is not None:
        return at
    hint = f"give --across with one of {listed(known)}" if known else "leave --across out"
    message = f"`{table.name}` has no heading `{across}`" if across else "a Foundry table has only one axis"
    raise argument_place(across or table.name).error("bad-value", message, hint)
