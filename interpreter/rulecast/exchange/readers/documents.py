"""JSON and YAML as dicts and lists, in which each dict knows its place."""

import json.decoder
import json.scanner
import re
from bisect import bisect_right
from typing import Any

from rulecast.base.problems import Place, Problems, Source, whole_file
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence
from rulecast.source.yaml_tree import read_tree

_NOT_BLANK = re.compile(r"\S")
_NESTING = re.compile(r"^[ -]+\S.*:|: *\[?\s*\{|\A\s*[\[{]", re.MULTILINE)


class PlacedDict(dict[str, Any]):
    __slots__ = ("place",)

    def __init__(self, pairs: dict[str, Any], place: Place) -> None:
        super().__init__(pairs)
        self.place = place


def from_yaml(source: Source) -> list[Any]:
    if not _NESTING.search(source.text):
        return []  # it can hold no table, so nothing of it is quoted
    problems = Problems()
    tree = read_tree(source, problems, allow_empty=True)
    problems.raise_errors()
    return [_plain(tree)]


def _plain(node: Node) -> Any:
    if isinstance(node, Mapping):
        return PlacedDict({key.text: _plain(value) for key, value in node}, node.place)
    if isinstance(node, Sequence):
        return [_plain(item) for item in node.items]
    return node.text if isinstance(node, Scalar) and (node.quoted or node.text not in ("null", "~")) else None


def from_json(source: Source) -> list[Any]:
    """There may be several documents: a compendium has one on each line."""
    line_starts = [0, *(found.end() for found in re.finditer("\n", source.text))]

    def placed_object(start: tuple[str, int], *rest: Any) -> tuple[PlacedDict, int]:
        pairs, end = json.decoder.JSONObject(start, *rest)  # type: ignore[attr-defined]
        line = bisect_right(line_starts, start[1] - 1)
        return PlacedDict(pairs, Place(source, line, start[1] - line_starts[line - 1])), end

    decoder: Any = json.JSONDecoder()
    decoder.parse_object = placed_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    documents, at = [], 0
    try:
        while start := _NOT_BLANK.search(source.text, at):
            document, at = decoder.raw_decode(source.text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        place = Place(source, error.lineno, error.colno)
        raise place.error("import", f"this is not JSON: {error.msg}", "mend it, or export it again") from None
    except (RecursionError, ValueError):
        message = "this is past the limit of nesting or of number size"
        raise whole_file(source.name).error("limit", message, "export it again") from None
    return documents
