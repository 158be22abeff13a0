"""Numbers as spreadsheets write them: `1,200`, `1 200`, `0,25`, `1.5e3`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from rulecast.base.names import listed, shortened
from rulecast.base.problems import Place, Problems
from rulecast.exchange.columns import is_blank
from rulecast.exchange.lists import ListColumn

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?([eE][-+]?\d\d?)?|\d{1,3}([.,' ])\d{3}(\4\d{3})*((?!\4)[.,]\d+)?)")
_BESIDE_NUMBERS = re.compile(r"\d/\d{1,2}|none", re.IGNORECASE)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or three decimals
_UNIT_BEFORE, _UNIT_AFTER = r"([^\w\s.+−-]?|[A-Za-z]{2,3}(?=\s?\d))", r"([^\W\d_]{0,12}|[^\w\s.+-])\.?"
_WITH_UNIT = re.compile(rf"{_UNIT_BEFORE}\s?([-+−]?\d(?:[\d.,'/ ]*\d)?)\s?{_UNIT_AFTER}")
_NO_UNITS = ("k", "d", "x", "dozen", "hundred", "thousand", "million")
_SAME_UNIT = {"pound": "lb", "kilo": "kg", "kilogram": "kg", "feet": "ft", "foot": "ft", "dollar": "$", "gold": "gp"}


def without_unit(column: ListColumn, problems: Problems, notes: list[str]) -> list[str]:
    """Its cells. All that have a unit must have the same."""
    cells, heading, units = list(column.cells), column.heading, dict[str, str]()
    for at, cell in enumerate(cells):
        found = _WITH_UNIT.fullmatch(_tidy(cell))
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


def _tidy(cell: str) -> str:
    """A raised digit or a fraction's sign must not run into the number before it."""
    if cell.isascii():
        return cell
    cell = re.sub("(?=[¹²³⁰-⁹])", "^", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", cell))
    return unicodedata.normalize("NFKC", cell).replace("⁄", "/").replace("−", "-").replace("–", "-").replace("’", "'")


def _is_numbers(cells: Iterable[str]) -> bool:
    return all(_NUMBER.fullmatch(_tidy(cell)) or _BESIDE_NUMBERS.fullmatch(cell) or is_blank(cell) for cell in cells)


def _decimal_mark(cell: str) -> str | None:
    """The one that this number shows its file to use."""
    marks = re.findall("[.,]", cell)
    if not marks or _EITHER.fullmatch(cell):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")


def plain_numbers(columns: list[tuple[str, list[str]]], places: Sequence[Place], notes: list[str]) -> None:
    """Rewrite, in place, each column that holds only numbers. `places` has one for each row."""
    numeric = [cells for _, cells in columns if _is_numbers(cells)]
    marks = {_decimal_mark(_tidy(cell)) for cells in numeric for cell in cells} - {None}
    for heading, cells in columns:
        odd = [at for at, cell in enumerate(cells) if not _is_numbers([cell])]
        if odd:
            if 3 * len(odd) <= sum(map(bool, cells)) and not any(re.search(r"\d[dD/]\d|\d/", cells[at]) for at in odd):
                cell, line = shortened(cells[odd[0]]), places[odd[0]].line
                notes.append(f"{heading} is text, because of {cell!r} on line {line}")
            continue
        for at, cell in enumerate(cells):
            if not _NUMBER.fullmatch(number := _tidy(cell)):
                continue
            mark = _decimal_mark(number) or (next(iter(marks)) if len(marks) == 1 else None)
            if mark is None and _EITHER.fullmatch(number):
                if marks or ";" in places[at].source.line(places[at].line):
                    hint = "write numbers with no mark between thousands, and 1.2 or 1,2 for a decimal"
                    raise places[at].error("import", f"`{cell}` could be a decimal, or thousands", hint)
                line = places[at].line
                notes.append(f"{cell} on line {line} is read with a point for decimals, and a comma for thousands")
                marks.add(mark := ".")
            digits = re.sub("[' ,]" if mark != "," else "[' .]", "", number).replace(",", ".")
            cells[at] = f"{Decimal(digits):f}" if "e" in digits.lower() else digits
