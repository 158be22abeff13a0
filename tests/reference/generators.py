"""Writes random actions and fights, as plain dicts."""

import re
from pathlib import Path
from random import Random

import yaml

from reference.formula_writer import FormulaWriter

GAME = yaml.safe_load(Path(__file__).with_name("game.yaml").read_text(encoding="utf-8"))
# `characters` are held in lets and results, `links` are those held on a sheet, and `extras` are those that an input's
# default brings in.
TOPICS = ["lists", "maps", "pools", "formulas", "characters", "links", "extras", "order", "inside", "symbols", "decks"]
RESULTS = {
    "total": 0,
    "gauge": {"default": 1, "min": -1, "max": 3},
    "share": {"type": "number", "default": 0},
    "flag": False,
    "found": {"type": "list of int", "default": []},
    "scores": {"type": "map of int to int", "default": {}},
    "rolled": "pool or none",
    "trick": "formula or none",
    "chosen": "character or none",
    "party": {"type": "list of character", "default": []},
}
SIDES = {
    2: [[["ann"], ["bob"]], [["cy"], ["ann"]]],
    3: [[["ann"], ["bob"], ["cy"]], [["cy", "bob"], ["ann"]], [["bob"], ["ann", "cy"]]],
}
INITIATIVES = ["d2", "hp", "1", "d2 + lack", "hp / 2", "size(bag) + size(notches)", "tool.bite(self)"]
OUTS = ["hp == 0", "hp == 0", "hp == 0", "hp <= 1", "lack >= 3"]


class Author(FormulaWriter):
    """A step's method gives a list of steps, and adds whatever they bind to `names`."""

    def block(self, names, depth, length):
        names = {kind: list(known) for kind, known in names.items()}
        return [step for _ in range(self.randint(1, length)) for step in self.step(names, depth)]

    def step(self, names, depth):
        kinds = [self.let] * 2 + [self.set] * 6 + [self.leave] + [self.do] * bool(names["action"]) * 2
        if depth < 2:
            kinds += [self.branch, self.repeat, self.for_each, self.for_each, self.cases]
        if "maps" in self.topics:
            kinds += [self.shuffle_keys]
        if "decks" in self.topics:
            kinds += [self.draw] * 3
        if "inside" in self.topics:
            kinds += [self.volley]
        if "links" in self.topics:
            kinds += [self.through_sheet] * 2
        if "extras" in self.topics and names["action"]:
            kinds += [self.summon] * 5
        return self.choice(kinds)(names, depth)

    def inner(self, names, depth):
        steps = self.block(names, depth + 1, 2)
        if self.random() < 0.2:
            steps.append(self.choice([{"stop_if": "d2 == 1"}, {"stop": "Enough."}]))
        return steps

    def let(self, names, depth):
        bound = {}
        by_topic = {"lists": "list", "maps": "map", "pools": "pool", "characters": "who"}
        kinds = ["whole", "tool"] + [kind for topic, kind in by_topic.items() if topic in self.topics] * 3
        for kind in self.choices(kinds, k=self.randint(1, 2)):
            name = self.fresh()
            bound[name] = getattr(self, kind)(names)
            names[kind].append(name)
        return [{"let": bound}]

    def set(self, names, depth):
        return [{"set": dict(self.change(names) for _ in range(self.choice([1, 1, 2])))}]

    def change(self, names):
        who = self.choice(names["who"])

        def stored(result, field, kind):
            return self.choice([result, f"{who}.{field}"]), kind(names)

        return self.pick(
            # Multiplying makes the total tell how often, and in what order, the steps ran.
            lambda: ("total", f"total * 2 + {self.number(names)}"),
            lambda: ("total", f"total * 2 + {self.number(names)}"),
            lambda: (f"{who}.hp", f"{who}.hp {self.choice('--+')} {self.number(names, 1)}"),
            lambda: (f"{who}.hp", f"{who}.hp {self.choice('--+')} {self.number(names, 1)}"),
            lambda: (self.choice(["gauge", "share", f"{who}.vigour"]), self.number(names)),
            lambda: self.choice([("flag", self.test(names)), (f"{who}.tool", self.tool(names))]),
            lambda: (f"{who}.mood", f"wild if {self.test(names, 1)} else calm"),
            lists=[
                lambda: stored("found", "bag", self.list),
                lambda: (f"{who}.bag", f"{who}.bag + [{self.whole(names, 1)}]"),
                lambda: (f"{who}.kit", f"{who}.kit {self.choice('+-')} [{self.tool(names, 1)}]"),
            ],
            maps=[
                lambda: (f"{self.choice(['scores', who + '.notches'])}[{self.whole(names, 2)}]", self.number(names, 1)),
                lambda: (f"{who}.marks[{self.tool(names, 1)}]", self.number(names, 2)),
                lambda: stored("scores", "notches", self.map),
            ],
            pools=[
                lambda: stored("rolled", "kept", self.pool),
                lambda: (f"{who}.hands", f"{who}.hands + [sure_pool({self.pool(names)})]"),
            ],
            formulas=[lambda: ("trick", f"(tools.saw if d2 == 1 else awl).{self.choice(['bite', 'knack'])}")],
            characters=[
                lambda: ("chosen", self.who(names)),
                lambda: ("party", self.crowd(names)),
                lambda: (
                    f"(attacker if d2 == 1 else {who}).{self.choice(['hp', 'notches[d2]'])}",
                    self.whole(names, 1),
                ),
            ],
            links=[
                lambda: (f"{who}.foe", self.who(names)),
                lambda: (f"{who}.seen", self.crowd(names)),
                lambda: (f"{who}.foe", self.choice(["none", "chosen", self.field(names, "foe")])),
            ],
        )

    def draw(self, names, depth):
        name, deck, is_hand = self.fresh(), self.field(names, "cards"), self.random() < 0.5
        refill = {"if": f"size({deck}) < 2", "then": [{"set": {deck: f"[2, {self.whole(names, 2)}, 0] + {deck}"}}]}
        used = self.choice([f"sum({name})", f"{name}[1]"]) if is_hand else name
        drawn = {"draw": name, "from": deck} | ({"count": self.choice([2, "d2"])} if is_hand else {})
        return [refill, drawn, {"set": {"total": f"total * 2 + {used}"}}]

    def volley(self, names, depth):
        """The hits of one pool are the dice of the next."""
        first, second, hits = self.fresh(), self.fresh(), self.fresh()
        size = self.choice([f"count({first} >= 2)", f"count({first} > 1) - count({first} == 3)", f"size({first}) - 1"])
        chain = {first: self.choice(["2d3", "(d2)d3", "pool(d2, d3)"]), hits: size, second: f"({hits})d2"}
        tally = f"count({second} == 2) + {self.choice([hits, second, f'2 * count({first} == 1)', '0'])}"
        return [{"let": chain}, {"set": {"total": f"total * 2 + ({tally})", "gauge": self.choice([hits, "gauge"])}}]

    def shuffle_keys(self, names, depth):
        """Maps that differ only in their order, and a loop that can tell, are too rare to be left to chance."""
        key, place = self.fresh(), self.choice(["scores", self.field(names, "notches")])
        told = self.choice(["total", self.field(names, "hp")])
        return [
            {"set": {f"{place}[d2]": 1, f"{place}[1]": 1, f"{place}[2]": 1}},
            {"for_each": key, "in": place, "steps": [{"set": {told: f"{key} + {told} % 2"}}]},
        ][: self.randint(1, 2)]

    def through_sheet(self, names, depth):
        """Hurts whoever a sheet points to, who need not be among the action's inputs."""
        name, who = self.fresh(), self.choice(names["who"])
        hurt = {"set": {f"{name}.hp": f"{name}.hp - 1", "total": f"total * 2 + {name}.hp"}}
        foe = {"let": {name: self.choice([f"{who}.foe", f"{who}.foe if d2 == 1 else attacker"])}}
        return self.pick(
            lambda: [{"if": f"{who}.foe != none", "then": [foe, hurt], "else": [{"set": {f"{who}.foe": "defender"}}]}],
            lambda: [{"for_each": name, "in": f"{who}.seen", "steps": [hurt]}],
        )

    def summon(self, names, depth):
        """Reaches one `do` never, once or twice, and then looks for the extras that it left."""
        return [{"repeat": self.choice([2, "d3 - 1"]), "steps": [{"do": "jab"}]}, *self.through_sheet(names, depth)]

    def leave(self, names, depth):
        test = self.test(names)
        return self.pick(
            lambda: [{"require": f"{test} or d2 == 1", "message": f"Broke rule {self.fresh()}."}],
            lambda: [{"stop_if": f"{test} and {self.test(names, 2)}"}],
            lambda: [{"stop_if": test, "message": "{attacker} stops at {total}."}],
        )

    def do(self, names, depth):
        given = {"attacker": self.who(names), "defender": self.who(names), "power": self.number(names, 1)}
        step = {"do": self.choice(names["action"])}
        if keys := self.sample(list(given), self.randint(0, 2)):
            step["with"] = {key: given[key] for key in keys}
        if step["do"].endswith(".use"):
            return [step]
        name = self.fresh()
        names["whole"] += [f"{name}.total", f"{name}.gauge"]
        names["list"].append(f"{name}.found")
        names["map"].append(f"{name}.scores")
        kept = [("total", f"total + {name}.total"), *((key, f"{name}.{key}") for key in ("rolled", "chosen"))]
        return [step | {"as": name}, {"set": dict([self.choice(kept)])}]

    def branch(self, names, depth):
        step = {"if": self.test(names), "then": self.inner(names, depth)}
        return [step | {"else": self.inner(names, depth)} if self.random() < 0.6 else step]

    def cases(self, names, depth):
        cases = [{"if": self.test(names), "then": self.inner(names, depth)} for _ in range(self.randint(1, 3))]
        return [{"cases": [*cases, {"else": self.inner(names, depth)}] if self.random() < 0.6 else cases}]

    def repeat(self, names, depth):
        step = {"repeat": self.choice([1, 2, 2, 3, "d2", f"clamp({self.whole(names, 2)}, 0, 2)"])}
        if self.random() < 0.6:
            step["while"] = self.choice([self.test(names), "d3 > 1"])
        return [step | {"steps": self.inner(names, depth)}]

    def for_each(self, names, depth):
        kind, over = self.pick(
            lambda: self.choice([("whole", "[2, total]"), ("tool", "tools")]),
            lists=[lambda: ("whole", self.list(names)), lambda: ("tool", self.field(names, "kit"))],
            maps=[lambda: ("whole", self.map(names)), lambda: ("tool", self.field(names, "marks"))],
            pools=[lambda: ("whole", self.pool(names)), lambda: ("pool", self.field(names, "hands"))],
            characters=[lambda: ("who", self.crowd(names))],
        )
        name = self.fresh()
        return [{"for_each": name, "in": over, "steps": self.inner(names | {kind: [name]}, depth)}]

    def action(self, length, calls=(), power=1, extra=False):
        inputs = {"attacker": "character", "defender": "character", "power": power}
        names = {
            "whole": ["total", "gauge", "power"],
            "who": ["attacker", "defender"],
            "tool": ["tools.saw", "tools.awl"],
            "list": ["found"],
            "map": ["scores"],
            "pool": [],
            "action": calls,
        }
        if extra and "extras" in self.topics:
            inputs["extra"] = {"type": "character", "default": "imp"}
            names["who"] += ["extra"] * 2
        steps = self.block(names, 0 if calls else 1, length)
        if "extra" in inputs and self.random() < 0.8:
            # An extra that is kept on a sheet outlives its action, and meets the next one.
            kept = self.choice([("attacker.foe", "extra"), ("attacker.seen", "attacker.seen + [extra]")])
            steps = [*self.through_sheet(names, 1), *steps, {"set": dict([("extra.hp", "extra.hp - 1"), kept])}]
        return {"inputs": inputs, "results": RESULTS, "steps": steps}

    def ruleset(self, length, extra=False):
        """`main` may do `aid`, which may do `jab`. Their defaults differ, to show whose `power` is used."""
        actions = {
            "main": self.action(length, ["aid", "jab", "attacker.tool.use"], extra=extra),
            "aid": self.action(2, ["jab"], power=2, extra=True),
            "jab": self.action(2, power=3, extra=True),
        }
        return GAME | {"rounding": self.choice(["down", "up", "nearest"]), "actions": actions}


def trimmed(ruleset):
    """Without the fields and results that nothing names. Even unused, they change which paths the product takes."""
    steps = [action["steps"] for action in ruleset["actions"].values()]
    named = {"vigour", "hp", "total", "gauge", *re.findall(r"\w+", str([steps, ruleset.get("fight")]))}

    def only_named(mapping):
        return {key: value for key, value in mapping.items() if key in named}

    if "omen" not in named:  # any named die makes all pools remember their kinds
        formulas = {name: one for name, one in ruleset["formulas"].items() if name != "light"}
        ruleset = {key: part for key, part in ruleset.items() if key != "dice"} | {"formulas": formulas}
    return ruleset | {
        "sheet": only_named(ruleset["sheet"]),
        "characters": {name: only_named(given) for name, given in ruleset["characters"].items()},
        "actions": {name: action | {"results": only_named(RESULTS)} for name, action in ruleset["actions"].items()},
    }


def action_case(seed, topics, wild=False):
    """A ruleset, and the values to give its action `main`."""
    author = Author(seed, topics, wild)
    values = author.choice([{}, {"attacker": "bob", "power": 2}, {"attacker": "cy", "defender": "bob"}])
    return trimmed(author.ruleset(8 if wild else 6)), values


def fight_case(seed, topics, fighters, wild=False):
    """A ruleset with a fight, and the sides."""
    author = Author(seed, topics, wild)
    ruleset = author.ruleset(4 if wild else 2, extra=author.random() < 0.5)
    # Without a sure way to be hurt, most fights would be draws, which show little.
    victim = author.pick(lambda: "defender", characters=[lambda: "attacker if d2 == 1 else defender"])
    blow = [{"let": {"victim": victim}}, {"set": {"victim.hp": f"victim.hp - {author.choice(['1', 'd2', 'coin'])}"}}]
    main = ruleset["actions"]["main"]
    main["steps"] = author.choice([blow + main["steps"], main["steps"] + blow])
    fight = {
        "round": author.choice([["main"], ["main"], ["main", "jab"], ["jab", "main"]]),
        "out": author.choice(OUTS),
        "limit": author.randint(1, 4 if wild else 2),
    }
    if "links" in topics and author.random() < 0.3:
        fight["out"] += " or (foe != none and foe.hp == 0)"
    if author.random() < 0.6:
        fight["initiative"] = author.choice(INITIATIVES)
    return trimmed(ruleset | {"fight": fight}), author.choice(SIDES[fighters])


def party_case(seed, sizes):
    """A fight that uses the rules for parties, and the sides. Its fighters are alike but for their hit points."""
    author = Random(seed)

    def sometimes(chance, **keys):
        return keys if author.random() < chance else {}

    def action(*steps, **inputs):
        lists = {"allies": "list of character", "enemies": "list of character"}
        return {"inputs": {"attacker": "character"} | inputs | lists, "steps": list(steps)}

    standing = "[e for e in enemies if e.hp > 0] + [enemies[1]]"
    aims = ["pick(enemies)", "min(e for e in enemies by e.hp)", f"({standing})[1]", "enemies[size(enemies)]"]
    strike = [
        {"choose": "victim", "in": "enemies"} | sometimes(0.7, usually=author.choice(["defender", *aims])),
        {"choose": "hard", "in": "[false, true]"} | sometimes(0.5, usually="victim.hp > 1"),
        {"require": author.choice(["true", "not hard or attacker.hp > 1"])},
        {"set": {"victim.hp": "victim.hp - ((2 if d2 == 1 else 0) if hard else 1)"}},
    ]
    tend = [
        {"choose": "patient", "in": "[attacker] + allies"}
        | sometimes(0.5, usually="([attacker] + allies)[1 + size(allies)]"),
        {"if": "patient.hp == 0", "then": [{"set": {"patient.hp": "1", "patient.scars": "patient.scars + 1"}}]},
    ]
    rallies = ["fight.round == 1", "fight.round % 2 == 0", "fight.round > attacker.hp", "side(attacker) == 2"]
    rallies += ["any(one.hp == 0 for one in fight.fighters if side(one) == side(attacker))"]
    actions = {
        "strike": action(*strike, defender="character"),
        "tend": action(*tend),
        "rally": action(
            {"if": author.choice(rallies), "then": [{"set": {"attacker.scars": "1 - min(attacker.scars, 1)"}}]}
        ),
        "line_up": action({"set": {"attacker.place": author.choice(["d2", "attacker.hp"])}}),
        "bleed": action({"set": {"attacker.hp": "attacker.hp - (1 if attacker.scars > 0 else 0)"}}),
    }
    fight = {"round": author.choice([["strike"], ["strike", "tend"], ["tend", "strike"]]), "out": "hp == 0"}
    fight |= sometimes(0.6, down="hp == 0", out=author.choice(["scars >= 2", "hp == 0 and scars >= 1"]))
    fight |= sometimes(0.4, start=["line_up"], initiative="place") or sometimes(0.3, initiative="hp")
    fight |= sometimes(0.4, before_round=["bleed"]) | sometimes(0.4, together=["strike"])
    fight |= sometimes(0.5, target=author.choice(aims)) | {"limit": author.randint(1, 2 if sum(sizes) < 5 else 5)}
    ranks = ["d2", "[d2, hp]", "[hp, -side(self)]", "place", "hp + fight.round % 2"]
    how = {"is": author.choice(ranks)} | sometimes(0.5, rolled="once") | sometimes(0.5, by="side")
    fight |= (
        sometimes(0.4, initiative=how) | sometimes(0.3, before_turn=["bleed"]) | sometimes(0.3, after_turn=["rally"])
    )
    fight |= sometimes(0.15, before_turn=["rally", "bleed"], after_turn=["tend"])
    sides = [[f"{'abc'[side]}{at}" for at in range(size)] for side, size in enumerate(sizes)]
    sheet = {"hp": {"default": 2, "min": 0}, "scars": 0, "place": 0}
    characters = {name: {"hp": author.randint(1, 3)} for side in sides for name in side}
    return {"format": 1, "sheet": sheet, "characters": characters, "actions": actions, "fight": fight}, sides
