from fractions import Fraction

import pytest

import rulecast
from helpers import problem_of

HIT = [4, 1, 2]  # a hit to the leg for 3


@pytest.fixture
def house(rules):
    def load(text, name="house.yaml", extends="skirmish.yaml"):
        indent = text[1 : len(text) - len(text[1:].lstrip())] if text.startswith("\n") else ""
        return rules(f"{indent}extends: {extends}\n{text}", name)

    return load


def patch(kind, step, formula):
    return f"actions:\n  strike:\n    {kind}:\n      {step}:\n        - set:\n            damage: {formula}\n"


def damage(game, dice=HIT, **values):
    return (
        game.action("strike", {key.replace("__", "."): value for key, value in values.items()})
        .resolve(dice=dice)
        .results["damage"]
    )


def test_a_new_weapon_needs_only_yaml(house):
    game = house("catalogs: {weapons: {entries: {maul: {price: 9, cuts: {low: {ap: 3, damage: 2d6+might}}}}}}")
    assert damage(game, [4, 1, 6, 6], attacker__weapon="maul") == 15


def test_like_sees_the_changes_of_house_rules(house):
    game = house("catalogs: {weapons: {entries: {Short Sword: {cuts: {low: {damage: 9}}}}}}")
    assert damage(game, [4, 1], attacker__weapon="blunt_sword") == 9


def test_rows_match_by_range_and_a_changed_one_is_no_longer_assumed(house):
    game = house("tables: {places: {rows: {6 or more: {extra: 9}, 4 to 5: Chest}}}")
    head = game.table("places", 6).resolve()
    assert (head.results, head.assumed) == ({"place": "Head", "extra": 9}, ())
    assert "house.yaml:3" in str(head.trace)
    assert game.table("places", 4).resolve().results == {"place": "Chest", "extra": 1}


def test_a_changed_constant_drops_its_guess_and_names_its_file(house):
    result = house("constants: {ap_per_turn: 2}").action("turn").resolve(dice=[1])
    assert result.assumed == ()
    assert "ap per turn = 2  (house.yaml:3)" in str(result.trace)


def test_an_entry_keeps_its_guess_for_the_values_that_are_not_changed(rules):
    rules("catalogs: {c: {fields: {a: int, b: int}, entries: {e: {a: 1, b: 2, assumed: guessed}}}}", "base.yaml")
    game = rules("extends: base.yaml\ncatalogs: {c: {entries: {e: {a: 5}}}}\nactions:\n  x: {steps: []}")
    assert [len(game.action("x").odds(f"c.e.{field}").assumed) for field in "ab"] == [0, 1]


LISTS = """
    types: {kind: [cut]}
    constants: {steps: {type: list of int, value: [1]}}
    sheet: {hp: 3, tags: {type: list of kind, default: [cut]}}
    characters: {plain: {}, bare: {tags: []}, one: {tags: cut}, heir: {like: bare}}
    catalogs: {tools: {fields: {marks: list of int}, entries: {saw: {marks: [2, 2]}}}}
    actions:
      wait: {inputs: {attacker: character}, steps: []}
      hurt: {inputs: {attacker: character}, steps: [set: {attacker.hp: attacker.hp - 1}]}
    fight: {round: wait, out: hp == 0}
"""


@pytest.fixture
def adding(rules, house):
    rules(LISTS, "lists.yaml")
    return lambda text, **more: house(f"add: {{{text}}}\n", **{"extends": "lists.yaml"} | more)


@pytest.mark.parametrize(
    ("added", "who", "asked", "expected"),
    [
        ("constants.steps: [1, 3]", "plain", "sum(steps)", 5),
        ("catalogs.tools.entries.saw.marks: 2", "plain", "sum(tools.saw.marks)", 6),
        ("sheet.tags: [fire]", "plain", "attacker.tags == [cut, fire]", True),
        ("characters.plain.tags: [fire]", "plain", "attacker.tags == [cut, fire]", True),
        ("characters.one.tags: [fire]", "one", "attacker.tags == [cut, fire]", True),
        ("characters.heir.tags: [fire]", "heir", "attacker.tags == [fire]", True),
        ("characters.bare.tags: [fire]", "heir", "attacker.tags == [fire]", True),
        ("characters.heir.tags: [fire]", "bare", "size(attacker.tags)", 0),
    ],
)
def test_add_appends_to_what_is_written_or_inherited(adding, added, who, asked, expected):
    game = adding(f"types.kind: [fire], {added}")
    assert dict(game.action("wait", {"attacker": who}).odds(asked)[asked]) == {expected: 1}


def test_add_to_a_fights_actions(adding):
    assert adding("fight.round: hurt, fight.start: [hurt]").fight("plain", "bare").odds().rounds == 2


def test_two_house_rules_may_add_one_member(adding):
    adding("types.kind: [fire, acid]", name="first.yaml")
    game = adding("types.kind: [Fire, cold]", extends="first.yaml")
    assert list(game.program.types["kind"].members) == ["cut", "fire", "acid", "cold"]


@pytest.mark.parametrize(
    ("added", "code", "words"),
    [
        ("sheet.hp: [1]", "type", "`sheet.hp` is not a list"),
        ("types: [a]", "type", "only appends to lists"),
        ("types.knid: [a]", "unknown-name", "did you mean `kind`"),
        ("characters.plian.tags: [cut]", "unknown-name", "did you mean `plain`"),
        ("types.kind: [[a]]", "structure", "one value"),
        ("actions.wait.steps: [{sya: hello}]", "unknown-key", "`say`"),
        ("sheet.tags: [fire]", "unknown-name", "fire"),
    ],
)
def test_a_wrong_add_is_placed(adding, added, code, words):
    problem = problem_of(adding, added)
    assert (problem.file, problem.line, problem.code) == ("house.yaml", 3, code) and words in str(problem)


def test_remove(house):
    game = house(
        "remove: [catalogs.weapons.entries.Blunt sword, tables.places.rows.1 to 3]\n"
        "tables: {places: {rows: {1: Foot, 2-3: Knee}}}"
    )
    assert list(game.describe("weapons")["catalogs"]["weapons"]["entries"]) == ["staff", "short_sword"]
    assert game.table("places", 2).resolve().results["place"] == "Knee"
    assert "staff" in problem_of(house, "remove: [catalogs.weapons.entries.staf]").hint


@pytest.mark.parametrize(
    ("kind", "step"), [("before", "harm"), ("after", "damage"), ("after", "end"), ("instead", "harm")]
)
def test_patches_at_one_place_run_in_file_order(house, kind, step):
    house(patch(kind, step, "damage + 1"), "plus.yaml")
    house(patch(kind, step, "damage * 2"), "twice.yaml")
    assert damage(house("", extends="[plus.yaml, twice.yaml]")) == 8
    assert damage(house("", extends="[twice.yaml, plus.yaml, skirmish.yaml]")) == 7


def test_instead_replaces_the_instead_that_it_extends(house):
    house(patch("instead", "harm", "damage + 1"), "plus.yaml")
    assert damage(house(patch("instead", "harm", "damage * 2"), extends="plus.yaml")) == 6


def test_end_is_reached_after_a_stop_and_sees_no_lets(house):
    assert damage(house(patch("before", "end", "damage + 7")), [1]) == 7
    assert problem_of(house, patch("after", "end", "cut.ap")).code == "unknown-name"


def test_two_house_rules_may_use_the_same_name(house):
    for name, number in (("one", 1), ("ten", 10)):
        steps = f"after: {{start: [let: {{bonus: {number}}}]}}, before: {{harm: [set: {{damage: damage + bonus}}]}}"
        house(f"actions: {{strike: {{{steps}}}}}", f"{name}.yaml")
    assert damage(house("", extends="[one.yaml, ten.yaml]")) == 14


def test_a_patch_cannot_hide_a_later_name_of_the_action(house):
    problem = problem_of(house, "actions: {strike: {after: {pay: [let: {wound: 1}]}}}")
    assert (problem.file, problem.code) == ("house.yaml", "duplicate")


def test_cells_follow_a_choice_that_is_put_in_another_order(house):
    house("tables: {t: {across: guard, columns: {n: int}, rows: {1+: [1, 2]}}}", "axes.yaml")
    game = house("types: {guard: [high, low]}", extends="axes.yaml")
    assert game.table("t", 1, across="low").resolve().results == {"n": 1}


def test_a_fault_that_a_house_rule_causes_points_to_it(house):
    assert problem_of(house, "sheet: {hp: {max: 20}}", extends="fallout").file == "house.yaml"
    assert "house.yaml" in problem_of(house, "remove: [constants.aiming_ap]", extends="fallout").hint


def test_guesses_on_a_roll_and_on_a_list_item_are_listed(house):
    game = house("""
        constants: {ns: {type: list of int, value: [{value: 1, assumed: an item}]}}
        tables: {places: {roll: {value: d4, assumed: a roll}}}
    """)
    assert [one.why for one in game.table("places").resolve(1).assumed] == ["a roll"]
    assert "an item" in [one.why for one in game.action("strike").odds("sum(ns)").assumed]


def test_the_trace_names_the_file_of_a_step(house):
    result = house(patch("before", "harm", "damage * 2")).action("strike").resolve(dice=HIT)
    assert "damage  3 × 2  = 6  (house.yaml:7)" in str(result.trace)


def test_a_patch_on_an_unknown_step_lists_the_steps(house):
    assert "`pay`, `to_hit`, `damage`, `harm`" in problem_of(house, patch("before", "wound", "1")).hint


def test_a_broken_chain_is_named(write):
    write("a.yaml", "format: 1\nextends: b.yaml\n")
    write("b.yaml", "format: 1\nextends: c.yaml\n")
    assert "a.yaml -> b.yaml -> c.yaml" in problem_of(rulecast.load, "a.yaml").message
    write("c.yaml", "format: 1\nextends: ./a.yaml\n")
    assert "a.yaml -> b.yaml -> c.yaml -> a.yaml" in problem_of(rulecast.load, "a.yaml").message


def test_only_a_files_own_examples_run(house):
    house(patch("before", "harm", "damage * 2"))
    assert rulecast.find_problems("house.yaml") == []


SHEET = """
    sheet:
      most: {is: 2 * might + size(charms)}
      hp: {start: most - 1, max: most}
      charms: {type: list of weapons, default: []}
    actions:
      heal: {inputs: {who: character}, steps: [set: {who.hp: who.hp + 50}]}
"""


def test_start_derived_and_bounds_come_after_the_given_values(house):
    game = house(SHEET)
    assert game.action("heal", {"who.might": 5, "who.charms": "staff, staff"}).resolve().changes == {"who.hp": (11, 12)}
    assert "from 0 to 6" in problem_of(game.action, "heal", {"who.hp": 7}).hint
    assert problem_of(game.action, "heal", {"who.most": 7}).code == "read-only"


def test_a_cycle_on_the_sheet_is_shown(house):
    problem = problem_of(
        house, "sheet: {hp: {start: ap}, ap: {max: half(self)}}\nformulas: {half: {takes: {c: character}, is: hp / 2}}"
    )
    assert "hp -> ap -> half -> hp" in problem.message


RULES_IN_FIELDS = """
    sheet:
      ammo: {type: map of guard to int, default: {low: 2}}
    catalogs:
      weapons:
        fields: {special: action or none, crits: {type: table, default: places}, cry: {type: template, default: Ha}}
        entries:
          staff: {special: swap, crits: worse, cry: "{d2} cheers"}
    tables:
      worse: {columns: {extra: int, place: text}, rows: {1+: [7, Eye]}}
    actions:
      swap: {inputs: {attacker: character}, steps: [set: {attacker.weapon: short_sword}]}
      show:
        inputs: {attacker: character}
        results: {extra: 0, cry: text or none}
        steps:
          - if: d2 == 1
            then: [do: attacker.weapon.special]
          - set:
              extra: attacker.weapon.crits[4].extra
              cry: attacker.weapon.cry
          - for_each: kind
            in: [low, high]
            steps:
              - set:
                  attacker.ammo[kind]: extra
"""


def test_fields_that_hold_rules(house):
    show = house(RULES_IN_FIELDS).action("show")
    assert show.resolve(dice=[2, 2]).results == {"extra": 7, "cry": "2 cheers"}
    assert show.resolve(dice=[1]).changes["attacker.ammo"] == ({"low": 2}, {"low": 1, "high": 1})
    assert dict(show.odds()["cry"]) == {"Ha": Fraction(1, 2), "1 cheers": Fraction(1, 4), "2 cheers": Fraction(1, 4)}
    assert {one["extra"] for one in show.sample(50, seed=1)} == {1, 7}


def test_recursion_through_a_field_is_found_at_load(house):
    assert "show -> show" in problem_of(house, RULES_IN_FIELDS.replace("special: swap", "special: show")).message


def test_the_merged_rules_are_a_ruleset_that_plays_the_same(house, run, write):
    house(patch("after", "end", "damage + 1"), "plus.yaml")
    game = house(RULES_IN_FIELDS, extends="plus.yaml")
    merged = rulecast.load(write("merged.yaml", run("show house.yaml --merged").stdout))
    assert merged.describe() == game.describe() | {"name": "merged.yaml"}
    assert damage(merged) == 4


def test_a_table_with_two_axes(data):
    assert data("table river-line combat 3 --across 7")["results"] == {"result": "defender_loses"}
    assert data("table river-line combat 3")["results"]["2.result"] == "exchange"
