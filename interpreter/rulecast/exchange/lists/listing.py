"""A grid as a list of named things: its header, its names and its columns."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from rulecast.base.names import fold, listed, suggest
from rulecast.base.problems import Problems, argument_place
from rulecast.exchange.cell_text import HEADING_WORDS, TOTALS, is_blank, is_figure, words_of
from rulecast.exchange.grids import CellGrid, GridLine, two_readings
from rulecast.exchange.request import ImportRequest
from rulecast.exchange.tables.evidence import GridColumn

_COUNT = {"count", "multiplier", "number", "num", "qty", "quantity"}
_SIDES = {"dice", "die", "sides", "faces"}


@dataclass(eq=False)
class ListColumn:
    heading: str
    at: int
    lines: list[GridLine]

    @cached_property
    def cells(self) -> list[str]:
        return [line.cell(self.at) for line in self.lines]


def with_header(grid: CellGrid, fields: set[str], has_header: bool | None, notes: list[str]) -> CellGrid:
    """From its header on. One that has none is given one. `fields` are the game's, folded."""
    enough = max(2, grid.width // 2)
    wide = (n for n, line in enumerate(grid.lines) if sum(map(bool, line.cells)) >= enough or "name" in _folded(line))
    first = next(wide, len(grid.lines) - 1)
    if any("name" in _folded(line) for line in grid.lines[first + 1 : first + 2]):
        first += "name" not in _folded(grid.lines[first])  # above it is a row that groups the columns
    top, *body = grid.lines[first:]
    has_header = grid.has_header if has_header is None else has_header
    if not (_is_header(top, body, fields) if has_header is None else has_header):
        top, body = top._replace(cells=[f"column {at + 1}" for at in range(grid.width)], number=0), [top, *body]
    if not grid.is_records:
        notes.append(f"header: line {top.number}" if top.number else "header: none, so columns go by their numbers")
    notes += [f"left out as a title: line {line.number}" for line in grid.lines[:first]]
    top = top._replace(number=grid.lines[first].number)
    return grid._replace(lines=[top, *(line for line in body if _folded(line) != _folded(top))])


def _folded(line: GridLine) -> list[str]:
    return [cell.lower() for cell in line.cells]


def _is_header(top: GridLine, body: list[GridLine], fields: set[str]) -> bool:
    """Words stand above figures in a header; in a first row, the same kind of thing stands as below it."""
    if fold(top.cell(0)) in HEADING_WORDS or not body:
        return True
    votes = sum(fold(cell) == "name" or fold(cell) in fields for cell in top.cells)
    for at, cell in enumerate(top.cells):
        below = [line.cell(at) for line in body[:200] if not is_blank(line.cell(at))]
        if below and not is_blank(cell) and 2 * sum(map(is_figure, below)) > len(below):
            votes += -1 if is_figure(cell) else 2
        elif cell:
            votes += -1 if cell in below else int(fold(cell) in HEADING_WORDS)
    if not votes:
        raise top.fault(0, "this row could be the header, or the first entry", "say which: --header or --no-header")
    return votes > 0


class Listing:
    """Of a grid that starts with its header. `fields` and `members` are the names that the game knows, folded."""

    def __init__(
        self, grid: CellGrid, fields: set[str], members: set[str], request: ImportRequest, notes: list[str]
    ) -> None:
        self.header, *self.lines = grid.lines
        self.is_records, self.notes = grid.is_records, notes
        self.columns = [ListColumn(heading, at, self.lines) for at, heading in enumerate(self.header.cells)]
        if self.columns[1:] and GridColumn(grid.lines, 0).is_index and fold(self.header.cell(0)) not in fields:
            notes.append("left out, as it only counts the rows: column 1")
            del self.columns[0]
        self.key = self._name_column(request.maps.get("name")).at
        self.has_names = "name" in request.maps or words_of(self.header.cell(self.key)) == ["name"]  # it is no guess
        skipped = {fold(name) for name in request.skips} & {fold(line.cell(self.key)) for line in self.lines}
        self.lines = [line for line in self.lines if fold(line.cell(self.key)) not in skipped]
        if not grid.is_records:
            self._drop_remarks(members)
            self._refuse_second_header()
        self.names = self._names(grid.too_wide)
        self.columns = [ListColumn(one.heading, one.at, self.lines) for one in self.columns if one.at != self.key]
        self._join_dice()
        for heading in (one for one in request.skips if fold(one) not in skipped):
            self.columns.remove(self.named(heading))

    def _name_column(self, given: str | None) -> ListColumn:
        """The one headed `Name`; else the first that is words, unless another tells the rows apart better."""
        if given or (headed := [one for one in self.columns if words_of(one.heading) == ["name"]]):
            return self.named(given) if given else headed[0]
        texts = [one for one in self.columns if 2 * sum(map(is_figure, one.cells)) <= len(self.lines)] or self.columns
        first, best = texts[0], max(texts, key=lambda one: len(set(one.cells) - {""}))
        if best is not first and 3 * len(set(first.cells) - {""}) <= 2 * len(self.lines):
            message = f"`{first.heading}` repeats itself, so the names could be there or under `{best.heading}`"
            raise two_readings(self.header, first.at, message, [f"--map name={one.heading!r}" for one in (best, first)])
        return first

    def _drop_remarks(self, members: set[str]) -> None:
        kept: list[GridLine] = []
        for line in self.lines:
            name, filled = line.cell(self.key), [cell for cell in line.cells if cell]
            if fold(name) not in members and words_of(filled[0]) in TOTALS and line in self.lines[-3:]:
                self.notes.append(line.left_out("a total"))
            elif not kept and not name and not any(map(is_figure, filled)):
                self.notes.append(line.left_out("units"))
            elif fold(name) not in members and len(filled) == 1 and len(self.header.cells) > 2:
                self.notes.append(line.left_out("a remark"))
            else:
                kept.append(line)
        self.lines = kept

    def _refuse_second_header(self) -> None:
        """After a gap, words where all the rows above have figures head another list."""
        figures = {at for line in self.lines[:1] for at, cell in enumerate(line.cells) if is_figure(cell)}
        for above, line, below in zip(self.lines, self.lines[1:], self.lines[2:], strict=False):
            has_gap = line.number - above.number > below.number - line.number
            is_words = not any(map(is_figure, line.cells)) and not any(is_blank(line.cell(at)) for at in figures)
            if has_gap and figures and is_words and any(map(is_figure, below.cells)):
                hint = "give each list a file or a sheet of its own; if it is an entry, take out the gap above it"
                raise line.fault(0, "this row looks like the header of another list", hint)

    def _names(self, too_wide: str) -> list[str]:
        """A second row of one name gets a number."""
        if not self.lines:
            raise self.header.fault(0, "there are no rows under this header", "add one for each entry")
        problems, width, names = Problems(), len(self.header.cells), []
        taken, times = {fold(line.cell(self.key)) for line in self.lines}, Counter[str]()
        for line in self.lines:
            name = written = line.cell(self.key).replace("\xa0", " ")
            if len(line.cells) > width:
                message = f"this row has {len(line.cells)} cells, and the header has {width}"
                problems.error(line.place(width), "import", message, too_wide)
            elif not name:
                hint = f"fill in its `{self.header.cell(self.key)}`"
                problems.error(line.place(), "import", "this row has no name", hint)
            times[fold(written)] += 1
            while times[fold(written)] > 1 and fold(name := f"{written} {times[fold(written)]}") in taken:
                times[fold(written)] += 1
            names.append(name)
        problems.raise_errors()
        if renamed := [name for name in names if fold(name) not in taken]:
            self.notes.append(f"numbered, as an earlier row has the same name: {listed(renamed)}")
        return names

    def _join_dice(self) -> None:
        """A count of dice and their sides, in columns side by side, become one."""
        for count, sides in list(zip(self.columns, self.columns[1:], strict=False)):
            if not (_COUNT & set(words_of(count.heading)) and _SIDES & set(words_of(sides.heading))):
                continue
            pairs = list(zip(count.cells, sides.cells, strict=True))
            if all(re.fullmatch(r"( |\d{1,9} \d{1,9})", f"{a} {b}") for a, b in pairs):
                sides.cells[:] = [a and (f"{a}d{b}" if int(b) else "0d1") for a, b in pairs]
                self.columns.remove(count)
                self.notes.append(f"dice: {count.heading} and {sides.heading} are joined, as in 2d6")
                rows = zip(self.names, pairs, strict=True)
                if odd := [name for name, (a, b) in rows if a and (int(a) == 0) != (int(b) == 0)]:
                    self.notes.append(f"warning: with no dice or no sides, this is 0 and no flat amount: {listed(odd)}")

    def named(self, heading: str) -> ListColumn:
        for column in self.columns:
            if words_of(column.heading) == words_of(heading) or heading == str(column.at + 1):
                return column
        hint = suggest(heading, [one.heading for one in self.columns])
        raise argument_place(heading).error("unknown-name", f"there is no column `{heading}`", hint)
