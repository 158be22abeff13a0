"""Commands that look at files: show."""

from __future__ import annotations

import click

from rulecast.apps.cli import options, output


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
    from rulecast.api import book
    from rulecast.api.checking import is_state_file
    from rulecast.api.loading import load
    from rulecast.render.listing import games_listing, ruleset_listing
    from rulecast.render.terminal import print_all

    if merged and (ruleset is None or name is not None):
        raise click.UsageError("--merged takes one RULESET and no NAME.")
    if ruleset is None:
        games = book.bundled_games()
        return output.echo_json({"rulesets": games}) if as_json else print_all(games_listing(games))
    if is_state_file(ruleset):
        from rulecast.apps.cli.playing import show_state

        return show_state(ruleset, name, hidden=hidden, as_json=as_json)
    rules = load(ruleset, cached=True)
    if merged:
        return (
            output.echo_json(book.merged(rules))
            if as_json
            else output.deliver(book.merged_yaml(rules), None, False, ())
        )
    found = book.describe(rules, name, hidden=hidden or as_json)
    if as_json:
        return output.echo_json(found)
    return print_all(ruleset_listing(found, ruleset, in_full=name is not None, titles=rules.program.entry_titles))
