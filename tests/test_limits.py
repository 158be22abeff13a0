"""Each limit is stated, and going past it is refused by name, in bounded memory."""

import subprocess
from concurrent import futures
from fractions import Fraction
from pathlib import Path

import pytest

import rulecast
from helpers import ROOT, RULECAST, problem_of
from limit_cases import CASES, act, nested, set_up
from rulecast.base import limits


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.mark.parametrize("case", CASES)
def test_a_refusal_names_its_limit_as_the_manual_does(case):
    words, command = set_up(case, Path())
    assert words in (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    if case == "ODDS_WORK":  # all of it would take long
        words, command = words.replace("120,000,", "1,200,"), [*command, "--effort", "0.01"]
    done = subprocess.run([*RULECAST, *command], capture_output=True, text=True, preexec_fn=cap_memory)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert words in done.stdout + done.stderr


def test_every_limit_has_a_case():
    assert {name for name in vars(limits) if name.isupper()} - CASES.keys() == {"DIFF_THINGS", "NUMBER", "WORKERS"}


def test_no_more_workers_than_windows_allows(run, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "rulecast.apps.cli.workers.ProcessPoolExecutor",
        lambda count, **_: asked.append(count) or futures.ThreadPoolExecutor(1),
    )
    run("fight skirmish.yaml ogre scout --trials 10 --workers 200")
    assert asked == [61] and "61 processes" in (ROOT / "docs/limits.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "formula", ["d2" + " * 999999" * 6, "d2 + " + "9" * 30, "(d2 * d1 * 10000000000) * 1" + "0" * 20]
)
def test_every_runner_holds_a_number_to_its_digits(formula):
    made = rulecast.formula(formula)
    assert [problem_of(use).code for use in (made.roll, made.odds, lambda: made.roll(dice=[1, 1]))] == ["limit"] * 3


def test_check_finds_deep_loops_even_behind_a_refusal(write):
    text = act("require: false") + f"      - {nested(16)[1:-1]}\n"
    assert [one.code for one in rulecast.find_problems(write("a.yaml", text))] == ["limit"]


def test_five_hundred_stops_in_a_row(write):
    steps = "".join(f"      - {{set: {{n: first + {at}}}}}\n      - stop_if: r == {at}\n" for at in range(1, 501))
    steps = steps.replace("      - stop_if: r == 30\n", "      - stop_if: r == 30\n      - let: {late: 2d1}\n")
    text = act("let: {r: d600, first: d1}") + steps + "      - set: {n: late + count(late == 1)}\n"
    assert rulecast.find_problems(write("a.yaml", text)) == []
    action = rulecast.load("a.yaml").action("a")
    assert action.resolve(dice=[500, 1, 1, 1]).results == {"n": 501} and action.resolve(dice=[7, 1]).results == {"n": 8}
    expected = {at + 1: Fraction(1, 600) for at in range(1, 501)}
    assert dict(action.odds()["n"]) == expected | {4: Fraction(101, 600)}
    assert {one["n"] for one in action.sample(200, 1)} <= expected.keys()
