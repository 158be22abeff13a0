"""From a designer's own files to a ruleset that passes `check`."""

import gc
import os
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from rulecast.analysis.checking import every_problem
from rulecast.base.files import refuse_oversized
from rulecast.base.graphs import closure
from rulecast.base.names import fold, listed, shortened, spoken
from rulecast.base.problems import Place, Problem, Problems, RulesError, Source, argument_place, whole_file
from rulecast.engine.scene.given import scalar
from rulecast.exchange import cells
from rulecast.exchange.cell_text import name_from
from rulecast.exchange.grids import CellGrid, numbered
from rulecast.exchange.lists.entries import ListEntries
from rulecast.exchange.lists.listing import Listing, with_header
from rulecast.exchange.lists.matching import best_fit
from rulecast.exchange.readers.files import Contents, read_file
from rulecast.exchange.request import ImportRequest
from rulecast.exchange.tables.building import RangeTable, find_links
from rulecast.exchange.tables.drafts import TableDraft
from rulecast.exchange.tables.finding import drafts_in, rejoined, split_side_by_side
from rulecast.language.check.notes import declared_name
from rulecast.language.loading import read_ruleset
from rulecast.language.model.program import Program
from rulecast.source.loaders import Loader
from rulecast.source.locate import name_from_file
from rulecast.source.nodes import Mapping, Node
from rulecast.source.write import to_ruleset, to_yaml
from rulecast.source.yaml_tree import read_tree

FirstRows = dict[str, dict[str, Any]]  # of each table or catalog
_MOST_PROBLEMS, _SHOWN_ROWS, _MOST_TRIES, _PART = 20, 5, 6, 2_000


def _by_cause(problems: Sequence[Problem]) -> list[list[Problem]]:
    alike: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        alike.setdefault((problem.code, re.sub(r"`[^`]*`|[-\d]+", "", problem.message)), []).append(problem)
    return list(alike.values())


def _with_those_like_it(first: Problem, others: list[Problem]) -> Problem:
    more = f"\n{len(others):,} more like it, on {numbered(one.line for one in others)}"
    return replace(first, hint=first.hint + more) if others else first


def _titles(drafts: list[TableDraft]) -> list[str]:
    """Tables under one title go by their own names, or by the heading of their results if that says more."""
    shared = Counter(draft.title for draft in drafts)
    titles = []
    for draft in drafts:
        heading = next(iter(draft.headings), "")
        says_more = not draft.title or (len(draft.headings) == 1 and fold(heading) != "result")
        titles.append(draft.title if shared[draft.title] == 1 else draft.id or (says_more and heading) or draft.title)
    return titles


def _reached(drafts: list[TableDraft]) -> list[TableDraft]:
    return closure(drafts, lambda draft: filter(None, draft.links.values()))


def _first(rows: dict[str, Any], count: int = _SHOWN_ROWS) -> dict[str, Any]:
    return dict(islice(rows.items(), count))


def _labels(grids: list[CellGrid]) -> str:
    return listed(grid.title or f"line {grid.lines[0].number}" for grid in grids)


class Importer:
    """`game` is an empty one, if none is extended."""

    def __init__(self, request: ImportRequest, game: Program) -> None:
        self.request, self.game = request, game
        self.notes: list[str] = []  # what was inferred
        self.place, self.out = whole_file(str(request.files[0])), os.path.normpath(request.out)
        records = (game.sheet, *game.catalogs.values())
        self.fields = {fold(name) for record in records for name in record.fields}
        self.members = {fold(name) for record in records for name in cells.members_in(game, record)}

    def run(self) -> tuple[str, FirstRows]:
        """The ruleset's text, and its first rows. One cause gives one problem."""
        try:
            if self.request.name:
                declared_name(scalar(self.request.name), problems := Problems())
                problems.raise_errors()
            return self._tables_or_list(*self._read())
        except RulesError as error:
            causes = _by_cause(error.problems)[:_MOST_PROBLEMS]
            raise RulesError(_with_those_like_it(first, others) for first, *others in causes) from None

    def _read(self) -> Contents:
        loader, grids, drafts = Loader(self.request.texts), list[CellGrid](), list[TableDraft]()
        for file in self.request.files:
            found, ready = read_file(str(file), loader.read(Path(file), None), self.request, self.notes)
            grids += [part for grid in found if grid.lines for part in split_side_by_side(grid)]
            drafts += ready
        if narrow := [grid for grid in grids if grid.width == 1]:
            self.notes.append(f"left out, as there is only one column: {_labels(narrow)}")
        return [grid for grid in grids if grid.width > 1], drafts

    def _tables_or_list(self, grids: list[CellGrid], drafts: list[TableDraft]) -> tuple[str, FirstRows]:
        request, notes = self.request, self.notes
        is_settled = request.is_for_a_list and len(grids) == 1
        keyed = [[] if is_settled else drafts_in(grid, request, self.fields) for grid in grids]
        lists = [grid for grid, found in zip(grids, keyed, strict=True) if not found]
        if not request.is_for_a_list and not any(fold(request.pick or "") == fold(grid.title) != "" for grid in lists):
            drafts += rejoined(draft for found in keyed for draft in found)
        if drafts:
            if lists:
                hint = "import one with --catalog NAME --pick TITLE"
                notes.append(f"left out, as they are not keyed by rolls: {_labels(lists)}; {hint}")
            return self._tables(drafts)
        if not grids:
            hint = "it needs two columns or more: rolls or names, and then results"
            raise self.place.error("import", "no table was found", hint)
        if len(lists) == 1 < len(grids) and not request.pick:
            notes.append(f"left out, as they are keyed by rolls: {_labels([one for one in grids if one not in lists])}")
            return self._sound_rows(lists[0])
        return self._sound_rows(grids[self._picked([one.title for one in grids], just_one=True)[0]])

    def _picked(self, titles: list[str], *, just_one: bool) -> list[int]:
        pick, found = self.request.pick, list(range(len(titles)))
        choices = "; ".join(f"{number} {shortened(title, 40)}".strip() for number, title in enumerate(titles[:60], 1))
        if pick:
            exact = [at for at in found if fold(pick) == fold(titles[at])]
            partly = [at for at in found if fold(pick) in fold(titles[at])]
            found = [at for at in found if pick == str(at + 1)] or exact or partly
        if not found or (len(found) > 1 and (just_one or pick)):
            message = f"`{pick}` is not one table of this file" if pick else f"this file has {len(titles)} tables"
            raise self.place.error("import", message, f"choose one with --pick, by number or title: {choices}")
        return found

    def _sound_rows(self, grid: CellGrid) -> tuple[str, FirstRows]:
        """A list. With `skip_bad`, it is tried again without the rows that a fault points to."""
        grid = with_header(grid, self.fields, self.request.header, self.notes)
        for _ in range(_MOST_TRIES if self.request.skip_bad else 0):
            count = len(self.notes)
            try:
                return self._list(grid)
            except RulesError as error:
                del self.notes[count:]
                # Records may share a line, but then each has one column for all its cells.
                why = {(one.line, one.column * grid.is_records): one for one in reversed(error.problems)}
                faults = [why.get((line.number, line.place().column * grid.is_records)) for line in grid.lines[1:]]
                if all(faults) or not any(faults):
                    raise
                for first, *others in _by_cause(list(filter(None, faults))):
                    lines, where = numbered(one.line for one in (first, *others)), f"on line {first.line} "
                    self.notes.append(f"left out: {lines}, since {where * bool(others)}{first.message}")
                sound = [line for line, fault in zip(grid.lines[1:], faults, strict=True) if not fault]
                grid = grid._replace(lines=[grid.lines[0], *sound])
        return self._list(grid)

    def _list(self, grid: CellGrid) -> tuple[str, FirstRows]:
        listing = Listing(grid, self.fields, self.members, self.request, self.notes)
        found = ListEntries(best_fit(listing, self.game, self.request), self.game, self.request)
        names, section = list(found.entries), found.section
        group = None if found.is_catalog else self._group_name(names)
        head = self._ruleset(cells.with_values({}, found.above | {section: _first(found.entries, 1)}))
        batches = ({name: found.entries[name] for name in names[at : at + _PART]} for at in range(1, len(names), _PART))
        parts = [textwrap.indent(to_yaml(batch), "  " * len(section)) for batch in batches]
        tail, short_tail = ("\n" + to_yaml({"groups": {group: some}}) if group else "" for some in (names, names[:1]))
        text = "".join([head, *parts, tail])
        # Checking takes far more memory than the text, so a long list is checked whole only if a part of it fails.
        if len(parts) < 2 or self._fails_as_yaml(text) or any(self._errors(head + part + short_tail) for part in parts):
            self._check(text, found.place_of)
        if group:
            self.notes.append(f"the group `{group}` has them all")
        return text, {found.record.name if found.is_catalog else "characters": _first(found.entries)}

    def _group_name(self, names: list[str]) -> str | None:
        """A sheet that only edits the game's own characters needs no group."""
        if self.request.name or all(map(self.game.characters.declared, names)):
            return self.request.name
        return name_from(self.request.stem, "group", [*self.game.characters, *self.game.groups, *names])

    def _tables(self, drafts: list[TableDraft]) -> tuple[str, FirstRows]:
        """Those that are picked, and all that they link to."""
        request, titles = self.request, dict(zip(drafts, _titles(drafts), strict=True))
        find_links(drafts)
        if not request.pick and len(_reached(drafts[:1])) == len(drafts):
            picked = drafts[:1]
        else:
            picked = [drafts[at] for at in self._picked([*titles.values()], just_one=bool(request.name))]
        tables: dict[TableDraft | None, RangeTable] = {}
        names, faults = list[str](), dict[str, RulesError]()
        for draft in _reached(picked):
            title = "" if re.fullmatch(r"(?i)sheet ?\d*", titles[draft]) else titles[draft]
            name = (draft is picked[0] and request.name) or name_from(title or request.stem, "table", names)
            names.append(name)
            if self.game.tables.find(name):
                message = f"`{self.game.name}` already has a table `{name}`"
                raise argument_place(name).error("duplicate", message, "give another name with --as")
            try:
                tables[draft] = RangeTable(name, draft, request.roll if draft in picked else None, request.overlap)
            except RulesError as error:
                faults[name] = error
        if faults and not (request.skip_bad and tables):
            rest = f"\nto bring in the other {len(tables)} of the {len(names)} tables, add --skip-bad" if tables else ""
            first, *others = (problem for error in faults.values() for problem in error.problems)
            raise RulesError([replace(first, hint=first.hint + rest), *others])
        for table in tables.values():
            table.link_to(tables)
            self.notes += [f"table `{table.name}`", *(f"  {note}" for note in table.draft.notes)]
        for name, first in ((name, error.problems[0]) for name, error in faults.items()):
            self.notes.append(f"left out: table `{name}`, since on line {first.line} {first.message}")
        sections = {table.name: table.as_section() for table in tables.values()}
        self._check(text := self._ruleset({"tables": sections}), lambda path: None)
        return text, {name: _first(section["rows"]) for name, section in sections.items()}

    def _ruleset(self, sections: dict[str, Any]) -> str:
        extends = {"extends": name_from_file(Path(self.out), self.request.extends)} if self.request.extends else {}
        return to_ruleset({"format": 1, **extends, "name": spoken(self.request.stem), **sections})

    def _fails_as_yaml(self, text: str) -> bool:
        refuse_oversized(len(text.encode()), Path(self.out), self.place)
        read_tree(Source(self.out, text), problems := Problems())
        return problems.errors > 0

    def _errors(self, text: str) -> list[Problem]:
        gc.collect()  # a checked ruleset is full of cycles, and the last one is no longer needed
        loaded = read_ruleset(self.out, Loader({**self.request.texts, self.out: text}), lint=True)
        return [one for one in every_problem(loaded, bounds=False) if one.severity == "error"]

    def _check(self, text: str, place_of: Callable[[cells.Path], Place | None]) -> None:
        """Raises with the ruleset's problems, each moved to the cell that it came from."""
        errors, out = self._errors(text), self.out
        if not errors:
            return
        places: dict[int, Place] = {}

        def visit(node: Node, path: cells.Path, place: Place) -> None:
            for name, (key, value) in node.pairs.items() if isinstance(node, Mapping) else ():
                places[key.line] = place_of((*path, name)) or place
                visit(value, (*path, name), places[key.line])

        visit(read_tree(Source(out, text), Problems()), (), self.place)
        for at, error in enumerate(errors):
            line = next((line for line in range(error.line, 0, -1) if line in places), None)
            skip = "\nor leave out the column or the row with --skip, or each such row with --skip-bad"
            hint = error.hint + (skip if error.code in ("type", "missing") else "")
            errors[at] = places[line].problem(error.code, error.message, hint) if line and error.file == out else error
        raise RulesError(errors)
