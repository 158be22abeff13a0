"""Many fights. They come in batches with a seed each, so the answer does not depend on who runs which."""

from __future__ import annotations

import os
import pickle
import signal
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing import Pipe, parent_process
from multiprocessing.connection import wait
from random import Random
from threading import Thread
from typing import TYPE_CHECKING, Any

from rulecast.base import limits
from rulecast.base.memory import without_collection
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Routine
from rulecast.engine.runtime.compile import compile_once
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import Cast, Moves
from rulecast.fight.stepping import Runner, Stepper
from rulecast.fight.story import Teller, TooLong
from rulecast.fight.tally import FightOdds, Tally
from rulecast.language.model.values import Value

if TYPE_CHECKING:
    from rulecast.engine.exact.budget import Progress

BATCH = 1_000
_IN_FLIGHT = 128
_FEWEST_TASKS, _MOST_AT_ONCE = 50, 10
_WATCHED_FIGHTS = 30
_WATCHED_STEPS = 1_000
_called_off = False  # in a worker: nobody waits for its fights any more


def _compiled(line_up: LineUp) -> Stepper:
    compiled: dict[Routine, Runner] = {}

    def runner(cast: Cast, _: object) -> Runner:
        if (move := cast[0]).routine not in compiled:
            compiled[move.routine] = compile_once(*move)
        return compiled[move.routine]

    return Stepper(Moves(line_up, Watch.NOTHING), runner)


def _generator(seed: int, batch: int) -> Random:
    return Random(f"{seed}/{batch}")


def _batch(stepper: Stepper, seed: int, number: int, trials: int) -> Tally:
    tally, size = Tally(), min(BATCH, trials - number * BATCH)
    fight, random, line_up = stepper.fight, _generator(seed, number).random, stepper.line_up
    with without_collection():
        played = Counter([fight(random) for _ in range(size) if not _called_off])
    endings, values, answers = Counter[tuple[int, int]](), Counter[tuple[int, Value]](), Counter[Any]()
    slots = tally.slots_by_side(line_up)
    for (length, refused, up, down, state, answer), times in played.items():
        tally.lengths[length] += times
        tally.refused += refused * times
        endings[up, down] += times
        answers[answer] += times
        for at in slots.get(stepper.machine.standing(up, down).winner, ()):
            values[at, state[at]] += times
    tally.add_endings(line_up, ((stepper.machine.standing(*key), times) for key, times in endings.items()))
    tally.add_values(values.items(), answers.items())
    return tally


@lru_cache(maxsize=2)
def _unpacked(line_up: bytes) -> Stepper:
    """A worker compiles a fight once, however many of its batches it gets."""
    return _compiled(pickle.loads(line_up))


def _remote_batches(line_up: bytes, seed: int, numbers: range, trials: int) -> Tally:
    total = Tally()
    for number in numbers:
        total.add(_batch(_unpacked(line_up), seed, number, trials))
    return total


def _tallies(
    line_up: LineUp, trials: int, seed: int, executor: Executor | None, progress: Progress | None
) -> Iterator[Tally]:
    numbers = range(-(-trials // BATCH))
    if executor is None or len(numbers) == 1:
        stepper = _compiled(line_up)
        for number in numbers:
            # A batch of long fights takes long, and whoever watches may want to stop it.
            stepper.on_round = (lambda _, done=number * BATCH: progress(done, trials)) if progress else None
            yield _batch(stepper, seed, number, trials)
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
            progress(sum(total.wins.values()), trials)
    return total.odds(line_up, trials, _assumed(line_up, trials, seed), trials=trials, seed=seed)


def _assumed(line_up: LineUp, trials: int, seed: int) -> tuple[Assumption, ...]:
    """Those of the first fights, played again more slowly."""
    teller, random = Teller(line_up, Watch.MARKS, _WATCHED_STEPS), _generator(seed, 0).random
    with suppress(TooLong):
        for _ in range(min(trials, _WATCHED_FIGHTS)):
            teller.stepper.fight(random)
    return assumptions(teller.marks)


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
