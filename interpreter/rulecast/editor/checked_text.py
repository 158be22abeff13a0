"""A text that is being edited, checked with the other unsaved texts in place of their files."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rulecast.analysis.checking import check_limits
from rulecast.base.names import closest
from rulecast.base.problems import Place, Problem, Problems, Source
from rulecast.editor.examples import settings_in_examples
from rulecast.editor.game_schema import Schema, schema_for
from rulecast.language.check.scope import FormulaSetting, watched
from rulecast.language.loading import read_ruleset
from rulecast.language.model.program import empty_program
from rulecast.source.loaders import Loader, Texts
from rulecast.source.locate import display_name

Span = tuple[int, int]  # of offsets into a buffer


class Finding(NamedTuple):
    """A problem, as it is shown in one buffer."""

    problem: Problem
    span: Span
    message: str
    fix: tuple[Span, str] | None


class CheckedText:
    """`path` is a real path. `program` is None if nothing could be made out."""

    def __init__(self, path: str, text: str, others: Texts, *, lint: bool = True) -> None:
        self._settings: list[FormulaSetting] = []
        token = watched.set((path, self._settings))
        try:
            self.loaded = read_ruleset(path, Loader({**others, path: text}), lint=lint)
        finally:
            watched.reset(token)
        self.program, self.tree = self.loaded.so_far, self.loaded.own_tree
        self.source = self.tree.source if self.tree else Source(display_name(Path(path)), text, path)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.source.lines)]
        if self.program and self.tree:
            self._settings += settings_in_examples(self.program, self.tree)

    @cached_property
    def problems(self) -> list[Problem]:
        """Those that are found without running the examples and the bounds."""
        problems = Problems()
        problems.add(*self.loaded.problems)
        if self.loaded.is_sound:
            check_limits(self.loaded.program, problems)
        return problems.sorted()

    @cached_property
    def schema(self) -> Schema:
        return schema_for(self.program or empty_program())

    def offset(self, line: int, column: int) -> int:
        line = max(1, min(line, len(self.source.lines)))
        return self._line_starts[line - 1] + min(column - 1, len(self.source.line(line)))

    def span(self, place: Place | Problem) -> Span:
        return self.offset(place.line, place.column), self.offset(place.line, place.column + place.width)

    def setting_at(self, offset: int) -> tuple[FormulaSetting, int] | None:
        """The formula that holds the letter at this offset, and which of its letters that is."""
        by_start = {self.offset(one.scalar.line, one.scalar.column): one for one in self._settings}
        if setting := by_start.get(max((start for start in by_start if start <= offset), default=-1)):
            for at, place in enumerate(setting.scalar.letter_places()):
                if self.offset(*place) == offset:
                    return setting, at
        return None

    def findings(self, problems: list[Problem]) -> Iterator[Finding]:
        """An error in an extended file shows at `extends`."""
        source = self.source
        for problem in problems:
            message = f"{problem.message}\n{problem.hint}".strip()
            if problem.file == source.name and problem.excerpt in ("", source.line(problem.line)):
                span = self.span(problem)
                yield Finding(problem, span, message, _fix(source.text, span, problem.meant) if problem.meant else None)
            elif problem.severity == "error":
                line = next((at for at, text in enumerate(source.lines, 1) if text.startswith("extends")), 1)
                span = self.span(Place(source, line, 1, len(source.line(line))))
                yield Finding(problem, span, f"{problem.file}, line {problem.line}: {message}", None)


def _fix(text: str, span: Span, meant: str) -> tuple[Span, str]:
    """Quotes stay, and so do the other words of a type such as `list of T`."""
    start, end = span
    if end - start > 1 and text[start] == text[end - 1] and text[start] in "'\"":
        start, end = start + 1, end - 1
    if re.search(r" of | or none", text[start:end]):
        words = {found[0]: found for found in re.finditer(r"\w+", text[start:end])}
        if slip := closest(meant, words):
            start, end = start + words[slip].start(), start + words[slip].end()
    return (start, end), meant
