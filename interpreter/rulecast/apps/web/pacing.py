"""Keeps a costly request from holding up the others, and cuts it off in the end."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rulecast import facade

SECONDS = 8.0  # of the request's own work, so that a busy machine cuts off nothing more
_QUICK = 0.25  # a request that has run for longer gives way to younger ones
_MOST_SLOW = 4
_PAUSE = 0.01


class CutOff(Exception):
    pass


class Pacing:
    def __init__(self) -> None:
        self._started: dict[object, float] = {}

    @contextmanager
    def request(self, abandoned: Callable[[], bool]) -> Iterator[facade.Progress]:
        """Gives the callback that all slow work reports to."""
        token, worked = object(), time.thread_time()
        start = looked = self._started[token] = time.monotonic()

        def pace(done: float = 0, total: float = 1) -> None:
            nonlocal looked
            while (now := time.monotonic()) - looked > _PAUSE / 2:
                younger = [other for other in list(self._started.values()) if other > start]
                if (
                    time.thread_time() - worked > SECONDS
                    or len(younger) >= _MOST_SLOW * (1 if now - start > _QUICK else 3)
                    or abandoned()
                ):
                    raise CutOff
                if now - start < _QUICK or not any(now - other < _QUICK for other in younger):
                    looked = now
                    return
                time.sleep(_PAUSE)

        try:
            yield pace
        finally:
            del self._started[token]
