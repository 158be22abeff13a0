"""The shipped rulesets. Each carries its own examples, worked out by hand."""

import re
import subprocess
from pathlib import Path

import pytest

import rulecast
from helpers import BIN, BUNDLED, ROOT
from rulecast.language.model.typed import walk_steps

TACTICS = {
    "boot-hill": [{"tactic": one} for one in ("puncher", "grappler", "knife_fighter")] + [{"bludgeon": "chair"}],
    "fallout": [
        {},
        {"aims_at": "second_weapon"},
        {"favours": "thrust", "eases_by": 9},
        {"second_weapon": "club"},
        {"weapon": "none"},
    ],
    "vampire": [{"tactic": one} for one in ("none", "grapple", "body_slam", "immobilize", "bite")],
}
FIGHTER = {"boot-hill": "curly", "fallout": "raider", "vampire": "duellist"}
# Rulesets extend these, so none may go.
STEP_NAMES = {
    ("fallout", "attack"): "armed mode zone cost afford pay target roll critical test miss parry parried damage "
    "second_damage critical_damage harm special_rule",
    ("boot-hill", "punch"): "free_hand opening kept_off roll commit result damage weapon_damage effect harm",
    ("boot-hill", "grapple"): "opening kept_off roll commit result damage effect hold break_free harm",
    (
        "boot-hill",
        "knife",
    ): "blade free_hand opening kept_off roll commit result miss location severity wound luck harm",
    ("vampire", "melee"): "armed ready roll successes parry hit miss damage harm",
    ("vampire", "brawl"): "maneuver ready roll successes parry hit miss damage body_slam immobilize harm",
    ("vampire", "grapple"): "ready hold_back roll resist outcome fell hold knocked_down harm",
}


@pytest.mark.parametrize("name", BUNDLED)
def test_it_has_examples_and_no_problems(name):
    assert "examples:" in (ROOT / "rulesets" / f"{name}.yaml").read_text(encoding="utf-8")
    assert rulecast.find_problems(name) == []


def test_they_pass_plain_check_jsonschema():
    files = sorted(ROOT.glob("rulesets/**/*.yaml"))
    command = [BIN / "check-jsonschema", "--schemafile", ROOT / "schemas/ruleset.schema.json"]
    assert subprocess.run([*command, *files]).returncode == 0
    assert subprocess.run([*command, ROOT / "tests/broken/unknown-key.yaml"]).returncode == 1
    assert (
        subprocess.run([BIN / "check-jsonschema", "--check-metaschema", *ROOT.glob("schemas/*.json")]).returncode == 0
    )


@pytest.mark.parametrize(("game", "action"), STEP_NAMES)
def test_step_names_stay(game, action):
    names = {step.name for step in walk_steps(rulecast.load(game).program.actions[action].steps)}
    assert names >= set(STEP_NAMES[game, action].split())


@pytest.mark.parametrize("game", TACTICS)
def test_no_tactic_is_ever_refused(game):
    rules, who, tactics = rulecast.load(game), FIGHTER[game], TACTICS[game]
    for shift in range(len(tactics)):
        values = {
            f"{who}_{n + 1}.{key}": value
            for n in range(3)
            for key, value in tactics[(shift + n * n) % len(tactics)].items()
        }
        assert rules.fight([who], [who, who], values).simulate(150, seed=1).refused == 0


@pytest.mark.parametrize(
    ("game", "who", "values"),
    [
        ("boot-hill", "curly", {"curly.strength": 5}),
        ("fallout", "guard", {}),
        ("vampire", "enforcer", {}),
        ("kite-duel", "hawk", {"hawk.strands": 3}),
        ("srd5", "sentry", {}),
    ],
)
def test_twins_win_equally_often_and_sampling_agrees(game, who, values):
    fight = rulecast.load(game).fight([who], [who], values)
    exact, sampled = fight.odds(), fight.simulate(4_000, seed=1)
    assert exact.wins[0] == pytest.approx(exact.wins[1], abs=1e-9)
    assert sampled.wins == pytest.approx(exact.wins, abs=1.5 * sampled.margin)
    assert sampled.rounds == pytest.approx(exact.rounds, abs=1.5 * sampled.rounds_margin)


def test_the_interpreter_names_no_game():
    words = re.compile(r"machete|grappl|parry|potence|brawl|boot.hill|fallout|vampire", re.IGNORECASE)
    sources = [path for path in Path(rulecast.__file__).parent.rglob("*.py") if path.parent.name != "cli"]
    assert len(sources) > 50
    assert [path.name for path in sources if words.search(path.read_text(encoding="utf-8"))] == []


def test_a_natural_20_on_a_death_save_leaves_the_turn_to_use():
    fight = rulecast.load("srd5").fight(["champion", "healer"], ["sentry"], {"champion.hp": 0, "healer.spell_slots": 0})
    rounds = (fight.play(seed, rounds=1).log[0] for seed in range(150))
    told = (" ".join(str(turn.trace) for turn in one.turns if turn.fighter == "champion") for one in rounds)
    came_round = [text for text in told if "comes round" in text]
    assert came_round and all("Champion attacks Sentry" in text for text in came_round)
