"""Steps one fight through the order of play. It can stop after any step, and go on from any position."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rulecast.fight.moves import ROLES, Cast, Move, Moves
from rulecast.fight.order import DueOrder, DueTarget, DueTurn, Lot, Position, Standing, everyone, ranked
from rulecast.fight.stalemates import Stalemates
from rulecast.language.model.values import Value

# Runs a move on the state, for a fighter or for nobody. Gives its answer, or None if it was refused.
Run = Callable[[Move, list[Value], int | None], Any]
_MOST_CASTS = 50_000


class Ending(NamedTuple):
    """`fell` has all who were ever down or out, and `values` one for each of the line-up's keys."""

    rounds: int
    refused: int
    standing: Standing
    fell: int
    values: Sequence[Value]


class Driver:
    def __init__(self, moves: Moves, run: Run, lot: Lot) -> None:
        self.moves, self.line_up = moves, moves.line_up
        self.machine = self.line_up.order_of_play()
        self.stalemates = Stalemates(self.line_up)
        self.rolls: dict[int, Value] = {}  # of the latest initiative, by the seat that rolled
        self._run, self._lot = run, lot
        self._cast_of = lru_cache(_MOST_CASTS)(moves.of)
        self.begin(self.line_up.begins_at, self.line_up.start)

    def begin(self, position: Position, values: Sequence[Value]) -> None:
        self.moment, self.state = self.machine.moment(position), self.moves.state_of(values)
        self.rounds = self.refused = 0
        self.fell = self.moment.standing.fallen & ~position.afresh
        self.is_endless = False

    @property
    def is_over(self) -> bool:
        is_decided = self.moment.standing.winner is not None
        return self.moment.due is None and (is_decided or self.is_endless or self.rounds >= self.line_up.limit)

    def run(self, cast: Cast, seat: int | None = None) -> Any:
        if roles := cast[1]:
            self.state[-len(ROLES) :] = roles
        return self._run(cast[0], self.state, seat)

    def step(self, rolls: Mapping[int, Value] | None = None) -> Any:
        """Does what is due, or begins a round, and gives the answer. `rolls` stand in for those of initiative."""
        due, answer = self.moment.due, None
        if due is None:
            self.rounds += 1
            self.state[self.moves.round_slot] += 1
        elif type(due) is DueOrder:
            self.rolls = {}
            for group in due.groups:
                given = [rolls[seat] for seat in group if seat in rolls] if rolls else ()
                self.rolls[group[0]] = given[0] if given else self.run(self.moves.initiative(group[0]), group[0])
            answer = ranked(due.groups, [*self.rolls.values()], self._lot)
        else:
            answer = self.run(self._cast_of(due), due.attacker if isinstance(due, DueTarget | DueTurn) else None)
            self.refused += answer is None
        self.moment = self.moment[answer]
        self.fell |= self.moment.standing.fallen
        return answer

    def finish(self, step: Callable[[], object] | None = None) -> Ending:
        """Plays to the end. A fight that is found to have none counts as if it had gone on to the limit."""
        step, refused = step or self.step, 0
        while not self.is_over:
            if self.moment.due is None:
                if self.stalemates.is_time_to_ask(self.rounds):
                    self.is_endless = self.stalemates.holds(self.moment.position, self.values, self.rounds)
                if self.is_endless:
                    break
                refused = self.refused
            step()
        standing, more = self.moment.standing, (self.line_up.limit - self.rounds) * self.is_endless
        refused = self.refused + more * (self.refused - refused)
        return Ending(self.rounds + more, refused, standing, self.fell | standing.fallen, self.values)

    @property
    def values(self) -> Sequence[Value]:
        return self.moves.values(self.state)

    def answers(self) -> Sequence[Value]:
        """To the line-up's questions, as things stand."""
        found: Sequence[Value] = self.run(self.moves.answers()) if self.line_up.questions else ()
        return found


def through_the_legs(
    drivers: Sequence[Driver], finish: Callable[[Driver], Ending] = Driver.finish
) -> Iterator[tuple[Driver, Ending]]:
    """Plays a line-up's legs from the start, with a driver for each, until the first side does not win."""
    ending = None
    for driver in drivers:
        leg = driver.line_up
        if ending is None:
            driver.begin(leg.begins_at, leg.start)
        else:
            driver.begin(leg.carried_on(ending.standing), ending.values)
            driver.fell = ending.fell & everyone(len(leg.sides[0]))
        yield driver, (ending := finish(driver))
        if leg.stops_at(ending.standing):
            return
