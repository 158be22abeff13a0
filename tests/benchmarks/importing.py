"""`rulecast import` on 2,000 rows and on 20,000."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import BIN, in_turns, process, report
from openpyxl import Workbook


def files(folder, size):
    table = [["Roll", "Find", "Worth"], *([n, f"Thing number {n}", n % 97] for n in range(1, size + 1))]
    weapons = [["Name", "Cost", "Damage"], *([f"Blade {n}", n, f"2d6+{n}"] for n in range(size))]
    for name, rows in (("table", table), ("list", weapons)):
        Path(folder, f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in [table[0], "---", *table[1:]]]
    Path(folder, "table.md").write_text("".join(lines))
    Path(folder, "table.txt").write_text("".join(f"{n} {words},\nwrapped\n" for n, words, _ in table[1:]))
    foes = [
        {"name": f"Foe {n}", "STR": n % 20 + 1, "DEX": n % 17 + 1, "max_hp": n % 99 + 1, "weapon": "spear"}
        | {"armor_class": f"{n % 9 + 10} (hide)", "lair": {"name": f"Fen {n}", "depths": [n, 2]}}
        for n in range(size)
    ]
    Path(folder, "foes.json").write_text(json.dumps(foes))
    book = Workbook()
    for row in table:
        book.active.append(row)
    book.save(Path(folder, "table.xlsx"))
    return sorted(Path(folder).iterdir())


def main():
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        for pair in zip(files(small, 2_000), files(large, 20_000), strict=True):
            options = ["--dry-run", *(["--extends", "srd5"] if pair[0].stem == "foes" else [])]
            runs = [lambda path=path, more=options: process(BIN / "rulecast", "import", path, *more) for path in pair]
            (few, _), (many, megabytes) = in_turns(runs, 1)
            met = many <= 12 * few and megabytes < 200
            report(
                f"{pair[0].name}, ten times the rows",
                f"{many / few:.1f}x",
                "<= 12x",
                met,
                f"{many:.1f} s, {megabytes:.0f} MB",
            )
