"""Initiative that is rolled once. Only the order that it gives matters, so all rolls that give one order are merged."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from rulecast.fight.line_up import LineUp
from rulecast.fight.solving.packing import Array, BitSlot, distinct, mask_of
from rulecast.fight.solving.tables import Tables
from rulecast.fight.stages import NEW_ROUND, actions_in
from rulecast.language.model.operations import Op
from rulecast.language.model.uses import fields_used, reachable, rolls_dice, rules_used_in, uses_any

_MOST_FIGHTERS = 9  # whose pairs fit in a number


def settled_fields(line_up: LineUp) -> set[str]:
    """The fields that give the order, if nothing else reads or sets any of them after the start."""
    rules, changing = line_up.rules, line_up.scene.program.changing
    if line_up.interlude or line_up.then or not (rules.initiative and rules.start):
        return set()
    if line_up.scene.rules or len(line_up.fighters) > _MOST_FIGHTERS:
        return set()
    if rolls_dice(rules.initiative) or uses_any(reachable(rules.initiative), Op.FIGHT_ROUND):
        return set()
    fields = {one for one in fields_used(rules.initiative) if one.name in changing}
    in_rounds = actions_in(line_up.stages[line_up.stages.index(NEW_ROUND) :])
    later = fields_used(*in_rounds, rules.out, rules.down, rules.target, *rules_used_in(line_up.questions))
    return {one.name for one in fields} if fields.isdisjoint(later) else set()


class SettledOrders:
    def __init__(self, line_up: LineUp, tables: Tables) -> None:
        names = settled_fields(line_up)
        self.slots: list[BitSlot] = [
            slot for slot, key in zip(tables.slots, line_up.keys, strict=False) if key[1] in names
        ]
        self._rolls = [tables.initiatives[at] for at in range(len(line_up.fighters))] if names else []
        self._first_met: dict[int, int] = {}  # for each order, the rolls that stand for it

    def merged(self, states: Array) -> Array:
        found = []
        for table in self._rolls:
            keys, which = distinct(states & mask_of(table.reads))
            found.append(([table.tables.answers[one.answers[0]] for one in table.ways(keys.tolist())], which))
        ranks = {roll: rank for rank, roll in enumerate(sorted({roll for rolls, _ in found for roll in rolls}))}
        rolled = [np.array([ranks[roll] for roll in rolls])[which] for rolls, which in found]
        order = np.zeros(len(states), np.int64)
        for first, second in combinations(rolled, 2):
            order = 3 * order + (first > second).astype(np.int64) + (first >= second).astype(np.int64)
        mask = mask_of(self.slots)
        orders, firsts, which = np.unique(order, return_index=True, return_inverse=True)
        kept = list(map(self._first_met.setdefault, orders.tolist(), (states[firsts] & mask).tolist()))
        merged: Array = states & ~mask | np.array(kept, states.dtype)[which]
        return merged
