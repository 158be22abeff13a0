"""Writes the code that works out an operand. Most primitives are a call of the kernel's function of the same name."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from rulecast.engine.lower.facts import Fact
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg
from rulecast.engine.native import binary as w
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.image import are_marks
from rulecast.engine.native.kernel import dice, lists, machine, numbers
from rulecast.engine.native.kernel.machine import LARGEST_BITS, LIST, NONE, PAIR, WORD, Attribute
from rulecast.engine.native.shapes import Shapes, fixed, items_of, listed
from rulecast.engine.native.translate import Assembly, Function, KernelFunction
from rulecast.language.model import types as t
from rulecast.language.model.operations import AT_MOST_DICE, OF_SYMBOL
from rulecast.language.model.program import DIE, SET, ActionRule, FormulaRule, Row, Table
from rulecast.language.model.values import NamedDie, Record, Value, Word
from rulecast.language.semantics import operators
from rulecast.language.semantics.pools import DieTest, Symbol
from rulecast.language.semantics.primitives import P, Primitive

_WIDEST = 59  # bits of a number that is still being worked out; the tags lie above
_SMALL_STEP = 1024  # no trial lasts long enough for steps this small to use up the room above LARGEST
_SIGNS = numbers.SIGNS | {"in": dice.IN, "not in": dice.NOT_IN}
_COMPARISONS = {P.BELOW: w.BELOW, P.AT_MOST: w.AT_MOST, P.ABOVE: w.ABOVE, P.AT_LEAST: w.AT_LEAST}
_ORDERS = {"<": w.BELOW, "<=": w.AT_MOST, ">": w.ABOVE, ">=": w.AT_LEAST, "==": w.EQUAL, "!=": w.UNEQUAL}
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
}
_PAIR_FIELDS = {name: at for type in (SET, DIE) for at, name in enumerate(type.fields)}


@dataclass
class Constants:
    """What all the routines of a module share."""

    assembly: Assembly = field(default_factory=Assembly)
    values: list[Value] = field(default_factory=list)  # one for each global
    _globals: dict[object, int] = field(default_factory=dict)
    columns: dict[Hashable, Attribute] = field(default_factory=dict)

    def code(self, value: Value) -> bytes:
        if value is None or isinstance(value, int):
            is_long = value is not None and abs(value) > machine.LARGEST
            return w.UNREACHABLE if is_long else w.const(NONE if value is None else value)
        if type(value) is tuple and not value:
            return w.const(LIST)
        key = (type(value), value) if isinstance(value, str) or are_marks(value) else id(value)
        if key not in self._globals:
            self._globals[key] = len(self.values)
            self.values.append(value)
        return w.get_global(self._globals[key])

    def offset(self, key: Hashable, of: Any, read: Callable[[Any, Any], Value]) -> int:
        """Of the column that holds this for every atom. Equal keys stand for the same."""
        return self.assembly.column(self.columns.setdefault(key, Attribute(of, read)))

    def fact_offset(self, fact: Fact) -> int:
        return self.offset(fact, fact.subjects, lambda subject, facts: facts.read(subject, fact))

    def symbol_offset(self, name: str) -> int:
        return self.offset(Symbol(name), NamedDie, lambda die, _: tuple(face.count(name) for face in die.symbols))


class Operands:
    def __init__(self, constants: Constants, function: Function, shapes: Shapes) -> None:
        self.constants, self.function, self.shapes = constants, function, shapes
        self.call = function.call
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
            return w.get(self.local(operand)), self.bits.get(operand, LARGEST_BITS)
        if isinstance(operand, Const):
            bits = operand.value.bit_length() if isinstance(operand.value, int) else LARGEST_BITS
            return self.constants.code(operand.value), min(bits, LARGEST_BITS)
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

    def listing(self, items: list[bytes]) -> bytes:
        made = self.function.local()
        code = self.call(machine.allocate, w.const(len(items))) + w.put(made)
        return code + b"".join(w.store(w.get(made), one, WORD * at) for at, one in enumerate(items)) + w.get(made)

    def compared(self, left: Operand, order: bytes, right: Operand) -> bytes:
        is_plain = [self.shapes.is_plain(one) or one in self.shapes.summed for one in (left, right)]
        if all(is_plain) or (any(is_plain) and order in (w.EQUAL, w.UNEQUAL)):
            return self.value(left, _WIDEST) + self.value(right, _WIDEST) + order
        if order in (w.EQUAL, w.UNEQUAL):
            return self.call(lists.same, self.value(left), self.value(right)) + w.IS_ZERO * (order == w.UNEQUAL)
        return self.call(numbers.compare, self.value(left), self.value(right)) + w.const(0) + order

    def _applied(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes:
        value, call = self.value, self.call
        match primitive:
            case P.FACT:
                return w.load(value(operands[1]), self.constants.fact_offset(fixed(operands[2])))
            case P.BELOW | P.AT_MOST | P.ABOVE | P.AT_LEAST:
                return self.compared(operands[0], _COMPARISONS[primitive], operands[1])
            case P.EQUAL | P.UNEQUAL:
                return self.compared(operands[0], w.EQUAL if primitive is P.EQUAL else w.UNEQUAL, operands[1])
            case P.NOT:
                return value(operands[0]) + w.IS_ZERO
            case P.AND | P.OR:
                return value(operands[0]) + value(operands[1]) + (w.AND if primitive is P.AND else w.OR)
            case P.MIN | P.MAX:
                is_plain = all(map(self.shapes.is_plain, operands))
                if is_plain:
                    pick = numbers.lesser if primitive is P.MIN else numbers.greater
                    return reduce(lambda *two: call(pick, *two), map(value, operands))
                return reduce(lambda *two: call(numbers.best, w.const(primitive is P.MAX), *two), map(value, operands))
            case P.SIZED | P.KINDS:  # the first is checked as every number is; the second is looked at later
                return value(operands[0])
            case P.WITHIN:
                bounds = map(self.constants.code, (fixed(operands[1]).low, fixed(operands[1]).high))
                return call(numbers.within, value(operands[0]), *bounds)
            case P.LISTING:
                return self.listing(list(map(value, operands)))
            case P.ADD | P.JOIN:
                if (items := items_of(operands[1])) is None or len(items) > 1:
                    return call(lists.join, value(operands[0]), value(operands[1]))
                return call(
                    lists.short, reduce(lambda *two: call(machine.appended, *two), map(value, [operands[0], *items]))
                )
            case P.CONTAINS if (
                (items := items_of(operands[0])) and len(items) < 8 and self.shapes.is_plain(operands[1])
            ):
                wanted = self.function.local()
                tests = [value(one) + w.get(wanted) + w.EQUAL for one in items]
                return value(operands[1]) + w.put(wanted) + b"".join(tests) + w.OR * (len(tests) - 1)
            case P.POOL:
                return reduce(lambda *two: call(dice.joined, *two), map(value, operands))
            case P.TOTAL_IS:
                return self.compared(Apply(P.TOTAL, operands[:1]), _ORDERS[fixed(operands[1])], operands[2])
            case P.COUNT:
                tests = [
                    call(dice.count_passing, value(operands[0]), w.const(_SIGNS[fixed(sign)]), value(number))
                    + value(weight)
                    + w.MULTIPLY
                    for weight, sign, number in map(listed, operands[1:])
                ]
                return b"".join(tests) + w.ADD * (len(tests) - 1)
            case P.DIE_TEST:
                pairs = list(zip(map(fixed, operands[::2]), operands[1::2], strict=True))
                symbol, most = (dict(pairs).get(sign, Const(None)) for sign in (OF_SYMBOL, AT_MOST_DICE))
                tests = [code for sign, one in pairs if sign in _SIGNS for code in (w.const(_SIGNS[sign]), value(one))]
                return self.listing([value(most), value(Const(self._symbol(fixed(symbol)))), *tests])
            case P.SCORE | P.KEEP | P.TO_REROLL | P.REROLLED if isinstance(test := operands[1], Const):
                if isinstance(test.value, Symbol):
                    return call(dice.count_symbol, value(operands[0]), w.const(self._symbol(test.value.name) or 0))
                operands = (operands[0], Const(self._die_test(test.value)), *operands[2:])
            case P.ORDERED:
                item = fixed(operands[1]).item
                cards = list(item.members.values()) if isinstance(item, t.Choice | t.Catalog) else []
                ranks = {card: at for at, card in enumerate(cards)}
                offset = self.constants.offset(("rank", item), (Word, Record), lambda card, _: ranks[card])
                return call(lists.ordered, value(operands[0]), w.const(offset))
        if code := self._from_column(primitive, operands):
            return code
        if primitive not in _KERNEL:
            raise NotCompiled(f"the operation `{primitive.name.lower()}` has no compiled form")
        function = _KERNEL[primitive]
        if primitive is P.FIRST_UNUSED:
            operands = (operands[0], *operands[2:])
        return call(function, *map(value, operands[: function.__code__.co_argcount]))  # which leaves out the site

    def _symbol(self, name: str | None) -> int | None:
        return self.constants.symbol_offset(name) if name else None

    def _die_test(self, test: DieTest) -> tuple[Value, ...]:
        tests = [word for sign, other in test.tests for word in (_SIGNS[sign], other)]
        return test.most, self._symbol(test.symbol and test.symbol.name), *tests

    def _from_column(self, primitive: Primitive, operands: tuple[Operand, ...]) -> bytes | None:
        """What depends on one atom alone is worked out for each of them before play."""

        def column(atom: Operand, key: Hashable, of: Any, read: Callable[[Any, Any], Value]) -> bytes:
            return w.load(self.value(atom), self.constants.offset((primitive, key), of, read))

        def keyed(mapping: dict[Any, Value], atom: Operand) -> bytes:
            return column(
                atom, tuple(mapping.items()), (str, FormulaRule, ActionRule, Table), lambda one, _: mapping[one]
            )

        match primitive:
            case P.AT if isinstance(operands[0], Const) and isinstance(operands[0].value, dict):
                return keyed(operands[0].value, operands[1])
            case P.POSITION:
                return self.call(lists.sound, keyed(fixed(operands[0]), operands[1]))
            case P.ROW_MARKS | P.CELL_MARKS:
                return column(
                    operands[0],
                    None,
                    Row if primitive is P.ROW_MARKS else Record,
                    lambda one, _: primitive.function(one),
                )
            case P.COLUMN:
                wanted, site = map(fixed, operands[1:])
                return self.call(
                    lists.sound,
                    column(operands[0], wanted, Record, lambda one, _: bool(operators.column(one, wanted, site))),
                )
            case P.MEMBER | P.MARKS_AT:
                return self._member(primitive, operands[0], operands[1], column)
        return None

    def _member(
        self, primitive: Primitive, holder: Operand, key: Operand, column: Callable[..., bytes]
    ) -> bytes | None:
        named = self.shapes.defined(key)
        if isinstance(named, Apply) and named.primitive is P.COLUMN:
            wanted, site = map(fixed, named.operands[1:])
            return column(
                holder, wanted, Record, lambda one, _: primitive.function(one, operators.column(one, wanted, site))
            )
        if not (isinstance(key, Const) and type(name := key.value) is str):
            return None
        code = column(holder, name, Record, lambda one, _: primitive.function(one, name))
        if primitive is P.MARKS_AT:
            otherwise = self.call(lists.marks_at, self.value(holder), self.value(key))
            return w.branch(self.value(holder) + w.const(LIST) + w.BELOW, code, otherwise, w.VALUE_IF)
        if name in _PAIR_FIELDS:
            own = w.load(self.value(holder), WORD * _PAIR_FIELDS[name])
            return w.branch(self.value(holder) + w.const(PAIR) + w.BELOW, code, own, w.VALUE_IF)
        return code
