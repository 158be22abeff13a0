"""The routines that move a fight's state along."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, assert_never

from rulecast.base.names import fold, listed
from rulecast.engine.lower.builder import TRUE, ZERO, Watch
from rulecast.engine.lower.cast import EveryoneNeeded
from rulecast.engine.lower.facts import FIGHTERS, Assumptions, Facts
from rulecast.engine.lower.ir import Assign, Const, Operand, Reg, Routine, instructions
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.reuse import Latest, meaning_of
from rulecast.engine.lower.steps import run_action
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTarget, DueTurn, Seats, verdict
from rulecast.fight.stages import Testing
from rulecast.fight.tactics import chosen_by
from rulecast.language.model import types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import SHARED, ActionRule, Field, FightRules
from rulecast.language.model.uses import fields_used, reachable, rolls_dice, uses_any
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.primitives import P

MOST_APART = 4  # fighters who each get routines of their own when dice are rolled; more share general ones
_MANY_RULES = 300  # actions, formulas and fields
ROLES = ("attacker", "defender", "allies", "enemies")
Roles = dict[str, Operand]
Build = Callable[[Lowering, Roles], Operand]


class Move(NamedTuple):
    """A routine on a fight's state. Its first output is its answer; the others go back into their slots."""

    routine: Routine
    slots: dict[Reg, int]


# If it is general, the last slots of the state must be given these values before the move is run.
Cast = tuple[Move, tuple[Value, ...]]


_latest = Latest[Move](60, widens=False)  # a table makes a new line-up for each line that is typed


@lru_cache(maxsize=8)
def is_large(rules: FightRules) -> bool:
    """Whether lowering them for each pair of fighters would take seconds."""
    return len(reachable(*rules.actions)) > _MANY_RULES


def needs_general_moves(line_up: LineUp) -> bool:
    return len(line_up.fighters) > MOST_APART or is_large(line_up.rules)


class Moves:
    """The state has a slot for each of the line-up's keys, and the round's.

    If the moves are general, it has the scene's facts, the round and the roles, and one routine serves whoever acts.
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
        tests = reachable(rules.out, rules.down)
        self.vital = fields_used(rules.out, rules.down)
        fields = [*program.sheet.fields.values(), *program.shared.fields.values(), *program.counters]
        links = [one for one in fields if t.innermost(one.type) is t.CHARACTER]
        # A test that rolls, or looks past the fighter's own sheet, can put out someone whom an action leaves alone.
        self.tests_all = (
            bool(scene.rules)
            or uses_any(tests, Op.FIGHTERS, Op.FIGHT_ROUND)
            or any(one.moves_others for one in fields)
            or not self.vital.isdisjoint([*links, *program.shared.fields.values()])
            or rolls_dice(rules.out, rules.down)
        )
        self._reaches_all = bool(links or line_up.tactics or line_up.spares or self.tests_all)
        self.is_general = not for_solving and needs_general_moves(line_up)
        self._slots = {key: at for at, key in enumerate(line_up.keys)}
        self.round_slot = 1 if self.is_general else len(self._slots)
        self._facts = Facts(scene, scene.sides_of(line_up.sides), line_up.questions)
        self._made: dict[object, Move] = {}
        self._names = lru_cache(maxsize=1_000)(lambda seats: tuple(map(self.fighters.__getitem__, seats)))

    def state_of(self, values: Sequence[Value]) -> list[Value]:
        """From a value for each of the line-up's keys."""
        if not self.is_general:
            return [*values, self.line_up.first_round]
        facts = self._facts.with_values(dict(zip(self.line_up.keys, values, strict=True)))
        return [facts, self.line_up.first_round, *(None for _ in ROLES)]

    def values(self, state: Sequence[Value]) -> Sequence[Value]:
        """For each of the line-up's keys."""
        return tuple(state[0].values.values())[: len(self._slots)] if self.is_general else tuple(state[:-1])

    def of(self, due: Testing | DueTarget | DueTurn) -> Cast:
        match due:
            case Testing():
                return self._move("test", None, self._test)
            case DueTarget():
                return self._move("target", (due.attacker, due.attacker, due.allies, due.enemies), self._seat_of_target)
            case DueTurn():
                roles = due.attacker, due.defender, due.allies, due.enemies
                return self._move((due.action, due.together), roles, partial(self._turn, due))
        assert_never(due)

    def initiative(self, fighter: int) -> Cast:
        return self._move("initiative", (fighter, fighter, (), ()), self.roll_initiative)

    def answers(self) -> Cast:
        """To the line-up's questions, as one list."""
        return self._move("answers", None, self.ask)

    def _move(self, what: object, seats: tuple[int, int, Seats, Seats] | None, build: Build) -> Cast:
        """Without `seats`, it is about everyone."""
        given: tuple[Value, ...] = ()
        if seats:
            given = self.fighters[seats[0]], self.fighters[seats[1]], self._names(seats[2]), self._names(seats[3])
        if (key := what if self.is_general else (what, seats)) not in self._made:
            self._made[key] = self._general(what, build) if self.is_general else self._particular(given, build)
        return self._made[key], given if self.is_general else ()

    @property
    def key(self) -> tuple[object, ...]:
        """What general moves depend on, beyond the facts."""
        line_up, names = self.line_up, self.scene.inputs.items() if self.line_up.questions else ()
        return self.scene.program, tuple(line_up.tactics), meaning_of(line_up.questions), *names

    def _general(self, what: object, build: Build) -> Move:
        def lowered(assumptions: Assumptions) -> Move:
            lowering, registers = Lowering(self._facts, self.watch, assumptions), [Reg() for _ in ROLES]
            slots = {lowering.cast.register: 0} | {one: at for at, one in enumerate(registers, self.round_slot + 1)}
            return self._lowered(lowering, dict(zip(ROLES, registers, strict=True)), slots, build)

        key = what, self.watch, self.fighters, {*self.deciders}, bool(self.line_up.interlude), self.key
        # Unwatched moves are lowered only to note what this scene's rules may read.
        return _latest.get(key, self._facts, lowered) if self.watch else lowered(Assumptions())

    def _particular(self, given: tuple[Value, ...], build: Build) -> Move:
        def lowered(*, everyone: bool) -> Move:
            lowering = self._for_these(given, everyone=everyone)
            slots = {register: self._slots[key] for key, register in lowering.cast.fields.items()}
            return self._lowered(lowering, dict(zip(ROLES, map(Const, given), strict=False)), slots, build)

        try:
            return lowered(everyone=self._reaches_all or not given)
        except EveryoneNeeded:
            return lowered(everyone=True)

    def _lowered(self, lowering: Lowering, roles: Roles, slots: dict[Reg, int], build: Build) -> Move:
        lowering.round = round = Reg()
        slots[round] = self.round_slot

        def outputs() -> list[Operand]:
            answer = lowering.builder.variable(self.built(lowering, roles, build))
            written = {one.target for one in instructions(lowering.builder.block) if isinstance(one, Assign)}
            return [answer, *(register for register in slots if register in written)]

        return Move(lowering.builder.routine(outputs, self.line_up.place), slots)

    def _for_these(self, given: tuple[Value, ...], *, everyone: bool) -> Lowering:
        """A lowering in which only those whom a move can reach have registers."""
        lowering, cast = Lowering(self._facts, self.watch, for_odds=self.for_solving), self.scene.cast
        present = cast if everyone else dict.fromkeys([*given[:2], *given[2], *given[3]])
        if self.scene.program.shared.fields:
            lowering.cast.admit([cast[SHARED]], known=False)
        lowering.cast.admit([cast[who] for who in present if not self.scene.program.is_shared(who)], known=False)
        return lowering

    # The parts of which moves are built. A compiled fight builds its own from the same.

    def built(self, lowering: Lowering, roles: Roles, build: Build) -> Operand:
        lowering.repeats, lowering.deciders = True, self.deciders
        lowering.tactics = partial(chosen_by, self.line_up.tactics, lowering) if self.line_up.tactics else None
        lowering.builder.rests_on(self.rules.notes.marks)
        return build(lowering, roles)

    def roll_initiative(self, lowering: Lowering, roles: Roles) -> Operand:
        assert self.rules.initiative
        _untraced(lowering, "initiative")
        return lowering.call(self.rules.initiative, [roles["attacker"]])

    def target(self, lowering: Lowering, roles: Roles) -> Operand:
        assert self.rules.target
        _untraced(lowering, "the target")
        return lowering.call(self.rules.target, [roles[role] for role in ("attacker", "allies", "enemies")])

    def ask(self, lowering: Lowering, _: Roles) -> Operand:
        _untraced(lowering, "the question")
        names = self.scene.inputs | {fold(who): who for who in self.scene.cast}
        lowering.locals = {name: Const(value) for name, value in names.items()}
        return lowering.builder.listing(*[lowering.builder.hold(lowering.code(one)) for one in self.line_up.questions])

    def act(self, action: ActionRule, together: bool, in_interlude: bool, lowering: Lowering, roles: Roles) -> Operand:
        inputs = {one.key: roles[one.key] for one in action.inputs.values() if one.key in ROLES[:2] or one.is_party}
        if in_interlude:  # whatever it calls its character
            people = [one.key for one in action.inputs.values() if one.type is t.CHARACTER]
            inputs |= dict.fromkeys(people[:1], roles["attacker"])
        run_action(lowering, action, inputs, action.place, tests_effects=not together)
        return ZERO

    def lapse(self, lowering: Lowering, _: Roles) -> Operand:
        """Ends the effects that no longer hold."""
        if lapses := self.scene.program.lapses:
            run_action(lowering, lapses.action, {}, lapses.action.place, tests_effects=False)
        return ZERO

    def tests(self, lowering: Lowering, who: Operand) -> Roles:
        """Whether they are `out`, and if the rules ask, whether they are `down`."""
        _untraced(lowering, "out")
        answers: Roles = {"out": lowering.call(self.rules.out, [who])}
        return answers | {"down": lowering.call(self.rules.down, [who]), "tested": TRUE} if self.rules.down else answers

    def _seat_of_target(self, lowering: Lowering, roles: Roles) -> Operand:
        def seat(who: CharacterId, own: CharacterId, allies: tuple[str, ...], enemies: tuple[str, ...]) -> int:
            assert self.rules.target
            if who != own and who not in allies and who not in enemies:
                message = f"the target of `{own}` is `{who}`, who is not in the fight"
                hint = f"pick among `enemies`: {listed(enemies)}"
                raise self.rules.target.scalar.place.error("bad-value", message, hint)
            return self.seats[who]

        given = [roles[role] for role in ("attacker", "allies", "enemies")]
        return lowering.builder.attempt(P.CALL, Const(seat), self.target(lowering, roles), *given)

    def _turn(self, due: DueTurn, lowering: Lowering, roles: Roles) -> Operand:
        """Only those whose vital fields it may set are tested afterwards."""
        known: dict[CharacterId, None] = {}
        b = lowering.builder
        others = b.variable(Const(()))

        def note(who: Operand, field: Field) -> None:
            if field in self.vital and self.is_general:
                with_them = b.apply(P.DIFFERENCE, b.read(others), b.listing(who))
                b.assign(others, b.apply(P.ADD, with_them, b.listing(who)))
            elif field in self.vital:
                known.update(dict.fromkeys(lowering.cast.may_be(who)))

        lowering.on_set = note
        self.act(due.action, due.together, bool(self.line_up.interlude), lowering, roles)
        if due.together:
            return ZERO
        if self.tests_all:
            return self._verdict_on_all(lowering)
        return self._verdict(lowering, known, b.read(others) if self.is_general else Const(()))

    def _test(self, lowering: Lowering, roles: Roles) -> Operand:
        self.lapse(lowering, roles)
        return self._verdict_on_all(lowering)

    def _verdict_on_all(self, lowering: Lowering) -> Operand:
        if self.is_general:
            return self._verdict(lowering, (), lowering.cast.fact(FIGHTERS))
        return self._verdict(lowering, self.fighters)

    def _verdict(self, lowering: Lowering, known: Iterable[CharacterId], others: Operand | None = None) -> Operand:
        b = lowering.builder
        found = b.variable(ZERO)

        def test(who: Operand) -> None:
            for name, answer in self.tests(lowering, who).items():
                among = {who.value: self.seats[who.value]} if isinstance(who, Const) else self.seats
                bits = {one: verdict(len(self.seats), **{name: 1 << seat}) for one, seat in among.items()}
                bit = b.apply(P.MULTIPLY, answer, b.apply(P.AT, Const(bits), who))
                so_far = b.read(found)
                b.assign(found, bit if so_far is ZERO else b.apply(P.OR, so_far, bit))

        def test_a_fighter(who: Operand) -> None:
            b.branch(b.apply(P.CONTAINS, Const(self.seats), who), partial(test, who))

        for who in known:
            test_a_fighter(Const(who))
        if others:
            b.each(others, test_a_fighter, self.line_up.place)
        return b.read(found)


def _untraced(lowering: Lowering, purpose: str) -> None:
    lowering.builder.watch, lowering.builder.purpose = min(lowering.builder.watch, Watch.MARKS), purpose
