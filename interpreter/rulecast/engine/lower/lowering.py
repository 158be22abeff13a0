"""One routine as it is being lowered: who is in it, and its formulas.

Every call is written out, and a field that no step changes is a constant.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Literal, assert_never

from rulecast.base import limits
from rulecast.base.names import fold
from rulecast.base.problems import Place, Source
from rulecast.engine.lower import arithmetic, liveness
from rulecast.engine.lower.builder import NOTHING, Builder, Unreachable, Watch
from rulecast.engine.lower.folds import FoldLowering, each
from rulecast.engine.lower.ir import Apply, Const, Event, Observe, Operand, Reg, Routine
from rulecast.engine.lower.operations import Operations, operands_needed
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Constant, Field, FormulaRule, Row
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import CharacterId, Entry, Map, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P
from rulecast.source.nodes import Scalar

_NO_CODE = typed.unchecked(Scalar(Source(""), 1, 1, ""))
_SIMPLE = (typed.Literal, typed.Local, typed.ConstantRead)
Change = Callable[[Operand, Operand], Operand]  # gives a field's new value, from its old one and its owner


class Lowering(Builder):
    def __init__(self, scene: Scene, watch: int, questions: Sequence[Code] = (), *, for_odds: bool = False) -> None:
        super().__init__(watch)
        self.program = scene.program
        self.for_odds = for_odds
        given = [*questions, *(one.body for _, one in scene.rules if isinstance(one, FormulaRule))]
        self.needs_kinds = scene.program.needs_kinds or typed.needs_kinds(code.root for code in given)
        self.flows = [*scene.flows, *(flow for code in questions for flow in code.flows)]
        self.shows_key_order = (
            watch != Watch.MARKS
            or scene.program.shows_key_order
            or bool(scene.rules)
            or any(typed.shows_key_order(part) for code in questions for part in typed.walk(code.root))
        )
        self.scene = scene
        self.cast = dict(scene.cast)
        self.present: list[CharacterId] | None = None  # who a value can be, if not just anyone in the cast
        self.fields: dict[tuple[CharacterId, str], Reg] = {}
        self.unset: dict[Operand, Field] = {}  # results with no default
        self.given_inputs: dict[Operand, str] = {}
        self.calls: list[FormulaRule | ActionRule] = []
        self.under_way: list[typed.Step] = []  # the `once` steps that are open
        self.fields_set: set[Field] = set()
        self.locals: dict[str, Operand] = {}
        self.characters_held: tuple[Operand, ...] = ()  # by the inputs, results and names that are in scope
        self.repeats = False  # the routine runs again on what it leaves
        self.deciders: Collection[CharacterId] | Literal["all"] = ()  # whose choices are not simply the usual ones
        self.may_defer = True  # a decider may leave a choice to `usually`
        self.on_set: Callable[[Operand, Field], None] | None = None  # told whose field a step sets
        self.round: Operand = Const(scene.round)
        self.sides = scene.sides_of()
        self.on_fighters: Callable[[], None] | None = None  # told when the rules ask for everyone in the fight
        # Gives the option that is taken in place of the usual: from the step, the chooser, the options and the usual.
        self.tactics: Callable[[typed.Choose, Operand, Operand, Callable[[], Operand]], Operand] | None = None
        self.operations = Operations(self, scene.program)
        self._code = _NO_CODE

    def routine(self, build: Callable[[], Iterable[Operand]], place: Place) -> Routine:
        """The routine whose outputs `build` gives. It has none if it cannot end."""
        try:
            try:
                outputs = [one if isinstance(one, Reg) else self.variable(one) for one in list(build())]
            except Unreachable:
                outputs = []
            self.flush()
            return liveness.finish(self.block, outputs, has_loops=self.has_loops)
        except RecursionError:
            raise place.error(
                "limit", "these rules are past the limit of nesting", "use fewer steps in one another"
            ) from None

    def admit(self, sheets: Iterable[Sheet], *, known: bool = True) -> None:
        """Give registers to the fields that can change. Unless `known`, they are the routine's inputs."""
        for sheet in sheets:
            self.cast[sheet.who] = sheet
            self.present = [*(self.present or ()), sheet.who]
            for name, value in sheet.values.items():
                if name in self.program.changing:
                    register = self.fields[sheet.who, name] = (
                        self.variable(Const(value)) if known else Reg(mutable=True)
                    )
                    register.name = f"{self.scene.roles.get(sheet.who, sheet.who)}.{name}"

    def holding(self, type: t.Type, operand: Operand) -> None:
        if t.innermost(type) is t.CHARACTER:
            self.characters_held += (operand,)

    def grow(self, place: Place) -> None:
        self.size += 1
        if self.size > limits.PROGRAM_SIZE:
            message = f"with every call written out, this is past the limit of {limits.PROGRAM_SIZE:,} operations"
            raise place.error("limit", message, "call fewer rules from one another, or use `repeat`")

    def enter(self, rule: FormulaRule | ActionRule, at: Scalar | Place) -> None:
        # The checker has ruled out cycles, except through a rule that was given as a value.
        if rule in self.calls:
            chain = " -> ".join(one.name for one in [*self.calls[self.calls.index(rule) :], rule])
            place = at.place if isinstance(at, Scalar) else at
            raise place.error(
                "cycle", f"this goes round in a circle: {chain}", "give a rule that does not lead back here"
            )
        self.calls.append(rule)

    def code(self, code: Code, part: Expr | None = None) -> Operand:
        outer, self._code = self._code, code
        try:
            if code.marks:
                self.rests_on(code.marks)
            return self.value(part or code.root)
        finally:
            self._code = outer

    def at_most(self, watch: int, build: Callable[[], Operand]) -> Operand:
        outer, self.watch = self.watch, min(self.watch, watch)
        try:
            return build()
        finally:
            self.watch = outer

    def quietly(self, code: Code) -> Operand:
        """Narration: no result rests on what it reads."""
        return self.at_most(Watch.NOTHING, lambda: self.code(code))

    def trace_wording(self, reads: Code | None) -> None:
        """Work out an author's wording, with a term for each of its parts."""
        if reads and self.watch == Watch.TRACE and not self.narrating:
            self.narrating = True
            try:
                self.code(reads)
            finally:
                self.narrating = False
            self.observe(Event.READS)

    def value(self, expr: Expr) -> Operand:
        self.size += type(expr) is not typed.Literal
        if self.size > limits.PROGRAM_SIZE:
            self.grow(self._code.place(expr))
        if self.watch != Watch.TRACE:
            return self._lowered(expr)
        self.depth += 1
        try:
            value = self._lowered(expr)
        finally:
            self.depth -= 1
        self.emit(Observe(Event.TERM, self.depth, (self._code, expr), (value,)))
        return value

    def values(self, exprs: Iterable[Expr]) -> list[Operand]:
        """Left to right. Each is finished before later dice are drawn, so exact odds can forget its dice."""
        operands: list[Operand] = []
        for expr in exprs:
            if operands and type(operands[-1]) is Apply and type(expr) not in _SIMPLE:
                operands[-1] = self.hold(operands[-1])
            operands.append(self.value(expr))
        if operands[1:] and operands[0].reads and type(last := operands[-1]) is Apply and self.reads_new_dice(last):
            operands[-1] = self.hold(last)
        return operands

    def site(self, expr: Expr) -> Const:
        return Const(Site(self._code, expr))

    def each(
        self, over: Operand, key: str, body: Callable[[], object], go_on: Callable[[], Operand], place: Place
    ) -> None:
        """Run `body` with `key` bound to each item, for as long as `go_on` holds."""

        def one_pass(item: Operand) -> None:
            self.locals[key] = item
            body()

        each(self, over, self.operations.ranked, one_pass, go_on, place)

    def _lowered(self, expr: Expr) -> Operand:
        match expr:
            case typed.Operation(operator=Op.FIGHT_ROUND | Op.FIGHTERS | Op.SIDE):
                return self._of_the_fight(expr)
            case typed.Operation():
                return self.operations.lowered(expr, self.values(operands_needed(expr)), Site(self._code, expr))
            case typed.Local():
                return self._local(expr)
            case typed.FieldRead():
                return self._field_read(expr)
            case typed.Literal():
                return Const(expr.value)
            case typed.Member():
                return self._member(expr)
            case typed.Conditional():
                return self._choice(expr)
            case typed.DiceRoll():
                return self._roll(expr)
            case typed.Invoke():
                return self._invoke(expr)
            case typed.ConstantRead():
                return self._constant(expr)
            case typed.Lookup():
                return self._lookup(expr)
            case typed.Fold():
                site = Site(self._code, expr)
                return FoldLowering(self, self.operations, self.value, self.locals, site).lowered(expr)
        assert_never(expr)

    def _of_the_fight(self, expr: typed.Operation) -> Operand:
        if expr.operator is Op.FIGHT_ROUND:
            return self.round
        return self.side_of(self.hold(self.value(expr.operands[0]))) if expr.operator is Op.SIDE else self.fighters()

    def side_of(self, who: Operand) -> Operand:
        """In a fight, an onlooker is on no side."""
        people = [who.value] if isinstance(who, Const) else self.may_be(who)
        return self._of_each(who, {one: self.sides.get(one, int(not self.scene.sides)) for one in people})

    def fighters(self) -> Operand:
        if self.on_fighters:
            self.on_fighters()
        return Const(tuple(self.sides))

    def _local(self, expr: typed.Local) -> Operand:
        value = self.local(expr.key)
        if value in self.given_inputs:
            self.scene.read.add((None, self.given_inputs[value]))
        return value

    def _field_read(self, expr: typed.FieldRead) -> Operand:
        who, field, site = self.value(expr.of), expr.field, Site(self._code, expr)
        if field.effect in self.program.dormant:
            return Const(field.default)
        if field.effect or field.lists_effects:
            return self.at_most(Watch.MARKS, partial(self.field_of, who, field, site))
        if not (addends := [one for one in field.adds if one.effect not in self.program.dormant]):
            return self.field_of(who, field, site)
        who, is_whole = self.hold(who), field.type is t.INT
        total = self.field_of(who, field, site)
        for addend in addends:
            amount = self.hold(self.at_most(Watch.MARKS, partial(self.field_of, who, addend, site)))
            self.observe(Event.ADDED, addend, amount)
            total = arithmetic.calculate(self, Op.ADD, (total, is_whole), (amount, is_whole), site)
        return total

    def field_of(self, who: Operand, field: Field, site: Site) -> Operand:
        if type(who) is Const:
            return self.field(who.value, field)
        if field.derived or field.name in self.program.changing:
            return self.select(who, partial(self.may_be, who), lambda one: self.field(one, field), site)
        who, people = self.hold(who), self.may_be(who)
        self.rests_on(field.notes.marks)
        self.rests_on(self._of_each(who, {one: self.cast[one].marks.get(field.name, ()) for one in people}))
        self.scene.read.update((one, field.name) for one in people)
        return self._of_each(who, {one: self.cast[one].values[field.name] for one in people})

    def field(self, who: CharacterId, field: Field) -> Operand:
        if marks := field.notes.marks + self.cast[who].marks.get(field.name, ()):
            self.rests_on(marks)
        if field.derived:
            return self.call(field.derived, [Const(who)])
        self.scene.read.add((who, field.name))
        return self.stored(Const(who), field)

    def stored(self, who: Const, field: Field) -> Operand:
        register = self.fields.get((who.value, field.name))
        return self.read(register) if register else Const(self.cast[who.value].values[field.name])

    def change(self, who: Operand, field: Field, changed: Change, site: Site) -> None:
        def store(one: CharacterId) -> Operand:
            self.scene.read.add((one, field.name))  # its old value shows among the changes
            self.store(Const(one), field, changed(self.fields[one, field.name], Const(one)))
            return NOTHING

        self.select(who, partial(self.may_be, who), store, site)

    def store(self, who: Const, field: Field, value: Operand) -> None:
        self.assign(self.fields[who.value, field.name], value)

    def renew(self, who: CharacterId) -> Operand:
        """Make a sheet as it was at first."""
        for name, value in self.cast[who].values.items():
            if name in self.program.changing:
                self.store(Const(who), self.program.fields_of(who)[name], Const(value))
        return NOTHING

    def _of_each(self, who: Operand, values: dict[CharacterId, Value]) -> Operand:
        """What is the same for all whom it can be is a constant."""
        alike = set(values.values())
        return Const(*alike) if len(alike) == 1 else self.apply(P.AT, Const(values), who)

    def may_be(self, who: Operand) -> list[CharacterId]:
        if isinstance(who, Reg) and who.among:
            return [one for one in dict.fromkeys(who.among) if one is not None]
        return [one for one in self.everyone() if not self.program.is_shared(one)]

    def _constant(self, expr: typed.ConstantRead) -> Operand:
        constant = expr.constant
        if constant.name in self.scene.constants:
            self.scene.read.add((None, fold(constant.name)))
            return self.given_constant(constant)
        self.rests_on(constant.notes.marks)
        return Const(constant.value)

    def given_constant(self, constant: Constant) -> Operand:
        return Const(self.scene.constants[constant.name])

    def given_input(self, field: Field) -> Operand:
        return Const(self.scene.inputs[field.key])

    def as_given(self, original: Operand) -> Operand:
        """An entry or a row, with the values that were given for it."""
        return self.hold(self.apply(P.AS_GIVEN, original, Const(self.scene.changed)))

    def _choice(self, expr: typed.Conditional) -> Operand:
        test = self.value(expr.test)
        if type(test) is Const:
            return self._taken(expr, expr.then if test.value else expr.otherwise)
        then, otherwise = (partial(self._taken, expr, branch) for branch in (expr.then, expr.otherwise))
        return self.choose(test, then, otherwise, pool=expr.type is t.POOL)

    def local(self, key: str) -> Operand:
        operand = self.locals[key]
        if operand in self.unset:
            return self.attempt(P.WAS_SET, self.read(operand), Const(self.unset[operand]))
        return operand if type(operand) is Const else self.read(operand)

    def everyone(self) -> list[CharacterId]:
        return list(self.cast if self.present is None else self.present)

    def _taken(self, choice: Expr, branch: Expr) -> Operand:
        value = self.value(branch)
        return self.storable(value, t.POOL) if branch.type is t.POOL and choice.type is not t.POOL else value

    def _member(self, expr: typed.Member) -> Operand:
        record = self.hold(self.value(expr.of))
        if self.scene.changed and isinstance(expr.of.type, t.Catalog):
            entries = [record.value] if isinstance(record, Const) else self.scene.changed
            self.scene.read |= {
                (None, f"{one.type}.{one.name}.{expr.field.name}") for one in entries if type(one) is Entry
            }
            record = self.as_given(record)
        name: Operand = Const(expr.field.name)
        if isinstance(expr.of.type, t.RecordType) and expr.of.type.loose:
            name = self.attempt(P.COLUMN, record, Const(expr.field), self.site(expr))
        if self.watch:
            self.rests_on(expr.field.notes.marks)
            self.rests_on(expr.of.type.notes.marks if isinstance(expr.of.type, t.Catalog) else ())
            self.rests_on(self.apply(P.MARKS_AT, record, name))
        return self.apply(P.MEMBER, record, name)

    def _roll(self, expr: typed.DiceRoll) -> Operand:
        size, die, *amounts = self.values([expr.count, expr.die, *[rule.amount for rule in expr.rules]])
        rules = [
            self.apply(P.LISTING, Const(rule.kind), Const(rule.comparison), amount)
            for rule, amount in zip(expr.rules, amounts, strict=True)
        ]
        if expr.die.type is self.program.die_type:
            named = self.hold(die)
            self.rests_on(
                self.apply(P.AT, Const({name: one.notes.marks for name, one in self.program.dice.items()}), named)
            )
            die = self.apply(P.AT, Const({name: one.die for name, one in self.program.dice.items()}), named)
        dice = self.attempt(P.MAKE_DICE, size, die, self.apply(P.LISTING, *rules), self.site(expr))
        return self.roll(self.apply(P.REMEMBERED, dice) if self.needs_kinds else dice, Site(self._code, expr))

    def candidates(self, type: t.Type) -> list[Value]:
        assert isinstance(type, t.RuleType)
        sources = list(type.sources(self.flows))
        own = (member for source in sources for member in source.members)
        return list(dict.fromkeys([*own, *(rule for at, rule in self.scene.rules if at in sources)]))

    def _invoke(self, expr: typed.Invoke) -> Operand:
        formula, *arguments = map(self.hold, self.values([expr.formula, *expr.arguments]))
        if type(formula) is Const:
            return self.call(formula.value, arguments, expr)
        options, call = partial(self.candidates, expr.formula.type), partial(self.call, arguments=arguments, at=expr)
        return self.select(formula, options, call, Site(self._code, expr), pool=expr.type is t.POOL)

    def within_bounds(self, value: Operand, field: Field, site: Site) -> Operand:
        if field.low is None and field.high is None:
            return value
        return self.attempt(P.WITHIN, value, Const(field), Const(site))

    def call(self, formula: FormulaRule, arguments: list[Operand], at: Expr | None = None) -> Operand:
        outer, inner = self.locals, {}
        for field, value in zip(formula.takes, arguments, strict=True):
            inner[field.key] = self.within_bounds(value, field, Site(self._code, at)) if at else value
        self.enter(formula, formula.scalar)
        self.locals = inner
        try:
            try:
                self.rests_on(formula.notes.marks)
                self.observe(Event.CALL, formula)
                result = self.code(formula.body)
            finally:
                self.calls.pop()
            result = self.hold(result if formula.returns is t.POOL else self.storable(result, formula.body.root.type))
            self.trace_wording(formula.reads)
            self.observe(Event.RETURN, formula)
            return result
        finally:
            self.locals = outer

    def _lookup(self, expr: typed.Lookup) -> Operand:
        purpose = self.purpose
        if isinstance(expr.table, typed.Literal):
            self.purpose = expr.table.value.notes.called(expr.table.value.name)
        table, roll, *rest = map(self.hold, self.values([expr.table, expr.roll, *filter(None, [expr.heading])]))
        heading, self.purpose = rest[0] if rest else NOTHING, purpose
        if isinstance(by := expr.roll.type, t.Choice | t.Catalog):
            positions = Map({member: at for at, member in enumerate(by.members.values(), 1)})
            roll = self.attempt(P.ITEM, Const(positions), roll, self.site(expr))
        row = self.attempt(P.ROW, table, roll, self.site(expr))
        if any(isinstance(one, Row) for one in self.scene.changed):
            tables = [table.value] if isinstance(table, Const) else self.program.tables.values()
            self.scene.read |= {(None, f"{one.name}.") for one in tables}
            row = self.as_given(row)
        cell = self.attempt(P.CELL, table, row, heading, self.site(expr))
        if self.watch:
            self.rests_on(self.apply(P.ROW_MARKS, row))
            self.rests_on(self.apply(P.CELL_MARKS, cell))
        self.observe(Event.ROW, None, row)
        return cell
