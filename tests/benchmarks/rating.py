"""Rating a bestiary on one core, beside the release sampling 20,000 fights of the same party."""

from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from measure import BIN, faster, process, report
from sampling import HEROES, MONSTERS, ours, with_the_release

import rulecast

WEAPONS = ["longsword", "greataxe", "mace", "shortbow", "ogre_club", "rapier"]


def bestiary(party, size):
    """Monsters at random, from a goblin's strength to a giant's."""
    random, lines = Random(1), ["format: 1", f"extends: {party.name}", "characters:"]
    for at in range(size):
        fields = {
            "STR": random.randint(8, 20),
            "DEX": random.randint(8, 16),
            "max_hp": random.choice([7, 11, 15, 22, 32, 45, 59, 84, 130]),
            "armor_class": random.randint(11, 18),
            "weapon": random.choice(WEAPONS),
            "attacks": random.choice([1, 1, 2, 3]),
        }
        lines.append(f"  m{at}: {fields}")
    lines.append(f"groups: {{foes: {[f'm{at}' for at in range(size)]}}}")
    (path := party.with_name(f"foes-{size}.yaml")).write_text("\n".join(lines), encoding="utf-8")
    return path


def rate(ruleset, members, *values):
    return process(BIN / "rulecast", "rate", ruleset, members, "--against", HEROES, "--workers", 1, *values)


def main():
    with TemporaryDirectory() as name:
        party = with_the_release(folder := Path(name))
        theirs, _ = ours(party, HEROES, MONSTERS, 20_000, PYTHONPATH=str(folder / "interpreter"))()
        (few, _), (many, megabytes) = (rate(bestiary(party, size), "foes") for size in (30, 300))
    faster("30 monsters (the release's 20,000 fights)", few, theirs, 1)
    report("300 monsters over 30", f"{many / few:.2f}x", "<= 12x", many <= 12 * few, f"{many:.1f} s")
    report("300 monsters, peak memory", f"{megabytes:.0f} MB", "< 300 MB", megabytes < 300)
    monsters = ",".join(one.text for one in rulecast.load("srd5-encounters").program.groups["monsters"].members[:30])
    faster("30 of srd5-encounters (the same)", rate("srd5-encounters", monsters, "side1.level=3")[0], theirs, 1)
