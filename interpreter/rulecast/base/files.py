"""Reading and writing files without losing any, and finding the ones that ship with the package."""

from __future__ import annotations

import codecs
import contextlib
import os
import stat
from pathlib import Path

from rulecast.base import limits
from rulecast.base.problems import Place, RulesError, Source, whole_file

PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries `rulesets` and `schemas` inside the package; a checkout has them at its top.
_DATA = PACKAGE if (PACKAGE / "schemas").is_dir() else PACKAGE.parent.parent
RULESETS = _DATA / "rulesets"
SCHEMAS = _DATA / "schemas"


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
    if len(data) > limits.FILE_BYTES:
        message = f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes"
        raise place.error("limit", message, "split it into several files")
    return data


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The text of a file with plain line ends, and the encoding that it was saved in."""
    encoding = _marked_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Whole UTF-8 sequences beside a stray byte mean a damaged or mixed file, not Windows-1252.
        if encoding or _mostly_utf8(data):
            raise _undecodable(data, error.start, name, encoding or "utf-8") from None
        encoding = "windows-1252"
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as second:
            raise _undecodable(data, second.start, name, "utf-8 or windows-1252") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding or "utf-8"


def _mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    stray = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - stray >= stray


def _marked_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    even, odd = data[0:400:2].count(0), data[1:400:2].count(0)
    if max(even, odd) * 8 > len(data[:400]):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _undecodable(data: bytes, offset: int, name: str, encoding: str) -> RulesError:
    place = Place(Source(name), data.count(b"\n", 0, offset) + 1, offset - data.rfind(b"\n", 0, offset))
    return place.error("encoding", f"this is not {encoding} text", "save the file as plain text, in UTF-8")


def read_source(path: Path, name: str | None = None, place: Place | None = None) -> Source:
    name = name or str(path)
    return Source(name, decode(read_bytes(path, place), name)[0], str(path.resolve()))


def write_atomically(path: Path, data: bytes, *, overwrite: bool) -> None:
    """Write a file whole or not at all. An existing one is replaced only with `overwrite`."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise whole_file(str(path)).error("file", f"{path} is not an ordinary file", "choose another name")
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        else:
            _publish_new(draft, target)
    except FileExistsError:
        hint = "choose another name, or add --force to replace it"
        raise whole_file(str(path)).error("file", f"{path} already exists", hint) from None
    except OSError as error:
        hint = "nothing was changed; check the folder, its permissions and the free space"
        raise whole_file(str(path)).error("file", f"cannot write {path}: {error.strerror}", hint) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _publish_new(draft: Path, target: Path) -> None:
    try:
        os.link(draft, target)  # unlike a rename, this fails if the name was taken meanwhile
    except OSError:
        if target.exists():
            raise FileExistsError from None
        draft.replace(target)  # the file system has no hard links
