"""A fight in which effects have their places in the turn and the round; and random rules for it."""

from dataclasses import replace
from functools import partial
from random import Random

from reference import effects
from reference.actions import run_block
from reference.fights import Fight, frozen
from reference.formulas import Scope, giver_of


def around_turn(key, effect, fighter, scope):
    if giver := giver_of(effect, fighter, scope):
        people = {"bearer": fighter, "giver": giver}
        run_block(scope.rules.effects[effect][key], scope.apart(people), people)


class EffectFight(Fight):
    """What is left to do may also be a function, with the fighter whom it is for."""

    def __init__(self, rules, sides):
        self.around = {
            key: [partial(around_turn, key, name) for name, effect in rules.effects.items() if key in effect]
            for key in ("before_turn", "after_turn")
        }
        super().__init__(rules, sides)

    def tested(self, position, scope):
        effects.end_lapsed(self.side_of, scope)
        return super().tested(replace(position, sheets=frozen(scope.sheets)), scope)

    def turns_of(self, order):
        fight, turns = self.rules.fight, []
        for action in fight["round"]:
            parts = [effects.begin_turn, *fight.get("before_turn", []), *self.around["before_turn"], action]
            parts += [*fight.get("after_turn", []), *self.around["after_turn"], effects.end_turn]
            at_once = ["at once"] * (action in fight.get("together", []))
            turns += [(part, one, *at_once) for one in order for part in parts] + ["test"] * len(at_once)
        return (*turns, "end round")

    def move(self, position, dice):
        if not position.turns:
            position = super().move(position, dice)
            return replace(position, turns=("begin round", *position.turns))
        turn, after = position.turns[0], replace(position, turns=position.turns[1:])
        scope = Scope(self.rules, {character: dict(sheet) for character, sheet in position.sheets}, dice)
        scope.sides, scope.round = self.side_of, position.rounds
        if turn in ("begin round", "end round"):
            (effects.begin_round if turn == "begin round" else effects.end_round)(scope)
        elif callable(turn[0]):
            turn[0](turn[1], scope)
        else:
            return super().move(position, dice)
        return replace(after, sheets=frozen(scope.sheets)) if "at once" in turn else self.tested(after, scope)


NAMES = ["dazed", "hexed", "warded", "marked"]
SIDES = [[["ann"], ["bob"]], [["ann", "cy"], ["bob"]], [["ann"], ["bob"], ["cy"]]]


class Author(Random):
    def sometimes(self, chance, **keys):
        return {key.rstrip("_"): value for key, value in keys.items()} if self.random() < chance else {}

    def which(self):
        one, other = self.sample(NAMES, 2)
        return self.choice([one, one, one, f"{one} if fight.round == 1 else {other}"])

    def step(self, people):
        who, other = self.choice(people), self.choice(people)
        step = self.choice(
            [
                {"give": self.which(), "to": who}
                | self.sometimes(0.4, lasts=self.choice([0, 1, 2, "d2 - 1"]))
                | self.sometimes(0.3, by=other),
            ]
            * 3
            + [{"lift": self.which(), "from": who}, {"set": {f"{who}.hp": f"{who}.hp {self.choice('--+')} 1"}}]
        )
        test = self.choice([None, None, f"{self.choice(NAMES)} not in {other}.effects", f"size({other}.effects) < 2"])
        return {"if": test, "then": [step]} if test else step

    def patch(self, may_answer):
        role, people = self.choice(["attacker", "defender"]), ["attacker", "defender", "bearer", "giver"]
        answer = {"do": "attack", "with": {"attacker": "defender", "defender": "attacker"}}
        options = [
            {self.choice(["before", "after"]): {self.choice(["start", "miss", "harm", "end"]): [self.step(people)]}},
            {"after": {"harm": [self.step(people)]}},
            {"instead": {"roll": [{"let": {"face": self.choice(["2", "giver.hp", "d2 + 1"])}}]}},
            *[{"before": {"miss": [{"if": "face < 2", "once": True, "then": [answer]}]}}] * may_answer,
        ]
        return {"as": role} | self.choice(options)

    def effect(self, name):
        lapse = ["giver.hp > 1", f"{self.choice(NAMES)} not in giver.effects", "fight.round < 2", "guard < 4"]
        return (
            self.sometimes(0.7, lasts=self.choice([0, 1, 1, 2, "d2"]))
            | self.sometimes(0.5, ticks=self.choice(["before_turn", "after_round"]))
            | self.sometimes(0.4, ticks_on="giver")
            | self.sometimes(0.3, while_=self.choice(lapse))
            | self.sometimes(0.5, adds={self.choice(["guard", "most"]): self.choice([1, -1, "giver.zeal"])})
            | self.sometimes(0.3, before_turn=[self.step(["bearer", "giver"])])
            | self.sometimes(0.3, after_turn=[self.step(["bearer", "giver"])])
            | self.sometimes(
                0.6, actions={"attack": [self.patch(name in NAMES[:2]) for _ in range(self.randint(1, 2))]}
            )
        )


def effects_case(seed, rounds):
    author = Author(seed)
    declared = {name: author.effect(name) for name in NAMES}
    steady = [name for name in NAMES if not isinstance(declared[name].get("lasts"), str)]
    declared |= author.sometimes(0.3, bloodied={"when": "zeal > 0 and fight.round > 1", "adds": {"guard": 1}})
    attack = [
        {"name": "roll", "let": {"face": "d2"}},
        {"name": "miss", "stop_if": "face < defender.guard"},
        {"name": "harm", "set": {"defender.hp": "defender.hp - 1"}},
        author.step(["attacker", "defender"]),
    ]
    ruleset = {
        "format": 1,
        "sheet": {"zeal": 0, "guard": 2, "most": 3, "hp": {"start": "most - 1", "min": 0, "max": "most"}},
        "characters": {
            name: {
                "zeal": at - 1,
                "guard": author.randint(1, 2),
                "effects": author.sample(steady, min(len(steady), author.randint(0, 2))),
            }
            for at, name in enumerate(["ann", "bob", "cy"])
        },
        "effects": declared,
        "actions": {
            "attack": {"inputs": {"attacker": "character", "defender": "character"}, "steps": attack},
            "brace": {"inputs": {"attacker": "character"}, "steps": [author.step(["attacker"])]},
        },
        "fight": {"round": ["attack"], "out": "hp == 0", "limit": rounds}
        | author.sometimes(0.2, together=["attack"])
        | author.sometimes(0.3, initiative="0 - hp * 3 - zeal")
        | author.sometimes(0.5, **{author.choice(["start", "before_round", "before_turn", "after_turn"]): ["brace"]}),
    }
    return ruleset, author.choice(SIDES)
