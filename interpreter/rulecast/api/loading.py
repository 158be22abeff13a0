"""Rules from the disk, from git or from memory; once, or followed as they change."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from rulecast.api.rules import Ruleset
from rulecast.base.problems import Problem, RulesError
from rulecast.language.cache import read_cached
from rulecast.language.loading import Loaded, read_ruleset
from rulecast.source.loaders import Loader, Texts

__all__ = ["Follower", "Texts", "Version", "load"]


def load(
    ruleset: str | os.PathLike[str], *, revision: str | None = None, texts: Texts | None = None, cached: bool = False
) -> Ruleset:
    """A bundled ruleset by name, or a file; with `revision`, as git has it. Raises RulesError.

    `texts` stand in for the files at their paths, which need not exist. `cached` keeps the checked rules on disk.
    """
    name = os.fspath(ruleset)
    if revision is None:
        return Ruleset(_read(name, texts, cached).program)
    if texts:
        raise TypeError("give `revision` or `texts`, and not both")
    from rulecast.source.revision import RevisionLoader

    return Ruleset(read_ruleset(name, RevisionLoader(name, revision)).program)


def _read(name: str, texts: Texts | None, cached: bool) -> Loaded:
    return read_cached(name) if cached and not texts else read_ruleset(name, Loader(texts))


@dataclass(frozen=True)
class Version:
    """The last good rules, the good ones before them, and what is wrong with the files now."""

    number: int  # it rises whenever any of the rest changes
    rules: Ruleset
    previous: Ruleset | None = None
    problems: tuple[Problem, ...] = ()


class Follower:
    """A ruleset that is read again whenever one of its files changes. For one thread at a time.

    The first reading raises RulesError if it fails. `require` may raise it too, to turn down rules that are sound.
    """

    def __init__(
        self,
        ruleset: str | os.PathLike[str],
        *,
        texts: Texts | None = None,
        cached: bool = False,
        require: Callable[[Ruleset], object] = lambda rules: None,
    ) -> None:
        self._name, self._cached, self._require = os.fspath(ruleset), cached, require
        self._texts = texts
        self._version = Version(1, self._load(texts))
        self._files_in_use = self._files

    def _load(self, texts: Texts | None) -> Ruleset:
        loaded = _read(self._name, texts, self._cached)
        self._files = loaded.files
        rules = Ruleset(loaded.program)
        self._require(rules)
        return rules

    def current(self, texts: Texts | None = None) -> Version:
        """As the files stand now, under `texts`, or else the first ones. It is the same object until they change."""
        texts = self._texts if texts is None else texts
        if self._files.is_stale(Loader(texts)):
            found = self._reloaded(texts)
            if found != self._version:
                self._version = replace(found, number=found.number + 1)
        return self._version

    def _reloaded(self, texts: Texts | None) -> Version:
        try:
            rules = self._load(texts)
        except RulesError as error:
            return replace(self._version, problems=error.problems)
        if self._files == self._files_in_use:  # a slip was taken back
            return replace(self._version, problems=())
        self._files_in_use = self._files
        return Version(self._version.number, rules, self._version.rules)
