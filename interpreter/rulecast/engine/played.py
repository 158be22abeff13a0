"""One action as it went, in the values that the rules hold."""

import contextlib
import copy
from dataclasses import dataclass

from rulecast.base.graphs import closure
from rulecast.base.problems import RulesError
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.effects.counters import without_counters
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import Change, CharacterId, Value, characters_in, equal


@dataclass(frozen=True)
class Played:
    scene: Scene
    evaluator: Evaluator  # with the dice, and all that was told on the way
    seed: int | None
    results: dict[str, Value]
    answers: list[Value]  # to the questions that were asked with it
    after: dict[CharacterId, Sheet]

    @property
    def before(self) -> dict[CharacterId, Sheet]:
        return self.scene.cast

    @property
    def dice(self) -> list[int]:
        return self.evaluator.rolled

    def changes(self) -> list[Change]:
        changes = [
            (who, name, old, self.after[who].values[name])
            for who, sheet in self.before.items()
            for name, old in sheet.values.items()
            if not sheet.is_spare and not equal(old, self.after[who].values[name])
        ]
        return without_counters(self.scene.program, changes, lambda who: self.after[who].values)

    def newly_out(self) -> list[CharacterId]:
        changed = dict.fromkeys(who for who, *_ in self.changes() if not self.scene.program.is_shared(who))
        return [who for who in changed if self._is_out(who, self.after) and not self._is_out(who, self.before)]

    def _is_out(self, who: CharacterId, cast: dict[CharacterId, Sheet]) -> bool:
        fight, scene = self.scene.program.fight, copy.copy(self.scene)
        scene.cast, scene.read = cast, set()
        with contextlib.suppress(RulesError):  # it may roll dice, or make sense only in a fight
            return fight is not None and bool(evaluate(scene, fight.out, who)[0])
        return False

    def lasting(self) -> dict[CharacterId, Sheet]:
        """The named characters afterwards, and any others that their fields point to."""

        def pointed_to(who: CharacterId) -> list[CharacterId]:
            return [one for one in characters_in(tuple(self.after[who].values.values())) if one in self.after]

        named = (who for who, sheet in self.after.items() if sheet.named)
        return {who: self.after[who] for who in closure(named, pointed_to)}
