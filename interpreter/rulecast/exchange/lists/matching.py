"""Where in a game a list goes, and which of its columns fills which field."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulecast.base.names import NOTE_KEYS, closest, fold, suggest
from rulecast.base.problems import argument_place
from rulecast.exchange.cell_text import has_dice, is_blank, is_figure, name_from, words_of
from rulecast.exchange.cells import Path, follow, members_in, paths_in
from rulecast.exchange.grids import two_readings
from rulecast.exchange.lists.listing import ListColumn, Listing
from rulecast.exchange.request import ImportRequest
from rulecast.language.model import types as t
from rulecast.language.model.program import FormulaRule, Program
from rulecast.language.model.uses import fields_read
from rulecast.language.model.values import MISSING


class MatchedColumn(NamedTuple):
    """A field's type, and the column that fills it."""

    column: ListColumn
    type: t.Type


def ranked_catalogs(program: Program) -> list[t.Catalog]:
    """Weapons first: what the rules read from whoever acts, before what they read from others, such as armour."""
    actors, targets, inputs = set[t.Type](), set[t.Type](), set[t.Type]()
    for action in program.actions.values():
        read = fields_read(action)
        people = [field.key for field in action.characters]
        inputs |= {t.innermost(field.type) for field in action.inputs.values()}
        for who in people if people[1:] else ():
            (actors if who == people[0] else targets).update(t.innermost(field.type) for field in read[who])

    def rank(catalog: t.Catalog) -> tuple[int, ...]:
        has_rules = any(t.is_rule(type, "formula") for type in paths_in(catalog).values())
        is_carried, is_no_defence = catalog in actors - inputs, catalog not in targets
        return catalog in actors | inputs, has_rules + is_carried + is_no_defence, is_carried, is_no_defence

    return sorted(program.catalogs.values(), key=rank, reverse=True)


def headed_by(record: t.RecordType, column: ListColumn) -> tuple[Path, t.Type] | None:
    """The field that its heading names. A unit in brackets is no part of that."""
    bare = re.sub(r" ?\([^()]*\)$", "", column.heading)
    return follow(record, column.heading) or follow(record, "_".join(words_of(bare)))


def look_like_type(texts: Iterable[str], type: t.Type) -> bool:
    """Whether most of these cells look like values of this type."""
    filled = [text for text in texts if not is_blank(text)]
    test = has_dice if t.is_rule(type, "formula") else is_figure if t.is_numeric(t.required(type)) else bool
    return 2 * sum(map(test, filled)) > len(filled)


def _is_called(record: t.RecordType, path: Path, type: t.Type, column: ListColumn) -> bool:
    """Whether a heading is the game's own words for a field. For dice that must be given, fewer or more will do."""
    field, heading = record.fields[path[0]], set(words_of(column.heading))
    own = set(words_of(" ".join(path[-2:])))
    others = [set(words_of(text)) for text in (field.notes.label, field.notes.about) if text and not path[1:]]
    if heading == own or heading in others:
        return True
    is_described = bool(heading) and field.default is MISSING and any(heading < words for words in others)
    return t.is_rule(type, "formula") and (own < heading or (is_described and look_like_type(column.cells, type)))


class ColumnMapping:
    """The column that fills each field of a catalog or the sheet: as given, by its name, or by the game's words."""

    def __init__(self, listing: Listing, record: t.RecordType, request: ImportRequest) -> None:
        self.listing, self.record = listing, record
        self.filled: dict[Path, MatchedColumn] = {}
        for dotted, heading in request.maps.items():
            if dotted != "name" and (found := follow(record, dotted)):
                self.filled[found[0]] = MatchedColumn(listing.named(heading), found[1])
        for dotted, value in request.sets.items():
            if found := follow(record, dotted):
                self.filled[found[0]] = MatchedColumn(
                    column := ListColumn("--set", listing.key, listing.lines), found[1]
                )
                column.cells = [value] * len(listing.lines)
        for column in self.unused():
            if found := headed_by(record, column):
                self.filled.setdefault(found[0], MatchedColumn(column, found[1]))
        for path, type in sorted(paths_in(record).items(), key=lambda pair: -len(words_of(" ".join(pair[0])))):
            if len(near := [one for one in self.unused() if _is_called(record, path, type, one)]) == 1:
                self.filled.setdefault(path, MatchedColumn(near[0], type))

    def unused(self) -> list[ListColumn]:
        used = {one.column for one in self.filled.values()}
        return [column for column in self.listing.columns if column not in used]

    def lacking(self) -> list[str]:
        """The fields that must be given, and that no column fills."""
        bare = (one for one in self.record.fields.values() if one.default is MISSING and not (one.start or one.derived))
        return [one.name for one in bare if all(path[0] != one.name for path in self.filled)]

    def likely_maps(self) -> Iterator[tuple[str, str]]:
        """For fields that no column fills, an option for each column that is named much alike and has such values."""
        columns = self.unused()
        for path, type in paths_in(self.record).items():
            if path in self.filled or ceiling_of(self.record, path):
                continue
            words, dotted = words_of(" ".join(path[-2:])), ".".join(path)
            alike = [one for one in columns if _is_alike(words, words_of(one.heading))]
            if t.is_rule(type, "formula") and self.record.fields[path[0]].default is MISSING:
                alike = alike or columns
            else:  # what only a few records hold, deep inside, is something else
                alike = [one for one in alike if "." not in one.heading or 2 * one.cells.count("") < len(one.cells)]
            for column in [one for one in alike if look_like_type(one.cells, type)][:2]:
                yield path[0], f"--map {shlex.quote(dotted)}={shlex.quote(column.heading)}"

    def score(self, game: Program) -> tuple[int, int, bool]:
        """Rows that name the game's own entries settle a tie."""
        given, likely = {path[0] for path in self.filled} - NOTE_KEYS, dict(self.likely_maps())
        return len({*given, *likely}), len(given), any(map(members_in(game, self.record).declared, self.listing.names))


def ceiling_of(record: t.RecordType, path: Path) -> Path | None:
    """The field that is this one's `max`, as `max_hp` may be for `hp`."""
    high = record.fields[path[0]].high if path[0] in record.fields else None
    found = follow(record, high.text) if isinstance(high, FormulaRule) else None
    return found[0] if found else None


def _is_alike(ours: list[str], theirs: list[str]) -> bool:
    initials = ["".join(word[0] for word in words) for words in (ours, theirs)]
    is_short = (len(ours) > 1 and [initials[0]] == theirs) or (len(theirs) > 1 and initials[1] in ours)
    is_start = len(ours) == len(theirs) == 1 and (theirs[0].startswith(ours[0]) or ours[0].startswith(theirs[0]))
    is_slip = closest("_".join(theirs), ["_".join(ours)]) is not None and len(ours) == len(theirs)
    is_part = ours in (theirs[: len(ours)], theirs[-len(ours) :]) or ours[-1:] == theirs[:1]
    return is_short or is_start or is_slip or is_part


def best_fit(listing: Listing, game: Program, request: ImportRequest) -> ColumnMapping:
    """With the catalog that was named, or else wherever the columns fit best. The sheet stands for the characters."""
    name = request.catalog or request.name
    if known := game.catalogs.find(name or ""):
        return ColumnMapping(listing, known, request)
    if fold(request.catalog or "") == "characters":
        return ColumnMapping(listing, game.sheet, request)
    if request.catalog and request.extends and not request.name:
        hint = suggest(request.catalog, [*game.catalogs, "characters"])
        raise argument_place(request.catalog).error("unknown-name", f"there is no catalog `{name}`", hint)
    fits = [ColumnMapping(listing, record, request) for record in (*ranked_catalogs(game), game.sheet)]
    scores = {fit: fit.score(game) for fit in fits}
    best, *rivals = (fit for fit in fits if scores[fit] == max(scores.values()))
    is_sheet = best.record is game.sheet and len(best.filled) > min(2, len(listing.columns) / 2)
    if request.catalog or (request.name and not is_sheet) or not (best.filled or game.catalogs):
        return ColumnMapping(listing, t.Catalog(name or name_from(request.stem, "catalog")), request)
    options = [f"--catalog {'characters' if one is fits[-1] else one.record.name}" for one in (best, *rivals)]
    if rivals and (best is not fits[0] or best.lacking()):
        raise two_readings(listing.header, 0, "these columns do not show which part of the game they are for", options)
    listing.notes += [f"the columns fit `{best.record}`, and would fit as well with {one}" for one in options[1:]]
    return best
