"""An action in a scene: lowered with what is asked about it, and played once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property

from rulecast.base.problems import Problems, RulesError
from rulecast.engine.lower.builder import FALSE, NOTHING, TRUE, Watch
from rulecast.engine.lower.facts import Facts, given_input
from rulecast.engine.lower.ir import Const, Operand, Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.steps import run_action
from rulecast.engine.runtime.deciders import Decider, GivenChoices
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource, RealDice, new_seed, seeded
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.effects.counters import without_counters
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.typed import Code
from rulecast.language.model.values import MISSING, Change, CharacterId, Value, equal
from rulecast.source.nodes import Node

_REFUSED = "refused"


def default_result(result: Field) -> Value:
    """What a result is after an attempt that did nothing."""
    if result.default is not MISSING:
        return result.default
    return False if result.type is t.BOOL else 0 if t.is_numeric(result.type) else None


@dataclass(frozen=True)
class Played:
    """One action as it went, in the values that the rules hold."""

    scene: Scene
    evaluator: Evaluator  # with the dice, and all that was told on the way
    seed: int | None
    results: dict[str, Value]
    answers: list[Value]  # to the questions that were asked with it
    after: dict[CharacterId, Sheet]

    @property
    def dice(self) -> list[int]:
        return self.evaluator.rolled

    def changes(self) -> list[Change]:
        changes = [
            (who, name, old, self.after[who].values[name])
            for who, sheet in self.scene.cast.items()
            for name, old in sheet.values.items()
            if not sheet.is_spare and not equal(old, self.after[who].values[name])
        ]
        return without_counters(self.scene.program, changes, lambda who: self.after[who].values)

    def newly_out(self) -> list[CharacterId]:
        changed = dict.fromkeys(who for who, *_ in self.changes() if not self.scene.program.is_shared(who))
        return [who for who in changed if self._is_out(who, self.after) and not self._is_out(who, self.scene.cast)]

    def _is_out(self, who: CharacterId, cast: dict[CharacterId, Sheet]) -> bool:
        fight, scene = self.scene.program.fight, copy(self.scene)
        scene.cast, scene.read = cast, set()
        with suppress(RulesError):  # it may roll dice, or make sense only in a fight
            return fight is not None and bool(evaluate(scene, fight.out, who)[0])
        return False


class Task:
    def __init__(self, scene: Scene, action: ActionRule) -> None:
        self.scene = scene
        self.action = action

    def __reduce__(self) -> tuple[type[Task], tuple[Scene, ActionRule]]:
        return Task, (self.scene, self.action)  # without what it has lowered

    def question(self, node: Node, problems: Problems, wanted: t.Type | None = None) -> Code:
        """A formula over the results and the inputs, as they are afterwards, and over `refused`."""
        from rulecast.language.check.formulas import Formulas
        from rulecast.language.check.steps import action_scope

        program, action = self.scene.program, self.action
        formulas, scope = Formulas(program, problems), action_scope(action)
        own_names = (action.inputs, action.results, program.constants, program.formulas, program.catalogs)
        if not any(names.find(_REFUSED) for names in (*own_names, program.tables)):
            scope.add_fields([Field(_REFUSED, t.BOOL, action.place)], "result")
        return formulas.question(node, scope, wanted)

    def _begin(self, lowering: Lowering) -> dict[str, Operand]:
        """Gives the inputs."""
        lowering.needs_kinds |= self.action.needs_kinds
        lowering.cast.admit(self.scene.cast.values())
        inputs = self.action.inputs.values()
        return {one.key: lowering.builder.hold(lowering.cast.fact(given_input(one))) for one in inputs}

    def lower(
        self,
        watch: int,
        questions: Sequence[Code],
        *,
        results: bool,
        sheets: bool = False,
        for_odds: bool = False,
        decides: bool = False,
        by: Lowering | None = None,
    ) -> Routine:
        """Its outputs are the results, then the answers, then with `sheets` the scene's changing fields."""
        lowering = by or Lowering(Facts(self.scene, questions=questions), watch, for_odds=for_odds)
        b, inputs = lowering.builder, self._begin(lowering)
        if decides:
            actor = [self.scene.inputs[one.key] for one in self.action.characters[:1]]
            lowering.deciders = actor if for_odds and actor else "all"
        fields = [*lowering.cast.fields.values()] if sheets else []

        def build() -> list[Operand]:
            b.rests_on(self.scene.input_marks)
            lowering.given_inputs = {value: key for key, value in inputs.items()}
            lowering.locals = {_REFUSED: FALSE} | run_action(lowering, self.action, inputs, self.action.place)
            outputs = [lowering.locals[one.key] for one in self.action.results.values()] if results else []
            b.watch, b.purpose = Watch.NOTHING if sheets else watch, "the question"
            return [*outputs, *(b.hold(lowering.code(code)) for code in questions), *fields]

        return b.routine(build, self.action.place)

    def lower_refused(self, questions: Sequence[Code], given: Code | None, by: Lowering | None = None) -> Routine:
        """For an attempt that did nothing: the answers, or else the results; then whether `given` holds.

        The questions are asked only if it does, since they may make no sense for such an attempt.
        """
        lowering = by or Lowering(Facts(self.scene, questions=[*questions, *filter(None, [given])]), Watch.NOTHING)
        b, inputs = lowering.builder, self._begin(lowering)

        def build() -> list[Operand]:
            results: dict[str, Operand] = {one.key: Const(default_result(one)) for one in self.action.results.values()}
            lowering.locals, b.purpose = {_REFUSED: TRUE} | inputs | results, "the question"
            holds = b.hold(lowering.code(given)) if given else TRUE

            def answer(code: Code) -> Operand:
                return b.choose(holds, lambda: lowering.code(code), lambda: NOTHING)

            return [*([*map(answer, questions)] or results.values()), *([holds] if given else [])]

        return b.routine(build, self.action.place)

    @cached_property
    def _traced(self) -> Routine:
        return self.lower(Watch.TRACE, (), results=True, sheets=True)

    def play(
        self,
        seed: int | None = None,
        dice: Iterable[int] | DiceSource | None = None,
        questions: Sequence[Code] = (),
        choices: Iterable[object] | Decider | None = None,
    ) -> Played:
        if seed is not None and dice is not None:
            raise TypeError("give a seed or dice, not both")
        if dice is None:
            seed = new_seed() if seed is None else seed
            source = seeded(seed)
        else:
            source = dice if callable(dice) else RealDice(dice)
        decider = choices if choices is None or callable(choices) else GivenChoices(choices)
        if questions or decider:
            routine = self.lower(Watch.TRACE, questions, results=True, sheets=True, decides=bool(decider))
        else:
            routine = self._traced
        evaluator = Evaluator(source, decider)
        values = iter(evaluator.play(routine))
        if isinstance(source, RealDice):
            source.finish()
        if isinstance(decider, GivenChoices):
            decider.finish()
        results = {name: next(values) for name in self.action.results}
        answers = [next(values) for _ in questions]
        after = {who: sheet.copy() for who, sheet in self.scene.cast.items()}
        for (who, name), value in zip(self.scene.changing_fields(), values, strict=True):
            after[who].values[name] = value
        return Played(self.scene, evaluator, seed, results, answers, after)
