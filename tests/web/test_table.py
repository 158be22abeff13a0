"""The Table view, tapped on a phone. Expected values are worked out by hand from the rules."""

from pathlib import Path

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from helpers import TESTS, serving
from rulecast.apps.web.workbench import Workbench
from web.driving import Answer

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
TABLE = {"_view": "table"}
MARSH = (TESTS / "marsh.yaml").read_text(encoding="utf-8")


def saved(name="fallout-table.yaml"):
    return yaml.safe_load(Path(name).read_text(encoding="utf-8"))


def tap(bench, inside, name):
    bench[inside].get_by_role("button", name=name).first.tap()
    return bench.settled()


def unfold(bench, selector):
    bench[selector].first.evaluate("one => { one.open = true }")
    return bench


def add(bench, character, name):
    bench["#add-character"].select_option(character)
    bench["#add-name"].fill(name)
    return tap(bench, "#adding", "Add")


def duel(bench):
    add(add(bench, "raider", "ana"), "guard", "r1")
    unfold(bench, "#rolling")["#count-ana"].fill("14")
    bench["#count-r1"].fill("9")
    return tap(bench, "#rolling", "Start the round")


@pytest.fixture
def phone(tab):
    with serving("fallout") as address:
        yield tab(address, **PHONE).go("Table")


def test_a_fight_is_run_by_tapping_and_play_goes_on_with_it(phone, run):
    assert not Path("fallout-table.yaml").exists()
    expect(duel(phone)["#turn-bar h2"]).to_have_text("Round 1, Ana")
    unfold(phone, "#how")["#set-dice"].fill("30 90 1 1")
    expect(tap(phone, "#acting", "R1")["#latest"]).to_contain_text("R1: hp 30 -> 22")
    expect(phone["#fighter-r1 .gauge"]).to_contain_text("hp 22/30")
    unfold(phone, "#fighter-r1 details")["#fighter-r1-amount"].fill("2")
    expect(tap(phone, "#fighter-r1", "Take")["#fighter-r1 .gauge"]).to_contain_text("hp 20/30")
    expect(tap(phone, "#stepping", "Undo")["#latest"]).to_contain_text("Undone: r1.hp -= 2")
    assert phone.page.evaluate("document.getElementById('panel').scrollWidth") <= 375
    assert [one["id"] for one in Axe().run(phone.page).response["violations"]] == []
    assert "hp 22 (was 30)" in run("play fallout-table.yaml", typed="show\nnext\n").stdout
    expect(phone["#turn-bar h2"]).to_have_text("Round 1, R1")
    expect(tap(phone, "#stepping", "Play on")["#turn-bar h2"]).to_contain_text("Fight over")


def test_a_player_is_asked_for_dice_and_nothing_is_saved_until_then(phone):
    tap(unfold(duel(phone), "#fighter-ana details"), "#fighter-ana", "Ask for real dice")
    before = saved()
    expect(tap(phone, "#acting", "R1")["#answering"]).to_contain_text("Ana, d100 for attack roll")
    phone["#answer"].fill("500")
    expect(tap(phone, "#answering", "Enter")["#answering"]).to_contain_text("Give 1 to 100")
    assert tap(phone, "#dropping", "Cancel")["#answering"].count() == 0 and saved() == before
    tap(phone, "#acting", "R1")["#answer"].fill("1")
    expect(tap(phone, "#answering", "Enter")["#answering"]).to_contain_text("2d3 for damage")
    expect(tap(phone, "#answering", "Roll for me")["#latest"]).to_contain_text("critical")
    assert saved()["log"][-1]["dice"][0] == 1


def test_who_wins_from_here_is_what_the_command_line_says(phone, data):
    duel(phone).go("Who wins from here?")
    chance = data("fight fallout --state fallout-table.yaml --odds")["wins"][0]
    expect(phone["#forecast tr"].first).to_contain_text(f"{chance:.2%}")


def act(workbench, **command):
    return next(workbench.answers({"address": TABLE, "act": command}))


def test_effects_are_given_and_shown_with_their_time(write):
    workbench = Workbench(write("marsh.yaml", MARSH))
    act(workbench, character="nest", count="", name="", side="")
    act(workbench, character="oaf", count="2", name="old man", side="")
    act(workbench, adjust="old_man_2", field="effects", sign="+=", amount="poisoned")
    assert "<mark>poisoned (2 turns)</mark>" in Answer(workbench, TABLE).panel
    assert saved("marsh-table.yaml")["play"]["sides"] == [["adder_1", "adder_2", "oaf"], ["old_man_1", "old_man_2"]]


def test_a_choice_is_a_row_of_buttons():
    workbench = Workbench("boot-hill")
    for line in ("add curly", "add moe", "players curly", "initiative curly=9 moe=1"):
        act(workbench, line=line)
    assert 'name="pressed" value="knife fighter"' in Answer(workbench, TABLE).panel
    act(workbench, answer="", pressed="knife fighter")
    assert saved("boot-hill-table.yaml")["characters"]["curly"]["declared_tactic"] == "knife_fighter"
    assert act(workbench, answer="3")["failed"]


def test_a_slip_is_a_sentence_and_a_strangers_text_stays_text(write):
    rules = MARSH.replace("prone: {", "prone: {label: <script>x</script>, ").replace(
        "bite:\n", "bite:\n    about: <img>\n"
    )
    workbench = Workbench(write("marsh.yaml", rules))
    for line in ("add a:oaf", "add b:oaf", "next", "a.effects += prone"):
        act(workbench, line=line)
    assert "cannot be -4" in act(workbench, adjust="a", field="hp", sign="=", amount="-4")["said"]
    panel = Answer(workbench, TABLE).panel
    assert "&lt;script&gt;" in panel and "<script>" not in panel and "<img>" not in panel


def test_a_broken_state_file_is_reported_and_left_alone(write):
    write("fallout-table.yaml", "shopping: [eggs]")
    workbench = Workbench("fallout")
    assert "not a state file" in Answer(workbench, TABLE).words and act(workbench, line="add raider")["failed"]
    assert saved() == {"shopping": ["eggs"]}
