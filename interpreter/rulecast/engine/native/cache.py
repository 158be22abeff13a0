"""Keeps the latest modules, each of which serves every scene that keeps its assumptions.

The first for some rules assumes all that it can. When a scene breaks that, the next reads those facts as data; and if
that happens again, or the scene is quite another, it reads all of them so. So a sweep compiles at most three times.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from rulecast.base.memory import without_collection
from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Assumptions, Fact, Facts
from rulecast.engine.native.hosts import NotCompiled
from rulecast.language.model import typed
from rulecast.language.model.typed import Code

T = TypeVar("T")
_MOST_KEPT = 12
_FEW = 6  # facts; one given value moves those that start from it too


class _Compiled(NamedTuple):
    key: Hashable
    assumptions: Assumptions
    made: Any
    is_at_limit: bool  # with fewer assumptions, the rules would be too large


_latest: deque[_Compiled] = deque(maxlen=_MOST_KEPT)


def meaning_of(questions: Sequence[Code]) -> Hashable:
    """Equal for questions that were checked apart, but ask the same."""
    parts = [part for code in questions for part in typed.walk(code.root)]
    names = [part.key for part in parts if isinstance(part, typed.Local)]
    values = [part.value for part in parts if isinstance(part, typed.Literal)]
    return *(code.text for code in questions), *names, *values


def compiled_for(key: Hashable, facts: Facts, compile: Callable[[Assumptions], T]) -> T:
    """`key` is all that it depends on but the facts."""
    varying, misses, is_at_limit = set[Fact](), 0, False
    for one in reversed([*_latest]):
        if one.key == key:
            if not (broken := one.assumptions.broken_by(facts)):
                made: T = one.made
                return made
            if all(fact.type for fact in broken):
                varying |= broken | one.assumptions.varying
                misses, is_at_limit = misses + 1, is_at_limit or one.is_at_limit
    if misses and not is_at_limit:
        with suppress(RulesError):
            fewer = Assumptions(varying, all_vary=misses > 1 or len(varying) > _FEW)
            return _kept(key, fewer, compile, is_at_limit=False)
    try:
        return _kept(key, Assumptions(), compile, is_at_limit=misses > 0)
    except RulesError as error:
        raise NotCompiled(f"written out for anyone who may act, {error.problems[0].message}") from None


def _kept(key: Hashable, assumptions: Assumptions, compile: Callable[[Assumptions], T], *, is_at_limit: bool) -> T:
    with without_collection():
        made = compile(assumptions)
    _latest.append(_Compiled(key, assumptions, made, is_at_limit))
    return made
