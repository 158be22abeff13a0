"""Runs a routine once, with dice from anywhere, and keeps what it tells."""

from collections.abc import Sequence
from typing import Any, assert_never

from rulecast.base import limits
from rulecast.base.problems import Place, Refused
from rulecast.engine.lower import ir
from rulecast.engine.lower.ir import Block, Const, Event, Operand, Reg, Routine
from rulecast.engine.runtime.deciders import Decider
from rulecast.engine.runtime.sources import AskedDice, DiceSource
from rulecast.language.model.values import Map, Mark, Value
from rulecast.language.semantics import dice
from rulecast.language.semantics.operators import too_many_steps

Told = tuple[Event, int, Any, Sequence[Value]]  # with its depth, what it is about, and its values
_SIZED = frozenset({str, tuple, Map})


def refusal(message: str, place: Place) -> Refused:
    return Refused([place.problem("refused", message, "")])


class Evaluator:
    def __init__(self, source: DiceSource | None, decider: Decider | None = None) -> None:
        self.decider = decider
        self.source = source
        self.rolled: list[int] = []
        self.events: list[Told] = []
        self.marks: dict[Mark, None] = {}
        self._registers: dict[Reg, Value] = {}
        self.steps = 0
        self.size = 0  # of the text and lists that the events hold
        self._sizes: dict[int, int] = {}  # by identity; the events keep each one alive

    def play(self, routine: Routine, inputs: dict[Reg, Value] | None = None) -> list[Value]:
        """The routine's outputs. Raises Refused, or RulesError for a fault."""
        self._registers = dict(inputs or {})
        self._run(routine.body)
        return [self._registers[register] for register in routine.outputs]

    def _value(self, operand: Operand) -> Value:
        if isinstance(operand, Reg):
            return self._registers[operand]
        if isinstance(operand, Const):
            return operand.value
        return operand.primitive.function(*map(self._value, operand.operands))

    def _run(self, block: Block) -> None:
        for step in block:
            match step:
                case ir.Observe():
                    self._observe(step)
                case ir.Decide():
                    options, chooser, _ = self._value(step.value)
                    self._registers[step.target] = self.decider and self.decider(step.step, options, chooser)
                case ir.Assign():
                    self._registers[step.target] = self._value(step.value)
                case ir.NoteMarks():
                    self.marks |= dict.fromkeys(self._value(step.marks))
                case ir.RollDice():
                    self._draw(step)
                case ir.If():
                    self._run(step.then if self._value(step.test) else step.otherwise)
                case ir.Loop():
                    self._run(step.head)
                    while self._value(step.test):
                        self._spend(step.cost, step.place)
                        self._run(step.body)
                        self._run(step.head)
                case ir.Refuse():
                    raise refusal(self._value(step.message), step.place)
                case _:
                    assert_never(step)

    def _observe(self, step: ir.Observe) -> None:
        values = self._value(step.value)
        self.events.append((step.event, step.depth, step.about, values))
        for value in values:
            if type(value) in _SIZED and (step.event is not Event.TERM or id(value) not in self._sizes):
                self.size += self._size_of(value)
        if self.size > limits.TRACE_SIZE:
            place: Place = next(told[2].place for told in reversed(self.events) if told[0] in (Event.STEP, Event.BEGIN))
            message = f"the trace of this action is past the limit of {limits.TRACE_SIZE:,} characters and items"
            raise place.error("limit", message, "say less, or change shorter lists, inside loops")

    def _size_of(self, value: Value) -> int:
        if isinstance(value, str):
            return self._sizes.setdefault(id(value), len(value))
        if id(value) not in self._sizes and (type(value) is tuple or type(value) is Map):
            items = value if isinstance(value, tuple) else tuple(value.values.values())
            is_flat = not items or isinstance(items[0], int)
            self._sizes[id(value)] = len(items) * 5 + (0 if is_flat else sum(map(self._size_of, items)))
        return self._sizes.get(id(value), 0)

    def _draw(self, draw: ir.RollDice) -> None:
        source, before = self.source, len(self.rolled)
        if source is None:
            raise draw.site.error("dice-not-allowed", "no dice can be rolled here", "give a formula without dice")
        handful = self._value(draw.dice)
        if isinstance(source, AskedDice):
            source.begin(handful, draw, self.events)
        pool = dice.roll(handful, lambda faces: source(faces, draw), self.rolled, draw.site)
        self._registers[draw.target] = pool
        self.events.append((Event.DICE, 0, None, [self.rolled[before:], pool]))
        if len(self.rolled) - before > dice.FEW:
            self._spend(len(self.rolled) - before, draw.site.code.scalar.place)

    def _spend(self, steps: int, place: Place) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            too_many_steps(place)
