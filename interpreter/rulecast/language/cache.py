"""Checked rulesets, kept between commands. An entry is used only if it is whole and all its sources are unchanged."""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rulecast.base.files import PACKAGE, SCHEMAS, write_atomically
from rulecast.base.problems import RulesError
from rulecast.language.loading import Loaded, read_ruleset
from rulecast.source.loaders import Loader
from rulecast.source.locate import find, is_bundled

_MOST_ENTRIES = 100
_NAME_LENGTH = 32
_LARGEST_SOURCE = 300_000  # past this, storing an entry costs more than it is likely to save


def read_cached(name: str) -> Loaded:
    entry, loader = _entry(name), Loader()
    if entry:
        # Whatever is wrong with an entry, the files themselves are the answer.
        with contextlib.suppress(Exception):
            if (stored := _fetch(entry)) and not stored.files.is_stale(loader):
                return stored
    loaded = read_ruleset(name, loader)
    with contextlib.suppress(OSError, RulesError, RecursionError):
        if entry and loaded.is_sound and sum(map(os.path.getsize, loaded.files.fingerprints)) < _LARGEST_SOURCE:
            _store(entry, pickle.dumps(replace(loaded, own_tree=None), pickle.HIGHEST_PROTOCOL))
    return loaded


def _entry(name: str) -> Path | None:
    folder, path = os.environ.get("RULECAST_CACHE"), find(name, Path())
    if folder == "off" or path is None:
        return None
    if not folder:
        from platformdirs import user_cache_dir

        folder = user_cache_dir("rulecast", False)
    key = repr((name, is_bundled(path) or os.path.abspath(path), str(PACKAGE), sys.version))
    return Path(folder, hashlib.sha256(key.encode()).hexdigest()[:_NAME_LENGTH] + ".rules")


def _seal(payload: bytes) -> bytes:
    """Ties an entry to its own bytes, and to every file of the package that made it."""
    code = sorted(stamp for folder in (PACKAGE, SCHEMAS) for stamp in _stamps(str(folder)))
    return hashlib.sha256(repr(code).encode() + payload).digest()


def _stamps(folder: str) -> Iterator[tuple[str, int, int]]:
    for one in os.scandir(folder):
        if one.is_file():
            yield one.path, one.stat().st_size, one.stat().st_mtime_ns
        elif one.name != "__pycache__":
            yield from _stamps(one.path)


def _fetch(entry: Path) -> Loaded | None:
    if not entry.is_file():
        return None
    with entry.open("rb") as file:
        status = os.fstat(file.fileno())
        # Unpickling runs code, so only what nobody else could have written is read.
        if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return None
        seal, payload = file.read(32), file.read()
    return pickle.loads(payload) if seal == _seal(payload) else None


def _store(entry: Path, payload: bytes) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(entry, _seal(payload) + payload, overwrite=True)
    entry.chmod(0o600)
    entries = list(entry.parent.glob("[0-9a-f]" * _NAME_LENGTH + ".rules"))  # the folder may hold the user's own files
    if len(entries) > _MOST_ENTRIES:
        for old in sorted(entries, key=lambda one: one.stat().st_mtime)[: _MOST_ENTRIES // 2]:
            old.unlink()
