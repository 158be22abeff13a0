"""Short rules for a `choose` step, such as a player can keep in mind. A fight can be played by them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from rulecast.engine.lower.builder import FALSE, TRUE
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import Field
from rulecast.language.model.values import CharacterId, Entry, Value
from rulecast.language.semantics.primitives import P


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
    b: Lowering,
    step: typed.Choose,
    chooser: Operand,
    options: Operand,
    usual: Callable[[], Operand],
) -> Operand:
    """Lowers the option that is taken. Whoever has no tactic for the step takes the usual one."""

    def follow(tactic: Tactic) -> Operand:
        if not tactic.cases:
            return _picked(b, tactic.otherwise, step, options, usual)
        (condition, pick), rest = tactic.cases[0], tactic._replace(cases=tactic.cases[1:])
        return b.choose(_holds(b, condition), partial(_picked, b, pick, step, options, usual), partial(follow, rest))

    if not (own := [one for one in tactics if one.step is step]):
        return usual()
    others = partial(chosen_by, own[1:], b, step, chooser, options, usual)
    return b.choose(b.apply(P.EQUAL, chooser, Const(own[0].by)), partial(follow, own[0]), others)


def _holds(b: Lowering, condition: Condition) -> Operand:
    subject = condition.subject
    if isinstance(subject, InTheAction) and subject.key not in b.locals:
        return FALSE
    value = b.field(*subject) if isinstance(subject, OnASheet) else b.local(subject.key)
    return b.apply(P.EQUAL if condition.test == "==" else P.AT_MOST, value, Const(condition.value))


def _picked(b: Lowering, pick: Pick, step: typed.Choose, options: Operand, usual: Callable[[], Operand]) -> Operand:
    if pick is None:
        return usual()
    if isinstance(pick, Take):
        return b.choose(b.apply(P.AMONG, Const(pick.option), options), lambda: Const(pick.option), usual)
    each = typed.Local(0, 0, t.CHARACTER, "the option")
    amount = partial(b.code, step.over, typed.FieldRead(0, 0, pick.field.type, each, pick.field))
    best = b.variable(b.apply(P.AT, options, Const(0)))
    b.locals[each.key] = b.hold(b.read(best))
    so_far = b.variable(amount())

    def compare() -> None:
        found = b.hold(amount())

        def keep() -> None:
            b.assign(so_far, found)
            b.assign(best, b.locals[each.key])

        b.branch(b.apply(P.ABOVE if pick.most else P.BELOW, found, b.read(so_far)), keep)

    b.each(options, each.key, compare, lambda: TRUE, step.place)
    return b.hold(b.read(best))
