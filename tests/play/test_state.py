"""State files keep what happened at the table, whatever goes wrong."""

import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from helpers import BIN, ROOT, RULECAST, TESTS, edited
from rulecast.apps.cli.main import cli
from rulecast.play.document import StateDocument

STRIKE = "resolve skirmish.yaml strike attacker=scout defender=ogre --state table.yaml --dice 6,1,2"
TABLE = Path("table.yaml")


def stored():
    return yaml.safe_load(TABLE.read_text(encoding="utf-8"))


def test_characters_keep_their_state_and_undo_takes_it_back(run, data):
    run(STRIKE)
    after_one = TABLE.read_text()
    assert data(STRIKE + " defender.might=2")["changes"] == {"attacker.ap": [2, 1], "defender.hp": [8, 6]}
    assert data("show table.yaml")["characters"]["ogre"] == {
        "might": 2,
        "guard": "low",
        "weapon": "staff",
        "hp": 6,
        "ap": 3,
    }
    assert "strike attacker=scout defender=ogre" in run("show table.yaml").stdout
    assert (
        subprocess.run([BIN / "check-jsonschema", "--schemafile", ROOT / "schemas/state.schema.json", TABLE]).returncode
        == 0
    )
    assert "hp 6 -> 8" in run("undo table.yaml").stdout
    assert TABLE.read_text() == after_one
    run("undo table.yaml")
    assert (stored()["characters"], stored()["log"]) == ({}, [])
    assert "nothing to undo" in run("undo table.yaml", 1).stderr


def test_a_file_of_format_1_still_opens(data):
    TABLE.write_bytes((TESTS / "state-format-1.yaml").read_bytes())
    assert data(STRIKE)["changes"]["defender.hp"] == [6, 4]
    assert [data("undo table.yaml")["characters"]["ogre"]["hp"] for _ in range(2)] == [6, 8]


def test_copies_under_other_names(run):
    assert "twice" in run(STRIKE.replace("defender=ogre", "defender=Scout"), 1).stderr
    run(STRIKE.replace("defender=ogre", "defender=grunt:ogre"))
    run(STRIKE.replace("defender=ogre", "defender=grunt"))
    assert stored()["characters"]["grunt"]["hp"] == 6


def test_a_character_that_a_field_points_to_is_kept_too(run):
    line = "resolve boot-hill act attacker.tactic=grappler defender=moe --state table.yaml --dice 20"
    run(line)
    assert stored()["characters"]["moe"]["held_by"] == "attacker"
    assert "keeps hold" in run("resolve boot-hill act attacker=attacker defender=moe --state table.yaml").stdout


def test_a_refusal_changes_nothing(run):
    run(STRIKE)
    before = TABLE.read_bytes()
    run(STRIKE + " from=high defender.hp=1", 1)
    assert TABLE.read_bytes() == before


def test_a_new_field_is_added_and_a_lost_one_is_reported_and_kept(run):
    edited("  ap: 3\n", "  ap: 3\n  scars: 4\n")
    run(STRIKE)
    edited("  scars: 4\n", "  luck: {start: might + 1}\n")
    assert "`scars`" in run(STRIKE).stderr
    assert (stored()["characters"]["ogre"]["scars"], stored()["characters"]["ogre"]["luck"]) == (4, 7)


def test_a_value_that_the_rules_lost_must_be_given_anew(run):
    run(STRIKE + " defender.weapon=blunt_sword")
    edited("      blunt sword: {like: short sword, price: 4}\n", "")
    assert "table.yaml:" in run(STRIKE, 1).stderr
    run(STRIKE + " defender.weapon=staff")


def test_edits_by_hand_are_kept(run):
    run(STRIKE)
    run(STRIKE)
    edited("    hp: 6\n", "    hp: 9  # a potion\n", "table.yaml")
    assert "edited" in run("undo table.yaml", 1).stderr
    run(STRIKE)
    assert stored()["characters"]["ogre"]["hp"] == 7 and "# a potion" in TABLE.read_text()


def test_another_file_is_never_overwritten(run):
    before = Path("skirmish.yaml").read_bytes()
    assert "not a state file" in run(STRIKE.replace("table.yaml", "skirmish.yaml"), 1).stderr
    assert Path("skirmish.yaml").read_bytes() == before


def test_a_full_disk(run, monkeypatch):
    run(STRIKE)
    before = TABLE.read_bytes()

    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_room)
    done = run(STRIKE, 1)
    assert "No space left" in done.stderr and not done.stdout
    assert TABLE.read_bytes() == before and not list(Path().glob(".*.tmp"))


def test_a_write_that_stops_half_way(run):
    run(STRIKE)
    before = TABLE.read_bytes()
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200));"
    code += "from rulecast.apps.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-B", "-c", code, *STRIKE.split()], capture_output=True, text=True)
    assert done.returncode == 1 and "nothing was changed" in done.stderr
    assert TABLE.read_bytes() == before


# Runs the command again and again in forks, and kills the nth just before its nth line of file handling.
KILLER = """
import itertools, os, shutil, signal, sys
from rulecast.apps.cli.main import cli
import chardet, rulecast.api.state, rulecast.render.narration, jsonschema, filelock

for moment in itertools.count(1):
    shutil.copy("start.yaml", "table.yaml")
    if not os.fork():
        lines = itertools.count(1)
        def trace(frame, event, _):
            if event == "line" and next(lines) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace if frame.f_code.co_name in ("save", "write_together", "_publish", "_lock") else None
        sys.settrace(trace)
        cli(sys.argv[1:], standalone_mode=False)
        os._exit(0)
    status = os.wait()[1]
    shutil.copy("table.yaml", f"left-{moment}.yaml")
    if not status:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_moment(run):
    run(STRIKE)
    before = Path("start.yaml").write_bytes(TABLE.read_bytes()) and TABLE.read_bytes()
    subprocess.run([sys.executable, "-c", KILLER, *STRIKE.split()], check=True, capture_output=True)
    left = [path.read_bytes() for path in Path().glob("left-*.yaml")]
    assert len(left) > 15 and set(left) == {before, TABLE.read_bytes()}
    assert len(stored()["log"]) == 2


def test_commands_at_once_all_count():
    line = [*RULECAST, *STRIKE.replace("6,1,2", "6,1,1").split(), "attacker.ap=3"]
    assert [one.wait() for one in [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(6)]] == [0] * 6
    assert (stored()["characters"]["ogre"]["hp"], len(stored()["log"])) == (4, 6)


BAG = """
    format: 1
    sheet: {bag: {type: map of text to int, default: {}}, notes: {type: list of text, default: []}}
    characters: {al: {}}
    actions:
      take:
        inputs: {who: character, item: text}
        results: {held: list of text}
        steps: [set: {"who.bag[item]": 1, who.notes: "who.notes + [item]", held: "[one for one in who.bag]"}]
"""
ITEMS = [
    "value",
    "Rope",
    "rope",
    "a b",
    "a_b",
    "about",
    "<<",
    "none",
    "1",
    "01",
    "true",
    "#",
    "it's",
    "a: [b",
    "é\n\x85",
]


@pytest.mark.parametrize("commented", [False, True])
def test_whatever_is_written_reads_back(write, commented):
    def take(item):
        line = ["resolve", write("bag.yaml", BAG), "take", "who=al", f"item={item}", "--state", "table.yaml", "--json"]
        return json.loads(CliRunner().invoke(cli, line, catch_exceptions=False).stdout)["results"]["held"]

    for at, item in enumerate(ITEMS, 1):
        assert take(item) == ITEMS[:at]
        if commented and at == 1:
            edited("  al:\n", "  al:  # ours\n", "table.yaml")
    assert take("caf\udce9")[-1] == take("more")[-2] == "caf\\udce9"
    for command in ["show"] + ["undo"] * (len(ITEMS) + 2):
        assert CliRunner().invoke(cli, [command, "table.yaml"]).exit_code == 0
    assert stored()["characters"] == {} and ("# ours" in TABLE.read_text()) == commented


def test_a_file_that_an_earlier_version_spoilt_opens(write, data):
    write("bag.yaml", BAG)
    TABLE.write_text(
        'format: 1\nruleset: bag.yaml\ncharacters:\n  al:\n    bag: {Rope: 1, rope: 1, "caf\\uDCE9": 1}\n'
        'log:\n  - action: take\n    with: {item: "caf\\uDCE9"}\n'
    )
    held = data("resolve bag.yaml take who=al item=x --state table.yaml")["results"]["held"]
    assert held == ["Rope", "rope", "caf\\udce9", "x"]
    assert len(data("show table.yaml")["log"]) == 2


def test_each_comment_stays_where_it_stood(run):
    run(STRIKE)
    for old, new in [
        ("    hp: 8\n", "    hp: 8  # same\n"),
        ("    guard: low\n", '    guard: "low"  # same\n    # it\'s his "best"\n'),
        ("\nlog:\n", "\n# the story\nlog:  # so far\n"),
        ("dice: [6, 1, 2]\n", "dice: [6, 1, 2]  # Al's roll\n"),
    ]:
        edited(old, new, "table.yaml")
    before = TABLE.read_text()
    run(STRIKE.replace("scout", "third:scout"))
    assert "    ap: 2\n\n# the story\nlog:  # so far\n" in TABLE.read_text()
    run("undo table.yaml")
    assert TABLE.read_text() == before
    run("undo table.yaml")
    assert sorted(re.findall("#.*", TABLE.read_text())) == sorted(re.findall("#.*", before))


@pytest.mark.parametrize(
    "dump", [json.dumps, yaml.safe_dump, lambda data: yaml.safe_dump(data, default_flow_style=True)]
)
def test_a_file_that_another_program_rewrote(run, dump):
    run(STRIKE)
    TABLE.write_text(dump(stored() | {"more": {"kept": "yes"}}).replace(", ", ",\n "))
    TABLE.write_text(TABLE.read_text().replace("{", "{\n", 1) if TABLE.read_text()[0] == "{" else TABLE.read_text())
    run(STRIKE)
    assert (len(stored()["log"]), stored()["characters"]["ogre"]["hp"], stored()["more"]) == (2, 6, {"kept": "yes"})
    run("undo table.yaml")
    assert (len(stored()["log"]), stored()["characters"]["ogre"]["hp"]) == (1, 8)


def test_a_read_only_file_is_respected_and_no_lock_is_left(run):
    run(STRIKE)
    assert sorted(os.listdir()) == ["skirmish.yaml", "table.yaml"]
    before = TABLE.read_bytes()
    TABLE.chmod(0o444)
    assert "read-only" in run(STRIKE, 1).stderr and "read-only" in run("undo table.yaml", 1).stderr
    assert TABLE.read_bytes() == before


def test_an_edit_out_of_bounds_is_warned_of(run):
    run(STRIKE)
    edited("    might: 6\n", "    might: 60\n", "table.yaml")
    assert re.search(r"table.yaml:\d+:12: warning\[out-of-range\]: `ogre.might` is 60", run(STRIKE).stderr)


def test_a_save_by_an_editor_meanwhile_is_not_lost(run, monkeypatch):
    run(STRIKE)
    append = StateDocument.append

    def append_as_an_editor_saves(*given):
        monkeypatch.setattr(StateDocument, "append", append)
        edited("staff\n    hp: 8", "staff\n    hp: 5", "table.yaml")
        append(*given)

    monkeypatch.setattr(StateDocument, "append", append_as_an_editor_saves)
    assert "hp 5 -> 3" in run(STRIKE).stdout
    assert (stored()["characters"]["ogre"]["hp"], len(stored()["log"])) == (3, 2)


@pytest.mark.parametrize(
    "notes", ["\n      - a  # first\n      - b  # second\n", " [a,  # first\n      b]  # second\n"]
)
def test_a_comment_inside_a_list_stays_with_its_item(run, write, notes):
    write("bag.yaml", BAG)
    before = f"format: 1\nruleset: bag.yaml\ncharacters:\n  al:\n    bag: {{a: 1}}\n    notes:{notes}log: []\n"
    TABLE.write_text(before)
    run("resolve bag.yaml take who=al item=c --state table.yaml")
    assert stored()["characters"]["al"] == {"bag": {"a": 1, "c": 1}, "notes": ["a", "b", "c"]}
    assert re.search("a,?  # first", TABLE.read_text())
    run("undo table.yaml")
    assert TABLE.read_text() == before
