"""Names, choices, tests, calls and look-ups; and which words each kind of term gets."""

from typing import assert_never

from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.values import Rolled
from rulecast.words.clauses import bearing
from rulecast.words.history import Term, Work
from rulecast.words.lines import Line, briefly, describe_cell, is_number, origin_of, outcome
from rulecast.words.phrase import Level, Phrase, listing, phrase, say
from rulecast.words.vocabulary import OPPOSITES, whole_catalog
from rulecast.words.working import facts, operators, pools
from rulecast.words.working.telling import Telling, Working, amount, holder_name, loosely

_LINES_BACK = 40
_SIGNS = {"==": "is", "!=": "is not", "in": "is among", "not in": "is not among"}


def word(telling: Telling, term: Term) -> Working:
    expr = term.expr
    match expr:
        case typed.Literal():
            return Working(whole_catalog(expr) or phrase(briefly(term.value)), term)
        case typed.Local():
            return _local(telling, term, expr)
        case typed.FieldRead() if term.added:
            own = say("{} {}", telling.name(term), in_words(term.value - sum(more for _, more in term.added)))
            added = (f" {'-' if more < 0 else '+'} {field.label} {in_words(abs(more))}" for field, more in term.added)
            return Working(Phrase((own, *added), Level.SUM))
        case typed.FieldRead() if term.call and telling.page.verbose:
            return _call(telling, term)
        case typed.ConstantRead() | typed.FieldRead() | typed.Member():
            return telling.named(term, telling.name(term))
        case typed.Conditional() if expr.type is not t.BOOL:
            return _choice(telling, term)
        case typed.DiceRoll():
            return pools.roll(telling, term)
        case typed.Invoke() if expr.type is not t.BOOL:
            return _call(telling, term)
        case typed.Lookup():
            return _lookup(telling, term)
        case typed.Fold() if expr.type is not t.BOOL:
            return operators.fold(telling, term)
        case typed.Operation() if expr.operator not in (*OPPOSITES, Op.NOT):
            return operators.operation(telling, term, expr.operator)
        case typed.Conditional() | typed.Invoke() | typed.Fold() | typed.Operation():
            return loosely("{}", condition(telling, term))
    assert_never(expr)


def _local(telling: Telling, term: Term, expr: typed.Local) -> Working:
    source, page = term.source, telling.page
    if isinstance(source, Term):
        if source in page.told:
            return telling.named(term, telling.name(term))
        working = telling.working(source)
        page.told.update([] if working.copy_of else [source])
        return working
    draft = page.lines_of.get(source) if source else None
    if draft is None:
        return telling.named(term, telling.name(term) if expr.key != "#item" else phrase())
    if draft.copy_of and amount(draft.copy_of) == amount(term):
        return telling.working(draft.copy_of)
    telling.needs.append(draft)
    if isinstance(term.value, list | Rolled) and len(term.value) > 1 and is_number(amount(term)):
        draft.line = draft.line._replace(value=outcome(sum(term.value)))
    is_same_line = draft.line.label == telling.at.label and is_number(amount(term))
    return telling.named(term, phrase("" if is_same_line else draft.line.label))


def _choice(telling: Telling, term: Term) -> Working:
    tests = []
    while isinstance(term.expr, typed.Conditional):
        tests.append(term.parts[0])
        term = term.parts[1]
    found = facts.reasons(tests, for_a_literal=isinstance(term.bare.expr, typed.Literal))
    if telling.page.verbose:
        found = [fact for test in tests for fact in facts.deciding(test)]
    said = listing([_fact(telling, fact, holds=True) for fact in found])
    chosen = telling.working(term)
    if not said:
        return chosen
    only_flags = all(facts.interest(fact) is facts.Interest.FLAG and fact.value for fact in found)
    said = say("with {}" if only_flags else "as {}", said)
    aside = say("{} ({})", chosen.words, said) if chosen.level is Level.WORD else None
    return loosely("{}, {}", chosen.words, said)._replace(aside=aside)


def _fact(telling: Telling, term: Term, *, holds: bool) -> Phrase:
    """One plain test, turned round if need be so that it `holds`, or does not."""
    as_written, expr = term.value == holds, term.expr
    if isinstance(expr, typed.Operation) and expr.operator in OPPOSITES:
        return _comparison(telling, term, expr.operator if as_written else OPPOSITES[expr.operator])
    if isinstance(expr, typed.Literal):
        return phrase("always" if holds else "never")
    if term.call and term.call.reads:
        return say("{}" if as_written else "not ({})", telling.wording(term.call.reads))
    if isinstance(expr, typed.Fold | typed.Operation) and term.operator not in (Op.ITEM, Op.POSITION, Op.PRESENT):
        working = operators.fold(telling, term) if isinstance(expr, typed.Fold) else telling.working(term)
        return say("{}" if as_written else "not ({})", working.words)
    if isinstance(term.source, Work) and (draft := telling.page.lines_of.get(term.source)):
        if draft.copy_of:
            words, copied = _fact(telling, draft.copy_of, holds=holds), draft.copy_of.expr
            if (
                isinstance(expr, typed.Local)
                and isinstance(copied, typed.Local)
                and copied.key.endswith(f".{expr.key}")
            ):
                return say("{}" if as_written else "not {}", draft.line.label)  # `hit`, and not `roll hit`
            return words
        telling.needs.append(draft)
    if isinstance(expr, typed.FieldRead) and expr.field.effect:
        return bearing(in_words(term.parts[0].value), expr.field.label, holds=as_written)
    whose = term.parts[0].value if isinstance(expr, typed.FieldRead) else None
    words = say(
        "{}" if as_written else "not {}", expr.field.label if isinstance(expr, typed.FieldRead) else telling.name(term)
    )
    return say("{} {}", in_words(whose), words) if whose and whose != telling.at.actor else words


def _comparison(telling: Telling, term: Term, operator: str) -> Phrase:
    left, right = term.parts
    words, is_number_compared = _side(telling, left), is_number(left.value)
    is_plain_word = left.value == right.value and isinstance(right.expr, typed.Literal) and not is_number_compared
    spans = tuple(words)
    if is_plain_word and spans[-3:] == (" (", briefly(left.value), ")"):  # `wound is light`, not `wound (light) is`
        words = phrase(*spans[:-3])
    equals = operator == "==" and is_number_compared and not isinstance(right.expr, typed.Literal)
    return say("{} {} {}", words, "equals" if equals else _SIGNS.get(operator, str(operator)), _side(telling, right))


def _side(telling: Telling, term: Term) -> Phrase:
    working = telling.working(term)
    if working.call or working.level in (Level.WORD, Level.LOOSE) or not is_number(term.value):
        return telling.fitted(term, working, Level.SUM)
    return say("{0} = {1}" if term.rolled else "{1} ({0})", working.words, in_words(term.value))


def condition(telling: Telling, term: Term) -> Phrase:
    """Words that are true just if the term is; or else the facts that it follows from."""
    found = facts.deciding(term)
    if not telling.page.verbose:
        best = min(max(map(facts.interest, found)), facts.Interest.WORD)
        found = [fact for fact in found if facts.interest(fact) >= best]
    follows = len(found) == 1 and found[0] is not term and facts.interest(found[0]) is facts.Interest.FLAG
    if follows or (len(found) > 1 and any(fact.value != term.value for fact in found)):
        return say("as {}", listing([_fact(telling, fact, holds=True) for fact in found]))
    return listing([_fact(telling, fact, holds=term.value) for fact in found], "and" if term.value else "or")


def _call(telling: Telling, term: Term) -> Working:
    assert term.call
    formula, body, reads = term.call
    if term in telling.page.lines_of:
        return Working(telling.by_name(term, Working(phrase())), term)
    working = Working(telling.wording(reads) + telling.leftovers(term)) if reads else telling.working(body)
    callee = term.parts[0].bare
    is_member = isinstance(callee.expr, typed.Member)
    if working.copy_of:
        if is_member or isinstance(working.copy_of.expr, typed.Literal) or callee.expr.type is t.CHARACTER:
            return telling.named(term, telling.call_name(term))
        is_named = formula.notes.label or body.bare.operator in (Op.ADD, Op.SUBTRACT)
        return working._replace(call=term) if is_named else working
    if working.level is Level.WORD and not working.call:
        is_of_an_entry = is_member and callee.holder and not callee.holder.row
        return working._replace(words=say("{} {}", holder_name(callee), working.words)) if is_of_an_entry else working
    if working.aside and not formula.notes.label and not working.call:
        return working
    telling.origin = telling.origin or origin_of(formula.scalar.place)
    return Working(working.words, call=term)


def _lookup(telling: Telling, term: Term) -> Working:
    assert term.row
    page, (table, roll, *headings) = telling.page, term.parts
    if term not in page.lines_of:
        asked, spans, source = telling.working(roll), spoken(term.row.name), roll.bare.source
        above = [next((one for one in reversed(page.drafts[-_LINES_BACK:]) if one.shown), None), *page.drafts[-1:]]
        is_just_above = asked.copy_of and isinstance(source, Work) and page.lines_of.get(source) in above
        if is_just_above or (term.row.member and not roll.rolled):
            number = phrase()
        elif asked.level is Level.WORD and len(roll.bare.thrown) < 2:
            number = asked.words
        elif asked.call or asked.aside:
            number = telling.fitted(roll, asked, Level.SUM)
        else:
            number = say("{} = {}", asked.words, str(roll.value))
        where = say("{1}" if not number else "{0}" if spans == str(roll.value) else "{0}, in {1}", number, spans)
        where = phrase(where, *(say(", under {}", telling.explained(one)) for one in headings))
        page.tables.add(table.value.name)
        words = say("{}: {}", where, describe_cell(term.value, None if page.verbose else term.columns))
        line = Line("table", table.value.title, "", origin=origin_of(term.row.key.place))
        telling.own_line(term, line, words, shown=term.chancy or term is telling.whole or bool(line.origin))
    telling.needs.append(page.lines_of[term])
    return Working(phrase(table.value.title), term)
