"""The generator, dice and pools.

A handful of dice and a test of one are lists, with the parts of `semantics`' Dice and DieTest. A die is its number of
sides, the list of its faces, or an atom if it shows symbols. A pool is the list of its faces. One that remembers its
dice is tagged ROLLED, and has a face and a die for each.
"""

from rulecast.base import limits
from rulecast.engine.native.kernel.lists import FALLING, RISING, among, ranked, seconds, shown
from rulecast.engine.native.kernel.machine import (
    ADDRESS,
    ATOM,
    LIST,
    NONE,
    PAIR,
    POOL,
    ROLLED,
    TAGS,
    appended,
    chained,
    copied,
    empty,
    inline,
    state,
    tagged,
)
from rulecast.engine.native.kernel.numbers import bounded, passes
from rulecast.engine.runtime.streams import FIRST_FACTOR, SECOND_FACTOR, STEP
from rulecast.language.model.operations import AT_MOST_DICE, OF_SYMBOL
from rulecast.language.model.values import Value
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.pools import DIE, SET

_IS_REMEMBERED = Dice._fields.index("remembered")


@inline
def mixed(bits: int) -> int:
    """As `streams.py` has it. The masks undo what the sign would shift in."""
    bits = (bits ^ bits >> 30 & (1 << 34) - 1) * FIRST_FACTOR
    return (bits ^ bits >> 27 & (1 << 37) - 1) * SECOND_FACTOR


@inline
def below(count: int) -> int:
    """As `Stream.below`. The first test nearly always spares the division."""
    while True:
        state.random += STEP
        scaled = (mixed(state.random) >> 32 & ADDRESS) * count
        if scaled & ADDRESS >= count:
            break
        if scaled & ADDRESS >= (ADDRESS + 1) % count:
            break
    return scaled >> 32


@inline
def one_die(sides: int) -> int:
    assert 0 < sides <= limits.SIDES
    return below(sides) + 1


def sum_of_dice(size: int, sides: int) -> int:
    assert 0 <= size <= limits.DICE and 0 < sides <= limits.SIDES
    state.thrown = found = size
    for _ in range(size):
        found += below(sides)
    return found


@inline
def _sides(die: Value) -> Value:
    return die if die < NONE else len(die.symbols) if die < LIST else len(die)


@inline
def _face(die: Value, index: int) -> Value:
    return index + 1 if die < LIST else die[index]


@inline
def _meets(face: int, test: Value) -> Value:
    return test is not None and passes(face, test[0], test[1])


def make_dice(size: int, die: Value, rules: Value) -> Value:
    assert 0 <= size <= limits.DICE and _sides(die) > 0 and (die <= limits.SIDES or die > NONE)
    reroll = explode = None
    is_once = compounds = False
    keeps = empty()
    for kind, sign, amount in rules:
        if among(kind, ("r", "ro")):
            reroll, is_once = [sign, amount], kind == "ro"
        elif among(kind, ("!", "!!", "e")):
            top = _sides(die) if die < LIST else ranked(die, FALLING)[0]
            explode, compounds = [sign, amount if kind == "e" else top], kind == "!!"
        else:
            assert amount >= 0
            keeps = appended(keeps, [kind, amount])
    last = 0  # some face must end a die's throws
    while (not is_once and _meets(_face(die, last), reroll)) or _meets(_face(die, last), explode):
        last += 1
        assert last < _sides(die)
    return [size, die, reroll, is_once, explode, compounds, keeps, False, []]


def one_card(deck: Value) -> Value:
    return make_dice(1, len(deck), [])


def remembered(dice: Value) -> Value:
    dice = copied(dice, 0)
    dice[_IS_REMEMBERED] = True
    return dice


def _throw(die: Value) -> Value:
    state.thrown += 1
    assert state.thrown <= limits.DICE_THROWN
    return _face(die, below(_sides(die)))


def roll(dice: Value) -> Value:
    size, die, reroll, is_once, explode, compounds, keeps, is_remembered, each = dice
    state.thrown = 0
    if len(each):
        return tagged([[_throw(one), one] for one in each], ROLLED)
    pool = empty()
    for _ in range(size):
        chain, goes_on = 0, True
        while goes_on:
            face = _throw(die)
            while _meets(face, reroll):
                face = _throw(die)
                if is_once:
                    break
            chain, goes_on = bounded(chain * compounds + face), _meets(face, explode)
            if not (goes_on and compounds):
                pool = appended(pool, chain)
    low, high = 0, len(pool)  # those that are kept lie between these, from the lowest on
    for kind, amount in keeps:
        gone = min(high - low, amount) if among(kind, ("dl", "dh")) else max(0, high - low - amount)
        if among(kind, ("kh", "dl")):
            low += gone
        else:
            high -= gone
    if not is_remembered:
        return ranked(pool, RISING)[low:high] if len(keeps) else pool
    places = ranked(seconds(ranked([[face, place] for place, face in enumerate(pool)], RISING)[low:high]), RISING)
    return tagged([[pool[place], die] for place in places], ROLLED)


def _dice_of(pool: Value) -> Value:
    return pool if pool >= ROLLED else [[face, None] for face in pool]


def total(pool: Value) -> int:
    found = 0
    for face in shown(pool):
        found = bounded(found + face)
    return found


def count(pool: Value, tests: Value) -> int:
    points, showing = 0, shown(pool)
    for weight, sign, number in tests:
        for face in showing:
            points += weight * passes(face, sign, number)
    return points


def faces(pool: Value) -> Value:
    return ranked(shown(pool), FALLING)


def highest(pool: Value, how_many: int) -> int:
    return total(faces(pool)[: min(how_many, len(pool))])


def lowest(pool: Value, how_many: int) -> int:
    return total(faces(pool)[max(0, len(pool) - how_many) :])


def put_away(pool: Value) -> Value:
    return pool if pool is None or pool >= POOL else tagged(faces(pool), POOL)


def few_enough(size: int) -> Value:
    assert size <= limits.DICE
    return None


def joined(first: Value, second: Value) -> Value:
    if max(first, second) < ROLLED:
        return chained(first, second)
    return tagged(chained(_dice_of(first), _dice_of(second)), ROLLED)


def _symbols(face: int, die: Value, symbol: Value) -> int:
    return len([one for one in die.symbols[face - 1] if one == symbol]) if die & TAGS == ATOM else 0


def die_test(parts: Value) -> Value:
    tests, symbol, most = empty(), None, None
    for place in range(0, len(parts), 2):
        sign, other = parts[place:]
        if sign == OF_SYMBOL:
            symbol = other
        elif sign == AT_MOST_DICE:
            most = other
        else:
            tests = appended(tests, [sign, other])
    return [tests, symbol, most]


def _is_passed(test: Value, face: int, die: Value) -> bool:
    tests, symbol, _ = test
    number = face if symbol is None else _symbols(face, die, symbol)
    for sign, other in tests:
        if not (passes(number, sign, other) if sign.outcomes else among(number, other) == (sign == "in")):
            return False
    return True


def score(pool: Value, of: Value) -> int:
    """Of a symbol, or of a test."""
    found = 0
    for face, die in _dice_of(pool):
        found += _symbols(face, die, of) if of < LIST else _is_passed(of, face, die)
    return found


def keep(pool: Value, test: Value) -> Value:
    kept = tagged([one for one in _dice_of(pool) if _is_passed(test, one[0], one[1])], ROLLED)
    return kept if pool >= ROLLED else shown(kept)


def _chosen(dice: Value, test: Value) -> Value:
    passing = [[one[0], place] for place, one in enumerate(dice) if _is_passed(test, one[0], one[1])]
    return ranked(seconds(ranked(passing, RISING)[: min(test[2], len(passing))]), RISING)


def to_reroll(pool: Value, test: Value) -> Value:
    dice = _dice_of(pool)
    return [0, 1, None, False, None, False, [], True, [dice[place][1] for place in _chosen(dice, test)]]


def rerolled(pool: Value, test: Value, fresh: Value) -> Value:
    dice = copied(_dice_of(pool), 0)
    for index, place in enumerate(_chosen(dice, test)):
        dice[place] = fresh[index]
    return tagged(dice, ROLLED)


def of_known_kinds(pool: Value) -> Value:
    for _, die in _dice_of(pool):
        assert die is not None and (die & TAGS != ATOM or die.is_named)
    return None


def of_numbers(pool: Value) -> Value:
    for _, die in pool if pool >= ROLLED else []:
        assert die & TAGS != ATOM or not die.shows_symbols
    return None


def sets(pool: Value) -> Value:
    showing, start = faces(pool), 0
    runs = [[0, face] for face in showing]  # the first die of each run gets its width
    for place, face in enumerate(showing):
        start = start if face == showing[start] else place
        runs[start][0] += 1
    found = ranked([run for run in runs if run[0] > 1], FALLING)
    return [tagged([width, face, SET], PAIR) for width, face in found]


def each_die(pool: Value) -> Value:
    dice = ranked([[-face, _sides(die)] for face, die in _dice_of(pool)], RISING)
    return [tagged([-face, sides, DIE], PAIR) for face, sides in dice]
