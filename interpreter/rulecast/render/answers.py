"""Comparisons, ratings and differences as JSON. The keys are a promise: add to them, but never rename or remove one."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.engine.conditions import Conditions
from rulecast.render import verdicts
from rulecast.render.data import Data, assumed, conditions


def _as_number(text: str) -> object:
    return json.loads(text) if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?", text) else text


def _method(found: Conditions) -> Data:
    return {"trials": found.trials, "seed": found.seed, "conditions": conditions(found)}


def refusals(row: Measurement) -> float:
    """An action's chance of being refused; or how many actions are in a fight, on average."""
    return row.conditions.refused or row.conditions.lost_actions


def _price(price: Price | None) -> Data:
    if price is None:
        return {}
    listed = price.listed if isinstance(price.listed, int) else float(price.listed)
    return {"price": listed, "fair": price.fair, "verdict": price.verdict, "beaten_by": list(price.beaten_by)}


def comparison(table: Comparison, *, ranked: bool = True) -> Data:
    rows, is_sampled = [], bool(table.conditions.trials)
    for row in table.ranked() if ranked else table.rows:
        data: Data = {"setting": row.setting, "mean": row.means, "approx": {k: float(v) for k, v in row.means.items()}}
        data |= {"margin": row.margins} if is_sampled else {}
        data |= {"refused": refusals(row), "reason": row.reason, "conditions": conditions(row.conditions)}
        rows.append(data | ({"best": row.best} if table.within else {}) | _price(table.price_of(row)))
    data = {"sentence": verdicts.of_comparison(table), "vary": {axis.name: list(axis.values) for axis in table.axes}}
    data |= {"of": list(table.measures), "rows": rows}
    data |= {"priced_by": list(table.priced_by), "less_is_better": table.less_is_better} if table.prices else {}
    if is_sampled:
        data["too_close"] = [[row.setting for row in run] for run in table.too_close()]
    if match := table.match:
        # A number of copies is part of how a side is written, and so stays text.
        is_a_value = {axis.name: axis.holds is not None for axis in table.axes}
        settings = [
            {name: _as_number(text) if is_a_value[name] else text for name, text in row.setting.items()}
            for row in match.nearest
        ]
        data["match"] = {"target": float(match.target), "setting": settings[0] if settings else None}
        data["match"] |= {"ties": settings[1:], "near": match.is_near, "matters": match.matters}
        data["match"]["yaml"] = match.house_rule
    return data | _method(table.conditions) | {"assumed": assumed(table.assumed)}


def nudges(found: Nudges) -> Data:
    def figure(row: Measurement) -> float | None:
        return float(row.first) if row.means else None

    rows = [
        {"path": one.path, "value": _as_number(one.value), "lower": figure(one.lower), "higher": figure(one.higher)}
        for one in found.nudges
    ]
    data: Data = {"sentence": verdicts.of_nudges(found), "of": [found.first], "base": figure(found.base)}
    data |= {"margin": found.base.margins[found.first], "nudges": rows} | _method(found.conditions)
    return data | {"conditions": conditions(found.base.conditions), "assumed": assumed(found.base.assumed)}


def rating(found: Rating) -> Data:
    rows = [
        {"name": row.name, "worth": row.worth, "margin": row.margin, "reason": row.reason}
        | {"conditions": conditions(row.conditions)}
        | _price(found.prices.get(row.name))
        for row in found.rows
    ]
    data: Data = {"sentence": verdicts.of_rating(found), "against": list(found.against), "rows": rows}
    data["too_close"] = [[row.name for row in run] for run in found.too_close()]
    return data | _method(found.conditions) | {"assumed": assumed(found.assumed)}


def _records(records: Sequence[NamedTuple]) -> list[Data]:
    def plain(value: object) -> object:
        if isinstance(value, Conditions):
            return conditions(value)
        return _records(value) if isinstance(value, list) and value and isinstance(value[0], tuple) else value

    return [{key: plain(value) for key, value in one._asdict().items()} for one in records]


def differences(found: Difference) -> Data:
    return {
        "sentence": verdicts.of_difference(found),
        "changes": [change._asdict() | {"what": change.what} for change in found.changes],
        "odds": _records(found.impacts),
        "unmoved": list(found.unmoved),
        "untried": list(found.untried),
        "fights": _records(found.fights),
        "balance": _records(found.balance),
    }
