"""Text from a PDF or a chat: each row starts with its roll, and may run on over several lines."""

import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from rulecast.base.names import shortened
from rulecast.base.problems import Place, Source
from rulecast.exchange.grids import CellGrid, Rows, grid_of
from rulecast.exchange.rolls import die_in, follows, is_roll_heading, span_of
from rulecast.source.ranges import Span

_KEY = r"\d{1,6}(?: ?[-‐‑‒–—] ?\d{1,6}| to \d{1,6}|\+| or (?:less|lower|more|higher))?"
_KEY_END = re.compile(r"[.):]?(?:\s+(?:[-–—:] )?|$)|[.):](?=[^\W\d])")
_NO_KEY = re.compile(r"\s[-+–—−]$|,\d{3}|\d{7}|\.0")  # a sign that stands apart, or an amount
_LONGEST_KEY = 30
_INNER_KEY = re.compile(rf"(?<=\s)({_KEY})[.):]?\s+")
_FOOTNOTE = re.compile(r"(\*+|[†‡¹²³]) ?[^\W\d][^*]*$")
_SEPARATOR = re.compile(r"\t|[,;|](?! )")
_LOOK_AHEAD = 3


class _NumberedLine(NamedTuple):
    """A line that starts with a number."""

    number: int
    key: str
    span: Span
    text: str


def _start(number: int, line: str) -> _NumberedLine | None:
    """Its key is the most words that make a range, so that a line reads as a cell would."""
    line = re.sub("^[-*•] ", "", line.strip())
    if not re.match(r"[A-Za-z ]{0,10}\W{0,3}\d", line):
        return None
    ends = takewhile(lambda end: end.start() <= _LONGEST_KEY, _KEY_END.finditer(line))
    for end in reversed(list(ends)):
        key = line[: end.start()]
        if key[-1:].isalpha() and not re.search(r"\d (or|and) \w+$", key, re.IGNORECASE):
            continue
        if not _NO_KEY.search(key) and (span := span_of(key)):
            return _NumberedLine(number, key, span, line[end.end() :])
    return None


def roll_at_start(line: str) -> Span | None:
    return start.span if (start := _start(0, line)) else None


def _starts(source: Source) -> list[_NumberedLine]:
    starts = list(filter(None, (_start(*pair) for pair in enumerate(source.lines, 1))))
    # A wrapped line may well start with `+2 AC` or `over 3 days`.
    has_signs = bool(starts) and starts[0].span.high < 0
    starts = [one for one in starts if has_signs or one.key[0] not in "+-–−"]
    starts = [one for one in starts if not (one.key[0].islower() and one.text[:1].islower())]
    if all(one.key[-1] in "-–—" for one in starts):  # the dash parts roll from text, and is not `or less`
        return [one._replace(key=one.key[:-1], span=Span(one.span.high, one.span.high)) for one in starts]
    return starts


def _has_columns(source: Source) -> bool:
    """Whether most lines are cut into as many cells, one that starts with no roll among them."""
    counts = {line: len(_SEPARATOR.findall(line.rstrip(",;|\t"))) for line in source.lines if line.strip()}
    usual, often = next(iter(Counter(counts.values()).most_common(1)), (0, 0))
    named = (line for line in counts if counts[line] == usual and not _start(0, line))
    return usual > 0 and 3 * often > 2 * len(counts) and any(not is_roll_heading(line.split()[0]) for line in named)


def is_pasted(source: Source) -> bool:
    """Whether more rolls are parted from their text by a space than by any separator."""
    spaced = [one for one in _starts(source) if not re.match(rf"{_KEY}\.?\s*[,;|\t]", source.line(one.number).strip())]
    others = sum(bool(re.match(rf'\W*{_KEY}\.?"?\s*[,;|\t]', line)) for line in source.lines)
    counts_up = any(follows(a.span, b.span) for at, a in enumerate(spaced) for b in spaced[at + 1 : at + 4])
    return len(spaced) > others and counts_up and not _has_columns(source)


def _is_last_row(source: Source, one: _NumberedLine, before: _NumberedLine) -> bool:
    """Of a line that keeps the count, but alone starts with a small letter."""
    above = source.line(one.number - 1).strip()
    if not above[-1:].isalpha() or not source.line(one.number).strip().startswith(f"{one.key} "):
        return True
    dice = [die_in(line) for line in source.lines[: before.number] if is_roll_heading(line.strip().partition(" ")[0])]
    if dice and (sides := re.fullmatch(r"1?d(\d+)", dice[-1])):
        return one.span.low <= int(sides[1])
    hint = "start it with a capital, or join it to the line above it"
    raise Place(source, one.number).error("import", "this line could be a row, or the rest of the one above", hint)


def _rows_among(source: Source, starts: list[_NumberedLine]) -> dict[int, _NumberedLine]:
    """A wrapped line may start with a number too. A row's is the one that keeps the count."""
    rows: dict[int, _NumberedLine] = {}
    last: _NumberedLine | None = None
    lowest = 0.0
    for at, one in enumerate(starts):
        ahead = starts[at + 1 : at + 1 + _LOOK_AHEAD]
        if last and follows(last.span, one.span):
            twin = ahead[0] if ahead and ahead[0].span == one.span else None
            if twin and one.text[:1].islower() == twin.text[:1].islower():
                message = f"this line and line {twin.number} could each start the row for {one.key}"
                raise Place(source, one.number).error("import", message, "join the wrapped one to the line above it")
            is_row = not twin or not one.text[:1].islower()
            if not ahead and one.text[:1].islower() and all(row.text[:1].isupper() for row in rows.values()):
                is_row = _is_last_row(source, one, last)
        elif last and any(follows(last.span, other.span) for other in ahead) and one.span.low != lowest:
            is_row = False
        else:
            is_row = any(follows(one.span, other.span) for other in ahead) or (bool(last) and one.text[:1].isupper())
        if is_row:
            lowest = lowest if rows else one.span.low
            rows[one.number] = last = one
    return rows


def _part_halves(rows: list[list[str]]) -> None:
    """Halves that were printed side by side come out as `1 Rope 4 Key`."""
    while len(rows) > 1 and (last := span_of(rows[-1][-2] if len(rows[-1]) == len(rows[0]) else "")):
        cuts = []
        for row in rows:
            keys = ((found, span_of(found[1])) for found in _INNER_KEY.finditer(row[-1]))
            cut, span = next(((found, span) for found, span in keys if span and follows(last, span)), (None, None))
            if cut is None or span is None:
                break
            cuts.append(cut)
            last = span
        runs_on = all(row[1][:1].isupper() for row in rows) and all(cut.string[cut.end() :].islower() for cut in cuts)
        if len(cuts) < max(2, len(rows) - 1) or runs_on:
            return
        for row, cut in zip(rows, cuts, strict=False):
            row[-1:] = row[-1][: cut.start()], cut[1], row[-1][cut.end() :]


def _is_title(line: str, below: _NumberedLine | None, key_above: str) -> bool:
    """Whether it stands where the rolls begin again, and is not the end of a sentence."""
    above = span_of(key_above)
    begins_again = below is not None and above is not None and below.span.low < above.low and below.span.low <= 3
    return begins_again and line[:1].isupper() and line[-1] not in ".!"


def from_pasted(source: Source, notes: list[str]) -> list[CellGrid]:
    starts = _rows_among(source, _starts(source))
    rows: Rows = []
    runs: list[list[list[str]]] = [[]]
    is_open, wrapped = False, 0
    for number, line in enumerate(map(str.strip, source.lines), 1):
        first, _, rest = line.partition(" ")
        if number in starts:
            rows.append((number, [starts[number].key, starts[number].text]))
            runs[-1].append(rows[-1][1])
            is_open = True
        elif is_roll_heading(first) and (not is_open or (number + 1 in starts and starts[number + 1].span.low <= 3)):
            rows.append((number, [first, rest or "Result"]))
            runs.append([])
            is_open = False
        elif line.isdigit():
            notes.append(f"left out as a page number: line {number}")
        elif (mark := _FOOTNOTE.match(line)) and any(mark[1] in cells[1] for cells in runs[-1]):
            notes.append(f"left out as a footnote: line {number}, {shortened(line)!r}")
            is_open = False
        elif is_open and rows[-1][1][1] and _is_title(line, starts.get(number + 1), rows[-1][1][0]):
            rows.append((number, [line]))
            runs.append([])
            is_open = False
        elif line and is_open:
            cells, wrapped = rows[-1][1], wrapped + 1
            cells[1] += line if cells[1].endswith("-") else f" {line}"
        elif line:
            rows.append((number, [line]))
        else:
            is_open = is_open and not rows[-1][1][1]
    for run in runs:
        _part_halves(run)
    if wrapped:
        notes.append(f"wrapped lines joined to their rows: {wrapped}")
    return [grid_of("", source, rows)]
