"""Problems, as they are shown in one buffer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rulecast.base.names import closest
from rulecast.base.problems import Problem
from rulecast.editor.checked_text import CheckedText, Span


class Finding(NamedTuple):
    problem: Problem
    span: Span
    message: str
    fix: tuple[Span, str] | None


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


def findings(checked: CheckedText, problems: list[Problem]) -> Iterator[Finding]:
    """An error in an extended file shows at `extends`."""
    text = checked.source.text
    for problem in problems:
        message = f"{problem.message}\n{problem.hint}".strip()
        if problem.file == checked.source.name and problem.excerpt in ("", checked.source.line(problem.line)):
            span = checked.span(problem)
            yield Finding(problem, span, message, _fix(text, span, problem.meant) if problem.meant else None)
        elif problem.severity == "error":
            found = re.search(r"^extends\b.*|\A.*", text[text.find("\nextends") + 1 :])
            start = text.find("\nextends") + 1
            where = f"{problem.file}, line {problem.line}: "
            yield Finding(problem, (start, start + (found.end() if found else 0)), where + message, None)
