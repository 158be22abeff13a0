"""Answers as rows for a spreadsheet. Each figure keeps its margin and its conditions in columns beside it."""

from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.fight_impact import FightImpact
from rulecast.analysis.impact import Impact
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.base.figures import Figure
from rulecast.engine.exact.odds import margin
from rulecast.fight.tally import FightOdds
from rulecast.render.answers import refusals
from rulecast.render.spreadsheet import to_csv

_PRICE_COLUMNS = ["price", "fair", "verdict", "beaten by"]


def _numbers(*figures: Figure | None) -> list[str]:
    return ["" if one is None else repr(float(one)) for one in figures]


def _price(price: Price | None) -> list[str]:
    return [*_numbers(price.listed, price.fair), price.verdict, ", ".join(price.beaten_by)] if price else [""] * 4


def comparison_csv(table: Comparison, *, ranked: bool = True) -> str:
    axes, measures = [axis.name for axis in (*table.axes, *table.within)], list(table.measures)
    margins = measures if table.conditions.trials else []
    headers = [*axes, *measures, *(f"{name} margin" for name in margins), "refused", "reason", "conditions"]
    rows = [headers + (_PRICE_COLUMNS if table.prices else [])]
    for row in table.ranked() if ranked else table.rows:
        setting = [(row.setting | (row.best or {})).get(name, "") for name in axes]
        figures = _numbers(*map(row.means.get, measures), *map(row.margins.get, margins))
        refused = _numbers(refusals(row) if row.means else None if table.is_fight else 1)
        prices = _price(table.price_of(row)) if table.prices else []
        rows.append([*setting, *figures, *refused, row.reason or "", str(row.conditions), *prices])
    return to_csv(rows)


def nudges_csv(found: Nudges) -> str:
    first, base = found.first, found.base
    rows = [["path", "value", f"{first} lower", first, f"{first} higher", "margin", "conditions"]]
    for one in found.nudges:
        figures = _numbers(one.lower.means.get(first), base.first, one.higher.means.get(first))
        widest = max(row.margins.get(first, 0) for row in (one.lower, base, one.higher))
        said = dict.fromkeys(str(row.conditions) for row in (one.lower, base, one.higher))
        rows.append([one.path, one.value, *figures, *_numbers(widest), " / ".join(filter(None, said))])
    return to_csv(rows)


def rating_csv(found: Rating) -> str:
    rows = [["name", "worth", "margin", "reason", "conditions", *(_PRICE_COLUMNS if found.prices else [])]]
    for row in found.rows:
        prices = _price(found.prices.get(row.name)) if found.prices else []
        rows.append([row.name, *_numbers(row.worth, row.margin), row.reason or "", str(row.conditions), *prices])
    return to_csv(rows)


def fight_csv(odds: FightOdds) -> str:
    def row_of(name: str, chance: float, reached: float = 1) -> tuple[str, float | None, float | None]:
        """What lies further down a chain rests only on the trials that get there."""
        if not reached:
            return name, None, None
        return name, chance, margin(chance, round(odds.trials * reached)) if odds.trials else 0

    wins = [f"{'+'.join(side)} wins" for side in odds.sides]
    wins[1:] = ["stopped"] if odds.stages else wins[1:]
    figures = [*map(row_of, wins, odds.wins)]
    figures += [
        row_of(f"stage {at} won, once reached", one.wins[0], one.reached) for at, one in enumerate(odds.stages, 1)
    ]
    figures += [row_of("draw", odds.any_draw)]
    met = {who: one.reached for one in odds.stages[1:] for side in one.sides[1:] for who in side}
    for what, chances in (("falls", odds.falls), ("lost", odds.lost)):
        figures += [
            row_of(f"{who} {what}{', once met' * (who in met)}", p, met.get(who, 1)) for who, p in chances.items()
        ]
    if odds.usual:
        figures += [row_of(f"{wins[odds.best_side]} as usual", odds.usual.wins[odds.best_side])]
        figures += [row_of(f"{wins[odds.best_side]} by short rules", odds.advice.wins)] if odds.advice else []
    figures += [("rounds", odds.rounds, odds.rounds_margin)]
    figures += [(name, mean, odds.mean_margin(name)) for name, mean in odds.mean.items()]
    rows = [[name, *_numbers(*numbers), str(odds.conditions)] for name, *numbers in figures]
    return to_csv([["figure", "value", "margin", "conditions"], *rows])


def differences_csv(found: Difference) -> str:
    rows = [["of", "measure", "before", "after", "margin", "conditions"]]
    rows += [[one.kind, one.what, one.old or "", one.new or "", "", ""] for one in found.changes]
    about = [" ".join([one.action, *map("=".join, one.setting.items())]) for one in found.impacts]
    about += [" ".join(["fight", *one.sides]) for one in found.fights]
    impacts: list[Impact | FightImpact] = [*found.impacts, *found.fights]
    for what, one in zip(about, impacts, strict=True):
        said = " / ".join(filter(None, dict.fromkeys(map(str, (one.old_conditions, one.new_conditions)))))
        rows += [[what, shift.measure, *_numbers(shift.old, shift.new, shift.margin), said] for shift in one.shifts]
    for bound, moved in ((one.bound, moved) for one in found.balance for moved in one.figures):
        what = " ".join(["balance", bound, *map("=".join, moved.setting.items())])
        rows.append([what, moved.measure, *_numbers(moved.old, moved.new, moved.margin), str(moved.conditions)])
    return to_csv(rows)
