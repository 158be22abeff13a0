"""Cells as books print them: `15 (leather armor)`, `Cr40`, `1d8 bludgeoning`, `versatile (1d8)`."""

import re
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from rulecast.base.names import fold, listed
from rulecast.base.problems import Problems
from rulecast.exchange import cells
from rulecast.exchange.cell_text import DICE, ListCell, has_dice, is_blank, words_of
from rulecast.exchange.lists.listing import ListColumn
from rulecast.exchange.lists.matching import ColumnMapping, MatchedColumn, look_like_type
from rulecast.exchange.numbers import column_type, in_ascii
from rulecast.exchange.rolls import as_date, span_of
from rulecast.language.model import types as t

_WITH_REMARK = re.compile(r"([^()]*[^()\s]) ?\(([^()]*)\)")
_ROLL = re.compile(rf"({DICE}|\d+)(?: ?\(([^()+−-][^()]*)\))?(?: ([^\W\d_]{{3,}})(?: damage)?)?", re.IGNORECASE)
_UNIT_BEFORE, _UNIT_AFTER = r"([^\w\s.+−-]?|[A-Za-z]{2,3}(?=\s?\d))", r"([^\W\d_]{0,12}|[^\w\s.+-])\.?"
_WITH_UNIT = re.compile(rf"{_UNIT_BEFORE}\s?([-+−]?\d(?:[\d.,'/ ]*\d)?)\s?{_UNIT_AFTER}")
_NO_UNITS = ("k", "d", "x", "dozen", "hundred", "thousand", "million")
_SAME_UNIT = {"pound": "lb", "kilo": "kg", "kilogram": "kg", "feet": "ft", "foot": "ft", "dollar": "$", "gold": "gp"}


class _Aside(NamedTuple):
    """Words that stood beside a value."""

    row: int
    value: str
    words: str


def _split(text: str, type: t.Type, names: Collection[str]) -> list[str]:
    """The value, and then the words beside it. After dice, one of the game's `names` is no such word."""
    inner = t.innermost(type)
    if t.is_rule(type, "formula") and (found := _ROLL.fullmatch(text)):
        parts = list(filter(None, found.groups()))
        if found[1].isdigit() and has_dice(found[2] or ""):
            del parts[0]  # the average
        if parts[0].isdigit() and isinstance(inner, t.RuleType) and inner.returns is t.POOL:
            parts[0] += "d1"  # a flat amount, where only dice will do
        return [text] if any(fold(part) in names for part in parts) else parts
    is_word = isinstance(inner, t.Choice | t.Catalog) and not inner.members.declared(text)
    found = _WITH_REMARK.fullmatch(text) if is_word or t.required(type) in (t.INT, t.NUMBER) else None
    return list(found.groups()) if found else [text]


def _take_asides(column: ListColumn, type: t.Type, names: Collection[str] = ()) -> list[_Aside]:
    """Leaves only the values in the column."""
    asides = []
    for row, cell in enumerate(column.cells):
        value = cells.from_cell(cell, type) if cell and isinstance(t.required(type), t.ListType) else cell
        items = [_split(str(item), type, names) for item in (value if isinstance(value, list) else [value])]
        asides += [_Aside(row, first, words) for first, *rest in items for words in rest]
        if (firsts := [item[0] for item in items]) != value and firsts != [value]:
            column.cells[row] = ListCell(firsts) if isinstance(value, list) else firsts[0]
    return asides


def _field_for(record: t.RecordType, aside: _Aside, kinds: Collection[str]) -> str | None:
    """`versatile (1d8)` is for `versatile_dice`. A word after dice is for the choice that has any of the `kinds`."""
    for name, field in record.fields.items():
        choice = t.required(field.type)
        if isinstance(choice, t.Choice) and aside.words in kinds and any(map(choice.members.declared, kinds)):
            return name
        if set(words_of(aside.value)) < set(words_of(name)) and look_like_type([aside.words], field.type):
            return name
    return None


def read_as_printed(fit: ColumnMapping, names: set[str]) -> None:
    """Words beside a value go to the field that they are for, if there is one, and units are taken off."""
    record, filled, notes = fit.record, fit.filled, fit.listing.notes
    for column, type in list(filled.values()):
        asides, left_off = _take_asides(column, type, names), []
        kinds = {one.words for one in asides if one.words.isalpha() and t.is_rule(type, "formula")}
        for aside in asides:
            if (name := _field_for(record, aside, kinds)) and (name,) not in filled:
                filled[name,] = MatchedColumn(
                    ListColumn(column.heading, column.at, column.lines), record.fields[name].type
                )
                filled[name,].column.cells = [""] * len(column.cells)
            others = filled[name,].column.cells if name else None
            if others and (is_blank(others[aside.row]) or fold(others[aside.row]) == fold(aside.words)):
                others[aside.row] = aside.words
            else:
                left_off.append(aside.words)
        notes += _left_off(column, left_off)
    problems = Problems()
    for column, type in filled.values():
        if t.is_numeric(t.required(type)) or t.is_rule(type, "formula"):
            _refuse_false_sums(column, type, problems)
        if t.required(type) in (t.INT, t.NUMBER):
            column.cells = _without_unit(column, problems, notes)
    problems.raise_errors()


def _left_off(column: ListColumn, words: list[str]) -> list[str]:
    return [f"left off {column.heading}: {listed(dict.fromkeys(words))}"] if words else []


def _refuse_false_sums(column: ListColumn, type: t.Type, problems: Problems) -> None:
    """A date, a range such as `2-8` and a choice such as `1d6/1d8` would each be worked out."""
    for cell, line in zip(column.cells, column.lines, strict=True):
        span = span_of(cell) if t.is_rule(type, "formula") and re.fullmatch(r"\d+ ?[-‐‑‒–—−] ?\d+", cell) else None
        if date := as_date(cell):
            problems.error(line.place(column.at), "date-range", date.message, date.hint)
        elif span and span.low < span.high:
            low, high = int(span.low), int(span.high)
            dice = f"{low}d{high // low}" if low and high % low == 0 else f"1d{high - low + 1}{low - 1:+}"
            message = f"`{cell}` is a range, but as a formula it is {low - high}"
            problems.error(line.place(column.at), "import", message, f"write the dice that are meant, such as `{dice}`")
        elif re.fullmatch(rf"{DICE} ?/ ?{DICE}", cell, re.IGNORECASE):
            hint = "give each a column of its own; if it is a division, put the second in brackets"
            problems.error(line.place(column.at), "import", f"`{cell}` is two rolls, but as a formula it divides", hint)


def _without_unit(column: ListColumn, problems: Problems, notes: list[str]) -> list[str]:
    """Its cells. All that have a unit must have the same."""
    cells, heading, units = list(column.cells), column.heading, dict[str, str]()
    for at, cell in enumerate(cells):
        found = _WITH_UNIT.fullmatch(in_ascii(cell))
        if not found or found[3] == "M" or (unit := (found[1] + found[3]).lower().removesuffix("s")) in _NO_UNITS:
            continue
        if unit := _SAME_UNIT.get(unit, unit):
            units.setdefault(unit, cell)
        if unit and unit != (first := next(iter(units))):
            hint = f"give all in one unit, or leave it out with --skip {heading!r}"
            message = f"`{heading}` mixes units: {listed([units[first], cell])}"
            problems.error(column.lines[at].place(column.at), "import", message, hint)
        mixed = re.fullmatch(r"(\d{1,9}) (\d{1,9}/[1-9]\d{0,9})", found[2])
        cells[at] = str(int(mixed[1]) + Fraction(mixed[2])) if mixed else found[2]
    notes += [f"{heading} is in {unit}, which is left off" for unit in units]
    return cells


def as_figures(column: ListColumn, notes: list[str]) -> None:
    """Rules work with a character's fields, so one that is numbers throughout, but for remarks and a unit, is those."""
    trial, problems, trial_notes = ListColumn(column.heading, column.at, column.lines), Problems(), list[str]()
    remarks = [aside.words for aside in _take_asides(trial, t.NUMBER)]
    figures = _without_unit(trial, problems, trial_notes)
    if not problems.errors and column_type([one.replace(",", "") for one in figures]).startswith(("int", "number")):
        column.cells = figures
        notes += trial_notes + _left_off(column, remarks)
