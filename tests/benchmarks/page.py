"""The workbench in Chromium: from a change of the form, or a save, to new odds on the page."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import HERE, report, seconds

sys.path.append(str(HERE.parent))
from helpers import chromium, serving

CHANGES = {
    "boot-hill": ("?_action=punch", "attacker.brawling"),
    "fallout": ("?_action=attack", "attacker.ST"),
    "vampire": ("?_action=grapple", "attacker.Str"),
}
REDRAW = """([name, value]) => new Promise((done) => {
  const control = document.querySelector(`[name="${name}"]`), start = performance.now();
  const drawn = () => requestAnimationFrame(() => done(performance.now() - start));
  new MutationObserver(drawn).observe(document.getElementById("panel"), { childList: true });
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def after_a_save(page, path, number):
    def save_and_wait():
        path.write_text(f"format: 1\nextends: fallout\nname: Save {number}\n")
        page.wait_for_function(f"() => document.title === 'Save {number}'")

    return seconds(save_and_wait)


def main():
    with chromium() as browser, TemporaryDirectory() as folder:
        page = browser.new_page()
        for game, (query, name) in CHANGES.items():
            with serving(game) as address:
                page.goto(address + query)
                slowest = max(page.evaluate(REDRAW, [name, value]) for value in range(3, 10))
            report(f"{game}, slowest redraw of 7", f"{slowest:.0f} ms", "< 200 ms", slowest < 200)
        path = Path(folder, "mine.yaml")
        path.write_text("format: 1\nextends: fallout\n")
        with serving(path) as address:
            page.goto(address)
            waits = [after_a_save(page, path, number) * 1e3 for number in range(7)]
        report(
            "save to page, slowest of 7",
            f"{max(waits):.0f} ms",
            "< 1 s",
            max(waits) < 1e3,
            f"median {median(waits):.0f} ms",
        )
