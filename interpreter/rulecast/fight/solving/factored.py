"""A move that reads most of a state, taken apart so that little is left to solve and the rest is done in arrays.

What it works out from the state alone is lifted out in front, what it only updates is applied behind, and who is out is
asked afterwards.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from rulecast.engine.exact.frame import Frame
from rulecast.engine.exact.regions import Region, Update
from rulecast.engine.lower.ir import Operand, Reg, Routine
from rulecast.fight.moves import Move
from rulecast.fight.order import DueTurn
from rulecast.fight.solving.lifting import with_views
from rulecast.fight.solving.packing import Array, BitSlot, Packing, mask_of
from rulecast.fight.solving.tables import REFUSED, RoutineTable, Spread, Tables
from rulecast.fight.stages import TESTING
from rulecast.language.model.values import Value

_UNCHANGED = object()


def _value(view: Operand, values: dict[Reg, Value]) -> Value:
    try:
        return next(iter(Frame({one: [value] for one, value in values.items()}, [1]).values(view)))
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
        reads = {register: BitSlot(self.keys) for register in (*region.inputs, *region.updated)}
        self.writes = [BitSlot(written) for _ in self.outputs]
        self.groups: dict[frozenset[Reg], list[tuple[Operand, BitSlot]]] = defaultdict(list)  # by what they read
        for register in region.inputs:
            self.groups[frozenset(views.get(register, register).reads)].append(
                (views.get(register, register), reads[register])
            )
        for slot, first in [*((reads[one], ()) for one in region.updated), *((one, _UNCHANGED) for one in self.writes)]:
            slot.__missing__(first)  # which so has the code 0
        self.inner = RoutineTable(tables, Routine(region.steps, set(reads), rest.outputs), reads, self.writes)
        self.inner.packing = written
        self._key_parts: dict[tuple[frozenset[Reg], int], int] = {}
        self._codes: dict[tuple[Reg, int, int], int] = {}

    def _key_part(self, group: frozenset[Reg], code: int) -> int:
        if (group, code) not in self._key_parts:
            self.tables.budget.spend(60 * len(self.groups[group]))
            values = {one: self.slots[one].decoded[code & self.slots[one].mask] for one in group}
            self._key_parts[group, code] = sum([slot[_value(view, values)] for view, slot in self.groups[group]])
        return self._key_parts[group, code]

    def _code(self, register: Reg, written: BitSlot, change: int, old: int) -> int:
        if (register, change, old) not in self._codes:
            self.tables.budget.spend(40)
            slot, value = self.slots[register], written.decoded[change]
            if value is not _UNCHANGED and register in self.updated:
                value = Update(value)[slot.decoded[old]]
            self._codes[register, change, old] = old if value is _UNCHANGED else slot[value]
        return self._codes[register, change, old]

    def spread(self, states: Array) -> Spread:
        """Its codes are whole states."""
        parts = []
        for group in self.groups:
            codes, which = np.unique(states & mask_of(self.slots[one] for one in group), return_inverse=True)
            parts.append(([self._key_part(group, code) for code in codes.tolist()], which))
        keys = sum([self.keys.array(codes)[which] for codes, which in parts], np.zeros(len(states), self.keys.dtype))
        found = self.inner.spread(keys)
        following, packing = np.repeat(states, found.counts), self.tables.packing
        distinct, which = np.unique(found.codes, return_inverse=True) if self.outputs else (found.codes, found.codes)
        for register, written in zip(self.outputs, self.writes, strict=True):
            changes, change_of = np.unique(distinct & written.mask, return_inverse=True)
            olds, old_of = np.unique(states & self.slots[register].mask, return_inverse=True)
            pairs = change_of[which] * len(olds) + np.repeat(old_of, found.counts)
            present = np.flatnonzero(np.bincount(pairs))
            each = zip(changes[present // len(olds)].tolist(), olds[present % len(olds)].tolist(), strict=True)
            flips: Any = [old ^ self._code(register, written, change, old) for change, old in each]
            flipped = np.zeros(len(changes) * len(olds), packing.dtype)
            flipped[present] = flips
            following = packing.array(following) ^ flipped[pairs]
        self.tables.budget.spend(
            (400 + len(states) // 5) * (len(parts) + len(self.outputs)) + len(following) * (4 + len(self.outputs)) // 10
        )
        return found._replace(codes=following)


class FactoredTurn:
    def __init__(self, tables: Tables, turn: DueTurn) -> None:
        self.tables = tables
        self._action = _Factored(tables, tables.moves.of(turn._replace(together=True))[0])
        self._test = None if turn.together else _Factored(tables, tables.moves.of(TESTING)[0])

    def spread(self, states: Array) -> Spread:
        """Its codes are whole states."""
        acted = self._action.spread(states)
        if self._test is None:
            return acted
        distinct, which = np.unique(acted.codes, return_inverse=True)
        tested = self._test.spread(distinct).of(which)
        self.tables.budget.spend(len(which))
        is_refused = np.repeat(acted.answers == REFUSED, tested.counts)
        counts = np.add.reduceat(tested.counts, np.cumsum(acted.counts) - acted.counts)
        chances = np.repeat(acted.chances, tested.counts) * tested.chances
        return Spread(counts, np.where(is_refused, REFUSED, tested.answers), tested.codes, chances)
