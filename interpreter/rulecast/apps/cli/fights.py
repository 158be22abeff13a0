"""The `fight` command."""

from functools import partial
from typing import Any

import click

from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.apps.cli.options import Texts
from rulecast.render import narration


@click.command("fight")
@click.argument("ruleset")
@click.argument("arguments", nargs=-1, metavar="SIDE SIDE... [NAME=VALUE]...")
@click.option("--odds", is_flag=True, help="Work out who wins without sampling.")
@click.option("--best", multiple=True, metavar="NAME", help="Play this fighter's side as well as it can be played.")
@options.rounds
@options.then
@click.option("--of", multiple=True, metavar="FORMULA", help="Chart this formula over the fighters as the fight ends.")
@options.brief
@options.long_job
def fight_command(
    ruleset: str,
    arguments: Texts,
    odds: bool,
    best: Texts,
    rounds: int | None,
    then: Texts,
    of: Texts,
    brief: bool,
    state: Any,
    **how: Any,
) -> None:
    """Play a whole fight, or find out who wins.

    A SIDE is characters and groups joined by commas; 3xguard is three guards. NAME=VALUE sets a fighter's field,
    a whole group's, or a constant.
    With --state and no sides, the fight that `play` keeps there goes on from where it stands.

    \b
    Examples:
      rulecast fight boot-hill curly moe --seed 7
      rulecast fight fallout raider guard raider.weapon=tomahawk --odds
      rulecast fight fallout raider,raider guard --trials 10000
      rulecast fight fallout raider guard --rounds 2 --of guard.hp
      rulecast fight fallout raider guard --best raider
    """
    seed, verbose = how["seed"], how["verbose"]
    for_figures = {"trials": how["trials"], "odds": odds, "best": best, "of": of, "csv": how["as_csv"]}
    for name, value in (for_figures | {"verbose": verbose}).items():
        options.at_most_one(**{name: value}, brief=brief)
    sides, values = options.sides_and_values(arguments)
    if len(sides) < 2 and (sides or state is None):
        hint = "`rulecast show RULESET characters` lists who there is."
        raise click.UsageError(f"A fight needs two sides or more. {hint}")
    rules = load(ruleset, cached=True)
    is_told = not then or brief or seed is not None  # of a chain, the odds are what is usually wanted
    if any(for_figures.values()) or not is_told:
        from rulecast.api.questions import FightRequest, ask  # a story starts a third sooner without these
        from rulecast.apps.cli.asking import answer

        request = FightRequest(sides, values, of, rounds, best, then, state)
        return answer("Fighting", partial(ask, rules, request), exact=odds, **how)
    fight = rules.fight(*sides, values=values, then=then, state=state)
    output.complain(fight.notes)
    story = fight.play(seed, rounds=rounds, verbose=verbose)
    if how["as_json"]:
        from rulecast.render import answers

        return output.echo_json(answers.story(story))
    return output.echo(narration.story_lines(story, verbose=verbose, brief=brief))
