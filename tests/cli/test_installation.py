"""The package as others get it: as a wheel, from git, and as a pre-commit hook. These need a package index."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import BIN, BUNDLED, ROOT, RULECAST
from rulecast.apps.cli import hook

GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
HERO_IN_AN_EXAMPLE = "extends: fallout\nexamples: [{play: [{do: new_turn, with: {attacker: ../hero.yaml}}]}]"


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
    call("env/bin/python", "-c", "import rulecast.apps.web.server")
    assert call(rulecast, "lsp", stdin=subprocess.DEVNULL) == ""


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


@pytest.mark.parametrize("needed", ["extends: ../base.yaml", "extends: ../link.yaml", HERO_IN_AN_EXAMPLE])
def test_the_hook_refuses_rules_that_need_an_untracked_file(write, run, needed):
    call(*GIT, "init", "-q")
    write("rulesets/mine.yaml", f"format: 1\n{needed}\n")
    write("base.yaml", "format: 1\nextends: fallout\n")
    write("hero.yaml", "ST: 9\n")
    os.symlink("skirmish.yaml", "link.yaml")
    call(*GIT, "add", "rulesets", "skirmish.yaml")
    said = run("check --hook rulesets/mine.yaml", 1).stdout
    assert "rulesets/mine.yaml:" in said and f"git add {re.search(r'[a-z]+[.]yaml', needed)[0]}" in said
    call(*GIT, "add", ".")
    run("check --hook rulesets/mine.yaml")


@pytest.mark.parametrize(("folder", "option"), [(".", "-c ci/hooks.yaml"), ("ci", "--config=hooks.yaml")])
def test_the_hook_keeps_to_the_configuration_that_pre_commit_was_given(write, tmp_path, folder, option):
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    local = published | {"language": "system", "entry": f"{shlex.join(map(str, RULECAST))} check --hook"}
    for name, more in (("ci/hooks.yaml", {"exclude": "draft"}), (".pre-commit-config.yaml", {})):
        write(name, yaml.safe_dump({"repos": [{"repo": "local", "hooks": [local | more]}]}))
    write("rulesets/draft.yaml", "format: 1\nrounding: dwon\n")
    write("rulesets/mine.yaml", "format: 1\nextends: fallout\n")
    call(*GIT, "init", "-q")
    call(*GIT, "add", ".")
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks"), "PWD": os.path.abspath(folder)}
    said = call(BIN / "pre-commit", "run", "--verbose", *option.split(), cwd=folder, env=environment)
    assert "1 file checked: no problems" in said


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
