"""The package as others get it: as a wheel, from git, and as a pre-commit hook. These need a package index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import BIN, BUNDLED, ROOT

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]


def call(*command, **more):
    done = subprocess.run(command, capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as it is now, committed to a new repository."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("interpreter", "rulesets", "schemas"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        call(*GIT, *command, cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_package_carries_all_that_it_needs(repository, way):
    source = f"git+{repository.as_uri()}"
    if way == "wheel":
        call(sys.executable, "-m", "build", "--outdir", "dist", repository)  # through the source distribution
        (source,) = Path("dist").glob("*.whl")
    call(sys.executable, "-m", "venv", "--without-pip", "env")
    call(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--quiet", source)
    rulecast = "env/bin/rulecast"
    result = json.loads(call(rulecast, *["resolve", "boot-hill", "grapple", "--dice", "13", "--json"]))
    assert result["results"]["hold"] == "right_arm_lock"
    assert "no problems" in call(rulecast, "check", "--strict", "skirmish.yaml", *BUNDLED)
    assert "<h1>Vampire" in call(rulecast, "book", "vampire")
    assert list(Path("env").glob("lib/*/site-packages/rulecast/web/static/workbench.js"))
    assert "[web]" in subprocess.run([rulecast, "serve", "fallout"], capture_output=True, text=True).stderr


def test_the_hook_in_real_pre_commit(repository, write, tmp_path):
    revision = call("git", "rev-parse", "HEAD", cwd=repository).strip()
    write(
        ".pre-commit-config.yaml",
        yaml.safe_dump({"repos": [{"repo": str(repository), "rev": revision, "hooks": [{"id": "rulecast-check"}]}]}),
    )
    write("elsewhere.yaml", "not: a ruleset\n")
    write("game/rulesets/mine.yaml", "format: 1\nextends: fallout\n")
    call(*GIT, "init", "-q")
    call(*GIT, "add", ".")
    hook = {
        "args": [BIN / "pre-commit", "run", "--all-files"],
        "env": os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks")},
    }
    assert "Passed" in call(*hook["args"], env=hook["env"])
    write("game/rulesets/mine.yaml", "format: 1\nextends: fallout\nrounding: dwon\n")
    done = subprocess.run(**hook, capture_output=True, text=True)
    assert done.returncode == 1 and "game/rulesets/mine.yaml:3:11: error[bad-value]" in done.stdout


def test_our_own_configuration_uses_the_hook():
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ours = yaml.safe_load((ROOT / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"][0]
    assert (ours["id"], ours["files"]) == (published["id"], published["files"])
    call(BIN / "pre-commit", "validate-config", ROOT / ".pre-commit-config.yaml")
