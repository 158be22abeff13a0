"""Tables as people have them. Each expected chance is counted by hand from the file beside it."""

import datetime
import json
from fractions import Fraction
from pathlib import Path

import openpyxl
import pytest

import rulecast
from rulecast.source.parse.dialects import in_our_spelling

QUARTERS = dict.fromkeys(["Rope", "Lamp", "Key", "Gem"], "1/4")
WEIGHTED = {"Rope": "1/2", "Lamp": "1/3", "Gem": "1/6"}


@pytest.fixture
def bring_in(run):
    def imported(name, text=None, options="--as t"):
        if text is not None:
            Path(name).write_text(text, encoding="utf-8")
        said = run(f"import {name} -o out.yaml --force {options}").stdout
        return rulecast.load("out.yaml"), said

    return imported


def chances(game, table="t", column="result"):
    return {value: str(chance) for value, chance in game.table(table).odds()[column].items()}


def bars(*rows):
    return "\n".join(f"| {row} |" for row in [rows[0], " | ".join("-" * (rows[0].count("|") + 1)), *rows[1:]]) + "\n"


SHAPES = {
    "halves, no headings": ("a.md", bars(" | | | ", "1 | Rope | 3 | Key", "2 | Lamp | 4 | Gem"), QUARTERS),
    "halves, one heading": ("a.csv", "d4,Find,,\n1,Rope,3,Key\n2,Lamp,4,Gem\n", QUARTERS),
    "halves, a gap between": ("a.csv", "1,Rope,,3,Key\n2,Lamp,,4,Gem\n", QUARTERS),
    "halves, read across": ("a.csv", "1,Rope,2,Lamp\n3,Key,4,Gem\n", QUARTERS),
    "halves, the second short": ("a.csv", "1,Rope,3,Gem\n2,Lamp\n", dict.fromkeys(["Rope", "Lamp", "Gem"], "1/3")),
    "an index": ("a.csv", ",D6,Find\n0,1-3,Rope\n1,4-5,Lamp\n2,6,Gem\n", WEIGHTED),
    "an index, no die": ("a.csv", "#,Result of,Find\n1,1-3,Rope\n2,4-5,Lamp\n3,6,Gem\n", WEIGHTED),
    "keys with points": ("a.csv", "Roll,Find\n1.,Rope\n2.0,Lamp\n3),Key\n4,Gem\n", QUARTERS),
    "rolls last": ("a.csv", "Find,d6\nRope,1-3\nLamp,4-5\nGem,6\n", WEIGHTED),
    "two ends, unheaded": ("a.csv", "1,3,Rope\n4,5,Lamp\n6,6,Gem\n", WEIGHTED),
    "weights": ("a.csv", "Weight,Item\n1,Gem\n2,Lamp\n3,Rope\n", WEIGHTED),
    "chances": ("a.csv", "Item;Chance\nRope;3 in 6\nLamp;1/3\nGem;1/6\n", WEIGHTED),
    "percentages": ("a.csv", "12.5%,Gem\n87.5%,Rope\nTotal,\n", {"Gem": "1/8", "Rope": "7/8"}),
    "two dice": ("a.csv", "Roll (d6 + d4),Find\n2-5,Rope\n6-10,Lamp\n", {"Rope": "5/12", "Lamp": "7/12"}),
    "kept dice": ("a.csv", "2d2kh1,Find\n1,Rope\n2,Lamp\n", {"Rope": "1/4", "Lamp": "3/4"}),
    "digit dice": ("a.csv", "d2d3,Find\n11-13,Rope\n21-22,Lamp\n23,Gem\n", WEIGHTED),
    "d666": ("a.csv", "d666,Find\n111-366,Rope\n411-566,Lamp\n611-666,Gem\n", WEIGHTED),
    "d44, unsaid": ("a.csv", "11-14,Rope\n21-24,Lamp\n31-34,Key\n41-44,Gem\n", QUARTERS),
    "a square": ("a.csv", "d22,1,2\n1,Rope,Lamp\n2,Key,Gem\n", QUARTERS),
    "across": ("a.csv", "d6,1-3,4-5,6\nFind,Rope,Lamp,Gem\n", WEIGHTED),
    "across, in bands": ("a.csv", "1,2\nRope,Lamp\n3,4\nKey,Gem\n", QUARTERS),
    "a column break": (
        "a.md",
        bars("d4 | F", "1 | Rope", "2 | Lamp") + "\n\\column\n\n" + bars("3 | Key", "4 | Gem"),
        QUARTERS,
    ),
    "a repeated header": ("a.csv", "d4,Find\n1,Rope\n2,Lamp\nd4,Find\n3,Key\n4,Gem\n", QUARTERS),
    "trailing spaces": ("a.md", bars("d6 | F", "1-3 | Rope", "4-5 | Lamp", "6 | Gem").replace("\n", "  \n"), WEIGHTED),
    "a numbered list": ("a.md", "# Finds\n\n1. Rope\n1. Lamp\n1. *Key*\n1. Gem\n", QUARTERS),
    "a list of ranges": ("a.md", "- 1-3: Rope\n- 4-5: Lamp\n- 6: Gem\n", WEIGHTED),
    "pasted": ("a.txt", "Finds\nD4 Find\n1. Rope\n2) Lamp\n\n117\n\n3\nKey\n4 Gem\n", QUARTERS),
    "pasted halves": ("a.txt", "1 Rope 3 Key\n2 Lamp 4 Gem\n", QUARTERS),
    "wrapped at a number": (
        "a.txt",
        "1 Rope, about\n2 yards long\n2 Lamp, for\n10 hours\n",
        {"Rope, about 2 yards long": "1/2", "Lamp, for 10 hours": "1/2"},
    ),
    "a block's name": (
        "a.md",
        bars("`dice: 1d6` | F", "1-3 | Rope", "4-5 | [[Lamp]]", "6 | [[x\\|Gem]]") + "^loot\n",
        WEIGHTED,
    ),
    "markup": (
        "a.md",
        bars("d2 | F", "1 | 2d6*10 gp, 1d4*5 sp for <Name>", "2 | **1<sup>1</sup>/<sub>2</sub>** of 10<sup>2</sup>"),
        {"2d6*10 gp, 1d4*5 sp for <Name>": "1/2", "1 1/2 of 10^2": "1/2"},
    ),
    "5etools": (
        "a.json",
        json.dumps(
            {
                "x": [
                    {
                        "colLabels": ["{@dice d6}", "F"],
                        "rows": [
                            ["1-3", "{@item cord|phb|Rope}"],
                            [{"roll": {"min": 4, "max": 5}}, "{@b Lamp}"],
                            [6, "Gem"],
                        ],
                    }
                ]
            }
        ),
        WEIGHTED,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape(shape, bring_in):
    name, text, expected = SHAPES[shape]
    assert chances(bring_in(name, text)[0]) == expected


def test_a_gap_in_an_unheaded_half_is_reported(write, run):
    name = write("a.csv", "1,Rope,3,Key\n2,Lamp,5,Gem\n")
    assert "no row covers 4" in run(f"import {name} --dry-run", 1).stderr


def test_a_column_of_numbers_is_not_taken_for_a_half(bring_in):
    game, _ = bring_in("a.csv", "d2,Find,Worth,Note\n1,Rope,3,old\n2,Gem,4,new\n")
    assert chances(game, column="worth") == {3: "1/2", 4: "1/2"}


@pytest.mark.parametrize(
    "text", ["d2,Foe\n1,Rat\n2,Bat\n\nd3,Find\n1-2,Rope\n3,Gem\n", "d2,Foe,d3,Find\n1,Rat,1-2,Rope\n2,Bat,3,Gem\n"]
)
def test_several_tables_in_one_grid(text, bring_in):
    game, _ = bring_in("a.csv", text, "")
    assert (chances(game, "foe"), chances(game, "find")) == (
        {"Rat": "1/2", "Bat": "1/2"},
        {"Rope": "2/3", "Gem": "1/3"},
    )


@pytest.mark.parametrize(
    ("text", "option", "expected"),
    [
        ("Count,Item\n3,Rope\n2,Lamp\n1,Gem\n", "--weights Count", WEIGHTED),
        ("Item,Weight\nRope,3\nLamp,2\nGem,1\n", "--weights Weight", WEIGHTED),
        ("Item,Range\nRope,1-3\nLamp,4-5\nGem,6\n", "--rolls Range", WEIGHTED),
        ("d6,Find\n1-3,Rope\n3-5,Lamp\n6,Gem\n", "--overlap first", WEIGHTED),
        ("Day,Night,Find\n1-3,1,Rope\n4-5,2-3,Lamp\n6,4-6,Gem\n", "--rolls Day", WEIGHTED),
    ],
)
def test_of_two_readings_neither_is_taken_unasked(text, option, expected, write, run, bring_in):
    assert option in run(f"import {write('a.csv', text)} --dry-run", 1).stderr
    game = bring_in("a.csv", None, f"--as t {option}")[0]
    assert chances(game) == expected


def foundry(formula, *ranges, **more):
    results = [{"range": ends, "description": text} for ends, text in zip(ranges, ["Rope", "Lamp"], strict=False)]
    return {"name": "Loot", "formula": formula, "results": results} | more


@pytest.mark.parametrize(
    ("formula", "first", "last", "rope"),
    [
        ("1d6r<3", [1, 3], 6, "1/3"),  # 1/6, or 2/6 and then 1/2
        ("1d6rr<3", [3, 3], 6, "1/4"),
        ("1D4[loot] # a comment", [1, 1], 4, "1/4"),
        ("2d66", [2, 2], 132, "1/4356"),
        ("2d6k", [1, 1], 6, "1/36"),
        ("3d6cs>4", [0, 0], 3, "8/27"),
        ("{1d2,1d4}kl", [1, 1], 2, "5/8"),
        ("1d4min2", [2, 2], 4, "1/2"),
        ("floor(1d6/2)", [0, 0], 3, "1/6"),
        ("1d6xo", [1, 7], 12, "31/36"),  # any of 1 to 5, or a 6 and then a 1
        ("2d6kh0", [1, 1], 6, "1/36"),
        ("2d6dl0", [1, 1], 6, "1/36"),
        ("{1d2,1d4}kl0", [1, 1], 2, "5/8"),
        ("3d6cs>4df", [-3, -3], 3, "8/27"),  # all three fail
        ("2d6cs>3df<5", [-2, -2], 2, "4/9"),  # a 4 is both, and then counts as a failure
        ("1d101", [1, 25], 100, "1/4"),
        ("2d4", [2, 2], 3, "1/3"),  # all over 3 is rolled again
    ],
)
def test_foundrys_dice(formula, first, last, rope, bring_in):
    game, said = bring_in("a.json", json.dumps(foundry(formula, first, [first[1] + 1, last])))
    assert chances(game)["Rope"] == rope
    assert ("again outside" in said) == (formula in ("1d101", "2d4"))


@pytest.mark.parametrize("formula", ["2d6xokh", "1d6r1x", "1d6+@luck", "1d6/2", "1d6ms>2"])
def test_a_foundry_roll_with_no_equal_is_refused(formula, write, run):
    assert (
        "no equal" in run(f"import {write('a.json', json.dumps(foundry(formula, [1, 3], [4, 6])))} --dry-run", 1).stderr
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("d66+1", "1d6*10+1d6+1"),
        ("2*d66", "2*(1d6*10+1d6)"),
        ("d(66)", "1d66"),
        ("d6!", "1d6x"),
        ("d10e>=9", "1d10x>=9"),
        ("4dF", "4dF"),
        ("d6ro1 - d6r<3", "1d6r1-1d6rr<3"),
        ("d%/7", "floor(1d100/7)"),
        ("count(5d10 >= 6)", "5d10cs>=6"),
    ],
)
def test_our_dice_go_to_foundry_and_come_back(ours, theirs, rules, run):
    rules(f"tables: {{t: {{roll: '{ours}', columns: {{result: text}}, rows: {{'<=2': a, 3-22: b, 23+: c}}}}}}")
    assert "version 12" in run("export rules.yaml t -o a.json").stderr
    assert json.loads(Path("a.json").read_text(encoding="utf-8"))["formula"] == theirs
    back = rulecast.formula(in_our_spelling(theirs, is_foundry=True)).odds()
    assert dict(back) == dict(rulecast.formula(ours).odds())


def test_foundry_goes_by_weights_without_a_formula(bring_in):
    results = [
        {"weight": weight, "text": text, "range": [1, 1]} for weight, text in ((3, "Rope"), (2, "Lamp"), (1, "Gem"))
    ]
    assert chances(bring_in("a.json", json.dumps(foundry("", results=results)))[0]) == WEIGHTED


def test_foundrys_links_and_inline_rolls_are_worded(bring_in):
    text = "[[/save ability=con dc=15 format=long]] or [[/damage 2d6 type=fire]] and "
    text += "&Reference[Prone]; @UUID[Item.aB3dE6gH9jK2mN5p]"
    game, said = bring_in("a.json", json.dumps(foundry("1d2", results=[{"range": [1, 2], "text": text}])))
    assert list(chances(game)) == [
        "DC 15 Constitution saving throw or 2d6 fire and Prone; (link 1 in Foundry, to an item)"
    ]
    assert "warning: 1 links have no label" in said


def test_a_result_that_is_another_table_rolls_on_it(bring_in, write):
    outer = foundry("1d2", [1, 1], name="Outer")
    outer["results"].append({"range": [2, 2], "name": "Loot", "documentUuid": "RollTable.abc"})
    write("b.json", json.dumps(foundry("1d4", [1, 1], [2, 4], _id="abc")))
    assert chances(bring_in("a.json", json.dumps(outer), "b.json --as t")[0]) == {"Rope": "5/8", "Lamp": "3/8"}


def test_obsidians_links_roll_and_a_circle_stays_words(bring_in):
    text = (
        bars("d2 | A", "1 | {x}", "2 | Old `dice: [[F#^b]]`")
        + "^a\n\n"
        + bars("d2 | B", "1 | y", "2 | `dice:[[F#^a]]`")
    )
    game, said = bring_in("a.md", text + "\n^b\n")
    assert chances(game) == {"{x}": "1/2", "Old y": "1/4", "Old a": "1/4"} and "circle" in said


def test_one_bad_table_need_not_sink_the_rest(write, run, bring_in):
    text = "# Bad\n" + bars("d4 | A", "1 | x", "3-4 | y") + "\n# Good\n" + bars("d2 | A", "1-2 | z")
    assert "--skip-bad" in run(f"import {write('a.md', text)} --dry-run", 1).stderr
    game, said = bring_in("a.md", None, "--skip-bad")
    assert list(game.describe()["tables"]) == ["good"] and "left out: table `bad`" in said


def test_one_cause_gives_one_message(write, run):
    text = "name,price,cuts.low.ap,cuts.low.damage\n" + "".join(f"w{n},1,1,d6+str\n" for n in range(171))
    said = run(f"import {write('a.csv', text)} --extends skirmish.yaml --dry-run", 1).stderr
    assert said.count("error[") == 1 and "170 more like it" in said


def workbook(*rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save("a.xlsx")
    return "a.xlsx"


def test_a_workbook_with_merged_cells_a_far_format_and_a_broken_sheet(bring_in):
    def change(book):
        book.active.merge_cells("A1:B1")
        book.active.merge_cells("B3:B4")
        book.active["Z1048000"].number_format = "0.00"
        book.create_sheet("Sums").append(["d2", "x"])
        book["Sums"].append(["1-2", "=A1"])

    name = workbook(["Hits"], ["d4", "Place"], [1, "Left_x000D_\nleg"], [2], ["3-4", "Arm"], change=change)
    assert chances(bring_in(name, None, "--as t --pick Hits")[0]) == {"Left\nleg": "1/2", "Arm": "1/2"}


@pytest.mark.parametrize(
    ("cell", "says"), [(datetime.date(2026, 1, 6), "is a date"), ("#REF!", "error"), ("=A1", "no value")]
)
@pytest.mark.parametrize("rows", [[["Name", "Damage"], ["Axe"]], [["d2", "Damage"], ["1-2"]]])
def test_a_cell_that_a_spreadsheet_spoilt(cell, says, rows, run):
    said = run(f"import {workbook(rows[0], [*rows[1], cell])} --dry-run", 1).stderr
    assert says in said and ":2:" in said


def test_a_date_in_csv_is_no_formula(write, run):
    name = write("a.csv", "name,price,cuts.low.ap,cuts.low.damage\npipe,1,1,2026-01-06\n")
    assert "`1-6`" in run(f"import {name} --extends skirmish.yaml --dry-run", 1).stderr


def entries(game, catalog="t"):
    return {name: one["values"] for name, one in game.describe(catalog)["catalogs"][catalog]["entries"].items()}


@pytest.mark.parametrize(
    ("name", "text", "options", "names"),
    [
        ("a.csv", "Axe,melee,1D6+1\nSling,missile,1D4\n", "", ["Axe", "Sling"]),
        ("a.csv", "Axe,sharp\nMace,blunt\n", "--no-header", ["Axe", "Mace"]),
        ("a.csv", ",Item,Cost\n0,Axe,3\n1,Mace,2\n", "", ["Axe", "Mace"]),
        ("a.csv", "Maker,Gun\nNorth,Arc\nNorth,Rail\n", "--header --map name=Gun", ["Arc", "Rail"]),
        ("a.csv", "What,In the shop\nName,Cost\nAxe,3\nMace,2\n", "", ["Axe", "Mace"]),
        ("a.csv", "Level,Name\n1,Axe\n1,Mace\n2,Bow\n", "", ["Axe", "Mace", "Bow"]),
        ("a.csv", "Name,Cost\nAxe,3\nAxe,4\n", "", ["Axe", "Axe_2"]),
        ("a.tsv", 'Name\tDamage\n"Wasp" gun\t1d6\n"Big\t2d6\nPipe 6"\t1d4\n', "", ['"Wasp"_gun', '"Big', 'Pipe_6"']),
    ],
)
def test_a_list_keeps_every_row(name, text, options, names, bring_in):
    assert list(entries(bring_in(name, text, f"--as t {options}")[0])) == names


@pytest.mark.parametrize(
    ("text", "option"),
    [("Axe,sharp\nMace,blunt\n", "--no-header"), ("Maker,Gun,Heat\nN,Arc,1\nN,Rail,2\n", "name='Gun'")],
)
def test_a_list_with_two_readings(text, option, write, run):
    assert option in run(f"import {write('a.csv', text)} --dry-run", 1).stderr


def test_a_numbered_weapon_list_is_no_table(bring_in):
    text = "No,Name,Swing AP,Swing damage\n1,Pipe,3,1D6\n2,Cue,2,1D4\n"
    assert {"Pipe", "Cue"} < entries(bring_in("a.csv", text, "--extends fallout")[0], "weapons").keys()


def test_units_a_total_and_a_fence(bring_in, write, run):
    text = "```csv\nName,Cost,Weight,Swing AP,Swing damage\nPipe,30 $,1½ lb.,3,1D6\n"
    text += "Cue,$9,2 pounds,2,1D4\nTotal,39,3.5\n```\n"
    found = entries(bring_in("a.csv", text, "--extends fallout")[0], "weapons")
    assert [(found[name]["cost"], found[name]["weight"]) for name in ("Pipe", "Cue")] == [(30, Fraction(3, 2)), (9, 2)]
    assert "Total" not in found
    assert (
        "mixes units"
        in run(f"import {write('b.csv', text.replace('$9', '9 gp'))} --extends fallout --dry-run", 1).stderr
    )


def test_a_dry_run_of_what_is_pasted_shows_the_first_rows(run, scratch):
    said = run("import - --dry-run", typed="d4 Find\n1-3 Rope\n4 Gem\n").stdout
    assert "First rows of `pasted`\n  1-3: Rope\n  4: Gem\nNothing was written." in said
    assert [path.name for path in scratch.iterdir()] == ["skirmish.yaml"]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("4d6d1 + 2", "4d6dl1 + 2"),
        ("5d10cs>=6", "count(5d10 >= 6)"),
        ("{1d8,1d6}kh", "highest(pool(1d8, 1d6))"),
        ("{2d6,1d12}kl", "min(2d6, 1d12)"),
        ("3W6", "3d6"),
        ("W20", "d20"),
        ("3T6", "3d6"),
        ("2k6+1", "2d6+1"),
        ("2к10", "2d10"),
        ("T20", "d20"),
        ("2d6xo", "sum(die + (d6 if die == 6 else 0) for die in 2d6)"),
        ("2d6xo>4", "sum(die + (d6 if die > 4 else 0) for die in 2d6)"),
        ("5d10x", "5d10!"),
        ("5d10x>8", "5d10e>8"),
        ("8d6min2", "sum(max(die, 2) for die in 8d6)"),
        ("2d6rr<3", "2d6r<3"),
        ("/roll 1d20+5 # attack", "1d20+5"),
        ("!r 2d6[fire]", "2d6"),
    ],
)
def test_another_rollers_spelling_is_refused_with_ours(theirs, ours):
    with pytest.raises(rulecast.RulesError) as raised:
        rulecast.formula(theirs)
    assert raised.value.problems[0].hint == f"write `{ours}`" and rulecast.formula(ours).odds()
