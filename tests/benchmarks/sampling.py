"""Sampled fights beside a simulator in C, and beside the release that sampled in Python. Times are of one core."""

import io
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from math import sqrt
from pathlib import Path
from time import process_time

from measure import BIN, HERE, faster, from_json, in_turns, process, report, seconds

RELEASE = "0bb1f99"
HEROES, MONSTERS = "fighter,rogue,cleric,wizard", "ogre,6xgoblin"


def ours(ruleset, first, second, trials, **environment):
    """From a new process, with compiling included."""
    return lambda: from_json(sys.executable, __file__, HERE / ruleset, first, second, trials, **environment)


def beside(what, contenders, trials, goal):
    """Each gives its seconds, and the first side's share of the wins."""
    (own, chance), (other, their_chance) = in_turns(contenders, 3)
    assert abs(chance - their_chance) < 3 / sqrt(trials), f"{what}: {chance} against {their_chance}"
    faster(what, own, other, goal)


def beside_c(folder):
    subprocess.run(["cc", "-O2", HERE / "old_school.c", "-o", folder / "old_school"], check=True)
    for wolves, ogres, trials in ((6, 2, 1_000_000), (30, 10, 100_000)):
        contenders = [
            ours("old-school.yaml", f"{wolves}xwolf", f"{ogres}xogre", trials),
            lambda given=(wolves, ogres, trials): from_json(folder / "old_school", *given),
        ]
        beside(f"{wolves} against {ogres}, {trials:,} fights (C)", contenders, trials, 0.2)


def with_the_release(folder):
    """Unpacks it, and gives the path of the level-three party on its own `srd5`."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent.parent, check=True, stdout=subprocess.PIPE)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    rules = (HERE / "level-three.yaml").read_text(encoding="utf-8").replace("extends: srd5", "extends: srd5.yaml")
    (path := folder / "rulesets/level-three.yaml").write_text(rules, encoding="utf-8")
    return path


def beside_the_release(folder):
    path = with_the_release(folder)
    for trials, goal in ((2_000, 3), (100_000, 30)):
        fight = (path, HEROES, MONSTERS, trials)
        contenders = [ours(*fight), ours(*fight, PYTHONPATH=str(folder / "interpreter"))]
        beside(f"level three, {trials:,} fights (the release)", contenders, trials, goal)


def on_many_cores():
    from dask.distributed import Client

    import rulecast

    fight, trials = rulecast.load(HERE / "level-three.yaml").fight(HEROES.split(","), MONSTERS.split(",")), 1_500_000
    alone = fight.simulate(trials, 1)

    def on_two_cores():
        with ProcessPoolExecutor(2) as pool:
            assert fight.simulate(trials, 1, pool) == alone

    one, two = in_turns([lambda: seconds(lambda: fight.simulate(trials, 1)), lambda: seconds(on_two_cores)], 2)
    faster("level three, two cores (one core)", two, one, 1.6)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        is_same = fight.simulate(trials, 1, client.get_executor()) == alone
    report("one seed, on Dask and in this process", "same" if is_same else "differs", "same", is_same)


def memory():
    command = (BIN / "rulecast", "fight", HERE / "level-three.yaml", HEROES, MONSTERS, "--workers", 1, "--trials")
    few, many = (process(*command, trials)[1] for trials in (100_000, 1_000_000))
    is_flat = many < min(1.1 * few, 200)
    report("memory, 1,000,000 over 100,000 trials", f"{many / few:.2f}x", "flat", is_flat, f"{many:.0f} MB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        beside_c(Path(folder))
        beside_the_release(Path(folder))
    on_many_cores()
    memory()


if __name__ == "__main__":
    import rulecast

    ruleset, first, second, trials = sys.argv[1:]
    rules = rulecast.load(ruleset)
    start = process_time()
    odds = rules.fight(first.split(","), second.split(",")).simulate(int(trials), 1)
    print([process_time() - start, odds.wins[0]])
