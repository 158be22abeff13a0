"""The order of play, as one state machine. Narration, sampling, solving and `play` step it; the book is told from it.

Fighters are numbered in the order given, and a set of them is a bit mask.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from math import inf
from typing import Any, NamedTuple

from rulecast.base.memory import OnDemand
from rulecast.language.model.program import Action, FightRules, Formula

DRAW = -1
_MOST_REMEMBERED = 5_000  # a great melee meets ever new moments
Seats = tuple[int, ...]


class Testing:
    """Everyone is tested for being down or out. As what is due, it is answered as a turn is."""


class NewRound:
    """A round begins, unless the limit is reached."""


class Ordering(NamedTuple):
    """The fighters are put in order by `initiative`."""

    initiative: Formula


class Turns(NamedTuple):
    """Each fighter who is not out runs an action, in turn."""

    action: Action
    together: bool = False

    def takes(self, key: str) -> bool:
        field = self.action.inputs.find(key)
        return field is not None and (key == "defender" or field.is_party)

    @property
    def has_defender(self) -> bool:
        return self.takes("defender")


Stage = Testing | NewRound | Ordering | Turns
TESTING, NEW_ROUND = Testing(), NewRound()


def stages_of(rules: FightRules) -> list[Stage]:
    """After the last, play goes back to the new round."""
    stages: list[Stage] = [TESTING, *map(Turns, rules.start), NEW_ROUND, *map(Turns, rules.before_round)]
    stages += [Ordering(rules.initiative)] if rules.initiative else []
    for action in rules.round:
        stages += [Turns(action, True), TESTING] if action in rules.together else [Turns(action)]
    return stages


class DueOrder(NamedTuple):
    """Answered with these fighters, in the order in which they go."""

    fighters: Seats


class DueTarget(NamedTuple):
    """Answered with the defender."""

    attacker: int
    allies: Seats
    enemies: Seats


class DueTurn(NamedTuple):
    """Answered with `verdict`, or with None if the action was refused. A list that it does not take is empty."""

    action: Action
    attacker: int
    defender: int
    allies: Seats = ()
    enemies: Seats = ()
    together: bool = False


Due = Testing | DueOrder | DueTarget | DueTurn


def verdict(fighters: int, *, out: int = 0, down: int = 0, tested: int = 0) -> int:
    """Who was found out or down, as one number. Whoever was tested and is not down is up again."""
    return out | down << fighters | tested << 2 * fighters


class Standing:
    """What follows from who is out and who is down. A side that has nobody on their feet is out as a whole."""

    def __init__(self, side_of: list[int], up: int, down: int) -> None:
        self.on_their_feet = tuple([at for at in range(len(side_of)) if (up & ~down) >> at & 1])
        sides = {side_of[at] for at in self.on_their_feet}
        self.fighters = tuple([at for at, side in enumerate(side_of) if up >> at & 1 and side in sides])
        self.up = sum([1 << at for at in self.fighters])
        self.down = down & self.up
        self.winner = None if len(sides) > 1 else next(iter(sides), DRAW)  # a side, DRAW, or None while it goes on
        self.enemies = {side: tuple([at for at in self.fighters if side_of[at] != side]) for side in sides}
        self.friends = {side: tuple([at for at in self.fighters if side_of[at] == side]) for side in sides}
        self.targets = {side: next((at for at in self.on_their_feet if side_of[at] != side), 0) for side in sides}


class Position(NamedTuple):
    """A moment as plain numbers. With no `order`, fighters go as they were given."""

    up: int
    down: int = 0
    order: Seats = ()
    stage: int = 0
    at: int = 0  # in the order
    defender: int | None = None  # once a target is worked out


class Moment(dict[Any, "Moment"]):
    """A state of the machine. Indexing it by the answer to what is `due` gives the next.

    When nothing is due, the fight has a winner, or else a round is about to begin: index it by None.
    """

    __slots__ = ("_machine", "due", "position", "runner", "standing")
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, machine: OrderOfPlay, position: Position, standing: Standing, due: Due | None) -> None:
        self._machine, self.position, self.standing, self.due = machine, position, standing, due
        self.runner = None if due is None else machine.runner_for(due)

    def __missing__(self, answer: Any) -> Moment:
        machine, due, (up, down, order, stage, at, _) = self._machine, self.due, self.position
        if type(due) is DueTarget:
            following = machine.moment(up, down, order, stage, at, answer)
        elif type(due) is DueOrder or due is None:
            following = machine.moment(up, down, answer or (), stage + 1)
        else:
            up, down = machine.after(up, down, answer or 0)
            following = machine.moment(up, down, order, *((stage + 1,) if due is TESTING else (stage, at + 1)))
        if machine.remembers:
            self[answer] = following
        return following


class OrderOfPlay:
    """`runner_for` gives whatever the one who steps the machine wants at hand for something that is due."""

    def __init__(
        self, rules: FightRules, side_of: list[int], runner_for: Callable[[Due], Any], *, for_solving: bool = False
    ) -> None:
        self.side_of = side_of
        self.stages = stages_of(rules)
        self.runner_for = runner_for
        self.remembers = True
        self._for_solving = for_solving
        self._room = inf if for_solving else _MOST_REMEMBERED
        self._has_target = rules.target is not None
        self._as_given = tuple(range(len(side_of)))
        turns = {at: one for at, one in enumerate(self.stages) if isinstance(one, Turns)}
        self._turns = {at: (one, [*map(one.takes, ("defender", "allies", "enemies"))]) for at, one in turns.items()}
        self._last_turns = max(turns)
        self._moments: dict[Position, Moment] = {}
        self.standing = lru_cache(maxsize=_MOST_REMEMBERED)(lambda up, down: Standing(side_of, up, down))
        self._roster = lru_cache(maxsize=_MOST_REMEMBERED)(
            lambda standing, stage: OnDemand(partial(self._whole_turn, standing, stage))
        )

    def after(self, up: int, down: int, verdict: int) -> tuple[int, int]:
        size = len(self.side_of)
        return up & ~verdict, (down & ~(verdict >> 2 * size) | verdict >> size) & up

    def run_turns(self, moment: Moment, state: Any, random: Any) -> tuple[Moment, int]:
        """The rest of a stage, and how many turns were refused. It makes no moments, for when none is met twice."""
        standing, (_, _, order, stage, at, _), refused = moment.standing, moment.position, 0
        roster = self._roster(standing, stage)
        for fighter in (order or self._as_given)[at:]:
            if not (run := roster[fighter]):
                continue
            if answer := run(state, random, None):
                standing = self.standing(*self.after(standing.up, standing.down, answer))
                if standing.winner is not None:
                    break
                roster = self._roster(standing, stage)
            elif answer is None:
                refused += 1
        return self.moment(standing.up, standing.down, order, stage + 1), refused

    def _whole_turn(self, standing: Standing, stage: int, fighter: int, defender: int | None = None) -> Any:
        """Its runner, which first works out the target if there is one. None for a fighter who is out."""
        if not standing.up >> fighter & 1:
            return None
        run = self.runner_for(due := self._turn(stage, fighter, standing, defender))
        if type(due) is not DueTarget:
            return run
        against = OnDemand[int, Any](partial(self._whole_turn, standing, stage, fighter))
        return lambda *given: against[run(*given)](*given)

    def moment(
        self, up: int, down: int = 0, order: Seats = (), stage: int = 0, at: int = 0, defender: int | None = None
    ) -> Moment:
        """The first thing that is due from a Position on."""
        standing = self.standing(up, down)
        due: Due | None = None
        up = standing.up
        while standing.winner is None:
            if stage == len(self.stages):
                stage, order = self.stages.index(NEW_ROUND), ()
            if type(now := self.stages[stage]) is not Turns:
                due = DueOrder(standing.fighters) if type(now) is Ordering else TESTING if now is TESTING else None
                break
            going = order or self._as_given
            while at < len(going) and not up >> going[at] & 1:
                at += 1
            if at < len(going):
                due = self._turn(stage, going[at], standing, defender)
                if self._for_solving and stage == self._last_turns:  # who has gone no longer matters
                    order, at = tuple([one for one in going[at:] if up >> one & 1]), 0
                break
            stage, at = stage + 1, 0
        else:
            order, stage, at = (), 0, 0
        position = Position(up, standing.down, order, stage, at, defender)
        if (found := self._moments.get(position)) is None:
            found = Moment(self, position, standing, due)
            if self.remembers:
                self._moments[position] = found
                self.remembers = len(self._moments) < self._room
        return found

    def _turn(self, stage: int, fighter: int, standing: Standing, defender: int | None) -> Due:
        side, (turns, (has_defender, has_allies, has_enemies)) = self.side_of[fighter], self._turns[stage]
        aims, allies = has_defender and self._has_target and defender is None, standing.friends[side]
        if aims or has_allies:
            allies = allies[: (own := allies.index(fighter))] + allies[own + 1 :]
        if aims:
            return DueTarget(fighter, allies, standing.enemies[side])
        if defender is None:
            defender = standing.targets[side] if has_defender else fighter
        enemies = standing.enemies[side] if has_enemies else ()
        return DueTurn(turns.action, fighter, defender, allies if has_allies else (), enemies, turns.together)
