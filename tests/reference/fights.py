"""Plays a fight one move at a time, so that the same code serves for one story and for every story."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from reference.actions import Refused, run_action
from reference.dice import every_roll
from reference.formulas import Scope, on_sheet, work_out
from reference.sheets import new_character
from reference.values import Character, TooLarge, number, shown


@dataclass(frozen=True)
class Position:
    sheets: tuple
    standing: tuple  # those who are not out, in the order given
    rounds: int = 0
    turns: tuple = ()  # what is left to do: (action, fighter), (action, fighter, "at once"), "test" or "order"
    refused: int = 0
    down: tuple = ()
    fell: frozenset = frozenset()  # those who were ever down or out
    order: tuple = ()  # if it is rolled once

    @property
    def on_their_feet(self):
        return [one for one in self.standing if one not in self.down]

    def left(self, name):
        return {key: shown(value) for key, value in dict(self.sheets)[Character(name)]}


def frozen(sheets):
    return tuple((character, tuple(sheet.items())) for character, sheet in sheets.items())


class Fight:
    def __init__(self, rules, sides):
        """A side lists ready-made characters, none of them twice."""
        self.rules, scope = rules, Scope(rules, {}, None)
        self.side_of = {new_character(name, scope, name): at for at, side in enumerate(sides) for name in side}
        turns = tuple((action, fighter) for action in rules.fight.get("start", []) for fighter in self.side_of)
        self.initiative = written if isinstance(written := rules.fight.get("initiative"), dict) else {"is": written}
        self.is_rolled_once = self.initiative.get("rolled") == "once"
        turns += ("order",) * self.is_rolled_once
        position = Position(frozen(scope.sheets), tuple(self.side_of), turns=turns)
        self.start = self.tested(position, replace(scope, sides=self.side_of))

    def tested(self, position, scope):
        """Whoever is out stays out, even if he is healed. So does a side with nobody on his feet."""
        fight = self.rules.fight
        standing = [one for one in position.standing if not on_sheet(fight["out"], one, scope)]
        down = tuple(one for one in standing if on_sheet(fight.get("down", False), one, scope))
        sides = {self.side_of[one] for one in standing if one not in down}
        standing = tuple(one for one in standing if self.side_of[one] in sides)
        turns = tuple(turn for turn in position.turns if isinstance(turn, str) or turn[1] in standing)
        fell = position.fell | {one for one in self.side_of if one in down or one not in standing}
        return replace(position, standing=standing, down=down, turns=turns, fell=fell)

    def sides_standing(self, position):
        return {self.side_of[fighter] for fighter in position.standing}

    def winner(self, position):
        sides = self.sides_standing(position)
        return sides.pop() if len(sides) == 1 else None

    def is_over(self, position):
        at_limit = position.rounds == self.rules.fight.get("limit") and not position.turns
        return at_limit or len(self.sides_standing(position)) <= 1

    def in_order(self, fighters, scope):
        def score(fighter):
            value = on_sheet(self.initiative["is"], fighter, scope)
            return tuple(map(number, value)) if type(value) is tuple else number(value)

        if self.initiative["is"] is None:
            return fighters
        if self.initiative.get("by") != "side":
            return tuple(scope.dice.rank(fighters, score))
        firsts = {self.side_of[one]: one for one in reversed(fighters)}
        leaders = scope.dice.rank([one for one in fighters if one in firsts.values()], score)
        return tuple(one for leader in leaders for one in fighters if self.side_of[one] == self.side_of[leader])

    def turns_of(self, order):
        fight, turns = self.rules.fight, []
        for action in fight["round"]:
            parts, at_once = [action], ["at once"] * (action in fight.get("together", []))
            if {"defender", "enemies"} & set(self.rules.actions[action]["inputs"]):
                parts = [*fight.get("before_turn", []), action, *fight.get("after_turn", [])]
            turns += [(part, one, *at_once) for one in order for part in parts] + ["test"] * len(at_once)
        return tuple(turns)

    def move(self, position, dice):
        """Begins a round, or does the next thing in it."""
        fight, order = self.rules.fight, position.standing
        scope = Scope(self.rules, {character: dict(sheet) for character, sheet in position.sheets}, dice)
        scope.sides, scope.round = self.side_of, position.rounds
        if not position.turns:
            turns = [(action, fighter) for action in fight.get("before_round", []) for fighter in order]
            return replace(position, rounds=position.rounds + 1, turns=(*turns, "order"))
        turn, position = position.turns[0], replace(position, turns=position.turns[1:])
        if turn == "test":
            return self.tested(position, scope)
        if turn == "order":
            if not position.rounds:
                return replace(position, order=self.in_order(order, scope))
            kept = [one for one in position.order if one in order]
            return replace(position, turns=self.turns_of(kept if self.is_rolled_once else self.in_order(order, scope)))
        action, attacker, *at_once = turn
        enemies = tuple(one for one in order if self.side_of[one] != self.side_of[attacker])
        lists = {"allies": tuple(one for one in order if one not in (attacker, *enemies)), "enemies": enemies}
        defender = next(one for one in enemies if one not in position.down)
        if "target" in fight and "defender" in self.rules.actions[action]["inputs"]:
            defender = work_out(fight["target"], scope.apart({"self": attacker} | lists, attacker))
        try:
            run_action(action, {"attacker": attacker, "defender": defender} | lists, scope)
        except Refused:
            return replace(position, refused=position.refused + 1)
        position = replace(position, sheets=frozen(scope.sheets))
        return position if at_once else self.tested(position, scope)

    def play(self, dice):
        position = self.start
        while not self.is_over(position):
            position = self.move(position, dice)
        return position

    def endings(self, most):
        """Every last position, with its chance. It gives up after trying `most` moves in all."""
        going, ended, tried = {self.start: Fraction(1)}, Counter(), 0
        while going:
            following = Counter()
            for position, chance in going.items():
                if self.is_over(position):
                    ended[position] += chance
                    continue
                moves = every_roll(partial(self.move, position), most // 6)
                if (tried := tried + len(moves)) > most:
                    raise TooLarge
                for after, share in moves:
                    following[after] += chance * share
            going = following
        return ended
