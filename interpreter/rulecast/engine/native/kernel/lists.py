"""Lists, maps, tables and text.

A map has three words for each key: the key, its value, and what reading it rests on. Text that is made in play is its
template's site and the list of its parts, and is put into words only if somebody reads it afterwards.
"""

from rulecast.base import limits
from rulecast.engine.native.kernel.machine import (
    ATOM,
    FAULT,
    LARGEST,
    LIST,
    MAP,
    MISSING,
    NONE,
    POOL,
    READS_TEXT,
    ROLLED,
    TAGS,
    TEXT,
    Attribute,
    allocate,
    appended,
    at,
    copied,
    extended,
    get,
    inline,
    length,
    load,
    part,
    set_at,
    tagged,
)
from rulecast.engine.native.kernel.numbers import compare, greater, lesser
from rulecast.language.model import types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, FormulaRule, Row, Table
from rulecast.language.model.values import CharacterId, Entry, Record

_MAP_STRIDE = 3
_LONGEST_NUMBER = 40  # in characters, with what stands around it in a list


def _span(low: float, high: float, value: object) -> tuple[object, ...]:
    return int(max(low, -LARGEST)), int(min(high, LARGEST)), value


def _rows(table: Table, _: object) -> tuple[object, ...]:
    spans = sorted(((span, row) for row in table.rows for span in row.spans), key=lambda pair: pair[0])
    return tuple(word for span, row in spans for word in _span(*span, row))


def _headings(table: Table, _: object) -> tuple[object, ...]:
    if isinstance(table.across, t.Choice):
        return tuple(word for at, one in enumerate(table.across.members.values()) for word in (one, one, at))
    spans = [(span, at) for at, heading in enumerate(table.across or ()) for span in heading]
    return tuple(word for span, at in spans for word in _span(*span, at)) or (None, None, 0)


ROWS, HEADINGS, CELLS = Attribute(Table, _rows), Attribute(Table, _headings), Attribute(Row, lambda row, _: row.cells)
LETTERS = Attribute((str, Record, FormulaRule, ActionRule, Table), lambda atom, _: len(in_words(atom)))
# What `==` looks at in a record. Other atoms equal only themselves.
CONTENT = Attribute(Record, lambda one, _: 0 if type(one) is Entry else tuple(map(one.values.get, sorted(one.values))))
IS_CHARACTER = Attribute(CharacterId, lambda who, _: True)


@inline
def present(value: int) -> int:
    assert value != NONE
    return value


@inline
def was_set(value: int) -> int:
    assert value != MISSING
    return value


@inline
def sound(value: int) -> int:
    assert value != FAULT
    return value


@inline
def not_empty(items: int) -> int:
    assert length(items) > 0
    return items


@inline
def first_option(options: int) -> int:
    return at(not_empty(options), 0)


def an_option(value: int, options: int) -> int:
    assert among(value, options)
    return NONE


@inline
def offset(size: int, position: int) -> int:
    assert (position > 0) & (position <= size)
    return position - 1


def enough_cards(size: int, wanted: int) -> int:
    assert wanted >= 0 and wanted <= size
    return wanted


def sorted_numbers(items: int) -> int:
    """Highest first."""
    ranked = copied(items, 0)
    gap = length(items)
    while gap > 1:
        gap = greater(gap * 5 // 16, 1)
        for end in range(gap, length(items)):
            number = at(ranked, end)
            hole = end
            while hole >= gap and at(ranked, hole - gap) < number:
                set_at(ranked, hole, at(ranked, hole - gap))
                hole -= gap
            set_at(ranked, hole, number)
    return ranked


@inline
def same(first: int, second: int) -> int:
    return first == second or (lesser(first, second) >= ATOM and same_inside(first, second))


def same_inside(first: int, second: int) -> int:
    assert first & TAGS != TEXT and second & TAGS != TEXT, READS_TEXT
    if lesser(first, second) < LIST:
        content = get(first, CONTENT)
        return greater(first, second) < LIST and content != 0 and same(content, get(second, CONTENT))
    if first & TAGS == ROLLED:
        return same_inside(sorted_numbers(part(first, 0, length(first) // 2)), second)
    if second & TAGS == ROLLED:
        return same_inside(second, first)
    if length(first) != length(second) or (first & TAGS != second & TAGS and greater(first, second) & TAGS != POOL):
        return False
    if first & TAGS == MAP:
        for start in range(0, length(first), _MAP_STRIDE):
            found = _find(second, at(first, start))
            if found < 0 or not same(at(first, start + 1), at(second, found + 1)):
                return False
        return True
    alike = 0
    while alike < length(first) and same(at(first, alike), at(second, alike)):
        alike += 1
    return alike == length(first)


def among(value: int, items: int) -> int:
    for index in range(length(items)):
        if at(items, index) == value:
            return True
    return value >= ATOM and (value >= LIST or get(value, CONTENT) != 0) and _index(items, value, 1) >= 0


def _index(items: int, value: int, stride: int) -> int:
    for index in range(0, length(items), stride):
        if same(at(items, index), value):
            return index
    return -1


@inline
def contains(items: int, value: int) -> int:
    return among(value, items)


def chained(first: int, second: int) -> int:
    both = extended(first, length(second))
    for index in range(length(second)):
        set_at(both, length(first) + index, at(second, index))
    return tagged(both, LIST)


@inline
def short(items: int) -> int:
    assert length(items) <= limits.LIST_ITEMS
    return items


def join(first: int, second: int) -> int:
    return short(chained(first, second))


def difference(items: int, unwanted: int) -> int:
    left = LIST
    for index in range(length(items)):
        if not among(at(items, index), unwanted):
            left = appended(left, at(items, index))
    return left


def span(low: int, high: int) -> int:
    assert high - low < limits.LIST_ITEMS
    items = allocate(greater(0, high - low + 1))
    for index in range(length(items)):
        set_at(items, index, low + index)
    return items


def sliced(items: int, first: int, last: int) -> int:
    start = lesser(greater(0, first - 1), length(items))
    return part(items, start, greater(0, lesser(last, length(items)) - start))


def without_at(items: int, index: int) -> int:
    return chained(copied(part(items, 0, index), 0), part(items, index + 1, length(items) - index - 1))


def without(items: int, value: int) -> int:
    index = _index(items, value, 1)
    return items if index < 0 else without_at(items, index)


def without_each(items: int, unwanted: int) -> int:
    for index in range(length(unwanted)):
        items = without(items, at(unwanted, index))
    return items


def pair(first: int, second: int) -> int:
    return appended(appended(allocate(0), first), second)


def best_by(is_highest: int, so_far: int, key: int, value: int) -> int:
    if so_far == NONE or compare(key, at(so_far, 0)) * (1 if is_highest else -1) > 0:
        return pair(key, value)
    return so_far


def sorted_in(pairs: int, key: int, value: int) -> int:
    hole = length(pairs)
    longer = copied(pairs, 1)
    while hole and compare(at(at(pairs, hole - 1), 0), key) > 0:
        set_at(longer, hole, at(pairs, hole - 1))
        hole -= 1
    set_at(longer, hole, pair(key, value))
    return longer


def seconds(pairs: int) -> int:
    items = allocate(length(pairs))
    for index in range(length(pairs)):
        set_at(items, index, at(at(pairs, index), 1))
    return items


def ordered(cards: int, rank_offset: int) -> int:
    """Cards that are atoms have their rank at this offset."""
    deck = copied(cards, 0)
    for end in range(1, length(deck)):
        card = at(deck, end)
        hole = end
        while hole and _rank(at(deck, hole - 1), rank_offset) > _rank(card, rank_offset):
            set_at(deck, hole, at(deck, hole - 1))
            hole -= 1
        set_at(deck, hole, card)
    return deck


@inline
def _rank(card: int, rank_offset: int) -> int:
    return card if card < NONE else load(card + rank_offset)


def _find(mapping: int, key: int) -> int:
    for start in range(0, length(mapping), _MAP_STRIDE):
        if at(mapping, start) == key:
            return start
    return _index(mapping, key, _MAP_STRIDE)


def item(mapping: int, key: int) -> int:
    start = _find(mapping, key)
    assert start >= 0
    return at(mapping, start + 1)


def marks_at(mapping: int, key: int) -> int:
    return at(mapping, _find(mapping, key) + 2) if mapping & TAGS == MAP else LIST


def with_item(mapping: int, key: int, value: int) -> int:
    start = _find(mapping, key)
    changed = copied(mapping, _MAP_STRIDE * (start < 0))
    assert length(changed) <= _MAP_STRIDE * limits.LIST_ITEMS
    start = length(mapping) if start < 0 else start
    set_at(changed, start, key)
    set_at(changed, start + 1, value)
    set_at(changed, start + 2, LIST)
    return tagged(changed, MAP)


def keys(mapping: int) -> int:
    found = allocate(length(mapping) // _MAP_STRIDE)
    for index in range(length(found)):
        set_at(found, index, at(mapping, index * _MAP_STRIDE))
    return found


def row(table: int, roll: int) -> int:
    spans = get(table, ROWS)
    low = 0
    high = length(spans) // 3
    while high - low > 1:
        middle = (low + high) >> 1
        if at(spans, middle * 3) <= roll:
            low = middle
        else:
            high = middle
    assert high > 0 and at(spans, low * 3) <= roll and roll <= at(spans, low * 3 + 1)
    return at(spans, low * 3 + 2)


def cell(table: int, found: int, heading: int) -> int:
    spans = get(table, HEADINGS)
    start = 0
    while heading < at(spans, start) or heading > at(spans, start + 1):
        start += 3
        assert start < length(spans)
    return at(get(found, CELLS), at(spans, start + 2))


def text(parts: int, site: int) -> int:
    assert _letters(parts) <= limits.TEXT_LENGTH, READS_TEXT
    return tagged(pair(site, parts), TEXT)


def _letters(value: int) -> int:
    """At least as many as it has in words."""
    letters = _LONGEST_NUMBER + (get(value, LETTERS) if value & TAGS == ATOM else 0)
    for index in range(length(value) * (value >= LIST)):
        letters += _letters(at(value, index))
        if letters > limits.TEXT_LENGTH:
            break
    return letters


def first_unused(spares: int, held: int, links: int) -> int:
    reached = _characters(held, LIST)
    followed = 0
    while followed < length(reached):
        for index in range(length(links)):
            if at(at(links, index), 0) == at(reached, followed):
                reached = _characters(at(at(links, index), 1), reached)
        followed += 1
    return first_option(difference(spares, reached))


def _characters(value: int, found: int) -> int:
    if value & TAGS == ATOM and get(value, IS_CHARACTER) and not among(value, found):
        return appended(found, value)
    stride = _MAP_STRIDE if value & TAGS == MAP else 1
    for index in range(stride > 1, length(value) * (value & TAGS == LIST or stride > 1), stride):
        found = _characters(at(value, index), found)
    return found
