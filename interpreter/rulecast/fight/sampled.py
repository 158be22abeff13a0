"""Many fights. They come in batches with a seed each, so the answer does not depend on who runs which."""

from __future__ import annotations

import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from math import floor
from multiprocessing import Pipe, parent_process
from multiprocessing.connection import wait
from random import Random
from threading import Thread, get_ident
from typing import TYPE_CHECKING, Any

from rulecast.base import limits
from rulecast.base.memory import OnDemand, without_collection
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Routine
from rulecast.engine.runtime.compile import compile_once
from rulecast.fight.bout import Bout, TooLong
from rulecast.fight.driver import Driver, through_the_legs
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import Move, Moves
from rulecast.fight.tally import FightOdds, Tally
from rulecast.language.model.values import Value
from rulecast.language.semantics.dice import at_random

if TYPE_CHECKING:
    from rulecast.engine.exact.budget import Progress

BATCH = 1_000
_IN_FLIGHT = 128
_FEWEST_TASKS, _MOST_AT_ONCE = 50, 10
_WATCHED_FIGHTS = 30
_WATCHED_STEPS = 1_000
_called_off = False  # in a worker: nobody waits for its fights any more


class _Sampler:
    def __init__(self, line_up: LineUp) -> None:
        self.generator, compiled = Random(), OnDemand[Routine, Any](lambda routine: compile_once(*moves[routine]))
        random, moves = self.generator.random, dict[Routine, Move]()

        def run(move: Move, state: list[Value], _: int | None) -> Any:
            moves[move.routine] = move
            return compiled[move.routine](state, random, None)

        self.drivers = [Driver(Moves(leg, Watch.NOTHING), run, lambda n: floor(random() * n)) for leg in line_up.legs]


def _batch(sampler: _Sampler, seed: int, number: int, trials: int, on_fight: Callable[[], None] | None = None) -> Tally:
    tally = Tally()
    sampler.generator.seed(f"{seed}/{number}")
    for driver in sampler.drivers:
        driver.stalemates.in_vain.clear()
    with without_collection():
        for _ in range(min(BATCH, trials - number * BATCH)):
            for driver, ending in () if _called_off else through_the_legs(sampler.drivers):
                tally.add_fight(driver.line_up, ending, driver.answers)
            if on_fight:
                on_fight()
    return tally


@lru_cache(maxsize=limits.WORKERS)
def _unpacked(line_up: bytes, thread: int) -> _Sampler:
    """A worker compiles a fight once, however many of its batches it gets."""
    return _Sampler(pickle.loads(line_up))


def _remote_batches(line_up: bytes, seed: int, numbers: range, trials: int) -> Tally:
    total = Tally()
    for number in numbers:
        total.add(_batch(_unpacked(line_up, get_ident()), seed, number, trials))
    return total


def _tallies(
    line_up: LineUp, trials: int, seed: int, executor: Executor | None, progress: Progress | None
) -> Iterator[Tally]:
    numbers = range(-(-trials // BATCH))
    if executor is None or len(numbers) == 1:
        sampler = _Sampler(line_up)
        for number in numbers:
            # A batch of long fights takes long, and whoever watches may want to stop it.
            yield _batch(sampler, seed, number, trials, progress and partial(progress, number * BATCH, trials))
        return
    # Each task carries the rules, so a long run sends several batches at a time.
    packed, at_once = pickle.dumps(line_up), max(1, min(_MOST_AT_ONCE, len(numbers) // _FEWEST_TASKS))
    waiting: deque[Future[Tally]] = deque()
    try:
        for start in numbers[::at_once]:
            waiting.append(executor.submit(_remote_batches, packed, seed, numbers[start : start + at_once], trials))
            if len(waiting) >= _IN_FLIGHT or waiting[0].done():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def simulate_fight(
    line_up: LineUp, trials: int, seed: int, executor: Executor | None, progress: Progress | None
) -> FightOdds:
    total = Tally()
    for tally in _tallies(line_up, trials, seed, executor, progress):
        total.add(tally)
        if progress:
            progress(int(total.reached(0)), trials)
    return total.odds(line_up, trials, _assumed(line_up, trials, seed), trials=trials, seed=seed)


def _assumed(line_up: LineUp, trials: int, seed: int) -> tuple[Assumption, ...]:
    """Those of the first fights, played again more slowly."""
    pick = at_random(Random(f"{seed}/0").random)
    bouts = [Bout.at_random(leg, pick, watch=Watch.MARKS, most=_WATCHED_STEPS) for leg in line_up.legs]
    with suppress(TooLong):
        for _ in range(min(trials, _WATCHED_FIGHTS)):
            list(through_the_legs([bout.driver for bout in bouts]))
    return assumptions({mark: None for bout in bouts for mark in bout.marks})


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow_parent(call_off: Any) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def follow() -> None:
        global _called_off
        if parent := parent_process():
            wait([call_off, parent.sentinel])
            _called_off = True
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow, daemon=True).start()


@contextmanager
def local_workers(workers: int | None) -> Iterator[Executor | None]:
    """A process for each core, or none if one is asked for."""
    from concurrent.futures import ProcessPoolExecutor

    workers = min(workers or usable_cores(), limits.WORKERS)
    if workers == 1:
        yield None
        return
    heard, call_off = Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(heard,))
    with heard, call_off:
        try:
            yield pool
        finally:
            # Workers are asked, not killed: one that died while it sent a tally would leave the pool waiting for ever.
            call_off.send(None)
            pool.shutdown(cancel_futures=True)
