"""How values lie in memory, and the few operations that are instructions.

A value is 64 bits. A whole number or a truth stands for itself. Anything else has a tag in its top byte, and an
address in its low half. An atom is something that is made before play: a character, a word, an entry, a rule. Its
address is that of its columns. The other kinds are runs of values, with their number of words above the address. These
never change once they are made, so the last one in the arena can grow in place.

A failed `assert` stops the module, and Python then plays that trial: it gives the error, or else the answer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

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


@dataclass(frozen=True, eq=False)
class Attribute:
    """A word that every atom has. For those of this type, it starts as `read(atom, facts)`; for the rest, as 0."""

    of: Any = ()
    read: Callable[[Any, Any], Any] = lambda atom, facts: 0


class Variables:
    """Each attribute that the kernel names is a word at the start of memory, where the host can reach it too."""

    def __getattr__(self, name: str) -> int:
        raise NotImplementedError

    def __setattr__(self, name: str, value: int) -> None:
        raise NotImplementedError


state = Variables()
INLINE: set[object] = set()


def inline(function: F) -> F:
    """It is written out wherever it is called."""
    INLINE.add(function)
    return function


def load(address: int) -> int:
    raise NotImplementedError


def store(address: int, value: int) -> None:
    raise NotImplementedError


def get(atom: int, column: Attribute) -> int:
    raise NotImplementedError


def put(atom: int, column: Attribute, value: int) -> None:
    raise NotImplementedError


def shifted(bits: int, places: int) -> int:
    """To the right, with zeros coming in."""
    raise NotImplementedError


def either(first: int, second: int, takes_first: int) -> int:
    """Both are worked out, which is quicker than a branch that cannot be foreseen."""
    raise NotImplementedError


@inline
def length(run: int) -> int:
    return run >> 32 & 0xFFFFFF


@inline
def at(run: int, offset: int) -> int:
    return load(run + offset * WORD)


@inline
def set_at(run: int, offset: int, value: int) -> None:
    store(run + offset * WORD, value)


@inline
def part(run: int, start: int, words: int) -> int:
    """As a list that shares its memory."""
    return LIST | words << 32 | (run & ADDRESS) + start * WORD


@inline
def tagged(run: int, tag: int) -> int:
    return run & ~TAGS | tag


def allocate(words: int) -> int:
    """A list whose items are still to be set."""
    address = state.top
    state.top = address + words * WORD
    assert state.top < state.arena_end, NO_MEMORY
    return LIST | words << 32 | address


def extended(run: int, more: int) -> int:
    """With so many items still to be set at its end. The words that it has are copied only if they must be."""
    words = length(run)
    if (run & ADDRESS) + words * WORD == state.top:
        allocate(more)
        return run + more * ONE_WORD
    return tagged(copied(run, more), run & TAGS)


def copied(run: int, more: int) -> int:
    twin = allocate(length(run) + more)
    for offset in range(length(run)):
        set_at(twin, offset, at(run, offset))
    return twin


@inline
def empty() -> int:
    """A list that can grow where it is."""
    return LIST | state.top


@inline
def appended_if(run: int, value: int, is_wanted: int) -> int:
    """The arena comes last in memory, so the host stops a list that grows far past its end."""
    if (run & ADDRESS) + length(run) * WORD != state.top:
        run = extended(run, 0)
    top = state.top
    store(top, value)
    state.top = top + WORD * is_wanted
    return run + ONE_WORD * is_wanted


@inline
def appended(run: int, value: int) -> int:
    return appended_if(run, value, True)


def moved(value: int) -> int:
    """A copy of all that it holds, at the top of the arena. What was made before play stays where it is."""
    if value < LIST or value & ADDRESS < state.data_end:
        return value
    twin = allocate(length(value))
    for offset in range(length(value)):
        set_at(twin, offset, moved(at(value, offset)))
    return tagged(twin, value & TAGS)


def remember(address: int) -> None:
    """What a cell holds, in case the action is refused."""
    note = allocate(3)
    set_at(note, 0, state.undo)
    set_at(note, 1, address)
    set_at(note, 2, load(address))
    state.undo = note


def refuse() -> int:
    while state.undo:
        store(at(state.undo, 1), at(state.undo, 2))
        state.undo = at(state.undo, 0)
    return REFUSED
