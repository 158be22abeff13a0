"""Tables that go by a name, parts of lists, and maps and lists of formulas on the sheet."""

from fractions import Fraction

import pytest

import rulecast
from helpers import edited, problem_of

RANGES = """
    types: {band: [near, far]}
    sheet: {weapon: {type: weapons, default: blade}}
    catalogs: {weapons: {fields: {cost: 0}, entries: {long bow: {}, blade: {}}}}
    tables:
      needed:
        by: weapons
        across: band
        columns: {roll: int}
        rows:
          Blade: [3, 7]
          long bow: [6, 4]
    actions:
      shoot:
        inputs: {attacker: character, at: {type: band, default: far}}
        results: {hit: false}
        steps:
          - set: {hit: "d6 >= needed[attacker.weapon, at].roll"}
"""
SLOTS = """
    types: {element: [fire, cold]}
    sheet:
      level: 3
      slots: {type: map of int to int, start: {1: level + 1, 2: "max(0, level / 2)"}}
      wards:
        type: map of element to list of int
        is:
          cold:
            - slots[1]
            - level
          fire: [1, 2]
      cards:
        type: deck of int
        start:
          - level
          - 0
    actions:
      cast:
        inputs: {caster: character}
        results: {left: 0}
        steps:
          - set: {"caster.slots[1]": "caster.slots[1] - d2", left: "sum(caster.wards[cold]) + caster.cards[2]"}
"""


def chance_to_hit(game, **values):
    return game.action("shoot", {key.replace("__", "."): one for key, one in values.items()}).odds()["hit"][True]


def test_rows_go_by_a_catalogs_entries(rules):
    game = rules(RANGES)
    assert chance_to_hit(game, at="near") == Fraction(2, 3)
    assert chance_to_hit(game, attacker__weapon="long bow") == Fraction(1, 2)
    assert chance_to_hit(game, needed__blade__far=6, weapons__blade__cost=2) == Fraction(1, 6)
    assert game.table("needed", "Long bow", across="far").resolve().results == {"roll": 4}
    assert game.table("needed", "pick(weapons)", across="near").odds()["roll"].mean == Fraction(9, 2)


def test_foundry_has_no_such_table(rules, run):
    rules(RANGES)
    assert "export it as CSV" in run("export rules.yaml needed --format foundry --across far", 1).stderr


def test_a_house_rule_adds_and_changes_such_rows(rules, data):
    rules(RANGES)
    more = "catalogs: {weapons: {entries: {sling: {}}}}\ntables: {needed: {rows: {sling: [5, 5], blade: [2, 7]}}}"
    game = rules(f"extends: rules.yaml\n{more}", "house.yaml")
    assert (chance_to_hit(game, attacker__weapon="sling"), chance_to_hit(game, at="near")) == (
        Fraction(1, 3),
        Fraction(5, 6),
    )
    assert any("blade" in one["what"] and one["new"] == "2" for one in data("diff rules.yaml house.yaml")["changes"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("resolve rules.yaml shoot --dice 1 -v", "blade, under"),
        ("show rules.yaml needed", "long_bow 6 4"),
        ("book rules.yaml --format markdown", "| Long bow | 6 | 4 |"),
        ("export rules.yaml needed --format csv", "weapons,near.roll,far.roll blade,3,7"),
    ],
)
def test_such_rows_are_shown_by_name(rules, run, line, words):
    rules(RANGES)
    assert words in " ".join(run(line).stdout.split())


@pytest.mark.parametrize(
    ("text", "old", "new", "code", "words"),
    [
        (RANGES, "Blade: [3", "bade: [3", "unknown-name", "did you mean `blade`"),
        (RANGES, "      Blade: [3, 7]\n", "", "gap", "no row for `blade`"),
        (RANGES, "by: weapons", "by: int", "type", "name a choice or a catalog"),
        (RANGES, "by: weapons", "by: wepons", "unknown-name", "did you mean `weapons`"),
        (RANGES, "by: weapons", "by: weapons\n    roll: d2", "structure", "has no `roll`"),
        (RANGES, "[attacker.weapon, at]", "[1, at]", "type", "choose from"),
        (SLOTS, "1: level + 1", "1: levle + 1", "unknown-name", "rules.yaml:6:47"),
        (SLOTS, "        - level\n      fire", "        - level > 1\n      fire", "type", "rules.yaml:12:11"),
        (SLOTS, "      cold:", "      clod:", "unknown-name", "did you mean `cold`"),
        (SLOTS, "1: level + 1", "1: d4", "dice-not-allowed", "rules.yaml:6"),
        (SLOTS, "1: level + 1", "1: size(wards)", "cycle", "wards"),
        (SLOTS, "level: 3", "level: {start: {1: 2}}", "type", "`type: map of K to V`"),
    ],
)
def test_a_slip_is_placed(rules, text, old, new, code, words):
    rules(text)
    problem = problem_of(rulecast.load, edited(old, new, "rules.yaml"))
    assert problem.code == code and words in str(problem)


@pytest.mark.parametrize(
    ("part", "items"), [("2..3", [6, 7]), ("3..1000000", [7, 8]), ("-1..2", [5, 6]), ("3..2", []), ("1..-1", [])]
)
def test_a_part_of_a_list_goes_as_far_as_the_list(part, items):
    assert list(rulecast.formula(f"[5, 6, 7, 8][{part}]").roll().value) == items


def test_the_odds_of_a_part_of_a_list():
    assert rulecast.formula("sum(ranked(3d6)[1..2])").odds().mean == Fraction(203, 24)
    assert rulecast.formula("size([5, 6, 7][2..d6])").odds().mean == Fraction(3, 2)


def test_maps_and_lists_of_formulas(rules, run):
    cast = rules(SLOTS).action("cast", {"caster.level": 5})
    done = cast.resolve(dice=[2])
    assert (done.results["left"], done.changes["caster.slots"]) == (14, ({1: 6, 2: 2}, {1: 4, 2: 2})) and done.trace
    assert cast.odds()["left"].mean == Fraction(29, 2) and {one["left"] for one in cast.sample(50, 1)} == {14, 15}
    assert "level + 1" in run("show rules.yaml").stdout and "level + 1" in run("book rules.yaml").stdout


def test_a_house_rule_changes_one_formula_of_a_map(rules, run):
    rules(SLOTS)
    game = rules("extends: rules.yaml\nsheet: {slots: {start: {1: 2 * level}}}", "house.yaml")
    assert game.action("cast").resolve(dice=[1]).changes["caster.slots"] == ({1: 6, 2: 1}, {1: 5, 2: 1})
    assert "2 * level" in run("diff rules.yaml house.yaml").stdout
