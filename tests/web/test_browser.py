"""The workbench under `rulecast serve`, in real headless Chromium."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from helpers import edited, serving

MEAN = "#chart-damage .summary"
PHONE = {"width": 360, "height": 700}


def test_odds_follow_the_form_and_the_address_holds_it(bench):
    expect(bench[MEAN]).to_contain_text("mean 1.667")
    bench.set("attacker.might", "6")
    expect(bench[MEAN]).to_contain_text("mean 2.667")
    bench.set("attacker", "scout")
    expect(bench.field("attacker.weapon")).to_have_value("short_sword")
    assert "attacker.might=6" in bench.page.url and "_action=strike" in bench.page.url
    shown = bench[MEAN].inner_text()
    bench.page.reload()
    expect(bench[MEAN]).to_have_text(shown)
    bench.set("attacker.might", "")
    expect(bench.field("attacker.might")).to_have_attribute("placeholder", "3")
    assert "attacker.might" not in bench.page.url


@pytest.mark.parametrize("delay", [0, 60, 200])
def test_typing_key_by_key_keeps_every_letter_in_its_place(bench, delay):
    bench.field("_also").evaluate("one => (window.typedIn = one)")
    bench.field("_also").press_sequentially("damage >= 3", delay=delay)
    bench.page.keyboard.press("Tab")
    bench.page.keyboard.type("hit", delay=delay)
    bench.settled()
    assert bench.field("_also").evaluate("one => [one === window.typedIn, one.value]") == [True, "damage >= 3"]
    expect(bench.field("_given")).to_be_focused()
    assert bench.figures("damage%20%3E%3D%203")["yes"] == 0.75
    bench.page.go_back()  # a word is one step
    expect(bench.field("_given")).to_have_value("")
    expect(bench.field("_also")).to_have_value("damage >= 3")


def test_every_control_changes_the_result_or_says_why_not(bench):
    bench.go("Compare").set("_each", "attacker")
    for name, value in [("attacker.ap", "4"), ("attacker.ap", "1"), ("defender.hp", "3"), ("_given", "hit")]:
        before = bench["#panel"].inner_html()
        assert (bench.set(name, value)["#panel"].inner_html() == before) == (bench[".remark"].count() == 1), name
        assert (name, value) != ("attacker.ap", "4") or "ap moves nothing here" in bench[".remark"].inner_text()
        bench.set(name, "")


def test_a_control_in_use_follows_a_save_and_back(bench):
    weapon = bench.field("attacker.weapon")
    weapon.focus()
    bench.set("attacker.weapon", "short_sword")
    edited("      staff:\n", "      maul: {price: 1, cuts: {low: {ap: 3, damage: 9}}}\n      staff:\n")
    expect(weapon.locator("option")).to_have_count(4)
    expect(weapon).to_have_value("short_sword")
    bench.page.go_back()
    expect(weapon).to_have_value("staff")
    expect(weapon).to_be_focused()


def test_a_default_choice_is_never_swapped_in_silence_and_no_banner_outlives_back(bench):
    bench.go("Balance")
    expect(bench.field("_entry")).to_have_value("blunt_sword")
    edited("price: 4}\n", "price: 4}\n      maul: {like: staff}\n")
    expect(bench.field("_entry").locator("option")).to_have_count(4)
    expect(bench.field("_entry")).to_have_value("blunt_sword")
    edited("blunt sword:", "old sword:")
    expect(bench["#swaps"]).to_contain_text("there is no “blunt sword” here")
    bench.page.go_back()
    expect(bench["#view-action"]).to_have_attribute("aria-current", "page")
    expect(bench["#swaps"]).to_have_count(0)
    bench.set("attacker.might", "5")
    Path("skirmish.yaml").write_text(Path("skirmish.yaml").read_text().replace("might", "brawn"))
    expect(bench["#swaps"]).to_contain_text("no “attacker.might” to set here, so your 5 is not used")


def test_settings_outlive_a_change_of_view(bench):
    bench.set("_also", "1 + 1").set("attacker.might", "5").go("Compare")
    expect(bench.field("attacker.might")).to_have_value("5")
    assert "_also" not in bench.page.url
    bench.go("Rulebook").go("Action")
    expect(bench.field("_also")).to_have_value("1 + 1")
    bench.go("Back to the defaults")
    expect(bench.field("attacker.might")).to_have_value("3")


def test_it_works_by_keyboard_and_a_slip_opens_its_group(bench):
    bench.field("attacker.might").press("ArrowUp")
    expect(bench[MEAN]).to_contain_text("mean 2.167")
    bench["#roll"].press("Enter")
    expect(bench[".trace"]).to_contain_text("d6 [")
    expect(bench["#roll"]).to_be_focused()
    bench.set("defender.hp", "six").field("defender.hp").evaluate("one => (one.closest('details').open = false)")
    bench.set("attacker.might", "5")
    expect(bench['[id="field-defender.hp-error"]']).to_be_visible()
    expect(bench.field("defender.hp")).to_have_value("six")


def test_a_save_elsewhere_redraws_with_the_old_odds_faint_and_a_broken_one_keeps_the_rules(bench):
    edited("1d2+might/2", "1d2+might")
    expect(bench[MEAN]).to_contain_text("mean 2.667 (was 1.667)")
    assert bench["#chart-damage .before rect"].count() > 3
    edited("1d2+might", "1d2+mihgt")
    expect(bench["#broken"]).to_contain_text("skirmish.yaml, line 33")
    bench.set("attacker.might", "1")
    expect(bench[MEAN]).to_contain_text("mean 1.667")
    edited("mihgt", "might+2")
    expect(bench["#broken"]).to_have_count(0)
    bench.go("Rulebook")
    edited("blunt sword:", "maul:")
    expect(bench.page.frame_locator("#book").locator("body")).to_contain_text("Maul")


def test_a_saved_chart_stands_alone_with_its_conditions(bench):
    bench.go("Compare").set("_each", "attacker").set("_given", "hit")
    bench["#chart-curves summary"].click()
    drawing = ElementTree.parse(bench.download("#chart-curves [data-save=svg]")).getroot()
    assert "Given: hit." in "".join(drawing.itertext()) and "Ogre" in "".join(drawing.itertext())
    lines = [one for one in drawing.iter() if one.get("aria-label") == "line" and len(one)]
    assert lines and all(re.fullmatch("#[0-9a-f]+", one.get("stroke")) for one in lines)
    assert "var(" not in ElementTree.tostring(drawing, "unicode")
    assert "Given: hit." in Path(bench.download("#chart-curves [data-save=csv]")).read_text("utf-8-sig")


def test_a_designer_adds_a_weapon_prices_it_and_builds_a_fair_fight(tab, data):
    with serving("fallout") as address:
        bench = tab(address).go("Add or edit").set("_name", "Sledge").set("_set.attacks.swing.damage", "3D6+STR")
        expect(bench['[id="field-_set.attacks.swing.damage-error"]']).to_contain_text("did you mean ST?")
        expect(bench["#keep"]).to_be_disabled()
        bench.set("_set.attacks.swing.damage", "3D6+ST").set("_set.attacks.thrust.ap", "").set(
            "_set.attacks.thrust.damage", ""
        )
        assert bench.figures("ranking")["Sledge"] == 11 / 40 * 15.5 and not list(Path().glob("my-*"))
        bench.press("Save it").go("Find its fair numbers")
        expect(bench["#verdict"]).to_contain_text("the Sledge’s swing ap at 4")
        bench.press("Apply 4")
        expect(bench["#present"]).to_contain_text("it is 4, which gives 1.066. Before the last change it was 2")
        text = Path("my-fallout.yaml").read_text()
        assert "extends: fallout" in text and "swing:\n            ap: 4\n" in text and "thrust" not in text
        bench.go("Fight").set("_curve", "b1.copies").set("_high", "3").set("a1.weapon", "Sledge").set(
            "_a1_count", "2"
        ).set("_b1", "raider")
        bench.go("Use 2")
        rows = data("compare my-fallout.yaml fight 2xa:raider b:raider a.weapon=Sledge --vary b.copies=1..3 --for a")
        fairest = min((row["approx"]["a wins"] for row in rows["rows"]), key=lambda chance: abs(chance - 0.5))
        assert bench.figures("wins")["2 × Raider A"] == fairest


def test_a_save_keeps_comments_can_be_undone_and_never_goes_over_another(tab):
    edited("price: 20\n", "price: 20   # too dear?\n")
    before = Path("skirmish.yaml").read_bytes()
    with serving("skirmish.yaml") as address:
        bench = tab(f"{address}?_view=entry&_which=short_sword").set("_set.price", "15").press("Save it")
        assert Path("skirmish.yaml").read_bytes() == before.replace(b"20   #", b"15   #")
        bench.page.reload()
        bench.press("Undo the save")
        assert Path("skirmish.yaml").read_bytes() == before
        bench.go("YAML")[".cm-content"].press_sequentially("# mine\n")
        edited("name: Skirmish", "name: Theirs")
        expect(bench["#file-status"]).to_contain_text("unsaved")
        bench.press("Save")
        expect(bench["#file-status"]).to_contain_text("was changed elsewhere")
        assert "Theirs" in Path("skirmish.yaml").read_text() and "# mine" not in Path("skirmish.yaml").read_text()
        assert Path(bench.download("#download")).read_text().startswith("# mine\n")


def test_the_editor_has_problems_completion_hover_and_the_odds_of_unsaved_text(bench):
    before, keys = Path("house.yaml").read_text(), bench.page.keyboard
    bench.go("YAML")[".cm-content"].press("Control+End")
    keys.insert_text("# 𝄞\ncatalogs: {weapons: {entries: {staff: {cuts: {low: {damage: 2d6+mihgt}}}}}}")
    expect(bench[".cm-lintRange-error"]).to_have_text("mihgt")
    for key in ["ArrowLeft"] * 6 + ["Backspace"] * 3:
        keys.press(key)
    keys.type("g")
    bench.page.get_by_role("option", name="might").click()
    expect(bench[MEAN]).to_contain_text("mean 5.417 (was 1.667)")
    box = (
        bench[".cm-content"]
        .get_by_text("2d6")
        .last.evaluate(
            """one => { const text = [...one.childNodes].find((node) => node.data?.includes("2d6"));
            const range = new Range();
            range.setStart(text, text.data.indexOf("2d6") + 1); return range.getBoundingClientRect().toJSON(); }"""
        )
    )
    bench.page.mouse.move(box["x"] + 2, box["y"] + 5)
    expect(bench[".hover"]).to_contain_text("mean 10")
    bench.page.reload()
    expect(bench.go("Action")[MEAN]).to_contain_text("mean 5.417")
    assert Path("house.yaml").read_text() == before
    bench.go("YAML")[".cm-content"].press("Control+s")
    expect(bench["#file-status"]).to_have_text("Saved house.yaml.")
    assert Path("house.yaml").read_text(encoding="utf-8").startswith(f"{before}# 𝄞\ncatalogs")


def test_long_work_blocks_nothing_and_can_be_stopped(bench, tab, address):
    bench.field("_also").fill("9000d6kh4000*9000d6")
    expect(tab(address, beside=bench)[MEAN]).to_contain_text("mean 1.667")
    bench.press("Stop")
    expect(bench["#panel"]).to_contain_text("You stopped this")
    expect(bench.set("_also", "")[MEAN]).to_contain_text("mean 1.667")


def test_markup_in_a_name_stays_text(bench):
    edited("blunt sword:", '"<img src=x onerror=alert(1)>":')
    expect(bench.field("attacker.weapon")).to_contain_text("<img")
    for view in ("Add or edit", "Balance", "Prices", "Compare"):
        assert bench.go(view)["img"].count() == 0
    expect(bench.set("_each", "attacker.weapon")["#chart-ranking rule-chart svg"]).to_contain_text("<img src=x")


@pytest.mark.parametrize(("scheme", "viewport"), [("light", {"width": 1280, "height": 800}), ("dark", PHONE)])
def test_every_view_is_accessible_and_shows_its_results_beside_its_controls(tab, address, scheme, viewport):
    bench = tab(f"{address}?from=high&_each=attacker.weapon", color_scheme=scheme, viewport=viewport, bypass_csp=True)
    for view in bench["nav a"].all_inner_texts():
        bench.go(view)["details"].evaluate_all("all => all.forEach((one) => (one.open = true))")
        if bench["#form .field"].count():
            bench["#form .field"].last.scroll_into_view_if_needed()
        expect(bench["#panel > *"].first).to_be_in_viewport()
        too_wide = (
            "all => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.id || one.tagName)"
        )
        assert bench["html, #panel, #form"].evaluate_all(too_wide) == [], view
        found = Axe().run(bench.page, options={"iframes": False}).response["violations"]
        serious = [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]
        assert serious == [], view


@pytest.mark.parametrize("name", ["boot-hill", "fallout", "vampire"])
def test_the_book_fits_a_phone_and_is_accessible(browser, run, name):
    run(f"book {name} -o book.html")
    cut = "all => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent.slice(0, 60))"
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(Path("book.html").resolve().as_uri())
        assert page.locator("html, .table, .card").evaluate_all(cut) == []
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
        found = Axe().run(page).response["violations"] if name == "fallout" else []
        assert [one["id"] for one in found if one["impact"] in ("serious", "critical")] == []
