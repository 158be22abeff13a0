"""Looks for any way at all in which a fight can end. Fields that cannot bear on that are left as they began."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rulecast.base import limits
from rulecast.base.problems import RulesError
from rulecast.engine.exact.budget import Budget
from rulecast.engine.exact.slicing import sliced
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import Due, DueOrder, DueTarget, MomentOfPlay, Position
from rulecast.fight.solving.packing import BitSlot, mask_of
from rulecast.fight.solving.tables import REFUSED, Tables
from rulecast.fight.stages import NEW_ROUND, StatusCheck, Turns
from rulecast.language.model.values import Value

_EFFORT = 0.03  # of one search
_LEAST_SHARE = 1 / 16  # of that, after searches that were too large to tell
Node = tuple[MomentOfPlay, int]


class _MoreFields(Exception):
    """More of them turn out to bear on the end, so the search must begin again."""


class Search:
    """`in_any_order` lets anyone do anything at any time. That finds more ends, but need not try a party's orders."""

    def __init__(self, line_up: LineUp, *, in_any_order: bool) -> None:
        self.line_up, self.in_any_order = line_up, in_any_order
        self.machine = line_up.order_of_play(for_solving=True)
        self._share = 1.0
        self._forget()

    def _forget(self) -> None:
        self.tables = Tables(self.line_up, Budget(self.line_up.place, _EFFORT), ())
        self._bearing, self._met, self._endless = set[BitSlot](), dict[Due, None](), set[Node]()

    def is_endless(self, position: Position, values: Sequence[Value], rounds: int) -> bool:
        moment, state = self._after(self.machine.moment(position)), self.tables.state_of(values, rounds)
        self.tables.budget.allowed = self.tables.budget.spent + int(limits.ODDS_WORK * _EFFORT * self._share)
        while True:
            try:
                return self._has_no_end(moment, state)
            except _MoreFields:
                self._endless.clear()
            except RulesError:  # too large to tell, or a fault that play may never meet
                self._share = max(self._share / 2, _LEAST_SHARE)
                self._forget()
                return False

    def _has_no_end(self, moment: MomentOfPlay, state: int) -> bool:
        waiting = [(moment, state & mask_of(self._bearing))]
        seen = set(waiting)
        while waiting:
            if (node := waiting.pop()) in self._endless:
                continue
            if node[0].standing.winner is not None:
                return False
            following = list(self._following(*node))
            self.tables.budget.spend(50 + 20 * len(following))
            bearing = mask_of(self._bearing)
            new = [one for one in dict.fromkeys((at, code & bearing) for at, code in following) if one not in seen]
            seen.update(new)
            waiting += new
        self._endless |= seen
        return True

    def _following(self, moment: MomentOfPlay, state: int) -> Iterator[Node]:
        tables = self.tables
        if moment.due is None:
            later = int(tables.next_round(tables.packing.array([state]))[0])
            yield (moment if self.in_any_order else moment[None]), later
            yield from ((one, state) for one in self._all_in_a_round(moment) if self.in_any_order)
            return
        self._meet(moment.due)
        (ways,) = (table := tables.of[moment.due]).ways([state])
        for answer, code in zip(ways.answers, ways.codes, strict=True):
            following = moment[tables.answers[answer]]
            changed = state if answer == REFUSED else state & ~mask_of(table.writes) | code
            yield (following if isinstance(moment.due, DueTarget) else self._after(following)), changed

    def _after(self, moment: MomentOfPlay) -> MomentOfPlay:
        """In any order, each step leads back to the start of a round."""
        if not self.in_any_order:
            return moment
        return self.machine.moment(Position(*moment.position[:2], stage=self.line_up.stages.index(NEW_ROUND)))

    def _all_in_a_round(self, start: MomentOfPlay) -> Iterator[MomentOfPlay]:
        for at, stage in list(enumerate(self.line_up.stages))[start.position.stage :]:
            position = start.position._replace(stage=at)
            if isinstance(stage, StatusCheck):
                yield self.machine.moment(position)
            for part in range(len(stage.parts)) if isinstance(stage, Turns) else ():
                yield from (
                    self.machine.moment(position._replace(acting=one, part=part)) for one in start.standing.fighters
                )

    def _meet(self, due: Due) -> None:
        at_first, waiting = len(self._bearing), [] if due in self._met else [due]
        self._met[due] = None
        while waiting:
            if not (found := self._read_for_the_end(waiting.pop())) <= self._bearing:
                self._bearing |= found
                waiting = list(self._met)
        if len(self._bearing) > at_first:
            raise _MoreFields

    def _read_for_the_end(self, due: Due) -> set[BitSlot]:
        if isinstance(due, DueOrder):
            return set(self.tables.of[due].reads)
        routine, places = self.tables.moves.of(due)
        slots = {register: self.tables.slots[at] for register, at in places.items()}
        outputs = [*routine.outputs[:1], *(one for one in routine.outputs[1:] if slots[one] in self._bearing)]
        self.tables.budget.spend(2_000)
        return {slots[one] for one in sliced(routine, outputs).inputs if one in slots}
