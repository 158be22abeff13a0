"""How every command that gives figures works them out and prints them."""

from collections.abc import Callable
from typing import Any

from rulecast.api.questions import Answer, Comparison, Difference, FightOdds, Method, Nudges, Odds, Rating
from rulecast.apps.cli import options, output
from rulecast.apps.cli.workers import local_workers
from rulecast.render import answers, comparisons, differences, odds, tables
from rulecast.render.terminal import print_all

# For each kind of answer: its JSON, its CSV, and its report for a terminal.
_LAYOUTS: dict[type, tuple[Any, Any, Any]] = {
    Odds: (answers.odds, None, odds.odds_report),
    FightOdds: (answers.fight_odds, tables.fight_odds, odds.fight_report),
    Comparison: (answers.comparison, tables.comparison, comparisons.comparison_report),
    Nudges: (answers.nudges, tables.nudges, comparisons.nudges_report),
    Rating: (answers.rating, tables.rating, comparisons.rating_report),
    Difference: (answers.differences, tables.differences, differences.differences_report),
}


def answer(
    doing: str,
    ask: Callable[[Method], Answer],
    *,
    exact: bool,
    trials: int | None,
    effort: float,
    seed: int | None,
    as_json: bool,
    as_csv: bool = False,
    verbose: bool = False,
    workers: int | None = 1,
    **layout: str,
) -> None:
    """The keywords are the command's options. With no number of `workers`, there may be one for each core."""
    options.at_most_one(csv=as_csv, json=as_json)
    options.at_most_one(odds=exact, trials=trials)
    with output.progress_bar(doing) as progress, local_workers(workers) as executor:
        found = ask(Method(exact, trials, seed, effort, executor=executor, progress=progress))
    if not isinstance(found, Difference):
        output.complain(found.notes)
        if verbose:
            _tell_why_slow(found)
    as_data, as_rows, as_report = _LAYOUTS[type(found)]
    if as_json:
        output.echo_json(as_data(found, **layout))
    elif as_csv:
        output.echo_inert(tables.as_csv(as_rows(found, **layout)))
    else:
        print_all(as_report(found, verbose=verbose, **layout))


def _tell_why_slow(found: Odds | FightOdds | Comparison | Nudges | Rating) -> None:
    rows = (
        found.rows if isinstance(found, Comparison | Rating) else [found.base if isinstance(found, Nudges) else found]
    )
    for why in dict.fromkeys(row.fell_back for row in rows if row.fell_back):
        output.echo_inert(
            f"note: some trials were played in Python, more slowly but with the same dice: {why}\n", err=True
        )
