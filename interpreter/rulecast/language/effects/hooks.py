"""The rules as one scene needs them: with the upkeep of its own effects in the order of play, and of no others."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from rulecast.base.names import Names
from rulecast.language.effects.counters import LASTING
from rulecast.language.effects.in_play import InPlay
from rulecast.language.effects.machinery import Machinery, about, apply, both, fixed, giver_of, local, read
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.program import ActionRule, Effect, Field, FightRules, Lapses, Program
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
    stored += [program.had_turn] if program.had_turn and hooks.by_turn else []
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
    none: frozenset[Effect] = frozenset()
    return narrowed(program, InPlay(none, none, none), steady=True) if program.effects else program


class _Hooks:
    def __init__(self, program: Program, live: InPlay, steady: bool) -> None:
        self._program, self._steady = program, steady
        self._make = Machinery(program.tree.key("effects"))
        self._effects = [one for one in program.effects.values() if one in live.effects]
        self._timed = [one for one in self._effects if one in live.timed]
        self.by_turn = [one for one in self._timed if one.ticks != "after_round"]

    def woven_into(self, fight: FightRules, lapses: Lapses | None) -> FightRules:
        effects = self._program.effects.values() if self._steady else self._effects
        before = (self._turn_steps(one, one.before_turn) for one in effects if one.before_turn)
        after = (self._turn_steps(one, one.after_turn) for one in effects if one.after_turn)
        by_round = [step for one in self._timed if one not in self.by_turn for step in _own(one).tick(one, _ANYONE)]
        turn_ends = self._for_everyone(_own(one).expire(one, _ANYONE) for one in self.by_turn)
        by_the_clock = (lapses.action,) if lapses and lapses.causes is None else self._hook(())
        return fight._replace(
            before_turn=(*self._hook(self._turn_begins(), _ACTING), *fight.before_turn, *before),
            after_turn=(*fight.after_turn, *after, *self._hook(turn_ends)),
            round_begins=(*self._hook(self._for_everyone(by_round)), *by_the_clock),
            round_ends=self._hook(self._round_ends()),
            fight_ends=self._hook(self._for_everyone(map(_ends_with_the_fight, self._timed))),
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
        make = _own(effect)
        given = Names({"bearer": make.code(_ACTING), "giver": make.code(giver_of(effect, _ACTING))})
        run = typed.Do(*make.head, make.code(fixed(action, t.RuleType("action", members=(action,)))), given, Names())
        return self._hook([make.guard(effect, read(_ACTING, effect.borne), (run,))], _ACTING)[0]

    def _had_turn(self, who: Expr, value: bool) -> Block:
        field = self._program.had_turn
        return (self._make.set(who, field, fixed(value, t.BOOL)),) if field and self.by_turn else ()

    def _turn_begins(self) -> Iterable[Step]:
        yield from self._had_turn(_ACTING, True)
        for effect in self.by_turn:
            make, bearer = _own(effect), _ACTING if effect.ticks_on == "bearer" else _ANYONE
            steps = (*make.tick(effect, bearer), *([make.expire(effect, bearer)] * (effect.ticks == "before_turn")))
            if bearer is _ANYONE:
                steps = self._for_everyone(
                    [make.when(apply(t.BOOL, Op.EQUAL, giver_of(effect, bearer), _ACTING), *steps)]
                )
            yield from steps

    def _round_ends(self) -> Iterable[Step]:
        """What waits for the turn of someone who had none is counted now."""
        for effect in self._timed:
            make, steps = _own(effect), list[Step]()
            if effect in self.by_turn and (had_turn := self._program.had_turn):
                ticker = _ANYONE if effect.ticks_on == "bearer" else giver_of(effect, _ANYONE)
                steps.append(make.when(apply(t.BOOL, Op.NOT, read(ticker, had_turn)), *make.tick(effect, _ANYONE)))
            yield from self._for_everyone([*steps, make.expire(effect, _ANYONE)])
        yield from self._for_everyone(self._had_turn(_ANYONE, False))

    def lapses(self) -> Lapses | None:
        conditions = {one: one.holds for one in self._effects if one.holds}
        if not conditions:
            return None
        tests = {
            one: both(read(_ANYONE, one.borne), apply(t.BOOL, Op.NOT, about(holds, one, _ANYONE)))
            for one, holds in conditions.items()
        }
        steps = self._for_everyone(_own(one).when(test, *_own(one).end(one, _ANYONE)) for one, test in tests.items())
        used = reachable(*conditions.values())
        if any(one.counter in used for one in conditions):  # the end of one may be the end of another
            lapsed = apply(t.BOOL, Op.IN, fixed(True, t.BOOL), apply(t.ListType(t.BOOL), Op.LIST, *tests.values()))
            any_lapsed = typed.Fold(0, 0, t.BOOL, FoldKind.ANY, "#fighter", _FIGHTERS, lapsed, None)
            steps = (
                typed.Repeat(*self._make.head, self._make.code(fixed(LASTING)), self._make.code(any_lapsed), steps),
            )
        causes = fields_used(*conditions.values()) | {one.counter for one in conditions}
        return Lapses(self._hook(steps)[0], None if uses_any(used, Op.FIGHT_ROUND) else frozenset(causes))


def _own(effect: Effect) -> Machinery:
    return Machinery(effect.key)


def _ends_with_the_fight(effect: Effect) -> Step:
    is_timed = both(read(_ANYONE, effect.borne), apply(t.BOOL, Op.BELOW, read(_ANYONE, effect.counter), LASTING))
    return _own(effect).when(is_timed, *_own(effect).end(effect, _ANYONE))
