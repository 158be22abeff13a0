"""Each slip gives one message, at its place, with the fix."""

import re
import shutil
from pathlib import Path
from typing import get_args

import pytest

import rulecast
from helpers import ROOT, TESTS, edited
from rulecast.base.problems import ProblemCode


@pytest.mark.parametrize("code", get_args(ProblemCode))
def test_every_code_has_a_file_that_triggers_it_and_an_entry_in_the_docs(code, run):
    lines = Path(shutil.copy(TESTS / "broken" / f"{code}.yaml", ".")).read_text(encoding="latin-1").splitlines()
    command = lines[0].removeprefix("# run: ") if lines[0].startswith("# run") else f"check {code}.yaml --strict"
    output = run(command, 0 if code in ("conditions", "no-side", "shared", "unread") else 1).output
    found = re.findall(r"^\S+:(\d+):\d+: \w+\[(.+?)\]", output, re.MULTILINE)
    found += [(line, "refused") for line in re.findall(r"^Refused: .* \(\S+:(\d+)\)$", output, re.MULTILINE)]
    marked = [str(number) for number, line in enumerate(lines, 1) if line.endswith("# here")]
    assert found == [(*(marked or ["1"]), code)]
    assert f"| `{code}` |" in (ROOT / "docs/problems.md").read_text(encoding="utf-8")


def test_a_message_says_where_what_and_how(run):
    edited("1d2+might/2", "1d2+mihgt/2")
    assert run("resolve skirmish.yaml strike", 1).stderr == (
        "skirmish.yaml:33:36: error[unknown-name]: `mihgt` is not on the sheet\n"
        "   33 |           low: {ap: 2, damage: 1d2+mihgt/2}\n"
        "      |                                    ^^^^^\n"
        "  did you mean `might`?\n"
    )


@pytest.mark.parametrize(
    ("old", "new", "mended"),
    [
        ("damage: 1d4}", "damage: max(1, 1d4)}", 'low: {ap: 1, damage: "max(1, 1d4)"}'),
        ("damage: 1d4}", "damage: places[d6].extra}", 'low: {ap: 1, damage: "places[d6].extra"}'),
        ("damage: 1d4}", "damage: (might: 2)}", 'low: {ap: 1, damage: "(might: 2)"}'),
        ("hit: d6 + edge(attacker)", "hit: (d6: 2)", 'hit: "(d6: 2) >= 4"'),
        ("message: A miss.", "message: {attacker} misses.", 'message: "{attacker} misses."'),
        ("message: A miss.", "message: {attacker}", 'message: "{attacker}"'),
        ("message: A miss.", "message: A miss: too bad", 'message: "A miss: too bad"'),
        ("6+: {", ">=6: {", '">=6": {place'),
        ("place: wound.place", 'place: "Head"', """place: '"Head"'"""),
        ("place: Head,", "place: Head, left side,", 'place: "Head, left side",'),
        ("[Body, 1]", "[Body, upper, 1]", '["Body, upper", 1]'),
        ("stop_if: not hit", 'stop_if: "Leg" == place', """stop_if: '"Leg" == place'"""),
        ("from in attacker.weapon.cuts", "[low] + [high] == [from]", 'require: "[low] + [high] == [from]"'),
        ("ogre: {might: 6,", "ogre {might: 6,", "ogre: {might: 6, hp: 10}"),
        ("might: 6, hp", "might: 6 hp", "ogre: {might: 6, hp: 10}"),
        ("hp: 10}", "hp 10}", "ogre: {might: 6, hp: 10}"),
        ("hp: 10}", "hp:10}", "ogre: {might: 6, hp: 10}"),
        ("ogre: {might", "ogre: might", "ogre: {might: 6, hp: 10}"),
    ],
)
def test_a_yaml_trap_shows_the_mended_line(old, new, mended):
    (problem,) = rulecast.find_problems(edited(old, new))
    assert new.partition("\n")[0] in problem.excerpt
    assert mended in problem.hint


@pytest.mark.parametrize(
    ("old", "new", "code", "says"),
    [
        ("price: 20", "prcie: 20", "unknown-name", "`price`"),
        ("price: 20", "price:", "empty-value", "price"),
        ("price: 20", "price: 20 gp", "type", "digits"),
        ("      price: int", "      prise: int", "unknown-name", "spelled that way only at skirmish.yaml:27"),
        ("cut: attacker", "cutt: attacker", "unknown-name", "`cutt`"),
        ("price: int", "price: integer", "unknown-name", "`int`"),
        ("high: {ap: 3", "hihg: {ap: 3", "unknown-name", "`high`"),
        ("like: short sword", "like: shortsword", "unknown-name", "short sword"),
        ("like: short sword", "like: blunt sword", "cycle", "blunt_sword -> blunt sword"),
        ("- stop_if:", "- stopif:", "unknown-key", "stop_if"),
        ("catalogs:", "catalog:", "unknown-key", "catalogs"),
        ("defender.hp - damage", "hp - damage", "unknown-name", "attacker.hp"),
        ("guard == high", "guard == hgih", "unknown-name", "`high`"),
        ("stop_if: not hit", "stop_if: damage", "type", "damage > 0"),
        ("do: strike\n\n", "do: turn\n\n", "cycle", "turn -> turn"),
        ("wound: places", "cut: 1\n          wound: places", "duplicate", "bound once"),
        ("from: {type", "high_guard_bonus: 0\n      from: {type", "duplicate", "constant"),
        ("4-5: [", "5-Apr: [", "date-range", "`4-5`"),
        ("4-5: [", "2024-04-05: [", "date-range", "`4-5`"),
        ("4-5: [", "5: [", "gap", "covers 4"),
        ("6+: {", "6: {", "past-end", "`6+`"),
        ("round: [turn]", "round: [trun]", "unknown-name", "`turn`"),
        ("price: 20", "price:\xa020", "yaml-syntax", "no-break"),
        ("format: 1\n", "```yaml\nformat: 1\n", "yaml-syntax", "backticks"),
        ("1-3: Leg", "1-3: Leg #2", "yaml-punctuation", '"Leg #2"'),
        ("stop_if: not hit", "stop_if: 50%", "formula-syntax", "d100 <= 50"),
        (">= 4", "=> 4", "formula-syntax", "`>=`"),
        ("1d2+might/2", "1d2+attacker.might", "unknown-name", "just `might`"),
        ("  ap: 3\n", "  ap: 3\n  source: text\n", "bad-name", "reserved"),
        ("1-3: Leg", '1-3: "Leg', "yaml-syntax", '1-3: "Leg"'),
        ("format: 1\n", "", "missing", "format"),
        ("  ap: 3\n", "   ap: 3\n", "yaml-syntax", "indented"),
        ("name: Skirmish", "name: !!python/object/apply:os.system [ls]", "yaml-punctuation", "tag"),
    ],
)
def test_one_slip_gives_one_message(old, new, code, says):
    (problem,) = rulecast.find_problems(edited(old, new))
    assert problem.code == code
    assert says in f"{problem.message} {problem.hint}"


def test_every_problem_comes_in_one_run():
    for old, new in [
        ("A miss.", "{attacker} misses"),
        ("rows:", "rose:"),
        ("price: 2", "price: two"),
        ("2d4", "2d4 +"),
        ("d4 + might", "d4 + mite + agility"),
    ]:
        edited(old, new)
    codes = [problem.code for problem in rulecast.find_problems("skirmish.yaml")]
    assert codes == ["type", "formula-syntax", "unknown-key", "yaml-punctuation", "unknown-name", "unknown-name"]


def test_a_place_is_found_inside_a_folded_formula(write):
    write("a.yaml", "format: 1\nformulas:\n  long: >-\n    1 + 2\n    + tree + 4\n")
    assert [(one.line, one.column) for one in rulecast.find_problems("a.yaml")] == [(5, 7)]


LOOK_UP = """
format: 1
sheet:
  skill: {default: 0, min: 0, max: 2}
  free: 0
tables:
  t: {columns: {n: int}, rows: {1-8: 0}}
actions:
  act:
    inputs: {who: character}
    results: {n: 0}
    steps:
      - let:
          roll: ROLL
      - if: TEST
        then:
          - set:
              n: t[roll].n
"""


@pytest.mark.parametrize(
    ("roll", "test", "says"),
    [
        ("d6 + who.skill", "true", None),
        ("d8 + who.skill", "true", "can come to 10"),
        ("d8 + who.skill", "roll <= 8", None),
        ("d6 - who.skill", "true", "`8 or less`"),
        ("d6 + who.free", "true", "no upper bound"),
        ("clamp(d6 + who.free, 1, 8)", "true", None),
        ("d6!", "true", "`1+`"),
        ("4d8kh1", "true", None),
        ("1 + count(7d6 > 3)", "true", None),
        ("d20 / 2 + 1", "true", "can come to 11"),
    ],
)
def test_a_look_up_is_followed_from_the_dice_and_the_bounds(write, roll, test, says):
    problems = rulecast.find_problems(write("a.yaml", LOOK_UP.replace("ROLL", roll).replace("TEST", test)))
    assert [says in f"{one.message} {one.hint}" for one in problems] == [True] * bool(says)


def test_a_warning_fails_only_under_strict(run):
    edited("6+: {", "6: {")
    assert "1 warning" in run("check skirmish.yaml").stdout
    run("check skirmish.yaml --strict", 1)


def test_check_takes_folders_and_passes_over_other_yaml(write, data):
    write("games/deep/bad.yml", "format: 1\nrounding: sideways\n")
    write("games/hero.yaml", "might: 4\n")
    assert [problem["file"] for problem in data("check games", 1)["problems"]] == ["games/deep/bad.yml"]


def test_github_annotations(write, run):
    write("a,b.yaml", "format: 1\nrounding: dwon\n")
    assert run("check a,b.yaml --format github", 1).stdout == (
        "::error file=a%2Cb.yaml,line=2,col=11,title=bad-value::`rounding` cannot be `dwon`%0Adid you mean `down`?\n"
    )


def test_a_long_chain_of_tests_before_a_missed_row_is_followed(write):
    chain = " or ".join(f"n == {number}" for number in range(40))
    text = f"""
        format: 1
        tables: {{loot: {{columns: {{gold: int}}, rows: {{1-6: 1}}}}}}
        actions:
          search:
            inputs: {{n: 0}}
            results: {{gold: 0}}
            steps: [{{if: {chain}, then: [{{set: {{gold: 'loot[n].gold'}}}}]}}]
    """
    assert [problem.code for problem in rulecast.find_problems(write("rules.yaml", text))] == ["past-end"]


def test_counts_inside_one_another_are_each_checked_once():
    """Checking each list twice would double the work at each level."""
    passes = "[true]"
    for level in range(18):
        passes = f"[count(x{level} for x{level} in {passes}) > 0]"
    assert rulecast.formula(f"size({passes})").odds()[1] == 1
