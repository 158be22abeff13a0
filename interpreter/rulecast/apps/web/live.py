"""A ruleset that is loaded again whenever one of its files changes."""

from __future__ import annotations

from threading import Lock
from typing import NamedTuple

from rulecast import facade
from rulecast.base.problems import Problem
from rulecast.language.model.program import Program


class Version(NamedTuple):
    """The last good rules, the good ones before them, and what is wrong with the files now."""

    number: int
    program: Program
    previous: Program | None
    problems: tuple[Problem, ...]


class Live:
    def __init__(self, name: str) -> None:
        self._follower = facade.Follower(name)
        self._lock = Lock()

    def current(self) -> Version:
        with self._lock:
            now = self._follower.current()
        return Version(now.number, now.rules.program, now.previous.program if now.previous else None, now.problems)
