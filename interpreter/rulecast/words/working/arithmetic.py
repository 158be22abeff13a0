"""Which words each kind of term gets; and those of arithmetic, lists and loops, without what changed nothing."""

from dataclasses import replace
from typing import assert_never

from rulecast.base.english import ordinal
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.phrasing.formulas import Prose
from rulecast.phrasing.inlining import spoken_key
from rulecast.phrasing.phrase import Level, Phrase, joined, phrase, say
from rulecast.phrasing.vocabulary import OPPOSITES, operation_in_words, whole_catalog
from rulecast.words.history import StepFormula, Term
from rulecast.words.lines import briefly
from rulecast.words.working import conditions, pools
from rulecast.words.working.writer import LineWriter, Working, loose_working

_FEW = 6
_SORTED = {"list": "in rising order of", "min": "the one with the lowest", "max": "the one with the highest"}
_ASKED = {"count": "counting each", "any": "any", "all": "every"}


def word(writer: LineWriter, term: Term) -> Working:
    if typed.rolls(term.expr):
        writer.page.told.add(term)
    match expr := term.expr:
        case typed.Literal():
            return Working(whole_catalog(expr) or phrase(briefly(term.value)), term)
        case typed.Local():
            return writer.local(term, expr.key)
        case typed.FieldRead() if term.added:
            own = say("{} {}", writer.name(term), in_words(term.value - sum(more for _, more in term.added)))
            added = (f" {'-' if more < 0 else '+'} {field.label} {in_words(abs(more))}" for field, more in term.added)
            return Working(Phrase((own, *added), Level.SUM))
        case typed.FieldRead() if term.call and writer.page.verbose:
            return writer.call(term)
        case typed.ConstantRead() | typed.FieldRead() | typed.Member():
            return writer.named(term)
        case typed.Conditional() | typed.Invoke() if expr.type is t.BOOL:
            return loose_working("{}", conditions.condition(writer, term))
        case typed.Conditional():
            return conditions.choice(writer, term)
        case typed.DiceRoll():
            return pools.roll(writer, term, expr)
        case typed.Invoke():
            return writer.call(term)
        case typed.Lookup():
            return writer.lookup(term)
        case typed.Fold():
            return _fold(writer, term, expr)
        case typed.Operation():
            return _operation(writer, term, expr.operator)
    assert_never(expr)


def _operation(writer: LineWriter, term: Term, operator: Op) -> Working:
    parts, inside = term.parts, writer.inside
    fixed = [one for one in parts if isinstance(one.expr, typed.Literal | typed.ConstantRead)]
    match operator:
        case _ if operator is Op.NOT or operator in OPPOSITES:
            return loose_working("{}", conditions.condition(writer, term))
        case Op.ADD | Op.SUBTRACT:
            return _sum(writer, term, _addends(term))
        case Op.MULTIPLY | Op.DIVIDE if parts[1].value == 1 and not parts[1].rolled and not writer.page.verbose:
            return writer.working(parts[0])
        case Op.MULTIPLY | Op.DIVIDE:
            sign = " × " if operator is Op.MULTIPLY else " / "
            return Working(joined([inside(parts[0], Level.PRODUCT), inside(parts[1])], sign, Level.PRODUCT))
        case Op.NEGATE if parts[0].is_literal:
            return Working(say("-{}", inside(parts[0])), parts[0])
        case Op.NEGATE:
            return Working(say("-{}", inside(parts[0]), level=Level.PRODUCT))
        case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND if term.value != parts[0].value:
            return _qualified(writer, parts[0], "rounded up" if term.value > parts[0].value else "rounded down")
        case Op.ABS if parts[0].value < 0:
            return _qualified(writer, parts[0], "without its sign")
        case _ if operator in (*CONVERSIONS, Op.FLOOR, Op.CEIL, Op.ROUND, Op.ABS):
            return writer.working(parts[0])
        case Op.CLAMP:
            return _bounded(writer, term, parts[0], parts[1:])
        case Op.MIN | Op.MAX if len(parts) == 2 and len(fixed) == 1:
            return _bounded(writer, term, parts[parts[0] is fixed[0]], fixed)
        case Op.COUNT | Op.KEEP | Op.REROLL:
            return pools.tested(writer, term)
        case Op.SYMBOL:
            return pools.symbols(writer, term)
        case Op.POOL_OF:
            return pools.pooled(writer, parts)
        case Op.POSITION if parts[0].rolled or not writer.name(parts[0]):
            return loose_working("the {} of {}", ordinal(parts[1].value), inside(parts[0]))
        case Op.POSITION | Op.ITEM:
            return writer.named(term)
        case Op.DRAW:
            return loose_working("drawn from {}, as one of {}", writer.name(parts[0]) or "a deck", len(parts[0].value))
        case Op.SIZE if isinstance(parts[0].source, StepFormula):
            writer.working(parts[0])  # so that its line is shown
            return Working(say("size of {} {}", writer.name(parts[0]), term.value))
        case Op.LIST | Op.MAP:
            return Working(say("({})", writer.some([inside(one, Level.SUM) for one in parts], ", ") or "none"))
        case Op.TEMPLATE:
            pieces = (inside(one) if one.rolled else briefly(one.value) for one in parts)
            return Working(phrase(*pieces), None if term.rolled else term)
        case Op.FIGHT_ROUND | Op.FIGHTERS | Op.SIDE:
            return writer.named(term, operation_in_words(operator, [phrase(in_words(one.value)) for one in parts]))
    words = operation_in_words(operator, [_operand(writer, one) for one in parts])
    return Working(words if words.level is Level.SUM else replace(words, level=Level.LOOSE))


def _operand(writer: LineWriter, term: Term) -> Phrase:
    return phrase(pools.dice_of(writer, term)) if term.expr.type is t.POOL else writer.inside(term, Level.SUM)


def _qualified(writer: LineWriter, term: Term, words: Phrase | str) -> Working:
    return loose_working("{}, {}", writer.whole_line(term).words, words)


def _bounded(writer: LineWriter, term: Term, number: Term, bounds: list[Term]) -> Working:
    if number.amount == term.value and not writer.page.verbose:
        return writer.working(number)
    if term.operator is Op.CLAMP and writer.page.verbose:
        return _qualified(writer, number, say("kept between {} and {}", *map(writer.inside, bounds)))
    bound = next((one for one in bounds if one.value == term.value), bounds[0])
    is_floor = term.operator is Op.MAX or (term.operator is Op.CLAMP and bound is bounds[0])
    return _qualified(writer, number, say("and never {} {}", "below" if is_floor else "above", writer.inside(bound)))


def _addends(term: Term) -> list[tuple[str, Term]]:
    if term.operator not in (Op.ADD, Op.SUBTRACT):
        return [("+", term)]
    return [*_addends(term.parts[0]), (str(term.operator), term.parts[1])]


def _adds_nothing(writer: LineWriter, term: Term, *, beside_dice: bool) -> bool:
    """A skill of 0 in a roll is worth saying; a penalty that does not apply is not."""
    expr = term.bare.expr
    if writer.page.verbose or term.amount != 0 or (term.rolled and not isinstance(expr, typed.Member)):
        return False
    if isinstance(expr, typed.Invoke) and any(one.chancy and one.value for one in term.bare.parts[1:2]):
        return False  # something came to nothing, which is news
    return not (beside_dice and isinstance(expr, typed.FieldRead) and expr.field.name not in writer.page.changing)


def _as_count(term: Term) -> Term | None:
    while isinstance(term.expr, typed.Conditional) and not term.parts[0].rolled:
        term = term.parts[1]
    return term if term.operator is Op.COUNT and len(term.parts) == 2 else None


def _sum(writer: LineWriter, whole: Term, parts: list[tuple[str, Term]]) -> Working:
    beside_dice = writer.in_pool_size or any(
        isinstance(one.bare.expr, typed.DiceRoll) or (len(parts) == 2 and one.is_literal) for _, one in parts
    )
    kept = [(sign, one) for sign, one in parts if not _adds_nothing(writer, one, beside_dice=beside_dice)]
    if not kept or kept[0][0] == "-":
        kept[:0] = parts[:1]
    if len(kept) < 2:
        return writer.working(kept[0][1]) if kept else Working(say("0", level=Level.SUM), whole)
    counts = [(sign, count) for sign, one in kept if (count := _as_count(one))]
    if len(counts) == len(kept) and len({id(pools.tested_pool(one).value) for _, one in counts}) == 1:
        return pools.counts(writer, counts)
    said = []
    for at, (sign, one) in enumerate(kept):
        working = writer.working(one)
        if writer.in_pool_size and at == 0 and working.words.level >= Level.SUM:
            working = working._replace(call=None)  # the pool's own make-up, which a player counts out
        words = writer.fitted(one, working, Level.SUM if sign == "+" else Level.PRODUCT)
        said.append(say("{} {}", sign, words) if at else words)
    return Working(writer.some(said, " ", Level.SUM))


def _fold(writer: LineWriter, term: Term, expr: typed.Fold) -> Working:
    over, items = term.parts[0], [one for one in term.parts[1:] if one.expr is expr.item]
    if expr.kind is FoldKind.COUNT and over.operator is Op.RANGE and items:  # the tests say more than the range
        tests = [say("{}: {}", writer.working(one).words, in_words(one.value)) for one in items]
        return Working(writer.some(tests, "; ", Level.LOOSE))
    if expr.kind in _ASKED:
        among = pools.dice_of(writer, over) if over.operator is Op.DICE else writer.inside(over)
        return loose_working("{}, {} {}", among, _ASKED[expr.kind], _asked_of_each(term, expr))
    if expr.kind is FoldKind.POOL:
        return pools.pooled(writer, items)
    if expr.by:
        keys = [one for one in term.parts[1:] if one.expr is expr.by]
        pairs = [f"{briefly(item.value)} ({briefly(key.value)})" for item, key in zip(items, keys, strict=True)]
        key = (prose := Prose()).sorting_key(prose.open(term.code._replace(root=expr)))
        return loose_working("of {}, {} {}", writer.some(pairs, ", "), _SORTED[expr.kind], key)
    if expr.kind is FoldKind.SUM or (len(items) == 1 and expr.kind is not FoldKind.LIST):
        return _sum(writer, term, [("+", one) for one in items])
    # Of many that were each worked out in the same way, the values are enough.
    are_many = len(items) > _FEW and not writer.page.verbose
    said = [briefly(one.amount) if are_many and not one.rolled else writer.inside(one, Level.SUM) for one in items]
    opening = {"list": "", "min": "the lowest of ", "max": "the highest of "}[expr.kind]
    return loose_working("{}{}", opening, writer.some(said, ", ") or "none")


def _asked_of_each(term: Term, expr: typed.Fold) -> Phrase:
    prose, name = Prose(), spoken_key(expr.key)
    _, item, *only = prose.open(term.code._replace(root=expr)).parts
    tests = joined((prose.test(one, Level.AND) for one in (*only, item)), " and ")
    return say("{} where {}", name, tests) if name else phrase("of them")
