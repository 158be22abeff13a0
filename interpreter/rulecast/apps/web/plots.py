"""Where things go in a chart. Positions are percentages, so that a chart fits any width and its text keeps its size."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil, floor, gcd, lcm, log10
from typing import Any, NamedTuple

from rulecast.base.names import spoken
from rulecast.language.model.printers import in_words
from rulecast.render.figures import decimal, figure, is_numbers, percent
from rulecast.render.spreadsheet import to_csv

Chances = Mapping[Any, Fraction | float]
_MOST_COLUMNS = 36
_MOST_LABELS = 12
_MOST_ROWS = 25
_THIN = 5e-4


class Mark(NamedTuple):
    """One bar: its share of the axis now, and with the previous rules."""

    label: str
    text: str
    size: float
    before: float | None = None
    before_text: str = ""
    labelled: bool = True
    start: float = 0  # where zero lies; a negative size runs back from it


class Figures(NamedTuple):
    """What a chart shows, for a table and a file."""

    head: list[str]
    rows: dict[str, list[float | None]]
    is_chance: bool

    def shown(self, number: float | None) -> str:
        return "" if number is None else figure(number, self.is_chance)

    @property
    def csv(self) -> str:
        rows = ([name, *("" if one is None else repr(one) for one in row)] for name, row in self.rows.items())
        return to_csv([self.head, *rows])


def figures_of(name: str, chances: Chances) -> Figures:
    rows: dict[str, list[float | None]] = {spoken(in_words(value)): [float(p)] for value, p in chances.items()}
    return Figures([name, "Chance"], rows, True)


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]  # each with its share of the way up

    def share(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def axis_for(values: Sequence[float], *, is_chance: bool) -> Axis:
    low, high = min(0.0, *values), max(0.0, *values)
    rough = (high - low or 1) / 4
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= rough * (1 - 1e-9))
    marks = [
        step * count
        for count in range(floor(low / step + 1e-9), max(ceil(high / step - 1e-9), floor(low / step) + 1) + 1)
    ]
    axis = Axis(marks[0], marks[-1], [])
    axis.ticks.extend((axis.share(mark), f"{decimal(mark * 100)}%" if is_chance else decimal(mark)) for mark in marks)
    return axis


def _bins(sides: list[Chances]) -> list[tuple[Any, Any]]:
    """Stretches of an even scale, from low to high, so that a gap shows. Thin tails join the end stretches."""
    values = sorted({value for side in sides for value in side})
    solid = values
    if len(values) > _MOST_COLUMNS:
        solid = [value for value in values if any(side.get(value, 0) > _THIN / 10 for side in sides)] or values
    low, span = solid[0], solid[-1] - solid[0]
    denominator = lcm(*(Fraction(one).denominator for one in values))
    unit: Any = Fraction(1, denominator)
    if span / unit >= _MOST_COLUMNS:
        unit *= gcd(*(int((one - low) * denominator) for one in values))
    size = unit * ceil((span / unit + 1) / _MOST_COLUMNS)
    bins = [(low + at * size, min(low + (at + 1) * size - unit, solid[-1])) for at in range(span // size + 1)]
    bins[0] = (values[0], bins[0][1])
    bins[-1] = (bins[-1][0], values[-1])
    return bins


def columns(now: Chances, before: Chances | None) -> tuple[Axis, list[Mark]]:
    sides = [now, before] if before and is_numbers(before) else [now]
    bins = _bins(sides)
    heights = [
        [sum(float(chance) for value, chance in side.items() if low <= value <= high) for low, high in bins]
        for side in sides
    ]
    axis, every = axis_for([one for side in heights for one in side], is_chance=True), ceil(len(bins) / _MOST_LABELS)
    marks = []
    for at, (low, high) in enumerate(bins):
        label = "–".join(dict.fromkeys([spoken(in_words(low)), spoken(in_words(high))]))
        labelled = at % (2 * every if len(label) > 4 else every) == 0
        mark = Mark(label, percent(heights[0][at], 1), axis.share(heights[0][at]), labelled=labelled)
        if sides[1:]:
            mark = mark._replace(before=axis.share(heights[1][at]), before_text=percent(heights[1][at], 1))
        marks.append(mark)
    return axis, marks


def rows(now: Chances, before: Chances | None) -> list[Mark]:
    values = list(dict.fromkeys([*now, *(before or ())]))
    values = sorted(values, key=lambda value: -now.get(value, 0))[:_MOST_ROWS] if len(values) > _MOST_ROWS else values
    marks = [
        Mark(spoken(in_words(value)), percent(now.get(value, 0), 1), round(100 * float(now.get(value, 0)), 2))
        for value in values
    ]
    if before is None:
        return marks
    return [
        mark._replace(before=round(100 * float(before.get(value, 0)), 2), before_text=percent(before.get(value, 0), 1))
        for mark, value in zip(marks, values, strict=True)
    ]


def means(now: Mapping[str, float], before: Mapping[str, float], *, is_chance: bool) -> list[Mark]:
    every = [0, *now.values(), *before.values()]
    scale = 100 / (max(every) - min(every) or 1)
    marks = [
        Mark(name, figure(mean, is_chance), round(scale * mean, 2), start=round(-scale * min(every), 2))
        for name, mean in now.items()
    ]
    return [
        mark._replace(before=round(scale * before[mark.label], 2), before_text=figure(before[mark.label], is_chance))
        if mark.label in before
        else mark
        for mark in marks
    ]


class Curve(NamedTuple):
    label: str
    points: list[tuple[float, float, str] | None]  # across, down, and its words; None where there are no odds
    before: list[tuple[float, float, str] | None]


def curves(
    steps: Sequence[str], now: dict[str, list[float | None]], before: dict[str, list[float | None]], *, is_chance: bool
) -> tuple[Axis, list[tuple[float, str]], list[Curve]]:
    """Lines that coincide are drawn as one, under all their names."""
    axis = axis_for(
        [one for side in (now, before) for line in side.values() for one in line if one is not None] or [0],
        is_chance=is_chance,
    )
    numbers = [float(Fraction(step)) for step in steps]
    across = [round(3 + 94 * (one - min(numbers)) / (max(numbers) - min(numbers) or 1), 2) for one in numbers]
    names: dict[tuple[float | None, ...], list[str]] = {}
    for name, line in now.items():
        if any(one is not None for one in line):
            names.setdefault(tuple(line), []).append(name)

    def points(line: Sequence[float | None]) -> list[tuple[float, float, str] | None]:
        return [
            None
            if one is None
            else (x, round(100 - axis.share(one), 2), f"{step}: {percent(one, 1) if is_chance else decimal(one)}")
            for x, step, one in zip(across, steps, line, strict=False)
        ]

    found = [
        Curve(spoken(", ".join(same)), points(line), points(before.get(same[0], []))) for line, same in names.items()
    ]
    return axis, list(zip(across, steps, strict=True)), found
