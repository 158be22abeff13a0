"""Markdown in which the user's text stays text."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(
    r"[\\`*\[\]<>|~#$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=[-= ]|$)|(?:(?<=^\d)|(?<=^\d\d))[.)](?= |$)"
)


def escaped(text: object) -> str:
    return "<br>".join(_MARKUP.sub(lambda found: f"\\{found[0]}", line.strip()) for line in str(text).splitlines())


def markdown_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return ready_table([[escaped(cell) for cell in row] for row in (headings, *rows)])


def ready_table(cells: list[list[str]]) -> str:
    """From cells that are Markdown already."""
    widths = [min(40, max(3, *map(len, column))) for column in zip(*cells, strict=True)]
    lines = [cells[0], ["-" * width for width in widths], *cells[1:]]
    return "".join(
        f"| {' | '.join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))} |\n" for line in lines
    )
