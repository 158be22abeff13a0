"""A text that is being edited, checked with the other unsaved texts in place of their files."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate
from pathlib import Path

from rulecast.analysis.checking import check_limits, every_problem
from rulecast.base.problems import Place, Problem, Problems, Source
from rulecast.editor.game_schema import Schema, schema_for
from rulecast.editor.trials import settings_in_trials
from rulecast.engine.exact.budget import Progress
from rulecast.language.check.scope import FormulaSetting, watched
from rulecast.language.loading import read_ruleset
from rulecast.language.model.program import empty_program
from rulecast.source.loaders import Loader, Texts
from rulecast.source.locate import display_name

Span = tuple[int, int]  # of offsets into a buffer


class CheckedText:
    """`path` is a real path. `program` is None if nothing could be made out."""

    def __init__(self, path: str, text: str, others: Texts, *, lint: bool = True) -> None:
        self.settings: list[FormulaSetting] = []
        token = watched.set((path, self.settings))
        try:
            self.loaded = loaded = read_ruleset(path, Loader({**others, path: text}), lint=lint)
        finally:
            watched.reset(token)
        self.program, self.tree, self.is_sound = loaded.so_far, loaded.own_tree, loaded.is_sound
        self.source = self.tree.source if self.tree else Source(display_name(Path(path)), text, path)
        problems = Problems()
        problems.add(*loaded.problems)
        if self.is_sound and lint:
            check_limits(loaded.program, problems)
        self.problems = problems.sorted()
        self.extended = {name: real for (name, _), real in loaded.files.lookups.items() if real}
        if self.program and self.tree:
            self.settings += settings_in_trials(self.program, self.tree)

    def every_problem(self, progress: Progress | None) -> list[Problem]:
        """With the examples and the bounds, as `check` has them."""
        return every_problem(self.loaded, progress)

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

    def setting_at(self, offset: int) -> tuple[FormulaSetting, int] | None:
        """The formula that holds the letter at this offset, and which of its letters that is."""
        starts = ((self.offset(one.scalar.line, one.scalar.column), at) for at, one in enumerate(self.settings))
        _, nearest = max((pair for pair in starts if pair[0] <= offset), default=(0, -1))
        letters = self.settings[nearest].scalar.letter_places() if nearest >= 0 else ()
        at = next((at for at, place in enumerate(letters) if self.offset(*place) == offset), None)
        return None if at is None else (self.settings[nearest], at)
