"""Values as they are written to a file, so that reading them by their type gives them back."""

from __future__ import annotations

from typing import Any

from rulecast.check.values import Entry, Map, Value
from rulecast.read.nodes import NONE_WORDS
from rulecast.read.write import Quoted
from rulecast.run.show import plain


def stored(value: Value) -> Any:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Map) and not isinstance(value, Entry):
        return {stored(key): stored(item) for key, item in value.values.items()}
    if isinstance(value, tuple):
        return [stored(item) for item in value]
    return Quoted(value) if type(value) is str and value.lower() in NONE_WORDS else str(plain(value))
