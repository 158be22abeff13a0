"""Commands that bring files in and out: new, schema, import and export."""

from __future__ import annotations

import gc
from importlib.util import find_spec
from pathlib import Path

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.base.files import refuse_to_replace, write_atomically
from rulecast.base.names import shortened
from rulecast.base.problems import inert
from rulecast.language.model.printers import as_source

_FILE = click.Path(path_type=Path)
_STYLES = {".csv": "csv", ".md": "markdown", ".markdown": "markdown", ".json": "foundry", ".xlsx": "xlsx"}


@click.command("new")
@click.argument("file", type=_FILE)
@click.option("--extends", "game", required=True, metavar="GAME", help="The ruleset to build on.")
@options.force
@options.as_json
def new_command(file: Path, game: str, force: bool, as_json: bool) -> None:
    """Start a house-rule file, with a weapon ready to edit.

    A schema is written beside it, which gives completion in editors that use yaml-language-server.

    \b
    Example:
      rulecast new mine.yaml --extends fallout
    """
    schema, command = facade.write_starter(facade.load_cached(game), game, file, force=force)
    if as_json:
        return output.echo_json({"file": str(file), "schema": str(schema), "try": command})
    return output.echo(map(inert, [f"Wrote {file} and {schema}.", *([f"Try it: {command}"] if command else [])]))


@click.command("schema")
@click.argument("ruleset")
@options.out
@options.force
@click.option("--json", "as_json", is_flag=True, hidden=True)
def schema_command(ruleset: str, out: Path | None, force: bool, as_json: bool) -> None:
    """Write a JSON Schema that knows one game, for an editor.

    \b
    Example:
      rulecast schema fallout -o fallout.schema.json
    """
    program = facade.load_cached(ruleset)
    output.deliver(facade.schema_text(program), out, force, program.paths)


def _pairs(texts: tuple[str, ...], option: str) -> dict[str, str]:
    if not all(all(text.partition("=")) for text in texts):
        raise click.UsageError(f"{option} takes a field, `=` and a value.")
    return dict(text.split("=", 1) for text in texts)


@click.command("import")
@click.argument("files", type=_FILE, nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", "out", type=_FILE, metavar="OUT", help="The ruleset to write.")
@click.option("--dry-run", is_flag=True, help="Only show how it is read.")
@click.option("--as", "name", metavar="NAME", help="The name of the table, or of a new catalog.")
@click.option("--extends", metavar="GAME", help="Write a house rule for this game. A list goes into its weapons.")
@click.option("--catalog", metavar="NAME", help="Read the file as a list, for this catalog.")
@click.option("--pick", metavar="TITLE", help="One table of a file that has several, by number or title.")
@click.option("--roll", metavar="FORMULA", help="The table's roll.")
@click.option("--rolls", metavar="COLUMN", help="The column that holds the rolls, by heading or number.")
@click.option("--weights", metavar="COLUMN", help="The column that says how likely each row is.")
@click.option("--overlap", type=click.Choice(["first", "last", "both"]), help="Which row counts where two overlap.")
@click.option("--skip-bad", is_flag=True, help="Leave out the tables that have faults, and bring in the rest.")
@click.option("--header/--no-header", default=None, help="Whether the first row is the headings.")
@click.option("--map", "maps", multiple=True, metavar="FIELD=COLUMN", help="Fill a field, or the name, from a column.")
@click.option("--set", "sets", multiple=True, metavar="FIELD=VALUE", help="Give every entry this value.")
@click.option("--skip", "skips", multiple=True, metavar="NAME", help="Leave a column or a row of a list out.")
@click.option("--separator", metavar="CHARACTER", help="Such as ; or tab, if the guess is wrong.")
@click.option("--encoding", metavar="NAME", help="Such as cp1250, if the guess is wrong.")
@options.force
@options.as_json
def import_command(
    files: tuple[Path, ...],
    out: Path | None,
    dry_run: bool,
    name: str | None,
    extends: str | None,
    catalog: str | None,
    pick: str | None,
    roll: str | None,
    rolls: str | None,
    weights: str | None,
    overlap: str | None,
    skip_bad: bool,
    header: bool | None,
    maps: tuple[str, ...],
    sets: tuple[str, ...],
    skips: tuple[str, ...],
    separator: str | None,
    encoding: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Make a ruleset from CSV, TSV, xlsx, Markdown, pasted text, Foundry or 5etools.

    Rows that start with rolls become a table. Rows that start with names become a catalog's entries.
    With `-` for FILE, it reads what you paste.

    \b
    Examples:
      rulecast import loot.csv -o loot.yaml --as loot
      rulecast import weapons.csv -o armoury.yaml --extends fallout
    """
    separator = {"\\t": "\t", **{word: letter for letter, word in facade.SEPARATORS.items()}}.get(
        separator or "", separator
    )
    if separator is not None and (len(separator) != 1 or separator in '"\r\n '):
        raise click.UsageError("--separator takes one character, or `tab`.")
    if out is None and not dry_run:
        raise click.UsageError("Give -o OUT, or --dry-run to only see how it is read.")
    options.at_most_one(rolls=rolls, weights=weights)
    if out and not dry_run:
        refuse_to_replace(out, [*files, *(facade.load_cached(extends).paths if extends else ())])
    choices, said = facade.Choices(_pairs(maps, "--map"), _pairs(sets, "--set"), list(skips)), list[str]()
    told, target = facade.Told(rolls, weights, header), out or Path("imported.yaml")
    text, first_rows = facade.imported(
        facade.Request(
            files, target, name, extends, catalog, pick, roll, overlap, skip_bad, separator, encoding, choices, told
        ),
        said,
    )
    if not dry_run:
        write_atomically(target, text.encode("utf-8"), overwrite=force)
    if as_json:
        inferred = [note.strip() for note in said]
        return output.echo_json({"file": None if dry_run else str(out), "inferred": inferred, "first_rows": first_rows})
    lines = [f"Read {', '.join(map(str, files))}", *(f"  {note}" for note in said)]
    for title, rows in first_rows.items():
        lines += [
            f"First rows of `{title}`",
            *(f"  {key}: {shortened(as_source(row), 110)}" for key, row in rows.items()),
        ]
    return output.echo(map(inert, [*lines, "Nothing was written." if dry_run else f"Wrote {out}"]))


@click.command("export")
@click.argument("ruleset")
@click.argument("name")
@options.out
@click.option(
    "--format",
    "style",
    type=click.Choice(["csv", "xlsx", "markdown", "foundry"]),
    help="Default: by the ending of FILE, else csv.",
)
@click.option("--across", metavar="HEADING", help="For a table with two axes, just this heading.")
@options.force
def export_command(
    ruleset: str, name: str, out: Path | None, style: str | None, across: str | None, force: bool
) -> None:
    """Write a catalog or a table as CSV, xlsx or Markdown, or a table for Foundry VTT 12 or later.

    \b
    Examples:
      rulecast export fallout weapons -o weapons.csv
      rulecast export boot-hill grappling --format markdown
    """
    style = style or (_STYLES.get(out.suffix.lower()) if out else "csv")
    if style is None:
        raise click.UsageError("End the name in .csv, .xlsx, .md or .json, or give --format.")
    if style == "xlsx" and out is None:
        raise click.UsageError("A workbook cannot be printed: give -o FILE.")
    program = facade.load_cached(ruleset)
    content = facade.exported(program, name, style, across)
    if out and style == "csv" and isinstance(content, str) and not content.isascii():
        content = "\ufeff" + content  # without the mark, Excel reads UTF-8 as its own code page
    output.deliver(content, out, force, program.paths)
    if style == "foundry":
        output.echo(["This table needs Foundry VTT version 12 or later."], err=True)


@click.command("lsp")
@click.option("--stdio", is_flag=True, help="Changes nothing. Some editors always add it.")
def lsp_command(stdio: bool) -> None:
    """Serve an editor over standard input and output. The editor runs this; you need not.

    \b
    Example:
      rulecast lsp --stdio
    """
    if not find_spec("pygls"):
        raise click.ClickException(
            'The language server needs the extra `lsp`. In Rulecast\'s folder, run: pip install ".[lsp]"'
        )
    from rulecast.apps.lsp.server import server

    gc.set_threshold(5_000, 5, 5)  # each keystroke leaves a whole ruleset as garbage
    server.start_io()
