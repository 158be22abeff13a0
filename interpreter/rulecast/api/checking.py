"""What `rulecast check` does: which files it looks at, and the problems in them all."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from rulecast.analysis.checking import every_problem
from rulecast.api.loading import load
from rulecast.base.files import bundled, read_source
from rulecast.base.memory import without_collection
from rulecast.base.names import several
from rulecast.base.problems import Problem, Problems, RulesError, argument_place
from rulecast.engine.exact.budget import Progress, part_of
from rulecast.language.loading import read_ruleset
from rulecast.play.state import State
from rulecast.play.storage import OnDisk
from rulecast.source.kinds import kind_of_file
from rulecast.source.loaders import Loader, Texts
from rulecast.source.tracked_files import reading_only


@dataclass(frozen=True)
class CheckReport:
    problems: tuple[Problem, ...]
    files: int  # how many were checked

    def passes(self, *, strict: bool = False) -> bool:
        """With `strict`, a warning fails too."""
        failing = ("error", "warning") if strict else ("error",)
        return not any(problem.severity in failing for problem in self.problems)


def is_state_file(name: str) -> bool:
    return os.path.isfile(name) and kind_of_file(read_source(Path(name)).text) == "state"


def is_checkable(path: str) -> bool:
    """Characters and other tools' files lie beside rulesets and state files."""
    try:
        text = read_source(Path(path)).text
    except RulesError:
        return True  # checking it reports why
    return kind_of_file(text) not in ("character", "other")


def _files_under(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        plain = (name for name in folders if not name.startswith(".") and name != "node_modules")
        folders[:] = sorted(name for name in plain if not os.path.exists(os.path.join(parent, name, "pyvenv.cfg")))
        names = (name for name in sorted(files) if name.lower().endswith((".yaml", ".yml")) and name[0] != ".")
        yield from filter(is_checkable, (os.path.join(parent, name) for name in names))


def find_problems(
    ruleset: str | os.PathLike[str], *, texts: Texts | None = None, progress: Progress | None = None
) -> list[Problem]:
    """Errors, warnings, notes, failed examples and breached bounds. `texts` stand in for the files at their paths."""
    return every_problem(read_ruleset(os.fspath(ruleset), Loader(texts), lint=True, validate_bundled=True), progress)


def _problems_in(name: str, progress: Progress | None) -> list[Problem]:
    try:
        return _problems_in_state(Path(name)) if is_state_file(name) else find_problems(name, progress=progress)
    except RulesError as error:
        return list(error.problems)


def _problems_in_state(path: Path) -> list[Problem]:
    """What `play` would say of its characters, if it read them all."""
    state = State(OnDisk(path))
    state.document.whole()
    sheets = state.sheets(load(state.find_ruleset()).program)
    for who in sheets:
        sheets.get(who)
    return [*state.warnings, *(one for faults in sheets.faults.values() for one in faults)]


def check(
    paths: Iterable[str | os.PathLike[str]], *, tracked: Iterable[str] | None = None, progress: Progress | None = None
) -> CheckReport:
    """Each path is a ruleset, a state file, a folder or a bundled name.

    With `tracked`, it is an error for any of them to need another file from under the current folder.
    """
    names, problems, files = [os.fspath(path) for path in several(paths)], Problems(), dict[str, str]()
    for path in names:
        is_folder = os.path.isdir(path)
        found = list(_files_under(path)) if is_folder else []
        if is_folder and not found and path not in bundled():
            hint = "a ruleset is a .yaml file that starts with `format: 1`"
            problems.error(argument_place(path), "file", f"there is no ruleset under {path}", hint)
        else:
            files |= {os.path.normpath(name): name for name in found or [path]}
    with nullcontext() if tracked is None else reading_only([*tracked, *names]):
        for done, name in enumerate(files.values()):
            if done:
                gc.collect()
            with without_collection():  # a ruleset is all garbage at once, when its check is over
                problems.add(*_problems_in(name, part_of(progress, done, len(files))))
            if progress:
                progress(done + 1, len(files))
    return CheckReport(tuple(problems.sorted()), len(files))
