"""Text that stays text when a spreadsheet opens it."""

import re

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
_FORMULA = r"\s*[-=+@＝＋－＠].*|[\t\r\n].*"
_SHORTENED = r"0\d+|\d{16,}|\d+e\d+"
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DAY_OR_YEAR = r"(,?[-/. ]{0,2}\d{1,4})"
_NAMED_DATE = rf"{_MONTH}{_DAY_OR_YEAR}{{1,2}}|\d{{1,4}}[-/. ]{{0,2}}{_MONTH}{_DAY_OR_YEAR}?"
_DATE = rf"\d+ ?[-/] ?\d+( ?[-/] ?\d+)?|\d\d?\.\d\d?\.\d*|{_NAMED_DATE}"
_TIME = r"\d+ ?: ?\d+(:\d+)?( ?[ap]m?)?|\d\d? [ap]m?"
_MISREAD = re.compile(rf"{_FORMULA}|{_SHORTENED}|({_DATE})( ({_TIME}))?|{_TIME}|\d+ \d+/\d+", re.DOTALL | re.IGNORECASE)


def guarded(cell: str) -> str:
    """A leading apostrophe marks what would be run as a formula, or made a date, a time or a shorter number."""
    bare = cell.lstrip("'")
    return f"'{cell}" if _MISREAD.fullmatch(bare) and not (bare[0] == "-" and _NUMBER.fullmatch(bare)) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell
