"""A fight's state as one whole number, and arrays of those."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulecast.language.model.values import Value

Array = NDArray[Any]
_MACHINE_BITS = 62


class BitSlot(dict[Value, int]):
    """Gives each value a code as it is met. It takes another bit when it needs one, so no code ever changes."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, packing: Packing) -> None:
        self._packing = packing
        self._bits: list[int] = []
        self.mask = 0
        self.decoded: dict[int, Value] = {}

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

    def array(self, codes: Any) -> Array:
        return np.asarray(codes, self.dtype)


class GrowingArray:
    """An array that is added to."""

    def __init__(self, dtype: Any) -> None:
        self._room: Array = np.zeros(256, dtype)
        self.size = 0

    def extend(self, items: Any, dtype: Any = None) -> None:
        end, dtype = self.size + len(items), dtype or self._room.dtype
        if end > len(self._room) or dtype != self._room.dtype:
            old, self._room = self.all, np.empty(end + end // 2, dtype)
            self._room[: self.size] = old
        self._room[self.size : end], self.size = items, end

    @property
    def all(self) -> Array:
        return self._room[: self.size]


class Numbering:
    """Numbers codes in the order in which they are met."""

    def __init__(self) -> None:
        self._codes: Array = np.array([-1], np.int64)  # sorted; the first is no code, and keeps searches in range
        self._numbers: Array = np.zeros(1, np.int32)

    def __len__(self) -> int:
        return len(self._codes) - 1

    def number(self, codes: Array) -> tuple[Array, Array]:
        """The number of each code; and for each new number, where in `codes` it stands."""
        known = self._codes.astype(codes.dtype, copy=False)
        distinct, which = np.unique(codes, return_inverse=True)
        places = np.searchsorted(known, distinct, "right")
        numbers = self._numbers[places - 1]
        new = np.flatnonzero(known[places - 1] != distinct)
        if not len(new):
            return numbers[which], new
        numbers[new] = np.arange(len(self), len(self) + len(new))
        self._codes = np.insert(known, places[new], distinct[new])
        self._numbers = np.insert(self._numbers, places[new], numbers[new])
        where = np.empty(len(distinct), np.intp)
        where[which] = np.arange(len(codes))
        return numbers[which], where[new]


def spans(firsts: Array, counts: Array) -> Array:
    """So many numbers from each first, one run after another."""
    ends = np.cumsum(counts)
    found: Array = np.repeat(firsts - ends + counts, counts) + np.arange(ends[-1] if len(ends) else 0)
    return found


def mask_of(slots: Iterable[BitSlot]) -> int:
    return sum([slot.mask for slot in slots])
