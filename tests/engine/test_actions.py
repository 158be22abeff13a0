from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import rulecast
from helpers import problem_of


@pytest.fixture
def skirmish():
    return rulecast.load("skirmish.yaml")


def test_a_result(skirmish):
    result = skirmish.action("strike", {"attacker": "ogre", "defender": "scout"}).resolve(dice=[4, 6, 2])
    assert result.results == {"hit": True, "place": "Head", "damage": 8}
    assert result.changes == {"attacker.ap": (3, 1), "defender.hp": (8, 0)}
    assert [(one.why, one.line) for one in result.assumed] == [("heads may be too soft", 48)]


def test_only_the_assumptions_that_were_used_are_listed(skirmish):
    assert skirmish.action("strike").resolve(dice=[4, 1, 1]).assumed == ()
    assert [one.subject for one in skirmish.action("turn").resolve(dice=[1]).assumed] == ["ap_per_turn"]
    assert skirmish.action("turn", {"ap_per_turn": 2}).resolve(dice=[1]).assumed == ()


def test_each_mention_is_a_separate_copy(skirmish):
    result = skirmish.action("strike", {"attacker": "ogre", "defender": "ogre"}).resolve(dice=[4, 1, 1])
    assert result.changes == {"attacker.ap": (3, 1), "defender.hp": (10, 6)}


def test_a_refusal_gives_its_message(skirmish):
    with pytest.raises(rulecast.Refused, match="A staff has no high cut"):
        skirmish.action("strike", {"from": "high"}).resolve()


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"attacker.might": 7}, "from 1 to 6"),
        ({"attacker.mihgt": 2}, "`might`"),
        ({"might": 2}, "attacker.might"),
        ({"atacker.might": 2}, "`attacker`"),
        ({"attacker": "orge"}, "`ogre`"),
        ({"form": "low"}, "`from`"),
        ({"attacker.might": True}, "digits"),
        ({"attacker.might": 10**5000}, "smaller"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_bad_values(skirmish, values, says):
    assert says in problem_of(skirmish.action, "strike", values).hint


def test_all_bad_values_come_at_once(run):
    assert run("resolve skirmish.yaml strike from=middle attacker.hp=x nothing=1", 1).stderr.count("error[") == 3


NESTED = """
    actions:
      outer:
        inputs: {bonus: 1}
        results: {total: 0}
        steps:
          - repeat: 3
            steps:
              - do: inner
                as: got
              - set: {total: total + got.n}
              - stop_if: total > 5
          - set: {total: total + 100}
      inner:
        inputs: {bonus: 50, more: 1}
        results: {n: 0}
        steps:
          - let: {roll: d4}
          - require: roll != 1
          - stop_if: roll == 2
          - set: {n: roll + bonus + more}
"""


def test_stop_if_ends_only_its_own_action_and_inputs_are_handed_down(rules):
    outer = rules(NESTED).action("outer")
    assert outer.resolve(dice=[2, 3, 2]).results == {"total": 105}
    assert outer.resolve(dice=[2, 4]).results == {"total": 6}


def test_a_nested_refusal_refuses_it_all(rules):
    outer = rules(NESTED).action("outer")
    assert problem_of(outer.resolve, dice=[2, 1]).code == "refused"
    # It gets to a second roll half the time, and to a third after 2-2, 2-3 or 3-2.
    assert outer.odds().refused == Fraction(1, 4) * (1 + Fraction(1, 2) + Fraction(3, 16))
    assert 350 < outer.sample(1_000, seed=1).count({"total": 0}) < 500


def test_reading_a_field_of_none_names_its_place(rules):
    game = rules("""
        sheet: {tool: tools or none}
        catalogs: {tools: {fields: {n: 1}, entries: {saw: {}}}}
        actions:
          use: {inputs: {who: character}, results: {n: 0}, steps: [set: {n: who.tool.n}]}
    """)
    problem = problem_of(game.action("use").resolve)
    assert (problem.code, problem.line, problem.column) == ("none-value", 6, 69)


def test_a_result_with_no_default_must_be_set(rules):
    act = rules("actions:\n  a: {results: {n: int}, steps: [{if: d2 == 1, then: [set: {n: 5}]}]}").action("a")
    assert act.resolve(dice=[1]).results == {"n": 5}
    assert problem_of(act.resolve, dice=[2]).code == "missing"


def test_a_character_left_out_of_a_do_is_a_fresh_sheet(rules):
    game = rules("""
        sheet: {hp: 5}
        actions:
          drill: {results: {n: 0}, steps: [{repeat: 2, steps: [{do: hit, as: it}, set: {n: n + it.left}]}]}
          hit: {inputs: {dummy: character}, results: {left: 0}, steps: [set: {dummy.hp: dummy.hp - 1, left: dummy.hp}]}
    """)
    assert game.action("drill").resolve().results == {"n": 8}


def test_a_ruleset_can_be_shared_between_threads(skirmish):
    def play(seed):
        return skirmish.action("turn", {"attacker.might": 1 + seed % 6}).resolve(seed).changes

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, range(60))) == [play(seed) for seed in range(60)]


def test_the_public_names():
    assert all(getattr(rulecast, name).__name__ == name for name in rulecast.__all__)
    assert {"load", "formula", "RulesError"} <= set(dir(rulecast))


CASES = """
    actions:
      act:
        results: {n: 0}
        steps:
          - name: which
            cases:
              - {if: d4 == 1, then: [{name: first, set: {n: 1}}]}
              - {if: d2 == 1, then: [set: {n: 2}, stop: Enough.]}
              - else: [set: {n: 3}]
          - set: {n: n + 10}
"""


def test_the_first_case_that_holds_runs_and_stop_ends_the_action(rules):
    act = rules(CASES).action("act")
    assert dict(act.odds()["n"]) == {2: Fraction(3, 8), 11: Fraction(1, 4), 13: Fraction(3, 8)}
    assert "Enough." in str(act.resolve(dice=[2, 1]).trace)


def test_a_house_rule_reaches_cases_and_the_steps_in_them(rules, run):
    rules(CASES, "base.yaml")
    game = rules("extends: base.yaml\nactions: {act: {after: {first: [set: {n: 5}], which: [set: {n: 2 * n}]}}}")
    assert game.action("act").resolve(dice=[1]).results == {"n": 20}
    assert "Otherwise, if d2 is 1" in run("show rules.yaml act").stdout


@pytest.mark.parametrize(
    "cases", ["[{else: []}, {if: true, then: []}]", "[{if: true}]", "[{if: true, then: [], else: []}]"]
)
def test_a_malformed_case(rules, cases):
    assert problem_of(rules, f"actions: {{act: {{steps: [cases: {cases}]}}}}").message == "this is not a case"


def test_as_many_cases_as_the_limit_allows(rules):
    def ladder(size):
        cases = ", ".join(f"{{if: r == {at}, then: [set: {{n: {at}}}]}}" for at in range(1, size + 1))
        return f"actions: {{act: {{results: {{n: 0}}, steps: [let: {{r: d100}}, cases: [{cases}]]}}}}"

    act = rules(ladder(100)).action("act")
    assert "r 100 is 100" in str(act.resolve(dice=[100]).trace)
    assert len(act.odds()["n"]) == 100 and len(act.sample(3)) == 3
    assert problem_of(rules, ladder(101)).code == "limit"


def test_the_odds_of_texts_go_by_the_numbers_in_them(rules, run):
    rules('tables: {wounds: {roll: d2, columns: {heals: template}, rows: {1: "{d12} days", 2: never}}}')
    lines = run("table rules.yaml wounds --odds").stdout.splitlines()
    assert [line.split()[0] for line in lines if "%" in line] == [*map(str, range(1, 13)), "never"]
