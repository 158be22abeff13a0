"""Bestiaries in and out, cells as books print them, and which part of a game a list goes into."""

import json
from fractions import Fraction
from pathlib import Path

import pytest
import yaml

import rulecast
from helpers import BUNDLED


def values_of(game, who, *fields, action="attack"):
    """As the rules see them."""
    odds = game.action(action, {"attacker": who}).odds([f"attacker.{field}" for field in fields])
    return [next(iter(one)) for one in odds.values()]


def written():
    return yaml.safe_load(Path("out.yaml").read_text(encoding="utf-8"))


def weapons():
    return written()["catalogs"]["weapons"]["entries"]


BESTIARY = """
    Monster,Strength,DEX,Armor Class,HP,Weapon,Challenge,Lair
    Bog lurker,14 (+2),8,15 (leather armor),19 (3d8 + 6),Spear,1/4 (50 XP),Fen
    "Sprite, reed",6,17,n/a,2,dagger,2,Reeds
"""


def test_a_list_that_fits_the_sheet_becomes_characters(read):
    game, said = read("foes.csv", BESTIARY, "--extends srd5")
    assert values_of(game, "bog lurker", "STR", "armor_class", "max_hp", "hp", "weapon") == [14, 15, 19, 19, "spear"]
    assert values_of(game, "sprite reed", "armor_class", "hp") == [13, 2]  # 10, and 3 for Dexterity
    assert "left off Armor Class: `leather armor`" in said and "column HP fills max_hp" in said
    assert "Armor Class has no value on line 3, so `armor_class` is the game's usual" in said
    assert "fit no field: `Challenge`, `Lair`" in said and "sheet" not in written()


@pytest.mark.parametrize(
    ("option", "field"), [("--keep Challenge", "challenge"), ("--keep all", "challenge"), ("--map cr=Challenge", "cr")]
)
def test_a_column_joins_the_sheet_if_that_is_asked_for(option, field, read):
    game, _ = read("foes.csv", BESTIARY, f"--extends srd5 {option}")
    assert [values_of(game, who, field) for who in ("bog lurker", "sentry")] == [[Fraction(1, 4)], [None]]


def test_a_slip_in_a_fields_name_makes_no_new_field(refusal):
    assert "did you mean `armor_class`" in refusal("a.csv", BESTIARY, "--extends srd5 --map armour_class=4")


def test_characters_with_no_game_bring_their_own_sheet(read):
    read("a.csv", 'Name,AC,Wage,Bite\nRat,12 (hide),Cr40,1d4\nBat,13,"Cr1,200",1d6\n', "--catalog characters")
    assert written()["sheet"] == {"ac": "int", "wage": "int", "bite": "formula"}
    assert written()["characters"]["Bat"] == {"ac": 13, "wage": 1200, "bite": "1d6"}


def test_columns_that_are_named_alike_are_offered_and_not_taken(read):
    records = [{"name": "Rat", "strength": 2, "hit_points": 7, "armor_class": [{"type": "hide", "value": 12}]}]
    said = read("a.json", json.dumps(records), "--extends srd5")[1]
    assert written()["characters"] == {"Rat": {"STR": 2}}
    options = ["--map armor_class=armor_class.1.value", "--map max_hp=hit_points"]
    assert all(option in said for option in options)
    game, _ = read("a.json", None, f"--extends srd5 {' '.join(options)}")
    assert values_of(game, "rat", "armor_class", "hp") == [12, 7]


def test_characters_of_which_no_column_fits_are_refused(refusal):
    assert "--map armor_class=AC" in refusal("a.csv", "Name,AC\nRat,12\n", "--extends srd5 --catalog characters")


def test_a_list_with_headings_of_its_own_is_not_told_to_be_weapons(refusal):
    said = refusal("a.csv", "Name,AC,Hit Points,Hit Dice\nRat,12,7,2d6\n", "--extends srd5")
    assert "--map armor_class=AC or --map max_hp='Hit Points'" in said


def test_characters_are_not_named_after_their_weapons(refusal):
    assert "values for `weapon`, and not names" in refusal("a.csv", "STR,Weapon\n14,spear\n6,club\n", "--extends srd5")


@pytest.mark.parametrize(("option", "group"), [("", "foes"), ("--as horde", "horde")])
def test_the_characters_are_a_group_that_fights_and_goes_out_again(option, group, read, run, data):
    read("foes.csv", BESTIARY, f"--extends srd5 {option}")
    assert written()["groups"] == {group: ["Bog lurker", "Sprite reed"]}
    assert "Sprite reed" in run(f"fight out.yaml {group} champion --seed 1").stdout
    rows = data(f"rate out.yaml {group} --against sentry --trials 200")["rows"]
    assert [row["name"] for row in rows] == ["Bog_lurker", "Sprite_reed"]
    text = run(f"export out.yaml {group}").stdout
    assert [line.split(",")[0] for line in text.splitlines()] == ["name", "Bog lurker", "Sprite reed"]
    Path("back.csv").write_text(text, encoding="utf-8")
    run("import back.csv -o back.yaml --extends out.yaml")
    assert data("diff out.yaml back.yaml")["changes"] == []


@pytest.mark.parametrize(("last", "says"), [("Last,1", None), ("Last,9", "a.csv:10:6"), ('"Foe, 1",1', None)])
def test_a_list_that_is_checked_in_parts(last, says, monkeypatch, read, refusal):
    monkeypatch.setattr("rulecast.exchange.importing._PART", 3)
    text = "Name,might\n" + "".join(f"Foe {at},{at % 6 + 1}\n" for at in range(8)) + last
    if says:
        assert says in refusal("a.csv", text, "--extends skirmish.yaml")
    else:
        assert len(read("a.csv", text, "--extends skirmish.yaml")[0].describe()["characters"]) == 11


def test_a_level_that_counts_up_is_no_roll(read):
    read("a.csv", "Level,Foe,STR\n1,Rat,2\n2,Bat,3\n3,Imp,9\n", "--extends srd5")
    assert written()["characters"]["Imp"] == {"level": 3, "STR": 9}


def test_a_wound_to_one_of_the_games_own_leaves_their_most_alone(read):
    assert values_of(read("a.csv", "Name,hp\nsentry,3\n", "--extends srd5")[0], "sentry", "hp", "max_hp") == [3, 15]


@pytest.mark.parametrize(
    ("name", "ending"), [*((name, "csv") for name in BUNDLED if "/" not in name), ("srd5", "md"), ("vampire", "xlsx")]
)
def test_every_games_characters_go_out_and_come_back(name, ending, run, read, data):
    run(f"export {name} characters -o a.{ending}")
    read(f"a.{ending}", None, f"--extends {name}")
    assert written()["characters"] and data(f"diff {name} out.yaml")["changes"] == []


def test_effects_go_out_and_come_in_and_none_is_made_up(rules, run, read, refusal):
    rules("sheet: {hp: 5}\neffects: {venom: {}, wary: {}}\ncharacters: {adder: {effects: [venom]}}")
    assert run("export rules.yaml characters").stdout == "name,hp,effects\nadder,,venom\n"
    read("a.csv", 'Name,hp,effects\nAsp,3,"venom, wary"\n', "--extends rules.yaml")
    assert written()["characters"] == {"Asp": {"hp": 3, "effects": ["venom", "wary"]}}
    assert "no `fiery` in the effects" in refusal("a.csv", "Name,hp,effects\nAsp,3,fiery\n", "--extends rules.yaml")


def test_edits_to_exported_characters_come_back(run, read):
    text = run("export skirmish.yaml characters").stdout
    assert text == "name,might,guard,weapon,hp,ap\nogre,6,,,10,\nscout,,high,short sword,,\n"
    game, _ = read("a.csv", text.replace("ogre,6,,,10", "ogre,,high,,11"), "--extends skirmish.yaml")
    assert values_of(game, "ogre", "might", "guard", "hp", action="strike") == [3, "high", 11]


def test_a_weapon_table_as_a_book_prints_it(read):
    text = """
        | Name | Cost | Damage | Weight | Properties |
        |-|-|-|-|-|
        | *Simple weapons* | | | | |
        | Eel spear | 1 gp | 1d6 piercing | 3 lb. | Thrown (range 20/60, wet), versatile (1d8) |
        | Peat maul | 2 gp | 7 (2d6) bludgeoning | 1/4 lb. | — |
        | Reed pipe | 5 sp | 1 poison | — | Loading (slow) |
    """
    said = read("a.md", text, "--extends srd5")[1]
    assert weapons() == {
        "Eel spear": {"cost": "1 gp", "dice": "1d6", "damage_type": "piercing", "weight": 3, "versatile_dice": "1d8"}
        | {"properties": ["Thrown", "versatile"]},
        "Peat maul": {"cost": "2 gp", "dice": "2d6", "damage_type": "bludgeoning", "weight": "1/4"},
        "Reed pipe": {"cost": "5 sp", "dice": "1d1", "damage_type": "poison", "properties": ["Loading"]},
    }
    assert "left off Properties: `range 20/60, wet`, `slow`" in said and "Weight has no value on line 6" in said


@pytest.mark.parametrize(("cell", "cost"), [("Cr40", 40), ("Cr 40", 40), ('"Cr1,500"', 1500), ("40 (used)", 40)])
def test_a_price_as_a_book_prints_it(cell, cost, read):
    read("a.csv", f"Name,Cost,Swing AP,Swing damage\nPipe,{cell},3,1D6\n", "--extends fallout")
    assert weapons()["Pipe"]["cost"] == cost


@pytest.mark.parametrize(
    ("cost", "damage", "says"),
    [("kCr1", "1D6", "mixes units"), ("Cr2", "1d6/1d8", "two rolls"), ("ST+2", "1D6", "whole number")],
)
def test_what_is_not_plain_is_refused(cost, damage, says, refusal):
    text = f"Name,Cost,Swing AP,Swing damage\nPipe,Cr40,3,1D6\nCue,{cost},2,{damage}\n"
    assert says in refusal("a.csv", text, "--extends fallout")


ARMOUR_FIRST = """
    sheet: {hp: 5, armour: {type: armours, default: rags}, weapon: {type: weapons, default: fist}}
    catalogs:
      armours: {fields: {soak: formula, cost: 0}, entries: {rags: {soak: 0}}}
      shields: {fields: {block: 0, bulk: 0}, entries: {lid: {}}}
      packs: {fields: {room: 0, bulk: 0}, entries: {sack: {}}}
      weapons: {fields: {harm: int, cost: 0}, entries: {fist: {harm: 1}}}
    actions:
      dress: {inputs: {attacker: character}, steps: [{say: "{attacker.armour}"}]}
      attack:
        inputs: {attacker: character, defender: character}
        results: {damage: 0}
        steps: [{set: {damage: d4 + attacker.weapon.harm - defender.armour.soak(defender)}}]
"""


@pytest.mark.parametrize(
    ("text", "catalog"),
    [
        ("Name,Harm,Cost\nAxe,3,4\n", "weapons"),
        ("Name,Soak,Cost\nMail,3,4\n", "armours"),
        ("Name,Block,Bulk\nTarge,3,4\n", "shields"),
        ("Name,Bulk\nsack,3\n", "packs"),
        ("Name,Cost\nfist,3\n", "weapons"),
    ],
)
def test_a_list_goes_to_the_catalog_that_it_fits(text, catalog, rules, read):
    rules(ARMOUR_FIRST)
    read("a.csv", text, "--extends rules.yaml")
    assert list(written()["catalogs"]) == [catalog]


def test_a_list_that_fits_two_catalogs_alike_is_asked_about(rules, refusal):
    rules(ARMOUR_FIRST)
    assert "--catalog shields or --catalog packs" in refusal("a.csv", "Name,Bulk\nCrate,3\n", "--extends rules.yaml")


@pytest.mark.parametrize(
    ("option", "tried"), [("", "attacker.weapon=my_fist"), ("--catalog armours", "defender.armour=my_rags")]
)
def test_a_new_file_starts_with_a_weapon_though_armour_is_declared_first(option, tried, rules, data):
    rules(ARMOUR_FIRST)
    assert data(f"new mine.yaml --extends rules.yaml {option}")["try"] == f"rulecast resolve mine.yaml attack {tried}"
    assert rulecast.find_problems("mine.yaml") == []


@pytest.mark.parametrize("game", ["fallout", "vampire", "boot-hill", "srd5"])
def test_the_main_games_start_with_their_weapons(game):
    assert rulecast.new_house_rule("mine.yaml", game).catalog == "weapons"


def test_a_decimal_comma_may_share_a_column_with_fractions(read):
    game, _ = read("foes.csv", "Name;STR;CR\nRat;2;1/4\nBear;18;1,5\nWorm;20;1 200\n", "--extends srd5 --keep CR")
    assert [values_of(game, who, "cr")[0] for who in ("rat", "bear", "worm")] == [0.25, 1.5, 1200]


def test_what_is_said_of_a_list_is_so(read):
    text = "Name,Cost,Weight,Dice,Damage type\nMaul,1 gp,9,2d6,bludgeoning\nLaser,9 gp,4,4D+2,piercing\n"
    _, said = read("arms.csv", text, "--extends srd5 --skip-bad")
    assert "left out: line 3, since these dice have no number of sides" in said
    _, said = read("arms.csv", "Name,Cost,Weight,Dice\nMaul,1 gp,9,2d6 bludgeoning\n", "--extends srd5")
    assert "column Dice fills dice and damage_type" in said
