"""Rows keyed by rolls, as a ruleset's table."""

import itertools
from typing import Any, NamedTuple

from rulecast.base.problems import Place, Problems
from rulecast.exchange.columns import column_type, name_from, tidied
from rulecast.exchange.drafts import TableDraft
from rulecast.exchange.grids import LINK, unlinked
from rulecast.exchange.numbers import plain_numbers
from rulecast.exchange.rolls import settle_roll
from rulecast.source.nodes import NONE_WORDS, Quoted
from rulecast.source.ranges import BadRange, Span, Spans, read_ranges, spell


def _sharing(draft: TableDraft, members: tuple[int, ...], rolls: Span, overlap: str | None) -> tuple[int, ...]:
    """Which of the rows that cover the same rolls count. In Foundry all do, and so do rows under one key."""
    rows = [draft.rows[at] for at in members]
    is_one_row = len({row.key for row in rows}) == 1 and members[-1] - members[0] < len(members)
    if is_one_row or overlap == "both" or (draft.is_foundry and not overlap):
        return members
    if overlap is None:
        message = f"`{rows[-1].key}` and `{rows[0].key}` (line {rows[0].place.line}) both cover {rolls}"
        hint = "mend one, or say which counts with --overlap first, last or both"
        raise rows[-1].place.error("overlap", message, hint)
    return members[:1] if overlap == "first" else members[-1:]


def _joined_rows(draft: TableDraft, overlap: str | None, notes: list[str]) -> list[tuple[Spans, list[str], Place]]:
    """In rising order, with the rows that share a roll made one."""
    problems, keyed = Problems(), []
    for row, spans in zip(draft.rows, read_ranges([row.key for row in draft.rows]), strict=True):
        if isinstance(spans, BadRange):
            problems.error(row.place, spans.code, spans.message, spans.hint)
        else:
            keyed.append((spans, row))
    problems.raise_errors()
    starts: dict[float, list[int]] = {}
    ends: dict[float, list[int]] = {}
    for at, (spans, _) in enumerate(keyed):
        for span in spans:
            starts.setdefault(span.low, []).append(at)
            ends.setdefault(span.high + 1, []).append(at)
    pieces: dict[tuple[int, ...], list[Span]] = {}
    edges, active = sorted({*starts, *ends}), set[int]()
    for low, after in itertools.pairwise(edges):
        active = (active - set(ends.get(low, ()))) | set(starts.get(low, ()))
        if len(active) > 100:
            place = keyed[max(active)][1].place
            raise place.error("import", f"over 100 rows share the roll {low}", "check that this column holds rolls")
        if active:
            parts = pieces.setdefault(_sharing(draft, tuple(sorted(active)), Span(low, after - 1), overlap), [])
            parts.append(Span(parts.pop().low if parts and parts[-1].high + 1 == low else low, after - 1))
    joined = []
    for members, parts in pieces.items():
        rows = [draft.rows[at] for at in members]
        cells = [
            "; ".join(dict.fromkeys(filter(None, column))).replace(".; ", ". " if len(rows) > 1 else ".; ")
            for column in zip(*(row.cells for row in rows), strict=True)
        ]
        joined.append((tuple(parts), cells, rows[0].place))
        notes += [f"joined {len(rows)} rows that share {spell(tuple(parts))}"] if len(rows) > 1 else []
    return joined


class RangeTable(NamedTuple):
    """A table with its rolls settled. Its cells may still hold links."""

    about: str
    roll: str | None
    columns: dict[str, str]  # and their types
    rows: dict[str, list[str]]


def range_table(draft: TableDraft, roll: str | None, overlap: str | None, notes: list[str]) -> RangeTable:
    if draft.fault:
        raise draft.fault
    notes += draft.notes
    by_column = {f"column {at + 2}": [row.cells[at] for row in draft.rows] for at in range(len(draft.headings))}
    plain_numbers(list(by_column.items()), [row.place for row in draft.rows], notes)
    tidy = [row._replace(cells=[cells[at] for cells in by_column.values()]) for at, row in enumerate(draft.rows)]
    rows = _joined_rows(draft._replace(rows=tidy), overlap, notes)
    die = settle_roll(draft, [(spans, place) for spans, _, place in rows], roll, notes)
    columns: dict[str, str] = {}
    for at, heading in enumerate(draft.headings):
        name = "result" if len(draft.headings) == 1 else name_from(heading, "result", columns)
        columns[name] = column_type([cells[at] for _, cells, _ in rows])
    notes.append(f"{len(rows)} rows; columns: " + ", ".join(f"{name} ({type})" for name, type in columns.items()))
    about = draft.about or (f"Roll {draft.die}, with modifiers." if draft.die and not die else "")
    return RangeTable(about, die, columns, {spell(spans): cells for spans, cells, _ in rows})


def _written(cell: str, type: str, look_ups: dict[str, str]) -> str:
    if type.startswith("template"):
        cell = cell.replace("{", "{{").replace("}", "}}")
        return LINK.sub(lambda link: look_ups.get(link[1], link[2]), cell) or "none"
    text = tidied(unlinked(cell), type)
    return "none" if text is None else Quoted(text) if text.lower() in NONE_WORDS else text


def as_section(table: RangeTable, look_ups: dict[str, str]) -> dict[str, Any]:
    """`look_ups` has, for each link that is to be rolled, the template that rolls it."""
    columns = dict(table.columns)
    for at, name in enumerate(columns):
        if any(link[1] in look_ups for cells in table.rows.values() for link in LINK.finditer(cells[at])):
            columns[name] = columns[name].replace("text", "template")
    rows = {
        key: [_written(*pair, look_ups) for pair in zip(cells, columns.values(), strict=True)]
        for key, cells in table.rows.items()
    }
    head = {key: value for key, value in {"about": table.about, "roll": table.roll}.items() if value}
    bare = {key: cells[0] if len(cells) == 1 else cells for key, cells in rows.items()}
    return head | {"columns": columns, "rows": bare}
