"""Looks for any way at all in which a fight can end. Fields that cannot bear on that are left as they began."""

from __future__ import annotations

from collections.abc import Sequence

from rulecast.base import limits
from rulecast.base.problems import RulesError
from rulecast.engine.exact.budget import Budget
from rulecast.engine.exact.slicing import sliced
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Due, DueOrder, Moment, Position
from rulecast.fight.solving.packing import Slot, mask_of
from rulecast.fight.solving.tables import REFUSED, Tables
from rulecast.language.model.values import Value

_EFFORT = 0.03  # of one search
Node = tuple[Moment, int]


class Search:
    def __init__(self, line_up: LineUp) -> None:
        self.line_up, self.machine = line_up, line_up.order_of_play(for_solving=True)
        self.tables = Tables(line_up, Budget(line_up.place, _EFFORT), ())
        self._bearing: set[Slot] = set()
        self._met: set[Due] = set()
        self._endless: set[Node] = set()

    def is_endless(self, position: Position, values: Sequence[Value], rounds: int) -> bool:
        moment, state = self.machine.moment(position), self.tables.state_of(values, rounds)
        self.tables.budget.allowed = self.tables.budget.spent + int(limits.ODDS_WORK * _EFFORT)
        try:
            while (found := self._closure(moment, state)) is None:
                self._endless.clear()
        except RulesError:  # too large to tell, or a fault that play may never meet
            self.tables = Tables(self.line_up, Budget(self.line_up.place, _EFFORT), ())
            self._bearing, self._met, self._endless = set(), set(), set()
            return False
        return found

    def _closure(self, moment: Moment, state: int) -> bool | None:
        """None if more fields turned out to bear on the end, so that the search must begin again."""
        tables = self.tables
        waiting = [(moment, state & mask_of(self._bearing))]
        seen = set(waiting)
        while waiting:
            moment, state = node = waiting.pop()
            if node in self._endless:
                continue
            if moment.due is None:
                if moment.standing.winner is not None:
                    return False
                following = [(moment[None], int(tables.next_round(tables.packing.array([state]))[0]))]
            elif moment.due not in self._met and self._widens(moment.due):
                return None
            else:
                (ways,) = (table := tables.of[moment.due]).ways([state])
                kept = state & ~mask_of(table.writes)
                following = [
                    (moment[tables.answers[answer]], state if answer == REFUSED else kept | code)
                    for answer, code in zip(ways.answers, ways.codes, strict=True)
                ]
            tables.budget.spend(50 + 20 * len(following))
            bearing = mask_of(self._bearing)
            new = [one for one in dict.fromkeys((at, code & bearing) for at, code in following) if one not in seen]
            seen.update(new)
            waiting += new
        self._endless |= seen
        return True

    def _widens(self, due: Due) -> bool:
        self._met.add(due)
        at_first, waiting = len(self._bearing), [due]
        while waiting:
            if not (found := self._read_for_the_end(waiting.pop())) <= self._bearing:
                self._bearing |= found
                waiting = list(self._met)
        return len(self._bearing) > at_first

    def _read_for_the_end(self, due: Due) -> set[Slot]:
        if isinstance(due, DueOrder):
            return set(self.tables.of[due].reads)
        routine, places = self.tables.moves.of(due)[0]
        slots = {register: self.tables.slots[at] for register, at in places.items()}
        outputs = [*routine.outputs[:1], *(one for one in routine.outputs[1:] if slots[one] in self._bearing)]
        self.tables.budget.spend(2_000)
        return {slots[one] for one in sliced(routine, outputs).inputs if one in slots}
