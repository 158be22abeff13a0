"""Values given on the command line or from Python, as the nodes that a file would hold."""

from collections.abc import Iterable, Mapping as AnyMapping
from typing import NamedTuple

from rulecast.base import limits
from rulecast.base.problems import Problems, Source, argument_place
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source, source_parts
from rulecast.language.model.program import Field, Program
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence


class Given(NamedTuple):
    key: Scalar
    value: Node

    @property
    def sign(self) -> int:
        """1 for `+=`, -1 for `-=`, and 0 for a plain `=`."""
        return {"+": 1, "-": -1}.get(self.key.text[-1:], 0)

    @property
    def name(self) -> str:
        return self.key.text[:-1].rstrip() if self.sign else self.key.text


def scalar(text: str) -> Scalar:
    return Scalar(Source("<input>", text), 1, 1, text)


def read_map(text: str, problems: Problems) -> Node | None:
    """A value that is typed as `{key: value}`."""
    if not (text.startswith("{") and text.endswith("}") and ": " in text):
        return None
    from rulecast.source.yaml_tree import read_tree  # few commands need the YAML parser

    return read_tree(Source("<input>", text), problems)


def from_arguments(arguments: Iterable[str]) -> list[Given]:
    """Each is NAME=VALUE."""
    problems, given = Problems(), []
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not (name.strip() and equals and value.strip()):
            hint = "write NAME=VALUE with no spaces, or put all of it in quotes"
            problems.error(
                argument_place(argument), "bad-value", f"`{argument}` does not give a name and a value", hint
            )
            continue
        source = Source("<input>", argument)
        node = read_map(value, problems) or Scalar(source, 1, len(name) + 2, value)
        given.append(Given(Scalar(source, 1, 1, name), node))
    problems.raise_errors()
    return given


def from_values(values: AnyMapping[str, object] | None) -> list[Given]:
    given = []
    for name, value in (values or {}).items():
        source = Source("<input>", f"{name}={_excerpt(value)}")
        given.append(Given(Scalar(source, 1, 1, str(name)), _node(value, source, len(str(name)) + 2, 0)))
    return given


def _excerpt(value: object) -> str:
    """A collection is left out: it may hold itself."""
    return "..." if isinstance(value, AnyMapping | list | tuple) else str(source_parts(value))


def _node(value: object, source: Source, column: int, depth: int) -> Node:
    if isinstance(value, AnyMapping) and depth < limits.NESTING:
        pairs = [
            (Scalar(source, 1, column, as_source(key)), _node(item, source, column, depth + 1))
            for key, item in value.items()
        ]
        return Mapping(source, 1, column, pairs)
    if isinstance(value, list | tuple) and depth < limits.NESTING:
        return Sequence(source, 1, column, [_node(item, source, column, depth + 1) for item in value])
    return Scalar(source, 1, column, _excerpt(value))


def every_value(program: Program, field: Field) -> list[str] | None:
    """All that a field can hold, if that is a short or a declared list."""
    type, none = t.required(field.type), (["none"] if isinstance(field.type, t.Maybe) else [])
    if isinstance(type, t.ListType) and isinstance(type.item, t.Choice | t.Catalog):
        return ["none", *type.item.members]
    if isinstance(type, t.Choice | t.Catalog):
        return [*none, *type.members]
    if type is t.BOOL or type is t.CHARACTER:
        return [*none, *(("false", "true") if type is t.BOOL else program.characters)]
    low, high = field.low, field.high
    if type is t.INT and isinstance(low, int) and isinstance(high, int) and high - low < limits.COMBINATIONS:
        return [*none, *map(str, range(low, high + 1))]
    return None
