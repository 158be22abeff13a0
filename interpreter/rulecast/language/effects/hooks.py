"""The rules as one scene needs them: with the upkeep of its own effects in the order of play, and of no others."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from rulecast.base.names import Names
from rulecast.language.effects.counters import LASTING
from rulecast.language.effects.in_play import InPlay
from rulecast.language.effects.machinery import EffectOnBearer, SilentSteps, apply, both, fixed, holds, local, read
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.program import ActionRule, Effect, Field, FightRules, LapseAction, Program
from rulecast.language.model.typed import Block, Expr, Step
from rulecast.language.model.uses import fields_used, reachable, uses_any
from rulecast.language.model.values import Notes

_FIGHTERS = apply(t.ListType(t.CHARACTER), Op.FIGHTERS)
_ACTING, _ANYONE = local("attacker"), local("#fighter")


@lru_cache(maxsize=64)
def narrowed(program: Program, live: InPlay, *, steady: bool = False) -> Program:
    """If `steady`, every effect keeps its places in the order of play, so a stored position outlasts a change."""
    hooks = _Hooks(program, live, steady)
    lapses = hooks.lapses()
    stored = [one for effect in live.changing for one in (effect.counter, effect.giver)]
    stored += [hooks.had_turn] if hooks.had_turn else []
    return replace(
        program,
        whole=program,
        dormant=frozenset(name for name, effect in program.effects.items() if effect not in live.effects),
        changing=program.changing | {one.name for field in stored for one in (field, *field.followers)},
        fight=program.fight and hooks.woven_into(program.fight, lapses),
        lapses=lapses,
    )


def with_steady_order(program: Program) -> Program:
    """Its fight has the same stages and parts as that of any scene which is made from a state file."""
    return narrowed(program, InPlay(), steady=True) if program.effects else program


class _Hooks:
    def __init__(self, program: Program, live: InPlay, steady: bool) -> None:
        self._program, self._steady = program, steady
        self._make = SilentSteps(program.tree.key("effects"))
        self._effects = [one for one in program.effects.values() if one in live.effects]
        self._timed = [EffectOnBearer(one, _ANYONE) for one in self._effects if one in live.timed]
        self._by_turn = [one for one in self._timed if one.effect.ticks != "after_round"]
        self.had_turn = program.had_turn if self._by_turn else None

    def woven_into(self, fight: FightRules, lapses: LapseAction | None) -> FightRules:
        effects = self._program.effects.values() if self._steady else self._effects
        before = (self._turn_steps(one, one.before_turn) for one in effects if one.before_turn)
        after = (self._turn_steps(one, one.after_turn) for one in effects if one.after_turn)
        turn_ends = self._for_everyone(one.expire() for one in self._by_turn)
        by_round = self._for_everyone(step for one in self._timed if one not in self._by_turn for step in one.tick())
        by_the_clock = (lapses.action,) if lapses and lapses.causes is None else self._hook(())
        all_end = (one.end_if(both(one.is_borne, holds(one.counter, Op.BELOW, LASTING))) for one in self._timed)
        return fight._replace(
            before_turn=(*self._hook(self._turn_begins(), _ACTING), *fight.before_turn, *before),
            after_turn=(*fight.after_turn, *after, *self._hook(turn_ends)),
            round_begins=(*self._hook(by_round), *by_the_clock),
            round_ends=self._hook(self._round_ends()),
            fight_ends=self._hook(self._for_everyone(all_end)),
        )

    def _hook(self, steps: Iterable[Step], whose: Expr | None = None) -> tuple[ActionRule, ...]:
        place, block = self._make.at.place, tuple(steps)
        inputs = Names({"attacker": Field("attacker", t.CHARACTER, place)} if whose else {})
        action = ActionRule("effects", place, Notes(hidden=True), inputs, steps=block, is_upkeep=True)
        return (action,) if block or self._steady else ()

    def _for_everyone(self, steps: Iterable[Step]) -> Block:
        block = tuple(steps)
        return (typed.ForEach(*self._make.head, "#fighter", self._make.code(_FIGHTERS), block),) if block else ()

    def _turn_steps(self, effect: Effect, action: ActionRule) -> ActionRule:
        make, acting = SilentSteps(effect.key), EffectOnBearer(effect, _ACTING)
        given = Names({"bearer": make.code(_ACTING), "giver": make.code(acting.giver)})
        run = typed.Do(*make.head, make.code(fixed(action, t.RuleType("action", members=(action,)))), given, Names())
        return self._hook([make.guard(effect, acting.is_borne, (run,))], _ACTING)[0]

    def _turn_begins(self) -> Iterator[Step]:
        if self.had_turn:
            yield self._make.set(_ACTING, self.had_turn, fixed(True, t.BOOL))
        for anyone in self._by_turn:
            one = EffectOnBearer(anyone.effect, _ACTING) if anyone.effect.ticks_on == "bearer" else anyone
            steps = (*one.tick(), one.expire()) if one.effect.ticks == "before_turn" else one.tick()
            if one is anyone:
                steps = self._for_everyone([one.make.when(holds(one.giver, Op.EQUAL, _ACTING), *steps)])
            yield from steps

    def _round_ends(self) -> Iterator[Step]:
        """What waits for the turn of someone who had none is counted now."""
        for one in self._timed:
            steps = [one.expire()]
            if self.had_turn and one in self._by_turn:
                had_turn = read(_ANYONE if one.effect.ticks_on == "bearer" else one.giver, self.had_turn)
                steps.insert(0, one.make.when(apply(t.BOOL, Op.NOT, had_turn), *one.tick()))
            yield from self._for_everyone(steps)
        if self.had_turn:
            yield from self._for_everyone([self._make.set(_ANYONE, self.had_turn, fixed(False, t.BOOL))])

    def lapses(self) -> LapseAction | None:
        conditions = {EffectOnBearer(one, _ANYONE): one.holds for one in self._effects if one.holds}
        if not conditions:
            return None
        tests = [both(one.is_borne, apply(t.BOOL, Op.NOT, one.value_of(rule))) for one, rule in conditions.items()]
        steps, make = self._for_everyone(map(EffectOnBearer.end_if, conditions, tests)), self._make
        used, counters = reachable(*conditions.values()), {one.effect.counter for one in conditions}
        if counters.intersection(used):  # the end of one may be the end of another
            lapsed = holds(fixed(True, t.BOOL), Op.IN, apply(t.ListType(t.BOOL), Op.LIST, *tests))
            any_lapsed = typed.Fold(0, 0, t.BOOL, FoldKind.ANY, "#fighter", _FIGHTERS, lapsed, None)
            steps = (typed.Repeat(*make.head, make.code(fixed(LASTING)), make.code(any_lapsed), steps),)
        causes = frozenset(fields_used(*conditions.values()) | counters)
        return LapseAction(self._hook(steps)[0], None if uses_any(used, Op.FIGHT_ROUND) else causes)
