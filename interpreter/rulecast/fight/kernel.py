"""Plays `stages.py`'s order of play inside a compiled module, and counts how the fights end.

It is written as `engine/native/kernel` is. `compiled.py` lays out the legs that it reads, and supplies the moves.
"""

from rulecast.engine.native.kernel.dice import below
from rulecast.engine.native.kernel.machine import (
    ADDRESS,
    NO_MEMORY,
    REFUSED,
    WORD,
    Attribute,
    allocate,
    at,
    either,
    get,
    inline,
    length,
    load,
    moved,
    part,
    put,
    set_at,
    state,
    store,
)
from rulecast.engine.native.kernel.tally import begin_trial, count, fill, goes_on

# The words of a leg. Its CELLS are addresses, each with what it holds as the leg begins.
STAGES, FIGHTERS, SIDES, CELLS, ORDER, LIMIT, FEWEST_SIDES, IS_LAST, RANKED, ROLLS = range(10)
# Those of a side. TOLD has a heading and an address for each field that is counted if it wins.
MEMBERS, TOLD, ON_THEIR_FEET, ENEMIES = range(4)
# Those of a stage, and its kinds. WHO is 0 for the order of initiative.
KIND, WHO, PARTS, TOGETHER, ONCE = range(5)
TURNS, TESTING, ORDERING, ORDERING_BY_SIDE, NEW_ROUND, GO_TO = range(6)
# A part is its move, the roles that it takes, and its defender if that is settled.
TAKES_DEFENDER, TAKES_TARGET, TAKES_ALLIES, TAKES_ENEMIES = 1, 2, 4, 8
# What is counted. The rest of a heading tells which leg, fighter, field or question.
ENDING, REFUSALS, FIGHTER, FIELD, ANSWER = range(5)
KINDS, SEATS = 8, 1024
UP, DOWN, FELL = 1, 2, 4
STATUS, SIDE = Attribute(), Attribute()
_EVERYONE = 1
_SLACK = 1 << 20  # bytes of the arena that may lie unused before it is swept


def act(move: int, attacker: int, defender: int, allies: int, enemies: int) -> int:
    raise NotImplementedError


def target(attacker: int, allies: int, enemies: int) -> int:
    raise NotImplementedError


def initiative(who: int) -> int:
    raise NotImplementedError


def lead(roll: int, other: int) -> int:
    """Of one initiative over another: below, at or above zero."""
    raise NotImplementedError


def lapse() -> int:
    raise NotImplementedError


def verdict(who: int) -> int:
    """UP, with DOWN if so; or 0."""
    raise NotImplementedError


def answers() -> int:
    raise NotImplementedError


@inline
def touch(who: int) -> None:
    """A field that the tests read was set. Testing others too does no harm."""
    state.touched = either(who, _EVERYONE, (state.touched == 0) | (state.touched == who))


def sample_fights() -> None:
    while state.under_way or goes_on():
        if not state.under_way:
            begin_trial()
            state.under_way = True
            state.kept = state.top
            state.sweep_at = state.top + _SLACK
            _begin(0)
        stages = at(state.leg, STAGES)
        while not state.is_decided and state.stage < length(stages):
            if state.work <= 0:
                return
            state.stage += 1
            _play(at(stages, state.stage - 1))
        if _counted():
            state.under_way = False
            state.trial += 1
        else:
            _begin(state.leg_number + 1)


def _begin(number: int) -> None:
    leg = at(state.legs, number)
    state.leg_number = number
    state.leg = leg
    state.order = at(leg, ORDER)
    state.stage = state.rounds = state.refusals = state.is_asking = 0
    fill(at(leg, CELLS))
    sides = at(leg, SIDES)
    for index in range(length(sides)):
        members = at(at(sides, index), MEMBERS)
        standing = 0
        for seat in range(length(members)):
            standing += get(at(members, seat), STATUS) & (UP | DOWN) == UP
        set_at(at(sides, index), ON_THEIR_FEET, standing)
    _forget_enemies(0)
    state.is_decided = False
    if number or not state.afresh:
        _settle()


def _play(stage: int) -> None:
    kind = at(stage, KIND)
    if kind == TURNS:
        _turns(stage)
    elif kind == TESTING:
        lapse()
        _test_all(at(stage, WHO))
        _settle()
    elif kind == GO_TO:
        state.stage = at(stage, WHO)
    elif kind != NEW_ROUND:
        _order(kind == ORDERING_BY_SIDE)
    elif state.rounds >= at(state.leg, LIMIT):
        state.stage = length(at(state.leg, STAGES))
    elif state.rounds & state.checkpoints and not state.rounds & state.rounds - 1 and not state.is_asking:
        state.is_asking = True  # Python looks whether this fight can end, and if not, moves it on to the limit
        state.stage -= 1
        state.work = 0
    else:
        state.is_asking = False
        state.refused_before = state.refusals
        state.rounds += 1
        state.work -= length(at(state.leg, FIGHTERS))
        store(state.round_cell, load(state.round_cell) + 1)


@inline
def _turns(stage: int) -> None:
    going = at(stage, WHO) if at(stage, WHO) else state.order
    parts = at(stage, PARTS)
    for index in range(length(going)):
        who = at(going, index)
        if get(who, STATUS) & UP:
            for words in range(parts, parts + length(parts) * WORD, 3 * WORD):
                _take_part(who, words, stage)
                if not get(who, STATUS) & UP or state.is_decided:
                    break
            if state.is_decided | at(stage, ONCE):
                return


@inline
def _take_part(who: int, words: int, stage: int) -> None:
    takes = at(words, 1)
    enemies = allies = 0
    defender = who
    if takes:
        enemies = at(get(who, SIDE), ENEMIES)
        if not enemies:
            enemies = _enemies(get(who, SIDE))
        if takes & (TAKES_ALLIES | TAKES_TARGET):
            allies = _allies(who)
        if takes & TAKES_DEFENDER:
            defender = at(words, 2) if at(words, 2) else _defender(who, takes, allies, enemies)
    state.touched = state.tests_all
    if act(at(words, 0), who, defender, allies, enemies) == REFUSED:
        state.refusals += 1
    elif state.touched and not at(stage, TOGETHER):
        if state.touched == _EVERYONE:
            _test_all(0)
        elif get(state.touched, SIDE):
            _judge(state.touched, verdict(state.touched))
        if state.unsettled:
            _settle()
    if state.kept > state.sweep_at:
        _sweep()
    state.top = state.kept


def _defender(who: int, takes: int, allies: int, enemies: int) -> int:
    if takes & TAKES_TARGET:
        chosen = target(who, allies, enemies)
        assert get(chosen, STATUS) & UP
        return chosen
    for index in range(length(enemies)):
        if not get(at(enemies, index), STATUS) & DOWN:
            return at(enemies, index)
    return who


@inline
def _gather(members: int, but: int, end: int) -> int:
    """Writes those who are not out from this address on, and gives where they end."""
    for index in range(length(members)):
        member = at(members, index)
        store(end, member)
        end += WORD * (get(member, STATUS) & UP & (member != but))
    return end


def _allies(who: int) -> int:
    start = state.top
    state.top = _gather(at(get(who, SIDE), MEMBERS), who, start)
    return part(start, 0, (state.top - start) >> 3)


def _enemies(own: int) -> int:
    sides = at(state.leg, SIDES)
    start = end = state.top
    for index in range(length(sides)):
        if at(sides, index) != own:
            end = _gather(at(at(sides, index), MEMBERS), 0, end)
    state.top = state.kept = end
    set_at(own, ENEMIES, part(start, 0, (end - start) >> 3))
    return at(own, ENEMIES)


@inline
def _forget_enemies(but: int) -> None:
    sides = at(state.leg, SIDES)
    for index in range(length(sides)):
        if at(sides, index) != but:
            set_at(at(sides, index), ENEMIES, 0)


def _test_all(only: int) -> None:
    """If `only` is a list, it has a truth for each fighter: whether the test counts."""
    fighters = at(state.leg, FIGHTERS)
    for index in range(length(fighters)):
        found = verdict(at(fighters, index))
        if not only or at(only, index):
            _judge(at(fighters, index), found)


@inline
def _judge(who: int, found: int) -> None:
    was = get(who, STATUS)
    if was & UP and found != was & (UP | DOWN):
        side = get(who, SIDE)
        put(who, STATUS, found | was & FELL | FELL * (found != UP))
        set_at(side, ON_THEIR_FEET, at(side, ON_THEIR_FEET) + (found == UP) - (was & DOWN == 0))
        state.unsettled |= at(side, ON_THEIR_FEET) == 0
        if not found:
            _forget_enemies(side)


def _settle() -> None:
    """A side that has nobody on their feet is out as a whole."""
    sides = at(state.leg, SIDES)
    state.unsettled = state.sides_left = 0
    for index in range(length(sides)):
        if at(at(sides, index), ON_THEIR_FEET):
            state.sides_left += 1
            state.winner = index
        else:
            members = at(at(sides, index), MEMBERS)
            for seat in range(length(members)):
                put(at(members, seat), STATUS, FELL)
            _forget_enemies(0)
    state.is_decided = state.sides_left < at(state.leg, FEWEST_SIDES)


def _order(by_side: int) -> None:
    """As `order.ranked`."""
    fighters = at(state.leg, FIGHTERS)
    ranked = allocate(length(fighters)) if by_side else at(state.leg, RANKED)
    rolls = at(state.leg, ROLLS)
    size = side = 0
    for index in range(length(fighters)):
        who = at(fighters, index)
        if get(who, STATUS) & UP and get(who, SIDE) != side:
            side = get(who, SIDE) * by_side
            roll = initiative(who)
            hole = size
            while hole and lead(at(rolls, hole - 1), roll) < 0:
                set_at(rolls, hole, at(rolls, hole - 1))
                set_at(ranked, hole, at(ranked, hole - 1))
                hole -= 1
            set_at(rolls, hole, roll)
            set_at(ranked, hole, who)
            size += 1
    first = 0
    for end in range(1, size + 1):
        if end == size or lead(at(rolls, end), at(rolls, first)):
            for taken in range(1, end - first):
                drawn = first + below(end - first - taken + 1)
                who = at(ranked, drawn)
                set_at(ranked, drawn, at(ranked, end - taken))
                set_at(ranked, end - taken, who)
            first = end
    if by_side:
        end = start = at(state.leg, RANKED) & ADDRESS
        for index in range(size):
            end = _gather(at(get(at(ranked, index), SIDE), MEMBERS), 0, end)
        size = (end - start) >> 3
    state.order = part(at(state.leg, RANKED), 0, size)
    state.top = state.kept


def _sweep() -> None:
    """Moves what the fields hold to the top of the arena, and from there to its start."""
    copies = state.top
    _move_fields()
    assert state.top - copies <= copies - state.arena, NO_MEMORY
    state.top = state.arena
    _move_fields()
    _forget_enemies(0)
    state.kept = state.top
    state.sweep_at = 2 * state.top - state.arena + _SLACK


def _move_fields() -> None:
    for index in range(length(state.fields)):
        store(at(state.fields, index), moved(load(at(state.fields, index))))


def _counted() -> int:
    """Counts how a leg ended, and tells whether the trial ends with it."""
    leg = state.leg
    number = state.leg_number
    winner = state.winner if state.sides_left == 1 else -1 if state.sides_left == 0 else -2
    stops = winner != 0 or at(leg, IS_LAST)
    count(ENDING + KINDS * number, state.rounds * SEATS + winner + 2)
    if state.refusals:
        count(REFUSALS, state.refusals)
    fighters = at(leg, FIGHTERS)
    for seat in range(length(fighters)):
        count(FIGHTER + KINDS * (number * SEATS + seat), (winner + 2) * 8 + get(at(fighters, seat), STATUS))
    told = at(at(at(leg, SIDES), winner), TOLD) if winner >= 0 else 0
    for index in range(0, length(told), 2):
        count(at(told, index), load(at(told, index + 1)))
    found = answers() if stops else 0
    for index in range(length(found)):
        count(ANSWER + KINDS * index, at(found, index))
    return stops
