"""The `effects` section: each effect's own keys, and the fields that it keeps on the sheet."""

import re

from rulecast.base.names import NOTE_KEYS, Names, Suggestion, closest, fold, shortened
from rulecast.language.check.context import Context
from rulecast.language.check.fields import Declarations
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.effects.counters import ABSENT
from rulecast.language.effects.machinery import NOTHING, EffectOnBearer, apply, either, fixed, holds, local, text
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Effect, Field, FormulaRule
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Notes, Word
from rulecast.source.nodes import Mapping, Scalar, as_written

_BEARER = local("bearer")
_OF_GIVEN_EFFECTS = ("lasts", "ticks", "ticks_on", "while", "starts", "ends")
_MACHINERY = Notes(hidden=True)


def name_effects(d: Declarations) -> None:
    """One that a house rule removes keeps its name, so that what names it stands; but nobody comes to bear it."""
    names = {folded: name for folded, name in d.removed("effects").items() if "." not in name}
    names |= {fold(name): name for name, _, _ in d.section("effects")}
    members = Names((name, Word(name)) for name in names.values())
    complete(d.program.effect_type, members=members, incomplete=d.program.incomplete)


def declare_effects(d: Declarations) -> None:
    """Once the sheet's own fields and the actions are declared."""
    program = d.program
    complete(program, effects=Names((name, _effect(d, name, key, node)) for name, key, node in d.section("effects")))
    if not program.effect_type.members:
        return
    at, type = program.tree.key("effects"), t.ListType(program.effect_type)
    complete(program, had_turn=Field("fight.had_turn", t.BOOL, at.place, _MACHINERY, False))
    if not program.sheet.fields.find("effects"):
        names = ((one, fixed(Word(name), program.effect_type)) for name, one in program.effects.items())
        each = apply(
            type, Op.LIST, *(either(EffectOnBearer(one, _BEARER).is_borne, name, NOTHING) for one, name in names)
        )
        listing = _worked_out("effects", at, apply(type, Op.DIFFERENCE, each, apply(type, Op.LIST, NOTHING)))
        field = Field("effects", type, at.place, default=(), derived=listing, lists_effects=True)
        complete(program.sheet, fields=Names({**program.sheet.fields, field.name: field}))


def _worked_out(name: str, at: Scalar, expr: Expr) -> FormulaRule:
    return FormulaRule(name, at, (Field("bearer", t.CHARACTER, at.place),), expr.type, body=Code(at, expr))


def _effect(d: Declarations, name: str, key: Scalar, node: Mapping) -> Effect:
    notes, takes = d.notes(node, name), tuple(Field(one, t.CHARACTER, key.place) for one in ("bearer", "giver"))

    def formula(key: str, type: t.Type) -> FormulaRule | None:
        found = d.formula(node, key, f"{name} {key}", takes[: 1 if key == "when" else 2], type)
        if found and type is t.TEXT:
            complete(found, is_template=True, scalar=found.scalar.reworded(found.text.rstrip(". \n")))
        return found

    rules = str({one: as_written(part) for one, (_, part) in node.pairs.items() if one not in NOTE_KEYS})
    is_handed_on = any(action.inputs.find("giver") for action in d.program.actions.values())
    effect = Effect(
        name,
        key,
        notes,
        counter=Field(f"effects.{name}", t.INT, key.place, _MACHINERY, ABSENT, effect=name),
        giver=Field(f"effects.{name}.giver", t.Maybe(t.CHARACTER), key.place, _MACHINERY, None, effect=name),
        borne=Field(f"effects.{name}.borne", t.BOOL, key.place, Notes(label=notes.called(name)), False, effect=name),
        needs_giver="when" not in node and (is_handed_on or bool(re.search(r"\bgiver\b", rules, re.IGNORECASE))),
        ticks=node.text("ticks") or "after_turn",
        ticks_on=node.text("ticks_on") or "bearer",
        when=formula("when", t.BOOL),
        holds=formula("while", t.BOOL),
        lasts=formula("lasts", t.INT),
        starts=formula("starts", t.TEXT),
        ends=formula("ends", t.TEXT),
    )
    bearing = EffectOnBearer(effect, _BEARER)
    complete(effect.borne, derived=effect.when or _worked_out(name, key, holds(bearing.counter, Op.UNEQUAL, ABSENT)))
    for one in (one for one in _OF_GIVEN_EFFECTS if one in node and "when" in node):
        message = f"`{name}` comes and goes with its `when`, so it has no use for `{one}`"
        d.error(node.key(one), "structure", message, "remove one of them")
    inputs, title = Names((one.name, one) for one in takes), Code(key, text(*bearing.state))
    for one in {"before_turn", "after_turn"} & node.pairs.keys():
        complete(effect, **{one: ActionRule(name, key.place, notes, inputs, title=title)})
    adds = (_addition(d, bearing, one, node.mapping("adds"), takes) for one, _ in node.mapping("adds"))
    complete(effect, adds=Names(filter(None, adds)))
    return effect


def _addition(
    d: Declarations, bearing: EffectOnBearer, key: Scalar, adds: Mapping, takes: tuple[Field, ...]
) -> tuple[str, FormulaRule] | None:
    effect, sheet = bearing.effect, d.program.sheet
    if not (field := d.find(sheet.fields, key, "`{}` is not on the sheet", sheet.incomplete)):
        return None
    if field.type not in (t.INT, t.NUMBER, t.UNKNOWN):
        message = f"`{field.name}` is {t.described(field.type)}, and only a number can be added to"
        d.error(key, "type", message, f"test `{effect.name} in effects` where it is read")
        return None
    if not (formula := d.formula(adds, fold(key.text), f"{effect.name} {field.name}", takes, field.type)):
        return None
    complete(formula, notes=formula.notes.marked(effect.notes.marks))
    amount = _worked_out(effect.name, key, either(bearing.is_borne, bearing.value_of(formula), fixed(0)))
    addend = Field(effect.name, field.type, key.place, effect.borne.notes, 0, derived=amount, effect=effect.name)
    complete(field, adds=(*field.adds, addend))
    return field.name, formula


def check_effects(d: Declarations) -> None:
    """Once every formula and step is checked."""
    program = d.program
    setters = {
        one.field: one for action in program.all_actions for one in action.all_steps() if isinstance(one, typed.Set)
    }
    for name, _, node in d.section("effects"):
        effect = program.effects[name]
        for field in effect.adds:
            if step := setters.get(program.sheet.fields[field]):
                message = f"`{name}` cannot add to `{field}`, since a step sets it ({step.place.file_and_line})"
                hint = f"add to a field that no step sets, such as a `max_{field}`; or `set` it in `before_turn`"
                d.error(node.mapping("adds").key(fold(field)), "read-only", message, hint)
        if effect.lasts:
            check_lasts(d, effect.lasts.body)
        _warn_of_slip(d, effect)


def _warn_of_slip(c: Context, effect: Effect) -> None:
    """A house rule that misspells the effect it changes would declare a new one, which nothing gives."""
    source = effect.place.source
    inherited = [name for name, one in c.program.effects.items() if one.place.source in source.extends]
    meant = None if effect.when else closest(effect.name, inherited)
    if meant and sum(fold(one.text).count(fold(effect.name)) for one in {source, c.program.source}) == 1:
        message = f"`{effect.name}` is a new effect, and nothing here gives it"
        c.problems.warn(effect.place, "unknown-name", message, Suggestion(meant))


def check_lasts(c: Context, lasts: Code) -> None:
    if typed.stands_alone(lasts.root) and Numbers(c.program).code(lasts, {}).high < 0:
        hint = "give 0 or more; for an effect that stays until it is lifted, leave `lasts` out"
        c.error(lasts.scalar, "out-of-range", f"`lasts` cannot be {shortened(lasts.text)}", hint)
