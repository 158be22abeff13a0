"""The three printers of values: as a player reads them, as a program receives them, and as a designer types them."""

from fractions import Fraction
from typing import Any

from rulecast.base import limits
from rulecast.base.names import spoken, titled
from rulecast.language.model.program import ActionRule, FormulaRule, Table
from rulecast.language.model.values import (
    MISSING,
    BorneEffect,
    CharacterId,
    Entry,
    Map,
    Pool,
    Record,
    RolledPool,
    Value,
    Word,
)
from rulecast.source.nodes import NONE_WORDS, Quoted


class FrozenDict(dict[Any, Any]):
    """A record or a map that can be an outcome in odds."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def in_words(value: Value) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case CharacterId():
            return titled(value)
        case Word():
            return spoken(value)
        case Entry() | ActionRule() | Table():
            return spoken(value.name)
        case FormulaRule():
            return value.text
        case Fraction():
            decimal = f"{float(value):g}" if abs(value) < 10**6 else ""
            return decimal if decimal and Fraction(decimal) == value else str(value)
        case Map():
            labels = {name: one.label for name, one in value.type.fields.items()} if isinstance(value, Record) else {}
            keys = (f"{key}:" if type(key) is int else labels.get(key) or in_words(key) for key in value.values)
            return ", ".join(map("{} {}".format, keys, map(nested, value.values.values()))) or "none"
        case dict():
            return f"({in_words(Map(value))})"
        case RolledPool() if value.has_symbols:
            return f"[{', '.join(map(face_in_words, value.faces))}]"
        case Pool() | list():
            return f"[{', '.join(map(str, value))}]"
        case tuple():
            return ", ".join(map(nested, value)) or "none"
    return str(value)


def face_in_words(face: int | tuple[str, ...]) -> str:
    return str(face) if isinstance(face, int) else "+".join(map(spoken, face)) or "blank"


def possessive(who: CharacterId) -> str:
    return in_words(who) + ("'" if who.endswith("s") else "'s")


def _has_commas(value: Value) -> bool:
    if type(value) is str:
        return "," in value
    return (type(value) is tuple and len(value) > 1) or (isinstance(value, Map) and not isinstance(value, Entry))


def nested(value: Value) -> str:
    return f"({in_words(value)})" if _has_commas(value) else in_words(value)


def as_data(value: Value) -> Any:
    """Only Python's own types: None, bool, int, Fraction, str, tuple and dict."""
    match value:
        case int() | None:
            return value
        case Fraction():
            return value.numerator if value.denominator == 1 else value
        case str():
            return str(value)
        case Entry() | ActionRule() | Table():
            return value.name
        case FormulaRule():
            return value.text
        case Map():
            return FrozenDict({as_data(key): as_data(item) for key, item in value.values.items()})
        case RolledPool() if value.has_symbols:
            return tuple(sorted(value.faces, key=lambda face: (face,) if isinstance(face, int) else (0, *face)))
    return tuple(map(as_data, value))


def source_parts(value: Value) -> Any:
    """Lists, dicts and text that give the value back when they are written to a file and read by its type."""
    match value:
        case None | bool():
            return str(value).lower()
        case int() if abs(value) >= limits.NUMBER:
            return "9" * (limits.NUMBER_DIGITS + 1)  # Python refuses to print a long enough number
        case BorneEffect() if value.lasts is not None or value.giver:
            parts = {"effect": value, "lasts": value.lasts, "giver": value.giver}
            return {key: str(part) for key, part in parts.items() if part is not None}
        case Entry() | ActionRule() | Table() | FormulaRule():
            return as_data(value)
        case Map() | dict():
            pairs = value.values if isinstance(value, Map) else value
            return {source_parts(key): source_parts(item) for key, item in pairs.items()}
        case RolledPool() if value.has_symbols:
            return source_parts(as_data(value))
        case tuple() | list():
            return list(map(source_parts, value))
    return Quoted(value) if type(value) is str and value.lower() in NONE_WORDS else str(value)


def as_source(value: Value, *, brackets: bool = True) -> str:
    """On one line, as the command line and YAML take it. A list given alone needs no `brackets`."""
    if value is MISSING or isinstance(value, Fraction):
        return "" if value is MISSING else in_words(value)
    if isinstance(value, Map | dict) and not isinstance(value, Entry):
        pairs = (value.values if isinstance(value, Map) else value).items()
        return "{" + ", ".join(f"{as_source(key)}: {as_source(item)}" for key, item in pairs) + "}"
    if isinstance(value, tuple | list):
        value = as_data(value) if isinstance(value, RolledPool) else value
        return ("[{}]" if brackets else "{}").format(", ".join(map(as_source, value)))
    return str(source_parts(value))
