"""A catalog's new entry, with a place to type in each field that entries usually have."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.values import MISSING, Map, Value

_MOST_CHOICES, _DEEPEST = 30, 4


def _escaped(text: str) -> str:
    return re.sub(r"[$}\\]", r"\\\g<0>", text)


def without_stops(snippet: str) -> str:
    """For an editor that has no snippets: each place holds what it starts with."""
    filled = re.sub(r"\$\{\d+(?::((?:\\.|[^}])*)|\|(\w+)[^}]*)\}", lambda stop: stop[1] or stop[2] or "", snippet)
    return re.sub(r"\\(.)", r"\1", filled)


def _fields(record: t.RecordType, samples: list[Map], stops: Iterator[int], depth: int) -> Iterator[str]:
    for name, field in record.fields.items():
        values = [one.values.get(name) for one in samples]
        is_usual = bool(values) and all(value != field.default for value in values)
        if field.default is MISSING or field.expected or is_usual:
            yield from _value(name, field.type, next((one for one in values if one is not None), None), stops, depth)


def _value(key: str, type: t.Type, sample: Value, stops: Iterator[int], depth: int) -> Iterator[str]:
    inner, lines = t.required(type), list[str]()
    if depth < _DEEPEST and isinstance(inner, t.RecordType) and not isinstance(inner, t.Catalog):
        lines = list(_fields(inner, [sample] if isinstance(sample, Map) else [], stops, depth + 1))
    elif depth < _DEEPEST and isinstance(inner, t.MapType):
        first = next(iter(_members(inner.key)), "key")
        name, item = next(iter(sample.values.items() if isinstance(sample, Map) else ()), (first, None))
        lines = list(_value(f"${{{next(stops)}:{_escaped(as_source(name))}}}", inner.item, item, stops, depth + 1))
    if lines:
        yield from (f"{key}:", *(f"  {line}" for line in lines))
        return
    words = [one for one in _members(inner) if re.fullmatch(r"\w+", one)]
    if 0 < len(words) <= _MOST_CHOICES:
        yield f"{key}: ${{{next(stops)}|{','.join(sorted(words, key=lambda one: one != as_source(sample)))}|}}"
        return
    is_list = isinstance(inner, t.ListType)  # its brackets stay when its items are typed over
    blank = "" if is_list else "false" if inner is t.BOOL else "text" if inner is t.TEXT else "0"
    written = blank if sample is None or inner is t.TEXT else as_source(sample, brackets=False)
    stop = f"${{{next(stops)}:{_escaped(written)}}}"
    yield f"{key}: [{stop}]" if is_list else f"{key}: {stop}"


def _members(type: t.Type) -> list[str]:
    return list(type.members) if isinstance(type, t.Choice | t.Catalog) else []


def new_entry(catalog: t.Catalog, under: Sequence[str]) -> str:
    """`under` has the keys above it that the file still lacks."""
    stops = count(2)
    whole: list[Map] = [one for one in catalog.members.values() if one.values.keys() == catalog.fields.keys()]
    lines = ["${1:name}:", *(f"  {line}" for line in _fields(catalog, whole, stops, 0))]
    for key in reversed(under):
        lines = [f"{key}:", *(f"  {line}" for line in lines)]
    return "\n".join(lines)
