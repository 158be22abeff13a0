"""Runs a routine on every outcome at once, forgetting each register after its last use."""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import gcd, lcm
from operator import getitem
from typing import assert_never

from rulecast.base.memory import without_collection
from rulecast.base.problems import Refused
from rulecast.engine.exact.advice import advice_on, advice_on_a_pool
from rulecast.engine.exact.budget import Budget as Budget, product_cost
from rulecast.engine.exact.frame import Frame, joined, nothing
from rulecast.engine.exact.loops import Loops
from rulecast.engine.exact.pool_steps import PoolSteps
from rulecast.engine.exact.regions import Region, Solution, Update, ends_from, has_choice, has_dice
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Block,
    Const,
    Decide,
    If,
    Instruction,
    Loop,
    Observe,
    Refuse,
    Reg,
    RestOn,
    RollDice,
)
from rulecast.engine.runtime.evaluator import refusal
from rulecast.language.model.values import Mark, Value
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.primitives import LOOKS, P

_ONE_ROW = Frame({}, [1])
_PLAIN_LOOKS = frozenset({P.TOTAL, P.TOTAL_IS, P.COUNT, P.HIGHEST, P.LOWEST})
_WORTH_SHARING = 8  # rows, in a loop; elsewhere, as many times that again
_ON_TRUST = 400  # keys that a region in a loop may solve before any has served twice
_MOST_REMEMBERED = 3_000_000  # values


class Solver:
    def __init__(self, budget: Budget, cut: float) -> None:
        self.budget = budget
        self.marks: dict[Mark, None] = {}
        self.pools = PoolSteps(budget, cut, self.marks)
        self.refused: list[Frame] = []
        self.steps = 0  # the most that any row has taken
        self.undecided: list[tuple[Decide, Frame]] = []  # the rows that wait at each choice
        self.refusal: Refused | None = None
        self._loops = 0
        self._frames: list[Frame] = []  # being worked on, outermost first
        self._regions: dict[Instruction, list[tuple[int, Region]]] = {}  # by where they start
        self._remembered = 0
        budget.advise = self.advice

    def advice(self) -> str | None:
        frame = max(self._frames, key=lambda one: len(one.weights), default=None)
        pools = [one for frame in self._frames for one in frame.columns if one.pool and one.name]
        advice = {one.name: advice_on_a_pool(is_used_whole=one in self.pools.used_whole) for one in pools}
        if frame and (found := advice_on(((one.name, column) for one, column in frame.columns.items()), advice)):
            return found
        return next((f"`{name}` holds the outcomes apart: {rewrite}" for name, rewrite in advice.items()), None)

    def solve(self, block: Block, frame: Frame | None = None) -> Frame:
        return self.resume([(block, 0)], frame or Frame({}, [1]))

    def resume(self, rest: Iterable[tuple[Block, int]], frame: Frame) -> Frame:
        """Runs each block from a place in it."""
        self.refused, self.undecided, self.steps, self._frames = [], [], 0, []
        with without_collection():
            for block, at in rest:
                frame = self.run(block, frame, at)
        return frame

    def run(self, block: Block, frame: Frame, at: int = 0, *, in_region: bool = False) -> Frame:
        depth = len(self._frames)
        while at < len(block) and frame.weights:
            step = block[at]
            at += 1
            self._frames[depth:] = [frame]
            fewest = _WORTH_SHARING if self._loops else _WORTH_SHARING**2
            may_share = len(frame.weights) >= fewest and isinstance(step, RollDice | If) and (at > 1 or not in_region)
            if may_share and (end := self._region(block, at - 1, frame)):
                at = end
                continue
            self.budget.spend(
                frame.cost_of_a_pass(len(step.reads) + 1, merging=bool(step.dies) or isinstance(step, If))
            )
            match step:
                case Decide():
                    self.pools.reveal(frame, list(frame.columns))  # a chooser sees every die
                    self.undecided.append((step, frame))
                    return nothing()
                case Assign():
                    self.pools.assign(step, frame)
                case RollDice():
                    if end := self._apart(block, at - 1, frame):
                        at = end
                        continue
                    self.pools.draw(step, frame)
                case If():
                    frame = self._branch(step, frame)
                case Loop():
                    self._loops += 1
                    frame = Loops(self).run(step, frame)
                    self._loops -= 1
                case RestOn():
                    for marks in dict.fromkeys((frame if step.reads else _ONE_ROW).values(step.marks)):
                        self.marks |= dict.fromkeys(marks)
                    frame.drop(step.dies)
                case Refuse():
                    self.pools.reveal(frame, step.reads)
                    self.refusal = self.refusal or refusal(next(iter(frame.values(step.message))), step.place)
                    self.refused.append(frame)
                    return nothing()
                case Observe():
                    pass
                case _:
                    assert_never(step)
            if len(frame.weights) > 100:
                self.budget.room_for(len(frame.weights), len(frame.columns), frame.scale.bit_length())
        return frame

    def _branch(self, step: If, frame: Frame) -> Frame:
        then, otherwise = self.pools.parted(step, frame)
        then.drop(step.unused_by_then)
        otherwise.drop(step.unused_by_otherwise)
        before = self.steps
        then, then_steps, self.steps = self.run(step.then, then), self.steps, before
        otherwise = self.run(step.otherwise, otherwise)
        self.steps = max(self.steps, then_steps)
        return joined(then, otherwise)

    def _apart(self, block: Block, start: int, frame: Frame) -> int | None:
        """Fixed dice that are looked at once owe nothing to the frame: work them out alone, then pair them with it.

        Gives the place in the block that this got to, or None if these are not such dice.
        """
        draw, look = block[start], block[min(start + 1, len(block) - 1)]
        assert isinstance(draw, RollDice)
        if not (isinstance(draw.dice, Const) and isinstance(look, Assign) and isinstance(look.value, Apply)):
            return None
        if (
            look.value.primitive not in _PLAIN_LOOKS
            or look.reads != look.dies
            or look.reads != (draw.target,)
            or not isinstance(draw.dice.value, Dice)
            or draw.dice.value.explode
        ):
            return None
        self.budget.draw = draw
        drawn, scale = self.pools.draws.draw(draw.dice.value)
        arguments = tuple([next(iter(_ONE_ROW.values(one))) for one in look.value.operands[1:]])
        seen = self.pools.looks.look(look.value.primitive, drawn.values[0], arguments, last=True)
        alone, end = Frame({look.target: seen.values}, seen.ways, scale), start + 2
        while (
            end < len(block)
            and type(step := block[end]) is Assign
            and step.reads
            and not step.target.pool
            and step.target not in frame.columns
            and not (isinstance(step.value, Apply) and step.value.primitive in LOOKS)
            and all(one in alone.columns for one in step.reads)
        ):
            self.budget.spend(alone.cost_of_a_pass(2, merging=True))
            alone.columns[step.target] = list(alone.values(step.value))
            alone.drop(step.dies)
            end += 1
        rows = len(frame.weights) * len(alone.weights)
        self.budget.room_for(rows, len(frame.columns) + 1, frame.scale.bit_length() + scale.bit_length())
        self.budget.spend(100 + rows * (1 + product_cost(frame.scale.bit_length(), scale.bit_length())))
        frame.pair_with(alone)
        return end

    def _region(self, block: Block, start: int, frame: Frame) -> int | None:
        """Gives the place in the block that this got to, or None if no region from here spares any work."""
        if block[start] not in self._regions:
            ends = ends_from(block, start) if has_dice(block[start]) else []
            ends = [end for end in ends if not has_choice(block[start:end])]
            self._regions[block[start]] = [(end, Region(block[start:end], list(frame.columns))) for end in ends]
        for end, region in self._regions[block[start]]:
            if any(one.pool for one in region.inputs):
                continue
            self.budget.spend(len(frame.weights) * (1 + len(region.inputs) // 2))
            keys = frame.rows(region.inputs)
            new = [key for key in dict.fromkeys(keys) if key not in region.solved]
            # In a loop, what is solved now may serve later passes.
            may_pay = (
                self._loops and end == len(block) and 2 * (len(region.solved) + len(new)) < _ON_TRUST + region.served
            )
            if 2 * len(new) <= len(keys) or may_pay:
                self._solve(region, new)
                self._apply(region, keys, frame)
                return end
        return None

    def _solve(self, region: Region, keys: list[tuple[Value, ...]]) -> None:
        if not keys:
            return
        origin, outer, self.refused = Reg(), self.refused, []
        columns: dict[Reg, Sequence[Value]] = dict(zip(region.inputs, zip(*keys, strict=True), strict=True))
        columns |= {one: [()] * len(keys) for one in region.updated}
        solved = self.run(region.steps, Frame({**columns, origin: range(len(keys))}, [1] * len(keys)), in_region=True)
        refused, self.refused = self.refused, outer
        scale = lcm(solved.scale, *[one.scale for one in refused])
        lost, found = [0] * len(keys), [Solution([], [], 0, scale) for _ in keys]
        for one in refused:
            for at, weight in zip(one.columns[origin], one.weights, strict=True):
                lost[at] += weight * (scale // one.scale)
        if solved.weights:
            region.outputs = region.outputs or [one for one in solved.columns if one is not origin]
            for register in (one for one in region.updated if one in solved.columns):
                region.updates |= {one: Update(one) for one in set(solved.columns[register]) - region.updates.keys()}
                solved.columns[register] = [region.updates[one] for one in solved.columns[register]]
            rows = zip(*[solved.columns[one] for one in (origin, *region.outputs)], strict=True)
            for row, weight in zip(rows, solved.weights, strict=True):
                found[row[0]].rows.append(row[1:])
                found[row[0]].weights.append(weight * (scale // solved.scale))
        has_pools = any(one.pool for one in region.outputs)  # whose ways must stay in the weights
        for key, own, weight in zip(keys, found, lost, strict=True):
            shared = 1 if has_pools else gcd(scale, weight, *own.weights)
            region.solved[key] = Solution(
                own.rows, [ways // shared for ways in own.weights], weight // shared, scale // shared
            )
        self._remembered += len(solved.weights) * (3 + len(region.outputs))
        self.budget.spend(30 * len(keys) + len(solved.weights) * (8 + len(region.outputs)))

    def _apply(self, region: Region, keys: list[tuple[Value, ...]], frame: Frame) -> None:
        found = [region.solved[key] for key in keys]
        if self._remembered > _MOST_REMEMBERED:
            self._remembered = 0
            for _, one in chain.from_iterable(self._regions.values()):
                one.solved, one.updates, one.served = {}, {}, 0
        scale, counts = lcm(*{one.scale for one in found}), [len(one.rows) for one in found]
        weights = [weight * (scale // one.scale) for weight, one in zip(frame.weights, found, strict=True)]
        frame.scale, region.served = frame.scale * scale, region.served + len(keys)
        if any(lost := [weight * one.refused for weight, one in zip(weights, found, strict=True)]):
            self.refused.append(Frame(frame.columns, lost, frame.scale).where(lost))
        width = len(frame.columns) + len(region.outputs)
        self.budget.room_for(sum(counts), width - len(region.inputs), frame.scale.bit_length())
        self.budget.spend(sum(counts) * (3 + width // 2 + product_cost(frame.scale.bit_length(), scale.bit_length())))
        for register in [*region.inputs, *(one for one in region.updated if one not in region.outputs)]:
            del frame.columns[register]
        frame.weights = weights
        frame.fan_out(counts, chain.from_iterable([one.weights for one in found]))
        for register, column in zip(
            region.outputs, zip(*chain.from_iterable([one.rows for one in found]), strict=True), strict=False
        ):
            frame.columns[register] = (
                list(map(getitem, column, frame.columns[register])) if register in region.updated else column
            )
        self.budget.spend(frame.cost_of_a_pass(1, merging=True))
        frame.merge()
