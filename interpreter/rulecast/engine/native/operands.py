"""Writes the code that works out an operand. Most primitives are a call of the kernel's function of the same name."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any

from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg
from rulecast.engine.native import binary as w
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.kernel import dice, lists, machine, numbers
from rulecast.engine.native.kernel.machine import LARGEST_BITS, LIST, PAIR, WORD
from rulecast.engine.native.shapes import Shapes, fixed, is_long, items_of
from rulecast.engine.native.translate import Assembly, Function, KernelFunction
from rulecast.language.model import types as t
from rulecast.language.model.program import DIE, SET, ActionRule, FormulaRule, Row, Table
from rulecast.language.model.values import Record, Value, Word
from rulecast.language.semantics import operators
from rulecast.language.semantics.primitives import P, Primitive

_WIDEST = 59  # bits of a number that is still being worked out; the tags lie above
_SMALL_STEP = 1024  # no trial lasts long enough for steps this small to use up the room above LARGEST
_SIGNS = {"<": P.BELOW, "<=": P.AT_MOST, ">": P.ABOVE, ">=": P.AT_LEAST, "==": P.EQUAL, "!=": P.UNEQUAL}
_COMPARISONS: dict[Primitive, bytes] = {primitive: getattr(w, primitive.name) for primitive in _SIGNS.values()}
_INSTRUCTIONS = {P.NOT: w.IS_ZERO, P.AND: w.AND, P.OR: w.OR}
_KERNEL: dict[Primitive, KernelFunction] = {
    primitive: function
    for module in (numbers, lists, dice, machine)
    for primitive in Primitive
    if callable(function := getattr(module, primitive.name.lower(), None))
} | {
    P.ABS: numbers.absolute,
    P.SLICE: lists.sliced,
    P.OF_SOMETHING: lists.present,
    P.DIFFERENCE_OF_MAPS: lists.difference,
    P.POOL_SIZE: machine.length,
}
_PAIR_FIELDS = {name: at for type in (SET, DIE) for at, name in enumerate(type.fields)}


def column_of(assembly: Assembly, fact: Fact) -> int:
    return assembly.column(fact, fact.subjects, lambda subject, facts: facts.read(subject, fact))


class Operands:
    def __init__(self, function: Function, shapes: Shapes) -> None:
        self.function, self.assembly, self.shapes, self.call = function, function.assembly, shapes, function.call
        self.locals: dict[Reg, int] = {}
        self.bits: dict[Reg, int] = {}  # the most that each can have, if that is not LARGEST_BITS

    def local(self, register: Reg) -> int:
        if register not in self.locals:
            self.locals[register] = self.function.local()
        return self.locals[register]

    def value(self, operand: Operand, most: int = LARGEST_BITS) -> bytes:
        code, bits = self.measured(operand)
        return self.call(numbers.bounded, code) if bits > most else code

    def measured(self, operand: Operand) -> tuple[bytes, int]:
        """With the most bits that it can have, if it is a number."""
        if isinstance(operand, Reg):
            if operand in self.shapes.dice:
                return self.measured(self.shapes.defined(operand))
            return w.get(self.local(operand)), self.bits.get(operand, LARGEST_BITS)
        if isinstance(operand, Const):
            if is_long(operand):
                return w.UNREACHABLE, LARGEST_BITS
            bits = operand.value.bit_length() if isinstance(operand.value, int) else LARGEST_BITS
            return self.assembly.constant(operand.value), min(bits, LARGEST_BITS)
        primitive = operand.primitive
        if primitive in (P.SUBTRACT, P.MULTIPLY) or (primitive is P.ADD and self.shapes.is_plain(operand)):
            return self._arithmetic(primitive, *operand.operands)
        if primitive is P.FLOOR_DIVIDE and isinstance(by := operand.operands[1], Const) and by.value > 0:
            code, bits = self.measured(operand.operands[0])
            if by.value.bit_count() == 1:
                return code + w.const(by.value.bit_length() - 1) + w.SHIFT_RIGHT, bits - by.value.bit_length() + 1
        if primitive is P.TOTAL and operand.operands[0] in self.shapes.summed:
            return self.measured(operand.operands[0])
        return self._applied(primitive, operand.operands), 24 if primitive in (P.LENGTH, P.POOL_SIZE) else LARGEST_BITS

    def _arithmetic(self, primitive: Primitive, left: Operand, right: Operand) -> tuple[bytes, int]:
        (first, ours), (second, theirs) = self.measured(left), self.measured(right)
        if primitive is P.MULTIPLY and ours + theirs > _WIDEST:
            return self.call(numbers.times, first, second), LARGEST_BITS
        if primitive is P.MULTIPLY:
            return first + second + w.MULTIPLY, ours + theirs
        code, bits = first + second + (w.ADD if primitive is P.ADD else w.SUBTRACT), max(ours, theirs)
        bits += not (bits == LARGEST_BITS and 1 << min(ours, theirs) <= _SMALL_STEP)
        return (self.call(numbers.bounded, code), LARGEST_BITS) if bits > _WIDEST else (code, bits)

    def _compared(self, comparison: Primitive, left: Operand, right: Operand) -> bytes:
        is_plain = [self.shapes.is_plain(one) or one in self.shapes.summed for one in (left, right)]
        is_equality = comparison in (P.EQUAL, P.UNEQUAL)
        if all(is_plain) or (any(is_plain) and is_equality):
            return self.value(left, _WIDEST) + self.value(right, _WIDEST) + _COMPARISONS[comparison]
        if is_equality:
            return self.call(lists.same, self.value(left), self.value(right)) + w.IS_ZERO * (comparison is P.UNEQUAL)
        return self.call(numbers.compare, self.value(left), self.value(right)) + w.const(0) + _COMPARISONS[comparison]

    def _folded(self, function: KernelFunction, operands: tuple[Operand, ...], *first: bytes) -> bytes:
        return reduce(lambda *two: self.call(function, *first, *two), map(self.value, operands))

    def _applied(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes:
        value, call = self.value, self.call
        if primitive in _COMPARISONS:
            return self._compared(primitive, *operands)
        if primitive in _INSTRUCTIONS:
            return b"".join(map(value, operands)) + _INSTRUCTIONS[primitive]
        match primitive:
            case P.FACT:
                return w.load(value(operands[1]), column_of(self.assembly, fixed(operands[2])))
            case P.MIN | P.MAX if all(map(self.shapes.is_plain, operands)):
                return self._folded(machine.lesser if primitive is P.MIN else machine.greater, operands)
            case P.MIN | P.MAX:
                return self._folded(numbers.best, operands, w.const(primitive is P.MAX))
            case P.POOL:
                return self._folded(dice.joined, operands)
            case P.SIZED | P.KINDS:  # the first is checked as every number is; the second is looked at later
                return value(operands[0])
            case P.LISTING:
                return self.function.listing(list(map(value, operands)))
            case P.ADD | P.JOIN:
                if (items := items_of(operands[1])) is None or len(items) > 1:
                    return call(lists.join, value(operands[0]), value(operands[1]))
                return call(lists.short, self._folded(machine.appended, (operands[0], *items)))
            case P.CONTAINS if (few := items_of(operands[0])) and len(few) < 8 and self.shapes.is_plain(operands[1]):
                keep, wanted = self.function.held(value(operands[1]))
                return keep + b"".join(value(one) + wanted + w.EQUAL for one in few) + w.OR * (len(few) - 1)
            case P.TOTAL_IS:
                return self._compared(_SIGNS[fixed(operands[1])], Apply(P.TOTAL, operands[:1]), operands[2])
            case P.WITHIN:
                operands = (operands[0], Const(fixed(operands[1]).low), Const(fixed(operands[1]).high))
            case P.COUNT:
                operands = (operands[0], Apply(P.LISTING, operands[1:]))
            case P.DIE_TEST:
                operands = (Apply(P.LISTING, operands),)
            case P.ORDERED:
                item = fixed(operands[1]).item
                cards = item.members.values() if isinstance(item, t.Choice | t.Catalog) else ()
                ranks = {card: at for at, card in enumerate(cards)}
                offset = self.assembly.column((primitive, item), (Word, Record), lambda card, _: ranks[card])
                operands = (operands[0], Const(offset))
        if code := self._from_a_column(primitive, operands):
            return code
        if primitive not in _KERNEL:
            raise NotCompiled(f"the operation `{primitive.name.lower()}` has no compiled form")
        function = _KERNEL[primitive]
        return call(function, *map(value, operands[: function.__code__.co_argcount]))  # which leaves out the site

    def _from_a_column(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes | None:
        """What depends on one atom alone is worked out for each of them before play."""

        def column(atom: Operand, key: Hashable, of: Any, read: Callable[[Any], Value]) -> bytes:
            return w.load(self.value(atom), self.assembly.column((primitive, key), of, lambda one, _: read(one)))

        def unless(tag: int, code: bytes, otherwise: bytes) -> bytes:
            return w.branch(self.value(operands[0]) + w.const(tag) + w.BELOW, code, otherwise, w.VALUE_IF)

        means, is_member = primitive.function, primitive in (P.MEMBER, P.MARKS_AT)
        match primitive, operands:
            case P.AT | P.POSITION, [Const(value=dict(known)), atom, *_]:
                keys = (str, FormulaRule, ActionRule, Table)
                return self.call(lists.sound, column(atom, tuple(known.items()), keys, known.__getitem__))
            case P.ROW_MARKS | P.CELL_MARKS, [atom]:
                return column(atom, None, Row if primitive is P.ROW_MARKS else Record, means)
            case P.COLUMN, [row, Const(value=wanted), Const(value=site)]:
                return self.call(lists.sound, column(row, wanted, Record, lambda one: bool(means(one, wanted, site))))
            case _, [holder, Const(value=name)] if is_member and type(name) is str:
                code = column(holder, name, Record, lambda one: means(one, name))
                if primitive is P.MARKS_AT:
                    return unless(LIST, code, self.call(lists.marks_at, *map(self.value, operands)))
                if name in _PAIR_FIELDS:
                    return unless(PAIR, code, w.load(self.value(holder), WORD * _PAIR_FIELDS[name]))
                return code
            case _, [row, key] if is_member and (named := self.shapes.applied(key, P.COLUMN)):
                wanted, site = map(fixed, named[1:])
                return column(row, wanted, Record, lambda one: means(one, operators.column(one, wanted, site)))
        return None
