"""One fight, played and narrated."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from rulecast.base import limits
from rulecast.base.names import titled
from rulecast.base.problems import Refused, RulesError
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Event
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import Cast, Move, Moves
from rulecast.fight.order import DRAW, TESTING, Due, DueTurn, Seats, verdict
from rulecast.fight.stepping import Runner, Stepper
from rulecast.language.model.printers import as_data
from rulecast.language.model.values import CharacterId, Mark, Value, equal
from rulecast.language.semantics import dice
from rulecast.words.lines import Trace
from rulecast.words.summary import change_lines, explain


class Turn(NamedTuple):
    """One fighter's action. `changes` maps "fighter.field" to the values before and after."""

    fighter: str
    action: str
    trace: Trace
    changes: dict[str, tuple[Any, Any]]
    refused: str | None
    out: tuple[str, ...]


class Round(NamedTuple):
    order: tuple[str, ...]
    initiative: dict[str, Any]
    turns: list[Turn]


@dataclass(frozen=True)
class Story:
    """`winner` counts sides from 0, and is None for a draw. `left` holds the fields that can change, at the end."""

    sides: list[list[str]]
    winner: int | None
    rounds: int
    refused: int
    standing: list[str]
    left: dict[str, dict[str, Any]]
    seed: int
    assumed: tuple[Assumption, ...]
    log: list[Round] = field(repr=False)
    _closing: tuple[str, ...] = field(default=(), repr=False, compare=False)  # how those who stand are left
    start: list[Turn] = field(default_factory=list, repr=False)  # before round 1


class TooLong(RulesError):
    pass


class Teller:
    def __init__(
        self, line_up: LineUp, watch: int = Watch.TRACE, most: int = limits.NARRATED_STEPS, *, verbose: bool = False
    ) -> None:
        self.verbose = verbose
        self.most = most
        self.line_up = line_up
        self.watch = watch
        self.marks: dict[Mark, None] = {}
        self.log: list[Round] = []
        self.told = 0
        self.opening = Round((), {}, [])
        self._fallen = 0  # down or out
        self.moves = Moves(line_up, watch)
        self.stepper = Stepper(self.moves, self._runner, self._ordered)
        self.stepper.on_round = self._next_round

    def _play(self, move: Move, state: list[Value], random: dice.Random) -> tuple[Any, Evaluator]:
        if self.told > self.most:
            message = f"this fight is past the limit of {self.most:,} narrated steps"
            raise TooLong([self.line_up.place.problem("limit", message, "lower the fight's `limit`, or use --trials")])
        pick = dice.at_random(random)
        evaluator = Evaluator(lambda faces, draw: pick(faces))
        try:
            answer, *values = evaluator.play(move.routine, {register: state[at] for register, at in move.slots.items()})
        finally:
            self.marks |= evaluator.marks
            lines = sum(told[0] is not Event.TERM for told in evaluator.events)
            self.told += 1 + lines + evaluator.steps + evaluator.size // 100
        for register, value in zip(move.routine.outputs[1:], values, strict=True):
            state[move.slots[register]] = value
        return answer, evaluator

    @property
    def _round(self) -> Round:
        return self.log[-1] if self.log else self.opening

    def _names(self, seats: Iterable[int]) -> tuple[str, ...]:
        return tuple(str(self.line_up.fighters[at]) for at in seats)

    def _next_round(self, fighters: Seats) -> None:
        self.log.append(Round(self._names(fighters), {}, []))

    def _ordered(self, order: Runner) -> Runner:
        def run(state: list[Value], random: dice.Random, _: None) -> Any:
            found = order(state, random, None)
            if self.log:
                self.log[-1] = self.log[-1]._replace(order=self._names(found))
            return found

        return run

    def _runner(self, cast: Cast, purpose: Due | int | None) -> Runner:
        def run(state: list[Value], random: dice.Random, _: None) -> Any:
            if isinstance(purpose, DueTurn):
                return self._turn(cast[0], purpose, state, random)
            answer = self._play(cast[0], state, random)[0]
            if isinstance(purpose, int):
                self._round.initiative[str(self.line_up.fighters[purpose])] = as_data(answer)
            elif purpose is TESTING and any(news := self._news(answer)) and self._round.turns:
                last = self._round.turns.pop()  # they all fall at once, after it
                last.trace.changes += (told := change_lines(self.line_up.scene.program, [], *news))
                last.trace.brief += "".join(f" {one}." for one in told)
                self._round.turns.append(last._replace(out=last.out + tuple(map(str, news[0]))))
            return answer

        return run

    def _news(self, answer: int) -> tuple[list[CharacterId], ...]:
        """Who is newly out, down, and up again."""
        size = len(fighters := self.line_up.fighters)
        out, down = self._fallen & ~(-1 << size), self._fallen >> size
        now_out = out | answer & ~(-1 << size)
        now_down = (down & ~(answer >> 2 * size) | answer >> size) & ~(-1 << size) & ~now_out
        self._fallen = verdict(size, out=now_out, down=now_down)
        masks = now_out & ~out, now_down & ~down, down & ~now_down & ~now_out
        return tuple([who for at, who in enumerate(fighters) if mask >> at & 1] for mask in masks)

    def _turn(self, move: Move, due: DueTurn, state: list[Value], random: dice.Random) -> int | None:
        line_up, before = self.line_up, self.moves.values(state)
        head, program = (str(line_up.fighters[due.attacker]), due.action.name), line_up.scene.program
        try:
            answer, evaluator = self._play(move, state, random)
        except Refused as refusal:
            self._round.turns.append(Turn(*head, Trace(), {}, refusal.problems[0].message, ()))
            return None
        pairs = zip(line_up.keys, before, self.moves.values(state), strict=True)
        changed = [
            (*key, old, new)
            for key, old, new in pairs
            if old is not new and not equal(old, new) and key[0] not in line_up.spares
        ]
        changes = {f"{who}.{name}": (as_data(old), as_data(new)) for who, name, old, new in changed}
        news, trace = self._news(answer), Trace()
        if self.watch == Watch.TRACE:
            trace = explain(program, evaluator, changed, *news, verbose=self.verbose)
        self._round.turns.append(Turn(*head, trace, changes, None, tuple(map(str, news[0]))))
        return int(answer)


def play_fight(line_up: LineUp, seed: int, *, verbose: bool = False) -> Story:
    teller = Teller(line_up, verbose=verbose)
    rounds, refused, up, down, state, _ = teller.stepper.fight(Random(seed).random)
    ending = teller.stepper.machine.standing(up, down)
    left: dict[str, dict[str, Any]] = {str(who): {} for who in line_up.scene.cast if who not in line_up.spares}
    for (who, name), value in zip(line_up.keys, state, strict=True):
        if who in left:
            left[who][name] = as_data(value)
    standing = [str(line_up.fighters[at]) for at in ending.on_their_feet]
    sides = [list(map(str, side)) for side in line_up.sides]
    pairs = zip(line_up.keys, line_up.start, state, strict=True)
    moved = [(*key, old, new) for key, old, new in pairs if not equal(old, new)]
    told = [one for one in moved if one[0] in standing or line_up.scene.program.is_shared(one[0])]
    closing = change_lines(line_up.scene.program, told, verbose=verbose)
    closing += tuple(f"{titled(who)}: unchanged" for who in standing if all(one[0] != who for one in moved))
    side, assumed = None if ending.winner == DRAW else ending.winner, assumptions(teller.marks)
    return Story(sides, side, rounds, refused, standing, left, seed, assumed, teller.log, closing, teller.opening.turns)
