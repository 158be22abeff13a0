"""A catalog or a table, as CSV, xlsx, Markdown or a Foundry RollTable."""

from rulecast.base.names import NOTE_KEYS, fold, listed, shortened, suggest
from rulecast.base.problems import argument_place
from rulecast.exchange import cells
from rulecast.exchange.writers.foundry import to_foundry
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Program, Table
from rulecast.render.markdown import markdown_table
from rulecast.render.spreadsheet import to_csv, to_workbook
from rulecast.source.ranges import spell


def _catalog_rows(program: Program, catalog: t.Catalog) -> list[list[str]]:
    entries = {
        name: dict(cells.flatten(data, catalog)) for name, data in cells.written_entries(program, catalog).items()
    }
    paths = list(dict.fromkeys(path for entry in entries.values() for path in entry))
    paths += [(name,) for name in catalog.fields if all(path[0] != name for path in paths)]
    order = {name: at for at, name in enumerate([*catalog.fields, *sorted(NOTE_KEYS)])}
    paths.sort(key=lambda path: order[path[0]])
    # The first column headed `name` is the entries' own, even if the catalog has a field of that name.
    return [
        ["name", *map(".".join, paths)],
        *([name, *(entry.get(path, "") for path in paths)] for name, entry in entries.items()),
    ]


def _table_rows(table: Table, only: int | None) -> list[list[str]]:
    across = [
        (at, f"{heading}." if heading and only is None else "")
        for at, heading in enumerate(table.headings or [""])
        if only in (None, at)
    ]
    rows = [
        [
            table.roll.text if table.roll else "roll",
            *(prefix + name for _, prefix in across for name in table.columns.fields),
        ]
    ]
    for row in table.rows:
        values = (value for at, _ in across for value in row.cells[at].values.values())
        rows.append([spell(row.spans), *("" if value is None else as_source(value) for value in values)])
    return rows


def _heading(table: Table, across: str | None, style: str) -> int | None:
    known = table.headings
    if across is None and not (known and style == "foundry"):
        return None
    if (at := next((at for at, one in enumerate(known) if fold(one) == fold(across or "")), None)) is not None:
        return at
    hint = f"give --across with one of {listed(known)}" if known else "leave --across out"
    message = f"`{table.name}` has no heading `{across}`" if across else "a Foundry table has only one axis"
    raise argument_place(across or table.name).error("bad-value", message, hint)


def exported(program: Program, name: str, style: str, across: str | None = None) -> str | bytes:
    catalog, table = program.catalogs.find(name), program.tables.find(name)
    if table:
        heading = _heading(table, across, style)
        if style == "foundry":
            return to_foundry(program, table, heading or 0)
        rows = _table_rows(table, heading)
    elif catalog is None:
        hint = suggest(name, [*program.catalogs, *program.tables], "this ruleset has neither")
        raise argument_place(name).error("unknown-name", f"there is no catalog or table `{shortened(name)}`", hint)
    elif style == "foundry":
        raise argument_place(name).error(
            "bad-value", "only a table can be exported to Foundry", "export a catalog as CSV or Markdown"
        )
    else:
        rows = _catalog_rows(program, catalog)
    if style == "xlsx":
        return to_workbook(name, rows)
    return to_csv(rows) if style == "csv" else markdown_table(rows[0], rows[1:])
