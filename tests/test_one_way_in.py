"""The API is the one way in: what it needs, and that the command line says the same."""

import subprocess
import sys

import pytest

import rulecast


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
