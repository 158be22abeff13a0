"""Lowers operators, built-in functions and looks at pools."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, assert_never

from rulecast.base.problems import Source
from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import ONE, ZERO, Builder, Watch
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg, RollDice
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, MIRRORED, OF_SYMBOL, OP, ROUNDING_FUNCTIONS
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.pools import Symbol
from rulecast.language.semantics.primitives import OF_OPERATION, P, Primitive
from rulecast.source.nodes import Scalar

_NO_CODE = Code(Scalar(Source(""), 1, 1, ""), typed.Literal(0, 0, t.NONE, None))
_SIMPLE = (typed.Literal, typed.Local, typed.ConstantRead)
_NUMBERS = (t.INT, t.NUMBER)
_OWN_ORDER = {*MIRRORED, OP.COUNT, OP.KEEP, OP.REROLL}
_ON_NUMBERS = {OP.TOTAL, OP.DICE, OP.HIGHEST, OP.LOWEST, OP.RANKED, OP.SETS, OP.EACH_DIE}


def _term(expr: typed.Operation, operands: list[Operand], at: int) -> arithmetic.Term:
    return operands[at], expr.operands[at].type is t.INT


def _unless_empty(items: tuple[Value, ...]) -> tuple[Value, ...] | None:
    return items or None


class OperationLowering(Builder, ABC):
    def __init__(self, program: Program, watch: int) -> None:
        super().__init__(watch)
        self.program = program
        self._code = _NO_CODE
        self.counts: dict[Operand, tuple[Operand, list[Any]]] = {}
        self.ranked: dict[Operand, Reg] = {}  # lists that are a pool's faces, which can be turned over one by one
        self.read_once: set[Operand] = set()  # those of them that only one formula reads
        self.stand_ins: dict[Expr, Operand] = {}  # for positions in them
        self.locals: dict[str, Operand] = {}
        self.needs_kinds = program.needs_kinds
        self.purpose = ""  # what the dice being rolled are for
        self.unordered: set[Expr] = set()  # draws whose order nothing reads

    @abstractmethod
    def value(self, expr: Expr) -> Operand: ...

    def site(self, expr: Expr) -> Const:
        return Const(Site(self._code, expr))

    def values(self, exprs: Iterable[Expr]) -> list[Operand]:
        """Left to right. Each is finished before later dice are drawn, so exact odds can forget its dice."""
        operands: list[Operand] = []
        for expr in exprs:
            if operands and type(operands[-1]) is Apply and type(expr) not in _SIMPLE:
                operands[-1] = self.hold(operands[-1])
            unwatched = type(expr) is typed.Literal and self.watch != Watch.TRACE
            operands.append(Const(expr.value) if unwatched else self.value(expr))  # type: ignore[union-attr]
        if operands[1:] and operands[0].reads and type(last := operands[-1]) is Apply and self._reads_new_dice(last):
            operands[-1] = self.hold(last)
        return operands

    def storable(self, value: Operand, type: t.Type) -> Operand:
        """Only a register that is known to hold a pool may hold dice that have not been looked at."""
        return self.apply(P.PUT_AWAY, value) if type is t.POOL else value

    def _look(self, primitive: Primitive, *operands: Operand, pool: bool = False) -> Operand:
        """A look at a pool is an instruction of its own, for exact odds to recognise."""
        return self.hold(self.apply(primitive, *operands), pool=pool)

    def _count(self, pool: Operand, tests: list[Any]) -> Operand:
        """Counts that are added up become one, and the unused parts are dropped later."""
        each = [self.apply(P.LISTING, Const(weight), Const(sign), number) for weight, sign, number in tests]
        counted = self._look(P.COUNT, pool, *each)
        if isinstance(pool, Reg) and pool.pool:
            self.counts[counted] = (pool, tests)
        return counted

    def operation(self, expr: typed.Operation) -> Operand:
        name = expr.operator
        operands = [] if name in _OWN_ORDER else self.values(expr.operands)
        if name in _ON_NUMBERS:
            self.of_numbers(operands[0], expr.operands[0])
        match name:
            case OP.ADD | OP.SUBTRACT | OP.MULTIPLY | OP.DIVIDE | OP.REMAINDER:
                if operands[0] in self.counts and operands[1] in self.counts and name in (OP.ADD, OP.SUBTRACT):
                    (pool, tests), (other, more) = self.counts[operands[0]], self.counts[operands[1]]
                    if pool is other:
                        sign = 1 if name is OP.ADD else -1
                        return self._count(pool, tests + [(sign * weight, *test) for weight, *test in more])
                return arithmetic.calculate(
                    self, name, _term(expr, operands, 0), _term(expr, operands, 1), self.site(expr).value
                )
            case OP.TOTAL:
                return self._look(P.TOTAL, operands[0])
            case OP.POOL_SIZE:
                return self.pool_size(operands[0])
            case OP.EQUAL | OP.UNEQUAL | OP.BELOW | OP.AT_MOST | OP.ABOVE | OP.AT_LEAST:
                return self._comparison(expr)
            case OP.NOT | OP.ABS | OP.MIN | OP.MAX | OP.KEYS:
                return self.apply(OF_OPERATION[name], *operands)
            case OP.SIZE:
                return self.size(operands[0])
            case OP.DICE | OP.RANKED:
                faces = self.hold(self.apply(P.FACES, *operands))
                if self.for_odds and isinstance(pool := operands[0], Reg) and pool.pool:
                    self.ranked[faces] = pool
                return faces
            case OP.RANGE:
                return self.attempt(P.SPAN, *operands, self.site(expr))
            case OP.POSITION if expr in self.stand_ins:
                return self.stand_ins[expr]
            case OP.POSITION:
                items = self.hold(operands[0])
                offset = self.attempt(P.OFFSET, self.size(items), operands[1], self.site(expr))
                return (
                    self._look(P.NTH, self.ranked[items], offset)
                    if items in self.ranked
                    else self.apply(P.AT, items, offset)
                )
            case OP.WITHOUT | OP.DISCARD:
                is_many = name is OP.DISCARD and isinstance(expr.operands[1].type, t.ListType)
                return self.apply(
                    P.WITHOUT_EACH if is_many else P.WITHOUT,
                    operands[0],
                    self.storable(operands[1], expr.operands[1].type),
                )
            case OP.TO_DECK:
                return self.apply(P.ORDERED, operands[0], Const(expr.type))
            case OP.PICK:
                items = self.hold(operands[0])
                self.attempt(P.OF_SOMETHING, self.apply(P.CALL, Const(_unless_empty), items), self.site(expr))
                dice = self.apply(P.MAKE_DICE, ONE, self.apply(P.LENGTH, items), Const(()), self.site(expr))
                return self.apply(P.AT, items, self._any_offset(dice, expr))
            case OP.DRAW:
                return self._draw(expr, *map(self.hold, operands))
            case OP.SETS:
                return self._look(P.SETS, operands[0])
            case OP.EACH_DIE:
                self.attempt(P.OF_KNOWN_KINDS, self._look(P.KINDS, operands[0]), self.site(expr))
                return self.hold(self.apply(P.EACH_DIE, operands[0]))
            case OP.SYMBOL:
                assert isinstance(operands[1], Const)
                return self._look(P.SCORE, operands[0], Const(Symbol(operands[1].value)))
            case OP.NEGATE:
                return arithmetic.calculate(
                    self, OP.MULTIPLY, _term(expr, operands, 0), (Const(-1), True), self.site(expr).value
                )
            case OP.TO_INT | OP.FLOOR | OP.CEIL | OP.ROUND:
                if name is OP.TO_INT and self.watch and self.program.rounding_marks:
                    self.rests_on(self.apply(P.MARKS_IF_FRACTION, operands[0], Const(self.program.rounding_marks)))
                return arithmetic.rounded(
                    self, ROUNDING_FUNCTIONS.get(name, self.program.rounding), _term(expr, operands, 0)
                )
            case OP.CLAMP:
                return self.apply(P.HELD, *operands)
            case OP.PRESENT | OP.JOIN:
                return self.attempt(OF_OPERATION[name], *operands, self.site(expr))
            case OP.IN:
                if t.hides_differences(expr.operands[1].type):
                    return self.apply(P.AMONG, *operands)
                return self.apply(P.CONTAINS, operands[1], operands[0])
            case OP.DIFFERENCE:
                of_maps = t.hides_differences(expr.operands[1].type)
                return self.apply(P.DIFFERENCE_OF_MAPS if of_maps else P.DIFFERENCE, *operands)
            case OP.ITEM:
                mapping, key = map(self.hold, operands)
                value = self.attempt(P.ITEM, mapping, key, self.site(expr))
                self.rests_on(self.apply(P.MARKS_AT, mapping, key) if self.watch else ())
                return value
            case OP.LIST:
                return self.apply(P.LISTING, *map(self.storable, operands, [one.type for one in expr.operands]))
            case OP.TEMPLATE:
                return self.attempt(P.TEXT, self.apply(P.LISTING, *operands), self.site(expr))
            case OP.COUNT | OP.KEEP | OP.REROLL:
                return self._tested(expr)
            case OP.HIGHEST | OP.LOWEST:
                how_many = self.attempt(P.NOT_NEGATIVE, operands[1], self.site(expr))
                return self._look(OF_OPERATION[name], operands[0], how_many)
            case OP.POOL_OF:
                joined = self._look(P.POOL, *operands, pool=True)
                sizes = [one.size if isinstance(one, Reg) else None for one in operands]
                if isinstance(joined, Reg) and None not in sizes:
                    joined.size = sum(filter(None, sizes))
                self.attempt(P.FEW_ENOUGH, self.pool_size(joined), self.site(expr))
                return joined
        assert_never(name)

    def size(self, items: Operand) -> Operand:
        return self.pool_size(self.ranked[items]) if items in self.ranked else self.apply(P.LENGTH, items)

    def pool_size(self, pool: Operand) -> Operand:
        return Const(pool.size) if isinstance(pool, Reg) and pool.size is not None else self._look(P.POOL_SIZE, pool)

    def of_numbers(self, pool: Operand, expr: Expr) -> None:
        if self.program.dice and not (isinstance(expr, typed.Roll) and expr.die.type is not self.program.die_type):
            self.attempt(P.OF_NUMBERS, self._look(P.KINDS, pool), self.site(expr))

    def roll(self, dice: Operand, expr: Expr) -> Reg:
        self.emit(RollDice(pool := Reg(pool=True), dice, Site(self._code, expr), self.purpose))
        if isinstance(dice, Const) and not dice.value.explode:
            pool.size = dice.value.size - sum(dice.value.dropped(dice.value.size))
        return pool

    def _any_offset(self, dice: Operand, expr: Expr) -> Operand:
        return self.hold(self.apply(P.SUBTRACT, self._look(P.TOTAL, self.roll(dice, expr)), ONE))

    def _hand(self, deck: Operand, size: Operand, expr: Expr) -> Reg:
        self.emit(RollDice(hand := Reg(), self.apply(P.HAND, deck, size), Site(self._code, expr), self.purpose))
        return hand

    def _draw(self, expr: typed.Operation, deck: Operand, count: Operand | None = None) -> Operand:
        wanted = self.attempt(P.ENOUGH_CARDS, self.apply(P.LENGTH, deck), count or ONE, self.site(expr))
        if expr in self.unordered and count:
            return self._hand(deck, wanted, expr)

        def one_of(cards: Operand) -> tuple[Operand, Operand]:
            """With those that are left."""
            if self.for_odds:
                card = self.hold(self.apply(P.AT, self._hand(cards, ONE, expr), ZERO))
                return card, self.apply(P.WITHOUT_AT, cards, self.apply(P.CALL, Const(tuple.index), cards, card))
            at = self._any_offset(self.apply(P.ONE_CARD, cards), expr)
            return self.apply(P.AT, cards, at), self.apply(P.WITHOUT_AT, cards, at)

        if count is None:
            return self.hold(one_of(deck)[0])
        hand, rest = self.variable(Const(())), self.variable(deck)

        def draw_one() -> None:
            card, left = one_of(rest)
            self.assign(hand, self.apply(P.ADD, hand, self.apply(P.LISTING, card)))
            self.assign(rest, left)

        self.loop(lambda: self.apply(P.BELOW, self.apply(P.LENGTH, hand), wanted), draw_one, self._code.place(expr))
        return self.hold(hand)

    def _tested(self, expr: typed.Operation) -> Operand:
        written = sorted(expr.operands[::2], key=lambda one: one.start)
        found = dict(zip(written, self.values(written), strict=True))
        pool, tests = found[expr.operands[0]], [(sign, self.hold(found[one])) for sign, one in typed.die_tests(expr)]
        if tests[0][0] != OF_SYMBOL:
            self.of_numbers(pool, expr.operands[0])
        if expr.operator is OP.COUNT and len(tests) == 1 and tests[0][0] in MIRRORED:
            return self._count(pool, [(1, *tests[0])])
        if tests[-1][0] == AT_MOST_DICE:
            tests[-1] = AT_MOST_DICE, self.attempt(P.NOT_NEGATIVE, tests[-1][1], self.site(expr))
        test = self.hold(self.apply(P.DIE_TEST, *(part for sign, one in tests for part in (Const(sign), one))))
        if expr.operator is not OP.REROLL:
            return (
                self._look(P.SCORE, pool, test)
                if expr.operator is OP.COUNT
                else self._look(P.KEEP, pool, test, pool=True)
            )
        self.attempt(P.OF_KNOWN_KINDS, self._look(P.KINDS, pool), self.site(expr))
        return self._look(P.REROLLED, pool, test, self.roll(self._look(P.TO_REROLL, pool, test), expr), pool=True)

    def _comparison(self, expr: typed.Operation) -> Operand:
        sides, name = list(expr.operands), expr.operator
        if sides[0].type not in _NUMBERS or sides[1].type not in _NUMBERS:
            if sides[1].type is not t.NONE and all(t.hides_differences(one.type) for one in sides):
                same = self.apply(P.SAME, *self.values(sides))
                return same if name is OP.EQUAL else self.apply(P.NOT, same)
            return self.apply(OF_OPERATION[name], *self.values(sides))
        for at, side in enumerate(sides):
            if isinstance(side, typed.Operation) and side.operator is OP.TOTAL:
                sides[at] = side.operands[0]
                operands, sign = self.values(sides), MIRRORED[name] if at else name
                self.of_numbers(operands[at], sides[at])
                return self._look(P.TOTAL_IS, operands[at], Const(sign), self.hold(operands[1 - at]))
        left, right = self.values(sides)
        return arithmetic.compare(self, name, (left, sides[0].type is t.INT), (right, sides[1].type is t.INT))
