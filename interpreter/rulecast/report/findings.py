"""What `check` prints."""

from __future__ import annotations

from collections.abc import Iterator

from click import style

from rulecast.base.problems import Problem, inert


def coloured(problem: Problem) -> str:
    label = f"{problem.severity}[{problem.code}]"
    return str(problem).replace(
        label, style(label, fg="red" if problem.severity == "error" else "yellow", bold=True), 1
    )


def _counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def as_text(problems: list[Problem], files: int) -> Iterator[str]:
    yield from (f"{coloured(problem)}\n" for problem in problems)
    errors = sum(problem.severity == "error" for problem in problems)
    counts = [
        _counted(number, thing) for number, thing in ((errors, "error"), (len(problems) - errors, "warning")) if number
    ]
    yield f"{_counted(files, 'file')} checked: {', '.join(counts) or 'no problems'}"


def _escaped(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")


def as_annotations(problems: list[Problem]) -> Iterator[str]:
    """GitHub Actions' workflow commands."""
    for one in problems:
        file = _escaped(one.file).replace(":", "%3A").replace(",", "%2C")
        message = _escaped("\n".join(filter(None, [one.message, one.hint])))
        yield f"::{one.severity} file={file},line={one.line},col={one.column},title={one.code}::{message}"
