import pytest

import rulecast


@pytest.fixture
def read(write, run):
    """The ruleset, and what was said of it."""

    def imported(name, text, options=""):
        said = run(f"import {write(name, text) if text else name} -o out.yaml --force {options}").stdout
        return rulecast.load("out.yaml"), said

    return imported


@pytest.fixture
def refusal(write, run):
    return lambda name, text, options="": (
        run(f"import {write(name, text) if text else name} --dry-run {options}", 1).stderr
    )
