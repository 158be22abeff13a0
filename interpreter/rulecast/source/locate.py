"""From a path or a bundled name to a ruleset's file."""

import os
from pathlib import Path

from rulecast.base.files import RULESETS, bundled, in_folder
from rulecast.base.names import Suggestion, closest, fold, listed
from rulecast.base.problems import Place


def find(name: str, folder: Path) -> Path | None:
    """A file in `folder` comes before a bundled ruleset of the same name."""
    if os.path.isfile(path := in_folder(folder, name)):
        return path
    name = name.replace("\\", "/")
    return next((shipped for known, shipped in bundled().items() if fold(known) == fold(name)), None)


def locate(name: str, folder: Path, place: Place, chain: str = "") -> Path:
    if path := find(name, folder):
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


def is_bundled(path: Path) -> bool:
    return path.is_relative_to(RULESETS)


def display_name(path: Path) -> str:
    return path.relative_to(RULESETS).as_posix() if is_bundled(path) else os.path.normpath(path)
