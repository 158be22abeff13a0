"""Long work on the command line: a progress bar, and processes to share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rulecast.api.actions import Method
from rulecast.apps.cli.output import progress_bar


@contextmanager
def working(what: str, method: Method, workers: int | None = 1) -> Iterator[Method]:
    """With no number of `workers`, there may be one for each core."""
    from rulecast.apps.cli.workers import local_workers

    with progress_bar(what) as progress, local_workers(workers) as executor:
        yield replace(method, progress=progress, executor=executor)
