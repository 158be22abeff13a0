"""Keeps what was lately made from general routines. Each serves every scene that keeps its assumptions."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from rulecast.base.memory import without_collection
from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Assumptions, Fact, Facts
from rulecast.language.model import typed
from rulecast.language.model.typed import Code

T = TypeVar("T")
_FEW = 6  # facts; one given value moves those that start from it too


class _CacheEntry(NamedTuple, Generic[T]):
    key: Hashable
    assumptions: Assumptions
    thing: T
    is_at_limit: bool  # with fewer assumptions, the rules would be too large


def meaning_of(questions: Sequence[Code]) -> Hashable:
    """Equal for questions that were checked apart, but ask the same."""
    parts = [part for code in questions for part in typed.walk(code.root)]
    names = [part.key for part in parts if isinstance(part, typed.Local)]
    values = [part.value for part in parts if isinstance(part, typed.Literal)]
    return *(code.text for code in questions), *names, *values


class RoutineCache(Generic[T]):
    """The first that is made under a key assumes all that it can. If it `widens`, then when a scene breaks that, the
    next reads those facts as data; and if that happens again, or the scene is quite another, it reads all of them so.
    A sweep of any length thus makes at most three.
    """

    def __init__(self, most: int, *, widens: bool) -> None:
        self._made, self._widens = deque[_CacheEntry[T]](maxlen=most), widens

    def get(self, key: Hashable, facts: Facts, make: Callable[[Assumptions], T]) -> T:
        """`key` is all that it depends on but the facts."""
        varying, misses, is_at_limit = set[Fact](), 0, False
        for one in reversed([*self._made]):
            if one.key == key:
                if not (broken := one.assumptions.broken_by(facts)):
                    return one.thing
                if self._widens and all(fact.type for fact in broken):
                    varying |= broken | one.assumptions.varying
                    misses, is_at_limit = misses + 1, is_at_limit or one.is_at_limit
        if misses and not is_at_limit:
            with suppress(RulesError):
                fewer = Assumptions(varying, all_vary=misses > 1 or len(varying) > _FEW)
                return self._keep(key, fewer, make, is_at_limit=False)
        return self._keep(key, Assumptions(), make, is_at_limit=misses > 0)

    def _keep(self, key: Hashable, assumptions: Assumptions, make: Callable[[Assumptions], T], is_at_limit: bool) -> T:
        with without_collection():
            thing = make(assumptions)
        self._made.append(_CacheEntry(key, assumptions, thing, is_at_limit))
        return thing
