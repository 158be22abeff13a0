"""The `effects` section: each effect's own keys, and the fields that it keeps on the sheet."""

import re
from collections.abc import Iterator

from rulecast.base.names import NOTE_KEYS, Names, Suggestion, closest, fold, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.calls import UseGraph
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import declared_name, declared_notes
from rulecast.language.check.ranges.numbers import Numbers
from rulecast.language.effects.counters import ABSENT
from rulecast.language.effects.machinery import about, apply, either, fixed, local, read, state_of
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Effect, Field, FormulaRule, Program
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Notes, Word
from rulecast.source.nodes import Mapping, Node, Scalar, as_written, holding

_BEARER = local("bearer")
_OF_GIVEN_EFFECTS = ("lasts", "ticks", "ticks_on", "while", "starts", "ends")
_MACHINERY = Notes(hidden=True)


def name_effects(program: Program, problems: Problems) -> None:
    """One that a house rule removes keeps its name, so that what names it stands; but nobody comes to bear it."""
    effects = [_named(key, node, program, problems) for key, node in program.tree.mapping("effects")]
    removed = (path.split(".") for source in (program.source, *program.source.extends) for path in source.removes)
    names = {fold(path[1]): path[1] for path in removed if len(path) == 2 and fold(path[0]) == "effects"}
    names |= {fold(one.name): one.name for one in effects}
    complete(program, effects=Names((one.name, one) for one in effects))
    incomplete = program.incomplete or program.tree.mapping("effects").incomplete
    complete(program.effect_type, members=Names((name, Word(name)) for name in names.values()), incomplete=incomplete)


def _named(key: Scalar, node: Node, program: Program, problems: Problems) -> Effect:
    name, node = declared_name(key, problems), node if isinstance(node, Mapping) else Mapping(*key.place[:3])
    notes = declared_notes(node, name, problems)
    counter = Field(f"effects.{name}", t.INT, key.place, _MACHINERY, ABSENT, effect=name)
    giver = Field(f"effects.{name}.giver", t.Maybe(t.CHARACTER), key.place, _MACHINERY, None, effect=name)
    borne = Field(f"effects.{name}.borne", t.BOOL, key.place, Notes(label=notes.called(name)), False, effect=name)
    rules = str({one: as_written(part) for one, (_, part) in node.pairs.items() if one not in NOTE_KEYS})
    is_handed_on = any(
        "giver" in one.mapping("inputs") for _, one in program.tree.mapping("actions") if isinstance(one, Mapping)
    )
    needs_giver = "when" not in node and (is_handed_on or bool(re.search(r"\bgiver\b", rules, re.IGNORECASE)))
    ticks, ticks_on = node.text("ticks") or "after_turn", node.text("ticks_on") or "bearer"
    return Effect(name, key, notes, counter, giver, borne, needs_giver, ticks, ticks_on)


def written_effects(program: Program) -> Iterator[tuple[Effect, Mapping]]:
    for effect in program.effects.values():
        yield effect, program.tree.mapping("effects").mapping(fold(effect.name))


def declare_effects(literals: Literals) -> None:
    """Once the sheet's own fields are declared."""
    program = literals.program
    for effect, node in written_effects(program):
        _declare(effect, node, literals)
    if not program.effect_type.members:
        return
    at = program.tree.key("effects")
    complete(program, had_turn=Field("fight.had_turn", t.BOOL, at.place, _MACHINERY, False))
    if not program.sheet.fields.find("effects"):
        type, nothing = t.ListType(program.effect_type), fixed(None, t.NONE)
        members = ((one, fixed(Word(one.name), program.effect_type)) for one in program.effects.values())
        each = apply(type, Op.LIST, *(either(read(_BEARER, one.borne), name, nothing) for one, name in members))
        listing = _worked_out("effects", at, apply(type, Op.DIFFERENCE, each, apply(type, Op.LIST, nothing)))
        field = Field("effects", type, at.place, default=(), derived=listing, lists_effects=True)
        complete(program.sheet, fields=Names({**program.sheet.fields, field.name: field}))


def _worked_out(name: str, at: Scalar, expr: Expr) -> FormulaRule:
    return FormulaRule(name, at, (Field("bearer", t.CHARACTER, at.place),), expr.type, body=Code(at, expr))


def _declare(effect: Effect, node: Mapping, literals: Literals) -> None:
    takes = tuple(Field(name, t.CHARACTER, effect.place) for name in ("bearer", "giver"))

    def formula(key: str, type: t.Type) -> FormulaRule | None:
        found = literals.declared_formula(node, key, f"{effect.name} {key}", takes[: 1 if key == "when" else 2], type)
        if found and type is t.TEXT:
            complete(found, is_template=True, scalar=found.scalar.reworded(found.text.rstrip(". \n")))
        return found

    complete(effect, when=formula("when", t.BOOL), holds=formula("while", t.BOOL), lasts=formula("lasts", t.INT))
    complete(effect, starts=formula("starts", t.TEXT), ends=formula("ends", t.TEXT))
    is_counted = apply(t.BOOL, Op.UNEQUAL, read(_BEARER, effect.counter), ABSENT)
    complete(effect.borne, derived=effect.when or _worked_out(effect.name, effect.key, is_counted))
    for key in (one for one in _OF_GIVEN_EFFECTS if one in node and "when" in node):
        message = f"`{effect.name}` comes and goes with its `when`, so it has no use for `{key}`"
        literals.problems.error(node.key(key).place, "structure", message, "remove one of them")
    pieces = (fixed(one, t.TEXT) if isinstance(one, str) else one for one in state_of(effect, _BEARER))
    title, inputs = Code(effect.key, apply(t.TEXT, Op.TEMPLATE, *pieces)), Names((one.name, one) for one in takes)
    for key in (one for one in ("before_turn", "after_turn") if one in node):
        complete(effect, **{key: ActionRule(effect.name, effect.place, effect.notes, inputs, title=title)})
    adds = (_addition(effect, key, node.mapping("adds"), takes, literals) for key, _ in node.mapping("adds"))
    complete(effect, adds=Names(filter(None, adds)))


def _addition(
    effect: Effect, key: Scalar, adds: Mapping, takes: tuple[Field, ...], literals: Literals
) -> tuple[str, FormulaRule] | None:
    sheet, problems = literals.program.sheet, literals.problems
    field = sheet.fields.find(key.text)
    if field is None:
        if not sheet.incomplete:
            message = f"`{shortened(key.text)}` is not on the sheet"
            problems.error(key.place, "unknown-name", message, suggest(key.text, sheet.fields))
        return None
    if field.type not in (t.INT, t.NUMBER, t.UNKNOWN):
        message = f"`{field.name}` is {t.described(field.type)}, and only a number can be added to"
        problems.error(key.place, "type", message, f"test `{effect.name} in effects` where it is read")
        return None
    formula = literals.declared_formula(adds, fold(key.text), f"{effect.name} {field.name}", takes, field.type)
    if formula is None:
        return None
    complete(formula, notes=formula.notes._replace(marks=formula.notes.marks + effect.notes.marks))
    amount = either(read(_BEARER, effect.borne), about(formula, effect, _BEARER), fixed(0))
    derived = _worked_out(effect.name, key, amount)
    addend = Field(effect.name, field.type, key.place, effect.borne.notes, 0, derived=derived, effect=effect.name)
    complete(field, adds=(*field.adds, addend))
    return field.name, formula


def turn_actions(program: Program) -> Iterator[tuple[ActionRule, Mapping]]:
    """Each `before_turn` and `after_turn`, as if it had been written as an action."""
    for effect, node in written_effects(program):
        for key, action in (("before_turn", effect.before_turn), ("after_turn", effect.after_turn)):
            yield from [(action, holding("steps", node.pairs[key][1]))] if action else ()


def check_effects(program: Program, graph: UseGraph, setters: dict[Field, typed.Set], problems: Problems) -> None:
    """Once every formula and step is checked."""
    for effect, node in written_effects(program):
        for key, formula in (
            ("when", effect.when),
            ("while", effect.holds),
            *(("adds", one) for one in effect.adds.values()),
        ):
            if formula:
                graph.forbid_dice(formula.body, f"`{key}`", "roll in a step, and `set` a field there")
        for wording in filter(None, (effect.starts, effect.ends)):
            graph.forbid_dice(wording.body, "narration", "leave the dice out")
        for name in effect.adds:
            if step := setters.get(program.sheet.fields[name]):
                where = f"{step.place.source.name}:{step.place.line}"
                message = f"`{effect.name}` cannot add to `{name}`, since a step sets it ({where})"
                hint = f"add to a field that no step sets, such as a `max_{name}`; or `set` it in `before_turn`"
                problems.error(node.mapping("adds").key(fold(name)).place, "read-only", message, hint)
        if effect.lasts:
            check_lasts(effect.lasts.body, program, problems)
        _warn_of_slip(effect, program, problems)


def _warn_of_slip(effect: Effect, program: Program, problems: Problems) -> None:
    """A house rule that misspells the effect it changes would declare a new one, which nothing gives."""
    source = effect.place.source
    inherited = [name for name, one in program.effects.items() if one.place.source in source.extends]
    meant = None if effect.when else closest(effect.name, inherited)
    if meant and sum(fold(one.text).count(fold(effect.name)) for one in {source, program.source}) == 1:
        message = f"`{effect.name}` is a new effect, and nothing here gives it"
        problems.warn(effect.place, "unknown-name", message, Suggestion(meant))


def check_lasts(lasts: Code, program: Program, problems: Problems) -> None:
    plain = (typed.Literal, typed.ConstantRead, typed.Operation, typed.DiceRoll)
    is_plain = all(isinstance(one, plain) and one.type is not t.UNKNOWN for one in typed.walk(lasts.root))
    if is_plain and Numbers(program).code(lasts, {}).high < 0:
        hint = "give 0 or more; for an effect that stays until it is lifted, leave `lasts` out"
        problems.error(lasts.scalar.place, "out-of-range", f"`lasts` cannot be {shortened(lasts.text)}", hint)
