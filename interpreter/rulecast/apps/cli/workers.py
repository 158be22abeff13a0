"""Processes on this machine, for jobs that are long enough. None starts until it is given something to do."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import parent_process
from threading import Thread

from rulecast.api.errors import limits


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def follow() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow, daemon=True).start()


@contextmanager
def local_workers(workers: int | None) -> Iterator[Executor | None]:
    """A process for each core, or none if one is asked for."""
    workers = min(workers or _usable_cores(), limits.WORKERS)
    if workers == 1:
        yield None
        return
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    try:
        yield pool
    finally:
        # Tasks are short, so workers finish theirs: one that was killed as it answered would leave the pool waiting.
        pool.shutdown(cancel_futures=True)
