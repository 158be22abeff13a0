"""The workbench, in real headless Chromium."""

import csv
import html
import http.client
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import rulecast
from helpers import BUNDLED, chromium, edited, serving
from rulecast.apps.web import plots
from rulecast.apps.web.server import create_app, listen
from rulecast.render.figures import decimal


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with chromium() as launched:
        yield launched


@pytest.fixture
def address(write):
    write("house.yaml", "format: 1\nextends: skirmish.yaml\n")
    with serving("house.yaml") as served:
        yield served


@pytest.fixture
def page(browser, address):
    opened, faults = browser.new_page(), []
    opened.on("pageerror", faults.append)
    opened.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
    opened.goto(address)
    yield opened
    opened.close()
    assert faults == []


def mean(page):
    return page.locator('[data-result="Damage"] .mean')


def field(page, name):
    return page.locator(f'[name="{name}"]')


def test_odds_follow_the_form_and_the_address_holds_it(page):
    expect(mean(page)).to_have_text("1.667")
    field(page, "attacker.might").fill("6")
    expect(mean(page)).to_have_text("2.667")
    field(page, "attacker").select_option("scout")
    expect(field(page, "attacker.weapon")).to_have_value("short_sword")
    assert page.url.endswith("/?attacker.might=6&attacker=scout")
    shown = mean(page).inner_text()
    page.reload()
    expect(mean(page)).to_have_text(shown)
    expect(field(page, "attacker.might")).to_have_value("6")


def test_a_designer_finds_a_fair_number_and_copies_it(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    before = Path("house.yaml").read_bytes()
    page.get_by_role("link", name="Balance").click()
    field(page, "_entry").select_option("staff")
    field(page, "_number").select_option("cuts.low.damage")
    expect(field(page, "_values")).to_have_value(re.compile("1d2.might/2-3"))
    field(page, "_values").fill("1..9")
    field(page, "_best").select_option("from")
    expect(page.locator("#verdict")).to_contain_text("damage=5, damage is exactly the 2.917 of attacker.weapon=short")
    expect(page.locator("circle.fair")).to_have_count(1)
    page.get_by_role("button", name="Copy the YAML").click()
    expect(page.locator("#copied")).to_have_text("Copied.")
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    assert copied == {"catalogs": {"weapons": {"entries": {"staff": {"cuts": {"low": {"damage": 5}}}}}}}
    field(page, "_values").fill("1..2d6")
    expect(page.locator("#field-_values-error")).to_contain_text("is not a range")
    assert Path("house.yaml").read_bytes() == before


def test_a_focused_control_follows_a_save_and_back(page):
    weapon = field(page, "attacker.weapon")
    weapon.focus()
    weapon.select_option("short_sword")
    expect(page).to_have_url(re.compile("short_sword"))
    edited("      staff:\n", "      maul: {price: 1, cuts: {low: {ap: 3, damage: 9}}}\n      staff:\n")
    expect(weapon.locator("option")).to_have_count(4)
    expect(weapon).to_have_value("short_sword")
    page.go_back()
    expect(weapon).to_have_value("staff")
    expect(weapon).to_be_focused()


def test_an_emptied_field_shows_the_value_in_use(page):
    field(page, "attacker.might").fill("6")
    expect(mean(page)).to_have_text("2.667")
    field(page, "attacker.might").fill("")
    expect(mean(page)).to_have_text("1.667")
    expect(field(page, "attacker.might")).to_have_attribute("placeholder", "3")


def test_a_condition_is_stated_and_the_rulebook_follows_saves():
    client = create_app("skirmish.yaml").test_client()
    assert "<strong>hit</strong>, which has a chance of 50.0%" in client.get("/?_given=hit").text
    assert 'href="/book"' in client.get("/").text and "Maul" not in client.get("/book").text
    edited("blunt sword:", "maul:")
    assert "Maul" in client.get("/book").text


def test_a_slip_in_a_number_is_shown_and_answered(page):
    field(page, "defender").evaluate("control => control.closest('details').open = true")
    field(page, "defender.hp").fill("six")
    field(page, "defender").evaluate("control => control.closest('details').open = false")
    field(page, "attacker.might").fill("4")
    expect(page.locator('[id="field-defender.hp-error"]')).to_be_visible()
    expect(page.locator('[id="field-defender.hp-error"]')).to_contain_text("not six")
    expect(field(page, "defender.hp")).to_have_value("six")


def test_what_a_save_takes_away_is_said_and_leaves_the_address(page, address):
    page.goto(f"{address}?_view=fight&_first=scout&second.might=5")
    Path("skirmish.yaml").write_text(
        Path("skirmish.yaml").read_text().replace("scout", "ranger").replace("might", "brawn")
    )
    expect(page.locator("#swaps")).to_contain_text("there is no “scout” here")
    expect(page.locator("#swaps")).to_contain_text("no “second.might” to set, so your 5 is not used")
    expect(page).to_have_url(f"{address}?_view=fight")
    Path("house.yaml").write_text("format: 1\nextends: skirmish.yaml\nremove: [fight]\n")
    expect(page.locator("#swaps")).to_contain_text("there is no “fight” here, so this is “Action”")
    expect(page.locator("h1")).to_have_text("House")


def test_a_typed_value_stays_when_its_default_moves(browser):
    with serving("srd5") as served:
        page = browser.new_page()
        page.goto(f"{served}?defender.DEX=16")
        expect(field(page, "defender.armor_class")).to_have_value("13")
        field(page, "defender.armor_class").fill("10")
        field(page, "attacker.STR").fill("11")
        expect(page.locator('[data-result="Hit"]')).to_contain_text("65.0%")
        expect(field(page, "defender.armor_class")).to_have_value("10")


def test_a_question_is_answered_beside_it_and_outlives_a_change_of_view(page):
    page.get_by_text("Ask", exact=True).click()
    field(page, "_of").fill("hit == yes")
    expect(page.locator(".field:has([name=_of]) .answer")).to_have_text("50.0%")
    field(page, "_of").fill("1 + 1")
    expect(page.locator('[data-result="1 + 1"]')).to_contain_text("mean 2")
    page.get_by_role("link", name="Fight").click()
    expect(field(page, "_first")).to_be_visible()
    page.get_by_role("link", name="Action").click()
    expect(field(page, "_of")).to_have_value("1 + 1")


def test_a_chart_is_saved_as_it_is_shown(page):
    chart = page.locator('[data-result="Damage"]')
    chart.get_by_text("Figures").click()
    expect(chart.locator(".figures tr").nth(1)).to_have_text("0 50.00%", use_inner_text=True)
    for kind in ("CSV", "SVG"):
        with page.expect_download() as download:
            chart.get_by_role("link", name=kind).click()
        download.value.save_as(f"saved.{kind}")
    assert Path("saved.CSV").read_text("utf-8-sig").splitlines()[:2] == ["Damage,Chance", "0,0.5"]
    assert "50.0%" in "".join(ElementTree.parse("saved.SVG").getroot().itertext())


def test_an_open_book_follows_saves(page):
    page.get_by_role("link", name="Rulebook").click()
    edited("blunt sword:", "maul:")
    expect(page.locator("main")).to_contain_text("Maul")
    edited("1d2+might", "1d2+mihgt")
    expect(page.get_by_role("alert")).to_contain_text("line 33")


def test_charts_keep_signs_gaps_and_ends():
    below, above = plots.means({"a": -1, "b": 3}, {}, is_chance=False)
    assert (below.start, below.size, above.size) == (25, -25, 75)
    labels = [mark.label for mark in plots.columns({0: 0.5, 100: 0.25, 400: 0.25}, None)[1]]
    assert labels == ["0", "100", "200", "300", "400"]
    assert len(plots.columns({0: 0.5, 1: 0.25, 71: 0.25}, None)[1]) == 36
    assert '<th scope="row">23</th>' in create_app("fallout").test_client().get("/?_view=compare&_to=23").text


def test_only_fields_that_bear_on_the_action_are_offered():
    page = create_app("fallout").test_client().get("/").text
    offered = set(re.findall(r'name="(\w+\.\w+)"', page))
    assert {"attacker.ST", "attacker.ap_per_turn", "defender.firearm"} <= offered
    assert not {"attacker.aims_at", "defender.ST", "attacker.firearm"} & offered


def test_views_open_on_the_same_action_and_a_comment_moves_nothing(write):
    client = create_app(
        write("mine.yaml", "format: 1\nextends: vampire\ncharacters: {o'malley: {Str: 6, Dex: 6}}\n")
    ).test_client()
    for view in ("action", "compare", "balance"):
        assert '<option value="brawl" selected>' in client.get(f"/?_view={view}").text
    edited("format: 1", "format: 1 # saved", "mine.yaml")
    fight = html.unescape(client.get("/?_view=fight&_first=o'malley&_seed=3").text)
    assert "When O'malley wins: health" in fight and "Initiative: " in fight and "Faint marks" not in fight


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(browser, address, scheme):
    page = browser.new_page(color_scheme=scheme, bypass_csp=True)
    for path in ("?_seed=1", "?_view=compare", "?_view=balance", "?_view=fight&_seed=1", "?attacker.might=x", "book"):
        page.goto(address + path)
        page.locator("details").evaluate_all("all => all.forEach((one) => (one.open = true))")
        found = Axe().run(page).response["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")] == []


@pytest.mark.parametrize("name", ["boot-hill", "fallout", "vampire"])
def test_nothing_is_cut_on_a_phone(browser, name):
    cut = "all => all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent.slice(0, 60))"
    page = browser.new_page(viewport={"width": 390, "height": 800})
    with serving(name) as served:
        for path in ("book", "", "?_view=compare"):
            page.goto(served + path)
            assert page.locator("html, .table, .card, .bars th").evaluate_all(cut) == []


def test_it_works_by_keyboard(page):
    field(page, "attacker.might").focus()
    page.keyboard.press("ArrowUp")
    expect(mean(page)).to_have_text("2.167")
    expect(field(page, "attacker.might")).to_be_focused()
    page.get_by_role("button", name="Roll").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".trace")).to_contain_text("d6 [")
    expect(page.get_by_role("button", name="Roll")).to_be_focused()
    assert "_seed=" in page.url


def test_a_bad_value_shows_beside_its_field(page):
    field(page, "defender").evaluate("control => control.closest('details').open = true")
    field(page, "defender").select_option("ogre")
    field(page, "attacker.might").fill("9")
    expect(page.locator('[id="field-attacker.might-error"]')).to_contain_text("from 1 to 6")
    expect(field(page, "defender.hp")).to_have_value("10")
    field(page, "attacker.might").fill("1")
    expect(mean(page)).to_have_text("1.167")
    expect(page.locator('[id="field-attacker.might-error"]')).to_be_empty()


def test_a_save_redraws_with_the_old_odds_faint_and_a_broken_one_keeps_the_rules(page):
    edited("1d2+might/2", "1d2+might")
    expect(mean(page)).to_have_text("2.667")
    expect(page.locator('[data-result="Damage"]')).to_contain_text("was 1.667")
    assert page.locator("rect.before").count() > 3
    edited("1d2+might", "1d2+mihgt")
    expect(page.get_by_role("alert")).to_contain_text("skirmish.yaml, line 33")
    field(page, "attacker.might").fill("1")
    expect(mean(page)).to_have_text("1.667")
    edited("mihgt", "might+2")
    expect(mean(page)).to_have_text("2.667")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_compare_and_fight(page):
    page.get_by_role("link", name="Compare").click()
    expect(field(page, "_vary")).to_have_value("attacker")  # the weapons are all alike here
    field(page, "_vary").select_option("attacker.weapon")
    expect(page.locator(".bars tr").first).to_have_text("staff 1.667", use_inner_text=True)
    expect(page.locator(".legend li")).to_have_text(["staff", "short sword, blunt sword"])
    expect(page.locator(".axis-title")).to_have_text(["Mean damage", "Attacker’s might"])
    page.get_by_role("link", name="Fight").click()
    expect(page.locator('[data-result="wins"]')).to_contain_text("Worked out exactly")
    field(page, "second.hp").fill("0")
    expect(page.locator('[data-result="wins"] tr').first).to_contain_text("100.0%")
    page.go_back()  # undoes the change
    page.go_back()
    expect(page.locator(".legend")).to_be_visible()


def test_markup_in_a_name_stays_text(page):
    edited("blunt sword:", '"<img src=x onerror=alert(1)>":')
    page.get_by_role("link", name="Compare").click()
    field(page, "_vary").select_option("attacker.weapon")
    expect(page.locator("main")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0


def test_a_phones_width_and_the_dark(browser, page, run):
    run("book fallout -o book.html")
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("Action", "Compare", "Fight"):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("link", name=view)).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(Path("book.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def get(address, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_listens_on_loopback_only():
    server = listen("skirmish.yaml", 0)
    assert (server.socket.family, server.socket.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")
    server.close()


def test_it_checks_the_host_reads_no_path_and_writes_nothing(address, write):
    write("me.yaml", "might: 6\n")
    before = sorted(Path().iterdir())
    assert get(address, "/", Host="elsewhere.example")[0] == 400
    assert get(address, "/static/../server.py")[0] == 404
    assert "cannot be read here" in get(address, "/?attacker=me.yaml")[1]
    assert sorted(Path().iterdir()) == before


def test_a_costly_request_is_cut_off_and_blocks_no_other(address):
    with ThreadPoolExecutor(1) as pool:
        costly = pool.submit(get, address, "/?_of=9000d6kh4000*9000d6")
        answered = 0
        while not costly.done():
            answered += "1.667" in get(address, "/")[1]
    assert "cut off" in costly.result()[1]
    assert answered > 3


@pytest.mark.parametrize("name", BUNDLED)
def test_every_view_of_every_game(name):
    client = create_app(name).test_client()
    assert "Who wins" in client.get("/?_view=fight&_seed=1").text
    ruleset = rulecast.load(name)
    for action in ruleset.describe()["actions"]:
        panel, compared = (
            html.unescape(client.get(f"/parts?_view={view}&_action={action}&_seed=1").json["panel"])
            for view in ("action", "compare")
        )
        try:
            odds = ruleset.action(action).odds()
        except rulecast.RulesError as error:
            assert error.problems[0].code != "too-large"
            form = html.unescape(client.get(f"/?_action={action}").text)
            assert error.problems[0].message.replace("`", "") in (panel + form).replace("`", "")
            continue
        assert 'class="problems"' not in panel + compared
        means = [one.mean for one in odds.values() if len(one) > 1 and all(type(value) is int for value in one)]
        assert all(decimal(mean) in panel for mean in means)
        assert 'class="problems"' not in client.get(f"/parts?_view=balance&_action={action}").json["panel"]
        assert ('class="bars"' in compared) != ("nothing to compare" in compared)


def saved_figures(page):
    """The rows of each chart's CSV, by its first heading."""
    files = (unquote(one).lstrip("\ufeff") for one in re.findall(r'href="data:text/csv;charset=utf-8,([^"]*)"', page))
    tables = [list(csv.reader(text.splitlines())) for text in files]
    return {table[0][0]: {row[0]: float(row[1]) for row in table[1:] if row[1]} for table in tables}


@pytest.mark.parametrize("name", ["boot-hill", "fallout", "vampire", "srd5"])
def test_each_views_figures_are_the_apis(name):
    client, rules = create_app(name).test_client(), rulecast.load(name)
    action = {"boot-hill": "punch", "vampire": "brawl"}.get(name, "attack")
    odds = rules.action(action).odds()["damage"]
    assert saved_figures(client.get("/").text)["Damage"] == {str(value): float(p) for value, p in odds.items()}
    axis = "maneuver" if name == "vampire" else "weapon" if name == "boot-hill" else "attacker.weapon"
    shown = next(iter(saved_figures(client.get(f"/?_view=compare&_vary={axis}").text).values()))
    assert len(shown) > 2
    for entry, mean in shown.items():
        assert mean == float(rules.action(action, {axis: entry}).odds()["damage"].mean)
    first, second = list(rules.describe()["characters"])[:2]
    wins = rules.fight(first, second).simulate(1000, seed=1).wins
    assert list(saved_figures(client.get("/?_view=fight").text)["Winner"].values())[:2] == wins


def test_the_fight_view_takes_parties_and_shows_best_play():
    rules, page = rulecast.load("srd5"), create_app("srd5").test_client()
    asked = "/?_view=fight&_first=cutpurse&_first_count=2&first.hp=2&_second=healer&second.hp=3&_careful=1"
    text = html.unescape(page.get(f"{asked}&_well=second").text)
    odds = rules.fight("2xcutpurse", "healer", {"cutpurse.hp": 2, "healer.hp": 3}).odds(best="healer")
    assert f"Healer wins {odds.usual.wins[1]:.2%} of fights played as usual, and {odds.wins[1]:.2%} played" in text
    assert "How often each falls" in text and "Cutpurse 2" in text
    assert "Healer and Champion" in page.get("/?_view=fight&_second=healer&_second_allies=champion").text
    assert "there is no character" in page.get("/?_view=fight&_second_allies=chamipon").text
