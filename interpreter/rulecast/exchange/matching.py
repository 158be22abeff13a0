"""Where in a game a list goes, and which of its columns fills which field."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rulecast.base.names import NOTE_KEYS, closest, fold
from rulecast.exchange import cells
from rulecast.exchange.cells import Path
from rulecast.exchange.columns import has_dice, is_blank, is_figure, words_of
from rulecast.exchange.lists import ListColumn, Listing
from rulecast.exchange.request import ImportRequest
from rulecast.language.model import types as t
from rulecast.language.model.program import FormulaRule, Program
from rulecast.language.model.uses import fields_read
from rulecast.language.model.values import MISSING

Matched = dict[Path, "Filled"]  # by the path of the field


class Filled(NamedTuple):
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


def paths_in(type: t.Type, above: Path = ()) -> dict[Path, t.Type]:
    """Each value that can be given inside one of this type."""
    inner, found = t.required(type), dict[Path, t.Type]()
    keys: Iterable[str] = inner.fields if isinstance(inner, t.RecordType) else ()
    if isinstance(inner, t.MapType) and isinstance(inner.key, t.Choice | t.Catalog):
        keys = list(inner.key.members)[:50]
    for name, below in filter(None, (cells.step(inner, key) for key in keys)):
        path = (*above, name)
        found |= paths_in(below, path) if cells.has_parts(below) and len(above) < 3 else {path: below}
    return found


def follow(record: t.RecordType, dotted: str) -> tuple[Path, t.Type] | None:
    path: list[str] = []
    type: t.Type = record
    for key in dotted.split("."):
        found = cells.step(type, key) if not path or cells.has_parts(type) or fold(key) in NOTE_KEYS else None
        if found is None:
            return None
        path.append(found[0])
        type = found[1]
    return tuple(path), type


def headed_by(record: t.RecordType, column: ListColumn) -> tuple[Path, t.Type] | None:
    """The field that its heading names. A unit in brackets is no part of that."""
    bare = re.sub(r" ?\([^()]*\)$", "", column.heading)
    return follow(record, column.heading) or follow(record, "_".join(words_of(bare)))


def holds(texts: Iterable[str], type: t.Type) -> bool:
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
    return t.is_rule(type, "formula") and (own < heading or (is_described and holds(column.cells, type)))


def unused(listing: Listing, matched: Matched) -> list[ListColumn]:
    used = {one.column for one in matched.values()}
    return [column for column in listing.columns if column not in used]


def match(listing: Listing, record: t.RecordType, request: ImportRequest) -> Matched:
    """Columns by the field that they fill: as given, then by its name, then by the game's words for it."""
    matched: Matched = {}
    for dotted, heading in request.maps.items():
        if dotted != "name" and (found := follow(record, dotted)):
            matched[found[0]] = Filled(listing.named(heading), found[1])
    for dotted, value in request.sets.items():
        if found := follow(record, dotted):
            matched[found[0]] = Filled(column := ListColumn("--set", listing.key, listing.lines), found[1])
            column.cells = [value] * len(listing.lines)
    for column in unused(listing, matched):
        if found := headed_by(record, column):
            matched.setdefault(found[0], Filled(column, found[1]))
    for path, type in sorted(paths_in(record).items(), key=lambda pair: -len(words_of(" ".join(pair[0])))):
        near = [one for one in unused(listing, matched) if path not in matched and _is_called(record, path, type, one)]
        if len(near) == 1:
            matched[path] = Filled(near[0], type)
    return matched


def ceiling_of(record: t.RecordType, path: Path) -> Path | None:
    """The field that is this one's `max`, as `max_hp` may be for `hp`."""
    high = record.fields[path[0]].high if path[0] in record.fields else None
    found = follow(record, high.text) if isinstance(high, FormulaRule) else None
    return found[0] if found else None


def likely_maps(listing: Listing, record: t.RecordType, matched: Matched) -> Iterator[tuple[str, str]]:
    """For fields that no column fills, an option for each column that is named much alike and has the right values."""
    columns = unused(listing, matched)
    for path, type in paths_in(record).items():
        if path in matched or ceiling_of(record, path):
            continue
        words, dotted = words_of(" ".join(path[-2:])), ".".join(path)
        alike = [one for one in columns if _is_alike(words, words_of(one.heading))]
        if t.is_rule(type, "formula") and record.fields[path[0]].default is MISSING:
            alike = alike or columns
        else:  # what only a few records hold, deep inside, is something else
            alike = [one for one in alike if "." not in one.heading or 2 * one.cells.count("") < len(one.cells)]
        for column in [one for one in alike if holds(one.cells, type)][:2]:
            yield path[0], f"--map {shlex.quote(dotted)}={shlex.quote(column.heading)}"


def _is_alike(ours: list[str], theirs: list[str]) -> bool:
    initials = ["".join(word[0] for word in words) for words in (ours, theirs)]
    is_short = (len(ours) > 1 and [initials[0]] == theirs) or (len(theirs) > 1 and initials[1] in ours)
    is_start = len(ours) == len(theirs) == 1 and (theirs[0].startswith(ours[0]) or ours[0].startswith(theirs[0]))
    is_slip = closest("_".join(theirs), ["_".join(ours)]) is not None and len(ours) == len(theirs)
    is_part = ours in (theirs[: len(ours)], theirs[-len(ours) :]) or ours[-1:] == theirs[:1]
    return is_short or is_start or is_slip or is_part


def best_fit(listing: Listing, game: Program, request: ImportRequest) -> list[t.RecordType]:
    """The catalogs, or the sheet, that these columns fit best. Rows that name the game's own entries settle a tie."""

    def fit(record: t.RecordType) -> tuple[int, int, bool]:
        matched = match(listing, record, request)
        given, likely = {path[0] for path in matched} - NOTE_KEYS, dict(likely_maps(listing, record, matched))
        return len({*given, *likely}), len(given), any(map(cells.members_in(game, record).declared, listing.names))

    fits = {record: fit(record) for record in (*ranked_catalogs(game), game.sheet)}
    return [record for record in fits if fits[record] == max(fits.values())]


def lacking(record: t.RecordType, matched: Matched) -> list[str]:
    """The fields that must be given, and that no column fills."""
    needed = (one.name for one in record.fields.values() if one.default is MISSING and not (one.start or one.derived))
    return [name for name in needed if all(path[0] != name for path in matched)]
