"""The routines that move a fight's state along."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, assert_never

from rulecast.base.names import fold, listed
from rulecast.base.problems import Problem
from rulecast.engine.lower.builder import TRUE, ZERO, Watch
from rulecast.engine.lower.ir import Assign, Const, Operand, Reg, Routine, instructions
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.steps import call_action, run_action
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTarget, DueTurn, verdict
from rulecast.fight.stages import TESTING, Testing, Turns
from rulecast.fight.tactics import chosen_by
from rulecast.language.model import types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import SHARED, Field
from rulecast.language.model.uses import reachable, used_by, uses_any
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

MOST_APART = 4  # fighters who each get routines of their own when dice are rolled; more are a crowd
ROLES = ("attacker", "defender", "allies", "enemies")
Roles = dict[str, Operand]


class Move(NamedTuple):
    """A routine on a fight's state. Its first output is its answer; the others go back into their slots."""

    routine: Routine
    slots: dict[Reg, int]


# In a crowd, the last slots of the state must be given these values before the move is run.
Cast = tuple[Move, tuple[Value, ...]]


class _EveryoneNeeded(Exception):
    """A move that was lowered for its own characters alone reads `fight.fighters`."""

    @classmethod
    def signal(cls) -> None:
        raise cls


class Moves:
    """The state has a slot for each of the line-up's keys, and the round's. In a crowd, one holds a field of everyone.

    So a crowd needs a routine only for each kind of attacker and defender, and not for each pair and each list.
    """

    def __init__(
        self, line_up: LineUp, watch: int, *, for_solving: bool = False, deciders: Collection[CharacterId] = ()
    ) -> None:
        self.line_up, self.watch, self.for_solving, self.deciders = line_up, watch, for_solving, deciders
        self.scene = scene = line_up.scene
        self.rules = rules = line_up.rules
        self.fighters = line_up.fighters
        self.seats = {who: at for at, who in enumerate(self.fighters)}
        program = scene.program
        tests = reachable(*filter(None, (rules.out, rules.down)))
        self.vital = {one for one in tests if isinstance(one, Field)}
        fields = [*program.sheet.fields.values(), *program.shared.fields.values(), *program.counters]
        links = [one for one in fields if t.innermost(one.type) is t.CHARACTER]
        # A test that rolls, or looks past the fighter's own sheet, can put out someone whom an action leaves alone.
        self._tests_all = (
            bool(scene.rules)
            or uses_any(tests, Op.FIGHTERS, Op.FIGHT_ROUND)
            or any(one.moves_others for one in fields)
            or not self.vital.isdisjoint([*links, *program.shared.fields.values()])
            or any(used is None for rule in tests for used, _ in used_by(rule))
        )
        self._reaches_all = bool(links or line_up.tactics or line_up.spares or self._tests_all)
        others = [who for who in scene.cast if who not in self.seats and not program.is_shared(who)]
        self.is_crowd = len(self.fighters) > MOST_APART and not (for_solving or others or scene.extras)
        self._slots: dict[Any, int] = {key: at for at, key in enumerate(line_up.keys)}
        self.round_slot = len(self._slots)
        self._made: dict[object, Move] = {}
        self._names = lru_cache(maxsize=1_000)(lambda seats: tuple(map(self.fighters.__getitem__, seats)))
        self._kinds: list[tuple[CharacterId, ...]] = [(who,) for who in self.fighters]
        if self.is_crowd:
            self._gather()

    def _gather(self) -> None:
        cast, changing = self.scene.cast, self.scene.program.changing
        alike: dict[object, list[CharacterId]] = {}
        for who in self.fighters:
            fixed = [pair for pair in cast[who].values.items() if pair[0] not in changing]
            alike.setdefault((*fixed, *(pair for pair in cast[who].marks.items() if pair[1])), []).append(who)
        kinds = {who: tuple(kind) for kind in alike.values() for who in kind}
        self._kinds = [kinds[who] for who in self.fighters]
        keys = dict.fromkeys(name if who in self.seats else (who, name) for who, name in self.line_up.keys)
        self._slots = {key: at for at, key in enumerate([*keys, None, *((None, role) for role in ROLES)])}
        self.round_slot = len(keys)
        self._homes = [
            (self._slots.get((who, name), self._slots.get(name)), self.seats.get(who))
            for who, name in self.line_up.keys
        ]

    def state_of(self, values: Sequence[Value]) -> list[Value]:
        """From a value for each of the line-up's keys."""
        if not self.is_crowd:
            return [*values, self.line_up.first_round]
        known = dict(zip(self.line_up.keys, values, strict=True))
        keys = list(self._slots)[: self.round_slot]
        state = [tuple(known[who, key] for who in self.fighters) if type(key) is str else known[key] for key in keys]
        return [*state, self.line_up.first_round, *(None for _ in ROLES)]

    def values(self, state: Sequence[Value]) -> Sequence[Value]:
        """For each of the line-up's keys."""
        if not self.is_crowd:
            return tuple(state[:-1])
        return tuple([state[slot] if seat is None else state[slot][seat] for slot, seat in self._homes])  # type: ignore[index]

    def of(self, due: Testing | DueTarget | DueTurn) -> Cast:
        match due:
            case Testing():
                return self._move("test", None, self._test)
            case DueTarget():
                return self._move("target", (due.attacker, due.attacker, due.allies, due.enemies), self._target)
            case DueTurn():
                roles = due.attacker, due.defender, due.allies, due.enemies
                return self._move((due.action, due.together), roles, partial(self._turn, due))
        assert_never(due)

    def initiative(self, fighter: int) -> Cast:
        def roll(lowering: Lowering, roles: Roles) -> Operand:
            assert self.rules.initiative
            lowering.watch, lowering.purpose = min(lowering.watch, Watch.MARKS), "initiative"
            return lowering.call(self.rules.initiative, [roles["attacker"]])

        return self._move("initiative", (fighter, fighter, (), ()), roll)

    def answers(self) -> Cast:
        """To the line-up's questions, as one list."""

        def ask(lowering: Lowering, _: Roles) -> Operand:
            lowering.watch, lowering.purpose = min(lowering.watch, Watch.MARKS), "the question"
            lowering.locals = {fold(who): Const(who) for who in self.scene.cast}
            return lowering.apply(P.LISTING, *[lowering.hold(lowering.code(one)) for one in self.line_up.questions])

        return self._move("answers", None, ask)

    def _move(
        self,
        what: object,
        seats: tuple[int, int, tuple[int, ...], tuple[int, ...]] | None,
        build: Callable[[Lowering, Roles], Operand],
    ) -> Cast:
        """Without `seats`, it is about everyone."""
        given: tuple[Value, ...] = ()
        if seats:
            given = self.fighters[seats[0]], self.fighters[seats[1]], self._names(seats[2]), self._names(seats[3])
        key = (what, self._kinds[seats[0]][0], self._kinds[seats[1]][0]) if seats and self.is_crowd else (what, seats)
        if key not in self._made:
            try:
                self._made[key] = self._lowered(given, build, everyone=self._reaches_all or not given)
            except _EveryoneNeeded:
                self._made[key] = self._lowered(given, build, everyone=True)
        return self._made[key], given if self.is_crowd else ()

    def _lowered(
        self, given: tuple[Value, ...], build: Callable[[Lowering, Roles], Operand], *, everyone: bool
    ) -> Move:
        lowering, cast = (
            Lowering(self.scene, self.watch, self.line_up.questions, for_odds=self.for_solving),
            self.scene.cast,
        )
        lowering.repeats, lowering.deciders, lowering.may_defer = True, self.deciders, not self.for_solving
        lowering.round, lowering.sides = (round := Reg()), self.scene.sides_of(self.line_up.sides)
        lowering.on_fighters = None if everyone or self.is_crowd else _EveryoneNeeded.signal
        lowering.tactics = partial(chosen_by, self.line_up.tactics, lowering) if self.line_up.tactics else None
        roles: Roles = dict(zip(ROLES, map(Const, given), strict=False))
        present = cast if everyone else dict.fromkeys([*given[:2], *given[2], *given[3]])
        if self.scene.program.shared.fields:
            lowering.admit([cast[SHARED]], known=False)
        if self.is_crowd:
            lowering.present, lowering.seats = [*self.fighters], self.seats
            lowering.columns = {key: Reg(mutable=True) for key in self._slots if isinstance(key, str)}
        else:
            lowering.admit([cast[who] for who in present if not self.scene.program.is_shared(who)], known=False)
        slots = {register: self._slots[key] for key, register in (*lowering.fields.items(), *lowering.columns.items())}
        slots[round] = self.round_slot
        for role, value in zip(ROLES, given if self.is_crowd else (), strict=False):
            kind = self._kinds[self.seats[value]] if role in ROLES[:2] else None
            if kind is None or len(kind) > 1:
                roles[role] = register = Reg()
                register.among, slots[register] = kind, self._slots[None, role]

        def outputs() -> list[Operand]:
            lowering.rests_on(self.rules.notes.marks)
            answer = lowering.variable(build(lowering, roles))
            written = {one.target for one in instructions(lowering.block) if isinstance(one, Assign)}
            return [answer, *(register for register in slots if register in written)]

        return Move(lowering.routine(outputs, self.line_up.place), slots)

    def _target(self, lowering: Lowering, roles: Roles) -> Operand:
        target = self.rules.target
        assert target
        lowering.watch, lowering.purpose = min(lowering.watch, Watch.MARKS), "the target"
        given = [roles[role] for role in ("attacker", "allies", "enemies")]

        def seat(who: CharacterId, own: CharacterId, allies: tuple[str, ...], enemies: tuple[str, ...]) -> int:
            if who != own and who not in allies and who not in enemies:
                message = f"the target of `{own}` is `{who}`, who is not in the fight"
                raise target.scalar.place.error("bad-value", message, f"pick among `enemies`: {listed(enemies)}")
            return self.seats[who]

        return lowering.attempt(P.CALL, Const(seat), lowering.call(target, given), *given)

    def _turn(self, due: DueTurn, lowering: Lowering, roles: Roles) -> Operand:
        """Only those whose vital fields it may set are tested afterwards."""
        known: dict[Operand | CharacterId, None] = {}
        others = lowering.variable(Const(()))

        def note(who: Operand, field: Field) -> None:
            if field not in self.vital:
                return
            if isinstance(who, Const) or not self.is_crowd:
                known.update(dict.fromkeys([who.value] if isinstance(who, Const) else lowering.may_be(who)))
            elif who in roles.values():
                known[who] = None
            else:
                lowering.assign(others, lowering.apply(P.ADD, lowering.read(others), lowering.apply(P.LISTING, who)))

        action, lowering.on_set = due.action, note
        inputs = {one.key: roles[one.key] for one in action.inputs.values() if one.key in ROLES[:2] or one.is_party}
        if self.line_up.interlude:  # whatever it calls its character
            people = [one.key for one in action.inputs.values() if one.type is t.CHARACTER]
            inputs |= dict.fromkeys(people[:1], roles["attacker"])
        call_action(
            lowering,
            action,
            inputs,
            action.place,
            Site(self.rules.out.body, self.rules.out.body.root),
            tests_effects=not due.together,
        )
        if due.together:
            return ZERO
        if self._tests_all:
            return self._verdict(lowering, map(Const, self.fighters))
        tested = [
            Const(one) if isinstance(one, str) else one for one in known if one in self.seats or isinstance(one, Reg)
        ]
        return self._verdict(lowering, tested, lowering.read(others) if self.is_crowd else Const(()))

    def _test(self, lowering: Lowering, _: Roles) -> Operand:
        if lapses := self.scene.program.lapses:
            run_action(lowering, lapses.action, {}, lapses.action.place, tests_effects=False)
        return self._verdict(lowering, map(Const, self.fighters))

    def _verdict(self, lowering: Lowering, tested: Iterable[Operand], others: Operand | None = None) -> Operand:
        lowering.watch, lowering.purpose = min(lowering.watch, Watch.MARKS), "out"
        found, rules = lowering.variable(ZERO), self.rules

        def test(who: Operand) -> None:
            answers: Roles = {"out": lowering.call(rules.out, [who])}
            answers |= {"down": lowering.call(rules.down, [who]), "tested": TRUE} if rules.down else {}
            for name, answer in answers.items():
                among = self.seats if isinstance(who, Reg) else {who.value: self.seats[who.value]}  # type: ignore[union-attr]
                bits = {one: verdict(len(self.seats), **{name: 1 << seat}) for one, seat in among.items()}
                bit, so_far = (
                    lowering.apply(P.MULTIPLY, answer, lowering.apply(P.AT, Const(bits), who)),
                    lowering.read(found),
                )
                lowering.assign(found, bit if so_far is ZERO else lowering.apply(P.OR, so_far, bit))

        for who in tested:
            test(who)
        if others:
            lowering.each(others, "", lambda: test(lowering.locals[""]), lambda: TRUE, self.line_up.place)
        return lowering.read(found)


def unread(line_up: LineUp) -> list[Problem]:
    """Warnings of characters who are on no side, and notes on the given values that no fighter's moves can read."""
    scene, fighters = line_up.scene, [*dict.fromkeys(who for leg in line_up.legs for who in leg.fighters)]
    hint = f"the fighters are {listed(fighters)}: name one of them, or add this one to a side"
    onlookers = [
        scene.brought_in[who].problem("no-side", f"`{who}` is brought in here, but is on no side", hint, "warning")
        for who in scene.brought_in
        if who not in fighters
    ]
    if not scene.given:
        return onlookers
    for leg in line_up.legs:
        _lower_all(leg)
    return onlookers + scene.unread("this fight")


def _lower_all(line_up: LineUp) -> None:
    """Lowering notes in the scene what the rules may read."""
    moves, machine = Moves(line_up, Watch.NOTHING), line_up.order_of_play()
    standing = machine.standing(~(-1 << len(line_up.fighters)), 0)
    actions = dict.fromkeys(action for stage in line_up.stages if isinstance(stage, Turns) for action in stage.parts)
    moves.of(TESTING)
    moves.answers()
    for seat in standing.fighters:
        enemy = standing.usual_target(seat)
        if line_up.rules.initiative:
            moves.initiative(seat)
        for action in actions:
            for attacker, defender in ((seat, None), (seat, enemy), (enemy, seat)):
                moves.of(machine.due(action, attacker, standing, defender))
