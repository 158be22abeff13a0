"""Effects as a designer meets them. tests/test_reference_effects.py holds their meaning to a separate model."""

import re
from fractions import Fraction
from pathlib import Path

import pytest
import yaml

import rulecast
from helpers import ROOT
from rulecast.api.editing import Document

MARSH = re.search(r"# marsh.yaml\n(.*?)```", (ROOT / "docs/effects.md").read_text(encoding="utf-8"), re.DOTALL)[1]
HEAD = "format: 1\nextends: marsh.yaml\n"
MARKED = """
effects:
  marked: {lasts: 2, ticks_on: giver, while: giver.hp > 2, adds: {guard: -1}}
  venom: {actions: {attack: {after: {test: [{give: marked, to: defender}]}}}}
"""


@pytest.fixture(autouse=True)
def marsh(write):
    write("marsh.yaml", MARSH)


@pytest.fixture
def house(write):
    return lambda text: write("house.yaml", HEAD + text.lstrip("\n") + "\n")


def mean(name, asked, values):
    return rulecast.load(name).action("attack", values).odds([asked])[asked].mean


def test_a_riposte_is_not_answered():
    both = {"attacker": "fencer", "defender": "fencer"}
    assert [mean("marsh.yaml", f"{who}.hp", both) for who in both] == [5 - Fraction(1, 3), 4]


def test_a_riposte_is_told_in_brief():
    attack = rulecast.load("marsh.yaml").action("attack", {"attacker": "adder", "defender": "fencer"})
    assert re.fullmatch(r"Adder.*Fencer: .*\. Fencer.*Adder: .*\.", attack.resolve(dice=[1, 1]).trace.brief)


@pytest.mark.parametrize(("key", "hint"), [("duration", "did you mean `lasts`?"), ("rations", "choose from `lasts`")])
def test_a_wrong_key_gets_one_message(run, house, key, hint):
    said = run(f"check {house(f'effects: {{dazed: {{{key}: 2}}}}')}", 1).output
    assert said.count("error[") == 1 and hint in said


def test_a_patch_that_drops_a_name_is_told_which_step_it_replaces(write):
    text = """format: 1
actions: {go: {inputs: {who: character}, steps: [{name: throw, let: {n: d6}}, {say: "{n}"}]}}
effects: {numb: {actions: {go: {instead: {throw: [{say: Nothing}]}}}}}
"""
    (problem,) = rulecast.find_problems(write("numb.yaml", text))
    assert problem.message == "`throw` is replaced here, and later steps need the `n` that it names"


def test_a_fight_tells_the_effect_and_never_the_counter(run):
    for flags in ("", "-v", "--brief", "--json", "--odds", "--odds --json", "--trials 50 --workers 1 --json"):
        printed = run(
            f"fight marsh.yaml adder bo:fencer bo.hp=9 adder.hp=30 {flags} {'' if 'odds' in flags else '--seed 3'}"
        )
        assert not re.search(r"effects\.\w|had.turn|#|Effects", printed.stdout), flags


def test_poison_bites_twice_and_ends(run, house):
    house("sheet: {guard: 7}\nfight: {limit: 3}")
    story = run("fight house.yaml ana:adder bo:adder bo.effects=poisoned --seed 1").stdout
    assert re.findall(r"hp \d -> \d|Bo's poison ends", story)[:3] == ["hp 5 -> 4", "hp 4 -> 3", "Bo's poison ends"]


def test_a_change_is_reported_by_name(data):
    changes = data("resolve marsh.yaml attack attacker=adder defender=fencer --dice 4,2")["changes"]
    assert changes == {"defender.hp": [5, 3], "defender.effects": [["riposte"], ["poisoned", "riposte"]]}


@pytest.mark.parametrize(
    ("given", "borne"),
    [
        ({"defender.effects": "Poisoned,shielded"}, ("poisoned", "shielded")),
        ({"defender.effects+": "shielded"}, ("shielded", "riposte")),
        ({"defender.effects-": "riposte"}, ()),
        ({"defender.effects.venom": 2}, ("venom", "riposte")),
        ({"defender.effects": "none"}, ()),
        ({"defender.effects": [{"effect": "venom", "lasts": 2}]}, ("venom",)),
    ],
)
def test_effects_can_be_given(given, borne):
    action = rulecast.load("marsh.yaml").action("attack", {"defender": "fencer", **given})
    assert list(action.odds(["defender.effects"])["defender.effects"]) == [borne]


def test_a_time_that_rolls_dice_is_rolled_for_a_given_effect_too(house):
    house("sheet: {guard: 7, hp: 9}\neffects: {poisoned: {lasts: d4}}\nfight: {limit: 6}")
    odds = rulecast.load("house.yaml").fight(["a:adder"], ["b:adder"], {"b.effects": "poisoned"}).odds(of="b.hp")
    assert dict(odds.odds["b.hp"]) == pytest.approx(dict.fromkeys((5, 6, 7, 8), 0.25))


def test_a_state_file_keeps_them_readably(run, house):
    house(MARKED)
    run("resolve house.yaml attack attacker=ana:adder defender=bo:fencer --dice 4,1 --state s.yaml")
    stored = yaml.safe_load(Path("s.yaml").read_text(encoding="utf-8"))["characters"]["bo"]
    effects = [{"effect": "poisoned", "lasts": 2}, "riposte", {"effect": "marked", "lasts": 2, "giver": "ana"}]
    assert stored == {"hp": 4, "guard": 3, "effects": effects}
    assert "83.33%" in run("odds house.yaml attack attacker=cy:fencer defender=bo --state s.yaml --of hit").stdout


def test_a_maximum_follows_what_is_added_to_it(house):
    house("sheet: {most: 5, hp: {max: most}}\neffects: {poisoned: {adds: {most: -3}}}")
    assert mean("house.yaml", "defender.hp", {"attacker": "adder"}) == Fraction(2, 3) * 2 + Fraction(1, 3) * 5
    assert (
        mean("house.yaml", "attacker.hp", {"attacker": "adder", "attacker.hp": 2, "attacker.effects": "poisoned"}) == 2
    )


def test_a_house_rule_changes_and_removes_one(house):
    assert mean(house("effects: {shielded: {adds: {guard: 3}}}"), "hit", {"defender.effects": "shielded"}) == Fraction(
        1, 6
    )
    assert mean(house("remove: [effects.riposte]"), "attacker.hp", {"defender": "fencer"}) == 5
    assert mean(house("remove: [effects.poisoned]"), "size(defender.effects)", {"attacker": "adder"}) == 0


def test_an_effect_follows_all_that_a_house_rule_puts_in_a_steps_place(house, run):
    house("actions: {attack: {instead: {harm: [{say: First.}, {say: Second.}]}}}")
    trace = run("resolve house.yaml attack attacker=adder --dice 6").stdout
    assert trace.index("Second.") < trace.index("is poisoned")


def test_a_formula_can_pick_the_effect(house):
    house("actions: {attack: {after: {end: [{lift: poisoned if hit else shielded, from: defender}]}}}")
    assert mean("house.yaml", "defender.guard", {"defender.effects": "shielded,venom"}) == 3 + 2 * Fraction(1, 3)


def test_a_games_own_names_win(rules):
    game = rules("""
        types: {effect: [dull, keen]}
        sheet: {effects: 3, edge: {type: effect, default: keen}}
        effects: {lucky: {adds: {effects: 1}}}
        actions:
          act:
            inputs: {bearer: character}
            results: {r: 0}
            steps: [{give: lucky, to: bearer}, {set: {r: bearer.effects}}]
    """)
    assert game.action("act").resolve(1).results == {"r": 4}


def test_what_nobody_can_come_to_bear_has_no_place_in_a_fight():
    from rulecast.engine.scene.builder import SceneBuilder
    from rulecast.engine.scene.given import scalar

    program = rulecast.load("marsh.yaml").program
    scenes = [SceneBuilder(program, None).for_fight([[scalar(one)], [scalar("x:")]], [])[0] for one in ("y:", "adder")]
    assert scenes[0].program.fight == program.fight and scenes[0].program.changing == {"hp"}
    assert scenes[1].program.dormant == {"shielded", "riposte"}


ANSWER = "{as: defender, after: {harm: [{do: attack, with: {attacker: defender, defender: attacker}}]}}"


@pytest.mark.parametrize(
    ("slip", "code", "words"),
    [
        ("{adds: {hp: -1}}", "read-only", "since a step sets it (marsh.yaml:"),
        ("{adds: {gaurd: 1}}", "unknown-name", "did you mean `guard`?"),
        ("{adds: {guard: d4}}", "dice-not-allowed", "`adds` may roll no dice"),
        ("{adds: {guard: guard}}", "cycle", "circle"),
        ("{actions: {attack: {as: victim, after: {harm: []}}}}", "unknown-name", "`attacker`, `defender`"),
        ("{actions: {attack: {as: damage, after: {harm: []}}}}", "unknown-name", "not a character"),
        ("{actions: {attack: {after: {harm: []}}}}", "missing", "give `as` one of"),
        ("{actions: {atack: {as: attacker}}}", "unknown-name", "did you mean `attack`?"),
        ("{actions: {attack: {as: attacker, after: {hurm: []}}}}", "unknown-step", "did you mean `harm`?"),
        ("{lasts: -1}", "out-of-range", "give 0 or more"),
        ("{after_turn: [{give: poisoned, to: bearer, lasts: -2}]}", "out-of-range", "give 0 or more"),
        ("{after_turn: [{give: poisened, to: bearer}]}", "unknown-name", "did you mean `poisoned`?"),
        ("{after_turn: [{give: poisoned}]}", "missing", "`to`"),
        ("{after_turn: [{set: {bearer.effects: '[]'}}]}", "read-only", "give: NAME"),
        ("{lasts: d4 - 9}", "out-of-range", "give 0 or more"),
        ("{while: giver.venom}", "unknown-name", "`venom in giver.effects`"),
        ("{after_turn: [{do: attack, with: {defender: giver}}]}", "blank-character", "with: {attacker: bearer}"),
        ("{ticks: always}", "bad-value", "after_round"),
        ("{while: d6 > 1}", "dice-not-allowed", "`while` may roll no dice"),
        ("{when: hp < 2, lasts: 1}", "structure", "no use for `lasts`"),
        ("{when: hp < 2, after_turn: [{lift: odd, from: bearer}]}", "read-only", "hp < 2"),
        ("{actions: {attack: " + ANSWER + "}}", "cycle", "add `once: true`"),
    ],
)
def test_a_slip_gets_one_message_at_its_own_line(house, slip, code, words):
    (problem,) = rulecast.find_problems(house(f"effects:\n  odd: {slip}"))
    assert (problem.file, problem.line, problem.code) == ("house.yaml", 4, code) and words in str(problem)


def test_a_misspelt_change_is_not_taken_for_a_new_effect(house):
    (problem,) = rulecast.find_problems(house("effects: {poisened: {lasts: 3}}"))
    assert (problem.severity, problem.meant) == ("warning", "poisoned")


def test_a_guess_counts_only_where_the_effect_does(house):
    rules = rulecast.load(house("effects: {poisoned: {assumed: untested}}"))
    assumed = [rules.action("attack", {"attacker": who}).resolve(dice=[6, 1]).assumed for who in ("adder", "fencer")]
    assert list(map(len, assumed)) == [1, 0]


def test_effects_that_answer_each_other_get_one_message(house):
    (problem,) = rulecast.find_problems(
        house("""
effects:
  bully: {actions: {attack: {as: attacker, after: {harm: [{do: shove}]}}}}
  touchy: {actions: {shove: {as: defender, after: {end: [{do: attack}]}}}}
actions:
  shove: {inputs: {attacker: character, defender: character}, steps: []}""")
    )
    assert (problem.code, problem.line) in (("cycle", 4), ("cycle", 5)) and "once: true" in problem.hint


def at_the_mark(text):
    return Document("house.yaml", HEAD + text.replace("‸", "")), len(HEAD) + text.index("‸")


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("effects:\n  odd:\n    after_turn:\n      - give: ‸\n        to: bearer\n", {"poisoned", "odd"}),
        ("effects:\n  odd:\n    while: giver.‸\n", {"hp", "effects"}),
        ("effects:\n  odd:\n    while: ‸ in bearer.effects\n", {"venom"}),
        ("effects:\n  odd:\n    ticks: ‸\n", {"before_turn", "after_round"}),
        ("effects:\n  odd:\n    adds:\n      ‸\n", {"guard"}),
        ("effects:\n  odd:\n    actions:\n      ‸\n", {"attack"}),
        ("effects:\n  odd:\n    actions:\n      attack:\n        as: ‸\n", {"attacker", "defender"}),
        ("effects:\n  odd:\n    actions:\n      attack:\n        after:\n          ‸\n", {"harm", "end"}),
        ("characters:\n  eel:\n    effects: [‸]\n", {"venom"}),
    ],
)
def test_completion(text, offered):
    document, at = at_the_mark(text)
    assert offered <= {one.label for one in document.completions(at)[1]}


@pytest.mark.parametrize(
    "text", ["effects:\n  odd: {while: shie‸lded in effects}\n", "characters:\n  eel: {effects: [shie‸lded]}\n"]
)
def test_hover_and_definition(text):
    document, at = at_the_mark(text)
    assert "effect, lasts 1, adds 2 to guard" in document.hover(at)
    assert document.definition(at).path.endswith("marsh.yaml")
