"""Commands that present the rules: show, book and serve."""

from pathlib import Path

import click

from rulecast.api import book
from rulecast.api.checking import is_state_file
from rulecast.api.errors import argument_place, inert
from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.apps.cli.playing import show_state
from rulecast.render.listing import games_listing, ruleset_listing
from rulecast.render.terminal import print_all

_ENDINGS = ("", ".html", ".htm", ".md", ".markdown")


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
        games = book.bundled_games()
        return output.echo_json({"rulesets": games}) if as_json else print_all(games_listing(games))
    if is_state_file(ruleset):
        return show_state(ruleset, name, hidden=hidden, as_json=as_json)
    rules = load(ruleset, cached=True)
    if merged:
        return output.echo_json(book.merged(rules)) if as_json else output.echo_inert(book.merged_yaml(rules))
    found = book.describe(rules, name, hidden=hidden or as_json)
    if as_json:
        return output.echo_json(found)
    return print_all(ruleset_listing(found, ruleset, in_full=name is not None, titles=rules.program.entry_titles))


@click.command("book")
@click.argument("ruleset")
@options.out
@click.option(
    "--format", "style", type=click.Choice(["html", "markdown"]), help="Default: by the ending of FILE, else html."
)
@click.option("--only", multiple=True, metavar="NAME", help="A handout of these sections, or a character's card.")
@click.option("--exact", is_flag=True, help="Print the exact rule under the author's words.")
@options.hidden
@options.force
def book_command(
    ruleset: str, out: Path | None, style: str | None, only: tuple[str, ...], exact: bool, hidden: bool, force: bool
) -> None:
    """Write the rules as a book: one page that prints well, or Markdown.

    \b
    Examples:
      rulecast book boot-hill -o book.html
      rulecast book vampire -o book.md
      rulecast book fallout --only weapons,hit_zones -o handout.html
      rulecast book fallout --only raider -o raider.html
    """
    if out is not None and out.suffix.lower() not in _ENDINGS and (out.suffix.lower() == ".pdf" or not style):
        hint = f"write `-o {out.stem}.html` or `.md`; for paper or a PDF, open the HTML in a browser and print it"
        raise argument_place(str(out)).error("bad-value", f"a book is not written as `{out.suffix}`", hint)
    as_markdown = style == "markdown" if style else out is not None and out.suffix.lower() in (".md", ".markdown")
    rules = load(ruleset, cached=True)
    names = [name.strip() for text in only for name in text.split(",") if name.strip()]
    text = book.book(rules, format="markdown" if as_markdown else "html", only=names, exact=exact, hidden=hidden)
    output.deliver(text, out, force, rules.program.paths)


@click.command("serve")
@click.argument("ruleset")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8642, or any free one if that is taken.")
@click.option("--open", "open_it", is_flag=True, help="Open the page in a browser.")
@click.option("--state", metavar="FILE", help="The Table's state file. Default: RULESET-table.yaml.")
def serve_command(ruleset: str, port: int | None, open_it: bool, state: str | None) -> None:
    """Open a workbench on this machine, to try the rules, change them and save them.

    \b
    Example:
      rulecast serve fallout --open
    """
    from rulecast.apps.web.server import listen

    server = listen(ruleset, port, state)
    address = f"http://127.0.0.1:{server.effective_port}/"
    click.echo(inert(f"The workbench for {ruleset} is at {address} (Ctrl-C stops it)"))
    if open_it:
        click.launch(address)
    server.run()
