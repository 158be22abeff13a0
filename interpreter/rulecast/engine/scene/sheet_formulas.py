"""Works out the formulas on a sheet, outside any action."""

from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import Const
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import DiceSource
from rulecast.language.model import typed
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.model.sheets import Scene, Subject
from rulecast.language.model.values import CharacterId, Marks, Value


def evaluate(
    scene: Scene, formula: FormulaRule, who: CharacterId, *others: CharacterId, dice: DiceSource | None = None
) -> tuple[Value, Marks]:
    """A formula on one character as it stands. Without `dice`, it may roll none."""
    root = formula.body.root
    if (
        isinstance(root, typed.FieldRead)
        and isinstance(root.of, typed.Local)
        and not (root.field.derived or root.field.adds or others)
    ):
        sheet, name = scene.cast[who], root.field.name  # the usual case, `start: max_hp`, needs no lowering
        scene.read.add((who, name))
        return sheet.values[name], formula.notes.marks + root.field.notes.marks + sheet.marks.get(name, ())
    lowering, evaluator = Lowering(scene, Watch.MARKS), Evaluator(dice)
    (value,) = evaluator.play(
        lowering.routine(lambda: [lowering.call(formula, [*map(Const, (who, *others))])], formula.scalar.place)
    )
    return value, tuple(evaluator.marks)


def bounds(scene: Scene, who: CharacterId, field: Field) -> list[Value]:
    return [evaluate(scene, one, who)[0] if isinstance(one, FormulaRule) else one for one in (field.low, field.high)]


def read_by_bounds(scene: Scene, who: CharacterId, field: Field) -> set[Subject]:
    earlier, scene.read = scene.read, set()
    bounds(scene, who, field)
    found, scene.read = scene.read, earlier | scene.read
    return found
