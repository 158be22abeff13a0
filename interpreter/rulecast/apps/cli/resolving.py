"""Commands for the table: resolve, roll, table and undo."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rulecast.api.actions import Action, Method, Result, formula as read_formula
from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.render import data, narration


def _dice_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--ask", is_flag=True, help="Ask for each roll, saying what it is for.")(
        options.seed(command)
    )
    return click.option("--dice", metavar="9,4", help="Use these dice, in the order that the rules roll them.")(command)


def _prompt(question: str) -> str:
    output.echo_inert(question, err=True)
    answer = sys.stdin.readline()
    click.echo("" if answer else "\n", nl=False, err=True)
    return answer


def _print_result(result: Result, as_json: bool, verbose: bool, brief: bool = False) -> None:
    output.complain(result.notes)
    if as_json:
        output.echo_json(data.result(result))
    else:
        output.echo(narration.result_lines(result, verbose=verbose, brief=brief))


def _print_odds(
    action: Action, trials: int | None, effort: float, seed: int | None, as_json: bool, verbose: bool = True
) -> None:
    with output.progress_bar("Working out the odds") as progress:
        odds = action.ask(Method(not trials, trials, seed, effort, progress=progress))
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
    rules, choices, prompt = load(ruleset, cached=True), choose.split(",") if choose else None, _prompt if ask else None
    if stored := options.state_file(state):
        result = stored.resolve(rules, action, values, seed=seed, dice=dice, choices=choices, prompt=prompt)
    else:
        result = rules.action(action, values).resolve(seed, dice, choices=choices, prompt=prompt)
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
    action = read_formula(formula, values, rounding=rounding).action
    if odds or trials:
        return _print_odds(action, trials, effort, seed, as_json)
    result = action.resolve(seed, dice, prompt=_prompt if ask else None)
    output.complain(result.notes)
    return output.echo_json(data.roll(result)) if as_json else output.echo(narration.roll_lines(result))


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
    action = load(ruleset, cached=True).table(table, roll, across=across)
    if odds or trials:
        return _print_odds(action, trials, effort, seed, as_json, verbose)
    return _print_result(action.resolve(seed, dice, prompt=_prompt if ask else None), as_json, verbose)
