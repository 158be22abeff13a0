"""The `fight` command."""

from pathlib import Path

import click

from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.render import data, narration


@click.command("fight")
@click.argument("ruleset")
@click.argument("arguments", nargs=-1, metavar="SIDE SIDE... [NAME=VALUE]...")
@options.seed
@options.trials
@options.effort
@click.option("--odds", is_flag=True, help="Work out who wins without sampling.")
@click.option("--best", multiple=True, metavar="NAME", help="Play this fighter's side as well as it can be played.")
@options.rounds
@options.then
@click.option("--of", multiple=True, metavar="FORMULA", help="Chart this formula over the fighters as the fight ends.")
@options.from_state
@options.workers
@options.verbose
@options.brief
@options.as_csv
@options.as_json
def fight_command(
    ruleset: str,
    arguments: tuple[str, ...],
    seed: int | None,
    trials: int | None,
    effort: float,
    odds: bool,
    best: tuple[str, ...],
    rounds: int | None,
    then: tuple[str, ...],
    of: tuple[str, ...],
    state: Path | None,
    workers: int | None,
    verbose: bool,
    brief: bool,
    as_csv: bool,
    as_json: bool,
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
    options.at_most_one(trials=trials, odds=odds, brief=brief)
    options.at_most_one(best=best or None, brief=brief)
    options.at_most_one(of=of or None, brief=brief)
    options.at_most_one(verbose=verbose, brief=brief)
    options.at_most_one(csv=as_csv, json=as_json, brief=brief and as_csv)
    sides, values = options.sides_and_values(arguments)
    if len(sides) < 2 and (sides or state is None):
        raise click.UsageError(
            "A fight needs two sides or more. `rulecast show RULESET characters` lists who there is."
        )
    rules, stored = load(ruleset, cached=True), options.state_file(state)
    is_told = not then or brief or seed is not None  # of a chain, the odds are what is usually wanted
    if is_told and not (trials or odds or best or of or as_csv):
        fight = rules.fight(*sides, values=values, then=then, state=stored)
        output.complain(fight.notes)
        story = fight.play(seed, rounds=rounds, verbose=verbose)
        if as_json:
            return output.echo_json(data.story(story))
        return output.echo(narration.story_lines(story, verbose=verbose, brief=brief))

    from rulecast.api.questions import FightRequest, Method, ask
    from rulecast.apps.cli.working import working
    from rulecast.render.charts import fight_chart
    from rulecast.render.tables import fight_csv
    from rulecast.render.terminal import print_all

    with working("Fighting", Method(odds, trials, seed, effort), workers) as method:
        found = ask(rules, FightRequest(sides, values, of, rounds, best, then, stored), method)
    output.complain(found.notes)
    output.tell_of_fallback(found.fell_back if verbose else None)
    if as_json:
        return output.echo_json(data.fight_odds(found))
    return output.echo_inert(fight_csv(found)) if as_csv else print_all(fight_chart(found, verbose=verbose))
