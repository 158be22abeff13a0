"""Runs a routine on every outcome at once, forgetting each register after its last use."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import assert_never

from rulecast.base import limits
from rulecast.base.memory import without_collection
from rulecast.base.problems import Refused
from rulecast.engine.exact.advice import advice_on, advice_on_a_pool
from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.frame import Frame, Origins, joined, nothing, stacked, value_of
from rulecast.engine.exact.pool_steps import PoolSteps
from rulecast.engine.exact.regions import Region, has_choice, regions_from
from rulecast.engine.lower.ir import (
    Assign,
    Block,
    Const,
    Decide,
    If,
    Instruction,
    Loop,
    NoteMarks,
    Observe,
    Refuse,
    RollDice,
)
from rulecast.engine.runtime.evaluator import refusal
from rulecast.language.model.values import Mark
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.operators import too_many_steps

_WORTH_SHARING = 8  # rows, in a loop; elsewhere, as many times that again
_MANY_FACES = 10_000  # on dice that are worth solving apart from even two rows
_ON_TRUST = 400  # keys that a region in a loop may solve before any has served twice
_MOST_REMEMBERED = 3_000_000  # values
_WORTH_A_TABLE = 8  # passes of a loop
_LARGEST_TABLE = 5_000  # states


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
            if (
                (at > 1 or not in_region)
                and self._may_share(step, frame)
                and (end := self._region(block, at - 1, frame))
            ):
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
                    self.pools.draw(step, frame)
                case If():
                    frame = self._branch(step, frame)
                case Loop():
                    self._loops += 1
                    frame = self._loop(step, frame)
                    self._loops -= 1
                case NoteMarks():
                    for marks in dict.fromkeys(frame.values(step.marks)) if step.reads else [value_of(step.marks, {})]:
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

    @contextmanager
    def _aside(self) -> Iterator[list[Frame]]:
        """For rows that only stand for others. It gives those of them that are refused."""
        outer, self.refused = self.refused, []
        yield self.refused
        self.refused = outer

    def _may_share(self, step: Instruction, frame: Frame) -> bool:
        fewest = _WORTH_SHARING if self._loops else _WORTH_SHARING**2
        if isinstance(step, RollDice) and isinstance(step.dice, Const) and isinstance(dice := step.dice.value, Dice):
            fewest = 2 if dice.size * len(dice.faces) > _MANY_FACES else fewest
        return len(frame.weights) >= fewest and isinstance(step, RollDice | If)

    def _region(self, block: Block, start: int, frame: Frame) -> int | None:
        """Gives the place in the block that this got to, or None if no region from here spares any work."""
        if block[start] not in self._regions:
            self._regions[block[start]] = regions_from(block, start, list(frame.columns))
        for end, region in self._regions[block[start]]:
            self.budget.spend(len(frame.weights) * (1 + len(region.inputs) // 2))
            keys = frame.rows(region.inputs)
            new = [key for key in dict.fromkeys(keys) if key not in region.solved]
            # In a loop, what is solved now may serve later passes.
            is_trusted = 2 * (len(region.solved) + len(new)) < _ON_TRUST + region.served
            if 2 * len(new) <= len(keys) or (self._loops and end == len(block) and is_trusted):
                rows = region.solve(new, self._run_region) if new else 0
                self._remembered += rows * (3 + len(region.outputs))
                self.budget.spend(30 * len(new) + rows * (8 + len(region.outputs)))
                if (refused := region.apply(keys, frame, self.budget)).weights:
                    self.refused.append(refused)
                if self._remembered > _MOST_REMEMBERED:
                    self._remembered = 0
                    for _, one in chain.from_iterable(self._regions.values()):
                        one.forget()
                return end
        return None

    def _run_region(self, block: Block, frame: Frame) -> tuple[Frame, list[Frame]]:
        with self._aside() as refused:
            return self.run(block, frame, in_region=True), refused

    def _loop(self, loop: Loop, frame: Frame) -> Frame:
        """Of a `repeat`, a row waits until the others have as many passes left as it has, so that they can merge."""
        done, left, waiting, sizes = nothing(), 0, {}, [0]
        frame.drop(loop.unused_by_head)
        if loop.counter in frame.columns and not has_choice([loop]):
            self.budget.spend(frame.cost_of_a_pass(2, merging=True))
            frame, waiting = nothing(), frame.parted_by(loop.counter)
        while frame.weights or waiting:
            left = left - 1 if frame.weights else max(waiting)
            frame = joined(frame, waiting.pop(left, nothing()))
            sizes.append(len(frame.weights))
            # Rows that stop growing in number may be the same ones. That is tried once for each number.
            may_repeat = left > _WORTH_A_TABLE and sizes[-1] == sizes[-2] and sizes[-3] != sizes[-1]
            if may_repeat and (rest := self._by_table(loop, {left: frame} | waiting)):
                (frame, leaving), left, waiting = rest, 1, {at: one for at, one in waiting.items() if at <= 0}
            else:
                frame, leaving = self._one_pass(loop, frame)
            if leaving.weights:
                done = joined(done, leaving)
                self.budget.spend(done.cost_of_a_pass(2, merging=True))
                self.budget.room_for(len(done.weights), len(done.columns), done.scale.bit_length())
        return done

    def _one_pass(self, loop: Loop, frame: Frame) -> tuple[Frame, Frame]:
        """The rows after it, and those that left before it."""
        frame = self.run(loop.head, frame)
        if not frame.weights:
            return frame, nothing()
        frame, leaving = self.pools.parted(loop, frame)
        leaving.drop(loop.dies)
        frame.drop(loop.unused_by_body)
        self._count_steps(loop, loop.cost if frame.weights else 0)
        frame = self.run(loop.body, frame)
        frame.drop(loop.unused_by_head)
        return frame, leaving

    def _count_steps(self, loop: Loop, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            too_many_steps(loop.place)

    def _by_table(self, loop: Loop, due: dict[int, Frame]) -> tuple[Frame, Frame] | None:
        """As `_one_pass`, for all the passes that each frame has left. None unless a pass leads to no new state."""
        counter, start, steps = loop.counter, stacked([one for left, one in due.items() if left > 0]), self.steps
        names = [one for one in start.columns if one is not counter]
        numbers = {state: at for at, state in enumerate(dict.fromkeys(start.rows(names)))}
        if not counter or any(one.pool for one in names) or (size := len(numbers)) > _LARGEST_TABLE:
            return None
        origins = Origins([*names, counter], [(*state, 1) for state in numbers])
        columns = {one: origins.frame.columns[one] for one in names}
        with self._aside() as refused:
            going, leaving = self._one_pass(loop, origins.frame)
        cost, self.steps = self.steps - steps, steps
        edges = [(at, numbers.get(state, -1), ways) for at, state, ways in origins.weighed(going, names, going.scale)]
        if refused or not edges or any(target < 0 for _, target, _ in edges):
            return None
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
            self._count_steps(loop, cost if any(here) else 0)
            left = left - 1 if any(here) else max(arrivals, default=0)
        weights = [ways * met[at] for at, _, ways in origins.weighed(leaving, (), leaving.scale)]
        leaving = Frame(leaving.columns, weights, leaving.scale * start.scale * grown).where(weights)
        leaving.drop([origins.register])
        return Frame({**columns, counter: [0] * size}, here, start.scale * grown).where(here), leaving
