"""Steps one fight through the order of play. Each step gives events, which a story or a table then puts in words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple

from rulecast.base import limits
from rulecast.base.problems import Problem, Refused, RulesError
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.facts import Assumptions
from rulecast.engine.lower.ir import Const, Event as Told, Operand, Reg, Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.reuse import RoutineCache
from rulecast.engine.runtime.deciders import Decider
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource
from rulecast.fight import moves
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueOrder, DueTarget, DueTurn, Lot, Position, Standing, everyone, mask, ranked, verdict
from rulecast.fight.stages import Turns
from rulecast.fight.stalemates import Stalemates
from rulecast.language.model.program import ActionRule
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.values import Change, CharacterId, Mark, Value
from rulecast.language.semantics.dice import Pick


class StatusNews(NamedTuple):
    """Who is newly so."""

    out: list[CharacterId]
    down: list[CharacterId]
    up_again: list[CharacterId]


class RoundBegins(NamedTuple):
    number: int
    fighters: Sequence[CharacterId]  # in the order that stands


class Ordered(NamedTuple):
    """With initiative by side, all of a side have its roll."""

    rolls: dict[CharacterId, Value]  # in the new order


class TurnBegins(NamedTuple):
    fighter: CharacterId


class Acted(NamedTuple):
    fighter: CharacterId
    action: ActionRule
    evaluator: Evaluator
    changes: list[Change]
    news: StatusNews
    refusal: Problem | None


class StatusChecked(NamedTuple):
    """Something came of a test that followed no single action."""

    changes: list[Change]
    news: StatusNews


Event = RoundBegins | Ordered | TurnBegins | Acted | StatusChecked
_Lowered = tuple[Routine, list[Operand]]  # with what holds the facts, and each role
_TESTS_A_STEP = 5  # of fighters, for the count of narrated steps
_latest = RoutineCache[_Lowered](60, widens=False)  # a table makes a new line-up for each line that is typed


class TooLong(RulesError):
    pass


class Bout:
    """It can stop after any step, and go on from any position.

    `dice_of` gives the dice for what a fighter, or nobody, is about to do. `choices` is asked for the `deciders`.
    """

    def __init__(
        self,
        line_up: LineUp,
        dice_of: Callable[[CharacterId | None], DiceSource | None],
        lot: Lot,
        *,
        choices: Decider | None = None,
        deciders: Collection[CharacterId] = (),
        watch: int = Watch.TRACE,
        most: int = limits.NARRATED_STEPS,
    ) -> None:
        self.line_up, self.dice_of, self.choices = line_up, dice_of, choices
        self.given: dict[CharacterId, Value] = {}  # rolls that stand in for those of the next initiative
        self.marks: dict[Mark, None] = {}
        self.told, self.stalemates = 0, Stalemates(line_up)
        self._lot, self._deciders, self._watch, self._most = lot, deciders, watch, most
        self._machine, self._facts = line_up.order_of_play(), line_up.facts()
        self._facts.scene = copy(line_up.scene)  # which has the round
        self._lowered: dict[object, _Lowered] = {}
        self.begin(line_up.begins_at, line_up.start)

    @classmethod
    def at_random(cls, line_up: LineUp, pick: Pick, **options: Any) -> Bout:
        """All the dice and lots come from one generator."""

        def dice(faces: Sequence[Any], _: object = None) -> Any:
            return pick(faces)

        return cls(line_up, lambda _: dice, lambda size: pick(range(size)), **options)

    def begin(self, position: Position, values: Sequence[Value], fell: int = 0) -> None:
        """From a value for each of the line-up's keys."""
        self._facts.values = dict(zip(self.line_up.keys, values, strict=True))
        self._facts.scene.round = self.line_up.first_round
        self.moment = self._machine.moment(position)
        self.fell = fell | self.standing.fallen & ~position.afresh  # all who were ever down or out
        self.refused = self.refused_this_round = 0
        self.is_endless = False
        self._announced = (0, position.stage, position.acting)  # a turn that is under way was announced before

    @property
    def position(self) -> Position:
        return self.moment.position

    @property
    def standing(self) -> Standing:
        return self.moment.standing

    @property
    def values(self) -> Sequence[Value]:
        """For each of the line-up's keys."""
        return tuple(self._facts.values.values())[: len(self.line_up.keys)]

    @property
    def round(self) -> int:
        return self._facts.scene.round

    @property
    def rounds(self) -> int:
        """That it has begun itself."""
        return self.round - self.line_up.first_round

    @property
    def is_over(self) -> bool:
        is_decided = self.standing.winner is not None
        return self.moment.due is None and (is_decided or self.is_endless or self.rounds >= self.line_up.limit)

    @property
    def turn(self) -> CharacterId | None:
        """Whose own action is due, now that their turn has begun and what comes before it is done."""
        stage, position = self._turns, self.position
        if stage is None or position.acting is None or position.part != len(stage.before) or self._is_a_new_turn:
            return None
        return self.line_up.fighters[position.acting]

    @property
    def _turns(self) -> Turns | None:
        if not isinstance(self.moment.due, DueTarget | DueTurn):
            return None
        return stage if isinstance(stage := self.line_up.stages[self.position.stage], Turns) and stage.is_turn else None

    @property
    def _is_a_new_turn(self) -> bool:
        return bool(self._turns) and self._announced != (self.rounds, self.position.stage, self.position.acting)

    def sheets(self) -> dict[CharacterId, Sheet]:
        """As they are now."""
        sheets = {who: sheet.copy() for who, sheet in self.line_up.scene.cast.items()}
        for (who, name), value in zip(self.line_up.keys, self.values, strict=True):
            sheets[who].values[name] = value
        return sheets

    def play_out(self) -> Iterator[Event]:
        """To the end, or until it is found to have none."""
        while not self.is_over:
            if self.moment.due is None and self.stalemates.is_time_to_ask(self.rounds):
                self.is_endless = self.stalemates.holds(self.position, self.values, self.rounds)
            if not self.is_endless:
                yield from self.step()

    def step(self) -> list[Event]:
        """Does the next thing as the rules would. An action's target is worked out with it."""
        if self._is_a_new_turn and (acting := self.position.acting) is not None:
            self._announced = (self.rounds, self.position.stage, acting)
            return [TurnBegins(self.line_up.fighters[acting])]
        if isinstance(self.moment.due, DueTarget):
            self._answer(self._target(self.moment.due))
        due, before, values = self.moment.due, self.position, self.values
        if due is None:
            self._facts.scene.round += 1
            self.refused_this_round = 0
            self._answer(None)
            going = dict.fromkeys([*self.position.order, *self.standing.fighters])
            return [RoundBegins(self.round, self.line_up.names(one for one in going if before.up >> one & 1))]
        if isinstance(due, DueOrder):
            return [self._order(due)]
        if isinstance(due, DueTurn):
            acted, found = self._act(due)
            self._answer(found)
            return [acted]
        with self._evaluating(None) as evaluator:
            self._run(evaluator, moves.lapse)
            found = self._verdict(evaluator, range(len(self.line_up.fighters)))
        tested = StatusChecked(self.line_up.changes(values, self.values), self._news(before, self._answer(found)))
        return [tested] if tested.changes or any(tested.news) else []

    def skip(self) -> None:
        """Passes over the action that is due, which a person took or let go."""
        self.move_to(self.position._replace(part=self.position.part + 1, defender=None))

    def move_to(self, position: Position) -> None:
        self.moment = self._machine.moment(position)
        self.fell |= self.standing.fallen

    def run(self, action: ActionRule, who: CharacterId) -> Acted:
        """One action outside the order of play, as a fight runs it."""
        seat, together = self.line_up.fighters.index(who), self._machine.is_together(self.position)
        due = self._machine.due(action, seat, self.standing, None, together)
        if isinstance(due, DueTarget):
            due = self._machine.due(action, seat, self.standing, self._target(due) if due.enemies else seat, together)
        assert isinstance(due, DueTurn)
        acted, found = self._act(due)
        self.move_to(self._machine.tested(self.position, found))
        return acted

    def initiative(self, who: CharacterId) -> Value:
        with self._evaluating(who) as evaluator:
            return self._run(evaluator, moves.initiative, who)

    def answers(self) -> Value:
        """To the line-up's questions, as things stand."""
        with self._evaluating(None) as evaluator:
            return self._run(evaluator, moves.answers)

    def _answer(self, answer: Any) -> Position:
        """Gives where that leaves it, before it goes on to what is due next."""
        self.move_to(position := self._machine.answered(self.moment, answer))
        return position

    def _order(self, due: DueOrder) -> Ordered:
        rolls: dict[int, Value] = {}
        for group in due.groups:
            names = self.line_up.names(group)
            given = [self.given[who] for who in names if who in self.given]
            rolls |= dict.fromkeys(group, given[0] if given else self.initiative(names[0]))
        self.given, order = {}, ranked(due.groups, [rolls[group[0]] for group in due.groups], self._lot)
        self._answer(order)
        return Ordered({self.line_up.fighters[seat]: rolls[seat] for seat in order})

    def _target(self, due: DueTarget) -> int:
        move, roles = moves.move_for(self.line_up, due)
        with self._evaluating(roles[0]) as evaluator:
            return moves.seat_of_target(self.line_up, due, self._run(evaluator, move, *roles))

    def _act(self, due: DueTurn) -> tuple[Acted, int]:
        """With the verdict of the tests that follow it."""
        (move, roles), values, found, refusal = moves.move_for(self.line_up, due), self.values, 0, None
        with self._evaluating(roles[0]) as evaluator:
            try:
                self._run(evaluator, move, *roles)
                found = 0 if due.together else self._verdict(evaluator, self._touched(values))
            except Refused as refused:
                refusal = refused.problems[0]
                self.refused += 1
                self.refused_this_round += 1
        news = self._news(self.position, self._machine.tested(self.position, found))
        return Acted(roles[0], due.action, evaluator, self.line_up.changes(values, self.values), news, refusal), found

    def _touched(self, before: Sequence[Value]) -> list[int]:
        """The seats of those whose tests may now come out otherwise."""
        line_up, vital = self.line_up, {field.name for field in self.line_up.vital}
        changes = zip(line_up.keys, before, self.values, strict=True)
        touched = {who for (who, name), old, new in changes if old is not new and name in vital}
        return [seat for seat, who in enumerate(line_up.fighters) if line_up.tests_all or who in touched]

    def _verdict(self, evaluator: Evaluator, seats: Sequence[int]) -> int:
        found = {seat: self._run(evaluator, moves.status, self.line_up.fighters[seat]) for seat in seats}
        self.told += len(seats) // _TESTS_A_STEP
        out, down = (mask(seat for seat in seats if found[seat] == one) for one in (0, moves.UP | moves.DOWN))
        return verdict(len(self.line_up.fighters), out=out, down=down, tested=mask(seats))

    def _news(self, old: Position, new: Position) -> StatusNews:
        masks = old.up & ~new.up, new.down & ~old.down, new.up & ~new.down & (old.down | ~old.up)
        return StatusNews(*([who for at, who in enumerate(self.line_up.fighters) if one >> at & 1] for one in masks))

    @contextmanager
    def _evaluating(self, who: CharacterId | None) -> Iterator[Evaluator]:
        if self.told > self._most:
            message = f"this fight is past the limit of {self._most:,} narrated steps"
            raise TooLong([self.line_up.place.problem("limit", message, "give `--rounds`, or use --trials")])
        yield (evaluator := Evaluator(self.dice_of(who), self.choices))
        self.marks |= evaluator.marks
        lines = sum(told[0] is not Told.TERM for told in evaluator.events)
        self.told += 1 + lines + evaluator.steps + evaluator.size // 100

    def _run(self, evaluator: Evaluator, move: moves.Move, *roles: Value) -> Value:
        line_up, known = self.line_up, () if moves.shares_moves(self.line_up) else roles

        def lower(assumptions: Assumptions) -> _Lowered:
            lowering = Lowering(self._facts, self._watch, assumptions)
            given: list[Operand] = [*map(Const, known)] or [Reg() for _ in roles]
            return moves.lowered(line_up, lowering, move, given, self._deciders), [lowering.cast.register, *given]

        if (move, known) not in self._lowered:
            key = move, known, self._watch, tuple(line_up.fighters), frozenset(self._deciders), moves.key_of(line_up)
            self._lowered[move, known] = _latest.get(key, self._facts, lower)
        routine, holders = self._lowered[move, known]
        inputs = {one: value for one, value in zip(holders, (self._facts, *roles), strict=True) if isinstance(one, Reg)}
        value, self._facts = evaluator.play(routine, inputs)
        return value


def through_the_legs(bouts: Sequence[Bout]) -> Iterator[Bout]:
    """A bout for each of a line-up's legs, begun as the one before it was played out, until the first side fails."""
    bouts[0].begin(bouts[0].line_up.begins_at, bouts[0].line_up.start)
    yield bouts[0]
    for last, bout in pairwise(bouts):
        if last.line_up.stops_at(last.standing):
            return
        fell = last.fell & everyone(len(bout.line_up.sides[0]))
        bout.begin(bout.line_up.carried_on(last.standing), last.values, fell)
        yield bout
