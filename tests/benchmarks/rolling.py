"""`.roll()` and `.sample()` beside d20, which is given its formula already parsed."""

from functools import partial
from timeit import timeit

from measure import D20_PYTHON, faster, from_json, in_turns, seconds

import rulecast

D20 = """
import d20, sys, timeit
tree = d20.parse(sys.argv[1])
print(timeit.timeit(lambda: d20.roll(tree).total, number=10_000) / 10_000)
"""


def compare(text):
    formula = rulecast.formula(text)
    theirs, roll, sample = in_turns(
        [
            partial(from_json, D20_PYTHON, "-c", D20, text),
            lambda: timeit(lambda: formula.roll().value, number=50_000) / 50_000,
            lambda: seconds(lambda: formula.sample(200_000)) / 200_000,
        ],
        5,
    )
    faster(f"{text} .roll()", roll, theirs, 3)
    faster(f"{text} .sample()", sample, theirs, 20)


def main():
    for text in ("2d3+((6+7)/2)", "4d6kh3", "1d20+5"):
        compare(text)
