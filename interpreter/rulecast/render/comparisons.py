"""`compare` and `rate` on a terminal."""

from collections.abc import Callable, Iterable, Sequence

from rich.text import Text

from rulecast.analysis.compare import Comparison
from rulecast.analysis.nudges import Nudges
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.base.english import series
from rulecast.base.figures import figure, significant
from rulecast.base.names import spoken, titled
from rulecast.engine.conditions import Conditions
from rulecast.render import verdicts
from rulecast.render.charts import Parts, closing_notes
from rulecast.render.terminal import bar, table, text

_MOST_NUDGES, _MOST_BETTER, _MOST_RUNS = 20, 4, 8


def _cell(row: Measurement, measure: str) -> str:
    if not row.means:
        return "-"
    is_chance, margin = measure in row.chances, row.margins[measure]
    return figure(row.means[measure], is_chance, row.conditions.cut_off) + (
        f" ± {figure(margin, is_chance)}" if margin else ""
    )


def _remark(conditions: Conditions, whole: Conditions) -> str:
    """What holds for one row, and not for the whole table."""
    said = str(conditions.apart_from(whole))
    return f"exact{said and '; '}{said}" if whole.trials and not conditions.trials else said


def _too_close(runs: Sequence[Sequence[str]]) -> tuple[str, list[str]]:
    lines = [f"sampling cannot tell each from the next: {series(list(run))}" for run in runs[:_MOST_RUNS]]
    return "Too close", lines + [f"and {len(runs) - _MOST_RUNS} more runs; --json has them all"] * (
        len(runs) > _MOST_RUNS
    )


def _slow(reasons: Iterable[str | None], verbose: bool) -> tuple[str, list[str]]:
    return "Slow", [f"sampled in Python, more slowly: {why}" for why in dict.fromkeys(reasons) if why and verbose]


def _price_cells(price: Price | None, name_of: Callable[[str], str] | None) -> list[Text]:
    """With a way to name them, it says which beat it."""
    if price is None:
        return [text("-"), text("-"), text("")]
    better = [*map(name_of, price.beaten_by[:_MOST_BETTER])] if name_of else []
    better += [f"{more} more"] if better and (more := len(price.beaten_by[_MOST_BETTER:])) else []
    marks = [
        {"cheap": "too low", "dear": "too high"}.get(price.verdict),
        f"beaten by {series(better)}" if better else None,
    ]
    style = "" if price.verdict == "fair" else "yellow"
    return [text(significant(price.listed)), text(significant(price.fair)), text("; ".join(filter(None, marks)), style)]


def _setting(found: Comparison, row: Measurement) -> list[str]:
    return [axis.as_written(row.setting[axis.name]) for axis in found.axes]


def comparison_report(whole: Comparison, *, grid: bool, ranked: bool, verbose: bool) -> Parts:
    found = whole if verbose else whole.as_asked()
    yield from (text(verdicts.of_comparison(found), "bold"), "")
    yield from _grid(found) if grid and found.axes else _table(found, ranked=ranked)
    if found.match and found.match.house_rule:
        yield from ("", text("To make it so, set this in your ruleset or in a house rule:"))
        yield from (text(line, "cyan") for line in found.match.house_rule.splitlines())
    left_out = [
        f"{axis.name}=none; -v shows it"
        for axis in found.axes
        if any(row.means and row.setting[axis.name] not in axis.values for row in whole.rows)
    ]
    better = "less" if found.less_is_better else "more"
    in_a_grid = [
        f"{' '.join(_setting(found, row))}: {remark}"
        for row in found.rows
        if grid and row.means and (remark := _remark(row.conditions, found.conditions))
    ]
    yield from closing_notes(
        found.conditions,
        found.assumed,
        ("Best", [f"{name}: the one with the highest {aim}" for name, aim in found.aims.items()]),
        ("Fair", [f"read off the others by {first}, of which {better} is better" for first in found.priced_by[:1]]),
        ("Refused", dict.fromkeys(row.reason for row in found.rows if row.reason and grid)),
        ("Note", in_a_grid),
        ("Left out", left_out),
        _slow((row.fell_back for row in found.rows), verbose),
        _too_close([[verdicts.value_of(found, row) for row in run] for run in found.too_close()]),
        verbose=verbose,
    )


def _table(found: Comparison, *, ranked: bool) -> Parts:
    measures, whole, rows = found.measures, found.conditions, []
    longest = max((abs(float(row.first)) for row in found.rows if row.means), default=0) or 1
    for row in found.ranked() if ranked else found.rows:
        if not row.means:
            last = [*[text("-")] * 2 * bool(found.prices), text(row.reason, "yellow")]
        elif found.prices:
            last = _price_cells(found.price_of(row), found.axes[0].as_written)
        else:
            last = [bar(abs(float(row.first)) / longest, "cyan" if row.first >= 0 else "red")]
        if row.means and (remark := _remark(row.conditions, whole)):
            last[-1] = Text.assemble(last[-1], text(f" ({remark})", "yellow"))
        best = [axis.as_written(row.best[axis.name]) if row.best else "-" for axis in found.within]
        rows.append([*_setting(found, row), *best, *(_cell(row, measure) for measure in measures), *last])
    names = [*(axis.name for axis in found.axes), *(f"best {axis.name}" for axis in found.within)]
    headers = [*names, *measures, *([found.price_field or "", "fair"] if found.prices else []), ""]
    yield table(headers, rows, right=range(len(names), len(headers) - 1), indent=0)


def _grid(found: Comparison) -> Parts:
    """The last axis goes across, and the best of each line is named."""
    *down, across = found.axes
    width = len(across.values)
    for measure in found.measures:
        lines = []
        for start in range(0, len(found.rows), width):
            rows = found.rows[start : start + width]
            best = max((row for row in rows if row.means), key=lambda row: row.means[measure], default=None)
            is_best = [bool(best and row.means and not row.differs_from(best, measure)) for row in rows]
            cells = [text(_cell(row, measure), "bold cyan" * top) for row, top in zip(rows, is_best, strict=True)]
            highest = [across.as_written(value) for value, top in zip(across.values, is_best, strict=True) if top]
            lines.append([*_setting(found, rows[0])[:-1], *cells, ", ".join(highest)])
        yield text(f"{measure}, by {across.name}", "bold")
        headers = [*(axis.name for axis in down), *map(across.as_written, across.values), "highest"]
        yield table(headers, lines, right=range(len(down), len(down) + width))


def nudges_report(found: Nudges, *, verbose: bool) -> Parts:
    base, first = found.base, found.first
    moving = [one for one in found.nudges if found.matters(one)]
    shown = found.nudges if verbose else moving[:_MOST_NUDGES]
    yield text(verdicts.of_nudges(found), "bold")

    def moved(row: Measurement) -> str:
        change = float(row.first - base.first) if row.means else None
        return "-" if change is None else f"{'-' if change < 0 else '+'}{figure(abs(change), first in base.chances)}"

    if shown:
        rows = [[one.path, one.value, moved(one.lower), moved(one.higher)] for one in shown]
        yield from (
            "",
            table(
                [f"{first}, now {_cell(base, first)}", "is", "one lower", "one higher"], rows, right=[1, 2, 3], indent=0
            ),
        )
    smaller, still = len(moving[_MOST_NUDGES:]), len(found.nudges) - len(moving)
    unseen = "no effect that sampling can tell" if found.conditions.trials else "no effect"
    rest = [f"{smaller} with a smaller effect"] * bool(smaller) + [f"{still} with {unseen}"] * bool(still)
    left_out = [f"{series(rest)}; -v shows them"] if rest and not verbose else []
    conditions = base.conditions if base.conditions.trials or not found.conditions.trials else found.conditions
    yield from closing_notes(
        conditions, base.assumed, ("Left out", left_out), _slow([base.fell_back], verbose), verbose=verbose
    )


def rating_report(found: Rating, *, verbose: bool) -> Parts:
    against, whole, rows = series([*map(titled, found.against)]), found.conditions, []
    for row in found.rows:
        worth = "-" if row.worth is None else significant(row.worth)
        margin = f"± {significant(row.margin, 2)}" if row.margin else ""
        prices = _price_cells(found.prices.get(row.name), titled if verbose else None) if found.prices else []
        remarks = [verdicts.even_fight(row), _remark(row.conditions, whole)]
        rows.append([titled(row.name), worth, margin, *prices, "; ".join(filter(None, remarks))])
    headers = ["", "worth", "", *([spoken(found.price_field or ""), "fair", ""] if found.prices else []), ""]
    yield from (text(verdicts.of_rating(found), "bold"), "")
    yield table(headers, rows, right=[1, 3, 4] if found.prices else [1], indent=0)
    yield from closing_notes(
        whole,
        found.assumed,
        ("Worth", [f"how many copies of {against} make an even fight with one; a draw counts half"]),
        _slow((row.fell_back for row in found.rows), verbose),
        _too_close([[titled(row.name) for row in run] for run in found.too_close()]),
        verbose=verbose,
    )
