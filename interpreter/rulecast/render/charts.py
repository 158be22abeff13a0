"""The workbench's charts, as data. charts.js draws them, and a saved one carries its conditions."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from math import ceil, lcm
from typing import Any, Literal

from rulecast.analysis.compare import Comparison
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.base.figures import Figure, decimal, figure, percent
from rulecast.base.names import titled
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import Distribution
from rulecast.render import verdicts
from rulecast.render.distributions import TAIL, bars, is_numbers
from rulecast.render.spreadsheet import to_csv

Chances = Mapping[Any, Figure]
_MOST_COLUMNS, _MOST_BARS, _MOST_NOTES = 40, 25, 4


@dataclass(frozen=True)
class Datum:
    label: str
    value: float | None
    text: str
    before: float | None = None  # with the rules before the last change
    series: str = ""
    at: float | None = None  # along a scale
    fair: float | None = None  # where on that scale it would be fair
    is_marked: bool = False
    note: str = ""


@dataclass(frozen=True)
class Chart:
    kind: Literal["columns", "bars", "curves", "scatter"]
    title: str
    across: str
    up: str
    points: Sequence[Datum]
    is_chance: bool
    conditions: Sequence[str]
    target: Datum | None = None
    summary: str = ""
    listed: Sequence[Datum] = ()  # the figures in full, where the drawing joins some
    scale: str = ""  # what a scatter's points are placed by

    @property
    def has_moved(self) -> bool:
        return any(point.before is not None for point in self.points)

    def of_only(self, total: int, which: str, drawn: int | None = None) -> "Chart":
        """It says so if it leaves some out."""
        drawn = drawn or len(self.points)
        note = f"Only the {which} {drawn:,} of {total:,} are here."
        return replace(self, conditions=[*self.conditions, note]) if drawn < total else self

    def table(self, *, exact: bool = False) -> list[list[str]]:
        def number(value: float | None, is_chance: bool = self.is_chance) -> str:
            return "" if value is None else repr(value) if exact else figure(value, is_chance)

        headings = [self.across, "Of", self.up, "Before the last change", self.scale, "Fair", "Note", "Conditions"]
        conditions, rows = " ".join(self.conditions) if exact else "", []
        for one in self.listed or self.points:
            prices = [number(one.at if self.scale else None, False), number(one.fair, False)]
            rows.append([one.label, one.series, number(one.value), number(one.before), *prices, one.note, conditions])
        filled = (column for column in zip(headings, *rows, strict=True) if any(column[1:]))
        return [*map(list, zip(*filled, strict=True))]

    @property
    def json(self) -> str:
        return json.dumps(asdict(replace(self, listed=())) | {"csv": to_csv(self.table(exact=True))})


def sentences(conditions: Conditions, widest: str = "") -> list[str]:
    """A chart does not print each figure's margin, so it states the `widest`."""
    told = [f"{heading}: {sentence}." for heading, sentence in conditions.notes("seed", f"each within ±{widest}")]
    return told if conditions.trials else ["Worked out exactly.", *told]


def with_before(chart: Chart, earlier: Iterable[Datum], doubt: float) -> Chart:
    """Two samples that differ by less than their `doubt` show no change."""
    old = {(point.series, point.label): point.value for point in earlier}
    paired = [replace(point, before=old.get((point.series, point.label))) for point in chart.points]
    gaps = (abs((point.value or 0) - point.before) for point in paired if point.before is not None)
    return replace(chart, points=paired) if max(gaps, default=0) > doubt + 1e-9 else chart


def _stretches(sides: Sequence[Chances]) -> tuple[list[Fraction], list[str]]:
    """The starts and labels of equal stretches of a scale, so that a gap shows. Thin tails join those at the ends."""
    values = sorted({value for side in sides for value in side})
    solid = [value for value in values if any(side.get(value, 0) > TAIL for side in sides)] or values
    solid = solid if len(values) > _MOST_COLUMNS else values
    unit, span = Fraction(1, lcm(*(Fraction(value).denominator for value in values))), solid[-1] - solid[0]
    width = unit * ceil((span / unit + 1) / _MOST_COLUMNS)
    starts = [values[0], *(solid[0] + at * width for at in range(1, span // width + 1))]
    ends = [*(start - unit for start in starts[1:]), values[-1]]
    return starts, [" to ".join(dict.fromkeys(map(decimal, pair))) for pair in zip(starts, ends, strict=True)]


def _shares(chances: Iterable[tuple[str, Figure]]) -> list[Datum]:
    return [Datum(label, float(chance), percent(chance, 1)) for label, chance in chances]


def distribution(title: str, chances: Chances, conditions: Conditions, old: Chances | None = None) -> Chart:
    is_scale = is_numbers(chances) and is_numbers(old or {})
    starts, labels = _stretches([chances, old or {}]) if is_scale else ([], [])

    def drawn(found: Chances) -> list[Datum]:
        if not is_scale:
            every = {value: found.get(value, 0) for value in (*chances, *(old or ()))}
            return _shares(one[:2] for one in bars(every, _MOST_BARS))
        totals: list[Figure] = [0] * len(starts)
        for value, chance in found.items():
            totals[bisect_right(starts, value) - 1] += chance
        return _shares(zip(labels, totals, strict=True))

    points, listed = drawn(chances), _shares(one[:2] for one in bars(chances, len(chances)))
    chart = Chart("columns" if is_scale else "bars", title, title, "Chance", points, True, sentences(conditions))
    if not {one.label for one in listed} <= {one.label for one in points}:
        chart = replace(chart, listed=listed)
    return with_before(chart, drawn(old), 2 * conditions.margin) if old else chart


def of_result(title: str, now: Distribution, conditions: Conditions, old: Distribution | None) -> Chart:
    chart = distribution(title, now, conditions, old)
    was = f" (was {decimal(old.mean)})" if old and old.mean is not None and chart.has_moved else ""
    summary = f"mean {decimal(now.mean or 0)}{was}, spread {decimal(now.spread or 0)}"
    return replace(chart, summary=summary) if chart.kind == "columns" else chart


def shares(title: str, across: str, chances: Iterable[tuple[str, float]], conditions: Conditions) -> Chart:
    return Chart("bars", title, across, "Chance", _shares(chances), True, sentences(conditions))


def _ranking_conditions(
    whole: Conditions, widest: str, remarks: Iterable[tuple[str, str | None]], too_close: Iterable[Iterable[str]]
) -> list[str]:
    """`remarks` has the label of each row, with what holds for it alone."""
    notes = [f"{titled(label)}: {remark.rstrip('.')}." for label, remark in remarks if remark]
    if more := len(notes[_MOST_NOTES:]):
        notes[_MOST_NOTES:] = [f"{more} more have such notes in the figures."]
    notes += [f"Too close for sampling to tell apart: {', '.join(run)}." for run in too_close]
    return sentences(whole, widest) + notes


def _point(found: Comparison, row: Measurement, remark: str, is_marked: bool) -> Datum:
    (*others, axis), measure = found.axes, found.first
    text, value = row.setting[axis.name], float(row.first) if row.means else None
    best = [one.value_in_words(row.best[one.name]) for one in found.within if row.best]
    margin = f"±{figure(row.margins[measure], measure in row.chances)}" if row.margins.get(measure) else ""
    try:
        at = float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        at = None
    return Datum(
        label=axis.value_in_words(text),
        value=value,
        text="refused" if value is None else figure(value, measure in row.chances),
        series=", ".join(one.value_in_words(row.setting[one.name]) for one in others),
        at=at,
        is_marked=is_marked,
        note="; ".join(filter(None, [*best, margin, remark])),
    )


def _widest_margin(found: Comparison) -> float:
    return max(row.margins.get(found.first, 0) for row in found.rows)


def compared(
    kind: Literal["bars", "curves"],
    found: Comparison,
    old: Comparison | None = None,
    label: str = "",
    marked: Sequence[Measurement] = (),
) -> Chart:
    """By the last axis; an axis before it gives a curve for each of its values. A match is marked by itself."""
    measure, axis, match, whole = found.first, found.axes[-1], found.match, found.conditions
    rows = found.ranked() if kind == "bars" and not match else found.rows
    marked = match.nearest if match and match.is_near and match.matters else marked
    remarks = [row.reason or str(row.conditions.apart_from(whole)) for row in rows]
    points = [_point(found, row, remark, row in marked) for row, remark in zip(rows, remarks, strict=True)]
    is_chance, is_side = found.measures.get(measure, False), any(measure in row.wins for row in rows)
    words = (label or verdicts.measure_in_words(measure, is_side=is_side)).removeprefix("the ")
    up = titled(words) if is_side else f"{'Chance of' if is_chance else 'Mean'} {words}"
    names = (f"{one.series}, {one.label}" if one.series else one.label for one in points)
    runs = [[verdicts.value_of(found, row) for row in run] for run in found.too_close() if kind == "bars"]
    widest = figure(_widest_margin(found), is_chance)
    conditions = _ranking_conditions(whole, widest, zip(names, remarks, strict=True), runs)
    conditions += [f"Each is at its best {one.label}." for one in found.within]
    target = Datum(f"to match: {figure(match.target, is_chance)}", float(match.target), "") if match else None
    chart = Chart(kind, f"{up}, by {axis.label}", titled(axis.label), up, points, is_chance, conditions, target)
    if not old or old.first != measure:
        return chart
    return with_before(chart, compared(kind, old).points, _widest_margin(found) + _widest_margin(old))


def rated(found: Rating) -> Chart:
    points = []
    for row in found.rows:
        text = "off the scale" if row.worth is None else decimal(round(row.worth, 2))
        note = verdicts.even_fight(row) + (f"; ±{decimal(row.margin)}" if row.margin else "")
        points.append(Datum(titled(row.name), row.worth, text, note=note))
    widest = decimal(max(row.margin for row in found.rows))
    runs = [[titled(row.name) for row in run] for run in found.too_close()]
    conditions = _ranking_conditions(found.conditions, widest, [(row.name, row.reason) for row in found.rows], runs)
    title = f"Worth, in copies of {', '.join(map(titled, found.against))}"
    return Chart("bars", title, "Character", "Worth", points, False, conditions)


def with_like_curves_joined(chart: Chart) -> Chart:
    """One would hide the other."""
    curves: dict[str, list[Datum]] = {}
    for point in chart.points:
        curves.setdefault(point.series, []).append(point)
    alike: dict[tuple[object, ...], list[str]] = {}
    for name, points in curves.items():
        alike.setdefault(tuple((point.value, point.before) for point in points), []).append(name)
    joined = [replace(point, series=", ".join(names)) for names in alike.values() for point in curves[names[0]]]
    return replace(chart, points=joined, listed=chart.points)


def against_prices(ranking: Chart, prices: Sequence[Price | None], label: str) -> Chart:
    """Those that are far from fair are marked, and so named."""
    points = []
    for point, price in zip(ranking.points, prices, strict=True):
        if price:
            note, is_far = f"{price.verdict}; {point.note}".removesuffix("; "), price.verdict != "fair"
            points.append(replace(point, at=float(price.listed), fair=price.fair, is_marked=is_far, note=note))
    title = f"{ranking.up} against {label}"
    conditions = [f"A ring marks each one’s fair {label}, as read off the others.", *ranking.conditions]
    return replace(ranking, kind="scatter", title=title, points=points, scale=titled(label), conditions=conditions)
