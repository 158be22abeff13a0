"""What a rulebook is made of. The HTML and Markdown templates both lay these out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from rulecast.base.names import fold
from rulecast.language.model.program import Field
from rulecast.language.model.values import Mark
from rulecast.phrasing.phrase import Anchor, Marked, Phrase, Reference, Span, Words, phrase
from rulecast.words.lines import Line

_FITS_A_PHONE, _FITS_A_PAGE = 36, 78  # letters
_ROWS_ON_A_PAGE, _LETTERS_IN_A_ROW = 32, 55


class BookTable(NamedTuple):
    """A table. It stays on one page with its legend, if it can."""

    head: Sequence[Phrase]
    rows: Sequence[Sequence[Phrase]]
    legend: Sequence[Phrase] = ()

    @property
    def is_wide(self) -> bool:
        return len(self.head) > 2 and sum(map(_width, zip(self.head, *self.rows, strict=True))) > _FITS_A_PHONE

    @property
    def is_short(self) -> bool:
        lines = (1 + max(len(str(cell)) for cell in row) // _FITS_A_PHONE for row in self.rows)
        return sum(lines) + len(self.legend) <= _ROWS_ON_A_PAGE


class Passage(NamedTuple):
    """A step or a term. Where its text is the author's words, the `exact` rule may stand behind them."""

    text: Phrase
    title: str = ""
    more: Sequence[Phrase | BookTable] = ()  # from its first table on
    inside: Sequence[Passage] = ()
    exact: Sequence[Passage] = ()


class Passages(NamedTuple):
    style: Literal["steps", "terms"]
    passages: Sequence[Passage]


class StatBlock(NamedTuple):
    name: Phrase
    text: Phrase
    grids: Sequence[BookTable]


class WorkedAction(NamedTuple):
    """One action of a worked example."""

    title: str
    setting: str
    lines: Sequence[tuple[int, Line]]
    outcomes: Sequence[Phrase]


Block = Phrase | BookTable | Passages | StatBlock | WorkedAction


class Section(NamedTuple):
    title: Phrase
    blocks: Sequence[Block]

    @property
    def is_one_table(self) -> bool:
        """If so, it is not to be parted from its heading."""
        rest = [one for one in self.blocks if not isinstance(one, Phrase)]
        return len(rest) == 1 and isinstance(rest[0], BookTable) and rest[0].is_short


class Chapter(NamedTuple):
    title: Phrase
    sections: Sequence[Section]


class Printout(NamedTuple):
    """What starts on a new page: the whole book, a handout, or a card."""

    style: Literal["book", "handout", "card"]
    chapters: Sequence[Chapter]


def untitled(*blocks: Block) -> Section:
    return Section(phrase(), blocks)


def anchor_of(thing: Any) -> str:
    if isinstance(thing, Field) and thing.effect:
        return anchor_of(f"effect_{thing.effect}")
    name = thing if isinstance(thing, str) else f"{type(thing).__name__}_{thing.name}"
    return re.sub(r"\W", lambda found: f"-{ord(found[0]):x}", fold(name)).replace("_", "-")


def marked(words: Words, *marks: Iterable[Mark]) -> Phrase:
    return phrase(words, Marked(tuple(mark for some in marks for mark in some)))


def heading(words: str, thing: object, *marks: Iterable[Mark]) -> Phrase:
    return marked(phrase(Anchor(thing), words), *marks)


def references_to(things: Iterable[object]) -> Phrase:
    """No words, but whatever prints it must bring these."""
    return phrase(*(Reference("", thing) for thing in things))


def _width(column: Iterable[Phrase]) -> int:
    """What it needs if no word is to be broken, and a short phrase only once."""
    cells = list(map(str, column))
    longest_word = max((len(word) for cell in cells for word in cell.split()), default=0)
    return max(longest_word, min(12, max(map(len, cells)) // 2)) + 2


def grids(head: Sequence[str], rows: Sequence[Sequence[Phrase]], legend: Sequence[Phrase] = ()) -> list[BookTable]:
    """Without the columns that are empty throughout; and in several parts, if it is too wide for a page."""
    widths = [_width([phrase(title), *(row[at] for row in rows)]) for at, title in enumerate(head)]
    groups: list[list[int]] = [[]]
    for at in (at for at in range(1, len(head)) if any(str(row[at]) not in ("", "–") for row in rows)):
        if groups[-1] and sum(widths[one] for one in (0, *groups[-1], at)) > _FITS_A_PAGE:
            groups.append([])
        groups[-1].append(at)
    return [
        BookTable(
            [phrase(head[at]) for at in (0, *columns)],
            [[row[0] if columns is groups[0] else phrase(str(row[0])), *(row[at] for at in columns)] for row in rows],
            legend if columns is groups[-1] else (),
        )
        for columns in groups
        if rows
    ]


def spans_in(part: object) -> Iterator[Span]:
    if isinstance(part, Phrase):
        yield from part
    elif isinstance(part, list | tuple):
        for item in part:
            yield from spans_in(item)


def mentioned(part: object) -> list[object]:
    return [span.thing for span in spans_in(part) if isinstance(span, Reference)]


def anchors_in(part: object) -> set[str]:
    return {anchor_of(span.thing) for span in spans_in(part) if isinstance(span, Anchor)}


def room_for(sections: list[Section]) -> int:
    """What they take on a card, in letters. The stat block is in larger type."""
    rows, letters = len(sections), len(str(phrase(*spans_in(sections))))
    for block in (block for one in sections for block in one.blocks):
        if isinstance(block, StatBlock):
            letters += len(str(block.text))
            rows += sum(3 * (len(grid.rows) + len(grid.legend) + 1) for grid in block.grids)
        elif isinstance(block, BookTable) and block.rows:
            rows += len(block.rows) + 2 + 4 * block.is_wide
        elif isinstance(block, Passages) and block.style == "terms":
            rows += len(block.passages) // 2
    return letters + _LETTERS_IN_A_ROW * rows
