"""Who fights whom, from which state, and what is asked about the end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rulecast.base.names import listed
from rulecast.base.problems import Place, Problem
from rulecast.engine.lower.builder import Watch
from rulecast.fight.moves import Moves
from rulecast.fight.order import TESTING, DueTarget, DueTurn, Position, Standing, Turns
from rulecast.language.model.program import FightRules, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.language.model.values import CharacterId, Value


def fight_rules(program: Program, place: Place) -> FightRules:
    if program.fight is None:
        hint = "add a `fight` section with `round` and `out`"
        raise place.error("missing", f"`{program.name}` does not say how a fight goes", hint)
    return program.fight


class LineUp:
    """`begins_at` is where a fight that is under way stands."""

    def __init__(
        self,
        scene: Scene,
        sides: list[list[CharacterId]],
        questions: Sequence[Code] = (),
        rounds: int | None = None,
        begins_at: Position | None = None,
    ) -> None:
        self.scene = scene
        self.sides = sides
        self.questions = questions
        self.place = scene.program.tree.place
        self.rules = fight_rules(scene.program, self.place)
        self.limit = self.rules.limit if rounds is None else rounds
        self.fighters = [who for side in sides for who in side]
        self.begins_at = begins_at or Position(~(-1 << len(self.fighters)))
        self.spares = {who for who, sheet in scene.cast.items() if sheet.is_spare}
        self.side_of = [at for at, side in enumerate(sides) for _ in side]
        changing = scene.program.changing
        self.keys = [(who, name) for who, sheet in scene.cast.items() for name in sheet.values if name in changing]
        self.start: list[Value] = [scene.cast[who].values[name] for who, name in self.keys]

    def __reduce__(self) -> tuple[type[LineUp], tuple[Any, ...]]:
        return LineUp, (self.scene, self.sides, self.questions, self.limit, self.begins_at)

    def unread(self) -> list[Problem]:
        """Warnings of characters who are on no side, and notes on the given values that no fighter's moves can read."""
        scene, names = self.scene, listed(self.fighters)
        hint = f"the fighters are {names}: name one of them, or add this one to a side"
        onlookers = [
            scene.brought_in[who].problem("no-side", f"`{who}` is brought in here, but is on no side", hint, "warning")
            for who in scene.brought_in
            if who not in self.fighters
        ]
        if not scene.given:
            return onlookers
        moves, standing = Moves(self, Watch.NOTHING), Standing(self.side_of, ~(-1 << len(self.fighters)), 0)
        moves.of(TESTING)
        moves.answers()
        for at, side in enumerate(self.side_of):
            enemy, lists = standing.targets[side], (standing.friends[side], standing.enemies[side])
            if self.rules.initiative:
                moves.initiative(at)
            if self.rules.target:
                moves.of(DueTarget(at, *lists))
            for action in self.rules.actions:
                takes_lists = Turns(action).takes("allies") or Turns(action).takes("enemies")
                moves.of(DueTurn(action, at, enemy, *(lists if takes_lists else ((), ())), False))
                moves.of(DueTurn(action, enemy, at, *(lists[::-1] if takes_lists else ((), ())), False))
        return onlookers + scene.unread("this fight")
