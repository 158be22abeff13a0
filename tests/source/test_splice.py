"""Changing one value of a file in place."""

import re
from itertools import permutations
from pathlib import Path

import pytest
import yaml

import rulecast
from helpers import BUNDLED, ROOT, problem_of
from rulecast.api.saving import working_file
from rulecast.base.problems import Source
from rulecast.source.splice import path_at, spliced

TEXT = """\
# Mine
format: 1

weapons:   # all of them
    Big Club:
        ap:   3   # playtested
        damage: >-
          1d6
          + ST
        kinds:
          - blunt   # mostly
          - wood
        # more to come
    dagger: {ap: 1, cost: {value: 5, assumed: a guess}}  # quick

# The end
other: ✓ 𝄞
"""


@pytest.mark.parametrize(
    ("path", "value", "old", "new"),
    [
        ("weapons.big_club.ap", "4", "ap:   3   #", "ap:   4   #"),
        ("weapons.big_club.damage", "2d6", ">-\n          1d6\n          + ST\n", "2d6\n"),
        ("weapons.dagger.ap", "max(1, 2)", "{ap: 1,", '{ap: "max(1, 2)",'),
        ("weapons.dagger.cost", "7", "value: 5", "value: 7"),
        ("weapons.dagger.ap.value", "2", "{ap: 1,", "{ap: 2,"),
        ("weapons.dagger.about", "a: b # c", "guess}}", 'guess}, about: "a: b # c"}'),
        ("weapons.dagger.ap", None, "ap: 1, ", ""),
        ("weapons.dagger.cost", None, ", cost: {value: 5, assumed: a guess}", ""),
        ("weapons.big_club.ap", None, "ap:   3   # playtested", "# playtested"),
        ("weapons.big_club.cost", "2", "wood\n", "wood\n        cost: 2\n"),
        ("weapons.axe", {"ap": "2"}, "# quick\n", "# quick\n    axe:\n      ap: 2\n"),
        ("other", "x", "✓ 𝄞", "x"),
        ("characters.bo", {}, "𝄞\n", "𝄞\n\ncharacters:\n  bo: {}\n"),
        (
            "weapons.big_club.kinds",
            ["iron"],
            "kinds:\n          - blunt   # mostly\n          - wood",
            "# mostly\n        kinds: [iron]",
        ),
    ],
)
def test_nothing_else_moves(path, value, old, new):
    assert old in TEXT
    assert spliced(Source("x", TEXT), tuple(path.split(".")), value) == TEXT.replace(old, new)


def test_what_an_anchor_shares_is_changed_alone_or_not_at_all():
    source = Source("x", "a: &same {ap: 1, cost: 2}\nb: *same\nc: {<<: *same}\n")
    for name in "bc":
        changed = yaml.safe_load(spliced(source, (name, "ap"), "5"))
        assert [one["ap"] for one in changed.values()] == [1, 5 if name == "b" else 1, 5 if name == "c" else 1]
    assert "anchor" in problem_of(spliced, source, ("a", "ap"), "5").message


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_file_takes_a_new_character_and_keeps_its_lines(name):
    text = (ROOT / "rulesets" / f"{name}.yaml").read_text(encoding="utf-8")
    lines = iter(spliced(Source(name, text), ("characters", "new one"), {"about": "New."}).splitlines())
    assert all(line in lines for line in text.splitlines())


def test_a_place_is_traced_to_its_keys():
    assert path_at(Source("x", TEXT), 14, 18) == ("weapons", "dagger", "ap")


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_a_save_keeps_the_encoding_and_the_line_ends(encoding, end):
    text = "format: 1\nextends: fallout  # à la café, très épicé\nconstants: {aiming_ap: 2}\n"
    Path("mine.yaml").write_bytes(text.replace("\n", end).encode(encoding))
    file = working_file("mine.yaml")
    file.save(file.changed(file.text, [(("constants", "aiming_ap", "value"), "3")]), file.base)
    assert Path("mine.yaml").read_bytes() == text.replace("2", "3").replace("\n", end).encode(encoding)
    assert "changed elsewhere" in problem_of(file.save, "format: 1\n", file.base).message


def test_what_is_inherited_is_taken_out_with_remove():
    file = working_file("fallout")
    file.save(file.changed(file.text, [(("catalogs", "weapons", "entries", "club", "attacks", "swing"), None)]), "")
    club = rulecast.load("my-fallout.yaml").action("attack", {"attacker.weapon": "club"})
    assert "cannot swing" in problem_of(club.resolve).message


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (["b", {"c": "1", "n": "2"}], "  # one\n  - b  # two\n  - {c: 1, n: 2}  # three\n"),
        (["z", "a", "y", "b"], "  - z\n  - a  # one\n  - y\n  - b  # two\n  # three\n"),
        (["a", {"c": "1", "n": "0"}, "z"], "  - a  # one\n  # two\n  - {c: 1, n: 0}  # three\n  - z\n"),
    ],
)
def test_an_item_that_stays_in_a_list_keeps_its_line_and_its_comment(value, written):
    text = "k:\n  - a  # one\n  - b  # two\n  - {c: 1, n: 2}  # three\n"
    assert spliced(Source("x", text), ("k",), value) == f"k:\n{written}"


@pytest.mark.parametrize(
    "text",
    [
        "k: [a, {c: 1, n: 2}, b]  # one\n",
        "k: [\n  a,  # one\n  {c: 1, n: 2},  # two\n  b  # three\n  ]\n",
        "k:\n- a  # one\n\n# two\n-   c: 1  # three\n    n: 2\n- b  # four\n",
    ],
)
def test_any_change_to_a_list_reads_back_and_loses_no_comment(text):
    items = ["a", "b", "z", {"c": "1", "n": "3"}, {"c": "1"}]
    for value in (list(some) for size in range(4) for some in permutations(items, size)):
        changed = spliced(Source("x", text + "end: x\n"), ("k",), value)
        assert yaml.load(changed, yaml.BaseLoader) == {"k": value, "end": "x"}
        assert re.findall("#.*", changed) == re.findall("#.*", text)
