"""Commands that bring files in and out: new, schema, import and export."""

import sys
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from rulecast.api import exchange
from rulecast.api.errors import inert, limits
from rulecast.api.loading import load
from rulecast.apps.cli import options, output
from rulecast.render.imports import import_report

_FILE = click.Path(path_type=Path)
_FORMATS: dict[str, exchange.ExportFormat] = {
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".md": "markdown",
    ".markdown": "markdown",
    ".json": "foundry",
}
_STYLES = get_args(exchange.ExportFormat)
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


@click.command("new")
@click.argument("file", type=_FILE)
@click.option("--extends", "game", required=True, metavar="GAME", help="The ruleset to build on.")
@click.option("--catalog", metavar="NAME", help="Start with an entry of this catalog, and not with a weapon.")
@options.force
@options.as_json
def new_command(file: Path, game: str, catalog: str | None, force: bool, as_json: bool) -> None:
    """Start a house-rule file, with a weapon ready to edit.

    A schema is written beside it, which gives completion in editors that use yaml-language-server.

    \b
    Example:
      rulecast new mine.yaml --extends fallout
    """
    made = exchange.new_house_rule(file, game, catalog=catalog)
    made.write(force=force)
    if as_json:
        return output.echo_json({"file": str(file), "schema": str(made.schema_path), "try": made.command})
    lines = [f"Wrote {file} and {made.schema_path}."]
    return output.echo(map(inert, [*lines, *([f"Try it: {made.command}"] if made.command else [])]))


@click.command("schema")
@click.argument("ruleset")
@options.out
@options.force
def schema_command(ruleset: str, out: Path | None, force: bool) -> None:
    """Write a JSON Schema that knows one game, for an editor.

    \b
    Example:
      rulecast schema fallout -o fallout.schema.json
    """
    rules = load(ruleset, cached=True)
    output.deliver(exchange.editor_schema(rules), out, force, rules.program.paths)


def _pairs(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if not all(all(text.partition("=")) for text in texts):
        raise click.UsageError(f"{option.opts[0]} takes a field, `=` and a value.")
    return dict(text.split("=", 1) for text in texts)


_pair_option = partial(click.option, multiple=True, callback=_pairs)


def _separator(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None and (len(text := _SEPARATORS.get(text, text)) != 1 or text in '"\r\n '):
        raise click.UsageError("--separator takes one character, or `tab`.")
    return text


@click.command("import")
@click.argument("files", type=click.Path(), nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", "out", type=_FILE, metavar="OUT", help="The ruleset to write.")
@click.option("--dry-run", is_flag=True, help="Only show how it is read.")
@click.option("--as", "name", metavar="NAME", help="The name of the table, a new catalog or the characters' group.")
@click.option("--extends", metavar="GAME", help="Write a house rule for this game. A list goes where it fits.")
@click.option("--catalog", metavar="NAME", help="Read the file as a list, for this catalog or for `characters`.")
@click.option("--pick", metavar="TITLE", help="One table of a file that has several, by number or title.")
@click.option("--roll", metavar="FORMULA", help="The table's roll.")
@click.option("--rolls", metavar="COLUMN", help="The column that holds the rolls, by heading or number.")
@click.option("--weights", metavar="COLUMN", help="The column that says how likely each row is.")
@click.option("--overlap", type=click.Choice(["first", "last", "both"]), help="Which row counts where two overlap.")
@click.option("--skip-bad", is_flag=True, help="Leave out the tables, or a list's rows, that have faults.")
@click.option("--header/--no-header", default=None, help="Whether the first row is the headings.")
@_pair_option("--map", "maps", metavar="FIELD=COLUMN", help="Fill a field, or the name, from a column.")
@_pair_option("--set", "sets", metavar="FIELD=VALUE", help="Give every entry this value.")
@click.option("--skip", "skips", multiple=True, metavar="NAME", help="Leave a column or a row of a list out.")
@click.option("--keep", "keeps", multiple=True, metavar="COLUMN", help="Add a column, or `all`, as a new field.")
@click.option("--separator", metavar="CHARACTER", callback=_separator, help="Such as ; or tab, if the guess is wrong.")
@click.option("--encoding", metavar="NAME", help="Such as cp1250, if the guess is wrong.")
@options.force
@options.as_json
def import_command(
    files: tuple[str, ...], out: Path | None, dry_run: bool, force: bool, as_json: bool, **reading: Any
) -> None:
    """Make a ruleset from CSV, TSV, xlsx, Markdown, pasted text, JSON, YAML, Foundry or 5etools.

    Rows that start with rolls become a table. Rows that start with names become a catalog's entries, or characters.
    With `-` for FILE, it reads what you paste.

    \b
    Examples:
      rulecast import loot.csv -o loot.yaml --as loot
      rulecast import weapons.csv -o armoury.yaml --extends fallout
      rulecast import monsters.json -o bestiary.yaml --extends srd5 --catalog characters
    """
    if out is None and not dry_run:
        raise click.UsageError("Give -o OUT, or --dry-run to only see how it is read.")
    options.at_most_one(rolls=reading["rolls"], weights=reading["weights"])
    pasted = {"-": sys.stdin.buffer.read(limits.FILE_BYTES + 1)} if "-" in files else {}
    found = exchange.import_files(exchange.ImportRequest(files, out=out or "imported.yaml", texts=pasted, **reading))
    if not dry_run:
        found.write(force=force)
    if as_json:
        inferred, file = [note.strip() for note in found.notes], None if dry_run else str(out)
        return output.echo_json({"file": file, "inferred": inferred, "first_rows": found.first_rows})
    report = import_report(files, found.notes, found.first_rows)
    return output.echo(map(inert, [*report, "Nothing was written." if dry_run else f"Wrote {out}"]))


@click.command("export")
@click.argument("ruleset")
@click.argument("name")
@options.out
@click.option("--format", "style", type=click.Choice(_STYLES), help="Default: by the ending of FILE, else csv.")
@click.option("--across", metavar="HEADING", help="For a table with two axes, just this heading.")
@options.force
def export_command(
    ruleset: str, name: str, out: Path | None, style: exchange.ExportFormat | None, across: str | None, force: bool
) -> None:
    """Write a catalog, a group, `characters` or a table as CSV, xlsx or Markdown, or a table for Foundry VTT.

    \b
    Examples:
      rulecast export fallout weapons -o weapons.csv
      rulecast export boot-hill grappling --format markdown
    """
    style = style or (_FORMATS.get(out.suffix.lower()) if out else "csv")
    if style is None:
        raise click.UsageError("End the name in .csv, .xlsx, .md or .json, or give --format.")
    if style == "xlsx" and out is None:
        raise click.UsageError("A workbook cannot be printed: give -o FILE.")
    rules = load(ruleset, cached=True)
    made = exchange.export(rules, name, style, across=across)
    output.deliver(made.content if out else made.text, out, force, rules.program.paths)
    output.echo(made.notes, err=True)
