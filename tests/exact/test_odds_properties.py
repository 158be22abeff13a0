"""Generated formulas: exact odds against every sequence of dice, against icepool, and against sampling."""

import operator
from fractions import Fraction

import icepool
import pytest
from hypothesis import assume, given, strategies as st

import rulecast
from helpers import TooManyRolls, every_outcome, tally
from rulecast.engine.runtime.streams import Stream

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
comparisons, small = st.sampled_from(list(COMPARISONS)), st.integers(0, 4)
FACES = {
    "d2": [1, 2],
    "d3": [1, 2, 3],
    "d4": [1, 2, 3, 4],
    "d6": [1, 2, 3, 4, 5, 6],
    "dF": [-1, 0, 1],
    "d[0,0,5]": [0, 0, 5],
}


@st.composite
def pools(draw, most=4):
    """A pool's text, and icepool's die of its sorted rolls."""
    name, size = draw(st.sampled_from(list(FACES))), draw(st.integers(0, most))
    text, die = f"{size}{name}", icepool.Die(FACES[name])
    if reroll := draw(st.sampled_from(["", "", "r", "ro"])):
        text += f"{reroll}<={min(FACES[name])}"
        die = die.reroll([min(FACES[name])], depth="inf" if reroll == "r" else 1)
    rolls = die.pool(size).expand() if size else icepool.Die([()])
    for kind, amount in draw(st.lists(st.tuples(st.sampled_from(["kh", "kl", "dh", "dl"]), small), max_size=2)):
        text += f"{kind}{amount}"

        def keep(dice, kind=kind, amount=amount):
            ordered = sorted(dice, reverse=kind[1] == "h")
            return tuple(sorted(ordered[:amount] if kind[0] == "k" else ordered[amount:]))

        rolls = rolls.map(keep, star=False)
    return text, rolls


def both(function, first, second):
    return icepool.map(function, first, second, star=False)


@st.composite
def looks(draw):
    text, rolls = draw(pools())
    if draw(st.integers(0, 3)) == 0:
        other, more = draw(pools(2))
        text, rolls = f"pool({text}, {other})", both(lambda a, b: tuple(sorted([*a, *b])), rolls, more)
    how, number = draw(comparisons), draw(small)
    text, look = draw(
        st.sampled_from(
            [
                (f"({text})", sum),
                (f"size({text})", len),
                (f"count({text} {how} {number})", lambda dice: sum(COMPARISONS[how](die, number) for die in dice)),
                (f"highest({text}, {number})", lambda dice: sum(sorted(dice)[::-1][:number])),
                (f"lowest({text}, {number})", lambda dice: sum(sorted(dice)[:number])),
                (
                    f"(1 if {text} {how} {number}/2 else 0)",
                    lambda dice: int(COMPARISONS[how](sum(dice), Fraction(number, 2))),
                ),
            ]
        )
    )
    return text, rolls.map(look, star=False)


def combined(children):
    @st.composite
    def build(draw):
        (a, x), (b, y), how, number = (
            draw(children),
            draw(children),
            draw(comparisons),
            draw(st.sampled_from([-3, 2, 3, 4])),
        )
        text, function = draw(
            st.sampled_from(
                [
                    (f"({a} + {b})", operator.add),
                    (f"({a} - {b})", operator.sub),
                    (f"({a} * {b})", operator.mul),
                    (f"({a} / {number} + {b})", lambda p, q: Fraction(p) / number + q),
                    (f"({a} / (abs({b}) + 1))", lambda p, q: Fraction(p) / (abs(q) + 1)),
                    (f"({a} % {number} - -{b})", lambda p, q: p % number + q),
                    (f"max({a}, {b})", max),
                    (f"min({a}, {b}, 2)", lambda p, q: min(p, q, 2)),
                    (f"ceil({a} / 3 - {b} / 2)", lambda p, q: -(-(Fraction(p) / 3 - Fraction(q) / 2) // 1)),
                    (f"round({a} / {number} + {b})", lambda p, q: (Fraction(p) / number + q + Fraction(1, 2)) // 1),
                    (
                        f"(5 if {a} / 2 {how} {b} else -1)",
                        lambda p, q: 5 if COMPARISONS[how](Fraction(p) / 2, q) else -1,
                    ),
                    (f"({b} if {a} > 2 else 0)", lambda p, q: q if p > 2 else 0),
                ]
            )
        )
        return text, both(function, x, y)

    return build()


formulas = st.recursive(looks() | small.map(lambda n: (str(n), icepool.Die([n]))), combined, max_leaves=3)


def chances(die):
    return {value: die.probability(value) for value in die.outcomes() if die.quantity(value)}


@given(formulas)
def test_formulas_agree_with_icepool(case):
    text, die = case
    assert dict(rulecast.formula(text, rounding="none").odds()) == chances(die)


@given(formulas, st.sampled_from(["down", "up", "nearest"]))
def test_formulas_agree_with_every_sequence_of_dice(case, rounding):
    assume("r<" not in case[0])  # it has no last sequence
    formula = rulecast.formula(case[0], rounding=rounding)
    try:
        expected = tally((result.results["value"], chance) for result, chance in every_outcome(formula, 1_000))
    except TooManyRolls:
        assume(False)
    assert dict(formula.odds()) == expected


@given(formulas, st.integers(0, 99))
def test_a_seed_gives_the_same_roll_traced_or_not(case, seed):
    formula = rulecast.formula(case[0])
    quick, traced = formula.roll(seed), formula.action.resolve(seed)
    assert (quick.value, quick.dice) == (traced.results["value"], traced.dice)
    assert formula.sample(1, seed) == [formula.action.resolve(dice=Stream(seed).pick).results["value"]]
    assert str(quick.value) in str(quick.trace)


@pytest.mark.parametrize(
    ("text", "die"),
    [
        ("3d6!", 3 @ icepool.d6.explode(depth=25)),
        ("2d4e>=3", 2 @ icepool.d4.explode([3, 4], depth=70)),
        ("3d6!!kh2", icepool.d6.explode(depth=20).highest(3, 2)),
        ("2d4r1!", 2 @ icepool.d4.reroll([1], depth="inf").explode(depth=35)),
        ("count(4d10! >= 8)", 4 @ icepool.Die([0] * 7 + [1, 1, 1 + icepool.Again], again_depth=16)),
        ("d6!kh1", icepool.d6),
        ("30d10kh7", icepool.d10.highest(30, 7)),
        ("9d8dh2dl3", icepool.d8.pool(9)[3:-2].sum()),
        ("highest(pool(3d8, 4d6, d12), 3)", icepool.standard_pool([8] * 3 + [6] * 4 + [12]).highest(3).sum()),
        ("40d6", 40 @ icepool.d6),
        ("12d[1,1,40,77]", 12 @ icepool.Die([1, 1, 40, 77])),
        ("6d20ro1", 6 @ icepool.d20.reroll([1], depth=1)),
        ("(d4)d(d6)", icepool.map(lambda size, sides: size @ icepool.d(sides), icepool.d4, icepool.d6)),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_larger_and_exploding_dice_agree_with_icepool(text, die):
    odds, expected = rulecast.formula(text).odds(), chances(die)
    assert odds.cut_off < 1e-12
    slack = 1e-12 if odds.cut_off else 0
    assert all(abs(odds.get(value, 0) - expected.get(value, 0)) <= slack for value in {*odds, *expected})
