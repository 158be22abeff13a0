"""From a path or a bundled name to a ruleset's file."""

import os
from collections.abc import Callable
from pathlib import Path

from rulecast.base.files import RULESETS, bundled
from rulecast.base.names import fold


def find(name: str, folder: Path, holds: Callable[[Path], bool] = os.path.isfile) -> Path | None:
    """A file in `folder` comes before a bundled ruleset of the same name. A Windows path works everywhere."""
    portable = name.replace("\\", "/")
    for path in (folder / name, folder / portable):
        if holds(path):
            return path
    return next((shipped for known, shipped in bundled().items() if fold(known) == fold(portable)), None)


def name_from_file(file: Path, ruleset: str) -> str:
    """How a file names a ruleset that the user named from the current folder."""
    path = find(ruleset, Path()) or Path(ruleset)
    if is_bundled(path) and not os.path.isfile(ruleset):
        return ruleset
    try:
        return Path(os.path.relpath(path.resolve(), file.resolve().parent)).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return path.resolve().as_posix()


def is_bundled(path: Path) -> bool:
    return path.is_relative_to(RULESETS)


def display_name(path: Path) -> str:
    return path.relative_to(RULESETS).as_posix() if is_bundled(path) else os.path.normpath(path)
