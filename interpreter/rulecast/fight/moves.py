"""Lowers what a fight runs. Each move is built from the rules and its roles, and gives one value."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from rulecast.base.names import fold, listed
from rulecast.engine.lower.builder import FALSE, ZERO, Watch
from rulecast.engine.lower.ir import Const, Operand, Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.reuse import meaning_of
from rulecast.engine.lower.steps import run_action
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DueTarget, DueTurn
from rulecast.fight.tactics import chosen_by
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, FightRules
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.primitives import P

ROLES = ("attacker", "defender", "allies", "enemies")
UP, DOWN = 1, 2
_MOST_APART = 4  # fighters for whom a move is lowered as each makes it; more share one routine
_MANY_RULES = 300  # actions, formulas and fields
Move = Callable[..., Operand]  # from a lowering, the fight's rules, and its roles


@dataclass(frozen=True)
class Act:
    action: ActionRule
    together: bool
    in_interlude: bool

    def __call__(self, lowering: Lowering, rules: FightRules, *given: Operand) -> Operand:
        action, roles = self.action, dict(zip(ROLES, given, strict=True))
        inputs = {one.key: roles[one.key] for one in action.inputs.values() if one.key in ROLES[:2] or one.is_party}
        if self.in_interlude:  # whatever it calls its character
            people = [one.key for one in action.inputs.values() if one.type is t.CHARACTER]
            inputs |= dict.fromkeys(people[:1], roles["attacker"])
        run_action(lowering, action, inputs, action.place, tests_effects=not self.together)
        return ZERO


def initiative(lowering: Lowering, rules: FightRules, who: Operand) -> Operand:
    assert rules.initiative
    _untraced(lowering, "initiative")
    return lowering.call(rules.initiative, [who])


def target(lowering: Lowering, rules: FightRules, attacker: Operand, allies: Operand, enemies: Operand) -> Operand:
    assert rules.target
    _untraced(lowering, "the target")
    return lowering.call(rules.target, [attacker, allies, enemies])


def lapse(lowering: Lowering, rules: FightRules) -> Operand:
    """Ends the effects that no longer hold."""
    if lapses := lowering.program.lapses:
        run_action(lowering, lapses.action, {}, lapses.action.place, tests_effects=False)
    return ZERO


def out_and_down(lowering: Lowering, rules: FightRules, who: Operand) -> tuple[Operand, Operand]:
    _untraced(lowering, "out")
    return lowering.call(rules.out, [who]), lowering.call(rules.down, [who]) if rules.down else FALSE


def status(lowering: Lowering, rules: FightRules, who: Operand) -> Operand:
    """UP, with DOWN if so; or 0."""
    b, (out, down) = lowering.builder, out_and_down(lowering, rules, who)
    return b.apply(P.MULTIPLY, b.apply(P.NOT, out), b.apply(P.OR, Const(UP), b.apply(P.MULTIPLY, down, Const(DOWN))))


def answers(lowering: Lowering, rules: FightRules) -> Operand:
    """To the line-up's questions, as one list."""
    _untraced(lowering, "the question")
    b, names = lowering.builder, lowering.scene.inputs | {fold(who): who for who in lowering.scene.cast}
    lowering.locals = {name: Const(value) for name, value in names.items()}
    return b.listing(*[b.hold(lowering.code(one)) for one in lowering.cast.facts.questions])


def _untraced(lowering: Lowering, purpose: str) -> None:
    lowering.builder.watch, lowering.builder.purpose = min(lowering.builder.watch, Watch.MARKS), purpose


def move_for(line_up: LineUp, due: DueTarget | DueTurn) -> tuple[Move, tuple[Value, ...]]:
    """With who has each of its roles."""
    attacker, parties = line_up.fighters[due.attacker], (line_up.names(due.allies), line_up.names(due.enemies))
    if isinstance(due, DueTarget):
        return target, (attacker, *parties)
    return Act(due.action, due.together, bool(line_up.interlude)), (attacker, line_up.fighters[due.defender], *parties)


def seat_of_target(line_up: LineUp, due: DueTarget, who: CharacterId) -> int:
    if who not in line_up.names((due.attacker, *due.allies, *due.enemies)):
        assert line_up.rules.target
        message = f"the target of `{line_up.fighters[due.attacker]}` is `{who}`, who is not in the fight"
        hint = f"pick among `enemies`: {listed(line_up.names(due.enemies))}"
        raise line_up.rules.target.scalar.place.error("bad-value", message, hint)
    return line_up.fighters.index(who)


def lowered(
    line_up: LineUp,
    lowering: Lowering,
    move: Move,
    roles: Sequence[Operand],
    deciders: Collection[CharacterId] = (),
    changed: Callable[[], Sequence[Operand]] | None = None,
) -> Routine:
    """Its outputs are the move's value and the registers that it `changed`, which by default hold the facts."""
    b = lowering.builder
    lowering.repeats, lowering.deciders = True, deciders
    lowering.tactics = partial(chosen_by, line_up.tactics, lowering) if line_up.tactics else None
    b.rests_on(line_up.rules.notes.marks)

    def outputs() -> list[Operand]:
        return [
            b.variable(move(lowering, line_up.rules, *roles)),
            *(changed() if changed else [lowering.cast.register]),
        ]

    return b.routine(outputs, line_up.place)


def key_of(line_up: LineUp) -> tuple[object, ...]:
    """What its moves depend on, beyond the facts."""
    names = line_up.scene.inputs.items() if line_up.questions else ()
    return line_up.scene.program, tuple(line_up.tactics), meaning_of(line_up.questions), *names


@lru_cache(maxsize=8)
def is_large(rules: FightRules) -> bool:
    """Whether lowering them for each pair of fighters would take seconds."""
    return len(reachable(*rules.actions)) > _MANY_RULES


def shares_moves(line_up: LineUp) -> bool:
    """Whether one routine serves whoever makes a move."""
    return len(line_up.fighters) > _MOST_APART or is_large(line_up.rules)
