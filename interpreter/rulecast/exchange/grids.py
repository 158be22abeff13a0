"""Rows of cells, as every reader gives them. Whether they are tables or a list is for others to say."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from rulecast.base.names import shortened
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.base.spreadsheet_text import unguarded
from rulecast.exchange.cell_text import DateCell, UncalculatedCell, words_of
from rulecast.exchange.rolls import as_date

Rows = list[tuple[int, list[str]]]  # each with the number of its line
_MOST_NUMBERED = 20
_DATE_WORDS = {"date", "added", "updated", "created", "modified", "released", "published"}
_ERROR = re.compile(r"#(REF!|NAME\?|DIV/0!|VALUE!|N/A|NUM!|NULL!|SPILL!)|Err:5\d\d")


class GridLine(NamedTuple):
    """A row that is not blank."""

    source: Source
    number: int
    cells: list[str]
    origins: list[Place] | None = None  # of cells that were moved here from other lines

    @property
    def is_wide(self) -> bool:
        """Unlike a title or a remark."""
        return len(self.cells) > 1

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.cells))

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    def place(self, at: int = 0) -> Place:
        if self.origins:
            return self.origins[min(at, len(self.origins) - 1)]
        text, start = self.source.line(self.number), 0
        for cell in self.cells[:at]:
            start = found + len(cell) if (found := text.find(cell, start)) >= 0 else start
        return Place(self.source, self.number, max(text.find(self.cell(at), start), 0) + 1, len(self.cell(at)))

    def only(self, columns: Collection[int]) -> "GridLine":
        return self._replace(cells=trimmed([*map(self.cell, columns)]), origins=[*map(self.place, columns)])

    def fault(self, at: int, message: str, hint: str) -> RulesError:
        return self.place(at).error("import", message, hint)

    def left_out(self, what: str) -> str:
        return f"left out as {what}: line {self.number}, {shortened(self.text)!r}"


class CellGrid(NamedTuple):
    title: str
    lines: list[GridLine]
    id: str = ""  # by which other tables link to it
    has_header: bool | None = None  # if its format says
    too_wide: str = "give the extra column a heading"  # what to do about a row with too many cells
    context: str = ""  # the text that leads up to it, nearest first
    gaps: tuple[int, ...] = ()  # the columns that a blank one stood before
    is_records: bool = False  # so no row is a remark, and a dotted heading may be part of another column

    @property
    def width(self) -> int:
        return max((len(line.cells) for line in self.lines), default=0)


def grid_of(title: str, source: Source, rows: Rows) -> CellGrid:
    """Without blank rows, and without the columns that are blank throughout."""
    tidy = [(number, [unguarded(one.strip()) if type(one) is str else one for one in cells]) for number, cells in rows]
    used = sorted({at for _, cells in tidy for at, cell in enumerate(cells) if cell})
    filled = [(number, [cells[at] for at in used if at < len(cells)]) for number, cells in tidy if any(cells)]
    gaps = tuple(at for at in range(1, len(used)) if used[at] - used[at - 1] > 1)
    return CellGrid(title, [GridLine(source, number, trimmed(cells)) for number, cells in filled], gaps=gaps)


def shown_grid(title: str, file: str, rows: dict[int, list[str]]) -> CellGrid:
    """For a part of a file that has no lines of its own, so messages quote its rows as they would be shown."""
    shown = (" | ".join(rows.get(number, ())).replace("\n", " ") for number in range(1, max(rows, default=0) + 1))
    return grid_of(title, Source(f"{file} [{title}]", "\n".join(shown)), sorted(rows.items()))


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def numbered(lines: Iterable[int]) -> str:
    numbers = list(map(str, dict.fromkeys(lines)))
    shown, more = numbers[:_MOST_NUMBERED], numbers[_MOST_NUMBERED:]
    return f"line {', '.join(shown)}" + (f" and {len(more):,} more" if more else "")


def two_readings(line: GridLine, at: int, message: str, options: Iterable[str]) -> RulesError:
    return line.fault(at, message, f"say which, with {' or '.join(options)}")


def refuse_spoilt(lines: Iterable[GridLine], headings: dict[int, str]) -> None:
    """Raises, with all of them, if a spreadsheet spoilt any cells in these columns."""
    problems = Problems()
    for line, at in ((line, at) for line in lines for at in headings):
        cell = line.cell(at)
        if isinstance(cell, DateCell) and _DATE_WORDS.isdisjoint(words_of(headings[at])):
            message = f"`{cell}` is a date or a time, which a spreadsheet probably made out of what was typed"
            hint = "type it again, and format the spreadsheet's column as text"
            if was_range := as_date(cell):
                message, hint = was_range.message, was_range.hint
            problems.error(line.place(at), "date-range", message, hint)
        elif isinstance(cell, UncalculatedCell):
            hint = "open the workbook in a spreadsheet, recalculate it and save it again"
            problems.error(line.place(at), "import", f"`{shortened(cell)}` is a formula that has no value yet", hint)
        elif _ERROR.fullmatch(cell):
            hint = "mend its formula, or type the value"
            problems.error(line.place(at), "import", f"`{cell}` is a spreadsheet's error", hint)
    problems.raise_errors()
