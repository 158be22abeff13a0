"""Tidy YAML, of the kind that a designer would type."""

import re
from typing import Any

import yaml

from rulecast.base.names import encodable
from rulecast.source.nodes import Quoted

_SAFE_PLAIN = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false")
_INLINE_WIDTH = 70


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    text = encodable(text)
    # Rulecast reads a scalar by its declared type, so a number held as text needs no quotes.
    if _SAFE_PLAIN.fullmatch(text):
        return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), text)  # type: ignore[no-untyped-call]
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


def _fits_inline(values: list[Any]) -> bool:
    scalars = all(not isinstance(value, dict | list) and not re.search(r"[(\[{\n]", str(value)) for value in values)
    return scalars and len(", ".join(map(str, values))) <= _INLINE_WIDTH


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=_fits_inline(items))


_Dumper.add_representer(
    Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style='"')
)
_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def to_yaml(data: Any) -> str:
    """Dicts, lists, text, whole numbers and booleans as YAML. Order is kept and no line is folded."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def to_ruleset(data: dict[str, Any]) -> str:
    """As `to_yaml`, with a blank line before each section."""
    parts = [to_yaml({key: value}) for key, value in data.items()]
    return "".join(f"\n{part}" if at and part.count("\n") > 1 else part for at, part in enumerate(parts))
