"""Commands that look at files: show."""

from __future__ import annotations

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.base.files import bundled
from rulecast.base.problems import inert


@click.command("show")
@click.argument("ruleset", required=False)
@click.argument("name", required=False)
@click.option("--merged", is_flag=True, help="Print the rules as one YAML file, with all that they extend.")
@options.hidden
@options.as_json
def show_command(ruleset: str | None, name: str | None, merged: bool, hidden: bool, as_json: bool) -> None:
    """List the games, or what to type in one. Also prints a state file.

    NAME is an action, a catalog, an entry, a table, a character, a formula or a section; in a state file,
    a character.

    \b
    Examples:
      rulecast show
      rulecast show fallout
      rulecast show fallout machete
      rulecast show house/fallout-armour --merged
    """
    if merged and (ruleset is None or name is not None):
        raise click.UsageError("--merged takes one RULESET and no NAME.")
    if ruleset is None:
        loaded = {key: facade.load_cached(key) for key in bundled()}
        games = [
            {"ruleset": key, "name": one.name, "about": one.about, "actions": [*one.actions]}
            for key, one in loaded.items()
        ]
        return output.echo_json({"rulesets": games}) if as_json else facade.print_all(facade.games_listing(games))
    if facade.is_state_file(ruleset):
        from rulecast.apps.cli.playing import show_state

        return show_state(ruleset, name, hidden=hidden, as_json=as_json)
    program = facade.load_cached(ruleset)
    if merged:
        rules = facade.as_written(program.tree)
        return output.echo_json(rules) if as_json else click.echo(inert(facade.to_ruleset(rules)), nl=False)
    found = facade.describe(program, name)
    if as_json:
        return output.echo_json(found)
    shown = found if hidden else facade.without_hidden(found, name)
    return facade.print_all(facade.ruleset_listing(shown, ruleset, in_full=name is not None, program=program))
