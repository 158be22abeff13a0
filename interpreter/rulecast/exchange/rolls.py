"""What to roll on an imported table: by its heading, its file or its ranges."""

import re
from contextlib import suppress
from itertools import pairwise
from math import gcd, inf

from rulecast.base import limits
from rulecast.base.names import listed, shortened
from rulecast.base.problems import Place, Problems, RulesError
from rulecast.engine.action_odds import exact_odds
from rulecast.engine.rolls import formula_task
from rulecast.engine.task import Task
from rulecast.exchange.columns import words_of
from rulecast.exchange.drafts import TableDraft
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.model import types as t
from rulecast.source.parse.dialects import NoEqual, in_our_spelling
from rulecast.source.ranges import Span, Spans, spell

_TERM = r"\d* ?[dw](?:\d+|%|f)(?:k[hl]?\d*|d[hl]\d*|!)?"
_DIGITS = r"1?[dw][2-9](?:(?: ?[,/x×&] ?1?| ?)[dw][2-9])+"
_DIE = re.compile(rf"(?<![\w.])(?:{_DIGITS}|{_TERM}(?: ?[-+−–*×] ?(?:{_TERM}|\d+))*)(?!\w)", re.IGNORECASE)
_MODIFIER = r"(?:r[or]?|k[hl]?|d[hl]?|e|x|cs|min|max|[-+*/!])[<>=]*\d*"
_NOTATION = re.compile(rf"[1-9]d|\d*d\d+(?:{_MODIFIER})+", re.IGNORECASE)
_FILLERS = {"result", "score", "total"}
_MOST_NEARBY = 8
_ROLL_WORDS = {"roll", "rolls", "range", "die", "dice", "wurf", "würfel"}
_SEVERAL_DICE = {(count, count * sides): f"{count}d{sides}" for count in (4, 3, 2) for sides in (4, 6, 8, 10, 12, 20)}
_SIZES = (2, 3, 4, 6, 8, 10, 12, 20, 30, 100, 1000)


def die_in(text: str) -> str:
    found = _DIE.search(text)
    return re.sub("[−–]", "-", found[0].lower().replace("w", "d").replace(" ", "")) if found else ""


def dice_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(die_in, _DIE.findall(text))))[:_MOST_NEARBY]


def heading_die(heading: str) -> str:
    """A heading that is all notation is taken whole, so that a reroll is not lost, and one unknown here is refused."""
    if re.fullmatch(r"[1-9][dD]", heading):
        return f"{heading[0]}d6"
    is_notation = _NOTATION.fullmatch(heading) and not _DIE.fullmatch(heading)
    return heading.lower() if is_notation else die_in(heading)


def words_beside_die(text: str) -> set[str]:
    return set() if _NOTATION.fullmatch(text) else set(words_of(_DIE.sub(" ", text))) - _ROLL_WORDS - _FILLERS


def is_roll_heading(text: str) -> bool:
    """Whether it heads the rolls, and does not just mention dice, as `Damage (d6)` does."""
    if len(text) < 60 and _NOTATION.fullmatch(text):
        return True
    others = set(words_of(_DIE.sub(" ", text))) - _FILLERS if len(text) < 60 else {text}
    return (others <= _ROLL_WORDS and bool(others or die_in(text))) or bool(re.match(rf"{_TERM} ?[-+] ?\D", text, re.I))


def _as_digits(sides: str) -> str:
    """Dice that are read as the digits of one number."""
    terms = [f"d{side}*{10**place}".removesuffix("*1") for place, side in enumerate(reversed(sides))]
    return "d66" if sides == "66" else "+".join(reversed(terms))


def _as_meant(die: str, spans: list[Span]) -> tuple[str, str]:
    low, high = spans[0].low, spans[-1].high
    if re.fullmatch(_DIGITS, die):
        return _as_digits("".join(re.findall(r"d(\d)", die))), f"since {die} is read as digits"
    if sides := re.fullmatch(r"1?d([2-9]{2,4})", die):
        if low >= int("1" * len(sides[1])) or low == -inf:
            return _as_digits(sides[1]), "as the file says" if sides[1] == "66" else f"since {die} is read as digits"
        return die.replace("d66", "d(66)") if sides[1] == "66" else die, "as the file says"
    if re.fullmatch(r"1?d(%|10+)", die) and low == 0 and high in (9, 99, 999):
        return f"{die}-1", "since the rows start at 0"
    return die, "as the file says"


def _guess(spans: list[Span]) -> str | None:
    low, high = spans[0].low, spans[-1].high
    if low == -inf or high == inf:
        return None
    if low in (11, 111) and re.fullmatch(f"[2-9]{{{len(str(low))}}}", str(high)):
        return None if any(span.low == low + 9 or span.high == low + 9 for span in spans) else _as_digits(str(high))
    if low == 1 and high > 1:
        return "d(66)" if high == 66 else f"d{high}"
    return f"d{high + 1}-1" if low == 0 and high + 1 in _SIZES else _SEVERAL_DICE.get((int(low), int(high)))


def _task(die: str, place: Place, rounding: str = "down") -> Task:
    try:
        return formula_task(die, [], rounding)
    except RulesError as error:
        message = f"the roll `{shortened(die)}` cannot be read: {error.problems[0].message}"
        raise place.error("import", message, "give one with --roll") from None


def _reach(die: str, place: Place) -> Interval:
    task = _task(die, place)
    reach = Numbers(task.scene.program).action(task.action)["value"]
    if re.search(r"[^-+\ddD% ]", die):  # beyond a sum of dice, the range may be wider than the roll's
        with suppress(RulesError):
            odds = exact_odds(task, effort=0.02)
            return reach if odds.cut_off else Interval(min(odds["value"]), max(odds["value"]), frozenset(odds["value"]))
    return reach


def _from_foundry(formula: str, place: Place) -> str:
    try:
        die = in_our_spelling(formula, is_foundry=True)
        if "@" in die or _task(die, place, "none").action.results["value"].type is t.NUMBER:
            raise NoEqual("a character's data" if "@" in die else "a total that is not whole")
    except NoEqual as part:
        message = f"Foundry's roll `{shortened(formula)}` has no equal here, because of {shortened(str(part))}"
        raise place.error("import", message, "give one with --roll") from None
    return die


def _within(die: str, low: float, high: float, place: Place) -> str | None:
    """A roll that comes out as `die` does when all that is outside these ends is rolled again."""
    with suppress(RulesError):
        odds = exact_odds(_task(die, place), effort=0.02)["value"]
        chances = {value: chance for value, chance in odds.items() if low <= value <= high}
        if chances and len(set(chances.values())) == 1 and max(chances) - min(chances) + 1 == len(chances):
            flat = "d(66)" if len(chances) == 66 else f"d{len(chances)}"
            return flat + (f"{min(chances) - 1:+}" if min(chances) != 1 else "")
        whole = max((chance.denominator for chance in chances.values()), default=0)
        ways = {value: chance * whole for value, chance in chances.items()}
        if ways and not odds.cut_off and all(one.denominator == 1 for one in ways.values()):
            unit = gcd(*map(int, ways.values()))
            if sum(ways.values()) / unit * 4 < limits.FORMULA_LENGTH:
                return f"d[{','.join(str(value) for value, one in ways.items() for _ in range(int(one) // unit))}]"
    return None


def _from_nearby(dice: tuple[str, ...], spans: list[Span], place: Place, notes: list[str]) -> tuple[str, str]:
    """A die that is only mentioned counts if it has just the table's ends. Ranges cannot tell d4+d8 from 2d6."""
    for written in dice:
        with suppress(RulesError):
            reach = _reach(die := _as_meant(written, spans)[0], place)
            if (reach.low, reach.high) == (spans[0].low, spans[-1].high):
                return die, "as the text around it says"
    notes += [f"not taken for its roll, as the rows have other ends: {listed(dice)}"] if dice else []
    return _guess(spans) or "", "from the ranges"


def settle_roll(draft: TableDraft, rows: list[tuple[Spans, Place]], given: str | None, notes: list[str]) -> str | None:
    """The table's roll, if it has one. Raises at any gap."""
    placed = sorted(((span, place) for spans, place in rows for span in spans), key=lambda pair: pair[0])
    spans, first, last = [span for span, _ in placed], placed[0][1], placed[-1][1]
    low, high = spans[0].low, spans[-1].high
    if given:
        die, why = given, "as given"
    elif draft.die and draft.is_foundry:
        die = _from_foundry(draft.die, first)
        why = "as the file says" if die.lower() == draft.die.lower() else f"which is Foundry's {draft.die}"
    elif draft.die:
        die, why = _as_meant(draft.die, spans)
    else:
        die, why = _from_nearby(draft.nearby, spans, first, notes)
    reach = _reach(die, first) if die else None
    is_past_an_end = reach is not None and (reach.low < low or reach.high > high)
    if is_past_an_end and draft.is_foundry and not given and (again := _within(die, low, high, first)):
        die, reach = again, _reach(again, first)
        why = f"since Foundry rolls {draft.die} again outside {Span(low, high)}"
    unreached = [one for one, _ in rows if reach and not any(map(reach.meets, one))]
    if unreached and draft.is_foundry and not given:  # Foundry makes that roll all the same
        notes.append(f"the roll never comes to {spell(unreached[0])}")
        unreached = []
    problems = Problems()
    for (below, _), (above, place) in pairwise(placed):
        gap = Span(below.high + 1, above.low - 1)
        if gap.low <= gap.high and (reach is None or unreached or reach.meets(gap)):
            hint = f"add a row for `{gap}`, or widen one beside it, and import again"
            if draft.is_foundry:
                hint += "\nFoundry would roll again; if that is meant, give a --roll that skips it"
            problems.error(place, "gap", f"no row covers {gap}", hint)
    for gap, place in ((Span(reach.low, low - 1), first), (Span(high + 1, reach.high), last)) if reach else ():
        if gap.low <= gap.high and gap.low != inf and gap.high != -inf:
            hint = "add the row, or give another roll with --roll"
            problems.error(place, "gap", f"no row covers {gap}, which {die} can roll", hint)
    problems.raise_errors()
    if unreached:
        notes.append(f"roll: none, since {die} alone cannot reach {spell(unreached[0])}; give the modified roll")
        return None
    notes.append(f"roll: {shortened(die)}, {why}" if die else "roll: none found; give one with --roll")
    return die or None
