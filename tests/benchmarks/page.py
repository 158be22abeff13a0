"""The workbench in Chromium, under `serve` and as the single page: how long a designer waits."""

import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread

from measure import HERE, in_turns, report, seconds

sys.path.append(str(HERE.parent))
from helpers import ROOT, chromium, serving

PAGE = ROOT / "dist/rulecast.html"
CHANGES = {
    "boot-hill": ("punch", "attacker.brawling"),
    "fallout": ("attack", "attacker.ST"),
    "vampire": ("grapple", "attacker.Str"),
}
PARTY = "_view=fight&_a1=champion&_a1_count=2&_a2=healer&_a3=cutpurse&_b1=sentry&_b1_count=4&_curve=-"
SETTLED = "body[data-layout]:not([data-busy])"
# From a key to the first new results, or to the last.
REDRAW = """([name, value, isLast]) => new Promise((done) => {
  const control = document.querySelector(`[name="${name}"]`), start = performance.now();
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  const isBusy = () => document.querySelector(isLast ? "[data-busy]" : "#panel[aria-busy]");
  const look = () => requestAnimationFrame(isBusy() ? look : () => done(performance.now() - start));
  look();
})"""


@contextmanager
def opened(browser, address):
    with browser.new_page() as page:
        page.set_default_timeout(300_000)
        page.goto(address)
        page.wait_for_selector(SETTLED)
        yield page


def waits(page, name, values, *, is_last=True):
    found = []
    for value in values:
        found.append(page.evaluate(REDRAW, [name, value, is_last]))
        page.wait_for_selector(SETTLED)
    return found


def at_most(what, ours, theirs, goal):
    report(
        what, f"{ours / theirs:.2f}x", f"<= {goal}x", ours / theirs <= goal, f"{ours:,.0f} ms against {theirs:,.0f} ms"
    )


def redraws(browser):
    for game, (action, name) in CHANGES.items():
        query = f"?_rules={game}&_action={action}"
        with (
            serving(game) as address,
            opened(browser, address + query) as served,
            opened(browser, PAGE.as_uri() + query) as alone,
        ):
            theirs, ours = (waits(page, name, range(2, 9)) for page in (served, alone))
        report(f"{game}, slowest redraw of 7", f"{max(theirs):.0f} ms", "< 200 ms", max(theirs) < 200)
        at_most(f"{game}, the page's redraw over serve's", median(ours), median(theirs), 4)


def parties(browser):
    query = f"?_rules=srd5&{PARTY}"
    with (
        serving("srd5") as address,
        opened(browser, address + query) as served,
        opened(browser, PAGE.as_uri() + query) as alone,
    ):
        first = max(waits(served, "b1.STR", range(10, 15), is_last=False))
        theirs, ours = (min(waits(page, "b1.STR", range(15, 18))) for page in (served, alone))
    report("4 against 4, slowest first answer of 5", f"{first:.0f} ms", "< 1 s", first < 1e3)
    at_most("10,000 such fights, the page over serve", ours, theirs, 3)


def saves(browser):
    def save_and_wait(number):
        path.write_text(f"format: 1\nextends: fallout\nname: Save {number}\n")
        page.wait_for_function(f"() => document.title === 'Save {number}'")

    with TemporaryDirectory() as folder:
        path = Path(folder, "mine.yaml")
        path.write_text("format: 1\nextends: fallout\n")
        with serving(path) as address, opened(browser, address) as page:
            slowest = max(seconds(partial(save_and_wait, number)) for number in range(7)) * 1e3
    report("save to page, slowest of 7", f"{slowest:.0f} ms", "< 1 s", slowest < 1e3)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def start_up(browser):
    """Each in a fresh profile. Bare Pyodide comes from this machine, unpacked, and runs `1 + 1`."""

    def timed(address, wait):
        with browser.new_page() as page:
            start = time.perf_counter()
            page.goto(address, wait_until="commit")
            wait(page)
            return (time.perf_counter() - start) * 1e3

    bare = "async () => (await (await import('./pyodide.mjs')).loadPyodide()).runPython('1 + 1')"
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Quiet, directory=ROOT / "interpreter/page/node_modules/pyodide")
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        contenders = [
            partial(timed, f"http://127.0.0.1:{server.server_port}/", lambda page: page.evaluate(bare)),
            partial(
                timed, PAGE.as_uri(), lambda page: page.wait_for_function("() => document.querySelector('rule-chart')")
            ),
            partial(
                timed, PAGE.as_uri(), lambda page: page.wait_for_function("() => document.getElementById('loading')")
            ),
        ]
        theirs, ours, words = in_turns(contenders, 5)
        server.shutdown()
    report("the page, something to read", f"{words:.0f} ms", "< 1 s", words < 1e3)
    at_most("its first odds over bare Pyodide's start", ours, theirs, 2)


def main():
    subprocess.run(["make", "--silent", "page", f"PYTHON={sys.executable}"], cwd=ROOT, check=True)
    report("the page's size", f"{PAGE.stat().st_size / 1e6:.1f} MB", "<= 20 MB", PAGE.stat().st_size <= 20e6)
    with chromium() as browser:
        for part in (start_up, redraws, parties, saves):
            part(browser)
