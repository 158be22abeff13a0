"""What `check` prints."""

from collections import Counter
from collections.abc import Iterator

from click import style

from rulecast.base.problems import Problem, inert

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def coloured(problem: Problem) -> str:
    label = f"{problem.severity}[{problem.code}]"
    return str(problem).replace(label, style(label, fg=_COLOURS[problem.severity], bold=True), 1)


def _counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def as_text(problems: list[Problem], files: int) -> Iterator[str]:
    yield from (f"{coloured(problem)}\n" for problem in problems)
    found = Counter[str](problem.severity for problem in problems)
    counts = [_counted(found[severity], severity) for severity in _COLOURS if found[severity]]
    yield f"{_counted(files, 'file')} checked: {', '.join(counts) or 'no problems'}"


def _escaped(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")


def as_annotations(problems: list[Problem]) -> Iterator[str]:
    """GitHub Actions' workflow commands."""
    for one in problems:
        file = _escaped(one.file).replace(":", "%3A").replace(",", "%2C")
        level = "notice" if one.severity == "note" else one.severity
        message = _escaped("\n".join(filter(None, [one.message, one.hint])))
        yield f"::{level} file={file},line={one.line},col={one.column},title={one.code}::{message}"
