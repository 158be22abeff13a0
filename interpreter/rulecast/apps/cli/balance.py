"""Commands to balance a game with: odds, compare, rate and diff."""

from functools import partial
from typing import Any

import click

from rulecast.api.loading import load
from rulecast.api.questions import (
    ActionRequest,
    CompareRequest,
    DiffRequest,
    FightRequest,
    NudgeRequest,
    RateRequest,
    ask,
)
from rulecast.apps.cli import options
from rulecast.apps.cli.asking import answer
from rulecast.apps.cli.options import Texts

_question = options.together(
    click.argument("ruleset"),
    click.argument("action"),
    options.values,
    click.option(
        "--of", multiple=True, metavar="FORMULA", help="A formula over the results and the characters afterwards."
    ),
    click.option("--given", metavar="FORMULA", help="Count only the outcomes in which this holds."),
)
_exact = click.option("--odds", "exact", is_flag=True, help="Insist on exact odds, however long they take.")
_price = click.option("--price", metavar="FIELD", help="Read a fair value of this field for each one off the others.")


@click.command("odds")
@_question
@click.option("--best", metavar="FORMULA", help="Make the choices so as to raise this formula's mean, or its chance.")
@options.method
@options.from_state
@options.verbose
@options.as_json
def odds_command(
    ruleset: str, action: str, values: Texts, of: Texts, given: str | None, best: str | None, state: Any, **how: Any
) -> None:
    """Give the exact odds of an action.

    \b
    Examples:
      rulecast odds fallout attack aim=head
      rulecast odds fallout attack --of damage/ap --of "defender.hp < 22" --given hit
      rulecast odds fallout turn attacker=raider defender=guard --best dealt
    """
    options.at_most_one(best=best, given=given)
    options.at_most_one(best=best, trials=how["trials"])
    rules, request = load(ruleset, cached=True), ActionRequest(action, values, of, given, best, state)
    answer("Working out the odds", partial(ask, rules, request), exact=not how["trials"], **how)


@click.command("compare")
@_question
@click.option("--vary", multiple=True, metavar="NAME[=a,b|=1..10[:STEP]]", help="What to vary. Several make a grid.")
@click.option("--best-of", multiple=True, metavar="NAME[=a,b]", help="Vary this too, and keep each row's best.")
@click.option("--match", multiple=True, metavar="NUMBER|NAME=VALUE", help="Find the setting that is nearest to this.")
@_price
@click.option("--nudge", is_flag=True, help="Try each number one lower and one higher, and rank them by their effect.")
@click.option("--for", "favoured", metavar="NAME", help="Rank a fight by this fighter's side.")
@options.then
@options.rounds
@click.option("--grid", is_flag=True, help="Lay the last --vary across, and name the highest of each line.")
@click.option("--unranked", is_flag=True, help="Keep the order of the values.")
@_exact
@options.long_job
def compare_command(
    ruleset: str,
    action: str,
    values: Texts,
    of: Texts,
    given: str | None,
    vary: Texts,
    best_of: Texts,
    match: Texts,
    price: str | None,
    nudge: bool,
    favoured: str | None,
    then: Texts,
    rounds: int | None,
    grid: bool,
    unranked: bool,
    state: Any,
    **how: Any,
) -> None:
    """Rank weapons, skills, tactics or opponents by their odds.

    Shows the mean of each --of; for a condition, its chance. In place of an action, `fight SIDE SIDE...` ranks by
    how often a side wins. The odds are exact if that is cheap, and else sampled.

    \b
    Examples:
      rulecast compare fallout attack --vary attacker.weapon --best-of mode --of damage/ap
      rulecast compare fallout attack --vary attacker.melee=30..90:10 --vary aim=none,head --of damage --grid
      rulecast compare fallout attack --vary weapons.machete.attacks.swing.ap=1..6 --of damage/ap --match 0.8
      rulecast compare fallout attack --of damage --nudge
      rulecast compare fallout fight raider guard --vary raider.weapon --trials 2000
      rulecast compare fallout fight butcher guard --vary guard.copies=1..3 --for butcher --match 25%
    """
    options.at_most_one(nudge=nudge, price=price, match=match)
    options.at_most_one(nudge=nudge, price=price, grid=grid)
    options.at_most_one(nudge=nudge, vary=vary)
    options.at_most_one(nudge=nudge, best_of=best_of)
    if not (vary or best_of or nudge):
        raise click.UsageError("Say what to compare: --vary NAME, --vary NAME=1..10, or --nudge.")
    rules, (sides, settings) = load(ruleset, cached=True), options.sides_and_values(values)
    about: ActionRequest | FightRequest
    if action == "fight" and (sides or not rules.has_action(action)):
        if given:
            raise click.UsageError("--given is only for an action.")
        about = FightRequest(sides, settings, of, rounds, then=then, state=state)
    elif favoured or then or rounds:
        raise click.UsageError("--for, --then and --rounds are only for `fight SIDE SIDE...`.")
    else:
        about = ActionRequest(action, values, of, given, state=state)
    if nudge:
        answer("Nudging", partial(ask, rules, NudgeRequest(about, favoured)), **how)
    else:
        request = CompareRequest(about, vary, best_of, match, favoured, price)
        layout = "grid" if grid else "unranked" if unranked else "ranked"
        answer("Comparing", partial(ask, rules, request), layout=layout, **how)


@click.command("rate")
@click.argument("ruleset")
@click.argument("group")
@options.values
@click.option("--against", required=True, metavar="SIDE", help="The yardstick: characters or a group.")
@_price
@_exact
@options.long_job
def rate_command(
    ruleset: str, group: str, values: Texts, against: str, price: str | None, state: Any, **how: Any
) -> None:
    """Say how many of one side each member of a group is worth.

    It adds copies of whichever is weaker until the fight is even. GROUP may also be characters joined by commas.

    \b
    Example:
      rulecast rate fallout raider,butcher --against guard
    """
    rules, request = load(ruleset, cached=True), RateRequest(group, against, values, price, state)
    answer("Rating", partial(ask, rules, request), **how)


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option("--since", metavar="REV", help="Compare one file, and those that it extends, with a git revision.")
@_exact
@options.method
@options.as_csv
@options.as_json
def diff_command(old: str, new: str | None, since: str | None, **how: Any) -> None:
    """Show what changed between two rulesets, and how it moves actions, fights and bounds.

    \b
    Examples:
      rulecast diff boot-hill house/boot-hill-deadly
      rulecast diff --since HEAD mine.yaml
    """
    if (new is None) == (since is None):
        raise click.UsageError("Give two rulesets, or one with --since REV.")
    before, request = load(old, revision=since, cached=True), DiffRequest(load(new or old, cached=True))
    answer("Working out the odds", partial(ask, before, request), **how)
