"""A fight's state as one whole number, and arrays of those."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rulecast.language.model.values import Value

T = TypeVar("T")
Array = NDArray[Any]
_MACHINE_BITS = 62


class BitSlot(dict[Value, int]):
    """Gives each value a code as it is met. It takes another bit when it needs one, so no code ever changes.

    The `first` value, if there is one, has the code 0.
    """

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, packing: Packing, *first: Value) -> None:
        self._packing = packing
        self._bits: list[int] = []
        self.mask = 0
        self.decoded: dict[int, Value] = dict(enumerate(first))
        self.update(dict.fromkeys(first, 0))

    def __missing__(self, value: Value) -> int:
        if (number := len(self)) >> len(self._bits):
            self._bits.append(self._packing.next_bit())
            self.mask |= self._bits[-1]
        self[value] = code = sum([bit for at, bit in enumerate(self._bits) if number >> at & 1])
        self.decoded[code] = value
        return code


class Packing:
    def __init__(self) -> None:
        self.width = 0

    def next_bit(self) -> int:
        self.width += 1
        return 1 << self.width - 1

    @property
    def dtype(self) -> Any:
        """Python's own numbers are slower, but have no end."""
        return np.int64 if self.width <= _MACHINE_BITS else object

    @property
    def slowness(self) -> int:
        return 1 if self.dtype is np.int64 else 10

    def array(self, codes: Any) -> Array:
        return np.asarray(codes, self.dtype)


class GrowingArray:
    """An array that is added to."""

    def __init__(self, dtype: Any) -> None:
        self._room: Array = np.zeros(256, dtype)
        self.all = self._room[:0]

    def __len__(self) -> int:
        return len(self.all)

    def extend(self, items: Any, dtype: Any = None) -> None:
        size, dtype = len(self.all), dtype or self._room.dtype
        end = size + len(items)
        if end > len(self._room) or dtype != self._room.dtype:
            self._room = np.empty(end + end // 2, dtype)
            self._room[:size] = self.all
        self._room[size:end] = items
        self.all = self._room[:end]

    def pad(self, size: int) -> None:
        self.extend(np.zeros(size - len(self.all), self.all.dtype))


class Numbering:
    """Numbers codes in the order in which they are met."""

    def __init__(self) -> None:
        self._codes: Array = np.array([-1], np.int64)  # sorted; the first is no code, and keeps searches in range
        self._numbers: Array = np.zeros(1, np.int32)

    def number(self, codes: Array) -> tuple[Array, Array]:
        """The number of each code; and for each new number, where in `codes` it stands."""
        known = self._codes.astype(codes.dtype, copy=False)
        values, which = distinct(codes)
        places = np.searchsorted(known, values, "right")
        numbers = self._numbers[places - 1]
        new = np.flatnonzero(known[places - 1] != values)
        numbers[new] = np.arange(len(new)) + len(known) - 1
        self._codes = np.insert(known, places[new], values[new])
        self._numbers = np.insert(self._numbers, places[new], numbers[new])
        where = np.empty(len(values), np.intp)
        where[which] = np.arange(len(codes))
        return numbers[which], where[new]


def distinct(keys: Array) -> tuple[Array, Array]:
    """The values that occur, in rising order, and which of them each key is. Small keys need no sorting."""
    if keys.dtype == object or keys.max(initial=0) > 4 * len(keys) + 2_000:
        return np.unique(keys, return_inverse=True)
    keys = keys.astype(np.intp, copy=False)
    occurs = np.bincount(keys) > 0
    return np.flatnonzero(occurs), (occurs.cumsum() - 1)[keys]


def mapped(function: Callable[[int], Any], keys: Array, array: Callable[[list[Any]], Array] = np.array) -> Array:
    """The function of each key. It is called once for each value, and `array` is given the results."""
    values, which = distinct(keys)
    found: Array = array(list(map(function, values.tolist())))[which]
    return found


def grouped(items: Array, keys: Array, group_of: Callable[[int], T]) -> Iterator[tuple[T, Array]]:
    """The items, parted by a function of their keys."""
    numbers: dict[T, int] = {}
    groups = mapped(lambda key: numbers.setdefault(group_of(key), len(numbers)), keys)
    return ((group, items[groups == number]) for group, number in numbers.items())


def spans(firsts: Array, counts: Array) -> Array:
    """So many numbers from each first, one run after another."""
    found: Array = (firsts - starts_of(counts)).repeat(counts)
    found += np.arange(len(found))
    return found


def starts_of(counts: Array) -> Array:
    """Where each of these runs begins, if they follow each other."""
    starts: Array = counts.cumsum() - counts
    return starts


def mask_of(slots: Iterable[BitSlot]) -> int:
    return sum([slot.mask for slot in slots])
