"""Works out a formula outside any action."""

from collections.abc import Iterator
from contextlib import contextmanager

from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.facts import Facts
from rulecast.engine.lower.ir import Const
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.model.sheets import Scene, Subject
from rulecast.language.model.values import CharacterId, Marks, Value


def evaluate(
    scene: Scene, formula: FormulaRule, *people: CharacterId, dice: DiceSource | None = None
) -> tuple[Value, Marks]:
    """A formula on these characters as they stand, and what it rests on. Without `dice`, it may roll none."""
    lowering, evaluator = Lowering(Facts(scene), Watch.MARKS), Evaluator(dice)
    lowering.builder.purpose = formula.name
    routine = lowering.builder.routine(lambda: [lowering.call(formula, [*map(Const, people)])], formula.scalar.place)
    return evaluator.play(routine)[0], tuple(evaluator.marks)


def bounds(scene: Scene, who: CharacterId, field: Field) -> list[Value]:
    return [evaluate(scene, one, who)[0] if isinstance(one, FormulaRule) else one for one in (field.low, field.high)]


@contextmanager
def noting_reads(scene: Scene) -> Iterator[set[Subject]]:
    """Gives what is read of the scene meanwhile."""
    earlier, scene.read = scene.read, set()
    try:
        yield scene.read
    finally:
        earlier.update(scene.read)
        scene.read = earlier
