"""Which files `check` looks at, and the problems in them all."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rulecast.analysis.hook import files_covered
from rulecast.base.files import bundled, read_source
from rulecast.base.problems import Problem, Problems, RulesError, argument_place
from rulecast.engine.exact.budget import Progress, part_of
from rulecast.language.loading import examined
from rulecast.language.model.program import Program
from rulecast.play.state import read_state
from rulecast.source.kinds import kind_of_file
from rulecast.source.layers import Layers
from rulecast.source.nodes import Mapping


def is_state_file(name: str) -> bool:
    return os.path.isfile(name) and kind_of_file(read_source(Path(name)).text) == "state"


def _is_ours(path: str) -> bool:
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
        for path in (
            os.path.join(parent, name)
            for name in sorted(files)
            if name.lower().endswith((".yaml", ".yml")) and name[0] != "."
        ):
            if _is_ours(path):
                yield path


def find_problems(name: str, progress: Progress | None = None) -> list[Problem]:
    """Everything that `check` reports: errors, warnings, failed examples and breached bounds."""
    layers = Layers(Problems())
    return every_problem(layers, lambda: layers.read(name), progress)


def every_problem(layers: Layers, read: Callable[[], Mapping], progress: Progress | None) -> list[Problem]:
    def hold_to_bounds(program: Program) -> None:
        if "balance" in program.tree:
            from rulecast.analysis.balance import check_balance

            gc.enable()  # odds make garbage
            check_balance(program, layers.problems, progress)

    return examined(layers, read, hold_to_bounds)


def _problems_in(name: str, progress: Progress | None) -> list[Problem]:
    try:
        if not is_state_file(name):
            return find_problems(name, progress)
        read_state(Path(name))
    except RulesError as error:
        return list(error.problems)
    return []


def paths_for_hook(staged: Sequence[str], *, strict: bool) -> list[str]:
    covered = dict.fromkeys([*staged, *files_covered(staged, strict=strict)])
    return [path for path in covered if not os.path.isfile(path) or _is_ours(path)]


def check_paths(paths: Sequence[str], progress: Progress | None) -> tuple[list[Problem], int]:
    """The problems, and how many files were checked."""
    problems, files = Problems(), list[str]()
    for path in paths:
        is_folder = os.path.isdir(path)
        found = list(_files_under(path)) if is_folder else []
        if is_folder and not found and path not in bundled():
            hint = "a ruleset is a .yaml file that starts with `format: 1`"
            problems.error(argument_place(path), "file", f"there is no ruleset under {path}", hint)
        else:
            files += found or [path]
    files = list({os.path.normpath(name): name for name in files}.values())
    for done, name in enumerate(files, 1):
        gc.disable()  # a ruleset is all garbage at once, when its check is over
        if done > 1:
            gc.collect()
        problems.add(*_problems_in(name, part_of(progress, done - 1, len(files))))
        if progress:
            progress(done, len(files))
    return problems.sorted(), len(files)
