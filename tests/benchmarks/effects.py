"""A fight with 50 effects declared and none in play, beside the same fight without them."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import in_turns, report

import rulecast

EFFECT = """\
  ailing_{n}:
    lasts: d4
    while: giver.hp > 0
    adds: {{AG: -1}}
    before_turn: [{{set: {{bearer.hp: bearer.hp - 1}}}}]
    actions: {{attack: {{as: attacker, after: {{harm: [{{give: ailing_{next}, to: defender}}]}}}}}}
"""
SIDES = (["raider", "raider"], ["butcher", "guard"])
WAYS = {
    "sampled": lambda rules: rules.fight(*SIDES).simulate(5_000, 1),
    "narrated": lambda rules: rules.fight(*SIDES).play(1),
    "exact": lambda rules: rules.fight(["raider"], ["guard"]).odds(),
}


def processor_time(way, path):
    rules, start = rulecast.load(path), time.process_time()
    way(rules)
    return time.process_time() - start


def main():
    with TemporaryDirectory() as folder:
        plain, declared, head = (
            Path(folder, "plain.yaml"),
            Path(folder, "declared.yaml"),
            "format: 1\nextends: fallout\n",
        )
        plain.write_text(head, encoding="utf-8")
        effects = "".join(EFFECT.format(n=n, next=(n + 1) % 50) for n in range(50))
        declared.write_text(f"{head}effects:\n{effects}", encoding="utf-8")
        for name, way in WAYS.items():
            ours, theirs = in_turns([partial(processor_time, way, path) for path in (declared, plain)], 3)
            report(f"50 idle effects, {name}", f"{ours / theirs:.2f}x", "<= 1.2x", ours <= 1.2 * theirs)
