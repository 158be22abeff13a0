"""What can happen at each point of a fight, worked out once for each set of values that it reads."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rulecast.base import limits
from rulecast.base.memory import OnDemand, without_collection
from rulecast.engine.exact.budget import Budget
from rulecast.engine.exact.choices import ChoiceGraph, OpenChoice
from rulecast.engine.exact.foresight import foresee
from rulecast.engine.exact.frame import Successors
from rulecast.engine.exact.odds import Option
from rulecast.engine.exact.solver import Solver
from rulecast.engine.lower.ir import Refuse, Reg, Routine, instructions
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import ROLES
from rulecast.fight.order import Due, DueOrder, DueTurn, MomentOfPlay, Position, Seats
from rulecast.fight.solving.moves import Move, Moves
from rulecast.fight.solving.orders import chances_of_orders
from rulecast.fight.solving.packing import (
    Array,
    BitSlot,
    GrowingArray,
    Packing,
    distinct,
    mapped,
    mask_of,
    spans,
    starts_of,
)
from rulecast.fight.solving.rounds import alike_rounds
from rulecast.fight.stages import Turns, takes
from rulecast.language.model.values import CharacterId, Value

EXPLOSION_CUT = 1e-17
REFUSED = 0  # the number of that answer


class Pause(NamedTuple):
    """The answer that leaves an action at a choice. The state holds the choice, and then its option too."""

    choices_left: int  # at most, with this one
    is_chosen: bool


class Transitions(NamedTuple):
    """From one key. Each has the number of an answer for the order of play, the code that it writes, and a chance."""

    answers: Sequence[int]
    codes: Sequence[int]
    chances: Sequence[float]


class TransitionBatch(NamedTuple):
    """The ways from many states, one state's after another's. `counts` says how many each has."""

    counts: Array
    answers: Array
    codes: Array
    chances: Array

    def of(self, which: Array) -> TransitionBatch:
        counts = self.counts[which]
        ways = spans(starts_of(self.counts)[which], counts)
        return TransitionBatch(counts, self.answers[ways], self.codes[ways], self.chances[ways])


class MoveTable:
    """It is keyed by the bits of a state that it reads."""

    def __init__(self, tables: Tables, reads: Sequence[BitSlot], writes: Sequence[BitSlot]) -> None:
        self.tables, self.reads, self.writes = tables, reads, writes
        self.packing = tables.packing  # of what it writes
        self.answer_numbers = OnDemand[Any, int](tables.new_answer)  # its own, or `true` would pass for another's 1
        self.known: dict[int, Transitions] = {}

    def ways(self, states: list[int]) -> list[Transitions]:
        mask = mask_of(self.reads)
        keys = [state & mask for state in states]
        if new := [key for key in dict.fromkeys(keys) if key not in self.known]:
            columns = [[slot.decoded[key & slot.mask] for key in new] for slot in self.reads]
            with without_collection():
                self.known.update(zip(new, self._solve(new, list(zip(*columns, strict=True)) or [()]), strict=True))
        return [self.known[key] for key in keys]

    def spread(self, states: Array) -> TransitionBatch:
        keys, which = distinct(states & mask_of(self.reads))
        answers, codes, chances = zip(*self.ways(keys.tolist()), strict=True)
        counts = np.array(list(map(len, codes)))
        flat = [list(chain.from_iterable(one)) for one in (answers, codes, chances)]
        self.tables.allow(moves=int(counts[which].sum()))
        self.tables.budget.spend(500 + 5 * len(keys) + len(flat[0]))
        return TransitionBatch(counts, np.array(flat[0]), self.packing.array(flat[1]), np.array(flat[2])).of(which)

    def following(self, states: Array) -> TransitionBatch:
        """Its codes are whole states. A refusal writes nothing; nor does an unfinished action, which may be refused."""
        found, tables = self.spread(states), self.tables
        kept = self.packing.array([~tables.held.mask, ~mask_of([tables.held, *self.writes])])
        before = self.packing.array(states).repeat(found.counts)
        return found._replace(codes=before & kept[tables.finishes.all[found.answers]] | found.codes)

    def _solve(self, keys: list[int], rows: list[tuple[Any, ...]]) -> list[Transitions]:
        raise NotImplementedError

    def _packed(self, outcomes: Successors) -> Transitions:
        slots, number = self.writes, self.answer_numbers
        self.tables.budget.spend(20 + (len(outcomes.rows) + len(outcomes.choices)) * (6 + len(slots)))
        answers = [number[row[0]] for row in outcomes.rows]
        codes = [sum(map(BitSlot.__getitem__, slots, row[1:])) for row in outcomes.rows]
        answers += [number[Pause(choice.height, is_chosen=False)] for choice, _ in outcomes.choices]
        codes += [self.tables.held[choice] for choice, _ in outcomes.choices]
        chances = [weight / outcomes.scale for weight in outcomes.weights + [one for _, one in outcomes.choices]]
        if outcomes.refused:
            return Transitions([*answers, REFUSED], [*codes, 0], [*chances, outcomes.refused / outcomes.scale])
        return Transitions(answers, codes, chances)


class RoutineTable(MoveTable):
    def __init__(self, tables: Tables, routine: Routine, reads: dict[Reg, BitSlot], writes: Sequence[BitSlot]) -> None:
        super().__init__(tables, list(reads.values()), writes)
        self._inputs, self.choice_graph = list(reads), ChoiceGraph(routine, tables.solver)
        self.paused = ChoiceTable(tables, [tables.held], writes)

    def _solve(self, keys: list[int], rows: list[tuple[Any, ...]]) -> list[Transitions]:
        return list(map(self._packed, self.choice_graph.outcomes(self._inputs, rows)))


def usual_first(choice: OpenChoice) -> list[int]:
    """The options that may be taken. Of equally good ones, the first is."""
    return sorted(choice.safe or (), key=lambda at: choice.options[at] != choice.usual)


class ChoiceTable(MoveTable):
    """The options of a choice, each with the chance 1; or the outcomes of an option."""

    def _solve(self, keys: list[int], rows: list[tuple[Any, ...]]) -> list[Transitions]:
        found = []
        for (held,) in rows:
            if isinstance(held, OpenChoice):
                codes = [self.tables.held[held, at] for at in usual_first(held)]
                answer = self.answer_numbers[Pause(held.height, is_chosen=True)]
                found.append(Transitions([answer] * len(codes), codes, [1.0] * len(codes)))
            else:
                found.append(self._packed(held[0].outcomes[held[1]]))
        return found


class OrderTable(MoveTable):
    def __init__(self, tables: Tables, groups: tuple[Seats, ...]) -> None:
        self._rolls = {group: tables.initiatives[group[0]] for group in groups}
        super().__init__(tables, list({slot: None for table in self._rolls.values() for slot in table.reads}), [])
        self._by_rolls: dict[object, Transitions] = {}

    def _solve(self, keys: list[int], rows: list[tuple[Any, ...]]) -> list[Transitions]:
        found, tables = [], self.tables
        for each in zip(*[table.ways(keys) for table in self._rolls.values()], strict=True):
            tables.budget.spend(20 * len(each))
            if (key := tuple([(*one.answers, *one.chances) for one in each])) not in self._by_rolls:
                rolls = [
                    {tables.answers[at]: p for at, p in zip(one.answers, one.chances, strict=True)} for one in each
                ]
                orders = chances_of_orders(dict(zip(self._rolls, rolls, strict=True)), tables.budget)
                numbers = [self.answer_numbers[one] for one in orders]
                self._by_rolls[key] = Transitions(numbers, [0] * len(orders), list(orders.values()))
            found.append(self._by_rolls[key])
        return found


class Tables:
    """All of one fight, and what they share."""

    def __init__(self, line_up: LineUp, budget: Budget, deciders: Collection[CharacterId]) -> None:
        self.budget = budget
        self.moves = moves = Moves(line_up, deciders)
        self.solver = Solver(budget, EXPLOSION_CUT)
        self.packing = Packing()
        self._first_round, self._alike_round = line_up.first_round, alike_rounds(line_up)
        self.slots = [BitSlot(self.packing, one) for one in (*line_up.start, self._alike_round(self._first_round))]
        self.held = BitSlot(self.packing, None)  # in the middle of an action, all that the action knows
        self.point = BitSlot(self.packing)  # where the order of play stands
        self.answers: list[Any] = [None]
        self.finishes = GrowingArray(np.int8)  # whether each answer is that of an action which ran to its end
        self.finishes.extend([False])
        self.initiatives = OnDemand[int, MoveTable](lambda at: self.of_move(moves.initiative(at)))
        self.questions = self.of_move(moves.answers()) if line_up.questions else None
        self.read = set(self.questions.reads if self.questions else ())  # other than just after being set afresh
        self._set_afresh = cache(self._set_afresh_by)
        self.of = OnDemand[Due, MoveTable](
            lambda due: OrderTable(self, due.groups) if isinstance(due, DueOrder) else self.of_move(moves.of(due))
        )

    def at(self, moment: MomentOfPlay) -> MoveTable:
        assert moment.due is not None
        self.read |= set((table := self.of[moment.due]).reads) - self.set_afresh(moment.position)
        return table

    def set_afresh(self, position: Position) -> frozenset[BitSlot]:
        """What the turn under way has set so far whatever it was before, such as points that come back."""
        if position.acting is None or not position.part or self.moves.line_up.begins_at.begun:
            return frozenset()
        return self._set_afresh(position.stage, position.acting, position.part)

    def _set_afresh_by(self, stage: int, seat: int, part: int) -> frozenset[BitSlot]:
        turns, found = self.moves.line_up.stages[stage], set[BitSlot]()
        assert isinstance(turns, Turns)
        for action in turns.parts[:part] if part < len(turns.parts) else ():
            if not any(takes(action, role) for role in ROLES[1:]):
                table = self.of[DueTurn(action, seat, seat, together=turns.together)]
                assert isinstance(table, RoutineTable)
                if not any(isinstance(one, Refuse) for one in instructions(table.choice_graph.routine.body)):
                    found |= set(table.writes) - set(table.reads)
        return frozenset(found)

    def state_of(self, values: Sequence[Value], rounds: int = 0) -> int:
        """From a value for each of the line-up's keys, and the rounds played."""
        return sum(map(BitSlot.__getitem__, self.slots, [*values, self._alike_round(self._first_round + rounds)]))

    def values(self, state: int) -> tuple[Value, ...]:
        return tuple([slot.decoded[state & slot.mask] for slot in self.slots[:-1]])

    def next_round(self, states: Array) -> Array:
        slot, array = self.slots[-1], self.packing.array
        flips = mapped(lambda code: code ^ slot[self._alike_round(slot.decoded[code] + 1)], states & slot.mask, array)
        return array(array(states) ^ flips)

    def barred(self) -> list[Option]:
        tables = (table for table in self.of.values() if isinstance(table, RoutineTable))
        return [option for table in tables for option in table.choice_graph.barred()]

    def new_answer(self, answer: Any) -> int:
        self.answers.append(answer)
        self.finishes.extend([type(answer) is not Pause])
        return len(self.answers) - 1

    def of_move(self, move: Move) -> RoutineTable:
        self.budget.spend(2_000 + 300 * sum(1 for _ in instructions(move.routine.body)))
        routine = move.routine if self.moves.deciders else foresee(move.routine)
        reads = {register: self.slots[at] for register, at in move.slots.items() if register in routine.inputs}
        return RoutineTable(self, routine, reads, [self.slots[move.slots[one]] for one in routine.outputs[1:]])

    def never_read(self) -> frozenset[BitSlot]:
        """A later leg of a chain may read anything."""
        return frozenset(slot for slot in self.slots if slot.mask and not self.moves.line_up.then) - self.read

    def allow(self, states: int = 0, moves: int = 0) -> None:
        most_states, most_moves = (int(one * self.budget.room) for one in (limits.FIGHT_STATES, limits.FIGHT_MOVES))
        if states > most_states or moves > most_moves:
            raise self.budget.refusal(f"it has over {most_states:,} states, or {most_moves:,} moves between them")
