"""Telling files apart by their top-level keys, so that no message quotes one that is not ours."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Literal

import yaml

from rulecast.base.names import fold
from rulecast.base.problems import inert
from rulecast.source.yaml_repair import Parser

_SECTIONS = ("extends", "sheet", "catalogs", "tables", "actions", "formulas", "dice")
_MOST_FAULTS, _DEEPEST = 20, 200


def top_level_keys(text: str) -> Iterator[str]:
    """After a fault in the YAML, it goes on from the next line that is not indented."""
    lines = inert(text).split("\n")
    for _ in range(_MOST_FAULTS):
        depth, key = 0, None
        try:
            for event in yaml.parse("\n".join(lines), Parser):
                if depth == 1 and isinstance(event, yaml.NodeEvent):
                    word = event.value if isinstance(event, yaml.ScalarEvent) else ""
                    if key is not None and (key != "format" or word[:1].isdigit()):  # other tools have formats too
                        yield key
                    key = fold(word) if key is None else None
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > _DEEPEST or (depth == 1 and isinstance(event, yaml.SequenceStartEvent)):
                    break
            return
        except yaml.MarkedYAMLError as error:
            fault = min((mark.line for mark in (error.context_mark, error.problem_mark) if mark), default=0)
            lines = list(dropwhile(lambda line: not line[:1].strip(), lines[max(1, fault) :]))
        except yaml.YAMLError:
            return


def kind_of_file(text: str) -> Literal["ruleset", "unmarked ruleset", "state", "character", "other"]:
    """A character is known only if it says what it is `like`. An unmarked ruleset lacks its `format`."""
    keys: set[str] = set()
    has_section = False
    for key in top_level_keys(text):
        keys.add(key)
        has_section |= key in _SECTIONS
        if {"format", "ruleset", "log"} <= keys:
            return "state"
        if has_section and "format" in keys:
            return "ruleset"
    if has_section:
        return "unmarked ruleset"
    return "character" if "like" in keys else "ruleset" if "format" in keys else "other"
