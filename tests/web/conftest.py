import pytest
from playwright.sync_api import expect

from helpers import chromium, serving
from web.driving import Bench


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=30_000)
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Opens an address in a fresh profile, or in the profile of another tab. None may fail, or reach anywhere else."""
    contexts, faults = [], []

    def open_tab(address, beside=None, before=None, **options):
        if beside is None:
            contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options}))
        page = (beside.page.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(60_000)
        own = (address.partition("?")[0], "data:", "blob:")
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        if before:
            page.add_init_script(before)
        page.goto(address)
        return Bench(page).settled()

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def address(write):
    write("house.yaml", "format: 1  # keep me\nextends: skirmish.yaml\n")
    with serving("house.yaml") as served:
        yield served


@pytest.fixture
def bench(tab, address):
    return tab(address)
