"""The ways to solve a routine, cheapest first. Which one serves depends on counted work alone."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from rulecast.engine.exact.budget import TooLarge
from rulecast.engine.exact.foresight import FORESEEN, foresee, hand_of
from rulecast.engine.exact.slicing import sliced
from rulecast.engine.exact.tallies import tallied
from rulecast.engine.lower.ir import Apply, Assign, Operand, Reg, RestOn, Routine, instructions
from rulecast.language.semantics.primitives import P, Primitive

T = TypeVar("T")
_QUICK = 0.001  # of the usual effort
_FEW_STEPS = 12  # instructions; a routine so short has nothing worth slicing away
_WITH_TALLIES, _ALL_AT_ONCE = 0.25, 0.05  # of the effort, for ways that may well not pay
_SUMS = (P.ADD, P.SUBTRACT, P.MULTIPLY)


def prepared(routine: Routine, *, with_tallies: bool = True) -> tuple[Routine, int]:
    """With the most tallies that one pool gives."""
    steps = list(instructions(routine.body))
    applied = [
        (one.value.primitive, one.reads[0])
        for one in steps
        if isinstance(one, Assign) and isinstance(one.value, Apply) and one.reads
    ]
    primitives = {primitive for primitive, _ in applied}
    tallies, counted = 0, [pool for look, pool in applied if look in (P.COUNT, P.SCORE, P.TOTAL)]
    if with_tallies and (len(set(counted)) < len(counted) or (P.MAKE_DICE in primitives and _has_chain(routine))):
        routine, tallies = tallied(routine)
    foreseen = [pool for look, pool in applied if look in FORESEEN]
    if len(set(foreseen)) < len(foreseen) or P.SETS in primitives or any(map(hand_of, steps)):
        foresee(routine)
    return routine, tallies


def _has_chain(routine: Routine) -> bool:
    """Whether the size of some pool may be a sum of looks at others."""
    sums: set[Reg] = set()
    for step in (one for one in instructions(routine.body) if isinstance(one, Assign) and isinstance(one.value, Apply)):
        assert isinstance(step.value, Apply)
        primitive, is_fed = step.value.primitive, bool(step.reads) and sums.issuperset(step.reads)
        if primitive is P.MAKE_DICE and is_fed and all(one in _SUMS for one in _primitives(step.value.operands[0])):
            return True
        if primitive in (P.COUNT, P.SCORE, P.TOTAL) or (primitive in _SUMS and is_fed):
            sums.add(step.target)
    return False


def _primitives(operand: Operand) -> list[Primitive]:
    if not isinstance(operand, Apply):
        return []
    return [operand.primitive, *(one for part in operand.operands for one in _primitives(part))]


def solved_in_parts(
    routine: Routine, answers: int, effort: float, solve: Callable[[Routine, range, float], T]
) -> list[T]:
    """`solve` gets a routine, which of the first `answers` outputs it has, and an effort. Any others go with each."""
    whole, tallies = prepared(routine)
    everything = range(answers)
    steps = list(instructions(routine.body))
    if not tallies and len(steps) < _FEW_STEPS:
        return [solve(whole, everything, effort)]
    if not tallies and any(isinstance(one, RestOn) or (isinstance(one, Assign) and one.may_fail) for one in steps):
        with suppress(TooLarge):  # as it is written, so that even a fault that the answer does not need is reported
            return [solve(whole, everything, min(effort, _QUICK))]

    def in_parts(which: range, share: float) -> T:
        outputs = [*routine.outputs[which.start : which.stop], *routine.outputs[answers:]]
        part = sliced(routine, outputs) if routine.outputs else routine
        ready, tallies = prepared(part)
        if tallies:
            with suppress(TooLarge):
                return solve(ready, which, effort * share * _WITH_TALLIES)
            ready = prepared(sliced(part, part.outputs), with_tallies=False)[0]
        return solve(ready, which, effort * share)

    if answers > 1 and tallies < 2:
        with suppress(TooLarge):
            return [in_parts(everything, _ALL_AT_ONCE)]
    return [in_parts(range(at, at + 1), 1) for at in everything] or [in_parts(everything, 1)]
