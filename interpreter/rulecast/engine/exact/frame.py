"""Many states at once: a column for each live register, and a whole-number weight for each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, compress, repeat
from math import lcm
from operator import itemgetter, mul
from typing import Any

from rulecast.engine.lower.ir import Const, Operand, Reg
from rulecast.language.model.values import Map, Record, Value

Row = tuple[Value, ...]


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
        return map(operand.primitive.function, *map(self.values, operand.operands))

    def rows(self, registers: Iterable[Reg]) -> list[Row]:
        return list(zip(*[self.columns[one] for one in registers], strict=True)) or [()] * len(self.weights)

    def cost_of_a_pass(self, reads: int, *, merging: bool) -> int:
        """Over the rows, for an instruction that reads so many values."""
        if not (merging and self.may_merge):
            return 30 + len(self.weights) * reads
        each = reads + 3 + len(self.columns) // 2 + self.scale.bit_length() // 2_000
        return 30 + len(self.weights) * each + self._items_held()

    def _items_held(self) -> int:
        """About how much more work it is to compare the rows, for the lists, maps and fractions in them."""
        work = 0
        for column in self.columns.values():
            last = column[-1] if column else None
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
        if len(self.columns) < before:
            self.merge()

    def merge(self) -> None:
        if not self.may_merge:
            return
        if not self.columns:
            self.weights = [sum(self.weights)]
            return
        if len(totals := self.totals(self.columns)) < len(self.weights):
            columns = zip(*totals, strict=True) if len(self.columns) > 1 else [list(totals)]
            self.columns, self.weights = dict(zip(self.columns, columns, strict=True)), list(totals.values())

    def totals(self, registers: Iterable[Reg]) -> dict[Value, int]:
        """The weight of each value of one register, or of each row of values of several."""
        first, *others = map(self.columns.__getitem__, registers)
        totals: dict[Value, int] = {}
        get = totals.get
        for row, weight in zip(zip(first, *others, strict=True) if others else first, self.weights, strict=True):
            totals[row] = get(row, 0) + weight
        return totals

    def where(self, mask: Iterable[object]) -> Frame:
        return self._at(list(compress(range(len(self.weights)), mask)))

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

    def fan_out(self, counts: Sequence[int], ways: Iterable[int]) -> None:
        """Repeat each row so many times, and multiply each copy's weight by its ways."""
        spread = self._at(list(chain.from_iterable(map(repeat, range(len(counts)), counts))))
        self.columns, self.weights, self.key = spread.columns, list(map(mul, spread.weights, ways)), None


def value_of(operand: Operand, values: dict[Reg, Value]) -> Value:
    """In one state alone."""
    return next(iter(Frame({register: [value] for register, value in values.items()}, [1]).values(operand)))


def nothing() -> Frame:
    return Frame({}, [])


def stacked(frames: Sequence[Frame]) -> Frame:
    """The rows of each in turn, in the columns that all have."""
    scale, weights = lcm(*[frame.scale for frame in frames]), list[int]()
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


class Successors:
    """Where chance leads from one state: to `rows` of outputs, to a refusal, or to a choice. All are weights."""

    __slots__ = ("choices", "refused", "rows", "scale", "weights")

    def __init__(self, scale: int) -> None:
        self.rows: list[Row] = []
        self.weights: list[int] = []
        self.choices: list[tuple[Any, int]] = []
        self.refused = 0
        self.scale = scale


class Origins:
    """States that are run together as one `frame`, in which each row remembers the one that it came from."""

    def __init__(self, registers: Sequence[Reg], states: Sequence[Row]) -> None:
        self.register, self.size = Reg(), len(states)
        columns: dict[Reg, Sequence[Value]] = dict(zip(registers, zip(*states, strict=True), strict=True))
        self.frame = Frame(columns | {self.register: range(self.size)}, [1] * self.size)

    def weighed(self, frame: Frame, registers: Sequence[Reg], scale: int) -> Iterator[tuple[int, Row, int]]:
        """The origin of each row, its values in these registers, and its weight out of `scale`."""
        if not frame.weights:
            return iter(())
        weights = frame.weights if scale == frame.scale else map((scale // frame.scale).__mul__, frame.weights)
        return zip(frame.columns[self.register], frame.rows(registers), weights, strict=True)

    def ways_on(self, ended: Frame, outputs: Sequence[Reg], refused: list[Frame], scale: int = 1) -> list[Successors]:
        """From each state, out of some multiple of `scale`."""
        scale = lcm(scale, ended.scale, *[one.scale for one in refused])
        found = [Successors(scale) for _ in range(self.size)]
        for at, row, weight in self.weighed(ended, outputs, scale):
            found[at].rows.append(row)
            found[at].weights.append(weight)
        for frame in refused:
            for at, _, weight in self.weighed(frame, (), scale):
                found[at].refused += weight
        return found
