"""`import` and `export`."""

import csv
import datetime
import json
from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest

import rulecast
from helpers import BUNDLED

LOOT = {"Rope": Fraction(1, 3), "Öl, old": Fraction(1, 2), "Gem": Fraction(1, 6)}


@pytest.fixture
def bring_in(run):
    def imported(name, content=None, options="--as t", encoding="utf-8"):
        if content is not None:
            Path(name).write_bytes(content.encode(encoding))
        said = run(f"import {name} -o out.yaml --force {options}").stdout
        assert rulecast.find_problems("out.yaml") == []
        return rulecast.load("out.yaml"), said

    return imported


def chances(game, column="result"):
    return dict(game.table("t").odds()[column])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'd6,Find\n1-2,Rope\n3-5,"Öl, old"\n6,Gem\n'),
        (
            "a.csv",
            "Loot;\r\n;\r\nRoll;Find\r\n1 – 2;Rope\r\n\r\n3-5;Öl, old\r\n6;Gem\r\nRoll twice;\r\n",
        ),
        ("a.csv", "01-02|Rope\n03-05|Öl, old\n06|Gem"),
        ("a.csv", "sep=;\n;From;To;Find\n;1;2;Rope\n;3;5;Öl, old\n;6;6;Gem\n"),
        ("a.tsv", "d6\tFind\td6\tFind\n1\tRope\t4-5\tÖl, old\n2\tRope\t6\tGem\n3\tÖl, old\n"),
        (
            "a.md",
            "---\ntitle: x\n---\n# Loot\n\n|||\n|-|-|\n| **d6** | **Find** |\n"
            "| <=2 | *Rope* |\n| 3‒5 | [Öl](x), old |\n| 6+ | Gem |\n| | |\n",
        ),
    ],
)
def test_a_range_table_however_it_is_laid_out(bring_in, name, text):
    assert chances(bring_in(name, text)[0]) == LOOT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_it_says_what_it_inferred(bring_in, encoding):
    game, said = bring_in("a.csv", "Loot\n\nRoll;Find\n1-2;Rope\n3-5;Öl, old\n6;Gem\n", encoding=encoding)
    assert chances(game) == LOOT
    assert all(
        part in said
        for part in (encoding, "semicolon", "header: line 3", "title: line 1", "blank rows", "d6, from the ranges")
    )


@pytest.mark.parametrize(
    "text", ['d2,A,B\n1,"1,200",0.25\n2,3,1e1\n', "d2;A;B\n;kg;kg\n1;1.200;0,25\n2;３;10\nTotal;1.203;10,25\n"]
)
def test_numbers_as_spreadsheets_write_them(bring_in, text):
    table = bring_in("a.csv", text)[0].table("t")
    assert [table.resolve(dice=[roll]).results for roll in (1, 2)] == [{"a": 1200, "b": 0.25}, {"a": 3, "b": 10}]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def test_a_workbook(bring_in):
    game, _ = bring_in(workbook(["Loot"], [], ["2d2", "Find", "Worth"], ["2-3", "Rope", 1.0], [4, "Gem", None]))
    assert chances(game, "worth") == {1: Fraction(3, 4), None: Fraction(1, 4)}


def test_a_range_that_a_workbook_made_into_a_date(run):
    name = workbook(["d6", "Find"], ["1-2", "Rope"], [datetime.date(2025, 3, 4), "Oil"], ["5-6", "Gem"])
    assert "write `3-4`" in run(f"import {name} -o out.yaml", 1).stderr


@pytest.mark.parametrize(
    "results",
    [
        [
            {"type": 0, "text": "Rope", "range": [1, 2], "weight": 1},
            {"type": 0, "text": "Öl, old", "range": [3, 5], "weight": 1},
            {"type": 2, "text": "Gem", "range": [6, 6], "weight": 9},
        ],
        [
            {"type": "document", "name": "Gem", "description": "", "range": [6, 6]},
            {"type": "text", "name": "", "description": "<p>@UUID[Item.a1]{Rope}</p>", "range": [1, 2]},
            {"type": "text", "name": "", "description": "<p>&Ouml;l,<br><em>old</em></p>", "range": [3, 5]},
        ],
    ],
)
def test_foundry(bring_in, results):
    assert (
        chances(bring_in("a.json", json.dumps({"name": "Loot", "formula": "1D6", "results": results}, indent="\t"))[0])
        == LOOT
    )


def test_rows_that_share_a_roll_are_joined(bring_in):
    text = "formula: d4\nimg:\nresults:\n- {range: [1, 4], text: Rain}\n- {range: [4, 4], text: '[[/r 1d4]] frogs'}\n"
    assert chances(bring_in("a.yml", text)[0]) == {"Rain": Fraction(3, 4), "Rain; 1d4 frogs": Fraction(1, 4)}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("d6,Find\n1-2,Rope\n4-6,Gem\n", "a.csv:3:1: error[gap]: no row covers 3"),
        ("d8,Find\n1-2,Rope\n3-6,Gem\n", "no row covers 7-8"),
        ("d6,Find\n1-2,Rope\n3-6,Oil, old\n", "quotes around a cell"),
        ('d6,Find\n1-2,"Rope\n3-6,Gem\n', "must end with one"),
        ("a,b;c\nd,e;f\n", "comma or a semicolon"),
        ("d2;Worth\n1;1.200\n2;3\n", "a decimal, or thousands"),
        ("Just some words.\n", "no table"),
    ],
)
def test_what_cannot_be_settled_is_named(write, run, text, says):
    assert says in run(f"import {write('a.csv', text)} -o out.yaml", 1).stderr
    assert not Path("out.yaml").exists()


def test_several_tables_in_one_file(bring_in, run):
    text = "# Rats\n\n| d2 | A |\n|-|-|\n| 1-2 | x |\n\n# Cats\n\n| d2 | A |\n|-|-|\n| 1-2 | y |\n"
    assert list(bring_in("a.md", text, "")[0].describe()["tables"]) == ["rats", "cats"]
    assert "1 Rats; 2 Cats" in run("import a.md -o b.yaml --as t", 1).stderr
    assert chances(bring_in("a.md", text, "--as t --pick cats")[0]) == {"y": 1}


def test_nothing_is_overwritten_unasked(write, run):
    write("a.csv", "1,x\n2,y\n")
    for line in (
        "import a.csv -o",
        "export fallout weapons --format csv -o",
        "schema fallout -o",
        "new --extends fallout",
    ):
        assert "--force" in run(f"{line} skirmish.yaml", 1).stderr
    assert "--force" in run(f"book fallout -o {write('a.html', 'mine')}", 1).stderr
    assert rulecast.load("skirmish.yaml").name == "Skirmish" and Path("a.html").read_text() == "mine"


def test_a_weapon_list_into_a_game(bring_in):
    text = "Name,Price,Low AP,DiceCount,DiceSides,Reach,Range\nFlail,9,2,2,6,true,20/60\nPike,4,3,1,8\n"
    game, said = bring_in("a.csv", text, "--extends skirmish.yaml --map cuts.low.damage=DiceSides")
    assert game.action("strike", {"attacker.weapon": "flail"}).resolve(dice=[4, 1, 6, 5]).results["damage"] == 11
    assert "Low AP fills cuts.low.ap" in said and "reach (bool or none)" in said and "range (text or none)" in said


def test_a_bad_cell_is_reported_where_it_stands(write, run):
    write("a.csv", "name,price,cuts.low.ap,cuts.low.damage\nflail,9,2,1d6\npike,4,3,1d8+mihgt\n")
    assert "a.csv:3:10: error[unknown-name]" in run("import a.csv -o out.yaml --extends skirmish.yaml", 1).stderr


def values(game, catalog):
    return game.describe(catalog)["catalogs"][catalog]["entries"]


@pytest.mark.parametrize("ending", ["csv", "md", "xlsx"])
@pytest.mark.parametrize("name", [name for name in BUNDLED if name != "srd5-encounters"])  # it is slow to check
def test_every_catalog_goes_out_and_comes_back(run, bring_in, write, name, ending):
    game = rulecast.load(name)
    for catalog in game.describe()["catalogs"]:
        run(f"export {name} {catalog} -o a.{ending} --force")
        assert values(bring_in(f"a.{ending}", None, f"--extends {name} --catalog {catalog}")[0], catalog) == values(
            game, catalog
        )


AWKWARD = """
    extends: fallout
    catalogs:
      weapons:
        entries:
          "=cmd|x": {like: club, description: "@SUM(A1)", special_rule: "none", weight: 1/4, kinds: ["a, b", "-c"]}
          Épée:
            {like: club, cost: {value: 7, assumed: +guessed}, description: "'tis\\n two lines ", kinds: [], about: 3-4}
"""


def test_awkward_text_survives_and_no_cell_is_a_formula(rules, run, bring_in):
    game = rules(AWKWARD)
    run("export rules.yaml weapons -o a.csv")
    with open("a.csv", encoding="utf-8-sig", newline="") as file:
        assert [
            cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "+", "-", "@")) or cell == "3-4"
        ] == []
    back = bring_in("a.csv", None, "--extends fallout")[0]
    assert values(back, "weapons") == values(game, "weapons")
    assert "+guessed" in [one.why for one in back.action("new_turn").odds("weapons.épée.cost").assumed]


def test_awkward_text_survives_a_workbook_as_text(rules, run, bring_in):
    game = rules(AWKWARD.replace("@SUM(A1)", "=SUM(A1)_x0041_"))
    run("export rules.yaml weapons -o a.xlsx")
    cells = [cell for row in openpyxl.load_workbook("a.xlsx").active for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"} and "3-4" in [cell.value for cell in cells]
    assert values(bring_in("a.xlsx", None, "--extends fallout")[0], "weapons") == values(game, "weapons")


def test_edits_in_the_spreadsheet_come_back(run, bring_in):
    run("export skirmish.yaml weapons -o a.csv")
    text = Path("a.csv").read_text().replace("short sword,20,1,1d4,3,2d4", "short sword,25,1,1d4,,").replace(",", ";")
    entries = values(bring_in("a.csv", text, "--extends skirmish.yaml")[0], "weapons")
    assert entries["short_sword"]["values"] == {"price": 25, "cuts": {"low": {"ap": 1, "damage": "1d4"}}}
    assert list(entries["blunt_sword"]["values"]["cuts"]) == ["low", "high"]


@pytest.mark.parametrize(
    ("ending", "column", "head"),
    [("csv", "place", "Head"), ("md", "place", "Head"), ("json", "result", "Head, extra 3")],
)
def test_a_table_goes_out_and_comes_back(run, bring_in, ending, column, head):
    run(f"export skirmish.yaml places -o a.{ending}")
    game, _ = bring_in(f"a.{ending}")
    assert chances(game, column)[head] == Fraction(1, 6)
    assert game.table("t", 99).resolve().results[column] == head


def test_what_foundry_gets(rules, run):
    rules("tables: {t: {roll: 2d6, columns: {r: text}, rows: {6-: <b>Miss</b>, 7+: Hit}}}")
    table = json.loads(run("export rules.yaml t --format foundry").stdout)
    assert table["formula"] == "2d6"
    assert [(one["range"], one["description"]) for one in table["results"]] == [
        ([2, 6], "&lt;b&gt;Miss&lt;/b&gt;"),
        ([7, 12], "Hit"),
    ]
