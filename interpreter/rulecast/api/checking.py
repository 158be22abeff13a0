"""What `rulecast check` does: errors, warnings, notes, failed examples and breached bounds."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass

from rulecast.analysis import checking
from rulecast.analysis.checking import is_checkable, is_state_file
from rulecast.base.problems import Problem
from rulecast.engine.exact.budget import Progress
from rulecast.source.loaders import Texts
from rulecast.source.tracking import reading_only

__all__ = ["CheckReport", "check", "find_problems", "is_checkable", "is_state_file"]


@dataclass(frozen=True)
class CheckReport:
    problems: tuple[Problem, ...]
    files: int  # how many were checked

    def passes(self, *, strict: bool = False) -> bool:
        """With `strict`, a warning fails too."""
        failing = ("error", "warning") if strict else ("error",)
        return not any(problem.severity in failing for problem in self.problems)


def find_problems(
    ruleset: str | os.PathLike[str], *, texts: Texts | None = None, progress: Progress | None = None
) -> list[Problem]:
    """Of one ruleset. `texts` stand in for the files at their paths."""
    return checking.find_problems(os.fspath(ruleset), progress, texts)


def check(
    paths: Iterable[str | os.PathLike[str]], *, tracked: Iterable[str] | None = None, progress: Progress | None = None
) -> CheckReport:
    """Each path is a ruleset, a state file, a folder or a bundled name.

    With `tracked`, it is an error for any of them to need another file from under the current folder.
    """
    names = [os.fspath(path) for path in paths]
    with nullcontext() if tracked is None else reading_only([*tracked, *names]):
        problems, files = checking.check_paths(names, progress)
    return CheckReport(tuple(problems), files)
