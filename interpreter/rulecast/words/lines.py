"""The lines of a trace."""

from collections.abc import Container
from fractions import Fraction
from typing import Literal, NamedTuple

from rulecast.base.names import fold, shortened, titled
from rulecast.base.problems import Place
from rulecast.language.model.printers import in_words, nested
from rulecast.language.model.program import FormulaRule
from rulecast.language.model.values import Record, RolledPool, Value

_LONGEST_VALUE = 200


class Line(NamedTuple):
    """One line of a trace. A `detail` is bookkeeping, shown only when asked for."""

    kind: Literal["action", "formula", "table", "say", "note", "house rule"]
    label: str
    text: str
    value: str = ""
    depth: int = 0
    origin: str = ""  # the house rule that it came from, as file:line
    detail: bool = False

    def __str__(self) -> str:
        parts = (self.label, self.text, self.value, self.origin and f"({self.origin})")
        return "  " * self.depth + "  ".join(filter(None, parts))


class Trace(tuple[Line, ...]):
    """The lines of one action, and the words that sum it up."""

    results: str = ""
    changes: tuple[str, ...] = ()  # a line for each character
    brief: str = ""

    def __str__(self) -> str:
        return "\n".join(str(line) for line in self if not line.detail)


def origin_of(place: Place) -> str:
    return f"{place.source.name}:{place.line}" if place.source.is_house_rule else ""


def is_number(value: Value) -> bool:
    return isinstance(value, int | Fraction) and not isinstance(value, bool)


def briefly(value: Value) -> str:
    words = in_words(value[: _LONGEST_VALUE // 2] if type(value) is tuple else value)
    return words if len(words) <= _LONGEST_VALUE else shortened(words, _LONGEST_VALUE)


def outcome(value: Value) -> str:
    """A pool has no one result: its dice are shown, and what is made of them comes later."""
    if isinstance(value, bool):
        return in_words(value)
    return "" if isinstance(value, list | RolledPool) else f"= {briefly(value)}"


def named(name: str, value: Value) -> str:
    """A value in a list of them: `hit`, `damage 8`, `hold: head lock`."""
    if isinstance(value, bool):
        return name if value else f"{name}: no"
    return f"{name} {in_words(value)}" if is_number(value) else f"{name}: {nested(value)}"


def describe_cell(cell: Record, only: Container[str] = ()) -> str:
    """A row in words. A first column of words speaks for itself, and what is empty is left out."""
    lead, parts = "", []
    for at, (name, value) in enumerate(cell.values.items()):
        if at == 0 and not isinstance(value, int | Fraction):
            lead = in_words(value)
        elif (at == 0 or value) and (not only or (fold(name) in only and not isinstance(value, FormulaRule))):
            parts.append(named(cell.type.fields[name].label, value))
    rest = ", ".join(part for part in parts if not (only and part.endswith(f": {lead}")))
    return ("; " if "," in lead else ", ").join(filter(None, [lead, rest]))


def count_in_words(who: str, count: Value) -> str:
    """Of initiative. A copy's number is kept apart from it: `Orc 2 at 14`."""
    name, parts = titled(who), count if isinstance(count, list | tuple) else [count]
    return f"{name}{' at' if name.split()[-1].isdigit() else ''} {'/'.join(map(in_words, parts))}"
