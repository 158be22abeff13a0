"""All that `diff` says of two versions of a ruleset."""

from typing import NamedTuple

from rulecast.analysis.balance import BoundMovement, find_movements
from rulecast.analysis.changes import Change, find_changes
from rulecast.analysis.impact import Impact, find_impacts
from rulecast.engine.exact.budget import Progress, part_of
from rulecast.language.model.program import Program


class Difference(NamedTuple):
    changes: list[Change]
    impacts: list[Impact]
    balance: list[BoundMovement]


def diff(old: Program, new: Program, progress: Progress | None, effort: float) -> Difference:
    changes = find_changes(old, new)
    impacts = find_impacts(old, new, changes, part_of(progress, 0, 2), effort)
    return Difference(changes, impacts, find_movements(old, new, part_of(progress, 1, 2), effort) if changes else [])
