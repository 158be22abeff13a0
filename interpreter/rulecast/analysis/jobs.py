"""Many jobs of a kind, spread over an executor once that pays. Who runs a job never changes its answer."""

import pickle
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from time import monotonic
from typing import Any, TypeVar

from rulecast.engine.method import Method

T = TypeVar("T")
R = TypeVar("R")
_WORTH_SPREADING = 3.0  # seconds of work that are left; workers take a while to start
_SECONDS_A_TASK = 0.3


def each_done(work: Callable[[T, Method], R], jobs: Sequence[T], method: Method) -> Generator[R]:
    """The answers, in order. Closing it calls off the jobs that are left."""
    spent = 0.0
    for at, (job, share) in enumerate(method.shared_among(jobs)):
        if method.executor and at and len(jobs) - at > 1 and spent / at * (len(jobs) - at) > _WORTH_SPREADING:
            yield from _spread(work, jobs, at, max(1, int(_SECONDS_A_TASK * at / spent)), method)
            return
        started = monotonic()
        answer = work(job, share)
        spent += monotonic() - started
        yield answer


def _spread(work: Callable[[T, Method], R], jobs: Sequence[T], start: int, size: int, method: Method) -> Generator[R]:
    assert method.executor
    packed, starts = pickle.dumps((work, replace(method, executor=None, progress=None))), range(start, len(jobs), size)
    futures = [method.executor.submit(_do_some, packed, jobs[at : at + size]) for at in starts]
    try:
        for at, future in zip(starts, futures, strict=True):
            if method.progress:
                method.progress(at, len(jobs))
            yield from future.result()
    finally:
        for future in futures:
            future.cancel()


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Any:
    """A worker reads the rules once, however many tasks it gets."""
    return pickle.loads(packed)


def _do_some(packed: bytes, jobs: Sequence[Any]) -> list[Any]:
    work, method = _unpacked(packed)
    return [work(job, method) for job in jobs]
