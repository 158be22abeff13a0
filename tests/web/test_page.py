"""The single page: built, and then driven from a file with the network cut."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import rulecast
from helpers import ROOT, program_named

MEAN = "#chart-damage .summary"
HOUSE = "format: 1\nextends: skirmish.yaml\nname: '</script><!-- <img src=x onerror=alert(1)>'\n"


@pytest.fixture(scope="module")
def built():
    from filelock import FileLock

    program_named("npm")
    (ROOT / "build").mkdir(exist_ok=True)
    with FileLock(ROOT / "build/page.lock"):  # tests may run side by side
        subprocess.run([program_named("make"), "page", f"PYTHON={sys.executable}"], cwd=ROOT, check=True)
    return ROOT / "dist/rulecast.html"


@pytest.fixture
def page(tab, built):
    return tab(built.as_uri(), offline=True)


def opened(bench, *paths):
    with bench.page.expect_file_chooser() as chooser:
        bench["#menu summary"].click()
        bench["#open"].click()
    chooser.value.set_files(paths)
    expect(bench["#file-status"]).not_to_contain_text("change")
    return bench.settled()


def from_the_menu(bench, button):
    bench["#menu summary"].click()
    return bench.download(button)


def test_it_is_small_and_the_wheels_libraries_are_the_pinned_ones(built, tmp_path):
    assert built.stat().st_size <= 20e6
    subprocess.run([program_named("node"), ROOT / "interpreter/page/bundle.js", tmp_path], check=True)
    for name in ("libraries.js", "libraries.txt"):
        assert (tmp_path / name).read_bytes() == (ROOT / "interpreter/rulecast/apps/web/static" / name).read_bytes()
    assert "://" not in (ROOT / "interpreter/page/package-lock.json").read_text()


def test_every_view_answers_as_the_command_line_does(page, data):
    odds = rulecast.load("fallout").action("attack").odds()["damage"]
    assert page.figures("damage") == {str(value): float(odds.get(value, 0)) for value in range(max(odds) + 1)}
    page.page.goto(page.page.url + "&_seed=7")
    rolled = data("resolve fallout attack --seed 7")["dice"]
    expect(page[".trace"]).to_contain_text(f"d100 [{rolled[0]}]")
    for view in page["nav a"].all_inner_texts():
        expect(page.go(view)["#trouble"]).to_be_hidden()
        assert page["#panel rule-chart svg, #panel iframe, #panel form.act"].count(), view
    page.go("Fight").set("_curve", "-").set("a1.hp", "9").set("b1.hp", "9")
    exact = data("fight fallout raider guard raider.hp=9 guard.hp=9 --odds")["wins"]
    assert list(page.figures("wins").values())[:2] == pytest.approx(exact)
    best = data("fight fallout raider guard raider.hp=9 guard.hp=9 --odds --best guard")["wins"][1]
    expect(page.set("_well", "1")["#best"]).to_contain_text(f"{best:.2%} played well")
    page.set("_well", "-").set("_a1_count", "6").set("_b1_count", "6")
    sampled = data("fight fallout 6xraider 6xguard raider.hp=9 guard.hp=9 --trials 10000 --seed 1 --workers 1")["wins"]
    assert list(page.figures("wins").values())[:2] == sampled
    licences = Path(from_the_menu(page, "#licences")).read_text(encoding="utf-8").lower()
    assert all(f"==== {name}" in licences for name in ("pyodide", "cpython", "numpy", "lark", "@observablehq/plot"))


def test_a_shared_copy_lets_a_stranger_add_a_weapon_and_fight(page, tab, write):
    write("house.yaml", HOUSE)
    write("secret.yaml", "format: 1\nname: Not for them\n")
    opened(page, "house.yaml", "skirmish.yaml", "secret.yaml")
    expect(page["h1"]).to_contain_text("</script><!-- <img")
    copy = tab(Path(from_the_menu(page, "#share")).resolve().as_uri(), offline=True)
    assert copy["#rules optgroup"].first.locator("option").all_inner_texts() == ["house.yaml", "skirmish.yaml"]
    copy.go("Add or edit").set("_name", "maul").set("_set.cuts.low.damage", "9")
    assert copy.figures("ranking")["maul"] == pytest.approx((9 + 5 / 6) / 2) and copy["img"].count() == 0
    copy.press("Save it").go("Fight").set("_curve", "-").set("a1.weapon", "maul").press("Play one fight")
    expect(copy["#story h3"]).to_contain_text("wins after")
    text = Path(from_the_menu(copy, "#download")).read_text()
    assert text.startswith(HOUSE) and "maul:" in text


def test_work_survives_a_reload_and_two_tabs_do_not_overwrite_each_other(page, tab, built):
    opened(page, "skirmish.yaml")
    other = tab(built.as_uri(), beside=page)
    expect(other["h1"]).to_have_text("Skirmish")
    for bench, comment in ((page, "# one\n"), (other, "# two\n")):
        bench.go("YAML")[".cm-content"].press_sequentially(comment)
    page.settled().press("Save")
    other.settled().press("Save")
    expect(other["#file-status"]).to_contain_text("was changed elsewhere")
    other.page.reload()
    expect(other[".cm-content"]).to_contain_text("# two")
    expect(other.settled().press("Discard")[".cm-content"]).to_contain_text("# one")
    with zipfile.ZipFile(from_the_menu(other, "#download-all")) as files:
        assert files.read("skirmish.yaml") == b"# one\n" + Path("skirmish.yaml").read_bytes()


def test_it_lives_on_after_bad_files_and_long_work_and_imports_a_workbook(page, write):
    Path("huge.yaml").write_text("format: 1\n" + "#" * 10_000_000)
    expect(opened(page, "huge.yaml")["#file-status"]).to_contain_text("larger than the limit")
    write("broken.yaml", "format: 1\nextends: fallout\nconstants: {aiming_ap: [\n")
    expect(opened(page, "broken.yaml")["#problems"]).to_contain_text("broken.yaml, line")
    page.set("_rules", "fallout").field("_also").fill("9000d6kh4000*9000d6")
    expect(page.press("Stop")["#panel"]).to_contain_text("You stopped this")
    expect(page.set("_also", "")[MEAN]).to_contain_text("mean 2.475")
    workbook = openpyxl.Workbook()
    for row in (["name", "attacks.swing.ap", "attacks.swing.damage"], ["maul", 4, "3d6"], ["pick", 3, "2d6"]):
        workbook.active.append(row)
    workbook.save("arms.xlsx")
    expect(opened(page, "arms.xlsx")[".cm-content"]).to_contain_text("maul")
    expect(page.set("attacker.weapon", "maul")[MEAN]).to_contain_text("mean 2.888")


def test_a_browser_that_stores_nothing_says_so_first(tab, built):
    refusing = "for (const name of %s) Object.defineProperty(window, name, { get() { throw new Error('denied'); } });"
    bench = tab(built.as_uri(), before=refusing % json.dumps(["indexedDB", "sessionStorage"]), offline=True)
    expect(bench["#not-stored"]).to_be_visible()
    bench.go("Add or edit").set("_name", "maul").press("Save it")
    assert "maul:" in Path(from_the_menu(bench, "#download")).read_text()


def test_a_state_file_goes_from_play_to_the_table_and_back(page, run, write):
    write("rules/house.yaml", "format: 1\nextends: fallout\n")
    run("play night.yaml --rules rules/house.yaml", typed="add ana:raider\nadd r1:guard\ninitiative ana=14 r1=9\n")
    expect(opened(page, "night.yaml", "rules/house.yaml")["#turn-bar h2"]).to_have_text("Round 1, Ana")
    page.set("set:dice", "30 90 1 1")["#acting"].get_by_role("button", name="R1").click()
    expect(page["#fighter-r1 .gauge"]).to_contain_text("hp 22/30")
    expect(page.settled().go("Who wins from here?")["#forecast"]).to_contain_text("(exact)")
    expect(page.press("Play on")["#turn-bar h2"]).to_contain_text("Fight over")
    page.press("Undo").page.reload()
    expect(page.settled()["#fighter-r1 .gauge"]).to_contain_text("hp 22/30")
    zipfile.ZipFile(from_the_menu(page, "#download-all")).extractall("back")
    assert "hp 22 (was 30)" in run("play back/night.yaml", typed="show\n").stdout
