"""Timing, side by side."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
# d20's parser overwrites `lark`, so it has an environment of its own.
D20_PYTHON = os.environ.get("D20_PYTHON", str(HERE.parent.parent / ".venv-d20/bin/python"))


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def in_turns(contenders, rounds):
    """Each contender's best time. They take turns, and a busy machine only ever adds to a time."""
    figures = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(column) for column in zip(*figures, strict=True)]


def process(*command, **environment):
    """The seconds and the peak megabytes of a whole process."""
    # A child's peak starts from its parent's size, so a small launcher stands between.
    launcher = (
        "import os, sys, time; start = time.perf_counter();"
        "quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)];"
        "pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet);"
        "_, status, usage = os.wait4(pid, 0); print([time.perf_counter() - start, usage.ru_maxrss, status])"
    )
    spent, peak, status = from_json(sys.executable, "-S", "-c", launcher, *command, **environment)
    assert status == 0, f"{command} failed"
    return spent, peak / (2**20 if sys.platform == "darwin" else 2**10)


def from_json(*command, **environment):
    done = subprocess.run(list(map(str, command)), env=os.environ | environment, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def report(what, figure, goal, met, detail=""):
    print(f"  {what:<46}{figure:>9}   goal {goal:<9}{'' if met else 'MISSED':<8}{detail}".rstrip(), flush=True)


def faster(what, ours, theirs, goal):
    detail = " against ".join(f"{one * 1e3:,.1f} ms" if one > 1e-4 else f"{one * 1e6:.2f} µs" for one in (ours, theirs))
    report(what, f"{theirs / ours:.2f}x", f">= {goal:.2g}x", theirs / ours >= goal, detail)
