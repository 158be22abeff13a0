"""A ruleset's files as they were in a git revision: its links, its submodules and its names."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from rulecast.base.files import refuse_oversized
from rulecast.base.problems import Place, argument_place
from rulecast.source.loaders import Loader
from rulecast.source.locate import display_name, find, is_bundled

_LINK, _FOLDER, _SUBMODULE = "120000", "040000", "160000"
_MOST_LINKS = 40


class _GitFailed(Exception):
    """Carries git's own message."""


class _Entry(NamedTuple):
    repository: Path
    mode: str
    object: str
    size: int = 0


def _git(folder: Path, *arguments: str, environment: dict[str, str] | None = None) -> bytes:
    try:
        command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False, env=environment)
    except (OSError, ValueError):
        raise argument_place("git").error("file", "git cannot be run", "install it, or give `diff` two files") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise _GitFailed(f"\ngit says: {said}" if said else "")
    return done.stdout


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


class RevisionLoader(Loader):
    """The revision is of the repository that holds `name`. Shipped games, and files outside it, are as they are now."""

    def __init__(self, name: str, revision: str) -> None:
        super().__init__()
        self._revision = revision
        self._listings: dict[_Entry, dict[str, _Entry]] = {}
        # A hook is started with GIT_DIR and its like set, and they would follow us into every other folder.
        local = _line(_git(Path(), "rev-parse", "--local-env-vars")).split()
        self._unpinned = {key: value for key, value in os.environ.items() if key not in local or "CONFIG" in key}
        self._file = Loader().locate(name, Path(), argument_place(name), "")
        self._root, self._environment = self._repository_of(self._file, argument_place(name))
        try:
            commit = self._git(self._root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except _GitFailed as said:
            hint = f"give a branch, a tag or a commit, such as `HEAD` or `main`{said}"
            message = f"git knows no revision `{revision}` here"
            raise argument_place(revision).error("unknown-name", message, hint) from None
        self._commit = _line(commit)

    def _repository_of(self, file: Path, place: Place) -> tuple[Path, dict[str, str]]:
        """Its top folder, and the environment in which git finds it."""
        searches = [(file.parent, self._unpinned), (file.resolve().parent, self._unpinned)]
        if "GIT_DIR" in os.environ:  # the repository may be kept apart from its files
            searches.append((Path(), os.environ | {"GIT_DIR": os.path.abspath(os.environ["GIT_DIR"])}))
        said = ""
        for folder, environment in searches:
            try:
                root = Path(_line(_git(folder, "rev-parse", "--show-toplevel", environment=environment))).resolve()
            except _GitFailed as failure:
                said = said or str(failure)
                continue
            if file.resolve().is_relative_to(root):
                return root, environment | {"GIT_WORK_TREE": str(root)}
        raise place.error("file", f"{file} is not in a git repository", f"give `diff` two files{said}")

    def _git(self, repository: Path, *arguments: str) -> bytes:
        environment = self._environment if repository == self._root else self._unpinned
        return _git(repository, *arguments, environment=environment)

    def _entry(self, real: Path) -> _Entry | None:
        """What the revision holds at a path that has no links in it."""
        if real == self._root:
            return _Entry(real, _FOLDER, self._commit)
        folder = self._entry(real.parent) if real.is_relative_to(self._root) else None
        if folder is None or folder.mode not in (_FOLDER, _SUBMODULE):
            return None
        if folder not in self._listings:
            self._listings[folder] = self._list(real.parent if folder.mode == _SUBMODULE else folder.repository, folder)
        listing = self._listings[folder]
        # Windows and macOS open a name in any letter case.
        alike = (entry for name, entry in listing.items() if name.casefold() == real.name.casefold())
        return listing.get(real.name) or next(alike, None)

    def _list(self, repository: Path, folder: _Entry) -> dict[str, _Entry]:
        listing = {}
        for line in os.fsdecode(self._git(repository, "ls-tree", "-z", "--long", folder.object)).split("\0")[:-1]:
            facts, name = line.split("\t", 1)
            mode, _, object, size = facts.split()
            listing[name] = _Entry(repository, mode, object, int(size) if size.isdigit() else 0)
        return listing

    def _content(self, entry: _Entry) -> bytes:
        return self._git(entry.repository, "cat-file", "blob", entry.object)

    def _link_target(self, real: Path) -> str | None:
        if entry := self._entry(real):
            return os.fsdecode(self._content(entry)) if entry.mode == _LINK else None
        return os.readlink(real) if os.path.islink(real) else None

    def real_path(self, path: Path) -> str:
        """With each link leading where it led then."""
        real, parts, links = Path(), [*reversed(path.absolute().parts)], 0
        while parts and links <= _MOST_LINKS:
            part = parts.pop()
            if part == "..":
                real = real.parent
            elif target := self._link_target(real / part):
                parts += reversed(Path(target).parts)
                links += 1
            else:
                real /= part
        return str(real)

    def _file_at(self, path: Path) -> _Entry | None:
        entry = self._entry(Path(self.real_path(path)))
        return entry if entry and entry.mode not in (_LINK, _FOLDER, _SUBMODULE) else None

    def holds(self, path: Path) -> bool:
        if self._file_at(path):
            return True
        real = Path(self.real_path(path))
        return not real.is_relative_to(self._root) and os.path.isfile(real)

    def _before_renames(self, path: Path) -> Path | None:
        """Followed commit by commit, since a file may have changed too much to be known at one leap."""
        name = path.resolve().relative_to(self._root).as_posix()
        for command in (("diff", "HEAD"), ("log", "--follow", f"{self._commit}..HEAD"), ("diff", self._commit)):
            only = ("--format=", "--", name) if command[0] == "log" else ("--",)
            renames = self._git(self._root, *command, "--find-renames", "--diff-filter=R", "--name-status", "-z", *only)
            fields = os.fsdecode(renames).split("\0")
            for old, new in zip(fields[1::3], fields[2::3], strict=True):
                name = old if new == name else name
            if self._file_at(self._root / name):
                return Path(os.path.relpath(self._root / name))
        return None

    def locate(self, name: str, folder: Path, place: Place, chain: str) -> Path:
        try:
            if chain:
                found = find(name, folder, self.holds)
            else:
                found = self._file if self.holds(self._file) else self._before_renames(self._file)
        except _GitFailed as said:
            hint = f"if it is in a submodule, fetch that with `git submodule update --init`{said}"
            raise place.error("file", f"git cannot read `{name}` in {self._revision}{chain}", hint) from None
        if found is None:
            hint = "choose a later revision; `git add` it, if it was renamed; or give `diff` the game that it extends"
            raise place.error("file", f"there is no `{name}` in {self._revision}{chain}", hint)
        return found

    def name_of(self, path: Path) -> str:
        return f"{self._revision}:{display_name(path)}" if self._file_at(path) else display_name(path)

    def read(self, path: Path, place: Place | None) -> bytes:
        if (entry := self._file_at(path)) is None:
            return super().read(path if is_bundled(path) else Path(self.real_path(path)), place)
        name = self.name_of(path)
        place = place or argument_place(name)
        refuse_oversized(entry.size, name, place)
        try:
            return self._content(entry)
        except _GitFailed as said:
            raise place.error("file", f"git cannot read {name}", f"choose another revision{said}") from None
