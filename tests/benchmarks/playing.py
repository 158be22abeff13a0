"""A line of `play`, with 8 fighters, 200 removed sheets and 1,000 entries in the log, beside a `resolve` process."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import faster, in_turns, process, seconds

from rulecast import Session, StateFile

ENTRIES, PLAYED = 1_000, 50  # those that are played are written out again, to fill the log
LINES = ("r1: attack ana", "ana.hp += d10", "next", "auto", "show", "undo")


def evening(path, removed):
    """Gives the time of a line, each from the same file."""
    session = Session(StateFile(path), "fallout", 1)
    for first in range(0, removed, 20):
        names = [f"gone{at}" for at in range(first, first + 20)]
        session.run("add " + " ".join(f"{name}:guard" for name in names))
        session.run("remove " + " ".join(names))
    for names in (["ana", "bo", "cy", "di"], ["r1", "r2", "r3", "r4"]):
        session.run("add " + " ".join(f"{name}:raider {name}.hp=100000" for name in names))
    for _ in range(PLAYED):
        session.run("auto")
    text = path.read_text(encoding="utf-8")
    path.write_text(text + text[text.index("  - action: auto") :] * (ENTRIES // PLAYED - 1), encoding="utf-8")
    session.run("r1: start_turn")
    session.run("next")
    saved = path.read_bytes()

    def line(text):
        path.write_bytes(saved)
        return seconds(lambda: session.run(text))

    return line


def main():
    with TemporaryDirectory() as folder:
        few, many = (evening(Path(folder, f"night-{removed}.yaml"), removed) for removed in (20, 200))

        def resolve():
            command = sys.executable, "-m", "rulecast", "resolve", "fallout", "attack"
            return process(*command, RULECAST_CACHE=os.path.join(folder, "cache"))[0]

        lines = [lambda text=text: many(text) for text in LINES]
        theirs, with_few, *ours = in_turns([resolve, lambda: few(LINES[0]), *lines], 11)
    for text, spent in zip(LINES, ours, strict=True):
        faster(f"play: {text}", spent, theirs, 1)
    faster("play: 200 removed sheets, against 20", ours[0], with_few, 0.5)
