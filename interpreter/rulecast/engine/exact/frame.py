"""Many states at once: a column for each live register, and a whole-number weight for each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, compress, repeat
from math import lcm
from operator import itemgetter, mul
from typing import Any

from rulecast.engine.lower.ir import Const, Operand, Reg
from rulecast.language.model.values import Map, Record, Value
from rulecast.language.semantics.primitives import P

_PLAIN = (int, bool)


class Frame:
    """A row's chance is its weight over `scale`."""

    __slots__ = ("columns", "key", "scale", "weights")

    def __init__(self, columns: dict[Reg, Sequence[Value]], weights: list[int], scale: int = 1) -> None:
        self.columns = columns
        self.weights = weights
        self.scale = scale
        self.key: Reg | None = None  # no two rows agree in it, so none can merge while it lives

    @property
    def may_merge(self) -> bool:
        return len(self.weights) > 1 and self.key not in self.columns

    def values(self, operand: Operand) -> Iterable[Value]:
        if isinstance(operand, Reg):
            return self.columns[operand]
        if isinstance(operand, Const):
            return repeat(operand.value, len(self.weights))
        if operand.primitive is P.MAX and len(operand.operands) == 2:  # common, and calling it for each row is slow
            return [a if a >= b else b for a, b in zip(*map(self.values, operand.operands), strict=True)]
        return map(operand.primitive.function, *map(self.values, operand.operands))

    def rows(self, registers: Iterable[Reg]) -> list[tuple[Value, ...]]:
        return list(zip(*[self.columns[one] for one in registers], strict=True)) or [()] * len(self.weights)

    def cost_of_a_pass(self, reads: int, *, merging: bool) -> int:
        """Over the rows, for an instruction that reads so many values."""
        if len(self.weights) == 1 or not (merging and self.may_merge):
            return 30 + len(self.weights) * reads
        each = reads + 3 + len(self.columns) // 2 + self.scale.bit_length() // 2_000
        return 30 + len(self.weights) * each + self._items_held()

    def _items_held(self) -> int:
        """About how much more work it is to compare the rows, for the lists, maps and fractions in them."""
        work = 0
        for column in self.columns.values():
            last = column[-1] if column else None
            if type(last) in _PLAIN:
                continue
            if isinstance(last, tuple):
                work += 4 + len(last) // 2
            elif isinstance(last, Map):
                work += 2 if isinstance(last, Record) else 10 + len(last.values)
            elif type(last) is Fraction:
                work += 40
        return work * len(self.weights)

    def drop(self, registers: Iterable[Reg]) -> None:
        """Forget registers, and merge the rows that only they told apart."""
        before = len(self.columns)
        for register in registers:
            self.columns.pop(register, None)
        if len(self.columns) < before and len(self.weights) > 1:
            self.merge()

    def merge(self) -> None:
        if not self.may_merge:
            return
        if not self.columns:
            self.weights = [sum(self.weights)]
            return
        first, *others = self.columns.values()
        totals: dict[Value, int] = {}
        get = totals.get
        for row, weight in zip(zip(first, *others, strict=True) if others else first, self.weights, strict=True):
            totals[row] = get(row, 0) + weight
        if len(totals) < len(self.weights):
            self.columns = dict(zip(self.columns, zip(*totals, strict=True) if others else [list(totals)], strict=True))
            self.weights = list(totals.values())

    def where(self, mask: Sequence[object]) -> Frame:
        columns = {name: list(compress(column, mask)) for name, column in self.columns.items()}
        part = Frame({**columns}, list(compress(self.weights, mask)), self.scale)
        part.key = self.key
        return part

    def parted_by(self, register: Reg) -> dict[Value, Frame]:
        rows: dict[Value, list[int]] = defaultdict(list)
        for at, value in enumerate(self.columns[register]):
            rows[value].append(at)
        return {value: self._at(some) for value, some in rows.items()}

    def _at(self, rows: list[int]) -> Frame:
        pick: Any = itemgetter(*rows) if len(rows) > 1 else lambda column: [column[at] for at in rows]
        part = Frame({name: pick(one) for name, one in self.columns.items()}, list(pick(self.weights)), self.scale)
        part.key = self.key
        return part

    def pair_with(self, other: Frame) -> None:
        """Every row with every row of a frame that is independent of this one."""
        rows = len(self.weights)
        self.fan_out([len(other.weights)] * rows, other.weights * rows)
        for name, column in other.columns.items():
            self.columns[name] = list(column) * rows
        self.scale *= other.scale

    def fan_out(self, counts: Sequence[int], ways: Iterable[int]) -> None:
        """Repeat each row so many times, and multiply each copy's weight by its ways."""
        self.key, weights = None, self.weights
        if len(counts) == 1:
            self.columns = {name: [column[0]] * counts[0] for name, column in self.columns.items()}
            weights = weights * counts[0]
        elif max(counts) > 1 or min(counts) < 1:
            spread = self._at(list(chain.from_iterable(map(repeat, range(len(counts)), counts))))
            self.columns, weights = spread.columns, spread.weights
        self.weights = list(ways if self.weights == [1] else map(mul, weights, ways))


def nothing() -> Frame:
    return Frame({}, [])


def stacked(frames: Sequence[Frame]) -> Frame:
    """The rows of each in turn, in the columns that all have."""
    scale, weights = lcm(*[frame.scale for frame in frames]), frames[0].weights[:0]
    columns: dict[Reg, Any] = {name: [] for name in frames[0].columns}
    for frame in frames:
        factor = scale // frame.scale
        weights += frame.weights if factor == 1 else [weight * factor for weight in frame.weights]
        for name in list(columns):
            if name in frame.columns:
                columns[name] += frame.columns[name]
            else:
                del columns[name]
    return Frame(columns, weights, scale)


def joined(first: Frame, second: Frame) -> Frame:
    if not first.weights or not second.weights:
        return first if first.weights else second
    both = stacked((first, second))
    both.key = first.key if first.key is second.key else None
    both.merge()
    return both
