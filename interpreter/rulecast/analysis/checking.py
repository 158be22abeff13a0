"""Which files `check` looks at, and the problems in them all."""

import gc
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rulecast.analysis.dry_run import check_limits
from rulecast.analysis.examples import check_examples
from rulecast.base.files import bundled, read_source
from rulecast.base.memory import without_collection
from rulecast.base.problems import Problem, Problems, RulesError, argument_place
from rulecast.engine.exact.budget import Progress, part_of
from rulecast.language.loading import Loaded, read_ruleset
from rulecast.play.document import StateDocument
from rulecast.source.kinds import kind_of_file
from rulecast.source.loaders import Loader, Texts
from rulecast.words.notes import note_slips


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
        for path in (
            os.path.join(parent, name)
            for name in sorted(files)
            if name.lower().endswith((".yaml", ".yml")) and name[0] != "."
        ):
            if is_checkable(path):
                yield path


def find_problems(name: str, progress: Progress | None = None, texts: Texts | None = None) -> list[Problem]:
    """Everything that `check` reports: errors, warnings, failed examples and breached bounds."""
    return every_problem(read_ruleset(name, Loader(texts), lint=True, validate_bundled=True), progress)


def every_problem(loaded: Loaded, progress: Progress | None = None, *, bounds: bool = True) -> list[Problem]:
    """The checker's problems, and those that are found by running the rules."""
    if not loaded.is_sound:
        return list(loaded.problems)
    program, problems = loaded.program, Problems()
    problems.add(*loaded.problems)
    try:
        check_limits(program, problems)
        note_slips(program, program.tree, problems)
        check_examples(program, problems)
        if bounds and "balance" in program.tree:
            from rulecast.analysis.balance import check_balance

            gc.enable()  # odds make garbage
            check_balance(program, problems, progress)
    except RulesError as error:
        return list(error.problems)
    return problems.sorted()


def _problems_in(name: str, progress: Progress | None) -> list[Problem]:
    try:
        if not is_state_file(name):
            return find_problems(name, progress)
        StateDocument(read_source(Path(name))).whole()
    except RulesError as error:
        return list(error.problems)
    return []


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
        if done > 1:
            gc.collect()
        with without_collection():  # a ruleset is all garbage at once, when its check is over
            problems.add(*_problems_in(name, part_of(progress, done - 1, len(files))))
        if progress:
            progress(done, len(files))
    return problems.sorted(), len(files)
