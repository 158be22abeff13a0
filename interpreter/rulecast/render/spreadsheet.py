"""CSV and workbooks in which no cell becomes a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from rulecast.base.problems import argument_place
from rulecast.base.spreadsheet_text import guarded, unguarded

_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL = 32_767


def to_csv(rows: Iterable[Sequence[str]]) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows([guarded(cell) for cell in row] for row in rows)
    return written.getvalue()


def to_workbook(title: str, rows: Iterable[Sequence[str]]) -> bytes:
    """Whole numbers are numbers. All else is text, in cells that keep what is typed into them as text too."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, written = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet(re.sub(r"\W", " ", title)[:31].strip() or "Sheet")

    def cell_of(text: str) -> object:
        if not text or re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text):
            return int(text) if text else None
        text = _UNWRITABLE.sub(
            lambda found: f"_x{ord(found[0]):04X}_", text if unguarded(text) == text else guarded(text)
        )
        if len(text) > _LONGEST_CELL:
            message = f"a text is past the limit of {_LONGEST_CELL:,} characters that Excel has for a cell"
            raise argument_place(title).error("limit", message, "export it as CSV")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in [list(map(cell_of, row)) for row in rows]:
        sheet.append(row)
    book.save(written)
    return written.getvalue()
