"""Tables: their rows, and the gaps and overlaps between them."""

import itertools
from dataclasses import replace

from rulecast.base.names import fold, listed, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.fields import Fields
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import assumption
from rulecast.language.check.ranges.intervals import Interval
from rulecast.language.model import types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.program import Row, Table
from rulecast.language.model.values import Mark, Record
from rulecast.source.commas import rejoined
from rulecast.source.merge import expand_row
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, unwrapped
from rulecast.source.quoting import with_quoted
from rulecast.source.ranges import BadRange, Span, Spans, read_ranges


def declare_table(table: Table, node: Mapping, fields: Fields) -> None:
    problems = fields.problems
    columns, unreadable = fields.declare(node.get("columns"))
    complete(table.columns, fields=columns, incomplete=unreadable or node.incomplete)
    incomplete = node.incomplete or not isinstance(node.get("rows"), Mapping) or node.mapping("rows").incomplete
    for key in ("columns", "rows"):
        if not node.mapping(key).pairs and not node.incomplete and not isinstance(node.get(key), Broken):
            hint = "add `columns: {result: text}`" if key == "columns" else "add `rows`, such as `1-3: Miss`"
            problems.error(table.place, "missing", f"the table `{table.name}` has no {key}", hint)
            complete(table.columns, incomplete=(incomplete := True))
    if isinstance(by := node.get("by"), Scalar):
        keys = fields.type_of(by, node.mapping(""))
        if isinstance(keys, t.Choice | t.Catalog):
            complete(table, by=keys)
        elif keys is not t.UNKNOWN:
            hint = "name a choice or a catalog; rows that are ranges of numbers need no `by`"
            problems.error(by.place, "type", f"a table's rows cannot go by `{keys}`", hint)
        if table.by and "roll" in node:
            message = f"the rows of `{table.name}` go by `{keys}`, so it has no `roll`"
            problems.error(node.key("roll").place, "structure", message, "remove `roll` or `by`")
    incomplete |= "by" in node and table.by is None
    across = node.get("across")
    if isinstance(across, Scalar):
        choice = fields.type_of(across, node.mapping(""))
        if isinstance(choice, t.Choice):
            complete(table, across=choice)
        elif choice is not t.UNKNOWN:
            hint = "name a choice from `types`, or list ranges such as `[1-2, 3-4, 5+]`"
            problems.error(across.place, "type", f"`{choice}` cannot be a table's second axis", hint)
    elif isinstance(across, Sequence):
        labels = [item for item in across.items if isinstance(item, Scalar)]
        headings = _ranges(labels, problems)
        if len(labels) == len(across.items) and None not in headings:
            complete(table, across=(ranges := tuple(spans for spans in headings if spans)))
            check_coverage(list(zip(ranges, labels, strict=True)), None, problems, "heading")
    complete(table, incomplete=incomplete or (across is not None and table.across is None))


def _ranges(keys: list[Scalar], problems: Problems) -> list[Spans | None]:
    read = read_ranges([key.text for key in keys])
    for key, spans in zip(keys, read, strict=True):
        if isinstance(spans, BadRange):
            problems.error(key.place, spans.code, spans.message, spans.hint)
    return [None if isinstance(spans, BadRange) else spans for spans in read]


def _positions(table: Table, by: t.Choice | t.Catalog, rows: Mapping, problems: Problems) -> list[Spans | None]:
    """Each member has a row, which covers the member's position."""
    positions = {fold(name): (Span(at, at),) for at, name in enumerate(by.members, 1)}
    missing = [name for name in by.members if fold(name) not in rows]
    unknown = [key for key, _ in rows if fold(key.text) not in positions]
    for key in () if by.incomplete else unknown:
        hint = suggest(key.text, missing or by.members)
        problems.error(key.place, "unknown-name", f"there is no `{shortened(key.text)}` in `{by}`", hint)
    if missing and not unknown and not table.incomplete:
        hint = f"add `{missing[0]}: ...` under its `rows`"
        problems.error(table.place, "gap", f"the table `{table.name}` has no row for {listed(missing)}", hint)
    return [positions.get(name) for name in rows.pairs]


def read_rows(table: Table, node: Mapping, literals: Literals) -> None:
    rows, by, found = node.mapping("rows"), table.by, []
    if ("across" in node and table.across is None) or ("by" in node and by is None):
        return
    problems = literals.problems
    ranges = _positions(table, by, rows, problems) if by else _ranges([key for key, _ in rows], problems)
    for spans, (folded, (key, row)) in zip(ranges, rows.pairs.items(), strict=True):
        subject = f"{table.name}[{key.text}]"
        cells = [row] if table.across is None else _cells(table, row, literals.problems)
        records = tuple(_cell(table, cell, node.mapping("columns"), subject, key, literals) for cell in cells)
        marks = assumption(row, subject) + (() if folded in node.changed else table.notes.marks)
        if key.source.is_house_rule:
            marks += (Mark("house rule", subject, "", key.source.name, key.line),)
        if spans:
            found.append(Row(spans, records, marks, key, (by and by.members.declared(key.text)) or ""))
    complete(table, rows=tuple(found), incomplete=table.incomplete or None in ranges)


def _cells(table: Table, row: Node, problems: Problems) -> list[Node]:
    headings = len(table.headings)
    inner = unwrapped(row)
    cells = rejoined(inner.items, problems) if isinstance(inner, Sequence) else [row]
    if (len(cells) != headings or not isinstance(inner, Sequence)) and not isinstance(inner, Broken):
        message = f"this row needs a list of {headings} cells, one for each heading"
        problems.error(row.place, "structure", message, f"write `[{', '.join(['...'] * min(headings, 12))}]`")
        return []
    return cells


def _cell(table: Table, node: Node, columns: Mapping, subject: str, at: Node, literals: Literals) -> Record:
    if isinstance(node, Sequence):
        node = Sequence(node.source, node.line, node.column, rejoined(node.items, literals.problems))
    cell = expand_row(node, columns)
    if isinstance(cell, Mapping):
        record = literals.record(table.columns, cell, subject, at)
        # The row says which file it came from, once for all its values.
        guesses = {name: tuple(one for one in marks if one.kind == "assumed") for name, marks in record.marks.items()}
        return replace(record, values=dict(record.values), marks=guesses)
    if isinstance(cell, Sequence) and not table.columns.incomplete:
        extra = len(cell.items) - len(table.columns.fields)
        hint = f"the columns are {listed(table.columns.fields)}"
        types = [field.type for field in table.columns.fields.values()]
        start = next(
            (at for at, type in enumerate(types) if t.required(type) is t.TEXT or t.is_rule(type, "template")), 0
        )
        first, last = cell.items[start], cell.items[start + extra]
        if isinstance(first, Scalar) and isinstance(last, Scalar) and first.line == last.line:
            hint += f"; text that holds a comma goes in quotes:\n  {with_quoted(first, last).strip()}"
        literals.problems.error(
            cell.place, "structure", f"this row has {extra} more values than there are columns", hint
        )
    return Record(type=table.columns)


def has_holes(table: Table) -> bool:
    spans = sorted(span for row in table.rows for span in row.spans)
    return any(high.low > low.high + 1 for low, high in itertools.pairwise(spans))


def check_coverage(
    keys: list[tuple[Spans, Scalar]],
    rolled: Interval | None,
    problems: Problems,
    what: str = "row",
    *,
    gaps: bool = True,
) -> None:
    """Report gaps and overlaps, each at the higher row. What `rolled` cannot produce is no gap."""
    reached: tuple[Span, Scalar] | None = None
    for span, key in sorted(((span, key) for spans, key in keys for span in spans), key=lambda pair: pair[0]):
        if reached:
            below, other = reached
            between = Span(below.high + 1, span.low - 1)
            where = f"line {other.line}" if other.source is key.source else f"{other.source.name}:{other.line}"
            if span.low <= below.high:
                both = Span(span.low, min(span.high, below.high))
                hint = "change one of them"
                if other.source is not key.source:
                    hint = f"a house rule replaces a {what} by giving the same range; to split one, `remove` it first"
                message = f"`{shortened(key.text)}` and `{shortened(other.text)}` ({where}) both cover {both}"
                problems.error(key.place, "overlap", message, hint)
            elif gaps and between.low <= between.high and (rolled is None or rolled.meets(between)):
                hint = f"add a {what} for `{between}`, or widen `{shortened(other.text)}` ({where})"
                problems.error(key.place, "gap", f"no {what} covers {between}", hint)
        if reached is None or span.high > reached[0].high:
            reached = (span, key)
