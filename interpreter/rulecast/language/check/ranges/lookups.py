"""Look-ups that can miss their table, and rows that none reaches."""

import itertools
from math import inf

from rulecast.base.problems import Place, Problem, Problems
from rulecast.language.check.ranges import intervals as r
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.check.ranges.numbers import MOST_CALLS, Numbers
from rulecast.language.check.ranges.paths import PathWalker
from rulecast.language.model.program import FormulaRule, Program, Table
from rulecast.source.ranges import Span, Spans

_MOST_PATHS = 400


def check_lookups(program: Program, formulas: list[FormulaRule], problems: Problems) -> None:
    if not program.tables:
        return
    numbers = Numbers(program, thorough=False)
    found = _warnings(numbers, formulas)
    if numbers.cut_corners and found:
        found = _warnings(Numbers(program), formulas)
    if misses := {(one.file, one.line, one.column) for one in found if one.code == "past-end"}:
        real = [
            one
            for one in _warnings(Numbers(program, most_paths=_MOST_PATHS), formulas)
            if (one.file, one.line, one.column) in misses
        ]
        found = [one for one in found if one.code != "past-end"] + [one for one in real if one.code == "past-end"]
    problems.add(*found)


def _warnings(numbers: Numbers, formulas: list[FormulaRule]) -> list[Problem]:
    program, problems, paths = numbers.program, Problems(), PathWalker(numbers)
    for action in program.actions.values():
        paths.action(action)
    for formula in formulas:
        if "[" in formula.text:
            numbers.unless_called(formula)
    for table in program.tables.values():
        if table.roll:
            numbers.lookups.append((table, table.roll.scalar.place, numbers.formula(table.roll), None))
    rolls: dict[Table, set[Interval]] = {}
    # The furthest misses come first, as only one is told for each place.
    for table, place, roll, heading in sorted(
        dict.fromkeys(numbers.lookups), key=lambda one: -max(one[2].high, -one[2].low)
    ):
        if roll in rolls.setdefault(table, set()) and len(numbers.lookups) >= MOST_CALLS:
            continue
        rolls[table].add(roll)
        if not table.by:
            _warn_of_miss(table, [row.spans for row in table.rows], roll, place, "row", problems)
        if heading and isinstance(table.across, tuple):
            _warn_of_miss(table, list(table.across), heading, place, "heading", problems)
    for table, reaches in rolls.items():
        whole = r.either(*reaches)
        for row in () if table.by else table.rows:
            if not any(reach.meets(span) for reach in reaches for span in row.spans):
                hint = f"rolls on `{table.name}` come to {Span(whole.low, whole.high)}: change them, or remove the row"
                problems.warn(row.key.place, "unreachable-row", f"no roll can reach the row `{row.key.text}`", hint)
    return problems.sorted()


def _warn_of_miss(
    table: Table, keys: list[Spans], reach: Interval, place: Place, what: str, problems: Problems
) -> None:
    spans = sorted(span for one in keys for span in one)
    misses: list[tuple[str, str]] = []
    if reach.low < spans[0].low:
        how = "has no lower bound" if reach.low == -inf else f"can come to {reach.low}"
        misses.append((f"{how}, but the first {what} starts at {spans[0].low}", f"`{spans[0].high} or less`"))
    if reach.high > spans[-1].high:
        how = "has no upper bound" if reach.high == inf else f"can come to {reach.high}"
        misses.append((f"{how}, but the last {what} ends at {spans[-1].high}", f"`{spans[-1].low}+`"))
    holes = (Span(low.high + 1, high.low - 1) for low, high in itertools.pairwise(spans))
    if hole := next((hole for hole in holes if hole.low <= hole.high and reach.meets(hole)), None):
        misses.append((f"can fall in {hole}, where there is no {what}", f"a {what} for `{hole}`"))
    if misses:
        message = f"this look-up in `{table.name}` " + "; it ".join(fault for fault, _ in misses)
        hint = f"write {' and '.join(fix for _, fix in misses)} in the table, or bound the roll with `clamp`"
        problems.warn(place, "past-end", message, hint)
