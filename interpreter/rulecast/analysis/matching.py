"""The setting that comes nearest to a target, and the change to the rules that makes it so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rulecast.analysis.grid import Grid
from rulecast.analysis.subjects import ROUNDING_ERROR, Measurement
from rulecast.base.figures import Figure
from rulecast.base.problems import argument_place
from rulecast.engine.method import Method
from rulecast.engine.scene.given import from_arguments
from rulecast.source.bounds import read_figure
from rulecast.source.write import to_yaml

_NEAR = 0.1  # of the target


@dataclass(frozen=True)
class Match:
    target: Figure
    rival: tuple[str, ...]  # the NAME=VALUEs that give the target, if it is not just a number
    nearest: Sequence[Measurement] = ()  # several, if they tie
    is_near: bool = False
    matters: bool = True  # whether what is varied makes any difference
    other_side: Measurement | None = None  # the nearest of those that lie beyond the target
    changes: Sequence[tuple[tuple[str, ...], Any]] = ()  # each place in a ruleset, with the value that makes the match

    @property
    def house_rule(self) -> str | None:
        """The changes, as YAML."""
        rule: dict[str, Any] = {}
        for (*keys, last), value in self.changes:
            holder = rule
            for key in keys:
                holder = holder.setdefault(key, {})
            holder[last] = value
        return to_yaml(rule) if rule else None


def read_target(grid: Grid, texts: Sequence[str], method: Method) -> tuple[Figure, float]:
    """A number, or the first figure with these values given and nothing varied; and its margin."""
    if len(texts) == 1 and (number := read_figure(texts[0])) is not None:
        return number, 0.0
    if stray := next((text for text in texts if "=" not in text), None):
        hint = "give a number, such as `1.2` or `50%`, or NAME=VALUE for the thing to match"
        raise argument_place(stray).error("bad-value", f"`{stray}` is nothing to match", hint)
    (found,) = grid.rows_at([{}], method, from_arguments(texts))
    if grid.faults and not found.means:
        raise grid.faults[0][1]
    if not found.means:
        message = f"this is refused, so there is nothing to match: {found.reason}"
        raise argument_place(" ".join(texts)).error("bad-value", message, "match something that the rules allow")
    return found.first, found.margins[next(iter(found.means))]


def match(grid: Grid, rows: Sequence[Measurement], target: Figure, margin: float, texts: Sequence[str]) -> Match:
    rival = tuple(text for text in texts if "=" in text)
    if not (rows := [row for row in rows if row.means]):
        return Match(target, rival)
    first = next(iter(rows[0].means))
    if first in rows[0].chances and target > 1 and not rival and "%" not in texts[0]:
        target /= 100  # a chance of 75 can only be 75%
    rows = sorted(rows, key=lambda row: abs(float(row.first - target)))
    gaps = [float(row.first - target) for row in rows]
    doubt = ROUNDING_ERROR + rows[0].margins[first] + margin
    nearest = [row for row, gap in zip(rows, gaps, strict=True) if abs(gap) - abs(gaps[0]) <= doubt]
    beyond = next((row for row, gap in zip(rows, gaps, strict=True) if gap * gaps[0] < 0), None)
    is_near = beyond is not None or abs(gaps[0]) <= _NEAR * abs(float(target)) + doubt
    lowest, highest = (pick(rows, key=lambda row: row.first) for pick in (min, max))
    matters = len(rows) == 1 or lowest.differs_from(highest, first)
    homes = grid.subject.prepared(grid.given_for(rows[0].whole_setting)).scene.homes if is_near and matters else {}
    placed = (homes[axis.key] for axis in grid.axes if axis.key in homes)
    changes = [(tuple(map(str, path)), value) for path, value in placed]
    return Match(target, rival, nearest, is_near, matters, beyond, changes)
