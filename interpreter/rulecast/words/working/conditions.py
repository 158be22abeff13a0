"""The plain tests that decided a condition, how much each would tell a player, and their words."""

from enum import IntEnum

from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.typed import ChoiceKind
from rulecast.phrasing.phrase import Level, Phrase, listing, phrase, say
from rulecast.phrasing.vocabulary import OPPOSITES, effect_clause
from rulecast.words.history import Term
from rulecast.words.lines import briefly, is_number
from rulecast.words.working.writer import Draft, LineWriter, Working, loose_working

NAMES = (typed.Local, typed.FieldRead, typed.Member, typed.ConstantRead)
_SIGNS = {"==": "is", "!=": "is not", "in": "is among", "not in": "is not among"}


class Relevance(IntEnum):
    NONE = 0  # whether something is there at all
    FLAG = 1
    WORD = 2
    NUMBER = 3
    DICE = 4


def deciding(term: Term) -> list[Term]:
    """With every test that rolled dice."""
    if term.operator is Op.NOT:
        return deciding(term.parts[0])
    if isinstance(term.expr, typed.Invoke) and term.call and not term.call.reads:
        return deciding(term.call.body)
    if isinstance(term.source, Term):
        return deciding(term.source)
    if not isinstance(term.expr, typed.Conditional):
        return [term]
    test, branch = term.parts
    if term.expr.kind is (ChoiceKind.OR if test.value else ChoiceKind.AND):
        return deciding(test)
    both_count = term.expr.kind is (ChoiceKind.AND if term.value else ChoiceKind.OR)
    return deciding(test) + deciding(branch) if both_count or test.rolled or branch.is_literal else deciding(branch)


def relevance(fact: Term) -> Relevance:
    if fact.rolled:
        return Relevance.DICE
    if isinstance(fact.expr, typed.Literal | typed.ConstantRead):
        return Relevance.NONE
    if fact.operator not in OPPOSITES:
        return Relevance.FLAG if isinstance(fact.expr, NAMES) else Relevance.NUMBER
    left, right = (part.bare for part in fact.parts)
    if t.NONE in (left.expr.type, right.expr.type) or t.required(left.expr.type) is t.CHARACTER:
        return Relevance.NONE
    if not t.is_numeric(t.required(left.expr.type)):
        return Relevance.WORD
    asks_if_any = fact.operator in (Op.ABOVE, Op.EQUAL, Op.UNEQUAL) and right.is_literal and right.value == 0
    return Relevance.NONE if asks_if_any and isinstance(left.expr, NAMES) else Relevance.NUMBER


def _reasons(tests: list[Term], *, for_a_literal: bool) -> list[Term]:
    """The facts that are worth saying. That a flag is not set, or a word is not some other, never is."""
    found = []
    for test in tests:
        if test.value:
            least = Relevance.NONE if for_a_literal and test.chancy else Relevance.FLAG
        elif test.chancy or (for_a_literal and not tests[-1].value):
            least = Relevance.NUMBER
        else:
            least = Relevance.DICE
        found += [fact for fact in deciding(test) if relevance(fact) >= least]
    return [
        fact for fact in found if relevance(fact) > Relevance.WORD or fact.value == (fact.operator is not Op.UNEQUAL)
    ]


def choice(writer: LineWriter, term: Term) -> Working:
    """The branch of `a if x else b if y else c` that was taken, and why."""
    tests = []
    while isinstance(term.expr, typed.Conditional):
        test, term = term.parts
        tests.append(test)
    found = _reasons(tests, for_a_literal=term.bare.is_literal)
    if writer.page.verbose:
        found = [fact for test in tests for fact in deciding(test)]
    said = listing([_fact(writer, fact, holds=True) for fact in found])
    chosen = writer.working(term)
    if not said:
        return chosen
    only_flags = all(relevance(fact) is Relevance.FLAG and fact.value for fact in found)
    said = say("with {}" if only_flags else "as {}", said)
    aside = say("{} ({})", chosen.words, said) if chosen.words.level is Level.WORD else None
    return loose_working("{}, {}", chosen.words, said)._replace(aside=aside)


def condition(writer: LineWriter, term: Term) -> Phrase:
    """Words that are true just if the term is; or else the facts that it follows from."""
    found = deciding(term)
    if not writer.page.verbose:
        best = min(max(map(relevance, found)), Relevance.WORD)
        found = [fact for fact in found if relevance(fact) >= best]
    follows = len(found) == 1 and found[0] is not term and relevance(found[0]) is Relevance.FLAG
    if follows or (len(found) > 1 and any(fact.value != term.value for fact in found)):
        return say("as {}", listing([_fact(writer, fact, holds=True) for fact in found]))
    return listing([_fact(writer, fact, holds=term.value) for fact in found], "and" if term.value else "or")


def _fact(writer: LineWriter, term: Term, *, holds: bool) -> Phrase:
    """One plain test, turned round if need be so that it `holds`, or does not."""
    as_written, expr = term.value == holds, term.expr
    flag, clause = ("{}", "{}") if as_written else ("not {}", "not ({})")
    if term.operator in OPPOSITES:
        return _comparison(writer, term.operator if as_written else OPPOSITES[term.operator], *term.parts)
    if term.is_literal:
        return phrase("always" if holds else "never")
    if term.call and term.call.reads:
        return say(clause, writer.wording(term.call.reads))
    if isinstance(expr, typed.Fold | typed.Operation) and term.operator not in (Op.ITEM, Op.POSITION, Op.PRESENT):
        return say(clause, writer.working(term).words)
    if isinstance(expr, typed.FieldRead):
        whose, words = term.parts[0].value, say(flag, expr.field.label)
        if expr.field.effect:
            return effect_clause(in_words(whose), expr.field.label, holds=as_written)
        return words if whose == writer.at.actor else say("{} {}", in_words(whose), words)
    match expr, writer.page.line_of(term):
        case typed.Local(key=key), Draft(line=line, copy_of=Term() as copied):
            words = _fact(writer, copied, holds=holds)
            is_its_outcome = isinstance(copied.expr, typed.Local) and copied.expr.key.endswith(f".{key}")
            return say(flag, line.label) if is_its_outcome else words  # `hit`, and not `roll hit`
        case _, Draft() as draft:
            writer.needs.append(draft)
    return say(flag, writer.name(term))


def _comparison(writer: LineWriter, sign: str, left: Term, right: Term) -> Phrase:
    spans, is_of_numbers = tuple(_side(writer, left)), is_number(left.value)
    is_plain_word = left.value == right.value and right.is_literal and not is_of_numbers
    if is_plain_word and spans[-3:] == (" (", briefly(left.value), ")"):  # `wound is light`, not `wound (light) is`
        spans = spans[:-3]
    verb = "equals" if sign == "==" and is_of_numbers and not right.is_literal else _SIGNS.get(sign, str(sign))
    return say("{} {} {}", phrase(*spans), verb, _side(writer, right))


def _side(writer: LineWriter, term: Term) -> Phrase:
    working = writer.working(term)
    if working.call or working.words.level in (Level.WORD, Level.LOOSE) or not is_number(term.value):
        return writer.fitted(term, working, Level.SUM)
    return say("{0} = {1}" if term.rolled else "{1} ({0})", working.words, in_words(term.value))
