"""Runs each page from top to bottom.

A `yaml` block that starts with `# NAME.yaml` is saved, and must pass `check` unless the page shows its problem.
A `csv` block is saved as `table.csv`.
In a `console` block, each `$` line is run and the lines after it must be all that it prints; `...` stands for any more.
After `$ rulecast play`, what follows a prompt such as `Round 1, Ana> ` or a question's `: ` is typed into it.
A `pycon` block is a doctest.
"""

import doctest
import re
from pathlib import Path

import pytest
import yaml

import rulecast
from helpers import ROOT
from rulecast.apps.cli.main import cli

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TYPED = re.compile(r"^(?:(?:Setting up|Fight over|Round \d+, [\w ]+)>|\w+, \d*d\d+ for [^:]*:) ?(.*\n)", re.MULTILINE)


def run_console(block, run):
    for command, expected in re.findall(r"^\$ rulecast (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        typed = "".join(TYPED.findall(expected)) if command.startswith("play ") else None
        expected = TYPED.sub("", expected) if typed else expected
        status = int("error[" in expected or "Refused:" in expected)
        printed = "".join(f"{line.rstrip()}\n" for line in run(command, status, typed).output.splitlines())
        lines = expected.splitlines(keepends=True) or ["...\n"]
        pattern = "".join("(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in lines)
        assert re.fullmatch(pattern, printed), f"`{command}` prints:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, run):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "yaml" and (saved := re.match(r"# (\S+\.yaml)\n", block)):
            Path(saved[1]).write_text(block, encoding="utf-8")
            assert "format:" not in block or f"\n{saved[1]}:" in text or rulecast.find_problems(saved[1]) == []
        elif language == "csv":
            Path("table.csv").write_text(block, encoding="utf-8")
        elif language == "console":
            run_console(block, run)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed
            names = test.globs
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_every_command_and_option_is_described():
    text = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    for name in cli.list_commands(None):
        options = [max(one.opts, key=len) for one in cli.get_command(None, name).params if one.opts[0].startswith("-")]
        assert [word for word in (f"`{name}", *options) if word not in text] == []


@pytest.mark.parametrize("game", ["boot-hill", "fallout", "vampire"])
def test_every_assumption_is_listed(game):
    def reasons(node):
        if isinstance(node, dict):
            return [*filter(None, [node.get("assumed")]), *reasons(list(node.values()))]
        return [reason for item in node for reason in reasons(item)] if isinstance(node, list) else []

    found = reasons(yaml.safe_load((ROOT / "rulesets" / f"{game}.yaml").read_text(encoding="utf-8")))
    text = (ROOT / "docs/games.md").read_text(encoding="utf-8").lower()
    assert found and [reason for reason in found if reason.lower() not in text] == []
