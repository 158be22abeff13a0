"""What the operators mean that take more than a line to say.

One that can fail takes its Site last.
"""

import operator
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any, NamedTuple

from rulecast.base import limits
from rulecast.base.graphs import closure
from rulecast.base.names import listed, shortened
from rulecast.base.problems import Place, ProblemCode, RulesError
from rulecast.language.check.literals import range_hint
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data, as_source, in_words
from rulecast.language.model.program import Field, Row, Table
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import MISSING, CharacterId, Entry, Map, Record, Value, Word, characters_in, equal

_ARTICLE = re.compile(r"(?<![\w'])[aA] $")
_VOWEL = re.compile(r"(?!uni|us[eu]|eu|one\b)[aeiou]", re.IGNORECASE)
WRITTEN_OUT = 50  # a loop over a fixed list of up to this many items is no loop at all
Number = int | Fraction
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Site(NamedTuple):
    """A part of a formula."""

    code: Code
    expr: Expr

    @property
    def text(self) -> str:
        return shortened(self.code.text[self.expr.start : self.expr.end])

    def error(self, code: ProblemCode, message: str, hint: str) -> RulesError:
        return self.code.place(self.expr).error(code, message, hint)


def too_many_steps(place: Place) -> None:
    message = f"this action is past the limit of {limits.STEPS:,} steps, counting loops and dice"
    raise place.error("limit", message, "loop fewer times, or roll fewer dice")


def sized(number: Number, site: Site) -> Number:
    if abs(number) >= limits.NUMBER or number.denominator >= limits.NUMBER:
        message = f"`{site.text}` is past the limit of {limits.NUMBER_DIGITS} digits"
        raise site.error("limit", message, "keep it smaller with `min`, or round it")
    return number.numerator if number.denominator == 1 else number


def ratio(numerator: int, denominator: int) -> Number:
    return Fraction(numerator, denominator) if numerator % denominator else numerator // denominator


def divisor(number: Number, site: Site) -> Number:
    if not number:
        raise site.error("division-by-zero", f"`{site.text}` divides by zero", "guard it: `a / b if b != 0 else 0`")
    return number


def present(value: Value, site: Site) -> Value:
    if value is None:
        hint = f"test `{site.text} != none` first, or give it a value"
        raise site.error("none-value", f"`{site.text or 'the character'}` is none here, so it cannot be used", hint)
    return value


def was_set(value: Value, field: Field) -> Value:
    if value is MISSING:
        raise field.place.error("missing", f"the result `{field.name}` was not set this time", "give it a default")
    return value


def within(value: Value, field: Field, site: Site) -> Value:
    if value is not None and (
        (field.low is not None and value < field.low) or (field.high is not None and value > field.high)
    ):
        raise site.error("out-of-range", f"`{field.name}` cannot be {value}", range_hint(field.low, field.high))
    return value


def held(value: Value, low: Value, high: Value) -> Value:
    """Within bounds, any of which may be none."""
    if value is not None and high is not None:
        value = min(value, high)
    return value if value is None or low is None else max(value, low)


def column(row: Record, wanted: Field, site: Site) -> str:
    """What a row of a table that is only known in play calls a column."""
    field = row.type.fields.find(wanted.name)
    if field is None or not t.fits(field.type, wanted.type):
        message = f"a {row.type} has no `{wanted.name}` that is {t.described(wanted.type)}"
        raise site.error("type", message, "give every table that can be here that column")
    return field.name


def item(mapping: Map, key: Value, site: Site) -> Value:
    if key not in mapping.values:
        hint = f"it has {in_words(tuple(mapping.values))}; test with `in` first"
        raise site.error("none-value", f"`{site.text}` has nothing under `{in_words(key)}`", hint)
    return mapping.values[key]


def with_item(mapping: Map, key: Value, value: Value, site: Site) -> Map:
    _short(values := {**mapping.values, key: value}, site)
    return Map(values, {name: marks for name, marks in mapping.marks.items() if name != key})


def with_item_sorted(mapping: Map, key: Value, value: Value, site: Site) -> Map:
    """For odds in which nothing looks at the order of keys, so that it holds no outcomes apart."""
    changed = with_item(mapping, key, value, site)
    if key in mapping.values:
        return changed
    return Map(dict(sorted(changed.values.items(), key=lambda item: str(as_data(item[0])))), dict(changed.marks))


def join(first: tuple[Value, ...], second: tuple[Value, ...], site: Site) -> tuple[Value, ...]:
    _short(first + second, site)
    return first + second


def _short(items: Any, site: Site) -> None:
    if len(items) > limits.LIST_ITEMS:
        raise site.error("limit", f"`{site.text}` is past the limit of {limits.LIST_ITEMS:,} items", "keep it shorter")


def difference(first: tuple[Value, ...], second: tuple[Value, ...]) -> tuple[Value, ...]:
    unwanted = set(second)
    return tuple(one for one in first if one not in unwanted)


def span(low: int, high: int, site: Site) -> tuple[int, ...]:
    _short(range(min(high - low + 1, limits.LIST_ITEMS + 1)), site)
    return tuple(range(low, high + 1))


def offset(size: int, position: int, site: Site) -> int:
    if not 1 <= position <= size:
        message = f"`{site.text}` asks for item {position} of {size}"
        raise site.error("out-of-range", message, "positions count from 1; test `size(...)` first")
    return position - 1


def without(items: tuple[Value, ...], *unwanted: Value) -> tuple[Value, ...]:
    """Less one copy of each."""
    for one in unwanted:
        at = next((at for at, item in enumerate(items) if item is one or equal(item, one)), len(items))
        items = items[:at] + items[at + 1 :]
    return items


def enough_cards(size: int, wanted: int, site: Site) -> int:
    if not 0 <= wanted <= size:
        message = f"`{site.text}` has {size} card{'' if size == 1 else 's'}, so {wanted} cannot be drawn"
        raise site.error("out-of-range", message, "test its `size` first, and `set` it whole again when it runs low")
    return wanted


def best_by(is_highest: bool, so_far: tuple[Value, Value] | None, key: Value, item: Value) -> tuple[Value, Value]:
    return (key, item) if so_far is None or (key > so_far[0] if is_highest else key < so_far[0]) else so_far


def sorted_in(pairs: tuple[tuple[Value, Value], ...], key: Value, item: Value) -> tuple[tuple[Value, Value], ...]:
    at = bisect_right(pairs, key, key=operator.itemgetter(0))
    return (*pairs[:at], (key, item), *pairs[at:])


def of_something(value: Value, site: Site) -> Value:
    if value is None:
        raise site.error("none-value", f"`{site.text}` has nothing to choose from", "test `size(...) > 0` first")
    return value


def text(parts: tuple[Value, ...], site: Site) -> str:
    words = list(map(in_words, parts))
    for at, part in enumerate(parts):
        if at and isinstance(part, Word | Entry) and _ARTICLE.search(words[at - 1][-3:]) and _VOWEL.match(words[at]):
            words[at - 1] = words[at - 1][:-1] + "n "
    whole = "".join(words)
    if len(whole) > limits.TEXT_LENGTH:
        raise site.error("limit", f"this text is past the limit of {limits.TEXT_LENGTH:,} characters", "cut it")
    return whole


def row(table: Table, roll: int, site: Site) -> Row:
    found = table.row_for(roll)
    if found is None:
        low, high = table.ends
        spans = sorted(span for one in table.rows for span in one.spans)
        end = f"last row as `{spans[-1].low}+`" if roll > high else f"first row as `{spans[0].high} or less`"
        fix = f"add a row for {roll}" if low < roll < high else f"write its {end}"
        hint = f"in {table.place.source.name}:{table.place.line}, {fix}"
        raise site.error("no-row", f"the table `{table.name}` has no row for {roll}", hint)
    return found


def cell(table: Table, found: Row, heading: Value, site: Site) -> Record:
    if table.across is None and heading is None:
        return found.cells[0]
    if isinstance(table.across, t.Choice) and heading in table.across.members:
        return found.cells[list(table.across.members).index(heading)]
    if isinstance(table.across, tuple) and isinstance(heading, int):
        for spans, record in zip(table.across, found.cells, strict=True):
            if any(span.low <= heading <= span.high for span in spans):
                return record
    hint = f"add it to `across` in {table.place.source.name}:{table.place.line}, or open an end, as in `20+`"
    raise site.error("no-row", f"the table `{table.name}` has no heading for {in_words(heading)}", hint)


def first_unused(
    spares: tuple[CharacterId, ...], place: Place, held: Value, links: tuple[tuple[CharacterId, Value], ...]
) -> CharacterId:
    """The first spare character whom nothing leads to. `links` holds the spares' own fields."""
    reached = closure(characters_in(held), lambda who: characters_in(tuple(one for at, one in links if at == who)))
    if (free := next((who for who in spares if who not in reached), None)) is None:
        message = f"this is past the limit of {limits.SPARES} kept characters that come from one default"
        raise place.error("limit", message, "give the characters as inputs")
    return free


def position(positions: dict[Value, int], value: Value, site: Site) -> int:
    if value not in positions:
        raise site.error(
            "type", f"`{site.text}` is `{in_words(value)}`, which cannot be used here", "give it as an input"
        )
    return positions[value]


def count(dice: Sequence[int], *tests: tuple[int, str, Number]) -> int:
    """Each test has a weight, so that successes less ones is one look at the pool."""
    points = 0
    for weight, comparison, number in tests:
        points += weight * sum(map(COMPARISONS[comparison], dice, repeat(number)))
    return points


def few_enough(size: int, site: Site) -> None:
    if size > limits.DICE:
        raise site.error("limit", f"`{site.text}` is past the limit of {limits.DICE:,} dice", "roll fewer")


def not_negative(number: int, site: Site) -> int:
    if number < 0:
        raise site.error("bad-dice", f"`{site.text}` asks for {number} dice", "keep it at 0 or more with `max(0, ...)`")
    return number


def first_option(options: tuple[Value, ...], site: Site) -> Value:
    if not options:
        hint = "put the step under an `if` that there is an option, or add one that is always there"
        raise site.error("bad-value", f"there is nothing to choose from: `{site.text}` is empty", hint)
    return options[0]


def an_option(value: Value, options: tuple[Value, ...], site: Site) -> None:
    if value in options or any(equal(value, option) for option in options):
        return
    message = f"`usually` gives `{as_source(value)}`, which is not among the options"
    raise site.error("bad-value", message, f"make it give one of {listed(map(as_source, options))}")


def choice_in_words(label: str, chooser: CharacterId | None, value: Value) -> str:
    return (
        f"{in_words(chooser)} chooses {label}: {in_words(value)}." if chooser else f"Chosen {label}: {in_words(value)}."
    )
