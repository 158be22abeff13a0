"""Writes a routine as a function of the module. It gives the routine's one output, a list of them, or REFUSED."""

from collections.abc import Callable, Mapping, Sequence
from typing import assert_never

from rulecast.base import limits
from rulecast.engine.lower import ir
from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Block, Const, Operand, Reg, Routine, instructions
from rulecast.engine.native import binary as w
from rulecast.engine.native.kernel import dice, lists, machine
from rulecast.engine.native.kernel.machine import LARGEST_BITS
from rulecast.engine.native.operands import Operands, column_of
from rulecast.engine.native.shapes import Shapes, fixed, items_of
from rulecast.engine.native.translate import Assembly, Function, KernelFunction
from rulecast.language.semantics.dice import FEW, Dice
from rulecast.language.semantics.primitives import P

_WRITTEN_OUT = 3  # dice of a sum; more are rolled in a loop
_SUM_BITS = (_WRITTEN_OUT * limits.SIDES).bit_length()
_SHORT = 12  # instructions of a routine that is written out where it is called
_CALL_COST = 10  # in steps, for the count of work


def _gone_through(loop: ir.Loop) -> Operand | None:
    """The length of the list, if it makes one pass for each item."""
    match loop.head, loop.test:
        case [], Apply(primitive=P.BELOW, operands=(Reg(), Apply(primitive=P.LENGTH) as length)):
            return None if any(one.mutable for one in length.reads) else length
    return None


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
    shapes, parameters = Shapes(routine, set(parties)), [*people, *parties]

    def written_out(function: Function, *arguments: bytes) -> bytes:
        operands = Operands(function, shapes)
        given = b"".join(arguments) + b"".join(w.put(operands.local(one)) for one in reversed(parameters))
        return given + _RoutineWriter(operands, routine, on_set or {}).code(is_counted=False)

    steps = list(instructions(routine.body))
    if len(steps) <= _SHORT and all(isinstance(one, ir.Assign | ir.If | ir.RestOn) for one in steps):
        return written_out
    operands = Operands(function := Function(assembly, len(parameters)), shapes)
    operands.locals = {register: at for at, register in enumerate(parameters)}
    function.finish(_RoutineWriter(operands, routine, on_set or {}).code(is_counted=True))
    return lambda _, *arguments: b"".join(arguments) + w.call(function.index)


class _RoutineWriter:
    def __init__(self, operands: Operands, routine: Routine, on_set: Mapping[Fact, KernelFunction]) -> None:
        self.operands, self.routine, self.on_set = operands, routine, on_set
        self.function, self.shapes, self.value = operands.function, operands.shapes, operands.value
        self.call = self.function.call
        self.steps = self.function.local()
        self.undone: set[ir.Instruction] = set()  # those that a refusal may follow
        self.may_refuse = self._note_refusals(routine.body, False)

    def _note_refusals(self, block: Block, follows: bool) -> bool:
        for step in reversed(block):
            if isinstance(step, ir.If):
                follows = self._note_refusals(step.then, follows) | self._note_refusals(step.otherwise, follows)
            elif isinstance(step, ir.Loop):
                inside = list(instructions([step]))
                follows = follows or any(isinstance(one, ir.Refuse) for one in inside)
                self.undone.update(inside if follows else ())
            elif follows := follows or isinstance(step, ir.Refuse):
                self.undone.add(step)
        return follows

    def code(self, *, is_counted: bool) -> bytes:
        start = self.function.write("undo", w.const(0)) if self.may_refuse else b""
        body, outputs = self.block(self.routine.body), list(map(self.value, self.routine.outputs))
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
                return self._without_a_jump(step) or w.branch(
                    self.value(step.test), self.block(step.then), self.block(step.otherwise)
                )
            case ir.Loop():
                test, cost = self.block(step.head) + self.value(step.test), w.const(step.cost)
                if items := _gone_through(step):  # its steps can be counted beforehand
                    return self._spend(self.value(items) + cost + w.MULTIPLY) + w.loop(test, self.block(step.body))
                return w.loop(test, self._spend(cost) + self.block(step.body))
            case ir.Refuse():
                return self._counted() + self.call(machine.refuse) + w.RETURN
            case ir.RestOn():
                return w.store(self.value(step.marks), w.const(1), self.function.assembly.attribute("seen"))
            case ir.Observe():
                return b""
        assert_never(step)

    def _without_a_jump(self, step: ir.If) -> bytes | None:
        """A test of the dice cannot be foreseen, and a wrong guess costs more than a little needless work."""
        is_cheap = self.shapes.is_cheap
        match step.then, step.otherwise:
            case [ir.Assign() as one], [ir.Assign() as other] if one.target is other.target:
                if is_cheap(one.value) and is_cheap(other.value) and not one.target.pool:
                    code = w.select(*map(self.value, (step.test, one.value, other.value)))
                    return code + w.put(self.operands.local(one.target))
            case [ir.Assign(value=Apply(primitive=P.JOIN) as join) as longer, ir.Assign() as kept], []:
                so_far, items = join.operands[0], items_of(join.operands[1]) or []
                if kept.value is longer.target and kept.target is so_far and len(items) == 1 and is_cheap(items[0]):
                    code = self.call(machine.appended_if, *map(self.value, (so_far, items[0], step.test)))
                    return self.call(lists.short, code) + w.put(self.operands.local(kept.target))
        return None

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
            return self._set(step, *value.operands[1:])
        if target in self.shapes.summed:
            value = Apply(P.TOTAL, (value,))
        if target.mutable and not target.pool and items_of(value) == []:
            code = self.call(machine.empty)
        elif target.mutable or len(self.shapes.sources[target]) > 1:
            code = self.value(value)
        else:
            code, self.operands.bits[target] = self.operands.measured(value)
        return code + w.put(self.operands.local(target))

    def _set(self, step: ir.Assign, who: Operand, field: Operand, value: Operand) -> bytes:
        owner, offset = self.value(who), column_of(self.function.assembly, fixed(field))
        code = self.call(machine.remember, owner + w.const(offset) + w.ADD) if step in self.undone else b""
        code += w.store(owner, self.value(value), offset)
        if not self.shapes.is_plain(value):
            code += self.function.write("kept", self.function.read("top"))
        return code + (self.call(self.on_set[fixed(field)], owner) if fixed(field) in self.on_set else b"")

    def _roll(self, step: ir.RollDice) -> bytes:
        target, is_summed = step.target, step.target in self.shapes.summed
        keep = w.put(self.operands.local(target))
        match self._ordinary(step.dice) if is_summed else None:
            case Const(value=int(size)), Const(value=sides) if (
                isinstance(step.dice, Const) and 0 < size <= _WRITTEN_OUT
            ):
                self.operands.bits[target] = LARGEST_BITS if self.shapes.sources[target][1:] else _SUM_BITS
                return self.call(dice.below, w.const(sides)) * size + w.const(size) + w.ADD * size + keep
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
