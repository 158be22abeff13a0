"""Values given by their path. In skirmish.yaml, half of all strikes hit, and the place adds 5/6 on average."""

from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest

import rulecast
from helpers import problem_of


def mean(values, of="damage", ruleset="skirmish.yaml"):
    return rulecast.load(ruleset).action("strike", values).odds(of)[of].mean


def with_a_hit_of(amount):
    return (amount + Fraction(5, 6)) / 2


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"weapons.staff.cuts.low.damage": "1d6+might"}, with_a_hit_of(Fraction(13, 2))),
        ({"Weapons.STAFF.Cuts.Low": {"damage": 7}}, with_a_hit_of(7)),
        ({"weapons.staff": {"cuts": {"low": {"damage": 7}}}}, with_a_hit_of(7)),
        ({"attacker.weapon.cuts.low.damage": 7, "attacker.weapon": "short sword"}, with_a_hit_of(7)),
        ({"weapons.staff.cuts.high": {"ap": 1, "damage": 9}, "from": "high"}, with_a_hit_of(9)),
        ({"weapons.short_sword.cuts.low.damage": 7, "attacker.weapon": "blunt sword"}, with_a_hit_of(7)),
        ({"places.2.extra": 2}, with_a_hit_of(Fraction(7, 2))),  # the row 1-3, half the time
        ({"places.4-5.extra+": 3}, with_a_hit_of(Fraction(7, 2))),
        ({"places.99.extra": 9}, with_a_hit_of(Fraction(7, 2))),
    ],
)
def test_a_path_gives_the_value(values, expected):
    assert mean(values) == expected


def test_an_entry_that_is_like_another_keeps_what_it_says_itself():
    values = {"attacker.weapon": "blunt sword", "weapons.short sword.price": 99}
    assert mean(values, "attacker.weapon.price") == 4
    own_first = {"weapons.blunt_sword.cuts.low.damage": 1, "weapons.short_sword.cuts.low.damage": 7}
    assert mean(values | own_first) == with_a_hit_of(1)


def test_it_changes_for_all_who_hold_one_and_says_so(run):
    done = run("odds skirmish.yaml strike attacker.weapon.price=9 --of defender.weapon.price")
    assert "mean 9" in done.stdout
    assert "for all who hold one" in done.stderr and "`weapons.staff.price`" in done.stderr


def test_the_ruleset_stays_as_it_was():
    ruleset = rulecast.load("skirmish.yaml")
    ruleset.action("strike", {"weapons.staff.cuts.low.damage": 7, "places.1.extra": 5}).odds()
    assert ruleset.action("strike").odds()["damage"].mean == Fraction(5, 3)


def test_a_fight_goes_as_with_the_house_rule_in_every_runner(write):
    house = """
        format: 1
        extends: skirmish.yaml
        catalogs: {weapons: {entries: {staff: {cuts: {low: {ap: 3, damage: 1d3}}}}}}
        tables: {places: {rows: {4-5: {extra: 2}}}}
    """
    values = {"ogre.weapon.cuts.low.ap": 3, "weapons.staff.cuts.low.damage": "1d3", "places.4.extra": 2}
    given = rulecast.load("skirmish.yaml").fight("ogre", "scout", values)
    written = rulecast.load(write("house.yaml", house)).fight("ogre", "scout")
    assert given.odds().wins == pytest.approx(written.odds().wins)
    assert given.play(3).left == written.play(3).left
    with ProcessPoolExecutor(2) as executor:
        assert given.simulate(2000, 1, executor).wins == written.simulate(2000, 1).wins


def test_an_entry_that_dice_choose_has_the_value_too(rules):
    ruleset = rules("""
        catalogs: {guns: {fields: {hit: formula}, entries: {.44 magnum: {hit: 2}, bow: {hit: 4}}}}
        sheet: {gun: {type: guns, default: bow}}
        actions:
          shoot:
            inputs: {me: character}
            results: {x: 0}
            steps: [{if: d2 == 1, then: [{set: {me.gun: '".44 magnum"'}}]}, {set: {x: me.gun.hit(me)}}]
    """)
    assert dict(ruleset.action("shoot", {"guns..44 magnum.hit": "d[8]"}).odds()["x"]) == {4: 0.5, 8: 0.5}


def test_a_table_with_two_axes_and_a_record_on_the_sheet(rules):
    ruleset = rules("""
        types: {pair: {a: 1, b: 2}}
        constants: {costs: {type: map of int to int, value: {1: 10, 2: 20}}}
        sheet: {both: {type: pair, default: {}}}
        tables: {grid: {columns: {n: int}, across: [1-2, 3+], rows: {1: [1, 2], 2+: [3, 4]}}}
        actions:
          add:
            inputs: {me: character}
            results: {x: 0}
            steps: [{set: {x: 'grid[2, 7].n + grid[2, 1].n + me.both.a + me.both.b + costs[1] + costs[2]'}}]
    """)
    values = {"grid.5.4": 400, "me.both.b": 2000, "costs.2": 20000}
    assert ruleset.action("add", values).resolve(1).results["x"] == 400 + 3 + 1 + 2000 + 10 + 20000


def test_it_is_not_stored(data):
    command = "resolve skirmish.yaml strike attacker=ogre defender=scout --state night.yaml --dice 4,1,1"
    assert data(f"{command} attacker.weapon.cuts.low.damage=1d1")["results"]["damage"] == 1
    assert "1d1" not in Path("night.yaml").read_text(encoding="utf-8").partition("log:")[0]
    assert data(f"{command} attacker.ap=3")["results"]["damage"] == 1 + 6 // 2


@pytest.mark.parametrize(
    ("path", "value", "column", "words"),
    [
        ("weapons.staf.price", 1, 9, "did you mean `staff`?"),
        ("weapons.staff.cuts.low.aq", 1, 24, "`ap`"),
        ("weapons.staff.cuts.lwo.ap", 1, 20, "did you mean `low`?"),
        ("weapons.staff.cuts.high.ap", 1, 20, "give `high` whole"),
        ("weapon.staff.price", 1, 1, "`attacker.weapon.staff.price`"),
        ("staff.price", 1, 1, "`weapons.staff.price`"),
        ("weapons.staff", 1, 9, "`price`"),
        ("weapons.staff.price.x", 1, 21, "end the path at `price`"),
        ("weapons.staff.price", "2d6", 21, "give a plain number"),
        ("weapons.staff.cuts.low.damage", "d6+mihgt", 34, "did you mean `might`?"),
        ("attacker.weapon.prise", 1, 17, "did you mean `price`?"),
        ("places.0.extra", 1, 8, "`1-3`"),
        ("places.1", 1, 8, "`extra`"),
    ],
)
def test_a_wrong_path_says_what_would_work(path, value, column, words):
    problem = problem_of(mean, {path: value})
    assert problem.column == column and words in problem.hint


def test_a_value_that_nothing_reads_gets_a_note(run):
    assert "never reads" in run("odds skirmish.yaml strike weapons.short_sword.cuts.low.ap=2").stderr
    assert run("odds skirmish.yaml strike weapons.staff.cuts.low.ap=1 places.1.extra=1").stderr == ""
