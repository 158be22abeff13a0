"""A fight's odds without sampling, as it is usually played or at its best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulecast.engine.exact.advice import advice_on
from rulecast.engine.exact.budget import Budget, Progress, part_of
from rulecast.engine.exact.odds import Chosen, assumptions, chosen
from rulecast.fight.line_up import LineUp
from rulecast.fight.solving.flow import Flow
from rulecast.fight.solving.graph import Graph, TooWide
from rulecast.fight.solving.packing import Array, Slot
from rulecast.fight.solving.places import Places, settled_fields
from rulecast.fight.solving.stream import Course, StartAgain, Stream
from rulecast.fight.solving.tables import EXPLOSION_CUT, Tables
from rulecast.fight.tally import FightOdds, Tally
from rulecast.language.model.values import CharacterId, Value

_SMALLER = "for best play, give fewer fighters, lower numbers or `--rounds`, or take out options that never pay"


def solve_fight(
    line_up: LineUp, effort: float = 1, progress: Progress | None = None, best: Sequence[int] = ()
) -> FightOdds:
    """Of the sides in `best`, the first raises its chance of winning and a second lowers it."""
    if not best:
        return _Solving(line_up, effort, progress, 0, {}).odds()
    raisers = {who: side == best[0] for side in best for who in line_up.sides[side]}
    played_well = _Solving(line_up, effort, part_of(progress, 0, 2), best[0], raisers).odds()
    usual = _Solving(line_up, effort, part_of(progress, 1, 2), 0, {}).odds()
    return replace(played_well, usual=usual, _raised=best[0])


class _Solving:
    def __init__(
        self, line_up: LineUp, effort: float, progress: Progress | None, side: int, raisers: Mapping[CharacterId, bool]
    ) -> None:
        self.line_up, self.side, self.raisers = line_up, side, raisers
        self.budget = Budget(line_up.scene.program.tree.key("fight").place, effort, progress, "this fight")
        self.budget.can_sample = not raisers
        self.tables = Tables(line_up, self.budget, list(raisers))
        self.budget.advise = self._advice

    def _advice(self) -> str | None:
        settled, slots = settled_fields(self.line_up), zip(self.line_up.keys, self.tables.slots, strict=True)
        found = self.tables.solver.advice() if self.tables.packing.width < 12 else None
        found = found or advice_on((f"{who}.{name}", [*slot]) for (who, name), slot in slots if name not in settled)
        found = found or "it has too many fighters or rounds: give fewer"
        found += "" if self.raisers else "\nor give fewer fighters, lower numbers or `--rounds`"
        return f"{found}\n{_SMALLER}" if self.raisers else found

    def _course(self) -> tuple[Course, list[Chosen], set[Slot]]:
        """With how the choices go, and the slots that were forgotten."""
        line_up, tables, forgotten, is_wide = self.line_up, self.tables, set[Slot](), False
        while True:
            try:
                if is_wide:
                    return Stream(line_up, tables, forgotten).course(), [], forgotten
                flow = Flow(Graph(line_up, tables, forgotten), line_up.limit, self.side, self.raisers)
                return flow.course(), chosen(dict(zip(flow.options, flow.taken.tolist(), strict=True))), forgotten
            except StartAgain:
                forgotten = tables.never_read()
            except TooWide:
                is_wide = True

    def odds(self) -> FightOdds:
        (course, choices, forgotten), tally, line_up = self._course(), Tally(), self.line_up
        standings, standing_of, states, chances, tally.lengths, tally.refused, cut_off = course
        tally.add_endings(line_up, ((standings[at], chance) for at, chance in _summed(standing_of, chances)))
        winners, values = np.array([-1 if one.winner is None else one.winner for one in standings])[standing_of], []
        untold = forgotten | set(Places(line_up, self.tables).slots)
        for side, slots in tally.slots_by_side(line_up).items():
            won = winners == side
            for at, slot in ((at, self.tables.slots[at]) for at in slots if self.tables.slots[at] not in untold):
                found = _summed(states[won] & slot.mask, chances[won])
                values += [((at, slot.decoded[code]), chance) for code, chance in found]
        tally.add_values(values, self._answers(states, chances))
        cut_off = max(cut_off, EXPLOSION_CUT) if self.tables.solver.pools.has_cut else cut_off
        return tally.odds(line_up, 1.0, assumptions(self.tables.solver.marks), cut_off=cut_off, choices=choices)

    def _answers(self, states: Array, chances: Array) -> Iterator[tuple[Sequence[Value], float]]:
        if table := self.tables.questions:
            found = table.spread(states)
            for number, chance in _summed(found.answers, np.repeat(chances, found.counts) * found.chances):
                yield self.tables.answers[number], chance


def _summed(keys: Array, chances: Array) -> Iterator[tuple[int, float]]:
    distinct, which = np.unique(keys, return_inverse=True)
    return zip(distinct.tolist(), np.bincount(which, chances).tolist(), strict=True)
