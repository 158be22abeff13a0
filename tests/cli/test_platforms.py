"""Windows and macOS, simulated; and commands that must lose nothing."""

import errno
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import rulecast
from helpers import ROOT, RULECAST, edited, program_named


@pytest.mark.parametrize("line", ["book skirmish.yaml", "export skirmish.yaml places", "odds skirmish.yaml strike"])
def test_redirected_output_is_utf8(line):
    edited("1-3: Leg", "1-3: Fuß → 足")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run([*RULECAST, *line.split()], capture_output=True, env=environment, check=True).stdout
    assert "Fuß → 足" in printed.decode("utf-8")


@pytest.mark.parametrize("line", ["resolve fallout attack", "show fallout", "book fallout", "check nothing.yaml"])
def test_a_closed_stdout(line):
    done = subprocess.run([*RULECAST, *line.split()], stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert done.stderr == b"" and done.returncode == ("nothing" in line)


def test_a_pipe_that_closes_as_on_windows(run, monkeypatch):
    def broken(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("click.echo", broken)
    assert run("roll d6", 1).stderr == ""


def test_the_classic_console_is_made_to_show_colour(write):
    write("colorama.py", "def just_fix_windows_console():\n    print('fixed')\n")
    code = "import sys; from rulecast.apps.cli import main; sys.platform = 'win32'; main._prepare_streams()"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "fixed\n"


def test_a_game_on_another_drive(run, monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    monkeypatch.setattr(os.path, "relpath", across_drives)
    run("new mine.yaml --extends skirmish.yaml")
    assert f"extends: {Path('skirmish.yaml').resolve().as_posix()}" in Path("mine.yaml").read_text()


def test_backslashes_in_paths(write, data):
    write("games/base.yaml", Path("skirmish.yaml").read_text())
    write("people/me.yaml", "might: 6")
    write("house/mine.yaml", "format: 1\nextends: ..\\games\\base.yaml\n")
    assert data(r"resolve house/mine.yaml strike 'attacker=people\me.yaml' --dice 4,1,1")["results"]["damage"] == 4
    assert "strike" in rulecast.load(write("b.yaml", "format: 1\nextends: house\\mine.yaml")).describe()["actions"]


def test_a_port_is_taken_exclusively_where_that_exists(monkeypatch):
    from rulecast.apps.web.server import listen

    before_binding = []

    class Watched(socket.socket):
        def bind(self, address):
            before_binding.extend(
                self.getsockopt(socket.SOL_SOCKET, one) for one in (socket.SO_REUSEADDR, socket.SO_KEEPALIVE)
            )
            super().bind(address)

    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)  # a harmless stand-in
    monkeypatch.setattr(socket, "socket", Watched)
    first = listen("skirmish.yaml", 0)
    try:
        assert [bool(one) for one in before_binding] == [False, True]
        with pytest.raises(rulecast.RulesError, match="cannot listen"):
            listen("skirmish.yaml", int(first.effective_port))
    finally:
        first.close()
        first.task_dispatcher.shutdown()


def test_make_with_an_old_python_says_so_and_leaves_nothing(write):
    write("old/sitecustomize.py", "import sys\nsys.version_info = (3, 9, 0)\n")
    command = [program_named("make"), "-f", ROOT / "Makefile", "demo", f"PYTHON={sys.executable}"]
    Path("pyproject.toml").touch()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": "old"})
    assert done.returncode and "needs Python 3.11 or later" in done.stderr and "is 3.9" in done.stderr
    assert not Path(".venv").exists()


@pytest.mark.parametrize(
    "line",
    [
        "book mine.yaml -o skirmish.yaml --format markdown",
        "schema mine.yaml -o ./mine.yaml",
        "export mine.yaml places -o link.yaml --format csv",
        "import loot.csv -o loot.csv",
        "import loot.csv -o skirmish.yaml --extends mine.yaml",
        "new skirmish.yaml --extends mine.yaml",
    ],
)
def test_force_never_replaces_a_file_that_is_read(run, write, line):
    write("loot.csv", "d2,Find\n1,Rope\n2,Oil\n")
    os.symlink(write("mine.yaml", "format: 1\nextends: skirmish.yaml\n"), "link.yaml")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "a file that this command reads" in run(f"{line} --force", 1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("fails", ["fsync", "link"])
def test_a_failed_new_leaves_nothing(run, monkeypatch, fails):
    real, calls = getattr(os, fails), []

    def second_fails(*given):
        calls.append(given)
        if len(calls) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*given)

    monkeypatch.setenv("RULECAST_CACHE", "off")
    monkeypatch.setattr(os, fails, second_fails)
    monkeypatch.setattr(Path, "replace", second_fails)
    assert "nothing was changed" in run("new mine.yaml --extends fallout", 1).stderr
    assert os.listdir() == ["skirmish.yaml"]


def test_the_cache_prunes_only_its_own_entries(run, monkeypatch):
    monkeypatch.setenv("RULECAST_CACHE", ".")
    for at in range(120):
        Path(f"mine-{at}.rules").touch()
        Path(f"{at:032x}.rules").touch()
    run("resolve skirmish.yaml strike")
    assert len(list(Path().glob("mine-*.rules"))) == 120 and len(list(Path().glob("0*.rules"))) < 100
