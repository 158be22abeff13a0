"""A routine, cut at each choice: a graph of choices and chances, which best play works back through."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from math import lcm

from rulecast.engine.exact.frame import Frame, Origins, Row, Successors
from rulecast.engine.exact.odds import Chosen, Option, chosen
from rulecast.engine.exact.solver import Solver
from rulecast.engine.lower.ir import Block, Decide, If, Loop, Reg, Routine
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value

Rest = list[tuple[Block, int]]  # what is left to run: each block, from a place in it
_AT_ONCE = 2_000


class OpenChoice:
    """A choice in one state: `row` has the values of the `registers` that are alive there."""

    def __init__(self, step: Choose, offer: Row, registers: Sequence[Reg], row: Row) -> None:
        self.step, self.registers, self.row = step, registers, row
        self.options: Row = offer[0]
        self.by: CharacterId | None = offer[1]
        self.usual: Value = offer[2]
        self.outcomes: list[Successors] = []  # of each option
        self.safe: list[int] | None = None  # the options that best play may take
        self.is_futile = False  # every option is sure to be refused
        self.height = 1  # the most choices that can be left, with this one

    @property
    def seen(self) -> dict[str, Value]:
        """What the action holds at this point, by the rules' names for it."""
        return {register.name: value for register, value in zip(self.registers, self.row, strict=True)}

    def settle(self) -> None:
        """Once all later choices are settled. An option that is sure to be refused is allowed only as the usual one."""
        futile = [not one.rows and all(later.is_futile for later, _ in one.choices) for one in self.outcomes]
        self.is_futile = all(futile)
        self.height += max([later.height for one in self.outcomes for later, _ in one.choices], default=0)
        self.safe = [at for at, option in enumerate(self.options) if not futile[at] or option == self.usual] or [0]


def _rests(block: Block, after: Rest) -> Iterator[tuple[Decide, Rest]]:
    for at, step in enumerate(block):
        if isinstance(step, Decide):
            yield step, [(block, at + 1), *after]
        elif isinstance(step, If):
            for inner in (step.then, step.otherwise):
                yield from _rests(inner, [(block, at + 1), *after])
        elif isinstance(step, Loop):
            yield from _rests(step.body, [(block, at), *after])


def last_first(starts: Iterable[Successors], is_done: Callable[[OpenChoice], bool]) -> Iterator[OpenChoice]:
    """Each choice that is not done, after all that follow it. The caller makes it done."""
    waiting = [(choice, False) for start in starts for choice, _ in start.choices]
    while waiting:
        choice, is_ready = waiting.pop()
        if is_ready:
            yield choice
        elif not is_done(choice):
            waiting.append((choice, True))
            waiting += [(later, False) for one in choice.outcomes for later, _ in one.choices]


class ChoiceGraph:
    def __init__(self, routine: Routine, solver: Solver) -> None:
        self.routine = routine
        self.solver = solver
        self._rests = dict(_rests(routine.body, []))
        self._registers: dict[Decide, list[Reg]] = {}  # those that are alive there
        self._choices: dict[tuple[Decide, Row], OpenChoice] = {}
        self._waiting: dict[Decide, list[OpenChoice]] = defaultdict(list)

    def outcomes(self, inputs: list[Reg], rows: Sequence[Row]) -> list[Successors]:
        """For each row of inputs, with all the choices that follow worked out."""
        found = self._run([(self.routine.body, 0)], inputs, rows)
        while self._waiting:
            choices = self._waiting.pop(step := next(iter(self._waiting)))
            rows = [(*choice.row, at) for choice in choices for at in range(len(choice.options))]
            following = iter(self._run(self._rests[step], [*self._registers[step], step.target], rows))
            for choice in choices:
                choice.outcomes = [next(following) for _ in choice.options]
        for choice in last_first(found, lambda one: one.safe is not None):
            choice.settle()
        return found

    def barred(self) -> list[Option]:
        """Each option that was on offer somewhere, and could not be taken there."""
        return [
            (choice.step, choice.by, option)
            for choice in self._choices.values()
            for at, option in enumerate(choice.options)
            if at not in (choice.safe or ())
        ]

    def _run(self, rest: Rest, registers: list[Reg], rows: Sequence[Row]) -> list[Successors]:
        # A first few show whether one row fans out too far to take many together.
        found: list[Successors] = []
        size = 20
        while len(found) < len(rows):
            found += (batch := self._batch(rest, registers, rows[len(found) : len(found) + size]))
            ways = sum([len(one.rows) + len(one.choices) for one in batch])
            self.solver.budget.spend(20 * len(batch) + 6 * ways)
            size = max(1, min(_AT_ONCE, 20_000 * size // (ways + 1)))
        return found

    def _batch(self, rest: Rest, registers: list[Reg], rows: Sequence[Row]) -> list[Successors]:
        origins, solver = Origins(registers, rows), self.solver
        ended = solver.resume(rest, origins.frame)
        scale = lcm(*[frame.scale for _, frame in solver.undecided])
        found = origins.ways_on(ended, self.routine.outputs, solver.refused, scale)
        for step, frame in solver.undecided:
            alive = self._registers.setdefault(step, [one for one in frame.columns if one is not origins.register])
            arrivals = origins.weighed(frame, alive, found[0].scale)
            for (at, row, weight), offer in zip(arrivals, frame.values(step.value), strict=True):
                if (choice := self._choices.get((step, row))) is None:
                    choice = self._choices[step, row] = OpenChoice(step.step, offer, alive, row)
                    self._waiting[step].append(choice)
                found[at].choices.append((choice, weight))
            solver.budget.room_for(len(self._choices), len(alive))
        return found


def best_play(routine: Routine, solver: Solver, if_refused: Callable[[], Fraction]) -> tuple[Frame, list[Chosen]]:
    """Chooses so as to raise the mean of the first output, which is `if_refused` for an attempt that did nothing.

    Of equal options it takes the first. Gives the outputs, and how it chooses. The refusals are left with the solver.
    """
    choice_graph = ChoiceGraph(routine, solver)
    (start,) = choice_graph.outcomes([], [()])
    best: dict[OpenChoice, tuple[Fraction, int]] = {}

    def mean(one: Successors) -> Fraction:
        solver.budget.spend(60 * (1 + len(one.choices)) + len(one.rows))
        later = sum([best[choice][0] * weight for choice, weight in one.choices], Fraction(0))
        now = sum([row[0] * weight for row, weight in zip(one.rows, one.weights, strict=True)])
        refused = one.refused * if_refused() if one.refused else 0
        return (later + refused + now) / Fraction(one.scale)

    for choice in last_first([start], best.__contains__):
        means = [(mean(choice.outcomes[at]), at) for at in choice.safe or ()]
        best[choice] = max(means, key=lambda pair: pair[0])
    ends: dict[Row, Fraction] = defaultdict(Fraction)
    refusals: list[Fraction] = []
    reached: dict[OpenChoice, Fraction] = defaultdict(Fraction)

    def follow(one: Successors, chance: Fraction) -> None:
        solver.budget.spend(60 * (len(one.choices) + len(one.rows)))
        refusals.append(chance * one.refused / one.scale)
        for row, weight in zip(one.rows, one.weights, strict=True):
            ends[row] += chance * weight / one.scale
        for choice, weight in one.choices:
            reached[choice] += chance * weight / one.scale

    taken: dict[Option, Fraction] = {}
    follow(start, Fraction(1))
    for choice in (one for one in reversed(best) if one in reached):
        follow(choice.outcomes[best[choice][1]], reached[choice])
        for at in choice.safe or ():
            key = choice.step, choice.by, choice.options[at]
            taken[key] = taken.get(key, 0) + reached[choice] * (at == best[choice][1])
    refused = sum(refusals, Fraction(0))
    solver.refused = [Frame({}, [refused.numerator], refused.denominator)] if refused else []
    scale = lcm(*[chance.denominator for chance in ends.values()])
    columns: dict[Reg, Sequence[Value]] = dict(zip(routine.outputs, zip(*ends, strict=True), strict=False))
    weights = [int(chance * scale) for chance in ends.values()]
    return Frame(columns, weights, scale), chosen(taken, choice_graph.barred())
