"""Finds the tables in a grid, however they are laid out: stacked, side by side, in halves or across."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise, product

from rulecast.base.names import fold, listed, shortened
from rulecast.base.problems import Place, RulesError
from rulecast.exchange.cell_text import HEADING_WORDS, TOTALS, words_of
from rulecast.exchange.grids import CellGrid, GridLine, refuse_spoilt
from rulecast.exchange.request import ImportRequest
from rulecast.exchange.rolls import (
    bare_key,
    dice_in,
    die_in,
    follows,
    heading_die,
    is_roll_heading,
    looks_like_range,
    span_of,
    words_beside_die,
)
from rulecast.exchange.tables import evidence
from rulecast.exchange.tables.drafts import KeyedRow, TableDraft, weigh
from rulecast.exchange.tables.evidence import NO_ROLL, GridColumn, columns_of
from rulecast.source.ranges import Span

_RESULT_WORDS = {"result", "results", "outcome", "score", "total", "encounter", "event"}


def split_side_by_side(grid: CellGrid) -> list[CellGrid]:
    """A list and what stands beside it, past a blank column: rolls, or a solid block of another height."""
    for at in grid.gaps:
        left, right = _columns_from(grid, range(at)), _columns_from(grid, range(at, grid.width))
        left_key, right_key, width = GridColumn(left.lines, 0), GridColumn(right.lines, 0), right.width
        if min(left.width, width) < 2 or (left_key.is_keyed and right_key.is_keyed):
            continue
        is_solid = len(right.lines) > 2 and all(sum(map(bool, line.cells)) == width for line in right.lines[1:])
        has_no_holes = right.lines[-1].number - right.lines[0].number == len(right.lines) - 1
        is_own_key = right_key.is_headed and right_key.is_run and fold(right_key.heading) != "range"
        is_other_height = abs(left.lines[-1].number - right.lines[-1].number) > 1
        if is_own_key or fold(right_key.top) == fold(left_key.top) or (is_solid and has_no_holes and is_other_height):
            sides = ((left, left_key), (right, right_key))
            left, right = (one if key.is_keyed else one._replace(title=key.top) for one, key in sides)
            return [left, *split_side_by_side(right)]
    return [grid]


def _columns_from(grid: CellGrid, kept: range) -> CellGrid:
    lines = (line.only(kept) for line in grid.lines)
    gaps = tuple(at - kept.start for at in grid.gaps if at in kept[1:])
    return grid._replace(lines=[line for line in lines if line.cells], gaps=gaps)


def drafts_in(grid: CellGrid, request: ImportRequest, fields: Collection[str]) -> list[TableDraft]:
    """None if it is not keyed by rolls or weights. `fields` are those of the game that is extended."""
    heading = request.rolls or request.weights
    if grid.is_records and not (heading or any(die_in(key) or fold(key) == "roll" for key in grid.lines[0].cells)):
        return []
    try:
        has_header = grid.has_header if request.header is None else request.header
        grid = grid._replace(lines=_upright(grid.lines), has_header=has_header)
        columns = columns_of(grid.lines)
        if not heading and evidence.is_plainly_a_list(columns, fields):
            return []
        headings = next((line.cells for line in grid.lines if line.is_wide), [])
        given = evidence.named_column(columns, headings, heading) if heading else None
        if not request.rolls and (weights := given or evidence.weight_column(columns, bool(fields))):
            return [_weighted(grid, weights, columns)]
        rolls = given or evidence.roll_column(columns)
        if rolls and not (rolls.is_keyed or rolls.spans):
            raise grid.lines[0].fault(rolls.at, "this column holds no rolls", "name another with --rolls")
    except RulesError as error:
        return [TableDraft(grid.title, grid.id, fault=error)]
    if rolls is None:
        return []
    others = evidence.alternatives(columns, rolls) if request.rolls else []
    grid, notes = _without_other_rolls(grid, rolls, others) if others else (grid, [])
    at = rolls.at - sum(one.at < rolls.at for one in others)
    drafts = [draft for part in _stacked(grid, at) for draft in _side_by_side(part, at)]
    for draft in drafts:
        draft.notes += notes
    return drafts


def _without_other_rolls(grid: CellGrid, rolls: GridColumn, others: list[GridColumn]) -> tuple[CellGrid, list[str]]:
    """The rows that only they can give go too."""
    names = listed(one.heading or one.name for one in others)
    notes = [f"left out, as they are other rolls for the same rows: {names}"]
    lines, dropped = [], {one.at for one in others}
    for line in grid.lines:
        if line.cell(rolls.at) in NO_ROLL and any(span_of(line.cell(at)) for at in dropped):
            notes.append(f"left out, as it has no roll here: line {line.number}")
        else:
            lines.append(line.only([at for at in range(len(line.cells)) if at not in dropped or not line.is_wide]))
    return grid._replace(lines=[line for line in lines if line.cells]), notes


def _is_band_of_rolls(line: GridLine) -> bool:
    spans = [span_of(cell) for cell in (line.cells if span_of(line.cell(0)) else line.cells[1:])]
    return len(spans) > 1 and None not in spans and all(follows(a, b) for a, b in pairwise(filter(None, spans)))


def _upright(lines: list[GridLine]) -> list[GridLine]:
    """A table that runs across, in one band or several, turned so that it runs down."""
    start = next((at for at, line in enumerate(lines) if line.is_wide), len(lines))
    body = lines[start:]
    if len(body) < 2 or not _is_band_of_rolls(body[0]) or span_of(body[1].cell(0)):
        return lines
    is_labelled = not span_of(body[0].cell(0))
    if is_labelled and not is_roll_heading(body[0].cell(0)) and len(body) > 2:
        return lines  # a list with numbered columns, such as levels
    label = body[0].cell(0)
    tops = [at for at, line in enumerate(body) if line.cell(0) == label or (not is_labelled and span_of(line.cell(0)))]
    turned = lines[:start]
    for top, end in pairwise([*tops, len(body)]):
        band = body[top:end]
        for at in range(max(len(line.cells) for line in band)):
            cells, origins = [one.cell(at) for one in band], [one.place(at) for one in band]
            turned.append(band[0]._replace(cells=cells, origins=origins))
    return turned


def _stacked(grid: CellGrid, at: int) -> Iterator[CellGrid]:
    """A table starts where the rolls begin again, or go on under another die."""
    start, last_row = 0, 0
    first = previous = None
    for number, line in enumerate(grid.lines):
        if (span := span_of(line.cell(at))) is None or (not line.is_wide and first is None):
            continue
        if first is not None and previous is not None:
            is_headed = any(one.is_wide or die_in(one.cell(at)) for one in grid.lines[last_row + 1 : number])
            begins_again = span.low == first.low and span != previous
            if begins_again or (is_headed and span.low <= previous.high and span.low <= first.high + 2):
                yield grid._replace(lines=grid.lines[start : last_row + 1])
                start, first = last_row + 1, None
        first, previous, last_row = first or span, span, number
    yield grid._replace(lines=grid.lines[start:])


class _Layout:
    """The titles, the header and the rows of one table."""

    def __init__(self, grid: CellGrid, at: int, first: int) -> None:
        above, self.body = grid.lines[:first], grid.lines[first:]
        wide = [line for line in above if line.is_wide or is_roll_heading(line.cell(at))]
        over_rolls = [line for line in wide if line.cell(at) not in NO_ROLL]  # a line of units has nothing there
        header = None if grid.has_header is False else next(reversed(over_rolls or wide), None)
        if header and not is_roll_heading(header.cell(at)):
            header = _true_header(wide[: wide.index(header)], header, at)
        start = above.index(header) + 1 if header else len(above)
        # What has a key under the header is a row, though that key may be spoilt or its result blank.
        keyed = [line for line in above[start:] if (line.cell(at) and line in wide) or span_of(line.cell(at))]
        early = keyed if header else [line for line in wide if line.cell(at)][-1:]
        self.body = [*early, *self.body]
        self.grid, self.header = grid, header
        self.titles = [line for line in above if line is not header and line not in early]
        self.title = next((one.text.strip("# ") for one in above[:start] if one in self.titles), grid.title)
        usual = Counter(len(line.cells) for line in self.body).most_common(1)[0][0]
        self.width = max(usual, len(self.body[0].cells), len(header.cells) if header else 0)
        self.headings = [header.cell(n) if header else "" for n in range(self.width)]

    def empty_draft(self, shown: list[int]) -> TableDraft:
        notes = [f"header: line {self.header.number}" if self.header else "header: none"]
        notes += [line.left_out("a title") for line in self.titles]
        return TableDraft(self.title, self.grid.id, [self.headings[at] for at in shown], notes=notes)

    def refuse_wider(self, width: int) -> None:
        if line := next((line for line in self.body if len(line.cells) > width), None):
            message = f"this row has {len(line.cells)} cells, and the table has {width} columns"
            raise line.fault(width, message, self.grid.too_wide)


def _true_header(above: list[GridLine], lowest: GridLine, at: int) -> GridLine | None:
    """The lowest line of words may be a first row whose key is spoilt, such as `Nat 1`."""
    key = lowest.cell(at)
    fitting = [line for line in above if line.cell(at) and len(line.cells) >= len(lowest.cells)]
    if key and (rolled := [line for line in fitting if is_roll_heading(line.cell(at))]):
        return rolled[-1]
    if (re.match(r"\d", key) or (fitting and re.search(r"\d", key))) and not die_in(key):
        return fitting[-1] if fitting else None
    return lowest


def _weighted(grid: CellGrid, weights: GridColumn, columns: list[GridColumn]) -> TableDraft:
    if not weights.lines:
        raise grid.lines[0].fault(weights.at, "this column holds no weights", "name another with --weights")
    layout = _Layout(grid, len(columns), grid.lines.index(weights.lines[0]))
    shown = [one.at for one in columns[: layout.width] if one is not weights and not (one.at == 0 and one.is_index)]
    layout.refuse_wider(layout.width)
    draft, lines = layout.empty_draft(shown), []
    for line in layout.body:
        is_total = any(words_of(cell) in TOTALS for cell in line.cells[:2])
        if is_total or not (line.is_wide or line.cell(0)[:1].isdigit()):
            draft.notes.append(line.left_out("a remark"))
        elif line.cells != layout.headings:
            lines.append(line)
    refuse_spoilt(lines, {weights.at: "", **dict(zip(shown, draft.headings, strict=True))})
    draft.rows = [KeyedRow(line.cell(weights.at), [*map(line.cell, shown)], line.place(weights.at)) for line in lines]
    weigh(draft, f"the weights in column {weights.name}")
    return draft


def _goes_on(before: list[GridColumn], column: GridColumn, heading: str, headings: list[str]) -> bool:
    """Whether a column holds more of the same rolls."""
    taken = sorted(span for one in before for span in one.spans)
    both = sorted([*taken, *column.spans])
    if not column.is_keyed or not column.spans or not taken or heading not in ("", headings[before[0].at]):
        return False
    skips_few = all(0 < b.low - a.high <= 2 for a, b in pairwise(column.spans))  # a gap in it is then reported
    is_below = column.spans[0].low >= taken[-1].high and (heading or column.is_run or skips_few)
    are_apart = all(a.high < b.low for a, b in pairwise(both))
    takes_turns = are_apart and not before[0].is_run and column.spans[0].low - before[-1].spans[0].high == 1
    if len(column.spans) == 1 and not heading:
        return follows(taken[-1], column.spans[0]) or takes_turns
    return bool(is_below and (heading or follows(taken[-1], column.spans[0]) or len(column.spans) > 2)) or takes_turns


def _stands_alone(before: GridColumn, column: GridColumn, heading: str, headings: list[str]) -> bool:
    """Whether a column holds the rolls of another table: by its heading, or as it outlasts the one before."""
    if not column.is_run or len(column.spans) < 2 or not before.spans:
        return False
    is_alike = heading == headings[before.at] and column.spans[0].low == before.spans[0].low
    return is_roll_heading(heading) or (is_alike and (bool(heading) or column.lines[-1] != before.lines[-1]))


def _side_by_side(grid: CellGrid, at: int) -> Iterator[TableDraft]:
    rows = (n for n, line in enumerate(grid.lines) if line.is_wide and looks_like_range(line.cell(at)))
    first = next(rows, None)
    if first is None:
        return
    layout = _Layout(grid, at, first)
    columns, headings = columns_of(layout.body), layout.headings
    tables: list[list[GridColumn]] = [[columns[at]]]
    for column in columns[at + 1 : layout.width - (at == 0)]:
        parts, heading = tables[-1], headings[column.at]
        step = column.at - parts[-1].at
        is_spaced = step > 1 and (len(parts) < 2 or step == parts[1].at - parts[0].at)
        if is_spaced and _goes_on(parts, column, heading, headings):
            parts.append(column)
        elif step > 1 and _stands_alone(parts[0], column, heading, headings):
            tables.append([column])
    # The rolls stand as far into each part as they do into the first.
    for parts, end in zip(tables, [*(one[0].at - at for one in tables[1:]), layout.width], strict=True):
        stretch = range(parts[0].at - at, parts[1].at - at if parts[1:] else end)
        try:
            yield _draft(layout, [part.at for part in parts], stretch, is_alone=len(tables) == 1)
        except RulesError as error:
            yield TableDraft(layout.title, grid.id, fault=error)


def _draft(layout: _Layout, keys: list[int], stretch: range, *, is_alone: bool) -> TableDraft:
    """`keys` are the columns of rolls in each of its parts, and `stretch` is all the columns of the first."""
    at, header, headings = keys[0], layout.header, layout.headings
    columns = columns_of([*filter(None, [header]), *layout.body])
    two_ends = at + 1 in stretch[:-1] and evidence.are_two_ends(columns[at], columns[at + 1])
    counters = [n for n in stretch if n < at and columns[n].is_index]
    shown = [n for n in stretch if n != at and n not in counters and not (two_ends and n == at + 1)]
    draft, shifts = layout.empty_draft(shown), [key - at for key in keys]
    refuse_spoilt(layout.body, {shift + n: headings[n] for shift in shifts for n in (at, *shown)})
    draft.notes += [f"left out, as it only counts the rows: column {n + 1}" for n in counters]
    if len(keys) > 1:
        layout.refuse_wider(max(layout.width, shifts[-1] + stretch.stop))
        draft.notes.append(f"{len(keys)} parts side by side are read as one table")
    else:
        layout.refuse_wider(max(len(header.cells), 2) if header and is_alone else layout.width)
    if not shown:
        raise layout.body[0].fault(at, "these rolls have no results beside them", "add a column of results")
    if at > len(counters) and is_alone and not is_roll_heading(headings[at]):
        draft.notes.append(f"rolls: column {headings[at] or at + 1}; if this is a list of things, give --catalog NAME")
    lines = [line for line in layout.body if not header or [*map(fold, line.cells)] != [*map(fold, header.cells)]]
    for shift, line in product(shifts, lines):
        key = line.cell(shift + at)
        if two_ends and (high := line.cell(shift + at + 1)):
            key = f"{key} to {high}" if key else f"{high} or less"
        _add_row(draft, key, [line.cell(shift + n) for n in shown], line.place(shift + at))
    _read_nought_as_ten(draft.rows)
    titles = [*(line.text for line in reversed(layout.titles)), layout.grid.title]
    draft.die = heading_die(headings[at]) or next(filter(None, map(die_in, titles)), None)
    draft.nearby = dice_in(" ; ".join([layout.grid.context, *draft.headings]))
    if die_in(headings[at]) and words_beside_die(headings[at]):
        draft.notes.append(f"only the die is taken from the heading {shortened(headings[at])!r}")
    if header and layout.grid.has_header is None and not (draft.die or draft.nearby):
        _refuse_row_as_header(header, at, draft.rows)
    _unfold_square(draft)
    return draft


def _add_row(draft: TableDraft, key: str, cells: list[str], place: Place) -> None:
    """One with no key goes under that of the row above."""
    if not (key or any(cells)):
        return
    if key and key in NO_ROLL:
        draft.notes.append(f"left out, as it has no roll here: line {place.line}")
    elif words_of(key)[:1] in TOTALS or not (any(cells) or looks_like_range(key) or re.match(r"\W?\d", key)):
        draft.notes.append(f"left out as a remark: line {place.line}, {shortened(key)!r}")
    else:
        draft.rows.append(KeyedRow(bare_key(key) or (draft.rows[-1].key if draft.rows else ""), cells, place))


def _refuse_row_as_header(header: GridLine, at: int, rows: list[KeyedRow]) -> None:
    """Above rows from 2 to 20, `Fumble` may head a table for 2d10, or stand for the 1 of a d20."""
    first, last = (span_of(rows[0].key), span_of(rows[-1].key)) if rows else (None, None)
    if not (first and last and 2 <= first.low <= max(2, last.high // 10) and last.high in (4, 6, 8, 10, 20, 100)):
        return
    words = {word for cell in header.cells for word in words_of(cell)}
    if header.cell(at) and not is_roll_heading(header.cell(at)) and words.isdisjoint(HEADING_WORDS | _RESULT_WORDS):
        hint = f"if it is a row, write `{Span(1, first.low - 1)}` for its roll; if not, give --header"
        raise header.fault(at, "this line could be the header, or the first row", hint)


def _read_nought_as_ten(rows: list[KeyedRow]) -> None:
    """A d10 shows its ten as 0, and a table that ends on 0 does too."""
    if len(rows) > 1 and (last := re.fullmatch(r"(?:([1-9]) ?[-‐‑‒–—] ?)?0", rows[-1].key)):
        first, before = span_of(rows[0].key), span_of(rows[-2].key)
        if first and before and first.low == 1 and before.high + 1 == int(last[1] or 10):
            rows[-1] = rows[-1]._replace(key=f"{before.high + 1}-10")


def _unfold_square(draft: TableDraft) -> None:
    """A square for two dice that are read as digits has the first down its side, and the second along its top."""
    counts = [str(number) for number in range(1, len(draft.headings) + 1)]
    is_square = len(counts) > 1 and draft.headings == counts and all(len(row.key) == 1 for row in draft.rows)
    if is_square and re.fullmatch(r"d\d\D*\d", draft.die or ""):
        squares = ((row, ones, cell) for row in draft.rows for ones, cell in zip(counts, row.cells, strict=True))
        draft.headings, draft.rows = [""], [KeyedRow(row.key + ones, [cell], row.place) for row, ones, cell in squares]


def rejoined(drafts: Iterable[TableDraft]) -> list[TableDraft]:
    """A table that a column break or a page break cut in two goes on where it left off."""
    whole: list[TableDraft] = []
    for draft in drafts:
        if whole and _is_rest_of(whole[-1], draft):
            whole[-1].rows += draft.rows
            whole[-1].notes.append(f"it goes on at line {draft.rows[0].place.line}")
            whole[-1].id = whole[-1].id or draft.id
        else:
            whole.append(draft)
    return whole


def _is_rest_of(before: TableDraft, draft: TableDraft) -> bool:
    last, first = before.rows and span_of(before.rows[-1].key), draft.rows and span_of(draft.rows[0].key)
    if not (last and first and follows(last, first)) or draft.die not in (None, before.die):
        return False
    same_columns = draft.headings in (before.headings, [""] * len(before.headings))
    return same_columns and (not draft.title or fold(draft.title).startswith(fold(before.title)))
