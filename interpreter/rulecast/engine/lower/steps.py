"""Lowers actions, step by step."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Literal, TypeVar, assert_never

from rulecast.base.names import spoken
from rulecast.base.problems import Place
from rulecast.engine.lower import liveness
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO, Unreachable, Watch
from rulecast.engine.lower.calls import CallLowering
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Const,
    Decide,
    Event,
    Operand,
    Refuse,
    Reg,
    RollDice,
    Routine,
    instructions,
)
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.printers import possessive
from rulecast.language.model.program import Action, Field, Formula, Program
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import MISSING, CharacterId
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P
from rulecast.words import prose

T = TypeVar("T")
_MOST_NESTED = 20


def _may_stop(block: typed.Block) -> bool:
    return any(isinstance(step, typed.StopIf) for step in typed.walk_steps(block))


def _can_refuse(program: Program) -> bool:
    return any(isinstance(step, typed.Require) for action in program.actions.values() for step in action.all_steps())


def _parts_of(action: Action) -> list[list[Expr]]:
    """Of each formula that can bear on its outcome."""
    steps = (step for step in action.all_steps() if not isinstance(step, typed.Say))
    return [list(typed.walk(code.root)) for step in steps for code in typed.codes_of(step)]


def _is_read_once(action: Action, key: str) -> bool:
    names = ({one.key for one in parts if isinstance(one, typed.Local)} for parts in _parts_of(action))
    return sum(key in read for read in names) == 1


def _reads_order(action: Action, key: str) -> bool:
    """Whether the order of the items in the list of this name can make a difference."""
    parts = [part for formula in _parts_of(action) for part in formula]
    blind: set[Expr] = set()
    for part in parts:
        if isinstance(part, typed.Fold) and part.kind not in (FoldKind.LIST, FoldKind.POOL) and not part.by:
            blind.add(part.over)
        elif isinstance(part, typed.Operation) and part.operator in (Op.SIZE, Op.IN, Op.DISCARD, Op.TO_DECK):
            blind.add(part.operands[-1])
        elif isinstance(part, typed.Operation) and part.operator is Op.JOIN and part in blind:
            blind.update(part.operands)
    return any(isinstance(part, typed.Local) and part.key == key and part not in blind for part in parts)


class Lowering(CallLowering):
    _stopped = Reg()
    _inside: tuple[typed.Step, ...] = ()  # the steps of this action that are open, outermost first
    _roller: Operand = NOTHING
    repeats = False  # the routine runs again on what it leaves
    _chooser: Operand = NOTHING
    deciders: Collection[CharacterId] | Literal["all"] = ()  # whose choices are not simply the usual ones
    may_defer = True  # a decider may leave a choice to `usually`
    on_set: Callable[[Operand, Field], None] | None = None  # told whose field a step sets
    _stops = 0  # how many `stop_if`s that may fire have been lowered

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

    def action(self, action: Action, inputs: dict[str, Operand], place: Place) -> dict[str, Operand]:
        """Run an action on inputs by key, and give its locals as they are at its end."""
        self.enter(action, place)
        outer = self.locals, self._action, self._stopped, self._stops
        around = self._inside, self._roller, self.depth, self._characters_held, self._chooser
        self._chooser = next(
            (inputs[one.key] for one in action.inputs.values() if one.type is t.CHARACTER), self._chooser
        )
        self.locals, self._action, self._inside, self._roller = dict(inputs), action, (), NOTHING
        try:
            self.rests_on(action.notes.marks)
            for field in action.inputs.values():
                self._holding(field.type, inputs[field.key])
            for field in action.results.values():
                register = self.locals[field.key] = self.variable(Const(field.default))
                register.name = field.name
                self._holding(field.type, register)
                if field.default is MISSING:
                    self.unset[register] = field
                self.rests_on(field.notes.marks)
                for mark in field.default_marks:
                    if mark.kind == "assumed" or mark.file != action.place.source.name:  # else it changes nothing
                        self.rests_on((mark,))
            if self.watch == Watch.TRACE:
                characters = [inputs[field.key] for field in action.inputs.values() if field.type is t.CHARACTER]
                self.observe(Event.BEGIN, action, self.quietly(action.title) if action.title else NOTHING, *characters)
            self.depth += 1
            for block in filter(None, (action.steps, action.end)):
                self._stopped = self.variable(FALSE)
                self._block(block)
            results = {one.key: self.local(one.key) for one in action.results.values()}
            self.observe(Event.END, action, *results.values())
            return inputs | results
        finally:
            self._inside, self._roller, self.depth, self._characters_held, self._chooser = around
            self.locals, self._action, self._stopped, self._stops = outer
            self.calls.pop()

    def _block(self, block: typed.Block) -> None:
        """What follows a stop is nested under it. Past some depth, the nesting is closed and begun anew."""
        held, at = self._characters_held, 0
        try:
            while at < len(block):
                start, before, reached = len(self.block), dict(self.locals), list[int]()
                self.branch(self._going_on() if at else TRUE, partial(self._nest, block, at, _MOST_NESTED, reached))
                if not reached:
                    return
                at = reached[0]
                self._define_ahead(start, [one for key, one in self.locals.items() if before.get(key) is not one])
        finally:
            self._characters_held = held

    def _nest(self, block: typed.Block, start: int, room: int, reached: list[int]) -> None:
        if not room:
            return reached.append(start)
        for at in range(start, len(block)):
            step, rest = block[at], partial(self._nest, block, at + 1, room - 1, reached)
            self.steps += 1
            self.grow(step.place)
            if step.notes.marks:
                self.rests_on(step.notes.marks)
            if isinstance(step, typed.StopIf):
                test = self._within(step, partial(self._worked_out, step.test))
                return self.branch(test, partial(self._stop, step), rest)
            stops = self._stops
            self._within(step, partial(self._step, step))
            if self._stops > stops:
                return self.branch(self._going_on(), rest)
        return None

    def _define_ahead(self, start: int, operands: list[Operand]) -> None:
        """Names that were bound under a stop are read later, so they need some value on the paths that stopped."""
        self.counts.clear()
        self.ranked.clear()
        written = {one.target for one in instructions(self.block[start:]) if isinstance(one, Assign | RollDice)}
        registers = dict.fromkeys(one for operand in operands for one in operand.reads if one in written)
        self.block[start:start] = [Assign(one, Const(() if one.pool else None)) for one in registers]

    def _within(self, step: typed.Step, lower: Callable[[], T]) -> T:
        outer = self._inside, self._roller, self.depth
        self._inside += (step,)
        try:
            if self.watch == Watch.TRACE:
                self._roller = self.hold(self.quietly(step.wording.by)) if step.wording.by else self._roller
                self.observe(Event.STEP, step, self._roller)
                self.depth += 1
                self.word(step.wording.reads)
            return lower()
        finally:
            self._inside, self._roller, self.depth = outer

    def _going_on(self) -> Operand:
        return self.apply(P.NOT, self.read(self._stopped))

    def _stop(self, step: typed.StopIf) -> None:
        if step.message:
            self.depth += 1
            try:
                self._say(step.message)
            finally:
                self.depth -= 1
        self._stops += 1
        self.assign(self._stopped, TRUE)

    def _say(self, text: Code) -> None:
        if self.watch == Watch.TRACE:
            self.observe(Event.SAY, None, self.quietly(text))

    def _worked_out(self, code: Code, name: str = "") -> Operand:
        """One formula of the step that is open. `name` is what its value will be known by."""
        step = named = self._inside[-1]
        if not (step.name or step.notes.label):
            named = next((one for one in reversed(self._inside) if one.name or one.notes.label), step)
        purpose = named.notes.label or spoken((name if named is step else "") or named.name or self._action.name)
        roller = self._roller.value if isinstance(self._roller, Const) else None
        self.purpose = f"{possessive(roller)} {purpose}" if roller else purpose
        value = self.code(code)
        self.observe(Event.WORKED_OUT, (code, name))
        return value

    def _step(self, step: typed.Step) -> None:
        assert not isinstance(step, typed.StopIf)  # the rest of its block is its other branch
        match step:
            case typed.Let():
                if (
                    self.for_odds
                    and typed.operator_of(step.value.root) is Op.DRAW
                    and not _reads_order(self._action, step.key)
                ):
                    self.unordered.add(step.value.root)
                value = self.locals[step.key] = self.hold(self._worked_out(step.value, step.label))
                self._holding(step.value.root.type, value)
                is_fresh = value in self.ranked and any(map(typed.rolls, typed.walk(step.value.root)))
                if is_fresh and _is_read_once(self._action, step.key):
                    self.read_once.add(value)
                if isinstance(value, Reg):
                    value.name = value.name or step.label
            case typed.Set():
                self._set(step)
            case typed.Branch():
                test = self._worked_out(step.test)
                self.branch(test, partial(self._block, step.then), partial(self._block, step.otherwise))
            case typed.Require():
                self.branch(self._worked_out(step.test), lambda: None, lambda: self._refuse(step))
            case typed.Do():
                self._do(step)
            case typed.Repeat():
                self._repeat(step)
            case typed.ForEach():
                go_on = self._going_on if _may_stop(step.steps) else lambda: TRUE
                over = self.hold(self._worked_out(step.over))
                self._holding(step.over.root.type, over)
                self.each(over, step.key, lambda: self._block(step.steps), go_on, step.place)
            case typed.Choose():
                self._choose(step)
            case typed.Group():
                self._block(step.steps)
            case typed.Say():
                self._say(step.text)
            case _:
                assert_never(step)

    def _choose(self, step: typed.Choose) -> None:
        options = self.hold(self._worked_out(step.over))
        by = step.by
        chooser = self.hold(self.at_most(Watch.MARKS, lambda: self.code(by))) if by else self._chooser
        value = first = self.attempt(P.FIRST_OPTION, options, Const(Site(step.over, step.over.root)))

        def usual() -> Operand:
            if not (usually := step.usually):
                return first
            value = self.hold(self.storable(self._worked_out(usually, step.label), usually.root.type))
            if not (isinstance(value, Reg) and isinstance(options, Const) and value.among == options.value):
                self.attempt(P.AN_OPTION, value, options, Const(Site(usually, usually.root)))
            return value

        def decided() -> Operand:
            as_usual = first  # best play may take it, even if it is sure to be refused
            if step.usually and not self.may_defer and _can_refuse(self.program):
                as_usual = self.hold(self.storable(self.quietly(step.usually), step.usually.root.type))
            self.flush()
            self.emit(Decide(at := Reg(), options, chooser, as_usual, step))
            is_left = self.apply(P.EQUAL, at, NOTHING) if self.may_defer else FALSE
            return self.choose(is_left, usual, lambda: self.apply(P.AT, options, at))

        decides: Operand = TRUE if self.deciders == "all" else FALSE
        if self.deciders and self.deciders != "all":
            decides = self.apply(P.CONTAINS, Const(frozenset(self.deciders)), chooser)
        if decides is FALSE or self.may_defer or not isinstance(options, Const) or len(options.value) > 1:
            value = self.choose(decides, decided, usual)
        if isinstance(options, Const) and isinstance(value, Reg):
            value.among = value.among or options.value
            value = first if len(options.value) == 1 else value
        if isinstance(value, Reg):
            value.name = value.name or step.label
        self.locals[step.key] = value
        self._holding(step.over.root.type, options)
        if self.watch == Watch.TRACE:
            label = step.notes.label or spoken(step.label)
            told = self.apply(P.CHOICE_IN_WORDS, Const(label), chooser, value)
            is_open = self.apply(P.ABOVE, self.apply(P.LENGTH, options), ONE)
            self.branch(is_open, lambda: self.observe(Event.SAY, None, told, value))

    def _refuse(self, step: typed.Require) -> None:
        message: Operand = NOTHING
        if self.watch:
            message = self.quietly(step.message) if step.message else Const(prose.requirement(step))
        self.flush()
        self.emit(Refuse(message, step.test.scalar.place))
        raise Unreachable

    def _repeat(self, step: typed.Repeat) -> None:
        left = self.variable(self._worked_out(step.times))

        def test() -> Operand:
            more = self.apply(P.ABOVE, left, ZERO)
            if _may_stop(step.steps):
                more = self.apply(P.AND, more, self._going_on())
            condition = step.test
            return self.choose(more, lambda: self._worked_out(condition), lambda: FALSE) if condition else more

        def one_pass() -> None:
            self.assign(left, self.apply(P.SUBTRACT, left, ONE))
            self._block(step.steps)

        self.loop(test, one_pass, step.place).counter = left

    def _set(self, step: typed.Set) -> None:
        target, key = step.target.root, None
        site = Site(step.target, target)
        whole, target = target, target.operands[0] if isinstance(target, typed.Operation) else target
        who = self.hold(self.code(step.target, target.of)) if isinstance(target, typed.FieldRead) else NOTHING
        if isinstance(whole, typed.Operation):
            key = self.hold(self.code(step.target, whole.operands[1]))
        value = self.storable(self._worked_out(step.value, step.field.name), step.value.root.type)
        grows = self.repeats and Op.MULTIPLY in map(typed.operator_of, typed.walk(step.value.root))
        if (self.in_loop or grows) and step.value.root.type in (t.INT, t.NUMBER):
            sized = Const(Site(step.value, step.value.root))
            if self.for_odds and not isinstance(value, Const):  # one instruction, so that odds can put it off
                value = Apply(P.SIZED, (value, sized))
            else:
                value = self.attempt(P.SIZED, value, sized)

        def store(register: Reg, owner: Operand) -> Operand:
            if key is not None:
                old = self.attempt(P.WAS_SET, self.read(register), Const(step.field))
                with_item = P.WITH_ITEM if self.shows_key_order else P.WITH_ITEM_SORTED
                self.assign(register, self.attempt(with_item, old, key, value, Const(site)))
            else:
                self.assign(register, self._held(value, step.field, owner))
            return NOTHING

        if isinstance(target, typed.Local):
            register = self.locals[target.key]
            assert isinstance(register, Reg)
            store(register, NOTHING)
        else:
            self.rests_on(step.field.notes.marks)
            if self.on_set:
                self.on_set(who, step.field)
            if step.field.name in self.columns and self.program.shared.fields.get(step.field.name) is not step.field:
                column, own = self.columns[step.field.name], self.variable(self.in_column(who, step.field))
                store(own, who)
                self.assign(column, self.apply(P.WITH_AT, column, self.apply(P.AT, Const(self.seats), who), own))
            else:
                people = partial(self.may_be, who)
                self.select(who, people, lambda one: store(self._register(one, step.field), Const(one)), site)

    def _register(self, who: CharacterId, field: Field) -> Reg:
        self.scene.read.add((who, field.name))  # its old value shows among the changes
        return self.fields[who, field.name]

    def _held(self, value: Operand, field: Field, owner: Operand) -> Operand:
        if field.low is None and field.high is None:
            return value
        wanted = self.hold(value) if self.watch == Watch.TRACE else value
        low, high = (
            self.at_most(Watch.MARKS, partial(self.call, one, [owner])) if isinstance(one, Formula) else Const(one)
            for one in (field.low, field.high)
        )
        if isinstance(field.type, t.Maybe):
            value = self.apply(P.HELD, wanted, low, high)
        else:
            value = wanted if field.high is None else self.apply(P.MIN, wanted, high)
            value = value if field.low is None else self.apply(P.MAX, value, low)
        self.observe(Event.BOUNDED, field, wanted, value, owner)
        return value
