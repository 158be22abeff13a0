"""A ruleset from a stranger meets limits, runs no code, and shows nothing that is not its own."""

import os
import re
from pathlib import Path

import pytest

import rulecast
from helpers import ROOT, edited, problem_of
from rulecast.base import limits

ACT = "actions:\n  a:\n    results: {n: 2}\n    steps:\n"
PAST_A_LIMIT = {
    "10,000,000 bytes": "#" * limits.FILE_BYTES,
    "50 levels": "name: " + "[" * 5_000,
    "by aliases": "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "2,000 characters": "formulas: {f: " + "1+" * 1_500 + "1}",
    "60 operations": "formulas: {f: " + "(" * 900 + "1" + ")" * 900 + "}",
    "10,000 dice": ACT + "      - set: {n: 10001d6}",
    "1,000,000 sides": ACT + "      - set: {n: d1000001}",
    "30,000 dice": ACT + "      - set: {n: 99d1000000r>1}",
    "30 digits": ACT + "      - {repeat: 99, steps: [set: {n: n * n}]}",
    "100,000 steps": ACT
    + "      - {repeat: 999, steps: [{repeat: 999, steps: [{repeat: 999, steps: [set: {n: d2}]}]}]}",
    "50,000 operations": "formulas:\n  f0: d2\n"
    + "".join(f"  f{n + 1}: f{n} + f{n}\n" for n in range(25))
    + ACT
    + "      - set: {n: f25}",
    "30 rules": "formulas:\n  f0: 1\n" + "".join(f"  f{n + 1}: f{n}\n" for n in range(999)),
    "1,000 items": ACT.replace("2", "{type: list of int, default: [1]}")
    + "      - {repeat: 99, steps: [set: {n: n + n}]}",
    "100,000 characters": ACT.replace("2", "{type: text, default: x}")
    + "      - {repeat: 99, steps: [set: {n: twice.t(n)}]}\n"
    + "types: {r: {t: {type: template, takes: {s: text}}}}\n"
    + 'constants: {twice: {type: r, value: {t: "{s}{s}"}}}',
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_refusal_names_its_limit(limit):
    Path("a.yaml").write_text(f"format: 1\n{PAST_A_LIMIT[limit]}\n")
    for use in (lambda action: action.resolve(1), lambda action: action.sample(1, 1)):
        problem = problem_of(lambda use=use: use(rulecast.load("a.yaml").action("a")))
        assert problem.code == "limit" and limit in problem.message


def test_the_docs_state_every_limit():
    stated = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    numbers = [value for name, value in vars(limits).items() if name.isupper() and name != "NUMBER"]
    assert [number for number in numbers if f"{number:,.0f}" not in stated] == []


@pytest.mark.parametrize(
    "secret", ["token: hunter2\n", "hunter2: [\n", "format: json\ntoken: hunter2\n", "root:hunter2:0\n"]
)
def test_no_message_quotes_a_file_that_is_not_ours(write, run, secret):
    write("secret.yaml", secret)
    write("a.yaml", "format: 1\nextends: secret.yaml\n")
    edited("attacker: ogre", "attacker: secret.yaml")
    lines = [
        "check a.yaml",
        "check secret.yaml",
        "check skirmish.yaml",
        "show secret.yaml",
        "undo secret.yaml",
        "import secret.yaml -o b.yaml",
    ]
    for line in [*lines, "resolve skirmish.yaml strike attacker=secret.yaml"]:
        assert "hunter2" not in run(line, 1).output


def test_a_pipe_is_not_waited_for(write):
    os.mkfifo("pipe.yaml")
    assert problem_of(rulecast.load, write("a.yaml", "format: 1\nextends: pipe.yaml\n")).code == "file"


def test_names_and_text_never_reach_python(rules):
    game = rules("""
        actions:
          __import__:
            inputs: {random: 1, fuel: 2, __builtins__: 3}
            results: {state: text or none, floor: 0}
            steps:
              - set:
                  floor: random + fuel + __builtins__ + d1
                  state: "\\"'); open('made', 'w') #\\""
    """)
    assert game.action("__import__").sample(1) == [{"state": "'); open('made', 'w') #", "floor": 7}]
    assert not Path("made").exists()


@pytest.mark.parametrize(
    "line",
    [
        "resolve {} strike --dice 4,1,1",
        "odds {} strike",
        "show {} places",
        "table {} places 1 --json",
        "export {} places",
        "diff old.yaml {}",
        "fight {} ogre ogre ogre.hp=40 --seed 2",
        "show {} --merged",
        "compare {} strike --vary from",
    ],
)
def test_control_characters_and_markup_are_inert(run, line):
    Path("old.yaml").write_text(Path("skirmish.yaml").read_text())
    hostile = r'"[bold red]Leg\e]0;x\a\x9b2J\u202e[/]"'
    edited('"A {attacker.weapon} has no {from} cut."', hostile)
    shown = run(line.format(edited("1-3: Leg", f"1-3: {hostile}"))).stdout
    assert "[bold red]Leg" in shown
    assert not re.search("[\x1b\x07\x9b\u202e]", shown)
