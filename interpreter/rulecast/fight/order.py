"""The one interpreter of the order of play. Narration, sampling, solving and `play` all step it.

Fighters have seats, numbered in the order given, and a set of them is a bit mask.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from math import inf
from typing import Any, NamedTuple

from rulecast.fight.stages import NEW_ROUND, TESTING, NewRound, Ordering, Stage, StatusCheck, Turns, takes
from rulecast.language.model.program import ActionRule
from rulecast.language.model.values import Value

DRAW = -1
_MOST_REMEMBERED = 5_000  # standings; a great melee meets ever new ones
Seats = tuple[int, ...]
Lot = Callable[[int], int]  # draws one of 0 to n - 1


class DueOrder(NamedTuple):
    """The first of each group rolls initiative for it. Answered with the fighters, in the order in which they go."""

    groups: tuple[Seats, ...]


class DueTarget(NamedTuple):
    """Answered with the defender."""

    attacker: int
    allies: Seats
    enemies: Seats


class DueTurn(NamedTuple):
    """Answered with `verdict`, or with None if the action was refused. A list that it does not take is empty."""

    action: ActionRule
    attacker: int
    defender: int
    allies: Seats = ()
    enemies: Seats = ()
    together: bool = False


Due = StatusCheck | DueOrder | DueTarget | DueTurn  # a test is answered with `verdict` too


def verdict(fighters: int, *, out: int = 0, down: int = 0, tested: int = 0) -> int:
    """Who was found out or down, as one number. Whoever was tested and is not down is up again."""
    return out | down << fighters | tested << 2 * fighters


def mask(seats: Iterable[int]) -> int:
    return sum([1 << seat for seat in seats])


def everyone(seats: int) -> int:
    """The mask of the first so many."""
    return (1 << seats) - 1


def ranked(groups: Sequence[Seats], rolls: Sequence[Value], lot: Lot) -> Seats:
    """The highest roll first, and lists by their first difference. Each run of ties is shuffled from its end."""
    order: list[int] = []
    for _, run in groupby(sorted(range(len(groups)), key=rolls.__getitem__, reverse=True), rolls.__getitem__):
        tied = list(run)
        for last in range(len(tied) - 1, 0, -1):
            drawn = lot(last + 1)
            tied[last], tied[drawn] = tied[drawn], tied[last]
        order += [seat for at in tied for seat in groups[at]]
    return tuple(order)


class Standing:
    """What follows from who is out and who is down. A side that has nobody on their feet is out as a whole."""

    def __init__(self, side_of: Sequence[int], up: int, down: int) -> None:
        self.side_of = side_of
        self.on_their_feet = tuple([at for at in range(len(side_of)) if (up & ~down) >> at & 1])
        sides = {side_of[at] for at in self.on_their_feet}
        self.fighters = tuple([at for at, side in enumerate(side_of) if up >> at & 1 and side in sides])
        self.up = mask(self.fighters)
        self.down = down & self.up
        self.fallen = everyone(len(side_of)) & ~mask(self.on_their_feet)  # down or out
        self.winner = None if len(sides) > 1 else next(iter(sides), DRAW)  # a side, DRAW, or None while it goes on

    def allies(self, seat: int) -> Seats:
        return tuple([at for at in self.fighters if self.side_of[at] == self.side_of[seat] and at != seat])

    def enemies(self, seat: int) -> Seats:
        return tuple([at for at in self.fighters if self.side_of[at] != self.side_of[seat]])

    def usual_target(self, seat: int) -> int:
        return next((at for at in self.on_their_feet if self.side_of[at] != self.side_of[seat]), seat)


class Position(NamedTuple):
    """Where a fight stands, as plain numbers."""

    up: int  # those who are not out
    down: int = 0
    order: Seats = ()  # of initiative; whoever is not in it goes last, as given
    stage: int = 0
    gone: int = 0  # those who are through with this stage
    acting: int | None = None  # who is in the middle of it
    part: int = 0  # of theirs
    defender: int | None = None  # once its target is worked out
    begun: int = 0  # those who put off their action, and have had what comes before it
    afresh: int = 0  # those whose sheets were changed from outside: a test comes first, and may bring them back

    def delayed(self) -> Position:
        """With the action that is due put off until its fighter comes up in `order`."""
        if self.acting is None:
            return self
        return self._replace(acting=None, part=0, defender=None, begun=self.begun | 1 << self.acting)

    @property
    def progress(self) -> tuple[int, ...]:
        """It grows with every step of a round."""
        waiting = (self.up & ~self.gone).bit_count()
        return not self.afresh, self.stage, -waiting, self.part, self.defender is not None


START = Position(up=-1)  # everyone


class MomentOfPlay(dict[Any, "MomentOfPlay"]):
    """A state of the machine. Indexing it by the answer to what is `due` gives the next.

    When nothing is due, the fight has a winner, or else a round is about to begin: index it by None.
    """

    __slots__ = ("_machine", "due", "position", "standing")
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, machine: OrderOfPlay, position: Position, standing: Standing, due: Due | None) -> None:
        self._machine, self.position, self.standing, self.due = machine, position, standing, due

    def __missing__(self, answer: Any) -> MomentOfPlay:
        following = self[answer] = self._machine.moment(self._machine.answered(self, answer))
        return following


class OrderOfPlay:
    """For solving, it forgets all that can no longer matter, so that more moments are one."""

    def __init__(
        self, stages: Sequence[Stage], side_of: Sequence[int], *, has_target: bool, for_solving: bool = False
    ) -> None:
        self.stages, self.side_of = stages, side_of
        self.risen = 0  # those who have been seen to get up again
        self.standing = lru_cache(maxsize=_MOST_REMEMBERED)(lambda up, down: Standing(side_of, up, down))
        self._has_target, self._for_solving = has_target, for_solving
        self._moments: dict[Position, MomentOfPlay] = {}
        self._new_round = stages.index(NEW_ROUND) if NEW_ROUND in stages else None
        self._orders_anew = any(type(one) is Ordering for one in stages[self._new_round :])
        in_order = [at for at, one in enumerate(stages) if type(one) is Turns and one.in_order]
        self._last_in_order = max(in_order) if in_order and self._orders_anew else inf

    def moment(self, position: Position) -> MomentOfPlay:
        """The first thing that is due from a position on."""
        standing = self.standing(position.up, position.down)
        due: Due | None = TESTING
        if not position.afresh:
            position, due = self._next_due(position._replace(up=standing.up, down=standing.down), standing)
        if not self._for_solving:
            return MomentOfPlay(self, position, standing, due)
        position = position if position.afresh else self._all_that_matters(position, standing, due)
        return self._moments.setdefault(position, MomentOfPlay(self, position, standing, due))

    def answered(self, moment: MomentOfPlay, answer: Any) -> Position:
        position, due = moment.position, moment.due
        if type(due) is DueTarget:
            return position._replace(defender=answer)
        if type(due) is DueTurn:
            return self.tested(position, answer or 0)._replace(part=position.part + 1, defender=None)
        if position.afresh:
            return self._tested_afresh(position, answer)
        if type(due) is DueOrder:
            position = position._replace(order=answer)
        elif type(due) is StatusCheck:
            position = self.tested(position, answer)
        return Position(*position[:3], position.stage + 1)

    def tested(self, position: Position, verdict: int) -> Position:
        size, up = len(self.side_of), position.up & ~verdict
        down = (position.down & ~(verdict >> 2 * size) | verdict >> size) & up
        self.risen |= position.down & up & ~down
        return position._replace(up=up, down=down)

    def _tested_afresh(self, position: Position, found: int) -> Position:
        """Amid what happens together, nobody else is tested yet."""
        if self.is_together(position):
            found &= verdict(len(self.side_of), out=position.afresh, down=position.afresh, tested=position.afresh)
        return self.tested(position._replace(up=position.up | position.afresh, afresh=0, defender=None), found)

    def is_together(self, position: Position) -> bool:
        return any(type(one) is Turns and one.together for one in self.stages[position.stage : position.stage + 1])

    def _next_due(self, position: Position, standing: Standing) -> tuple[Position, Due | None]:
        # Without rounds there is but one side, which goes through the stages once.
        while standing.winner is None or (self._new_round is None and standing.winner != DRAW):
            if position.stage >= len(self.stages):
                if self._new_round is None:
                    break
                position = Position(*position[:2], () if self._orders_anew else position.order, self._new_round)
            match stage := self.stages[position.stage]:
                case NewRound():
                    break
                case StatusCheck():
                    return position, stage
                case Ordering():
                    return position, DueOrder(self.groups(standing.fighters, by_side=stage.by_side))
            if (going_on := self._next_part(position, stage)) is not None:
                assert going_on.acting is not None
                action = stage.parts[going_on.part]
                return going_on, self.due(action, going_on.acting, standing, going_on.defender, stage.together)
            position = Position(*position[:3], position.stage + 1)
        return position, None

    def _next_part(self, position: Position, stage: Turns) -> Position | None:
        acting, gone = position.acting, position.gone
        if acting is not None:
            if position.up >> acting & 1 and position.part < len(stage.parts):
                return position
            gone = -1 if stage.once else gone | 1 << acting
        for seat in (*(position.order if stage.in_order else ()), *range(len(self.side_of))):
            if (position.up & ~gone) >> seat & 1:
                part, begun = len(stage.before) * (position.begun >> seat & 1), position.begun & ~(1 << seat)
                return position._replace(gone=gone, acting=seat, part=part, defender=None, begun=begun)
        return None

    def still_to_go(self, position: Position, stage: Turns) -> Iterator[Position]:
        """Where each fighter who has something left of a stage takes it up."""
        while going_on := self._next_part(position, stage):
            yield going_on
            position = going_on._replace(part=len(stage.parts))

    def _all_that_matters(self, position: Position, standing: Standing, due: Due | None) -> Position:
        if due is None and standing.winner is not None:
            return Position(*position[:2], stage=len(self.stages))
        to_go = position.up
        if position.stage >= self._last_in_order:
            to_go &= ~position.gone if position.stage == self._last_in_order else 0
        order = tuple([seat for seat in position.order if to_go >> seat & 1])
        return position._replace(order=order, gone=position.gone & position.up)

    def groups(self, fighters: Seats, *, by_side: bool) -> tuple[Seats, ...]:
        """Those who share a roll of initiative."""
        return tuple([tuple(one) for _, one in groupby(fighters, self.side_of.__getitem__ if by_side else None)])

    def due(
        self, action: ActionRule, seat: int, standing: Standing, defender: int | None = None, together: bool = False
    ) -> DueTarget | DueTurn:
        """What comes next of an action that a fighter is to run."""
        if defender is None and takes(action, "defender"):
            if self._has_target:
                return DueTarget(seat, standing.allies(seat), standing.enemies(seat))
            defender = standing.usual_target(seat)
        allies = standing.allies(seat) if takes(action, "allies") else ()
        enemies = standing.enemies(seat) if takes(action, "enemies") else ()
        return DueTurn(action, seat, seat if defender is None else defender, allies, enemies, together)
