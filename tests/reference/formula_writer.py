"""Writes random formulas for game.yaml that are well typed and cannot fail in play.

Each method writes one kind of value. `names` maps a kind to what is in scope. Forms are lambdas, so that only the one
that is picked is written; they take the depth for their parts, and the first forms of each kind need no parts.
"""

from random import Random

COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]
POOLS = ["2d2", "2d2", "d3", "2d3kh", "3d2kh2", "3d2dl", "2d2kl", "3d2dh1", "d3ro1", "(d2)d2", "0d2", "d[0,0,2]", "dF"]
# These have too many outcomes to try them all.
WILD_POOLS = ["2d4!", "2d3!!", "3d4e>=3kh2", "2d4r1", "2d6r<=2", "4d6ro<=2dl", "d%", "d66", "(d3)d(d4)", "5d10kl(d3)"]


class FormulaWriter(Random):
    def __init__(self, seed, topics, wild=False):
        super().__init__(seed)
        self.topics, self.wild, self.count = topics, wild, 0

    def fresh(self):
        self.count += 1
        return f"n{self.count}"

    def pick(self, *general, **by_topic):
        """Runs one form. Those of the topics at hand are picked about as often as the general ones."""
        special = [form for topic, forms in by_topic.items() if topic in self.topics for form in forms]
        return self.choice(special if special and (not general or self.random() < 0.5) else general)()

    def is_leaf(self, depth):
        return self.random() < 0.25 + 0.3 * depth

    def either(self, kind, names, depth):
        return f"({kind(names, depth + 1)} if {self.test(names, depth + 1)} else {kind(names, depth + 1)})"

    def field(self, names, *fields):
        return f"{self.choice(names['who'])}.{self.choice(fields)}"

    def link(self, names, field, otherwise):
        return self.field(names, field) if "links" in self.topics else otherwise

    def whole(self, names, depth=0):
        if self.is_leaf(depth):
            return self.choice(
                [self.choice(names["whole"]), self.field(names, "hp", "hp", "lack", "vigour"), "d2", *"12"]
            )
        deeper, x, who = depth + 1, self.fresh(), self.choice(names["who"])

        def a(kind=self.whole):
            return kind(names, deeper)

        def each(kind, over, item):
            inner = names | {kind: [x]}
            only = f" if {self.test(inner, deeper + 1)}" if self.random() < 0.3 else ""
            return f"{item(inner, deeper + 1)} for {x} in {a(over)}{only}"

        def looked_up(map_, key):
            return f"({map_}[{key}] if {key} in {map_} else 0)"

        return self.pick(
            lambda: f"({a()} {self.choice('+-*')} {a()})",
            lambda: self.choice([f"({a()} % 3)", f"(-{a()})", f"abs({a()})", f"clamp({a()}, 1, edge)", "coin"]),
            lambda: f"{self.choice(['min', 'max'])}({a()}, {a()})",
            lambda: f"{self.choice(['floor', 'ceil', 'round', 'half'])}({a(self.number)})",
            lambda: self.either(self.whole, names, depth),
            lambda: self.choice([f"{who}.tool.bite({who})", f"spare({who}, {a()})", f"{a(self.tool)}.weight"]),
            lambda: f"wounds[{a(self.number)}].{self.choice(['depth', 'ache'])}",
            lambda: f"tempers[{a()}, {who}.mood].heat",
            lambda: f"grips[{who}.tool, {who}.mood].hold",
            lists=[
                lambda: f"{self.choice(['sum', 'size'])}({a(self.list)})",
                lambda: f"{self.choice(['min', 'max'])}({a(self.list)} + [1])",
                lambda: f"sum({each('whole', self.list, self.whole)})",
                lambda: f"count({each('whole', self.list, self.test)})",
                lambda: f"sum({x}.weight for {x} in {who}.kit)",
            ],
            maps=[
                lambda: f"size({a(self.map)})",
                lambda: looked_up(self.choice([f"{who}.notches", "scores"]), self.choice("12")),
                lambda: looked_up(f"{who}.marks", self.choice(["saw", self.field(names, "tool")])),
                lambda: f"sum({each('whole', self.map, self.whole)})",
            ],
            pools=[
                lambda: f"({a(self.pool)} + 0)",
                lambda: f"count({a(self.pool)} {self.choice(COMPARISONS)} {a()})",
                lambda: f"{self.choice(['highest', 'lowest', 'size', 'net'])}({a(self.pool)})",
                lambda: f"{self.choice(['highest', 'lowest'])}({a(self.pool)}, 2)",
                lambda: f"sum({each('whole', self.pool, self.whole)})",
                lambda: f"sum(highest({x}) for {x} in {who}.hands)",
            ],
            order=[
                lambda: f"({a(self.list)} + [3, 1])[{self.choice(['1', '2', 'd2'])}]",
                lambda: f"pick({a(self.list)} + [2])",
                lambda: f"{self.choice(['min', 'max'])}({x} for {x} in {a(self.list)} + [2, 3] by {self.key(x)})",
            ],
            inside=[
                lambda: f"count({self.die_test(names, deeper)})",
                lambda: f"ranked(pool({a(self.pool)}, 2d2))[{self.choice('12')}]",
                lambda: f"sum({x}.width * 4 + {x}.height for {x} in sets({a(self.pool)}))",
                lambda: f"best_set({a(self.pool)})",
                lambda: f"pairs_won({a(self.pool)}, {a(self.pool)})",
                lambda: f"each_die(pool({a(self.pool)}, d3))[1].sides",
                lambda: f"{self.choice(['min', 'max'])}({x} % 2 + {a()} for {x} in pool({a(self.pool)}, d2))",
                lambda: f"count({x} > highest({self.choice(names['pool'] or ['d2'])}) for {x} in {a(self.pool)})",
            ],
            symbols=[
                lambda: f"{self.choice(['(2d(omen))', 'pool(d(omen), d(hex), d2)'])}.{self.choice(['sun', 'moon'])}",
                lambda: f"light(pool((clamp({a()}, 0, 2))d(omen), d(hex)))",
            ],
            formulas=[lambda: f"(trick({who}) if trick != none else 0)"],
            characters=[
                lambda: f"{a(self.who)}.hp",
                lambda: f"sum({each('who', self.crowd, self.whole)})",
            ],
        )

    def key(self, x):
        return self.choice([f"{x} % 2", f"-{x}", f"[{x} % 2, -{x}]", "d2"])

    def die_test(self, names, depth):
        pool, whole = self.pool(names, depth), f"({self.whole(names, depth + 1)} + 0)"
        forms = [f"{pool} >= {whole}", f"{whole} < {pool}", f"0 < {pool} <= {whole}", f"{pool} in 2..3"]
        return self.choice([*forms, f"{pool} not in [1, {whole}]", f"{pool} == 1"])

    def number(self, names, depth=0):
        whole = self.whole(names, depth)
        return self.choice([whole, whole, whole, f"{whole} / 2", f"({whole} + share)"])

    def test(self, names, depth=0):
        deeper, x, equal = depth + 1, self.fresh(), self.choice(["==", "!="])
        among = self.choice(["in", "not in"])

        def a(kind):
            return kind(names, deeper)

        def compared():
            return f"{a(self.number)} {self.choice(COMPARISONS)} {a(self.whole)}"

        if self.is_leaf(depth):
            return self.choice(["d2 == 1", "flag", f"{self.field(names, 'mood')} == wild", "total > 1"])
        return self.pick(
            compared,
            compared,
            lambda: f"({a(self.test)} {self.choice(['and', 'or'])} {a(self.test)})",
            lambda: f"(not {a(self.test)})",
            lambda: f"{self.field(names, 'tool')} {equal} {a(self.tool)}",
            lists=[
                lambda: f"{a(self.whole)} {among} {a(self.list)}",
                lambda: f"{a(self.list)} {equal} {a(self.list)}",
                lambda: f"{self.choice(['any', 'all'])}({x} > {a(self.whole)} for {x} in {a(self.list)})",
            ],
            maps=[
                lambda: f"{a(self.map)} {equal} {a(self.map)}",
                lambda: f"{self.field(names, 'marks')} {equal} {self.field(names, 'marks')}",
                lambda: f"{a(self.whole)} {among} {a(self.map)}",
            ],
            pools=[
                lambda: f"sure_pool({a(self.pool)}) {self.choice(COMPARISONS)} sure_pool({a(self.pool)})",
                lambda: f"{self.field(names, 'kept')} {equal} none",
            ],
            characters=[
                lambda: f"{a(self.who)} {equal} {a(self.who)}",
                lambda: f"{self.link(names, 'foe', 'chosen')} {equal} {self.choice(['none', a(self.who)])}",
                lambda: f"{a(self.who)} {among} {a(self.crowd)}",
            ],
        )

    def tool(self, names, depth=0):
        if self.is_leaf(depth):
            return self.choice([*names["tool"], self.field(names, "tool")])
        return self.either(self.tool, names, depth)

    def list(self, names, depth=0):
        if self.is_leaf(depth):
            return self.choice([*names["list"], self.field(names, "bag"), "[1, 2]"])
        deeper, x = depth + 1, self.fresh()
        return self.pick(
            lambda: f"[{self.whole(names, deeper)}, {self.whole(names, deeper)}]",
            lambda: f"{self.list(names, deeper)}[d2 - 1..clamp({self.whole(names, deeper)}, -1, 3)]",
            lambda: f"({self.list(names, deeper)} {self.choice('++-')} [{self.whole(names, deeper)}])",
            lambda: f"[{x} + 1 for {x} in {self.list(names, deeper)} if {x} != {self.whole(names, deeper)}]",
            lambda: self.either(self.list, names, depth),
            order=[
                lambda: f"(d2..clamp({self.whole(names, deeper)}, 0, 3))",
                lambda: f"without({self.list(names, deeper)}, {self.whole(names, deeper)})",
                lambda: f"[{x} for {x} in {self.list(names, deeper)} by {self.key(x)}]",
            ],
            inside=[lambda: f"ranked({self.pool(names, deeper)})"],
            maps=[lambda: f"[{x} for {x} in {self.map(names, deeper)}]"],
            pools=[lambda: f"[{x} for {x} in {self.pool(names, deeper)}]"],
        )

    def map(self, names, depth=0):
        if self.is_leaf(depth + 1):
            return self.choice([*names["map"], self.field(names, "notches")])
        return self.either(self.map, names, depth)

    def pool(self, names, depth=0):
        if self.is_leaf(depth):
            return self.choice([*names["pool"] * 2, self.choice(WILD_POOLS if self.wild else POOLS)])
        stored = self.choice(["rolled", self.field(names, "kept")])
        return self.pick(
            lambda: self.choice(POOLS),
            lambda: f"({stored} if {stored} != none else {self.pool(names, depth + 1)})",
            lambda: f"pool({self.pool(names, depth + 1)}, d2)",
            lambda: f"(clamp({self.number(names, depth + 1)}, 0, 2))d2",
            lambda: self.either(self.pool, names, depth),
            inside=[
                lambda: f"{self.choice(['keep', 'reroll'])}({self.die_test(names, depth + 1)})",
                lambda: f"reroll({self.die_test(names, depth + 1)}, {self.choice('12')})",
                lambda: f"reroll(pool(d3, d2, {self.pool(names, depth + 1)}) <= 2, 1)",
                lambda: f"pool(d({(x := self.fresh())}) for {x} in {self.choice(['[2, 3]', '1..d2'])})",
            ],
        )

    def who(self, names, depth=0):
        if "characters" not in self.topics or self.is_leaf(depth):
            return self.choice(names["who"])
        stored = self.choice(["chosen", self.link(names, "foe", "chosen")])
        return self.pick(
            lambda: "(attacker if d2 == 1 else defender)",
            lambda: f"({stored} if {stored} != none else {self.who(names, depth + 1)})",
            lambda: self.either(self.who, names, depth),
        )

    def crowd(self, names, depth=0):
        if self.is_leaf(depth):
            return self.choice(["party", self.link(names, "seen", "party"), "[attacker, defender]"])
        deeper, x = depth + 1, self.fresh()

        def one():
            who = self.who(names, deeper)
            return who if who in ("attacker", "defender", "extra") else f"sure_one({who})"

        return self.pick(
            lambda: f"[{one()}, {one()}]",
            lambda: f"({self.crowd(names, deeper)} {self.choice('++-')} [{one()}])",
            lambda: f"[{x} for {x} in {self.crowd(names, deeper)} if {x}.hp > 1]",
        )
