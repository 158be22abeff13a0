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
from rulecast.exchange.rolls import DIGIT_DICE
from rulecast.exchange.tables.drafts import TableDraft, flat_die
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.check.ranges.paths import PathWalker
from rulecast.language.model import types as t
from rulecast.source.parse.dialects import Untranslatable, in_our_spelling
from rulecast.source.ranges import Span, Spans, spell

_SEVERAL_DICE = {(count, count * sides): f"{count}d{sides}" for count in (4, 3, 2) for sides in (4, 6, 8, 10, 12, 20)}
_SIZES = (2, 3, 4, 6, 8, 10, 12, 20, 30, 100, 1000)


def _as_digits(sides: str) -> str:
    """Dice that are read as the digits of one number."""
    terms = [f"d{side}*{10**place}".removesuffix("*1") for place, side in enumerate(reversed(sides))]
    return "d66" if sides == "66" else "+".join(reversed(terms))


def _as_meant(die: str, spans: list[Span]) -> tuple[str, str]:
    low, high = spans[0].low, spans[-1].high
    if re.fullmatch(DIGIT_DICE, die):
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
        return flat_die(int(high))
    return f"d{high + 1}-1" if low == 0 and high + 1 in _SIZES else _SEVERAL_DICE.get((int(low), int(high)))


def _task(die: str, place: Place, rounding: str = "down") -> Task:
    try:
        return formula_task(die, [], rounding)
    except RulesError as error:
        message = f"the roll `{shortened(die)}` cannot be read: {error.problems[0].message}"
        raise place.error("import", message, "give one with --roll") from None


def _reach(die: str, place: Place) -> Interval:
    task = _task(die, place)
    reach = PathWalker(Numbers(task.scene.program)).action(task.action)["value"]
    if re.search(r"[^-+\ddD% ]", die):  # beyond a sum of dice, the range may be wider than the roll's
        with suppress(RulesError):
            odds = exact_odds(task, effort=0.02)
            return reach if odds.cut_off else Interval(min(odds["value"]), max(odds["value"]), frozenset(odds["value"]))
    return reach


def _from_foundry(formula: str, place: Place) -> str:
    try:
        die = in_our_spelling(formula, is_foundry=True)
        if "@" in die or _task(die, place, "none").action.results["value"].type is t.NUMBER:
            raise Untranslatable("a character's data" if "@" in die else "a total that is not whole")
    except Untranslatable as part:
        message = f"Foundry's roll `{shortened(formula)}` has no equal here, because of {shortened(str(part))}"
        raise place.error("import", message, "give one with --roll") from None
    return die


def _within(die: str, low: float, high: float, place: Place) -> str | None:
    """A roll that comes out as `die` does when all that is outside these ends is rolled again."""
    with suppress(RulesError):
        odds = exact_odds(_task(die, place), effort=0.02)["value"]
        chances = {value: chance for value, chance in odds.items() if low <= value <= high}
        if chances and len(set(chances.values())) == 1 and max(chances) - min(chances) + 1 == len(chances):
            return flat_die(len(chances)) + (f"{min(chances) - 1:+}" if min(chances) != 1 else "")
        whole = max((chance.denominator for chance in chances.values()), default=0)
        ways = {value: chance * whole for value, chance in chances.items()}
        if ways and not odds.cut_off and all(one.denominator == 1 for one in ways.values()):
            unit = gcd(*map(int, ways.values()))
            if sum(ways.values()) / unit * 4 < limits.FORMULA_LENGTH:
                return f"d[{','.join(str(value) for value, one in ways.items() for _ in range(int(one) // unit))}]"
    return None


def _named_die(draft: TableDraft, spans: list[Span], place: Place) -> tuple[str, str]:
    """The die that the file gives, if any, and how that is known."""
    if draft.die and draft.is_foundry:
        die = _from_foundry(draft.die, place)
        return die, "as the file says" if die.lower() == draft.die.lower() else f"which is Foundry's {draft.die}"
    if draft.die:
        return _as_meant(draft.die, spans)
    # A die that is only mentioned counts if it has just the table's ends. Ranges cannot tell d4+d8 from 2d6.
    for written in draft.nearby:
        with suppress(RulesError):
            reach = _reach(die := _as_meant(written, spans)[0], place)
            if (reach.low, reach.high) == (spans[0].low, spans[-1].high):
                return die, "as the text around it says"
    if draft.nearby:
        draft.notes.append(f"not taken for its roll, as the rows have other ends: {listed(draft.nearby)}")
    return _guess(spans) or "", "from the ranges"


def settle_roll(draft: TableDraft, rows: dict[Spans, Place], given: str | None) -> str | None:
    """The table's roll, if it has one. Raises at any gap."""
    placed = sorted(((span, place) for spans, place in rows.items() for span in spans), key=lambda pair: pair[0])
    spans, first, last = [span for span, _ in placed], placed[0][1], placed[-1][1]
    low, high, notes = spans[0].low, spans[-1].high, draft.notes
    die, why = (given, "as given") if given else _named_die(draft, spans, first)
    reach = _reach(die, first) if die else None
    is_past_an_end = reach is not None and (reach.low < low or reach.high > high)
    if is_past_an_end and draft.is_foundry and not given and (again := _within(die, low, high, first)):
        die, reach = again, _reach(again, first)
        why = f"since Foundry rolls {draft.die} again outside {Span(low, high)}"
    unreached = [one for one in rows if reach and not any(map(reach.meets, one))]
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
