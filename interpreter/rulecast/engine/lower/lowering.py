"""One routine as it is being lowered: its builder, its cast, the names in scope, and its formulas.

Every call is written out, and a field that no step changes is a constant.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal, assert_never

from rulecast.base.names import fold
from rulecast.base.problems import Place
from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import NOTHING, Builder, Watch
from rulecast.engine.lower.cast import FixedCast, GeneralCast
from rulecast.engine.lower.facts import AS_GIVEN, FIGHTERS, ROUND, SIDE, Assumptions, Facts, given_constant, marks_of
from rulecast.engine.lower.folds import FoldLowering
from rulecast.engine.lower.ir import Apply, Const, Event, Operand
from rulecast.engine.lower.operations import Operations, operands_needed
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Constant, Field, FormulaRule, Row
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Entry, Map, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

_SIMPLE = (typed.Literal, typed.Local, typed.ConstantRead)
_OF_THE_FIGHT = {Op.FIGHT_ROUND: ROUND, Op.FIGHTERS: FIGHTERS, Op.SIDE: SIDE}


class Lowering:
    """With `assumptions`, the routine is general: it serves any scene that keeps them."""

    def __init__(
        self, facts: Facts, watch: int, assumptions: Assumptions | None = None, *, for_odds: bool = False
    ) -> None:
        self.scene, self.program = scene, program = facts.scene, facts.scene.program
        self.builder = builder = Builder(watch, for_odds=for_odds)
        self.cast = GeneralCast(builder, facts, assumptions) if assumptions else FixedCast(builder, facts)
        self.operations = Operations(builder, program)
        self.round = self.cast.fact(ROUND)

        given = [*facts.questions, *(one.body for _, one in scene.rules if isinstance(one, FormulaRule))]
        self.needs_kinds = program.needs_kinds or typed.needs_kinds(code.root for code in given)
        self._flows = [*scene.flows, *(flow for code in facts.questions for flow in code.flows)]
        self.shows_key_order = (
            not for_odds
            or bool(scene.rules)
            or program.shows_key_order
            or any(typed.shows_key_order(part) for code in facts.questions for part in typed.walk(code.root))
        )

        self.locals: dict[str, Operand] = {}
        self.calls: tuple[FormulaRule | ActionRule, ...] = ()
        self.under_way: tuple[typed.Step, ...] = ()  # the `once` steps that are open
        self.characters_held: tuple[Operand, ...] = ()  # by the inputs, results and names that are in scope
        self.unset: dict[Operand, Field] = {}  # results with no default
        self.given_inputs: dict[Operand, str] = {}
        self.fields_set: set[Field] = set()

        self.repeats = False  # the routine runs again on what it leaves
        self.deciders: Collection[Value] | Literal["all"] = ()  # whose choices are not simply the usual ones
        self.on_set: Callable[[Operand, Field], None] | None = None  # told whose field a step sets
        # Gives the option that is taken in place of the usual: from the step, the chooser, the options and the usual.
        self.tactics: Callable[[typed.Choose, Operand, Operand, Callable[[], Operand]], Operand] | None = None

    @contextmanager
    def calling(self, rule: FormulaRule | ActionRule, place: Place) -> Iterator[None]:
        """The names that it binds, and the characters that it brings in, end with it."""
        # The checker has ruled out cycles, except through a rule that was given as a value.
        if rule in self.calls:
            chain = " -> ".join(one.name for one in [*self.calls[self.calls.index(rule) :], rule])
            message = f"this goes round in a circle: {chain}"
            raise place.error("cycle", message, "give a rule that does not lead back here")
        outer = self.calls, self.locals, self.characters_held, self.cast.present
        self.calls += (rule,)
        try:
            yield
        finally:
            self.calls, self.locals, self.characters_held, self.cast.present = outer

    def holding(self, type: t.Type, operand: Operand) -> None:
        if t.innermost(type) is t.CHARACTER:
            self.characters_held += (operand,)

    def bind(self, key: str, value: Operand, type: t.Type) -> None:
        self.locals[key] = value
        self.holding(type, value)

    def local(self, key: str) -> Operand:
        operand = self.locals[key]
        if operand in self.unset:
            return self.builder.attempt(P.WAS_SET, self.builder.read(operand), Const(self.unset[operand]))
        return self.builder.read(operand)

    def field(self, who: Operand, field: Field) -> Operand:
        """Without what effects add to it. If it is derived or can change, `who` must come from `cast.whoever`."""
        if self.builder.watch:
            self.builder.rests_on(field.notes.marks)
            self.builder.rests_on(self.cast.fact(marks_of(field), who))
        return self.call(field.derived, [who]) if field.derived else self.cast.stored(who, field)

    def candidates(self, type: t.Type) -> list[Value]:
        assert isinstance(type, t.RuleType)
        sources = list(type.sources(self._flows))
        own = (member for source in sources for member in source.members)
        given = (rule for at, rule in self.scene.rules if at in sources)
        return self.cast.in_reach(list(dict.fromkeys([*own, *given])))

    def within_bounds(self, value: Operand, field: Field, site: Site) -> Operand:
        if field.low is None and field.high is None:
            return value
        return self.builder.attempt(P.WITHIN, value, Const(field), Const(site))

    def call(self, formula: FormulaRule, arguments: list[Operand]) -> Operand:
        b = self.builder
        with self.calling(formula, formula.scalar.place):
            self.locals = {one.key: value for one, value in zip(formula.takes, arguments, strict=True)}
            b.rests_on(formula.notes.marks)
            b.observe(Event.CALL, formula)
            result = self.code(formula.body)
            result = b.hold(result if formula.returns is t.POOL else b.storable(result, formula.body.root.type))
            self.calls = self.calls[:-1]  # its wording may call it
            self.trace_wording(formula.reads)
            b.observe(Event.RETURN, formula)
            return result

    def code(self, code: Code, part: Expr | None = None) -> Operand:
        self.builder.rests_on(code.marks)
        return _FormulaLowering(self, code).value(part or code.root)

    def quietly(self, code: Code) -> Operand:
        """Narration: no result rests on what it reads."""
        return self.builder.at_most(Watch.NOTHING, self.code, code)

    def trace_wording(self, reads: Code | None) -> None:
        """Work out an author's wording, with a term for each of its parts."""
        b = self.builder
        if reads and b.watch == Watch.TRACE and not b.narrating:
            b.narrating = True
            try:
                self.code(reads)
            finally:
                b.narrating = False
            b.observe(Event.READS)


class _FormulaLowering:
    def __init__(self, lowering: Lowering, code: Code) -> None:
        self._lowering, self._code = lowering, code
        self._b, self._cast = lowering.builder, lowering.cast
        self._scene, self._program = lowering.scene, lowering.program

    def value(self, expr: Expr) -> Operand:
        b = self._b
        if b.watch != Watch.TRACE:
            return self._worked_out(expr)
        b.depth += 1
        value = self._worked_out(expr)
        b.depth -= 1
        b.observe(Event.TERM, (self._code, expr), value)
        return value

    def _values(self, exprs: Iterable[Expr]) -> list[Operand]:
        """Left to right. Each is finished before later dice are drawn, so exact odds can forget its dice."""
        b, operands = self._b, list[Operand]()
        for expr in exprs:
            if operands and type(operands[-1]) is Apply and type(expr) not in _SIMPLE:
                operands[-1] = b.hold(operands[-1])
            operands.append(self.value(expr))
        if operands[1:] and operands[0].reads and type(last := operands[-1]) is Apply and b.reads_new_dice(last):
            operands[-1] = b.hold(last)
        return operands

    def _worked_out(self, expr: Expr) -> Operand:
        if isinstance(expr, typed.Literal):
            return Const(expr.value)
        lowering, site = self._lowering, Site(self._code, expr)
        self._b.grow(site)
        match expr:
            case typed.Local():
                value = lowering.local(expr.key)
                if value in lowering.given_inputs:
                    self._scene.read.add((None, lowering.given_inputs[value]))
                return value
            case typed.Operation():
                return self._operation(expr, self._values(operands_needed(expr)), site)
            case typed.FieldRead():
                return self._field_read(expr, site)
            case typed.Member():
                return self._member(expr, site)
            case typed.Conditional():
                then, otherwise = partial(self._taken, expr, expr.then), partial(self._taken, expr, expr.otherwise)
                return self._b.choose(self.value(expr.test), then, otherwise, pool=expr.type is t.POOL)
            case typed.DiceRoll():
                return self._roll(expr, site)
            case typed.Invoke():
                return self._invoke(expr, site)
            case typed.ConstantRead():
                return self._constant(expr.constant)
            case typed.Lookup():
                return self._lookup(expr, site)
            case typed.Fold():
                return FoldLowering(lowering.operations, self.value, lowering.locals, expr, site).lowered()
        assert_never(expr)

    def _operation(self, expr: typed.Operation, operands: list[Operand], site: Site) -> Operand:
        if expr.operator not in _OF_THE_FIGHT:
            return self._lowering.operations.lowered(expr, operands, site)
        fact = _OF_THE_FIGHT[expr.operator]
        return self._lowering.round if fact is ROUND else self._cast.fact(fact, *map(self._b.hold, operands))

    def _field_read(self, expr: typed.FieldRead, site: Site) -> Operand:
        b, field, dormant = self._b, expr.field, self._program.dormant
        who = b.hold(self.value(expr.of))

        def read(one: Field) -> Operand:
            if type(who) is not Const and (one.derived or one.name in self._program.changing):
                return self._cast.whoever(who, partial(self._lowering.field, field=one), site)
            return self._lowering.field(who, one)

        if field.effect in dormant:
            return Const(field.default)
        if field.effect or field.lists_effects:
            return b.at_most(Watch.MARKS, read, field)
        total, is_whole = read(field), field.type is t.INT
        for addend in field.adds:
            if addend.effect not in dormant:
                amount = b.hold(b.at_most(Watch.MARKS, read, addend))
                b.observe(Event.ADDED, addend, amount)
                total = arithmetic.calculate(b, Op.ADD, (total, is_whole), (amount, is_whole), site)
        return total

    def _constant(self, constant: Constant) -> Operand:
        if constant.name in self._scene.constants:
            self._scene.read.add((None, fold(constant.name)))
            return self._cast.fact(given_constant(constant.name, constant.type))
        self._b.rests_on(constant.notes.marks)
        return Const(constant.value)

    def _taken(self, choice: Expr, branch: Expr) -> Operand:
        value = self.value(branch)
        return value if choice.type is t.POOL else self._b.storable(value, branch.type)

    def _member(self, expr: typed.Member, site: Site) -> Operand:
        b, scene, holder = self._b, self._scene, expr.of.type
        record = b.hold(self.value(expr.of))
        if scene.changed and isinstance(holder, t.Catalog):
            entries = [record.value] if isinstance(record, Const) else scene.changed
            scene.read |= {(None, f"{one.type}.{one.name}.{expr.field.name}") for one in entries if type(one) is Entry}
            record = b.hold(self._cast.fact(AS_GIVEN, record))
        name: Operand = Const(expr.field.name)
        if isinstance(holder, t.RecordType) and holder.loose:
            name = b.attempt(P.COLUMN, record, Const(expr.field), Const(site))
        b.rests_on(expr.field.notes.marks)
        b.rests_on(holder.notes.marks if isinstance(holder, t.Catalog) else ())
        b.rests_on(b.apply(P.MARKS_AT, record, name))
        return b.apply(P.MEMBER, record, name)

    def _roll(self, expr: typed.DiceRoll, site: Site) -> Operand:
        b, named_dice = self._b, self._program.dice
        size, die, *amounts = self._values(expr.children)
        rules = [
            b.listing(Const(rule.kind), Const(rule.comparison), amount)
            for rule, amount in zip(expr.rules, amounts, strict=True)
        ]
        if expr.die.type is self._program.die_type:
            name = b.hold(die)
            b.rests_on(b.apply(P.AT, Const({key: one.notes.marks for key, one in named_dice.items()}), name))
            die = b.apply(P.AT, Const({key: one.die for key, one in named_dice.items()}), name)
        dice = b.attempt(P.MAKE_DICE, size, die, b.listing(*rules), Const(site))
        return b.roll(b.apply(P.REMEMBERED, dice) if self._lowering.needs_kinds else dice, site)

    def _invoke(self, expr: typed.Invoke, site: Site) -> Operand:
        lowering = self._lowering
        which, *arguments = map(self._b.hold, self._values(expr.children))

        def call(formula: FormulaRule) -> Operand:
            pairs = zip(arguments, formula.takes, strict=True)
            return lowering.call(formula, [lowering.within_bounds(value, field, site) for value, field in pairs])

        if isinstance(which, Const):  # it leaves more of Python's stack for rules that call one another
            return call(which.value)
        options = partial(lowering.candidates, expr.formula.type)
        return self._b.select(which, options, call, site, pool=expr.type is t.POOL)

    def _lookup(self, expr: typed.Lookup, site: Site) -> Operand:
        b, purpose = self._b, self._b.purpose
        if isinstance(expr.table, typed.Literal):
            b.purpose = expr.table.value.notes.called(expr.table.value.name)
        table, roll, *rest = map(b.hold, self._values(expr.children))
        heading, b.purpose = rest[0] if rest else NOTHING, purpose
        if isinstance(by := expr.roll.type, t.Choice | t.Catalog):
            positions = Map({member: at for at, member in enumerate(by.members.values(), 1)})
            roll = b.attempt(P.ITEM, Const(positions), roll, Const(site))
        row = b.attempt(P.ROW, table, roll, Const(site))
        if any(isinstance(one, Row) for one in self._scene.changed):
            tables = [table.value] if isinstance(table, Const) else self._program.tables.values()
            self._scene.read |= {(None, f"{one.name}.") for one in tables}
            row = b.hold(self._cast.fact(AS_GIVEN, row))
        cell = b.attempt(P.CELL, table, row, heading, Const(site))
        b.rests_on(b.apply(P.ROW_MARKS, row))
        b.rests_on(b.apply(P.CELL_MARKS, cell))
        b.observe(Event.ROW, None, row)
        return cell
