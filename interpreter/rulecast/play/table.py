"""The characters at the table while one line is played: what they do, and who is left standing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rulecast.base.names import fold, shortened, suggest
from rulecast.base.problems import Place, RulesError, whole_file
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.steps import Lowering
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource
from rulecast.engine.scene.given import Given, from_values, scalar
from rulecast.engine.scene.stored import StoredSceneBuilder
from rulecast.engine.task import Task
from rulecast.fight.line_up import fight_rules
from rulecast.fight.order import OrderOfPlay, Standing
from rulecast.fight.stages import Turns, stages_of
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import Action, Formula, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import CharacterId, Value
from rulecast.play.seating import Names, Seating
from rulecast.play.state import State
from rulecast.source.nodes import Node, Scalar

News = tuple[Names, Names, Names]  # who is newly out, down, and up again


class _Builder(StoredSceneBuilder):
    """The defender is among the enemies too, so one character may be named several times."""

    def character(self, node: Node, role: str) -> Sheet:
        name = fold(node.text) if isinstance(node, Scalar) else None
        here = (sheet for who, sheet in self.scene.cast.items() if fold(who) == name and sheet.named)
        return next(here, None) or super().character(node, role)


class Table:
    """Nothing reaches the file before `log`, so a line that fails changes nothing."""

    def __init__(self, state: State, program: Program) -> None:
        self.state, self.program = state, program
        self.place = whole_file(str(state.file.path))
        self.rules = fight_rules(program, program.tree.place)
        self.stages = stages_of(self.rules)
        self.kept = state.kept(program)
        self.seating = Seating.read(state.tree.mapping("play"), self.kept)
        self.seating.fit_to(self.stages)
        self._before = {who: sheet.copy() for who, sheet in self.kept.sheets.items()}
        self._everyone: Scene | None = None
        self.test(None)  # another command, or a hand, may have changed the sheets

    def who(self, name: Scalar) -> CharacterId:
        if (who := self.kept.find(name.text)) is None:
            hint = suggest(name.text, self.kept.sheets, "bring them in first: `add NAME:CHARACTER`")
            raise name.place.error("unknown-name", f"there is no `{shortened(name.text)}` at the table", hint)
        return who

    def machine(self) -> OrderOfPlay:
        return OrderOfPlay(self.stages, self.seating.side_of, has_target=self.rules.target is not None)

    @property
    def standing(self) -> Standing:
        return Standing(self.seating.side_of, *self.seating.position[:2])

    @property
    def is_over(self) -> bool:
        return len(self.seating.sides) > 1 and self.standing.winner is not None

    @property
    def turns(self) -> Turns | None:
        """The stage that the turn under way belongs to."""
        stage = self.stages[self.seating.stage] if self.seating.turn else None
        return stage if isinstance(stage, Turns) else None

    def parties(self, who: CharacterId) -> tuple[Names, Names]:
        """The allies and the enemies who are not out."""
        own = next((side for side in self.seating.sides if who in side), [])
        others = [one for one in self.seating.fighters if one != who and one not in self.seating.out]
        return [one for one in others if one in own], [one for one in others if one not in own]

    def scene_of(
        self, sides: Sequence[Sequence[str | Node]], given: Iterable[Given] = (), *, strict: bool = True
    ) -> Scene:
        builder = _Builder(self.kept, Path())
        builder.faults = builder.faults if strict else {}
        nodes = [[one if isinstance(one, Node) else scalar(one) for one in side] for side in sides]
        return builder.for_fight(nodes, given)[0]

    @property
    def everyone(self) -> Scene:
        """To read from. A value that the rules no longer know stops only the actions that it is in."""
        self._everyone = self._everyone or self.scene_of(self.seating.sides, strict=False)
        return self._everyone

    def task(self, action: Action, roles: dict[str, Any], given: list[Given], place: Place) -> Task:
        """`roles` gives those of the action's inputs that `given` does not."""
        taken = {fold(one.name) for one in given}
        values = from_values({key: value for key, value in roles.items() if key not in taken})
        return Task(_Builder(self.kept, Path()).for_action(action, values + given, place), action)

    def keep(self, sheets: Iterable[Sheet]) -> None:
        for sheet in sheets:
            self.kept.sheets[sheet.who] = sheet
            for name in sheet.values:
                self.kept.faults.pop((sheet.who, name), None)
        self._everyone = None

    def restore(self, who: CharacterId, name: str, stored: Any) -> None:
        self.kept.read(who, self.program.fields_of(who)[name], from_values({name: stored})[0].value)
        self._everyone = None

    def work_out(
        self, build: Callable[[Lowering], Operand], purpose: str, dice: DiceSource | None, scene: Scene | None = None
    ) -> Value:
        lowering = Lowering(scene or self.everyone, Watch.NOTHING)
        lowering.purpose = purpose
        return Evaluator(dice).play(lowering.routine(lambda: [lowering.hold(build(lowering))], self.place))[0]

    def call(self, formula: Formula, arguments: Sequence[Value], dice: DiceSource | None) -> Value:
        return self.work_out(lambda lowering: lowering.call(formula, [*map(Const, arguments)]), formula.name, dice)

    def test(self, dice: DiceSource | None, *, at_once: bool = False) -> News:
        """Find who is out or down. Without `dice`, a test that rolls is passed over."""
        seating = self.seating
        out, down = [*seating.out], [*seating.down]
        if (at_once or not (self.turns and self.turns.together)) and self._are_sheets_whole():
            for who in (one for one in seating.fighters if one not in out):
                with suppress(*([] if dice else [RulesError])):
                    seating.out += [who] if self.call(self.rules.out, [who], dice) else []
            if rule := self.rules.down:
                seating.down = [
                    one for one in seating.fighters if one not in seating.out and self.call(rule, [one], None)
                ]
            if (standing := self.standing).winner is None:  # a side with nobody on their feet is out as a whole
                seating.out = [one for one in seating.fighters if one not in seating.names(standing.fighters)]
                seating.down = [one for one in seating.down if one not in seating.out]
        return (
            [who for who in seating.out if who not in out],
            [who for who in seating.down if who not in down],
            [who for who in down if who not in seating.down + seating.out],
        )

    def _are_sheets_whole(self) -> bool:
        """The rules may have gained a field with no default, which is then given to one fighter at a time."""
        with suppress(RulesError):
            return bool(self.everyone)
        return False

    def stored(self) -> dict[str, dict[str, Any]]:
        return {who: source_parts(sheet.values) for who, sheet in self.kept.sheets.items()}

    def log(self, entry: dict[str, Any]) -> None:
        for who, sheet in self.kept.sheets.items():
            self.state.record(sheet, self._before.get(who), entry)
        self.state.log(entry, self.state.data.get("play", {}) | self.seating.as_data())
