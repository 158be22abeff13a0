"""Counts how often each value comes up under each heading, until the host collects the counts.

An entry is a heading, a value and its count. Lists among the values are copied to a store that outlasts the trial.
"""

from rulecast.engine.native.kernel.dice import mixed
from rulecast.engine.native.kernel.machine import (
    ENTRIES,
    INDEX,
    LIST,
    NO_MEMORY,
    NONE,
    STORE_SIZE,
    WORD,
    inline,
    moved,
    state,
    supplied,
)
from rulecast.engine.runtime.streams import STEP
from rulecast.language.model.values import Value

ENTRY = 3 * WORD
INDEX_BITS = 16
_FULL = ENTRIES + ENTRY * 8_192  # the rest is for the trial under way


def _hash(value: Value) -> Value:
    if value < LIST:
        return value
    found = value >> 32
    for item in value:
        found = mixed(found + _hash(item) + STEP)
    return found


def _identical(first: Value, second: Value) -> Value:
    if first < LIST or first >> 32 != second >> 32:
        return first == second
    alike = 0
    while alike < len(first) and _identical(first[alike], second[alike]):
        alike += 1
    return alike == len(first)


def count(heading: int, value: Value) -> Value:
    """Gives the address of its entry."""
    place = ((value if value < LIST else _hash(value)) + (heading << 20)) * STEP >> 64 - INDEX_BITS
    while True:
        slot: Value = INDEX + WORD * (place & (1 << INDEX_BITS) - 1)
        entry = slot[0] if slot[0] else _enter(slot, heading, value)
        if entry[0] == heading and (entry[1] == value or (value > NONE and _identical(entry[1], value))):
            entry[2] += 1
            return entry
        place += 1


def _enter(slot: Value, heading: int, value: Value) -> Value:
    entry = slot[0] = state.next_entry
    state.next_entry += ENTRY
    top, state.top = state.top, state.store_top
    entry[0], entry[1], entry[2] = heading, moved(value), 0
    assert state.top <= state.arena and entry < ENTRIES + (ENTRY << INDEX_BITS) - ENTRY * 2, NO_MEMORY
    state.top, state.store_top = top, state.top
    return entry


@inline
def goes_on() -> Value:
    """Whether another trial is wanted, and there is room to count it."""
    has_room = (state.next_entry < _FULL) & (state.store_top < state.arena - STORE_SIZE * 3 // 4)
    return (state.trial < state.last) & (state.work > 0) & has_room


@inline
def begin_trial() -> None:
    state.random = mixed(state.seed + state.trial * STEP)
    state.top = state.arena


@inline
def fill(cells: Value) -> None:
    for cell, value in cells:
        cell[0] = value


def sample_action() -> None:
    """Each run's entry is noted in the log, if there is one."""
    while goes_on():
        begin_trial()
        fill(state.start)
        entry = count(0, supplied.action())
        if state.log:
            state.log[0] = (entry - ENTRIES) // ENTRY
            state.log += WORD
        state.trial += 1
        state.work -= 1
