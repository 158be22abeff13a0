"""How a figure is found, and the one choice between solving and sampling."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from rulecast.base.problems import RulesError
from rulecast.engine.exact.budget import Progress, TooLarge, part_of
from rulecast.engine.runtime.sources import new_seed

T = TypeVar("T")
_CHEAP = 0.1  # of the work that exact odds are allowed when they are insisted on
_FIXED_SEED = 1


class Executor(Protocol):
    """As `concurrent.futures` has it, which cannot be imported without threads."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


@dataclass(frozen=True)
class Method:
    """By default, exact if that is cheap, and else `fallback_trials` samples. `exact` or `trials` insists on one.

    `progress` is told how much is done out of how much, and may raise to stop the work.
    """

    exact: bool = False
    trials: int | None = None
    seed: int | None = None
    effort: float = 1
    fallback_trials: int = 10_000
    executor: Executor | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if min(self.fallback_trials, 1 if self.trials is None else self.trials) < 1:
            raise ValueError("the number of trials must be at least 1")
        if self.exact and self.trials:
            raise TypeError("give `exact` or `trials`, not both")

    def seeded(self) -> Method:
        """With its seed settled, for many runs to share. A sample that nobody asked for is the same every time."""
        if self.seed is not None:
            return self
        return replace(self, seed=new_seed() if self.trials else _FIXED_SEED)

    def following(self, trials: int | None) -> Method:
        """After one figure that took `trials`, the rest of a set are sampled too, so that differences are steady."""
        return replace(self, trials=self.fallback_trials) if trials and not self.trials else self

    def shared_among(self, jobs: Sequence[T]) -> Iterator[tuple[T, Method]]:
        """Each job, with a method whose progress counts as that job's share."""
        for at, job in enumerate(jobs):
            if self.progress:
                self.progress(at, len(jobs))
            yield job, replace(self, progress=part_of(self.progress, at, len(jobs)))


def solve_or_sample(method: Method, solve: Callable[[float], T], sample: Callable[[int, int], T] | None) -> T:
    """`solve` is given an effort, and `sample` the trials and a seed. Counted work decides, never time."""
    if method.exact or sample is None:
        return solve(method.effort)
    if not method.trials:
        try:
            return solve(method.effort * _CHEAP)
        except RulesError as error:  # written out for each fighter, rules may pass a limit that a sample does not
            if not isinstance(error, TooLarge) and error.problems[0].code != "limit":
                raise
    return sample(method.trials or method.fallback_trials, method.seeded().seed or 0)
