"""The problems that are found by running the rules: limits, examples and bounds."""

import gc
from collections.abc import Iterator

from rulecast.analysis.balance import check_balance
from rulecast.analysis.examples import check_examples
from rulecast.base import limits
from rulecast.base.problems import Problem, Problems, RulesError
from rulecast.engine.exact.budget import Progress
from rulecast.engine.lower.builder import Watch
from rulecast.engine.requests import ActionRequest, task_for
from rulecast.language.loading import Loaded
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, Field, Program
from rulecast.language.model.values import MISSING
from rulecast.words.notes import note_slips


def _any_value(field: Field) -> object:
    type = field.type
    if isinstance(type, t.Choice | t.Catalog):
        return next(iter(type.members), None)
    if isinstance(type, t.ListType | t.MapType):
        return [] if isinstance(type, t.ListType) else {}
    return False if type is t.BOOL else next((one for one in (field.low, field.high) if isinstance(one, int)), 1)


def _values_needed(program: Program, action: ActionRule) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, field in action.inputs.items():
        if field.type is t.CHARACTER:
            lacking = (one for one in program.sheet.fields.values() if one.default is MISSING)
            values |= {f"{name}.{one.name}": _any_value(one) for one in lacking if not one.start and not one.derived}
        elif field.default is MISSING and not field.is_party:
            values[name] = _any_value(field)
    return values


def _too_deep(block: typed.Block, depth: int) -> Iterator[typed.Step]:
    """The `repeat`s that are inside too many others, which no input can mend."""
    for step in block:
        inside = depth + isinstance(step, typed.Repeat)
        if inside > limits.LOOP_DEPTH:
            yield step
        else:
            yield from _too_deep(step.children, inside)


def check_limits(program: Program, problems: Problems) -> None:
    """Prepares each action as `resolve` would, to find the limits that it is past before any die is rolled."""
    for action in program.actions.values():
        for step in _too_deep(action.steps + action.end, 0):
            message = f"this is past the limit of {limits.LOOP_DEPTH} loops in one another"
            problems.error(step.place, "limit", message, "use fewer")
        try:
            task = task_for(program, ActionRequest(action.name, _values_needed(program, action), folder=None))
        except RulesError:
            continue  # it needs values that only a user can give
        try:
            task.lower(Watch.NOTHING, (), results=True)
        except RulesError as error:
            problems.add(*(one for one in error.problems if one.code == "limit"))


def every_problem(loaded: Loaded, progress: Progress | None = None, *, bounds: bool = True) -> list[Problem]:
    """The checker's problems, and those that are found by running the rules."""
    if not loaded.is_sound:
        return list(loaded.problems)
    program, problems = loaded.program, Problems()
    problems.add(*loaded.problems)
    try:
        check_limits(program, problems)
        note_slips(program, program.tree, problems)
        check_examples(program, problems)
        if bounds and "balance" in program.tree:
            gc.enable()  # odds make garbage
            check_balance(program, problems, progress)
    except RulesError as error:
        return list(error.problems)
    return problems.sorted()
