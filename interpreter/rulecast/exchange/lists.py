"""A grid as a list of named things: its header, its names and its columns."""

import re
from collections import Counter
from typing import NamedTuple

from rulecast.base.names import fold, listed, shortened, suggest
from rulecast.base.problems import Problems, argument_place
from rulecast.exchange import evidence
from rulecast.exchange.columns import is_blank, words_of
from rulecast.exchange.evidence import HEADING_WORDS
from rulecast.exchange.grids import Grid, Line, unlinked
from rulecast.language.model import types as t
from rulecast.language.model.values import MISSING

_COUNT = {"count", "multiplier", "number", "num", "qty", "quantity"}
_SIDES = {"dice", "die", "sides", "faces"}


class Choices(NamedTuple):
    """What the user said about the columns."""

    maps: dict[str, str]  # field: column
    sets: dict[str, str]  # field: one value for every row
    skips: list[str]


class Column(NamedTuple):
    heading: str
    at: int
    cells: list[str]


def _is_figure(cell: str) -> bool:
    """A number or dice, perhaps with a unit."""
    return re.match(r"[-+−$€£]?\s?\d|[dD]\d+\b", cell) is not None


def _is_header(top: Line, body: list[Line], catalog: t.Catalog) -> bool:
    """Words stand above figures in a header; in a first row, the same kind of thing stands as below it."""
    if any(HEADING_WORDS & set(words_of(cell)) and len(words_of(cell)) == 1 for cell in top.cells[:1]) or not body:
        return True
    votes = sum(fold(cell) == "name" or catalog.fields.find(cell) is not None for cell in top.cells)
    for at, cell in enumerate(top.cells):
        below = [line.cell(at) for line in body[:200] if not is_blank(line.cell(at))]
        if below and not is_blank(cell) and 2 * sum(map(_is_figure, below)) > len(below):
            votes += -1 if _is_figure(cell) else 2
        elif cell:
            votes += -1 if cell in below else int(fold(cell) in HEADING_WORDS)
    if not votes:
        hint = "say which, with --header or --no-header"
        raise top.place().error("import", "this row could be the header, or the first entry", hint)
    return votes > 0


class Listing:
    def __init__(
        self, grid: Grid, catalog: t.Catalog, choices: Choices, has_header: bool | None, said: list[str]
    ) -> None:
        self.said = said
        widest = max(len(line.cells) for line in grid.lines)
        wide = (
            n
            for n, line in enumerate(grid.lines)
            if sum(map(bool, line.cells)) >= min(widest, max(2, widest // 2)) or line.cell(0).lower() == "name"
        )
        first = next(wide, len(grid.lines) - 1)
        if any(fold(cell) == "name" for line in grid.lines[first + 1 : first + 2] for cell in line.cells):
            first += "name" not in map(fold, grid.lines[first].cells)  # above it is a row that groups the columns
        self.header, self.lines = grid.lines[first], grid.lines[first + 1 :]
        has_header = grid.has_header if has_header is None else has_header
        if not (_is_header(self.header, self.lines, catalog) if has_header is None else has_header):
            self.lines = grid.lines[first:]
            self.header = self.header._replace(cells=[f"column {at + 1}" for at in range(len(self.header.cells))])
        said.append(
            "header: none, so columns go by their numbers"
            if self.lines[:1] == grid.lines[first : first + 1]
            else f"header: line {self.header.number}"
        )
        said += [f"left out as a title: line {line.number}" for line in grid.lines[:first]]
        headings = self.header.cells
        self.lines = [line for line in self.lines if line.cells != headings]
        counts = (
            len(headings) > 1
            and evidence.Column([self.header, *self.lines], 0).is_index
            and not catalog.fields.find(headings[0])
        )
        said += ["left out, as it only counts the rows: column 1"] if counts else []
        self.columns = [Column(heading, at, []) for at, heading in enumerate(headings) if at or not counts]
        self.key = self._name_column(choices.maps.get("name")).at
        skipped = {fold(name) for name in choices.skips} & {fold(line.cell(self.key)) for line in self.lines}
        self._drop_remarks(skipped, catalog)
        self._refuse_second_header()
        self.names = self._names(grid.too_wide)
        self.columns = [
            one._replace(cells=[line.cell(one.at) for line in self.lines]) for one in self.columns if one.at != self.key
        ]
        self._join_dice()
        for heading in choices.skips:
            if fold(heading) not in skipped:
                self.columns.remove(self.named(heading))
        for column in self.columns:
            for line in self.lines:
                line.value(column.at, column.heading)
            column.cells[:] = [str(unlinked(cell)) for cell in column.cells]

    def _name_column(self, told: str | None) -> Column:
        if told or (headed := [one for one in self.columns if words_of(one.heading) == ["name"]]):
            return self.named(told) if told else headed[0]
        texts = [
            one
            for one in self.columns
            if 2 * sum(_is_figure(line.cell(one.at)) for line in self.lines) <= len(self.lines)
        ]
        first, *others = texts or self.columns
        unique = [one for one in others if len({line.cell(one.at) for line in self.lines} - {""}) == len(self.lines)]
        if (
            unique
            and self.lines
            and 3 * len({line.cell(first.at) for line in self.lines} - {""}) <= 2 * len(self.lines)
        ):
            message = f"`{first.heading}` repeats itself, so the names could be there or under `{unique[0].heading}`"
            options = " or ".join(f"--map name={one.heading!r}" for one in (unique[0], first))
            raise self.header.place(first.at).error("import", message, f"say which, with {options}")
        return first

    def _drop_remarks(self, skipped: set[str], catalog: t.Catalog) -> None:
        kept: list[Line] = []
        needs_more = not catalog.fields or any(field.default is MISSING for field in catalog.fields.values())
        for line in self.lines:
            name, filled = line.cell(self.key), [cell for cell in line.cells if cell]
            is_known, is_last = catalog.members.find(name) is not None, line in self.lines[-3:]
            if not is_known and is_last and words_of(filled[0]) in evidence.TOTALS:
                what = "a total"
            elif not kept and not name and not any(map(_is_figure, filled)):
                what = "units"
            elif not is_known and needs_more and len(filled) == 1 and len(self.header.cells) > 2:
                what = "a remark"
            else:
                kept += [] if fold(name) in skipped else [line]
                continue
            self.said.append(f"left out as {what}: line {line.number}, {shortened(' '.join(filled))!r}")
        self.lines = kept

    def _refuse_second_header(self) -> None:
        """After a gap, words where all the rows above have figures head another list."""
        first = self.lines[0].cells if self.lines else []
        figures = {at for at, cell in enumerate(first) if _is_figure(cell)}
        for above, line, below in zip(self.lines, self.lines[1:], self.lines[2:], strict=False):
            has_gap = line.number - above.number > below.number - line.number
            is_words = not any(map(_is_figure, line.cells)) and not any(is_blank(line.cell(at)) for at in figures)
            if has_gap and figures and is_words and any(map(_is_figure, below.cells)):
                hint = "give each list a file or a sheet of its own; if it is an entry, take out the gap above it"
                raise line.place().error("import", "this row looks like the header of another list", hint)

    def _names(self, too_wide: str) -> list[str]:
        """A second row of one name gets a number."""
        problems, width, names = Problems(), len(self.header.cells), []
        taken, times = {fold(line.cell(self.key)) for line in self.lines}, Counter[str]()
        if not self.lines:
            problems.error(
                self.header.place(), "import", "there are no rows under this header", "add one for each entry"
            )
        for line in self.lines:
            name = written = unlinked(line.value(self.key))
            if len(line.cells) > width:
                problems.error(
                    line.place(width),
                    "import",
                    f"this row has {len(line.cells)} cells, and the header has {width}",
                    too_wide,
                )
            elif not name:
                problems.error(
                    line.place(), "import", "this row has no name", f"fill in its `{self.header.cell(self.key)}`"
                )
            times[fold(written)] += 1
            while times[fold(written)] > 1 and fold(name := f"{written} {times[fold(written)]}") in taken:
                times[fold(written)] += 1
            names.append(name)
        problems.raise_errors()
        if renamed := [name for name in names if fold(name) not in taken]:
            self.said.append(f"numbered, as an earlier row has the same name: {listed(renamed)}")
        return names

    def _join_dice(self) -> None:
        """A count of dice and their sides, in columns side by side, become one."""
        for count, sides in zip(self.columns, self.columns[1:], strict=False):
            filled = [(a, b) for a, b in zip(count.cells, sides.cells, strict=True) if a or b]
            named = _COUNT & set(words_of(count.heading)) and _SIDES & set(words_of(sides.heading))
            if named and all(a.isdigit() and b.isdigit() for a, b in filled):
                dice = [a and (f"{a}d{b}" if int(b) else "0d1") for a, b in zip(count.cells, sides.cells, strict=True)]
                self.columns = [
                    sides._replace(cells=dice) if one is sides else one for one in self.columns if one is not count
                ]
                self.said.append(f"dice: {count.heading} and {sides.heading} are joined, as in 2d6")
                pairs = zip(self.names, count.cells, sides.cells, strict=True)
                if odd := [name for name, a, b in pairs if a and (int(a) == 0) != (int(b) == 0)]:
                    self.said.append(f"warning: with no dice or no sides, this is 0 and no flat amount: {listed(odd)}")

    def named(self, heading: str) -> Column:
        found = next(
            (one for one in self.columns if words_of(one.heading) == words_of(heading) or heading == str(one.at + 1)),
            None,
        )
        if found is None:
            raise argument_place(heading).error(
                "unknown-name",
                f"there is no column `{heading}`",
                suggest(heading, [one.heading for one in self.columns]),
            )
        return found
