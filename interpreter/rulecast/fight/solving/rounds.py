"""Which rounds the rules cannot tell apart. With `fight.round == 1`, all from the second on are one to the solver."""

from collections.abc import Callable, Iterator
from math import ceil, lcm

from rulecast.fight.line_up import LineUp
from rulecast.fight.stages import actions_in
from rulecast.language.model import typed
from rulecast.language.model.operations import MIRRORED, Op
from rulecast.language.model.program import ActionRule, FormulaRule
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Expr
from rulecast.language.model.uses import Rule, codes_in, reachable, rules_used_in
from rulecast.language.model.values import Value


def _formulas(line_up: LineUp) -> Iterator[Expr]:
    program = line_up.scene.program
    given = [one for _, one in line_up.scene.rules if isinstance(one, ActionRule | FormulaRule)]
    yield from (code.root for code in line_up.questions)
    if program.reads_round or given:
        own: list[Rule] = [*actions_in(line_up.stages), *line_up.rules.formulas, *program.start_order]
        rules = reachable(*own, *given, *rules_used_in(line_up.questions))
        yield from (code.root for rule in rules for code in codes_in(rule))


def _fixed_values(expr: Expr, scene: Scene) -> list[Value]:
    """All that it can be, or nothing if play can change it."""
    match typed.unconverted(expr):
        case typed.Literal(value=value):
            return [value]
        case typed.ConstantRead(constant=constant):
            return [scene.constants.get(constant.name, constant.value)]
        case typed.FieldRead(field=field) if (
            not (field.derived or field.adds) and field.name not in scene.program.changing
        ):
            return [sheet.values[field.name] for sheet in scene.cast.values() if field.name in sheet.values]
    return []


def alike_rounds(line_up: LineUp) -> Callable[[int], int]:
    """Gives the first round that is like any other."""
    reads, understood, last, period = 0, 0, -1, 1
    for part in (part for root in _formulas(line_up) for part in typed.walk(root)):
        operator, operands = typed.operator_of(part), part.children
        reads += operator is Op.FIGHT_ROUND
        if operator not in (*MIRRORED, Op.REMAINDER) or Op.FIGHT_ROUND not in map(typed.operator_of, operands):
            continue
        comes_first = typed.operator_of(operands[0]) is Op.FIGHT_ROUND
        numbers = [one for one in _fixed_values(operands[comes_first], line_up.scene) if one is not None]
        if numbers and operator is not Op.REMAINDER:
            understood, last = understood + 1, max(last, *map(ceil, numbers))
        elif numbers and comes_first and all(type(one) is int and one for one in numbers):
            understood, period = understood + 1, lcm(period, *numbers)
    if understood < reads:
        return lambda number: number
    return lambda number: number if number <= last else last + 1 + (number - last - 1) % period
