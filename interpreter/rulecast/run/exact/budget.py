"""Keeps exact odds within time and memory."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

from rulecast.base import limits
from rulecast.base.problems import Place, RulesError
from rulecast.run.ir import Draw

# Told how much is done, out of how much, now and then.
Progress = Callable[[float, float], None]


class TooLarge(RulesError):
    """Exact odds would take too long. Sampling still works."""


class Budget:
    def __init__(
        self, place: Place, seconds: float | None = None, progress: Progress | None = None, what: str = ""
    ) -> None:
        self.what = what  # what to blame, if not the latest draw
        self.place = place
        self.seconds = limits.ODDS_SECONDS if seconds is None else seconds
        self.progress = progress
        self.draw: Draw | None = None
        self._start = monotonic()

    def tick(self) -> None:
        spent = monotonic() - self._start
        if spent > self.seconds:
            raise self.refusal(f"they take over {self.seconds:g} seconds")
        if self.progress:
            self.progress(spent, self.seconds)

    def room_for(self, states: int, width: int = 1, bits: int = 1) -> None:
        if states > limits.ODDS_STATES or states * width > limits.ODDS_CELLS:
            raise self.refusal("there are too many outcomes to keep apart")
        if states * bits > limits.ODDS_BITS:
            raise self.refusal("the fractions grow too long")
        self.tick()

    def refusal(self, why: str) -> TooLarge:
        place, what = self.place, self.what or "this"
        if self.draw and not self.what:
            site = self.draw.site
            place, what = site.code.place(site.expr), f"`{site.text}` in the step `{self.draw.purpose}`"
        message = f"{what} is past the limit for exact odds: {why}"
        return TooLarge(
            [place.problem("too-large", message, "add `--trials 100000` to sample it, with a stated margin")]
        )
