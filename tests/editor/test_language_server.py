"""The real server, over the protocol."""

import re
import subprocess
from pathlib import Path
from random import Random

import pytest

from helpers import ROOT
from lsp_client import CURSOR, Client, covered
from rulecast.api.editing import Document

HEAD = "format: 1\nextends: fallout\n"
WEAPONS = HEAD + "catalogs:\n  weapons:\n    entries:\n"
SPEAR = WEAPONS + "      spear:\n        attacks:\n          thrust:\n            ap: 3\n            damage: "
EXAMPLE = HEAD + "examples:\n  - play:\n      - do: attack\n        "
BOUND = HEAD + "balance:\n  fair:\n    "
STEPS = HEAD + "actions:\n  attack:\n    before:\n      harm:\n"


@pytest.fixture(scope="module")
def client():
    with Client(capabilities={"textDocument": {"completion": {"completionItem": {"snippetSupport": True}}}}) as started:
        yield started


@pytest.mark.parametrize(
    "formula",
    [
        "2d6 + STR",
        "'2d6 + STR'",
        '"(1 if \\"\\u00e9🎲\\" == \\"é\\" else 0) + STR"',
        ">-\n              2d6 +\n              AG + STR",
        "(1 if '🎲' == 'é' else 0) + STR",
        "'(1 if ''a'' == ''b'' else 0) + STR'",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_slip_is_marked_exactly_and_mended(client, formula, ending):
    text = f"{SPEAR}{formula}\n"
    where = client.type(text.replace("\n", ending))
    (problem,) = client.problems()
    assert (covered(text, problem["range"]), problem["code"]) == ("STR", "unknown-name")
    context = {"diagnostics": [problem]}
    (fix,) = client.ask(
        "textDocument/codeAction", textDocument=where["textDocument"], range=problem["range"], context=context
    )
    assert list(fix["edit"]["changes"].values()) == [[{"range": problem["range"], "newText": "ST"}]]


@pytest.mark.parametrize(
    ("text", "slip", "meant"),
    [
        (HEAD + "sheet: {spare: list of wepons or none}", "wepons", "weapons"),
        (WEAPONS + "      club: {size: 'medum'}", "medum", "medium"),
        (STEPS.replace("harm", "hram") + "        - say: Ouch", "hram", "harm"),
        (HEAD + "catalog: {}", "catalog", "catalogs"),
    ],
)
def test_quick_fixes(client, text, slip, meant):
    document = client.type(text)["textDocument"]
    (problem,) = client.problems()
    (fix,) = client.ask(
        "textDocument/codeAction", textDocument=document, range=problem["range"], context={"diagnostics": []}
    )
    ((edit,),) = fix["edit"]["changes"].values()
    assert (covered(text, edit["range"]), edit["newText"]) == (slip, meant)


def test_an_unsaved_base_bears_on_the_files_that_extend_it(client):
    base = Path("skirmish.yaml").read_text(encoding="utf-8")
    client.type(base, "skirmish.yaml")
    client.type("format: 1\nextends: skirmish.yaml\ncharacters: {giant: {might: 6}}\n")
    assert client.problems() == []
    client.type(base.replace("might", "brawn"), "skirmish.yaml")
    assert "`might` is not on the sheet" in client.problems(until=bool)[0]["message"]
    client.tell("textDocument/didClose", textDocument={"uri": Path("skirmish.yaml").resolve().as_uri()})
    assert client.problems(until=lambda found: not found) == []


def test_a_fault_in_a_closed_base_shows_at_extends(client, write):
    write("base.yaml", "format: 1\nsheet: {hp: wrong}\n")
    client.type(text := "format: 1\nextends: base.yaml\n")
    (problem,) = client.problems()
    assert covered(text, problem["range"]) == "extends: base.yaml" and "base.yaml, line 2" in problem["message"]


def test_examples_and_bounds_wait_for_a_save(client):
    client.type(HEAD)
    text = HEAD + "balance: {cheap: {do: attack, keep: {ap: at most 1}}}\n"
    where = client.type(text + "examples: [{play: [{do: attack, dice: [99], expect: {ap: 7}}]}]\n")
    assert client.problems() == []
    client.tell("textDocument/didSave", textDocument=where["textDocument"])
    assert {one["code"] for one in client.problems(until=bool)} == {"unbalanced", "example-failed"}


def test_other_yaml_is_left_alone(client):
    assert client.offers("services:\n  extends: base\nactions:\n  ‸", "compose.yaml") == {}
    assert client.at("hover", "act‸ions: 1", "compose.yaml") is None
    assert not [one for one in client.published if one["uri"].endswith("compose.yaml")]


@pytest.mark.parametrize(
    ("text", "offered", "not_offered"),
    [
        (HEAD + "‸", "catalogs actions", "extends"),
        (HEAD + "cat‸\nname: Mine\n", "catalogs", "name"),
        ("format: 1\nextends: ‸", "fallout vampire", ""),
        (WEAPONS + "      spear:\n        ‸", "attacks min_strength like", "ST"),
        (WEAPONS + "      spear:\n        cost: 3\n        si‸\n        weight: 2\n", "size", "cost weight"),
        (WEAPONS + "      spear:\n        si‸\n        weight: 2\n", "size", "weight"),
        (WEAPONS + "      spear: {cost: 3, ‸}", "size", ""),
        (WEAPONS + "      spear: {cost: 3, size: ‸", "tiny huge none", "cost"),
        (WEAPONS + "      spear:\n        like: ‸", "machete club", ""),
        (WEAPONS + "      spear:\n        attacks:\n          ‸", "swing thrust", ""),
        (SPEAR + "‸", "ST AG ease_per_ap max", "attacker"),
        (SPEAR + "2d6 + max(S‸", "ST", ""),
        (SPEAR + "2d6 + weapon.‸", "min_strength attacks", "ST max"),
        (SPEAR + "weapon.attacks[swing].‸", "ap damage", "cost"),
        (SPEAR + "1 if firearm == ‸", "handgun rifle", "swing"),
        (SPEAR + "weapons.‸", "club machete", ""),
        (SPEAR + "sum(w.‸ for w in weapons)", "weight", ""),
        (HEAD + "sheet:\n  luck: {type: ‸}", "int weapons mode", ""),
        (HEAD + "actions:\n  attack:\n    after:\n      ‸", "harm parry end", ""),
        (STEPS + "        - ‸", "let set if do", ""),
        (STEPS + "        - if: hit\n          ‸", "then else", "let"),
        (STEPS + "        - if: ‸", "roll target attacker damage", "held ST"),
        (STEPS + "        - set:\n            defender.‸", "hp", ""),
        (STEPS + "        - set:\n            damage: damage + attacker.‸\n", "ST weapon", ""),
        (STEPS + "        - do: ‸", "new_turn", ""),
        (STEPS + "        - do: new_turn\n          with:\n            ‸", "attacker", ""),
        (STEPS + '        - say: "Ouch, {defender.‸', "hp", ""),
        (STEPS + "        - say: Ouch ‸", "", "attacker"),
        (HEAD + "examples:\n  - play:\n      - do: ‸", "attack", ""),
        (EXAMPLE + "with: {‸}", "attacker aim", "damage max"),
        (EXAMPLE + "with:\n          ‸", "attacker aim", "damage max"),
        (EXAMPLE + "with: {attacker: ‸}", "raider guard", "aim"),
        (EXAMPLE + "with: {attacker.‸", "ST weapon", "aim"),
        (EXAMPLE + "with: {attacker.weapon: ‸}", "machete", "raider"),
        (EXAMPLE + "expect:\n          ‸", "hit damage defender", "roll"),
        (EXAMPLE + "expect:\n          defender.‸", "hp", "hit"),
        (EXAMPLE + "expect: {hit: ‸}", "true false", ""),
        (EXAMPLE + "chance: {damage > ‸: 1/2}", "ap max", ""),
        (BOUND + "do: ‸", "attack", ""),
        (BOUND + "do: attack\n    keep: {damage/‸", "ap", ""),
        (BOUND + "do: attack\n    vary: [mode, attacker.‸]", "weapon", "max"),
        (BOUND + "do: attack\n    given: ‸", "hit", ""),
        (BOUND + "fight: [raider, ‸]", "guard", ""),
        (HEAD + "broken: [ {{ 'x\nsheet:\n  luck: {type: ‸}", "int", ""),
    ],
)
def test_completion(client, text, offered, not_offered):
    found = client.offers(text).keys()
    assert set(offered.split()) <= found and not set(not_offered.split()) & found


@pytest.mark.parametrize("above", [HEAD, WEAPONS + "      "])
def test_the_snippet_makes_a_sound_weapon(client, above):
    snippet = client.offers(above + CURSOR)["new entry in weapons"]["textEdit"]["newText"]
    filled = re.sub(r"\$\{\d+(?::([^}]*)|\|([^,|]*)[^}]*)\}", lambda stop: stop[1] or stop[2] or "", snippet)
    assert "damage: " in filled and filled != snippet
    client.type(above + filled.replace("\n", "\n" + above.rpartition("\n")[2]))
    assert client.problems() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            SPEAR + "2d6 + S‸T",
            ["**ST**: int", "Strength", "**7 to 17**, mean **12** for a default character", "12  16.7% █"],
        ),
        (SPEAR + "‸d4 + ST / 2", ["**3 to 6**"]),
        (SPEAR + "‸hp", ["Assumed: the text gives no hit points"]),
        (STEPS + "        - if: ‸d10 > 7 and roll > 3\n          then: []", ["**30.0%**"]),
        (STEPS + "        - if: ro‸ll > 3\n          then: []", ["**roll**: pool"]),
        (WEAPONS + "      club:\n        co‸st: 3", ["In NCR dollars"]),
        (STEPS.replace("harm", "ha‸rm") + "        - say: Ouch", ["loses that many hit points"]),
        ("format: 1\ntables:\n  t: {roll: 2d6, columns: {a: 0}, rows: {2-‸6: 1, 7+: 2}}", ["**41.7%**"]),
    ],
)
def test_hover(client, text, words):
    shown = client.at("hover", text)["contents"]["value"]
    assert [one for one in words if one not in shown] == []


def test_costly_odds_are_left_out(client):
    assert client.at("hover", SPEAR + "‸9000d6kh4000") is None


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SPEAR + "2d6 + S‸T", "  ST: {"),
        (SPEAR + "weak‸ness(self)", "  weakness:"),
        (SPEAR + "1 if favours == thr‸ust else 0", "  mode: [swing"),
        (WEAPONS + "      spear: {like: mach‸ete}", "      machete:"),
        (WEAPONS + "      cl‸ub: {cost: 1}", "      club:"),
        (WEAPONS + "      spear: {like: club, wei‸ght: 1}", "      weight: {type"),
        (STEPS.replace("harm", "ha‸rm") + "        - say: Ouch", "        if: aim == none or aim.hurts"),
        (STEPS + "        - say: '{ro‸ll}'", "          roll: d100"),
        ("format: 1\nextends: fall‸out", "format: 1"),
    ],
)
def test_definitions_lead_into_the_bundled_game(client, text, line):
    found, game = client.at("definition", text), ROOT / "rulesets" / "fallout.yaml"
    assert found["uri"] == game.as_uri()
    assert game.read_text(encoding="utf-8").split("\n")[found["range"]["start"]["line"]].startswith(line)


def test_outline(client):
    def names(symbols):
        return {one["name"]: names(one["children"]) for one in symbols}

    document = client.type(Path("skirmish.yaml").read_text(encoding="utf-8"))["textDocument"]
    found = names(client.ask("textDocument/documentSymbol", textDocument=document))
    assert list(found["actions"]["strike"]) == ["pay", "to_hit", "damage", "harm"]
    assert "short sword" in found["catalogs"]["weapons"] and "might" in found["sheet"]


def half_typed(text, random):
    at = random.randrange(len(text))
    letter = random.choice([*" :-[]{}\"'#.(\n\t&*!|x0", "", "🎲", "\u2028", "\x00"])
    return random.choice([text[:at], text[:at] + letter + text[at:], text[:at] + letter + text[at + 1 :]]), at


@pytest.mark.parametrize("game", ["fallout", "vampire", "boot-hill", "river-line", "house/fallout-armour"])
def test_no_half_typed_buffer_breaks_anything(game, request):
    text, random = (ROOT / "rulesets" / f"{game}.yaml").read_text(encoding="utf-8"), Random(game)
    path, answers = str(Path("mine.yaml").resolve()), 0
    for _ in range(300 if request.config.getoption("hypothesis_profile") == "fuzz" else 15):
        typed, at = half_typed(text, random)
        document = Document(path, typed)
        assert all(0 <= one.span[0] <= one.span[1] <= len(typed) for one in document.findings())
        for offset in (at - 1, *(random.randrange(len(typed) + 1) for _ in range(10))):
            answers += bool(document.hover(offset)) + bool(document.definition(offset))
        answers += bool(document.outline()) + bool(document.completions(at)[1])
    assert answers > 15


def test_the_server_outlives_half_typed_buffers(client):
    text, random = (ROOT / "rulesets" / "srd5.yaml").read_text(encoding="utf-8"), Random(1)
    client.type(text)
    for _ in range(30):
        typed, at = half_typed(text, random)
        for method in ("completion", "hover"):
            client.at(method, typed[:at] + CURSOR + typed[at:])
    client.type(text)
    assert client.problems() == []


def test_an_editor_without_snippets_gets_a_plain_weapon():
    with Client() as plain:
        offer = plain.offers(WEAPONS + "      " + CURSOR)["new entry in weapons"]
        assert "insertTextFormat" not in offer and "$" not in offer["textEdit"]["newText"]
        plain.type(WEAPONS + "      " + offer["textEdit"]["newText"])
        assert plain.problems() == [] and "damage: " in offer["textEdit"]["newText"]


def test_it_asks_to_be_told_of_files_and_sees_a_missing_base_arrive(write):
    with Client(capabilities={"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}) as watching:
        (asked,) = watching.receive()["params"]["registrations"]
        assert asked["method"] == "workspace/didChangeWatchedFiles"
        assert "yaml" in asked["registerOptions"]["watchers"][0]["globPattern"]
        watching.type("format: 1\nextends: base.yaml\n")
        assert watching.problems()[0]["code"] == "file"
        made = Path(write("base.yaml", HEAD)).resolve().as_uri()
        watching.tell(asked["method"], changes=[{"uri": made, "type": 1}])
        assert watching.problems(until=lambda found: not found) == []


@pytest.mark.parametrize(("shuts_down", "status"), [(True, 0), (False, 1)])
def test_it_ends_quietly_with_the_protocols_status(shuts_down, status):
    with Client(stderr=subprocess.PIPE) as ending:
        ending.type(HEAD)
        if shuts_down:
            ending.ask("shutdown")
        ending.send(method="exit")
        assert (ending.server.wait(60), ending.server.stderr.read()) == (status, b"")


def test_a_document_gives_its_rules_and_knows_when_its_base_has_changed():
    text, base = "format: 1\r\nextends: base.yaml\r\n", {"base.yaml": HEAD}
    document = Document("mine.yaml", text, texts=base)
    assert "attack" in document.rules().describe()["actions"]
    assert not document.is_stale(base) and document.is_stale({"base.yaml": HEAD + "name: Other\n"})
    assert Document("mine.yaml", text).rules() is None
