"""What the server lets a request do."""

import socket
from pathlib import Path

import pytest

from rulecast.apps.web.server import create_app, listen
from rulecast.apps.web.workbench import Workbench
from web.driving import Answer

DRAFT = {"text": "format: 1\nextends: fallout\nname: Mine\n", "base": ""}
SAVE = {"act": {"do": "save"}, "drafts": {"fallout": DRAFT}}


def test_it_listens_on_loopback_only():
    server = listen("skirmish.yaml", 0)
    assert (server.socket.family, server.socket.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")
    server.close()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://localhost:8000"},
        {"Origin": "http://elsewhere.example", "Host": "elsewhere.example"},
    ],
)
def test_another_site_cannot_make_it_write(headers):
    client = create_app("fallout").test_client()
    assert client.post("/ask", json=SAVE, headers=headers).status_code in (400, 403)
    assert client.get("/static/../server.py").status_code == 404 and not list(Path().glob("my-*"))
    assert "Saved" in client.post("/ask", json=SAVE, headers={"Origin": "http://localhost"}).text


def test_looking_writes_nothing_and_a_house_rule_takes_a_free_name(write):
    write("my-fallout.yaml", "theirs")
    workbench, before = Workbench("fallout"), sorted(Path().iterdir())
    for view in ("entry", "balance", "editor"):
        Answer(workbench, {"_view": view, "_name": "axe"}, drafts={"fallout": DRAFT})
    assert sorted(Path().iterdir()) == before
    (saved,) = workbench.answers(SAVE | {"address": {"_rules": "my-fallout.yaml"}})
    assert Path("my-fallout.yaml").read_text() == "theirs" and Path("my-fallout-2.yaml").read_text() == DRAFT["text"]
    assert Answer(workbench).whole["title"] == "Mine"
    (undone,) = workbench.answers({"address": saved["address"], "act": {"do": "undo", **saved["undo"]}})
    assert sorted(Path().iterdir()) == before and undone["address"] == {"_rules": "fallout"}


def test_apply_neither_breaks_the_file_nor_goes_over_a_newer_one():
    workbench, before = Workbench("skirmish.yaml"), Path("skirmish.yaml").read_text()
    seen = Answer(workbench).whole["file"]["base"]

    def applied(value, seen):
        changes = f'[[["catalogs", "weapons", "entries", "staff", "price"], "{value}"]]'
        return next(
            workbench.answers(
                {"address": {"_view": "balance"}, "act": {"do": "change", "changes": changes}, "seen": seen}
            )
        )

    assert applied("cheap", seen)["failed"] and applied("3", "an older one")["failed"]
    assert Path("skirmish.yaml").read_text() == before
    assert "failed" not in applied("3", seen)
    assert Path("skirmish.yaml").read_text() == before.replace("price: 2\n", "price: 3\n")
