"""Keeps exact odds within bounds. It counts work and memory, so that every machine gives the same answer.

A unit of work is about one step of a plain Python loop on short numbers, or 50 ns. The figures that are spent all over
this folder and `fight/solving/` are such counts, fitted to the time that each piece of code takes:

    1 to 8       one row, face or pair in a tight loop, and 1 more for each value that it reads or carries along
    20 to 60     one call that makes an object or looks in a cache: an instruction, a split, a narrower pool
    100 and up   one run of the evaluator
    items // N   a pass of NumPy over a fight's arrays, which takes a unit for each N items, and 300 or more to set up
    bits // N    copying or adding long numbers, which takes a unit for each N bits; products have `product_cost`

They need only be right to within a factor of two or three, since all they decide is when to give up.
"""

from collections.abc import Callable
from math import inf

from rulecast.base import limits
from rulecast.base.problems import Place, RulesError
from rulecast.engine.lower.ir import RollDice
from rulecast.language.model.operations import Op
from rulecast.language.model.typed import operator_of

# Told how much is done, out of how much, now and then.
Progress = Callable[[float, float], None]
_BETWEEN_REPORTS = 20_000  # units, or a millisecond
_DIGIT = 30  # bits in one digit of Python's long numbers
_DIGIT_PRODUCTS = 80  # products of two such digits, in a unit of work
_KARATSUBA = 70  # digits; Python halves numbers that are longer


class TooLarge(RulesError):
    """Exact odds would take too much work or memory. Sampling still works."""


def product_cost(first_bits: int, second_bits: int) -> int:
    """Of multiplying long numbers. Python does so digit by digit up to a size, and by Karatsuba's method past it."""
    short, long = first_bits // _DIGIT + 1, second_bits // _DIGIT + 1
    if short * long < _DIGIT_PRODUCTS:
        return 0
    short, long = sorted((short, long))
    halvings = (short // _KARATSUBA).bit_length()
    return int(long * (short >> halvings) * 3**halvings >> halvings) // _DIGIT_PRODUCTS


class Budget:
    """`effort` multiplies all that is allowed."""

    def __init__(self, place: Place, effort: float = 1, progress: Progress | None = None, what: str = "") -> None:
        if not 0 < effort < inf:
            raise ValueError("the effort must be a number above 0")
        self.what = what  # what to blame, if not the latest draw
        self.place = place
        self.effort = effort
        self.allowed = int(limits.ODDS_WORK * effort)
        self.room = max(effort, 1)  # a quick try may be as wide as any
        self.progress = progress
        self.draw: RollDice | None = None
        self.advise: Callable[[], str | None] = lambda: None  # says what holds the outcomes apart just now
        self.can_sample = True
        self.spent = 0
        self._next_look = min(_BETWEEN_REPORTS, self.allowed)

    def spend(self, work: int) -> None:
        self.spent += work
        if self.spent > self._next_look:
            if self.spent > self.allowed:
                raise self.refusal(f"they take over {self.allowed:,} units of work")
            self._next_look = min(self.spent + _BETWEEN_REPORTS, self.allowed)
            if self.progress:
                self.progress(self.spent, self.allowed)

    def room_for(self, states: int, width: int = 1, bits: int = 1) -> None:
        """Refuses unless so many states fit, each with `width` values and a weight of so many `bits`."""
        if states > limits.ODDS_STATES * self.room or states * width > limits.ODDS_CELLS * self.room:
            rows, cells = (int(one * self.room) for one in (limits.ODDS_STATES, limits.ODDS_CELLS))
            raise self.refusal(f"there are over {rows:,} outcomes, or {cells:,} values, to keep apart")
        if states * bits > limits.ODDS_BITS * self.room:
            raise self.refusal(f"the fractions grow past {int(limits.ODDS_BITS * self.room):,} bits")

    def refusal(self, why: str) -> TooLarge:
        place, what = self.place, self.what or "this"
        if self.draw and not self.what:
            site = self.draw.site
            place, what = site.code.place(site.expr), f"`{site.text}` in the step `{self.draw.purpose}`"
        fewer = "the dice alone have too many outcomes: roll fewer, or with fewer sides"
        if self.draw and operator_of(self.draw.site.expr) is Op.DRAW:
            fewer = "the cards alone make too many hands: draw fewer, or ask about one thing at a time"
        advice = self.advise() or fewer
        sample = "or add `--trials 100000` to sample it, with a stated margin; " if self.can_sample else ""
        hint = f"{advice}\n{sample}or allow more with `--effort 10`"
        return TooLarge([place.problem("too-large", f"{what} is past the limit for exact odds: {why}", hint)])


def part_of(progress: Progress | None, at: int, among: int) -> Progress | None:
    """The progress of one job among several of a size."""
    return (lambda done, total: progress(at + done / total, among)) if progress else None
