"""Writes the code that works out an operand. Most primitives are a call of the kernel's function of the same name."""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any

from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg
from rulecast.engine.native import binary as w
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.kernel import dice, lists, machine, numbers
from rulecast.engine.native.kernel.machine import LARGEST, LIST, PAIR, WORD
from rulecast.engine.native.shapes import Shapes, fixed, items_of
from rulecast.engine.native.translate import Assembly, Function, KernelFunction
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, FormulaRule, Row, Table
from rulecast.language.model.values import Record, Value, Word
from rulecast.language.semantics import operators
from rulecast.language.semantics.pools import DIE, SET
from rulecast.language.semantics.primitives import P, Primitive

_SMALL = 1024  # such a factor cannot wrap, and no trial has enough such steps to use up the room above LARGEST
_SIGNS = {"<": P.BELOW, "<=": P.AT_MOST, ">": P.ABOVE, ">=": P.AT_LEAST, "==": P.EQUAL, "!=": P.UNEQUAL}
_INSTRUCTIONS: dict[Primitive, bytes] = {
    primitive: getattr(w, primitive.name)
    for primitive in (*_SIGNS.values(), P.ADD, P.SUBTRACT, P.MULTIPLY, P.AND, P.OR)
} | {P.NOT: w.IS_ZERO}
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

    def local(self, register: Reg) -> int:
        if register not in self.locals:
            self.locals[register] = self.function.local()
        return self.locals[register]

    def value(self, operand: Operand) -> bytes:
        if isinstance(operand, Apply):
            return self._applied(operand.primitive, operand.operands)
        if isinstance(operand, Const):
            is_long = isinstance(operand.value, int) and abs(operand.value) > LARGEST
            return w.UNREACHABLE if is_long else self.assembly.constant(operand.value)
        return self.value(self.shapes.defined(operand)) if operand in self.shapes.dice else w.get(self.local(operand))

    def _arithmetic(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes:
        has_small = any(isinstance(one, Const) and abs(one.value) <= _SMALL for one in operands)
        if primitive is P.MULTIPLY and not has_small:
            return self.call(numbers.times, *map(self.value, operands))
        code = b"".join(map(self.value, operands)) + _INSTRUCTIONS[primitive]
        return code if has_small and primitive is not P.MULTIPLY else self.call(numbers.bounded, code)

    def _compared(self, comparison: Primitive, left: Operand, right: Operand) -> bytes:
        is_plain = [self.shapes.is_plain(one) or one in self.shapes.summed for one in (left, right)]
        is_equality = comparison in (P.EQUAL, P.UNEQUAL)
        if all(is_plain) or (any(is_plain) and is_equality):
            return self.value(left) + self.value(right) + _INSTRUCTIONS[comparison]
        if is_equality:
            return self.call(lists.same, self.value(left), self.value(right)) + w.IS_ZERO * (comparison is P.UNEQUAL)
        return self.call(numbers.compare, self.value(left), self.value(right)) + w.const(0) + _INSTRUCTIONS[comparison]

    def _folded(self, function: KernelFunction, operands: tuple[Operand, ...], *first: bytes) -> bytes:
        return reduce(lambda *two: self.call(function, *first, *two), map(self.value, operands))

    def _applied(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes:
        value, call = self.value, self.call
        match primitive:
            case P.BELOW | P.AT_MOST | P.ABOVE | P.AT_LEAST | P.EQUAL | P.UNEQUAL:
                return self._compared(primitive, *operands)
            case P.NOT | P.AND | P.OR:
                return b"".join(map(value, operands)) + _INSTRUCTIONS[primitive]
            case P.ADD | P.JOIN if primitive is P.JOIN or not self.shapes.is_plain(Apply(primitive, operands)):
                if (items := items_of(operands[1])) is None or len(items) > 1:
                    return call(lists.join, value(operands[0]), value(operands[1]))
                return call(lists.short, self._folded(machine.appended, (operands[0], *items)))
            case P.ADD | P.SUBTRACT | P.MULTIPLY:
                return self._arithmetic(primitive, operands)
            case P.TOTAL if operands[0] in self.shapes.summed:
                return value(operands[0])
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
