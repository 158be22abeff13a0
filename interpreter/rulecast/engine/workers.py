"""Spreads jobs over an executor. Who runs a job never changes its answer."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

from rulecast.engine.method import Executor

R = TypeVar("R")
WORTH_SPREADING = 2.0  # seconds of work that are left; workers take about half of that to start and compile
BATCH = 0.25  # seconds, so that a run can be called off quickly
_IN_FLIGHT = 128
OnDone = Callable[[int], None]  # is told which job is awaited, and may raise to stop


def spread(
    work: Callable[[Any], R], jobs: Sequence[Any], first: int, pace: float, executor: Executor, on_done: OnDone
) -> Generator[R]:
    """What `work` gives for one batch after another, from the `first` job on. Closing it calls off the rest.

    `pace` is in seconds a job.
    """
    packed, size = pickle.dumps(work), max(1, int(BATCH / pace))
    starts = range(first, len(jobs), size)
    futures = (executor.submit(_do, packed, jobs[start : start + size]) for start in starts)
    waiting = deque(islice(futures, _IN_FLIGHT))
    try:
        for start in starts:
            on_done(start)
            yield waiting[0].result()
            waiting.popleft()
            waiting.extend(islice(futures, 1))
    finally:
        for future in waiting:
            future.cancel()


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Any:
    """A worker reads and compiles the rules once, however many batches it gets."""
    return pickle.loads(packed)


def _do(packed: bytes, batch: Sequence[Any]) -> Any:
    return _unpacked(packed)(batch)
