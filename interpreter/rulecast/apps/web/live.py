"""A ruleset that is loaded again whenever one of its files changes."""

from __future__ import annotations

import os
from threading import Lock
from typing import NamedTuple

from rulecast import facade
from rulecast.base.problems import Problem, RulesError
from rulecast.language.model.program import Program


class Version(NamedTuple):
    """The last good rules, the good ones before them, and what is wrong with the files now."""

    number: int
    program: Program
    previous: Program | None
    problems: tuple[Problem, ...]


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _texts(program: Program) -> dict[str | None, str]:
    return {source.path: source.text for source in (program.source, *program.source.extends)}


class Live:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = Lock()
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._version = Version(1, self._load(), None, ())

    def _load(self) -> Program:
        # Each file is stamped before it is read, so a save during loading is not missed.
        self._stamps = {}
        return facade.load_program(self._name, lambda path: self._stamps.update({path: _stamp(path)}))

    def current(self) -> Version:
        if not self._lock.acquire(blocking=False):
            return self._version  # another request is loading; the page asks again in a moment
        try:
            old = self._version
            missing = any(problem.code == "file" for problem in old.problems)
            if missing or any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
                self._version = self._reloaded(old)
            return self._version
        finally:
            self._lock.release()

    def _reloaded(self, old: Version) -> Version:
        try:
            program = self._load()
        except RulesError as error:
            return (
                old if error.problems == old.problems else old._replace(number=old.number + 1, problems=error.problems)
            )
        if _texts(program) == _texts(old.program):
            return old._replace(number=old.number + 1, problems=()) if old.problems else old
        return Version(old.number + 1, program, old.program, ())
