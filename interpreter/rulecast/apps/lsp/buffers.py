"""The open files, and places in them as the protocol counts."""

import re
from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types as lsp
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from rulecast.api.editing import Document


def path_of(uri: str) -> str:
    return to_fs_path(uri) or re.sub(r"\W", "_", uri)


class Buffer:
    """One version of an open file. A change to it, or to what it extends, makes another."""

    def __init__(self, uri: str, version: int | None, document: Document, codec: PositionCodec) -> None:
        self.uri, self.version, self.document, self._codec = uri, version, document, codec
        self._lines = document.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def offset(self, position: lsp.Position) -> int:
        line = min(position.line, len(self._lines) - 1)
        units = list(accumulate(map(self._codec.client_num_units, self._lines[line][: position.character])))
        return self._starts[line] + bisect_right(units, position.character)

    def range(self, start: int, end: int) -> lsp.Range:
        def position(offset: int) -> lsp.Position:
            text = self.document.text
            line = bisect_right(self._starts, min(offset, len(text))) - 1
            return lsp.Position(line, self._codec.client_num_units(text[self._starts[line] : offset]))

        return lsp.Range(position(start), position(end))
