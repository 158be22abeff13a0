"""The keys of table rows, such as `3-4`, `20+` and `2-5, 14`."""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from rulecast.base.problems import ProblemCode

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−﹣－", "-") | {"≤": "<=", "≥": ">=", "\xad": ""})
_N = r"([-+]?\d{1,18})"
_ONE = re.compile(_N)
_BETWEEN = re.compile(rf"{_N} ?(?:-|to|\.\.\.?|…) ?{_N}")
_UPWARD = re.compile(rf"{_N} ?(?:\+|(?:or|and) (?:more|higher|above|over|greater|up))|>= ?{_N}")
_DOWNWARD = re.compile(rf"{_N} ?(?:-|(?:or|and) (?:less|lower|below|under|fewer))|<= ?{_N}")
_STRICT = re.compile(rf"([<>]) ?{_N}")
_MONTHS = ("jan", "feb", "m[aä]r|mrz", "apr", "ma[yi]", "jun", "jul", "aug", "sep", "o[ck]t", "nov", "de[cz]")
_HINT = "write a number or a range: `7`, `3-4`, `20+`, `1 or less`, `2-5, 14`"


class Span(NamedTuple):
    """Whole numbers from `low` to `high`. An open end is infinite."""

    low: float
    high: float

    def __str__(self) -> str:
        if self.low == -inf:
            return f"{self.high} or less"
        if self.high == inf:
            return f"{self.low}+"
        if self.low == self.high:
            return f"{self.low}"
        return f"{self.low} to {self.high}" if self.low < 0 else f"{self.low}-{self.high}"


Spans = tuple[Span, ...]


class BadRange(ValueError):
    def __init__(self, code: ProblemCode, message: str, hint: str, *, is_backwards: bool = False) -> None:
        super().__init__(message)
        self.code, self.message, self.hint, self.is_backwards = code, message, hint, is_backwards


def spell(spans: Spans) -> str:
    return ", ".join(map(str, spans))


def read_range(text: str) -> Spans:
    """The numbers that one key covers, in order and joined where they touch. Raises BadRange."""
    tidy = " ".join(text.translate(_DASHES).lower().split())
    if meant := _as_date(tidy):
        hint = f"write `{meant}`, and format the spreadsheet's column as text"
        raise BadRange("date-range", f"`{text}` is a date; a spreadsheet probably made it out of `{meant}`", hint)
    spans: list[Span] = []
    for span in sorted(_read_span(part.strip(), text) for part in tidy.split(",")):
        if spans and span.low <= spans[-1].high + 1:
            span = Span(spans[-1].low, max(span.high, spans.pop().high))
        spans.append(span)
    return tuple(spans)


def read_ranges(keys: Sequence[str]) -> list[Spans | BadRange]:
    """All the keys of one table, in the order written, which settles whether a lone `00` is 0 or 100."""
    read: list[Spans | BadRange] = []
    for key in keys:
        try:
            read.append(read_range(key))
        except BadRange as error:
            read.append(error)
    for at, key in enumerate(keys):
        if re.fullmatch("00{1,3}", key.strip()):
            top = 10 ** len(key.strip())
            beside = read[at - 1 if at else min(1, len(keys) - 1)]
            low, high = (0, 0) if isinstance(beside, BadRange) else (beside[0].low, beside[-1].high)
            at_start = low == 1 and (at == 0 or high != top - 1)
            if not at_start and (at > 0 or high == top - 1 or len(keys) == 1):
                read[at] = (Span(top, top),)
    return read


def _read_span(part: str, whole: str) -> Span:
    if _ONE.fullmatch(part):
        return Span(int(part), int(part))
    if match := _BETWEEN.fullmatch(part):
        first, second = int(match[1]), int(match[2])
        if first > 0 and re.fullmatch("00+", match[2]):
            second = 10 ** len(match[2])
        if first > second >= 0:
            hint = f"write `{second}-{first}`"
            raise BadRange("bad-range", f"`{whole}` runs backwards", hint if second else _HINT, is_backwards=True)
        return Span(min(first, second), max(first, second))
    if match := _UPWARD.fullmatch(part):
        return Span(int(match[1] or match[2]), inf)
    if match := _DOWNWARD.fullmatch(part):
        return Span(-inf, int(match[1] or match[2]))
    if match := _STRICT.fullmatch(part):
        return Span(-inf, int(match[2]) - 1) if match[1] == "<" else Span(int(match[2]) + 1, inf)
    raise BadRange("bad-range", f"`{whole[:60]}` is not a range of rolls", _HINT)


def _as_date(text: str) -> str | None:
    """The range that a spreadsheet would have turned into this date."""
    numbers: Sequence[str | int] = ()
    if match := re.fullmatch(r"(\d{1,2})[-./ ]+([^\W\d]{3,9})\.?(?:[-./ ]+\d{2,4})?", text):
        numbers = [match[1], *_month(match[2])]
    elif match := re.fullmatch(r"([^\W\d]{3,9})\.?[-./ ]+(?:19|20)?(\d{1,2})(?:,? \d{4})?", text):
        numbers = [match[2], *_month(match[1])]
    elif match := re.fullmatch(r"\d{4}[-/](\d\d?)[-/](\d\d?)(?:[ t].*)?|(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}", text):
        numbers = [number for number in match.groups() if number]
    return "-".join(map(str, sorted(map(int, numbers)))) if len(numbers) == 2 else None


def _month(word: str) -> list[int]:
    return [number for number, start in enumerate(_MONTHS, 1) if re.match(start, word)]
