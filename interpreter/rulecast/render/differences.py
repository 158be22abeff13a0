"""`diff` on a terminal."""

from collections.abc import Sequence

from rich.text import Text

from rulecast.analysis.changes import Change
from rulecast.analysis.diff import BoundMovement, Difference
from rulecast.analysis.fight_impact import FightImpact
from rulecast.analysis.impact import Impact, Shift
from rulecast.base.figures import Figure, decimal, figure
from rulecast.base.names import listed
from rulecast.render import verdicts
from rulecast.render.charts import Parts
from rulecast.render.terminal import footnotes, table, text

_MOST_ROWS = 25
_COLUMNS = ["", "before", "after", "change"]


def _change(change: Change) -> list[Text]:
    sign, style = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}[change.kind]
    words = f"{change.old}  ->  {change.new}" if change.kind == "changed" else change.new or change.old or ""
    return [text(sign, style), text(change.what, style), text(words)]


def _moved(old: Figure | None, new: Figure | None, is_chance: bool, margin: float) -> list[str]:
    doubt = f" ± {figure(margin, is_chance)}" if margin else ""
    ends = ["-" if one is None else figure(one, is_chance) + doubt for one in (old, new)]
    if old is None or new is None:
        return [*ends, ""]
    return [*ends, ("+" if new > old else "-") + figure(abs(float(new - old)), is_chance)]


def _rows(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> Parts:
    if rows:
        yield table(headers, rows[:_MOST_ROWS], right=[1, 2, 3])
    if rows[_MOST_ROWS:]:
        yield text(f"  and {len(rows) - _MOST_ROWS:,} more; --json has them all", "dim")


def _shifts(shifts: Sequence[Shift]) -> Parts:
    rows = []
    for shift in shifts:
        old, new, moved = _moved(shift.old, shift.new, shift.is_chance, shift.margin)
        if moved and shift.old == shift.new:
            moved = f"spread {decimal(shift.old_spread or 0)} -> {decimal(shift.new_spread or 0)}"
        rows.append([shift.measure if shift.is_chance else f"mean {shift.measure}", old, new, moved])
    return _rows(_COLUMNS, rows)


def _impact(heading: str, impact: Impact | FightImpact, if_still: str) -> Parts:
    yield from ("", text(heading, "bold"))
    reasons = {"before": impact.old_reason, "after": impact.new_reason}
    yield from (text(f"  no odds {when}: {reason}", "yellow") for when, reason in reasons.items() if reason)
    if isinstance(impact, Impact) and impact.old_without:
        yield text(f"  before is with the default for {' and '.join(impact.old_without)}", "dim")
    yield from _shifts(impact.shifts)
    if not impact.shifts and not any(reasons.values()):
        yield text(f"  {if_still}{', as far as sampling can tell' if impact.new_conditions.trials else ''}")
    before, after = str(impact.old_conditions), str(impact.new_conditions)
    conditions = {"both": after} if before == after else {"before": before, "after": after}
    yield from (text(f"  {when}: {said}", "dim") for when, said in conditions.items() if said)


def _balance(moved: BoundMovement) -> Parts:
    yield from ("", text(f"balance {moved.bound}", "bold"))
    reasons = {"before": moved.old_reason, "after": moved.new_reason}
    yield from (text(f"  no figures {when}: {reason}", "yellow") for when, reason in reasons.items() if reason)
    rows = []
    for one in sorted(moved.figures, key=lambda one: one.holds):
        what = " ".join([one.measure, *map("=".join, one.setting.items())])
        verdict = text(one.keep) if one.holds else text(f"not {one.keep}", "red")
        rows.append([what, *_moved(one.old, one.new, one.is_chance, one.margin), verdict, text(one.conditions, "dim")])
    yield from _rows([*_COLUMNS, "bound", ""], rows)
    if not rows and not any(reasons.values()):
        yield text(f"  no figure moves{', as far as sampling can tell' if moved.is_sampled else ''}")


def differences(found: Difference) -> Parts:
    yield text(verdicts.of_difference(found), "bold")
    if not found.changes:
        return
    yield from ("", text("Changes", "bold"), table([""] * 3, map(_change, found.changes)))
    for impact in found.impacts:
        heading = " ".join([impact.action, *map("=".join, impact.setting.items())])
        tried = (
            "with default characters"
            if impact.tried == 1
            else f"in {impact.tried:,} settings, each one step from the defaults"
        )
        yield from _impact(heading, impact, f"no movement was found {tried}; `compare` can try others")
    for fight in found.fights:
        heading = verdicts.fight_in_words(fight.sides) + (f" ({fight.bound})" if fight.bound else "")
        yield from _impact(heading, fight, "neither who wins nor the number of rounds moves")
    for movement in found.balance:
        yield from _balance(movement)
    unmoved = (
        f"no action's odds were seen to move for {listed(found.unmoved)}, with the other characters at their defaults"
    )
    untried = f"the odds of {len(found.untried):,} more that changed: {listed(found.untried)}; `compare` can give them"
    yield from footnotes(
        ("Unmoved", [unmoved] if found.unmoved else []), ("Not tried", [untried] if found.untried else [])
    )
