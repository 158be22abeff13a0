"""Commands for the table: resolve, roll and table."""

import re
import sys
from typing import Any

import click

from rulecast.api.actions import Action, Result, formula as read_formula
from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.apps.cli.options import Texts
from rulecast.render import data, narration

_dice = options.together(
    click.option("--dice", metavar="9,4", help="Use these dice, in the order that the rules roll them."),
    click.option("--ask", is_flag=True, help="Ask for each roll, saying what it is for."),
)
_dice_or_odds = options.together(
    _dice, click.option("--odds", is_flag=True, help="Give the exact odds instead of rolling."), options.method
)


class _TakesNegatives(click.Command):
    """Its arguments may start with a minus, as in `-1d4` or `-3`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        spaced = [f" {arg}" if re.match("-[^-]", arg) and arg not in flags else arg for arg in args]
        return super().parse_args(ctx, spaced)


def _prompt(question: str) -> str:
    output.echo_inert(question, err=True)
    answer = sys.stdin.readline()
    click.echo("" if answer else "\n", nl=False, err=True)
    return answer


def _print_result(result: Result, *, as_json: bool, verbose: bool, brief: bool = False) -> None:
    output.complain(result.notes)
    if as_json:
        output.echo_json(data.result(result))
    else:
        output.echo(narration.result_lines(result, verbose=verbose, brief=brief))


def _rolled(action: Action, dice: str | None, ask: bool, odds: bool, **how: Any) -> Result | None:
    """None if its odds are wanted instead, which it prints."""
    seed, trials = how["seed"], how["trials"]
    options.at_most_one(dice=dice, ask=ask, seed=None if trials else seed, odds=odds and not trials, trials=trials)
    if not odds and not trials:
        return action.resolve(seed, dice, prompt=_prompt if ask else None)
    from rulecast.apps.cli.asking import answer  # `resolve` starts without all that questions need

    answer("Working out the odds", action.ask, exact=not trials, **how)
    return None


@click.command("resolve")
@click.argument("ruleset")
@click.argument("action")
@options.values
@_dice
@options.seed
@click.option("--choose", metavar="A,B", help="Take these options, in the order that the rules offer choices.")
@options.state("Keep named characters in this file.")
@options.verbose
@options.brief
@options.as_json
def resolve_command(
    ruleset: str,
    action: str,
    values: Texts,
    dice: str | None,
    ask: bool,
    seed: int | None,
    choose: str | None,
    state: Any,
    **shown: bool,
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
    options.at_most_one(verbose=shown["verbose"], brief=shown["brief"])
    rules, choices, prompt = load(ruleset, cached=True), choose.split(",") if choose else None, _prompt if ask else None
    if state:
        result = state.resolve(rules, action, values, seed=seed, dice=dice, choices=choices, prompt=prompt)
    else:
        result = rules.action(action, values).resolve(seed, dice, choices=choices, prompt=prompt)
    _print_result(result, **shown)


@click.command("roll", cls=_TakesNegatives)
@click.argument("formula")
@options.values
@_dice_or_odds
@click.option("--rounding", type=click.Choice(["down", "up", "nearest", "none"]), default="down", help="Default: down.")
@options.as_json
def roll_command(formula: str, values: Texts, rounding: str, **how: Any) -> None:
    """Roll a formula, or give its odds.

    \b
    Examples:
      rulecast roll "2D3+((ST+AG)/2)" ST=6 AG=7
      rulecast roll 4d6kh3 --odds
      rulecast roll "count(5d10 >= 6)" --dice 6,1,10,5,7
    """
    if result := _rolled(read_formula(formula, values, rounding=rounding).action, verbose=True, **how):
        output.complain(result.notes)
        if how["as_json"]:
            output.echo_json(data.roll(result))
        else:
            output.echo(narration.roll_lines(result))


@click.command("table", cls=_TakesNegatives)
@click.argument("ruleset")
@click.argument("table")
@click.argument("roll", required=False)
@click.option("--across", metavar="HEADING", help="For a table with two axes, the heading (default: all).")
@_dice_or_odds
@options.verbose
@options.as_json
def table_command(ruleset: str, table: str, roll: str | None, across: str | None, **how: Any) -> None:
    """Roll on a table, or look up a row.

    ROLL is a number or a formula. Without it, the table's usual roll is made.

    \b
    Examples:
      rulecast table boot-hill grappling
      rulecast table boot-hill grappling 13
      rulecast table boot-hill grappling d20+2 --odds
    """
    if result := _rolled(load(ruleset, cached=True).table(table, roll, across=across), **how):
        _print_result(result, as_json=how["as_json"], verbose=how["verbose"])
