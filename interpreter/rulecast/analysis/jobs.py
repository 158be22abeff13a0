"""Many jobs of a kind, spread over an executor once that pays."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from time import monotonic
from typing import TypeVar

from rulecast.engine import workers
from rulecast.engine.method import Method

T = TypeVar("T")
R = TypeVar("R")


def run_jobs(work: Callable[[T, Method], R], jobs: Sequence[T], method: Method) -> Generator[R]:
    """The answers, in order. Closing it calls off the jobs that are left."""
    spent, progress = 0.0, method.progress or (lambda done, total: None)
    for at, (job, share) in enumerate(method.shared_among(jobs)):
        if method.executor and at and len(jobs) - at > 1 and spent / at * (len(jobs) - at) > workers.WORTH_SPREADING:
            do_some = partial(_do_some, work, replace(method, executor=None, progress=None))
            batches = workers.spread(do_some, jobs, at, spent / at, method.executor, lambda n: progress(n, len(jobs)))
            with closing(batches):
                yield from chain.from_iterable(batches)
            return
        started = monotonic()
        answer = work(job, share)
        spent += monotonic() - started
        yield answer


def _do_some(work: Callable[[T, Method], R], method: Method, jobs: Sequence[T]) -> list[R]:
    return [work(job, method) for job in jobs]
