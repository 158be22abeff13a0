"""Where a ruleset's files come from, and whether what was read from them is still true."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rulecast.base.files import bundled, decode, fingerprint, plain_lines, read_bytes, refuse_oversized
from rulecast.base.names import Suggestion, closest, listed
from rulecast.base.problems import Place, RulesError, whole_file
from rulecast.source.locate import display_name, find, is_bundled

Texts = Mapping[str, str | bytes]


class Loader:
    """The disk, with `texts` in place of the files at their paths. Those need not exist."""

    def __init__(self, texts: Texts | None = None) -> None:
        self._texts = {os.path.realpath(path): text for path, text in (texts or {}).items()}

    def is_in_memory(self, path: Path) -> bool:
        return bool(self._texts) and "\0" not in str(path) and os.path.realpath(path) in self._texts

    def holds(self, path: Path) -> bool:
        return self.is_in_memory(path) or os.path.isfile(path)

    def locate(self, name: str, folder: Path, place: Place, chain: str) -> Path:
        if path := find(name, folder, self.holds):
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

    def real_path(self, path: Path) -> str:
        return os.path.realpath(path)

    def name_of(self, path: Path) -> str:
        return display_name(path)

    def read(self, path: Path, place: Place | None) -> bytes:
        if not self.is_in_memory(path):
            return read_bytes(path, place)
        text = self._texts[self.real_path(path)]
        data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
        refuse_oversized(len(data), path, place or whole_file(str(path)))
        return data

    def text_of(self, path: Path, data: bytes) -> str:
        text = self._texts.get(self.real_path(path))
        if isinstance(text, str):
            return plain_lines(text)
        return decode(data, self.name_of(path), "utf-8" if is_bundled(path) else None)[0]


@dataclass
class FilesRead:
    """All that one load depended on, even if it failed. Contents are compared, and never times."""

    # Each name that was looked up, with the folder that it was looked for in, and the real path that it led to.
    lookups: dict[tuple[str, str], str | None] = field(default_factory=dict)
    fingerprints: dict[str, bytes | None] = field(default_factory=dict)  # None if the file could not be read

    def is_stale(self, loader: Loader) -> bool:
        for (name, folder), real in self.lookups.items():
            path = find(name, Path(folder), loader.holds)
            if (path and loader.real_path(path)) != real:
                return True
        return any(_fingerprint_now(loader, real) != known for real, known in self.fingerprints.items())


def _fingerprint_now(loader: Loader, real: str) -> bytes | None:
    try:
        return fingerprint(loader.read(Path(real), None))
    except RulesError:
        return None
