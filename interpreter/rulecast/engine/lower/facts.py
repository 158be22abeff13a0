"""What a scene tells the rules, as facts that a routine can read as it runs, or be lowered to rely on."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from rulecast.base.graphs import closure
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, Program, Row, Table
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.language.model.uses import codes_in, held_by, named_in, sheet_formulas
from rulecast.language.model.values import CharacterId, Record, Value

_UNLIKE = object()


class WholeScene:
    """The subject of a fact about the scene as a whole."""


SCENE = WholeScene()


class Fact(NamedTuple):
    """`read` takes the facts, the subject and `about`. One with no type cannot be read in play, only relied on."""

    read: Callable[[Facts, Any, Any], Value]
    about: Hashable = None
    type: t.Type | None = None
    subjects: Any = WholeScene  # their class


class Facts:
    """Those of one scene. `sides` has each fighter's, and `values` the fields that are no longer as they began."""

    def __init__(
        self, scene: Scene, sides: Mapping[CharacterId, int] | None = None, questions: Sequence[Code] = ()
    ) -> None:
        self.scene, self.questions = scene, questions
        self.sides = scene.sides_of() if sides is None else sides
        self.values: dict[tuple[CharacterId, str], Value] = {}
        self.sheets = scene.every_sheet()

    def read(self, subject: Value, fact: Fact) -> Value:
        return fact.read(self, subject, fact.about)

    def with_values(self, values: Mapping[tuple[CharacterId, str], Value]) -> Facts:
        changed = copy(self)
        changed.values = self.values | dict(values)
        return changed

    def alike(self, fact: Fact, subject: Value | None) -> Value:
        """Its value for this subject, or else for everyone. If there is no one such value, it is `_UNLIKE`."""
        everyone = (who for who in self.sheets if not self.scene.program.is_shared(who))
        try:
            first, *others = [self.read(one, fact) for one in (everyone if subject is None else [subject])]
        except (KeyError, ValueError):
            return _UNLIKE
        return first if all(one is first or one == first for one in others) else _UNLIKE

    @cached_property
    def rules_in_reach(self) -> set[Value]:
        scene, held = self.scene, [sheet.values.values() for sheet in self.sheets.values()]
        given = [*scene.inputs.values(), *scene.constants.values(), *scene.changed.values(), *self.questions]
        given += [extra.value for extra in scene.extras.values()]
        named = _named_by(scene.program)
        starts = [*given, *(value for values in held for value in values)]
        return named.union(closure(starts, lambda value: () if value in named else _leads_to(value)))


@lru_cache(maxsize=4)
def _named_by(program: Program) -> set[Value]:
    fields = [*program.sheet.fields.values(), *program.shared.fields.values()]
    named = [*program.all_actions, *program.formulas.values(), program.fight, program.lapses]
    return set(closure([*named, *(formula for one in fields for formula in sheet_formulas(one))], _leads_to))


def _leads_to(value: Value) -> Sequence[Value]:
    if isinstance(value, Code):
        return named_in(value.root)
    if isinstance(value, Field):
        return [one.derived for one in (value, *value.adds)]
    return [*held_by(value), *([value.roll] if isinstance(value, Table) else codes_in(value))]


def _value(facts: Facts, who: CharacterId, name: str) -> Value:
    return facts.values[who, name] if (who, name) in facts.values else facts.sheets[who].values[name]


def _marks(facts: Facts, who: CharacterId, name: str) -> Value:
    return facts.sheets[who].marks.get(name, ())


def _constant(facts: Facts, _: WholeScene, name: str) -> Value:
    return facts.scene.constants[name]


def _input(facts: Facts, _: WholeScene, key: str) -> Value:
    return facts.scene.inputs[key]


def _outline(facts: Facts, *_: object) -> Value:
    scene = facts.scene
    given = {*scene.constants}, {*map(type, scene.changed)}, scene.rules, scene.input_marks
    return *given, scene.spares, {*scene.extras}


def _cast(facts: Facts, *_: object) -> Value:
    scene = facts.scene
    passing = {who: sheet.values for who, sheet in facts.sheets.items() if sheet.is_spare or who not in scene.cast}
    return [*facts.sheets], passing, [(extra.value, extra.error) for extra in scene.extras.values()]


def value_of(field: Field) -> Fact:
    return Fact(_value, field.name, field.type, CharacterId)


def marks_of(field: Field) -> Fact:
    return Fact(_marks, field.name, t.UNKNOWN, CharacterId)


def given_constant(name: str, type: t.Type) -> Fact:
    return Fact(_constant, name, type)


def given_input(field: Field) -> Fact:
    return Fact(_input, field.key, field.type)


AS_GIVEN = Fact(lambda facts, one, _: facts.scene.changed.get(one, one), None, t.UNKNOWN, (Record, Row))
SIDE = Fact(lambda facts, who, _: facts.sides.get(who, int(not facts.scene.sides)), None, t.INT, CharacterId)
FIGHTERS = Fact(lambda facts, *_: tuple(facts.sides), None, t.ListType(t.CHARACTER))
ROUND = Fact(lambda facts, *_: facts.scene.round, None, t.INT)
OUTLINE = Fact(_outline)  # which things are given, which decides how the rules are lowered
CAST = Fact(_cast)  # who is there, and how those are who come and go
RULES = Fact(lambda facts, *_: facts.rules_in_reach, None, t.UNKNOWN)
_CHANGE_IN_PLAY = {SIDE, FIGHTERS, ROUND}


class Assumptions:
    """What routines take for granted of their scene: all that they can, but for what is `varying`."""

    def __init__(self, varying: Iterable[Fact] = (), *, all_vary: bool = False) -> None:
        self.varying, self.all_vary = set(varying), all_vary
        self.left_out: set[Value] = set()  # rules that nothing in the scene leads to
        self._made: dict[tuple[Fact, Value], Value] = {}

    def varies(self, fact: Fact) -> bool:
        return fact.type is not None and (self.all_vary or fact in self.varying or fact in _CHANGE_IN_PLAY)

    def assume(self, facts: Facts, fact: Fact, subject: Value | None = SCENE) -> tuple[Value, ...]:
        """The value that it is taken to have for this subject, or else for everyone; or nothing."""
        if self.varies(fact):
            return ()
        if (fact, subject) not in self._made:
            self._made[fact, subject] = facts.alike(fact, subject)
        return () if (value := self._made[fact, subject]) is _UNLIKE else (value,)

    def broken_by(self, facts: Facts) -> set[Fact]:
        made = self._made.items()
        broken = {
            fact for (fact, subject), value in made if value is not _UNLIKE and facts.alike(fact, subject) != value
        }
        return broken | {RULES} if self.left_out and not self.left_out.isdisjoint(facts.rules_in_reach) else broken
