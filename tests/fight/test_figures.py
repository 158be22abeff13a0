"""What a fight's figures mean: its end, who falls, and best play. The values are by hand, or by a plain recurrence."""

from functools import cache
from math import comb

import pytest

import rulecast
from helpers import TESTS
from rulecast.base import limits
from rulecast.fight.solving import graph

DUEL = """
    sheet: {hp: {default: 6, min: 0}, shots: 2, turns: 0}
    types: {blow: [jab, haymaker, prayer]}
    characters: {ann: {}, bob: {}}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        steps: [STEPS]
    fight: {round: [attack], out: hp == 0, KEYS}
"""
COUNTING = "{set: {attacker.turns: attacker.turns + 1}}, "
TWO_SHOTS = "{require: attacker.shots > 0}, {set: {defender.hp: defender.hp - d4, attacker.shots: attacker.shots - 1}}"
HAYMAKER = """
    {choose: how, in: blow, usually: haymaker}, {require: how == jab or (how == haymaker and d20 > 1)},
    {set: {defender.hp: defender.hp - (1 if how == jab else d6)}}""".replace("\n", "")


def duel(rules, steps, keys="", **values):
    game = rules(DUEL.replace("STEPS", steps).replace("KEYS", keys))
    return game.fight(["ann"], ["bob"], {name.replace("_", "."): value for name, value in values.items()})


@pytest.fixture(params=["on a graph", "streamed"])
def each_solver(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(graph, "_WORK_FOR_A_MOVE", 10**12)


def test_a_fight_of_many_states_takes_no_fewer_rounds_than_it_must():
    fight = rulecast.load(TESTS / "benchmarks" / "melee.yaml").fight("red", "blue", {"red.hp": 150, "blue.hp": 150})
    assert min(fight.odds().lengths) == 13  # a blow does 12 at most
    assert fight.odds(rounds=12).wins == [0, 0]


def test_a_long_fight_is_played_to_its_end(rules, each_solver):
    fight = duel(rules, "{set: {defender.hp: defender.hp - (d2 - 1)}}", ann_hp=60, bob_hp=50)
    # Ann's 50th hit comes in round n, when Bob has had fewer than 60 in n - 1.
    wins = sum(comb(n - 1, 49) * sum(comb(n - 1, k) for k in range(60)) / 2 ** (2 * n - 1) for n in range(50, 300))
    odds, sampled = fight.odds(), fight.simulate(300, 1)
    assert odds.wins[0] == pytest.approx(wins, abs=1e-9) and (odds.undecided, odds.limit) == (0, None)
    assert sampled.draw == 0 and max(sampled.lengths) > 100


@pytest.mark.parametrize("counting", ["", COUNTING], ids=["closed", "with a tally"])
def test_a_fight_that_cannot_end_is_undecided(rules, each_solver, counting):
    # Two d4 make 6 in 6 ways of 16. Bob gets his second shot only if Ann has failed.
    fight = duel(rules, counting + TWO_SHOTS)
    odds, sampled, stuck = fight.odds(effort=0.05), fight.simulate(1_000, 1), (10 / 16) ** 2
    assert [*odds.wins, odds.draw, odds.undecided] == pytest.approx([6 / 16, 60 / 256, stuck, stuck])
    assert odds.lengths == pytest.approx({2: 1 - stuck, limits.ROUNDS: stuck})
    assert odds.refused == pytest.approx(stuck * 2 * (limits.ROUNDS - 2))
    assert sampled.undecided == sampled.draw == pytest.approx(stuck, abs=0.05)
    assert sampled.refused == pytest.approx(sampled.draw * 2 * (limits.ROUNDS - 2))


def test_a_compiled_fight_stops_where_a_stepped_one_does(rules):
    odds = duel(
        rules, COUNTING + TWO_SHOTS.replace("require: attacker.shots >", "stop_if: attacker.shots ==")
    ).simulate(200, 1, of="ann.turns")
    assert odds.fell_back is None and set(odds.odds["ann.turns"]) == {2, 32}


def test_healing_that_outruns_all_harm_is_found_out_early(rules, run):
    fight = duel(
        rules, COUNTING + "{set: {attacker.hp: 6, defender.hp: defender.hp - d4}}", "initiative: {is: d6, rolled: once}"
    )
    story = fight.play(1)
    assert story.endless and story.undecided and story.rounds < 100
    assert fight.odds(effort=0.05).undecided == pytest.approx(1) and fight.simulate(100, 1).undecided == 1
    assert "undecided" in run("fight rules.yaml ann bob --seed 1").stdout.lower()
    assert "undecided" in run("fight rules.yaml ann bob --odds").stdout.lower()


def test_a_rare_end_is_waited_for(rules):
    fight = duel(rules, "{if: d500 == 1, then: [set: {defender.hp: 0}]}")
    assert fight.odds().wins[0] == pytest.approx(500 / 999) and fight.simulate(50, 1).undecided == 0


def test_the_most_rounds_allowed_end_a_fight(rules, monkeypatch):
    monkeypatch.setattr(limits, "ROUNDS", 200)
    odds = duel(rules, "{if: d500 == 1, then: [set: {defender.hp: 0}]}").odds()
    assert odds.undecided == odds.draw == pytest.approx((499 / 500) ** 400)


def test_a_limit_that_is_written_holds(rules):
    odds = duel(rules, COUNTING + "{say: nothing}", "limit: 70").odds(of="ann.turns")
    assert (odds.undecided, odds.limit, odds.odds) == (1, 70, {"ann.turns": {70: 1}})


def test_falls_at_any_time_and_lost_at_the_end(rules, each_solver):
    game = rules("""
        sheet: {hp: {default: 1, min: 0}, heals: false}
        characters: {knight: {}, monk: {heals: true}, ogre: {hp: 2}}
        actions:
          turn:
            inputs: {attacker: character, defender: character, allies: list of character}
            steps:
              - stop_if: attacker.hp == 0
              - {for_each: ally, in: allies, steps: [{if: attacker.heals, then: [set: {ally.hp: 1}]}]}
              - set: {defender.hp: defender.hp - (d2 - 1 if side(attacker) == 1 else 1)}
        fight: {round: [turn], down: hp == 0, out: false}
    """)
    # If the ogre misses, both strike and he is done. If not, the monk raises the knight, and it happens once more.
    fight = game.fight(["ogre"], ["knight", "monk"])
    for odds, error in ((fight.odds(), 1e-9), (fight.simulate(2_000, 1), 0.04)):
        assert odds.falls == pytest.approx({"ogre": 1, "knight": 1 / 2, "monk": 0}, abs=error)
        assert odds.lost == {"ogre": 1, "knight": 0, "monk": 0}


def by_recurrence(options):
    """Ann's chance when she goes first, and takes the best of the `options` that her rule allows."""

    def haymaker(hp, after):
        return 0.95 * sum(after(hp - damage) for damage in range(1, 7)) / 6

    @cache
    def anns(ann, bob, left=400):
        if ann <= 0 or not left:
            return 0

        def after(hp):
            return 1 if hp <= 0 else 0.05 * anns(ann, hp, left - 1) + haymaker(ann, lambda one: anns(one, hp, left - 1))

        return max(after(bob - 1) if one == "jab" else 0.05 * after(bob) + haymaker(bob, after) for one in options(bob))

    return anns(6, 6, 40)


def test_best_play_may_risk_a_refusal_and_names_what_is_sure_to_be_refused(rules):
    odds = duel(rules, HAYMAKER).odds(best="ann")
    assert odds.usual.wins[0] == pytest.approx(by_recurrence(lambda _: ["haymaker"]))
    assert odds.wins[0] == pytest.approx(by_recurrence(lambda _: ["jab", "haymaker"])) and odds.wins > odds.usual.wins
    assert odds.choices[0].barred == ("prayer",)


def test_best_play_of_a_fight_that_keeps_a_tally(rules):
    odds = duel(rules, COUNTING + HAYMAKER).odds(best="ann")
    assert odds.wins[0] == pytest.approx(by_recurrence(lambda _: ["jab", "haymaker"]))


def test_best_play_of_a_fight_that_cannot_end(rules):
    odds = duel(rules, "{choose: hard, in: '[false, true]'}, " + TWO_SHOTS).odds(best="ann", effort=0.05)
    assert odds.undecided == pytest.approx((10 / 16) ** 2)


def test_a_great_stalemate_is_found_without_trying_every_order(rules):
    duel(rules, COUNTING + "{if: d20 > 20, then: [set: {defender.hp: 0}]}", "initiative: d20")
    story = rulecast.load("rules.yaml").fight(["ann"] * 5, ["bob"] * 5).play(1)
    assert story.endless and story.rounds < 100
