"""Lists, maps, tables and text.

A map is a list of entries: a key, its value, and what reading it rests on. Text that is made in play is its template's
site and the list of its parts, and is put into words only if somebody reads it afterwards.
"""

from rulecast.base import limits
from rulecast.engine.native.kernel.machine import (
    ATOM,
    FAULT,
    LIST,
    MAP,
    MISSING,
    NONE,
    POOL,
    READS_TEXT,
    ROLLED,
    TAGS,
    TEXT,
    allocate,
    appended,
    chained,
    copied,
    inline,
    tagged,
)
from rulecast.engine.native.kernel.numbers import compare
from rulecast.language.model.values import Value

RISING, FALLING = 1, -1
_LONGEST_NUMBER = 40  # in characters, with what stands around it in a list


@inline
def present(value: Value) -> Value:
    assert value is not None
    return value


@inline
def was_set(value: Value) -> Value:
    assert value != MISSING
    return value


@inline
def sound(value: Value) -> Value:
    assert value != FAULT
    return value


@inline
def at(items: Value, place: int) -> Value:
    return items[place]


@inline
def not_empty(items: Value) -> Value:
    assert len(items) > 0
    return items


@inline
def short(items: Value) -> Value:
    assert len(items) <= limits.LIST_ITEMS
    return items


@inline
def first_option(options: Value) -> Value:
    return not_empty(options)[0]


def an_option(value: Value, options: Value) -> Value:
    assert among(value, options)
    return None


@inline
def offset(size: int, position: int) -> int:
    assert 0 < position <= size
    return position - 1


def enough_cards(size: int, wanted: int) -> int:
    assert 0 <= wanted <= size
    return wanted


def ranked(items: Value, direction: int) -> Value:
    """A Shell sort."""
    items, gap = copied(items, 0), len(items)
    while gap > 1:
        gap = max(gap * 5 // 16, 1)
        for end in range(gap, len(items)):
            item, hole = items[end], end
            while hole >= gap and compare(items[hole - gap], item) * direction > 0:
                items[hole] = items[hole - gap]
                hole -= gap
            items[hole] = item
    return items


@inline
def shown(pool: Value) -> Value:
    return [face for face, _ in pool] if pool >= ROLLED else pool


@inline
def same(first: Value, second: Value) -> Value:
    return first == second or (min(first, second) >= ATOM and _same_inside(first, second))


def _same_inside(first: Value, second: Value) -> Value:
    assert first & TAGS != TEXT and second & TAGS != TEXT, READS_TEXT
    if min(first, second) < LIST:
        return max(first, second) < LIST and first.content != 0 and same(first.content, second.content)
    if len(first) != len(second):
        return False
    if POOL <= max(first, second) < MAP:
        return compare(ranked(shown(first), RISING), ranked(shown(second), RISING)) == 0
    if first & TAGS != second & TAGS:
        return False
    if first & TAGS == MAP:
        for key, value, _ in first:
            place = _find(second, key)
            if place == len(second) or not same(value, second[place][1]):
                return False
        return True
    alike = 0
    while alike < len(first) and same(first[alike], second[alike]):
        alike += 1
    return alike == len(first)


def _index(items: Value, value: Value) -> int:
    """Where it stands first, or else their number."""
    for place, item in enumerate(items):
        if same(item, value):
            return place
    return len(items)


def among(value: Value, items: Value) -> Value:
    for item in items:
        if item == value:
            return True
    return value >= ATOM and (value >= LIST or value.content != 0) and _index(items, value) < len(items)


@inline
def contains(items: Value, value: Value) -> Value:
    return among(value, items)


def join(first: Value, second: Value) -> Value:
    return short(chained(first, second))


def difference(items: Value, unwanted: Value) -> Value:
    return [item for item in items if not among(item, unwanted)]


def span(low: int, high: int) -> Value:
    items = short(allocate(min(max(0, high - low + 1), limits.LIST_ITEMS + 1)))
    for place in range(len(items)):
        items[place] = low + place
    return items


def sliced(items: Value, first: int, last: int) -> Value:
    start = min(max(0, first - 1), len(items))
    return items[start : max(start, min(last, len(items)))]


def without_at(items: Value, unwanted: int) -> Value:
    return [item for place, item in enumerate(items) if place != unwanted]


def without(items: Value, value: Value) -> Value:
    return without_at(items, _index(items, value))


def without_each(items: Value, unwanted: Value) -> Value:
    for value in unwanted:
        items = without(items, value)
    return items


def best_by(is_highest: bool, so_far: Value, key: Value, item: Value) -> Value:
    return [key, item] if so_far is None or compare(key, so_far[0]) * (1 if is_highest else -1) > 0 else so_far


def sorted_in(pairs: Value, key: Value, item: Value) -> Value:
    longer, hole = copied(pairs, 1), len(pairs)
    while hole and compare(pairs[hole - 1][0], key) > 0:
        longer[hole] = pairs[hole - 1]
        hole -= 1
    longer[hole] = [key, item]
    return longer


def seconds(pairs: Value) -> Value:
    return [item for _, item in pairs]


def ordered(cards: Value, rank_column: int) -> Value:
    """Cards that are atoms have their rank in this column."""
    ranks = [[card if card < NONE else (card + rank_column)[0], place] for place, card in enumerate(cards)]
    return [cards[place] for _, place in ranked(ranks, RISING)]


def keys(mapping: Value) -> Value:
    return [key for key, _, _ in mapping]


def _find(mapping: Value, key: Value) -> int:
    for place, entry in enumerate(mapping):
        if entry[0] == key:
            return place
    return _index(keys(mapping), key)


def item(mapping: Value, key: Value) -> Value:
    place = _find(mapping, key)
    assert place < len(mapping)
    return mapping[place][1]


def marks_at(mapping: Value, key: Value) -> Value:
    return mapping[_find(mapping, key)][2] if mapping & TAGS == MAP else []


def with_item(mapping: Value, key: Value, value: Value) -> Value:
    place = _find(mapping, key)
    changed = short(copied(mapping, place == len(mapping)))
    changed[place] = [key, value, []]
    return tagged(changed, MAP)


def row(table: Value, roll: int) -> Value:
    spans = not_empty(table.spans)
    while len(spans) > 1:
        middle = len(spans) // 2
        spans = spans[middle:] if spans[middle][0] <= roll else spans[:middle]
    low, high, found = spans[0]
    assert low <= roll <= high
    return found


def cell(table: Value, found: Value, heading: Value) -> Value:
    return found.cells[first_option([place for low, high, place in table.headings if low <= heading <= high])]


def text(parts: Value, site: Value) -> Value:
    assert _letters(parts) <= limits.TEXT_LENGTH, READS_TEXT
    return tagged([site, parts], TEXT)


def _letters(value: Value) -> Value:
    """At least as many as it has in words."""
    letters = _LONGEST_NUMBER + (value.letters if value & TAGS == ATOM else 0)
    for item in value if value >= LIST else []:
        letters += _letters(item)
        if letters > limits.TEXT_LENGTH:
            break
    return letters


def first_unused(spares: Value, site: Value, held: Value, links: Value) -> Value:
    reached, followed = _characters(held, []), 0
    while followed < len(reached):
        for who, value in links:
            if who == reached[followed]:
                reached = _characters(value, reached)
        followed += 1
    return first_option(difference(spares, reached))


def _characters(value: Value, found: Value) -> Value:
    """Those that were found, and those that it holds."""
    if value & TAGS == ATOM and value.is_character and not among(value, found):
        return appended(found, value)
    for item in seconds(value) if value & TAGS == MAP else value if value & TAGS == LIST else []:
        found = _characters(item, found)
    return found
