"""Rich, set up so that the user's text stays text."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from click import echo
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rulecast.base.problems import inert

Parts = Iterator[RenderableType]
Note = tuple[str, Iterable[object]]  # a heading and its lines
_PIPED_WIDTH = 200
UNWRAPPED = 1_000_000  # for lines that a pipe gets whole
_BAR_WIDTH = 30
_EIGHTHS = " ▏▎▍▌▋▊▉"


def lines_of(parts: Iterable[RenderableType], piped_width: int = _PIPED_WIDTH) -> list[str]:
    """They have colours, and are as wide as the window, only on a terminal."""
    is_terminal = sys.stdout.isatty()
    width = None if is_terminal else piped_width
    console = Console(markup=False, emoji=False, highlight=False, force_terminal=is_terminal, width=width)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return [line.rstrip() for line in captured.get().splitlines()]


def print_all(parts: Iterable[RenderableType]) -> None:
    # Click knows how to show colour on the classic Windows console.
    echo("".join(f"{line}\n" for line in lines_of(parts)).lstrip("\n"), nl=False)


def text(words: object, style: str = "") -> Text:
    return Text(inert(" ".join(str(words).splitlines())), style)


def bar(share: float, style: str = "cyan") -> Text:
    eighths = round(max(0.0, min(1.0, share)) * _BAR_WIDTH * 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return Text("#" * round(eighths / 8), style)
    return Text(("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip(), style, no_wrap=True, overflow="crop")


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Iterable[int] = (),
    indent: int = 2,
    least: Sequence[int] = (),
) -> RenderableType:
    """Columns with no lines between them. Those in `right` hold figures, and the first are at `least` so wide."""
    grid = Table(box=None, pad_edge=False, show_header=any(headers), header_style="dim")
    figures = set(right)
    for at, header in enumerate(headers):
        justify: JustifyMethod = "right" if at in figures else "left"
        width = least[at] if at < len(least) else None
        grid.add_column(text(header), justify=justify, no_wrap=at in figures, overflow="fold", min_width=width)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return Padding(grid, (0, 0, 0, indent), expand=False)


def section(heading: str, *parts: RenderableType, aside: str = "") -> RenderableType:
    return Group("", Text.assemble(text(heading, "bold"), text(aside and f"   {aside}")), *parts)


def footnotes(*notes: Note) -> list[RenderableType]:
    rows = [(text("" if at else label, "bold"), line) for label, lines in notes for at, line in enumerate(lines)]
    return ["", table(["", ""], rows, indent=0)] if rows else []
