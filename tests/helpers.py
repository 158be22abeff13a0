import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import pytest

import rulecast

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parent
BIN = Path(sys.executable).parent
RULECAST = [sys.executable, "-m", "rulecast"]
BUNDLED = sorted(
    path.relative_to(ROOT / "rulesets").with_suffix("").as_posix() for path in ROOT.glob("rulesets/**/*.yaml")
)


def problem_of(function, *arguments, **more):
    """The one problem that a call raises."""
    with pytest.raises(rulecast.RulesError) as raised:
        function(*arguments, **more)
    assert len(raised.value.problems) == 1, str(raised.value)
    return raised.value.problems[0]


def edited(old, new, name="skirmish.yaml"):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new, 1), encoding="utf-8")
    return name


class TooManyRolls(Exception):
    pass


def every_outcome(thing, most=3_000):
    """Each Result of an action or a formula, or None where it is refused, with its chance: by trying all dice."""
    waiting, tried = [[]], 0
    while waiting:
        picks, sides = waiting.pop(), []

        def next_die(faces, _, picks=picks, sides=sides):
            if len(sides) == len(picks):
                waiting.extend([*picks, at] for at in range(1, len(faces)))
                picks.append(0)
            sides.append(len(faces))
            return faces[picks[len(sides) - 1]]

        try:
            result = getattr(thing, "action", thing).resolve(dice=next_die)
        except rulecast.Refused:
            result = None
        chance = Fraction(1)
        for count in sides:
            chance /= count
        if (tried := tried + 1) + len(waiting) > most:
            raise TooManyRolls
        yield result, chance


def tally(pairs):
    totals = Counter()
    for value, chance in pairs:
        totals[value] += chance
    whole = sum(totals.values())
    return {value: chance / whole for value, chance in totals.items()}


def program_named(*names):
    """Its path. Without it, the test skips; in CI, it fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return found


@contextmanager
def serving(ruleset):
    """The address of a real workbench."""
    server = subprocess.Popen([*RULECAST, "serve", ruleset, "--port", "0"], stdout=subprocess.PIPE, text=True)
    try:
        yield re.search(r"http://\S+", server.stdout.readline())[0]
    finally:
        server.kill()
        server.communicate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program_named("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
