"""`diff` on a terminal."""

from collections.abc import Mapping, Sequence

from rulecast.analysis.diff import BoundMovement, Difference, Movement
from rulecast.analysis.fight_impact import FightImpact
from rulecast.analysis.impact import Impact, Shift
from rulecast.base.figures import decimal, figure
from rulecast.base.names import listed
from rulecast.render import verdicts
from rulecast.render.terminal import Parts, footnotes, section, table, text

_MOST_ROWS = 25
_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_COLUMNS = ["", "before", "after", "change"]


def with_setting(name: str, setting: Mapping[str, str]) -> str:
    return " ".join([name, *map("=".join, setting.items())])


def _moved(one: Shift | Movement) -> list[str]:
    doubt = f" ± {figure(one.margin, one.is_chance)}" if one.margin else ""
    ends = ["-" if end is None else figure(end, one.is_chance) + doubt for end in (one.old, one.new)]
    if one.old is None or one.new is None:
        return [*ends, ""]
    if isinstance(one, Shift) and one.old == one.new:
        return [*ends, f"spread {decimal(one.old_spread or 0)} -> {decimal(one.new_spread or 0)}"]
    return [*ends, verdicts.change(one.old, one.new, one.is_chance)]


def _figures(
    of: Impact | FightImpact | BoundMovement, headers: Sequence[str], rows: Sequence[Sequence[object]], if_still: str
) -> Parts:
    what = "figures" if isinstance(of, BoundMovement) else "odds"
    reasons = {"before": of.old_reason, "after": of.new_reason}
    yield from (text(f"  no {what} {when}: {reason}", "yellow") for when, reason in reasons.items() if reason)
    if rows:
        yield table(headers, rows[:_MOST_ROWS], right=[1, 2, 3])
    elif not any(reasons.values()):
        yield text(f"  {if_still}")
    if rows[_MOST_ROWS:]:
        yield text(f"  and {len(rows) - _MOST_ROWS:,} more; --json has them all", "dim")


def _impact(impact: Impact | FightImpact, if_still: str) -> Parts:
    if isinstance(impact, Impact) and impact.old_without:
        yield text(f"  before is with the default for {' and '.join(impact.old_without)}", "dim")
    rows = [[one.measure if one.is_chance else f"mean {one.measure}", *_moved(one)] for one in impact.shifts]
    yield from _figures(impact, _COLUMNS, rows, if_still + verdicts.sampling_caveat(impact.new_conditions.trials))
    before, after = str(impact.old_conditions), str(impact.new_conditions)
    conditions = {"both": after} if before == after else {"before": before, "after": after}
    yield from (text(f"  {when}: {said}", "dim") for when, said in conditions.items() if said)


def _balance(moved: BoundMovement) -> Parts:
    rows = []
    for one in sorted(moved.figures, key=lambda one: one.holds):
        verdict = text(one.keep) if one.holds else text(f"not {one.keep}", "red")
        rows.append([with_setting(one.measure, one.setting), *_moved(one), verdict, text(one.conditions, "dim")])
    if_still = f"no figure moves{verdicts.sampling_caveat(moved.is_sampled)}"
    return _figures(moved, [*_COLUMNS, "bound", ""], rows, if_still)


def differences_report(found: Difference, *, verbose: bool) -> Parts:
    yield text(verdicts.of_difference(found), "bold")
    changes = []
    for one in found.changes:
        sign, style = _SIGNS[one.kind]
        words = f"{one.old}  ->  {one.new}" if one.kind == "changed" else one.new or one.old or ""
        changes.append([text(sign, style), text(one.what, style), words])
    if changes:
        yield section("Changes", table([""] * 3, changes))
    for impact in found.impacts:
        tried = f"in {impact.tried:,} settings, each one step from the defaults"
        if_still = f"no movement was found {tried if impact.tried > 1 else 'with default characters'}"
        heading = with_setting(impact.action, impact.setting)
        yield section(heading, *_impact(impact, f"{if_still}; `compare` can try others"))
    for fight in found.fights:
        heading = verdicts.fight_in_words(fight.sides) + (f" ({fight.bound})" if fight.bound else "")
        yield section(heading, *_impact(fight, "neither who wins nor the number of rounds moves"))
    for movement in found.balance:
        yield section(f"balance {movement.bound}", *_balance(movement))
    unmoved = f"no action's odds were seen to move for {listed(found.unmoved)}"
    untried = f"the odds of {len(found.untried):,} more that changed: {listed(found.untried)}"
    yield from footnotes(
        ("Unmoved", [f"{unmoved}, with the other characters at their defaults"] if found.unmoved else []),
        ("Not tried", [f"{untried}; `compare` can give them"] if found.untried else []),
    )
