"""Commands for the table: resolve, roll, table and undo."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.base.problems import argument_place, inert
from rulecast.render import data, narration


def _dice_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--ask", is_flag=True, help="Ask for each roll, saying what it is for.")(
        options.seed(command)
    )
    return click.option("--dice", metavar="9,4", help="Use these dice, in the order that the rules roll them.")(command)


def _resolve(
    task: facade.Task, dice: str | None, ask: bool, seed: int | None, choose: str | None = None
) -> facade.Result:
    choices = choose.split(",") if choose else facade.asked_choices(_ask) if ask else None
    with facade.with_remedies(task):
        place = argument_place(dice or "")
        given = None if dice is None else facade.RealDice(facade.read_dice(dice, place), place)
        return task.resolve(seed, facade.AskedDice(_ask) if ask else given, choices=choices)


def _ask(question: str) -> str:
    click.echo(inert(question), nl=False, err=True)
    answer = sys.stdin.readline()
    click.echo("" if answer else "\n", nl=False, err=True)
    return answer


def _print_result(result: facade.Result, as_json: bool, verbose: bool, brief: bool = False) -> None:

    output.complain(result._played.notes())
    if as_json:
        output.echo_json(data.result(result))
    else:
        output.echo(narration.result_lines(result, verbose=verbose, brief=brief))


def _print_odds(
    task: facade.Task, trials: int | None, effort: float, seed: int | None, as_json: bool, verbose: bool = True
) -> None:
    with output.progress_bar("Working out the odds") as progress:
        odds = task.odds(trials=trials, seed=seed, effort=effort, progress=progress)
    output.print_odds(odds, as_json, verbose=verbose)


@click.command("resolve")
@click.argument("ruleset")
@click.argument("action")
@options.values
@_dice_options
@click.option("--choose", metavar="A,B", help="Take these options, in the order that the rules offer choices.")
@click.option("--state", type=click.Path(path_type=Path), metavar="FILE", help="Keep named characters in this file.")
@options.verbose
@options.brief
@options.as_json
def resolve_command(
    ruleset: str,
    action: str,
    values: tuple[str, ...],
    dice: str | None,
    ask: bool,
    seed: int | None,
    choose: str | None,
    state: Path | None,
    verbose: bool,
    brief: bool,
    as_json: bool,
) -> None:
    """Play one action, and show how it went.

    NAME=VALUE sets an input, one field of a character, or a constant. `rulecast show RULESET` lists them.
    NAME+=N and NAME-=N adjust a number.

    \b
    Examples:
      rulecast resolve fallout attack attacker.ST=6 attacker.AG=7 aim=head
      rulecast resolve boot-hill grapple attacker=curly defender=moe --dice 13
      rulecast resolve boot-hill punch attacker=curly defender=moe --state saloon.yaml
    """
    options.at_most_one(dice=dice, ask=ask, seed=seed)
    options.at_most_one(verbose=verbose, brief=brief)
    program, given = facade.load_cached(ruleset), facade.from_arguments(values)
    resolve = partial(_resolve, dice=dice, ask=ask, seed=seed, choose=choose)
    if state is None:
        result = resolve(facade.action_task(program, action, given))
    else:
        from rulecast.api.rules import Ruleset
        from rulecast.api.state import StateFile

        thrown = None if dice is None else facade.RealDice(facade.read_dice(dice, argument_place(dice)))
        choices = choose.split(",") if choose else facade.asked_choices(_ask) if ask else None
        source = facade.AskedDice(_ask) if ask else thrown
        result = StateFile(state).resolve(Ruleset(program), action, values, seed=seed, dice=source, choices=choices)
    _print_result(result, as_json, verbose, brief)


@click.command("roll", cls=options.TakesNegatives)
@click.argument("formula")
@options.values
@_dice_options
@click.option("--odds", is_flag=True, help="Give the exact odds instead of rolling.")
@options.trials
@options.effort
@click.option("--rounding", type=click.Choice(["down", "up", "nearest", "none"]), default="down", help="Default: down.")
@options.as_json
def roll_command(
    formula: str,
    values: tuple[str, ...],
    dice: str | None,
    ask: bool,
    seed: int | None,
    odds: bool,
    trials: int | None,
    effort: float,
    rounding: str,
    as_json: bool,
) -> None:
    """Roll a formula, or give its odds.

    \b
    Examples:
      rulecast roll "2D3+((ST+AG)/2)" ST=6 AG=7
      rulecast roll 4d6kh3 --odds
      rulecast roll "count(5d10 >= 6)" --dice 6,1,10,5,7
    """
    options.at_most_one(dice=dice, ask=ask, seed=None if trials else seed, odds=odds and not trials, trials=trials)
    task = facade.formula_task(formula, facade.from_arguments(values), rounding)
    if odds or trials:
        return _print_odds(task, trials, effort, seed, as_json)
    result = _resolve(task, dice, ask, seed)
    output.complain(result._played.notes())
    if not as_json:
        return output.echo(narration.roll_lines(result))
    return output.echo_json(
        {"value": result.results["value"], "dice": result.dice, "seed": result.seed, "trace": data.trace(result.trace)}
    )


@click.command("table", cls=options.TakesNegatives)
@click.argument("ruleset")
@click.argument("table")
@click.argument("roll", required=False)
@click.option("--across", metavar="HEADING", help="For a table with two axes, the heading (default: all).")
@_dice_options
@click.option("--odds", is_flag=True, help="Give the exact odds instead of rolling.")
@options.trials
@options.effort
@options.verbose
@options.as_json
def table_command(
    ruleset: str,
    table: str,
    roll: str | None,
    across: str | None,
    dice: str | None,
    ask: bool,
    seed: int | None,
    odds: bool,
    trials: int | None,
    effort: float,
    verbose: bool,
    as_json: bool,
) -> None:
    """Roll on a table, or look up a row.

    ROLL is a number or a formula. Without it, the table's usual roll is made.

    \b
    Examples:
      rulecast table boot-hill grappling
      rulecast table boot-hill grappling 13
      rulecast table boot-hill grappling d20+2 --odds
    """
    options.at_most_one(dice=dice, ask=ask, seed=None if trials else seed, odds=odds and not trials, trials=trials)
    program = facade.load_cached(ruleset)
    task = facade.table_task(program, facade.named(program.tables, table, "table"), roll, across, argument_place(table))
    if odds or trials:
        return _print_odds(task, trials, effort, seed, as_json, verbose)
    return _print_result(_resolve(task, dice, ask, seed), as_json, verbose)
