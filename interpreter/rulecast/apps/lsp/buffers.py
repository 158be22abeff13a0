"""The open rulesets, and places in them as the protocol counts."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types as lsp
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from rulecast import facade


class Text:
    """One version of a buffer."""

    def __init__(self, written: str, version: int | None, codec: PositionCodec) -> None:
        self.text = re.sub("\r\n?", "\n", written).removeprefix("\ufeff")
        self.version, self._codec = version, codec
        self._lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def offset(self, position: lsp.Position) -> int:
        line = min(position.line, len(self._lines) - 1)
        units = list(accumulate(map(self._codec.client_num_units, self._lines[line][: position.character])))
        return self._starts[line] + bisect_right(units, position.character)

    def range(self, start: int, end: int) -> lsp.Range:
        def position(offset: int) -> lsp.Position:
            line = bisect_right(self._starts, min(offset, len(self.text))) - 1
            return lsp.Position(line, self._codec.client_num_units(self.text[self._starts[line] : offset]))

        return lsp.Range(position(start), position(end))


class Buffer:
    def __init__(self, uri: str, text: Text) -> None:
        self.uri, self.text = uri, text
        self.path = os.path.realpath(to_fs_path(uri) or re.sub(r"\W", "_", uri))
        self.is_ruleset = False  # once it is one, it stays one while it is half typed
        self.checked: tuple[Text, facade.Analysis] | None = None
        self.last_readable: facade.Analysis | None = None
        self.edits = 0  # to it, or to what it extends
