"""The formulas and steps that give an effect, count it down and end it."""

from dataclasses import replace

from rulecast.base.english import is_adjectival
from rulecast.language.effects.counters import ABSENT, LAST, LASTING, UNROLLED, time_left
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Effect, Field, FormulaRule
from rulecast.language.model.typed import Block, Code, Expr, Step
from rulecast.language.model.values import NO_NOTES, Notes, Value
from rulecast.source.nodes import Scalar


def fixed(value: Value, type: t.Type = t.INT) -> Expr:
    return typed.Literal(0, 0, type, value, implied=True)


def local(key: str, type: t.Type = t.CHARACTER) -> Expr:
    return typed.Local(0, 0, type, key)


NOTHING, TICKS = fixed(None, t.NONE), local("#ticks", t.INT)


def read(who: Expr, field: Field) -> Expr:
    return typed.FieldRead(0, 0, field.type, who, field)


def apply(type: t.Type, operator: Op, *operands: Expr | int) -> Expr:
    return typed.Operation(0, 0, type, operator, tuple(fixed(one) if isinstance(one, int) else one for one in operands))


def holds(left: Expr, comparison: Op, right: Expr | int) -> Expr:
    return apply(t.BOOL, comparison, left, right)


def text(*parts: Expr | str) -> Expr:
    return apply(t.TEXT, Op.TEMPLATE, *(fixed(one, t.TEXT) if isinstance(one, str) else one for one in parts))


def either(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    type = t.common(then.type, otherwise.type) or t.UNKNOWN
    return typed.Conditional(0, 0, type, typed.ChoiceKind.IF, test, then, otherwise)


def both(first: Expr, second: Expr) -> Expr:
    return typed.Conditional(0, 0, t.BOOL, typed.ChoiceKind.AND, first, second, fixed(False, t.BOOL))


class SilentSteps:
    """Makes steps that no author wrote, which stand at one place in a file."""

    def __init__(self, at: Scalar) -> None:
        self.at = at
        self.head: typed.Head = None, NO_NOTES, at.place, typed.Wording(is_silent=True)

    def code(self, expr: Expr | Code) -> Code:
        return expr if isinstance(expr, Code) else Code(self.at, expr)

    def let(self, key: str, value: Expr | Code) -> Step:
        return typed.Let(*self.head, key, "", self.code(value))

    def timing(self, label: str, lasts: Expr | Code, key: str = "#ticks") -> Step:
        """Names how long. It is told, since it may roll dice."""
        return typed.Let(None, NO_NOTES, self.at.place, typed.Wording(), key, f"{label} for", self.code(lasts))

    def set(self, who: Expr, field: Field, value: Expr, *, is_last: bool = True) -> Step:
        return typed.Set(*self.head, self.code(read(who, field)), field, self.code(value), is_last)

    def when(self, test: Expr, *steps: Step) -> Step:
        return typed.Branch(*self.head, self.code(test), steps, ())

    def guard(self, effect: Effect, test: Expr, then: Block, otherwise: Block = ()) -> Step:
        return typed.Guarded(*self.head, self.code(test), then, otherwise, effect)


class EffectOnBearer:
    """One effect on one character."""

    def __init__(self, effect: Effect, bearer: Expr, at: Scalar | None = None) -> None:
        self.effect, self.bearer, self.make = effect, bearer, SilentSteps(at or effect.key)
        self.is_borne, self.counter = read(bearer, effect.borne), read(bearer, effect.counter)
        self.state: list[Expr | str] = [bearer, f" {'is' if is_adjectival(effect.label) else 'has'} {effect.label}"]

    @property
    def giver(self) -> Expr:
        if not self.effect.needs_giver:
            return self.bearer
        stored = read(self.bearer, self.effect.giver)
        return either(holds(stored, Op.EQUAL, NOTHING), self.bearer, apply(t.CHARACTER, Op.PRESENT, stored))

    def value_of(self, formula: FormulaRule, giver: Expr | None = None) -> Expr:
        """One of the effect's own formulas."""
        rule = fixed(formula, t.RuleType("formula", formula.takes, formula.returns, (formula,)))
        return typed.Invoke(0, 0, formula.returns, rule, (self.bearer, giver or self.giver))

    def give(self, giver: Expr, lasts: Expr | None) -> Block:
        """`lasts` takes the place of the effect's own."""
        effect, make, steps, count = self.effect, self.make, self._roll_if_unrolled(), local("#count", t.INT)
        if lasts is None and effect.lasts:
            steps, lasts = (*steps, make.timing(effect.label, self.value_of(effect.lasts, giver))), TICKS
        storing = self._store(count, either(holds(giver, Op.EQUAL, self.bearer), NOTHING, giver))
        if_longer = make.when(holds(count, Op.AT_LEAST, self.counter), *storing)
        return (
            *steps,
            make.let("#count", _counter_for(lasts) if lasts else fixed(LASTING)),
            replace(if_longer, notes=Notes(marks=effect.notes.marks)),
            self._say(effect.starts, self.state, self._time_left()),
        )

    def end_if(self, test: Expr) -> Step:
        """The test must fail for someone who does not bear it."""
        label = self.effect.label
        usual = f" is no longer {label}" if is_adjectival(label) else f"'s {label} ends"
        saying = self._say(self.effect.ends, [self.bearer, usual])
        return self.make.when(test, saying, *self._store(fixed(ABSENT), NOTHING))

    def tick(self) -> Block:
        """A turn or a round is counted as it begins, so one that is already under way never is."""
        is_running = both(holds(self.counter, Op.ABOVE, LAST), holds(self.counter, Op.BELOW, LASTING))
        counting = self._store(apply(t.INT, Op.SUBTRACT, self.counter, 1))
        return *self._roll_if_unrolled(), self.make.when(is_running, *counting)

    def expire(self) -> Step:
        return self.end_if(holds(self.counter, Op.EQUAL, LAST))

    def _store(self, count: Expr, giver: Expr | None = None) -> Block:
        counting = self.make.set(self.bearer, self.effect.counter, count)
        if giver and self.effect.needs_giver:
            return self.make.set(self.bearer, self.effect.giver, giver, is_last=False), counting
        return (counting,)

    def _roll_if_unrolled(self) -> Block:
        if (lasts := self.effect.lasts) is None or isinstance(lasts.body.root, typed.Literal):
            return ()
        rolling = self.make.timing(self.effect.label, self.value_of(lasts), "#earlier")
        rolled, running = _counter_for(local("#earlier", t.INT)), apply(t.INT, Op.SUBTRACT, UNROLLED, self.counter)
        longer = self._store(apply(t.INT, Op.MAX, rolled, running))
        return (self.make.when(holds(self.counter, Op.BELOW, ABSENT), rolling, *longer),)

    def _say(self, own_words: FormulaRule | None, usual: list[Expr | str], *more: Expr) -> Step:
        words = [self.value_of(own_words)] if own_words else usual
        return typed.Say(*self.make.head, self.make.code(text(*words, *more, ".")))

    def _time_left(self) -> Expr:
        last, one, several = (time_left(self.effect, ticks) for ticks in range(3))
        words = text(", for ", apply(t.INT, Op.SUBTRACT, self.counter, LAST), several.removeprefix("2"))
        for count, instead in ((LAST + 1, f", for {one}"), (LAST, f", for the rest of {last}"), (LASTING, "")):
            words = either(holds(self.counter, Op.EQUAL, count), fixed(instead, t.TEXT), words)
        return words


def _counter_for(lasts: Expr) -> Expr:
    return apply(t.INT, Op.MIN, apply(t.INT, Op.ADD, apply(t.INT, Op.MAX, lasts, 0), LAST), LASTING)
