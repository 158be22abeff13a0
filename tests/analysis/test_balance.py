"""`balance` bounds, and `diff --since`. A staff does 5/3; a short sword 5/3 from low and 35/12 from high."""

import subprocess
from pathlib import Path

import pytest

import rulecast
from helpers import edited

BOUNDED = """
    format: 1
    extends: skirmish.yaml
    balance:
      modest:
        do: strike
        vary: [attacker.weapon, from]
        keep: {damage: at most 3}
      even:
        fight: [a:ogre, b:ogre]
        keep: {wins: 49% to 51%}
"""


@pytest.fixture
def house(write):
    write("base.yaml", BOUNDED)
    return lambda text: write("mine.yaml", "format: 1\nextends: base.yaml\n" + text)


def only_problem(name):
    (problem,) = rulecast.find_problems(name)
    return problem


def bounded(write, bound):
    return write("rules.yaml", f"format: 1\nextends: skirmish.yaml\nbalance:\n  fair: {bound}\n")


def test_a_breach_points_at_the_new_weapon_and_only_check_minds(house, run):
    name = house("catalogs:\n  weapons:\n    entries:\n      maul: {price: 1, cuts: {low: {ap: 3, damage: 30d6}}}\n")
    problem = only_problem(name)
    assert (problem.code, problem.file, problem.line, problem.column) == ("unbalanced", "mine.yaml", 6, 7)
    assert "`maul`" in problem.message and "52.917" in problem.message and "base.yaml:7" in problem.message
    assert rulecast.find_problems("base.yaml") == []
    run("resolve mine.yaml strike attacker.weapon=maul")
    assert "unbalanced" in run("check --hook mine.yaml", 1).stdout


def test_a_breach_points_at_the_line_that_changed_an_old_weapon(house):
    problem = only_problem(
        house("catalogs:\n  weapons:\n    entries:\n      staff:\n        cuts: {low: {damage: 9}}\n")
    )
    assert (problem.file, problem.line) == ("mine.yaml", 7) and "`staff`" in problem.message


def test_a_fight_that_tips_points_at_what_a_later_file_changed(house, write):
    write("base.yaml", BOUNDED.replace("a:ogre, b:ogre", "ogre, scout").replace("49% to 51%", "over 1%"))
    problem = only_problem(house("characters:\n  ogre: {hp: 0}\n"))
    assert (problem.file, problem.line) == ("mine.yaml", 4) and "`wins` is 0.00%" in problem.message


def test_a_house_rule_can_widen_or_remove_a_bound(house):
    maul = "catalogs: {weapons: {entries: {maul: {price: 1, cuts: {low: {ap: 3, damage: 9}}}}}}\n"
    assert rulecast.find_problems(house(maul + "balance: {modest: {keep: {damage: at most 5}}}")) == []
    assert rulecast.find_problems(house(maul + "remove: [balance.modest]")) == []


@pytest.mark.parametrize(
    ("keep", "holds"),
    [
        *(
            (f"hit: '{text}'", True)
            for text in ("1/2", "50%", "At Most 50 %", "40-60%", "between 0.4 and 0.5", "<= .5")
        ),
        *((f"hit: '{text}'", False) for text in ("under 50%", "> 0.5", "51% or more", "10 to 49%", "about 49%")),
        *((f"damage: {text}", True) for text in ("about 1.67", "about 1.7", "about 2", "5/3", "-1 to 2")),
        *((f"damage: {text}", False) for text in ("about 1.66", "1.667", "about 1.670", "at least 1.6667")),
    ],
)
def test_the_ways_to_write_a_bound(keep, holds, write):
    problems = rulecast.find_problems(bounded(write, f"{{do: strike, keep: {{{keep}}}}}"))
    assert [problem.code for problem in problems] == ([] if holds else ["unbalanced"])


@pytest.mark.parametrize(
    ("bound", "at", "words"),
    [
        ("{do: strike, keep: {damage: roughly two}}", "roughly", "`at most 1.8`"),
        ("{do: strike, keep: {damage: 'at most 1,8'}}", "'at most", "decimals take a point"),
        ("{do: strike, keep: {hit: 40 to 60}}", "40", "add `%`"),
        ("{do: strike, keep: {damage: 3 to 1}}", "3 to", "lower end first"),
        ("{do: strike, keep: {damgae: at most 1}}", "damgae", "did you mean `damage`?"),
        ("{do: strik, keep: {damage: at most 1}}", "strik", "did you mean `strike`?"),
        ("{do: strike, vary: [attacker.wepon], keep: {damage: at most 9}}", "wepon", "did you mean `weapon`?"),
        ("{do: strike, vary: [attacker.hp=1..99999], keep: {damage: at most 9}}", "1..9", "take steps"),
        ("{do: strike, with: {from: high}, keep: {damage: at most 9}}", "fair", "checks nothing"),
        ("{do: strike, then: [scout], keep: {damage: at most 9}}", "then", "only for a fight"),
        ("{do: strike, vary: attacker.hp=0..1, keep: {damage / attacker.hp: at most 9}}", "fair", "attacker.hp=0"),
        ("{do: strike}", "fair", "bounds nothing"),
        ("{keep: {damage: at most 9}}", "fair", "either `do`"),
        ("{fight: [ogre, scuot], keep: {wins: over 0}}", "scuot", "did you mean `scout`?"),
        ("{fight: [ogre, scout], keep: {win: over 0}}", "win:", "did you mean `wins`?"),
    ],
)
def test_a_bound_that_cannot_be_checked_never_passes(bound, at, words, write):
    problem = only_problem(bounded(write, bound))
    assert (problem.severity, problem.file, problem.line) == ("error", "rules.yaml", 4)
    assert problem.excerpt[problem.column - 1 :].startswith(at) and words in str(problem)


def test_an_example_takes_the_figure_that_odds_prints():
    edited("chance: {hit: 1/2}", "chance: {hit: at least 40%, place == 'Head': about 8.33%}")
    assert rulecast.find_problems("skirmish.yaml") == []
    assert "`about 8.33%`" in only_problem(edited("about 8.33%", "8.33%")).hint


def test_the_bound_that_new_offers_holds_until_a_slip(run):
    run("new mine.yaml --extends fallout")
    rules, _, bound = Path("mine.yaml").read_text(encoding="utf-8").partition("# balance:")
    Path("mine.yaml").write_text(f"{rules}balance:{bound.replace('# ', '')}", encoding="utf-8")
    assert bound and rulecast.find_problems("mine.yaml") == []
    assert only_problem(edited("2D3+((", "20D3+((", "mine.yaml")).code == "unbalanced"


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments], check=True, capture_output=True
    )


@pytest.fixture
def committed(house):
    house("")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Rules"]):
        git(*arguments)


def test_diff_since_reads_the_extended_files_from_git_and_moves_the_bounds(committed, data, run):
    assert data("diff --since HEAD mine.yaml")["changes"] == []
    Path(edited("1d2+might/2", "7")).rename("moved.yaml")
    edited("skirmish.yaml", "moved.yaml", "base.yaml")
    found = data("diff --since HEAD mine.yaml")
    assert [(one["old"], one["new"]) for one in found["changes"]] == [("1d2+might/2", "7")]
    (moved,) = found["balance"][0]["figures"]
    assert moved["setting"] == {"attacker.weapon": "staff", "from": "low"}
    assert (moved["old"], moved["new"], moved["holds"]) == ("5/3", "47/12", False)
    assert "1.667 3.917 +2.250 not at most 3" in " ".join(run("diff --since HEAD mine.yaml").stdout.split())
    assert rulecast.load("mine.yaml", revision="HEAD").describe("staff") != rulecast.load("mine.yaml").describe("staff")


def test_diff_lists_a_changed_bound(committed, data):
    (change,) = data(f"diff --since HEAD {edited('at most 3', 'at most 4', 'base.yaml')}")["changes"]
    assert (change["what"], change["new"]) == ("balance modest.keep.damage", "at most 4")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("nope mine.yaml", "no revision `nope`"), ("--output=x mine.yaml", "no revision"), ("HEAD new.yaml", "in HEAD")],
)
def test_what_git_does_not_have(arguments, words, committed, write, run):
    write("new.yaml", "format: 1\nextends: fallout\n")
    assert words in run(f"diff --since={arguments}", 1).stderr


def test_diff_since_outside_a_repository(run, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    assert "not in a git repository" in run("diff --since HEAD skirmish.yaml", 1).stderr
