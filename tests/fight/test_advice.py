"""Best play that a player can follow, and chains of fights. The values are by hand."""

import pytest

from helpers import problem_of

# A sure jab takes 1. A swing takes 3 half of the time. Bob is out of patience after round 2.
BRAWL = """
    sheet: {hp: {default: 4, min: 0}}
    types: {blow: [swing, jab]}
    characters: {ann: {}, bob: {}}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        steps:
          - stop_if: side(attacker) == 2
          - {choose: how, in: blow}
          - set: {defender.hp: defender.hp - (1 if how == jab else 3 * (d2 - 1))}
    fight: {round: [attack], out: hp == 0, limit: 2}
"""
MELEE = """
    sheet: {hp: {default: 3, min: 0}}
    characters: {ann: {hp: 7}, ogre: {}, imp: {hp: 1}}
    actions:
      attack:
        inputs: {attacker: character, enemies: list of character}
        steps:
          - {choose: victim, in: enemies}
          - set: {victim.hp: victim.hp - (d2 - 1)}
    fight: {round: [attack], out: hp == 0}
"""


def test_a_rule_and_what_it_really_wins(rules, run, data):
    # Two swings must both land. A swing and a jab, in either order, need only the swing.
    odds = rules(BRAWL).fight(["ann"], ["bob"]).odds(best="ann")
    assert (odds.usual.wins[0], odds.wins[0], odds.advice.wins) == pytest.approx((1 / 4, 1 / 2, 1 / 2))
    told = run("fight rules.yaml ann bob --best ann").stdout
    assert "Opening for how (Ann): swing." in told and "By that rule, Ann wins 50.00%." in told
    assert "Rule for how (Ann): jab while Bob's hp is at most 1; otherwise swing." in told
    advice = data("fight rules.yaml ann bob --best ann")["advice"]
    assert advice["tactics"] == [
        {"step": "how", "by": "ann", "rule": "jab while Bob's hp is at most 1; otherwise swing"}
    ]
    assert advice["opening"][0]["options"] == [{"value": "swing", "share": 1}] and advice["tried"] is None


def test_a_fight_can_be_played_by_the_rule(rules):
    fight = rules(BRAWL).fight(["ann"], ["bob"])
    tactics = fight.odds(best="ann").advice.tactics
    assert {fight.play(seed, tactics=tactics).left["bob"]["hp"] for seed in range(30)} == {0, 1, 4}
    assert 0.35 < sum(fight.play(seed, tactics=tactics).winner == 0 for seed in range(200)) / 200 < 0.65


def test_no_rule_is_given_that_gains_nothing(rules, run):
    rules(BRAWL)
    assert "No short rule was found" in run("fight rules.yaml ann bob bob.hp=3 --rounds 1 --best ann").stdout


def test_a_rule_wins_what_it_does_when_it_is_written_as_usual(rules):
    odds = rules(MELEE).fight(["ann"], ["ogre", "imp"]).odds(best="ann")
    weakest = MELEE.replace("in: enemies}", "in: enemies, usually: min(one for one in enemies by one.hp)}")
    expected = rules(weakest).fight(["ann"], ["ogre", "imp"]).odds().wins[0]
    assert odds.advice.wins == pytest.approx(expected) and expected > odds.usual.wins[0] + 0.1


def test_a_fight_too_large_to_solve_gets_the_best_of_simple_rules(rules, run, data):
    best = rules(MELEE).fight(["ann"], ["ogre", "imp"]).odds(best="ann")
    line = "fight rules.yaml ann ogre,imp --best ann --effort 0.0001 --workers 1"
    found = data(line)
    assert found["trials"] and found["advice"]["tried"] and found["wins"][0] == pytest.approx(best.wins[0], abs=0.02)
    assert found["usual"]["wins"][0] == pytest.approx(best.usual.wins[0], abs=0.02)
    assert "simple rules that were sampled" in (told := run(line).stdout) and "may win more" in told
    assert "by the best play that was found" in told and "by playing well" not in told
    assert "too-large" in run(f"{line} --odds", 1).stderr


# The first side always strikes first, and takes 1. Each enemy blow takes 1 half of the time.
DELVE = """
    sheet:
      hp: {default: 2, min: 0, max: 2}
      slots: {type: map of int to int, default: {1: 9}}
      secret: {default: 0, hidden: true}
    characters: {ann: {}, bea: {}, rat: {}}
    actions:
      attack:
        inputs: {attacker: character, defender: character}
        steps:
          - stop_if: attacker.hp == 0
          - set: {defender.hp: defender.hp - (1 if side(attacker) == 1 else d2 - 1), attacker.secret: 1}
          - set: {"attacker.slots[1]": "attacker.slots[1] - 1"}
      rest: {inputs: {hero: character}, steps: [set: {hero.hp: hero.hp + 1}]}
      bless: {inputs: {hero: character, power: int}, steps: [set: {hero.hp: power}]}
    fight: {round: [attack], out: hp == 0}
"""


@pytest.mark.parametrize(
    ("then", "wins", "stages"),
    [
        (["rat"], 3 / 4, [1, 3 / 4]),
        (["rat", "rat"], 1 / 2, [1, 3 / 4, 2 / 3]),  # at most one of three blows lands
        (["rest", "rat"], 1, [1, 1]),
        (["rat", "rest"], 3 / 4, [1, 3 / 4]),
    ],
)
def test_a_chain_carries_wounds_on(rules, then, wins, stages):
    fight = rules(DELVE).fight(["ann"], ["rat"], then=then)
    for odds, error in ((fight.odds(), 1e-9), (fight.simulate(2_000, 1), 0.04)):
        assert odds.wins == pytest.approx([wins, 1 - wins], abs=error)
        assert [one.wins[0] for one in odds.stages] == pytest.approx(stages, abs=error)
        assert odds.lost["ann"] == pytest.approx(1 - wins, abs=error)


def test_the_out_stay_out_and_the_down_get_up(rules):
    values = {"ann.hp": 0}
    odds = rules(DELVE).fight(["ann", "bea"], ["rat"], values, then=["rest"]).odds()
    assert odds.lost["ann"] == 1
    fight = rules(DELVE.replace("out: hp == 0", "down: hp == 0, out: false")).fight(
        ["ann", "bea"], ["rat"], values, then=["rest"]
    )
    for odds in (fight.odds(), fight.simulate(50, 1)):
        assert (odds.falls["ann"], odds.lost["ann"]) == (1, 0)


def test_a_chain_is_reported_and_narrated(rules, run, data):
    rules(DELVE)
    line = "fight rules.yaml ann rat --then rest --then rat --then rat"
    found = data(f"{line} --odds")
    assert found["wins"] == pytest.approx([3 / 4, 1 / 4])
    assert [one["sides"][1] for one in found["stages"]] == [["rat_1"], ["rat_2"], ["rat_3"]]
    assert "Ann wins all 3 fights  75.00%" in run(f"{line} --odds").stdout
    assert found["sentence"] == "Ann wins all 3 fights 75.0% of the time, and is then left with hp 1.33 on average."
    assert run(f"{line} --odds").stdout.startswith(found["sentence"])
    told = run(f"{line} --seed 1 --brief").stdout
    assert "Ann against Rat 1" in told and "Ann against Rat 2" in told and told.count("--seed") == 1
    assert len(data(f"{line} --seed 1")["earlier"]) == 3


def test_an_action_between_fights_needs_no_other_input(rules):
    game = rules(DELVE)
    assert "`power`" in problem_of(lambda: game.fight(["ann"], ["rat"], then=["bless"]).odds()).message


def test_how_each_is_left_hides_nothing_in_silence(rules, run):
    rules(DELVE)
    told = run("fight rules.yaml ann rat --odds").stdout
    assert "hp 1.5 on average, slots (1: 7) on average" in told and "secret, which the rules mark as hidden" in told
    assert "secret 1 on average" in run("fight rules.yaml ann rat --odds -v").stdout
