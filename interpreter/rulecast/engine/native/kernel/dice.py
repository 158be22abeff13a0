"""The generator, dice and pools.

A die is its number of sides, the list of its faces, or an atom if it shows symbols. A pool is the list of its faces.
One that remembers its dice is tagged ROLLED, and has those after its faces.
"""

from rulecast.base import limits
from rulecast.engine.native.kernel.lists import among, chained, pair, sorted_numbers
from rulecast.engine.native.kernel.machine import (
    ADDRESS,
    ATOM,
    LIST,
    NONE,
    PAIR,
    POOL,
    ROLLED,
    TAGS,
    Attribute,
    allocate,
    appended,
    at,
    copied,
    get,
    inline,
    length,
    load,
    part,
    set_at,
    shifted,
    state,
    tagged,
)
from rulecast.engine.native.kernel.numbers import bounded, greater, lesser, passes, times
from rulecast.engine.runtime.streams import FIRST_FACTOR, SECOND_FACTOR, STEP
from rulecast.language.model.values import NamedDie

# The kinds of rule. Each rule is three words: its kind, its sign and its number.
KINDS_OF_RULE = ("r", "ro", "e", "e!", "!", "!!", "kh", "dl", "kl", "dh")
REROLL, REROLL_ONCE, EXPLODE, COMPOUND, EXPLODE_TOP, COMPOUND_TOP, KEEP_HIGH, DROP_LOW, KEEP_LOW, DROP_HIGH = range(10)
IN, NOT_IN = 8, 16  # as signs
SET_TYPE, DIE_TYPE = range(2)  # of the records that are made in play
SIDES, IS_NAMED = Attribute(NamedDie, lambda die, _: len(die)), Attribute(NamedDie, lambda die, _: bool(die.name))
SHOWS_SYMBOLS = Attribute(NamedDie, lambda die, _: any(die.symbols))
_PLACES = 1 << 15  # more than a pool has dice


@inline
def mixed(bits: int) -> int:
    bits = (bits ^ shifted(bits, 30)) * FIRST_FACTOR
    return (bits ^ shifted(bits, 27)) * SECOND_FACTOR


def start_stream() -> None:
    state.random = mixed(state.seed + state.trial * STEP)


@inline
def below(count: int) -> int:
    """As `Stream.below`. The first test nearly always spares the division."""
    while True:
        bits = state.random + STEP
        state.random = bits
        scaled = shifted(mixed(bits), 32) * count
        if scaled & ADDRESS >= count:
            break
        if scaled & ADDRESS >= (ADDRESS + 1) % count:
            break
    return scaled >> 32


@inline
def one_die(sides: int) -> int:
    assert (sides > 0) & (sides <= limits.SIDES)
    return below(sides) + 1


def sum_of_dice(size: int, sides: int) -> int:
    assert (size >= 0) & (size <= limits.DICE) & (sides > 0) & (sides <= limits.SIDES)
    state.thrown = size
    found = size
    for _ in range(size):
        found += below(sides)
    return found


@inline
def _sides(die: int) -> int:
    return die if die < NONE else get(die, SIDES) if die < LIST else length(die)


@inline
def _face(die: int, index: int) -> int:
    return index + 1 if die < LIST else at(die, index)


def _throw(die: int) -> int:
    state.thrown += 1
    assert state.thrown <= limits.DICE_THROWN
    return _face(die, below(_sides(die)))


def roll(size: int, die: int, rules: int, remembered: int) -> int:
    assert size >= 0 and size <= limits.DICE and _sides(die) > 0 and (die <= limits.SIDES or die > NONE)
    state.thrown = 0
    reroll = explode = again = more = once = adds = 0  # the signs, the numbers, and the manner of each
    for start in range(0, length(rules), 3):
        kind = at(rules, start)
        if kind <= REROLL_ONCE:
            reroll = at(rules, start + 1)
            again = at(rules, start + 2)
            once = kind == REROLL_ONCE
        elif kind <= COMPOUND_TOP:
            explode = at(rules, start + 1)
            more = at(rules, start + 2) if kind <= COMPOUND else _top(die)
            adds = kind & 1
    ending = 0  # some face must end a die's throws
    while passes(_face(die, ending), reroll * (1 - once), again) or passes(_face(die, ending), explode, more):
        ending += 1
        assert ending < _sides(die)
    pool = allocate(0)
    for _ in range(size):
        chain = 0
        while True:
            face = _throw(die)
            while passes(face, reroll, again):
                face = _throw(die)
                if once:
                    break
            chain = bounded(chain * adds + face)
            ends = not passes(face, explode, more)
            if ends or not adds:
                pool = appended(pool, chain)
            if ends:
                break
    pool = _kept(pool, rules)
    if not remembered:
        return pool
    for _ in range(length(pool)):
        pool = appended(pool, die)
    return tagged(pool, ROLLED)


def _top(die: int) -> int:
    return _sides(die) if die < LIST else at(sorted_numbers(die), 0)


def _kept(pool: int, rules: int) -> int:
    low = high = 0
    for start in range(0, length(rules), 3):
        kind = at(rules, start)
        if kind >= KEEP_HIGH:
            amount = at(rules, start + 2)
            assert amount >= 0
            left = length(pool) - low - high
            gone = lesser(left, amount) if kind & 1 else greater(0, left - amount)
            low += gone * (kind <= DROP_LOW)
            high += gone * (kind > DROP_LOW)
    if low + high == 0:
        return pool
    places = _ranked_places(pool, low, length(pool) - low - high)
    for index in range(length(places)):
        set_at(places, index, at(pool, at(places, index)))
    return places


def _ranked_places(numbers: int, first: int, how_many: int) -> int:
    """Where so many of them stand, from the `first` lowest on, in their own order. Of equals, the earlier is lower."""
    places = allocate(length(numbers))
    for index in range(length(numbers)):
        set_at(places, index, -times(at(numbers, index), _PLACES) - index)
    places = part(sorted_numbers(places), first, how_many)
    for index in range(how_many):
        set_at(places, index, -(-at(places, index) & _PLACES - 1))
    places = sorted_numbers(places)
    for index in range(how_many):
        set_at(places, index, -at(places, index))
    return places


def roll_each(dice: int) -> int:
    state.thrown = 0
    shown = allocate(length(dice))
    for index in range(length(dice)):
        set_at(shown, index, _throw(at(dice, index)))
    return shown


@inline
def pool_size(pool: int) -> int:
    return length(pool) >> (pool >= ROLLED)


@inline
def _shown(pool: int) -> int:
    return part(pool, 0, pool_size(pool))


@inline
def _die(pool: int, index: int) -> int:
    return at(pool, pool_size(pool) + index) if pool >= ROLLED else NONE


def total(pool: int) -> int:
    found = 0
    for index in range(pool_size(pool)):
        found = bounded(found + at(pool, index))
    return found


def count_passing(pool: int, sign: int, number: int) -> int:
    found = 0
    for index in range(pool_size(pool)):
        found += passes(at(pool, index), sign, number)
    return found


def faces(pool: int) -> int:
    return sorted_numbers(_shown(pool))


def highest(pool: int, how_many: int) -> int:
    return total(part(faces(pool), 0, lesser(how_many, pool_size(pool))))


def lowest(pool: int, how_many: int) -> int:
    return total(pool) - highest(pool, greater(0, pool_size(pool) - how_many))


def put_away(pool: int) -> int:
    return pool if pool == NONE or pool >= POOL else tagged(faces(pool), POOL)


def few_enough(size: int) -> int:
    assert size <= limits.DICE
    return NONE


def _with_dice(shown: int, pool: int) -> int:
    for index in range(pool_size(pool)):
        shown = appended(shown, _die(pool, index))
    return shown


def joined(first: int, second: int) -> int:
    assert length(first) + length(second) < 4 * _PLACES
    both = chained(_shown(first), _shown(second))
    return both if greater(first, second) < ROLLED else tagged(_with_dice(_with_dice(both, first), second), ROLLED)


def _symbols(pool: int, index: int, symbol_offset: int) -> int:
    """How many of a symbol one die shows. A die has the list of those numbers at this offset."""
    die = _die(pool, index)
    return at(load(die + symbol_offset), at(pool, index) - 1) if die & TAGS == ATOM else 0


def count_symbol(pool: int, symbol_offset: int) -> int:
    found = 0
    for index in range(pool_size(pool)):
        found += _symbols(pool, index, symbol_offset)
    return found


def _chosen(pool: int, test: int) -> int:
    """Where the dice that pass stand. A test is the most dice or none, a symbol or none, and signs with numbers."""
    places = allocate(0)
    for index in range(pool_size(pool)):
        shown = at(pool, index) if at(test, 1) == NONE else _symbols(pool, index, at(test, 1))
        passing = 1
        for start in range(2, length(test), 2):
            sign = at(test, start)
            other = at(test, start + 1)
            passing &= passes(shown, sign, other) if sign < IN else among(shown, other) == (sign == IN)
        if passing:
            places = appended(places, index)
    if at(test, 0) >= length(places):
        return places
    return _picked(places, _ranked_places(_picked(pool, places), 0, at(test, 0)))


def _picked(items: int, places: int) -> int:
    found = allocate(length(places))
    for index in range(length(places)):
        set_at(found, index, at(items, at(places, index)))
    return found


def score(pool: int, test: int) -> int:
    return length(_chosen(pool, test))


def keep(pool: int, test: int) -> int:
    shown = _picked(pool, _chosen(pool, test))
    return shown if pool < ROLLED else tagged(chained(shown, to_reroll(pool, test)), ROLLED)


def to_reroll(pool: int, test: int) -> int:
    return _picked(part(pool, pool_size(pool), pool_size(pool)), _chosen(pool, test))


def rerolled(pool: int, test: int, fresh: int) -> int:
    places = _chosen(pool, test)
    changed = copied(pool, 0)
    for index in range(length(places)):
        set_at(changed, at(places, index), at(fresh, index))
    return tagged(changed, ROLLED)


def of_known_kinds(pool: int) -> int:
    for index in range(pool_size(pool)):
        die = _die(pool, index)
        assert die != NONE and (die & TAGS != ATOM or get(die, IS_NAMED))
    return NONE


def of_numbers(pool: int) -> int:
    for index in range(pool_size(pool) * (pool >= ROLLED)):
        assert _die(pool, index) & TAGS != ATOM or not get(_die(pool, index), SHOWS_SYMBOLS)
    return NONE


def _records(keys: int, type: int, sign: int) -> int:
    """From a key for each, of which the highest comes first."""
    records = sorted_numbers(keys)
    for index in range(length(records)):
        key = at(records, index) + (1 << 25)
        record = appended(pair(key >> 26, sign * ((key & (1 << 26) - 1) - (1 << 25))), type)
        set_at(records, index, tagged(record, PAIR))
    return records


def _key(first: int, second: int) -> int:
    assert shifted(second + (1 << 25), 26) == 0
    return times(first, 1 << 26) + second


def sets(pool: int) -> int:
    ranked = faces(pool)
    keys = allocate(0)
    width = 0
    for index in range(length(ranked)):
        width += 1
        if index + 1 == length(ranked) or at(ranked, index + 1) != at(ranked, index):
            keys = appended(keys, _key(width, at(ranked, index))) if width > 1 else keys
            width = 0
    return _records(keys, SET_TYPE, 1)


def each_die(pool: int) -> int:
    keys = allocate(pool_size(pool))
    for index in range(length(keys)):
        set_at(keys, index, _key(at(pool, index), -_sides(_die(pool, index))))
    return _records(keys, DIE_TYPE, -1)
