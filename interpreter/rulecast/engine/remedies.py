"""For an action that was refused before any die: the given values with which it would go ahead."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from rulecast.base.english import series
from rulecast.base.problems import Refused, RulesError
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.ir import RollDice
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.task import Task
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Field
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import MISSING, Value

_MOST_TRIED, _MOST_OFFERED = 30, 3


class _ReachedDice(Exception):
    pass


def _no_dice(faces: Sequence[int], draw: RollDice) -> int:
    raise _ReachedDice


def _goes_ahead(task: Task) -> bool:
    try:
        Evaluator(_no_dice).play(task.lower(Watch.NOTHING, (), results=False))
    except _ReachedDice:
        pass
    except RulesError:
        return False
    return True


def _options(field: Field) -> Iterator[Value]:
    type = t.required(field.type)
    if field.default is not MISSING and t.innermost(type) is not t.CHARACTER:
        yield field.default
    if isinstance(type, t.Choice | t.Catalog):
        yield from type.members.values()
    elif type is t.BOOL:
        yield from (False, True)


def _other_inputs(task: Task) -> Iterator[tuple[str, Scene]]:
    for name, field in task.action.inputs.items():
        for value in islice(dict.fromkeys(_options(field)), _MOST_TRIED):
            if value != task.scene.inputs[field.key] and not isinstance(value, tuple):
                scene = copy.copy(task.scene)
                scene.inputs = {**scene.inputs, field.key: value}
                yield f"{name}={as_source(value)}", scene


def _something_in_hand(task: Task) -> Iterator[tuple[str, Scene]]:
    """An entry for each field that is empty."""
    for who, role in task.scene.roles.items():
        for name, held in task.scene.cast[who].values.items():
            type = t.required(task.scene.program.fields_of(who)[name].type)
            if held is not None or not isinstance(type, t.Catalog):
                continue
            for entry in islice(type.members.values(), _MOST_OFFERED):
                scene = copy.copy(task.scene)
                scene.cast = {**scene.cast, who: scene.cast[who].copy()}
                scene.cast[who].values[name] = entry
                yield f"{role}.{name}={entry.name}", scene


@contextmanager
def with_remedies(task: Task) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if _goes_ahead(task):  # it was the dice
            raise
        for others in (_other_inputs, _something_in_hand):
            tried = islice(others(task), 3 * _MOST_TRIED)
            working = (setting for setting, scene in tried if _goes_ahead(Task(scene, task.action)))
            if found := list(islice(working, _MOST_OFFERED)):
                raise Refused(
                    [replace(refusal.problems[0], hint=f"It would work with {series(found, 'or')}.")]
                ) from None
        raise
