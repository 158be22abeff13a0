"""Drafts as a ruleset's tables: their rows joined, their columns typed, and their links rolling on one another."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from rulecast.base import limits
from rulecast.base.names import fold, listed
from rulecast.base.problems import Problems
from rulecast.exchange.cell_text import TableLink, name_from, spans_of
from rulecast.exchange.numbers import column_type, plain_numbers, tidied
from rulecast.exchange.tables.dice import settle_roll
from rulecast.exchange.tables.drafts import TableDraft
from rulecast.source.nodes import NONE_WORDS, Quoted
from rulecast.source.ranges import BadRange, Span, Spans, read_ranges, spell

_DEEPEST_LINK = limits.CALL_DEPTH // 3


def find_links(drafts: list[TableDraft]) -> None:
    known = {fold(name): draft for draft in drafts for name in (draft.title, draft.id) if name}
    for draft in drafts:
        for span in (span for row in draft.rows for cell in row.cells for span in spans_of(cell)):
            if isinstance(span, TableLink):
                draft.links[span] = known.get(fold(span.target)) or known.get(fold(span.words))


class RangeTable:
    """`roll` and `overlap` are as the user gave them. Raises RulesError."""

    def __init__(self, name: str, draft: TableDraft, roll: str | None, overlap: str | None) -> None:
        if draft.fault:
            raise draft.fault
        self.name, self.draft = name, draft
        self._look_ups: dict[str | TableLink, str] = {}  # the template that rolls each
        self._is_linked, self._height = False, _DEEPEST_LINK  # until it is known how far its links lead
        self._columns: dict[str, list[str]] = {}
        for at, heading in enumerate(draft.headings):
            column = "result" if len(draft.headings) == 1 else name_from(heading, "result", self._columns)
            self._columns[column] = [row.cells[at] for row in draft.rows]
        places = [row.place for row in draft.rows]
        plain_numbers([(f"column {at}", one) for at, one in enumerate(self._columns.values(), 2)], places, draft.notes)
        self._rows = _rows_by_roll(draft, overlap)
        self.roll = settle_roll(draft, {spans: places[members[0]] for spans, members in self._rows.items()}, roll)
        self._types = {name: column_type(self._joined(cells)) for name, cells in self._columns.items()}
        columns = ", ".join(f"{name} ({type})" for name, type in self._types.items())
        draft.notes.append(f"{len(self._rows)} rows; columns: {columns}")

    def _joined(self, cells: list[str]) -> list[str]:
        """A column, with the cells of the rows that share a roll made one."""
        joined = []
        for members in self._rows.values():
            text = "; ".join(dict.fromkeys(cells[at] for at in members if cells[at]))
            joined.append(text.replace(".; ", ". ") if len(members) > 1 else text)
        return joined

    def link_to(self, tables: "dict[TableDraft | None, RangeTable]", depth: int = 0) -> None:
        """Settle which of its links roll on these. One that would go round in a circle stays words."""
        if self._is_linked or depth > _DEEPEST_LINK:
            return
        self._is_linked, height, only_named = True, 0, defaultdict(list)
        for link, draft in self.draft.links.items():
            if (target := tables.get(draft)) is None:
                only_named["it is no table of this import"].append(link.words)
                continue
            target.link_to(tables, depth + 1)
            if target.roll is None or len(target._columns) != 1:
                only_named["it has no roll, or several columns"].append(link.words)
            elif target._height >= _DEEPEST_LINK:
                only_named["it would go round in a circle, or too deep"].append(link.words)
            else:
                self._look_ups[link] = f"{{{target.name}[{target.roll}].result}}"
                height = max(height, target._height + 1)
        self._height = height
        if self._look_ups:
            self.draft.notes.append(f"{len(set(self._look_ups.values()))} links roll on other tables")
        self.draft.notes += [f"only named, as {why}: {listed(words)}" for why, words in only_named.items()]

    def _template(self, span: str | TableLink) -> str:
        words = span.words if isinstance(span, TableLink) else span
        return self._look_ups.get(span) or words.replace("{", "{{").replace("}", "}}")

    def as_section(self) -> dict[str, Any]:
        types, columns = dict(self._types), []
        for name, cells in self._columns.items():
            if any(span in self._look_ups for cell in cells for span in spans_of(cell)):
                templates = self._joined(["".join(map(self._template, spans_of(cell))) for cell in cells])
                types[name] = "template or none" if "" in templates else "template"
                columns.append([template or "none" for template in templates])
            else:
                columns.append([_written(cell, types[name]) for cell in self._joined(cells)])
        rows = zip(self._rows, *columns, strict=True)
        about = self.draft.about or (self.draft.die and not self.roll and f"Roll {self.draft.die}, with modifiers.")
        head = {key: value for key, value in {"about": about, "roll": self.roll}.items() if value}
        by_key = {spell(spans): cells[0] if len(cells) == 1 else cells for spans, *cells in rows}
        return head | {"columns": types, "rows": by_key}


def _written(cell: str, type: str) -> str:
    text = tidied(cell, type)
    return "none" if text is None else Quoted(text) if text.lower() in NONE_WORDS else text


def _rows_by_roll(draft: TableDraft, overlap: str | None) -> dict[Spans, tuple[int, ...]]:
    """In rising order, each set of rolls with the rows that count for it."""
    problems, starts, ends = Problems(), defaultdict(set), defaultdict(set)
    for at, spans in enumerate(read_ranges([row.key for row in draft.rows])):
        if isinstance(spans, BadRange):
            problems.error(draft.rows[at].place, spans.code, spans.message, spans.hint)
            continue
        for span in spans:
            starts[span.low].add(at)
            ends[span.high + 1].add(at)
    problems.raise_errors()
    pieces: dict[tuple[int, ...], list[Span]] = {}
    active: set[int] = set()
    for low, after in pairwise(sorted({*starts, *ends})):
        active = (active - ends[low]) | starts[low]
        if len(active) > 100:
            place = draft.rows[max(active)].place
            raise place.error("import", f"over 100 rows share the roll {low}", "check that this column holds rolls")
        if active:
            parts = pieces.setdefault(_sharing(draft, tuple(sorted(active)), Span(low, after - 1), overlap), [])
            parts.append(Span(parts.pop().low if parts and parts[-1].high + 1 == low else low, after - 1))
    rows = {tuple(parts): members for members, parts in pieces.items()}
    draft.notes += [f"joined {len(some)} rows that share {spell(spans)}" for spans, some in rows.items() if some[1:]]
    return rows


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
