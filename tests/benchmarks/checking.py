"""`rulecast check` on a long catalog, beside check-jsonschema on the same file. No two formulas in it are alike."""

from pathlib import Path
from tempfile import TemporaryDirectory

from measure import BIN, HERE, faster, in_turns, process, report

WEAPON = """\
      blade {n}:
        kinds: [bladed weapon, short sword]
        cost: {n}
        attacks:
          swing: {{ap: 2, damage: 2D3+{n}+((ST+AG)/2)}}
          thrust: {{ap: 3, damage: 1D6+{n}+(ST/2)}}
        size: medium
        min_strength: 2
        weight: 6
"""


def catalog(folder, size):
    path = Path(folder, f"{size}.yaml")
    head = "format: 1\nextends: fallout\ncatalogs:\n  weapons:\n    entries:\n"
    path.write_text(head + "".join(WEAPON.format(n=n) for n in range(size)), encoding="utf-8")
    return path


def main():
    schema = HERE.parent.parent / "schemas/ruleset.schema.json"
    with TemporaryDirectory() as folder:
        small, large = catalog(folder, 1_000), catalog(folder, 10_000)
        few, many, theirs = in_turns(
            [
                lambda: process(BIN / "rulecast", "check", small)[0],
                lambda: process(BIN / "rulecast", "check", large)[0],
                lambda: process(BIN / "check-jsonschema", "--schemafile", schema, large)[0],
            ],
            3,
        )
        megabytes = process(BIN / "rulecast", "check", large)[1]
    faster("check, 10,000 weapons", many, theirs, 3)
    report("check, peak memory", f"{megabytes:.0f} MB", "< 500 MB", megabytes < 500)
    report("check, time for 10,000 over 1,000", f"{many / few:.2f}x", "<= 10x", many <= 10 * few)
    games = ("srd5-encounters", "fallout")
    large, usual = in_turns([lambda game=game: process(BIN / "rulecast", "check", game)[0] for game in games], 3)
    report("check, srd5-encounters over fallout", f"{large / usual:.2f}x", "<= 5x", large <= 5 * usual)
