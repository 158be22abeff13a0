"""Upkeep, initiative, and what the rules can see of the fight. The values are by hand."""

import pytest

import rulecast
from helpers import problem_of

# Each action writes a digit in the shared log: the fighter's own for a turn, and 7 and 8 for upkeep.
LOGGED = """
    shared: {log: 0}
    sheet: {hp: 1, digit: 0, wits: 0, poison: 0}
    characters: {ann: {digit: 1}, bob: {digit: 2}, cid: {digit: 3}, dee: {digit: 4}}
    actions:
      turn:
        inputs: {attacker: character, defender: character}
        steps: [set: {shared.log: 10 * shared.log + attacker.digit}]
      wake:
        inputs: {attacker: character}
        steps: [set: {shared.log: 10 * shared.log + 7, attacker.hp: attacker.hp - attacker.poison}]
      rest:
        inputs: {attacker: character}
        steps: [set: {shared.log: 10 * shared.log + 8}]
    fight:
      out: hp == 0
"""


def logs(rules, keys, *sides, values=None, rounds=1):
    """The chance of each log. What is played and what is sampled must be among them."""
    keys = keys if "round:" in keys else f"{keys}; round: [turn]"
    game = rules(LOGGED + "".join(f"      {key}\n" for key in keys.split("; ")))
    fight = game.fight(*(sides or (["ann"], ["bob"])), values or {})
    exact = fight.odds(of="shared.log", rounds=rounds).odds["shared.log"]
    assert set(fight.simulate(200, 1, of="shared.log", rounds=rounds).odds["shared.log"]) == set(exact)
    assert fight.play(1, rounds=rounds).left["shared"]["log"] in exact
    return exact


def test_upkeep_runs_once_around_each_turn(rules):
    assert logs(rules, "before_turn: [wake]; after_turn: [rest]") == {718_728: 1}


def test_an_action_that_takes_no_defender_is_no_turn(rules):
    assert logs(rules, "before_turn: [wake]; round: [rest, turn]") == {88_71_72: 1}


def test_whoever_upkeep_puts_out_does_no_more(rules):
    keys, sides = "before_turn: [wake]; after_turn: [rest]", (["ann", "cid"], ["bob"])
    assert logs(rules, keys, *sides, values={"ann.poison": 1}) == {7_738_728: 1}


def test_initiative_rolled_once_stands_with_its_ties(rules):
    assert logs(rules, "initiative: {is: 0, rolled: once}", rounds=2) == {1212: 0.5, 2121: 0.5}
    assert logs(rules, "initiative: {is: 0}", rounds=2) == dict.fromkeys([1212, 1221, 2112, 2121], 0.25)


def test_a_list_is_compared_in_order(rules):
    assert logs(rules, "initiative: [d2, wits]", values={"bob.wits": 5}) == {12: 0.25, 21: 0.75}


def test_a_side_goes_by_its_first_fighter_who_is_not_out(rules):
    keys, sides = "initiative: {is: wits, by: side}", (["ann", "cid"], ["bob", "dee"])
    wits = {"ann.wits": 1, "cid.wits": 9, "bob.wits": 2, "dee.wits": 3}
    assert logs(rules, keys, *sides, values=wits) == {2413: 1}
    assert logs(rules, keys, *sides, values=wits | {"ann.hp": 0}) == {324: 1}


@pytest.mark.parametrize(
    ("base", "house", "expected"),
    [
        ("d6", "{rolled: once}", {"is": "d6", "rolled": "once", "by": "fighter"}),
        ("{is: d6, by: side}", "d8", {"is": "d8", "rolled": "each_round", "by": "side"}),
        ("{is: d6, rolled: once}", "{rolled: each_round}", "d6"),
    ],
)
def test_a_house_rule_changes_one_part_of_initiative(rules, data, base, house, expected):
    rules(f"{LOGGED}      round: [turn]\n      initiative: {base}\n", "base.yaml")
    rules(f"extends: base.yaml\nfight: {{initiative: {house}}}")
    assert data("show rules.yaml fight")["fight"]["initiative"] == expected


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("initiative: [d6, hp > 0]", "mixes"),
        ("initiative: '[d6, [1, 2]]'", "list"),
        ("initiative: {rolled: once}", "has no `is`"),
        ("initiative: {is: d6, rolled: twice}", "once"),
        ("initiative: {is: d6, by: team}", "side"),
        ("before_turn: [wkae]", "wake"),
        ("down: fight.rounds > 1", "`round`"),
        ("down: side(hp) == 1", "character"),
    ],
)
def test_bad_input_gets_its_place_and_a_mend(write, key, said):
    text = f"    format: 1{LOGGED}      round: [turn]\n      {key}\n"
    (problem,) = rulecast.find_problems(write("rules.yaml", text))
    assert problem.line == text.count("\n") and problem.hint and said in f"{problem.message} {problem.hint}"


SEEING = """
    sheet: {hp: 1, seen: 0}
    characters: {ann: {}, bob: {}, cid: {}}
    actions:
      look:
        inputs: {attacker: character, defender: character}
        results: {x: 0}
        steps: [set: {x: "FORMULA", attacker.seen: 10 * attacker.seen + x}]
    fight: {start: [look], round: [look], out: hp == 0}
"""


@pytest.mark.parametrize(
    ("formula", "outside", "seen"),
    [
        ("fight.round", 0, 1234),
        ("1 + fight.round % 3", 1, 12312),
        ("1 if fight.round >= 2 else 2", 2, 22111),
        ("size(fight.fighters)", 2, 33333),
        ("sum(one.hp for one in fight.fighters if side(one) != side(attacker))", 1, 11111),
        ("side(defender)", 2, 22222),
    ],
)
def test_what_the_rules_see(rules, formula, outside, seen):
    game = rules(SEEING.replace("FORMULA", formula))
    fight = game.fight(["ann"], ["bob", "cid"], {"bob.hp": 0})
    assert game.action("look").resolve(1).results["x"] == outside
    assert fight.play(1, rounds=4).left["ann"]["seen"] == seen
    for odds in (fight.odds(of="ann.seen", rounds=4), fight.simulate(5, 1, of="ann.seen", rounds=4)):
        assert odds.odds["ann.seen"] == {seen: 1}


def test_a_files_own_names_win(rules):
    game = rules("""
        types: {bout: {round: 7}}
        formulas: {side: {takes: {n: int}, is: 2 * n}}
        actions:
          act:
            inputs: {fight: {type: bout, default: {}}}
            results: {x: 0}
            steps: [set: {x: fight.round + side(2)}]
    """)
    assert game.action("act").resolve(1).results["x"] == 11


def test_someone_is_out_by_what_befalls_another(rules):
    game = rules("""
        sheet: {hp: 1}
        characters: {ann: {}, bob: {}, cid: {}}
        actions:
          hit: {inputs: {attacker: character, defender: character}, steps: [set: {defender.hp: 0}]}
        fight:
          round: [hit]
          out: any(one.hp == 0 for one in fight.fighters if side(one) == side(self))
    """)
    fight = game.fight(["ann"], ["bob", "cid"])
    assert fight.odds().wins == fight.simulate(5, 1).wins == [1, 0]


def test_a_fight_has_nothing_else(rules):
    assert "a fight has no `turn`" in problem_of(lambda: rules(SEEING.replace("FORMULA", "fight.turn"))).message
