"""A pool that is looked at in very many ways costs no more than listing its rolls."""

from fractions import Fraction
from itertools import product
from pathlib import Path

import rulecast
from helpers import problem_of, tally

STRAIGHTS = """
format: 1
actions:
  throw:
    inputs: {n: 4}
    results: {score: 0}
    steps:
      - let: {roll: (n)d10}
      - set: {score: max(f * count(roll == f) for f in 1..10)}
      - for_each: low
        in: 1..8
        steps:
          - for_each: high
            in: low + 2..10
            steps:
              - if: all(count(roll == f) > 0 for f in low..high)
                then: [{set: {score: "max(score, sum(f for f in low..high))"}}]
"""


def throw(dice):
    Path("straights.yaml").write_text(STRAIGHTS, encoding="utf-8")
    return rulecast.load("straights.yaml").action("throw", {"n": dice})


def score(roll):
    runs = (range(low, high + 1) for low in set(roll) for high in set(roll) if high >= low + 2)
    return max(*(face * roll.count(face) for face in roll), *(sum(run) for run in runs if set(run) <= set(roll)))


def test_it_takes_less_work_than_looking_at_each_roll():
    expected = tally((score(roll), Fraction(1)) for roll in product(range(1, 11), repeat=4))
    # That is 2,400,000 units, for 10,000 rolls that are each looked at about 200 times.
    assert dict(throw(4).odds(effort=0.02)["score"]) == expected


def test_the_refusal_does_not_advise_what_the_rules_already_do():
    refusal = problem_of(throw(7).odds, effort=0.02)
    assert refusal.code == "too-large"
    assert refusal.hint.startswith("`roll` holds the outcomes apart") and "roll fewer dice" in refusal.hint
    assert "`count`" not in refusal.hint
