"""Inputs that are left out of a call, with the characters that their defaults bring in."""

from collections.abc import Iterator
from contextlib import contextmanager

from rulecast.base.problems import RulesError
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P


@contextmanager
def with_defaults(
    b: Lowering, action: ActionRule, given: dict[str, Operand], site: Site
) -> Iterator[dict[str, Operand]]:
    """All of an action's inputs. A character that a default gives is a fresh sheet, who is present for the while."""
    outer, inputs = (b.present, b.characters_held), dict[str, Operand]()
    try:
        for field in sorted(action.inputs.values(), key=lambda one: one.is_party):
            if field.is_party and field.key not in given:
                inputs[field.key] = b.apply(P.LISTING, *([inputs["defender"]] if field.key == "enemies" else ()))
                continue
            inputs[field.key] = given.get(field.key) or _default(b, field, site)
            b.holding(field.type, inputs[field.key])
        yield inputs
    finally:
        b.present, b.characters_held = outer


def _default(b: Lowering, field: Field, site: Site) -> Operand:
    b.rests_on(field.default_marks)
    if field in b.scene.extras:
        extra = b.scene.extras[field]
        if isinstance(extra, RulesError):
            raise extra
        b.admit(extra[1])
        return Const(extra[0])
    fresh = [_spare(b, base, site) for base in field.default_characters]
    if not fresh:
        return Const(field.default)
    return b.hold(b.apply(P.LISTING, *fresh)) if isinstance(field.default, tuple) else fresh[0]


def _spare(b: Lowering, base: str, site: Site) -> Operand:
    """One whom nothing refers to any more, with its sheet as new."""
    spares, held, links = b.scene.spares[base], list(map(b.read, b.characters_held)), []
    for who in b.everyone():
        for field in map(b.program.fields_of(who).__getitem__, b.cast[who].values):
            if field.holds_characters:
                now = b.stored(Const(who), field)
                if b.cast[who].is_spare:
                    links.append(b.apply(P.LISTING, Const(who), now))
                else:
                    held.append(now)
    lists = (b.apply(P.LISTING, *operands) for operands in (held, links))
    chosen = b.attempt(P.FIRST_UNUSED, Const(spares), Const(site), *lists)
    b.select(chosen, lambda: spares, b.renew, site)
    b.holding(t.CHARACTER, chosen)
    return chosen
