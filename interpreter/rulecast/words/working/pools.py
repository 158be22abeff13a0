"""Rolls, and what is made of their dice."""

from collections.abc import Sequence

from rulecast.base.english import series
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.values import CharacterId, Rolled
from rulecast.words.history import Term, Work
from rulecast.words.phrase import Level, Phrase, joined, phrase, say
from rulecast.words.vocabulary import SHOWING, those_showing
from rulecast.words.working.telling import Telling, Working, loosely, owned_by

_MOST_DICE = 40


def _faces(dice: Sequence[int]) -> str:
    faces = dice.faces if isinstance(dice, Rolled) else dice
    more = f", and {len(faces) - _MOST_DICE} more" if len(faces) > _MOST_DICE else ""
    return ", ".join(map(face_in_words, faces[:_MOST_DICE])) + more


def tested_pool(term: Term) -> Term:
    assert isinstance(term.expr, typed.Operation)
    return next(one for one in term.parts if one.expr is term.expr.operands[0])


def dice_name(roll: Term) -> str:
    """With the number and the sides that were worked out: `5d10`, `2 omen dice`."""
    expr, (count, die, *amounts) = roll.expr, roll.parts
    assert isinstance(expr, typed.DiceRoll)
    if isinstance(die.expr.type, t.Choice):
        return f"{count.value} {in_words(die.value)} {'die' if count.value == 1 else 'dice'}"
    worked_out = [one for one in roll.parts if not isinstance(one.expr, typed.Literal)]
    if all(one.expr.type is not t.INT for one in worked_out):
        return f"{count.value}d[{_faces(die.value)}]" if worked_out else roll.code.text[expr.start : expr.end]
    name = f"d{die.value}" if die.expr.type is t.INT else f"d[{_faces(die.value)}]"
    name = name if typed.is_implied(count.expr) else f"{count.value}{name}"
    for rule, number in zip(expr.rules, amounts, strict=True):
        test = "" if rule.comparison == "==" else rule.comparison
        name += rule.kind if rule.kind[0] == "!" else f"{rule.kind}{test}{number.value}"
    return name


def _roller(telling: Telling, roll: Term) -> CharacterId | None:
    """Unless the author says, dice belong to the one character whose fields say how many there are."""
    if telling.at.is_roller_stated:
        return telling.at.roller
    people, waiting = set(), list(roll.parts)
    while waiting:
        for term in waiting.pop().walk():
            people.update([term.parts[0].value] if isinstance(term.expr, typed.FieldRead) else [])
            waiting += [term.source] if isinstance(term.source, Term) else []
    return people.pop() if len(people) == 1 else telling.at.roller


def _needs_saying(part: Term) -> bool:
    is_loop_item = isinstance(part.expr, typed.Local) and part.source is None and "#" in part.expr.key
    return part.expr.type is t.INT and not isinstance(part.expr, typed.Literal) and not is_loop_item


def roll(telling: Telling, term: Term) -> Working:
    telling.page.told.add(term)
    telling.rollers.add(roller := _roller(telling, term))
    outer, telling.in_pool_size = telling.in_pool_size, True
    sources = [telling.working(one) for one in term.parts if _needs_saying(one)]
    telling.in_pool_size = outer
    why = joined((one.words for one in sources if not (one.copy_of and type(one.copy_of.expr) is typed.Literal)), "; ")
    shown = _faces(term.value if isinstance(term.parts[1].expr.type, t.Choice) else term.thrown)
    if shown != _faces(term.value) or len(term.thrown) != len(term.value):
        shown += f" -> {_faces(term.value)}"
    name = owned_by(roller if roller != telling.at.actor else None, dice_name(term))
    return Working(say("{} ({}) [{}]", name, str(why.of(roller)), shown) if why else say("{} [{}]", name, shown))


def dice_of(telling: Telling, term: Term, *, may_move: bool = True) -> Phrase:
    """A pool's dice, one by one. One that was rolled on the line above, for this line alone, moves into it."""
    page, term = telling.page, term.bare
    while isinstance(term.source, Term) and term.source not in page.told:
        term = term.source.bare
    draft = page.lines_of.get(term.source) if isinstance(term.source, Work) else None
    may_move = may_move and isinstance(term.source, Work) and term.source.readers == 1
    if draft and may_move and draft is page.drafts[-1] and draft.shown and not (draft.line.value or draft.line.origin):
        telling.needs += page.drafts.pop().needs
        return phrase(draft.line.text)
    if isinstance(term.expr, typed.Local | typed.FieldRead | typed.Member):
        telling.needs += [draft] if draft else []
        return say("{} [{}]", telling.name(term), _faces(term.value))
    working = telling.working(term)
    return working.aside or working.words


def _tests(telling: Telling, term: Term) -> list[tuple[str, Phrase]]:
    def against(other: Term) -> Phrase:
        if other.operator is Op.RANGE:
            return phrase(f"{other.parts[0].value} to {other.parts[1].value}")
        if type(other.value) is tuple and other.expr.type is not t.POOL:
            return phrase(series(list(map(in_words, other.value)), "or") or "nothing")
        return telling.explained(other)

    assert isinstance(term.expr, typed.Operation)
    parts = {id(one.expr): one for one in term.parts}
    return [(sign, against(parts[id(other)])) for sign, other in typed.die_tests(term.expr)]


def _those(sign: str, number: Phrase) -> Phrase:
    return number + "s" if sign == "==" and str(number).isdigit() else say(f"those showing {SHOWING[sign]}", number)


def counts(telling: Telling, signed: list[tuple[str, Term]]) -> Working:
    """`dice, needing 6`; or, with more looks at the same dice, `dice, needing 6: 4, less 1 for 1s`."""
    first = signed[0][1]
    dice = dice_of(telling, tested_pool(first))
    (comparison, number), *others = [test for _, one in signed for test in _tests(telling, one)]
    said = say("needing {}", number) if comparison == ">=" else say("counting {}", _those(comparison, number))
    more = [
        say(", {} {} for {}", "plus" if sign == "+" else "less", one.value, _those(*test))
        for (sign, one), test in zip(signed[1:], others, strict=True)
    ]
    return loosely("{}, {}{}", dice, said, phrase(f": {first.value}", *more) if more else "")


def tested(telling: Telling, term: Term) -> Working:
    """A `count`, a `keep` or a `reroll`."""
    if term.operator is Op.COUNT and len(term.parts) == 2:
        return counts(telling, [("+", term)])
    dice = dice_of(telling, tested_pool(term), may_move=term.operator is Op.COUNT)
    showing, most = those_showing(_tests(telling, term))
    if term.operator is Op.COUNT:
        return loosely("{}, counting those showing {}", dice, showing or "nothing")
    telling.page.told.add(term)
    does, kept = "keeping" if term.operator is Op.KEEP else "rolling again", _faces(term.value)
    return Working(
        say("{}, {} those showing {}{}: [{}]", dice, does, showing or "nothing", most, kept, level=Level.SUM)
    )


def symbols(telling: Telling, term: Term) -> Working:
    pool, symbol = term.parts[0].bare, spoken(term.parts[1].value)
    if draft := telling.page.lines_of.get(pool.source) if isinstance(pool.source, Work) else None:
        telling.needs.append(draft)
        return Working(phrase(f"{symbol} {term.value}"))
    return loosely("{}, counting each {}", dice_of(telling, pool), symbol)
