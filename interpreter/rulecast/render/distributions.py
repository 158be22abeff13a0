"""The chances of many values, in few enough rows or words to read."""

import sys
from collections.abc import Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from rulecast.base.figures import Figure, decimal, percent
from rulecast.base.names import spoken
from rulecast.engine.exact.odds import ALMOST_CERTAIN
from rulecast.language.model.printers import in_words

TAIL = 5e-5  # less than this prints as 0.00%


class Bar(NamedTuple):
    label: str
    chance: float
    at_least: float = 0.0  # of a number


def is_numbers(chances: Mapping[Any, Figure]) -> bool:
    return all(isinstance(value, int | Fraction) and not isinstance(value, bool) for value in chances)


def _rough(chance: Figure) -> float:
    """A float that is 0 or 1 only if the chance is."""
    return float(chance) if chance in (0, 1) else min(max(float(chance), sys.float_info.min), ALMOST_CERTAIN)


def bars(chances: Mapping[Any, Figure], most: int) -> list[Bar]:
    """One for each value, in order. If those are over `most`, thin tails and then neighbours are joined."""
    items = [(value, _rough(chance)) for value, chance in chances.items()]
    if not is_numbers(chances):
        rest = sorted(items, key=lambda item: -item[1])[most - 1 :] if len(items) > most else []
        hidden = {value for value, _ in rest}
        shown = [Bar(spoken(in_words(value)), chance) for value, chance in items if value not in hidden]
        return shown + ([Bar(f"{len(rest)} others", sum(chance for _, chance in rest))] if rest else [])
    start, end = 0, len(items)
    if len(items) > most:
        start = sum(total < TAIL for total in accumulate(chance for _, chance in items))
        end -= sum(total < TAIL for total in accumulate(chance for _, chance in reversed(items)))
    size = -(-(end - start) // most) or 1
    groups = [items[:start], *(items[at : min(at + size, end)] for at in range(start, end, size)), items[end:]]
    groups = [group for group in groups if group]
    totals = [sum(chance for _, chance in group) for group in groups]
    at_least = [1.0, *(min(one, ALMOST_CERTAIN) for one in list(accumulate(reversed(totals[1:])))[::-1])]
    totals = [min(one, ALMOST_CERTAIN) for one in totals] if len(groups) > 1 else totals
    labels = [" to ".join(dict.fromkeys(spoken(in_words(group[at][0])) for at in (0, -1))) for group in groups]
    return [Bar(*parts) for parts in zip(labels, totals, at_least, strict=True)]


def typical(chances: Mapping[Any, float]) -> str:
    """A field's mean, or its likeliest values."""
    if is_numbers(chances):
        return f"{decimal(round(sum(value * chance for value, chance in chances.items()), 2))} on average"
    if all(isinstance(value, bool) for value in chances):
        return percent(chances.get(True, 0.0), 0)
    told = [f"{spoken(in_words(value))} {percent(chance, 0)}" for value, chance in list(chances.items())[:3]]
    rest = list(chances.values())[3:]
    return " / ".join([*told, f"others {percent(sum(rest), 0)}"] if rest else told)
