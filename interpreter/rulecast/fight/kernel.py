"""Plays `stages.py`'s order of play inside a compiled module, and counts how the fights end.

It is written as `engine/native/kernel` is. `compiled.py` makes the legs that it reads, and supplies `moves.py`'s moves.
A fighter has a `status`, a `side` and a `roll` of initiative.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rulecast.engine.native.kernel.dice import below
from rulecast.engine.native.kernel.lists import among
from rulecast.engine.native.kernel.machine import NO_MEMORY, REFUSED, Struct, copied, inline, moved, state, supplied
from rulecast.engine.native.kernel.numbers import compare
from rulecast.engine.native.kernel.tally import begin_trial, count, fill, goes_on
from rulecast.fight.moves import DOWN, UP
from rulecast.language.model.values import Value

TURNS, TESTING, ORDERING, ORDERING_BY_SIDE = range(4)
TAKES_DEFENDER, TAKES_TARGET, TAKES_ALLIES, TAKES_ENEMIES = 1, 2, 4, 8
FELL = 4  # beside UP and DOWN
_EVERYONE = 1
_SLACK = 1 << 20  # bytes of the arena that may lie unused before it is swept
Cells = Sequence[tuple[Value, Value]]  # addresses, each with a value


@dataclass
class Stage(Struct):
    """`who` go in it, or are tested; with none, all are, in the order of initiative."""

    kind: int
    who: Value = None
    parts: Sequence[tuple[int, int]] = ()  # each a move, and the roles that it takes
    together: bool = False
    once: bool = False


@dataclass
class Side(Struct):
    members: Value
    counted: Cells  # if it wins, each under its heading
    enemies: Value = None  # who are not out, if that is known


@dataclass
class CompiledLeg(Struct):
    fighters: Value
    sides: Sequence[Side]
    start: Cells  # with what each holds as it begins
    order: Value
    opening: Sequence[Stage]  # what comes before the next round begins
    round: Sequence[Stage]
    limit: int
    fewest_sides: int  # that keep it going
    is_afresh: bool  # so who is out as a whole is not known until the first test
    if_drawn: Cells
    if_undecided: Cells
    is_last: bool
    ranked: Value  # room for the order of initiative


@inline
def touch(who: Value) -> None:
    """A field that the tests read was set. Testing others too does no harm."""
    state.touched = who if (state.touched == 0) | (state.touched == who) else _EVERYONE


def sample_fights() -> None:
    while state.under_way or goes_on():
        if not state.under_way:
            begin_trial()
            state.under_way, state.kept, state.sweep_at = True, state.top, state.top + _SLACK
            _begin(0)
        while not state.is_decided and state.rounds < state.leg.limit:
            if state.rounds & state.checkpoints and not state.rounds & state.rounds - 1 and not state.is_asking:
                state.is_asking = True  # Python looks whether this fight can end, and if not, moves it on to the limit
                state.work = 0
            if state.work <= 0:
                return
            state.is_asking, state.refused_before = False, state.refusals
            state.rounds += 1
            state.round_cell[0] += 1
            state.work -= len(state.leg.fighters)
            _play(state.leg.round)
        if _counted(state.leg):
            state.under_way = False
            state.trial += 1
        else:
            _begin(state.leg_number + 1)


def _begin(number: int) -> None:
    leg = state.legs[number]
    state.leg_number, state.leg, state.order = number, leg, leg.order
    state.rounds = state.refusals = state.is_asking = state.is_decided = 0
    fill(leg.start)
    if not leg.is_afresh:
        _settle()
    _play(leg.opening)


def _play(stages: Sequence[Stage]) -> None:
    for stage in stages:
        if state.is_decided:
            return
        if stage.kind == TURNS:
            _turns(stage)
        elif stage.kind == TESTING:
            supplied.lapse()
            _test_all(stage.who)
            _settle()
        else:
            _order(stage.kind == ORDERING_BY_SIDE)


@inline
def _turns(stage: Stage) -> None:
    for who in state.order if stage.who is None else stage.who:
        if who.status & UP:
            for move, takes in stage.parts:
                _take_part(who, move, takes, stage.together)
                if not who.status & UP or state.is_decided:
                    break
            if state.is_decided | stage.once:
                return


@inline
def _take_part(who: Value, move: int, takes: int, together: bool) -> None:
    allies = enemies = None
    if takes:
        enemies = _enemies(who.side) if who.side.enemies is None else who.side.enemies
    if takes & (TAKES_ALLIES | TAKES_TARGET):
        allies = [one for one in who.side.members if one.status & UP & (one != who)]
    defender = _defender(who, takes, allies, enemies) if takes & TAKES_DEFENDER else who
    state.touched = state.tests_all
    if supplied.act(move, who, defender, allies, enemies) == REFUSED:
        state.refusals += 1
    elif state.touched and not together:
        if state.touched == _EVERYONE:
            _test_all(None)
        elif state.touched.status & UP:
            _judge(state.touched, supplied.status(state.touched))
        if state.unsettled:
            _settle()
    if state.kept > state.sweep_at:
        _sweep()
    state.top = state.kept


def _defender(who: Value, takes: int, allies: Value, enemies: Value) -> Value:
    if takes & TAKES_TARGET:
        chosen = supplied.target(who, allies, enemies)
        assert chosen.status & UP
        return chosen
    for enemy in enemies:
        if not enemy.status & DOWN:
            return enemy
    return who


def _enemies(side: Side) -> Value:
    side.enemies = [who for who in state.leg.fighters if who.status & UP & (who.side != side)]
    state.kept = state.top
    return side.enemies


def _test_all(only: Value) -> None:
    for who in state.leg.fighters:
        found = supplied.status(who)
        if only is None or among(who, only):
            _judge(who, found)


@inline
def _judge(who: Value, found: int) -> None:
    was = who.status
    if was & UP and found != was & (UP | DOWN):
        who.status = found | was & FELL | FELL * (found != UP)
        state.unsettled = True


def _settle() -> None:
    """After anyone's status has changed. A side that has nobody on their feet is out as a whole."""
    state.unsettled = state.sides_left = 0
    for side in state.leg.sides:
        side.enemies, stands = None, False
        for who in side.members:
            stands = who.status & (UP | DOWN) == UP
            if stands:
                break
        if stands:
            state.sides_left += 1
            state.winner = side
        else:
            for who in side.members:
                who.status = FELL
    state.is_decided = state.sides_left < state.leg.fewest_sides


def _order(by_side: bool) -> None:
    """As `order.ranked`."""
    ranked, size, rolled_for = state.leg.ranked, 0, None
    for who in state.leg.fighters:
        if who.status & UP and who.side != rolled_for:
            rolled_for = who.side if by_side else None
            who.roll, hole = supplied.initiative(who), size
            while hole and compare(ranked[hole - 1].roll, who.roll) < 0:
                ranked[hole] = ranked[hole - 1]
                hole -= 1
            ranked[hole] = who
            size += 1
    first = 0
    for end in range(1, size + 1):
        if end == size or compare(ranked[end].roll, ranked[first].roll):
            for taken in range(1, end - first):
                drawn, last = first + below(end - first - taken + 1), end - taken
                ranked[drawn], ranked[last] = ranked[last], ranked[drawn]
            first = end
    if by_side:
        leaders, size = copied(ranked[:size], 0), 0
        for leader in leaders:
            for who in leader.side.members:
                ranked[size] = who
                size += who.status & UP
    state.order, state.top = ranked[:size], state.kept


def _sweep() -> None:
    """Moves what the fields hold to the top of the arena, and from there to its start."""
    copies = state.top
    _move_fields()
    assert state.top - copies <= copies - state.arena, NO_MEMORY
    state.top = state.arena
    _move_fields()
    for side in state.leg.sides:
        side.enemies = None
    state.kept, state.sweep_at = state.top, 2 * state.top - state.arena + _SLACK


def _move_fields() -> None:
    for cell in state.fields:
        cell[0] = moved(cell[0])


def _counted(leg: CompiledLeg) -> Value:
    """Counts how a leg ended, and tells whether the trial ends with it. The first headings are the questions'."""
    is_won = state.sides_left == 1
    for cell, heading in state.winner.counted if is_won else leg.if_undecided if state.sides_left else leg.if_drawn:
        count(heading, cell[0])
    stops = leg.is_last or not is_won or state.winner != leg.sides[0]
    for heading, answer in enumerate(supplied.answers() if stops else []):
        count(heading, answer)
    return stops
