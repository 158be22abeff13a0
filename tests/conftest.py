import json
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import rulecast
from helpers import TESTS
from rulecast.apps.cli.main import cli

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=10_000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test runs in an empty folder that holds skirmish.yaml, with a cache of its own."""
    folder = tmp_path / "work"
    folder.mkdir()
    shutil.copy(TESTS / "skirmish.yaml", folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RULECAST_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture
def write():
    def write_file(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    return write_file


@pytest.fixture
def rules(write):
    """Loads a ruleset from its text, without the `format` line."""
    return lambda text, name="rules.yaml": rulecast.load(write(name, "format: 1\n" + textwrap.dedent(text)))


@pytest.fixture
def run():
    def run_command(line, status=0, typed=None):
        done = CliRunner().invoke(cli, shlex.split(line), input=typed, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run_command


@pytest.fixture
def data(run):
    return lambda line, status=0: json.loads(run(f"{line} --json", status).stdout)
