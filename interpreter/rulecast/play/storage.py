"""Where the text of a state file is kept: on disk, where it is replaced whole and under a lock, or in memory."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from rulecast.base.files import plain_lines, read_source, refuse_oversized, refuse_read_only, write_atomically
from rulecast.base.problems import Source, whole_file

_WAIT_SECONDS = 60


class InMemory:
    """`path` is where the file would be: problems name it, and its ruleset is named relative to it."""

    def __init__(self, path: Path, text: str) -> None:
        refuse_oversized(len(text), path, whole_file(str(path)))
        self.path, self._text = path, plain_lines(text)

    def read(self, *, may_be_new: bool = False) -> Source:
        return Source(str(self.path), self._text)

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()

    def write(self, text: str) -> None:
        self._text = text


class OnDisk:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, *, may_be_new: bool = False) -> Source:
        if may_be_new and not os.path.lexists(self.path):
            return Source(str(self.path))
        source = read_source(self.path)
        if not may_be_new and not source.text.strip():
            hint = "give a file that `play` or `resolve --state` wrote"
            raise whole_file(source.name).error("state", f"{self.path} is empty, and not a state file", hint)
        return source

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext() if sys.platform == "emscripten" else self._lock()  # a page has its folder to itself

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """It lies beside the file while it is held, so that every user and every shell finds the same one."""
        from filelock import FileLock, Timeout  # it imports threads, which a browser lacks

        refuse_read_only(self.path)
        real, place = Path(os.path.realpath(self.path)), whole_file(str(self.path))
        if not real.parent.is_dir():
            raise place.error("file", f"there is no folder {self.path.parent}", "make it first")
        marker = real.with_name(f".{real.name[:200]}.lock")
        lock = FileLock(marker, timeout=_WAIT_SECONDS, mode=0o666)
        try:
            lock.acquire()
        except Timeout:
            raise place.error("state", f"another command is using {self.path}", "let it finish first") from None
        except OSError as error:
            hint = f"nothing was changed; check that its folder, and {marker.name} there, can be written to"
            raise place.error("file", f"cannot lock {self.path}: {error.strerror}", hint) from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release. Whoever waits on a removed one starts again.
                marker.unlink()
            lock.release()

    def write(self, text: str) -> None:
        write_atomically(self.path, text.encode("utf-8"), overwrite=True)


Storage = InMemory | OnDisk
