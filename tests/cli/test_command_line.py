import os
import pty
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import RULECAST, edited
from rulecast.apps.cli.main import cli

STRIKE = "resolve skirmish.yaml strike --dice 4,1,2"


def test_the_json_keys(data):
    assert data(STRIKE).keys() == {"results", "changes", "dice", "seed", "trace", "assumed"}
    assert data("roll 7/2 --rounding none") | {"trace": 0, "seed": 0} == {
        "value": "7/2",
        "dice": [],
        "trace": 0,
        "seed": 0,
    }
    assert data("table skirmish.yaml places --dice 4")["results"] == {"place": "Body", "extra": 1}
    assert data("roll d2 --odds")["odds"]["value"][0] == {"value": 1, "exact": "1/2", "p": 0.5}


def test_the_printed_seed_repeats_the_roll(run):
    first = run("resolve skirmish.yaml turn").stdout
    assert run(f"resolve skirmish.yaml turn --seed {first.split('--seed ')[1].strip(chr(10) + ')')}").stdout == first


def test_ask_says_what_each_die_is_for(run):
    done = run("resolve skirmish.yaml strike --ask", typed="9\n4\n1\n2\n")
    assert done.stderr.startswith("d6 for hit:   give 1 to 6\n")
    assert "d6 for places" in done.stderr and "d2 for damage" in done.stderr
    assert "damage 3" in done.stdout
    assert "ended" in run("resolve skirmish.yaml strike --ask", 1, typed="4\n").stderr


def test_verbose_shows_the_bookkeeping(run):
    assert "ap 3 - staff ap 2" in run(f"{STRIKE} -v").stdout
    assert "staff ap" not in run(STRIKE).stdout


def test_arguments_may_be_negative(data, run):
    assert data("roll -d4 --dice 3")["value"] == -3
    assert data("roll 2dF --dice -1,-1")["value"] == -2
    assert "`3 or less`" in run("table skirmish.yaml places -2", 1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "resolve skirmish.yaml",
        f"{STRIKE} --seed 1",
        "reslove",
        "fight skirmish.yaml ogre",
        "roll d6 --odds --dice 1",
        "check",
    ],
)
def test_wrong_usage_is_status_2(run, line):
    assert "Usage:" in run(line, 2).stderr


@pytest.mark.parametrize("command", cli.list_commands(None))
def test_help_has_examples(run, command):
    assert f"  rulecast {command} " in run(f"{command} --help").stdout


def test_show_tells_what_to_type(run):
    assert "boot-hill" in run("show").stdout
    overview = run("show skirmish.yaml").stdout
    assert all(
        part in overview for part in ("from=", "low | high", "staff | short_sword | blunt_sword", "ogre", "places")
    )
    assert "1d2+might/2" in run("show skirmish.yaml staff").stdout
    assert "The defender loses hp equal to the damage" in run("show skirmish.yaml strike").stdout
    assert "`places`" in run("show skirmish.yaml palces", 1).stderr


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits ignoring it


def on_a_terminal(line, interrupt_at=None):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    process = subprocess.Popen(
        [*RULECAST, *line.split()],
        stdout=theirs,
        stderr=theirs,
        env=environment,
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    )
    os.close(theirs)
    shown, deadline = b"", time.monotonic() + 60
    try:
        while time.monotonic() < deadline and select.select([ours], [], [], 60)[0] and (more := os.read(ours, 4096)):
            shown += more
            if interrupt_at and interrupt_at in shown:
                os.killpg(process.pid, signal.SIGINT)
                interrupt_at = None
    except OSError:
        pass  # the other end has closed
    try:
        return process.wait(120), shown.decode()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def test_colour_only_on_a_terminal():
    for line in (STRIKE, "odds skirmish.yaml strike"):
        assert "\x1b[" in on_a_terminal(line)[1]
        assert b"\x1b" not in subprocess.run([*RULECAST, *line.split()], capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "line", ["fight skirmish.yaml ogre scout --trials 900000000 --workers 2", "roll 9d6 --trials 900000000"]
)
def test_slow_work_shows_a_bar_and_ends_cleanly_at_ctrl_c(line):
    status, shown = on_a_terminal(line, interrupt_at=b"%")
    assert status == 130 and "Stopped." in shown and "Traceback" not in shown


def imported_by(line):
    code = "import sys; from rulecast.apps.cli.main import cli; cli(sys.argv[1:], standalone_mode=False)"
    code += "; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code, *line.split()], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_a_repeated_resolve_imports_no_parser():
    heavy = {"yaml", "lark", "chardet", "jsonschema", "jinja2", "flask"}
    assert imported_by("resolve fallout attack") & heavy == {"yaml", "lark"}
    assert imported_by("resolve fallout attack") & heavy == set()


def test_a_stale_cache_is_not_used(data, write):
    write("house.yaml", "format: 1\nextends: skirmish.yaml\n")
    line = STRIKE.replace("skirmish", "house")
    assert data(line)["results"]["damage"] == 3
    times = Path("skirmish.yaml").stat()
    edited("1d2+might/2", "1d2+might*2")
    os.utime("skirmish.yaml", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert data(line)["results"]["damage"] == 8


def test_a_new_file_takes_over_from_a_bundled_name(data, write):
    write("house.yaml", "format: 1\nextends: fallout\n")
    assert "attack" in data("show house.yaml")["actions"]
    Path("skirmish.yaml").rename("fallout")
    assert "strike" in data("show house.yaml")["actions"]


@pytest.mark.parametrize("spoil", [lambda old: b"", lambda old: old[:-9], lambda old: old.replace(b"Leg", b"Egg")])
def test_a_corrupt_cache_is_not_used(data, spoil):
    data(STRIKE)
    (entry,) = Path(os.environ["RULECAST_CACHE"]).iterdir()
    entry.write_bytes(spoil(entry.read_bytes()))
    assert data(STRIKE)["results"]["place"] == "Leg"


def test_an_unwritable_cache_does_no_harm(data, monkeypatch):
    monkeypatch.setenv("RULECAST_CACHE", "skirmish.yaml/cache")
    assert data(STRIKE)["results"]["place"] == "Leg"


def test_a_raced_cache_does_no_harm():
    racers = [subprocess.Popen([*RULECAST, *STRIKE.split()], stdout=subprocess.PIPE) for _ in range(4)]
    assert [b"place: Leg" in racer.communicate()[0] for racer in racers] == [True] * 4
