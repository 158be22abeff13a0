"""What a rulebook is made of. The HTML and Markdown templates both lay these out."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from rulecast.base.names import fold

_LINK = re.compile("\ue020([^\ue021]*)\ue021([^\ue022]*)\ue022")
_FITS_A_PHONE, _FITS_A_PAGE = 36, 78  # letters


def anchor(kind: str, name: str) -> str:
    return f"{kind}-" + re.sub(r"\W", lambda found: f"-{ord(found[0]):x}", fold(name))


def linked(kind: str, name: str, words: str) -> str:
    """Words that lead to a thing's own place, if the book has that."""
    return f"\ue020{anchor(kind, name)}\ue021{words}\ue022"


def links_in(words: str) -> Iterator[str]:
    return (found[1] for found in _LINK.finditer(words))


def plain(words: str) -> str:
    return _LINK.sub(r"\2", words)


class Text(NamedTuple):
    words: str
    notes: tuple[int, ...] = ()  # footnote numbers
    is_changed: bool = False  # by a house rule
    id: str = ""

    @property
    def runs(self) -> list[tuple[str, str]]:
        """Each stretch of words, with the place that it leads to, if any."""
        parts = ["", *_LINK.split(self.words)]
        runs = [("", parts[1])]
        for at in range(2, len(parts), 3):
            runs += [(parts[at], parts[at + 1]), ("", parts[at + 2])]
        return runs


class Part(NamedTuple):
    kind: Literal["paragraph", "legend", "table", "cards", "steps", "terms", "moves"]
    items: list[Any]

    @property
    def is_wide(self) -> bool:
        return sum(map(_width, zip(*self.items, strict=True))) > _FITS_A_PHONE


def _width(column: Iterable[Text]) -> int:
    """What it needs if no word is to be broken, and a short phrase only once."""
    cells = [plain(cell.words) for cell in column]
    longest_word = max((len(word) for cell in cells for word in cell.split()), default=0)
    return max(longest_word, min(12, max(map(len, cells)) // 2)) + 2


class Topic(NamedTuple):
    title: Text | None
    parts: list[Part]


class Chapter(NamedTuple):
    title: str
    id: str
    topics: list[Topic]


class Step(NamedTuple):
    """The author's words lead, and the exact rule stands under them."""

    title: str
    words: Text
    rule: list[str]
    inside: list["Step"]


def tables(head: list[str], rows: list[list[Text]]) -> list[Part]:
    """Without the columns that are empty throughout; and in several parts, if it is too wide for a page."""
    widths = [_width([Text(title), *(row[at] for row in rows)]) for at, title in enumerate(head)]
    groups: list[list[int]] = [[]]
    for at in (at for at in range(1, len(head)) if any(row[at].words for row in rows)):
        if groups[-1] and sum(widths[one] for one in (0, *groups[-1], at)) > _FITS_A_PAGE:
            groups.append([])
        groups[-1].append(at)
    parts: list[Part] = []
    for columns in groups:
        names = [row[0] if not parts else Text(row[0].words) for row in rows]
        body = ([name, *(row[at] for at in columns)] for name, row in zip(names, rows, strict=True))
        parts.append(Part("table", [[Text(head[at]) for at in (0, *columns)], *body]))
    return parts


def texts_in(part: object) -> Iterator[Text]:
    if isinstance(part, Text | str):
        yield part if isinstance(part, Text) else Text(part)
    elif isinstance(part, list | tuple):
        for item in part:
            yield from texts_in(item)
