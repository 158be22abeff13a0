"""Answers as rows for a spreadsheet. Each figure keeps its margin and its conditions in columns beside it."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.fight_impact import FightImpact
from rulecast.analysis.impact import Impact
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import margin
from rulecast.fight.tally import FightOdds
from rulecast.render.answers import refusals
from rulecast.render.differences import with_setting
from rulecast.render.spreadsheet import to_csv

Rows = Iterator[Sequence[object]]  # the headings first
_PRICE_COLUMNS = ["price", "fair", "verdict", "beaten by"]


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return repr(float(value)) if isinstance(value, Real) else str(value or "")

    return to_csv([*map(cell, row)] for row in rows)


def _said(*many: Conditions) -> str:
    """With the seed, which the file would otherwise lose."""
    said = (f"{one}, seed {one.seed}" if one.trials else str(one) for one in many)
    return " / ".join(filter(None, dict.fromkeys(said)))


def _price(price: Price | None) -> list[object]:
    return [price.listed, price.fair, price.verdict, ", ".join(price.beaten_by)] if price else [""] * 4


def comparison(found: Comparison, *, layout: str) -> Rows:
    axes, measures = [axis.name for axis in (*found.axes, *found.within)], list(found.measures)
    margins = measures if found.conditions.trials else []
    headers = [*axes, *measures, *(f"{name} margin" for name in margins), "refused", "reason", "conditions"]
    yield headers + (_PRICE_COLUMNS if found.prices else [])
    for row in found.ranked() if layout == "ranked" else found.rows:
        setting = map((row.setting | (row.best or {})).get, axes)
        figures = [*map(row.means.get, measures), *map(row.margins.get, margins)]
        refused = refusals(row) if row.means else None if found.is_fight else 1
        prices = _price(found.price_of(row)) if found.prices else []
        yield [*setting, *figures, refused, row.reason, _said(row.conditions), *prices]


def nudges(found: Nudges) -> Rows:
    first = found.first
    yield ["path", "value", f"{first} lower", first, f"{first} higher", "margin", "conditions"]
    for one in found.nudges:
        rows = (one.lower, found.base, one.higher)
        figures, widest = [row.means.get(first) for row in rows], max(row.margins.get(first, 0) for row in rows)
        yield [one.path, one.value, *figures, widest, _said(*(row.conditions for row in rows))]


def rating(found: Rating) -> Rows:
    yield ["name", "worth", "margin", "reason", "conditions", *(_PRICE_COLUMNS if found.prices else [])]
    for row in found.rows:
        prices = _price(found.prices.get(row.name)) if found.prices else []
        yield [row.name, row.worth, row.margin, row.reason, _said(row.conditions), *prices]


def fight_odds(odds: FightOdds) -> Rows:
    said = _said(odds.conditions)

    def row_of(name: str, chance: float, reached: float = 1) -> list[object]:
        """What lies further down a chain rests only on the trials that get there."""
        if not reached:
            return [name, None, None, said]
        return [name, chance, margin(chance, round(odds.trials * reached)) if odds.trials else 0, said]

    yield ["figure", "value", "margin", "conditions"]
    wins = [f"{'+'.join(side)} wins" for side in odds.sides]
    wins = [wins[0], "stopped"] if odds.stages else wins
    yield from map(row_of, wins, odds.wins)
    for at, stage in enumerate(odds.stages, 1):
        yield row_of(f"stage {at} won, once reached", stage.wins[0], stage.reached)
    yield row_of("draw", odds.any_draw)
    met = {who: one.reached for one in odds.stages[1:] for side in one.sides[1:] for who in side}
    for what, chances in (("falls", odds.falls), ("lost", odds.lost)):
        for who, chance in chances.items():
            yield row_of(f"{who} {what}{', once met' if who in met else ''}", chance, met.get(who, 1))
    if odds.usual:
        yield row_of(f"{wins[odds.best_side]} as usual", odds.usual.wins[odds.best_side])
    if odds.advice:
        yield row_of(f"{wins[odds.best_side]} by short rules", odds.advice.wins)
    yield ["rounds", odds.rounds, odds.rounds_margin, said]
    yield from ([name, mean, odds.mean_margin(name), said] for name, mean in odds.mean.items())


def differences(found: Difference) -> Rows:
    yield ["of", "measure", "before", "after", "margin", "conditions"]
    yield from ([one.kind, one.what, one.old, one.new, "", ""] for one in found.changes)
    impacts: list[tuple[str, Impact | FightImpact]] = [
        (with_setting(one.action, one.setting), one) for one in found.impacts
    ]
    impacts += [(" ".join(["fight", *one.sides]), one) for one in found.fights]
    for what, impact in impacts:
        said = _said(impact.old_conditions, impact.new_conditions)
        yield from ([what, one.measure, one.old, one.new, one.margin, said] for one in impact.shifts)
    for moved in found.balance:
        for one in moved.figures:
            what = with_setting(f"balance {moved.bound}", one.setting)
            yield [what, one.measure, one.old, one.new, one.margin, _said(one.conditions)]
