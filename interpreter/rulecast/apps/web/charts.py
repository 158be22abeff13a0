"""Charts as data. charts.js draws them, and a saved one carries its conditions."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from math import ceil, lcm
from typing import Any, Literal

from rulecast.api.forms import titled
from rulecast.api.questions import Comparison, Conditions, Measurement, Price
from rulecast.render import verdicts
from rulecast.render.figures import bars, decimal, figure, is_numbers, percent
from rulecast.render.spreadsheet import to_csv

Chances = Mapping[Any, Fraction | float]
_MOST_COLUMNS, _MOST_BARS, _MOST_NOTES = 40, 25, 4
_THIN = 5e-5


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

        points = self.listed or self.points
        columns = {
            self.across: [point.label for point in points],
            "Of": [point.series for point in points],
            f"{self.up} ": [number(point.value) for point in points],
            "Before the last change": [number(point.before) for point in points],
            f"{self.scale}  ": [number(point.at, False) for point in points if self.scale],
            "Fair": [number(point.fair, False) for point in points],
            "Note": [point.note for point in points],
            "Conditions": [" ".join(self.conditions) for _ in points if exact],
        }
        filled = {head: cells for head, cells in columns.items() if any(cells)}
        return [[head.strip() for head in filled], *map(list, zip(*filled.values(), strict=True))]

    @property
    def json(self) -> str:
        drawn = asdict(replace(self, listed=())) | {"csv": to_csv(self.table(exact=True))}
        if self.kind == "scatter":
            drawn["across"] = self.scale
        return json.dumps(drawn)


def sentences(conditions: Conditions, widest: str = "") -> list[str]:
    """A chart does not print each figure's margin, so it states the `widest`."""
    told = [f"{heading}: {sentence.replace('repeat with --seed', 'seed')}." for heading, sentence in conditions.notes()]
    told = [one.replace("margins as shown", f"each within ±{widest}") for one in told] if widest else told
    return told if conditions.trials else ["Worked out exactly.", *told]


def with_before(points: Sequence[Datum], earlier: Iterable[Datum], doubt: float) -> list[Datum]:
    """Two samples that differ by less than their `doubt` show no change."""
    old = {(point.series, point.label): point.value for point in earlier}
    paired = [replace(point, before=old.get((point.series, point.label))) for point in points]
    gaps = (abs((point.value or 0) - point.before) for point in paired if point.before is not None)
    return paired if max(gaps, default=0) > doubt + 1e-9 else list(points)


def _stretches(sides: Sequence[Chances]) -> tuple[list[Fraction], list[str]]:
    """The starts and labels of equal stretches of a scale, so that a gap shows. Thin tails join those at the ends."""
    values = sorted({value for side in sides for value in side})
    solid = [value for value in values if any(side.get(value, 0) > _THIN for side in sides)] or values
    solid = solid if len(values) > _MOST_COLUMNS else values
    unit, span = Fraction(1, lcm(*(Fraction(value).denominator for value in values))), solid[-1] - solid[0]
    width = unit * ceil((span / unit + 1) / _MOST_COLUMNS)
    starts = [values[0], *(solid[0] + at * width for at in range(1, span // width + 1))]
    ends = [*(start - unit for start in starts[1:]), values[-1]]
    return starts, [" to ".join(dict.fromkeys(map(decimal, pair))) for pair in zip(starts, ends, strict=True)]


def _shares(chances: Iterable[tuple[str, Fraction | float]]) -> list[Datum]:
    return [Datum(label, float(chance), percent(chance, 1)) for label, chance in chances]


def distribution(title: str, chances: Chances, conditions: Conditions, old: Chances | None = None) -> Chart:
    is_scale = is_numbers(chances) and is_numbers(old or {})
    starts, labels = _stretches([chances, old or {}]) if is_scale else ([], [])

    def drawn(found: Chances) -> list[Datum]:
        if not is_scale:
            every = {value: found.get(value, 0) for value in (*chances, *(old or ()))}
            return _shares(one[:2] for one in bars(every, _MOST_BARS))
        totals: list[Fraction | float] = [0] * len(starts)
        for value, chance in found.items():
            totals[bisect_right(starts, value) - 1] += chance
        return _shares(zip(labels, totals, strict=True))

    points = with_before(drawn(chances), drawn(old), 2 * conditions.margin) if old else drawn(chances)
    listed = _shares(one[:2] for one in bars(chances, len(chances)))
    is_joined = not {one.label for one in listed} <= {one.label for one in points}
    kind: Literal["columns", "bars"] = "columns" if is_scale else "bars"
    return Chart(kind, title, title, "Chance", points, True, sentences(conditions), listed=listed * is_joined)


def shares(title: str, across: str, chances: Mapping[str, float], conditions: Conditions) -> Chart:
    return Chart("bars", title, across, "Chance", _shares(chances.items()), True, sentences(conditions))


def _point(found: Comparison, row: Measurement, measure: str) -> Datum:
    *others, axis = found.axes
    text, value = row.setting[axis.name], float(row.means[measure]) if row.means else None
    best = [one.value_in_words(row.best[one.name]) for one in found.within if row.best]
    margin = f"±{figure(row.margins[measure], found.measures[measure])}" if row.margins.get(measure) else ""
    try:
        at = float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        at = None
    return Datum(
        label=axis.value_in_words(text),
        value=value,
        text="refused" if value is None else figure(value, found.measures[measure]),
        series=", ".join(one.value_in_words(row.setting[one.name]) for one in others),
        at=at,
        is_marked=bool(found.match and found.match.is_near and found.match.matters and row in found.match.nearest),
        note="; ".join(filter(None, [*best, margin, row.reason, str(replace(row.conditions, trials=None, cut_off=0))])),
    )


def _conditions_of(found: Comparison, rows: Mapping[str, Measurement]) -> list[str]:
    widest = max((row.margins.get(found.first, 0) for row in rows.values()), default=0)
    told = sentences(found.conditions, figure(widest, found.measures.get(found.first, False)))
    told += [f"Each is at its best {one.label}." for one in found.within]
    told += [f"Given: {given}." for given in {row.conditions.given for row in rows.values()} if given]
    own = {
        name: row.reason or str(replace(row.conditions, trials=None, given=None, cut_off=0))
        for name, row in rows.items()
    }
    notes = [f"{titled(name)}: {note.rstrip('.')}." for name, note in own.items() if note]
    more = [f"{len(notes) - _MOST_NOTES} more have such notes in the figures."] if notes[_MOST_NOTES:] else []
    return [*told, *notes[:_MOST_NOTES], *more]


def compared(
    kind: Literal["bars", "curves"], found: Comparison, old: Comparison | None = None, label: str = ""
) -> Chart:
    """By the last axis; an axis before it gives a curve for each of its values."""
    measure, axis, match = found.first, found.axes[-1], found.match
    rows = found.ranked() if kind == "bars" and not found.match else found.rows
    points = [_point(found, row, measure) for row in rows]
    if old and measure in old.measures:
        doubt = sum(max(row.margins.get(measure, 0) for row in one.rows) for one in (found, old))
        points = with_before(points, (_point(old, row, measure) for row in old.rows), doubt)
    is_chance, is_side = found.measures.get(measure, False), any(measure in row.wins for row in rows)
    words = (label or verdicts.measure_in_words(measure, is_side=is_side)).removeprefix("the ")
    label = titled(words) if is_side else f"{'Chance of' if is_chance else 'Mean'} {words}"
    conditions = _conditions_of(
        found, dict(zip((", ".join(filter(None, [one.series, one.label])) for one in points), rows, strict=True))
    )
    if kind == "bars":
        conditions += too_close(
            [axis.value_in_words(row.setting[axis.name]) for row in run] for run in found.too_close()
        )
    target = Datum(f"to match: {figure(match.target, is_chance)}", float(match.target), "") if match else None
    title = f"{label}, by {axis.label}"
    return Chart(kind, title, titled(axis.label), label, points, is_chance, conditions, target)


def too_close(runs: Iterable[Sequence[str]]) -> list[str]:
    return [f"Too close for sampling to tell apart: {', '.join(run)}." for run in runs]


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
    points = [
        replace(
            point,
            at=float(price.listed),
            fair=price.fair,
            is_marked=price.verdict != "fair",
            note="; ".join(filter(None, [price.verdict, point.note])),
        )
        for point, price in zip(ranking.points, prices, strict=True)
        if price
    ]
    title, fit = (
        f"{ranking.up} against {label}",
        f"A ring marks each one’s fair {label}, as read off the others.",
    )
    return replace(
        ranking, kind="scatter", title=title, points=points, scale=titled(label), conditions=[fit, *ranking.conditions]
    )
