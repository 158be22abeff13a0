"""Answers that were once silently wrong, each worked by hand."""

import re
import time
from fractions import Fraction

import pytest

import rulecast
from helpers import problem_of

HALF = Fraction(1, 2)
ORDERS = """
    actions:
      act:
        results: {m: {type: map of int to int, default: {}}, first: 0, same: false}
        steps:
          - let: {k: d2}
          - set: {"m[k]": 0, "m[3 - k]": 0, same: "m == sorted and m in [sorted] and [m] - [sorted] == []"}
          %s
    constants: {sorted: {type: map of int to int, value: {1: 0, 2: 0}}}
"""


def test_the_order_of_keys_holds_outcomes_apart_but_not_equal_ones(rules):
    odds = rules(ORDERS % "- {for_each: key, in: m, steps: [set: {first: key}, stop: true]}").action("act").odds()
    assert dict(odds["first"]) == {1: HALF, 2: HALF}
    assert dict(odds["same"]) == {True: 1} and list(odds["m"].values()) == [1]


def test_a_question_can_see_the_order_of_keys(rules):
    assert dict(rules(ORDERS % "").action("act").odds("[k for k in m]")["[k for k in m]"]) == {
        (1, 2): HALF,
        (2, 1): HALF,
    }


def test_an_order_that_nothing_sees_costs_nothing(rules):
    act = rules("""
        actions:
          act:
            results: {m: {type: map of int to int, default: {}}}
            steps: [{repeat: 12, steps: [set: {"m[d10]": 1}]}]
    """).action("act")
    assert act.odds("size(m)", effort=0.2)["size(m)"][1] == Fraction(1, 10**11)


def test_equal_cells_keep_their_own_notes(rules):
    act = rules("""
        tables: {t: {columns: {n: int}, rows: {1: {n: 1}, 2: {n: {value: 1, assumed: smudged}}}}}
        actions: {act: {results: {n: 0}, steps: [let: {row: "t[d2]"}, set: {n: row.n}]}}
    """).action("act")
    assert [one.why for one in act.odds().assumed] == ["smudged"]


def test_outcomes_that_print_alike_are_added(rules):
    act = rules("""
        catalogs: {w: {fields: {f: formula}, entries: {axe: {f: d6}, club: {f: d6}}}}
        actions: {act: {results: {f: formula}, steps: [set: {f: w.axe.f if d2 == 1 else w.club.f}]}}
    """).action("act")
    assert dict(act.odds()["f"]) == dict(act.odds(trials=50)["f"]) == {"d6": 1}


def test_a_victim_chosen_by_a_die_among_three_fighters(rules):
    fight = rules("""
        sheet: {hp: {default: 1, min: 0}}
        characters: {a: {}, b: {}}
        actions:
          hit:
            inputs: {attacker: character, defender: character}
            steps: [let: {victim: attacker if d2 == 1 else defender}, set: {victim.hp: 0}]
        fight: {round: [hit], out: hp == 0}
    """).fight("a,a", "b")
    assert fight.odds().wins == pytest.approx([0.75, 0.25])


def test_a_summoned_character_lasts_and_the_next_is_fresh(rules, run, data):
    game = rules("""
        sheet: {hp: {default: 9, min: 0}, pet: character or none}
        characters: {a: {}, wolf: {hp: 4}}
        actions:
          summon:
            inputs: {attacker: character, beast: {type: character, default: wolf}}
            steps: [{if: attacker.pet == none, then: [set: {attacker.pet: beast}]}]
          bite:
            inputs: {attacker: character, defender: character}
            steps: [set: {defender.hp: defender.hp - attacker.pet.hp, attacker.pet.hp: attacker.pet.hp - 1}]
          call: {inputs: {attacker: character}, steps: [do: summon]}
        fight: {round: [summon, bite], out: hp == 0}
    """)
    fight = game.fight("a", "a")  # each wolf bites for 4, 3 and 2
    assert (fight.odds().lengths, fight.simulate(3).lengths, fight.play().rounds) == ({3: 1}, {3: 1}, 3)
    run("resolve rules.yaml call attacker=a --state s.yaml")
    run("resolve rules.yaml bite attacker=a --state s.yaml")
    assert data("resolve rules.yaml bite attacker=a --state s.yaml")["changes"]["defender.hp"] == [9, 6]


def test_the_dice_of_a_target_go_left_to_right(rules):
    act = rules("""
        sheet: {m: {type: map of int to int, default: {}}}
        actions: {act: {inputs: {a: character, b: character}, steps: [set: {"(a if d2 == 1 else b).m[d6]": 1}]}}
    """).action("act")
    assert act.resolve(dice=[1, 5]).changes == {"a.m": ({}, {5: 1})}


def test_no_question_changes_a_loaded_ruleset(rules):
    game = rules("""
        formulas:
          one: {takes: {n: int}, is: n}
          two: {takes: {n: int}, is: 2 * n}
          ten: {takes: {n: int}, is: 10 * n}
          use: {takes: {f: {type: formula, takes: {n: int}}}, is: f(1)}
          three: {takes: {n: int}, is: n + use(one)}
        sheet: {f: {type: formula, default: 0}}
        tables: {t: {columns: {n: int}, rows: {0+: 1}}}
        actions: {a: {inputs: {who: character}, results: {r: 0}, steps: [set: {r: use(one if d2 == 1 else two)}]}}
    """)
    action = game.action("a")
    assert problem_of(action.odds, "use(three)").code == "cycle"
    game.action("a", {"who.f": "use(three)"})
    game.table("t", "use(three)")
    assert dict(action.odds()["r"]) == {1: HALF, 2: HALF}
    asked = "use(ten if r == 1 else one)"
    assert dict(action.odds(asked)[asked]) == {1: HALF, 10: HALF}


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("1 + (5 if who.spot == 'head' else 0)", "1 + (5 if who.spot == 'Head' else 0)", True),
        ("1 if who.spot == 'a-b' else 0", "1 if who.spot == 'a - b' else 0", True),
        ("2 * d6 % 3", "2 * (d6 % 3)", True),
        ("1 if who.hp==0 else 0", "(1 IF (Who.HP == 0) ELSE 0)", False),
        ("1d6 x 2", "D6*2", False),
    ],
)
def test_diff_compares_trees(rules, data, old, new, differs):
    for name, formula in (("old.yaml", old), ("new.yaml", new)):
        rules(
            f"""
            sheet: {{hp: 3, spot: {{type: text, default: Head}}}}
            formulas: {{f: {{takes: {{who: character}}, is: "{formula}"}}}}
            actions: {{a: {{inputs: {{who: character}}, results: {{n: 0}}, steps: [set: {{n: "{formula}"}}]}}}}
            """,
            name,
        )
    assert len(data("diff old.yaml new.yaml")["changes"]) == 2 * differs


def test_show_keeps_the_brackets_that_matter(rules, run):
    rules("actions: {a: {results: {n: 0}, steps: [set: {n: 2 * (d6 % 3)}]}}")
    assert "2 × (the remainder of d6 ÷ 3)" in run("show rules.yaml a").stdout


def test_only_the_impossible_is_0_and_only_the_certain_100(run, rules):
    assert re.findall(r"\S+%", run('roll "16d6 == 96" --odds').stdout) == [">99.99%", "<0.01%"]
    assert run('roll "30d6" --odds').stdout.count("100.00%") == 1
    rules("""
        sheet: {hp: {default: 1, min: 0}, dice: 18}
        characters: {a: {}, b: {dice: 0}}
        actions:
          hit:
            inputs: {attacker: character, defender: character}
            steps: [{if: (attacker.dice)d6 < 108, then: [set: {defender.hp: 0}]}]
        fight: {round: [hit], out: hp == 0}
    """)
    for sides, said, listed in (
        ("a b", ">99.9%", [">99.99%", "<0.01%", "0.00%"]),
        ("b a", "100.0%", ["100.00%", "0.00%", "0.00%"]),
    ):
        sentence, _, tables = run(f"fight rules.yaml {sides} --odds").stdout.partition("\n")
        assert said in sentence and re.findall(r"\S+%", tables)[:3] == listed
    compared = run("compare rules.yaml fight a b --vary a.dice=18").stdout
    assert re.findall(r"\S+%", compared)[:3] == [">99.99%", ">99.99%", "<0.01%"]  # the sentence, and then the row


def test_a_condition_past_the_cut_is_not_called_impossible(rules):
    act = rules("actions: {a: {results: {r: 0, s: 0}, steps: [set: {r: d6!}]}}").action("a")
    assert "cut off" in problem_of(act.odds, given="r > 300").message
    assert act.odds("r > 126", given="r > 120")["r > 126"][True] == pytest.approx(1 / 6)
    assert "did not come up" in problem_of(act.odds, given="r > 300", trials=10).message
    assert (
        "never happens" in problem_of(rulecast.load("skirmish.yaml").action("strike").odds, given="damage > 99").message
    )


SALVO = """
    actions:
      salvo:
        results: {harm: {type: map of int to int, default: {1: 0, 2: 0, 3: 0, 4: 0, 5: 0}}}
        steps: [{repeat: 8, steps: [let: {place: d5}, set: {"harm[place]": "harm[place] + 1"}]}]
"""


def test_effort_and_not_the_clock_decides(rules, run, monkeypatch):
    salvo = rules(SALVO).action("salvo")
    refusal = problem_of(salvo.odds, effort=0.0005)
    assert refusal.code == "too-large" and refusal.hint.startswith("`harm` holds the outcomes apart")
    assert "keep only a total" in refusal.hint and "--effort" in refusal.hint
    hours = iter(range(0, 10**12, 3_600))
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    assert len(salvo.odds()["harm"]) == 495  # 8 shots into 5 places
    assert "`harm`" in run("odds rules.yaml salvo --effort 0.0005", 1).stderr
    assert "`ogre.hp`" in run("fight skirmish.yaml ogre scout ogre.hp=300 scout.hp=20 --odds --effort 0.01", 1).stderr


def test_effort_raises_the_limits_on_memory_too():
    wide = rulecast.formula("d1001 * d1000 > 0")
    assert problem_of(wide.odds).code == "too-large"
    assert dict(wide.odds(effort=2)) == {True: 1}
