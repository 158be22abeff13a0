"""The plain tests that decided a condition, and how much each would tell a player."""

from enum import IntEnum

from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import MIRRORED, Op
from rulecast.language.model.typed import ChoiceKind
from rulecast.words.history import Term

_NAMES = (typed.Local, typed.FieldRead, typed.Member, typed.ConstantRead)


class Interest(IntEnum):
    NONE = 0  # whether something is there at all
    FLAG = 1
    WORD = 2
    NUMBER = 3
    DICE = 4


def deciding(term: Term) -> list[Term]:
    """With every test that rolled dice."""
    expr = term.expr
    if term.operator is Op.NOT:
        return deciding(term.parts[0])
    if isinstance(expr, typed.Invoke) and term.call and not term.call.reads:
        return deciding(term.call.body)
    if isinstance(expr, typed.Local) and isinstance(term.source, Term):
        return deciding(term.source)
    if not isinstance(expr, typed.Conditional):
        return [term]
    test, branch = term.parts
    if expr.kind is (ChoiceKind.OR if test.value else ChoiceKind.AND):
        return deciding(test)
    both_count = expr.kind is (ChoiceKind.AND if term.value else ChoiceKind.OR)
    if both_count or test.rolled or isinstance(branch.expr, typed.Literal):
        return deciding(test) + deciding(branch)
    return deciding(branch)


def interest(fact: Term) -> Interest:
    if fact.rolled:
        return Interest.DICE
    if isinstance(fact.expr, typed.Literal | typed.ConstantRead):
        return Interest.NONE
    if isinstance(fact.expr, _NAMES):
        return Interest.FLAG
    if fact.operator not in (*MIRRORED, Op.IN):
        return Interest.NUMBER
    left, right = (part.bare for part in fact.parts)
    if t.NONE in (left.expr.type, right.expr.type) or t.required(left.expr.type) is t.CHARACTER:
        return Interest.NONE
    if not t.is_numeric(t.required(left.expr.type)):
        return Interest.WORD
    asks_if_any = (
        fact.operator in (Op.ABOVE, Op.EQUAL, Op.UNEQUAL) and isinstance(right.expr, typed.Literal) and right.value == 0
    )
    return Interest.NONE if asks_if_any and isinstance(left.expr, _NAMES) else Interest.NUMBER


def reasons(tests: list[Term], *, for_a_literal: bool) -> list[Term]:
    """Of the tests that led to one branch of `a if x else b if y else c`, the facts that are worth saying.

    That a flag is not set, or a word is not some other, never is.
    """
    found = []
    for test in tests:
        if test.value:
            least = Interest.NONE if for_a_literal and test.chancy else Interest.FLAG
        elif test.chancy or (for_a_literal and not tests[-1].value):
            least = Interest.NUMBER
        else:
            least = Interest.DICE
        found += [fact for fact in deciding(test) if interest(fact) >= least]
    return [fact for fact in found if interest(fact) > Interest.WORD or fact.value == (fact.operator is not Op.UNEQUAL)]
