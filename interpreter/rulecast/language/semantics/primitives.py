"""The pure operations of the lowered program, each with the function that says what it means."""

import operator
from collections.abc import Callable
from enum import Enum, unique
from fractions import Fraction
from typing import Any

from rulecast.language.model.operations import ROUNDINGS
from rulecast.language.model.values import equal
from rulecast.language.semantics import operators as ops, pools
from rulecast.language.semantics.dice import Hand, make_dice, one_card


@unique
class Primitive(Enum):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    __hash__ = object.__hash__  # Enum's own is slow

    ADD = (operator.add,)
    SUBTRACT = (operator.sub,)
    MULTIPLY = (operator.mul,)
    FLOOR_DIVIDE = (operator.floordiv,)
    MODULO = (operator.mod,)
    EQUAL = (operator.eq,)
    UNEQUAL = (operator.ne,)
    BELOW = (operator.lt,)
    AT_MOST = (operator.le,)
    ABOVE = (operator.gt,)
    AT_LEAST = (operator.ge,)
    NOT = (operator.not_,)
    AND = (operator.and_,)
    OR = (operator.or_,)
    CONTAINS = (operator.contains,)
    AT = (operator.getitem,)
    ABS = (abs,)
    MIN = (min,)
    MAX = (max,)
    LENGTH = (len,)
    SAME = (equal,)
    MAKE_DICE = (make_dice,)
    CHECKED_ADD = (lambda a, b, site: ops.sized(a + b, site),)
    CHECKED_SUBTRACT = (lambda a, b, site: ops.sized(a - b, site),)
    CHECKED_MULTIPLY = (lambda a, b, site: ops.sized(a * b, site),)
    CHECKED_DIVIDE = (lambda a, b, site: ops.sized(Fraction(a) / ops.divisor(b, site), site),)
    CHECKED_REMAINDER = (lambda a, b, site: ops.sized(a % ops.divisor(b, site), site),)
    SIZED = (ops.sized,)
    RATIO = (ops.ratio,)
    MARKS_IF_FRACTION = (lambda number, marks: marks if number.denominator != 1 else (),)
    PRESENT = (ops.present,)
    WAS_SET = (ops.was_set,)
    WITHIN = (ops.within,)
    HELD = (ops.held,)
    MEMBER = (lambda record, name: record.values[name],)
    FACT = (lambda facts, subject, fact: facts.read(subject, fact),)
    WITH_FACT = (lambda facts, who, fact, value: facts.with_values({(who, fact.about): value}),)
    MARKS_AT = (lambda holder, key: holder.marks.get(key, ()),)
    COLUMN = (ops.column,)
    ITEM = (ops.item,)
    WITH_ITEM = (ops.with_item,)
    WITH_ITEM_SORTED = (ops.with_item_sorted,)
    AMONG = (lambda item, items: any(equal(item, one) for one in items),)
    DIFFERENCE = (ops.difference,)
    DIFFERENCE_OF_MAPS = (lambda items, unwanted: tuple(a for a in items if not any(equal(a, b) for b in unwanted)),)
    KEYS = (lambda mapping: tuple(mapping.values),)
    LISTING = (lambda *items: items,)
    JOIN = (ops.join,)
    BEST = (lambda is_highest, so_far, value: value if so_far is None else (max if is_highest else min)(so_far, value),)
    NOT_EMPTY = (lambda items, site: ops.of_something(items or None, site),)
    OF_SOMETHING = (ops.of_something,)
    TEXT = (ops.text,)
    ROW = (ops.row,)
    ROW_MARKS = (lambda row: row.marks,)
    CELL = (ops.cell,)
    CELL_MARKS = (lambda cell: cell.notes.marks,)
    FIRST_UNUSED = (ops.first_unused,)
    POSITION = (ops.position,)
    TOTAL = (sum,)
    TOTAL_IS = (lambda dice, comparison, number: ops.COMPARISONS[comparison](sum(dice), number),)
    COUNT = (ops.count,)
    POOL_SIZE = (lambda dice: len(dice),)  # with `len` itself, it would be another name for LENGTH
    HIGHEST = (lambda dice, how_many: sum(sorted(dice, reverse=True)[:how_many]),)
    LOWEST = (lambda dice, how_many: sum(sorted(dice)[:how_many]),)
    POOL = (pools.joined,)
    DIE_TEST = (pools.die_test,)
    SCORE = (pools.score,)
    BEST_SCORE = (pools.best_score,)
    PAIRED = (pools.paired,)
    NTH = (lambda dice, offset: sorted(dice, reverse=True)[offset],)
    SETS = (pools.sets,)
    EACH_DIE = (pools.each_die,)
    KEEP = (pools.keep,)
    WITHOUT_HIGHEST = (pools.without_highest,)
    TO_REROLL = (pools.to_reroll,)
    REROLLED = (pools.rerolled,)
    KINDS = (pools.kinds,)
    OF_KNOWN_KINDS = (pools.of_known_kinds,)
    OF_NUMBERS = (pools.of_numbers,)
    REMEMBERED = (lambda dice: dice._replace(remembered=True),)
    ONE_CARD = (one_card,)
    HAND = (Hand,)
    ENOUGH_CARDS = (ops.enough_cards,)
    ORDERED = (lambda cards, deck: deck.ordered(cards),)
    SPAN = (ops.span,)
    SLICE = (lambda items, first, last: items[max(0, first - 1) : max(0, last)],)
    OFFSET = (ops.offset,)
    WITHOUT = (ops.without,)
    WITHOUT_EACH = (lambda items, unwanted: ops.without(items, *unwanted),)
    WITHOUT_AT = (lambda items, offset: items[:offset] + items[offset + 1 :],)
    FIRST_OPTION = (ops.first_option,)
    AN_OPTION = (ops.an_option,)
    CHOICE_IN_WORDS = (ops.choice_in_words,)
    BEST_BY = (ops.best_by,)
    SORTED_IN = (ops.sorted_in,)
    SECONDS = (lambda pairs: tuple([item for _, item in pairs]),)
    CALL = (lambda function, *arguments: function(*arguments),)  # for what exact odds work out for themselves
    FEW_ENOUGH = (ops.few_enough,)
    NOT_NEGATIVE = (ops.not_negative,)
    PUT_AWAY = (pools.put_away,)
    FACES = (lambda dice: tuple(sorted(dice, reverse=True)),)
    DOWN = (ROUNDINGS["down"],)
    UP = (ROUNDINGS["up"],)
    NEAREST = (ROUNDINGS["nearest"],)


P = Primitive
# What exact odds can work out of a pool without listing every roll.
LOOKS = frozenset(
    {P.TOTAL, P.TOTAL_IS, P.COUNT, P.POOL_SIZE, P.HIGHEST, P.LOWEST, P.SCORE, P.BEST_SCORE, P.NTH, P.SETS}
)
LOOKS |= {P.KINDS, P.TO_REROLL, P.PAIRED}
