"""Finds the tables in a grid, however they are laid out: stacked, side by side, in halves or across."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from rulecast.base.names import fold, listed, shortened
from rulecast.base.problems import RulesError
from rulecast.exchange import evidence, grids
from rulecast.exchange.columns import words_of
from rulecast.exchange.drafts import KeyedRow, TableDraft, by_weights
from rulecast.exchange.evidence import HEADING_WORDS, NO_ROLL, TOTALS, GridColumn, columns_of
from rulecast.exchange.grids import CellGrid, GridLine, bare_key, follows, looks_like_range, span_of
from rulecast.exchange.request import ImportRequest
from rulecast.exchange.rolls import dice_in, die_in, heading_die, is_roll_heading, words_beside_die
from rulecast.source.ranges import Span

_RESULT_WORDS = {"result", "results", "outcome", "score", "total", "encounter", "event"}


def apart(grid: CellGrid) -> list[CellGrid]:
    """A list and what stands beside it, past a blank column: rolls, or a solid block of another height."""
    for at in grid.gaps:
        left, right = _columns_from(grid, range(at)), _columns_from(grid, range(at, _width(grid)))
        left_key, right_key = GridColumn(left.lines, 0), GridColumn(right.lines, 0)
        if min(_width(left), _width(right)) < 2 or (left_key.is_keyed and right_key.is_keyed):
            continue
        is_solid = len(right.lines) > 2 and all(sum(map(bool, line.cells)) == _width(right) for line in right.lines[1:])
        has_no_holes = right.lines[-1].number - right.lines[0].number == len(right.lines) - 1
        is_own_key = right_key.is_headed and right_key.is_run and fold(right_key.heading) != "range"
        is_other_height = abs(left.lines[-1].number - right.lines[-1].number) > 1
        if is_own_key or fold(right_key.top) == fold(left_key.top) or (is_solid and has_no_holes and is_other_height):
            sides = ((left, left_key), (right, right_key))
            left, right = (one if key.is_keyed else one._replace(title=key.top) for one, key in sides)
            return [left, *apart(right)]
    return [grid]


def _width(grid: CellGrid) -> int:
    return max(len(line.cells) for line in grid.lines)


def _columns_from(grid: CellGrid, kept: range) -> CellGrid:
    lines = (_with_columns(line, kept) for line in grid.lines)
    gaps = tuple(at - kept.start for at in grid.gaps if at in kept[1:])
    return grid._replace(lines=[line for line in lines if line.cells], gaps=gaps)


def _with_columns(line: GridLine, kept: Collection[int]) -> GridLine:
    return line._replace(cells=grids.trimmed([line.cell(at) for at in kept]), origins=[*map(line.place, kept)])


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
        headings = next((line.cells for line in grid.lines if len(line.cells) > 1), [])
        given = evidence.named_column(columns, headings, heading) if heading else None
        if not request.rolls and (weights := given or evidence.weight_column(columns, bool(fields))):
            return [_weighted(grid, weights, columns)]
        rolls = given or evidence.roll_column(columns)
        if rolls and not (rolls.is_keyed or rolls.spans):
            raise grid.lines[0].fault(rolls.at, "this column holds no rolls", "name another with --rolls")
    except RulesError as error:
        return [TableDraft(grid.title, [], [], None, [], id=grid.id, fault=error)]
    if rolls is None:
        return []
    others = evidence.alternatives(columns, rolls) if request.rolls else []
    grid, notes = _keyed_by(grid, rolls, others)
    at = rolls.at - sum(one.at < rolls.at for one in others)
    drafts = (draft for part in _stacked(grid, at) for draft in _side_by_side(part, at))
    return [draft._replace(notes=[*draft.notes, *notes]) for draft in drafts]


def _keyed_by(grid: CellGrid, rolls: GridColumn, others: list[GridColumn]) -> tuple[CellGrid, list[str]]:
    """Without the other columns of rolls, and without the rows that only they can give."""
    if not others:
        return grid, []
    names = listed(one.heading or one.name for one in others)
    notes = [f"left out, as they are other rolls for the same rows: {names}"]
    lines, dropped = [], {one.at for one in others}
    for line in grid.lines:
        if line.cell(rolls.at) in NO_ROLL and any(span_of(line.cell(at)) for at in dropped):
            notes.append(f"left out, as it has no roll here: line {line.number}")
        else:
            kept = [at for at in range(len(line.cells)) if at not in dropped or len(line.cells) == 1]
            lines.append(_with_columns(line, kept))
    return grid._replace(lines=[line for line in lines if line.cells]), notes


def _is_band_of_rolls(line: GridLine) -> bool:
    spans = [span_of(cell) for cell in (line.cells if span_of(line.cell(0)) else line.cells[1:])]
    return len(spans) > 1 and None not in spans and all(follows(a, b) for a, b in pairwise(filter(None, spans)))


def _upright(lines: list[GridLine]) -> list[GridLine]:
    """A table that runs across, in one band or several, turned so that it runs down."""
    start = next((at for at, line in enumerate(lines) if len(line.cells) > 1), len(lines))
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
        if (span := span_of(line.cell(at))) is None or (len(line.cells) == 1 and first is None):
            continue
        if first is not None and previous is not None:
            between = range(last_row + 1, number)
            is_headed = any(len(grid.lines[one].cells) > 1 or die_in(grid.lines[one].cell(at)) for one in between)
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
        wide = [line for line in above if len(line.cells) > 1 or is_roll_heading(line.cell(at))]
        over_rolls = [line for line in wide if line.cell(at) not in NO_ROLL]  # a line of units has nothing there
        header = None if grid.has_header is False else next(reversed(over_rolls or wide), None)
        if header and not is_roll_heading(header.cell(at)):
            header = _true_header(wide[: wide.index(header)], header, at)
        start = above.index(header) + 1 if header else len(above)
        # What has a key under the header is a row, though that key may be spoilt or its result blank.
        keyed = [line for line in above[start:] if (line.cell(at) and line in wide) or span_of(line.cell(at))]
        early = keyed if header else [line for line in wide if line.cell(at)][-1:]
        self.body = [*early, *self.body]
        self.header, self.titles = header, [line for line in above if line is not header and line not in early]
        self.notes = [f"header: line {header.number}" if header else "header: none"]
        self.notes += [f"left out as a title: line {one.number}, {shortened(_joined(one))!r}" for one in self.titles]
        self.title = next((_joined(one).strip("# ") for one in above[:start] if one in self.titles), grid.title)
        usual = Counter(len(line.cells) for line in self.body).most_common(1)[0][0]
        self.width = max(usual, len(self.body[0].cells), len(header.cells) if header else 0)
        self.headings = [header.cell(n) if header else "" for n in range(self.width)]
        self.too_wide = grid.too_wide

    def check_width(self, line: GridLine, width: int) -> None:
        if len(line.cells) > width:
            message = f"this row has {len(line.cells)} cells, and the table has {width} columns"
            raise line.fault(width, message, self.too_wide)


def _true_header(above: list[GridLine], lowest: GridLine, at: int) -> GridLine | None:
    """The lowest line of words may be a first row whose key is spoilt, such as `Nat 1`."""
    key = lowest.cell(at)
    fitting = [line for line in above if line.cell(at) and len(line.cells) >= len(lowest.cells)]
    if key and (rolled := [line for line in fitting if is_roll_heading(line.cell(at))]):
        return rolled[-1]
    if (re.match(r"\d", key) or (fitting and re.search(r"\d", key))) and not die_in(key):
        return fitting[-1] if fitting else None
    return lowest


def _joined(line: GridLine) -> str:
    return " ".join(filter(None, line.cells))


def _weighted(grid: CellGrid, weights: GridColumn, columns: list[GridColumn]) -> TableDraft:
    if not weights.lines:
        raise grid.lines[0].fault(weights.at, "this column holds no weights", "name another with --weights")
    layout = _Layout(grid, len(columns), grid.lines.index(weights.lines[0]))
    shown = [one.at for one in columns[: layout.width] if one is not weights and not (one.at == 0 and one.is_index)]
    lines = []
    for line in layout.body:
        layout.check_width(line, layout.width)
        is_total = any(words_of(cell) in TOTALS for cell in line.cells[:2])
        if is_total or (len(line.cells) == 1 and not line.cell(0)[:1].isdigit()):
            layout.notes.append(f"left out as a remark: line {line.number}, {shortened(_joined(line))!r}")
        elif line.cells != layout.headings:
            lines.append(line)
    grids.refuse_spoilt(lines, {weights.at: "", **{at: layout.headings[at] for at in shown}})
    rows = [KeyedRow("", [str(line.cell(at)) for at in shown], line.place(weights.at)) for line in lines]
    draft = TableDraft(layout.title, [layout.headings[at] for at in shown], rows, None, layout.notes, id=grid.id)
    return by_weights(draft, [line.cell(weights.at) for line in lines], f"the weights in column {weights.name}")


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
    rows = (n for n, line in enumerate(grid.lines) if len(line.cells) > 1 and looks_like_range(line.cell(at)))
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
            yield _draft(grid, layout, parts, stretch, len(tables) == 1)
        except RulesError as error:
            yield TableDraft(layout.title, [], [], None, [], id=grid.id, fault=error)


def _draft(grid: CellGrid, layout: _Layout, parts: list[GridColumn], stretch: range, is_alone: bool) -> TableDraft:
    at, headings, notes = parts[0].at, layout.headings, list(layout.notes)
    columns = columns_of([*filter(None, [layout.header]), *layout.body])
    two_ends = at + 1 in stretch[:-1] and evidence.are_two_ends(columns[at], columns[at + 1])
    counters = [n for n in stretch if n < at and columns[n].is_index]
    shown = [n for n in stretch if n != at and n not in counters and not (two_ends and n == at + 1)]
    notes += [f"left out, as it only counts the rows: column {n + 1}" for n in counters]
    notes += [f"{len(parts)} parts side by side are read as one table"] if parts[1:] else []
    if at > len(counters) and is_alone and not is_roll_heading(headings[at]):
        notes.append(f"rolls: column {headings[at] or at + 1}; if this is a list of things, give --catalog NAME")
    width = layout.width if parts[1:] or not is_alone or not layout.header else max(len(layout.header.cells), 2)
    rows: list[KeyedRow] = []
    grids.refuse_spoilt(layout.body, {part.at - at + n: headings[n] for part in parts for n in (at, *shown)})
    header_cells = [fold(one) for one in layout.header.cells] if layout.header else None
    for shift in (part.at - at for part in parts):
        for line in layout.body:
            layout.check_width(line, max(width, parts[-1].at - at + stretch.stop if parts[1:] else 0))
            key, cells = line.cell(shift + at), [str(line.cell(shift + n)) for n in shown]
            if two_ends and (high := line.cell(shift + at + 1)):
                key = f"{key} to {high}" if key else f"{high} or less"
            if [fold(one) for one in line.cells] == header_cells or not (key or any(cells)):
                continue
            if key and key in NO_ROLL:
                notes.append(f"left out, as it has no roll here: line {line.number}")
            elif words_of(key)[:1] in TOTALS or not (any(cells) or looks_like_range(key) or re.match(r"\W?\d", key)):
                notes.append(f"left out as a remark: line {line.number}, {shortened(key)!r}")
            else:
                key = bare_key(key)
                rows.append(KeyedRow(key or (rows[-1].key if rows else ""), cells, line.place(shift + at)))
    titles = [*map(_joined, reversed(layout.titles)), grid.title]
    die = heading_die(headings[at]) or next(filter(None, map(die_in, titles)), None)
    if die_in(headings[at]) and words_beside_die(headings[at]):
        notes.append(f"only the die is taken from the heading {shortened(headings[at])!r}")
    nearby = dice_in(" ; ".join([grid.context, *(headings[n] for n in shown)]))
    draft = TableDraft(layout.title, [headings[n] for n in shown], _nought_as_ten(rows), die, notes, id=grid.id)
    draft = draft._replace(nearby=nearby)
    if not shown:
        raise layout.body[0].fault(at, "these rolls have no results beside them", "add a column of results")
    if layout.header and grid.has_header is None and not (die or nearby):
        _refuse_row_as_header(layout.header, at, rows)
    return _by_tens_and_ones(draft)


def _refuse_row_as_header(header: GridLine, at: int, rows: list[KeyedRow]) -> None:
    """Above rows from 2 to 20, `Fumble` may head a table for 2d10, or stand for the 1 of a d20."""
    first, last = (span_of(rows[0].key), span_of(rows[-1].key)) if rows else (None, None)
    if not (first and last and 2 <= first.low <= max(2, last.high // 10) and last.high in (4, 6, 8, 10, 20, 100)):
        return
    words = {word for cell in header.cells for word in words_of(cell)}
    if header.cell(at) and not is_roll_heading(header.cell(at)) and words.isdisjoint(HEADING_WORDS | _RESULT_WORDS):
        hint = f"if it is a row, write `{Span(1, first.low - 1)}` for its roll; if not, give --header"
        raise header.fault(at, "this line could be the header, or the first row", hint)


def _nought_as_ten(rows: list[KeyedRow]) -> list[KeyedRow]:
    """A d10 shows its ten as 0, and a table that ends on 0 does too."""
    last = re.fullmatch(r"(?:([1-9]) ?[-‐‑‒–—] ?)?0", rows[-1].key) if len(rows) > 1 else None
    first, before = (span_of(rows[0].key), span_of(rows[-2].key)) if last else (None, None)
    if last and first and before and first.low == 1 and before.high + 1 == int(last[1] or 10):
        return [*rows[:-1], rows[-1]._replace(key=f"{before.high + 1}-10")]
    return rows


def _by_tens_and_ones(draft: TableDraft) -> TableDraft:
    """A square for two dice that are read as digits has the first down its side, and the second along its top."""
    counts = [str(number) for number in range(1, len(draft.headings) + 1)]
    is_square = len(counts) > 1 and draft.headings == counts and all(len(row.key) == 1 for row in draft.rows)
    if not (is_square and re.fullmatch(r"d\d\D*\d", draft.die or "")):
        return draft
    squares = ((row, ones, cell) for row in draft.rows for ones, cell in zip(counts, row.cells, strict=True))
    rows = [KeyedRow(row.key + ones, [cell], row.place) for row, ones, cell in squares]
    return draft._replace(headings=[""], rows=rows)


def rejoined(drafts: Iterable[TableDraft]) -> list[TableDraft]:
    """A table that a column break or a page break cut in two goes on where it left off."""
    whole: list[TableDraft] = []
    for draft in drafts:
        before = whole[-1] if whole and whole[-1].rows and draft.rows and not draft.is_foundry else None
        ends = (span_of(before.rows[-1].key), span_of(draft.rows[0].key)) if before else (None, None)
        if before and ends[0] and ends[1] and follows(ends[0], ends[1]) and draft.die in (None, before.die):
            same_columns = draft.headings in (before.headings, [""] * len(before.headings))
            if same_columns and (not draft.title or fold(draft.title).startswith(fold(before.title))):
                before.rows.extend(draft.rows)
                before.notes.append(f"it goes on at line {draft.rows[0].place.line}")
                whole[-1] = before._replace(id=before.id or draft.id)
                continue
        whole.append(draft)
    return whole
