"""The sentence that each answer leads with, in the designer's words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating, Worth
from rulecast.analysis.subjects import Measurement
from rulecast.base.english import series
from rulecast.base.figures import Figure, figure, percent, significant
from rulecast.base.names import spoken, titled
from rulecast.render.narration import side_name


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def first_few(names: Sequence[str], most: int = 6) -> str:
    return series([*names[:most], f"{len(names) - most} more"] if names[most:] else names)


def estimate(row: Measurement, measure: str) -> str:
    """With its margin, if it has one."""
    if not row.means:
        return "-"
    is_chance, margin = measure in row.chances, row.margins[measure]
    told = figure(row.means[measure], is_chance, row.conditions.cut_off)
    return f"{told} ± {figure(margin, is_chance)}" if margin else told


def change(old: Figure, new: Figure, is_chance: bool) -> str:
    return ("-" if new < old else "+") + figure(abs(float(new - old)), is_chance)


def sampling_caveat(is_sampled: object) -> str:
    return ", as far as sampling can tell" if is_sampled else ""


def measure_in_words(measure: str, *, is_side: bool = False) -> str:
    """`defender.hp` is "defender's hp", and `ana+bo wins` "Ana and Bo's chance of winning"."""
    if not is_side:
        is_plain = re.fullmatch(r"[^\W\d]\w*([./][^\W\d]\w*)*", measure)
        return spoken(measure.replace(".", "’s ")) if is_plain else f"“{measure}”"
    if measure == "stopped":
        return "the chance that the first side is stopped"
    side = side_name(measure.removesuffix(" wins").split("+"))
    return f"{side}’{'' if side.endswith('s') else 's'} chance of winning"


def _measure(row: Measurement) -> str:
    first = next(iter(row.means))
    if first in row.wins:
        return measure_in_words(first, is_side=True)
    words = measure_in_words(first)
    if first in row.chances:
        return f"the chance of {words}"
    if re.fullmatch(r"\w+\.\w+", first):
        return words.replace("’s ", "’s mean ")
    return f"the mean of {words}" if words.startswith("“") else f"the mean {words}"


def _figure(row: Measurement, *, is_aside: bool = False) -> str:
    """Its first, with its margin, and with what it would be misread without. An aside is in brackets already."""
    told = estimate(row, next(iter(row.means)))
    said = str(replace(row.conditions, trials=None, cut_off=0, lost_actions=0))
    return told if not said else f"{told}, {said}" if is_aside else f"{told} ({said})"


def _setting(found: Comparison, row: Measurement) -> str:
    axes = found.axes or found.within
    return series([axis.in_words(row.whole_setting[axis.name]) for axis in axes]) or "nothing varied"


def value_of(found: Comparison, row: Measurement) -> str:
    """For a second mention of what is varied."""
    if len(found.axes) != 1:
        return _setting(found, row)
    return found.axes[0].value_in_words(row.setting[found.axes[0].name])


def _ranking(found: Comparison) -> str:
    rows = [row for row in found.as_asked().ranked() if row.means]
    if not rows:
        return "Every setting is refused."
    top, bottom = rows[0], rows[-1]
    if len(rows) == 1:
        return f"With {_setting(found, top)}, {_measure(top)} is {_figure(top)}."
    if not top.differs_from(bottom, found.first):
        return _sentence(
            f"{_measure(top)} is {_figure(top)} at every setting{sampling_caveat(found.conditions.trials)}"
        )

    def with_equals(end: Measurement, far_end: Measurement) -> str:
        level = (row for row in rows if row is not end and not row.differs_from(end, found.first))
        equals = [value_of(found, row) for row in level if end is top or row.differs_from(far_end, found.first)]
        return _figure(end, is_aside=True) + (f", level with {first_few(equals)}" if equals else "")

    lowest = f"lowest with {value_of(found, bottom)} ({with_equals(bottom, top)})"
    ends = f"{_setting(found, top)} ({with_equals(top, bottom)}), and {lowest}"
    return _sentence(f"{_measure(top)} is highest with {ends}")


def _match(found: Comparison) -> str:
    match = found.match
    assert match
    if not match.nearest:
        return "Nothing can be matched: every setting is refused."
    best, *tied = match.nearest
    rival = series([spoken(one.partition("=")[2]) for one in match.rival])
    target = figure(match.target, found.first in best.chances)
    goal = f"the {target} of {rival}" if rival else target
    if not match.matters:
        same = f"{_measure(best)} is {_figure(best)} at every setting, against {goal}"
        return _sentence(f"{same}: what is varied makes no difference here{sampling_caveat(found.conditions.trials)}")
    lead = f"With {_setting(found, best)}, {_measure(best)} is"
    if not match.is_near:
        sentence = f"Nothing in this range comes near {goal}. {lead} {_figure(best)}, and that is the nearest."
    elif best.first == match.target and not best.conditions.trials:
        sentence = f"{lead} exactly {goal}."
    else:
        sentence = f"{lead} {_figure(best)}: the nearest to {goal}."
    if tied:
        named = first_few([f"{value_of(found, row)} ({_figure(row, is_aside=True)})" for row in tied])
        sentence += f" It ties with {named}{', within the margin' if found.conditions.trials else ''}."
    if (other := match.other_side) and other not in match.nearest:
        sentence += f" On the other side, {value_of(found, other)} gives {_figure(other)}."
    return sentence


def _prices(prices: Mapping[str, Price], names: Mapping[str, str], field: str) -> str:
    def told(name: str) -> str:
        return f"{names[name]} ({significant(prices[name].listed)}, where {significant(prices[name].fair)} is fair)"

    furthest = sorted(prices, key=lambda name: -abs(float(prices[name].listed) - prices[name].fair))
    what, sentences = spoken(field.replace(".", " ")), []
    for verdict, word in (("dear", "high"), ("cheap", "low")):
        if far := [told(name) for name in furthest if prices[name].verdict == verdict]:
            sentences.append(f"The {what} is too {word} for {first_few(far)}.")
    if 2 * sum(one.verdict != "fair" for one in prices.values()) > len(prices):
        sentences.insert(0, "Most are out of line with the rest, so it is not clear which to trust.")
    return " ".join(sentences) or f"Every {what} is in line with the others."


def of_comparison(found: Comparison) -> str:
    if found.match:
        return _match(found)
    if not found.prices:
        return _ranking(found)
    names = {name: found.axes[0].value_in_words(name) for name in found.prices}
    sentences = [_prices(found.prices, names, found.price_field or "")]
    if beaten := {name: one.beaten_by for name, one in found.prices.items() if one.beaten_by}:
        worst, *rest = sorted(beaten, key=lambda name: -len(beaten[name]))
        better, others = [names[name] for name in beaten[worst]], [names[name] for name in rest]
        sentences.append(_sentence(f"{names[worst]} is simply worse than {first_few(better)}"))
        sentences += [_sentence(f"{first_few(others)} {_is(others)} beaten too")] if others else []
    return " ".join(sentences)


def _is(things: list[str]) -> str:
    return "are" if things[1:] else "is"


def of_nudges(found: Nudges) -> str:
    start = f"{_measure(found.base)} from {_figure(found.base)}"
    if not found.nudges or not found.matters(top := found.nudges[0]):
        return f"No number moves {start}{sampling_caveat(found.conditions.trials)}."
    ends = [f"{_figure(row)} at one {way}" for row, way in ((top.lower, "less"), (top.higher, "more")) if row.means]
    return _sentence(f"{top.label} matters most: it moves {start} to {series(ends, 'or')}")


def even_fight(row: Worth) -> str:
    if row.worth is None:
        return row.reason or ""
    if row.worth > 1:
        return f"one is even with {significant(row.worth, 2)} × that side"
    return f"{significant(1 / row.worth, 2)} make an even fight"


def of_rating(found: Rating) -> str:
    against, rated = side_name(found.against), [row for row in found.rows if row.worth is not None]
    if len(found.rows) == 1:
        return f"{titled(found.rows[0].name)} against {against}: {even_fight(found.rows[0])}."
    sentences = []
    if found.prices:
        sentences.append(_prices(found.prices, {name: titled(name) for name in found.prices}, found.price_field or ""))
    elif len(rated) == 1:
        sentences.append(f"{titled(rated[0].name)} against {against}: {even_fight(rated[0])}.")
    elif rated:
        top, bottom = rated[0], rated[-1]
        ends = f"the strongest ({even_fight(top)}), and {titled(bottom.name)} the weakest ({even_fight(bottom)})"
        among = " of those that can be rated," if len(rated) < len(found.rows) else ""
        sentences.append(f"Against {against},{among} {titled(top.name)} is {ends}.")
    for is_unbeaten, what in ((True, "too strong"), (False, "too weak")):
        if names := [titled(row.name) for row in found.rows if row.worth is None and row.is_unbeaten == is_unbeaten]:
            sentences.append(f"{first_few(names)} {_is(names)} {what} to rate against {against}.")
    return " ".join(sentences)


def of_difference(found: Difference) -> str:
    if not found.changes:
        return "The rules are the same."
    changes = "One thing changes" if len(found.changes) == 1 else f"{len(found.changes):,} things change"
    broken = [spoken(one.bound) for one in found.balance if not all(moved.holds for moved in one.figures)]
    if broken:
        return f"{changes}, and the bound{'s' if broken[1:] else ''} “{'”, “'.join(broken)}” {_is(broken)} broken."
    wins = [
        (shift.old, shift.new, shift.measure, fight.sides)
        for fight in found.fights
        for shift in fight.shifts
        if shift.measure.endswith(" wins") and shift.old is not None and shift.new is not None
    ]
    if wins:
        old, new, measure, sides = max(wins, key=lambda win: round(abs(float(win[1] - win[0])), 6))
        ends = f"from {percent(old)} to {percent(new)}"
        return f"{changes}. In {fight_in_words(sides)}, {measure_in_words(measure, is_side=True)} goes {ends}."
    if moved := [spoken(name) for name in dict.fromkeys(one.action for one in found.impacts if one.shifts)]:
        return f"{changes}, and {'they move' if found.changes[1:] else 'that moves'} the odds of {first_few(moved)}."
    return f"{changes}."


def fight_in_words(sides: list[str]) -> str:
    return " against ".join(side_name(part.rstrip(":") for part in side.split(",")) for side in sides)
