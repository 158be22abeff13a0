"""All that `diff` says of two versions of a ruleset: what changed, and how actions, fights and bounds move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rulecast.analysis.balance import BalanceRule, BoundReading, bounds_in
from rulecast.analysis.changes import Change, find_changes
from rulecast.analysis.fight_impact import FightImpact, find_fight_impacts
from rulecast.analysis.impact import Impact, affecting_odds, find_impacts
from rulecast.analysis.subjects import Setting
from rulecast.base.figures import Figure
from rulecast.base.names import fold
from rulecast.base.problems import RulesError
from rulecast.engine.conditions import Conditions
from rulecast.engine.method import Method
from rulecast.language.model.program import Program
from rulecast.source.nodes import Mapping, Scalar


class Movement(NamedTuple):
    """A figure of a bound, before and after. None where a version has none."""

    setting: Setting
    measure: str
    is_chance: bool
    old: Figure | None
    new: Figure | None
    keep: str
    holds: bool
    margin: float
    conditions: Conditions


class BoundMovement(NamedTuple):
    bound: str
    figures: list[Movement]  # those that moved
    old_reason: str | None
    new_reason: str | None
    is_sampled: bool


@dataclass(frozen=True)
class Difference:
    """`unmoved` names the changed entries and characters for which no action's odds were seen to move.

    `untried` names those that were too many to try.
    """

    changes: Sequence[Change]
    impacts: Sequence[Impact] = ()
    unmoved: Sequence[str] = ()
    untried: Sequence[str] = ()
    fights: Sequence[FightImpact] = ()
    balance: Sequence[BoundMovement] = ()


def _figures(
    program: Program, name: Scalar, node: Mapping, method: Method
) -> tuple[dict[object, BoundReading], str | None]:
    try:
        found = BalanceRule(program, name, node, method).readings()
    except RulesError as error:
        return {}, error.problems[0].message
    return {(one.key, *map(fold, one.row.setting.values())): one for one in found}, None


def _movement(old: Program, new: Program, name: Scalar, node: Mapping, method: Method) -> BoundMovement:
    versions = (_figures(program, name, node, share) for program, share in method.shared_among([old, new]))
    (before, old_reason), (after, new_reason) = versions
    figures = []
    for key, one in (before | after).items():
        was, now = before.get(key), after.get(key)
        if not was or not now or was.measure != now.measure or now.row.differs_from(was.row, now.measure):
            ends, holds = (was.figure if was else None, now.figure if now else None), not now or now.excess is None
            what = one.row.setting, one.key.text, one.is_chance
            figures.append(Movement(*what, *ends, one.bound.text, holds, one.margin, one.row.conditions))
    is_sampled = any(one.row.conditions.trials for one in (*before.values(), *after.values()))
    return BoundMovement(name.text, figures, old_reason, new_reason, is_sampled)


def diff(old: Program, new: Program, method: Method) -> Difference:
    """Both versions are asked the same: the new one's bounds, and any that only the old one has."""
    if not (changes := find_changes(old, new)):
        return Difference(changes)
    bounds = list({fold(name.text): (name, node) for name, node in (*bounds_in(old), *bounds_in(new))}.values())
    parts = (share for _, share in method.seeded().shared_among(range(2 + len(bounds))))
    return Difference(
        changes,
        *find_impacts(old, new, affecting_odds(changes), next(parts)),
        find_fight_impacts(old, new, affecting_odds(changes), bounds, next(parts)),
        [_movement(old, new, name, node, next(parts)) for name, node in bounds],
    )
