"""Printing, writing files and showing progress."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import click

from rulecast.api.actions import Progress
from rulecast.api.errors import Problem, inert
from rulecast.api.files import write_file
from rulecast.render.data import to_json
from rulecast.render.findings import coloured

_PATIENCE = 0.4  # seconds before a progress bar appears
_REDRAW = 0.1


def echo(lines: Iterable[str], *, err: bool = False) -> None:
    """The lines must be inert already. Their colours reach only a terminal."""
    if text := "\n".join(lines):
        click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def echo_json(data: dict[str, Any]) -> None:
    click.echo(to_json(data))


def echo_inert(text: str, *, err: bool = False) -> None:
    """As it stands, but for what could steer a terminal."""
    click.echo(inert(text), nl=False, err=err)


def deliver(text: str | bytes, output: Path | None, force: bool, read_from: Iterable[str]) -> None:
    """A whole file: written, or else printed."""
    if output is None:
        assert isinstance(text, str)
        echo_inert(text)
    else:
        write_file(output, text, force=force, read_from=read_from)
        click.echo(inert(f"Wrote {output}"))


def complain(problems: Iterable[Problem]) -> None:
    echo(map(coloured, problems), err=True)


@contextmanager
def progress_bar(what: str) -> Iterator[Progress | None]:
    """On a terminal, a bar that appears once the work proves slow, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=True, auto_refresh=False)
    task, due = bar.add_task(what), monotonic() + _PATIENCE

    def update(done: float, total: float) -> None:
        nonlocal due
        if monotonic() >= due:
            due = monotonic() + _REDRAW
            bar.start()
            bar.update(task, completed=done, total=total, refresh=True)

    try:
        yield update
    finally:
        bar.live.stop()
