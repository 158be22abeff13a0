"""`compare` and `rate` on a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

from rich.text import Text

from rulecast.analysis.compare import Comparison
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.base.english import series
from rulecast.base.figures import significant
from rulecast.base.names import spoken, titled
from rulecast.engine.conditions import Conditions
from rulecast.render import verdicts
from rulecast.render.narration import side_name
from rulecast.render.odds import closing_notes
from rulecast.render.terminal import Note, Parts, bar, section, table, text
from rulecast.render.verdicts import estimate

_MOST_NUDGES, _MOST_BETTER, _MOST_RUNS = 20, 4, 8


def _remark(conditions: Conditions, whole: Conditions) -> str:
    """What holds for one row, and not for the whole table."""
    said = str(conditions.apart_from(whole))
    return f"exact{said and '; '}{said}" if whole.trials and not conditions.trials else said


def _too_close(runs: Sequence[Sequence[str]]) -> Note:
    lines = [f"sampling cannot tell each from the next: {series(run)}" for run in runs[:_MOST_RUNS]]
    if more := len(runs[_MOST_RUNS:]):
        lines.append(f"and {more} more runs; --json has them all")
    return "Too close", lines


def _price_cells(price: Price | None, name_of: Callable[[str], str] | None) -> list[Text]:
    """With a way to name them, it says which beat it."""
    if price is None:
        return [text("-"), text("-"), text("")]
    marks = {"cheap": ["too low"], "fair": [], "dear": ["too high"]}[price.verdict]
    if name_of and price.beaten_by:
        marks.append(f"beaten by {verdicts.first_few([*map(name_of, price.beaten_by)], _MOST_BETTER)}")
    style = "" if price.verdict == "fair" else "yellow"
    return [text(significant(price.listed)), text(significant(price.fair)), text("; ".join(marks), style)]


def _setting(found: Comparison, row: Measurement) -> list[str]:
    return [axis.as_written(row.setting[axis.name]) for axis in found.axes]


def comparison_report(whole: Comparison, *, verbose: bool, layout: str) -> Parts:
    """The `layout` is ranked, unranked or grid."""
    found, grid = whole if verbose else whole.as_asked(), layout == "grid"
    yield text(verdicts.of_comparison(found), "bold")
    yield from _grid(found) if grid and found.axes else _table(found, ranked=layout == "ranked")
    if found.match and found.match.house_rule:
        yield from ("", text("To make it so, set this in your ruleset or in a house rule:"))
        yield from (text(line, "cyan") for line in found.match.house_rule.splitlines())
    left_out = [
        f"{axis.name}=none; -v shows it"
        for axis in found.axes
        if any(row.means and row.setting[axis.name] not in axis.values for row in whole.rows)
    ]
    better, conditions = "less" if found.less_is_better else "more", found.conditions
    in_a_grid = [
        f"{' '.join(_setting(found, row))}: {remark}"
        for row in found.rows
        if grid and row.means and (remark := _remark(row.conditions, conditions))
    ]
    yield from closing_notes(
        found,
        verbose,
        ("Best", [f"{name}: the one with the highest {aim}" for name, aim in found.aims.items()]),
        ("Fair", [f"read off the others by {first}, of which {better} is better" for first in found.priced_by[:1]]),
        ("Refused", dict.fromkeys(row.reason for row in found.rows if row.reason and grid)),
        ("Note", in_a_grid),
        ("Left out", left_out),
        _too_close([[verdicts.value_of(found, row) for row in run] for run in found.too_close()]),
    )


def _table(found: Comparison, *, ranked: bool) -> Parts:
    measures, whole, rows = found.measures, found.conditions, []
    longest = max((abs(float(row.first)) for row in found.rows if row.means), default=0) or 1
    for row in found.ranked() if ranked else found.rows:
        *prices, last = _price_cells(found.price_of(row), found.axes[0].as_written) if found.prices else [text("")]
        if not row.means:
            last = text(row.reason, "yellow")
        elif not found.prices:
            last = bar(abs(float(row.first)) / longest, "cyan" if row.first >= 0 else "red")
        if row.means and (remark := _remark(row.conditions, whole)):
            last = Text.assemble(last, text(f" ({remark})", "yellow"))
        best = [axis.as_written(row.best[axis.name]) if row.best else "-" for axis in found.within]
        rows.append([*_setting(found, row), *best, *(estimate(row, measure) for measure in measures), *prices, last])
    names = [*(axis.name for axis in found.axes), *(f"best {axis.name}" for axis in found.within)]
    headers = [*names, *measures, *([found.price_field or "", "fair"] if found.prices else []), ""]
    yield from ("", table(headers, rows, right=range(len(names), len(headers) - 1), indent=0))


def _grid(found: Comparison) -> Parts:
    """The last axis goes across, and the best of each line is named."""
    *down, across = found.axes
    values = [*map(across.as_written, across.values)]
    for measure in found.measures:
        lines = []
        for start in range(0, len(found.rows), len(values)):
            rows = found.rows[start : start + len(values)]
            best = max((row for row in rows if row.means), key=lambda row: row.means[measure], default=None)
            is_best = [bool(best and row.means and not row.differs_from(best, measure)) for row in rows]
            cells = [text(estimate(row, measure), "bold cyan" * top) for row, top in zip(rows, is_best, strict=True)]
            lines.append([*_setting(found, rows[0])[:-1], *cells, ", ".join(compress(values, is_best))])
        headers = [*(axis.name for axis in down), *values, "highest"]
        yield section(f"{measure}, by {across.name}", table(headers, lines, right=range(len(down), len(headers) - 1)))


def nudges_report(found: Nudges, *, verbose: bool) -> Parts:
    base, first = found.base, found.first
    moving = [one for one in found.nudges if found.matters(one)]
    yield text(verdicts.of_nudges(found), "bold")

    def moved(row: Measurement) -> str:
        return verdicts.change(base.first, row.first, first in base.chances) if row.means else "-"

    if shown := found.nudges if verbose else moving[:_MOST_NUDGES]:
        rows = [[one.path, one.value, moved(one.lower), moved(one.higher)] for one in shown]
        headers = [f"{first}, now {estimate(base, first)}", "is", "one lower", "one higher"]
        yield from ("", table(headers, rows, right=[1, 2, 3], indent=0))
    unseen = "no effect that sampling can tell" if found.conditions.trials else "no effect"
    counts = {"a smaller effect": len(moving[_MOST_NUDGES:]), unseen: len(found.nudges) - len(moving)}
    rest = [f"{count} with {effect}" for effect, count in counts.items() if count and not verbose]
    if not base.conditions.trials and found.conditions.trials:
        base = replace(base, conditions=found.conditions)
    yield from closing_notes(base, verbose, ("Left out", [f"{series(rest)}; -v shows them"] if rest else []))


def rating_report(found: Rating, *, verbose: bool) -> Parts:
    whole, rows = found.conditions, []
    for row in found.rows:
        worth = "-" if row.worth is None else significant(row.worth)
        margin = f"± {significant(row.margin, 2)}" if row.margin else ""
        prices = _price_cells(found.prices.get(row.name), titled if verbose else None) if found.prices else []
        remarks = [verdicts.even_fight(row), _remark(row.conditions, whole)]
        rows.append([titled(row.name), worth, margin, *prices, "; ".join(filter(None, remarks))])
    headers = ["", "worth", "", *([spoken(found.price_field or ""), "fair", ""] if found.prices else []), ""]
    yield from (text(verdicts.of_rating(found), "bold"), "")
    yield table(headers, rows, right=[1, 3, 4] if found.prices else [1], indent=0)
    meaning = f"how many copies of {side_name(found.against)} make an even fight with one; a draw counts half"
    too_close = _too_close([[titled(row.name) for row in run] for run in found.too_close()])
    yield from closing_notes(found, verbose, ("Worth", [meaning]), too_close)
