"""Lowers actions, step by step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import assert_never

from rulecast.base.names import spoken
from rulecast.base.problems import Place, RulesError
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO, Unreachable, Watch
from rulecast.engine.lower.choosing import choose
from rulecast.engine.lower.defaults import with_defaults
from rulecast.engine.lower.ir import Apply, Assign, Const, Event, Operand, Refuse, Reg, RollDice, instructions
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.name_uses import is_read_once, reads_order
from rulecast.engine.lower.setting import follow_bounds, held, set_field
from rulecast.language.check.calls import mismatch
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import possessive
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.typed import Code
from rulecast.language.model.values import MISSING
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P
from rulecast.phrasing.formulas import on_one_line
from rulecast.phrasing.vocabulary import labels_of

_MOST_NESTED = 20


def run_action(
    lowering: Lowering,
    action: ActionRule,
    given: dict[str, Operand],
    place: Place,
    actor: Operand = NOTHING,
    *,
    tests_effects: bool = True,
) -> dict[str, Operand]:
    """Gives its inputs and results by key. Inputs that are not given have their defaults.

    `actor` acts if it has no character. With `tests_effects`, it ends those effects whose `while` no longer holds.
    """
    b, lapses = lowering.builder, lowering.program.lapses
    with lowering.calling(action, place):
        inputs = with_defaults(lowering, action, given, place)
        characters = [inputs[one.key] for one in action.characters]
        lowering.locals = dict(inputs)
        b.rests_on(action.notes.marks)
        for field in action.results.values():
            _start_result(lowering, field, action)
        if b.watch == Watch.TRACE:
            b.observe(Event.BEGIN, action, lowering.quietly(action.title) if action.title else NOTHING, *characters)
        b.depth += 1
        for block in filter(None, (action.steps, action.end)):
            _StepLowering(lowering, action, next(iter(characters), actor)).block(block)
        if tests_effects and lapses and (not lowering.repeats or lapses.may_follow(lowering.fields_set)):
            _StepLowering(lowering, action, actor).block(lapses.action.steps)
        results = {one.key: lowering.local(one.key) for one in action.results.values()}
        b.observe(Event.END, action, *results.values())
        b.depth -= 1
        return inputs | results


def _start_result(lowering: Lowering, field: Field, action: ActionRule) -> None:
    b = lowering.builder
    register = b.variable(Const(field.default))
    register.name = field.name
    lowering.bind(field.key, register, field.type)
    if field.default is MISSING:
        lowering.unset[register] = field
    b.rests_on(field.notes.marks)
    for mark in field.default_marks:
        if mark.kind == "assumed" or mark.file != action.place.source.name:  # else it changes nothing
            b.rests_on((mark,))


class _StepLowering:
    """The steps of one run of an action, as far as a `stop` among them reaches."""

    def __init__(self, lowering: Lowering, action: ActionRule, actor: Operand) -> None:
        self._lowering, self._b = lowering, lowering.builder
        self._action, self._actor = action, actor
        self._stopped = self._b.variable(FALSE)
        self._stops = 0  # how many `stop_if`s that may fire have been lowered
        self._inside: tuple[typed.Step, ...] = ()  # the steps that are open, outermost first
        self._roller: Operand = NOTHING
        self._changed: list[tuple[Operand, Field]] = []  # by the `set` that is under way

    def block(self, block: typed.Block) -> None:
        """What follows a stop is nested under it. Past some depth, the nesting is closed and begun anew."""
        b, lowering = self._b, self._lowering
        characters, at = lowering.characters_held, 0
        try:
            while at < len(block):
                start, before, reached = len(b.block), dict(lowering.locals), list[int]()
                b.branch(self._going_on() if at else TRUE, partial(self._nest, block, at, _MOST_NESTED, reached))
                if not reached:
                    return
                at = reached[0]
                self._define_ahead(start, [one for key, one in lowering.locals.items() if before.get(key) is not one])
        finally:
            lowering.characters_held = characters

    def _nest(self, block: typed.Block, start: int, room: int, reached: list[int]) -> None:
        b, dormant = self._b, self._lowering.program.dormant
        if not room:
            return reached.append(start)
        for at in range(start, len(block)):
            step, rest, stops = block[at], partial(self._nest, block, at + 1, room - 1, reached), self._stops
            is_idle = isinstance(step, typed.Guarded) and step.effect.name in dormant and not step.otherwise
            if is_idle or step in self._lowering.under_way:
                continue
            if isinstance(step, typed.StopIf):
                with self._within(step):
                    test = self._worked_out(step.test)
                return b.branch(test, partial(self._stop, step), rest)
            with self._within(step):
                self._step(step)
            if self._stops > stops:
                return b.branch(self._going_on(), rest)
        return None

    def _define_ahead(self, start: int, operands: list[Operand]) -> None:
        """Names that were bound under a stop are read later, so they need some value on the paths that stopped."""
        block = self._b.block
        written = {one.target for one in instructions(block[start:]) if isinstance(one, Assign | RollDice)}
        for register in dict.fromkeys(one for operand in operands for one in operand.reads if one in written):
            register.faces_of = register.counted = None  # their pools may have no value there
            block.insert(start, Assign(register, Const(() if register.pool else None)))

    @contextmanager
    def _within(self, step: typed.Step) -> Iterator[None]:
        b, lowering = self._b, self._lowering
        b.steps += 1
        b.grow(step.place)
        b.rests_on(step.notes.marks)
        outer = self._inside, self._roller, b.depth, lowering.calls, lowering.under_way
        self._inside += (step,)
        if step.once:  # so it may run the action that it is in
            lowering.calls, lowering.under_way = (), (*lowering.under_way, step)
        try:
            if b.watch == Watch.TRACE:
                self._roller = b.hold(lowering.quietly(step.wording.by)) if step.wording.by else self._roller
                b.observe(Event.STEP, step, self._roller)
                b.depth += 1
                lowering.trace_wording(step.wording.reads)
            yield
        finally:
            self._inside, self._roller, b.depth, lowering.calls, lowering.under_way = outer

    def _going_on(self) -> Operand:
        return self._b.apply(P.NOT, self._b.read(self._stopped))

    def _stop(self, step: typed.StopIf) -> None:
        self._b.depth += 1
        self._say(step.message)
        self._b.depth -= 1
        self._stops += 1
        self._b.assign(self._stopped, TRUE)

    def _say(self, text: Code | None) -> None:
        if text and self._b.watch == Watch.TRACE:
            self._b.observe(Event.SAY, None, self._lowering.quietly(text))

    def _worked_out(self, code: Code, name: str = "") -> Operand:
        """One formula of the step that is open. `name` is what its value will be known by."""
        b, step = self._b, self._inside[-1]
        if step.wording.is_silent:
            return b.at_most(Watch.MARKS, self._lowering.code, code)
        named = next((one for one in reversed(self._inside) if one.name or one.notes.label), step)
        purpose = named.notes.label or spoken((name if named is step else "") or named.name or self._action.name)
        roller = self._roller.value if isinstance(self._roller, Const) else None
        b.purpose = f"{possessive(roller)} {purpose}" if roller else purpose
        value = self._lowering.code(code)
        b.observe(Event.WORKED_OUT, (code, name))
        return value

    def _step(self, step: typed.Step) -> None:
        b, lowering = self._b, self._lowering
        assert not isinstance(step, typed.StopIf)  # the rest of its block is its other branch
        match step:
            case typed.Let(is_variable=True):
                lowering.locals[step.key] = b.variable(self._worked_out(step.value))
            case typed.Let():
                self._let(step)
            case typed.Set() if step.field.effect and step.field.name not in lowering.program.changing:
                pass  # a formula picks the effect, and nothing in this scene can name this one
            case typed.Set():
                b.at_most(Watch.MARKS if step.wording.is_silent else Watch.TRACE, self._set, step)
            case typed.Branch():
                test = self._worked_out(step.test)
                b.branch(test, partial(self.block, step.then), partial(self.block, step.otherwise))
            case typed.Require():
                b.branch(self._worked_out(step.test), lambda: None, partial(self._refuse, step))
            case typed.Do():
                self._do(step)
            case typed.Repeat():
                self._repeat(step)
            case typed.ForEach():
                self._for_each(step)
            case typed.Choose():
                choose(lowering, step, self._actor, self._worked_out)
            case typed.Group():
                self.block(step.steps)
            case typed.Say():
                self._say(step.text)
            case _:
                assert_never(step)

    def _let(self, step: typed.Let) -> None:
        b, root, operations = self._b, step.value.root, self._lowering.operations
        if b.for_odds and typed.operator_of(root) is Op.DRAW and not reads_order(self._action, step.key):
            operations.unordered.add(root)
        value = b.hold(self._worked_out(step.value, step.label))
        self._lowering.bind(step.key, value, root.type)
        if value.faces_of and any(map(typed.rolls, typed.walk(root))) and is_read_once(self._action, step.key):
            operations.read_once.add(value)
        if isinstance(value, Reg):
            value.name = value.name or step.label

    def _refuse(self, step: typed.Require) -> None:
        b = self._b
        message: Operand = NOTHING
        if b.watch and step.message:
            message = self._lowering.quietly(step.message)
        elif b.watch:
            test = on_one_line(step.test, self._lowering.program.rounding, labels_of(self._action))
            message = Const(step.notes.about or f"This is allowed only if {test}.")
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
            return b.choose(more, partial(self._worked_out, step.test), lambda: FALSE) if step.test else more

        def one_pass() -> None:
            b.assign(left, b.apply(P.SUBTRACT, left, ONE))
            self.block(step.steps)

        b.loop(test, one_pass, step.place).counter = left

    def _for_each(self, step: typed.ForEach) -> None:
        def one_pass(item: Operand) -> None:
            self._lowering.locals[step.key] = item
            self.block(step.steps)

        over = self._b.hold(self._worked_out(step.over))
        self._lowering.holding(step.over.root.type, over)
        self._b.each(over, one_pass, step.place, self._going_on if typed.may_stop(step.steps) else lambda: TRUE)

    def _set(self, step: typed.Set) -> None:
        b, lowering, field = self._b, self._lowering, step.field
        whole, site = step.target.root, Site(step.target, step.target.root)
        target = whole.operands[0] if isinstance(whole, typed.Operation) else whole
        who = b.hold(lowering.code(step.target, target.of)) if isinstance(target, typed.FieldRead) else NOTHING
        key = b.hold(lowering.code(step.target, whole.operands[1])) if isinstance(whole, typed.Operation) else None
        value = _sized(lowering, b.storable(self._worked_out(step.value, field.name), step.value.root.type), step.value)

        def changed(old: Operand, owner: Operand) -> Operand:
            if key is None:
                return held(lowering, field, value, owner)
            mapping = b.attempt(P.WAS_SET, old, Const(field))
            with_item = P.WITH_ITEM if lowering.shows_key_order else P.WITH_ITEM_SORTED
            return b.attempt(with_item, mapping, key, value, Const(site))

        if isinstance(target, typed.Local):
            register = lowering.locals[target.key]
            assert isinstance(register, Reg)
            b.assign(register, changed(b.read(register), NOTHING))
        else:
            b.rests_on(field.notes.marks)
            set_field(lowering, who, field, changed, site)
            self._changed.append((who, field))
        if step.is_last:
            changes, self._changed = self._changed, []
            follow_bounds(lowering, changes, site)

    def _do(self, step: typed.Do) -> None:
        b, lowering = self._b, self._lowering
        which = b.hold(self._worked_out(step.action))
        given = {name: b.hold(self._worked_out(code, name)) for name, code in step.given.items()}
        outcome = {name: Reg() for name in step.outcome}

        def run(callee: ActionRule) -> Operand:
            if problem := mismatch(step, self._action, callee):
                raise RulesError([problem])
            inputs = {one.key: value for one in callee.inputs.values() if (value := self._input(one, step, given))}
            results = run_action(lowering, callee, inputs, step.place, self._actor, tests_effects=False)
            for name, register in outcome.items():
                b.assign(register, results[name])
            return NOTHING

        b.select(which, partial(lowering.candidates, step.action.root.type), run, Site(step.action, step.action.root))
        for name, (key, type) in step.outcome.items():
            lowering.bind(key, outcome[name], type)

    def _input(self, field: Field, step: typed.Do, given: dict[str, Operand]) -> Operand | None:
        """What a `do` gives for it, or else hands on from its own action's inputs."""
        b, code = self._b, step.given.get(field.key, step.action)
        b.rests_on(field.notes.marks)
        if field.key in given:
            value, type = given[field.key], code.root.type
        elif inherited := self._action.inputs.find(field.name):
            value, type = self._lowering.locals[field.key], inherited.type
        else:
            return None
        site = Site(code, code.root)
        if isinstance(type, t.Maybe) and not isinstance(field.type, t.Maybe):
            value = b.attempt(P.PRESENT, value, Const(site))
        value = value if field.type is t.POOL else b.hold(b.storable(value, type))
        return self._lowering.within_bounds(value, field, site)


def _sized(lowering: Lowering, value: Operand, code: Code) -> Operand:
    """A number that is set again and again must be kept from growing without limit."""
    b, site = lowering.builder, Const(Site(code, code.root))
    grows = b.loops or (lowering.repeats and Op.MULTIPLY in map(typed.operator_of, typed.walk(code.root)))
    if not grows or code.root.type not in (t.INT, t.NUMBER):
        return value
    if b.for_odds and not isinstance(value, Const):  # one instruction, so that odds can put it off
        return Apply(P.SIZED, (value, site))
    return b.attempt(P.SIZED, value, site)
