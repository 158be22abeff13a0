"""A fight's moves as they are solved: for fighters who are known, with a register for each of their fields."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from rulecast.engine.lower.builder import TRUE, ZERO, Watch
from rulecast.engine.lower.cast import EveryoneNeeded
from rulecast.engine.lower.ir import Assign, Const, Operand, Reg, Routine, instructions
from rulecast.engine.lower.lowering import Lowering
from rulecast.fight import moves
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTarget, DueTurn, verdict
from rulecast.fight.stages import StatusCheck
from rulecast.language.model.program import SHARED, Field, FightRules
from rulecast.language.model.values import CharacterId, Value, characters_in
from rulecast.language.semantics.primitives import P


class Move(NamedTuple):
    """Its first output is its answer; the others go back into their slots.

    A state has a slot for each of the line-up's keys, and then the round's.
    """

    routine: Routine
    slots: dict[Reg, int]


class Moves:
    def __init__(self, line_up: LineUp, deciders: Collection[CharacterId]) -> None:
        self.line_up, self.deciders = line_up, deciders
        self.of = cache(self._of)
        self._slots = {key: at for at, key in enumerate(line_up.keys)}
        self._reaches_all = bool(line_up.links or line_up.tactics or line_up.spares or line_up.tests_all)

    def _of(self, due: StatusCheck | DueTarget | DueTurn) -> Move:
        if isinstance(due, StatusCheck):
            return self._move(self._test)
        move, roles = moves.move_for(self.line_up, due)
        if isinstance(due, DueTarget):
            return self._move(partial(self._target, due), roles)
        return self._move(partial(self._turn, due, move), roles)

    def initiative(self, seat: int) -> Move:
        return self._move(moves.initiative, self.line_up.names([seat]))

    def answers(self) -> Move:
        return self._move(moves.answers)

    def _move(self, move: moves.Move, roles: tuple[Value, ...] = ()) -> Move:
        """Only those whom it can reach have registers."""
        if roles and not self._reaches_all:
            with suppress(EveryoneNeeded):
                return self._among(characters_in(roles), move, roles)
        return self._among(self.line_up.scene.cast, move, roles)

    def _among(self, present: Iterable[CharacterId], move: moves.Move, roles: Sequence[Value]) -> Move:
        lowering, scene = Lowering(self.line_up.facts(), Watch.MARKS, for_odds=True), self.line_up.scene
        present = [SHARED, *present] if scene.program.shared.fields else present
        lowering.cast.admit([scene.cast[who] for who in dict.fromkeys(present)], known=False)
        slots = {register: self._slots[key] for key, register in lowering.cast.fields.items()}
        lowering.round = round = Reg()
        slots[round] = len(self._slots)

        def changed() -> list[Reg]:
            written = {one.target for one in instructions(lowering.builder.block) if isinstance(one, Assign)}
            return [register for register in slots if register in written]

        return Move(moves.lowered(self.line_up, lowering, move, [*map(Const, roles)], self.deciders, changed), slots)

    def _target(self, due: DueTarget, lowering: Lowering, rules: FightRules, *roles: Operand) -> Operand:
        seat = Const(partial(moves.seat_of_target, self.line_up, due))
        return lowering.builder.attempt(P.CALL, seat, moves.target(lowering, rules, *roles))

    def _turn(self, due: DueTurn, act: moves.Move, lowering: Lowering, rules: FightRules, *roles: Operand) -> Operand:
        """Only those whose vital fields it may set are tested afterwards."""
        touched: dict[CharacterId, None] = {}

        def note(who: Operand, field: Field) -> None:
            if field in self.line_up.vital:
                touched.update(dict.fromkeys(lowering.cast.may_be(who)))

        lowering.on_set = note
        act(lowering, rules, *roles)
        if due.together:
            return ZERO
        return self._verdict(lowering, rules, self.line_up.fighters if self.line_up.tests_all else touched)

    def _test(self, lowering: Lowering, rules: FightRules) -> Operand:
        moves.lapse(lowering, rules)
        return self._verdict(lowering, rules, self.line_up.fighters)

    def _verdict(self, lowering: Lowering, rules: FightRules, tested: Iterable[CharacterId]) -> Operand:
        b, fighters = lowering.builder, self.line_up.fighters
        found = b.variable(ZERO)
        for who in filter(fighters.__contains__, tested):
            out, down = moves.out_and_down(lowering, rules, Const(who))
            for name, holds in ({"out": out, "down": down, "tested": TRUE} if rules.down else {"out": out}).items():
                bit = b.apply(P.MULTIPLY, holds, Const(verdict(len(fighters), **{name: 1 << fighters.index(who)})))
                b.assign(found, bit if b.read(found) is ZERO else b.apply(P.OR, b.read(found), bit))
        return b.read(found)
