"""Lowers actions, step by step."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, assert_never

from rulecast.base.names import spoken
from rulecast.base.problems import Place, RulesError
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO, Unreachable, Watch
from rulecast.engine.lower.choosing import choose
from rulecast.engine.lower.defaults import with_defaults
from rulecast.engine.lower.ir import Apply, Assign, Const, Event, Operand, Refuse, Reg, RollDice, instructions
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.reading import is_read_once, reads_order
from rulecast.engine.lower.setting import follow_bounds, held, set_field
from rulecast.language.check.calls import mismatch
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import possessive
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.typed import Code
from rulecast.language.model.values import MISSING
from rulecast.language.semantics.definitions import plainly
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

T = TypeVar("T")
_MOST_NESTED = 20


def call_action(
    b: Lowering, action: ActionRule, given: dict[str, Operand], place: Place, site: Site, *, tests_effects: bool = True
) -> dict[str, Operand]:
    """As `run_action`, with defaults for the inputs that are not given."""
    with with_defaults(b, action, given, site) as inputs:
        return run_action(b, action, inputs, place, tests_effects=tests_effects)


def run_action(
    b: Lowering,
    action: ActionRule,
    inputs: dict[str, Operand],
    place: Place,
    actor: Operand = NOTHING,
    *,
    tests_effects: bool = True,
) -> dict[str, Operand]:
    """Run an action on inputs by key, and give them with its results. `actor` acts if it has no character.

    With `tests_effects`, it ends those effects whose `while` no longer holds.
    """
    b.enter(action, place)
    outer = b.locals, b.depth, b.characters_held
    characters = [inputs[one.key] for one in action.characters]
    b.locals = dict(inputs)
    try:
        b.rests_on(action.notes.marks)
        for field in action.inputs.values():
            b.holding(field.type, inputs[field.key])
        for field in action.results.values():
            _start_result(b, field, action)
        if b.watch == Watch.TRACE:
            b.observe(Event.BEGIN, action, b.quietly(action.title) if action.title else NOTHING, *characters)
        b.depth += 1
        for block in filter(None, (action.steps, action.end)):
            _StepLowering(b, action, next(iter(characters), actor)).block(block)
        if tests_effects and (lapses := b.program.lapses) and (not b.repeats or lapses.may_follow(b.fields_set)):
            _StepLowering(b, action, actor).block(lapses.action.steps)
        results = {one.key: b.local(one.key) for one in action.results.values()}
        b.observe(Event.END, action, *results.values())
        return inputs | results
    finally:
        b.locals, b.depth, b.characters_held = outer
        b.calls.pop()


def _start_result(b: Lowering, field: Field, action: ActionRule) -> None:
    register = b.locals[field.key] = b.variable(Const(field.default))
    register.name = field.name
    b.holding(field.type, register)
    if field.default is MISSING:
        b.unset[register] = field
    b.rests_on(field.notes.marks)
    for mark in field.default_marks:
        if mark.kind == "assumed" or mark.file != action.place.source.name:  # else it changes nothing
            b.rests_on((mark,))


def _requirement(step: typed.Require) -> str:
    return step.notes.about or f"This is allowed only if {plainly(step.test, step.test.root)}."


class _StepLowering:
    """The steps of one run of an action, as far as a `stop` among them reaches."""

    def __init__(self, b: Lowering, action: ActionRule, actor: Operand) -> None:
        self._b = b
        self._action = action
        self._actor = actor
        self._stopped = b.variable(FALSE)
        self._stops = 0  # how many `stop_if`s that may fire have been lowered
        self._inside: tuple[typed.Step, ...] = ()  # the steps that are open, outermost first
        self._roller: Operand = NOTHING
        self._changed: list[tuple[Operand, Field]] = []  # by the `set` that is under way

    def block(self, block: typed.Block) -> None:
        """What follows a stop is nested under it. Past some depth, the nesting is closed and begun anew."""
        b = self._b
        characters, at = b.characters_held, 0
        try:
            while at < len(block):
                start, before, reached = len(b.block), dict(b.locals), list[int]()
                b.branch(self._going_on() if at else TRUE, partial(self._nest, block, at, _MOST_NESTED, reached))
                if not reached:
                    return
                at = reached[0]
                self._define_ahead(start, [one for key, one in b.locals.items() if before.get(key) is not one])
        finally:
            b.characters_held = characters

    def _nest(self, block: typed.Block, start: int, room: int, reached: list[int]) -> None:
        b = self._b
        if not room:
            return reached.append(start)
        for at in range(start, len(block)):
            step, rest = block[at], partial(self._nest, block, at + 1, room - 1, reached)
            is_idle = isinstance(step, typed.Guarded) and step.effect.name in b.program.dormant and not step.otherwise
            if is_idle or step in b.under_way:
                continue
            b.steps += 1
            b.grow(step.place)
            if step.notes.marks:
                b.rests_on(step.notes.marks)
            if isinstance(step, typed.StopIf):
                test = self._within(step, partial(self._worked_out, step.test))
                return b.branch(test, partial(self._stop, step), rest)
            stops = self._stops
            self._within(step, partial(self._step, step))
            if self._stops > stops:
                return b.branch(self._going_on(), rest)
        return None

    def _define_ahead(self, start: int, operands: list[Operand]) -> None:
        """Names that were bound under a stop are read later, so they need some value on the paths that stopped."""
        b = self._b
        b.operations.counts.clear()
        b.operations.ranked.clear()
        written = {one.target for one in instructions(b.block[start:]) if isinstance(one, Assign | RollDice)}
        registers = dict.fromkeys(one for operand in operands for one in operand.reads if one in written)
        b.block[start:start] = [Assign(one, Const(() if one.pool else None)) for one in registers]

    def _within(self, step: typed.Step, lower: Callable[[], T]) -> T:
        b = self._b
        outer = self._inside, self._roller, b.depth
        self._inside += (step,)
        calls = b.calls, b.under_way
        if step.once:  # so it may run the action that it is in
            b.calls, b.under_way = [], [*b.under_way, step]
        try:
            if b.watch == Watch.TRACE:
                self._roller = b.hold(b.quietly(step.wording.by)) if step.wording.by else self._roller
                b.observe(Event.STEP, step, self._roller)
                b.depth += 1
                b.trace_wording(step.wording.reads)
            return lower()
        finally:
            self._inside, self._roller, b.depth = outer
            b.calls, b.under_way = calls

    def _going_on(self) -> Operand:
        return self._b.apply(P.NOT, self._b.read(self._stopped))

    def _stop(self, step: typed.StopIf) -> None:
        b = self._b
        if step.message:
            b.depth += 1
            try:
                self._say(step.message)
            finally:
                b.depth -= 1
        self._stops += 1
        b.assign(self._stopped, TRUE)

    def _say(self, text: Code) -> None:
        b = self._b
        if b.watch == Watch.TRACE:
            b.observe(Event.SAY, None, b.quietly(text))

    def _worked_out(self, code: Code, name: str = "") -> Operand:
        """One formula of the step that is open. `name` is what its value will be known by."""
        b = self._b
        step = named = self._inside[-1]
        if step.wording.is_silent:
            return b.at_most(Watch.MARKS, lambda: b.code(code))
        if not (step.name or step.notes.label):
            named = next((one for one in reversed(self._inside) if one.name or one.notes.label), step)
        purpose = named.notes.label or spoken((name if named is step else "") or named.name or self._action.name)
        roller = self._roller.value if isinstance(self._roller, Const) else None
        b.purpose = f"{possessive(roller)} {purpose}" if roller else purpose
        value = b.code(code)
        b.observe(Event.WORKED_OUT, (code, name))
        return value

    def _step(self, step: typed.Step) -> None:
        b = self._b
        assert not isinstance(step, typed.StopIf)  # the rest of its block is its other branch
        match step:
            case typed.Let(is_variable=True):
                b.locals[step.key] = b.variable(self._worked_out(step.value))
            case typed.Let():
                if (
                    b.for_odds
                    and typed.operator_of(step.value.root) is Op.DRAW
                    and not reads_order(self._action, step.key)
                ):
                    b.operations.unordered.add(step.value.root)
                value = b.locals[step.key] = b.hold(self._worked_out(step.value, step.label))
                b.holding(step.value.root.type, value)
                is_fresh = value in b.operations.ranked and any(map(typed.rolls, typed.walk(step.value.root)))
                if is_fresh and is_read_once(self._action, step.key):
                    b.operations.read_once.add(value)
                if isinstance(value, Reg):
                    value.name = value.name or step.label
            case typed.Set() if step.field.effect and step.field.name not in b.program.changing:
                pass  # a formula picks the effect, and nothing in this scene can name this one
            case typed.Set():
                b.at_most(Watch.MARKS if step.wording.is_silent else Watch.TRACE, partial(self._set, step))
            case typed.Branch():
                test = self._worked_out(step.test)
                b.branch(test, partial(self.block, step.then), partial(self.block, step.otherwise))
            case typed.Require():
                b.branch(self._worked_out(step.test), lambda: None, lambda: self._refuse(step))
            case typed.Do():
                self._do(step)
            case typed.Repeat():
                self._repeat(step)
            case typed.ForEach():
                go_on = self._going_on if typed.may_stop(step.steps) else lambda: TRUE
                over = b.hold(self._worked_out(step.over))
                b.holding(step.over.root.type, over)
                b.each(over, step.key, lambda: self.block(step.steps), go_on, step.place)
            case typed.Choose():
                choose(b, step, self._actor, self._worked_out)
            case typed.Group():
                self.block(step.steps)
            case typed.Say():
                self._say(step.text)
            case _:
                assert_never(step)

    def _refuse(self, step: typed.Require) -> None:
        b = self._b
        message: Operand = NOTHING
        if b.watch:
            message = b.quietly(step.message) if step.message else Const(_requirement(step))
        b.flush()
        b.emit(Refuse(message, step.test.scalar.place))
        raise Unreachable

    def _repeat(self, step: typed.Repeat) -> None:
        b = self._b
        left = b.variable(self._worked_out(step.times))

        def test() -> Operand:
            more = b.apply(P.ABOVE, left, ZERO)
            if typed.may_stop(step.steps):
                more = b.apply(P.AND, more, self._going_on())
            condition = step.test
            return b.choose(more, lambda: self._worked_out(condition), lambda: FALSE) if condition else more

        def one_pass() -> None:
            b.assign(left, b.apply(P.SUBTRACT, left, ONE))
            self.block(step.steps)

        b.loop(test, one_pass, step.place).counter = left

    def _set(self, step: typed.Set) -> Operand:
        b = self._b
        target, key = step.target.root, None
        site = Site(step.target, target)
        whole, target = target, target.operands[0] if isinstance(target, typed.Operation) else target
        who = b.hold(b.code(step.target, target.of)) if isinstance(target, typed.FieldRead) else NOTHING
        if isinstance(whole, typed.Operation):
            key = b.hold(b.code(step.target, whole.operands[1]))
        value = b.storable(self._worked_out(step.value, step.field.name), step.value.root.type)
        grows = b.repeats and Op.MULTIPLY in map(typed.operator_of, typed.walk(step.value.root))
        if (b.in_loop or grows) and step.value.root.type in (t.INT, t.NUMBER):
            sized = Const(Site(step.value, step.value.root))
            if b.for_odds and not isinstance(value, Const):  # one instruction, so that odds can put it off
                value = Apply(P.SIZED, (value, sized))
            else:
                value = b.attempt(P.SIZED, value, sized)

        def changed(old: Operand, owner: Operand) -> Operand:
            if key is None:
                return held(b, value, step.field, owner)
            mapping = b.attempt(P.WAS_SET, b.read(old), Const(step.field))
            with_item = P.WITH_ITEM if b.shows_key_order else P.WITH_ITEM_SORTED
            return b.attempt(with_item, mapping, key, value, Const(site))

        if isinstance(target, typed.Local):
            register = b.locals[target.key]
            assert isinstance(register, Reg)
            b.assign(register, changed(register, NOTHING))
        else:
            b.rests_on(step.field.notes.marks)
            set_field(b, who, step.field, changed, site)
            b.fields_set |= {step.field, *step.field.followers}
            self._changed.append((who, step.field))
        if step.is_last:
            changes, self._changed = self._changed, []
            follow_bounds(b, changes, site)
        return NOTHING

    def _do(self, step: typed.Do) -> None:
        b = self._b
        which = b.hold(self._worked_out(step.action))
        given = {name: b.hold(self._worked_out(code, name)) for name, code in step.given.items()}
        outcome = {name: Reg() for name in step.outcome}
        site = Site(step.action, step.action.root)

        def run(callee: ActionRule) -> Operand:
            if problem := mismatch(step, self._action, callee):
                raise RulesError([problem])
            inputs = {
                one.key: value for one in callee.inputs.values() if (value := self._input(one, step, given, site))
            }
            with with_defaults(b, callee, inputs, site) as filled:
                results = run_action(b, callee, filled, step.place, self._actor, tests_effects=False)
            for name, register in outcome.items():
                b.assign(register, results[name])
            return NOTHING

        b.select(which, lambda: b.candidates(step.action.root.type), run, site)
        for name, (key, type) in step.outcome.items():
            b.locals[key] = outcome[name]
            b.holding(type, outcome[name])

    def _input(self, field: Field, step: typed.Do, given: dict[str, Operand], site: Site) -> Operand | None:
        b = self._b
        key, inherited = field.key, self._action.inputs.find(field.name)
        b.rests_on(field.notes.marks)
        if key in given:
            value, type, site = given[key], step.given[key].root.type, Site(step.given[key], step.given[key].root)
        elif inherited:
            value, type = b.locals[key], inherited.type
        else:
            return None
        if isinstance(type, t.Maybe) and not isinstance(field.type, t.Maybe):
            value = b.attempt(P.PRESENT, value, Const(site))
        return b.within_bounds(value if field.type is t.POOL else b.hold(b.storable(value, type)), field, site)
