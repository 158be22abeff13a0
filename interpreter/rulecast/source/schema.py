"""A file's structure, checked against a JSON Schema. What is wrong is reported, then mended or set aside."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

from rulecast.base.files import SCHEMAS
from rulecast.base.names import Suggestion, closest, fold, listed, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, as_written

_SHAPES = {"object": "keys and values", "array": "a list", "string": "one value"}
_EXAMPLES = {
    "object": "write `key: value` on the lines below it, indented",
    "array": "start each item on its own line with `- `",
    "string": "write it on one line; put it in quotes if it holds `: `, or starts with `{` or `[`",
}
_MOST_PASSES = 4
_OUR_WORDS = {"duration": "lasts"}


def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.schema.json").read_text(encoding="utf-8"))
    return schema


def allows_list(keys: list[str]) -> bool:
    """Whether the format itself takes a list under these keys of a ruleset."""
    schema = root = load_schema("ruleset")
    for key in keys:
        schema = schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return "items" in schema


@cache
def _validator(name: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(load_schema(name))


def validate(root: Mapping, name: str, problems: Problems) -> None:
    """Afterwards, every node under `root` has the shape that the schema asks for, or is Broken."""
    # A key that is mended to its likely spelling has not had its value checked yet.
    for _ in range(_MOST_PASSES):
        errors = sorted(_validator(name).iter_errors(as_written(root)), key=lambda error: error.validator == "required")
        found = [(error, *_find(root, error.absolute_path)) for error in errors]
        mended = False
        for error, parent, key, node in found:
            if isinstance(node, Broken):
                continue
            if error.validator == "additionalProperties" and isinstance(node, Mapping):
                mended |= _unknown_keys(node, error.schema.get("properties", {}), _validator(name), problems)
            elif error.validator == "required" and isinstance(node, Mapping):
                _missing_keys(node, key, error.validator_value, problems)
            else:
                _wrong_value(error, key, node, problems)
                _set_aside(parent, node)
        if not mended:
            return
    problems.raise_errors()


def _find(root: Node, path: Iterable[str | int]) -> tuple[Node, Scalar | None, Node]:
    parent, key, node = root, None, root
    for part in path:
        parent = node
        if isinstance(node, Mapping):
            key, node = node.pairs.get(f" {part}") or node.pairs[fold(str(part))]
        elif isinstance(node, Sequence):
            key, node = None, node.items[int(part)]
    return parent, key, node


def _unknown_keys(mapping: Mapping, allowed: dict[str, Any], validator: Any, problems: Problems) -> bool:
    mended = False
    for folded, (key, value) in list(mapping.pairs.items()):
        if key.text in allowed:
            continue
        free = [name for name in allowed if name not in mapping or name == folded]
        meant = _OUR_WORDS[folded] if _OUR_WORDS.get(folded) in free else closest(key.text, free)
        if meant and meant[0] != folded[:1]:  # a far guess must at least suit the value
            faults = validator.evolve(schema=allowed[meant]).iter_errors(as_written(value))
            meant = meant if all(fault.path or fault.validator != "type" for fault in faults) else None
        hint = Suggestion(meant) if meant else f"check its indentation, or choose from {listed(allowed, 20)}"
        problems.error(key.place, "unknown-key", f"`{shortened(key.text)}` does not belong here", hint)
        del mapping.pairs[folded]
        if meant:
            mapping.pairs[meant] = (key.reworded(meant), value)
            mended = True
        else:
            mapping.incomplete = True
    return mended


def _missing_keys(mapping: Mapping, key: Scalar | None, required: list[str], problems: Problems) -> None:
    if (missing := [name for name in required if name not in mapping]) and not mapping.incomplete:
        problems.error((key or mapping).place, "missing", f"{listed(missing)} is missing here", "add it")
        mapping.incomplete = True


def _wrong_value(error: Any, key: Scalar | None, node: Node, problems: Problems) -> None:
    if isinstance(node, Mapping) and node.incomplete:
        return
    what = f"`{shortened(key.text)}`" if key else "this"
    if error.validator == "enum":
        choices = [choice for choice in error.validator_value if isinstance(choice, str)]
        text = node.text if isinstance(node, Scalar) else ""
        problems.error(node.place, "bad-value", f"{what} cannot be `{shortened(text)}`", suggest(text, choices))
    elif error.validator == "type":
        types = [error.validator_value] if isinstance(error.validator_value, str) else error.validator_value
        wanted = [name for name in types if name in _SHAPES] or ["string"]
        message = f"{what} should be {' or '.join(_SHAPES[name] for name in wanted)}"
        problems.error(node.place, "structure", message, _EXAMPLES[wanted[0]])
    else:
        hint = error.schema.get("description", "see the format's reference")
        problems.error(node.place, "structure", f"{what} is empty or not in the expected form", hint)


def _set_aside(parent: Node, node: Node) -> None:
    broken = Broken(node.source, node.line, node.column)
    if isinstance(parent, Sequence):
        parent.items = [broken if item is node else item for item in parent.items]
    elif isinstance(parent, Mapping):
        parent.pairs = {name: (key, broken if value is node else value) for name, (key, value) in parent.pairs.items()}
