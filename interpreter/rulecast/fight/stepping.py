"""Steps the order of play through one fight. A narrated fight and a sampled one both go through here."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from rulecast.fight.moves import ROLES, Cast, Moves
from rulecast.fight.order import Due, DueOrder, DueTarget, DueTurn, OrderOfPlay, Seats
from rulecast.language.model.values import Value
from rulecast.language.semantics.dice import Random

# Takes the state, the generator and None. Gives the move's answer, or None if it was refused.
Runner = Callable[[list[Value], Random, None], Any]
# The rounds begun, the actions refused, who is not out, who is down, the state, and the questions' answers.
Ending = tuple[int, int, int, int, Sequence[Value], Sequence[Value]]
_MOST_RUNNERS = 50_000


def _with_roles(run: Runner, roles: tuple[Value, ...]) -> Runner:
    last = slice(-len(ROLES), None)

    def cast(state: list[Value], random: Random, _: None) -> Any:
        state[last] = roles
        return run(state, random, None)

    return cast if roles else run


def _ordering(fighters: Seats, initiatives: list[Runner]) -> Runner:
    def of_two(state: list[Value], random: Random, _: None) -> Seats:
        lead = first(state, random, None) - second(state, random, None)
        return backwards if lead < 0 or (lead == 0 and random() < 0.5) else fighters

    def of_many(state: list[Value], random: Random, _: None) -> Seats:
        rolls = sorted([(-initiatives[at](state, random, None), random(), at) for at in fighters])
        return tuple([at for _, _, at in rolls])

    first, second, backwards = initiatives[fighters[0]], initiatives[fighters[1]], fighters[::-1]
    return of_two if len(fighters) == 2 else of_many


class Stepper:
    """`runner` is given each move, with what it is for: something that is due, or a fighter's initiative."""

    def __init__(
        self,
        moves: Moves,
        runner: Callable[[Cast, Due | int | None], Runner],
        on_order: Callable[[Runner], Runner] = lambda same: same,
    ) -> None:
        def ready(cast: Cast, purpose: Due | int | None) -> Runner:
            return _with_roles(runner(cast, purpose), cast[1])

        def runner_for(due: Due) -> Runner:
            if isinstance(due, DueOrder):
                return on_order(_ordering(due.fighters, initiatives))
            return ready(moves.of(due), due)

        self.moves = moves
        self.line_up = line_up = moves.line_up
        seats = range(len(line_up.fighters) if line_up.rules.initiative else 0)
        initiatives = [ready(moves.initiative(at), at) for at in seats]
        self.machine = OrderOfPlay(line_up.rules, line_up.side_of, lru_cache(_MOST_RUNNERS)(runner_for))
        self._first = self.machine.moment(*line_up.begins_at)
        self._ask = ready(moves.answers(), None) if line_up.questions else None
        self.on_round: Callable[[Seats], None] | None = None

    def fight(self, random: Random) -> Ending:
        moment, state, rounds, refused, limit = self._first, self.moves.start[:], 0, 0, self.line_up.limit
        is_crowded = not self.machine.remembers
        while True:
            while run := moment.runner:
                if is_crowded and type(moment.due) in (DueTarget, DueTurn):
                    moment, lost = self.machine.run_turns(moment, state, random)
                    refused += lost
                    continue
                if (answer := run(state, random, None)) is None:
                    refused += 1
                moment = moment[answer]
            standing = moment.standing
            if standing.winner is not None or rounds == limit:
                answers = self._ask(state, random, None) if self._ask else ()
                return rounds, refused, standing.up, standing.down, self.moves.values(state), answers
            if self.on_round:
                self.on_round(standing.fighters)
            moment, rounds = moment[None], rounds + 1
