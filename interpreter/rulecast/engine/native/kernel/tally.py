"""Counts how often each value comes up under each heading, until the host collects the counts.

An entry is a heading, a value and its count. Lists among the values are copied to a store that outlasts the trial.
"""

from rulecast.engine.native.kernel.dice import mixed, start_stream
from rulecast.engine.native.kernel.machine import (
    LIST,
    NO_MEMORY,
    NONE,
    WORD,
    at,
    inline,
    length,
    load,
    moved,
    set_at,
    shifted,
    state,
    store,
)
from rulecast.engine.runtime.streams import STEP

ENTRY = 3 * WORD


def _hash(value: int) -> int:
    if value < LIST:
        return value
    found = value >> 32
    for index in range(length(value)):
        found = mixed(found + _hash(at(value, index)) + STEP)
    return found


def _identical(first: int, second: int) -> int:
    if first < LIST or first >> 32 != second >> 32:
        return first == second
    alike = 0
    while alike < length(first) and _identical(at(first, alike), at(second, alike)):
        alike += 1
    return alike == length(first)


def count(heading: int, value: int) -> int:
    """Gives the address of its entry."""
    place = shifted(((value if value < LIST else _hash(value)) + (heading << 20)) * STEP, state.index_shift)
    while True:
        entry = at(state.index, place)
        if not entry:
            return _enter(place, heading, value)
        if load(entry) == heading and (at(entry, 1) == value or (value > NONE and _identical(at(entry, 1), value))):
            set_at(entry, 2, at(entry, 2) + 1)
            return entry
        place = place + 1 & shifted(-1, state.index_shift)


def _enter(place: int, heading: int, value: int) -> int:
    entry = state.next_entry
    state.next_entry = entry + ENTRY
    set_at(state.index, place, entry)
    top = state.top
    state.top = state.store_top
    store(entry, heading)
    set_at(entry, 1, moved(value))
    set_at(entry, 2, 1)
    assert state.top <= state.arena, NO_MEMORY
    state.store_top = state.top
    state.top = top
    return entry


@inline
def goes_on() -> int:
    """Whether another trial is wanted, and there is room to count it."""
    has_room = (state.next_entry < state.entries_full) & (state.store_top < state.store_full)
    return (state.trial < state.last) & (state.work > 0) & has_room


@inline
def begin_trial() -> None:
    start_stream()
    state.top = state.arena


@inline
def fill(cells: int) -> None:
    """They are addresses, each with what it is to hold."""
    for index in range(0, length(cells), 2):
        store(at(cells, index), at(cells, index + 1))


def action() -> int:
    """The routine that is sampled."""
    raise NotImplementedError


def sample_action() -> None:
    """Each run's entry is noted in the log, if there is one."""
    while goes_on():
        begin_trial()
        fill(state.cells)
        entry = count(0, action())
        if state.log:
            store(state.log, (entry - state.entries) // ENTRY)
            state.log += WORD
        state.trial += 1
        state.work -= 1
