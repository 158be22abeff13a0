"""Lists of records, as JSON and YAML have them. A nested value's column is its dotted path, counted from 1."""

from collections.abc import Iterator
from typing import Any

from rulecast.base import limits
from rulecast.exchange.cell_text import ListCell
from rulecast.exchange.grids import CellGrid, GridLine, trimmed
from rulecast.exchange.readers.documents import PlacedDict
from rulecast.exchange.readers.five_e_tools import is_table, untagged


def from_records(data: Any, title: str = "") -> Iterator[CellGrid]:
    """Each list of records that is not inside another. Records may also stand under their names."""
    if isinstance(data, list) and data and all(isinstance(one, dict) and not is_table(one) for one in data):
        yield _grid(title, data)
    elif isinstance(data, dict) and data and all(map(_is_record, data.values())):
        yield _grid(title, [PlacedDict({"name": name} | record, record.place) for name, record in data.items()])
    elif isinstance(data, PlacedDict) and not is_table(data):
        if not title and isinstance(data.get("name"), str):
            yield _grid(data["name"], [data])  # the file may be just one record
        for key in (key for key in data if not key.startswith("_")):
            yield from from_records(data[key], key)


def _is_record(data: Any) -> bool:
    return isinstance(data, dict) and not (data and all(isinstance(one, dict | list) for one in data.values()))


def _cell(value: Any) -> str:
    """A nested record is known by its name, or is an amount with its unit."""
    if isinstance(value, list):
        items = [_cell(item) for item in value]
        return ListCell(items) if items and all(items) else ""
    if isinstance(value, dict) and len(value) == 2 and "unit" in value:
        return " ".join(_cell(value[key]) for key in sorted(value, key="unit".__eq__))
    if isinstance(value, dict):
        return _cell(value.get("name"))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else untagged(str(value))


def _cells(value: Any, above: str = "") -> Iterator[tuple[str, str]]:
    parts = value.items() if isinstance(value, dict) else enumerate(value, 1) if isinstance(value, list) else ()
    for key, part in parts:
        if cell := _cell(part):
            yield f"{above}{key}", cell
        yield from _cells(part, f"{above}{key}.")


def _grid(title: str, records: list[PlacedDict]) -> CellGrid:
    headings: dict[str, None] = {}
    lines: list[GridLine] = []
    for record in records:
        cells = dict(_cells(record))
        headings |= dict.fromkeys(cells)
        if len(headings) * len(records) > limits.RECORD_CELLS:
            message = f"as rows and columns, these records are past the limit of {limits.RECORD_CELLS:,} cells"
            raise record.place.error("limit", message, "split them into several files")
        lines += [_line(record, [cells.get(path, "") for path in headings])] if cells else []
    return CellGrid(title, [_line(records[0], list(headings)), *lines], has_header=True, is_records=True)


def _line(record: PlacedDict, cells: list[str]) -> GridLine:
    return GridLine(record.place.source, record.place.line, trimmed(cells), [record.place])
