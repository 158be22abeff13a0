"""What can be told of a routine's values beforehand, so that most of them need no checks as it runs."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from rulecast.base.graphs import closure
from rulecast.engine.lower.ir import Apply, Assign, Const, Instruction, Operand, Reg, RollDice, Routine, instructions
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


def is_plain_type(type: t.Type) -> bool:
    return (type := t.required(type)) in (t.INT, t.BOOL, t.CHARACTER) or isinstance(type, t.Choice | t.Catalog)


def fixed(operand: Operand) -> Value:
    assert isinstance(operand, Const)
    return operand.value


def items_of(operand: Operand) -> list[Operand] | None:
    """Of a list that is written out."""
    if isinstance(operand, Const) and type(operand.value) is tuple:
        return list(map(Const, operand.value))
    return list(operand.operands) if isinstance(operand, Apply) and operand.primitive is P.LISTING else None


def _looked_into(step: Instruction) -> tuple[Reg, ...]:
    match step:
        case Assign(value=Reg()) if step.target.pool:
            return ()
        case Assign(value=Apply(primitive=P.TOTAL | P.TOTAL_IS, operands=(Reg(), *_))):
            return step.reads[1:]
    return step.reads


class Shapes:
    """A plain value is no fraction, and equals another only if their bits do. `tagged` inputs may be anything."""

    def __init__(self, routine: Routine, tagged: Iterable[Reg]) -> None:
        steps = list(instructions(routine.body))
        assignments = [step for step in steps if isinstance(step, Assign)]
        rolled = [step.target for step in steps if isinstance(step, RollDice)]
        self._sources = defaultdict[Operand, list[Operand]](list)  # what each register is given
        readers = defaultdict[Reg, list[Assign]](list)
        for step in assignments:
            self._sources[step.target].append(step.value)
            for register in step.reads:
                readers[register].append(step)
        self._tagged = {*tagged, *rolled}
        while assignments:
            if (step := assignments.pop()).target not in self._tagged and not self.is_plain(step.value):
                self._tagged.add(step.target)
                assignments += readers[step.target]
        # Dice are made only as they are rolled, and a pool that is only ever added up is held as its sum.
        self.dice = {one for one in [*self._sources] if self.applied(one, P.MAKE_DICE)}
        opened = [*routine.outputs, *(register for step in steps for register in _looked_into(step))]
        pools = {one for one in (*self._sources, *rolled) if isinstance(one, Reg) and one.pool}
        self.summed = pools.difference(closure(pools.intersection(opened), self._sources.__getitem__))

    def defined(self, operand: Operand) -> Operand:
        """What it stands for, if it is a register that is given only that."""
        return sources[0] if len(sources := self._sources.get(operand, [])) == 1 else operand

    def applied(self, operand: Operand, primitive: Primitive) -> tuple[Operand, ...]:
        """The operands, if it stands for what this primitive gives."""
        made = self.defined(operand)
        return made.operands if isinstance(made, Apply) and made.primitive is primitive else ()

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
