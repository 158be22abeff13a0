"""A ruleset's files as they were in a git revision."""

import os
import subprocess
from pathlib import Path

from rulecast.base import limits
from rulecast.base.files import decode
from rulecast.base.problems import Place, Problems, Source, argument_place
from rulecast.source.layers import Layers
from rulecast.source.locate import display_name, find, is_bundled, locate


def _git(folder: Path, *arguments: str) -> bytes | None:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], capture_output=True, stdin=subprocess.DEVNULL, check=False
        )
    except (OSError, ValueError):
        raise argument_place("git").error("file", "git cannot be run", "install it, or give `diff` two files") from None
    return None if done.returncode else done.stdout


class PastLayers(Layers):
    """A shipped game, and a file outside the repository, are read as they are now."""

    def __init__(self, name: str, revision: str) -> None:
        super().__init__(Problems(), validate_bundled=False)
        self.revision = revision
        root = _git(locate(name, Path(), argument_place(name)).resolve().parent, "rev-parse", "--show-toplevel")
        if root is None:
            raise argument_place(name).error("file", f"{name} is not in a git repository", "give `diff` two files")
        self.root = Path(os.fsdecode(root).strip()).resolve()
        commit = _git(self.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if commit is None:
            hint = "give a branch, a tag or a commit, such as `HEAD` or `main`"
            raise argument_place(revision).error("unknown-name", f"git knows no revision `{revision}` here", hint)
        self.commit = commit.decode().strip()

    def _blob(self, path: Path) -> tuple[str, int] | None:
        """The name and size of what git holds at that path."""
        if not (real := path.resolve()).is_relative_to(self.root):
            return None
        name = real.relative_to(self.root).as_posix()
        listed = (_git(self.root, "--literal-pathspecs", "ls-tree", "--long", self.commit, "--", name) or b"").split()
        return (listed[2].decode(), int(listed[3])) if listed[1:2] == [b"blob"] else None

    def _locate(self, name: str, folder: Path, place: Place, chain: str) -> Path:
        if self._blob(path := folder / name.replace("\\", "/")):
            return path
        if (now := find(name, folder)) and (is_bundled(now) or not now.resolve().is_relative_to(self.root)):
            return now
        hint = "choose a later revision; or, for a new file, give `diff` the game that it extends"
        raise place.error("file", f"there is no `{name}` in {self.revision}{chain}", hint)

    def _read(self, path: Path, place: Place | None) -> Source:
        if (blob := self._blob(path)) is None:
            return super()._read(path, place)
        name = f"{self.revision}:{display_name(path)}"
        data = _git(self.root, "cat-file", "blob", blob[0]) if blob[1] <= limits.FILE_BYTES else None
        if data is None:
            message = f"{name} cannot be read, or is larger than the limit of {limits.FILE_BYTES:,} bytes"
            raise (place or argument_place(name)).error("file", message, "choose another revision")
        return Source(name, decode(data, name)[0], str(path.resolve()))
