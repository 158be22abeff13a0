"""What was played, and problems, as JSON. The keys are a promise: add to them, but never rename or remove one."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions
from rulecast.words.results import Result

Data = dict[str, Any]


def plain(data: Data) -> Data:
    """In nothing but dicts and lists, all the way down."""
    return {str(key): _plain_value(value) for key, value in data.items()}


def _plain_value(value: Any) -> Any:
    """The keys of a named tuple are its fields, and of conditions, those that hold."""
    if isinstance(value, Conditions):
        usual = asdict(Conditions())
        return {key: one for key, one in asdict(value).items() if one != usual[key]} | {"text": str(value)}
    if isinstance(value, list | tuple):
        return plain(value._asdict()) if hasattr(value, "_asdict") else [*map(_plain_value, value)]
    return plain(value) if isinstance(value, dict) else value


def to_json(data: Data) -> str:
    """A fraction becomes text, such as "7/20". All is ASCII, so no character in it can steer a terminal."""
    return json.dumps(plain(data), indent=2, default=str).replace("\x7f", "\\u007f")


def attributes(thing: object, *names: str) -> Data:
    return {name: getattr(thing, name) for name in names}


def if_any(**values: object) -> Data:
    return {key: value for key, value in values.items() if value}


def problems(found: Iterable[Problem]) -> Data:
    keys = ("file", "line", "column", "severity", "code", "message", "hint")
    return {"problems": [attributes(problem, *keys) for problem in found]}


def result(done: Result) -> Data:
    return attributes(done, "results", "changes", "dice", "seed", "trace", "assumed") | if_any(given=done.given)


def roll(done: Result) -> Data:
    return {"value": done.results["value"]} | attributes(done, "dice", "seed", "trace")
