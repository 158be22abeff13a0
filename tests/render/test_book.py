import re

import pytest
from markdown_it import MarkdownIt

import rulecast
from helpers import BUNDLED, chromium, edited


def words(run, arguments):
    """The Markdown, without its links and its padding."""
    book = run(f"book {arguments} --format markdown").stdout
    return re.sub(r" +", " ", re.sub(r"\[([^\]]*)\]\(#[^)]*\)|<a id[^>]*></a>|\\", lambda found: found[1] or "", book))


def test_what_a_player_needs_is_there(run):
    book = words(run, "skirmish.yaml")
    for part in (
        "Each standing fighter works out initiative: d4 + might.",
        "A fighter is out as soon as hp = 0.",
        "| Staff | 2 | 2 | 1d2 + might ÷ 2 | – | – |",
        "Work out each formula here on its own, and round it down.",
        "**To hit.**\n hit = yes if d6 + attacker’s edge ≥ 4; otherwise no",
        "damage = (cut’s damage with attacker’s values, rounded down) + wound’s extra",
        "fighter’s edge = high guard bonus (2) if guard is high; otherwise 0",
        "Chance: of that row on a plain d6, with no modifier.",
        "### A blow to the body",
        "The chance of “hit” is 50.0%.",
    ):
        assert part in book
    note = re.search(r"\| 6\+\[\^(\d)\] \| Head \| 3 \| 16\.7% ", book)[1]
    assert f"[^{note}]: Heads may be too soft." in book
    assert book.index("## Appendix: tactics") < book.index("### Turn")


def test_it_says_where_to_round_and_what_a_special_rule_is_told(run):
    book = words(run, "fallout")
    assert "damage = damage + (attacker’s second weapon’s damage for the mode, rounded down, at least 0)" in book
    assert re.search(r"follow held’s on hit, with the same .*\baim\b", book)


@pytest.mark.parametrize("game", ["boot-hill", "fallout", "vampire"])
def test_every_step_of_the_three_games_leads_with_words(game, run):
    procedures = words(run, f"{game} --only procedures").partition("## Terms")[0]
    leads = re.findall(r"^\d+\. (.*)", procedures, re.MULTILINE)
    assert len(leads) > 15 and [lead for lead in leads if not re.match(r"\*\*.+\*\* \w", lead)] == []


def test_a_house_rules_book_marks_its_changes_and_has_no_path_for_a_title(write, run):
    house = """
        format: 1
        extends: ../skirmish.yaml
        constants: {high_guard_bonus: 3}
        catalogs: {weapons: {entries: {staff: {price: 7}}}}
        tables: {places: {rows: {1-3: Foot}}}
        actions: {strike: {after: {harm: [{name: rest, set: {attacker.ap: 3}}]}}}
    """
    book = words(run, write("our/long_night.yaml", house))
    marked = [line.strip() for line in book.splitlines() if "◆" in line]
    assert book.startswith("# Long night\n") and len(marked) == 5 and "◆" not in words(run, "skirmish.yaml")
    assert all(any(part in line for line in marked) for part in ("Rest", "| 7 ◆", "1–3 ◆", "High guard bonus"))


def test_a_handout_has_only_what_is_asked_for_and_the_terms_that_it_uses(run):
    assert re.findall(r"^## (.*)", words(run, "skirmish.yaml --only weapons"), re.MULTILINE) == ["Weapons"]
    book = words(run, "skirmish.yaml --only Places,strike")
    assert "high guard bonus = 2" in book and "Staff" not in book and "Ap per turn" not in book
    assert "did you mean `weapons`?" in run("book skirmish.yaml --only wepons", 1).stderr


def test_a_card_has_the_characters_numbers_filled_in(run):
    card = words(run, "fallout --only butcher")
    assert re.findall(r"^### (.*)", card, re.MULTILINE) == ["Attack: swing", "Attack: thrust"]
    # Melee 60, less 10 for two weapons of one kind; a machete adds (6 + 5) / 2.
    assert all(part in card for part in ("target = 50", "ap = 3", "damage = 2d3 + 5.5, rounded down, at least 0"))
    ogre = words(run, "skirmish.yaml --only ogre")
    assert "Strike: high" not in ogre and "hit 50%, damage 2.67 on average" in ogre


@pytest.mark.parametrize("name", BUNDLED)
def test_every_character_has_a_card(name, run):
    for character in rulecast.load(name).describe()["characters"]:
        page = run(f"book {name} --only {character}").stdout
        assert "<h3>" in page and set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_no_table_is_cut_on_a_phone_or_on_paper(run):
    cut = "[...document.querySelectorAll('html, .table')].filter(one => one.scrollWidth > one.clientWidth + 1).length"
    with chromium() as browser:
        page = browser.new_page()
        for name in BUNDLED:
            page.set_content(run(f"book {name}").stdout)
            for media, width in (("screen", 390), ("screen", 800), ("print", 672)):  # the last is A4 within its margins
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate(cut) == 0, (name, media, width)


@pytest.mark.parametrize("name", BUNDLED)
def test_every_book_stands_alone_and_its_footnotes_lead_somewhere(run, name):
    page = run(f"book {name}").stdout
    assert not re.search(r"<script|<link|<img|url\(|@import", page)
    assert set(re.findall(r'href="#?([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_a_house_rule_keeps_its_games_credit(run):
    assert "not affiliated" in run("book house/vampire-soak").stdout


def test_markup_stays_text(run):
    hostile = "<img src=x> **b** [a](b) | `c`"
    edited("blunt sword:", f'"{hostile}":')
    edited("1-3: Leg", f'1-3: "{hostile}"')
    edited("name: Skirmish", f'name: "{hostile}"')
    html = run("book skirmish.yaml").stdout
    from_markdown = MarkdownIt().enable("table").render(run("book skirmish.yaml --format markdown").stdout)
    for page in (html, from_markdown):
        assert page.count("&lt;img src=x&gt; **b** [a](b) | `c`") >= 3 and "<img" not in page


def test_a_house_rules_book_says_what_it_takes_out(run, write):
    write(
        "less.yaml",
        """
        format: 1
        extends: fallout
        remove: [catalogs.weapons.entries.club]
        actions: {attack: {instead: {critical_damage: []}}}
        balance: {cheap: {do: attack, keep: {ap: at most 3}}}
    """,
    )
    book = run("book less.yaml --format markdown").stdout
    assert "take out: attack › step critical damage and weapons › club. ◆" in book
    assert "Cheap: ap stays at most 3." in book
    assert "at most 3" in run("show less.yaml").stdout


@pytest.mark.parametrize("game", ["fallout", "boot-hill", "vampire"])
def test_narration_is_not_repeated_or_garbled(run, game):
    book = run(f"book {game} --format markdown").stdout.partition("## Worked")[0]
    assert not re.search(r"the the|\. the (attacker|defender)|only the left hand free|always Str", book)


@pytest.mark.parametrize("arguments", ["-o x.pdf", "-o x.PDF --format html", "-o x.docx"])
def test_an_ending_that_is_not_written_is_refused(run, scratch, arguments):
    assert "open the HTML in a browser and print it" in run(f"book skirmish.yaml {arguments}", 1).stderr
    assert not list(scratch.glob("x.*"))
