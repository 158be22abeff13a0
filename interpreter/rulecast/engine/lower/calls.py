"""Lowers the call of one action by another, with the characters that its defaults bring in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from rulecast.base.problems import Place, RulesError, whole_file
from rulecast.engine.lower.builder import NOTHING
from rulecast.engine.lower.formulas import FormulaLowering
from rulecast.engine.lower.ir import Const, Operand, Reg
from rulecast.language.check.calls import mismatch
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import Action, Field
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.typed import Code
from rulecast.language.model.values import CharacterId, Notes
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P


class CallLowering(FormulaLowering, ABC):
    _action = Action("", whole_file(""), Notes())
    _characters_held: tuple[Operand, ...] = ()  # by the inputs, results and names that are in scope

    @abstractmethod
    def action(self, action: Action, inputs: dict[str, Operand], place: Place) -> dict[str, Operand]: ...

    @abstractmethod
    def _worked_out(self, code: Code, name: str = "") -> Operand: ...

    def admit(self, sheets: Iterable[Sheet], *, known: bool = True) -> None:
        """Give registers to the fields that can change. Unless `known`, they are the routine's inputs."""
        for sheet in sheets:
            self.cast[sheet.who] = sheet
            self.present = [*(self.present or ()), sheet.who]
            for name, value in sheet.values.items():
                if name in self.program.changing:
                    register = self.fields[sheet.who, name] = (
                        self.variable(Const(value)) if known else Reg(mutable=True)
                    )
                    register.name = f"{self.scene.roles.get(sheet.who, sheet.who)}.{name}"

    def _holding(self, type: t.Type, operand: Operand) -> None:
        if t.innermost(type) is t.CHARACTER:
            self._characters_held += (operand,)

    def _do(self, step: typed.Do) -> None:
        which = self.hold(self._worked_out(step.action))
        given = {name: self.hold(self._worked_out(code, name)) for name, code in step.given.items()}
        outcome = {name: Reg() for name in step.outcome}
        site = Site(step.action, step.action.root)

        def run(callee: Action) -> Operand:
            if problem := mismatch(step, self._action, callee):
                raise RulesError([problem])
            inputs = {
                one.key: value for one in callee.inputs.values() if (value := self._input(one, step, given, site))
            }
            results = self.call_action(callee, inputs, step.place, site)
            for name, register in outcome.items():
                self.assign(register, results[name])
            return NOTHING

        self.select(which, lambda: self.candidates(step.action.root.type), run, site)
        for name, (key, type) in step.outcome.items():
            self.locals[key] = outcome[name]
            self._holding(type, outcome[name])

    def _input(self, field: Field, step: typed.Do, given: dict[str, Operand], site: Site) -> Operand | None:
        key, inherited = field.key, self._action.inputs.find(field.name)
        self.rests_on(field.notes.marks)
        if key in given:
            value, type, site = given[key], step.given[key].root.type, Site(step.given[key], step.given[key].root)
        elif inherited:
            value, type = self.locals[key], inherited.type
        else:
            return None
        if isinstance(type, t.Maybe) and not isinstance(field.type, t.Maybe):
            value = self.attempt(P.PRESENT, value, Const(site))
        return self.given(value if field.type is t.POOL else self.hold(self.storable(value, type)), field, site)

    def call_action(self, action: Action, given: dict[str, Operand], place: Place, site: Site) -> dict[str, Operand]:
        """As `action`, with defaults for the inputs that are not given. A character among those is a fresh sheet."""
        outer, inputs = (self.present, self._characters_held), dict[str, Operand]()
        try:
            for field in sorted(action.inputs.values(), key=lambda one: one.is_party):
                if field.is_party and field.key not in given:
                    inputs[field.key] = self.apply(P.LISTING, *([inputs["defender"]] if field.key == "enemies" else ()))
                    continue
                inputs[field.key] = given.get(field.key) or self._default(field, site)
                self._holding(field.type, inputs[field.key])
            return self.action(action, inputs, place)
        finally:
            self.present, self._characters_held = outer

    def _default(self, field: Field, site: Site) -> Operand:
        self.rests_on(field.default_marks)
        if field in self.scene.extras:
            extra = self.scene.extras[field]
            if isinstance(extra, RulesError):
                raise extra
            self.admit(extra[1])
            return Const(extra[0])
        fresh = [self._spare(base, site) for base in field.default_characters]
        if not fresh:
            return Const(field.default)
        return self.hold(self.apply(P.LISTING, *fresh)) if isinstance(field.default, tuple) else fresh[0]

    def _spare(self, base: str, site: Site) -> Operand:
        """One whom nothing refers to any more, with its sheet as new."""
        spares, held, links = self.scene.spares[base], list(map(self.read, self._characters_held)), []
        for who in self.everyone():
            for name, value in self.cast[who].values.items():
                if t.innermost(self.program.fields_of(who)[name].type) is t.CHARACTER:
                    now = self.read(self.fields.get((who, name), Const(value)))
                    if self.cast[who].is_spare:
                        links.append(self.apply(P.LISTING, Const(who), now))
                    else:
                        held.append(now)
        lists = (self.apply(P.LISTING, *operands) for operands in (held, links))
        chosen = self.attempt(P.FIRST_UNUSED, Const(spares), Const(site), *lists)

        def renew(who: CharacterId) -> Operand:
            for name, value in self.cast[who].values.items():
                if register := self.fields.get((who, name)):
                    self.assign(register, Const(value))
            return NOTHING

        self.select(chosen, lambda: spares, renew, site)
        self._holding(t.CHARACTER, chosen)
        return chosen
