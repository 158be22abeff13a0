"""Numbers as people like to read them."""

from fractions import Fraction
from math import floor, log10

Figure = Fraction | float


def percent(chance: Figure, places: int = 2, *, cut_off: float = 0.0) -> str:
    """Only the impossible is 0%, and only the certain 100%. What was `cut_off` may hold any outcome."""
    chance = chance or cut_off
    least = 10.0**-places
    if 0 < chance <= least / 200:
        return f"<{least:.{places}f}%"
    return f">{100 - least:.{places}f}%" if 1 - least / 200 <= chance < 1 else f"{float(chance):.{places}%}"


def decimal(number: Figure) -> str:
    return f"{float(number):,.3f}".rstrip("0").rstrip(".")


def significant(number: Figure, digits: int = 3) -> str:
    """Rounded, but never to tens or to zero."""
    size = abs(float(number))
    places = max(0, digits - 1 - floor(log10(size))) if size > 1e-9 else 0
    text = f"{float(number):,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def figure(number: Figure, is_chance: bool, cut_off: float = 0.0) -> str:
    return percent(number, cut_off=cut_off) if is_chance else f"{float(number):,.{0 if number == int(number) else 3}f}"


def within(margin: float, places: int = 2) -> str:
    return "±" + percent(max(margin, 10.0 ** -(places + 2)), places)
