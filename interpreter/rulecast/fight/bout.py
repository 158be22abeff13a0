"""A fight that somebody watches: each step of the driver gives events, which a story or a table then puts in words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from rulecast.base import limits
from rulecast.base.problems import Problem, Refused, RulesError
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Event as Told
from rulecast.engine.runtime.deciders import Decider
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource
from rulecast.fight.driver import Driver
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import Move, Moves
from rulecast.fight.order import DueOrder, DueTarget, DueTurn, Lot, Position, Standing
from rulecast.fight.stages import Turns
from rulecast.language.model.program import ActionRule
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.values import Change, CharacterId, Mark, Value
from rulecast.language.semantics.dice import Pick


class News(NamedTuple):
    """Who is newly so."""

    out: list[CharacterId]
    down: list[CharacterId]
    up_again: list[CharacterId]


class RoundBegins(NamedTuple):
    number: int
    fighters: list[CharacterId]  # in the order that stands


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
    news: News
    refusal: Problem | None


class Tested(NamedTuple):
    """Something came of a test that followed no single action."""

    changes: list[Change]
    news: News


Event = RoundBegins | Ordered | TurnBegins | Acted | Tested


class TooLong(RulesError):
    pass


class Bout:
    """`dice_of` gives the dice for what a fighter, or nobody, is about to do. `choices` is asked for the `deciders`."""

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
        self.told, self._most = 0, most
        self.driver = Driver(Moves(line_up, watch, deciders=deciders), self._evaluate, lot)
        self._evaluator, self._refusal = Evaluator(None), list[Problem]()
        # A turn that a stored position is in the middle of was announced then.
        self._announced = (0, line_up.begins_at.stage, line_up.begins_at.acting)

    @classmethod
    def at_random(
        cls,
        line_up: LineUp,
        pick: Pick,
        *,
        deciders: Collection[CharacterId] = (),
        watch: int = Watch.TRACE,
        most: int = limits.NARRATED_STEPS,
    ) -> Bout:
        """All the dice and lots come from one generator."""

        def dice(faces: Sequence[Any], _: object = None) -> Any:
            return pick(faces)

        return cls(line_up, lambda _: dice, lambda size: pick(range(size)), deciders=deciders, watch=watch, most=most)

    @property
    def position(self) -> Position:
        return self.driver.moment.position

    @property
    def round(self) -> int:
        return self.line_up.first_round + self.driver.rounds

    @property
    def is_over(self) -> bool:
        return self.driver.is_over

    @property
    def winner(self) -> int | None:
        """A side, DRAW if nobody stands, or None while several do."""
        return self.driver.moment.standing.winner

    @property
    def turn(self) -> CharacterId | None:
        """Whose own action is due, now that their turn has begun and what comes before it is done."""
        stage, position = self._turns, self.position
        if stage is None or position.acting is None or position.part != len(stage.before) or self._is_a_new_turn:
            return None
        return self.line_up.fighters[position.acting]

    @property
    def _turns(self) -> Turns | None:
        if not isinstance(self.driver.moment.due, DueTarget | DueTurn):
            return None
        return stage if isinstance(stage := self.line_up.stages[self.position.stage], Turns) and stage.is_turn else None

    @property
    def _is_a_new_turn(self) -> bool:
        return bool(self._turns) and self._announced != (self.driver.rounds, self.position.stage, self.position.acting)

    def sheets(self) -> dict[CharacterId, Sheet]:
        """As they are now."""
        sheets = {who: sheet.copy() for who, sheet in self.line_up.scene.cast.items()}
        for (who, name), value in zip(self.line_up.keys, self.driver.values, strict=True):
            sheets[who].values[name] = value
        return {who: sheet for who, sheet in sheets.items() if not sheet.is_spare}

    def step(self) -> list[Event]:
        """Does the next thing as the rules would. An action's target is worked out with it."""
        driver, fighters = self.driver, self.line_up.fighters
        if self._is_a_new_turn and (acting := self.position.acting) is not None:
            self._announced = (driver.rounds, self.position.stage, acting)
            return [TurnBegins(fighters[acting])]
        if isinstance(driver.moment.due, DueTarget):
            driver.step()
        due, before, values = driver.moment.due, self.position, driver.values
        answer = driver.step({fighters.index(who): roll for who, roll in self.given.items()})
        if due is None:
            going = dict.fromkeys([*self.position.order, *driver.moment.standing.fighters])
            return [RoundBegins(self.round, self._names(one for one in going if before.up >> one & 1))]
        if isinstance(due, DueOrder):
            rolls, self.given = {seat: driver.rolls[group[0]] for group in due.groups for seat in group}, {}
            return [Ordered({fighters[seat]: rolls[seat] for seat in answer})]
        after = driver.machine.tested(before, answer or 0)
        if before.afresh:
            after = driver.machine.tested_afresh(before, answer)
        if isinstance(due, DueTurn):
            return [self._acted(due, values, self._news(before, after))]
        tested = Tested(self._changes(values), self._news(before, after))
        return [tested] if tested.changes or any(tested.news) else []

    def skip(self) -> None:
        """Passes over the action that is due, which a person took or let go."""
        self.move_to(self.position._replace(part=self.position.part + 1, defender=None))

    def move_to(self, position: Position) -> None:
        self.driver.moment = self.driver.machine.moment(position)

    def run(self, action: ActionRule, who: CharacterId) -> Acted:
        """One action outside the order of play, as a fight runs it."""
        driver, machine, before, seat = self.driver, self.driver.machine, self.position, self._seat(who)
        together = machine.is_together(before)
        due = machine.due(action, seat, self._standing, None, together)
        if isinstance(due, DueTarget):
            due = machine.due(action, seat, self._standing, self._seat(self.target(who)), together)
        assert isinstance(due, DueTurn)
        values = driver.values
        self.move_to(after := machine.tested(before, driver.run(driver.moves.of(due), seat) or 0))
        return self._acted(due, values, self._news(before, after))

    def target(self, who: CharacterId) -> CharacterId:
        seat, standing = self._seat(who), self._standing
        found = standing.usual_target(seat)
        if self.line_up.rules.target and (enemies := standing.enemies(seat)):
            found = self.driver.run(self.driver.moves.of(DueTarget(seat, standing.allies(seat), enemies)), seat)
        return self.line_up.fighters[found]

    def initiative(self, who: CharacterId) -> Value:
        return self.driver.run(self.driver.moves.initiative(self._seat(who)), self._seat(who))

    @property
    def _standing(self) -> Standing:
        return self.driver.moment.standing

    def _seat(self, who: CharacterId) -> int:
        return self.line_up.fighters.index(who)

    def _names(self, seats: Iterable[int]) -> list[CharacterId]:
        return [self.line_up.fighters[seat] for seat in seats]

    def _evaluate(self, move: Move, state: list[Value], seat: int | None) -> Any:
        if self.told > self._most:
            message = f"this fight is past the limit of {self._most:,} narrated steps"
            raise TooLong([self.line_up.place.problem("limit", message, "give `--rounds`, or use --trials")])
        evaluator = Evaluator(self.dice_of(None if seat is None else self.line_up.fighters[seat]), self.choices)
        self._evaluator, self._refusal = evaluator, []
        try:
            answer, *values = evaluator.play(move.routine, {register: state[at] for register, at in move.slots.items()})
        except Refused as refusal:
            self._refusal = [*refusal.problems]
            return None
        finally:
            self.marks |= evaluator.marks
            lines = sum(told[0] is not Told.TERM for told in evaluator.events)
            self.told += 1 + lines + evaluator.steps + evaluator.size // 100
        for register, value in zip(move.routine.outputs[1:], values, strict=True):
            state[move.slots[register]] = value
        return answer

    def _acted(self, due: DueTurn, values: Iterable[Value], news: News) -> Acted:
        who, refusal = self.line_up.fighters[due.attacker], next(iter(self._refusal), None)
        return Acted(who, due.action, self._evaluator, self._changes(values), news, refusal)

    def _changes(self, before: Iterable[Value]) -> list[Change]:
        return self.line_up.changes(before, self.driver.values)

    def _news(self, old: Position, new: Position) -> News:
        masks = old.up & ~new.up, new.down & ~old.down, new.up & ~new.down & (old.down | ~old.up)
        return News(*([who for at, who in enumerate(self.line_up.fighters) if one >> at & 1] for one in masks))
