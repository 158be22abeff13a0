"""Stretches of a routine that are solved once for each set of values that they read.

A register that a stretch only updates is not read: its updates are collected, and applied to each state afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from math import gcd, lcm
from operator import getitem

from rulecast.base.memory import OnDemand
from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.frame import Frame, Origins, Row, Successors
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Block,
    Const,
    Decide,
    If,
    Instruction,
    Loop,
    NoteMarks,
    Operand,
    Reg,
    RollDice,
    instructions,
    rebuilt,
)
from rulecast.language.model.values import Value
from rulecast.language.semantics.primitives import P

Change = Callable[[Value, tuple[Value, ...]], Value]  # of the old value and the others that it needs
Pending = tuple[tuple[Change, tuple[Value, ...]], ...]


class Update(dict[Value, Value]):
    """The new value for each old one."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, pending: Pending) -> None:
        self.pending = pending

    def __missing__(self, old: Value) -> Value:
        value = old
        for change, others in self.pending:
            value = change(value, others)
        self[old] = value
        return value


def _put_off(pending: Pending, change: Change, *others: Value) -> Pending:
    return (*pending, (change, others))


def _change(value: Operand, target: Reg, others: list[Operand]) -> Change:
    """`others` gains the largest parts of the value that do not read the target."""
    if value is target:
        return lambda old, given: old
    if isinstance(value, Const):
        return lambda old, given: value.value
    if isinstance(value, Apply) and target in value.reads:
        function, parts = value.primitive.function, [_change(one, target, others) for one in value.operands]
        return lambda old, given: function(*[part(old, given) for part in parts])
    at = len(others)
    others.append(value)
    return lambda old, given: given[at]


class Region:
    """Of the registers that are `present` before it, it reads the `inputs`, and only updates the `updated`."""

    def __init__(self, steps: Block, present: Iterable[Reg]) -> None:
        inside = list(instructions(steps))
        written = {one.target for one in inside if isinstance(one, Assign | RollDice)}
        read = {
            register
            for one in inside
            for register in one.reads
            if not isinstance(one, Assign) or register is not one.target
        }
        for loop in (one for one in inside if isinstance(one, Loop)):
            read |= {one.target for one in instructions([loop]) if isinstance(one, Assign)}
        self.updated = [one for one in present if one in written and one not in read and not one.pool]
        self.inputs = [one for one in present if (one in read or one in written) and one not in self.updated]
        self._steps = steps
        self.outputs: list[Reg] = []
        self.forget()

    def forget(self) -> None:
        self.solved: dict[Row, Successors] = {}  # by the values of the inputs
        self._updates = OnDemand(Update)
        self.served = 0  # rows

    @cached_property
    def steps(self) -> Block:
        return self._with_updates_put_off(self._steps)

    def _with_updates_put_off(self, block: Block) -> Block:
        steps = [rebuilt(one, lambda same: same, self._with_updates_put_off) for one in block]
        for step in steps:
            if isinstance(step, Assign) and step.target in self.updated:
                others: list[Operand] = []
                change, so_far = _change(step.value, step.target, others), step.target in step.reads
                step.value = Apply(
                    P.CALL, (Const(_put_off), step.target if so_far else Const(()), Const(change), *others)
                )
        return steps

    def solve(self, keys: list[Row], run: Callable[[Block, Frame], tuple[Frame, list[Frame]]]) -> int:
        """`run` gives the rows at the end of a block, and those that it refused. This gives how many are kept."""
        origins = Origins([*self.inputs, *self.updated], [key + ((),) * len(self.updated) for key in keys])
        ended, refused = run(self.steps, origins.frame)
        if ended.weights:
            self.outputs = self.outputs or [one for one in ended.columns if one is not origins.register]
            for register in ended.columns.keys() & self.updated:
                ended.columns[register] = list(map(self._updates.__getitem__, ended.columns[register]))
        has_pools = any(one.pool for one in self.outputs)  # whose ways must stay in the weights
        for key, ways in zip(keys, origins.ways_on(ended, self.outputs, refused), strict=True):
            shared = 1 if has_pools else gcd(ways.scale, ways.refused, *ways.weights)
            ways.weights = [weight // shared for weight in ways.weights]
            ways.refused, ways.scale = ways.refused // shared, ways.scale // shared
            self.solved[key] = ways
        return len(ended.weights)

    def apply(self, keys: list[Row], frame: Frame, budget: Budget) -> Frame:
        """Takes the rows, which have these keys, past the region. Gives those that it refuses."""
        found = [self.solved[key] for key in keys]
        scale, counts = lcm(*{one.scale for one in found}), [len(one.rows) for one in found]
        frame.weights = [weight * (scale // one.scale) for weight, one in zip(frame.weights, found, strict=True)]
        frame.scale, self.served = frame.scale * scale, self.served + len(keys)
        lost = [weight * one.refused for weight, one in zip(frame.weights, found, strict=True)]
        refused = Frame(frame.columns, lost, frame.scale).where(lost)
        width = len(frame.columns) + len(self.outputs)
        budget.room_for(sum(counts), width - len(self.inputs), frame.scale.bit_length())
        budget.spend(sum(counts) * (1 + width // 2 + product_cost(frame.scale.bit_length(), scale.bit_length())))
        for register in {*self.inputs, *self.updated} - {*self.updated}.intersection(self.outputs):
            del frame.columns[register]
        frame.fan_out(counts, chain.from_iterable([one.weights for one in found]))
        columns = zip(*chain.from_iterable([one.rows for one in found]), strict=True)
        for register, column in zip(self.outputs, columns, strict=False):
            is_update = register in self.updated
            frame.columns[register] = list(map(getitem, column, frame.columns[register])) if is_update else column
        if self.inputs or self.updated:  # or else the rows are all pairs, which differ
            budget.spend(frame.cost_of_a_pass(1, merging=True))
            frame.merge()
        return refused


def _has_dice(step: Instruction) -> bool:
    return isinstance(step, RollDice) or (
        isinstance(step, If) and any(isinstance(one, RollDice) for one in instructions([step]))
    )


def has_choice(block: Block) -> bool:
    return any(isinstance(one, Decide) for one in instructions(block))


def regions_from(block: Block, start: int, present: list[Reg]) -> list[tuple[int, Region]]:
    """Those that start with this instruction, and where each ends. The longest is first."""
    if not _has_dice(block[start]):
        return []
    if isinstance(first := block[start], If) and set(first.unused_by_then) & set(first.unused_by_otherwise):
        return []  # only the test reads it, so rows merge as they part
    with_dice = [at for at in range(start, len(block)) if _has_dice(block[at]) or isinstance(block[at], Loop)]
    ends = [len(block), _used_up(block, with_dice[-1]), _unread_until(block, start), _used_up(block, start)]
    stretches = [(end, block[start:end]) for end in sorted(set(filter(None, ends)), reverse=True)]
    regions = [(end, Region(steps, present)) for end, steps in stretches if not has_choice(steps)]
    return [(end, region) for end, region in regions if not any(one.pool for one in region.inputs)]


def _unread_until(block: Block, start: int) -> int | None:
    """Where a run of dice that owe nothing to what came before, as in `d6! + d8!`, is used up."""
    end, written, live = None, set[Reg](), set[Reg]()
    for at, step in enumerate(block[start:], start + 1):
        if not isinstance(step, Assign | RollDice) or not written.issuperset(step.reads):
            break
        written.add(step.target)
        live = (live | {step.target}) - set(step.dies)
        end = end if any(one.pool for one in live) else at
    return end


def _used_up(block: Block, start: int) -> int | None:
    """Where the straight run of instructions ends that uses up the dice drawn at `start`."""
    if not isinstance(block[start], RollDice):
        return start + 1
    pools: set[Reg] = set()
    within: set[Reg] = set()
    for at in range(start, len(block)):
        step = block[at]
        if at > start and not pools and not (isinstance(step, Assign) and step.reads and within.issuperset(step.reads)):
            return at
        if not isinstance(step, Assign | RollDice | NoteMarks):
            return None
        within.update(step.reads)
        if not isinstance(step, NoteMarks):
            within.add(step.target)
            pools |= {step.target} if step.target.pool else set()
        pools -= set(step.dies)
    return None if pools else len(block)
