"""A buffer, checked with the other open buffers in place of their files."""

from __future__ import annotations

import os
from collections.abc import Mapping as Texts
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from rulecast.analysis.checking import every_problem
from rulecast.analysis.dry_run import check_limits
from rulecast.base import limits
from rulecast.base.problems import Place, Problem, Problems, Source
from rulecast.editor.trials import settings_in_trials
from rulecast.engine.exact.budget import Progress
from rulecast.exchange.editor_schema import Schema, schema_for
from rulecast.language.check.scope import Setting, watched
from rulecast.language.loading import problems_of, program_so_far
from rulecast.language.model.program import empty_program
from rulecast.source.layers import Layers
from rulecast.source.locate import display_name
from rulecast.source.nodes import Mapping

Span = tuple[int, int]  # of offsets into a buffer


class _Buffers(Layers):
    def __init__(self, texts: Texts[str, str]) -> None:
        super().__init__(Problems(), validate_bundled=False)
        self.texts = texts

    def _read(self, path: Path, place: Place | None) -> Source:
        if (real := os.path.realpath(path)) in self.texts:
            return Source(display_name(path), self.texts[real], real)
        return super()._read(path, place)

    def tree_of(self, source: Source) -> Mapping:
        assert source.path
        if len(source.text) > limits.FILE_BYTES:
            raise Place(source).error("limit", f"this is past the limit of {limits.FILE_BYTES:,} bytes", "split it")
        self.sources[source.path] = source
        self._add(source, Path(source.path).parent, [], validate=True)
        return self._merged()


class Analysis:
    """`texts` has each open buffer by its real path. `program` is None if nothing could be made out."""

    def __init__(self, path: str, texts: Texts[str, str], *, lint: bool = True) -> None:
        self.path, self.texts = path, texts
        self.source = Source(os.path.basename(path), texts[path], path)
        self.settings: list[Setting] = []
        layers, token = _Buffers(texts), watched.set((path, self.settings))
        try:
            self.program = program_so_far(layers, lambda: layers.tree_of(self.source), lint=lint)
        finally:
            watched.reset(token)
        self.is_sound = not layers.problems.errors
        if self.program and self.is_sound and lint:
            check_limits(self.program, layers.problems)
        self.problems = problems_of(layers)
        self.paths = {real for _, _, real in layers.lookups}
        self.extended = {name: real for name, _, real in layers.lookups}
        self.tree = next((tree for tree in layers.trees if tree.source is self.source), None)
        if self.program and self.tree:
            self.settings += settings_in_trials(self.program, self.tree)

    def every_problem(self, progress: Progress) -> list[Problem]:
        """With the examples and the bounds, as `check` has them."""
        layers, source = _Buffers(self.texts), Source(self.source.name, self.source.text, self.path)
        return every_problem(layers, lambda: layers.tree_of(source), progress)

    @cached_property
    def schema(self) -> Schema:
        return schema_for(self.program or empty_program())

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.source.lines)]

    def offset(self, line: int, column: int) -> int:
        line = max(1, min(line, len(self.source.lines)))
        return self._line_starts[line - 1] + min(column - 1, len(self.source.line(line)))

    def span(self, place: Place | Problem) -> Span:
        return self.offset(place.line, place.column), self.offset(place.line, place.column + place.width)

    def setting_at(self, offset: int) -> tuple[Setting, int] | None:
        """The formula that holds the letter at this offset, and which of its letters that is."""
        starts = ((self.offset(one.scalar.line, one.scalar.column), at) for at, one in enumerate(self.settings))
        _, nearest = max((pair for pair in starts if pair[0] <= offset), default=(0, -1))
        letters = self.settings[nearest].scalar.letter_places() if nearest >= 0 else ()
        at = next((at for at, place in enumerate(letters) if self.offset(*place) == offset), None)
        return None if at is None else (self.settings[nearest], at)
