"""What a cell or a heading holds. Each is its plain text, and its class says what else a reader knows of it."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from rulecast.base.names import NOTE_KEYS, fold, is_reserved

DICE = r"\d* ?d ?(?:\d+|%)(?: ?[-+−] ?(?:\d*d)?\d+)*"
TOTALS = (["total"], ["totals"], ["sum"], ["average"], ["summe"])
HEADING_WORDS = {"name", "item", "weapon", "type", "kind", "description", "notes", "effect", "title", "category"}


class DateCell(str):
    """A cell that a workbook holds as a date or a time."""


class UncalculatedCell(str):
    """A workbook's formula that has no value."""


class ListCell(str):
    """A cell that is known to be a list, whatever its items hold."""

    items: list[str]

    def __new__(cls, items: list[str]) -> "ListCell":
        cell = super().__new__(cls, ", ".join(items))
        cell.items = items
        return cell


class TableLink(NamedTuple):
    """Words that name another table, which its file knows as `target`."""

    target: str
    words: str


class LinkedCell(str):
    """A cell with links among its spans."""

    spans: list[str | TableLink]


def cell_of(spans: list[str | TableLink]) -> str:
    cell = LinkedCell("".join(span.words if isinstance(span, TableLink) else span for span in spans))
    cell.spans = spans
    return cell if any(isinstance(span, TableLink) for span in spans) else str(cell)


def spans_of(cell: str) -> list[str | TableLink]:
    return cell.spans if isinstance(cell, LinkedCell) else [cell]


def with_links(text: str, pattern: re.Pattern[str], read: Callable[[re.Match[str]], str | TableLink]) -> str:
    """As `pattern.sub`, where a match may be read as a link."""
    spans: list[str | TableLink] = []
    done = 0
    for found in pattern.finditer(text):
        spans += [text[done : found.start()], read(found)]
        done = found.end()
    return cell_of([*spans, text[done:]])


@lru_cache(maxsize=4096)
def words_of(heading: str) -> list[str]:
    """Of `DamageDice`, `damage dice` and `damage_dice` alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("['’]", "", heading))
    return [word for word in re.split(r"[\s\x00-/:-@\[-`{-¿×÷−–—≤≥≠“”’]+", spaced.lower()) if word]


def name_from(heading: str, fallback: str, taken: Iterable[str] = ()) -> str:
    """A name that a formula can use."""
    name = "_".join(words_of(heading))[:60] or fallback
    if not name[0].isalpha() or is_reserved(name) or name in NOTE_KEYS | {"like"}:
        name = f"{fallback}_{name}"
    used = {fold(one) for one in taken}
    return next(one for one in (name, *(f"{name}_{n}" for n in range(2, len(used) + 3))) if fold(one) not in used)


def is_blank(cell: str) -> bool:
    return cell.lower() in ("", "-", "–", "—", "n/a")


def is_figure(cell: str) -> bool:
    """A number or dice, perhaps with a unit or a remark in brackets. Two words after it make it a name."""
    starts = re.match(r"([-+−$€£]|[A-Za-z]?Cr)?\s?\d|[dD]\d+\b", cell)
    return starts is not None and not re.match(r"[^(]*? [^\W\d]+ [^\W\d]", cell)


def has_dice(cell: str) -> bool:
    return re.search(r"(?<![^\W\d])[dD][\d%]", cell) is not None
