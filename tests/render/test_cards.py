"""Stat blocks. Each figure on a bundled card is held against what `resolve` does with dice that are given."""

import re
from functools import cache

import pytest

import rulecast
from books import CODE, read, rows
from helpers import BUNDLED

GAMES = [name for name in BUNDLED if "/" not in name]


@cache
def bestiary(game):
    """For each character, each line by its title."""
    text = re.sub(
        r"\[([^\]]*)\]\(#[^)]*\)|\\", r"\1", rulecast.book(rulecast.load(game), format="markdown", only="bestiary")
    )
    blocks = re.split(r"^\*\*([\w ]+)\S*\.\*\*", text, flags=re.MULTILINE)[1:]
    return {
        name.lower().replace(" ", "_"): {
            title: cells
            for table in re.findall(r"(?:^\|.*\n)+", block, re.MULTILINE)
            for title, cells in rows(table).items()
        }
        for name, block in zip(blocks[::2], blocks[1::2], strict=True)
    }


def lines(game, action):
    found = [
        (who, title.partition(": ")[2], cells)
        for who, some in bestiary(game).items()
        for title, cells in some.items()
        if title.partition(":")[0] == action
    ]
    assert found
    return found


def with_twos(sum_of_dice):
    """Its value when every die shows 2, and how many dice it has."""
    terms = re.findall(r"(−?) ?(\d*)(d\d+)?", re.sub(r" [a-z]{3,}$", "", sum_of_dice))
    values = [
        (-1 if sign else 1) * int(number or 1) * (2 if die else 1) for sign, number, die in terms if number or die
    ]
    return sum(values), sum(int(number or 1) for _, number, die in terms if die)


@pytest.mark.parametrize("game", GAMES)
def test_every_character_has_a_line(game):
    assert set(bestiary(game)) == set(rulecast.load(game).describe()["characters"]) and all(bestiary(game).values())


def test_fallout():
    for who, way, cells in lines("fallout", "Attack"):
        mode, _, aim = way.partition(", aim ")
        attack = rulecast.load("fallout").action("attack", {"attacker": who, "mode": mode, "aim": aim or None})
        target, critical, (damage, dice) = int(cells["Hits on"]), int(cells["Critical on"]), with_twos(cells["Damage"])
        hit = attack.resolve(dice=[target, 100, *[2] * dice]).results
        assert (hit["hit"], hit["ap"], hit["damage"]) == (True, int(cells["AP"]), damage)
        assert not attack.resolve(dice=[target + 1]).results["hit"]
        assert attack.resolve(dice=[critical, *[2] * dice]).results["critical"]
        assert not attack.resolve(dice=[critical + 1, 1]).results["critical"]


def test_vampire():
    for action in ("Melee", "Brawl"):
        for who, maneuver, cells in lines("vampire", action):
            attack = rulecast.load("vampire").action(
                action, {"attacker": who} | ({"maneuver": maneuver} if maneuver else {})
            )
            count, needed = with_twos(cells["Dice"])[1], int(cells["Needing"])
            results = attack.resolve(dice=[needed, *[needed - 1] * (count - 1)]).results
            assert (results["successes"], results["damage"]) == (
                1,
                with_twos(cells["Damage"].replace("successes", "1"))[0],
            )
    for who, _, cells in lines("vampire", "Grapple"):
        dice = [2] * (with_twos(cells["Dice"])[1] + 2)  # the defender's two follow
        assert rulecast.load("vampire").action("grapple", {"attacker": who}).resolve(dice=dice).dice == dice


def test_boot_hill():
    for action in ("Punch", "Grapple", "Knife"):
        for who, _, cells in lines("boot-hill", action):
            given = {"attacker": who, "attacker.armed": True, "defender.armed": True, "defender.strength": 20}
            attack, opening = rulecast.load("boot-hill").action(action, given), int(cells["Opening on"])
            assert not attack.resolve(dice=[opening + 1]).results["opening"]
            roll = next(one for one in attack.resolve(dice=[opening, 2]).trace if one.label == "attack roll")
            assert roll.value == f"= {with_twos(re.sub(r' [−+] [a-z][a-z’ ]*[a-z]', '', cells['Roll']))[0]}"


@pytest.mark.parametrize("game", ["srd5", "srd5-encounters"])
def test_the_srd(game):
    rules = rulecast.load(game)
    for who, weapon, cells in lines(game, "Attack"):
        bonus, (damage, dice) = with_twos(cells["To hit"])[0] - 2, with_twos(cells["Damage"])
        given = {"attacker": who, "defender.armor_class": 10 + bonus} | ({"weapon": weapon} if weapon else {})
        given |= {"attacker.effects": [], "defender.position": cells["Feet"]} if weapon else {}
        attack = rules.action("attack", given)
        assert not attack.resolve(dice=[9]).results["hit"]
        if all(cells.get(heading, "–") == "–" for heading in ("Plus", "Save")):
            assert attack.resolve(dice=[10, *[2] * dice]).results["damage"] == max(0, damage), (who, weapon)


def test_the_small_games():
    assert lines("kite-duel", "Swoop")[1][2] == {"Dice": "2 glass dice, and the wind's", "Dodges with": "1 dodge die"}
    assert [cells["Strength"] for _, _, cells in lines("river-line", "Assault")] == ["4", "12", "6"]
    dice = [(cells.get("Wild die"), cells["Damage"]) for _, _, cells in lines("wild-dice", "Attack")]
    assert dice == [("d6", "d6 + d6"), (None, "d8 + d4")]


@pytest.mark.parametrize("game", GAMES)
def test_all_that_a_card_names_is_on_it(game):
    rules = rulecast.load(game)
    told = rules.describe()
    for who in list(told["characters"])[:5]:
        card = rulecast.book(rules, format="markdown", only=who)
        assert set(re.findall(r"\]\(#([^)]+)\)", card)) <= set(re.findall(r' id="([^"]+)"', card))
        plain = re.sub(r"\[([^\]]*)\]\(#[^)]*\)|<a id[^>]*></a>|https://\S+", r"\1", card)
        assert not CODE.findall(plain)
        for table in (one["label"] for one in told["tables"].values() if "label" in one):
            assert (table in plain) == (f"### {table}" in plain)


def test_no_attack_is_dropped_in_silence(run):
    card = read(run, "boot-hill --only moe")
    assert "| Knife | 5 | d20 − the defender’s knife | Table 15 |" in card and "| Haymaker |" in card
    assert "Knife (not at present): Moe holds no blade." in card and "Maintain hold (not at present)" in card


BLADES = """
    sheet: {hp: 20, ST: 5, armour: 1, hands: {type: list of weapons, default: []}}
    catalogs: {weapons: {fields: {damage: formula}, entries: {knuckles: {damage: 2}, sword: {damage: 1d8 + ST / 2}}}}
    characters: {bravo: {hands: [knuckles, sword]}}
    actions:
      flurry:
        inputs: {attacker: character, defender: character}
        results: {damage: 0}
        steps:
          - {for_each: held, in: attacker.hands, steps: [set: {damage: damage + held.damage(attacker)}]}
          - {name: soak, let: {left: damage - defender.armour}}
          - {name: harm, set: {defender.hp: defender.hp - left}}
"""


def test_without_the_authors_line_a_card_gives_the_dice_and_the_odds(rules, run):
    rules(BLADES)
    assert rows(read(run, "rules.yaml --only bravo")) == {
        "Flurry": {"Dice": "1d8", "Damage": "1d8 + 4", "Odds": "damage 8.5 on average"}
    }


def test_the_authors_line_follows_a_house_rule_and_is_marked(rules, run):
    rules(BLADES + "        card: {Does: '{left}', Has: '{attacker.hp}'}")
    assert rows(read(run, "rules.yaml --only bravo"))["Flurry"] == {
        "Does": "1d8 + 4 − the defender’s armour",
        "Has": "20",
    }
    rules("extends: rules.yaml\ncatalogs: {weapons: {entries: {knuckles: {damage: 3}}}}", "house.yaml")
    assert rows(read(run, "house.yaml --only bravo"))["Flurry"] == {
        "Does": "1d8 + 5 − the defender’s armour ◆",
        "Has": "20",
    }
    rules("extends: rules.yaml\nactions: {flurry: {instead: {soak: [], harm: []}}}", "bare.yaml")
    assert rows(read(run, "bare.yaml --only bravo"))["Flurry"] == {"Has": "20"}


def test_a_slip_in_the_authors_line_is_reported_in_its_place(write, run):
    write("a.yaml", "format: 1\nextends: skirmish.yaml\nactions: {strike: {card: {Damage: '{damge}'}}}")
    assert re.search(r"a\.yaml:3:37: .*did you mean `damage`", run("check a.yaml", 1).stdout, re.DOTALL)


ARMOURED = """
    sheet:
      max_hp: 9
      hp: {start: max_hp}
      skill: 3
      in_cover: false
      robot: false
      weapon: {type: weapons, default: gun}
      armour: armours or none
    catalogs:
      weapons: {fields: {pierce: 1, weight: 5}, entries: {gun: {}}}
      armours: {fields: {protection: int}, entries: {mesh: {protection: 3}}}
    characters: {marine: {}}
    actions:
      shoot:
        inputs: {attacker: character, defender: character}
        results: {hit: false, damage: 0}
        steps:
          - let: {total: 2d6 + attacker.skill - (2 if defender.in_cover else 0)}
          - set: {hit: total >= 8}
          - stop_if: not hit
          - let: {soak: 0 if defender.armour == none else defender.armour.protection - attacker.weapon.pierce}
          - set: {damage: 3d6 + total - 8 - soak}
          - {if: defender.robot, then: [set: {damage: damage * 2}]}
    fight: {round: [shoot], out: hp <= 0}
"""


def test_a_test_that_ends_the_attack_does_not_read_as_what_it_needs(rules, run):
    rules(ARMOURED.replace("set: {hit: total >= 8}", "stop_if: total < 8").replace("stop_if: not hit", "say: A hit."))
    test = rows(read(run, "rules.yaml --only marine"))["Shoot"]["Test"]
    assert test == "stop if 2d6 + 3 − (2 if the defender is in cover) is below 8"


def test_a_line_holds_against_any_defender_and_rolls_no_die_twice(rules, run):
    rules(ARMOURED)
    card = read(run, "rules.yaml --only marine")
    line = rows(card)["Shoot"]
    assert line["Test"] == "2d6 + 3 − (2 if the defender is in cover) is at least 8"
    assert line["Damage"] == "3d6 − 8 + total − soak"
    assert "The defender’s robot can change this." in card


def test_a_card_has_each_number_that_it_needs_once(rules, run):
    rules(ARMOURED.replace("3d6 + total", "3d6 + attacker.weapon.pierce + total"))
    rules("extends: rules.yaml\nfight: {out: hp <= 2}", "house.yaml")
    card = read(run, "house.yaml --only marine")
    assert "**Marine.** Max hp 9, skill 3, weapon gun.\n" in card and "Gun: pierce 1.\n" in card
    assert "Out as soon as hp is at most 2. ◆" in card


def test_a_caster_has_the_steps_of_casting(run):
    assert "### Cast\n" in read(run, "srd5-encounters --only wizard")


@pytest.mark.parametrize(
    ("formula", "cell"),
    [
        ("floor(7 / d4)", "7 ÷ d4, rounded down"),
        ("floor(d4 + 3 / 2)", "d4 + 1"),
        ("clamp(2d6, 3, attacker.hp)", "2d6, kept between 3 and 9"),
        ("4dFkh2", "4dF, keeping the highest 2"),
    ],
)
def test_a_line_is_rounded_and_worded_as_its_rule_is(rules, run, formula, cell):
    rules(f"""
        sheet: {{hp: 9}}
        characters: {{bravo: {{}}}}
        actions: {{poke: {{inputs: {{attacker: character}}, steps: [], card: {{Harm: "{{{formula}}}"}}}}}}
    """)
    assert rows(read(run, "rules.yaml --only bravo")) == {"Poke": {"Harm": cell}}
