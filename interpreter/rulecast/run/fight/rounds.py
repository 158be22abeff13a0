"""The order of play. A narrated fight and a sampled one both go through here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rulecast.check.values import Value
from rulecast.run.dice import Random
from rulecast.run.fight.line_up import DRAW, LineUp, OnDemand

# Takes the state, the generator and None. Gives the move's answer, or None if it was refused.
Runner = Callable[[list[Value], Random, None], Any]
# The winning side or DRAW, the rounds begun, the actions refused, who stands, and the state.
Ending = tuple[int, int, int, int, tuple[Value, ...]]


class Rounds:
    def __init__(
        self,
        line_up: LineUp,
        opening: Runner,
        initiative: Callable[[int], Runner],
        turn: Callable[[int, int, int], Runner],
        on_round: Callable[[list[int]], None] | None = None,
    ) -> None:
        count, rules = len(line_up.fighters), line_up.rules
        self.line_up = line_up
        self.opening = opening
        self.on_round = on_round
        self.initiatives = [initiative(at) for at in range(count)] if rules.initiative else []

        def against(phase: int, attacker: int) -> dict[int, Runner]:
            return OnDemand(lambda defender: turn(phase, attacker, defender))

        turns = {phase: [against(phase, at) for at in range(count)] for phase in line_up.phases}
        self.phases = [turns[phase] for phase in line_up.phases]

    def fight(self, random: Random) -> Ending:
        line_up, initiatives, phases, on_round = self.line_up, self.initiatives, self.phases, self.on_round
        state, standings, refused = line_up.start[:], line_up.standing, 0
        up = line_up.everyone & ~self.opening(state, random, None)
        fighters, targets, winner = standings[up]
        if winner is not None:
            return winner, 0, 0, up, tuple(state)
        for number in range(1, line_up.rules.limit + 1):
            order: Any = fighters
            if initiatives and len(fighters) == 2:
                first, second = fighters
                lead = initiatives[first](state, random, None) - initiatives[second](state, random, None)
                if lead < 0 or (lead == 0 and random() < 0.5):
                    order = second, first
            elif initiatives:
                order = [
                    at
                    for _, _, at in sorted([(-initiatives[at](state, random, None), random(), at) for at in fighters])
                ]
            if on_round:
                on_round(order)
            for turns in phases:
                for at in order:
                    if not up >> at & 1:
                        continue
                    out = turns[at][targets[at]](state, random, None)
                    if out is None:
                        refused += 1
                    elif out & up:
                        up &= ~out
                        fighters, targets, winner = standings[up]
                        if winner is not None:
                            return winner, number, refused, up, tuple(state)
        return DRAW, line_up.rules.limit, refused, up, tuple(state)
