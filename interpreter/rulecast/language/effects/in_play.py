"""Which effects can come into play in one scene. It goes by what is named, from the sheets and the actions on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rulecast.language.model.program import ActionRule, Effect, Field, FormulaRule, Program
from rulecast.language.model.typed import Block, Give, Guarded, Lift
from rulecast.language.model.uses import held_by, named_in, sheet_formulas
from rulecast.language.model.values import BorneEffect, CharacterId, Value, Word


class InPlay(NamedTuple):
    """Each set lies within the one before."""

    effects: frozenset[Effect] = frozenset()
    changing: frozenset[Effect] = frozenset()  # may be given or lifted, or run out
    timed: frozenset[Effect] = frozenset()


def in_play(program: Program, starts: Iterable[Value]) -> InPlay:
    """`starts` is the rules that will be run, and every value that they start from."""
    seen: set[int] = set()  # by identity, since a name equals any text that is spelled alike
    found: defaultdict[type, list[Value]] = defaultdict(list)
    changes: list[tuple[Give | Lift, Effect]] = []
    waiting = [*starts, *(one for one in program.effects.values() if one.when)]
    while waiting := [one for one in waiting if id(one) not in seen]:
        while waiting:
            if id(thing := waiting.pop()) not in seen:
                seen.add(id(thing))
                found[type(thing)].append(thing)
                waiting += _leads_to(program, thing)
        changes = list(_changes(program, found[Give] + found[Lift], found[Word]))
        waiting += [effect for step, effect in changes if isinstance(step, Give)]
        waiting += [one for step in found[Guarded] if id(step.effect) in seen for one in _named_by(step.then)]
    effects = frozenset(found[Effect])
    timed = {one for one in effects if one.lasts} | {effect for step, effect in changes if step.lasts}
    timed |= {program.effects.get(one) for one in found[BorneEffect] if one.lasts is not None}
    changing = timed | {one for one in effects if one.holds} | {effect for _, effect in changes}
    return InPlay(effects, effects & changing, effects & timed)


def _changes(program: Program, steps: list[Give | Lift], names: list[Word]) -> Iterator[tuple[Give | Lift, Effect]]:
    """A step whose effect is only known in play may mean any that is named."""
    named = {effect for name in names if (effect := program.effects.get(name)) and not effect.when}
    for step in steps:
        yield from ((step, effect) for effect in ([step.effect] if step.effect else named))


def _leads_to(program: Program, thing: Value) -> Iterable[Value]:
    match thing:
        case BorneEffect():
            return [program.effects.get(thing)]
        case CharacterId() if thing in program.characters:
            return [program.characters[thing].given]
        case Effect():
            return [thing.before_turn, thing.after_turn]
        case ActionRule():
            return [*held_by(thing), *_named_by(thing.steps + thing.end)]
        case FormulaRule():
            return named_in(thing.body.root)
        case Field():
            return [thing.default, *sheet_formulas(thing)]
    return held_by(thing)


@lru_cache(maxsize=2_000)
def _named_by(block: Block) -> list[Value]:
    """With the steps that bear on effects, but without what an effect guards."""
    found: list[Value] = [step for step in block if isinstance(step, Guarded | Give | Lift)]
    for step in block:
        if isinstance(step, Guarded):
            found += _named_by(step.otherwise)
        else:
            found += [*(one for code in step.codes for one in named_in(code.root)), *_named_by(step.children)]
    return list({id(one): one for one in found if type(one) is not str}.values())
