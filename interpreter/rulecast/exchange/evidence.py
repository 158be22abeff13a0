"""What a grid's columns look like, and so which of them holds the rolls or the weights."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from rulecast.base.names import suggest
from rulecast.base.problems import RulesError, argument_place
from rulecast.exchange.columns import words_of
from rulecast.exchange.drafts import adds_up, weight_of
from rulecast.exchange.grids import Line, follows, looks_like_range, span_of
from rulecast.exchange.rolls import heading_die, is_roll_heading
from rulecast.source.ranges import Span

TOTALS = (["total"], ["totals"], ["sum"], ["average"], ["summe"])
NO_ROLL = ("", "-", "--", "–", "—")
HEADING_WORDS = {"name", "item", "weapon", "type", "kind", "description", "notes", "effect", "title", "category"}
_INDEX_WORDS: tuple[list[str], ...] = ([], ["index"], ["id"], ["no"], ["nr"], ["row"], ["unnamed", "0"], ["number"])
_CHANCE_WORDS = {"chance", "chances", "probability", "odds", "likelihood", "frequency", "freq", "weighting", "percent"}
_FROM, _TO = {"min", "from", "low", "minimum", "start"}, {"max", "to", "high", "maximum", "end"}


class Told(NamedTuple):
    """What the user said of the columns, each by its heading or its number."""

    rolls: str | None = None
    weights: str | None = None
    has_header: bool | None = None
    wants_list: bool = False  # a game is extended, so a column of names is likely to be its weapons


class Column:
    """Its cells from the first that is a number or a range. `heading` is the one above that."""

    def __init__(self, lines: list[Line], at: int) -> None:
        filled = [
            line
            for line in lines
            if line.cell(at) not in NO_ROLL and len(line.cells) > 1 and words_of(line.cell(0)) not in TOTALS
        ]
        cells = [line.cell(at) for line in filled]
        first = next(
            (n for n, cell in enumerate(cells) if looks_like_range(cell) or weight_of(cell) is not None), len(cells)
        )
        self.at, self.lines, self.cells = at, filled[first:], cells[first:]
        self.heading = next(
            (cell for cell in cells[:first] if is_roll_heading(cell)), cells[first - 1] if first else ""
        )
        self.has_names = any(words_of(cell) == ["name"] for cell in cells[:1])
        self.spans = [span for span in map(span_of, self.cells) if span]
        keyed = len(self.spans) if len(self.spans) == len(self.cells) else sum(map(looks_like_range, self.cells))
        if at and first > 1 and not is_roll_heading(cells[0]) and heading_die(self.heading) and heading_die(cells[1]):
            self.heading = cells[0]  # the dice are values, as in a column of damage that has a flat 1
        self.is_keyed = keyed > 0 and (2 * keyed >= len(cells) or is_roll_heading(self.heading))
        self.is_headed = self.is_keyed and is_roll_heading(self.heading)

    @property
    def name(self) -> str:
        return repr(self.heading) if " " in self.heading else self.heading or str(self.at + 1)

    @property
    def has_ranges(self) -> bool:
        return any(span.low != span.high for span in self.spans)

    @property
    def is_run(self) -> bool:
        return self.is_keyed and is_run(self.spans)

    @property
    def is_index(self) -> bool:
        """It only counts the rows."""
        counts = [span.low for span in self.spans] in ([*range(len(self.cells))], [*range(1, len(self.cells) + 1)])
        return self.is_keyed and counts and not self.has_ranges and words_of(self.heading) in _INDEX_WORDS


def is_run(spans: list[Span]) -> bool:
    """Whether most of these come next after the one before."""
    return 3 * sum(follows(*pair) for pair in pairwise(spans)) >= 2 * (len(spans) - 1)


def columns_of(lines: list[Line]) -> list[Column]:
    return [Column(lines, at) for at in range(max((len(line.cells) for line in lines), default=0))]


def are_two_ends(low: Column, high: Column) -> bool:
    """Whether two columns side by side are where each row's range starts and ends."""
    if _FROM & set(words_of(low.heading)) and _TO & set(words_of(high.heading)):
        return low.is_keyed and (
            low.at == 0 or is_run([Span(a.low, b.high) for a, b in zip(low.spans, high.spans, strict=False)])
        )
    pairs = [Span(a.low, b.high) for a, b in zip(low.spans, high.spans, strict=False)]
    is_unheaded = not high.heading or high.heading == low.heading
    tile = len(pairs) == len(low.cells) > 1 and all(follows(*pair) for pair in pairwise(pairs))
    return is_unheaded and tile and not low.is_run and not low.has_ranges and not high.has_ranges


def named_column(columns: list[Column], headings: list[str], name: str) -> Column:
    for column, heading in zip(columns, [*headings, *[""] * len(columns)], strict=False):
        if (
            name == str(column.at + 1)
            or words_of(name) in (words_of(column.heading), words_of(heading))
            or name == heading
        ):
            return column
    hint = suggest(name, list(filter(None, headings)), "give its number")
    raise argument_place(name).error("unknown-name", f"there is no column `{name}`", hint)


def alternatives(columns: list[Column], rolls: Column) -> list[Column]:
    """The columns beside this one that hold other rolls for the same results, such as one for each terrain."""

    def is_alike(one: Column) -> bool:
        return one.is_run and (one.is_headed or one.has_ranges) and one.spans[:1] != [] and one.spans[0].low <= 3

    found = [*takewhile(is_alike, reversed(columns[: rolls.at])), *takewhile(is_alike, columns[rolls.at + 1 :])]
    is_paired = any(are_two_ends(*pair) for pair in pairwise(columns))
    return sorted(found, key=lambda one: one.at) if len(found) + 1 < len(columns) and not is_paired else []


def _two_readings(column: Column, message: str, options: list[str]) -> RulesError:
    return column.lines[0].place(column.at).error("import", message, f"say which, with {' or '.join(options)}")


def weight_column(columns: list[Column], told: Told) -> Column | None:
    if any(column.is_headed or (column.has_ranges and column.is_run) for column in columns):
        return None
    first = next((column for column in columns if not column.is_index), None)
    for column in columns:
        words = set(words_of(column.heading))
        if not column.cells or not any(column.cells) or weight_of(column.cells[0]) is None:
            continue
        is_chances = all(re.search(r"%|\d ?(/|in) ?\d", cell) for cell in column.cells)
        if is_chances and (column is first or adds_up(column.cells)) and len(column.cells) > 1:
            return column
        if (words & _CHANCE_WORDS and len(words) == 1) or column.heading == "%":
            if column is first or len(columns) == 2:
                return column
        elif words in ({"weight"}, {"weights"}) and not told.wants_list:
            if column is first:
                return column
            if len(columns) == 2 and not columns[0].is_keyed:
                message = f"`{column.heading}` could be how likely each row is, or how heavy"
                raise _two_readings(column, message, [f"--weights {column.name}", "--catalog NAME"])
    return None


def _has_words(columns: list[Column]) -> bool:
    below_header = columns[0].lines
    return any(re.search(r"[^\W\d]{3}", cell) for line in below_header for cell in line.cells) or not below_header


def roll_column(columns: list[Column], told: Told) -> Column | None:
    """One that is headed by a die; else one of ranges that follow one another; else the first, if it counts up."""
    paired = {high.at for low, high in pairwise(columns) if are_two_ends(low, high)}
    headed = [
        column
        for column in columns
        if column.is_headed and (column.at == 0 or column.is_run or column.at + 1 in paired)
    ]
    ranged = [one for one in columns if (one.is_run and one.has_ranges and len(one.spans) > 1) or one.at + 1 in paired]
    first = next(
        (
            one
            for one in columns
            if not (one.is_index and (one.spans[0].low == 0 or any(other.at == 1 for other in ranged)))
        ),
        None,
    )
    found = headed[0] if headed else first if first and first.is_keyed else next(iter(ranged), None)
    if found is None or (told.wants_list and not headed and any(one.has_names for one in columns)):
        return None
    has_names = any(one.has_names for one in columns)
    if has_names and not headed and len(set(found.spans)) < len(found.spans):
        return None  # such as the level of each thing in a list
    if found is not first and words_of(found.heading) == ["range"]:
        options = [f"--rolls {found.name}", "--catalog NAME"]
        raise _two_readings(found, f"`{found.heading}` could be of rolls, or how far each thing reaches", options)
    rivals = [one for one in (headed or ranged) if one.at == found.at + 1 and one.at not in paired and one.is_run]
    if rivals and (found.at + 1 < len(columns) - 1 or not all(one.is_keyed for one in columns[: found.at])):
        each = sorted({found, *rivals, *alternatives(columns, found)}, key=lambda one: one.at)
        message = "the rolls could be in " + " or in ".join(f"`{one.heading or one.name}`" for one in each)
        raise _two_readings(found, message, [f"--rolls {one.name}" for one in each])
    is_in_step = any(follows(*pair) for pair in pairwise(found.spans))
    if (
        not (headed or found.has_ranges or is_in_step)
        and len(found.spans) > 1
        and not has_names
        and not _has_words(columns)
    ):
        hint = f"add a column headed `Name`; or, if they are rolls, give --rolls {found.name}"
        raise found.lines[0].place(found.at).error("import", "these rows have neither names nor rolls", hint)
    rises = sum(b.low > a.low for a, b in pairwise(found.spans))
    counts_down = len(found.spans) > 5 and is_run(found.spans[::-1])
    if not (headed or found.has_ranges or counts_down) and 2 * rises < len(found.spans) - 1:
        options = [f"--rolls {found.name}", f"--weights {found.name}", "--catalog NAME"]
        raise _two_readings(
            found, "these numbers do not count up, so they could be rolls, weights or a plain column", options
        )
    return found
