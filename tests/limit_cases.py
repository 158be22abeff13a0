"""For each limit, its words in the manual and in the refusal, and files and a command that go past it."""

import io
import zipfile

ACT = "format: 1\nactions:\n  a:\n    results: {n: 2}\n    steps:\n"
RESOLVE, CHECK = "resolve a.yaml a --seed 1", "check a.yaml"
DUEL = """format: 1
sheet: {hp: 9, n: 0}
characters: {x: {}}
actions: {a: {inputs: {attacker: character}, steps: [%s]}}
fight: {round: [a], out: hp == 0, %s}
"""


def act(step, result="2"):
    return f"{ACT.replace('2', result)}      - {step}\n"


def nested(depth, inside="[set: {n: d2}]"):
    return inside if not depth else f"[{{repeat: d1, steps: {nested(depth - 1, inside)}}}]"


def workbook():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", " " * 50_000_001)
    return packed.getvalue()


def chain(size):
    files = {f"f{at}.yaml": f"format: 1\nextends: f{at + 1}.yaml\n" for at in range(size)}
    return files | {f"f{size}.yaml": "format: 1\n", "a.yaml": "format: 1\nextends: f0.yaml\n"}


LIST = f"{{type: list of int, default: {[1] * 999}}}"
DOUBLING = 'types: {r: {t: {type: template, takes: {s: text}}}}\nconstants: {twice: {type: r, value: {t: "{s}{s}"}}}'
KEEPER = """format: 1
actions:
  a:
    results: {n: {type: list of character, default: []}}
    steps: [{repeat: 21, steps: [{do: b, as: it}, set: {n: "n + [it.made]"}]}]
  b: {inputs: {new: character}, results: {made: character}, steps: [set: {made: new}]}
"""

# By the name of the limit. A file's content may be a function, so that the large ones are made only when needed.
CASES = {
    "FILE_BYTES": ("10,000,000 bytes", lambda: "format: 1\n" + "#" * 10_000_000, CHECK),
    "STATE_BYTES": (
        "3,000,000 bytes",
        {
            "a.yaml": act("say: x"),
            "s.yaml": lambda: "format: 1\nruleset: a\ncharacters: {}\nlog:\n" + "- action: a\n" * 260_000,
        },
        f"{RESOLVE} --state s.yaml",
    ),
    "WORKBOOK_BYTES": ("50,000,000 bytes", {"a.xlsx": workbook}, "import a.xlsx -o b.yaml"),
    "WORKBOOK_CELLS": ("1,000,000 cells", {"a.xlsx": workbook}, "import a.xlsx -o b.yaml"),
    "RECORD_CELLS": (
        "5,000,000 cells",
        {"a.json": lambda: "".join(f'{{"name": "a", "key {at}": 1}}\n' for at in range(3_000))},
        "import a.json -o b.yaml",
    ),
    "FILES": ("100 files", chain(99), CHECK),
    "NESTING": ("50 levels", "format: 1\nname: " + "[" * 5_000, CHECK),
    "YAML_VALUES": ("1,000,000 values in one file", lambda: "format: 1\nname:\n" + "- []\n" * 340_000, CHECK),
    "ALIAS_VALUES": (
        "200,000 values brought in",
        "format: 1\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        CHECK,
    ),
    "TYPE_DEPTH": ("8 levels", "format: 1\nsheet: {x: " + "list of " * 9 + "int}", CHECK),
    "FORMULA_LENGTH": ("2,000 characters", "format: 1\nformulas: {f: " + "1+" * 1_000 + "1}", CHECK),
    "FORMULA_DEPTH": ("60 operations", "format: 1\nformulas: {f: " + "(" * 900 + "1" + ")" * 900 + "}", CHECK),
    "DICE": ("10,000 dice", act("set: {n: 10001d6}"), RESOLVE),
    "DICE_THROWN": ("30,000 dice", act("set: {n: 99d1000000r>1}"), RESOLVE),
    "SIDES": ("1,000,000 sides", act("set: {n: d1000001}"), RESOLVE),
    "NUMBER_DIGITS": ("30 digits", act("set: {n: d2" + " * 999999" * 6 + "}"), RESOLVE),
    "LIST_ITEMS": ("1,000 items", act("set: {n: 'n + [1, 2]'}", LIST), RESOLVE),
    "TEXT_LENGTH": (
        "100,000 characters",
        act("{repeat: 99, steps: [set: {n: twice.t(n)}]}", "{type: text, default: x}") + DOUBLING,
        RESOLVE,
    ),
    "CALL_DEPTH": (
        "30 rules",
        "format: 1\nformulas:\n  f0: 1\n" + "".join(f"  f{n + 1}: f{n}\n" for n in range(30)),
        CHECK,
    ),
    "LOOP_DEPTH": (
        "15 loops",
        act(nested(8, "[do: b]")[1:-1]) + f"  b: {{results: {{n: 0}}, steps: {nested(8)}}}",
        CHECK,
    ),
    "CASES": ("100 cases", act("cases: [" + "{if: d2 == 1, then: []}, " * 101 + "]"), CHECK),
    "PROGRAM_SIZE": (
        "50,000 operations",
        act("set: {n: f25}") + "formulas:\n  f0: d2\n" + "".join(f"  f{n + 1}: f{n} + f{n}\n" for n in range(25)),
        CHECK,
    ),
    "STEPS": ("100,000 steps", act("{repeat: 999, steps: [{repeat: 999, steps: [set: {n: d2}]}]}"), RESOLVE),
    "TRACE_SIZE": ("10,000,000 characters and items", act(f"{{repeat: 45000, steps: [say: {'x' * 90_000}]}}"), RESOLVE),
    "SPARES": ("20 kept characters", KEEPER, RESOLVE),
    "FIGHTERS": ("100 fighters", DUEL % ("", ""), "fight a.yaml x " + ",".join("x" * 100)),
    "ROUNDS": ("10,000 rounds", DUEL % ("", "limit: 10001"), CHECK),
    "NARRATED_STEPS": ("200,000 narrated steps", DUEL % ("{repeat: 9000, steps: []}", ""), "fight a.yaml x x"),
    "COMBINATIONS": ("20,000 combinations", {}, "compare fallout attack --vary handicap=0..200 --vary extra_ap=0..99"),
    "GROUP_DEPTH": (
        "10 groups",
        DUEL % ("", "") + "groups:\n  g0: [x]\n" + "".join(f"  g{n + 1}: [g{n}]\n" for n in range(10)),
        CHECK,
    ),
    "PRICES": (
        "2,000 prices",
        "format: 1\nactions: {a: {inputs: {w: ws}, results: {n: 0}, steps: []}}\ncatalogs:\n  ws:\n"
        "    fields: {cost: 1}\n    entries:\n" + "".join(f"      w{n}: {{}}\n" for n in range(2001)),
        "compare a.yaml a --vary w --price cost",
    ),
    "BOUND_EFFORT": (
        "up to the limit of 10",
        "format: 1\nextends: fallout\nbalance: {b: {do: attack, effort: 11, keep: {hit: 1}}}",
        CHECK,
    ),
    "ODDS_STATES": ("1,000,000 outcomes", {}, "roll d1001*d1000 --odds"),
    "ODDS_CELLS": ("8,000,000 values", {}, "roll d1001*d1000 --odds"),
    "ODDS_BITS": ("800,000,000 bits", {}, "roll 5000d6 --odds"),
    "ODDS_WORK": ("120,000,000 units", {}, "roll 100d100kh50 --odds"),
    "FIGHT_STATES": (
        "2,000,000 states",
        DUEL % ("set: {attacker.n: d1500}", "limit: 2"),
        "fight a.yaml x x --odds",
    ),
    "FIGHT_MOVES": (
        "15,000,000 moves",
        DUEL % ("set: {attacker.n: d4000}", "limit: 1"),
        "fight a.yaml x x --odds",
    ),
    "FIGHT_ORDERS": ("5,040 orders", DUEL % ("", "initiative: d6"), "fight a.yaml x,x,x,x x,x,x,x --odds"),
    "a list that changes in a loop": (
        "10,000,000 characters and items",
        act("{repeat: 45000, steps: [set: {n: 'n - [2] + [2]'}]}", LIST),
        RESOLVE,
    ),
}


def set_up(case, folder):
    """Write a case's files, and give its words and its command."""
    words, files, command = CASES[case]
    for name, content in (files if isinstance(files, dict) else {"a.yaml": files}).items():
        made = content() if callable(content) else content
        (folder / name).write_bytes(made if isinstance(made, bytes) else made.encode())
    return words, command.split()
