"""Where a state file finds its rules and its lock, what a command reads of it, and how it is used from Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import rulecast
from helpers import RULECAST, edited
from rulecast.play import document
from rulecast.play.storage import OnDisk

MINE = "format: 1\nextends: fallout\ncharacters: {{raider: {{hp: {}}}}}\n"
DUEL = "add ana:raider\nadd r1:guard\ninitiative ana=14 r1=9\n"


def stored(name):
    return yaml.safe_load(Path(name).read_text(encoding="utf-8"))


def test_the_ruleset_is_named_from_the_files_own_folder(run, write, monkeypatch):
    write("a/mine.yaml", MINE.format(11)), write("b/mine.yaml", MINE.format(22))
    run("play a/night.yaml --rules a/mine.yaml")
    run("resolve b/mine.yaml attack attacker=raider --state a/other.yaml")
    assert [stored(f"a/{name}.yaml")["ruleset"] for name in ("night", "other")] == ["mine.yaml", "../b/mine.yaml"]
    monkeypatch.chdir("b")
    assert not run("play ../a/night.yaml", typed="add raider\n").stderr
    assert stored("../a/night.yaml")["characters"]["raider"]["hp"] == 11


@pytest.mark.parametrize(("folder", "path"), [(".", "saves/night.yaml"), ("saves", "night.yaml")])
def test_a_path_that_was_stored_from_another_folder_still_opens(run, write, monkeypatch, folder, path):
    write("rules/mine.yaml", MINE.format(11))
    write("saves/night.yaml", "format: 1\nruleset: rules/mine.yaml\ncharacters: {}\nlog: []\n")
    monkeypatch.chdir(folder)
    assert "is not beside this file" in run(f"play {path}", typed="add raider\n").stderr
    assert (stored(path)["ruleset"], stored(path)["characters"]["raider"]["hp"]) == ("../rules/mine.yaml", 11)


def test_the_lock_is_the_same_whatever_the_temporary_folder(run, tmp_path):
    run("play night.yaml --rules fallout", typed=DUEL)
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    with OnDisk(Path("night.yaml")).locked():
        assert Path(".night.yaml.lock").stat().st_mode & 0o666 == 0o666  # any user can take it
        waiting = subprocess.Popen([*RULECAST, "undo", "night.yaml"], env=environment, stdout=subprocess.DEVNULL)
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(3)
        assert len(stored("night.yaml")["log"]) == 3
    assert waiting.wait(60) == 0 and len(stored("night.yaml")["log"]) == 2
    assert sorted(os.listdir()) == ["night.yaml", "skirmish.yaml"]


def test_others_can_save_while_resolve_waits_for_dice(run):
    run("play night.yaml --rules fallout", typed=DUEL)
    answers, asked = iter(["30", "90", "1 1"]), []

    def prompt(question):
        assert not Path(".night.yaml.lock").exists()
        if not asked:
            run("play night.yaml", typed="r1.hp -= 5\n")
        asked.append(question)
        return next(answers)

    state, people = rulecast.StateFile("night.yaml"), {"attacker": "ana", "defender": "r1"}
    result = state.resolve(rulecast.load("fallout"), "attack", people, prompt=prompt)
    assert result.changes["defender.hp"] == (25, 17) and len(asked) == 3
    assert state.characters()["r1"]["hp"] == 17 and len(stored("night.yaml")["log"]) == 5


def test_a_line_parses_no_sheet_that_is_out_of_the_fight_and_none_of_the_log(run, monkeypatch):
    run("play night.yaml --rules fallout", typed=DUEL + "add gone:guard\ngone.hp -= 1\nremove gone\n")
    parsed, read_tree = [], document.read_tree
    monkeypatch.setattr(document, "read_tree", lambda one, *a, **k: parsed.append(one.text) or read_tree(one, *a, **k))
    run("play night.yaml", typed="attack\nnext\nshow\n")
    assert any("r1:" in text for text in parsed) and not any("gone" in text or "line:" in text for text in parsed)


def test_show_gives_the_end_of_a_long_log(run):
    run("play night.yaml --rules fallout", typed=DUEL + "".join(f"r1.hp = {100 + at}\n" for at in range(22)))
    shown = run("show night.yaml").stdout
    assert "r1.hp = 101" not in shown and "last 20 of 25" in shown and "25  r1.hp = 121" in shown
    assert "add ana:raider" in run("show night.yaml --hidden").stdout


def test_a_file_with_anchors_keeps_its_meaning_and_its_comments(run, write):
    run("play night.yaml --rules fallout", typed="add ana:raider\n")
    edited("  ana:\n", "  ana: &twin  # the elder\n", "night.yaml")
    edited("\nplay:", "  bo: *twin\n\nplay:", "night.yaml")
    run("play night.yaml", typed="ana.hp -= 5\n")
    assert [sheet["hp"] for sheet in stored("night.yaml")["characters"].values()] == [25, 30]
    assert "# the elder" in Path("night.yaml").read_text(encoding="utf-8")


def test_a_session_asks_by_replying_and_saves_nothing_until_it_is_answered():
    state = rulecast.StateFile.in_memory()
    session = rulecast.Session(state, rulecast.load("fallout"), seed=1)
    for line in (*DUEL.splitlines(), "players ana", "r1.melee = 0"):
        session.run(line)
    before = state.text
    assert session.run("attack").question.text == "Ana, d100 for attack roll"
    assert session.answer("101").question.complaint == "give 1 to 100"
    assert session.answer("30").question.who == "ana" and state.text == before
    (event,) = session.answer("1 3").events
    assert (event.kind, event.who, event.trace.results) == ("action", "ana", "hit, ap 2, damage 10")
    assert state.characters()["r1"]["hp"] == 30 - (1 + 3 + 6) and os.listdir() == ["skirmish.yaml"]
    with pytest.raises(ValueError, match="waiting"):
        session.answer("1")


def test_a_state_in_memory_is_the_text_of_a_file(run):
    run("play night.yaml --rules fallout", typed=DUEL)
    state, rules = (
        rulecast.StateFile.in_memory(Path("night.yaml").read_text(encoding="utf-8")),
        rulecast.load("fallout"),
    )
    result = state.resolve(rules, "attack", {"attacker": "ana", "defender": "r1"}, dice=[30, 90, 1, 1])
    assert result.changes["defender.hp"] == (30, 22) and state.show().view.fighters[1].facts == ("hp 22 (was 30)",)
    Path("copy.yaml").write_text(state.text, encoding="utf-8")
    assert "hp 22 (was 30)" in run("play copy.yaml", typed="show\n").stdout
    assert state.undo().entry["action"] == "attack" and state.text == rulecast.StateFile("night.yaml").text


def test_a_session_in_memory_imports_no_lock_and_no_workers():
    code = """if True:
        import sys
        from rulecast.api.play import Session
        from rulecast.api.state import StateFile
        session = Session(StateFile.in_memory(), "fallout")
        for line in ("add raider", "add guard", "auto", "undo"):
            session.run(line)
        print([*{"filelock", "multiprocessing", "concurrent.futures.thread", "rich"} & {*sys.modules}])
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


CAMP = """\
format: 1
sheet: {hp: 5, guard: 1}
characters: {ogre: {hp: 20, guard: 4}}
effects: {winded: {lasts: 3}, starving: {}, cold: {}}
actions: {attack: {inputs: {attacker: character, defender: character}, steps: [{set: {defender.hp: defender.hp - 1}}]}}
fight: {round: [attack], out: hp == 0}
"""
BY_HAND = """\
format: 1
ruleset: camp.yaml
characters:
  ana:
    hp: 5
    guard: 1
    effects:
      - cold  # since Monday
      - {effect: winded, lasts: 2}  # ran
  bo: {like: ogre, guard: 2}
log: []
"""


def test_effects_that_were_listed_by_hand_keep_their_order_and_their_comments(play, write):
    write("camp.yaml", CAMP), write("night.yaml", BY_HAND)
    play("add ana; add bo; next; attack bo")
    assert not any(
        "ana" in entry.get("changes", ()) for entry in stored("night.yaml")["log"] if entry["action"] == "add"
    )
    play("ana.effects += starving; ana.effects.winded = 1")
    listed = "      - cold  # since Monday\n      - starving\n      - {effect: winded, lasts: 1}  # ran\n"
    assert listed in Path("night.yaml").read_text(encoding="utf-8")


def test_a_character_that_is_written_by_hand_may_be_like_a_ready_made_one(play, write):
    write("camp.yaml", CAMP), write("night.yaml", BY_HAND)
    assert "warning" not in play("add ana; add bo; next; attack bo")
    assert stored("night.yaml")["characters"]["bo"] == {"like": "ogre", "guard": 2, "hp": 19}


def test_check_holds_the_characters_to_their_rules(run, write):
    write("camp.yaml", CAMP), write("night.yaml", BY_HAND)
    assert "no problems" in run("check night.yaml").stdout
    write("night.yaml", BY_HAND.replace("guard: 2", "guard: high").replace("cold", "cld"))
    said = run("check night.yaml", 1).stdout
    assert "night.yaml:10:27: error" in said and "night.yaml:8:9: warning" in said
