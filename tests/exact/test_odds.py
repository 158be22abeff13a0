"""`odds`, `compare` and `diff`. The figures are worked out by hand from skirmish.yaml."""

import csv
import io
import shutil
from fractions import Fraction

import pytest

import rulecast
from helpers import edited


def exact(report, name):
    return {row["value"]: row["exact"] for row in report["odds"][name]}


def test_the_odds_of_every_result(data):
    report = data("odds skirmish.yaml strike")
    assert exact(report, "place") == {None: "1/2", "Leg": "1/4", "Body": "1/6", "Head": "1/12"}
    assert exact(report, "damage") == {0: "1/2", 2: "1/8", 3: "5/24", 4: "1/12", 5: "1/24", 6: "1/24"}
    assert (report["mean"], report["cut_off"]) == ({"hit": "1/2", "damage": "5/3"}, 0)
    assert [one["why"] for one in report["assumed"]] == ["heads may be too soft"]


def test_of_and_given(data):
    report = data("odds skirmish.yaml strike --of 'defender.hp < 4' --of damage/2 --given hit")
    assert exact(report, "defender.hp < 4") == {False: "5/6", True: "1/6"}
    assert exact(report, "damage/2")["3/2"] == "5/12"
    assert report["given"] == "1/2"


def test_a_condition_that_never_holds(run):
    assert "never happens" in run("odds skirmish.yaml strike --given 'damage > 9'", 1).stderr


def test_the_chart(run):
    lines = run("roll 2d2 --odds").stdout.splitlines()
    assert lines[0] == "value   mean 3, spread 0.707"
    assert lines[3].split() == ["3", "50.00%", "75.00%", "1/2", "█" * 30]


def test_a_table(data):
    assert exact(data("table skirmish.yaml places d6+2 --odds"), "extra") == {0: "1/6", 1: "1/3", 3: "1/2"}


def test_large_pools_are_not_listed_out(rules):
    game = rules("""
        actions:
          a:
            results: {net: 0, botch: false, top: 0}
            steps:
              - let: {dice: 30d10}
              - set:
                  net: count(dice >= 6) - count(dice == 1)
                  botch: count(dice >= 6) == 0
                  top: highest(dice)
    """)
    odds = game.action("a").odds()
    assert (odds["net"].mean, odds["botch"][True], odds["top"][10]) == (
        12,
        Fraction(1, 2**30),
        1 - Fraction(9, 10) ** 30,
    )


def test_what_is_too_large_names_its_step_and_can_be_sampled(write, run, data):
    write("big.yaml", "format: 1\nactions:\n  a: {results: {n: 0}, steps: [set: {n: d2000 * d2000}]}\n")
    refusal = run("odds big.yaml a", 1).stderr
    assert "in the step `n`" in refusal and "--trials" in refusal
    report = data("odds big.yaml a --of 'n > 0' --of n --trials 4000 --seed 1")
    assert abs(Fraction(report["mean"]["n"]) - 1000.5**2) < 2 * report["mean_margin"]["n"] < 80_000


def test_a_sampled_margin(data):
    assert data("roll d2 --trials 10000 --seed 1")["margin"] == pytest.approx(1.96 * 0.5 / 100, rel=0.02)


def test_distribution_helpers():
    odds = rulecast.formula("d4").odds()
    assert (odds.mean, odds.at_least(2), odds.spread) == (Fraction(5, 2), Fraction(3, 4), 1.25**0.5)


def test_compare_ranks_a_grid_and_gives_reasons(data):
    rows = data("compare skirmish.yaml strike --vary attacker.weapon --vary from --of damage --of hit")["rows"]
    assert rows[0]["setting"] == {"attacker.weapon": "short_sword", "from": "high"}
    assert rows[0]["mean"] == {"damage": "35/12", "hit": "1/2"}
    assert [row["reason"] for row in rows] == [None] * 5 + ["A staff has no high cut."]


def test_compare_over_a_range_as_csv(run):
    rows = list(
        csv.reader(
            io.StringIO(
                run("compare skirmish.yaml strike --vary attacker.might=2..6:2 --of=-damage --csv --unranked").stdout
            )
        )
    )
    assert rows[0] == ["attacker.might", "'-damage", "refused", "reason", "conditions"]
    assert [(row[0], float(row[1])) for row in rows[1:]] == [("2", -5 / 3), ("4", -13 / 6), ("6", -8 / 3)]


def test_compare_as_a_grid(run):
    lines = run(
        "compare skirmish.yaml strike --vary attacker.might=1,6 --vary attacker.weapon=staff,short_sword"
        " --of damage --grid"
    ).stdout.splitlines()
    assert [line.split()[-1] for line in lines[4:6]] == ["short_sword", "staff"]


@pytest.mark.parametrize("vary", ["attacker.weapon=staff,stuff", "attacker.hp", "weapon"])
def test_a_slip_in_vary_stops_the_comparison(run, vary):
    assert "error[" in run(f"compare skirmish.yaml strike --vary {vary}", 1).stderr


@pytest.fixture
def diff(data):
    shutil.copy("skirmish.yaml", "old.yaml")
    return lambda old, new: data(f"diff old.yaml {edited(old, new)}")


def test_diff_puts_a_changed_weapon_in_hand(diff):
    report = diff("damage: 2d4", "damage: 2d4+2")
    assert tuple(report["changes"][0][key] for key in ("what", "old", "new")) == (
        "weapons entry short_sword.cuts.high.damage",
        "2d4",
        "2d4+2",
    )
    impact = report["odds"][0]
    assert impact["setting"] == {"attacker.weapon": "short_sword", "from": "high"}
    assert [(one["old"], one["new"]) for one in impact["shifts"] if one["measure"] == "damage"] == [("35/12", "47/12")]


def test_diff_finds_where_a_constant_matters(diff):
    impact = diff("bonus: 2", "bonus: 3")["odds"][0]
    assert impact["setting"] == {"attacker.guard": "high"}
    assert [(one["old"], one["new"]) for one in impact["shifts"] if one["measure"] == "hit"] == [("5/6", "1")]


def test_diff_names_rows_and_steps(diff):
    edited("[Body, 1]", "[Body, 2]")
    assert [one["what"] for one in diff(">= 4", ">= 5")["changes"]] == [
        "table places, row 4-5 extra",
        "action strike, step to_hit",
    ]


def test_spelling_is_no_difference(diff):
    edited("1-3: Leg", "01 to 03: {place: Leg}")
    same = diff("1d2+might/2", "1D2 + Might / 2")
    assert same.pop("sentence") == "The rules are the same." and not any(same.values())
