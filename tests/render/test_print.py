"""The book on paper and on a phone, as Chromium lays it out."""

import subprocess

import pytest

import rulecast
from helpers import chromium, program_named

BOOKS = ["boot-hill", "fallout", "vampire", "river-line"]


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def printed(page, html, paper):
    """The lines of each page, without its number."""
    page.set_content(html)
    page.emulate_media(media="print")
    command = [program_named("pdftotext"), "-layout", "-", "-"]
    text = subprocess.run(command, input=page.pdf(format=paper), capture_output=True, check=True).stdout.decode()
    sheets = ([" ".join(line.split()) for line in one.splitlines() if line.strip()] for one in text.split("\f")[:-1])
    return [lines[:-1] if lines[-1].isdigit() else lines for lines in sheets]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("game", BOOKS)
def test_no_heading_is_stranded_and_no_table_parts_from_its_legend(page, game, paper):
    sheets = printed(page, rulecast.book(rulecast.load(game)), paper)
    headings = {one.strip().rstrip("0123456789 ") for one in page.locator("h2, h3").all_inner_texts()}
    legends = [one.strip() for one in page.locator(".legend li").all_inner_texts()]
    for lines in sheets:
        assert lines[-1].rstrip("[]0123456789 ") not in headings
        assert not any(one.startswith(lines[0]) for one in legends if lines[0] not in headings)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_card_is_one_page(page, paper):
    for game, people in {
        "boot-hill": ["moe", "curly"],
        "vampire": ["duellist"],
        "fallout": ["guard"],
        "srd5-encounters": ["wizard", "young_red_dragon"],
    }.items():
        assert len(printed(page, rulecast.book(rulecast.load(game), only=people), paper)) == len(people), game


def test_no_table_is_cut_on_a_phone_or_on_paper(page):
    cut = "[...document.querySelectorAll('html, .table')].filter(one => one.scrollWidth > one.clientWidth + 1).length"
    for game in BOOKS:
        page.set_content(rulecast.book(rulecast.load(game)))
        for media, width in (("screen", 390), ("screen", 800), ("print", 672)):  # the last is A4 within its margins
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(cut) == 0, (game, media, width)


def test_on_a_phone_a_table_of_two_axes_keeps_both_labels(page):
    page.set_content(rulecast.book(rulecast.load("river-line"), only="combat"))
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 390, "height": 800})
    labels = "[...document.querySelector('tbody tr').children].map(one => getComputedStyle(one, '::before').content)"
    assert page.evaluate(labels)[:3] == ['"d6: "', '"Odds 0 or less: "', '"Odds 1: "']
