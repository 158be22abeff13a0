"""What a grid's columns look like, and so which of them holds the rolls or the weights."""

import re
from collections.abc import Collection
from itertools import pairwise, takewhile
from math import gcd

from rulecast.base.names import fold, suggest
from rulecast.base.problems import RulesError, argument_place
from rulecast.exchange.cell_text import TOTALS, words_of
from rulecast.exchange.grids import GridLine, two_readings
from rulecast.exchange.rolls import follows, heading_die, is_roll_heading, looks_like_range, span_of
from rulecast.exchange.tables.drafts import adds_up, weight_of
from rulecast.source.ranges import Span

NO_ROLL = ("", "-", "--", "–", "—")
_INDEX_WORDS: tuple[list[str], ...] = ([], ["index"], ["id"], ["no"], ["nr"], ["row"], ["unnamed", "0"], ["number"])
_CHANCE_WORDS = {"chance", "chances", "probability", "odds", "likelihood", "frequency", "freq", "weighting", "percent"}
_FROM, _TO = {"min", "from", "low", "minimum", "start"}, {"max", "to", "high", "maximum", "end"}


class GridColumn:
    """Its cells from the first that is a number or a range. `heading` is the one above that."""

    def __init__(self, lines: list[GridLine], at: int) -> None:
        rows = (line for line in lines if line.is_wide and line.cell(at) not in NO_ROLL)
        filled = [line for line in rows if words_of(line.cell(0)) not in TOTALS]
        cells = [line.cell(at) for line in filled]
        figures = (n for n, cell in enumerate(cells) if looks_like_range(cell) or weight_of(cell) is not None)
        first = next(figures, len(cells))
        self.at, self.lines, self.cells = at, filled[first:], cells[first:]
        self.top = cells[0] if first else ""
        self.heading = next(filter(is_roll_heading, cells[:first]), cells[first - 1] if first else "")
        self.spans = [span for span in map(span_of, self.cells) if span]
        # What is not a range, such as `5/10/20`, counts as a spoilt one only where rolls are to be expected.
        may_be_spoilt = len(self.spans) < len(self.cells) and (at == 0 or heading_die(self.heading))
        keyed = sum(map(looks_like_range, self.cells)) if may_be_spoilt else len(self.spans)
        if at and first > 1 and not is_roll_heading(cells[0]) and heading_die(self.heading) and heading_die(cells[1]):
            self.heading = cells[0]  # the dice are values, as in a column of damage that has a flat 1
        is_expected = is_roll_heading(self.heading) and (at == 0 or words_of(self.heading) != ["range"])
        self.is_keyed = keyed > 0 and (2 * keyed >= len(cells) or is_expected)
        self.is_headed = self.is_keyed and is_roll_heading(self.heading)
        self.has_ranges = any(span.low != span.high for span in self.spans)
        self.is_run = self.is_keyed and _is_run(self.spans)
        self.name = repr(self.heading) if " " in self.heading else self.heading or str(at + 1)

    @property
    def is_index(self) -> bool:
        """It only counts the rows."""
        counts = [span.low for span in self.spans] in ([*range(len(self.cells))], [*range(1, len(self.cells) + 1)])
        return self.is_keyed and counts and not self.has_ranges and words_of(self.heading) in _INDEX_WORDS

    def or_a_list(self, message: str, *options: str) -> RulesError:
        """The refusal where it could be what any of these options says, or a plain column of a list."""
        choices = [f"{option} {self.name}" for option in options]
        return two_readings(self.lines[0], self.at, message, [*choices, "--catalog NAME"])


def _is_run(spans: list[Span]) -> bool:
    """Whether most of these come next after the one before."""
    return 3 * sum(follows(*pair) for pair in pairwise(spans)) >= 2 * (len(spans) - 1)


def columns_of(lines: list[GridLine]) -> list[GridColumn]:
    return [GridColumn(lines, at) for at in range(max((len(line.cells) for line in lines), default=0))]


def are_two_ends(low: GridColumn, high: GridColumn) -> bool:
    """Whether two columns side by side are where each row's range starts and ends."""
    pairs = [Span(a.low, b.high) for a, b in zip(low.spans, high.spans, strict=False)]
    if _FROM & set(words_of(low.heading)) and _TO & set(words_of(high.heading)):
        return low.is_keyed and (low.at == 0 or _is_run(pairs))
    is_unheaded = not high.heading or high.heading == low.heading
    tile = len(pairs) == len(low.cells) > 1 and all(follows(*pair) for pair in pairwise(pairs))
    return is_unheaded and tile and not low.is_run and not low.has_ranges and not high.has_ranges


def named_column(columns: list[GridColumn], headings: list[str], name: str) -> GridColumn:
    for column, heading in zip(columns, [*headings, *[""] * len(columns)], strict=False):
        if name in (str(column.at + 1), heading) or words_of(name) in (words_of(column.heading), words_of(heading)):
            return column
    hint = suggest(name, list(filter(None, headings)), "give its number")
    raise argument_place(name).error("unknown-name", f"there is no column `{name}`", hint)


def alternatives(columns: list[GridColumn], rolls: GridColumn) -> list[GridColumn]:
    """The columns beside this one that hold other rolls for the same results, such as one for each terrain."""

    def is_alike(one: GridColumn) -> bool:
        return one.is_run and (one.is_headed or one.has_ranges) and one.spans[:1] != [] and one.spans[0].low <= 3

    found = [*takewhile(is_alike, reversed(columns[: rolls.at])), *takewhile(is_alike, columns[rolls.at + 1 :])]
    is_paired = any(are_two_ends(*pair) for pair in pairwise(columns))
    return sorted(found, key=lambda one: one.at) if len(found) + 1 < len(columns) and not is_paired else []


def is_plainly_a_list(columns: list[GridColumn], fields: Collection[str]) -> bool:
    """Whether its headings are `Name` or a game's `fields`, and no die or word for rolls heads a column."""
    known = sum(2 if fold(one.top) == "name" else fold(one.top) in fields for one in columns)
    is_rolled = any(one.is_headed and (one.at == 0 or one.is_run) and fold(one.heading) != "range" for one in columns)
    return bool(fields) and known > 1 and not is_rolled and not any(_says_chance(one) for one in columns[:1])


def _says_chance(column: GridColumn) -> bool:
    return column.heading == "%" or not _CHANCE_WORDS.isdisjoint(words_of(column.heading))


def _are_chances(cells: list[str]) -> bool:
    """Nobody writes a chance as `10/30` beside `6/18`: fractions are in their lowest terms, or out of one number."""
    found = [re.fullmatch(r"(\d{1,9}) ?/ ?(\d{1,9})", cell) for cell in cells]
    pairs = [(int(one[1]), int(one[2])) for one in found if one]
    are_plain = all(gcd(*pair) == 1 for pair in pairs) or len({whole for _, whole in pairs}) == 1
    return len(cells) > 1 and are_plain and all(re.search(r"%|\d ?(/|in) ?\d", cell) for cell in cells)


def weight_column(columns: list[GridColumn], is_for_a_game: bool) -> GridColumn | None:
    if any(column.is_headed or (column.has_ranges and column.is_run) for column in columns):
        return None
    first = next((column for column in columns if not column.is_index), None)
    for column in (one for one in columns if one.cells and weight_of(one.cells[0]) is not None):
        words, is_well_placed = words_of(column.heading), column is first or len(columns) == 2
        if _are_chances(column.cells) and (column is first or adds_up(column.cells)):
            if _says_chance(column) or (is_well_placed and not (words and "/" in column.cells[0])):
                return column
            if adds_up(column.cells):  # as challenges of 1/4, 1/4 and 1/2 may, by chance
                raise column.or_a_list("these add up to 1, so they could be how likely each row is", "--weights")
        if _says_chance(column) and len(words) < 2 and is_well_placed:
            return column
        if words in (["weight"], ["weights"]) and not is_for_a_game:
            if column is first:
                return column
            if len(columns) == 2 and not columns[0].is_keyed:
                raise column.or_a_list(f"`{column.heading}` could be how likely each row is, or how heavy", "--weights")
    return None


def _has_words(columns: list[GridColumn]) -> bool:
    below_header = columns[0].lines
    return any(re.search(r"[^\W\d]{3}", cell) for line in below_header for cell in line.cells) or not below_header


def roll_column(columns: list[GridColumn]) -> GridColumn | None:
    """One that is headed by a die; else one of ranges that follow one another; else the first, if it counts up."""
    paired = {high.at for low, high in pairwise(columns) if are_two_ends(low, high)}
    headed = [one for one in columns if one.is_headed and (one.at == 0 or one.is_run or one.at + 1 in paired)]
    ranged = [one for one in columns if (one.is_run and one.has_ranges and len(one.spans) > 1) or one.at + 1 in paired]
    is_before_ranges = any(one.at == 1 for one in ranged)
    counters = [one for one in columns if one.is_index and (one.spans[0].low == 0 or is_before_ranges)]
    first = next((one for one in columns if one not in counters and fold(one.top) != "id"), None)
    found = headed[0] if headed else first if first and first.is_keyed else next(iter(ranged), None)
    has_names = any(fold(one.top) == "name" for one in columns)
    if found is None or (has_names and not headed and len(set(found.spans)) < len(found.spans)):
        return None  # such as the level of each thing in a list
    if found is not first and words_of(found.heading) == ["range"]:
        raise found.or_a_list(f"`{found.heading}` could be of rolls, or how far each thing reaches", "--rolls")
    rivals = [one for one in (headed or ranged) if one.at == found.at + 1 and one.at not in paired and one.is_run]
    if rivals and (found.at + 1 < len(columns) - 1 or not all(one.is_keyed for one in columns[: found.at])):
        each = sorted({found, *rivals, *alternatives(columns, found)}, key=lambda one: one.at)
        message = "the rolls could be in " + " or in ".join(f"`{one.heading or one.name}`" for one in each)
        raise two_readings(found.lines[0], found.at, message, [f"--rolls {one.name}" for one in each])
    are_rolls = headed or found.has_ranges
    is_in_step = len(found.spans) < 2 or any(follows(*pair) for pair in pairwise(found.spans))
    if not (are_rolls or is_in_step or has_names or _has_words(columns)):
        hint = f"add a column headed `Name`; or, if they are rolls, give --rolls {found.name}"
        raise found.lines[0].fault(found.at, "these rows have neither names nor rolls", hint)
    rises = sum(b.low > a.low for a, b in pairwise(found.spans))
    counts_down = len(found.spans) > 5 and _is_run(found.spans[::-1])
    if not (are_rolls or counts_down) and 2 * rises < len(found.spans) - 1:
        message = "these numbers do not count up, so they could be rolls, weights or a plain column"
        raise found.or_a_list(message, "--rolls", "--weights")
    return found
