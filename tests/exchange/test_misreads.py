"""Files that invite a wrong reading. Each expected row and chance is worked out by hand from the file beside it."""

import pytest


def chances(game, table="a"):
    return {value: str(chance) for value, chance in game.table(table).odds()["result"].items()}


def at(game, *rolls, table="a"):
    return [game.table(table, roll=roll).resolve().results["result"] for roll in rolls]


@pytest.mark.parametrize("last", ["3−6", "3,4,5,6", "3 to 6", "3..6"])
def test_a_line_of_text_starts_with_any_range_that_a_cell_may_hold(last, read):
    assert chances(read("a.txt", f"1 Rope\n2 Lamp\n{last} Gem\n")[0]) == {"Rope": "1/6", "Lamp": "1/6", "Gem": "2/3"}


@pytest.mark.parametrize(
    ("first", "last"),
    [("≤2", "≥5"), ("2-", "5 and up"), ("Up to 2", "over 4"), ("less than 3", "5 or 6"), ("1, 2", "5+")],
)
@pytest.mark.parametrize("gap", [" ", "\t"])
def test_the_ends_of_a_table_in_signs_or_words(first, last, gap, read):
    text = f"d6|Find\n{first}|Rope\n3|Lamp\n4|Key\n{last}|Gem\n".replace("|", gap)
    assert chances(read("a.txt", text)[0]) == {"Rope": "1/3", "Lamp": "1/6", "Key": "1/6", "Gem": "1/3"}


def test_lines_that_start_below_nought(read):
    assert at(read("a.txt", "-1 Rout\n0 Waver\n1 Hold\n")[0], -1, 0, 1) == ["Rout", "Waver", "Hold"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1- Rope\n2- Lamp\n", ["Rope", "Lamp"]),
        ("1 Rest for\nover 1 day\n2 Mail,\n+3 AC\n", ["Rest for over 1 day", "Mail, +3 AC"]),
        ("1 + 2 torches\n2 2 lamps\n", ["+ 2 torches", "2 lamps"]),
        ("1 Rope, worth\n1,000 Crowns\n2 Lamp\n", ["Rope, worth 1,000 Crowns", "Lamp"]),
        ("1 Rats, 3 in all\n2 Bats, 4 in all\n", ["Rats, 3 in all", "Bats, 4 in all"]),
    ],
)
def test_numbers_in_a_result_are_not_its_roll(text, rows, read):
    assert chances(read("a.txt", text)[0]) == dict.fromkeys(rows, "1/2")


def test_the_title_of_the_next_table_is_no_wrapped_line(read):
    game, _ = read("a.txt", "Foes\n1 Rat\n2 Bat\nFinds\n1 Rope\n2 Key\n")
    assert (at(game, 2, table="foes"), at(game, 2, table="finds")) == (["Bat"], ["Key"])


def test_a_last_row_that_is_cut_at_a_number(read):
    game, _ = read("a.txt", "d3 Find\n1 Rope\n2 Lamp\n3 A purse with\n4 coins in it\n")
    assert chances(game) == dict.fromkeys(["Rope", "Lamp", "A purse with 4 coins in it"], "1/3")


def test_a_last_line_that_is_a_row_or_the_rest_of_one(refusal):
    assert "could be a row, or the rest" in refusal("a.txt", "1 Rope\n2 Lamp\n3 A purse with\n4 coins in it\n")


@pytest.mark.parametrize(
    "text",
    [
        "1. *Rope*\n2. Lamp\n3-6. Gem\n",
        "1. Rope\n2. Lamp\n\n3-6. Gem\n\nThat is all.\n",
        "# B\n1. Rat\n2. Bat\n\n# A\nd6 Find\n1 Rope\n2 Lamp\n3-6 Gem\n",
        "# B\n| d2 | Foe |\n|-|-|\n| 1-2 | Rat |\n\n# A\nRoll a d6:\n\n- **1**: Rope\n- **2**: Lamp\n- **3-6**: Gem\n",
    ],
)
def test_ranges_in_a_markdown_list(text, read):
    assert chances(read("a.md", text)[0]) == {"Rope": "1/6", "Lamp": "1/6", "Gem": "2/3"}


def test_a_list_under_a_die_is_not_dropped_unsaid(read):
    said = read("a.md", "| d2 | Foe |\n|-|-|\n| 1-2 | Rat |\n\n# Finds (d2)\n- Rope\n- Lamp\n")[1]
    assert "left out, as its items have no rolls: the list on line 6" in said


def test_inner_numbers_and_struck_words_stay_apart(read):
    game, _ = read("a.md", "1. Tools:\n   1. saw\n   2. awl\n2. <s>5</s>6 gp\n")
    assert at(game, 1, 2) == ["Tools: 1. saw 2. awl", "~~5~~6 gp"]


def test_prose_after_a_list_is_not_its_next_row(read):
    assert chances(read("a.md", "1. Rope\n2. Lamp\n\n3 Guards watch.\n")[0]) == {"Rope": "1/2", "Lamp": "1/2"}


@pytest.mark.parametrize("top", ["Roll,Find\nFumble", "Score,Find\nNat 1"])
def test_a_first_row_with_a_spoilt_key_is_no_header(top, refusal):
    assert "a.csv:2:1: error[bad-range]" in refusal("a.csv", f"{top},Rope\n2-7,Lamp\n8-12,Gem\n")


def test_a_first_row_with_no_result_is_a_row(read):
    assert chances(read("a.csv", "Roll,Find\n0,\n1-3,Gem\n")[0]) == {None: "1/4", "Gem": "3/4"}


@pytest.mark.parametrize("rows", ["6-9,Lamp\n0,Gem", "6-8,Lamp\n9-0,Gem"])
def test_a_nought_after_nine_is_ten(rows, read):
    game, _ = read("a.csv", f"d10,Find\n1-5,Rope\n{rows}\n")
    assert [game.table("a").resolve(dice=[face]).results["result"] for face in (1, 10)] == ["Rope", "Gem"]


@pytest.mark.parametrize(
    ("name", "above", "rope"),
    [
        ("a.md", "Roll d4+d8 each night.\n\n| Roll | Find |\n|-|-|", "3/32"),
        ("a.md", "# Nights (d4+d8)\n## A\n| Roll | Find |\n|-|-|", "3/32"),
        ("a.csv", "#|Find (d4+d8)", "3/32"),
        ("a.md", "Roll 1d3 times.\n\n| Roll | Find |\n|-|-|", "1/12"),
        ("a.md", "## Days (d4+d8)\n## A\n| Roll | Find |\n|-|-|", "1/12"),
        ("a.csv", "2D|Find", "1/12"),
    ],
)
def test_a_die_that_is_named_nearby_counts_if_it_fits(name, above, rope, read):
    assert chances(read(name, f"{above}\n2-3|Rope\n4-12|Gem\n")[0])["Rope"] == rope


def test_a_heading_of_dice_is_taken_whole(read, refusal):
    rows = ",Find\n1-3,Rope\n4-6,Gem\n"
    assert chances(read("a.csv", f"d6ro1{rows}")[0])["Rope"] == "5/12"  # 2/6, or 1/6 and then 1/2
    assert "--roll" in refusal("a.csv", f"d6min2{rows}")
    assert "only the die is taken" in read("a.csv", f"d6 with advantage{rows}")[1]


@pytest.mark.parametrize(("top", "names"), [("#,Foe,#,Find\n", ["foe", "find"]), ("", ["a", "a_2"])])
def test_neighbours_that_no_die_heads(top, names, read):
    game, _ = read("a.csv", f"{top}1,Rat,1,Rope\n2,Bat,2,Lamp\n,,3,Gem\n")
    assert [chances(game, name) for name in names] == [
        {"Rat": "1/2", "Bat": "1/2"},
        {"Rope": "1/3", "Lamp": "1/3", "Gem": "1/3"},
    ]


def test_two_columns_of_rolls_after_the_results(read, refusal):
    text = "Foe,Wood,Hill\nRat,1-3,1\nBat,4-6,2-6\n"
    assert "--rolls Wood or --rolls Hill" in refusal("a.csv", text)
    game, said = read("a.csv", text, "--rolls Hill")
    assert chances(game)["Rat"] == "1/6" and "rolls: column Hill" in said


def test_a_flat_damage_below_dice_does_not_make_a_table(read):
    assert "3 entries" in read("a.csv", "Name,Damage\nAxe,1d6\nPike,1d8\nDart,1\n")[1]


def test_a_table_is_named_by_what_is_above_its_header(read):
    assert list(read("a.csv", "d2,Find\nCommon\n1,Rope\n2,Gem\n")[0].describe()["tables"]) == ["a"]
    text = "# Loot\n| d2 | Result |\n|-|-|\n| 1-2 | x |\n\n| d2 | Size | Worth |\n|-|-|-|\n| 1-2 | y | z |\n"
    assert list(read("a.md", text)[0].describe()["tables"]) == ["loot", "loot_2"]


@pytest.mark.parametrize(("cell", "dice"), [("1-6", "1d6"), ("2–8", "2d4"), ("2 - 7", "1d6+1")])
def test_a_range_of_damage_is_not_subtracted(cell, dice, refusal):
    assert f"`{dice}`" in refusal("a.csv", f"Name,Swing AP,Swing damage\nPipe,3,{cell}\n", "--extends fallout")


def test_dice_with_a_count_or_sides_of_nought_get_a_warning(read):
    said = read("a.csv", "Name,Dice count,Dice sides\nPin,0,1\nAxe,2,6\nRock,3,0\nSack,0,0\n")[1]
    assert "no flat amount: `Pin`, `Rock`\n" in said


def test_the_header_of_a_second_list_is_no_entry(read, refusal):
    assert "a.csv:4:1" in refusal("a.csv", "Name,Cost,Reach\nAxe,3,1\n\nArmour,Soak,Bulk\nMail,4,20\n")
    assert "3 entries" in read("a.csv", "Name,Cost,Reach\nAxe,3,1\nRock,free,varies\nPike,4,2\n")[1]


@pytest.mark.parametrize("never", ["-", "—", ""])
def test_a_column_of_rolls_for_each_terrain(never, read, refusal):
    text = f"Foe,Wood,Fen,Hill\nRat,1-3,1-4,{never}\nBat,4-5,5-7,1-9\nImp,6,{never},{never}\nOwl,{never},8,10\n"
    assert "--rolls Wood or --rolls Fen or --rolls Hill" in refusal("a.csv", text)
    assert chances(read("a.csv", text, "--rolls Hill")[0]) == {"Bat": "9/10", "Owl": "1/10"}
    assert chances(read("a.csv", text, "--rolls Wood")[0]) == {"Rat": "1/2", "Bat": "1/3", "Imp": "1/6"}


@pytest.mark.parametrize(("die", "rope"), [("d6", "1/2"), ("d8", "1/4"), ("d10", "1/10")])
def test_a_column_of_rolls_for_each_die(die, rope, read):
    game, said = read("a.csv", "d6,d8,d10,Find\n1-3,1-2,1,Rope\n4-6,3-8,2-10,Gem\n", f"--rolls {die}")
    assert chances(game)["Rope"] == rope and "other rolls for the same rows" in said


def test_a_dash_is_a_row_that_never_comes_up(read):
    game, said = read("a.csv", "Foes,Find\n-,Crown\n1,Rope\n—,Ring\n2,Gem\n")
    assert chances(game) == {"Rope": "1/2", "Gem": "1/2"} and "no roll here: line 4" in said


def test_a_first_row_with_a_word_for_its_roll_is_no_header(read, refusal):
    text = "Fumble,Drop it\n2-19,Miss\n20,Hit\n"
    assert "write `1` for its roll; if not, give --header" in refusal("a.csv", text)
    assert "Fumble" in refusal("a.csv", text, "--no-header")
    assert chances(read("a.csv", text, "--header")[0]) == {"Miss": "99/100", "Hit": "1/100"}


@pytest.mark.parametrize(("opens", "closes"), [("<!--", "-->"), ("%%", "%%")])
def test_a_table_in_a_comment_is_not_on_the_page(opens, closes, read):
    table = "| d2 | Find |\n|-|-|\n| 1 | {} |\n| 2 | Gem |\n".format
    game, said = read("a.md", f"{opens}\n{table('Old')}{closes}\n\n{table('Rope')}")
    assert chances(game) == {"Rope": "1/2", "Gem": "1/2"} and "comments left out: 1" in said


@pytest.mark.parametrize("mark", ["*", "†"])
def test_a_footnote_is_not_the_rest_of_the_last_row(mark, read):
    game, said = read("a.txt", f"1 Oil{mark}\n2 Gem\n{mark} It is stale,\nand smokes.\n")
    assert at(game, 2) == ["Gem"] and "footnote: line 3" in said


@pytest.mark.parametrize("options", ["", "--extends fallout"])
def test_a_list_that_has_lost_its_names(options, refusal):
    assert "add a column headed `Name`" in refusal(
        "a.csv", "Cost,Swing AP,Swing damage\n4,3,1D6+ST\n9,2,1D4\n", options
    )


def entries(game, catalog="a"):
    return {name: one["values"] for name, one in game.describe(catalog)["catalogs"][catalog]["entries"].items()}


@pytest.mark.parametrize(
    "ranges", [["10/30", "6/18", "4/12"], ["5/10/20", "20/40/80", "3/6/12"], ["5/10/20", "-", "30"]]
)
@pytest.mark.parametrize("top", ["Name,Range,Harm\n", "Weapon,Reach,Harm\n", ""])
def test_how_far_a_weapon_reaches_is_neither_a_chance_nor_a_roll(top, ranges, read):
    rows = "".join(f"{name},{far},1d6\n" for name, far in zip(["Bow", "Sling", "Dart"], ranges, strict=True))
    assert [next(iter(values.values())) for values in entries(read("a.csv", top + rows)[0]).values()] == ranges


@pytest.mark.parametrize("cells", [("50%", "30%", "20%"), ("1/2", "1/4", "1/4")])
def test_figures_that_happen_to_add_up_are_asked_about(cells, refusal):
    text = "Weapon,Crit,Harm\nBow,{},1d6\nAxe,{},1d8\nDart,{},1d4\n".format(*cells)
    assert "--weights Crit or --catalog NAME" in refusal("a.csv", text)


def test_challenges_are_no_chances(read, refusal):
    game, _ = read("a.csv", "CR,Name,AC\n1/4,Rat,12\n1/8,Bat,13\n1/2,Orc,13\n")
    assert [str(one["cr"]) for one in entries(game).values()] == ["1/4", "1/8", "1/2"]
    assert "--weights CR or --catalog NAME" in refusal("a.csv", "Monster,CR\nRat,1/4\nBat,1/4\nOrc,1/2\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "ID,Title,Cost\n1,Axe,7\n2,Bow,3\n"), ("a.json", '[{"no":1,"title":"Axe"},{"no":2,"title":"Bow"}]')],
)
def test_ids_are_no_rolls(name, text, read):
    assert list(entries(read(name, text)[0])) == ["Axe", "Bow"]


@pytest.mark.parametrize("cost", ["2M", "2 thousand", "2k"])
def test_a_multiplier_is_no_unit(cost, refusal):
    text = f"Name,Cost,Swing AP,Swing damage\nPipe,200,3,1D6\nCue,{cost},2,1D4\n"
    assert f"not `{cost}`" in refusal("a.csv", text, "--extends fallout")


def test_names_are_not_taken_from_a_column_that_repeats_more_than_another(refusal):
    text = "Maker,Gear,Heat\nGuild,Rod,1\nGuild,Pike,0\nGuild,Sling,0\nCrown,Pike,2\nCrown,Rod,3\n"
    assert "--map name='Gear'" in refusal("a.csv", text)


def test_a_list_and_the_table_beside_it_stay_apart(read):
    text = "Name,Tons,,roll,hits\nSpark,1,,1-2,1\nTar,2,,3-6,2\nAsh,5,,,\n"
    game, said = read("a.csv", text)
    assert chances(game) == {1: "1/3", 2: "2/3"} and "not keyed by rolls: `Name`" in said
    assert entries(read("a.csv", text, "--catalog a")[0]) == {
        "Spark": {"tons": 1},
        "Tar": {"tons": 2},
        "Ash": {"tons": 5},
    }


@pytest.mark.parametrize(
    "text",
    [
        "Name,Tons,,Name,Soak\nSpark,1,,Mail,4\nTar,2,,Hide,1\n",
        "Name,Tons,,Armour,Soak\nSpark,1,,Mail,4\nTar,2,,Hide,1\nAsh,3\nSalt,4\n",
    ],
)
def test_two_lists_side_by_side_are_not_fused(text, read, refusal):
    assert "2 tables" in refusal("a.csv", text)
    assert entries(read("a.csv", text, "--pick 2")[0]) == {"Mail": {"soak": 4}, "Hide": {"soak": 1}}


def test_a_blank_column_inside_one_list_parts_nothing(read):
    game, _ = read("a.csv", "Name,Tons,,Heat,Note\nSpark,1,,2,old\nTar,2,,3,\n")
    assert entries(game)["Spark"] == {"tons": 1, "heat": 2, "note": "old"}


@pytest.mark.parametrize(("name", "gap"), [("a.tsv", "\t"), ("a.txt", "\t"), ("a.csv", ",")])
def test_names_that_start_with_digits_are_no_rolls(name, gap, read):
    text = "Pistol|P|1d6\n1 Hand maul|M|2d6\n1 Hand hook|M|1d6\n2 Hand maul|M|3d6\n2 Hand hook|M|2d6\n"
    assert list(entries(read(name, text.replace("|", gap))[0]))[:3] == ["Pistol", "1_Hand_maul", "1_Hand_hook"]


def test_advice_names_a_column_that_could_fill_the_field(refusal):
    said = refusal("a.csv", "name,costGp,damageDice,damageType\nSpade,1,1d6,slashing\n", "--extends srd5")
    assert "--map cost=costGp" in said and "=damageDice" not in said


@pytest.mark.parametrize("top", ["Name,Cost", "d12,Find"])
def test_every_spoilt_cell_is_found_in_one_run(top, refusal):
    rows = "".join(f"{'Axe ' * (top[0] == 'N')}{at},#REF!\n" for at in range(1, 13))
    said = refusal("a.csv", f"{top}\n{rows}", "--catalog a" * (top[0] == "N"))
    assert "a.csv:2:" in said and "11 more like it, on line 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13\n" in said


def test_all_that_is_left_out_of_markdown_is_stated(read):
    text = "---\na: b\n---\n# A\n\nRoll twice at night.\n\n| d2 | Foe |\n|-|-|\n| 1-2 | Rat |\n\n"
    text += "- Rope\n- Lamp\n\n> Quoted\n\n| Only |\n|-|\n| One |\n\n    code\n"
    said = read("a.md", text)[1]
    assert "front matter" in said and "text that starts on line 6, 12, 15, 21\n" in said and "only one column" in said
