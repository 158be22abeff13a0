"""Lowers a routine that serves whoever acts, and any scene that keeps its assumptions.

One register holds all the facts, the fields among them. So a character may be any value, and nothing is written out
for each of them.
"""

from collections.abc import Iterable

from rulecast.engine.lower import facts as f
from rulecast.engine.lower.facts import Assumptions, Fact, Facts
from rulecast.engine.lower.ir import Apply, Const, Operand, Reg
from rulecast.engine.lower.lowering import Change, Lowering
from rulecast.language.model import types as t
from rulecast.language.model.program import Constant, Field
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P

_SCENE = Const(f.SCENE)


class GeneralLowering(Lowering):
    def __init__(self, facts: Facts, assumptions: Assumptions, watch: int) -> None:
        super().__init__(facts.scene, watch, list(facts.questions))
        self.facts, self.assumptions = facts, assumptions
        self.register = Reg(mutable=True)  # holds the facts
        self.shows_key_order = True
        self.round = self._read(_SCENE, f.ROUND)
        assumptions.assume(facts, f.OUTLINE)
        if facts.scene.extras:
            assumptions.assume(facts, f.CAST)

    def _read(self, subject: Operand, fact: Fact) -> Operand:
        return Apply(P.FACT, (self.register, subject, Const(fact)))

    def _fact(self, subject: Operand, fact: Fact) -> Operand:
        assumed = self.assumptions.assume(self.facts, fact, subject.value if isinstance(subject, Const) else None)
        return Const(*assumed) if assumed else self._read(subject, fact)

    def admit(self, sheets: Iterable[Sheet], *, known: bool = True) -> None:
        for sheet in (one for one in sheets if one.who not in self.scene.cast):
            self.present = [*self.everyone(), sheet.who]
            self.cast[sheet.who] = sheet
            self.renew(sheet.who)

    def everyone(self) -> list[CharacterId]:
        self.assumptions.assume(self.facts, f.CAST)
        return super().everyone()

    def field_of(self, who: Operand, field: Field, site: Site) -> Operand:
        return self._field(self.hold(who), field)

    def field(self, who: CharacterId, field: Field) -> Operand:
        return self._field(Const(who), field)

    def _field(self, who: Operand, field: Field) -> Operand:
        self.rests_on(field.notes.marks)
        self.rests_on(self._fact(who, f.marks_of(field)) if self.watch else ())
        return self.call(field.derived, [who]) if field.derived else self.stored(who, field)

    def stored(self, who: Operand, field: Field) -> Operand:
        self.scene.read.update((one, field.name) for one in ([who.value] if isinstance(who, Const) else self.cast))
        return (self._read if field.name in self.program.changing else self._fact)(who, f.value_of(field))

    def change(self, who: Operand, field: Field, changed: Change, site: Site) -> None:
        self.store(who, field, changed(self.stored(who, field), who))

    def store(self, who: Operand, field: Field, value: Operand) -> None:
        self.assign(self.register, Apply(P.WITH_FACT, (self.register, who, Const(f.value_of(field)), value)))

    def given_constant(self, constant: Constant) -> Operand:
        return self._fact(_SCENE, f.given_constant(constant.name, constant.type))

    def given_input(self, field: Field) -> Operand:
        return self.hold(self._fact(_SCENE, f.given_input(field)))

    def as_given(self, original: Operand) -> Operand:
        read = self._fact if isinstance(original, Const) else self._read
        return self.hold(read(original, f.AS_GIVEN))

    def side_of(self, who: Operand) -> Operand:
        return self._read(who, f.SIDE)

    def fighters(self) -> Operand:
        return self._read(_SCENE, f.FIGHTERS)

    def candidates(self, type: t.Type) -> list[Value]:
        """A long catalog costs nothing, as long as few of its entries are in play."""
        every = super().candidates(type)
        if self.assumptions.varies(f.RULES):
            return every
        self.assumptions.left_out.update(one for one in every if one not in self.facts.rules_in_reach)
        return [one for one in every if one in self.facts.rules_in_reach]
