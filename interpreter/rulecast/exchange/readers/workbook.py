"""An Excel workbook's visible sheets."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape

from rulecast.base import limits
from rulecast.base.names import shortened
from rulecast.base.problems import whole_file
from rulecast.exchange.cell_text import DateCell, UncalculatedCell
from rulecast.exchange.grids import CellGrid, shown_grid

Sheet = dict[int, list[str]]  # its rows, by their numbers
_BLANKS_PER_CELL = 20


def from_workbook(name: str, data: bytes, notes: list[str]) -> list[CellGrid]:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > limits.WORKBOOK_BYTES:
            raise OverflowError
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
            return [shown_grid(title, name, rows) for title, rows in _sheets(data, notes)]
    except OverflowError:
        limit = f"{limits.WORKBOOK_BYTES:,} bytes or {limits.WORKBOOK_CELLS:,} cells"
        message = f"unpacked, this workbook is past the limit of {limit}"
        raise whole_file(name).error("limit", message, "save the one sheet as CSV") from None
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        message = f"this is not a readable .xlsx workbook: {error}"
        raise whole_file(name).error("import", message, "save it as .xlsx or CSV") from None


def _sheets(data: bytes, notes: list[str]) -> Iterator[tuple[str, Sheet]]:
    reader: Any = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
    reader.read()
    files = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
    # A program that cannot calculate writes 0 for each formula, and asks whoever opens the file to work them out.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', reader.archive.read(reader.parser.workbook_part_name))
    for sheet in reader.wb.worksheets:
        if sheet.sheet_state != "visible":
            notes.append(f"left out, as it is hidden: the sheet {sheet.title!r}")
            continue
        xml, rows = reader.archive.read(files[sheet.title]), _rows(sheet)
        if re.search(rb"<(\w+:)?f[ >]", xml):
            formulas = load_workbook(io.BytesIO(data), read_only=True)[sheet.title]
            _mark_uncalculated(rows, sheet, formulas, bool(is_stale))
        if hidden := shortened(", ".join(_hidden(xml, rows)), 200):
            notes.append(f"taken, though hidden in {sheet.title!r}: {hidden}")
        _fill_merged(rows, [found.decode() for found in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml)])
        yield sheet.title, rows


def _hidden(xml: bytes, rows: Sheet) -> Iterator[str]:
    """The hidden columns and rows that hold anything."""
    used = {at for cells in rows.values() for at, cell in enumerate(cells, 1) if cell}
    for tag in re.findall(rb'<(?:\w+:)?(?:row|col) [^<>]*hidden="(?:1|true)"[^<>]*>', xml):
        at = {key: int(number) for key, number in re.findall(rb' (r|min|max)="(\d+)"', tag)}
        columns = (n for n in sorted(used) if at.get(b"min", 1) <= n <= at.get(b"max", 0))
        yield from (f"column {get_column_letter(n)}" for n in columns)
        yield from [f"row {at[b'r']}"] if at.get(b"r") in rows else []


def _rows(sheet: Any) -> Sheet:
    """A cell that only has a format does not count."""
    sheet.reset_dimensions()  # some programs write a wrong size
    rows, filled, seen = {}, 0, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if row:
            width = max((at for at, cell in enumerate(row, 1) if cell.value is not None), default=0)
            filled, seen = filled + width, seen + len(row)
            if max(filled, seen // _BLANKS_PER_CELL) > limits.WORKBOOK_CELLS:
                raise OverflowError
            if width:
                rows[number] = list(map(_text, row[:width]))
        elif number > 2**20:
            raise OverflowError
    return rows


def _put(rows: Sheet, number: int, column: int, text: str) -> None:
    row = rows.setdefault(number, [])
    row += [""] * (column - len(row))
    row[column - 1] = text


def _mark_uncalculated(rows: Sheet, values: Any, formulas: Any, is_stale: bool) -> None:
    formulas.reset_dimensions()
    found = []
    for row, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        found += [(cell, source) for cell, source in zip(row, written, strict=True) if source.data_type == "f"]
    are_noughts = is_stale and not any(cell.value for cell, _ in found)
    for cell, source in found:
        if are_noughts or (cell.value is None and cell.data_type != "str"):
            _put(rows, source.row, source.column, UncalculatedCell(getattr(source.value, "text", source.value)))


def _fill_merged(rows: Sheet, ranges: list[str]) -> None:
    """Each cell of a merged range gets its value, but a title that spans a row stays one cell."""
    numbers, widest, filled = sorted(rows), max(map(len, rows.values()), default=0), 0
    for left, top, right, bottom in map(range_boundaries, ranges):
        assert left and top and right and bottom
        if not (text := "".join(rows.get(top, [])[left - 1 : left]) and rows[top][left - 1]):
            continue
        columns = range(left, min(right, widest) + 1) if any(rows[top][: left - 1]) else [left]
        for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
            if (filled := filled + len(columns)) > limits.WORKBOOK_CELLS:
                raise OverflowError
            for column in columns:
                _put(rows, number, column, text)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return DateCell(f"{value:%Y-%m-%d}" if isinstance(value, datetime.date) else value)
    if type(value) in (int, float):
        # In a format, a bare `%` multiplies. In quotes or after a backslash, it is only shown.
        if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", style := cell.number_format or ""):
            return f"{value * 100:.13g}%"
        return (f"{value:.15g}" if type(value) is float else str(value)) + "%" * bool(re.search(r"(?<![_*])%", style))
    if isinstance(value, str):
        return str(unescape(value)).replace("\r\n", "\n").replace("\r", "\n")
    return "" if value is None else str(value).lower()
