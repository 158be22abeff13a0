"""Commands to balance a game with: odds, compare and diff."""

from __future__ import annotations

from pathlib import Path

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.apps.cli.fights import sides_and_values
from rulecast.base.problems import inert
from rulecast.render import data, spreadsheet

_of = click.option(
    "--of", multiple=True, metavar="FORMULA", help="A formula over the results and the characters afterwards."
)
_given = click.option("--given", metavar="FORMULA", help="Count only the outcomes in which this holds.")


@click.command("odds")
@click.argument("ruleset")
@click.argument("action")
@options.values
@_of
@_given
@click.option("--best", metavar="FORMULA", help="Make the choices so as to raise this formula's mean, or its chance.")
@options.trials
@options.effort
@options.seed
@options.from_state
@options.verbose
@options.as_json
def odds_command(
    ruleset: str,
    action: str,
    values: tuple[str, ...],
    of: tuple[str, ...],
    given: str | None,
    best: str | None,
    trials: int | None,
    effort: float,
    seed: int | None,
    state: Path | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Give the exact odds of an action.

    \b
    Examples:
      rulecast odds fallout attack aim=head
      rulecast odds fallout attack --of damage/ap --of "defender.hp < 22" --given hit
      rulecast odds fallout turn attacker=raider defender=guard --best dealt
    """
    options.at_most_one(best=best, given=given)
    options.at_most_one(best=best, trials=trials)
    program = facade.load_cached(ruleset)
    task = facade.action_task(program, action, facade.from_arguments(values), kept=output.kept_in(state, program))
    with output.progress_bar("Working out the odds") as progress, facade.with_remedies(task):
        if best is not None:
            odds = task.best_odds(facade.best_questions(task, best, of), effort, progress)
        else:
            asked = facade.questions(task, of, given)
            odds = task.odds(*asked, trials=trials, seed=seed, effort=effort, progress=progress)
    output.complain(task.scene.unread("this"))
    output.print_odds(odds, as_json, given, verbose=verbose)


@click.command("compare")
@click.argument("ruleset")
@click.argument("action")
@options.values
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME[=a,b|=1..10[:STEP]]",
    help="What to vary. Several make a grid.",
)
@_of
@_given
@click.option("--best-of", multiple=True, metavar="NAME[=a,b]", help="Vary this too, and keep each row's best.")
@click.option(
    "--match", multiple=True, metavar="NUMBER|NAME=VALUE", help="Find the setting that comes nearest to this."
)
@click.option("--grid", is_flag=True, help="Lay the last --vary across, and name the highest of each line.")
@click.option("--unranked", is_flag=True, help="Keep the order of the values.")
@options.trials
@options.effort
@options.seed
@options.from_state
@options.workers
@options.verbose
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
def compare_command(
    ruleset: str,
    action: str,
    values: tuple[str, ...],
    vary: tuple[str, ...],
    of: tuple[str, ...],
    given: str | None,
    best_of: tuple[str, ...],
    match: tuple[str, ...],
    grid: bool,
    unranked: bool,
    trials: int | None,
    effort: float,
    seed: int | None,
    state: Path | None,
    workers: int | None,
    verbose: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Rank weapons, skills or tactics by their odds.

    Shows the mean of each --of; for a condition, its chance. In place of an action, `fight SIDE SIDE...` ranks by
    how often a side wins.

    \b
    Examples:
      rulecast compare fallout attack --vary attacker.weapon --vary mode --of damage/ap
      rulecast compare fallout attack --vary attacker.melee=30..90:10 --vary aim=none,head --of damage --grid
      rulecast compare fallout attack --vary attacker.weapon --best-of mode --of damage/ap
      rulecast compare fallout attack --vary weapons.machete.attacks.swing.ap=1..6 --of damage/ap --match 0.8
      rulecast compare fallout fight raider guard --vary raider.weapon --trials 2000
    """
    options.at_most_one(csv=as_csv, json=as_json)
    if not vary and not best_of:
        raise click.UsageError("Say what to compare: --vary NAME, or --vary NAME=1..10.")
    program = facade.load_cached(ruleset)
    sides, settings = sides_and_values(values)
    is_fight = action == "fight" and (bool(sides) or not program.actions.find(action))
    if is_fight and (of or given):
        raise click.UsageError("--of and --given are for actions; fights are compared by who wins.")
    with (
        output.progress_bar("Comparing") as progress,
        facade.local_workers(workers if is_fight and trials else 1) as executor,
    ):
        method = facade.Method(trials, seed, executor, progress, effort=effort, kept=output.kept_in(state, program))
        what, fixed = (sides, settings) if is_fight else (action, list(values))
        asked = facade.Question(vary, of, given, best_of, match)
        found = facade.compare(program, what, facade.from_arguments(fixed), asked, method)
    output.complain(found.notes)
    ranked = not unranked and not grid
    if as_json:
        output.echo_json(data.comparison(found, ranked=ranked))
    elif as_csv:
        click.echo(inert(spreadsheet.comparison_csv(found, ranked=ranked)), nl=False)
    else:
        facade.print_all(facade.comparison_report(found, grid=grid, ranked=ranked, verbose=verbose))


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option("--since", metavar="REV", help="Compare one file, and those that it extends, with a git revision.")
@options.effort
@options.as_json
def diff_command(old: str, new: str | None, since: str | None, effort: float, as_json: bool) -> None:
    """Show what changed between two rulesets, and how it moves the odds.

    \b
    Examples:
      rulecast diff boot-hill house/boot-hill-deadly
      rulecast diff --since HEAD mine.yaml
    """
    if (new is None) == (since is None):
        raise click.UsageError("Give two rulesets, or one with --since REV.")
    before = facade.load_cached(old) if since is None else facade.load(old, revision=since).program
    with output.progress_bar("Working out the odds") as progress:
        found = facade.diff(before, facade.load_cached(new or old), progress, effort)
    if as_json:
        output.echo_json(data.differences(found))
    else:
        facade.print_all(facade.differences(found))
