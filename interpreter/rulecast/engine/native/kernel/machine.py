"""How values lie in memory.

A value is 64 bits. A whole number or a truth stands for itself. Anything else has a tag in its top byte, and an
address in its low half. An atom is something that is made before play: a character, a word, an entry, a rule. Its
address is that of its columns. The other kinds are runs of values, with their number of words above the address. These
never change once they are made, so the last one in the arena can grow in place.

A failed `assert` stops the module, and Python then plays that trial: it gives the error, or else the answer.
"""

from typing import Any, TypeVar

from rulecast.language.model.values import Value

F = TypeVar("F")
WORD = 8
LARGEST_BITS = 52
LARGEST = 1 << LARGEST_BITS  # of a number that is kept; the room above it lets a few sums go unchecked
NONE, MISSING, FAULT, REFUSED, ATOM, LIST, POOL, ROLLED, MAP, FRACTION, TEXT, PAIR = (
    tag << 56 for tag in range(16, 28)
)
TAGS, ADDRESS, ONE_WORD = 0xFF << 56, (1 << 32) - 1, 1 << 32
# Why the module gave up, where the rules are not at fault.
LONG_NUMBER, NO_MEMORY, MANY_STEPS, READS_TEXT = range(4)
# Where things begin in memory, of which only the pages that are touched take up any. First come the columns of none and
# of the empty list. The data is followed by the tally's store, and that by the arena.
VARIABLES, INDEX, ENTRIES, LOG, DATA = (megabytes << 20 for megabytes in (1, 2, 3, 5, 6))
STORE_SIZE, ARENA_SIZE = 8 << 20, 56 << 20

state: Any = None  # each of its attributes is a variable, which the host can reach too
supplied: Any = None  # each of its attributes is a routine of the rules, which the module is given
INLINE: set[object] = set()


class Struct:
    """An atom whose attributes the kernel can use as they are."""


def inline(function: F) -> F:
    """It is written out wherever it is called."""
    INLINE.add(function)
    return function


@inline
def lesser(first: int, second: int) -> int:
    return first if first < second else second


@inline
def greater(first: int, second: int) -> int:
    return first if first > second else second


@inline
def length(run: int) -> int:
    return run >> 32 & 0xFFFFFF


@inline
def part(run: int, start: int, end: int) -> Value:
    """As a list that shares its memory."""
    return LIST | end - start << 32 | (run & ADDRESS) + start * WORD


@inline
def tagged(run: Value, tag: int) -> Value:
    return run & ~TAGS | tag


@inline
def allocate(words: int) -> Value:
    """A list whose items are still to be set."""
    address = state.top
    state.top = address + words * WORD
    assert state.top < state.arena + ARENA_SIZE, NO_MEMORY
    return LIST | words << 32 | address


def copied(run: Value, more: int) -> Value:
    """With so many items still to be set at its end."""
    twin = allocate(len(run) + more)
    for place, item in enumerate(run):
        twin[place] = item
    return twin


@inline
def empty() -> Value:
    """A list that can grow where it is."""
    return LIST | state.top


@inline
def _growable(run: Value) -> Value:
    return run if (run & ADDRESS) + len(run) * WORD == state.top else copied(run, 0)


@inline
def appended(run: Value, value: Value) -> Value:
    """The arena comes last in memory, so the host stops a list that grows far past its end."""
    run = _growable(run)
    state.top[0] = value
    state.top += WORD
    return run + ONE_WORD


def chained(first: Value, second: Value) -> Value:
    first = _growable(first)
    copied(second, 0)  # which lands just after it
    return first[: len(first) + len(second)]


def moved(value: Value) -> Value:
    """A copy of all that it holds, at the top of the arena. What was made before play stays where it is."""
    if value < LIST or value & ADDRESS < state.arena:
        return value
    return tagged([moved(item) for item in value], value & TAGS)


@inline
def remember(cell: Value) -> None:
    """What it holds, in case the action is refused."""
    state.undo = [cell, cell[0], state.undo]


def refuse() -> int:
    while state.undo:
        cell, value, state.undo = state.undo
        cell[0] = value
    return REFUSED
