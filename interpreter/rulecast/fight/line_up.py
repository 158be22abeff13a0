"""Who fights whom, from which state, and what is asked about the end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from rulecast.base import limits
from rulecast.base.names import listed
from rulecast.base.problems import Place
from rulecast.engine.lower.facts import Facts
from rulecast.fight.order import START, OrderOfPlay, Position, Standing, everyone
from rulecast.fight.stages import Turns, each_once, stages_of
from rulecast.fight.tactics import SWITCHES, Tactic
from rulecast.language.effects.counters import without_counters
from rulecast.language.model import types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, FightRules, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.language.model.uses import fields_used, reachable, rolls_dice, uses_any
from rulecast.language.model.values import MISSING, Change, CharacterId, Value, equal


def fight_rules(program: Program, place: Place) -> FightRules:
    if program.fight is None:
        hint = "add a `fight` section with `round` and `out`"
        raise place.error("missing", f"`{program.name}` does not say how a fight goes", hint)
    return program.fight


@dataclass(eq=False)
class LineUp:
    """`rounds` takes the place of the rules' limit, and `begins_at` is where a fight that is under way stands.

    `then` is what the first side goes on to while it wins: other sides, and actions that each of it runs.
    `tactics` take the place of what is usually chosen.
    """

    scene: Scene
    sides: list[list[CharacterId]]
    questions: Sequence[Code] = ()
    rounds: int | None = None
    begins_at: Position = START
    then: Sequence[list[CharacterId] | ActionRule] = ()
    tactics: Sequence[Tactic] = ()
    leg: int = 0
    interlude: Sequence[Turns] = ()

    def __post_init__(self) -> None:
        scene, self.place = self.scene, self.scene.program.tree.place
        self.rules = fight_rules(scene.program, self.place)
        self.stages = tuple(self.interlude) or stages_of(self.rules)
        self.first_round = 0 if self.leg else scene.round  # how many were begun before
        self.is_limited = (self.rounds or self.rules.limit) is not None
        self.limit = self.rounds or max(0, (self.rules.limit or limits.ROUNDS) - self.first_round)  # from here on
        self.fighters = [who for side in self.sides for who in side]
        self.spares = {who for who, sheet in scene.cast.items() if sheet.is_spare}
        self.side_of = [at for at, side in enumerate(self.sides) for _ in side]
        self.keys = scene.changing_fields()
        self.start: list[Value] = [scene.cast[who].values[name] for who, name in self.keys]

    def played_by(self, tactics: Sequence[Tactic], switches: int = 0) -> LineUp:
        scene = copy(self.scene)
        scene.constants = scene.constants | ({SWITCHES: switches} if switches else {})
        return replace(self, scene=scene, tactics=tactics)

    def names(self, seats: Iterable[int]) -> tuple[CharacterId, ...]:
        return tuple([self.fighters[seat] for seat in seats])

    def facts(self) -> Facts:
        return Facts(self.scene, self.scene.sides_of(self.sides), self.questions)

    @cached_property
    def vital(self) -> set[Field]:
        """The fields that `out` or `down` read."""
        return fields_used(self.rules.out, self.rules.down)

    @cached_property
    def links(self) -> list[Field]:
        """The fields that hold characters."""
        return [one for one in _fields_in(self.scene.program) if t.innermost(one.type) is t.CHARACTER]

    @cached_property
    def tests_all(self) -> bool:
        """A test that rolls, or looks past the fighter's own sheet, can put out someone whom an action leaves alone."""
        program, tests = self.scene.program, (self.rules.out, self.rules.down)
        return (
            bool(self.scene.rules)
            or uses_any(reachable(*tests), Op.FIGHTERS, Op.FIGHT_ROUND)
            or any(one.moves_others for one in _fields_in(program))
            or not self.vital.isdisjoint([*self.links, *program.shared.fields.values()])
            or rolls_dice(*tests)
        )

    def changes(self, before: Iterable[Value], after: Sequence[Value]) -> list[Change]:
        """From a value for each of the keys, at two times."""
        changes = [
            (*key, old, new)
            for key, old, new in zip(self.keys, before, after, strict=True)
            if old is not new and not equal(old, new) and key[0] not in self.spares
        ]
        return without_counters(self.scene.program, changes, lambda who: self.sheet(who, after))

    def sheet(self, who: CharacterId, values: Sequence[Value]) -> dict[str, Value]:
        own = {name: value for (whose, name), value in zip(self.keys, values, strict=True) if whose == who}
        return self.scene.cast[who].values | own

    def order_of_play(self, *, for_solving: bool = False) -> OrderOfPlay:
        has_target = self.rules.target is not None and not self.interlude
        return OrderOfPlay(self.stages, self.side_of, has_target=has_target, for_solving=for_solving)

    @cached_property
    def legs(self) -> list[LineUp]:
        """This, and all that follow it. They share its scene, and the first side keeps its seats."""
        if not self.then:
            return [self]
        coming, rest, sides, interlude = self.then[0], self.then[1:], self.sides[:1], []
        if self.rules.fight_ends and not self.interlude:
            rest, interlude = self.then, each_once(self.rules.fight_ends)
        elif isinstance(coming, ActionRule):
            interlude = [Turns(_for_one_character(coming))]
        else:
            sides.append(coming)
        leg = replace(self, sides=sides, begins_at=START, then=rest, leg=self.leg + 1, interlude=interlude)
        return [self, *leg.legs]

    def stops_at(self, standing: Standing) -> bool:
        """Whether nothing follows an end like this."""
        return standing.winner != 0 or not self.then

    def carried_on(self, standing: Standing) -> Position:
        """Where this leg begins, after the one before it has ended so."""
        others = everyone(len(self.fighters)) & ~everyone(len(self.sides[0]))
        return Position(standing.up | others, standing.down)


def _fields_in(program: Program) -> list[Field]:
    return [*program.sheet.fields.values(), *program.shared.fields.values(), *program.counters]


def _for_one_character(action: ActionRule) -> ActionRule:
    needed = [name for name, field in action.inputs.items() if field.default is MISSING and not field.is_party]
    people = [name for name in needed if action.inputs[name].type is t.CHARACTER]
    if unknown := [name for name in needed if name not in people[:1] and action.inputs[name].key != "defender"]:
        hint = "between fights, an action is given just the character who runs it: give its other inputs a default"
        raise action.place.error("type", f"a fight cannot give {listed(unknown)} to `{action.name}`", hint)
    return action
