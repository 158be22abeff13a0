"""Lowers the change of a result or a field, within its bounds; and of the fields that follow it."""

from functools import partial

from rulecast.engine.lower.builder import NOTHING, Watch
from rulecast.engine.lower.ir import Const, Event, Operand
from rulecast.engine.lower.lowering import Change, Lowering
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P


def set_field(b: Lowering, who: Operand, field: Field, change: Change, site: Site) -> None:
    if b.on_set:
        b.on_set(who, field)
    b.change(who, field, change, site)


def follow_bounds(b: Lowering, changed: list[tuple[Operand, Field]], site: Site) -> None:
    """Bring within bounds each field whose bounds these changes may have moved."""
    moved: dict[Field, dict[object, Operand]] = {}
    for who, field in changed:
        for follower in field.followers:
            for one in map(Const, b.may_be(NOTHING)) if field.moves_others else [who]:
                moved.setdefault(follower, {})[one.value if isinstance(one, Const) else one] = one
    for follower in sorted(moved, key=b.program.start_order.index):
        for who in moved[follower].values():
            set_field(b, who, follower, partial(_as_bounded, b, follower), site)


def _as_bounded(b: Lowering, field: Field, old: Operand, owner: Operand) -> Operand:
    return held(b, b.read(old), field, owner)


def held(b: Lowering, value: Operand, field: Field, owner: Operand) -> Operand:
    if field.low is None and field.high is None:
        return value
    wanted = b.hold(value) if b.watch == Watch.TRACE else value
    low, high = (
        b.at_most(Watch.MARKS, partial(b.call, one, [owner])) if isinstance(one, FormulaRule) else Const(one)
        for one in (field.low, field.high)
    )
    if isinstance(field.type, t.Maybe):
        value = b.apply(P.HELD, wanted, low, high)
    else:
        value = wanted if field.high is None else b.apply(P.MIN, wanted, high)
        value = value if field.low is None else b.apply(P.MAX, value, low)
    b.observe(Event.BOUNDED, field, wanted, value, owner)
    return value
