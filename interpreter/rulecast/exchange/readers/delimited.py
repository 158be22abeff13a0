"""CSV and its kin."""

import csv
import io
import re
from collections import Counter

from rulecast.base.problems import Place, Source, whole_file
from rulecast.exchange.grids import CellGrid, Rows, grid_of
from rulecast.exchange.rolls import looks_like_range

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}


def from_delimited(source: Source, separator: str | None, notes: list[str]) -> list[CellGrid]:
    text = source.text.rstrip("\x1a")
    if named := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
        separator, text = separator or named[1], text[named.end() - 1 :]
    separator = separator or _likeliest_separator(source, text)
    name = SEPARATORS.get(separator, repr(separator))
    notes.append(f"separator: {name}")
    rows = _rows(source, text.split("\n"), separator)
    if blank := sum(not any(map(str.strip, cells)) for _, cells in rows[:-1]):
        notes.append(f"blank rows left out: {blank}")
    hint = f"put quotes around a cell that holds a {name}, or give the extra column a heading"
    return [grid_of("", source, rows)._replace(too_wide=hint)]


def _rows(source: Source, lines: list[str], separator: str) -> Rows:
    """A quote that does not enclose its cell is part of the text. Between tabs, so is one that is never closed."""
    rows, start = [], 0
    while start < len(lines):
        ahead = (lines[at] + "\n" for at in range(start, len(lines)))
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            is_quoted = separator != "\t" or reader.line_num == 1 or not any("\t" in cell for cell in cells)
        except csv.Error as error:
            is_quoted = False
            if separator != "\t" and any(cell.count('"') % 2 for cell in lines[start].split(separator)):
                hint = 'a cell that starts with `"` must end with one, and a quote inside it is doubled'
                raise Place(source, start + 1).error("import", f"this row cannot be read: {error}", hint) from None
        rows.append((start + 1, cells if is_quoted else lines[start].split(separator)))
        start += reader.line_num if is_quoted else 1
    return rows


def _likeliest_separator(source: Source, text: str) -> str:
    scores = {}
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text[:200_000]), delimiter=separator, skipinitialspace=True)
        try:
            rows = [row for row in reader if len(row) > 1]
        except csv.Error:
            continue
        if rows:
            keyed = sum(any(looks_like_range(cell) for cell in list(filter(None, row))[:1]) for row in rows)
            scores[separator] = (len(rows) + keyed, Counter(map(len, rows)).most_common(1)[0][::-1])
    best = [one for one, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and not (source.name.lower().endswith(".tsv") and "\t" in best):
        names = " or a ".join(SEPARATORS[one] for one in best)
        raise whole_file(source.name).error("import", f"the separator could be a {names}", "say which with --separator")
    return "\t" if len(best) > 1 else next(iter(best), ",")
