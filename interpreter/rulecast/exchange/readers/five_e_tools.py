"""The tables in a 5etools file, wherever in it they stand, and its tags as the words that it shows for them."""

import re
from collections.abc import Iterator
from typing import Any

from rulecast.exchange.cell_text import TableLink, with_links
from rulecast.exchange.grids import CellGrid, shown_grid
from rulecast.exchange.readers.foundry import ABILITIES

_TABLE_TAG = re.compile(r"\{@(table)\b ?([^{}]*)\}")
_OTHER_TAG = re.compile(r"\{@(?!table\b)(\w+) ?((?:[^{}]|\{@table\b[^{}]*\})*)\}")
# Which of a tag's parts, counted from 0, is shown in place of the first. For most, it is part 2.
_SHOWN = {
    0: "b bold i italic s strike u underline sup sub kbd code style font note tip color highlight help footnote link"
    " filter book adventure loader 5etools 5etoolsImg homebrew coinflip hitYourSpellAttack dcYourSpellSave",
    1: "dice damage autodice d20 hit initiative chance ability savingThrow skillCheck",
    3: "card deity",
    4: "subclass quickref scaledice scaledamage",
    5: "classFeature",
    7: "subclassFeature",
}
_SHOWN_PART = {kind: at for at, kinds in _SHOWN.items() for kind in kinds.split()}
_PHRASES = {"h": "Hit: ", "m": "Miss: ", "hom": "Hit or Miss: ", "chance": "{} percent", "coinflip": "flip a coin"}
_PHRASES |= {"actSaveSuccess": "Success:", "actSaveFail": "Failure:", "actSaveSuccessOrFail": "Failure or Success:"}
_PHRASES |= {"actTrigger": "Trigger:", "actResponse": "Response:", "dcYourSpellSave": "your spell save DC"}
_PHRASES |= {"hitYourSpellAttack": "your spell attack modifier", "homebrew": ""}
_ATTACKS = {"m": "Melee", "r": "Ranged", "g": "Magical", "a": "Area", "w": "Weapon", "s": "Spell", "p": "Power"}


def _tag(found: re.Match[str]) -> str:
    kind, parts = found[1], [*re.split(r"\|(?![^{]{0,200}\})", found[2]), *[""] * 7]
    first, second, third = parts[:3]
    match kind:
        case "dc":
            return f"DC {second or first}"
        case "recharge":
            return "(Recharge 6)" if first in ("", "6") else f"(Recharge {first}–6)"
        case "area":
            return first if "x" in third else f"{'Area' if 'u' in third else 'area'} {first}"
        case "unit":
            return third or f"{second}s" if first.isdecimal() and first != "1" else second
        case "actSave":
            return f"{ABILITIES.get(first, first)} Saving Throw:"
        case "atk" | "atkr":
            reaches = " or ".join(word for letter, word in _ATTACKS.items() if letter in first and letter in "mrga")
            means = [word for letter, word in _ATTACKS.items() if letter in first and letter in "wsp"]
            return " ".join([reaches, *means, "Attack Roll:" if kind == "atkr" else "Attack:"])
        case "scaledice" | "scaledamage":
            first = third
        case "ability" if score := re.search(r"\b\d\d?$", first):
            first = f"{score[0]} ({int(score[0]) // 2 - 5:+})"
        case "hit" | "d20" | "initiative" | "savingThrow" | "skillCheck" if bonus := re.search(r"(^| )(-?\d+)$", first):
            first = bonus[2] if "-" in bonus[2] else f"+{bonus[2]}"
    return parts[_SHOWN_PART.get(kind, 2)] or _PHRASES.get(kind, "{}").format(first)


def untagged(text: str) -> str:
    """Tags stand inside one another. Those for tables are read last, as links."""
    while _OTHER_TAG.search(text):
        text = _OTHER_TAG.sub(_tag, text)
    return with_links(text.strip(), _TABLE_TAG, lambda found: TableLink(found[2].partition("|")[0], _tag(found)))


def _words(cell: Any) -> str:
    if isinstance(cell, list):
        return " ".join(map(_words, cell))
    if isinstance(cell, dict):
        roll = cell.get("roll", cell)
        if isinstance(roll, dict) and ("exact" in roll or "min" in roll):
            low, high = roll.get("exact", roll.get("min")), roll.get("max", roll.get("exact", roll.get("min")))
            return f"{low} to {high or 100 if low else high}" if low != high else str(low)
        return _words([cell[key] for key in ("name", "entry", "entries", "items") if key in cell])
    return "" if cell is None else str(cell)


def _row(row: Any) -> list[str]:
    """A wide cell's words stand in each of its columns."""
    cells = row.get("row") if isinstance(row, dict) else row
    spread = []
    for cell in cells if isinstance(cells, list) else [cells]:
        width = cell.get("width") if isinstance(cell, dict) else 1
        spread += [untagged(_words(cell))] * (width if width in range(1, 100) and isinstance(width, int) else 1)
    return spread


def _header(rows: list[list[str]]) -> list[str]:
    """Each column's headings, from the top row down. Over the rolls, only the lowest counts."""
    width = max(map(len, rows), default=0)
    columns = [[row[at] for row in rows if at < len(row) and row[at]] for at in range(width)]
    return [" ".join(dict.fromkeys(words if at else words[-1:])) for at, words in enumerate(columns)]


def is_table(data: dict[str, Any]) -> bool:
    is_labelled = "colLabels" in data or "colLabelRows" in data or data.get("type") == "table"
    return is_labelled and isinstance(data.get("rows"), list)


def _tables(data: Any, name: str) -> Iterator[tuple[str, list[list[str]]]]:
    if isinstance(data, dict):
        name = str(data.get("caption") or data.get("name") or name)
        if is_table(data):
            labels = data["colLabelRows"] if isinstance(data.get("colLabelRows"), list) else [data.get("colLabels")]
            yield name, [_header([_row(row or []) for row in labels]), *map(_row, data["rows"])]
            return
        if "diceExpression" in data and isinstance(data.get("table"), list):
            rows = [_row([row, row.get("result")]) for row in data["table"] if isinstance(row, dict)]
            yield name, [_row([data["diceExpression"], "Result"]), *rows]
            return
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _tables(part, name)


def from_five_e_tools(file: str, documents: list[Any]) -> Iterator[CellGrid]:
    for name, rows in _tables(documents, ""):
        yield shown_grid(untagged(name), file, dict(enumerate(rows, 1)))._replace(id=name, has_header=bool(rows[0]))
