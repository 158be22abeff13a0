"""What `show` prints."""

from collections.abc import Iterator
from typing import Any

from rulecast.base.names import NOTE_KEYS, shortened, titled
from rulecast.language.model.printers import as_source, face_in_words
from rulecast.render.terminal import Parts, section, table, text
from rulecast.words.describe import Data
from rulecast.words.fields import between

_MOST_LISTED = 30
_WIDEST_TABLE = 110
_KINDS = {"int": "a whole number", "number": "a number", "bool": "true | false", "bool or none": "true | false | none"}


def _some(names: list[str], separator: str = ", ") -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return separator.join(names[:_MOST_LISTED]) + more


def _holds(field: Data) -> str:
    kind, may_be_none = field["type"], field["type"].endswith(" or none")
    low, high = (as_source(field[key]) if key in field else None for key in ("min", "max"))
    if low or high:
        return between(low, high) + (", or none" if may_be_none else "")
    if "choices" in field and not kind.startswith("map"):
        choices = _some([*field["choices"], "none"] if may_be_none else field["choices"], " | ")
        return {"list": "any of ", "deck": "a deck of "}.get(kind.split()[0], "") + choices
    return str(_KINDS.get(kind, kind))


def _start(field: Data, name: str = "") -> str:
    if "is" in field:
        return f"always {field['is']}"
    is_filled = field["type"] == "character" or (name in ("allies", "enemies") and field["type"] == "list of character")
    return as_source(field.get("start", field.get("default", "" if is_filled else "required")))


def _remarks(thing: Data) -> str:
    return " ".join(filter(None, [thing.get("about"), thing.get("assumed") and f"(assumed: {thing['assumed']})"]))


def _fields(fields: Data, title: str = "", indent: int = 2) -> Parts:
    if fields:
        rows = [
            [text(name, "cyan"), _holds(one), _start(one, name), one.get("about", "")] for name, one in fields.items()
        ]
        yield table([title, "takes", "default", ""], rows, indent=indent)


def _steps(steps: list[Data], depth: int = 0) -> Iterator[list[object]]:
    """The author's words, and the exact rule under them."""
    for step in steps:
        lines = [(words, style) for words, style in ((_remarks(step), "italic"), (step["text"], "")) if words]
        for at, (words, style) in enumerate(lines or [("", "")] * ("name" in step)):
            yield [text("" if at else step.get("name", ""), "cyan"), text("  " * depth + words, style)]
        yield from _steps(step.get("steps", []), depth + bool(step["text"]))


def _entries(entries: Data) -> Parts:
    columns = list(dict.fromkeys(name for entry in entries.values() for name in entry["values"]))
    rows = [
        [name, *(as_source(entry["values"].get(one)) for one in columns), _remarks(entry)]
        for name, entry in entries.items()
    ]
    width = sum(max(len(row[at]) for row in [["", *columns], *rows]) + 2 for at in range(len(columns) + 1))
    if width <= _WIDEST_TABLE:
        yield table(["", *columns, ""], [[text(row[0], "cyan"), *row[1:]] for row in rows])
        return
    for name, entry in entries.items():
        yield text(f"  {name}", "cyan")
        values = entry["values"] | {key: part for key, part in entry.items() if key in NOTE_KEYS}
        yield table(["", ""], [[text(key, "dim"), as_source(value)] for key, value in values.items()], indent=4)


def _table(one: Data) -> Parts:
    columns = [f"{heading} {name}".strip() for heading in one["across"] or [""] for name in one["columns"]]
    rows = []
    for row in one["rows"]:
        values = (as_source(value) for cell in row["cells"] for value in cell["values"].values())
        rows.append([text(row["range"], "cyan"), *values, " ".join(map(_remarks, row["cells"]))])
    yield table([one.get("by") or one["roll"] or "roll", *columns, ""], rows)


def _section(key: str, things: Data, in_full: bool) -> Parts:
    if key in ("sheet", "shared"):
        yield from _fields(things)
    elif key == "entries":
        yield from _entries(things)
    elif key in ("fight", "balance", "whole_sheet"):
        yield table(["", ""], [[text(name, "cyan"), as_source(value)] for name, value in things.items()])
    elif key == "actions" or (in_full and key in ("catalogs", "tables", "effects")):
        for name, one in things.items():
            remarks = _remarks(one) if in_full else one.get("about", "")
            yield text(f"  {name}", "bold cyan") + text(f"  {remarks}", "not bold default")
            if key == "actions":
                yield from _action(one, in_full)
            elif key == "effects":
                yield table(["", ""], _steps([{"text": one["text"]}, *one["steps"]]), indent=4)
            else:
                yield from _entries(one["entries"]) if key == "catalogs" else _table(one)
    else:
        remark = _remarks if in_full else lambda one: "" if key == "effects" else shortened(one.get("about", ""), 80)
        yield table([""] * 3, [[text(name, "cyan"), _gist(key, one), remark(one)] for name, one in things.items()])


def _action(action: Data, in_full: bool) -> Parts:
    if in_full:
        yield from _fields(action["inputs"], "inputs", 4)
        yield from _fields(action["results"], "results", 4)
        yield table(["steps", ""], _steps(action["steps"]), indent=4)
        yield from [table(["card", ""], action["card"].items(), indent=4)] if "card" in action else ()
        return
    rows = [
        [f"{name}=", _holds(one) + (f" (default {_start(one)})" if "default" in one else "")]
        for name, one in action["inputs"].items()
    ]
    gives = [[text("gives", "dim"), ", ".join(action["results"])]] if action["results"] else []
    yield table(["", ""], rows + gives, indent=4)


def _gist(key: str, one: Data) -> str:
    match key:
        case "characters":
            return ", ".join(f"{name}={as_source(value)}" for name, value in one["values"].items())
        case "groups":
            return _some(one["members"])
        case "effects":
            return shortened(one.get("about") or " ".join(str(row[1]) for row in _steps([one])), 110)
        case "catalogs":
            return _some(list(one["entries"]))
        case "tables":
            return f"{one.get('by') or one['roll'] or 'any roll'}: {', '.join(one['columns'])}"
        case "dice":
            return ", ".join(face_in_words(tuple(face)) for face in one["faces"])
        case "constants":
            return as_source(one["value"])
        case "formulas":
            return (f"({', '.join(one['takes'])}) " if one["takes"] else "") + str(one["is"])
    if "choices" in one:
        return _some(one["choices"])
    return ", ".join(f"{name}: {field['type']}" for name, field in one["fields"].items())


def _as_written(data: Any, titles: dict[str, str]) -> Any:
    """An entry with capitals in its name is spelled as its author did. Others stay as they are typed."""
    if isinstance(data, dict):
        return {_as_written(key, titles): _as_written(item, titles) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [_as_written(item, titles) for item in data]
    return titles.get(data, data) if isinstance(data, str) else data


def ruleset_listing(data: Data, ruleset: str, *, in_full: bool, titles: dict[str, str]) -> Parts:
    """`titles` has the entries that are spelled otherwise than they are typed."""
    data = _as_written(data, titles)
    if not in_full:
        yield text(data["name"], "bold")
        yield from (text(about) for about in filter(None, [data["about"]]))
    sections = [key for key, things in data.items() if isinstance(things, dict) and things]
    for key in sorted(sections, key=lambda key: key == "fight"):
        if in_full or key not in ("formulas", "types"):
            yield section(titled(key), *_section(key, data[key], in_full))
    if not in_full:
        yield ""
        if titles:
            yield text("In a command, write a space in a name as _.", "dim")
        yield text(f"For any of these in full, or `formulas` or `types`: rulecast show {ruleset} NAME", "dim")


def games_listing(games: list[Data]) -> Parts:
    rows = [[text(one["ruleset"], "cyan"), one["name"], shortened(", ".join(one["actions"]), 70)] for one in games]
    yield table(["ruleset", "", "actions"], rows, indent=0)
    yield from ("", text("For what to type in one of them: rulecast show RULESET", "dim"))
