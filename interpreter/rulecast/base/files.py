"""Reading and writing files without losing any, and finding the ones that ship with the package."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rulecast.base import limits
from rulecast.base.problems import Place, Source, whole_file

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries `rulesets` and `schemas` inside the package; a checkout has them at its top.
_DATA = PACKAGE if (PACKAGE / "schemas").is_dir() else PACKAGE.parent.parent
RULESETS = _DATA / "rulesets"
SCHEMAS = _DATA / "schemas"
_ENCODINGS = {"utf_8": "utf-8", "cp1252": "windows-1252"} | {
    name: name.replace("_", "-") for name in ("utf_16", "utf_16_le", "utf_16_be", "utf_32")
}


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


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The text of a file with plain line ends, and the encoding that it was saved in."""
    from charset_normalizer import from_bytes  # slow to import, and a cached ruleset needs none of it

    readings = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False)
    reading = min(readings, key=_doubt, default=None)
    if reading is None or (reading.encoding == "cp1252" and _is_mostly_utf8(data)):
        text = data.decode("utf-8", "replace")
        before = text[: text.find("\ufffd")]
        place = Place(Source(name), before.count("\n") + 1, len(before) - before.rfind("\n"))
        raise place.error("encoding", "this is not text in one known encoding", "save the file as plain text, in UTF-8")
    text = plain_lines(str(reading))
    encoding = _ENCODINGS.get(reading.encoding, "utf-8")
    return text, "utf-8-sig" if encoding == "utf-8" and reading.bom else encoding


def _doubt(reading: CharsetMatch) -> tuple[bool, int, int]:
    """The library ranks readings as prose, and so takes UTF-8 that is full of signs for something else."""
    text = str(reading)
    return (
        text.count("\0") > 3,
        -len(text.encode("ascii", "ignore")),
        [*_ENCODINGS, reading.encoding].index(reading.encoding),
    )


def _is_mostly_utf8(data: bytes) -> bool:
    """Whole UTF-8 letters beside a stray byte mean a damaged or mixed file, which no one reading gets right."""
    text = data.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")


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
        raise whole_file(str(output)).error(
            "file", f"{output} is a file that this command reads", "choose another name"
        )


def refuse_read_only(path: Path) -> None:
    # Replacing a file needs only the folder's permission, and an administrator may write to anything.
    if os.path.isfile(path) and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        hint = "nothing was changed; make it writable, or use a copy"
        raise whole_file(str(path)).error("file", f"{path} is read-only", hint)


def write_atomically(path: Path, data: bytes, *, overwrite: bool) -> None:
    """Write a file whole or not at all. An existing one is replaced only with `overwrite`."""
    write_together([(path, data, overwrite)])


def write_together(files: Sequence[tuple[Path, bytes, bool]]) -> None:
    """Each is a path, its data and whether to overwrite. All are written beside their places before any is moved in."""
    drafts: list[tuple[Path, Path]] = []
    made: list[Path] = []
    try:
        for path, data, overwrite in files:
            target = Path(os.path.realpath(path))
            if target.exists() and not target.is_file():
                raise whole_file(str(path)).error("file", f"{path} is not an ordinary file", "choose another name")
            if target.exists() and not overwrite:
                raise FileExistsError
            refuse_read_only(path)
            drafts.append((target.with_name(f".rulecast-{os.urandom(6).hex()}.tmp"), target))
            with drafts[-1][0].open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for (path, _, overwrite), (draft, target) in zip(files, drafts, strict=True):  # noqa: B007 - for the message
            is_new = not target.exists()
            _publish(draft, target, overwrite=overwrite)
            made += [target] if is_new else []
        made = []
    except FileExistsError:
        hint = "choose another name, or add --force to replace it"
        raise whole_file(str(path)).error("file", f"{path} already exists", hint) from None
    except OSError as error:
        hint = "nothing was changed; check the folder, its permissions and the free space"
        raise whole_file(str(path)).error("file", f"cannot write {path}: {error.strerror}", hint) from None
    finally:
        for leftover in (*made, *(draft for draft, _ in drafts)):
            with contextlib.suppress(OSError):
                leftover.unlink()


def _publish(draft: Path, target: Path, *, overwrite: bool) -> None:
    if overwrite:
        with contextlib.suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
        return
    try:
        os.link(draft, target)  # unlike a rename, this fails if the name was taken meanwhile
    except OSError:
        if target.exists():
            raise FileExistsError from None
        draft.replace(target)  # the file system has no hard links
