"""From a designer's own file to a ruleset that passes `check`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rulecast.analysis.checking import every_problem
from rulecast.analysis.setup import named
from rulecast.base.names import fold, listed, shortened, spoken
from rulecast.base.problems import Place, Problem, Problems, RulesError, Source, argument_place, whole_file
from rulecast.engine.scene.given import scalar
from rulecast.exchange.catalogs import entries_from
from rulecast.exchange.columns import name_from
from rulecast.exchange.drafts import Draft
from rulecast.exchange.evidence import Told
from rulecast.exchange.finding import drafts_in, rejoined
from rulecast.exchange.links import Links
from rulecast.exchange.lists import Choices, Listing
from rulecast.exchange.range_tables import Settled, as_section, settled
from rulecast.exchange.readers.files import STANDARD_INPUT, read_file
from rulecast.language.check.notes import declared_name
from rulecast.language.loading import load_program, read_ruleset
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.source.loaders import Loader
from rulecast.source.locate import find, is_bundled
from rulecast.source.nodes import Mapping, Node
from rulecast.source.write import to_ruleset
from rulecast.source.yaml_tree import read_tree

_MOST_PROBLEMS, _SHOWN_ROWS = 20, 5


class Request(NamedTuple):
    files: Sequence[Path]
    out: Path
    name: str | None
    extends: str | None
    catalog: str | None
    pick: str | None
    roll: str | None
    overlap: str | None
    skip_bad: bool
    separator: str | None
    encoding: str | None
    choices: Choices
    told: Told

    @property
    def stem(self) -> str:
        return "pasted" if self.files[0] == STANDARD_INPUT else self.files[0].stem

    @property
    def place(self) -> Place:
        return whole_file(str(self.files[0]))


class Imported(NamedTuple):
    text: str  # of the ruleset
    first_rows: dict[str, dict[str, Any]]  # of each table or catalog


def extends_from(out: Path, game: str) -> str:
    """How a file at `out` names a ruleset that the user named from here."""
    path = find(game, Path())
    if path is None or (is_bundled(path) and not os.path.isfile(game)):
        return game
    try:
        return Path(os.path.relpath(path.resolve(), out.resolve().parent)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.resolve().as_posix()


def main_catalog(program: Program) -> t.Catalog | None:
    """The first one that a character or an action can hold: a game's weapons."""
    fields = [
        *program.sheet.fields.values(),
        *(field for action in program.actions.values() for field in action.inputs.values()),
    ]
    held = {t.innermost(field.type) for field in fields}
    return next((one for one in program.catalogs.values() if one in held), next(iter(program.catalogs.values()), None))


def _picked(titles: list[str], pick: str | None, place: Place, *, just_one: bool) -> list[int]:
    choices = "; ".join(f"{number} {shortened(title, 40)}".strip() for number, title in enumerate(titles[:60], 1))
    found = list(range(len(titles)))
    if pick:
        exact = [at for at in found if pick == str(at + 1)] or [at for at in found if fold(pick) == fold(titles[at])]
        found = exact or [at for at in found if fold(pick) in fold(titles[at])]
    if not found or (len(found) > 1 and (just_one or pick)):
        message = f"`{pick}` is not one table of this file" if pick else f"this file has {len(titles)} tables"
        raise place.error("import", message, f"choose one with --pick, by number or title: {choices}")
    return found


def imported(request: Request, said: list[str]) -> Imported:
    """What was inferred is added to `said`."""
    try:
        return _imported(request, said)
    except RulesError as error:
        raise RulesError(_one_for_each_cause(error.problems)) from None


def _one_for_each_cause(problems: Sequence[Problem]) -> list[Problem]:
    alike: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        alike.setdefault((problem.code, re.sub(r"`[^`]*`|[-\d]+", "", problem.message)), []).append(problem)
    found = []
    for first, *others in list(alike.values())[:_MOST_PROBLEMS]:
        lines = ", ".join(list(dict.fromkeys(str(one.line) for one in others))[:10])
        more = f"\n{len(others):,} more like it, on line {lines}{' and on' if len(others) > 10 else ''}"
        found.append(replace(first, hint=first.hint + more) if others else first)
    return found


def _imported(request: Request, said: list[str]) -> Imported:
    game = load_program(request.extends) if request.extends else None
    if request.name:
        problems = Problems()
        declared_name(scalar(request.name), problems)
        problems.raise_errors()
    read = [read_file(file, request.separator, request.encoding, said) for file in request.files]
    grids = [grid for found, _ in read for grid in found if any(len(line.cells) > 1 for line in grid.lines)]
    drafts = [draft for _, found in read for draft in found]
    if not request.catalog and not any(request.choices):
        keyed = [drafts_in(grid, request.told._replace(wants_list=game is not None)) for grid in grids]
        lists = [grid for grid, found in zip(grids, keyed, strict=True) if not found]
        if not any(request.pick and fold(request.pick) == fold(grid.title) for grid in lists):
            drafts += rejoined(draft for found in keyed for draft in found)
        if drafts and lists:
            titles = listed(grid.title or f"line {grid.lines[0].number}" for grid in lists)
            said.append(f"left out, as they are not keyed by rolls: {titles}; import one with --catalog NAME --pick")
    if not drafts and not grids:
        raise request.place.error(
            "import", "no table was found", "it needs two columns or more: rolls or names, and then results"
        )
    ruleset: dict[str, Any] = {"format": 1}
    ruleset |= {"extends": extends_from(request.out, request.extends)} if request.extends else {}
    ruleset["name"] = spoken(request.stem)
    places: dict[tuple[str, ...], Place] = {}
    if drafts:
        ruleset["tables"] = _tables(request, drafts, game, said)
        rows = {name: table["rows"] for name, table in ruleset["tables"].items()}
    else:
        grid = grids[_picked([one.title for one in grids], request.pick, request.place, just_one=True)[0]]
        catalog = _catalog(request, game)
        listing = Listing(grid, catalog, request.choices, request.told.has_header, said)
        entries = entries_from(listing, game, catalog, request.choices, said)
        ruleset, places = ruleset | entries.sections, entries.places
        rows = {catalog.name: ruleset["catalogs"][catalog.name]["entries"]}
    first_rows = {name: dict(islice(found.items(), _SHOWN_ROWS)) for name, found in rows.items()}
    text = to_ruleset(ruleset)
    del ruleset, rows, read, grids, drafts  # checking needs the room
    loaded = read_ruleset(str(request.out), Loader({str(request.out): text}), lint=True)
    if errors := [one for one in every_problem(loaded, bounds=False) if one.severity == "error"]:
        raise RulesError(_traced_back(errors, Source(os.path.normpath(request.out), text), places, request.files[0]))
    return Imported(text, first_rows)


def _catalog(request: Request, game: Program | None) -> t.Catalog:
    name = request.catalog or request.name
    if game and request.catalog and not request.name:
        return named(game.catalogs, request.catalog, "catalog")
    known = game and (game.catalogs.find(name) if name else main_catalog(game))
    return known or t.Catalog(name or name_from(request.stem, "catalog"))


def _titles(drafts: list[Draft]) -> list[str]:
    """Tables under one title go by their own names, or by the heading of their results if that says more."""
    shared = Counter(draft.title for draft in drafts)
    titles = []
    for draft in drafts:
        heading = next(iter(draft.headings), "")
        says_more = not draft.title or (len(draft.headings) == 1 and fold(heading) != "result")
        titles.append(draft.title if shared[draft.title] == 1 else draft.id or (says_more and heading) or draft.title)
    return titles


def _tables(request: Request, drafts: list[Draft], game: Program | None, said: list[str]) -> dict[str, Any]:
    links, titles = Links(drafts), _titles(drafts)
    is_one_tree = len(drafts) > 1 and not request.pick and len(links.reached([0])) == len(drafts)
    picked = [0] if is_one_tree else _picked(titles, request.pick, request.place, just_one=bool(request.name))
    tables: dict[int, tuple[str, Settled]] = {}
    notes: dict[int, list[str]] = {}
    names, faults = list[str](), list[tuple[str, RulesError]]()
    for at in links.reached(picked):
        title = "" if re.fullmatch(r"(?i)sheet ?\d*", titles[at]) else titles[at]
        name = (at == picked[0] and request.name) or name_from(title or request.stem, "table", names)
        if game and game.tables.find(name):
            raise argument_place(name).error(
                "duplicate", f"`{game.name}` already has a table `{name}`", "give another name with --as"
            )
        names.append(name)
        try:
            tables[at] = (
                name,
                settled(drafts[at], request.roll if at in picked else None, request.overlap, notes.setdefault(at, [])),
            )
        except RulesError as error:
            faults.append((name, error))
    if faults and not (request.skip_bad and tables):
        rest = f"\nto bring in the other {len(tables)} of the {len(names)} tables, add --skip-bad" if tables else ""
        problems = [problem for _, error in faults for problem in error.problems]
        raise RulesError([replace(problems[0], hint=problems[0].hint + rest), *problems[1:]])
    look_ups = links.look_ups(tables, notes)
    for at, (name, _) in tables.items():
        said += [f"table `{name}`", *(f"  {note}" for note in notes[at])]
    said += [
        f"left out: table `{name}`, since on line {error.problems[0].line} {error.problems[0].message}"
        for name, error in faults
    ]
    return {name: as_section(table, look_ups[at]) for at, (name, table) in tables.items()}


def _traced_back(
    errors: list[Problem], written: Source, places: dict[tuple[str, ...], Place], file: Path
) -> list[Problem]:
    """Problems in the ruleset that was not written, each moved to the cell that it came from."""
    by_line: dict[int, Place] = {}

    def visit(node: Node, path: tuple[str, ...], place: Place) -> None:
        by_line[node.line] = place
        for name, (key, value) in node.pairs.items() if isinstance(node, Mapping) else ():
            here = places.get((*path, name)[3:], place)
            visit(value, (*path, name), here)
            by_line[key.line] = here

    visit(read_tree(written, Problems()), (), whole_file(str(file)))
    moved = []
    for error in errors:
        place = by_line[max(line for line in by_line if line <= error.line)] if error.file == written.name else None
        skip = "\nor leave the column or the row out with --skip" if error.code in ("type", "missing") else ""
        moved.append(place.problem(error.code, error.message, error.hint + skip) if place else error)
    return moved
