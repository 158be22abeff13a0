"""`compare --match` and `--best-of`. A staff does 5/3 for 2 points; a short sword 5/3 for 1, or 35/12 for 3."""

from fractions import Fraction
from pathlib import Path

import pytest

import rulecast

STRIKE = "compare skirmish.yaml strike"
DAMAGE = "weapons.staff.cuts.low.damage"  # a hit of N gives a mean of N/2 + 5/12


def test_the_yaml_that_it_gives_makes_the_match(data, write):
    question = "--of 'damage / (3 - attacker.ap)' --match attacker.weapon=short_sword"
    match = data(f"{STRIKE} --vary weapons.staff.cuts.low.ap=1..3 {question}")["match"]
    assert (match["target"], match["setting"]) == (pytest.approx(5 / 3), {"weapons.staff.cuts.low.ap": 1})
    write("house.yaml", "format: 1\nextends: skirmish.yaml\n" + match["yaml"])
    assert rulecast.load("house.yaml").action("strike").resolve(dice=[1]).changes == {"attacker.ap": (3, 2)}


@pytest.mark.parametrize(
    ("vary", "of"),
    [
        ("places.2.extra=0..9", "damage"),
        ("attacker=ogre --vary attacker.might=1..6", "damage"),
        ("attacker=scout --vary high_guard_bonus=-3..1", "damage"),
        (f"'{DAMAGE}=max(2, d6),2d4+1,3d6'", "damage"),
    ],
)
def test_every_kind_of_value_has_its_yaml(vary, of, data, write):
    fixed, _, varied = vary.rpartition(" --vary ")
    found = data(f"{STRIKE} {fixed} --vary {varied} --of {of} --match 2.4")
    write("house.yaml", "format: 1\nextends: skirmish.yaml\n" + found["match"]["yaml"])
    assert data(f"odds house.yaml strike {fixed}")["mean"][of] == found["rows"][0]["mean"][of]
    assert found["rows"][0]["mean"][of] != data(f"odds skirmish.yaml strike {fixed}")["mean"][of]


@pytest.mark.parametrize(
    ("question", "sentence"),
    [
        (f"{DAMAGE}=1..6 --match 29/12", "With the staff’s low damage at 4, the mean damage is exactly 2.417."),
        (f"{DAMAGE}=1..6 --match 2.5", "damage is 2.417: the nearest to 2.500. On the other side, 5 gives 2.917."),
        (f"{DAMAGE}=1..6 --match 8/3", "It ties with 5 (2.917)."),
        (f"{DAMAGE}=1..6 --match 9", "Nothing in this range comes near 9. With the staff’s low damage at 6, the"),
        ("weapons.staff.price=1..3 --match 2", "what is varied makes no difference here."),
        ("attacker.ap=0,1 --match 2", "every setting is refused."),
    ],
)
def test_the_answer_is_a_sentence(question, sentence, run):
    printed = " ".join(run(f"{STRIKE} --of damage --vary {question}").stdout.split())
    assert sentence in printed
    assert ("set this in" in printed) == (DAMAGE in question and "Nothing" not in sentence)


def test_fights_can_be_matched(data):
    found = data("compare skirmish.yaml fight a:ogre b:ogre --vary a.hp=6..14:2 --match 50%")
    assert found["match"]["setting"] == {"a.hp": 10}


def test_each_weapon_at_its_best(data, run):
    rows = data(f"{STRIKE} --vary attacker.weapon=staff,short_sword --best-of from --of damage")["rows"]
    assert [(row["mean"]["damage"], row["best"]) for row in rows] == [
        ("35/12", {"from": "high"}),
        ("5/3", {"from": "low"}),
    ]
    assert "short_sword,high," in run(f"{STRIKE} --vary attacker.weapon --best-of from --of damage --csv").stdout
    match = data(f"{STRIKE} --vary {DAMAGE}=1..9 --best-of from --of damage --match attacker.weapon=short_sword")[
        "match"
    ]
    assert match["setting"] == {DAMAGE: 5}


def test_whole_numbers_and_the_none_rows(run, data):
    command = "compare fallout attack --vary attacker.weapon --of ap"
    printed = run(command).stdout.partition("Assumed")[0]
    assert ".000" not in printed and "none" not in printed and " 4 " in printed
    assert "none" in run(command.replace("weapon", "weapon=none,club")).stdout.partition("Assumed")[0]
    assert data(command)["rows"][-1]["setting"] == {"attacker.weapon": "none"}
    assert "aim=none; -v shows it" in run("compare fallout attack --vary aim --of ap").stdout


@pytest.mark.parametrize(
    ("question", "place", "words"),
    [
        ("--vary weapons.staff.price=1..2d6", ":1:21:", "is not a range"),
        ("--vary weapons.staff.price=1,2d6", ":1:23:", "give a plain number"),
        ("--vary weapons.staff.price=1..99999", ":1:21:", "take steps"),
        ("--vary weapons.staff.price=1..5:0", ":1:21:", "is not a range"),
        ("--vary weapons.staff.prise", ":1:15:", "did you mean `price`?"),
        ("--vary weapons.staff.price", ":1:1:", "weapons.staff.price=1..10"),
        ("--vary from --best-of from", ":1:1:", "varied twice"),
        ("--vary from --match staff", ":1:1:", "NAME=VALUE"),
        ("--vary attacker.might --match from=high", ":1:1:", "has no high cut"),
    ],
)
def test_bad_input_gets_its_place_and_the_mend(question, place, words, run):
    printed = run(f"{STRIKE} {question}", 1).stderr
    assert place in printed and words in printed


def test_python_compares_and_diffs(write):
    old = rulecast.load("skirmish.yaml")
    found = old.compare("strike", vary={DAMAGE: range(1, 7)}, of="damage", match={"attacker.weapon": "short sword"})
    assert found["rows"][0]["mean"] == {"damage": Fraction(17, 12)} and found["match"]["ties"] == [{DAMAGE: 3}]
    assert old.compare([["a:ogre"], ["b:ogre"]], vary="a.hp=9,10", match=0.5)["match"]["setting"] == {"a.hp": 10}
    new = rulecast.load(
        write("new.yaml", Path("skirmish.yaml").read_text(encoding="utf-8").replace("1d2+might/2", "7"))
    )
    shift = next(one for one in old.diff(new)["odds"][0]["shifts"] if one["measure"] == "damage")
    assert (shift["old"], shift["new"]) == (Fraction(5, 3), Fraction(47, 12))
