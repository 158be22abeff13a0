"""A table as it was found, before its rolls are settled."""

import re
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from rulecast.base import limits
from rulecast.base.names import shortened
from rulecast.base.problems import Place, RulesError
from rulecast.source.bounds import read_figure


class KeyedRow(NamedTuple):
    key: str
    cells: list[str]
    place: Place


class TableDraft(NamedTuple):
    """`die` is what its heading or its file says to roll."""

    title: str
    headings: list[str]
    rows: list[KeyedRow]
    die: str | None
    notes: list[str]
    about: str = ""
    id: str = ""  # by which other tables link to it
    is_foundry: bool = False
    fault: RulesError | None = None  # why it cannot be read, which matters only if it is wanted
    nearby: tuple[str, ...] = ()  # dice that the text around it names, which may be for something else


def weight_of(cell: str) -> Fraction | None:
    found = read_figure(re.sub(r"(?<=\d),(?=\d\d?\D*$)", ".", re.sub(r" ?(in|:) ?", "/", cell.replace("\xa0", " "))))
    return found if found is None or found >= 0 else None


def adds_up(cells: list[str]) -> bool:
    """Whether these are chances that come to the whole, give or take their rounding."""
    chances = [weight_of(cell) for cell in cells]
    slack = min(len(cells) / 200, 0.03) + 1e-9
    return None not in chances and abs(float(sum(filter(None, chances))) - 1) <= slack


def by_weights(draft: TableDraft, cells: list[str], why: str) -> TableDraft:
    """With a die, and a range of it for each row."""
    weights = []
    for cell, row in zip(cells, draft.rows, strict=True):
        if (weight := weight_of(cell)) is None:
            hint = "give a number, or a chance such as `25%`"
            raise row.place.error("import", f"`{shortened(cell)}` is not a weight", hint)
        weights.append(weight)
    total, place = sum(weights), draft.rows[0].place
    if not total or (all("%" in cell for cell in cells) and not adds_up(cells)):
        message = f"these chances add up to {float(total):.4%}".replace(".0000", "")
        raise place.error("import", message, "make them come to 100%, or write them as weights, with no `%`")
    scale = Fraction(lcm(*(weight.denominator for weight in weights)))
    if total == 1 and 100 % scale == 0 and "%" in cells[0]:
        scale = Fraction(100)
    elif scale > 1:
        scale /= gcd(*(int(weight * scale) for weight in weights))
    if total * scale > limits.SIDES:
        raise place.error("limit", f"these weights need a die past the limit of {limits.SIDES:,} sides", "round them")
    rows, top, notes = [], 0, [*draft.notes, f"rows go by {why}"]
    for weight, row in zip(weights, draft.rows, strict=True):
        if weight:
            rows.append(row._replace(key=f"{top + 1}-{(top := top + int(weight * scale))}"))
        else:
            notes.append(f"left out, as it has no chance: line {row.place.line}")
    return draft._replace(rows=rows, die=f"d({top})" if top == 66 else f"d{top}", notes=notes)
