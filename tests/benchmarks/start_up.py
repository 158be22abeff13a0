"""A whole `rulecast resolve` beside a process that imports d20 and rolls once."""

from tempfile import TemporaryDirectory

from measure import BIN, D20_PYTHON, faster, in_turns, process, report

RESOLVE = (BIN / "rulecast", "resolve", "fallout", "attack")


def first_run():
    with TemporaryDirectory() as empty:
        return process(*RESOLVE, XDG_CACHE_HOME=empty)[0]


def main():
    with TemporaryDirectory() as cache:
        process(*RESOLVE, XDG_CACHE_HOME=cache)
        theirs, repeated, first = in_turns(
            [
                lambda: process(D20_PYTHON, "-c", "import d20; d20.roll('1d20+5')")[0],
                lambda: process(*RESOLVE, XDG_CACHE_HOME=cache)[0],
                first_run,
            ],
            21,
        )
        megabytes = process(*RESOLVE, XDG_CACHE_HOME=cache)[1]
    faster("resolve, repeated", repeated, theirs, 1 / 1.5)
    faster("resolve, first run", first, theirs, 0.5)
    report("resolve, peak memory", f"{megabytes:.0f} MB", "< 60 MB", megabytes < 60)
