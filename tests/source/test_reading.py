"""YAML is read by what each field is declared to be, however it was saved."""

from math import inf
from pathlib import Path

import pytest

import rulecast
from helpers import edited, problem_of
from rulecast.source.ranges import read_range, read_ranges


@pytest.mark.parametrize(
    ("key", "spans"),
    [
        *((key, [(3, 4)]) for key in ("3-4", "3 – 4", "3‒4", "3—4", "03 to 04", "3..4", "3, 4")),
        *((key, [(20, inf)]) for key in ("20+", "20 or more", "20 OR HIGHER", ">=20", "≥ 20", ">19")),
        *((key, [(-inf, 2)]) for key in ("2-", "2 or less", "2 or lower", "<=2", "<3")),
        ("07", [(7, 7)]),
        ("-4 - -2", [(-4, -2)]),
        ("-1 to -5", [(-5, -1)]),
        ("−1–+1", [(-1, 1)]),
        ("2-5, 14", [(2, 5), (14, 14)]),
        ("97-00", [(97, 100)]),
        ("00-09", [(0, 9)]),
    ],
)
def test_row_keys(key, spans):
    assert list(read_range(key)) == spans


@pytest.mark.parametrize(
    ("keys", "at", "value"), [(["01-99", "00"], 1, 100), (["00", "01-99"], 0, 0), (["00", "51-99", "01-50"], 0, 100)]
)
def test_a_lone_double_zero(keys, at, value):
    assert read_ranges(keys)[at] == ((value, value),)


def test_what_the_roll_cannot_give_is_no_gap(rules):
    game = rules("tables:\n  t: {roll: d66, columns: {r: text}, rows: {11-36: Low, 41-66: High}}")
    assert game.table("t").resolve(dice=[41]).results == {"r": "High"}
    assert "38" in problem_of(game.table("t", 38).resolve).message


def test_scalars_are_not_guessed_at(rules):
    game = rules("""
        tables:
          t:
            columns: {a: text, b: text, c: text, d: int, e: int, f: text or none, g: text or none}
            rows:
              010: [No, off, 1:30, 010, +2, none, "none"]
    """)
    assert list(game.table("t", 10).resolve().results.values()) == ["No", "off", "1:30", 10, 2, None, "none"]


def test_anchors_and_merge_keys(rules):
    game = rules("sheet: {a: 0, b: 0}\ncharacters:\n  one: &one {a: 1, b: 2}\n  two: {<<: *one, b: 3}")
    assert game.describe("two")["characters"]["two"]["values"] == {"a": 1, "b": 3}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings_and_line_ends(encoding, line_end):
    path = Path(edited("1-3: Leg", "1–3: Fuß"))
    path.write_bytes(path.read_text(encoding="utf-8").replace("\n", line_end).encode(encoding))
    assert rulecast.load(path).table("places", 2).resolve().results["place"] == "Fuß"


def test_a_damaged_file_is_refused_at_the_byte():
    Path("a.yaml").write_bytes("format: 1\nname: Fuß und Hände\n".encode() + b"about: K\x81rper\n")
    problem = problem_of(rulecast.load, "a.yaml")
    assert (problem.code, problem.line, problem.column) == ("encoding", 3, 9)


def test_names_match_in_any_spelling(data):
    done = data("resolve skirmish.yaml STRIKE 'Attacker.Weapon=Blunt-Sword' FROM=High --dice 6,1,1,1")
    assert done["results"] == {"hit": True, "place": "Leg", "damage": 2}


def test_a_new_function_would_not_break_a_name(rules):
    game = rules(
        "constants: {size: 2}\nformulas:\n  max: {takes: {n: int}, is: 'n * size + size([1])'}\n"
        "actions:\n  a: {results: {n: 0}, steps: [set: {n: max(3)}]}"
    )
    assert game.action("a").resolve().results == {"n": 7}


def test_a_character_file(write, data):
    write("me.yaml", "like: ogre\nMight: 2\n")
    assert data("resolve skirmish.yaml strike attacker=me.yaml defender=me.yaml --dice 6,1,1")["changes"][
        "defender.hp"
    ] == [10, 8]


def test_a_slip_in_a_character_file_is_placed(write):
    write("me.yaml", "hp: 3\nmight: 9\n")
    problem = problem_of(rulecast.load("skirmish.yaml").action, "strike", {"attacker": "me.yaml"})
    assert (problem.file, problem.line, problem.code) == ("me.yaml", 2, "out-of-range")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("name", ["ÀÉÎÕÜàéîõü", "★★★ ☠☠☠ ♠♣♥♦", "½cλb剣λ", "ä ☠−ö", "Ã©"])
def test_text_that_is_unlike_prose_is_read_as_it_was_saved(name, encoding):
    Path("a.yaml").write_bytes(f"format: 1\nname: {name}\n".encode(encoding))
    assert rulecast.load("a.yaml").name == name


def test_a_stray_zero_byte_does_not_make_a_file_utf_16():
    Path("a.yaml").write_bytes(b"format: 1\nname: ab\0cd\n")
    assert problem_of(rulecast.load, "a.yaml").line == 2
