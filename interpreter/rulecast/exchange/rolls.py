"""Rolls as people write them: the ranges in cells, and the dice in headings and titles."""

import re
from functools import lru_cache

from rulecast.exchange.cell_text import words_of
from rulecast.source.ranges import BadRange, Span, read_range

_SIGNS = {"up to": "<=", "at most": "<=", "at least": ">="}
_SIGNS |= dict.fromkeys(["less than", "under", "below"], "<") | dict.fromkeys(["more than", "over", "above"], ">")
_TERM = r"\d* ?[dw](?:\d+|%|f)(?:k[hl]?\d*|d[hl]\d*|!)?"
DIGIT_DICE = r"1?[dw][2-9](?:(?: ?[,/x×&] ?1?| ?)[dw][2-9])+"
_DIE = re.compile(rf"(?<![\w.])(?:{DIGIT_DICE}|{_TERM}(?: ?[-+−–*×] ?(?:{_TERM}|\d+))*)(?!\w)", re.IGNORECASE)
_MODIFIER = r"(?:r[or]?|k[hl]?|d[hl]?|e|x|cs|min|max|[-+*/!])[<>=]*\d*"
_NOTATION = re.compile(rf"[1-9]d|\d*d\d+(?:{_MODIFIER})+", re.IGNORECASE)
_FILLERS = {"result", "score", "total"}
_ROLL_WORDS = {"roll", "rolls", "range", "die", "dice", "wurf", "würfel"}
_MOST_NEARBY = 8


def bare_key(text: str) -> str:
    """Of `3.`, `3)` and a spreadsheet's `3.0` alike, and with signs for words such as `up to`."""
    if (worded := re.fullmatch(r"([A-Za-z ]+) (-?\d+)", text)) and (sign := _SIGNS.get(worded[1].lower())):
        return sign + worded[2]
    return re.sub(r"(?<=\d) or (?=\d)", ", ", re.sub(r"(?<=\d)(\.0*|[):])$", "", text))


@lru_cache(maxsize=4096)
def _reading(text: str) -> Span | BadRange | None:
    if len(text) >= 200 or not re.search(r"\d", text):
        return None
    try:
        spans = read_range("100" if text == "00" else bare_key(text))
    except BadRange as error:
        is_spoilt = len(text) < 30 and (error.code == "date-range" or error.is_backwards)
        return error.with_traceback(None) if is_spoilt else None
    return Span(spans[0].low, spans[-1].high)


def span_of(text: str) -> Span | None:
    """From the lowest to the highest roll that a cell names."""
    if text.isascii() and text.isdigit() and len(text) < 10 and text != "00":
        return Span(int(text), int(text))
    return found if isinstance(found := _reading(text), Span) else None


def looks_like_range(text: str) -> bool:
    """True also of one that is spoilt, such as a date."""
    return bool(span_of(text) or _reading(text))


def as_date(cell: str) -> BadRange | None:
    """What is wrong with it, if it is a date that a spreadsheet made out of a range."""
    return found if isinstance(found := _reading(cell), BadRange) and found.code == "date-range" else None


def follows(before: Span, after: Span) -> bool:
    """Whether one row's rolls come next after another's. With dice that are read as digits, 21 comes after 16."""
    step = after.low - before.high
    starts_a_ten = before.high > 10 and after.low % 10 == 1 and 1 < before.high % 10 < 9
    return step == 1 or (starts_a_ten and 0 < step < 100 and (step < 10 or after.low % 100 == 11))


def die_in(text: str) -> str:
    found = _DIE.search(text)
    return re.sub("[−–]", "-", found[0].lower().replace("w", "d").replace(" ", "")) if found else ""


def dice_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(die_in, _DIE.findall(text))))[:_MOST_NEARBY]


def heading_die(heading: str) -> str:
    """A heading that is all notation is taken whole, so that a reroll is not lost, and one unknown here is refused."""
    if re.fullmatch(r"[1-9][dD]", heading):
        return f"{heading[0]}d6"
    is_notation = _NOTATION.fullmatch(heading) and not _DIE.fullmatch(heading)
    return heading.lower() if is_notation else die_in(heading)


def words_beside_die(text: str) -> set[str]:
    return set() if _NOTATION.fullmatch(text) else set(words_of(_DIE.sub(" ", text))) - _ROLL_WORDS - _FILLERS


def is_roll_heading(text: str) -> bool:
    """Whether it heads the rolls, and does not just mention dice, as `Damage (d6)` does."""
    if len(text) < 60 and _NOTATION.fullmatch(text):
        return True
    others = set(words_of(_DIE.sub(" ", text))) - _FILLERS if len(text) < 60 else {text}
    return (others <= _ROLL_WORDS and bool(others or die_in(text))) or bool(re.match(rf"{_TERM} ?[-+] ?\D", text, re.I))
