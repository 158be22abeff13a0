"""A line of `play`, with eight fighters and 1,000 entries in the log, beside a whole `resolve` process."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import faster, in_turns, process, seconds

from rulecast.play.evening import Evening

ENTRIES, PLAYED = 1_000, 50  # those that are played are written out again, to fill the log
LINES = ("r1: attack ana", "ana.hp += d10", "next", "auto", "show", "undo")


def main():
    with TemporaryDirectory() as folder:
        path = Path(folder, "night.yaml")
        evening = Evening(path, "fallout", 1, None, lambda lines: None, lambda problems: None)
        for names in (["ana", "bo", "cy", "di"], ["r1", "r2", "r3", "r4"]):
            evening.run("add " + " ".join(f"{name}:raider {name}.hp=100000" for name in names))
        for _ in range(PLAYED):
            evening.run("auto")
        text = path.read_text(encoding="utf-8")
        path.write_text(text + text[text.index("  - action: auto") :] * (ENTRIES // PLAYED - 1), encoding="utf-8")
        evening.run("r1: new_turn")
        evening.run("next")
        saved = path.read_bytes()

        def line(text):
            path.write_bytes(saved)
            return seconds(lambda: evening.run(text))

        def resolve():
            command = sys.executable, "-m", "rulecast", "resolve", "fallout", "attack"
            return process(*command, RULECAST_CACHE=os.path.join(folder, "cache"))[0]

        theirs, *ours = in_turns([resolve, *(lambda text=text: line(text) for text in LINES)], 11)
    for text, spent in zip(LINES, ours, strict=True):
        faster(f"play: {text}", spent, theirs, 1)
