"""Each operation and each step goes through every stage. One that is added without a case here fails."""

import re
from dataclasses import FrozenInstanceError
from fractions import Fraction
from typing import get_args

import pytest

import rulecast
from rulecast.language.model import typed
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.semantics.definitions import DEFINITIONS

# With `two`, a die that always shows 2, and `dice`, a pool that always shows 5, 2, 2: a formula and its value.
OPERATIONS = {
    Op.ADD: ("two + 3", 5),
    Op.SUBTRACT: ("two - 3", -1),
    Op.MULTIPLY: ("two * 3", 6),
    Op.DIVIDE: ("two / 3", Fraction(2, 3)),
    Op.REMAINDER: ("7 % two", 1),
    Op.NEGATE: ("-two", -2),
    Op.EQUAL: ("1 if two == 2 else 0", 1),
    Op.UNEQUAL: ("1 if two != 2 else 0", 0),
    Op.BELOW: ("1 if two < 2 else 0", 0),
    Op.AT_MOST: ("1 if two <= 2 else 0", 1),
    Op.ABOVE: ("1 if two > 1 else 0", 1),
    Op.AT_LEAST: ("1 if two >= 3 else 0", 0),
    Op.IN: ("1 if two in [1, 2] else 0", 1),
    Op.NOT: ("1 if not two == 2 else 0", 0),
    Op.LIST: ("sum([two, 4])", 6),
    Op.JOIN: ("sum([two] + [4, 4])", 10),
    Op.DIFFERENCE: ("sum([two, 4] - [2])", 4),
    Op.ITEM: ("prices[two]", 20),
    Op.TEMPLATE: ("two", 2),  # in the action's `say`
    Op.ABS: ("abs(two - 9)", 7),
    Op.CLAMP: ("clamp(two, 3, 8)", 3),
    Op.MIN: ("min(two, 1, 7)", 1),
    Op.MAX: ("max(two, 1)", 2),
    Op.FLOOR: ("floor(7 / two)", 3),
    Op.CEIL: ("ceil(two / 8)", 1),
    Op.ROUND: ("round(two * 4 / 3)", 3),
    Op.SIZE: ("size([two, 4, 4])", 3),
    Op.COUNT: ("count(dice < 3)", 2),
    Op.HIGHEST: ("highest(dice, 2)", 7),
    Op.LOWEST: ("lowest(dice)", 2),
    Op.POOL_OF: ("pool(dice, two)", 11),
    Op.POOL_SIZE: ("size(dice)", 3),
    Op.RANGE: ("sum(two..4)", 9),
    Op.POSITION: ("[7, 8, 9][two]", 8),
    Op.SLICE: ("sum([7, 8, 9][two..5])", 17),
    Op.WITHOUT: ("sum(without([two, 2, 5], 2))", 7),
    Op.PICK: ("pick([two, 2])", 2),
    Op.DRAW: ("card + size(pile)", 4),  # in the action's `draw`
    Op.DISCARD: ("size(pile) + card", 4),
    Op.TO_DECK: ("pile[1]", 3),
    Op.RANKED: ("ranked(dice)[1]", 5),
    Op.SETS: ("sets(dice)[1].height", 2),
    Op.EACH_DIE: ("each_die(dice)[1].sides", 1),
    Op.SYMBOL: ("(3d(sunny)).sun", 6),
    Op.KEEP: ("keep(1 < dice < 5)", 4),
    Op.REROLL: ("reroll(dice in [2], 1)", 9),
    Op.FIGHT_ROUND: ("two + fight.round", 2),
    Op.FIGHTERS: ("two + size(fight.fighters)", 2),
    Op.SIDE: ("two + sum(side(who) for who in fight.fighters)", 2),
    Op.TOTAL: ("dice", 9),
    Op.TO_INT: ("prices[5 / two]", 20),
    Op.PRESENT: ("maybe + two", 6),
    Op.KEYS: ("two + sum(key for key in prices)", 5),
    Op.DICE: ("sum(die * 2 for die in dice)", 18),
}
FOLDS = {
    FoldKind.SUM: ("sum(die + 1 for die in dice)", 12),
    FoldKind.COUNT: ("count(die == 5 for die in dice)", 1),
    FoldKind.MIN: ("min(die + 1 for die in dice)", 3),
    FoldKind.MAX: ("max(die + 1 for die in dice)", 6),
    FoldKind.ANY: ("1 if any(die == 5 for die in dice) else 0", 1),
    FoldKind.ALL: ("1 if all(die == 5 for die in dice) else 0", 0),
    FoldKind.POOL: ("pool(d[n] for n in [two, 4])", 6),
    FoldKind.LIST: ("size([die for die in dice if die < 5])", 2),
}
# Steps in which N is 3, what they leave in `x`, and words of theirs in the rulebook.
STEPS = {
    typed.Let: ("{let: {y: N}}, {set: {x: y}}", 3, "y is 3."),
    typed.Set: ("{set: {x: N}}", 3, "x is 3."),
    typed.Branch: ("{if: two < N, then: [{set: {x: 7}}]}", 7, "if the two is below 3, x is 7."),
    typed.Require: ("{require: two < N}, {set: {x: 7}}", 7, "not allowed unless the two is below 3."),
    typed.StopIf: ("{stop_if: two < N}, {set: {x: 7}}", 0, "if the two is below 3, stop here."),
    typed.Do: ("{do: double, with: {n: N}, as: got}, {set: {x: got.twice}}", 6, ", with 3 as the n."),
    typed.Repeat: ("{repeat: N, steps: [{set: {x: x + two}}]}", 6, "do this 3 times:"),
    typed.ForEach: ("{for_each: n, in: '[N, 4]', steps: [{set: {x: x + n}}]}", 7, "for each n among 3 and 4:"),
    typed.Choose: ("{choose: n, in: '[1, N]', usually: 'N * two / 2'}, {set: {x: n}}", 3, "choose the n from 1 and 3."),
    typed.Group: (
        "{cases: [{if: two > N, then: [{set: {x: 1}}]}, {else: [{set: {x: 5}}]}]}",
        5,
        "if the two is above 3, x is 1.",
    ),
    typed.Say: ("{say: 'N it is'}", 0, "3 it is"),
}
RULES = """
    dice: {sunny: [[sun, sun]]}
    actions:
      double: {inputs: {n: int}, results: {twice: 0}, steps: [{set: {twice: 2 * n}}]}
      act:
        inputs: {maybe: {type: int or none, default: 4}, prices: {type: map of int to int, default: {1: 10, 2: 20}}}
        results: {x: {type: number, default: 0}, pile: {type: deck of int, default: []}}
        steps: [{let: {two: 'd[2]', dice: 'pool(d[5], 2d[2])'}}, {say: '{two} {dice}'},
                {set: {pile: '[3, 3]'}}, {draw: card, from: pile}, STEPS]
"""


def value_in_each_runner(ruleset):
    action = ruleset.action("act")
    resolved = action.resolve(1)
    assert resolved.trace
    return [resolved.results["x"], *action.odds()["x"], action.sample(1, 1)[0]["x"]]


def test_there_is_a_case_for_each():
    # Only the sheet has maps of formulas, so tests/engine/test_keyed_values.py has that case.
    assert ({*OPERATIONS, Op.MAP}, set(FOLDS), set(STEPS)) == (set(Op), set(FoldKind), set(get_args(typed.Step)))


@pytest.mark.parametrize("kind", [*OPERATIONS, *FOLDS], ids=repr)
def test_operation(kind, rules, run, data):
    formula, value = (OPERATIONS if isinstance(kind, Op) else FOLDS)[kind]
    ruleset = rules(RULES.replace("STEPS", f"{{set: {{x: '{formula}'}}}}"))
    steps = ruleset.program.actions["act"].all_steps()
    parts = [part for step in steps for code in step.codes for part in typed.walk(code.root)]
    assert any(kind is (part.kind if isinstance(part, typed.Fold) else typed.operator_of(part)) for part in parts)
    assert value_in_each_runner(ruleset) == [value] * 3
    shown = data("show rules.yaml act")["actions"]["act"]["steps"][-1]["text"]
    assert shown.startswith("X is ") and not re.search(r"[a-z]\(|[=<>*/%\[{_]", shown)
    assert "5. X is " in run("book rules.yaml --format markdown").stdout
    rules(RULES.replace("STEPS", "{set: {x: 1}}"), "other.yaml")
    assert [one["new"] for one in data("diff other.yaml rules.yaml")["changes"]] == [shown]


@pytest.mark.parametrize("kind", STEPS)
def test_step(kind, rules, run, data):
    steps, value, words = STEPS[kind]
    ruleset = rules(RULES.replace("STEPS", steps.replace("N", "3")))
    assert kind in map(type, ruleset.program.actions["act"].all_steps())
    assert value_in_each_runner(ruleset) == [value] * 3
    assert words in run("book rules.yaml --format markdown").stdout.replace("\\", "").lower()
    rules(RULES.replace("STEPS", steps.replace("N", "4")), "other.yaml")
    assert len(data("diff other.yaml rules.yaml")["changes"]) == 1


def test_each_operation_is_defined():
    assert set(DEFINITIONS) == set(Op)


def test_a_loaded_ruleset_is_frozen():
    program = rulecast.load("fallout").program
    action, entry = program.actions["attack"], next(iter(program.catalogs["weapons"].members.values()))
    for part, name in ((program, "rounding"), (action.steps[0], "name"), (action.inputs["attacker"], "default")):
        with pytest.raises(FrozenInstanceError):
            setattr(part, name, None)
    for mapping in (program.actions, program.sheet.fields, action.inputs, entry.values, action.calls[0].given):
        with pytest.raises(TypeError):
            mapping["x"] = 1
