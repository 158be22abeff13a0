"""The type of a column, and its numbers as spreadsheets write them: `1,200`, `1 200`, `0,25`, `1.5e3`."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from rulecast.base.names import shortened
from rulecast.base.problems import Place
from rulecast.exchange.cell_text import DICE, LinkedCell, is_blank
from rulecast.language.check.literals import read_number

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?([eE][-+]?\d\d?)?|\d{1,3}([.,' ])\d{3}(\4\d{3})*((?!\4)[.,]\d+)?)")
_BESIDE_NUMBERS = re.compile(r"\d/\d{1,2}|none", re.IGNORECASE)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand and more, or three decimals


def in_ascii(cell: str) -> str:
    """A raised digit or a fraction's sign must not run into the number before it."""
    if cell.isascii():
        return cell
    cell = re.sub("(?=[¹²³⁰-⁹])", "^", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", cell))
    return unicodedata.normalize("NFKC", cell).replace("⁄", "/").replace("−", "-").replace("–", "-").replace("’", "'")


def _is_number(cell: str) -> bool:
    is_plain = _NUMBER.fullmatch(in_ascii(cell)) or _BESIDE_NUMBERS.fullmatch(cell) or is_blank(cell)
    return bool(is_plain) and not isinstance(cell, LinkedCell)


def _decimal_mark(cell: str) -> str | None:
    """The one that this number shows its file to use."""
    marks = re.findall("[.,]", cell)
    if not marks or _EITHER.fullmatch(cell):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else ".,".replace(marks[-1], "")


def plain_numbers(columns: list[tuple[str, list[str]]], places: Sequence[Place], notes: list[str]) -> None:
    """Rewrite, in place, each column that holds only numbers. `places` has one for each row."""
    numeric = []
    for heading, cells in columns:
        odd = [at for at, cell in enumerate(cells) if not _is_number(cell)]
        if not odd:
            numeric.append(cells)
        elif 3 * len(odd) <= sum(map(bool, cells)) and not any(re.search(r"\d[dD/]\d|\d/", cells[at]) for at in odd):
            notes.append(f"{heading} is text, because of {shortened(cells[odd[0]])!r} on line {places[odd[0]].line}")
    marks = {_decimal_mark(in_ascii(cell)) for cells in numeric for cell in cells} - {None}
    for cells in numeric:
        for at, cell in enumerate(cells):
            if not _NUMBER.fullmatch(number := in_ascii(cell)):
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


def _number(cell: str) -> int | Fraction | None:
    """Not a code such as `007`, nor a pair such as `20/60`."""
    is_pair = "/" in cell and not re.fullmatch(r"1/[2348]|2/3|3/4", cell)
    return None if is_pair or re.match(r"0\d", cell) else read_number(cell)


def column_type(cells: Sequence[str], *, formulas: bool = False) -> str:
    """The narrowest type that holds them all. Where it is not text, a dash counts as blank."""
    filled = [cell for cell in cells if not is_blank(cell) and cell.lower() != "none"]
    numbers = [_number(cell) for cell in filled]
    if filled and None not in numbers:
        type = "int" if all(isinstance(number, int) for number in numbers) else "number"
    elif filled and all(cell.lower() in ("true", "false") for cell in filled):
        type = "bool"
    elif filled and formulas and all(re.fullmatch(rf"(?i){DICE}|\d+", cell) for cell in filled):
        type = "formula"
    else:
        return "text or none" if "" in cells else "text"
    return type if len(filled) == len(cells) else f"{type} or none"


def tidied(cell: str, type: str) -> str | None:
    """A cell as it is written in YAML; None for a blank one."""
    if type.startswith("text"):
        return str(cell) or None
    if is_blank(cell) or cell.lower() == "none":
        return None
    return cell.lower() if type.startswith("bool") else cell.replace("–", "-").replace("−", "-").removeprefix("+")
