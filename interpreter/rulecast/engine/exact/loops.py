"""Loops, on every row of a frame."""

from collections import defaultdict
from typing import Protocol

from rulecast.base import limits
from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.frame import Frame, joined, nothing, stacked
from rulecast.engine.exact.pool_steps import PoolSteps
from rulecast.engine.exact.regions import has_choice
from rulecast.engine.lower.ir import Block, Loop, Reg
from rulecast.language.semantics import operators as ops

_WORTH_A_TABLE = 8  # passes
_LARGEST_TABLE = 5_000  # states


class Walk(Protocol):
    """The solver, as its loops see it."""

    budget: Budget
    pools: PoolSteps
    refused: list[Frame]
    steps: int

    def run(self, block: Block, frame: Frame) -> Frame: ...


class Loops:
    def __init__(self, walk: Walk) -> None:
        self.walk, self.budget = walk, walk.budget

    def _one_pass(self, step: Loop, frame: Frame) -> tuple[Frame, Frame]:
        """The rows after it, and those that left before it."""
        frame = self.walk.run(step.head, frame)
        if not frame.weights:
            return frame, nothing()
        frame, leaving = self.walk.pools.parted(step, frame)
        leaving.drop(step.dies)
        frame.drop(step.unused_by_body)
        self._count_steps(step, step.cost if frame.weights else 0)
        frame = self.walk.run(step.body, frame)
        frame.drop(step.unused_by_head)
        return frame, leaving

    def _count_steps(self, loop: Loop, steps: int) -> None:
        self.walk.steps += steps
        if self.walk.steps > limits.STEPS:
            ops.too_many_steps(loop.place)

    def run(self, step: Loop, frame: Frame) -> Frame:
        """Of a `repeat`, a row waits until the others have as many passes left as it has, so that they can merge."""
        done, left, waiting, sizes = nothing(), 0, {}, [0]
        frame.drop(step.unused_by_head)
        if step.counter in frame.columns and not has_choice([step]):
            self.budget.spend(frame.cost_of_a_pass(2, merging=True))
            frame, waiting = nothing(), frame.parted_by(step.counter)
        while frame.weights or waiting:
            left = left - 1 if frame.weights else max(waiting)
            frame = joined(frame, waiting.pop(left, nothing()))
            sizes.append(len(frame.weights))
            # Rows that stop growing in number may be the same ones. That is tried once for each number.
            may_repeat = left > _WORTH_A_TABLE and sizes[-1] == sizes[-2] and sizes[-3] != sizes[-1]
            if may_repeat and (rest := self._by_table(step, {left: frame} | waiting)):
                (frame, leaving), left, waiting = rest, 1, {at: one for at, one in waiting.items() if at <= 0}
            else:
                frame, leaving = self._one_pass(step, frame)
            if leaving.weights:
                done = joined(done, leaving)
                self.budget.spend(done.cost_of_a_pass(2, merging=True))
                self.budget.room_for(len(done.weights), len(done.columns), done.scale.bit_length())
        return done

    def _by_table(self, step: Loop, due: dict[int, Frame]) -> tuple[Frame, Frame] | None:
        """As `_one_pass`, for all the passes that each frame has left. None unless a pass leads to no new state."""
        counter, origin, start = step.counter, Reg(), stacked([one for left, one in due.items() if left > 0])
        names = [one for one in start.columns if one is not counter]
        numbers = {state: at for at, state in enumerate(dict.fromkeys(start.rows(names)))}
        if not counter or any(one.pool for one in names) or (size := len(numbers)) > _LARGEST_TABLE:
            return None
        columns = dict(zip(names, zip(*numbers, strict=True), strict=True))
        outer, self.walk.refused, steps = self.walk.refused, [], self.walk.steps
        going, leaving = self._one_pass(step, Frame({**columns, origin: range(size), counter: [1] * size}, [1] * size))
        refused, self.walk.refused, cost, self.walk.steps = self.walk.refused, outer, self.walk.steps - steps, steps
        if refused or not going.weights or not numbers.keys() >= set(after := going.rows(names)):
            return None
        edges = list(zip(going.columns[origin], map(numbers.__getitem__, after), going.weights, strict=True))
        arrivals: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for left, state, weight in zip(start.columns[counter], start.rows(names), start.weights, strict=True):
            arrivals[left].append((numbers[state], weight))
        here, met, grown, left = [0] * size, [0] * size, 1, max(due)  # `met` adds up `here` over the passes
        while left and (arrivals or any(here)):
            for at, weight in arrivals.pop(left, ()):
                here[at] += weight * grown
            bits, following = start.scale.bit_length() + grown.bit_length(), [0] * size
            self.budget.spend(10 + (len(edges) + size) * (2 + product_cost(bits, going.scale.bit_length())))
            self.budget.room_for(size, bits=bits)
            for source, target, ways in edges:
                following[target] += here[source] * ways
            met = [(before + now) * going.scale for before, now in zip(met, here, strict=True)]
            here, grown = following, grown * going.scale
            self._count_steps(step, cost if any(here) else 0)
            left = left - 1 if any(here) else max(arrivals, default=0)
        if leaving.weights:
            weights = [ways * met[at] for ways, at in zip(leaving.weights, leaving.columns[origin], strict=True)]
            leaving = Frame(leaving.columns, weights, leaving.scale * start.scale * grown).where(weights)
            leaving.drop([origin])
        return Frame({**columns, counter: [0] * size}, here, start.scale * grown).where(here), leaving
