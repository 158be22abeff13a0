"""Import, export, `new` and `schema` from Python, with nothing on the disk."""

import json
import os
from pathlib import Path

import pytest

from helpers import problem_of
from rulecast import ImportRequest, editor_schema, export, import_files, new_house_rule
from rulecast.api.loading import load


def test_a_workbook_and_its_game_in_memory():
    texts = {"games/mine.yaml": Path("skirmish.yaml").read_text(encoding="utf-8")}
    texts["foes.xlsx"] = export(load("games/mine.yaml", texts=texts), "characters", "xlsx").content
    found = import_files(ImportRequest(["foes.xlsx"], out="more/foes.yaml", extends="games/mine.yaml", texts=texts))
    assert "extends: ../games/mine.yaml" in found.text and "format: Excel workbook" in found.notes
    assert found.first_rows["characters"]["ogre"] == {"might": "6", "hp": "10"}
    assert list(load(found.path, texts=texts | {str(found.path): found.text}).describe()["characters"]) == [
        "ogre",
        "scout",
    ]
    assert os.listdir() == ["skirmish.yaml"]


def test_an_import_is_written_only_when_asked_and_replaces_nothing_unasked():
    found = import_files(ImportRequest(["loot.csv"], out="loot.yaml", texts={"loot.csv": b"1,Rope\n2,Gem\n"}))
    found.write()
    assert load("loot.yaml").table("loot", 2).resolve().results == {"result": "Gem"}
    assert "already exists" in problem_of(found.write).message


def test_a_new_house_rule_and_its_schema():
    made = new_house_rule("mine.yaml", "fallout")
    assert (made.catalog, made.schema_path, os.listdir()) == ("weapons", Path("mine.schema.json"), ["skirmish.yaml"])
    assert json.loads(made.schema) == json.loads(editor_schema(load("fallout")))
    made.write()
    assert "my_machete" in load("mine.yaml").describe()["catalogs"]["weapons"]["entries"]


@pytest.mark.parametrize(("name", "format"), [("weapons", "foundry"), ("weapons", "pdf"), ("wepons", "csv")])
def test_what_cannot_be_exported(name, format):
    assert problem_of(export, load("fallout"), name, format).hint


def test_schema_has_no_json_flag(run):
    run("schema fallout --json", 2)
