"""Who wins a fight, solved or sampled as the method says."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rulecast.base.problems import argument_place
from rulecast.engine.method import Method, solve_or_sample
from rulecast.fight.line_up import LineUp
from rulecast.fight.requests import FightRequest, best_sides, line_up_for
from rulecast.fight.tally import FightOdds
from rulecast.fight.unused_values import unused_values
from rulecast.language.model.program import Program


def fight_odds(line_up: LineUp, method: Method, best: Sequence[int] = ()) -> FightOdds:
    """Of the sides in `best`, the first raises its chance of winning and a second lowers it."""

    def solve(effort: float) -> FightOdds:
        from rulecast.fight.solving.solved import solve_fight  # it imports NumPy

        return solve_fight(line_up, effort, method.progress, best)

    def sampled(played: LineUp, trials: int, seed: int) -> FightOdds:
        from rulecast.fight.sampled import FightSample

        return FightSample(played, seed).extend_to(trials, method.executor, method.progress)

    def sample_simple_rules(trials: int, seed: int) -> FightOdds:
        from rulecast.fight.simple_rules import best_of_simple_rules

        return best_of_simple_rules(line_up, best[0], sampled, trials, seed)

    if len(best) > 1 and method.trials:
        hint = "name one side to play its best, or leave out `--trials`"
        raise argument_place("--trials").error("bad-value", "best play by two sides cannot be sampled", hint)
    if not best:
        return solve_or_sample(method, solve, partial(sampled, line_up))
    # Simple rules are a poor stand-in for best play, so that is given all the effort.
    return solve_or_sample(method, lambda _: solve(method.effort), None if best[1:] else sample_simple_rules)


def answer(program: Program, request: FightRequest, method: Method) -> FightOdds:
    line_up = line_up_for(program, request)
    return replace(fight_odds(line_up, method, best_sides(line_up, request.best)), notes=tuple(unused_values(line_up)))
