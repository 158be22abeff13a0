"""What workbooks, Foundry, 5etools, JSON and YAML each hold that a plain grid does not."""

import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from rulecast.base.spreadsheet_text import guarded, unguarded


def entries(game, catalog="a"):
    return {name: one["values"] for name, one in game.describe(catalog)["catalogs"][catalog]["entries"].items()}


def only_result(game):
    return game.table("t", 1).resolve().results["result"]


def workbook(*rows, change=lambda book: None):
    book = openpyxl.Workbook()
    book.active.title = "a"
    for row in rows:
        book.active.append(row)
    change(book)
    book.save("a.xlsx")
    return "a.xlsx"


def with_values(name, *values, asks_to_calculate):
    """As a program saves it that writes a value for each formula."""
    with zipfile.ZipFile(name) as book:
        parts = {part: book.read(part).decode() for part in book.namelist()}
    left = iter(values)
    with zipfile.ZipFile(name, "w") as book:
        for part, xml in parts.items():
            xml = re.sub(r"</f><v ?(/>|></v>)", lambda _: f"</f><v>{next(left)}</v>", xml)
            book.writestr(part, xml if asks_to_calculate else xml.replace('fullCalcOnLoad="1"', ""))
    return name


SUMS = [["Name", "Cost"], ["Axe", "=1-1"], ["Bow", "=2*2"]]


def test_noughts_that_stand_in_for_formulas_are_refused(refusal):
    said = refusal(with_values(workbook(*SUMS), 0, 0, asks_to_calculate=True), None)
    assert "`=1-1` is a formula that has no value yet" in said and "1 more like it" in said


@pytest.mark.parametrize(("values", "asks"), [((0, 4), True), ((0, 0), False)])
def test_a_nought_that_was_calculated_comes_in(values, asks, read):
    game, _ = read(with_values(workbook(*SUMS), *values, asks_to_calculate=asks), None)
    assert [one["cost"] for one in entries(game).values()] == list(values)


@pytest.mark.parametrize(
    ("style", "value", "shown"), [('0"%"', 5, "5%"), ("0\\%", 5, "5%"), ("0%", 0.05, "5%"), ("0_%", 5, 5)]
)
def test_a_percent_sign_multiplies_only_where_the_spreadsheet_does(style, value, shown, read):
    name = workbook(
        ["Name", "Crit"], ["Axe", value], change=lambda book: setattr(book["a"]["B2"], "number_format", style)
    )
    assert entries(read(name, None)[0]) == {"Axe": {"crit": shown}}


def test_what_is_hidden_in_a_workbook_is_stated(read):
    def hide(book):
        book["a"].row_dimensions[3].hidden = book["a"].column_dimensions["C"].hidden = True
        book.create_sheet("Old").sheet_state = "hidden"

    game, said = read(workbook(["Name", "Cost", "Note"], ["Axe", 1, "x"], ["Bow", 2, "y"], change=hide), None)
    assert entries(game)["Bow"] == {"cost": 2, "note": "y"}
    assert "taken, though hidden in 'a': column C, row 3" in said and "as it is hidden: the sheet 'Old'" in said


@pytest.mark.parametrize(
    "text", ["Mar 3", "3 Mar", "3-Mar", "March 3, 2020", "sept. 12", "Dec-25", "3.4.2020", "1:30 PM", "9 am", "1 1/2"]
)
def test_text_that_would_become_a_date_is_guarded(text):
    assert guarded(text) == f"'{text}" and unguarded(guarded(text)) == text


@pytest.mark.parametrize("text", ["Mace", "May", "1.5", "-3", "1d6", "12", "Pike 2"])
def test_other_text_is_not_guarded(text):
    assert guarded(text) == text


def foundry(text, result=(), **more):
    return json.dumps(
        {"name": "T", "formula": "1d1", "results": [{"range": [1, 1], "text": text, **dict(result)}]} | more
    )


def test_foundrys_drawing_without_replacement_is_remarked_on(read):
    said = read("a.json", foundry("Rope", {"drawn": True}, replacement=False))[1]
    assert "1 rows are marked as drawn" in said and "each row only once" in said
    assert "draw" not in read("a.json", foundry("Rope", {"drawn": False}, replacement=True))[1]


def test_a_foundry_table_keeps_its_roll_though_a_row_never_comes_up(read):
    results = [{"range": ends, "text": text} for ends, text in (([-3, -1], "bad"), ([0, 0], "even"), ([1, 3], "good"))]
    game, said = read("a.json", foundry("", formula="3d6cs>3df", results=results))
    assert dict(game.table("t").odds()["result"]) == {"bad": 0.5, "good": 0.5} and "never comes to 0" in said


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<details><summary>Rope</summary>long</details>", "Rope long"),
        ('<figure class="x"><figcaption>Rope</figcaption></figure>', "Rope"),
        ("<dl><dt>Rope<dd>long</dl><!-- old -->", "Rope long"),
        ("<style>p {color: red}</style><p>Rope</p>long", "Rope long"),
        ('<a title="a > b">R</a>ope for <Name>, 1 < 2 &amp; 3 > 2', "Rope for <Name>, 1 < 2 & 3 > 2"),
    ],
)
def test_no_tag_stays_in_the_text(markup, words, read):
    assert only_result(read("a.json", foundry(markup))[0]) == words


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ("{@quickref difficult terrain||3}, {@quickref Cover||3||half cover}", "difficult terrain, half cover"),
        ("{@subclass Smith|Tinker|ABC|ABC}, {@subclass Smith|Tinker|ABC|ABC|smiths}", "Smith, smiths"),
        ("{@classFeature Fury|Brute||1}, {@subclassFeature Foam|Brute||Wild||3}", "Fury, Foam"),
        ("{@atk mw,rw} {@hit 5} to hit. {@h}7", "Melee or Ranged Weapon Attack: +5 to hit. Hit: 7"),
        ("{@atkr m} {@hit -1}, {@dc 12}, {@dc 12|twelve}", "Melee Attack Roll: -1, DC 12, DC twelve"),
        ("{@recharge 5} {@recharge} {@actSave dex}", "(Recharge 5–6) (Recharge 6) Dexterity Saving Throw:"),
        ("{@scaledamage 8d6|3-9|1d6} in {@area 5|abc|u}, {@area Hall|abc|x}", "1d6 in Area 5, Hall"),
        ("2 {@unit 2|egg|eggs}, {@coinflip}, {@chance 25}", "2 eggs, flip a coin, 25 percent"),
        ("{@style Big|small-caps} {@color red|ff0000} {@b {@item cord|phb|rope}}", "Big red rope"),
        ("{@ability str 20|+5} {@ability str 8} {@skillCheck athletics 5}", "+5 8 (-1) +5"),
    ],
)
def test_5etools_tags_keep_their_words(tags, words, read):
    table = {"name": "T", "colLabels": ["d1", "What"], "rows": [["1", tags]]}
    assert only_result(read("a.json", json.dumps({"table": [table]}))[0]) == words


def test_5etools_headers_in_rows_and_wide_cells(read):
    wide = {"type": "cellHeader", "entry": "Coins", "width": 2}
    rows = [["1", "2", "3", "Rope"], ["2", {"type": "cell", "entry": "0", "width": 2}, "Gem"]]
    table = {"name": "T", "colLabelRows": [["", wide, ""], ["d2", "Gold", "Tin", "Find"]], "rows": rows}
    looked_up = read("a.json", json.dumps(table))[0].table("t")
    assert looked_up.resolve(dice=[1]).results == {"coins_gold": 2, "coins_tin": 3, "find": "Rope"}
    assert looked_up.resolve(dice=[2]).results == {"coins_gold": 0, "coins_tin": 0, "find": "Gem"}


RECORDS = [{"name": "Axe", "harm": "1d6", "cost": 4}, {"name": "Bow", "harm": "1d4", "cost": None}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"count": 2, "_meta": [{"by": "x"}], "results": RECORDS}, indent=1)),
        ("a.txt", "\n".join(map(json.dumps, RECORDS))),
        ("a.yaml", "- {name: Axe, harm: 1d6, cost: 4}\n- name: Bow\n  harm: 1d4\n  cost: ~\n"),
        ("a.yml", "gear:\n  Axe: {harm: 1d6, cost: 4}\n  Bow: {harm: 1d4}\n"),
    ],
)
def test_records_are_a_list(name, text, read):
    assert entries(read(name, text)[0]) == {"Axe": {"harm": "1d6", "cost": 4}, "Bow": {"harm": "1d4", "cost": None}}


def test_one_record_is_not_taken_for_the_list_inside_it(read, refusal):
    text = json.dumps({"name": "Imp", "might": 2, "bites": [{"name": "Nip", "harm": 1}]})
    assert "1 Imp; 2 bites" in refusal("a.json", text)
    assert "Imp" in read("a.json", text, "--pick Imp --extends skirmish.yaml")[0].describe()["characters"]


def test_records_that_are_keyed_by_rolls_are_a_table(read):
    game, _ = read("a.json", json.dumps([{"d4": "1-3", "find": "Rope"}, {"d4": 4, "find": "Gem"}]), "--as t")
    assert game.table("t").odds()["result"]["Gem"] == 0.25


def test_nested_values_go_by_dotted_paths_and_named_ones_by_their_names(read):
    record = {
        "name": "Axe",
        "cost": {"quantity": 2, "unit": "gp"},
        "harm": {"dice": "1d6", "kind": {"name": "Cut", "url": "/cut"}},
        "tags": [{"name": "Light, very", "url": "/light"}, {"name": "Thrown", "url": "/thrown"}],
        "reach": [5, 20],
    }
    game, said = read("a.json", json.dumps([record]), "--map far=reach.2")
    assert entries(game)["Axe"] == {
        "cost": "2 gp",
        "harm_dice": "1d6",
        "harm_kind": "Cut",
        "tags": ("Light, very", "Thrown"),
        "reach": ("5", "20"),
        "far": 20,
    }
    assert "left out, as they fit no field: `cost.*`, `harm.*`, `tags.*`" in said


@pytest.mark.parametrize(("indent", "place"), [(None, "a.json:1:31:"), (1, "a.json:6:2:")])
def test_a_fault_in_a_record_is_reported_where_the_record_stands(indent, place, refusal, read):
    text = json.dumps([{"name": "Rat", "might": 1}, {"name": "Bat", "might": "much"}], indent=indent)
    assert place in refusal("a.json", text, "--extends skirmish.yaml")
    game, said = read("a.json", text, "--extends skirmish.yaml --skip-bad")
    assert list(game.describe()["characters"]) == ["ogre", "scout", "Rat"] and "not `much`" in said


@pytest.mark.parametrize("name", ["a.xml", "a.csv", "a.txt"])
@pytest.mark.parametrize("start", ['<?xml version="1.0"?>\n', ""])
def test_xml_is_refused_as_xml(name, start, refusal):
    text = f"{start}<foes>\n<foe>Rat, giant</foe>\n<foe>Bat, small</foe>\n</foes>\n"
    assert "this is XML" in refusal(name, text) and not Path("out.yaml").exists()


def test_only_a_link_rolls_and_no_character_of_the_text_is_taken_for_one(read):
    odd = "\ue000Gems\ue001x\ue002"  # icon fonts use these
    cell = f"Gems {odd}: {{@i {{@table Gems|XDMG|some {{@b gems}}}} too}}"
    tables = [("Loot", cell), ("Gems", "Opal")]
    data = [{"name": name, "colLabels": ["d2", "Find"], "rows": [["1-2", text]]} for name, text in tables]
    game, _ = read("a.json", json.dumps({"table": data}))
    assert game.table("loot", 1).resolve().results["result"] == f"Gems {odd}: Opal too"


def test_stars_between_numbers_stay_in_markdown(read):
    game, _ = read("a.md", "| d2 | Find |\n|---|---|\n| 1-2 | *2d6*10 gp*, `1d4*5` sp \ue010 |\n", "--as loot")
    assert game.table("loot", 1).resolve().results["result"] == "2d6*10 gp, 1d4*5 sp \ue010"
