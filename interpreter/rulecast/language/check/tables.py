"""Tables: their rows, and the gaps and overlaps between them."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from rulecast.base.names import fold, listed, shortened, suggest
from rulecast.language.check.context import Context, declared_under
from rulecast.language.check.fields import Declarations
from rulecast.language.check.notes import assumption
from rulecast.language.check.ranges.intervals import Interval, of
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.program import Row, Table
from rulecast.language.model.values import Mark, Record
from rulecast.source.commas import rejoined
from rulecast.source.merge import expand_row
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, unwrapped
from rulecast.source.quoting import with_quoted
from rulecast.source.ranges import BadRange, Span, Spans, read_ranges

_NEEDED = {"columns": "add `columns: {result: text}`", "rows": "add `rows`, such as `1-3: Miss`"}


def declare(d: Declarations, name: str, key: Scalar, node: Mapping) -> Table:
    empty = [one for one in _NEEDED if not node.mapping(one).pairs and not isinstance(node.get(one), Broken)]
    for one in () if node.incomplete else empty:
        d.error(key, "missing", f"the table `{name}` has no {one}", _NEEDED[one])
    columns = t.RecordType(f"row of {name}", incomplete=node.incomplete or bool(empty))
    d.record(columns, declared_under(node, "columns"))
    roll, by, across = d.formula(node, "roll", f"roll of {name}", (), t.INT), _by(d, name, node), _across(d, node)
    lacks_an_axis = ("by" in node and not by) or ("across" in node and not across)
    incomplete = node.incomplete or bool(empty) or declared_under(node, "rows").incomplete or lacks_an_axis
    return Table(name, key.place, d.notes(node, name), columns, roll, by, across, incomplete=incomplete)


def _by(d: Declarations, name: str, node: Mapping) -> t.Choice | t.Catalog | None:
    keys = d.type_of(by := node.get("by"))
    if isinstance(keys, t.Choice | t.Catalog):
        if "roll" in node:
            message = f"the rows of `{name}` go by `{keys}`, so it has no `roll`"
            d.error(node.key("roll"), "structure", message, "remove `roll` or `by`")
        return keys
    if by and keys is not t.UNKNOWN:
        hint = "name a choice or a catalog; rows that are ranges of numbers need no `by`"
        d.error(by, "type", f"a table's rows cannot go by `{keys}`", hint)
    return None


def _across(d: Declarations, node: Mapping) -> t.Choice | tuple[Spans, ...] | None:
    if isinstance(across := node.get("across"), Sequence):
        labels = [item for item in across.items if isinstance(item, Scalar)]
        headings = tuple(filter(None, _ranges(d, labels)))
        if len(headings) < len(across.items):
            return None
        _check_coverage(d, list(zip(headings, labels, strict=True)), None, "heading")
        return headings
    if isinstance(choice := d.type_of(across), t.Choice):
        return choice
    if across and choice is not t.UNKNOWN:
        hint = "name a choice from `types`, or list ranges such as `[1-2, 3-4, 5+]`"
        d.error(across, "type", f"`{choice}` cannot be a table's second axis", hint)
    return None


def _ranges(c: Context, keys: list[Scalar]) -> list[Spans | None]:
    read = read_ranges([key.text for key in keys])
    for key, spans in zip(keys, read, strict=True):
        if isinstance(spans, BadRange):
            c.error(key, spans.code, spans.message, spans.hint)
    return [None if isinstance(spans, BadRange) else spans for spans in read]


def _positions(c: Context, table: Table, by: t.Choice | t.Catalog, rows: Mapping) -> list[Spans | None]:
    """Each member has a row, which covers the member's position."""
    positions = {fold(name): (Span(at, at),) for at, name in enumerate(by.members, 1)}
    missing = [name for name in by.members if fold(name) not in rows]
    unknown = [key for key, _ in rows if fold(key.text) not in positions]
    for key in () if by.incomplete else unknown:
        hint = suggest(key.text, missing or by.members)
        c.error(key, "unknown-name", f"there is no `{shortened(key.text)}` in `{by}`", hint)
    if missing and not unknown and not table.incomplete:
        hint = f"add `{missing[0]}: ...` under its `rows`"
        c.error(table.place, "gap", f"the table `{table.name}` has no row for {listed(missing)}", hint)
    return [positions.get(name) for name in rows.pairs]


def read_rows(d: Declarations, table: Table, node: Mapping) -> None:
    rows, by, found = node.mapping("rows"), table.by, []
    if ("across" in node and table.across is None) or ("by" in node and by is None):
        return
    ranges = _positions(d, table, by, rows) if by else _ranges(d, [key for key, _ in rows])
    for spans, (folded, (key, row)) in zip(ranges, rows.pairs.items(), strict=True):
        subject = f"{table.name}[{key.text}]"
        cells = [row] if table.across is None else _cells(d, row, len(table.headings))
        records = tuple(_cell(d, table.columns, cell, node.mapping("columns"), subject, key) for cell in cells)
        marks = assumption(row, subject) + (() if folded in node.changed else table.notes.marks)
        if key.source.is_house_rule:
            marks += (Mark("house rule", subject, "", key.source.name, key.line),)
        if spans:
            found.append(Row(spans, records, marks, key, (by and by.members.declared(key.text)) or ""))
    complete(table, rows=tuple(found), incomplete=table.incomplete or None in ranges)


def _cells(c: Context, row: Node, headings: int) -> list[Node]:
    inner = unwrapped(row)
    if isinstance(inner, Sequence) and len(cells := rejoined(inner.items, c.problems)) == headings:
        return cells
    if not isinstance(inner, Broken):
        hint = f"write `[{', '.join(['...'] * min(headings, 12))}]`"
        c.error(row, "structure", f"this row needs a list of {headings} cells, one for each heading", hint)
    return []


def _cell(d: Declarations, type: t.RecordType, node: Node, columns: Mapping, subject: str, at: Node) -> Record:
    if isinstance(node, Sequence):
        node = Sequence(node.source, node.line, node.column, rejoined(node.items, d.problems))
    cell = expand_row(node, columns)
    if isinstance(cell, Mapping):
        record = d.literals.record(type, cell, subject, at)
        # The row says which file it came from, once for all its values.
        guesses = {name: tuple(one for one in marks if one.kind == "assumed") for name, marks in record.marks.items()}
        return replace(record, values=dict(record.values), marks=guesses)
    if isinstance(cell, Sequence) and not type.incomplete:
        extra, hint = len(cell.items) - len(type.fields), f"the columns are {listed(type.fields)}"
        is_text = [t.required(one.type) is t.TEXT or t.is_rule(one.type, "template") for one in type.fields.values()]
        start = is_text.index(True) if any(is_text) else 0
        first, last = cell.items[start], cell.items[start + extra]
        if isinstance(first, Scalar) and isinstance(last, Scalar) and first.line == last.line:
            hint += f"; text that holds a comma goes in quotes:\n  {with_quoted(first, last).strip()}"
        d.error(cell, "structure", f"this row has {extra} more values than there are columns", hint)
    return Record(type=type)


def check_rows(c: Context) -> None:
    """Once every formula is checked."""
    is_sound = not c.problems.errors
    for table in c.program.tables.values():
        rolled, spans = None, sorted(span for row in table.rows for span in row.spans)
        if table.roll and any(high.low > low.high + 1 for low, high in pairwise(spans)):
            # A roll that leans on broken rules cannot be followed; its gaps wait for the next run.
            can_be_followed = is_sound or typed.stands_alone(table.roll.body.root)
            rolled = Numbers(c.program).formula(table.roll) if can_be_followed else of([table.ends[0]])
        keys = [(row.spans, row.key) for row in table.rows]
        _check_coverage(c, keys, rolled, "row", gaps=not (table.incomplete or table.by))


def _check_coverage(
    c: Context, keys: list[tuple[Spans, Scalar]], rolled: Interval | None, what: str, *, gaps: bool = True
) -> None:
    """Report gaps and overlaps, each at the higher row. What `rolled` cannot produce is no gap."""
    in_order = sorted(((span, key) for spans, key in keys for span in spans), key=lambda pair: pair[0])
    furthest = accumulate(in_order, partial(max, key=lambda pair: pair[0].high))
    for (below, other), (span, key) in zip(furthest, in_order[1:], strict=False):
        between = Span(below.high + 1, span.low - 1)
        where = f"line {other.line}" if other.source is key.source else other.place.file_and_line
        if span.low <= below.high:
            both, hint = Span(span.low, min(span.high, below.high)), "change one of them"
            if other.source is not key.source:
                hint = f"a house rule replaces a {what} by giving the same range; to split one, `remove` it first"
            message = f"`{shortened(key.text)}` and `{shortened(other.text)}` ({where}) both cover {both}"
            c.error(key, "overlap", message, hint)
        elif gaps and between.low <= between.high and (rolled is None or rolled.meets(between)):
            hint = f"add a {what} for `{between}`, or widen `{shortened(other.text)}` ({where})"
            c.error(key, "gap", f"no {what} covers {between}", hint)
