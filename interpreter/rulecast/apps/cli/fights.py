"""The `fight` command."""

from __future__ import annotations

from pathlib import Path

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.render import data, narration


def sides_and_values(arguments: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """A space beside a comma does not start a new side."""
    sides: list[str] = []
    for word in (one for one in arguments if "=" not in one):
        sides.append(sides.pop() + word if sides and "," in (sides[-1][-1:], word[:1]) else word)
    return sides, [one for one in arguments if "=" in one]


@click.command("fight")
@click.argument("ruleset")
@click.argument("arguments", nargs=-1, metavar="SIDE SIDE... [NAME=VALUE]...")
@options.seed
@options.trials
@options.effort
@click.option("--odds", is_flag=True, help="Work out who wins without sampling.")
@click.option("--best", multiple=True, metavar="NAME", help="Play this fighter's side as well as it can be played.")
@click.option("--rounds", type=int, metavar="N", help="End the fight after this many rounds.")
@click.option("--of", multiple=True, metavar="FORMULA", help="Chart this formula over the fighters as the fight ends.")
@options.from_state
@options.workers
@options.verbose
@options.brief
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
    of: tuple[str, ...],
    state: Path | None,
    workers: int | None,
    verbose: bool,
    brief: bool,
    as_json: bool,
) -> None:
    """Play a whole fight, or find out who wins.

    A SIDE is characters joined by commas; 3xguard is three guards. NAME=VALUE sets a fighter's field or a constant.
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
    options.at_most_one(trials=trials, best=best or None, brief=brief)
    options.at_most_one(of=of or None, brief=brief)
    options.at_most_one(verbose=verbose, brief=brief)
    sides, values = sides_and_values(arguments)
    if len(sides) < 2 and (sides or state is None):
        raise click.UsageError(
            "A fight needs two sides or more. `rulecast show RULESET characters` lists who there is."
        )
    program, given = facade.load_cached(ruleset), facade.from_arguments(values)
    if state and not sides:
        from rulecast.api.state import StateFile

        line_up = StateFile(state).line_up(program, given)
    else:
        line_up = facade.line_up_for(program, sides, given, kept=output.kept_in(state, program))
    line_up = facade.asked_of(line_up, of, rounds)
    playing_best = facade.best_sides(line_up, best)
    output.complain(line_up.unread())
    seed = facade.new_seed() if seed is None else seed
    if not (trials or odds or best or of):
        told = facade.play_fight(line_up, seed, verbose=verbose)
        if as_json:
            return output.echo_json(data.story(told))
        return output.echo(narration.story_lines(told, verbose=verbose, brief=brief))
    with output.progress_bar("Fighting") as progress, facade.local_workers(workers if trials else 1) as executor:
        if trials:
            found = facade.simulate_fight(line_up, trials, seed, executor, progress)
        else:
            found = facade.solve_fight(line_up, effort, progress, playing_best)
    if as_json:
        return output.echo_json(data.fight_odds(found))

    return facade.print_all(facade.fight_chart(found, verbose=verbose))
