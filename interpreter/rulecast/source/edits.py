"""A house rule's `remove` and `add`, which name what they change by a dotted path."""

from functools import reduce

from rulecast.base.names import fold, suggest
from rulecast.base.problems import Problems
from rulecast.source.merge import resolve_likes, row_names
from rulecast.source.nodes import NONE_WORDS, Broken, Mapping, Node, Scalar, Sequence, under_key, unwrapped
from rulecast.source.ranges import BadRange, read_ranges
from rulecast.source.schema import allows_list, validate

_LONGEST_PATH = 50


def _follow(tree: Mapping, path: Scalar) -> tuple[list[str], Node, list[str]]:
    """The keys that the path leads through, what stands there, and the parts of it that lead nowhere."""
    keys, parts = list[str](), path.text.split(".")[:_LONGEST_PATH]
    node: Node = tree
    while parts and isinstance(node, Mapping):
        # A name may hold dots itself.
        names = [(fold(".".join(parts[:used])), used) for used in range(len(parts), 0, -1)]
        if keys[-1:] == ["rows"] and not isinstance(spans := read_ranges(parts[:1])[0], BadRange):
            names.append((row_names(node).get(spans, ""), 1))
        name, used = next(((name, used) for name, used in names if name in node), ("", 0))
        if not used:
            break
        keys, node, parts = [*keys, name], node.pairs[name][1], parts[used:]
    return keys, node, parts


def _with(tree: Mapping, keys: list[str], value: Node | None) -> Mapping:
    """A copy with `value` under those keys, or with nothing there."""
    key, *inner = keys
    if inner:
        value = _with(tree.mapping(fold(key)), inner, value)
    if value is not None:
        return tree.replacing(key, value)
    smaller = tree.copy()
    del smaller.pairs[key]
    return smaller


def _report_unknown(verb: str, path: Scalar, holder: Node, parts: list[str], problems: Problems) -> None:
    known = [key.text for key, _ in holder] if isinstance(holder, Mapping) else []
    hint = suggest(parts[0], known, "the path starts at the top of the files under `extends`")
    if isinstance(holder, Sequence) and fold(path.text).split(".")[-len(parts) - 1] == "steps":
        hint = f"to drop a step, give the action `instead: {{{parts[-1]}: []}}`" if verb == "remove" else "use `after`"
    elif isinstance(holder, Sequence):
        hint = "a path ends at a list; to change its items, write the whole list"
    problems.error(path.place, "unknown-name", f"there is no `{parts[0]}` to {verb} in `{path.text}`", hint)


def remove_path(tree: Mapping, path: Scalar, problems: Problems) -> Mapping:
    keys, holder, rest = _follow(tree, path)
    if rest:
        _report_unknown("remove", path, holder, rest, problems)
    return tree if rest else _with(tree, keys, None)


def _holds_list(declaration: Mapping) -> bool:
    return (declaration.text("type") or "").startswith(("list of", "deck of"))


def _inherited_list(tree: Mapping, keys: list[str]) -> Node | None:
    """What a character or an entry has in a field that holds a list: its own, by `like`, or by default."""
    match keys:
        case ["characters", _, name]:
            field = tree.mapping("sheet").mapping(name)
        case ["catalogs", catalog, "entries", _, name]:
            field = tree.mapping("catalogs").mapping(catalog).mapping("fields").mapping(name)
        case _:
            return None
    things = resolve_likes(reduce(Mapping.mapping, keys[:-2], tree), Problems())
    if keys[-2] not in things or not (_holds_list(field) or name == "effects"):
        return None
    return _as_list(things.mapping(keys[-2]).get(name) or field.get("default"), tree)


def _as_list(node: Node | None, at: Node) -> Node:
    """One value is a list of one."""
    node = unwrapped(node)
    if node is None or (isinstance(node, Scalar) and not node.quoted and node.text.lower() in NONE_WORDS):
        return Sequence(at.source, at.line, at.column)
    return Sequence(at.source, at.line, at.column, [node]) if isinstance(node, Scalar) else node


def _list_at(tree: Mapping, path: Scalar, problems: Problems) -> tuple[list[str], Node] | None:
    """The keys that lead to the list, and the list, if it is one."""
    keys, found, rest = _follow(tree, path)
    keys += map(fold, rest)
    if inherited := _inherited_list(tree, keys):
        return keys, inherited
    if len(rest) == 1 and keys[0] in ("fight", "balance") and allows_list(keys):
        return keys, _as_list(None, path)
    if rest:
        _report_unknown("add to", path, found, rest, problems)
        return None
    is_list = allows_list(keys)
    if isinstance(found, Mapping) and (inner := [key for key in ("default", "value", "faces") if key in found]):
        is_list |= _holds_list(found)
        keys, found = [*keys, inner[0]], found.pairs[inner[0]][1]
    return keys, _as_list(found, path) if is_list else unwrapped(found) or found


def add_to_path(tree: Mapping, path: Scalar, more: Node, problems: Problems) -> Mapping:
    keys, old = _list_at(tree, path, problems) or ([], None)
    if old is None or isinstance(old, Broken) or isinstance(more, Broken):
        return tree
    if not isinstance(old, Sequence):
        hint = "`add` only appends to lists. To change this, write its new value in its usual place"
        problems.error(path.place, "type", f"`{path.text}` is not a list", hint)
        return tree
    new = Sequence(more.source, more.line, more.column, more.items if isinstance(more, Sequence) else [more])
    if new.items:  # the items are held to what the format asks for at that place
        validate(_with(under_key("format", path.reworded("1")), keys, new), "ruleset", problems)
    if keys[0] == "types" and len(keys) == 2:  # two house rules may both need the same member
        members = {fold(one.text) for one in old.items if isinstance(one, Scalar)}
        new.items = [one for one in new.items if not (isinstance(one, Scalar) and fold(one.text) in members)]
    new.items[:0] = old.items
    return _with(tree, keys, new)
