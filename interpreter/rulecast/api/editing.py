"""A ruleset's text while it is being typed: its problems, completion, hover, definitions and outline."""

from __future__ import annotations

import os
from dataclasses import dataclass

from rulecast.analysis.checking import every_problem
from rulecast.api.rules import Ruleset
from rulecast.base.files import plain_lines
from rulecast.editor import hover
from rulecast.editor.checked_text import CheckedText, Finding
from rulecast.editor.completion import Completion, completions
from rulecast.editor.outline import Heading, outline
from rulecast.engine.exact.budget import Progress
from rulecast.source.kinds import kind_of_file
from rulecast.source.loaders import Loader, Texts

__all__ = ["Completion", "Declaration", "Document", "Finding", "Heading"]


@dataclass(frozen=True)
class Declaration:
    """Where something is declared: `line_text[start:end]`, on a line that is counted from 1."""

    path: str
    line: int
    line_text: str
    start: int
    end: int


class Document:
    """One version of a file's text, which need not be saved. It is checked once, when it is first asked about.

    `texts` stand in for other files. With the `previous` version, completion works while the YAML is broken.
    Offsets count the letters of `text`, whose lines end in `\\n` alone.
    """

    def __init__(
        self, path: str | os.PathLike[str], text: str, *, texts: Texts | None = None, previous: Document | None = None
    ) -> None:
        self.path, self.text = os.path.realpath(path), plain_lines(text)
        self._others = {os.path.realpath(name): one for name, one in (texts or {}).items()}
        self._checked: CheckedText | None = None
        self._earlier: CheckedText | None = previous._last_readable() if previous else None

    def _check(self) -> CheckedText:
        self._checked = self._checked or CheckedText(self.path, self.text, self._others)
        return self._checked

    def _last_readable(self) -> CheckedText | None:
        return self._checked if self._checked and self._checked.program else self._earlier

    @property
    def is_ruleset(self) -> bool:
        """Whether the text says that it is one."""
        return kind_of_file(self.text) == "ruleset"

    def is_stale(self, texts: Texts | None = None) -> bool:
        """Whether a file that the check read has changed since, with `texts` laid over the disk."""
        loader = Loader({**(texts or {}), self.path: self.text})
        return self._checked is not None and self._checked.loaded.files.is_stale(loader)

    def rules(self) -> Ruleset | None:
        """None while the text has errors."""
        loaded = self._check().loaded
        return Ruleset(loaded.program) if loaded.is_sound else None

    def findings(self, *, in_full: bool = False, progress: Progress | None = None) -> list[Finding]:
        """`in_full` runs the examples and the bounds too, as `check` does."""
        checked = self._check()
        return list(checked.findings(every_problem(checked.loaded, progress) if in_full else checked.problems))

    def completions(self, offset: int) -> tuple[int, list[Completion]]:
        """Where the word at the offset starts, and what it could be."""
        return completions(self.path, self.text, self._others, offset, self._last_readable())

    def hover(self, offset: int) -> str:
        """In Markdown. It is empty if there is nothing to say."""
        return hover.hover(self._check(), offset)

    def definition(self, offset: int) -> Declaration | None:
        place = hover.definition(self._check(), offset)
        if place is None or place.source.path is None:
            return None
        start = place.column - 1
        return Declaration(place.source.path, place.line, place.source.line(place.line), start, start + place.width)

    def outline(self) -> list[Heading]:
        return outline(self._check())
