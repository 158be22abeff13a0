"""What can be told of a routine's values beforehand, so that most of them need no checks as it runs."""

from fractions import Fraction

from rulecast.engine.lower.ir import Apply, Assign, Const, Operand, Reg, RollDice, Routine, instructions
from rulecast.engine.native.kernel.machine import LARGEST
from rulecast.language.model import types as t
from rulecast.language.model.values import Entry, Map, Record, Value
from rulecast.language.semantics.primitives import P, Primitive

# These give one of their operands, or a number that is whole if those are.
_AS_OPERANDS = {P.MIN, P.MAX, P.ABS, P.HELD, P.BEST, P.CHECKED_ADD, P.CHECKED_SUBTRACT, P.CHECKED_MULTIPLY}
_AS_OPERANDS |= {P.CHECKED_REMAINDER}
_AS_FIRST = {P.SIZED, P.WITHIN, P.PRESENT, P.WAS_SET, P.OF_SOMETHING}
_PLAIN = {P.SUBTRACT, P.MULTIPLY, P.FLOOR_DIVIDE, P.MODULO, P.DOWN, P.UP, P.NEAREST, P.NOT, P.AND, P.OR, P.SAME}
_PLAIN |= {P.EQUAL, P.UNEQUAL, P.BELOW, P.AT_MOST, P.ABOVE, P.AT_LEAST, P.CONTAINS, P.AMONG, P.LENGTH, P.POSITION}
_PLAIN |= {P.TOTAL, P.TOTAL_IS, P.COUNT, P.POOL_SIZE, P.HIGHEST, P.LOWEST, P.SCORE, P.OFFSET, P.ENOUGH_CARDS}
_PLAIN |= {P.NOT_NEGATIVE, P.FIRST_UNUSED}
_CHEAP = {P.FACT, P.NOT, P.EQUAL, P.UNEQUAL, P.BELOW, P.AT_MOST, P.ABOVE, P.AT_LEAST}


def is_plain_type(type: t.Type) -> bool:
    return (type := t.required(type)) in (t.INT, t.BOOL, t.CHARACTER) or isinstance(type, t.Choice | t.Catalog)


def fixed(operand: Operand) -> Value:
    assert isinstance(operand, Const)
    return operand.value


def is_long(operand: Operand) -> bool:
    return isinstance(operand, Const) and isinstance(operand.value, int) and abs(operand.value) > LARGEST


def items_of(operand: Operand) -> list[Operand] | None:
    """Of a list that is written out."""
    if isinstance(operand, Const) and type(operand.value) is tuple:
        return list(map(Const, operand.value))
    return list(operand.operands) if isinstance(operand, Apply) and operand.primitive is P.LISTING else None


class Shapes:
    """A plain value is no fraction, and equals another only if their bits do. `tagged` inputs may be anything."""

    def __init__(self, routine: Routine, tagged: set[Reg]) -> None:
        self.sources: dict[Reg, list[Operand | None]] = {}  # what each register is given; None for a roll
        steps = list(instructions(routine.body))
        for step in steps:
            if isinstance(step, Assign | RollDice):
                self.sources.setdefault(step.target, []).append(step.value if isinstance(step, Assign) else None)
        self._tagged = set(tagged)
        readers: dict[Reg, list[Assign]] = {}
        waiting = [step for step in steps if isinstance(step, Assign)]
        for step in waiting:
            for register in step.reads:
                readers.setdefault(register, []).append(step)
        self._tagged |= {step.target for step in steps if isinstance(step, RollDice)}
        while waiting:
            if (step := waiting.pop()).target not in self._tagged and not self.is_plain(step.value):
                self._tagged.add(step.target)
                waiting += readers.get(step.target, ())
        self.dice = {register for register in self.sources if self.applied(register, P.MAKE_DICE)}  # made as rolled
        # A pool that is only ever added up is held as its sum.
        self.summed = {register for register in self.sources if register.pool}
        looked_into = list(routine.outputs)
        for step in steps:
            match step:
                case Assign(value=Reg()) if step.target in self.summed:
                    pass
                case Assign(value=Apply(primitive=P.TOTAL | P.TOTAL_IS, operands=(Reg(), *_))):
                    looked_into += step.reads[1:]
                case _:
                    looked_into += step.reads
        while looked_into:
            if (register := looked_into.pop()) in self.summed:
                self.summed.remove(register)
                looked_into += [one for one in self.sources[register] if isinstance(one, Reg)]

    def defined(self, operand: Operand) -> Operand:
        """What it stands for, if it is a register that is given only that."""
        sources = self.sources.get(operand, ()) if isinstance(operand, Reg) else ()
        return sources[0] if len(sources) == 1 and sources[0] else operand

    def applied(self, operand: Operand, primitive: Primitive) -> tuple[Operand, ...]:
        """The operands, if it stands for what this primitive gives."""
        made = self.defined(operand)
        return made.operands if isinstance(made, Apply) and made.primitive is primitive else ()

    def is_cheap(self, operand: Operand) -> bool:
        """Whether it takes an instruction or two and cannot fail, even where the rules would not have got to it."""
        if isinstance(operand, Apply):
            is_simple = operand.primitive is P.FACT or all(map(self.is_plain, operand.operands))
            return operand.primitive in _CHEAP and is_simple and all(map(self.is_cheap, operand.operands))
        return not is_long(operand)

    def is_plain(self, operand: Operand) -> bool:
        if isinstance(operand, Reg):
            return operand not in self._tagged
        if isinstance(operand, Const):
            value = operand.value
            return type(value) not in (str, Fraction, Map, Record) and (
                isinstance(value, Entry) or not isinstance(value, tuple) or hasattr(value, "_fields")
            )
        primitive, operands = operand.primitive, operand.operands
        if primitive in _AS_OPERANDS or primitive in _AS_FIRST:
            return all(map(self.is_plain, operands[: 1 if primitive in _AS_FIRST else None]))
        if primitive is P.FACT:
            return is_plain_type(fixed(operands[2]).type)
        return items_of(operands[1]) is None if primitive is P.ADD else primitive in _PLAIN
