"""The answer to each question as JSON. The keys are a promise: add to them, but never rename or remove one."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.engine.exact.odds import Chosen, Odds
from rulecast.fight.tally import FightOdds
from rulecast.render import fights, verdicts
from rulecast.render.data import Data, attributes, if_any, plain
from rulecast.words.advice import tactic_in_words
from rulecast.words.story import Story


def _listed(shares: Mapping[Any, float], key: str = "p") -> list[Data]:
    """A value need not be text, so it cannot be a key."""
    return [{"value": value, key: share} for value, share in shares.items()]


def _choices(found: Iterable[Chosen]) -> list[Data]:
    return [one._asdict() | {"options": _listed(one.options, "share")} for one in found]


def odds(found: Odds) -> Data:
    data: Data = {
        "odds": {
            name: [{"value": value, "exact": chance, "p": float(chance)} for value, chance in one.items()]
            for name, one in found.items()
        },
        "mean": {name: mean for name, one in found.items() if (mean := one.mean) is not None},
        "spread": {name: spread for name, one in found.items() if (spread := one.spread) is not None},
    }
    data |= attributes(found, "cut_off", "refused", "conditions", "assumed")
    if found.usual is not None:
        data |= {"usual": {"mean": found.usual}, "choices": _choices(found.choices)}
    data |= if_any(given=found.given)
    if found.trials:
        data |= attributes(found, "trials", "seed", "margin")
        data["mean_margin"] = {name: found.mean_margin(name) for name in data["mean"]}
    return data


def fight_odds(found: FightOdds) -> Data:
    data = attributes(found, "sides", "wins", "draw", "rounds", "refused", "lengths", "cut_off")
    if found.trials:
        data |= attributes(found, "trials", "seed", "margin", "margins", "rounds_margin")
    if found.odds:
        data |= {"odds": {name: _listed(one) for name, one in found.odds.items()}, "mean": found.mean}
    if usual := found.usual:
        data["usual"] = attributes(usual, "wins", "draw") | ({"mean": usual.mean} if usual.odds else {})
        data["choices"] = _choices(found.choices)
    if advice := found.advice:
        rules = [{"step": one.name, "by": one.by, "rule": tactic_in_words(one, found.falls)} for one in advice.tactics]
        data["advice"] = advice._asdict() | {"opening": _choices(advice.opening), "tactics": rules}
    data |= if_any(sentence=fights.sentence(found), stages=found.stages, unfollowed=found.unfollowed)
    data |= attributes(found, "undecided", "lost", "conditions", "falls")
    data["left"] = {
        who: {"standing": one.standing, "fields": {name: _listed(chances) for name, chances in one.fields.items()}}
        for who, one in found.left.items()
    }
    return data | {"assumed": found.assumed}


def story(told: Story) -> Data:
    data = attributes(told, "sides", "winner", "rounds", "refused", "standing", "left", "seed", "undecided")
    return data | if_any(earlier=[*map(story, told.earlier)], start=told.start) | attributes(told, "log", "assumed")


def _as_number(text: str) -> object:
    return json.loads(text) if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?", text) else text


def refusals(row: Measurement) -> float:
    """An action's chance of being refused; or how many actions are in a fight, on average."""
    return row.conditions.refused or row.conditions.lost_actions


def _price(price: Price | None) -> Data:
    if price is None:
        return {}
    listed = price.listed if isinstance(price.listed, int) else float(price.listed)
    return {"price": listed} | attributes(price, "fair", "verdict", "beaten_by")


def _method(found: Comparison | Nudges | Rating) -> Data:
    whole = found.base if isinstance(found, Nudges) else found
    return attributes(found.conditions, "trials", "seed") | attributes(whole, "conditions", "assumed")


def comparison(found: Comparison, *, layout: str = "ranked") -> Data:
    rows, is_sampled = [], bool(found.conditions.trials)
    for row in found.ranked() if layout == "ranked" else found.rows:
        data: Data = {"setting": row.setting, "mean": row.means, "approx": {k: float(v) for k, v in row.means.items()}}
        data |= {"margin": row.margins} if is_sampled else {}
        data |= {"refused": refusals(row)} | attributes(row, "reason", "conditions")
        rows.append(data | ({"best": row.best} if found.within else {}) | _price(found.price_of(row)))
    data = {"sentence": verdicts.of_comparison(found), "vary": {axis.name: list(axis.values) for axis in found.axes}}
    data |= {"of": list(found.measures), "rows": rows}
    if found.prices:
        data |= attributes(found, "priced_by", "less_is_better")
    if is_sampled:
        data["too_close"] = [[row.setting for row in run] for run in found.too_close()]
    if match := found.match:
        # A number of copies is part of how a side is written, and so stays text.
        is_a_value = {axis.name: axis.holds is not None for axis in found.axes}
        settings = [
            {name: _as_number(text) if is_a_value[name] else text for name, text in row.setting.items()}
            for row in match.nearest
        ]
        data["match"] = {"target": float(match.target), "setting": settings[0] if settings else None}
        data["match"] |= {"ties": settings[1:], "near": match.is_near, "matters": match.matters}
        data["match"]["yaml"] = match.house_rule
    return plain(data | _method(found))


def nudges(found: Nudges) -> Data:
    def figure(row: Measurement) -> float | None:
        return float(row.first) if row.means else None

    rows = [
        {"path": one.path, "value": _as_number(one.value), "lower": figure(one.lower), "higher": figure(one.higher)}
        for one in found.nudges
    ]
    data: Data = {"sentence": verdicts.of_nudges(found), "of": [found.first], "base": figure(found.base)}
    return plain(data | {"margin": found.base.margins[found.first], "nudges": rows} | _method(found))


def rating(found: Rating) -> Data:
    keys = ("name", "worth", "margin", "reason", "conditions")
    rows = [attributes(row, *keys) | _price(found.prices.get(row.name)) for row in found.rows]
    data: Data = {"sentence": verdicts.of_rating(found), "against": found.against, "rows": rows}
    data["too_close"] = [[row.name for row in run] for run in found.too_close()]
    return plain(data | _method(found))


def differences(found: Difference) -> Data:
    changes = [change._asdict() | {"what": change.what} for change in found.changes]
    data = {"sentence": verdicts.of_difference(found), "changes": changes, "odds": found.impacts}
    return plain(data | attributes(found, "unmoved", "untried", "fights", "balance"))
