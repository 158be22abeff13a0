"""What a designer gets wrong first. Each slip gives one message, at their own line, with the mend."""

import pytest

import rulecast

RIPPER = "extends: fallout\ncatalogs: {weapons: {entries: {ripper: {like: machete, on_hit: rip}}}}\n"


@pytest.fixture
def problems(write):
    return lambda text: rulecast.find_problems(write("mine.yaml", f"format: 1\n{text}"))


def weapon(game, fields):
    return f"extends: {game}\ncatalogs:\n  weapons:\n    entries:\n      pike: {fields}"


def rip(inputs, steps="[]"):
    return f"{RIPPER}actions:\n  rip:\n    inputs: {inputs}\n    steps: {steps}"


@pytest.mark.parametrize(
    ("text", "severity", "says"),
    [
        (rip("{target: character}", "[set: {target.hp: 0}]"), "warning", "name it `defender` or `attacker`"),
        (rip("{crit: false}"), "error", "name it `critical`"),
        (rip("{crit: bool}"), "error", "name it `critical`"),
        (rip("{dam: 0}"), "error", "name it `damage`"),
        (weapon("fallout", "{ap: 3, damage: 2D6}"), "error", "attacks:\n    swing: {ap: 3, damage: 2D6}"),
        (weapon("fallout", "{thrust: {ap: 3, damage: 2D6}}"), "error", "attacks:\n    thrust: ..."),
        (weapon("vampire", "{like: club, parry: n/a}"), "error", "write `none`"),
        (weapon("vampire", "{like: club, damage: Special}"), "error", "write `none`"),
        (weapon("vampire", "{like: club, conceal: '-'}"), "error", "write `none`"),
        (weapon("vampire", "{init: 0, dice_roll: Dex, accuracy: 0}"), "warning", "write `damage: none`"),
    ],
)
def test_one_message_at_the_designers_line(problems, text, severity, says):
    (problem,) = problems(text)
    assert (problem.file, problem.line, problem.severity) == ("mine.yaml", 6, severity)
    assert says in problem.hint


@pytest.mark.parametrize(
    ("slip", "value"),
    [("count(x for x in 3d6 if x >= 4)", 2), ("count(x for x in 3d6)", 1), ("count(3d6 >= 2 and 3d6 < 6)", 2)],
)
def test_the_form_that_a_count_is_told_to_take_works(slip, value):
    with pytest.raises(rulecast.RulesError) as raised:
        rulecast.formula(slip)
    advised = raised.value.problems[0].hint.split("`")[1]
    assert rulecast.formula(advised).roll(dice=[2, 4, 6]).value == value


TABLES = """
types: {size: [small, big]}
sheet: {huge: false}
tables:
  four: {columns: {n: int}, rows: {1-4: 1}}
  six: {columns: {n: int}, rows: {1-6: 1}}
actions:
  act:
    inputs: {who: character, big: false, size: size, bonus: {default: 0, min: 0, max: 3}}
    results: {n: 0, hit: false}
    steps:
"""
SOUND = [
    '[let: {r: d20}, {if: r > 4, then: [stop: Too high.]}, set: {n: "four[r].n"}]',
    '[let: {r: d6}, stop_if: r + bonus > 4, set: {n: "four[r + bonus].n"}]',
    '[let: {r: d20}, set: {hit: r <= 4}, stop_if: not hit, set: {n: "four[r].n"}]',
    '[let: {r: d20, t: r + 2}, stop_if: t > 6, set: {n: "four[r].n"}]',
    '[let: {r: d6}, stop_if: r == 5 or r == 6, set: {n: "four[r].n"}]',
    '[let: {r: d6 if big else d4}, {if: not big, then: [set: {n: "four[r].n"}]}]',
    '[let: {sides: 6 if who.huge else 4}, stop_if: who.huge, set: {n: "four[d(sides)].n"}]',
    '[let: {r: d6 if size == big else d4}, {if: size == small, then: [set: {n: "four[r].n"}]}]',
    '[set: {n: "(six if big else four)[d6 if big else d4].n"}]',
    '[{if: big, then: [set: {n: d6}], else: [set: {n: d4}]}, stop_if: big, set: {n: "four[n].n"}]',
]


@pytest.mark.parametrize("steps", SOUND)
def test_no_false_warning_of_a_miss_but_a_true_one_stays(problems, steps):
    assert problems(f"{TABLES}      {steps}") == []
    assert [one.code for one in problems(f"{TABLES.replace('1-4', '1-3')}      {steps}")] == ["past-end"]


def test_what_a_test_showed_is_forgotten_once_it_changes(problems):
    steps = '[let: {r: d6 if who.huge else d4}, set: {who.huge: false}, stop_if: who.huge, set: {n: "four[r].n"}]'
    assert [one.code for one in problems(f"{TABLES}      {steps}")] == ["past-end"]
