"""From a path or a bundled name to a ruleset's file."""

import os
from collections.abc import Callable
from pathlib import Path

from rulecast.base.files import RULESETS, bundled
from rulecast.base.names import Suggestion, closest, fold, listed
from rulecast.base.problems import Place


def find(name: str, folder: Path, holds: Callable[[Path], bool] = os.path.isfile) -> Path | None:
    """A file in `folder` comes before a bundled ruleset of the same name. A Windows path works everywhere."""
    if holds(folder / name):
        return folder / name
    name = name.replace("\\", "/")
    if holds(folder / name):
        return folder / name
    return next((shipped for known, shipped in bundled().items() if fold(known) == fold(name)), None)


def locate(name: str, folder: Path, place: Place, chain: str, holds: Callable[[Path], bool]) -> Path:
    if path := find(name, folder, holds):
        return path
    if os.path.lexists(folder / name):
        raise place.error("file", f"`{name}` is not an ordinary file{chain}", "give the path of a ruleset's file")
    try:
        beside = [str(Path(name).parent / path.name) for path in (folder / name).parent.glob("*.y*ml")]
    except (OSError, ValueError):
        beside = []
    meant = closest(name, [*bundled(), *beside])
    hint = Suggestion(meant) if meant else f"give a file's path, or one of {listed(bundled(), 30)}"
    raise place.error("file", f"there is no ruleset `{name}`{chain}", hint)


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
