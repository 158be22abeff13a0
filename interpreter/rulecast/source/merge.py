"""Laying one file over another: short forms are expanded, mappings merge by key, all else replaces."""

import re
from collections.abc import Callable
from functools import partial

from rulecast.base.names import NOTE_KEYS, WORDING_KEYS, fold, suggest
from rulecast.base.problems import Problems
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, as_written, is_wrapped, under_key, unwrapped
from rulecast.source.ranges import BadRange, read_ranges

Merger = Callable[[Node | None, Node], Node]
_LITERAL = re.compile(r"[-+−]?[\d.][\d./]*|true|false", re.IGNORECASE)
_EXCLUSIVE = {"default": ("start", "is"), "start": ("default", "is"), "is": ("default", "start", "min", "max")}


def merge_values(base: Node | None, over: Node) -> Node:
    """Plain data: entries, characters, and what they hold."""
    if base is None or isinstance(over, Broken):
        return over
    base_is_value = is_wrapped(base) or not isinstance(base, Mapping)
    if base_is_value and (not isinstance(over, Mapping) or over.pairs.keys() <= NOTE_KEYS | {"value"}):
        if not isinstance(over, Mapping):
            return base if as_written(unwrapped(base)) == as_written(over) else over
        return _as_one(base if isinstance(base, Mapping) else under_key("value", base), over, {})
    if not isinstance(base, Mapping) or not isinstance(over, Mapping):
        return over
    merged = _by_key(base, over, {})
    replaced = {key for key in _changed(base, merged) if not _is_group(merged.get(key)) or key not in base}
    merged.changed = frozenset() if "assumed" in over else base.changed | replaced
    return merged


def _is_group(node: Node | None) -> bool:
    return isinstance(node, Mapping) and not is_wrapped(node)


def _by_key(base: Node | None, over: Mapping, mergers: dict[str, Merger], other: Merger = merge_values) -> Mapping:
    merged = base.copy() if isinstance(base, Mapping) else Mapping(over.source, over.line, over.column)
    merged.incomplete |= over.incomplete
    for name, (key, value) in over.pairs.items():
        old_key, old = merged.pairs.get(name, (key, None))
        merged.pairs[name] = (old_key, mergers.get(name, other)(old, value))
    return merged


def _changed(base: Mapping, merged: Mapping) -> set[str]:
    others = {name: value for name, (_, value) in merged.pairs.items() if value is not base.get(name)}
    return {name for name in others.keys() - NOTE_KEYS if as_written(others[name]) != as_written(base.get(name))}


def _as_one(base: Node | None, over: Mapping, mergers: dict[str, Merger], only: str | None = None) -> Mapping:
    """Merge something that is one rule: any change (to the key `only`, if given) drops its inherited notes."""
    merged = _by_key(base, over, mergers)
    if isinstance(base, Mapping) and (changed := _changed(base, merged)) and (only is None or only in changed):
        for note in ("assumed", "source"):
            if note not in over:
                merged.pairs.pop(note, None)
    return merged


def _keyed(mergers: dict[str, Merger], other: Merger = merge_values) -> Merger:
    """For a mapping whose keys are merged one by one."""
    return lambda base, over: _by_key(base, over, mergers, other) if isinstance(over, Mapping) else over


def _each(merger: Merger) -> Merger:
    return _keyed({}, merger)


def _declaration(base: Node | None, over: Node, mergers: dict[str, Merger], only: str | None = None) -> Node:
    """As `_as_one`, but new wording alone is no change to the rule, and a new formula drops the old one's wording."""
    if not isinstance(over, Mapping):
        return over
    rule = over.copy()
    wording = {key: rule.pairs.pop(key) for key in over.pairs if key in WORDING_KEYS}
    merged = _as_one(base, rule, mergers, only)
    if isinstance(base, Mapping) and _changed(base, merged) & {"is", "takes"}:
        merged.pairs.pop("reads", None)
    merged.pairs |= wording
    return merged


def _long_form(key: str, mergers: dict[str, Merger], only: str | None = None) -> Merger:
    def merge(base: Node | None, over: Node) -> Node:
        return _declaration(base, over if isinstance(over, Mapping | Broken) else under_key(key, over), mergers, only)

    return merge


def _field(base: Node | None, over: Node) -> Node:
    if isinstance(over, Scalar):
        over = under_key("default" if _LITERAL.fullmatch(over.text.strip()) else "type", over)
        if isinstance(base, Mapping) and "default" in over and _other_kind(base.text("type"), over.text("default")):
            base = base.copy()
            del base.pairs["type"]
    if not isinstance(over, Mapping):
        return over
    if "value" in over:
        over = over.copy()
        over.put("default", over.pairs.pop("value")[1])
    if isinstance(base, Mapping):
        base = base.copy()
        for name in over.pairs.keys() & _EXCLUSIVE:
            for displaced in _EXCLUSIVE[name]:
                base.pairs.pop(displaced, None)
    return _declaration(base, over, {"takes": _fields})


def _other_kind(declared: str | None, default: str | None) -> bool:
    """Whether a bare default implies another type than the one inherited."""
    fitting = ("bool",) if (default or "").strip().isalpha() else ("int", "number")
    return declared is not None and not declared.startswith(fitting)


_fields = _each(_field)


def expand_row(row: Node, columns: Mapping) -> Node:
    """A row or a cell as a mapping by column. One with too many values is left for the checker to report."""
    if isinstance(row, Mapping) and is_wrapped(row) and "value" not in columns:
        expanded = expand_row(row.pairs["value"][1], columns)
        if isinstance(expanded, Mapping):
            expanded = expanded.copy()
            expanded.pairs |= {name: pair for name, pair in row.pairs.items() if name != "value"}
        return expanded
    cells = row.items if isinstance(row, Sequence) else [row]
    if isinstance(row, Mapping | Broken) or len(cells) > len(columns.pairs):
        return row
    expanded = Mapping(row.source, row.line, row.column)
    for (key, _), cell in zip(columns, cells, strict=False):
        expanded.put(key.text, cell)
    return expanded


def row_names(rows: Mapping) -> dict[object, str]:
    ranges = read_ranges([key.text for key, _ in rows])
    return {spans: name for name, spans in zip(rows.pairs, ranges, strict=True) if not isinstance(spans, BadRange)}


def _table(base: Node | None, over: Node) -> Node:
    if not isinstance(over, Mapping):
        return over
    merged = _by_key(base, over, {"columns": _fields, "rows": _replace})
    old_rows = base.mapping("rows") if isinstance(base, Mapping) else over.mapping("")
    if not isinstance(over.get("rows"), Mapping):
        return merged
    rows, new_rows = old_rows.copy(), over.mapping("rows")
    rows.incomplete |= new_rows.incomplete
    inherited = row_names(old_rows)
    same_range = {name: inherited[spans] for spans, name in row_names(new_rows).items() if spans in inherited}
    changed = set()
    for name, (key, row) in new_rows.pairs.items():
        name = name if name in old_rows else same_range.get(name, name)
        old = old_rows.get(name)
        if "across" not in merged and isinstance(row := expand_row(row, merged.mapping("columns")), Mapping):
            row = _as_one(old, row, {})
        elif isinstance(old, Sequence) and isinstance(row, Sequence) and len(old.items) == len(row.items):
            # A cell that is only restated stays the game's own.
            pairs = zip(old.items, row.items, strict=True)
            cells = (was if as_written(was) == as_written(now) else now for was, now in pairs)
            row = Sequence(row.source, row.line, row.column, cells)
        if old is None or as_written(old) != as_written(row):
            rows.pairs[name] = (key, row)
            changed.add(name)
    merged.put("rows", rows)
    merged.changed = frozenset() if "assumed" in over or base is None else merged.changed | changed
    return merged


def _initiative(base: Node | None, over: Node) -> Node:
    """A formula alone stands for `is`, so it and `rolled` or `by` can be laid over one another."""

    def is_long(node: Node | None) -> bool:
        return isinstance(node, Mapping) and not node.pairs.keys().isdisjoint(("is", "rolled", "by"))

    def long(node: Node) -> Mapping:
        return node if isinstance(node, Mapping) and is_long(node) else under_key("is", node)

    if base is None or isinstance(over, Broken) or not (is_long(base) or is_long(over)):
        return merge_values(base, over)
    return _by_key(long(base), long(over), {})


def _replace(base: Node | None, over: Node) -> Node:
    return over


_SECTIONS: dict[str, Merger] = {
    "types": _each(_fields),
    "dice": _each(_long_form("faces", {"faces": _replace})),
    "constants": _each(_long_form("value", {})),
    "sheet": _fields,
    "shared": _fields,
    "characters": _each(merge_values),
    "groups": _each(_replace),
    "catalogs": _each(_keyed({"fields": _fields, "entries": _each(merge_values)})),
    "tables": _each(_table),
    "formulas": _each(_long_form("is", {"takes": _fields})),
    "actions": _each(_long_form("steps", {"inputs": _fields, "results": _fields, "steps": _replace}, "steps")),
    "effects": _each(partial(_declaration, mergers={"adds": _each(_replace)})),
    "fight": _long_form("round", {"by_hand": _each(_replace), "initiative": _initiative}),
    "balance": _each(_keyed({"with": _each(_replace), "keep": _each(_replace)}, _replace)),
    "examples": _replace,
}


def merge_rulesets(base: Mapping | None, over: Mapping) -> Mapping:
    return _by_key(base and _with_cells_reordered(base, over), over, _SECTIONS)


def _with_cells_reordered(base: Mapping, over: Mapping) -> Mapping:
    """Cells go by position, so they must follow when a choice on a table's second axis is put in another order."""
    for name, (_, table) in base.mapping("tables").pairs.items():
        if not isinstance(table, Mapping):
            continue
        choice = fold(table.text("across") or "")
        old, new = (
            [fold(str(as_written(item))) for item in tree.mapping("types").items(choice)] for tree in (base, over)
        )
        if old == new or sorted(old) != sorted(new):
            continue
        rows = table.mapping("rows").copy()
        for label, (key, row) in rows.pairs.items():
            if isinstance(cells := unwrapped(row), Sequence) and len(cells.items) == len(old):
                moved = Sequence(cells.source, cells.line, cells.column, [cells.items[old.index(one)] for one in new])
                rows.pairs[label] = (key, row.replacing("value", moved) if isinstance(row, Mapping) else moved)
        base = base.replacing("tables", base.mapping("tables").replacing(name, table.replacing("rows", rows)))
    return base


def resolve_likes(things: Mapping, problems: Problems) -> Mapping:
    """Entries or characters, each merged onto the one that it is `like`."""
    done: dict[str, Node] = {}
    for start in things.pairs:
        chain: dict[str, None] = {}
        name: str | None = start
        while name is not None and name not in done:
            chain[name] = None
            node = things.pairs[name][1]
            like = node.get("like") if isinstance(node, Mapping) else None
            name = fold(like.text) if isinstance(like, Scalar) else None
            if isinstance(like, Scalar) and (name not in things.pairs or name in chain):
                _report_like(like, things, list(chain), problems)
                name = None
        for link in reversed(chain):
            node, parent = things.pairs[link][1], done.get(name or "")
            if isinstance(node, Mapping) and "like" in node:
                node = _by_like(parent, node)
            done[link], name = node, link
    resolved = things.copy()
    resolved.pairs = {name: (key, done[name]) for name, (key, _) in things.pairs.items()}
    return resolved


def _by_like(parent: Node | None, child: Mapping) -> Node:
    if isinstance(parent, Mapping):
        return merge_values(parent, child)
    orphan = child.copy()
    orphan.incomplete = True
    return orphan


def _report_like(like: Scalar, things: Mapping, chain: list[str], problems: Problems) -> None:
    if fold(like.text) in chain:
        loop = " -> ".join([*chain[chain.index(fold(like.text)) :], like.text])
        problems.error(like.place, "cycle", f"`like` goes round in a circle: {loop}", "remove one `like`")
    else:
        hint = suggest(like.text, [key.text for name, (key, _) in things.pairs.items() if name != chain[-1]])
        problems.error(like.place, "unknown-name", f"there is no `{like.text}` to be like", hint)
