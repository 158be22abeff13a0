"""Many fights. Each trial of a seed has its own dice, so the answer does not depend on who plays which, or when."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from time import monotonic
from typing import NoReturn

from rulecast.engine import workers
from rulecast.engine.exact.budget import Progress
from rulecast.engine.lower.builder import Watch
from rulecast.engine.method import Executor
from rulecast.engine.native.actions import in_order
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.running import FailedTrial, OnPause
from rulecast.engine.runtime.streams import Stream
from rulecast.fight.bout import Bout, RoundBegins, through_the_legs
from rulecast.fight.compiled import CompiledFight
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import is_large
from rulecast.fight.stalemates import Stalemates
from rulecast.fight.tally import FightOdds, Tally, winners_slots

_PROBED = 500  # trials, in which looking for stalemates must pay if it is to go on
_SUSPECT = 1024  # rounds


class SteppedFight:
    """Plays trials in Python. The compiled fight agrees with it draw for draw."""

    def __init__(self, line_up: LineUp, stalemates: Sequence[Stalemates]) -> None:
        self._stream = Stream(0)
        self._bouts = [
            Bout.at_random(leg, lambda faces: self._stream.pick(faces), watch=Watch.MARKS, most=sys.maxsize)
            for leg in line_up.legs
        ]
        for bout, own in zip(self._bouts, stalemates, strict=True):
            bout.stalemates = own

    def play(self, seed: int, trial: int, tally: Tally, on_pause: OnPause) -> None:
        self._stream = Stream(seed, trial)
        for bout in through_the_legs(self._bouts):
            for event in bout.play_out():
                if isinstance(event, RoundBegins):
                    on_pause(trial)
            leg, values = bout.line_up, bout.values
            more = (leg.limit - bout.rounds) * bout.is_endless  # it counts as if it had gone on to the limit
            tally.refused += bout.refused + more * bout.refused_this_round
            tally.count("rounds", leg.leg, bout.rounds + more)
            tally.add_ending(leg, bout.standing, bout.fell)
            for at in winners_slots(leg, bout.standing.winner):
                tally.count("field", at, values[at])
            for at, value in enumerate(bout.answers() if leg.stops_at(bout.standing) else ()):
                tally.count("answer", at, value)
            tally.marks.update(bout.marks)


class _TrialRunner:
    """Plays trials compiled where it can, and else in Python."""

    def __init__(self, line_up: LineUp, stalemates: Sequence[Stalemates]) -> None:
        self.line_up, self._stalemates = line_up, stalemates
        self._compiled: CompiledFight | str
        try:
            self._compiled = CompiledFight(line_up, stalemates)
        except NotCompiled as reason:
            self._compiled = str(reason)

    @cached_property
    def _stepped(self) -> SteppedFight:
        return SteppedFight(self.line_up, self._stalemates)

    def tally(self, seed: int, trials: range, on_pause: OnPause = lambda _: None) -> Tally:
        tally, compiled = Tally(), self._compiled
        if isinstance(compiled, str):
            failures: Iterator[FailedTrial] = (FailedTrial(trial, compiled) for trial in trials)
        else:
            failures = compiled.play(seed, trials, tally, on_pause)
        for trial, reason in failures:
            self._stepped.play(seed, trial, tally, on_pause)
            tally.fell_back.add(reason)
        return tally


def _tally_afar(line_up: LineUp, seed: int, trials: range) -> Tally:
    return _TrialRunner(line_up, [Stalemates(leg, first_asked=0) for leg in line_up.legs]).tally(seed, trials)


def _tallies(
    player: _TrialRunner, seed: int, trials: range, executor: Executor | None, on_pause: OnPause
) -> Iterator[Tally]:
    """The clock decides only where trials are played."""
    size = 1 if executor else len(trials)
    while trials:
        started = monotonic()
        yield player.tally(seed, trials[:size], on_pause)
        trials, spent = trials[size:], monotonic() - started
        if executor and spent > workers.BATCH / 10 and len(trials) * spent / size > workers.WORTH_SPREADING:
            work = partial(_tally_afar, player.line_up, seed)
            yield from workers.spread(work, range(trials.stop), trials.start, spent / size, executor, on_pause)
            return
        size *= 4


class _MayBeEndless(Exception):
    pass


class _LongFightAlarm(Stalemates):
    """A search costs far more than a long fight does, so none is made until some trial has gone on far too long."""

    def holds(self, *_: object) -> NoReturn:
        raise _MayBeEndless


class FightSample:
    """The first trials of a seed. More can be added, and the odds are then as if all had been asked for at once."""

    def __init__(self, line_up: LineUp, seed: int) -> None:
        self.line_up, self.seed = line_up, seed
        # A search of large rules would spend seconds on lowering them, only to give up.
        self._start(partial(_LongFightAlarm, first_asked=0 if is_large(line_up.rules) else _SUSPECT))

    def _start(self, stalemates_of: Callable[[LineUp], Stalemates]) -> None:
        self.trials, self.tally = 0, Tally()
        self._stalemates = [*map(stalemates_of, self.line_up.legs)]

    def _more(self, trials: range, executor: Executor | None, on_pause: OnPause) -> Iterator[Tally]:
        """Whether a stalemate is found depends on the earlier trials, so none is shared out while that goes on."""
        player = _TrialRunner(self.line_up, self._stalemates)
        if not self.line_up.is_limited and (probed := range(trials.start, min(trials.stop, _PROBED))):
            yield player.tally(self.seed, probed, on_pause)
            trials = trials[len(probed) :]
        if any(one.has_paid for one in self._stalemates):
            executor = None
        elif trials:
            for one in self._stalemates:
                one.first_asked = 0
        yield from _tallies(player, self.seed, trials, executor, on_pause)

    def extend_to(self, trials: int, executor: Executor | None = None, progress: Progress | None = None) -> FightOdds:
        def on_pause(trial: int) -> None:
            if progress:
                progress(trial, trials)

        more = Tally()
        try:
            for tally in self._more(range(self.trials, trials), executor, on_pause):
                more.add(tally)
        except _MayBeEndless:
            self._start(Stalemates)
            return self.extend_to(trials, executor, progress)
        self.tally.add(more)
        self.trials = max(self.trials, trials)
        assumed, fell_back = in_order(self.tally.marks), min(self.tally.fell_back, default=None)
        return self.tally.odds(
            self.line_up, self.trials, assumed, trials=self.trials, seed=self.seed, fell_back=fell_back
        )
