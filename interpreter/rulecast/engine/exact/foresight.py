"""Tells each look at a pool, and each draw of a hand, what can follow it, so that it keeps no more than that."""

from collections.abc import Callable, Iterator
from functools import cache

from rulecast.base.problems import RulesError
from rulecast.engine.exact.frame import value_of
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Block,
    Const,
    If,
    Instruction,
    Loop,
    Operand,
    Reg,
    RollDice,
    Routine,
    instructions,
    rebuilt,
)
from rulecast.language.model.values import Value
from rulecast.language.semantics.dice import Hand
from rulecast.language.semantics.primitives import P

_FORESEEN = (P.COUNT, P.SCORE, P.NTH)
_COMPARISONS = (P.EQUAL, P.UNEQUAL, P.BELOW, P.AT_MOST, P.ABOVE, P.AT_LEAST)


def _in_order(block: Block, loop: Loop | None = None) -> Iterator[tuple[Instruction, Loop | None]]:
    for step in block:
        yield step, loop
        if isinstance(step, If):
            yield from _in_order(step.then + step.otherwise, loop)
        elif isinstance(step, Loop):
            yield from _in_order(step.head + step.body, step)


def foresee(routine: Routine) -> Routine:
    """It is changed in place."""
    steps = list(_in_order(routine.body))
    rolled_in = {step.target: loop for step, loop in steps if isinstance(step, Assign | RollDice) and step.target.pool}
    later: dict[Reg, tuple[Apply, ...] | None] = {}
    for step, loop in reversed(steps):
        look = step.value if isinstance(step, Assign) and isinstance(step.value, Apply) else None
        if isinstance(step, Assign) and look and look.primitive is P.SETS and step.target not in routine.outputs:
            most = _most_read(step.target, [one for one, _ in steps])
            step.value = Apply(P.SETS, (look.operands[0], Const(most)))
        hand = _hand_of(step)
        if hand and isinstance(step, RollDice) and (view := _view_of_cards(step.target, routine)):
            step.dice = Apply(P.HAND, (*hand[:2], Const(view)))
        for pool in (one for one in step.reads if one.pool):
            following = later.get(pool, ())
            is_plain = look and look.primitive in _FORESEEN and step.reads == (pool,) and not pool.mutable
            if isinstance(step, Assign) and look and is_plain and following is not None and rolled_in.get(pool) is loop:
                step.later, later[pool] = following, (look, *following)
            else:
                later[pool] = None
    return routine


def _hand_of(step: Instruction) -> tuple[Operand, ...]:
    """The deck and the size, if this draws a hand."""
    dice = step.dice if isinstance(step, RollDice) else None
    if isinstance(dice, Apply) and dice.primitive is P.HAND:
        return dice.operands
    return tuple(map(Const, dice.value)) if isinstance(dice, Const) and type(dice.value) is Hand else ()


def _view_of_cards(hand: Reg, routine: Routine) -> Callable[[Value], object] | None:
    """All that is ever read of one card, if the hand is only gone through."""
    steps = list(instructions(routine.body))
    taking = [
        one
        for one in steps
        if isinstance(one, Assign) and isinstance(one.value, Apply) and one.value.primitive is P.AT
        if one.value.operands[0] is hand and not one.target.mutable
    ]
    cards, views = {one.target for one in taking}, list[Operand]()

    def visit(operand: Operand) -> Operand:
        if operand is hand or (len(set(operand.reads)) == 1 and operand.reads[0] in cards):
            views.append(operand)
        elif isinstance(operand, Apply) and (operand.primitive, *operand.operands) != (P.LENGTH, hand):
            for one in operand.operands:
                visit(one)
        return operand

    for step in set(steps) - set(taking):
        rebuilt(step, visit, lambda block: block)
    if any(isinstance(one, Reg) for one in views) or not {hand, *cards}.isdisjoint(routine.outputs):
        return None

    @cache
    def view(card: Value) -> object:
        try:
            return tuple([value_of(one, {one.reads[0]: card}) for one in views])
        except (RulesError, AttributeError, LookupError, TypeError, ArithmeticError):  # a test keeps play from it
            return object()

    return view


def _most_read(items: Reg, steps: list[Instruction]) -> int | None:
    """How many items at the head of a list are enough for all that reads it."""
    needs: list[int | None] = [1]

    def is_length(operand: Operand) -> bool:
        return isinstance(operand, Apply) and operand.primitive is P.LENGTH and operand.operands[0] is items

    def visit(operand: Operand) -> Operand:
        if operand is items:
            needs.append(None)
        elif isinstance(operand, Apply) and items in operand.reads:
            first, *rest = operand.operands
            if is_length(first) and operand.primitive in (P.OFFSET, *_COMPARISONS) and isinstance(rest[0], Const):
                needs.append(int(rest[0].value) + (operand.primitive is not P.OFFSET))
            else:  # an item is reached only through an OFFSET, or by a loop that asks for the length
                for one in rest if operand.primitive is P.AT and first is items else operand.operands:
                    visit(one)
        return operand

    for step in (one for one in steps if items in one.reads):
        rebuilt(step, visit, lambda block: block)
    return None if None in needs else max(filter(None, needs))
