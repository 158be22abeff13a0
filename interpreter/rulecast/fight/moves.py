"""The routines that move a fight's state along."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, assert_never

from rulecast.base.names import fold, listed
from rulecast.engine.lower.builder import TRUE, ZERO, Watch
from rulecast.engine.lower.ir import Assign, Const, Operand, Reg, Routine, instructions
from rulecast.engine.lower.steps import Lowering
from rulecast.fight.order import DueTarget, DueTurn, Testing, verdict
from rulecast.language.model import types as t
from rulecast.language.model.program import SHARED, Field
from rulecast.language.model.uses import reachable, used_by
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

if TYPE_CHECKING:
    from rulecast.fight.line_up import LineUp

MOST_APART = 4  # fighters who each get routines of their own when dice are rolled; more are a crowd
ROLES = ("attacker", "defender", "allies", "enemies")
Roles = dict[str, Operand]


class Move(NamedTuple):
    """A routine on a fight's state. Its first output is its answer; the others go back into their slots."""

    routine: Routine
    slots: dict[Reg, int]


# In a crowd, the last slots of the state must be given these values before the move is run.
Cast = tuple[Move, tuple[Value, ...]]


class Moves:
    """The state has a slot for each of the line-up's keys. In a crowd, it has one for each field of all the fighters.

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
        links = [*program.sheet.fields.values(), *program.shared.fields.values()]
        links = [one for one in links if t.innermost(one.type) is t.CHARACTER]
        # A test that rolls, or looks past the fighter's own sheet, can put out someone whom an action leaves alone.
        self._tests_all = (
            bool(scene.rules)
            or not self.vital.isdisjoint([*links, *program.shared.fields.values()])
            or any(used is None for rule in tests for used, _ in used_by(rule))
        )
        self._reaches_all = bool(links or line_up.spares or self._tests_all)
        others = [who for who in scene.cast if who not in self.seats and not program.is_shared(who)]
        self.is_crowd = len(self.fighters) > MOST_APART and not (for_solving or others or scene.extras)
        self._slots: dict[Any, int] = {key: at for at, key in enumerate(line_up.keys)}
        self.start = line_up.start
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
        self._slots = {key: at for at, key in enumerate([*keys, *((None, role) for role in ROLES)])}
        self.start = [
            tuple(cast[who].values[key] for who in self.fighters)
            if isinstance(key, str)
            else cast[key[0]].values[key[1]]
            for key in keys
        ] + [None] * len(ROLES)
        self._homes = [
            (self._slots.get((who, name), self._slots.get(name)), self.seats.get(who))
            for who, name in self.line_up.keys
        ]

    def values(self, state: Sequence[Value]) -> Sequence[Value]:
        """For each of the line-up's keys."""
        if not self.is_crowd:
            return tuple(state)
        return tuple([state[slot] if seat is None else state[slot][seat] for slot, seat in self._homes])  # type: ignore[index]

    def of(self, due: Testing | DueTarget | DueTurn) -> Cast:
        match due:
            case Testing():
                return self._move("test", None, lambda lowering, _: self._verdict(lowering, map(Const, self.fighters)))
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
            lowering.locals = {fold(who): Const(who) for who in self.fighters}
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
            self._made[key] = self._lowered(given, build)
        return self._made[key], given if self.is_crowd else ()

    def _lowered(self, given: tuple[Value, ...], build: Callable[[Lowering, Roles], Operand]) -> Move:
        lowering, cast = (
            Lowering(self.scene, self.watch, self.line_up.questions, for_odds=self.for_solving),
            self.scene.cast,
        )
        lowering.repeats, lowering.deciders, lowering.may_defer = True, self.deciders, False
        roles: Roles = dict(zip(ROLES, map(Const, given), strict=False))
        present = cast if self._reaches_all or not given else dict.fromkeys([*given[:2], *given[2], *given[3]])
        if self.scene.program.shared.fields:
            lowering.admit([cast[SHARED]], known=False)
        if self.is_crowd:
            lowering.present, lowering.seats = [*self.fighters], self.seats
            lowering.columns = {key: Reg(mutable=True) for key in self._slots if isinstance(key, str)}
        else:
            lowering.admit([cast[who] for who in present if not self.scene.program.is_shared(who)], known=False)
        slots = {register: self._slots[key] for key, register in (*lowering.fields.items(), *lowering.columns.items())}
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
        lowering.call_action(action, inputs, action.place, Site(self.rules.out.body, self.rules.out.body.root))
        if due.together:
            return ZERO
        if self._tests_all:
            return self._verdict(lowering, map(Const, self.fighters))
        tested = [
            Const(one) if isinstance(one, str) else one for one in known if one in self.seats or isinstance(one, Reg)
        ]
        return self._verdict(lowering, tested, lowering.read(others) if self.is_crowd else Const(()))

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
