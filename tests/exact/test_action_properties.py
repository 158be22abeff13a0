"""Generated actions: exact odds against every sequence of dice through `resolve`, and against sampling."""

from pathlib import Path
from random import Random

import yaml
from hypothesis import assume, given, settings, strategies as st

import rulecast
from helpers import TooManyRolls, every_outcome, tally
from rulecast.engine.runtime.streams import Stream

COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]


class Author(Random):
    """Writes random steps. `names` holds the pools, the numbers and the characters in scope."""

    def number(self, names, depth=0):
        if depth < 2 and self.random() < 0.3:
            a, b = self.number(names, depth + 1), self.number(names, depth + 1)
            return self.choice(
                [f"({a} + {b})", f"({a} - {b})", f"max({a}, {b})", f"({a} if {self.test(names, 2)} else {b})"]
            )
        who, small = self.choice(names["who"]), self.randrange(5)
        leaves = [*names["number"], "total", f"{who}.hp", f"{who}.tool.bite({who})", f"{who}.lack", str(small)]
        if not names["pool"] or self.random() < 0.4:
            return self.choice([*leaves, "d2", "steps[d3].size"])
        pool = self.choice(names["pool"])
        looks = [
            pool,
            f"count({pool} {self.choice(COMPARISONS)} {self.choice(leaves)})",
            f"highest(pool({pool}, d2), 2)",
        ]
        return self.choice(
            [
                *looks,
                f"sum(x for x in {pool} if x > 1)",
                *(f"{look}({pool})" for look in ("highest", "lowest", "size", "net")),
            ]
        )

    def test(self, names, depth=1):
        one, other = (
            f"{self.number(names, depth)} {self.choice(COMPARISONS)} {self.number(names, 2)}" for _ in range(2)
        )
        return self.choice([one, one, f"{one} and {other}", f"not ({one} or {other})"])

    def block(self, names, depth=0, may_call=True):
        names = {kind: list(known) for kind, known in names.items()}
        kinds = (
            ["pool", "let", "set", "set", "set", "who", "stop_if", "require"]
            + ["if", "repeat", "for_each"] * (depth < 2)
            + ["do"] * may_call
        )
        chosen = ["pool"] * (depth == 0) + self.choices(kinds, k=self.randint(1, 5 - depth * 2))
        return [self.step(kind, names, depth, may_call) for kind in chosen]

    def step(self, kind, names, depth, may_call):
        name, who = f"n{sum(map(len, names.values()))}", self.choice(names["who"])
        number, test = self.number(names), self.test(names)
        if kind in ("pool", "let", "who"):
            pools = ["2d3", "3d2", "3d3kh2", "3d2dl", "2d2ro1", "(d2)d2", f"2d2 if {test} else d3"]
            value = self.choice(
                pools
                + [f"pool({one}, d2)" for one in names["pool"]]
                + [f"{one} if {test} else d2" for one in names["pool"]]
            )
            names["number" if kind == "let" else kind].append(name)
            return {"let": {name: {"pool": value, "let": f"{number} + 0", "who": f"a if {test} else b"}[kind]}}
        if kind == "set":
            changes = [{"total": f"total * 2 + {number}"}] * 3 + [{f"{who}.hp": f"{who}.hp - {number}"}] * 2
            return {
                "set": self.choice(
                    [*changes, {f"{who}.tool": f"saw if {test} else awl"}, {f"{who}.marks[{who}.tool]": number}]
                )
            }
        if kind in ("require", "stop_if"):
            return {kind: f"{test} or d2 == 1" if kind == "require" else test}
        if kind == "do":
            names["number"].append(f"{name}.total")
            return {"do": "helper", "with": {"a": who}, "as": name}
        if kind == "for_each":
            inner = self.block(names | {"number": [*names["number"], name]}, depth + 1, may_call)
            return {"for_each": name, "in": self.choice(["[1, 2]", "[total, 1]", *names["pool"]]), "steps": inner}
        one, other = (self.block(names, depth + 1, may_call) for _ in range(2))
        return {"if": test, "then": one, "else": other} if kind == "if" else {"repeat": 2, "while": test, "steps": one}


GAME = yaml.safe_load("""
format: 1
sheet:
  hp: {default: 4, min: 0, max: 6}
  lack: {is: 6 - hp}
  tool: {type: tools, default: awl}
  marks: {type: map of tools to int, default: {}}
catalogs:
  tools:
    fields: {bite: formula}
    entries: {awl: {bite: hp / 2}, saw: {bite: d2}}
tables:
  steps: {columns: {size: int}, rows: {1-2: 0, "3": 2}}
formulas:
  net: {takes: {dice: pool}, is: count(dice >= 2) - count(dice == 1)}
""")
START = {"pool": [], "number": [], "who": ["a", "b"]}


@settings(max_examples=max(60, settings().max_examples // 10))
@given(st.integers(0, 10**9))
def test_actions_agree_with_every_sequence_of_dice(seed):
    author = Author(seed)
    main, helper = author.block(START), author.block(START, 1, may_call=False)
    head = {"inputs": {"a": "character", "b": "character"}, "results": {"total": 0}}
    actions = {"main": head | {"steps": main}, "helper": head | {"steps": helper}}
    Path("game.yaml").write_text(yaml.safe_dump(GAME | {"actions": actions}, sort_keys=False))
    action = rulecast.load("game.yaml").action("main")
    try:
        outcomes = list(every_outcome(action, 300))
    except TooManyRolls:
        assume(False)
    played = [(result, chance) for result, chance in outcomes if result]
    assume(played)

    def after(result, key, start):
        return result.changes.get(key, (None, start))[1] if result else start

    def total(result):
        return result.results["total"] if result else 0

    joint = "total * 100 + a.hp * 10 + b.hp"
    odds = action.odds([joint, "b.marks"])
    assert odds.refused == sum(chance for result, chance in outcomes if not result)
    assert dict(odds[joint]) == tally(
        (total(one) * 100 + after(one, "a.hp", 4) * 10 + after(one, "b.hp", 4), p) for one, p in outcomes
    )
    assert {frozenset(marks.items()): p for marks, p in odds["b.marks"].items()} == tally(
        (frozenset(after(one, "b.marks", {}).items()), p) for one, p in outcomes
    )
    assert dict(action.odds()["total"]) == tally((total(one), p) for one, p in outcomes)
    assert dict(action.odds(given="not refused")["total"]) == tally((total(one), p) for one, p in played)
    assert all(str(one.trace).startswith("A: main") for one, _ in played[:5])
    try:
        assert action.sample(1, seed) == [action.resolve(dice=Stream(seed).pick).results]
    except rulecast.Refused:
        assert odds.refused > 0
