"""What a figure must keep to: `at most 1.8`, `40% to 60%`, `about 27.23%` or `7/20`."""

import re
from fractions import Fraction
from math import inf
from typing import NamedTuple

from rulecast.base.figures import Figure
from rulecast.base.names import shortened
from rulecast.source.nodes import Node, Scalar

_NUMBER = r"(-?(?:\d{1,1900}/0*[1-9]\d{0,1900}|\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?: ?%)?)"
_ONE_END = re.compile(rf"([a-z<>=≤≥~ ]*?) ?{_NUMBER}(?: (or less|or more))?", re.ASCII)
_TWO_ENDS = re.compile(rf"(?:from |between )?{_NUMBER} ?(?:to|and|-|\.\.) ?{_NUMBER}", re.ASCII)
_SIGNS = {"": "==", "exactly": "==", "about": "~", "under": "<", "below": "<", "less than": "<", "over": ">"}
_SIGNS |= {"above": ">", "more than": ">", **{sign: sign for sign in ("<", "<=", ">", ">=", "~")}}
_SIGNS |= dict.fromkeys(["at most", "up to", "no more than", "or less", "≤"], "<=")
_SIGNS |= dict.fromkeys(["at least", "no less than", "or more", "≥"], ">=")


class Bound(NamedTuple):
    text: str
    low: Figure
    high: Figure
    is_strict: bool = False

    def excess(self, figure: Figure, doubt: float = 0) -> Figure | None:
        """How far outside it a figure lies that may be off by `doubt`; None if it is within."""
        outside = max(self.low - figure, figure - self.high)
        return outside if outside > doubt or (self.is_strict and outside == 0 and not doubt) else None


def read_figure(text: str) -> Fraction | None:
    if not re.fullmatch(_NUMBER, text := text.strip(), re.ASCII):
        return None
    return Fraction(text.rstrip(" %")) / (100 if text.endswith("%") else 1)


def _bound(written: str) -> Bound | None:
    text = written.lower().replace("−", "-").replace("–", "-")
    if found := _TWO_ENDS.fullmatch(text):
        first = found[1] if found[1].endswith("%") or not found[2].endswith("%") else f"{found[1]}%"
        return Bound(written, read_figure(first) or 0, read_figure(found[2]) or 0)
    found = _ONE_END.fullmatch(text)
    if not found or (sign := _SIGNS.get(found[1] + (found[3] or ""))) is None:
        return None
    number = read_figure(found[2]) or Fraction(0)
    if sign == "~":
        places = len(found[2].rstrip(" %").partition(".")[2]) + (2 if found[2].endswith("%") else 0)
        slack = Fraction(1, 2 * 10**places)
        return None if "/" in found[2] else Bound(written, number - slack, number + slack)
    return Bound(written, -inf if "<" in sign else number, inf if ">" in sign else number, sign in ("<", ">"))


def read_bound(node: Node, *, is_chance: bool) -> Bound:
    written = " ".join(node.text.split()) if isinstance(node, Scalar) else ""
    bound = _bound(written)
    if bound is None:
        forms = "`at least 40%`, `40% to 60%`, `about 27.2%` or `7/20`"
        hint = f"write it like {forms if is_chance else '`at most 1.8`, `2 to 3.5` or `about 1.24`'}"
        hint += "; decimals take a point" if re.search(r"\d,\d", written) else ""
        raise node.place.error("bad-value", f"{f'`{shortened(written)}`' if written else 'this'} is not a bound", hint)
    if bound.low > bound.high:
        raise node.place.error("bad-value", f"`{written}` runs backwards", "give the lower end first")
    if is_chance and "%" not in written and max(end for end in (bound.low, bound.high) if end != inf) > 1.5:
        raise node.place.error(
            "bad-value", f"this is a chance, which `{written}` cannot bound", "add `%` to the number"
        )
    return bound
