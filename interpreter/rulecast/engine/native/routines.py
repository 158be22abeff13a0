"""Writes a routine as a function of the module. It gives the routine's one output, a list of them, or REFUSED."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, assert_never

from rulecast.base import limits
from rulecast.engine.lower import ir
from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Block, Const, Operand, Reg, Routine, instructions
from rulecast.engine.native import binary as w
from rulecast.engine.native.image import SEEN
from rulecast.engine.native.kernel import dice, lists, machine, numbers
from rulecast.engine.native.kernel.machine import LARGEST_BITS
from rulecast.engine.native.operands import Constants, Operands
from rulecast.engine.native.shapes import Shapes, fixed, items_of, listed
from rulecast.engine.native.translate import Function, KernelFunction
from rulecast.language.semantics.dice import FEW, Cards, Dice
from rulecast.language.semantics.primitives import P

_WRITTEN_OUT = 3  # dice of a sum; more are rolled in a loop
_SUM_BITS = (_WRITTEN_OUT * limits.SIDES).bit_length()
_SHORT = 12  # instructions of a routine that is written out where it is called
_CALL_COST = 10  # in steps, for the count of work


class _Handful(NamedTuple):
    size: Operand
    die: Operand
    rules: list[tuple[str, str, Operand]]  # each a kind, a sign and an amount
    remembered: bool = False


def _as_written(given: Dice) -> _Handful:
    rules = [(kind, "==", amount) for kind, amount in given.keeps]
    rules += [("ro" if given.reroll_once else "r", *given.reroll)] if given.reroll else []
    rules += [("e!" if given.compound else "e", *given.explode)] if given.explode else []
    die = len(given.faces) if isinstance(given.faces, range | Cards) else given.faces
    return _Handful(Const(given.size), Const(die), [(*one[:2], Const(one[2])) for one in rules], given.remembered)


def _has_faces(die: Operand) -> bool:
    return isinstance(die, Const) and not isinstance(die.value, int)


def _rules_as_words(rules: list[tuple[str, str, Operand]]) -> Operand:
    words: list[Operand] = []
    for kind, sign, amount in rules:
        words += [Const(dice.KINDS_OF_RULE.index(kind)), Const(numbers.SIGNS.get(sign, 0)), amount]
    return Apply(P.LISTING, tuple(words)) if any(one.reads for one in words) else Const(tuple(map(fixed, words)))


def _gone_through(loop: ir.Loop) -> Operand | None:
    """The length of the list, if it makes one pass for each item."""
    match loop.head, loop.test:
        case [], Apply(primitive=P.BELOW, operands=(Reg(), Apply(primitive=P.LENGTH) as length)):
            return None if any(one.mutable for one in length.reads) else length
    return None


def calls_of(
    constants: Constants,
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
        operands = Operands(constants, function, shapes)
        given = b"".join(arguments) + b"".join(w.put(operands.local(one)) for one in reversed(parameters))
        return given + _RoutineWriter(operands, routine, on_set or {}).code(is_counted=False)

    steps = list(instructions(routine.body))
    if len(steps) <= _SHORT and all(isinstance(one, ir.Assign | ir.If | ir.RestOn) for one in steps):
        return written_out
    operands = Operands(constants, function := Function(constants.assembly, len(parameters)), shapes)
    operands.locals = {register: at for at, register in enumerate(parameters)}
    call = w.call(
        constants.assembly.add(function, _RoutineWriter(operands, routine, on_set or {}).code(is_counted=True))
    )
    return lambda _, *arguments: b"".join(arguments) + call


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
        result = outputs[0] if len(outputs) == 1 else self.operands.listing(outputs)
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
                head = self.block(step.head) + w.jump(1, self.value(step.test) + w.IS_ZERO)
                spend = self._spend(w.const(step.cost))
                if items := _gone_through(step):  # its steps can be counted beforehand
                    before = self._spend(self.value(items) + w.const(step.cost) + w.MULTIPLY)
                    return before + w.BLOCK + w.LOOP + head + self.block(step.body) + w.jump(0) + w.END + w.END
                body = spend + self.block(step.body)
                return w.BLOCK + w.LOOP + head + body + w.jump(0) + w.END + w.END
            case ir.Refuse():
                return self._counted() + self.call(machine.refuse) + w.RETURN
            case ir.RestOn():
                return w.store(self.value(step.marks), w.const(1), self.function.assembly.column(SEEN))
            case ir.Observe():
                return b""
        assert_never(step)

    def _without_a_jump(self, step: ir.If) -> bytes | None:
        """A test of the dice cannot be foreseen, and a wrong guess costs more than a little needless work."""
        is_cheap = self.shapes.is_cheap
        match step.then, step.otherwise:
            case [ir.Assign() as one], [ir.Assign() as other] if one.target is other.target:
                if is_cheap(one.value) and is_cheap(other.value) and not one.target.pool:
                    values = self.value(one.value) + self.value(other.value) + w.truth(self.value(step.test))
                    return values + w.SELECT + w.put(self.operands.local(one.target))
            case [ir.Assign(value=Apply(primitive=P.JOIN) as join) as longer, ir.Assign() as kept], []:
                so_far, items = join.operands[0], items_of(join.operands[1]) or []
                if kept.value is longer.target and kept.target is so_far and len(items) == 1 and is_cheap(items[0]):
                    code = self.call(machine.appended_if, *map(self.value, (so_far, items[0], step.test)))
                    return self.call(lists.short, code) + w.put(self.operands.local(kept.target))
        return None

    def _spend(self, steps: bytes) -> bytes:
        is_past = w.get(self.steps) + w.const(limits.STEPS) + w.ABOVE
        stop = self.function.write("reason", w.const(machine.MANY_STEPS)) + w.UNREACHABLE
        return w.get(self.steps) + steps + w.ADD + w.put(self.steps) + w.branch(is_past, stop)

    def _assign(self, step: ir.Assign) -> bytes:
        target, value = step.target, step.value
        primitive = value.primitive if isinstance(value, Apply) else None
        if step.may_fail and not step.reads:
            return w.UNREACHABLE  # it was tried as the routine was lowered
        if primitive is P.MAKE_DICE:
            return b""  # the roll that follows makes them
        if isinstance(value, Apply) and primitive is P.WITH_FACT:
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
        owner, offset = self.value(who), self.operands.constants.fact_offset(fixed(field))
        code = self.call(machine.remember, owner + w.const(offset) + w.ADD) if step in self.undone else b""
        code += w.store(owner, self.value(value), offset)
        if not self.shapes.is_plain(value):
            code += self.function.write("kept", self.function.read("top"))
        return code + (self.call(self.on_set[fixed(field)], owner) if fixed(field) in self.on_set else b"")

    def _roll(self, step: ir.RollDice) -> bytes:
        target, is_summed = step.target, step.target in self.shapes.summed
        keep, handful = w.put(self.operands.local(target)), self._handful(step.dice)
        if isinstance(handful, Operand):
            code = self.call(dice.roll_each, self.value(handful))
        elif is_summed and not handful.rules and self.shapes.is_plain(handful.die) and not _has_faces(handful.die):
            size, sides = self.value(handful.size), self.value(handful.die)
            if isinstance(step.dice, Const) and 0 < (few := int(step.dice.value.size)) <= _WRITTEN_OUT:
                self.operands.bits[target] = LARGEST_BITS if self.shapes.sources[target][1:] else _SUM_BITS
                return self.call(dice.below, sides) * few + size + w.ADD * few + keep
            if isinstance(handful.size, Const) and handful.size.value == 1:
                return self.call(dice.one_die, sides) + keep
            code, is_summed = self.call(dice.sum_of_dice, size, sides), False
        else:
            rules = self.value(_rules_as_words(handful.rules))
            code = self.call(dice.roll, *map(self.value, handful[:2]), rules, w.const(handful.remembered))
        thrown = self.function.read("thrown")
        code = self.call(dice.total, code) if is_summed else code
        return code + keep + w.branch(thrown + w.const(FEW) + w.ABOVE, self._spend(thrown))

    def _handful(self, operand: Operand) -> _Handful | Operand:
        """If the dice are not all alike, the list of them."""
        made = self.shapes.defined(operand)
        if isinstance(made, Const):
            return Const(made.value.each) if made.value.each else _as_written(made.value)
        assert isinstance(made, Apply)
        match made.primitive:
            case P.TO_REROLL:
                return operand
            case P.ONE_CARD:
                return _Handful(Const(1), Apply(P.LENGTH, made.operands), [])
            case P.REMEMBERED:
                inner = self._handful(made.operands[0])
                assert isinstance(inner, _Handful)
                return inner._replace(remembered=True)
        size, die, rules, _ = made.operands
        return _Handful(
            size, die, [(fixed(kind), fixed(sign), amount) for kind, sign, amount in map(listed, listed(rules))]
        )
