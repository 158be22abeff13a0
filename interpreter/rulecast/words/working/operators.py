"""Arithmetic, lists and loops over them. An operation with no case here reads as its definition says."""

from rulecast.base.english import ordinal
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.words.formulas import Prose
from rulecast.words.history import Term, Work
from rulecast.words.inlining import Part
from rulecast.words.lines import briefly
from rulecast.words.phrase import Level, Phrase, joined, listing, phrase, say
from rulecast.words.vocabulary import as_declared, level_of
from rulecast.words.working import pools
from rulecast.words.working.telling import Telling, Working, amount, loosely

_FEW = 6
_SORTED = {"list": "in rising order of", "min": "the one with the lowest", "max": "the one with the highest"}


def fold(telling: Telling, term: Term) -> Working:
    expr, over = term.expr, term.parts[0]
    assert isinstance(expr, typed.Fold)
    items = [one for one in term.parts[1:] if one.expr is expr.item]
    if expr.kind is FoldKind.COUNT and over.operator is Op.RANGE and items:  # the tests say more than the range
        tests = [say("{}: {}", telling.working(one).words, in_words(one.value)) for one in items]
        return Working(telling.some(tests, "; ", Level.LOOSE))
    if expr.kind in (FoldKind.COUNT, FoldKind.ANY, FoldKind.ALL):
        among = pools.dice_of(telling, over) if over.operator is Op.DICE else telling.inside(over)
        which = "counting each" if expr.kind is FoldKind.COUNT else str(expr.kind)
        return loosely("{}, {} {}", among, which, Prose().each_test(Part(expr, term.code, {})))
    if expr.kind is FoldKind.POOL:
        dice = [pools.dice_of(telling, one) if one.expr.type is t.POOL else str(one.value) for one in items]
        return Working(listing(dice or ["no dice"], level=Level.SUM))
    if expr.by:
        keys = [one for one in term.parts[1:] if one.expr is expr.by]
        pairs = [f"{briefly(item.value)} ({briefly(key.value)})" for item, key in zip(items, keys, strict=True)]
        key = Prose().sorting_key(Part(expr, term.code, {}))
        return loosely("of {}, {} {}", telling.some(pairs, ", "), _SORTED[expr.kind], key)
    if expr.kind is FoldKind.SUM or (len(items) == 1 and expr.kind is not FoldKind.LIST):
        return _signed(telling, term, [("+", one) for one in items])
    # Of many that were each worked out in the same way, the values are enough.
    are_many = len(items) > _FEW and not telling.page.verbose
    said = [briefly(amount(one)) if are_many and not one.rolled else telling.inside(one, Level.SUM) for one in items]
    opening = {"list": "", "min": "the lowest of ", "max": "the highest of "}[expr.kind]
    return loosely("{}{}", opening, telling.some(said, ", ") or "none")


def _adds_nothing(telling: Telling, term: Term, *, beside_dice: bool) -> bool:
    """A skill of 0 in a roll is worth saying; a penalty that does not apply is not."""
    expr = term.bare.expr
    if telling.page.verbose or amount(term) != 0 or (term.rolled and not isinstance(expr, typed.Member)):
        return False
    if isinstance(expr, typed.Invoke) and any(one.chancy and one.value for one in term.bare.parts[1:2]):
        return False  # something came to nothing, which is news
    return not (beside_dice and isinstance(expr, typed.FieldRead) and expr.field.name not in telling.page.changing)


def _sum(telling: Telling, term: Term) -> Working:
    parts: list[tuple[str, Term]] = []
    rest = term
    while rest.operator in (Op.ADD, Op.SUBTRACT):
        parts.append(("+" if rest.operator is Op.ADD else "-", rest.parts[1]))
        rest = rest.parts[0]
    return _signed(telling, term, [("+", rest), *reversed(parts)])


def _as_count(term: Term) -> Term | None:
    while isinstance(term.expr, typed.Conditional) and not term.parts[0].rolled:
        term = term.parts[1]
    return term if term.operator is Op.COUNT and len(term.parts) == 2 else None


def _signed(telling: Telling, whole: Term, parts: list[tuple[str, Term]]) -> Working:
    beside_dice = telling.in_pool_size or any(
        isinstance(one.bare.expr, typed.DiceRoll) or (len(parts) == 2 and isinstance(one.expr, typed.Literal))
        for _, one in parts
    )
    kept = [(sign, one) for sign, one in parts if not _adds_nothing(telling, one, beside_dice=beside_dice)]
    if parts and (not kept or kept[0][0] == "-"):
        kept.insert(0, parts[0])
    if len(kept) == 1:
        return telling.working(kept[0][1])
    counts = [(sign, count) for sign, one in kept if (count := _as_count(one))]
    if kept and len(counts) == len(kept) and len({id(pools.tested_pool(one).value) for _, one in counts}) == 1:
        return pools.counts(telling, counts)
    said = []
    for at, (sign, one) in enumerate(kept):
        working = telling.working(one)
        if telling.in_pool_size and at == 0 and working.level >= Level.SUM:
            working = working._replace(call=None)  # the pool's own make-up, which a player counts out
        words = telling.fitted(one, working, Level.SUM if sign == "+" else Level.PRODUCT)
        said.append(say("{} {}", sign, words) if at else words)
    return Working(telling.some(said or ["0"], " ", Level.SUM), None if said else whole)


def _qualified(telling: Telling, term: Term, words: Phrase | str) -> Working:
    return loosely("{}, {}", telling.whole_line(term).words, words)


def _bounded(telling: Telling, term: Term, number: Term, bounds: list[Term]) -> Working:
    if amount(number) == term.value and not telling.page.verbose:
        return telling.working(number)
    if term.operator is Op.CLAMP and telling.page.verbose:
        return _qualified(telling, number, say("kept between {} and {}", *map(telling.inside, bounds)))
    bound = next((one for one in bounds if one.value == term.value), bounds[0])
    is_floor = term.operator is Op.MAX or (term.operator is Op.CLAMP and bound is bounds[0])
    return _qualified(telling, number, say("and never {} {}", "below" if is_floor else "above", telling.inside(bound)))


def operation(telling: Telling, term: Term, operator: Op) -> Working:
    parts, inside = term.parts, telling.inside
    match operator:
        case Op.ADD | Op.SUBTRACT:
            return _sum(telling, term)
        case Op.MULTIPLY | Op.DIVIDE:
            if parts[1].value == 1 and not parts[1].rolled and not telling.page.verbose:
                return telling.working(parts[0])
            sign = " × " if operator is Op.MULTIPLY else " / "
            return Working(joined([inside(parts[0], Level.PRODUCT), inside(parts[1])], sign, Level.PRODUCT))
        case Op.NEGATE if isinstance(parts[0].expr, typed.Literal):
            return Working(say("-{}", inside(parts[0])), parts[0])
        case Op.NEGATE:
            return Working(say("-{}", inside(parts[0]), level=Level.PRODUCT))
        case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND if term.value != parts[0].value:
            return _qualified(telling, parts[0], "rounded up" if term.value > parts[0].value else "rounded down")
        case Op.ABS if parts[0].value < 0:
            return _qualified(telling, parts[0], "without its sign")
        case _ if operator in (*CONVERSIONS, Op.FLOOR, Op.CEIL, Op.ROUND, Op.ABS):
            return telling.working(parts[0])
        case Op.CLAMP:
            return _bounded(telling, term, parts[0], parts[1:])
        case Op.MIN | Op.MAX:
            fixed = [one for one in parts if isinstance(one.expr, typed.Literal | typed.ConstantRead)]
            if len(parts) == 2 and len(fixed) == 1:
                return _bounded(telling, term, parts[parts[0] is fixed[0]], fixed)
            which = ("low" if operator is Op.MIN else "high") + ("er" if len(parts) == 2 else "est")
            return loosely("the {} of {}", which, listing([inside(one, Level.SUM) for one in parts]))
        case Op.COUNT | Op.KEEP | Op.REROLL:
            return pools.tested(telling, term)
        case Op.SYMBOL:
            return pools.symbols(telling, term)
        case Op.POOL_OF:
            return Working(listing([pools.dice_of(telling, one) for one in parts] or ["no dice"], level=Level.SUM))
        case Op.HIGHEST | Op.LOWEST:
            how_many = "" if parts[1].value == 1 else say(" {}", telling.explained(parts[1]))
            return loosely("the {}{} of {}", str(operator), how_many, pools.dice_of(telling, parts[0]))
        case Op.POSITION if parts[0].rolled or not telling.name(parts[0]):
            return loosely("the {} of {}", ordinal(parts[1].value), inside(parts[0]))
        case Op.POSITION | Op.ITEM:
            return telling.named(term, telling.name(term))
        case Op.DRAW:
            telling.page.told.add(term)
            return loosely("drawn from {}, as one of {}", telling.name(parts[0]) or "a deck", len(parts[0].value))
        case Op.PICK:
            telling.page.told.add(term)
            return loosely("at random from {}", inside(parts[0]))
        case Op.SIZE if isinstance(parts[0].source, Work):
            telling.working(parts[0])
            return Working(say("size of {} {}", telling.name(parts[0]), term.value))
        case Op.LIST | Op.MAP:
            return Working(say("({})", telling.some([inside(one, Level.SUM) for one in parts], ", ") or "none"))
        case Op.TEMPLATE:
            pieces = (inside(one) if one.rolled else briefly(one.value) for one in parts)
            return Working(phrase(*pieces), None if term.rolled else term)
        case Op.FIGHT_ROUND | Op.FIGHTERS | Op.SIDE:
            return telling.named(term, as_declared(operator, [in_words(one.value) for one in parts]))
    words = as_declared(operator, [_operand(telling, one, at) for at, one in enumerate(parts)])
    return Working(Phrase(words.parts, Level.SUM if level_of(operator) is Level.SUM else Level.LOOSE))


def _operand(telling: Telling, term: Term, at: int) -> Phrase:
    if term.expr.type is t.POOL:
        return pools.dice_of(telling, term)
    return telling.inside(term, Level.PRODUCT if at else Level.SUM)
