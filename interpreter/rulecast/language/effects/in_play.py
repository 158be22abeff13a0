"""Which effects can come into play in one scene. It goes by what is named, from the sheets and the actions on."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rulecast.language.model import typed
from rulecast.language.model.program import ActionRule, Effect, Field, FormulaRule, Program, Table
from rulecast.language.model.typed import Block
from rulecast.language.model.uses import held_by, named_in, sheet_formulas
from rulecast.language.model.values import Borne, CharacterId, Map, Value, Word


class InPlay(NamedTuple):
    """Each set lies within the one before."""

    effects: frozenset[Effect]
    changing: frozenset[Effect]  # may be given or lifted, or run out
    timed: frozenset[Effect]


@lru_cache(maxsize=2_000)
def _named_by(block: Block) -> list[Value]:
    """With the steps that bear on effects, but without what an effect guards."""
    found: list[Value] = []
    for step in block:
        found += [step] if isinstance(step, typed.Guarded | typed.Give | typed.Lift) else []
        if isinstance(step, typed.Guarded):
            found += _named_by(step.otherwise)
        else:
            found += [*(one for code in step.codes for one in named_in(code.root)), *_named_by(step.children)]
    return list({id(one): one for one in found if type(one) is not str}.values())


class _EffectSearch:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._seen: set[object] = set()
        self._waiting: list[Value] = []
        self._guarded: dict[Effect, list[typed.Guarded]] = {}  # steps that count once their effect is in play
        self._named: set[Effect] = set()
        self._by_formula: list[typed.Give | typed.Lift] = []
        self.found = {key: set[Effect]() for key in InPlay._fields}

    def run(self, starts: Iterable[Value]) -> None:
        self._waiting += starts
        while self._waiting:
            while self._waiting:
                self._visit(self._waiting.pop())
            for step in self._by_formula:
                for effect in [one for one in self._named if not one.when]:
                    self._changes(step, effect)

    def _visit(self, thing: Value) -> None:
        program = self._program
        if isinstance(thing, Effect | ActionRule | FormulaRule | Table | Field | Map | CharacterId):
            if thing in self._seen:
                return
            self._seen.add(thing)
        match thing:
            case Borne() if effect := program.effects.get(thing):
                self._waiting.append(effect)
                if thing.lasts is not None:
                    self._note(effect, "changing", "timed")
            case Word() if effect := program.effects.get(thing):
                self._named.add(effect)
            case CharacterId() if thing in program.characters:
                self._waiting.append(program.characters[thing].given)
            case Effect():
                self._enters(thing)
            case ActionRule():
                self._waiting += [*held_by(thing), *_named_by(thing.steps + thing.end)]
            case typed.Guarded() if thing.effect in self._seen:
                self._waiting += _named_by(thing.then)
            case typed.Guarded():
                self._guarded.setdefault(thing.effect, []).append(thing)
            case typed.Give() | typed.Lift() if thing.effect:
                self._changes(thing, thing.effect)
            case typed.Give() | typed.Lift():
                self._by_formula.append(thing)
            case FormulaRule():
                self._waiting += named_in(thing.body.root)
            case Field():
                self._waiting += [thing.default, *sheet_formulas(thing)]
            case _:
                self._waiting += held_by(thing)

    def _note(self, effect: Effect, *sets: str) -> None:
        for name in sets:
            self.found[name].add(effect)

    def _lasts(self, effect: Effect, lasts: typed.Code | None) -> None:
        if lasts:
            self._note(effect, "changing", "timed")

    def _enters(self, effect: Effect) -> None:
        self._note(effect, "effects", *(("changing",) if effect.holds else ()))
        self._lasts(effect, effect.lasts.body if effect.lasts else None)
        self._waiting += [effect.before_turn, effect.after_turn, *self._guarded.pop(effect, ())]

    def _changes(self, step: typed.Give | typed.Lift, effect: Effect) -> None:
        self._note(effect, "changing")
        if isinstance(step, typed.Give):
            self._lasts(effect, step.lasts)
            self._waiting += [] if effect in self._seen else [effect]


def in_play(program: Program, starts: Iterable[Value]) -> InPlay:
    """`starts` is the rules that will be run, and every value that they start from."""
    search = _EffectSearch(program)
    search.run([*starts, *(one for one in program.effects.values() if one.when)])
    return InPlay(*(frozenset(one & search.found["effects"]) for one in search.found.values()))
