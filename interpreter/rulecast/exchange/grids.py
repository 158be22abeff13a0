"""Rows of cells, as every reader gives them. What is a table in them is for `finding.py` to say."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rulecast.base.names import shortened
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.base.spreadsheet_text import unguarded
from rulecast.exchange.columns import words_of
from rulecast.source.ranges import BadRange, Span, read_range

# Within a cell's text: what another table is known by, and the words for it.
LINK = re.compile("\ue000([^\ue001]*)\ue001([^\ue002]*)\ue002")
_MOST_NUMBERED = 20
_DATE_WORDS = {"date", "added", "updated", "created", "modified", "released", "published"}
_ERROR = re.compile(r"#(REF!|NAME\?|DIV/0!|VALUE!|N/A|NUM!|NULL!|SPILL!)|Err:5\d\d")
_WORDED = re.compile(r"([A-Za-z ]+) (-?\d+)")
_SIGNS = {"up to": "<=", "at most": "<=", "at least": ">="}
_SIGNS |= dict.fromkeys(["less than", "under", "below"], "<") | dict.fromkeys(["more than", "over", "above"], ">")


class DateCell(str):
    """A cell that a workbook holds as a date or a time."""


class UncalculatedCell(str):
    """A workbook's formula that has no value."""


class ListCell(str):
    """A cell that is known to be a list, whatever its items hold."""

    items: list[str]

    def __new__(cls, items: list[str]) -> "ListCell":
        cell = super().__new__(cls, ", ".join(items))
        cell.items = items
        return cell


def link(target: str, words: str) -> str:
    return f"\ue000{target}\ue001{words}\ue002"


def unlinked(cell: str) -> str:
    return LINK.sub(r"\2", cell) if "\ue000" in cell else cell


class GridLine(NamedTuple):
    """A row that is not blank."""

    source: Source
    number: int
    cells: list[str]
    origins: "list[Place] | None" = None  # of cells that were moved here from other lines

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    def place(self, at: int = 0) -> Place:
        if self.origins:
            return self.origins[min(at, len(self.origins) - 1)]
        text, start = self.source.line(self.number), 0
        for cell in self.cells[:at]:
            start = found + len(cell) if (found := text.find(cell, start)) >= 0 else start
        return Place(self.source, self.number, max(text.find(self.cell(at), start), 0) + 1, len(self.cell(at)))

    def fault(self, at: int, message: str, hint: str) -> RulesError:
        return self.place(at).error("import", message, hint)


class CellGrid(NamedTuple):
    title: str
    lines: list[GridLine]
    id: str = ""  # by which other tables link to it
    has_header: bool | None = None  # if its format says
    too_wide: str = "give the extra column a heading"  # what to do about a row with too many cells
    context: str = ""  # the text that leads up to it, nearest first
    gaps: tuple[int, ...] = ()  # the columns that a blank one stood before
    is_records: bool = False  # so no row is a remark, and a dotted heading may be part of another column


def numbered(lines: Iterable[int]) -> str:
    numbers = list(map(str, dict.fromkeys(lines)))
    shown, more = numbers[:_MOST_NUMBERED], numbers[_MOST_NUMBERED:]
    return f"line {', '.join(shown)}" + (f" and {len(more):,} more" if more else "")


def refuse_spoilt(lines: Iterable[GridLine], headings: dict[int, str]) -> None:
    """Raises, with all of them, if a spreadsheet spoilt any cells in these columns."""
    problems = Problems()
    for line, at in ((line, at) for line in lines for at in headings):
        cell = line.cell(at)
        if isinstance(cell, DateCell) and _DATE_WORDS.isdisjoint(words_of(headings[at])):
            problems.error(line.place(at), "date-range", *date_fault(cell))
        elif isinstance(cell, UncalculatedCell):
            hint = "open the workbook in a spreadsheet, recalculate it and save it again"
            problems.error(line.place(at), "import", f"`{shortened(cell)}` is a formula that has no value yet", hint)
        elif _ERROR.fullmatch(cell):
            hint = "mend its formula, or type the value"
            problems.error(line.place(at), "import", f"`{cell}` is a spreadsheet's error", hint)
    problems.raise_errors()


def grid_of(title: str, source: Source, rows: Iterable[tuple[int, list[str]]]) -> CellGrid:
    """Without blank rows, and without the columns that are blank throughout."""
    tidy = [(number, [unguarded(one.strip()) if type(one) is str else one for one in cells]) for number, cells in rows]
    used = sorted({at for _, cells in tidy for at, cell in enumerate(cells) if cell})
    filled = [(number, [cells[at] for at in used if at < len(cells)]) for number, cells in tidy if any(cells)]
    gaps = tuple(at for at in range(1, len(used)) if used[at] - used[at - 1] > 1)
    return CellGrid(title, [GridLine(source, number, trimmed(cells)) for number, cells in filled], gaps=gaps)


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def date_fault(cell: str) -> tuple[str, str]:
    if isinstance(found := _reading(cell), BadRange) and found.code == "date-range":
        return found.message, found.hint
    hint = "type it again, and format the spreadsheet's column as text"
    return f"`{cell}` is a date or a time, which a spreadsheet probably made out of what was typed", hint


@lru_cache(maxsize=4096)
def _reading(text: str) -> Span | BadRange:
    try:
        spans = read_range("100" if text == "00" else bare_key(text))
    except BadRange as error:
        return error.with_traceback(None)
    return Span(spans[0].low, spans[-1].high)


def bare_key(text: str) -> str:
    """Of `3.`, `3)` and a spreadsheet's `3.0` alike, and with signs for words such as `up to`."""
    if (worded := _WORDED.fullmatch(text)) and (sign := _SIGNS.get(worded[1].lower())):
        return sign + worded[2]
    return re.sub(r"(?<=\d) or (?=\d)", ", ", re.sub(r"(?<=\d)(\.0*|[):])$", "", text))


def span_of(text: str) -> Span | None:
    """From the lowest to the highest roll that a cell names."""
    if text.isascii() and text.isdigit() and len(text) < 10 and text != "00":
        return Span(int(text), int(text))
    found = _reading(text) if len(text) < 200 and re.search(r"\d", text) else None
    return found if isinstance(found, Span) else None


def is_date(text: str) -> bool:
    return len(text) < 30 and isinstance(found := _reading(text), BadRange) and found.code == "date-range"


def looks_like_range(text: str) -> bool:
    """True also of one that is spoilt, such as a date."""
    if span_of(text):
        return True
    found = _reading(text) if len(text) < 30 and re.search(r"\d", text) else None
    return isinstance(found, BadRange) and (found.code == "date-range" or found.is_backwards)


def follows(before: Span, after: Span) -> bool:
    """Whether one row's rolls come next after another's. With dice that are read as digits, 21 comes after 16."""
    step = after.low - before.high
    starts_a_ten = before.high > 10 and after.low % 10 == 1 and 1 < before.high % 10 < 9
    return step == 1 or (starts_a_ten and 0 < step < 100 and (step < 10 or after.low % 100 == 11))
