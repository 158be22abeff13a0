"""Commands to balance a game with: odds, compare, rate and diff."""

from pathlib import Path

import click

from rulecast.api.loading import load
from rulecast.api.questions import (
    ActionRequest,
    CompareRequest,
    DiffRequest,
    FightRequest,
    Method,
    NudgeRequest,
    RateRequest,
    ask,
)
from rulecast.apps.cli import options, output
from rulecast.apps.cli.working import working
from rulecast.render import answers, tables
from rulecast.render.comparisons import comparison_report, nudges_report, rating_report
from rulecast.render.differences import differences
from rulecast.render.terminal import print_all

_of = click.option(
    "--of", multiple=True, metavar="FORMULA", help="A formula over the results and the characters afterwards."
)
_given = click.option("--given", metavar="FORMULA", help="Count only the outcomes in which this holds.")
_exact = click.option("--odds", "exact", is_flag=True, help="Insist on exact odds, however long they take.")
_price = click.option("--price", metavar="FIELD", help="Read a fair value of this field for each one off the others.")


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
    rules = load(ruleset, cached=True)
    request = ActionRequest(action, values, of, given, best, options.state_file(state))
    with working("Working out the odds", Method(not trials, trials, seed, effort)) as method:
        odds = ask(rules, request, method)
    output.print_odds(odds, as_json, verbose=verbose)


@click.command("compare")
@click.argument("ruleset")
@click.argument("action")
@options.values
@click.option("--vary", multiple=True, metavar="NAME[=a,b|=1..10[:STEP]]", help="What to vary. Several make a grid.")
@_of
@_given
@click.option("--best-of", multiple=True, metavar="NAME[=a,b]", help="Vary this too, and keep each row's best.")
@click.option(
    "--match", multiple=True, metavar="NUMBER|NAME=VALUE", help="Find the setting that comes nearest to this."
)
@_price
@click.option("--nudge", is_flag=True, help="Try each number one lower and one higher, and rank them by their effect.")
@click.option("--for", "favoured", metavar="NAME", help="Rank a fight by this fighter's side.")
@options.then
@options.rounds
@click.option("--grid", is_flag=True, help="Lay the last --vary across, and name the highest of each line.")
@click.option("--unranked", is_flag=True, help="Keep the order of the values.")
@_exact
@options.trials
@options.effort
@options.seed
@options.from_state
@options.workers
@options.verbose
@options.as_csv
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
    price: str | None,
    nudge: bool,
    favoured: str | None,
    then: tuple[str, ...],
    rounds: int | None,
    grid: bool,
    unranked: bool,
    exact: bool,
    trials: int | None,
    effort: float,
    seed: int | None,
    state: Path | None,
    workers: int | None,
    verbose: bool,
    as_csv: bool,
    as_json: bool,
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
    options.at_most_one(csv=as_csv, json=as_json)
    options.at_most_one(odds=exact, trials=trials)
    options.at_most_one(price=price, match=match or None)
    options.at_most_one(price=price, grid=grid)
    for name, other in {"vary": vary, "best-of": best_of, "match": match, "price": price, "grid": grid}.items():
        options.at_most_one(nudge=nudge, **{name: other or None})
    if not (vary or best_of or nudge):
        raise click.UsageError("Say what to compare: --vary NAME, --vary NAME=1..10, or --nudge.")
    rules, (sides, settings) = load(ruleset, cached=True), options.sides_and_values(values)
    about: ActionRequest | FightRequest
    if action == "fight" and (sides or not rules.has_action(action)):
        if given:
            raise click.UsageError("--given is only for an action.")
        about = FightRequest(sides, settings, of, rounds, then=then, state=options.state_file(state))
    elif favoured or then or rounds:
        raise click.UsageError("--for, --then and --rounds are only for `fight SIDE SIDE...`.")
    else:
        about = ActionRequest(action, values, of, given, state=options.state_file(state))
    if nudge:
        with working("Nudging", Method(exact, trials, seed, effort), workers) as method:
            nudges = ask(rules, NudgeRequest(about, favoured), method)
        output.complain(nudges.notes)
        if as_json or as_csv:
            return output.echo_json(answers.nudges(nudges)) if as_json else output.echo_inert(tables.nudges_csv(nudges))
        return print_all(nudges_report(nudges, verbose=verbose))
    with working("Comparing", Method(exact, trials, seed, effort), workers) as method:
        found = ask(rules, CompareRequest(about, vary, best_of, match, favoured, price), method)
    output.complain(found.notes)
    ranked = not unranked and not grid
    if as_json:
        return output.echo_json(answers.comparison(found, ranked=ranked))
    if as_csv:
        return output.echo_inert(tables.comparison_csv(found, ranked=ranked))
    return print_all(comparison_report(found, grid=grid, ranked=ranked, verbose=verbose))


@click.command("rate")
@click.argument("ruleset")
@click.argument("group")
@options.values
@click.option("--against", required=True, metavar="SIDE", help="The yardstick: characters or a group.")
@_price
@_exact
@options.trials
@options.effort
@options.seed
@options.from_state
@options.workers
@options.verbose
@options.as_csv
@options.as_json
def rate_command(
    ruleset: str,
    group: str,
    values: tuple[str, ...],
    against: str,
    price: str | None,
    exact: bool,
    trials: int | None,
    effort: float,
    seed: int | None,
    state: Path | None,
    workers: int | None,
    verbose: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Say how many of one side each member of a group is worth.

    It adds copies of whichever is weaker until the fight is even. GROUP may also be characters joined by commas.

    \b
    Example:
      rulecast rate fallout raider,butcher --against guard
    """
    options.at_most_one(csv=as_csv, json=as_json)
    options.at_most_one(odds=exact, trials=trials)
    rules, request = load(ruleset, cached=True), RateRequest(group, against, values, price, options.state_file(state))
    with working("Rating", Method(exact, trials, seed, effort), workers) as method:
        found = ask(rules, request, method)
    output.complain(found.notes)
    if as_json:
        return output.echo_json(answers.rating(found))
    return output.echo_inert(tables.rating_csv(found)) if as_csv else print_all(rating_report(found, verbose=verbose))


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option("--since", metavar="REV", help="Compare one file, and those that it extends, with a git revision.")
@_exact
@options.trials
@options.effort
@options.seed
@options.as_csv
@options.as_json
def diff_command(
    old: str,
    new: str | None,
    since: str | None,
    exact: bool,
    trials: int | None,
    effort: float,
    seed: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show what changed between two rulesets, and how it moves actions, fights and bounds.

    \b
    Examples:
      rulecast diff boot-hill house/boot-hill-deadly
      rulecast diff --since HEAD mine.yaml
    """
    options.at_most_one(csv=as_csv, json=as_json)
    options.at_most_one(odds=exact, trials=trials)
    if (new is None) == (since is None):
        raise click.UsageError("Give two rulesets, or one with --since REV.")
    before, request = load(old, revision=since, cached=True), DiffRequest(load(new or old, cached=True))
    with working("Working out the odds", Method(exact, trials, seed, effort)) as method:
        found = ask(before, request, method)
    if as_json:
        return output.echo_json(answers.differences(found))
    return output.echo_inert(tables.differences_csv(found)) if as_csv else print_all(differences(found))
