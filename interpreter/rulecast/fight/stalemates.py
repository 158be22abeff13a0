"""Tells that a fight can no longer end, so that it need not be played to the most rounds allowed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Position
from rulecast.language.model.values import Value

FIRST_ASKED = 32  # after this many rounds, then twice as many, and so on
_MOST_IN_VAIN = 2  # searches after one number of rounds, beyond those that paid


class Stalemates:
    """With 0 for `first_asked`, it is never time to ask."""

    def __init__(self, line_up: LineUp, first_asked: int = FIRST_ASKED) -> None:
        self.line_up, self.first_asked = line_up, first_asked
        self.in_vain = Counter[int]()  # by the rounds played
        self.has_paid = False

    @property
    def checkpoints(self) -> int:
        """As a mask. A limit that was asked for is played to, since it may matter how things stand then."""
        return 0 if self.line_up.is_limited else -self.first_asked

    def is_time_to_ask(self, rounds: int) -> bool:
        return bool(rounds & self.checkpoints) and rounds.bit_count() == 1 and self.in_vain[rounds] < _MOST_IN_VAIN

    def holds(self, position: Position, values: Sequence[Value], rounds: int) -> bool:
        """True only if no dice can give anyone a win from here. When in doubt, it is False."""
        is_endless = any(search(position, values, rounds) for search in self._searches)
        self.has_paid |= is_endless
        self.in_vain[rounds] += -1 if is_endless else 1
        return is_endless

    @cached_property
    def _searches(self) -> list[Callable[[Position, Sequence[Value], int], bool]]:
        from rulecast.fight.solving.search import Search  # it imports NumPy

        return [Search(self.line_up, in_any_order=one).is_endless for one in (True, False)]
