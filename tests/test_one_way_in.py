"""The API is the one way in: what it needs, and that the command line says the same."""

import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import rulecast
from rulecast.api import play


def test_every_public_name_can_be_imported():
    assert all(getattr(rulecast, name).__name__ == name for name in rulecast.__all__)


def test_it_needs_neither_threads_nor_processes():
    code = """
import sys
sys.modules["multiprocessing"] = sys.modules["concurrent.futures.thread"] = None
import _thread, threading
_thread.start_new_thread = threading._start_new_thread = None
import rulecast
for name in rulecast.__all__:
    getattr(rulecast, name)
rules = rulecast.load("mine.yaml", texts={"mine.yaml": "format: 1\\nextends: skirmish.yaml"})
rules.compare(["ogre", "scout"], vary="ogre.hp=1,2", trials=10)
print(len(rules.fight("ogre", "scout").odds().wins))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "2\n"


def test_a_request_gives_what_the_command_line_prints(data):
    rules = rulecast.load("skirmish.yaml")
    request = rulecast.FightRequest(["ogre", "scout"], {"ogre.hp": 3})
    assert rulecast.ask(rules, request).wins == data("fight skirmish.yaml ogre scout ogre.hp=3 --odds")["wins"]
    sampled = rulecast.ask(rules, request, rulecast.Method(trials=500, seed=2))
    printed = data("fight skirmish.yaml ogre scout ogre.hp=3 --trials 500 --seed 2")
    assert (sampled.wins, str(sampled.conditions)) == (printed["wins"], printed["conditions"]["text"])


def test_requests_and_results_are_frozen():
    request = rulecast.ActionRequest("strike")
    for thing, name in ((request, "action"), (rulecast.ask(rulecast.load("skirmish.yaml"), request), "refused")):
        with pytest.raises(AttributeError):
            setattr(thing, name, 1)


DUEL = """
sheet: {hp: {default: 1, min: 0}, skill: 0}
characters: {ana: {}, bob: {}}
effects: {dazed: {lasts: 1}}
actions:
  hit:
    inputs: {attacker: character, defender: character}
    results: {damage: 0}
    steps:
      - {choose: hard, in: "[false, true]"}
      - set: {damage: 1 + attacker.skill + (1 if hard else 0), defender.hp: defender.hp - damage}
      - {if: hard, then: [{give: dazed, to: attacker}]}
  rest: {inputs: {attacker: character}, steps: [{set: {attacker.hp: 2}}]}
fight: {initiative: 1 - skill, round: [hit], out: hp == 0}
"""


def test_a_lone_text_is_a_list_of_one_and_not_of_its_letters(rules):
    duel = rules(DUEL)
    assert duel.action("hit", "attacker.skill=2").resolve(choices="yes").results == {"damage": 4}
    assert rulecast.StateFile.in_memory().resolve(duel, "hit", "attacker=ana", choices="yes").results == {"damage": 2}
    assert rulecast.ask(duel, rulecast.FightRequest(["ana", "bob"], "bob.skill=1", best="ana")).wins == [1, 0]
    assert rulecast.ask(duel, rulecast.FightRequest(["ana", "bob"], then="bob")).wins[0] == pytest.approx(1 / 4)
    assert rulecast.check("rules.yaml") == rulecast.CheckReport((), 1)


@pytest.mark.parametrize("vary", ["attacker.skill=0..3", {"attacker.skill": range(4)}])
@pytest.mark.parametrize("match", [3, "3", {"attacker.skill": 2}, ["attacker.skill=2"]])
def test_a_request_to_compare_takes_what_the_short_call_does(rules, vary, match):
    request = rulecast.CompareRequest(rulecast.ActionRequest("hit", of="damage"), vary, match=match)
    assert rulecast.ask(rules(DUEL), request).ranked()[0].setting == {"attacker.skill": "2"}


def test_a_comparison_of_one_row_names_its_best_setting(rules):
    found = rules(DUEL).compare("hit", best_of="attacker.skill=0..3")
    assert found["sentence"] == "With the attacker’s skill at 3, the mean damage is 4."


def test_an_option_that_ties_with_the_best_is_not_called_worthless(rules, run):
    rules(DUEL)
    *_, headings, row = run("odds rules.yaml hit --best defender.hp==0").stdout.splitlines()
    assert (headings.split()[2:], row.split()[2:]) == (["never", "better"], ["no", "100%", "yes"])


def test_a_chain_has_only_the_parts_that_were_asked_for(rules):
    story = rules(DUEL).fight("ana", "bob", {"bob.skill": 1}, then=["rest", "bob"]).play(seed=1)
    assert [part.sides for part in story.earlier] == [[["ana"], ["bob_1"]], [["ana"]]]


def test_a_change_to_the_order_of_play_has_one_path_however_it_is_written(rules):
    fight = "fight: {initiative: {is: d6, rolled: once}, by_hand: {after: [rest]}}"
    changes = rules(DUEL).diff(rules(f"extends: rules.yaml\n{fight}", "new.yaml"))["changes"]
    told = {one["what"]: (one["path"], one["old"], one["new"]) for one in changes}
    assert told["fight initiative"] == (["fight", "initiative"], "1 - skill", "d6")
    assert told["fight by_hand.after"] == (["fight", "by_hand.after"], None, "rest")
    assert "fight by_hand.before" not in told


@pytest.mark.parametrize(("option", "error"), [({"overlap": "1st"}, ValueError), ({"skips": "Cost"}, TypeError)])
def test_an_import_refuses_an_option_that_it_would_misread(option, error):
    with pytest.raises(error, match=next(iter(option))):
        rulecast.import_files(rulecast.ImportRequest(["t.csv"], texts={"t.csv": "d4,Find\n1-2,a\n2-4,b\n"}, **option))


def test_the_manual_names_each_class_of_event():
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    for event in get_args(play.TableEvent):
        assert f"| `{event.__name__}` |" in manual
        assert event.__name__ in play.__all__
