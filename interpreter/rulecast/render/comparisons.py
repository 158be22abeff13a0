"""`compare` and `diff` on a terminal."""

from __future__ import annotations

from rich.text import Text

from rulecast.analysis.balance import BoundMovement
from rulecast.analysis.changes import Change
from rulecast.analysis.compare import Comparison
from rulecast.analysis.diff import Difference
from rulecast.analysis.measures import Measurement
from rulecast.render.charts import Parts, method_notes
from rulecast.render.figures import decimal, figure, percent
from rulecast.render.terminal import bar, footnotes, table, text
from rulecast.render.verdict import match_sentence
from rulecast.source.bounds import Figure

_MOST_MOVED = 25


def _cell(found: Comparison, row: Measurement, measure: str) -> str:
    is_chance = found.measures[measure]
    margin = f" ± {figure(row.margins[measure], is_chance)}" if found.trials and measure in row.margins else ""
    return figure(row.means[measure], is_chance, row.cut_off) + margin if row.means else "-"


def _setting(found: Comparison, row: Measurement) -> list[str]:
    return [axis.as_written(row.setting[axis.name]) for axis in found.axes]


def comparison_report(whole: Comparison, *, grid: bool, ranked: bool, verbose: bool) -> Parts:
    found = whole if verbose else whole.as_asked()
    yield from _grid(found) if grid and found.axes else _table(found, ranked=ranked)
    if found.match:
        yield from ("", text(match_sentence(found), "bold"))
        if found.match.house_rule:
            yield from ("", text("To make it so, set this in your ruleset or in a house rule:"))
            yield from (text(line, "cyan") for line in found.match.house_rule.splitlines())
    unasked = [
        axis.name
        for axis in found.axes
        if any(row.means and row.setting[axis.name] not in axis.values for row in whole.rows)
    ]
    left_out = [f"{name}=none; -v shows it" for name in unasked]
    yield from footnotes(("Left out", left_out), *method_notes(found, "margins as shown", verbose))


def _table(found: Comparison, *, ranked: bool) -> Parts:
    first = found.first
    longest = max((abs(float(row.means[first])) for row in found.rows if row.means), default=0) or 1
    rows = []
    for row in found.ranked() if ranked else found.rows:
        last = text(row.reason, "yellow")
        if row.means:
            last = bar(abs(float(row.means[first])) / longest, "cyan" if row.means[first] >= 0 else "red")
        if row.refused:
            last.append(f" (refused {percent(row.refused, 0)} of the time)", "yellow")
        best = [axis.as_written(row.best[axis.name]) if row.best else "-" for axis in found.within]
        rows.append([*_setting(found, row), *best, *(_cell(found, row, measure) for measure in found.measures), last])
    headers = [
        *(axis.name for axis in found.axes),
        *(f"best {axis.name}" for axis in found.within),
        *found.measures,
        "",
    ]
    yield table(headers, rows, right=range(len(found.axes) + len(found.within), len(headers) - 1), indent=0)


def _grid(found: Comparison) -> Parts:
    """The last axis goes across, and the best of each line is named."""
    *down, across = found.axes
    width = len(across.values)
    for measure in found.measures:
        lines = []
        for start in range(0, len(found.rows), width):
            rows = found.rows[start : start + width]
            best = max((row.means[measure] for row in rows if row.means), default=None)
            is_best = [bool(row.means) and row.means[measure] == best for row in rows]
            cells = [
                text(_cell(found, row, measure), "bold cyan" if top else "")
                for row, top in zip(rows, is_best, strict=True)
            ]
            highest = ", ".join(
                across.as_written(value) for value, top in zip(across.values, is_best, strict=True) if top
            )
            lines.append([*_setting(found, rows[0])[:-1], *cells, highest])
        yield text(f"{measure}, by {across.name}", "bold")
        headers = [*(axis.name for axis in down), *map(across.as_written, across.values), "highest"]
        yield table(headers, lines, right=range(len(down), len(down) + width))
    yield from footnotes(("Refused", dict.fromkeys(row.reason for row in found.rows if row.reason)))


def _change(change: Change) -> list[Text]:
    sign, style = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}[change.kind]
    words = f"{change.old}  ->  {change.new}" if change.kind == "changed" else change.new or change.old or ""
    return [text(sign, style), text(change.what, style), text(words)]


def _moved(old: Figure | None, new: Figure | None, is_chance: bool) -> list[str]:
    ends = ["-" if one is None else figure(one, is_chance) for one in (old, new)]
    return [
        *ends,
        ""
        if old is None or new is None
        else ("+" if new > old else "-") + figure(max(new - old, old - new), is_chance),
    ]


def _balance(moved: BoundMovement) -> Parts:
    yield from ("", text(f"balance {moved.bound}", "bold"))
    reasons = {"before": moved.old_reason, "after": moved.new_reason}
    yield from (text(f"  no figures {when}: {reason}", "yellow") for when, reason in reasons.items() if reason)
    rows = []
    for one in sorted(moved.figures, key=lambda one: one.holds)[:_MOST_MOVED]:
        verdict = text(one.keep) if one.holds else text(f"not {one.keep}", "red")
        rows.append(
            [
                " ".join([one.measure, *map("=".join, one.setting.items())]),
                *_moved(one.old, one.new, one.is_chance),
                verdict,
            ]
        )
    if rows:
        yield table(["", "before", "after", "change", "bound"], rows, right=[1, 2, 3])
    if len(moved.figures) > _MOST_MOVED:
        yield text(f"  and {len(moved.figures) - _MOST_MOVED:,} more; --json has them all", "dim")
    elif not rows and not any(reasons.values()):
        yield text("  no figure moves")


def differences(found: Difference) -> Parts:
    changes, impacts, balance = found
    if not changes:
        yield text("The rules are the same.")
        return
    yield text("Changes", "bold")
    yield table([""] * 3, map(_change, changes))
    for impact in impacts:
        yield ""
        yield text(" ".join([impact.action, *(f"{name}={value}" for name, value in impact.setting.items())]), "bold")
        reasons = {"before": impact.old_reason, "after": impact.new_reason}
        yield from (text(f"  no odds {when}: {reason}", "yellow") for when, reason in reasons.items() if reason)
        if impact.old_without:
            yield text(f"  before is with the default for {' and '.join(impact.old_without)}", "dim")
        rows = []
        for shift in impact.shifts:
            old, new, moved = _moved(shift.old, shift.new, shift.is_chance)
            if moved and shift.old == shift.new:
                moved = f"spread {decimal(shift.old_spread or 0)} -> {decimal(shift.new_spread or 0)}"
            rows.append([shift.measure if shift.is_chance else f"mean {shift.measure}", old, new, moved])
        if rows:
            yield table(["", "before", "after", "change"], rows, right=[1, 2, 3])
        elif not any(reasons.values()):
            yield text("  the odds do not move")
    if not impacts:
        yield from ("", text("No action's odds move."))
    for movement in balance:
        yield from _balance(movement)
