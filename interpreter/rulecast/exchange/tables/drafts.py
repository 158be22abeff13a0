"""A table as it was found, before its rolls are settled."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from rulecast.base import limits
from rulecast.base.names import shortened
from rulecast.base.problems import Place, RulesError
from rulecast.exchange.cell_text import TableLink
from rulecast.source.bounds import read_figure


class KeyedRow(NamedTuple):
    key: str
    cells: list[str]
    place: Place


@dataclass(eq=False)
class TableDraft:
    title: str
    id: str  # by which other tables link to it
    headings: list[str] = field(default_factory=list)
    rows: list[KeyedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    die: str | None = None  # what its heading or its file says to roll
    nearby: tuple[str, ...] = ()  # dice that the text around it names, which may be for something else
    links: "dict[TableLink, TableDraft | None]" = field(default_factory=dict)  # to the others of its import
    about: str = ""
    is_foundry: bool = False
    fault: RulesError | None = None  # why it cannot be read, which matters only if it is wanted


def flat_die(sides: int) -> str:
    return "d(66)" if sides == 66 else f"d{sides}"


def weight_of(cell: str) -> Fraction | None:
    found = read_figure(re.sub(r"(?<=\d),(?=\d\d?\D*$)", ".", re.sub(r" ?(in|:) ?", "/", cell.replace("\xa0", " "))))
    return found if found is None or found >= 0 else None


def adds_up(cells: list[str]) -> bool:
    """Whether these are chances that come to the whole, give or take their rounding."""
    chances = [weight_of(cell) for cell in cells]
    slack = min(len(cells) / 200, 0.03) + 1e-9
    return None not in chances and abs(float(sum(filter(None, chances))) - 1) <= slack


def weigh(draft: TableDraft, why: str) -> None:
    """Its rows are keyed by their weights. They get ranges instead, and it gets the die for those."""
    cells, weights = [row.key for row in draft.rows], []
    for row in draft.rows:
        if (weight := weight_of(row.key)) is None:
            hint = "give a number, or a chance such as `25%`"
            raise row.place.error("import", f"`{shortened(row.key)}` is not a weight", hint)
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
    draft.notes.append(f"rows go by {why}")
    rows, top = [], 0
    for weight, row in zip(weights, draft.rows, strict=True):
        if weight:
            rows.append(row._replace(key=f"{top + 1}-{top + weight * scale}"))
            top += int(weight * scale)
        else:
            draft.notes.append(f"left out, as it has no chance: line {row.place.line}")
    draft.rows, draft.die = rows, flat_die(top)
