"""The ways to solve a routine, cheapest first. Which one serves depends on counted work alone."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from rulecast.engine.exact.budget import TooLarge
from rulecast.engine.exact.foresight import foresee
from rulecast.engine.exact.slicing import sliced
from rulecast.engine.exact.tallies import tallied
from rulecast.engine.lower.ir import Assign, NoteMarks, Routine, instructions

T = TypeVar("T")
_QUICK = 0.001  # of the usual effort
_FEW_STEPS = 12  # instructions; a routine so short has nothing worth slicing away
_WITH_TALLIES, _ALL_AT_ONCE = 0.25, 0.05  # of the effort, for ways that may well not pay


def solved_in_parts(
    routine: Routine, answers: int, effort: float, solve: Callable[[Routine, range, float], T]
) -> list[T]:
    """`solve` gets a routine, which of the first `answers` outputs it has, and an effort. Any others go with each."""
    whole, tallies = tallied(routine)
    everything = range(answers)
    steps = list(instructions(routine.body))
    if not tallies and len(steps) < _FEW_STEPS:
        return [solve(foresee(whole), everything, effort)]
    if not tallies and any(isinstance(one, NoteMarks) or (isinstance(one, Assign) and one.may_fail) for one in steps):
        with suppress(TooLarge):  # as it is written, so that even a fault that the answer does not need is reported
            return [solve(foresee(whole), everything, min(effort, _QUICK))]

    def in_parts(which: range, share: float) -> T:
        outputs = [*routine.outputs[which.start : which.stop], *routine.outputs[answers:]]
        part = sliced(routine, outputs) if routine.outputs else routine
        ready, tallies = tallied(part)
        if tallies:
            with suppress(TooLarge):
                return solve(foresee(ready), which, effort * share * _WITH_TALLIES)
        return solve(foresee(part), which, effort * share)

    if answers > 1 and tallies < 2:
        with suppress(TooLarge):
            return [in_parts(everything, _ALL_AT_ONCE)]
    return [in_parts(range(at, at + 1), 1) for at in everything] or [in_parts(everything, 1)]
