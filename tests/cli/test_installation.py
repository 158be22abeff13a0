"""The package as others get it: as a wheel, from git, and as a pre-commit hook. These need a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import BIN, BUNDLED, ROOT
from rulecast.analysis import hook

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
    assert list(Path("env").glob("lib/*/site-packages/rulecast/apps/web/static/workbench.js"))
    assert "[web]" in subprocess.run([rulecast, "serve", "fallout"], capture_output=True, text=True).stderr


def test_the_hook_on_real_commits(repository, write, tmp_path):
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks")}

    def configure(**settings):
        revision = call("git", "rev-parse", "HEAD", cwd=repository).strip()
        hooks = {"repo": str(repository), "rev": revision, "hooks": [{"id": "rulecast-check", **settings}]}
        write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [hooks]}))

    def commit():
        """What the hook said against it, after which the change is taken back."""
        call(*GIT, "add", "--all")
        done = subprocess.run([*GIT, "commit", "-qm", "Change"], capture_output=True, text=True, env=environment)
        assert "rulecast check" in done.stderr and "WARNING" not in done.stderr
        call(*GIT, "reset", "-q", "--hard")
        return done.stderr if done.returncode else ""

    base = "format: 1\nconstants: {bonus: 1}\n"
    call(*GIT, "init", "-q")
    call(BIN / "pre-commit", "install", env=environment)
    configure()
    write("elsewhere.yaml", "format: 1\nrounding: not covered\n")
    write("game/rulesets/base.yaml", base)
    for at in range(6):
        write(
            f"game/rulesets/mine{at}.yaml",
            "format: 1\nextends: base.yaml\n" + ("formulas: {f: bonus}" if not at else ""),
        )
    write("game/rulesets/hero.yaml", "ST: 9\n")
    write("game/rulesets/rogue.yaml", "format: 1\nlike: raider\n")
    assert commit() == ""
    write("game/rulesets/base.yaml", base.replace("bonus", "edge"))
    assert "mine0.yaml:3:15: error[unknown-name]" in commit()
    write("game/rulesets/base.yaml", base + "rounding: dwon\n")
    assert commit().count("error[bad-value]") == 1
    os.rename("game/rulesets/base.yaml", "base.yaml")
    assert "there is no ruleset `base.yaml`" in commit()

    configure(files="^other/", exclude="draft", args=["--strict"])
    write("other/base.yaml", base)
    write("other/mine.yaml", "format: 1\nextends: base.yaml\n")
    write("other/draft.yaml", "format: 1\nrounding: dwon\n")
    write("game/rulesets/base.yaml", "format: 1\nrounding: no longer covered\n")
    assert commit() == ""
    os.remove("other/base.yaml")
    assert "other/mine.yaml:2:10: error[file]" in commit()
    write("other/base.yaml", base + "actions: {a: {steps: [let: {idle: 1}]}}\n")
    assert "warning[unused-let]" in commit()


def test_the_rev_in_the_manual_draws_no_warning():
    block = re.search(
        r"```yaml\n(repos:.*?)```", (ROOT / "docs/command-line.md").read_text(encoding="utf-8"), re.DOTALL
    )
    Path("shown.yaml").write_text(block[1])
    assert call(BIN / "pre-commit", "validate-config", "shown.yaml") == ""


def test_our_own_configuration_uses_the_hook():
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ours = yaml.safe_load((ROOT / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"][0]
    assert (ours["id"], ours["files"]) == (published["id"], published["files"]) == (hook.HOOK, hook.USUAL_FILES)
    call(BIN / "pre-commit", "validate-config", ROOT / ".pre-commit-config.yaml")
