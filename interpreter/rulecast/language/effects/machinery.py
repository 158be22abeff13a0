"""The formulas and steps that give an effect, count it down and end it."""

from dataclasses import dataclass, replace

from rulecast.base.english import describes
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


def read(who: Expr, field: Field) -> Expr:
    return typed.FieldRead(0, 0, field.type, who, field)


def apply(type: t.Type, operator: Op, *operands: Expr | int) -> Expr:
    return typed.Operation(0, 0, type, operator, tuple(fixed(one) if isinstance(one, int) else one for one in operands))


def either(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    type = t.common(then.type, otherwise.type) or t.UNKNOWN
    return typed.Conditional(0, 0, type, typed.ChoiceKind.IF, test, then, otherwise)


def both(first: Expr, second: Expr) -> Expr:
    return typed.Conditional(0, 0, t.BOOL, typed.ChoiceKind.AND, first, second, fixed(False, t.BOOL))


def invoke(formula: FormulaRule, *arguments: Expr) -> Expr:
    rule = fixed(formula, t.RuleType("formula", formula.takes, formula.returns, (formula,)))
    return typed.Invoke(0, 0, formula.returns, rule, arguments)


def giver_of(effect: Effect, bearer: Expr) -> Expr:
    if not effect.needs_giver:
        return bearer
    stored = read(bearer, effect.giver)
    is_own = apply(t.BOOL, Op.EQUAL, stored, fixed(None, t.NONE))
    return either(is_own, bearer, apply(t.CHARACTER, Op.PRESENT, stored))


def about(formula: FormulaRule, effect: Effect, bearer: Expr) -> Expr:
    """One of the effect's own formulas, for someone who bears it."""
    return invoke(formula, bearer, giver_of(effect, bearer))


@dataclass(frozen=True)
class Machinery:
    """Makes silent steps, which stand at one place in a file."""

    at: Scalar

    @property
    def head(self) -> typed.Head:
        return None, NO_NOTES, self.at.place, typed.Wording(is_silent=True)

    def code(self, expr: Expr) -> Code:
        return Code(self.at, expr)

    def let(self, key: str, value: Expr | Code) -> Step:
        return typed.Let(*self.head, key, "", value if isinstance(value, Code) else self.code(value))

    def set(self, who: Expr, field: Field, value: Expr, *, is_last: bool = True) -> Step:
        return typed.Set(*self.head, self.code(read(who, field)), field, self.code(value), is_last)

    def when(self, test: Expr, *steps: Step) -> Step:
        return typed.Branch(*self.head, self.code(test), steps, ())

    def guard(self, effect: Effect, test: Expr, then: Block, otherwise: Block = ()) -> typed.Guarded:
        return typed.Guarded(*self.head, self.code(test), then, otherwise, effect)

    def _say(self, *parts: Expr | str) -> Step:
        pieces = (fixed(one, t.TEXT) if isinstance(one, str) else one for one in parts)
        return typed.Say(*self.head, self.code(apply(t.TEXT, Op.TEMPLATE, *pieces)))

    def give(self, effect: Effect, bearer: Expr, giver: Expr, lasts: Expr | None) -> Block:
        """`lasts` takes the place of the effect's own."""
        steps, count = self._roll_if_unrolled(effect, bearer), local("#count", t.INT)
        if lasts is None and effect.lasts:
            steps += (self.timing(effect.label, invoke(effect.lasts, bearer, giver)),)
            lasts = local("#ticks", t.INT)
        stored_giver = either(apply(t.BOOL, Op.EQUAL, giver, bearer), fixed(None, t.NONE), giver)
        giving = [self.set(bearer, effect.giver, stored_giver, is_last=False)] if effect.needs_giver else []
        is_longer = apply(t.BOOL, Op.AT_LEAST, count, read(bearer, effect.counter))
        return (
            *steps,
            self.let("#count", _counter_for(lasts) if lasts else fixed(LASTING)),
            replace(
                self.when(is_longer, *giving, self.set(bearer, effect.counter, count)),
                notes=Notes(marks=effect.notes.marks),
            ),
            self._say(*_starts(effect, bearer), _time_left(effect, read(bearer, effect.counter)), "."),
        )

    def timing(self, label: str, lasts: Expr | Code, key: str = "#ticks") -> Step:
        """Names how long. It is not silent, since it may roll dice."""
        code = lasts if isinstance(lasts, Code) else self.code(lasts)
        return typed.Let(None, NO_NOTES, self.at.place, typed.Wording(), key, f"{label} for", code)

    def _roll_if_unrolled(self, effect: Effect, bearer: Expr) -> Block:
        if effect.lasts is None or isinstance(effect.lasts.body.root, typed.Literal):
            return ()
        rolling = self.timing(effect.label, about(effect.lasts, effect, bearer), "#earlier")
        counter, rolled = read(bearer, effect.counter), _counter_for(local("#earlier", t.INT))
        longer = apply(t.INT, Op.MAX, rolled, apply(t.INT, Op.SUBTRACT, UNROLLED, counter))
        return (self.when(apply(t.BOOL, Op.BELOW, counter, ABSENT), rolling, self.set(bearer, effect.counter, longer)),)

    def end(self, effect: Effect, bearer: Expr) -> Block:
        """For someone who bears it."""
        forgetting = [self.set(bearer, effect.giver, fixed(None, t.NONE), is_last=False)] if effect.needs_giver else []
        return self._say(*_ends(effect, bearer), "."), *forgetting, self.set(bearer, effect.counter, fixed(ABSENT))

    def tick(self, effect: Effect, bearer: Expr) -> Block:
        """A turn or a round is counted as it begins, so one that is already under way never is."""
        counter = read(bearer, effect.counter)
        is_running = both(apply(t.BOOL, Op.ABOVE, counter, LAST), apply(t.BOOL, Op.BELOW, counter, LASTING))
        counting = self.set(bearer, effect.counter, apply(t.INT, Op.SUBTRACT, counter, 1))
        return *self._roll_if_unrolled(effect, bearer), self.when(is_running, counting)

    def expire(self, effect: Effect, bearer: Expr) -> Step:
        return self.when(apply(t.BOOL, Op.EQUAL, read(bearer, effect.counter), LAST), *self.end(effect, bearer))


def _counter_for(lasts: Expr) -> Expr:
    return apply(t.INT, Op.MIN, apply(t.INT, Op.ADD, apply(t.INT, Op.MAX, lasts, 0), LAST), LASTING)


def state_of(effect: Effect, bearer: Expr) -> list[Expr | str]:
    return [bearer, f" {'is' if describes(effect.label) else 'has'} {effect.label}"]


def _starts(effect: Effect, bearer: Expr) -> list[Expr | str]:
    return [about(effect.starts, effect, bearer)] if effect.starts else state_of(effect, bearer)


def _ends(effect: Effect, bearer: Expr) -> list[Expr | str]:
    if effect.ends:
        return [about(effect.ends, effect, bearer)]
    return [bearer, f" is no longer {effect.label}" if describes(effect.label) else f"'s {effect.label} ends"]


def _time_left(effect: Effect, counter: Expr) -> Expr:
    ticks, units = apply(t.INT, Op.SUBTRACT, counter, LAST), time_left(effect, 2).removeprefix("2")
    words = apply(t.TEXT, Op.TEMPLATE, fixed(", for ", t.TEXT), ticks, fixed(units, t.TEXT))
    for count, text in (
        (LAST + 1, f", for {time_left(effect, 1)}"),
        (LAST, f", for the rest of {time_left(effect, 0)}"),
        (LASTING, ""),
    ):
        words = either(apply(t.BOOL, Op.EQUAL, counter, count), fixed(text, t.TEXT), words)
    return words
