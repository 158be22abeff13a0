"""A move that reads most of a state, taken apart so that little is left to solve and the rest is done in arrays.

What it works out from the state alone is lifted out in front, what it only updates is applied behind, and who is out is
asked afterwards.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache, partial

import numpy as np

from rulecast.engine.exact.frame import value_of
from rulecast.engine.exact.regions import Region, Update
from rulecast.engine.lower.ir import Operand, Reg, Routine
from rulecast.fight.order import DueTurn
from rulecast.fight.solving.lifting import with_views
from rulecast.fight.solving.moves import Move
from rulecast.fight.solving.packing import Array, BitSlot, Packing, distinct, mapped, mask_of, starts_of
from rulecast.fight.solving.tables import REFUSED, RoutineTable, Tables, TransitionBatch
from rulecast.fight.stages import TESTING
from rulecast.language.model.values import Value

_UNCHANGED = object()


def _value(view: Operand, values: dict[Reg, Value]) -> Value:
    try:
        return value_of(view, values)
    except (AttributeError, LookupError, TypeError, ArithmeticError):  # a test keeps play away from it
        return None


class _Factored:
    def __init__(self, tables: Tables, move: Move) -> None:
        self.tables = tables
        self.slots = {register: tables.slots[at] for register, at in move.slots.items()}
        rest, views = with_views(move.routine)
        region = Region(rest.body, [one for one in (*self.slots, *views) if one in rest.inputs])
        self.updated, self.outputs = region.updated, rest.outputs[1:]
        self.keys, written = Packing(), Packing()
        reads = {register: BitSlot(self.keys) for register in region.inputs}
        reads |= {register: BitSlot(self.keys, ()) for register in region.updated}
        self.writes = [BitSlot(written, _UNCHANGED) for _ in self.outputs]
        self.groups: dict[frozenset[Reg], list[tuple[Operand, BitSlot]]] = defaultdict(list)  # by what they read
        for register in region.inputs:
            view = views.get(register, register)
            self.groups[frozenset(view.reads)].append((view, reads[register]))
        self.inner = RoutineTable(tables, Routine(region.steps, set(reads), rest.outputs), reads, self.writes)
        self.inner.packing = written
        self._key_part, self._flip = cache(self._find_key_part), cache(self._find_flip)

    def _find_key_part(self, group: frozenset[Reg], code: int) -> int:
        self.tables.budget.spend(60 * len(self.groups[group]))
        values = {one: self.slots[one].decoded[code & self.slots[one].mask] for one in group}
        return sum([slot[_value(view, values)] for view, slot in self.groups[group]])

    def _find_flip(self, register: Reg, change: Value, old: int) -> int:
        """The bits of a state that a change turns over."""
        self.tables.budget.spend(40)
        slot = self.slots[register]
        if change is _UNCHANGED:
            return 0
        return old ^ slot[Update(change)[slot.decoded[old]] if register in self.updated else change]

    def following(self, states: Array) -> TransitionBatch:
        keys, array = np.zeros(len(states), np.int64), self.tables.packing.array
        for group in self.groups:
            read = states & mask_of(self.slots[one] for one in group)
            keys = mapped(partial(self._key_part, group), read, self.keys.array) + keys
        self.tables.budget.spend((400 + len(states) // 10) * len(self.groups))
        found = self.inner.spread(keys)
        following = states.repeat(found.counts)
        codes, which = distinct(found.codes)
        for register, written in zip(self.outputs, self.writes, strict=True):
            changes, change_of = distinct(codes & written.mask)
            if not changes.any():
                continue
            self.tables.budget.spend(400 + (len(states) + len(following)) // 12)
            olds, old_of = distinct(states & self.slots[register].mask)
            pairs, pair_of = distinct(change_of[which] * len(olds) + old_of.repeat(found.counts))
            each = zip(changes[pairs // len(olds)].tolist(), olds[pairs % len(olds)].tolist(), strict=True)
            flips = [self._flip(register, written.decoded[change], old) for change, old in each]
            following = array(following) ^ array(flips)[pair_of]
        return found._replace(codes=following)


class FactoredTurn:
    def __init__(self, tables: Tables, turn: DueTurn) -> None:
        self.tables = tables
        self._action = _Factored(tables, tables.moves.of(turn._replace(together=True)))
        self._test = None if turn.together else _Factored(tables, tables.moves.of(TESTING))

    def following(self, states: Array) -> TransitionBatch:
        """As a table's."""
        acted = self._action.following(states)
        if self._test is None:
            return acted
        codes, which = distinct(acted.codes)
        tested = self._test.following(codes).of(which)
        is_refused = (acted.answers == REFUSED).repeat(tested.counts)
        counts = np.add.reduceat(tested.counts, starts_of(acted.counts))
        chances = acted.chances.repeat(tested.counts) * tested.chances
        return TransitionBatch(counts, np.where(is_refused, REFUSED, tested.answers), tested.codes, chances)
