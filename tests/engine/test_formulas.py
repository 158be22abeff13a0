from fractions import Fraction

import pytest

import rulecast
from helpers import problem_of


@pytest.mark.parametrize(
    ("text", "dice", "value"),
    [
        ("2 D3 + ((ST + AG): 2)", [1, 3], 10),
        ("2D6X10 — 1", [1, 2], 29),
        ("count(5 <= 3d6)", [4, 5, 6], 2),
        ("(ST - 4)d6", [2, 5], 7),
        ("2d(AG)", [7, 1], 8),
        ("4dF", [-1, 0, 1, 1], 1),
        ("d66", [34], 34),
        ("d[0, 0, 1, 2] + d%", [2, 100], 102),
        ("2d20kl", [3, 18], 3),
        ("5d10dh(ST - 4)", [1, 2, 3, 9, 10], 6),
        ("2d6!", [6, 6, 1, 2], 15),
        ("size(2d6!) * 10 + size(2d6!!)", [6, 1, 2, 6, 1, 2], 32),
        ("2d10e>=9", [9, 10, 1, 2], 22),
        ("2d6r<=2", [1, 2, 3, 4], 7),
        ("2d6ro1", [1, 1, 4], 5),
        ("d6!=3", [6], True),
        ("d6! >= 7", [6, 1], True),
        ("2 x 3 × d4 ÷ 2 − 1 – 1", [4], 10),
        ("2xST", [], 12),
        ("7 % 4 + -7 % 4", [], 4),
        ("1/3 + 1/3 + 1/3", [], 1),
        ("0.1 + 0.2 == 0.3", [], True),
        ("round(5/2) + round(-5/2) + floor(-1/2) + ceil(1/2)", [], 1),
        ("(7/2)d6", [1, 1, 1], 3),
        ("d6 if d4 > 2 else d8", [1, 8], 8),
        ("d4 > 3 and d6 > 1 or d8 ≥ 8", [1, 8], True),
        ("count(4d6 >= d4) + lowest(3d6, 2)", [1, 2, 3, 4, 3, 5, 1, 2], 5),
        ("[1, 2, 2, 3] - [2] + [4]", [], (1, 3, 4)),
        ("sum(n * d2 for n in [1, 10, 100] if n > 1)", [2, 1], 120),
        ("any(n > 5 for n in 3d6) and not all(n > 1 for n in [1, 2])", [1, 6, 2], True),
        ("max([n + 1 for n in [4, 2]]) + min([3, 1])", [], 6),
        ('"a" in ["a", "b"] and 3 not in [1]', [], True),
        ("clamp(d20, 5, 10) + abs(-2)", [19], 12),
        ("Stärke + शक्ति", [], 5),
    ],
)
def test_spellings(text, dice, value):
    names = {"ST": 6, "AG": 7, "STÄRKE": 2, "शक्ति": 3}
    assert rulecast.formula(text, names).roll(dice=dice).value == value


@pytest.mark.parametrize(
    ("rounding", "values"),
    [("down", (3, -4)), ("up", (4, -3)), ("nearest", (4, -3)), ("none", (Fraction(7, 2), Fraction(-7, 2)))],
)
def test_rounding(rounding, values):
    assert tuple(rulecast.formula(text, rounding=rounding).roll(dice=[7]).value for text in ("d8/2", "-d8/2")) == values


@pytest.mark.parametrize(
    ("text", "code", "says"),
    [
        ("1d6 2", "formula-syntax", "left over"),
        ("4d6 kh3", "formula-syntax", "no spaces"),
        ("2d6 +", "formula-syntax", "ends too early"),
        ("max(1, 2]", "formula-syntax", "`)`"),
        ("1 if true", "formula-syntax", "no `else`"),
        ("1 < 2 < 3", "formula-syntax", "chained"),
        ("d6 = 3", "formula-syntax", "`==`"),
        ("d6!>=5", "formula-syntax", "`e>=`"),
        ("2d6 + dex", "unknown-name", "dex=3"),
        ("(5d10 >= 6) + 1", "type", "count(5d10 >= 6)"),
        ("true + 1", "type", "true or false"),
        ("1 == true", "type", "true or false"),
        ("not 1", "type", "> 0"),
        ("max(3d6)", "type", "highest"),
        ("count(d6 + 1 > 3)", "type", "pool"),
        ("(1 - 3)d6", "bad-dice", "-2 dice"),
        ("d0", "bad-dice", "0 sides"),
        ("d1!", "bad-dice", "for ever"),
        ("d6r<=6", "bad-dice", "for ever"),
        ("d2r1!", "bad-dice", "for ever"),
        ("1 / (d1 - 1)", "division-by-zero", "1 / (d1 - 1)"),
        ("5 % 0", "division-by-zero", "5 % 0"),
        ("min([])", "none-value", "nothing"),
    ],
)
def test_faults(text, code, says):
    for use in (lambda one: one.roll(), lambda one: one.odds(), lambda one: one.sample(1)):
        problem = problem_of(lambda use=use: use(rulecast.formula(text)))
        assert problem.code == code
        assert says in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(("dice", "says"), [([3], "ran out"), ([3, 4, 5], "only 2"), ([3, 7], "cannot show 7")])
def test_given_dice_must_fit_exactly(dice, says):
    assert says in problem_of(rulecast.formula("2d6").roll, dice=dice).message


def test_a_seed_gives_the_same_dice_everywhere():
    # Python's generator starts from seed 7 with 0.3238, 0.1508, 0.6509 and 0.0724.
    assert rulecast.formula("2d6 + d20 + d%").roll(seed=7).dice == [2, 1, 14, 8]


def test_a_trace_is_made_from_the_recorded_dice():
    assert "4d6kh3 [5, 2, 6, 1 -> 2, 5, 6] + ST 3  = 16" in str(
        rulecast.formula("4d6kh3+ST", {"ST": 3}).roll(dice=[5, 2, 6, 1]).trace
    )


def test_samples_follow_the_odds():
    rolls = rulecast.formula("2d6").sample(36_000, seed=1)
    assert all(abs(rolls.count(total) - 1_000 * (6 - abs(total - 7))) < 250 for total in range(2, 13))
