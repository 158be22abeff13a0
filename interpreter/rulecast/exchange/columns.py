"""A spreadsheet's headings as names, and its columns as types."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from rulecast.base.names import NOTE_KEYS, fold, is_reserved
from rulecast.language.check.literals import read_number

BLANKS = frozenset({"", "-", "–", "—", "n/a"})
DICE = r"\d* ?d ?(?:\d+|%)(?: ?[-+−] ?(?:\d*d)?\d+)*"


@lru_cache(maxsize=4096)
def words_of(heading: str) -> list[str]:
    """Of `DamageDice`, `damage dice` and `damage_dice` alike."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("['’]", "", heading))
    return [word for word in re.split(r"[\s\x00-/:-@\[-`{-¿×÷−–—≤≥≠“”’]+", spaced.lower()) if word]


def name_from(heading: str, fallback: str, taken: Iterable[str] = ()) -> str:
    """A name that a formula can use."""
    name = "_".join(words_of(heading))[:60] or fallback
    if not name[0].isalpha() or is_reserved(name) or name in NOTE_KEYS | {"like"}:
        name = f"{fallback}_{name}"
    used = {fold(one) for one in taken}
    return next(one for one in (name, *(f"{name}_{n}" for n in range(2, len(used) + 3))) if fold(one) not in used)


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS


def is_figure(cell: str) -> bool:
    """A number or dice, perhaps with a unit or a remark in brackets. Two words after it make it a name."""
    starts = re.match(r"([-+−$€£]|[A-Za-z]?Cr)?\s?\d|[dD]\d+\b", cell)
    return starts is not None and not re.match(r"[^(]*? [^\W\d]+ [^\W\d]", cell)


def has_dice(cell: str) -> bool:
    return re.search(r"(?<![^\W\d])[dD][\d%]", cell) is not None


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
        return cell or None
    if is_blank(cell) or cell.lower() == "none":
        return None
    return cell.lower() if type.startswith("bool") else cell.replace("–", "-").replace("−", "-").removeprefix("+")
