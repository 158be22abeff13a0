"""Lowers the change of a result or a field, within its bounds; and of the fields that follow it."""

from collections.abc import Callable
from functools import partial

from rulecast.engine.lower.builder import NOTHING, Watch
from rulecast.engine.lower.ir import Const, Event, Operand
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

Change = Callable[[Operand, Operand], Operand]  # gives a field's new value, from its old one and its owner


def set_field(lowering: Lowering, who: Operand, field: Field, change: Change, site: Site) -> None:
    def store(owner: Operand) -> Operand:
        lowering.cast.store(owner, field, change(lowering.cast.stored(owner, field), owner))
        return NOTHING

    if lowering.on_set:
        lowering.on_set(who, field)
    lowering.cast.whoever(who, store, site)
    lowering.fields_set.add(field)


def follow_bounds(lowering: Lowering, changed: list[tuple[Operand, Field]], site: Site) -> None:
    """Bring within bounds each field whose bounds these changes may have moved."""
    moved: dict[Field, dict[object, Operand]] = {}
    for who, field in changed:
        for follower in field.followers:
            for one in map(Const, lowering.cast.characters()) if field.moves_others else [who]:
                moved.setdefault(follower, {})[one.value if isinstance(one, Const) else one] = one
    for follower in sorted(moved, key=lowering.program.start_order.index):
        for who in moved[follower].values():
            set_field(lowering, who, follower, partial(held, lowering, follower), site)


def held(lowering: Lowering, field: Field, value: Operand, owner: Operand) -> Operand:
    b = lowering.builder
    if field.low is None and field.high is None:
        return value
    wanted = b.hold(value) if b.watch == Watch.TRACE else value
    low, high = (
        b.at_most(Watch.MARKS, lowering.call, one, [owner]) if isinstance(one, FormulaRule) else Const(one)
        for one in (field.low, field.high)
    )
    if isinstance(field.type, t.Maybe):
        value = b.apply(P.HELD, wanted, low, high)
    else:
        value = wanted if field.high is None else b.apply(P.MIN, wanted, high)
        value = value if field.low is None else b.apply(P.MAX, value, low)
    b.observe(Event.BOUNDED, field, wanted, value, owner)
    return value
