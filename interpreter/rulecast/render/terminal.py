"""Rich, set up so that the user's text stays text."""

import sys
from collections.abc import Iterable, Sequence

from click import echo
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rulecast.base.problems import inert

_PIPED_WIDTH = 200
_BAR_WIDTH = 30
_EIGHTHS = " ▏▎▍▌▋▊▉"


def print_all(parts: Iterable[RenderableType]) -> None:
    terminal = sys.stdout.isatty()
    console = Console(
        markup=False, emoji=False, highlight=False, force_terminal=terminal, width=None if terminal else _PIPED_WIDTH
    )
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    # Click knows how to show colour on the classic Windows console.
    echo("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()), nl=False)


def text(words: object, style: str = "") -> Text:
    return Text(inert(" ".join(str(words).splitlines())), style)


def bar(share: float, style: str = "cyan") -> Text:
    eighths = round(max(0.0, min(1.0, share)) * _BAR_WIDTH * 8)
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        return Text("#" * round(eighths / 8), style)
    return Text(("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip(), style, no_wrap=True, overflow="crop")


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Iterable[int] = (), indent: int = 2
) -> RenderableType:
    """Columns with no lines between them. Those in `right` hold figures."""
    grid = Table(box=None, pad_edge=False, show_header=any(headers), header_style="dim")
    figures = set(right)
    for at, header in enumerate(headers):
        grid.add_column(
            text(header), justify="right" if at in figures else "left", no_wrap=at in figures, overflow="fold"
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return Padding(grid, (0, 0, 0, indent), expand=False)


def footnotes(*notes: tuple[str, Iterable[object]]) -> list[RenderableType]:
    rows = [(text("" if at else label, "bold"), line) for label, lines in notes for at, line in enumerate(lines)]
    return ["", table(["", ""], rows, indent=0)] if rows else []
