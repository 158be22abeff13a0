"""A field follows its bounds; and `check` refuses what is sure to be past a limit."""

from pathlib import Path

import pytest

import rulecast

RULES = """
    constants: {base: 10}
    shared: {cap: 9}
    sheet:
      boost: 0
      max_hp: {is: base + boost}
      hp: {start: max_hp, min: 0, max: max_hp}
      guard: {default: 6, max: hp / 2 + 1}
      fear: {default: 0, min: 0 - boost}
      mana: {default: 9, max: shared.cap}
      master: character or none
      loyalty: {default: 5, max: master.hp if master != none else 5}
    characters:
      knight: {boost: 5, hp: 15, guard: 8}
    fight: {round: [wait], out: hp == 0}
    actions:
      wait: {steps: []}
      act:
        inputs: {a: character, b: character}
        steps: STEPS
"""


def changes(rules, steps, **given):
    action = rules(RULES.replace("STEPS", steps)).action("act", {"a": "knight", **given})
    found = {name: new for name, (_, new) in action.resolve(1).changes.items()}
    assert {name: list(one) for name, one in action.odds(list(found)).items()} == {n: [v] for n, v in found.items()}
    return found


def test_a_step_moves_a_chain_of_bounds(rules):
    assert changes(rules, "[{set: {a.boost: -4}}]") == {"a.boost": -4, "a.hp": 6, "a.guard": 4, "a.fear": 4}


def test_a_field_does_not_come_back_with_its_bound(rules):
    assert changes(rules, "[{set: {a.boost: 0}}, {set: {a.boost: 5}}]") == {"a.hp": 10, "a.guard": 6}


def test_fields_follow_once_the_whole_step_is_done(rules):
    drained = changes(rules, "[{set: {a.boost: a.boost - 1, a.hp: a.hp - 1}}]")
    assert drained == {"a.boost": 4, "a.hp": 14}


def test_a_bound_on_another_sheet(rules):
    assert changes(rules, "[{set: {shared.cap: 2}}]") == {"shared.cap": 2, "a.mana": 2, "b.mana": 2}
    assert changes(rules, "[{set: {a.hp: 3}}]", **{"b.master": "a"}) == {"a.hp": 3, "a.guard": 2, "b.loyalty": 3}


@pytest.mark.parametrize("given", [{"a.boost": 1}, {"a.boost-": 4}, {"base": 6}])
def test_a_given_value_moves_a_bound(rules, given):
    action = rules(RULES.replace("STEPS", "[]")).action("act", {"a": "knight", **given})
    assert [list(one) for one in action.odds(["a.hp", "a.guard"]).values()] == [[11], [6]]


def test_a_given_value_moves_a_bound_that_starts_from_it(rules):
    action = rules(RULES.replace("{is: base", "{start: base").replace("STEPS", "[]")).action(
        "act", {"a": "knight", "a.boost": 1}
    )
    assert [list(one) for one in action.odds(["a.hp", "a.guard"]).values()] == [[11], [6]]


def test_a_value_that_is_given_past_its_bound_is_still_a_slip(rules):
    with pytest.raises(rulecast.RulesError, match="cannot be 15"):
        rules(RULES.replace("STEPS", "[]")).action("act", {"a.boost": 1, "a.hp": 15})


def test_stored_characters_follow(rules, run):
    rules(RULES.replace("STEPS", "[]"))
    run("resolve rules.yaml act a=knight --state s.yaml")
    assert "hp 15 -> 11" in run("resolve rules.yaml act a=knight a.boost=1 --state s.yaml").stdout
    assert "hp 11 -> 8" in run("play s.yaml", typed="add knight\nknight.boost -= 3\n").stdout
    assert "hp: 8" in Path("s.yaml").read_text(encoding="utf-8")


ADD = "steps: [{set: {r: r + 1}}]"
WORK = """
    constants: {many: 200000}
    actions:
      inner: {results: {r: 0}, steps: [{repeat: 1000, ADD}]}
      act: {inputs: {n: 1}, results: {r: 0}, steps: [STEPS]}
"""


@pytest.mark.parametrize(
    ("steps", "can_run"),
    [
        ("{repeat: 1000000, ADD}", False),
        ("{repeat: many + d6, while: true, ADD}", False),
        ("{if: n > 5, then: [{repeat: 400, steps: [{repeat: 400, ADD}]}]}", False),
        ("{repeat: 200, steps: [{do: inner}]}", False),
        ("{repeat: 60000, ADD}, {repeat: 60000, ADD}", False),
        ("{for_each: i, in: 1..500, steps: [{set: {r: sum(i for j in 1..500)}}]}", False),
        ("{repeat: 200, steps: [{set: {r: 1000d6}}]}", False),
        ("{set: {r: 20000d6}}", False),
        ("{set: {r: d2000000}}", False),
        ("{set: {r: size(1..5000)}}", False),
        ("{repeat: 100000, ADD}", True),
        ("{repeat: 1000000, while: r < 5, ADD}", True),
        ("{repeat: 1000000, steps: [{stop_if: d6 == 6}]}", True),
        ("{repeat: n * 1000000 - 999999, ADD}", True),
    ],
)
def test_check_refuses_what_can_never_run(rules, run, steps, can_run):
    action = rules(WORK.replace("STEPS", steps).replace("ADD", ADD)).action("act", {"n": 1 if can_run else 6})
    assert run("check rules.yaml", 0 if can_run else 1).output.count("error[limit]") == (not can_run)
    if can_run:
        action.sample(1, 1)
    else:
        with pytest.raises(rulecast.RulesError, match="past the limit"):
            action.sample(1, 1)
