"""Lowers operators, built-in functions and looks at pools, once their operands are worked out."""

from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import ONE, ZERO, Builder
from rulecast.engine.lower.ir import Const, Operand, Reg, RollDice, WeightedTest
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, MIRRORED, OF_SYMBOL, ROUNDING_FUNCTIONS, Op
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Map
from rulecast.language.semantics.definitions import DEFINITIONS, primitive_of
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.pools import Symbol
from rulecast.language.semantics.primitives import LOOKS, P, Primitive

_NUMBERS = (t.INT, t.NUMBER)
_TESTS_OF_DICE = (Op.COUNT, Op.KEEP, Op.REROLL)
_ON_NUMBERS = {Op.TOTAL, Op.DICE, Op.HIGHEST, Op.LOWEST, Op.RANKED, Op.SETS, Op.EACH_DIE}


def operands_needed(expr: typed.Operation) -> list[Expr]:
    """In the order in which they were written. Dice whose sum is compared are not added up first."""
    if expr.operator in _TESTS_OF_DICE:
        return sorted(expr.operands[::2], key=lambda one: one.start)
    operands = list(expr.operands)
    if (at := _compared_sum(expr)) is not None:
        operands[at] = operands[at].children[0]
    return operands


def _compares_numbers(expr: typed.Operation) -> bool:
    return expr.operator in MIRRORED and expr.operands[0].type in _NUMBERS and expr.operands[1].type in _NUMBERS


def _compared_sum(expr: typed.Operation) -> int | None:
    for at, side in enumerate(expr.operands if _compares_numbers(expr) else ()):
        if typed.operator_of(side) is Op.TOTAL:
            return at
    return None


def _term(expr: typed.Operation, operands: list[Operand], at: int) -> arithmetic.Term:
    return operands[at], expr.operands[at].type is t.INT


class Operations:
    """It notes where lists and counts came from, so that exact odds can look at a pool no more than they must."""

    def __init__(self, builder: Builder, program: Program) -> None:
        self.builder = builder
        self._program = program
        self.read_once: set[Operand] = set()  # lists of a pool's faces that only one formula reads
        self.stand_ins: dict[Expr, Operand] = {}  # for positions in them
        self.unordered: set[Expr] = set()  # draws whose order nothing reads

    def lowered(self, expr: typed.Operation, operands: list[Operand], site: Site) -> Operand:
        """`operands` are the values of `operands_needed`."""
        b, name = self.builder, expr.operator
        if name in _ON_NUMBERS:
            self._of_numbers(operands[0], Site(site.code, expr.operands[0]))
        match name:
            case Op.ADD | Op.SUBTRACT | Op.MULTIPLY | Op.DIVIDE | Op.REMAINDER:
                ours, theirs = operands[0].counted, operands[1].counted
                if ours and theirs and ours[0] is theirs[0] and name in (Op.ADD, Op.SUBTRACT):
                    sign = 1 if name is Op.ADD else -1
                    return self._count(ours[0], ours[1] + [(sign * weight, how, to) for weight, how, to in theirs[1]])
                return arithmetic.calculate(b, name, _term(expr, operands, 0), _term(expr, operands, 1), site)
            case Op.EQUAL | Op.UNEQUAL | Op.BELOW | Op.AT_MOST | Op.ABOVE | Op.AT_LEAST:
                return self._comparison(expr, operands, site)
            case Op.NEGATE:
                return arithmetic.calculate(b, Op.MULTIPLY, _term(expr, operands, 0), (Const(-1), True), site)
            case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND:
                if name is Op.TO_INT and self._program.rounding_marks:
                    b.rests_on(b.apply(P.MARKS_IF_FRACTION, operands[0], Const(self._program.rounding_marks)))
                rounding = ROUNDING_FUNCTIONS.get(name, self._program.rounding)
                return arithmetic.rounded(b, rounding, _term(expr, operands, 0))
            case Op.POOL_SIZE:
                return self._pool_size(operands[0])
            case Op.SIZE:
                return self._size(operands[0])
            case Op.DICE | Op.RANKED:
                faces = b.hold(b.apply(P.FACES, *operands))
                if b.for_odds and isinstance(pool := operands[0], Reg) and pool.pool:
                    faces.faces_of = pool
                return faces
            case Op.POSITION if expr in self.stand_ins:
                return self.stand_ins[expr]
            case Op.POSITION:
                items = b.hold(operands[0])
                offset = b.attempt(P.OFFSET, self._size(items), operands[1], Const(site))
                return b.look(P.NTH, items.faces_of, offset) if items.faces_of else b.apply(P.AT, items, offset)
            case Op.WITHOUT | Op.DISCARD:
                is_many = name is Op.DISCARD and isinstance(expr.operands[1].type, t.ListType)
                unwanted = b.storable(operands[1], expr.operands[1].type)
                return b.apply(P.WITHOUT_EACH if is_many else P.WITHOUT, operands[0], unwanted)
            case Op.TO_DECK:
                return b.apply(P.ORDERED, operands[0], Const(expr.type))
            case Op.PICK:
                items = b.hold(operands[0])
                b.attempt(P.NOT_EMPTY, items, Const(site))
                dice = b.apply(P.MAKE_DICE, ONE, b.apply(P.LENGTH, items), Const(()), Const(site))
                return b.apply(P.AT, items, self._any_offset(dice, site))
            case Op.DRAW:
                return self._draw(site, *map(b.hold, operands))
            case Op.EACH_DIE:
                b.attempt(P.OF_KNOWN_KINDS, b.look(P.KINDS, operands[0]), Const(site))
                return b.hold(b.apply(P.EACH_DIE, operands[0]))
            case Op.SYMBOL:
                assert isinstance(operands[1], Const)
                return b.look(P.SCORE, operands[0], Const(Symbol(operands[1].value)))
            case Op.IN if not t.hides_differences(expr.operands[1].type):
                return b.apply(P.CONTAINS, operands[1], operands[0])
            case Op.DIFFERENCE if t.hides_differences(expr.operands[1].type):
                return b.apply(P.DIFFERENCE_OF_MAPS, *operands)
            case Op.ITEM:
                mapping, key = map(b.hold, operands)
                value = b.attempt(P.ITEM, mapping, key, Const(site))
                b.rests_on(b.apply(P.MARKS_AT, mapping, key))
                return value
            case Op.LIST:
                return b.listing(*map(b.storable, operands, [one.type for one in expr.operands]))
            case Op.MAP:
                made: Operand = Const(Map())
                for key, value, item in zip(operands[::2], operands[1::2], expr.operands[1::2], strict=True):
                    made = b.attempt(P.WITH_ITEM, made, key, b.storable(value, item.type), Const(site))
                return made
            case Op.TEMPLATE:
                return b.attempt(P.TEXT, b.listing(*operands), Const(site))
            case Op.COUNT | Op.KEEP | Op.REROLL:
                return self._tested(expr, dict(zip(operands_needed(expr), operands, strict=True)), site)
            case Op.HIGHEST | Op.LOWEST:
                return b.look(primitive_of(name), operands[0], b.attempt(P.NOT_NEGATIVE, operands[1], Const(site)))
            case Op.POOL_OF:
                joined = b.look(P.POOL, *operands, pool=True)
                sizes = [one.size for one in operands]
                if isinstance(joined, Reg) and None not in sizes:
                    joined.size = sum(filter(None, sizes))
                b.attempt(P.FEW_ENOUGH, self._pool_size(joined), Const(site))
                return joined
        return self._as_defined(name, operands, site)

    def _as_defined(self, name: Op, operands: list[Operand], site: Site) -> Operand:
        means = DEFINITIONS[name].means
        assert means, name
        if not isinstance(means, Primitive):
            means, operands = P.CALL, [Const(means), *operands]
        if DEFINITIONS[name].may_fail:
            return self.builder.attempt(means, *operands, Const(site))
        return self.builder.look(means, *operands) if means in LOOKS else self.builder.apply(means, *operands)

    def _size(self, items: Operand) -> Operand:
        return self._pool_size(items.faces_of) if items.faces_of else self.builder.apply(P.LENGTH, items)

    def _pool_size(self, pool: Operand) -> Operand:
        return self.builder.look(P.POOL_SIZE, pool) if pool.size is None else Const(pool.size)

    def _of_numbers(self, pool: Operand, site: Site) -> None:
        expr, program = site.expr, self._program
        if program.dice and not (isinstance(expr, typed.DiceRoll) and expr.die.type is not program.die_type):
            self.builder.attempt(P.OF_NUMBERS, self.builder.look(P.KINDS, pool), Const(site))

    def _count(self, pool: Operand, tests: list[WeightedTest]) -> Operand:
        """Counts that are added up become one, and the unused parts are dropped later."""
        each = [self.builder.listing(Const(weight), Const(sign), number) for weight, sign, number in tests]
        total = self.builder.look(P.COUNT, pool, *each)
        if isinstance(pool, Reg) and pool.pool:
            total.counted = pool, tests
        return total

    def _any_offset(self, dice: Operand, site: Site) -> Operand:
        b = self.builder
        return b.hold(b.apply(P.SUBTRACT, b.look(P.TOTAL, b.roll(dice, site)), ONE))

    def _hand(self, deck: Operand, size: Operand, site: Site) -> Reg:
        self.builder.emit(RollDice(hand := Reg(), self.builder.apply(P.HAND, deck, size), site, self.builder.purpose))
        return hand

    def _draw(self, site: Site, deck: Operand, count: Operand | None = None) -> Operand:
        b = self.builder
        wanted = b.attempt(P.ENOUGH_CARDS, b.apply(P.LENGTH, deck), count or ONE, Const(site))
        if site.expr in self.unordered and count:
            return self._hand(deck, wanted, site)

        def one_of(cards: Operand) -> tuple[Operand, Operand]:
            """With those that are left."""
            if b.for_odds:
                card = b.hold(b.apply(P.AT, self._hand(cards, ONE, site), ZERO))
                return card, b.apply(P.WITHOUT_AT, cards, b.apply(P.CALL, Const(tuple.index), cards, card))
            at = self._any_offset(b.apply(P.ONE_CARD, cards), site)
            return b.apply(P.AT, cards, at), b.apply(P.WITHOUT_AT, cards, at)

        if count is None:
            return b.hold(one_of(deck)[0])
        hand, rest = b.variable(Const(())), b.variable(deck)

        def draw_one() -> None:
            card, left = one_of(rest)
            b.assign(hand, b.apply(P.ADD, hand, b.listing(card)))
            b.assign(rest, left)

        b.loop(lambda: b.apply(P.BELOW, b.apply(P.LENGTH, hand), wanted), draw_one, site.code.place(site.expr))
        return b.hold(hand)

    def _tested(self, expr: typed.Operation, found: dict[Expr, Operand], site: Site) -> Operand:
        b = self.builder
        pool, tests = found[expr.operands[0]], [(sign, b.hold(found[one])) for sign, one in typed.die_tests(expr)]
        if tests[0][0] != OF_SYMBOL:
            self._of_numbers(pool, Site(site.code, expr.operands[0]))
        if expr.operator is Op.COUNT and len(tests) == 1 and tests[0][0] in MIRRORED:
            return self._count(pool, [(1, *tests[0])])
        if tests[-1][0] == AT_MOST_DICE:
            tests[-1] = AT_MOST_DICE, b.attempt(P.NOT_NEGATIVE, tests[-1][1], Const(site))
        test = b.hold(b.apply(P.DIE_TEST, *(part for sign, one in tests for part in (Const(sign), one))))
        if expr.operator is Op.COUNT:
            return b.look(P.SCORE, pool, test)
        if expr.operator is Op.KEEP:
            return b.look(P.KEEP, pool, test, pool=True)
        b.attempt(P.OF_KNOWN_KINDS, b.look(P.KINDS, pool), Const(site))
        return b.look(P.REROLLED, pool, test, b.roll(b.look(P.TO_REROLL, pool, test), site), pool=True)

    def _comparison(self, expr: typed.Operation, operands: list[Operand], site: Site) -> Operand:
        b, name, sides = self.builder, expr.operator, expr.operands
        if (at := _compared_sum(expr)) is not None:
            self._of_numbers(operands[at], Site(site.code, sides[at].children[0]))
            return b.look(P.TOTAL_IS, operands[at], Const(MIRRORED[name] if at else name), b.hold(operands[1 - at]))
        if _compares_numbers(expr):
            return arithmetic.compare(b, name, _term(expr, operands, 0), _term(expr, operands, 1))
        if sides[1].type is not t.NONE and all(t.hides_differences(one.type) for one in sides):
            same = b.apply(P.SAME, *operands)
            return same if name is Op.EQUAL else b.apply(P.NOT, same)
        return b.apply(primitive_of(name), *operands)
