"""Inputs that are left out of a call, with the characters that their defaults bring in."""

from rulecast.base.problems import Place
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.semantics.primitives import P


def with_defaults(
    lowering: Lowering, action: ActionRule, given: dict[str, Operand], place: Place
) -> dict[str, Operand]:
    """All of an action's inputs. A character that a default gives is a fresh sheet, who is present during the call."""
    inputs: dict[str, Operand] = {}
    for field in sorted(action.inputs.values(), key=lambda one: one.is_party):
        if field.key in given:
            inputs[field.key] = given[field.key]
        elif field.is_party:
            inputs[field.key] = lowering.builder.listing(*([inputs["defender"]] if field.key == "enemies" else ()))
        else:
            inputs[field.key] = _default(lowering, field, place)
        lowering.holding(field.type, inputs[field.key])
    return inputs


def _default(lowering: Lowering, field: Field, place: Place) -> Operand:
    b = lowering.builder
    b.rests_on(field.default_marks)
    if extra := lowering.scene.extras.get(field):
        if extra.error:
            raise extra.error
        lowering.cast.admit(extra.sheets)
        return Const(extra.value)
    fresh = [_spare(lowering, base, place) for base in field.default_characters]
    if not fresh:
        return Const(field.default)
    return b.hold(b.listing(*fresh)) if isinstance(field.default, tuple) else fresh[0]


def _spare(lowering: Lowering, base: str, place: Place) -> Operand:
    """One whom nothing refers to any more, with its sheet as new."""
    b, cast, spares = lowering.builder, lowering.cast, lowering.scene.spares[base]
    held, links = list(map(b.read, lowering.characters_held)), []
    for who in cast.everyone():
        sheet, fields = cast.facts.sheets[who], lowering.program.fields_of(who)
        for now in [cast.stored(Const(who), fields[name]) for name in sheet.values if fields[name].holds_characters]:
            if sheet.is_spare:
                links.append(b.listing(Const(who), now))
            else:
                held.append(now)
    chosen = b.attempt(P.FIRST_UNUSED, Const(spares), Const(place), b.listing(*held), b.listing(*links))
    b.select(chosen, lambda: spares, cast.renew)
    lowering.holding(t.CHARACTER, chosen)
    return chosen
