"""Short rules for a `choose` step, such as a player can keep in mind. A fight can be played by them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO
from rulecast.engine.lower.facts import given_constant
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import Field
from rulecast.language.model.values import CharacterId, Entry, Value
from rulecast.language.semantics.primitives import P

SWITCHES = "#tactics"  # a constant that no file can name


class OnASheet(NamedTuple):
    who: CharacterId
    field: Field


class InTheAction(NamedTuple):
    """A result, or what a `let` names."""

    key: str
    label: str


Subject = OnASheet | InTheAction


class Condition(NamedTuple):
    subject: Subject
    test: Literal["==", "<="]
    value: Value


class Take(NamedTuple):
    """This option, whenever it is on offer."""

    option: Value


class Extreme(NamedTuple):
    """Of characters, the first who has the least or the most of a field."""

    field: Field
    most: bool


Pick = Take | Extreme | None  # None is the usual option


class Tactic(NamedTuple):
    """The first case that holds decides."""

    step: typed.Choose
    by: CharacterId
    cases: tuple[tuple[Condition, Pick], ...]
    otherwise: Pick
    switch: int = 0  # if not 0, it holds only while the constant SWITCHES has this bit

    @property
    def name(self) -> str:
        return self.step.name or self.step.label


def picks_among(step: typed.Choose, options: Iterable[Value], fields: Iterable[Field]) -> list[Pick]:
    """`fields` are those by which one character might be picked over another."""
    numbers = [one for one in fields if one.type in (t.INT, t.NUMBER)]
    is_of_people = step.over.root.type == t.ListType(t.CHARACTER)
    extremes = [Extreme(field, most) for field in numbers for most in (False, True) if is_of_people]
    return [*extremes, *map(Take, options)]


def conditions_on(subject: Subject, values: Sequence[Value], most: int) -> Iterator[Condition]:
    """Up to so many that part these distinct values."""
    if len(values) < 2:
        return
    if all(isinstance(one, bool) for one in values):
        yield Condition(subject, "==", True)
    elif all(isinstance(one, int) for one in values):
        ordered = sorted(values)[:-1]
        places = {(2 * at + 1) * len(ordered) // (2 * most) for at in range(most)}
        yield from (Condition(subject, "<=", ordered[at]) for at in sorted(places))
    elif all(one is None or isinstance(one, str | Entry) for one in values):
        yield from (Condition(subject, "==", one) for one in values[:most])


def chosen_by(
    tactics: Sequence[Tactic],
    lowering: Lowering,
    step: typed.Choose,
    chooser: Operand,
    options: Operand,
    usual: Callable[[], Operand],
) -> Operand:
    """Lowers the option that is taken. Whoever has no tactic for the step takes the usual one."""
    b = lowering.builder
    if not (own := [one for one in tactics if one.step is step]):
        return usual()
    taken, is_taken = b.variable(b.apply(P.AT, options, ZERO)), b.variable(FALSE)

    def take(option: Operand) -> None:
        b.assign(taken, option)
        b.assign(is_taken, TRUE)

    def act_on(pick: Pick) -> None:
        if isinstance(pick, Take):
            b.branch(b.apply(P.AMONG, Const(pick.option), options), partial(take, Const(pick.option)))
        elif pick:
            take(_extreme(lowering, pick, step, options))

    def follow(cases: Sequence[tuple[Condition, Pick]], otherwise: Pick) -> None:
        if not cases:
            return act_on(otherwise)
        return b.branch(
            _holds(lowering, cases[0][0]), partial(act_on, cases[0][1]), partial(follow, cases[1:], otherwise)
        )

    for tactic in own:
        b.branch(_applies(lowering, tactic, chooser), partial(follow, tactic.cases, tactic.otherwise))
    return b.choose(b.read(is_taken), lambda: b.read(taken), usual)


def _applies(lowering: Lowering, tactic: Tactic, chooser: Operand) -> Operand:
    b = lowering.builder
    is_theirs = b.apply(P.EQUAL, chooser, Const(tactic.by))
    if not tactic.switch:
        return is_theirs
    switches = lowering.cast.fact(given_constant(SWITCHES, t.INT))
    bit = b.apply(P.MODULO, b.apply(P.FLOOR_DIVIDE, switches, Const(tactic.switch)), Const(2))
    return b.apply(P.AND, is_theirs, b.apply(P.EQUAL, bit, ONE))


def _holds(lowering: Lowering, condition: Condition) -> Operand:
    b, subject = lowering.builder, condition.subject
    if isinstance(subject, InTheAction) and subject.key not in lowering.locals:
        return FALSE
    value = (
        lowering.field(Const(subject.who), subject.field)
        if isinstance(subject, OnASheet)
        else lowering.local(subject.key)
    )
    return b.apply(P.EQUAL if condition.test == "==" else P.AT_MOST, value, Const(condition.value))


def _extreme(lowering: Lowering, pick: Extreme, step: typed.Choose, options: Operand) -> Operand:
    b, each = lowering.builder, typed.Local(0, 0, t.CHARACTER, "the option")
    best = b.variable(NOTHING)

    def compare(option: Operand) -> None:
        lowering.locals[each.key] = option
        amount = lowering.code(step.over, typed.FieldRead(0, 0, pick.field.type, each, pick.field))
        b.assign(best, b.apply(P.BEST_BY, Const(pick.most), b.read(best), amount, option))

    b.each(options, compare, step.place)
    return b.hold(b.apply(P.AT, b.read(best), ONE))
