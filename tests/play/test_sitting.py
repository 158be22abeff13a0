"""`play` as a real process, while things happen around it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import RULECAST, edited

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these need a POSIX terminal and signals")
PLAY = ["play", "night.yaml"]
UP = "\x1b[A"


def saved():
    return yaml.safe_load(Path("night.yaml").read_text(encoding="utf-8"))


class Terminal:
    def __init__(self):
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.child = pexpect.spawn(
            RULECAST[0], RULECAST[1:] + PLAY, env=environment, encoding="utf-8", timeout=30, dimensions=(40, 200)
        )

    def press(self, keys, *shown):
        self.child.send(keys)
        for text in shown:
            self.child.expect_exact(text)


@pytest.fixture
def duel(run, write):
    write("mine.yaml", "format: 1\nextends: fallout\nconstants: {critical_damage: 0}\n")
    run("play night.yaml --rules mine.yaml", typed="add ana:raider\nadd r1:guard\ninitiative ana=14 r1=9\n")


@pytest.fixture
def terminal(duel):
    opened = Terminal()
    opened.press("", "Round 1, Ana>")
    yield opened
    opened.child.close(force=True)


def test_the_prompt_completes_remembers_and_outlives_a_slip(terminal):
    terminal.press("atack\r", "did you mean `attack`", "Round 1, Ana>")
    for keys, completed in [("att\t", "ck"), (" r\t", "1"), (" ai\t", "="), ("he\t", "ad")]:
        terminal.press(keys, completed)
    terminal.press(" dice=1,1,1\r", "hp 30 -> 22", "Round 1, Ana>")
    assert saved()["log"][-1]["line"] == "attack r1 aim=head dice=1,1,1"
    terminal.press(UP, "dice=1,1,1")
    terminal.press("\r", "hp 22 -> 14", "Round 1, Ana>")
    terminal.press("next\r", "Round 1, R1>")
    terminal.press("\x04")
    terminal.child.expect(pexpect.EOF)
    assert terminal.child.wait() == 0


def test_ctrl_c_drops_the_line_or_the_dice(terminal):
    terminal.press("players ana\r", "Dice are asked", "Round 1, Ana>")
    before = saved()
    terminal.press("r1.hp = 1", "1")
    terminal.press("\x03", "Round 1, Ana>")
    terminal.press("attack\r", "Ana, d100 for attack roll:")
    terminal.press("500\r", "give 1 to 100", "attack roll:")
    terminal.press("1\r", "Ana, 2d3 for damage:")
    terminal.press("\x03", "Dropped that line.", "Round 1, Ana>")
    assert saved() == before
    terminal.press("attack dice=1,2,2\r", "hp 30 -> 20")


def test_another_command_may_write_while_dice_are_asked_for(terminal, run):
    terminal.press("players ana\r", "Dice are asked", "Round 1, Ana>")
    terminal.press("attack dice=1\r", "2d3 for damage:")
    run("resolve mine.yaml attack attacker=ana defender=r1 --dice 1,1,1 --state night.yaml")
    terminal.press("2 2\r", "hp 22 -> 12", "Round 1, Ana>")
    run("undo night.yaml")
    terminal.press("show\r", "hp 22 (was 30)")


def test_edited_rules_are_picked_up_and_broken_ones_are_not(terminal):
    edited("damage: 0", "damage: 2", "mine.yaml")
    terminal.press("attack dice=1,1,1\r", "new ones are in use", "damage 10", "Round 1, Ana>")
    edited("damage: 2", "damage: [", "mine.yaml")
    terminal.press("attack dice=1,1,1\r", "mine.yaml:", "last good ones stay", "damage 10", "Round 1, Ana>")
    edited("damage: [}", "damage: 1}\nfight: {round: [start_turn, turn]}", "mine.yaml")
    terminal.press("attack dice=1,1,1\r", "new ones are in use", "damage 9", "Round 1, Ana>")
    terminal.press("next\r", "Round 1, R1>")


def test_a_kill_loses_nothing_that_was_shown(duel, run):
    with subprocess.Popen([*RULECAST, *PLAY], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("r1.hp += 1\n" * 500)
        process.stdin.flush()
        shown = [process.stdout.readline() for _ in range(5)]
        process.kill()
        shown += process.stdout.readlines()
    gained = saved()["characters"]["r1"]["hp"] - 30
    assert gained - len(shown) in (0, 1) and len(saved()["log"]) == 3 + gained
    assert "Round 1, Ana" in run("play night.yaml", typed="show\n").stdout


def test_a_full_disk_loses_only_that_line(duel):
    import resource

    before = Path("night.yaml").read_bytes()
    done = subprocess.run(
        [*RULECAST, *PLAY],
        input="r1.hp += 1\n",
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before))),
    )
    assert (done.returncode, done.stdout) == (1, "") and "free space" in done.stderr
    assert Path("night.yaml").read_bytes() == before and not list(Path().glob(".rulecast-*"))
