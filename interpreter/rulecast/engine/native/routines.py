"""Writes a routine as a function of the module. It gives the routine's one output, a list of them, or REFUSED."""

from collections.abc import Callable, Mapping, Sequence
from typing import assert_never

from rulecast.base import limits
from rulecast.engine.lower import ir
from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Block, Const, Operand, Reg, Routine, instructions
from rulecast.engine.native import binary as w
from rulecast.engine.native.kernel import dice, machine
from rulecast.engine.native.operands import Operands, column_of
from rulecast.engine.native.shapes import Shapes, fixed, items_of
from rulecast.engine.native.translate import Assembly, Function, KernelFunction
from rulecast.language.semantics.dice import FEW, Dice
from rulecast.language.semantics.primitives import P

_SHORT = 12  # instructions of a routine that is written out where it is called
_CALL_COST = 10  # in steps, for the count of work


def calls_of(
    assembly: Assembly,
    routine: Routine,
    people: Sequence[Reg] = (),
    parties: Sequence[Reg] = (),
    on_set: Mapping[Fact, KernelFunction] | None = None,
) -> Callable[..., bytes]:
    """What writes a call of it, from the calling function and the code of its arguments: `people`, then `parties`.

    `on_set` is called with the character whose field is set.
    """
    shapes, parameters, steps = Shapes(routine, parties), [*people, *parties], list(instructions(routine.body))
    may_refuse = any(isinstance(one, ir.Refuse) for one in steps)

    def written_out(function: Function, *arguments: bytes, is_counted: bool = False) -> bytes:
        operands = Operands(function, shapes)
        given = b"".join(arguments) + b"".join(w.put(operands.local(one)) for one in reversed(parameters))
        return given + _RoutineWriter(operands, on_set or {}, may_refuse).code(routine, is_counted)

    if len(steps) <= _SHORT and all(isinstance(one, ir.Assign | ir.If | ir.NoteMarks) for one in steps):
        return written_out
    function = Function(assembly, len(parameters))
    function.finish(written_out(function, *map(w.get, range(len(parameters))), is_counted=True))
    return lambda _, *arguments: b"".join(arguments) + w.call(function.index)


class _RoutineWriter:
    def __init__(self, operands: Operands, on_set: Mapping[Fact, KernelFunction], may_refuse: bool) -> None:
        self.operands, self.on_set, self.may_refuse = operands, on_set, may_refuse
        self.function, self.shapes, self.value = operands.function, operands.shapes, operands.value
        self.call = self.function.call
        self.steps = self.function.local()

    def code(self, routine: Routine, is_counted: bool) -> bytes:
        start = self.function.write("undo", w.const(0)) if self.may_refuse else b""
        body, outputs = self.block(routine.body), list(map(self.value, routine.outputs))
        result = outputs[0] if len(outputs) == 1 else self.function.listing(outputs)
        return start + body + (self._counted() if is_counted else b"") + result

    def _counted(self) -> bytes:
        spent = w.get(self.steps) + w.const(_CALL_COST) + w.ADD
        return self.function.write("work", self.function.read("work") + spent + w.SUBTRACT)

    def block(self, block: Block) -> bytes:
        return b"".join(map(self._step, block))

    def _step(self, step: ir.Instruction) -> bytes:
        match step:
            case ir.Assign():
                return self._assign(step)
            case ir.RollDice():
                return self._roll(step)
            case ir.If():
                return w.branch(self.value(step.test), self.block(step.then), self.block(step.otherwise))
            case ir.Loop():
                test = self.block(step.head) + self.value(step.test)
                return w.loop(test, self._spend(w.const(step.cost)) + self.block(step.body))
            case ir.Refuse():
                return self._counted() + self.call(machine.refuse) + w.RETURN
            case ir.NoteMarks():
                return w.store(self.value(step.marks), w.const(1), self.function.assembly.attribute("seen"))
            case ir.Observe():
                return b""
        assert_never(step)

    def _spend(self, steps: bytes) -> bytes:
        is_within = w.get(self.steps) + w.const(limits.STEPS) + w.AT_MOST
        return w.raised(self.steps, steps) + self.function.require(is_within, machine.MANY_STEPS)

    def _assign(self, step: ir.Assign) -> bytes:
        target, value = step.target, step.value
        if step.may_fail and not step.reads:
            return w.UNREACHABLE  # it was tried as the routine was lowered
        if target in self.shapes.dice:
            return b""
        if isinstance(value, Apply) and value.primitive is P.WITH_FACT:
            return self._set(*value.operands[1:])
        if target in self.shapes.summed:
            value = Apply(P.TOTAL, (value,))
        may_grow = target.mutable and not target.pool and items_of(value) == []
        return (self.call(machine.empty) if may_grow else self.value(value)) + w.put(self.operands.local(target))

    def _set(self, who: Operand, field: Operand, value: Operand) -> bytes:
        owner, offset = self.value(who), column_of(self.function.assembly, fixed(field))
        code = self.call(machine.remember, owner + w.const(offset) + w.ADD) + w.DROP if self.may_refuse else b""
        code += w.store(owner, self.value(value), offset)
        if not self.shapes.is_plain(value):
            code += self.function.write("kept", self.function.read("top"))
        return code + (self.call(self.on_set[fixed(field)], owner) + w.DROP if fixed(field) in self.on_set else b"")

    def _roll(self, step: ir.RollDice) -> bytes:
        keep, is_summed = w.put(self.operands.local(step.target)), step.target in self.shapes.summed
        match self._ordinary(step.dice) if is_summed else None:
            case Const(value=1), sides:
                return self.call(dice.one_die, self.value(sides)) + keep
            case size, sides:
                code = self.call(dice.sum_of_dice, self.value(size), self.value(sides))
            case _:
                code = self.call(dice.roll, self.value(step.dice))
                code = self.call(dice.total, code) if is_summed else code
        thrown = self.function.read("thrown")
        return code + keep + w.branch(thrown + w.const(FEW) + w.ABOVE, self._spend(thrown))

    def _ordinary(self, handful: Operand) -> tuple[Operand, Operand] | None:
        """How many there are and their sides, if they are numbered from 1 and are simply thrown."""
        match self.shapes.defined(handful):
            case Const(value=Dice(size, range() as faces, None, _, None, _, (), _, ())):
                return Const(size), Const(len(faces))
            case Apply(primitive=P.ONE_CARD, operands=deck):
                return Const(1), Apply(P.LENGTH, deck)
            case Apply(primitive=P.REMEMBERED, operands=(inner,)):
                return self._ordinary(inner)
            case Apply(primitive=P.MAKE_DICE, operands=(size, die, Const(value=()), _)):
                is_number = isinstance(die.value, int) if isinstance(die, Const) else self.shapes.is_plain(die)
                return (size, die) if is_number else None
        return None
