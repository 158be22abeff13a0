"""Rolls, and what is made of their dice."""

from collections.abc import Sequence

from rulecast.base.english import series
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.values import RolledPool
from rulecast.phrasing.phrase import Level, Phrase, joined, listing, phrase, say
from rulecast.phrasing.vocabulary import SHOWING, die_named, those_showing
from rulecast.words.history import StepFormula, Term, sized_by
from rulecast.words.working.writer import LineWriter, Working, loose_working, owned_by

_MOST_DICE = 40


def _faces(dice: Sequence[int]) -> str:
    faces = dice.faces if isinstance(dice, RolledPool) else dice
    more = f", and {len(faces) - _MOST_DICE} more" if len(faces) > _MOST_DICE else ""
    return ", ".join(map(face_in_words, faces[:_MOST_DICE])) + more


def plain_dice(count: Term, die: Term) -> str:
    """With the number and the sides that were worked out: `5d10`, `2 omen dice`."""
    if isinstance(die.expr.type, t.Choice):
        return f"{count.value} {in_words(die.value)} {'die' if count.value == 1 else 'dice'}"
    name = die_named(die.value) if die.is_literal or die.expr.type is t.INT else f"d[{_faces(die.value)}]"
    return name if typed.is_implied(count.expr) else f"{count.value}{name}"


def _notation(roll: Term, expr: typed.DiceRoll) -> str:
    count, die, *amounts = roll.parts
    if all(one.is_literal for one in roll.parts) and not isinstance(die.expr.type, t.Choice):
        return roll.written
    name = plain_dice(count, die)
    for rule, number in zip(expr.rules, amounts, strict=True):
        test = "" if rule.comparison == "==" else rule.comparison
        name += rule.kind if rule.kind[0] == "!" else f"{rule.kind}{test}{number.value}"
    return name


def _needs_saying(part: Term) -> bool:
    is_loop_item = isinstance(part.expr, typed.Local) and part.source is None and "#" in part.expr.key
    return part.expr.type is t.INT and not part.is_literal and not is_loop_item


def roll(writer: LineWriter, term: Term, expr: typed.DiceRoll) -> Working:
    roller = (None if writer.at.is_roller_stated else sized_by(term.parts)) or writer.at.roller
    writer.rollers.add(roller)
    outer, writer.in_pool_size = writer.in_pool_size, True
    sources = [writer.working(one) for one in term.parts if _needs_saying(one)]
    writer.in_pool_size = outer
    why = joined((one.words for one in sources if not (one.copy_of and one.copy_of.is_literal)), "; ")
    shown = _faces(term.value if isinstance(expr.die.type, t.Choice) else term.thrown)
    if shown != _faces(term.value) or len(term.thrown) != len(term.value):
        shown += f" -> {_faces(term.value)}"
    name = owned_by(roller if roller != writer.at.actor else None, _notation(term, expr))
    return Working(say("{} ({}) [{}]", name, str(why.of(roller)), shown) if why else say("{} [{}]", name, shown))


def dice_of(writer: LineWriter, term: Term, *, may_move: bool = True) -> Phrase:
    """A pool's dice, one by one. One that was rolled on the line above, for this line alone, moves into it."""
    page, term = writer.page, term.bare
    while isinstance(term.source, Term) and term.source not in page.told:
        term = term.source.bare
    if draft := page.line_of(term):
        is_for_this_line = (
            isinstance(term.source, StepFormula) and term.source.readers == 1 and draft is page.drafts[-1]
        )
        if may_move and is_for_this_line and draft.shown and not (draft.line.value or draft.line.origin):
            writer.needs += page.drafts.pop().needs
            return phrase(draft.line.text)
        writer.needs.append(draft)
    if isinstance(term.expr, typed.Local | typed.FieldRead | typed.Member):
        return say("{} [{}]", writer.name(term), _faces(term.value))
    working = writer.working(term)
    return working.aside or working.words


def pooled(writer: LineWriter, terms: Sequence[Term]) -> Working:
    dice = [dice_of(writer, one) if one.expr.type is t.POOL else writer.inside(one) for one in terms]
    return Working(listing(dice or ["no dice"], level=Level.SUM))


def tested_pool(term: Term) -> Term:
    return next(one for one in term.parts if one.expr is term.expr.children[0])


def _tests(writer: LineWriter, term: Term) -> list[tuple[str, Phrase]]:
    def against(other: Term) -> Phrase:
        if other.operator is Op.RANGE:
            return phrase(f"{other.parts[0].value} to {other.parts[1].value}")
        if type(other.value) is tuple and other.expr.type is not t.POOL:
            return phrase(series(list(map(in_words, other.value)), "or") or "nothing")
        return writer.explained(other)

    assert isinstance(term.expr, typed.Operation)
    parts = {one.expr: one for one in term.parts}
    return [(sign, against(parts[other])) for sign, other in typed.die_tests(term.expr)]


def _those(sign: str, number: Phrase) -> Phrase:
    return number + "s" if sign == "==" and str(number).isdigit() else say(f"those showing {SHOWING[sign]}", number)


def counts(writer: LineWriter, signed: list[tuple[str, Term]]) -> Working:
    """`dice, needing 6`; or, with more looks at the same dice, `dice, needing 6: 4, less 1 for 1s`."""
    (_, first), *others = signed
    dice, ((comparison, number),) = dice_of(writer, tested_pool(first)), _tests(writer, first)
    said = say("needing {}", number) if comparison == ">=" else say("counting {}", _those(comparison, number))
    said += f": {first.value}" if others else ""
    for sign, one in others:
        said += say(", {} {} for {}", "plus" if sign == "+" else "less", one.value, _those(*_tests(writer, one)[0]))
    return loose_working("{}, {}", dice, said)


def tested(writer: LineWriter, term: Term) -> Working:
    """A `count`, a `keep` or a `reroll`."""
    if term.operator is Op.COUNT and len(term.parts) == 2:
        return counts(writer, [("+", term)])
    dice = dice_of(writer, tested_pool(term), may_move=term.operator is Op.COUNT)
    showing, most = those_showing(_tests(writer, term))
    those = say("those showing {}{}", showing or "nothing", most)
    if term.operator is Op.COUNT:
        return loose_working("{}, counting {}", dice, those)
    does = "keeping" if term.operator is Op.KEEP else "rolling again"
    return Working(say("{}, {} {}: [{}]", dice, does, those, _faces(term.value), level=Level.SUM))


def symbols(writer: LineWriter, term: Term) -> Working:
    pool, symbol = term.parts[0].bare, spoken(term.parts[1].value)
    if draft := writer.page.line_of(pool):
        writer.needs.append(draft)
        return Working(phrase(f"{symbol} {term.value}"))
    return loose_working("{}, counting each {}", dice_of(writer, pool), symbol)
