"""Reading and writing files without losing any, and finding the ones that ship with the package."""

import errno
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from rulecast.base import limits
from rulecast.base.problems import Place, Source, whole_file

PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries `rulesets` and `schemas` inside the package; a checkout has them at its top.
_DATA = PACKAGE if (PACKAGE / "schemas").is_dir() else PACKAGE.parent.parent
RULESETS = _DATA / "rulesets"
SCHEMAS = _DATA / "schemas"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "windows-1252")
_WAITS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds, for another program to let go of a file

# It is told of each file that is about to be read, and of where that was asked for. It may refuse.
before_reading: ContextVar[Callable[[Path, Place], None] | None] = ContextVar("before_reading", default=None)


def bundled() -> dict[str, Path]:
    """The shipped rulesets by name, games before house rules."""
    paths = sorted(RULESETS.glob("*.yaml")) + sorted(RULESETS.glob("*/*.yaml"))
    return {path.relative_to(RULESETS).with_suffix("").as_posix(): path for path in paths}


def read_bytes(path: Path, place: Place | None = None) -> bytes:
    """The content of an ordinary file of bounded size. `place` is where it was asked for."""
    place = place or whole_file(str(path))
    try:
        # A pipe or a device could block, or never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise place.error("file", f"{path} is not an ordinary file", "give the path of a file")
        if watcher := before_reading.get():
            watcher(path, place)
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise place.error("file", f"cannot read {path}: {reason}", "check the path and its permissions") from None
    refuse_oversized(len(data), path, place)
    return data


def refuse_oversized(size: int, name: str | Path, place: Place) -> None:
    if size > limits.FILE_BYTES:
        message = f"{name} is larger than the limit of {limits.FILE_BYTES:,} bytes"
        raise place.error("limit", message, "split it into several files")


def plain_lines(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file with plain line ends, and its encoding, which is worked out unless it is given."""
    if encoding is None:
        import chardet  # it loads its language models, which takes longer than reading a whole game

        found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=limits.FILE_BYTES, no_match_encoding=None)
        encoding = (found["encoding"] or "utf-8").lower().replace("ascii", "utf-8")
    try:
        return plain_lines(data.decode(encoding)), encoding
    except UnicodeDecodeError as error:
        lines = data[: error.start].decode(encoding, "replace").split("\n")
        place, hint = Place(Source(name), len(lines), len(lines[-1]) + 1), "save the file as plain text, in UTF-8"
        raise place.error("encoding", "this is not text in one known encoding", hint) from None


def read_source(path: Path, name: str | None = None, place: Place | None = None) -> Source:
    name, data = name or str(path), read_bytes(path, place)
    source = Source(name, decode(data, name)[0], str(path.resolve()))
    source.fingerprint = fingerprint(data)
    return source


def fingerprint(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def in_folder(folder: Path, name: str) -> Path:
    """A path that a file names. One that was written on Windows works everywhere."""
    return folder / (name if os.path.lexists(folder / name) else name.replace("\\", "/"))


def refuse_to_replace(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Not even --force lets a command write over what it reads."""
    if os.path.exists(output) and any(one and os.path.exists(one) and os.path.samefile(one, output) for one in inputs):
        message = f"{output} is a file that this command reads"
        raise whole_file(str(output)).error("file", message, "choose another name")


def refuse_read_only(path: Path) -> None:
    # Replacing a file needs only the folder's permission, and an administrator may write to anything.
    if os.path.isfile(path) and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        hint = "nothing was changed; make it writable, or use a copy"
        raise whole_file(str(path)).error("file", f"{path} is read-only", hint)


def write_atomically(path: Path, data: bytes, *, overwrite: bool) -> None:
    """Write a file whole or not at all. An existing one is replaced only with `overwrite`."""
    with drafted(path, data, overwrite=overwrite):
        pass


@contextmanager
def drafted(path: Path, data: bytes, *, overwrite: bool) -> Iterator[None]:
    """The file is written beside its place at once, and moved in when the block ends without an error."""
    target, place = Path(os.path.realpath(path)), whole_file(str(path))
    draft = target.parent / f".rulecast-{os.urandom(6).hex()}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise place.error("file", f"{path} is not an ordinary file", "choose another name")
        if target.exists() and not overwrite:
            raise FileExistsError
        refuse_read_only(path)
        with draft.open("xb") as file:
            _take_after(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield
        if not _moved_in(draft, target, overwrite=overwrite):
            hint = "nothing was changed; close it there, or wait for OneDrive or the virus scanner, and try again"
            raise place.error("file", f"cannot write {path}: another program is holding it open", hint)
    except FileExistsError:
        hint = "choose another name, or add --force to replace it"
        raise place.error("file", f"{path} already exists", hint) from None
    except OSError as error:
        hint = "nothing was changed; check the folder, its permissions and the free space"
        raise place.error("file", f"cannot write {path}: {error.strerror}", hint) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _take_after(target: Path, draft: Path) -> None:
    """The new file gets the old one's group, owner, permissions and attributes, as far as this user may give them."""
    if not target.exists():
        return
    status = target.stat()
    for user, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, user, group)
    with suppress(OSError):  # not every file system has them
        shutil.copystat(target, draft)
        os.utime(draft)


def _moved_in(draft: Path, target: Path, *, overwrite: bool) -> bool:
    if not overwrite:
        with suppress(OSError, AttributeError):  # some file systems, and a browser, have no hard links
            os.link(draft, target)  # unlike a rename, this fails if the name was taken meanwhile
            return True
        if target.exists():
            raise FileExistsError
    # Windows refuses while any other program has either file open, as scanners do for a moment after each save.
    for wait in _WAITS:
        time.sleep(wait)
        try:
            draft.replace(target)
            return True
        except PermissionError as error:
            if error.errno == errno.EPERM:
                raise
    return False
