"""How a routine reads the facts of its scene, and changes fields: for that scene alone, or for any like it."""

from collections.abc import Callable, Iterable
from functools import partial

from rulecast.engine.lower.builder import NOTHING, Builder
from rulecast.engine.lower.facts import CAST, FIGHTERS, OUTLINE, RULES, SCENE, Assumptions, Fact, Facts, value_of
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg
from rulecast.language.model.program import Field
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

_SCENE = Const(SCENE)


class EveryoneNeeded(Exception):
    """A routine that was lowered for some of the cast alone reads `fight.fighters`."""


class FixedCast:
    """Facts are constants, but for the fields that can change, which have a register each."""

    def __init__(self, builder: Builder, facts: Facts) -> None:
        self.builder, self.facts = builder, facts
        self.scene, self.program = facts.scene, facts.scene.program
        self.present: list[CharacterId] | None = None  # who a value can be, if not just anyone in the scene
        self.fields: dict[tuple[CharacterId, str], Reg] = {}
        self.register = Reg(mutable=True)  # holds the facts, if the routine is general

    def admit(self, sheets: Iterable[Sheet], *, known: bool = True) -> None:
        """Give registers to the fields that can change. Unless `known`, they are the routine's inputs."""
        for sheet in sheets:
            self.present = [*(self.present or ()), sheet.who]
            for name, value in sheet.values.items():
                if name in self.program.changing:
                    register = self.builder.variable(Const(value)) if known else Reg(mutable=True)
                    register.name = f"{self.scene.roles.get(sheet.who, sheet.who)}.{name}"
                    self.fields[sheet.who, name] = register

    def everyone(self) -> list[CharacterId]:
        return list(self.scene.cast if self.present is None else self.present)

    def characters(self) -> list[CharacterId]:
        """Without the sheet of the shared fields."""
        return [one for one in self.everyone() if not self.program.is_shared(one)]

    def may_be(self, who: Operand) -> list[CharacterId]:
        if isinstance(who, Const):
            return [who.value]
        return [one for one in dict.fromkeys(who.among) if one is not None] if who.among else self.characters()

    def whoever(self, who: Operand, build: Callable[[Operand], Operand], site: Site) -> Operand:
        """What `build` makes of a character's registers. It is written out for each whom that may be."""
        return self.builder.select(who, partial(self.may_be, who), lambda one: build(Const(one)), site)

    def fact(self, fact: Fact, subject: Operand = _SCENE) -> Operand:
        if fact is FIGHTERS and not set(self.everyone()).issuperset(self.scene.cast):
            raise EveryoneNeeded
        if isinstance(subject, Const):
            return Const(self.facts.read(subject.value, fact))
        if fact.subjects is not CharacterId:
            return Apply(P.FACT, (Const(self.facts), subject, Const(fact)))
        values = {one: self.facts.read(one, fact) for one in self.may_be(subject)}
        alike = set(values.values())
        return Const(*alike) if len(alike) == 1 else Apply(P.AT, (Const(values), subject))

    def stored(self, who: Operand, field: Field) -> Operand:
        self.scene.read.update([(one, field.name) for one in self.may_be(who)])
        register = self.fields.get((who.value, field.name)) if isinstance(who, Const) else None
        return self.builder.read(register) if register else self.fact(value_of(field), who)

    def store(self, who: Operand, field: Field, value: Operand) -> None:
        assert isinstance(who, Const)
        self.builder.assign(self.fields[who.value, field.name], value)

    def renew(self, who: CharacterId) -> Operand:
        """Make a sheet as it was at first."""
        for name, value in self.facts.sheets[who].values.items():
            if name in self.program.changing:
                self.store(Const(who), self.program.fields_of(who)[name], Const(value))
        return NOTHING

    def in_reach(self, rules: list[Value]) -> list[Value]:
        return rules


class GeneralCast(FixedCast):
    """The routine serves whoever acts, in any scene that keeps its assumptions.

    One register holds all the facts, the fields among them. So a character may be any value, and nothing is written
    out for each of them.
    """

    def __init__(self, builder: Builder, facts: Facts, assumptions: Assumptions) -> None:
        super().__init__(builder, facts)
        self.assumptions = assumptions
        assumptions.assume(facts, OUTLINE)
        if self.scene.extras:
            assumptions.assume(facts, CAST)

    def admit(self, sheets: Iterable[Sheet], *, known: bool = True) -> None:
        for sheet in (one for one in sheets if one.who not in self.scene.cast):
            self.present = [*self.everyone(), sheet.who]
            self.renew(sheet.who)

    def everyone(self) -> list[CharacterId]:
        self.assumptions.assume(self.facts, CAST)
        return super().everyone()

    def whoever(self, who: Operand, build: Callable[[Operand], Operand], site: Site) -> Operand:
        return build(who)

    def _read(self, fact: Fact, subject: Operand) -> Operand:
        return Apply(P.FACT, (self.register, subject, Const(fact)))

    def fact(self, fact: Fact, subject: Operand = _SCENE) -> Operand:
        assumed: tuple[Value, ...] = ()
        if isinstance(subject, Const):
            assumed = self.assumptions.assume(self.facts, fact, subject.value)
        elif fact.subjects is CharacterId:
            assumed = self.assumptions.assume(self.facts, fact, None)
        return Const(*assumed) if assumed else self._read(fact, subject)

    def stored(self, who: Operand, field: Field) -> Operand:
        people = [who.value] if isinstance(who, Const) else self.facts.sheets
        self.scene.read.update([(one, field.name) for one in people])
        return (self._read if field.name in self.program.changing else self.fact)(value_of(field), who)

    def store(self, who: Operand, field: Field, value: Operand) -> None:
        self.builder.assign(self.register, Apply(P.WITH_FACT, (self.register, who, Const(value_of(field)), value)))

    def in_reach(self, rules: list[Value]) -> list[Value]:
        """A long catalog costs nothing, as long as few of its entries are in play."""
        if self.assumptions.varies(RULES):
            return rules
        self.assumptions.left_out.update(one for one in rules if one not in self.facts.rules_in_reach)
        return [one for one in rules if one in self.facts.rules_in_reach]
