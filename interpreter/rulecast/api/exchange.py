"""Other tools' files in and out, a first house rule, and a schema for editors. Only `write` touches the disk."""

import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from rulecast.api.loading import Texts, load
from rulecast.api.rules import Ruleset
from rulecast.base.files import drafted, refuse_to_replace, write_atomically
from rulecast.base.problems import argument_place, named
from rulecast.editor.game_schema import schema_for
from rulecast.editor.starter import starter
from rulecast.exchange import exporting
from rulecast.exchange.importing import Importer
from rulecast.exchange.lists.matching import ranked_catalogs
from rulecast.exchange.request import ImportRequest as ImportRequest
from rulecast.language.model.program import empty_program
from rulecast.render.foundry import to_foundry
from rulecast.render.markdown import markdown_table
from rulecast.render.spreadsheet import to_csv, to_workbook

ExportFormat = Literal["csv", "xlsx", "markdown", "foundry"]


@dataclass(frozen=True)
class Imported:
    """A ruleset that passes `check` if it stands at `path`."""

    path: Path
    text: str
    notes: tuple[str, ...]  # what was inferred, and what was left out
    first_rows: Mapping[str, Mapping[str, Any]]  # of each table or catalog, or of the characters

    def write(self, *, force: bool = False) -> None:
        write_atomically(self.path, self.text.encode("utf-8"), overwrite=force)


def import_files(request: ImportRequest) -> Imported:
    """Raises RulesError, with the cell at fault or the option that settles a doubt."""
    if isinstance(request.files, str) or not request.files:
        raise TypeError("`files` is a list of one path or more")
    if isinstance(request.skips, str) or isinstance(request.keeps, str):
        raise TypeError("`skips` and `keeps` are lists of names")
    if request.overlap not in (None, "first", "last", "both"):
        raise ValueError(f"`overlap` is first, last or both, not {request.overlap!r}")
    if request.rolls and request.weights:
        raise TypeError("give `rolls` or `weights`, and not both")
    if request.separator is not None and (len(request.separator) != 1 or request.separator in '"\r\n '):
        raise argument_place(request.separator).error("bad-value", "this is no separator", "give one character")
    game = load(request.extends, texts=request.texts).program if request.extends else empty_program()
    refuse_to_replace(Path(request.out), [*map(Path, request.files), *game.paths])
    importer = Importer(request, game)
    text, first_rows = importer.run()
    return Imported(Path(request.out), text, tuple(importer.notes), first_rows)


@dataclass(frozen=True)
class Exported:
    content: bytes  # of the file
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """For any format but xlsx."""
        return self.content.decode("utf-8-sig")


def export(rules: Ruleset, name: str, format: ExportFormat = "csv", *, across: str | None = None) -> Exported:
    """A table, a catalog, a group or `characters`. With `across`, only that heading of a table's second axis."""
    program, table = rules.program, rules.program.tables.find(name)
    heading = exporting.heading_of(table, across, needs_one=format == "foundry") if table else None
    rows = exporting.table_rows(table, heading) if table else exporting.list_rows(program, name)
    match format:
        case "csv":
            text = to_csv(rows)
            mark = "" if text.isascii() else "\ufeff"  # without it, Excel reads UTF-8 as its own code page
            return Exported(_encoded(mark + text))
        case "xlsx":
            return Exported(to_workbook(name, rows))
        case "markdown":
            return Exported(_encoded(markdown_table(rows[0], rows[1:])))
        case "foundry" if table:
            note = "This table needs Foundry VTT version 12 or later."
            return Exported(_encoded(to_foundry(program, table, heading or 0)), (note,))
    message = f"only a table can be exported to Foundry, and `{name}` is a list"
    message = message if format == "foundry" else f"there is no format `{format}`"
    raise argument_place(name).error("bad-value", message, "export it as csv, xlsx or markdown")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def editor_schema(rules: Ruleset) -> str:
    """The text of a JSON Schema that knows this game's fields, choices and step names."""
    return json.dumps(schema_for(rules.program), indent=2) + "\n"


@dataclass(frozen=True)
class Starter:
    """A new house-rule file, and the schema that its first line points to."""

    path: Path
    text: str
    schema_path: Path
    schema: str
    catalog: str | None  # that its entry is in
    command: str | None  # that tries the entry
    read_from: tuple[str, ...]

    def write(self, *, force: bool = False) -> None:
        """Both files, or neither."""
        for path in (self.path, self.schema_path):
            refuse_to_replace(path, self.read_from)
        schema = _encoded(self.schema)
        is_same_size = self.schema_path.is_file() and self.schema_path.stat().st_size == len(schema)
        is_there = is_same_size and self.schema_path.read_bytes() == schema
        is_new = not self.schema_path.exists()
        with ExitStack() as on_failure:
            with drafted(self.path, _encoded(self.text), overwrite=force):
                if not is_there:
                    write_atomically(self.schema_path, schema, overwrite=force)
                if is_new:
                    on_failure.callback(self.schema_path.unlink)
            on_failure.pop_all()


def new_house_rule(
    path: str | os.PathLike[str], extends: str, *, catalog: str | None = None, texts: Texts | None = None
) -> Starter:
    """With an entry ready to edit: of `catalog`, or else of what the game's attackers bring."""
    rules, path = load(extends, texts=texts), Path(path)
    catalogs = rules.program.catalogs
    chosen = named(catalogs, catalog, "catalog") if catalog else next(iter(ranked_catalogs(rules.program)), None)
    schema_path, name = path.parent / f"{path.stem}.schema.json", chosen.name if chosen else None
    text, command = starter(rules.program, extends, chosen, path, schema_path)
    return Starter(path, text, schema_path, editor_schema(rules), name, command, tuple(rules.program.paths))
