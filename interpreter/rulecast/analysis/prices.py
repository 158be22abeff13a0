"""A list's prices against what its entries do: each one's fair price, and those that simply beat it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import exp, log
from statistics import median
from typing import Literal, NamedTuple

from rulecast.base import limits
from rulecast.base.names import shortened, suggest
from rulecast.engine.scene.builder import whole_sheet
from rulecast.engine.scene.paths import parts_of
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source, in_words
from rulecast.language.model.program import Program
from rulecast.language.model.values import Map, Value
from rulecast.source.nodes import Scalar

Point = tuple[float, float]  # what an entry does, and its price
Fit = Callable[[float], float | None]
Verdict = Literal["cheap", "fair", "dear"]
_SAME = 1e-9
_LARGEST_POWER = 100
_FEWEST = 3  # two others make a line
_MOST_FITTED = 40  # a longer list's line is read off this many, spread evenly over it
_FAR = 1.5  # times the fair price, or the fair price this many times


class PricedEntry(NamedTuple):
    price: int | Fraction
    figures: Sequence[float]  # the first is what is paid for; more of the others is better
    margins: Sequence[float]


@dataclass(frozen=True)
class Price:
    """`beaten_by` names the entries that are no dearer, no worse by any figure, and better somehow; the best first."""

    listed: int | Fraction
    fair: float
    verdict: Verdict
    beaten_by: tuple[str, ...]


def _number_at(holder: Value, owner: str, path: Scalar) -> int | Fraction:
    for part in parts_of(path):
        values = {as_source(key): value for key, value in holder.values.items()} if isinstance(holder, Map) else {}
        key = next((key for key in values if key.casefold() == part.text.strip().casefold()), None)
        if key is None:
            hint = suggest(part.text, values, "give a field that holds a number")
            raise part.place.error("unknown-name", f"`{owner}` has no `{shortened(part.text)}`", hint)
        holder = values[key]
    if isinstance(holder, bool) or not isinstance(holder, int | Fraction):
        message = f"`{path.text}` of `{owner}` is `{shortened(in_words(holder))}`, which is not a number"
        raise path.place.error("type", message, "give a field that holds a number, such as a cost or a level")
    return holder


def listed_prices(
    program: Program, holds: t.Type, names: Sequence[str], path: Scalar, changed: Mapping[Value, Value]
) -> dict[str, int | Fraction]:
    """Of a catalog's entries, or of ready-made characters. `changed` has the entries that given values changed."""
    if len(names) > limits.PRICES:
        raise path.place.error("limit", f"this is past the limit of {limits.PRICES:,} prices", "compare fewer")
    return {name: _listed(program, holds, name, path, changed) for name in names}


def _listed(program: Program, holds: t.Type, name: str, path: Scalar, changed: Mapping[Value, Value]) -> int | Fraction:
    if isinstance(holds, t.Catalog):
        entry = holds.members.find(name)
        return _number_at(changed.get(entry, entry), name, path)
    if (declared := program.characters.declared(name)) is None:
        raise path.place.error("type", f"`{name}` has no one price", "price ready-made characters, one at a time")
    return _number_at(Map({one.name: value for one, value in whole_sheet(program, declared)[0].items()}), name, path)


def _slope(points: Sequence[Point]) -> float | None:
    slopes = [(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(points, 2) if abs(x2 - x1) > _SAME]
    return median(slopes) if slopes else None


def _line(points: Sequence[Point]) -> Fit:
    """Theil and Sen's, which a few wrong prices cannot tilt."""
    slope = _slope(points)
    start = median(y - (slope or 0) * x for x, y in points)
    return lambda at: start + (slope or 0) * at if slope is not None or abs(points[0][0] - at) <= _SAME else None


def _curve(points: Sequence[Point]) -> Fit:
    """The same in logarithms, for prices that grow as a power of what they buy."""
    line = _line([(log(x), log(y)) for x, y in points]) if min(map(min, points)) > 0 else None
    return lambda at: exp(min(y, _LARGEST_POWER)) if line and at > 0 and (y := line(log(at))) is not None else None


def _is_curved(points: Sequence[Point]) -> bool:
    """Only if a curve plainly fits better."""
    if min(map(min, points)) <= 0:
        return False
    line, curve = (median(abs((fit(x) or 0) / y - 1) for x, y in points) for fit in (_line(points), _curve(points)))
    return curve < line / 2 - 1e-9


def _is_far(price: float, fair: float, least: float) -> bool:
    return abs(price - fair) > max(least, (_FAR - 1) * min(abs(price), abs(fair)))


def _in_line(points: Mapping[str, Point], least: float) -> Mapping[str, Point]:
    """Those near the line through two of them that most lie closest to; or all, if that leaves too few.

    In a short list, two wrong prices tilt even Theil and Sen's line, which would then accuse the right ones.
    """
    most = max(_FEWEST, len(points) // 2 + 1)

    def misfit(fit: Fit) -> float:
        gaps = [abs((fit(x) or 0) - y) / (abs(y) + least or 1) for x, y in points.values()]
        return sum(sorted(gaps)[:most])

    best = min((shape(two) for shape in (_line, _curve) for two in combinations(points.values(), 2)), key=misfit)
    near = {name: (x, y) for name, (x, y) in points.items() if not _is_far(y, best(x) or 0, least)}
    figures = sorted((x for x, _ in near.values()), reverse=True)  # a line must be left without any one of them
    return near if len(near) >= most and min(figures[0] - figures[-2], figures[1] - figures[-1]) > _SAME else points


def _beats(one: PricedEntry, other: PricedEntry, less_is_better: bool) -> bool:
    if one.price > other.price:
        return False
    gains = [mine - theirs for mine, theirs in zip(one.figures, other.figures, strict=True)]
    gains[0] *= -1 if less_is_better else 1
    doubts = [1e-9 + mine + theirs for mine, theirs in zip(one.margins, other.margins, strict=True)]
    return min(gains) >= -1e-9 and (one.price < other.price or any(map(float.__gt__, gains, doubts)))


def dearer_ones_do_less(offers: Mapping[str, PricedEntry]) -> bool:
    """By the first figure, in most pairs of them."""
    spread = [*offers.values()][:: -(-len(offers) // _MOST_FITTED) or 1]
    trends = [(one.figures[0] - other.figures[0]) * (one.price - other.price) for one, other in combinations(spread, 2)]
    return sum(trend < -_SAME for trend in trends) > sum(trend > _SAME for trend in trends)


def priced(offers: Mapping[str, PricedEntry], field: Scalar, *, less_is_better: bool = False) -> dict[str, Price]:
    """Each entry's fair price is read off the others, so that a wrong price does not vouch for itself."""
    if len(offers) < _FEWEST:
        needs = f"it needs {_FEWEST} entries or more, and there are {len(offers)}"
        message = f"a fair price is read off the others, so {needs}"
        raise field.place.error("bad-value", message, "compare more of them, or use `--match` to price one by another")
    ranked = sorted(offers, key=lambda name: offers[name].figures[0] * (1 if less_is_better else -1))
    prices = [float(one.price) for one in offers.values()]
    least = min((abs(price) for price in prices if price), default=0) / 2  # a smaller gap is never far
    spread = ranked[:: -(-len(ranked) // _MOST_FITTED)]
    fitted = _in_line({name: (offers[name].figures[0], float(offers[name].price)) for name in spread}, least)
    is_curved, found = _is_curved([*fitted.values()]), {}
    power = -1 if less_is_better else 1
    rises = power * (_slope([*fitted.values()]) or 0) > 0
    for name, offer in offers.items():
        others = [point for other, point in fitted.items() if other != name]
        if (fair := _line(others)(at := offer.figures[0])) is None:
            message = f"all but `{name}` do equally well, so their prices say nothing of what more is worth"
            raise field.place.error("bad-value", message, "compare more entries, or by another measure")
        if rises and power * (_slope(others) or 0) < 0:  # by them alone, the better would cost less
            fair = median(y * (at / x) ** power if min(at, x) > 0 else y for x, y in others)
        elif is_curved or fair <= 0:  # a line can run below nothing at the cheap end
            fair = _curve(others)(at) or fair
        fair, price = max(fair, min(0, *prices)), float(offer.price)
        verdict: Verdict = "fair" if not _is_far(price, fair, least) else "dear" if price > fair else "cheap"
        beaten_by = tuple(other for other in ranked if _beats(offers[other], offer, less_is_better))
        found[name] = Price(offer.price, fair, verdict, beaten_by)
    return found
