"""What is asked about an action, and the task that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from rulecast.base.names import several
from rulecast.base.problems import Problem, Problems, named
from rulecast.engine.exact.odds import Odds
from rulecast.engine.method import Method
from rulecast.engine.remedies import with_remedies
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import Given, from_arguments, from_values, scalar
from rulecast.engine.scene.stored import StoredSheets
from rulecast.engine.task import Task
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Code
from rulecast.source.nodes import Scalar

Text = str | Scalar  # what stands in a file comes with its place
Values = Mapping[str, object] | str | Sequence[str | Given]  # by name, or each as NAME=VALUE


class StoredCharacters(Protocol):
    def sheets(self, program: Program) -> StoredSheets: ...


@dataclass(frozen=True)
class ActionRequest:
    """An action, and the formulas `of` its results and characters to chart, `given` a condition or at its `best`.

    Characters come from `state` if it has them, and characters' files from `folder`, if there is one.
    """

    action: Text
    values: Values = ()
    of: Sequence[Text] = ()
    given: Text | None = None
    best: Text | None = None
    state: StoredCharacters | None = None
    folder: Path | None = Path()


def written(text: Text) -> Scalar:
    return text if isinstance(text, Scalar) else scalar(str(text))


def each_written(texts: Text | Sequence[Text]) -> list[Scalar]:
    """Without repeats."""
    found = map(written, [texts] if isinstance(texts, str | Scalar) else texts)
    return list({one.text: one for one in found}.values())


def given_values(values: Values | None) -> list[Given]:
    if values is None or isinstance(values, Mapping):
        return from_values(values)
    typed = from_arguments(one for one in several(values) if isinstance(one, str))
    return typed + [one for one in values if isinstance(one, Given)]


def scene_builder(
    program: Program, state: StoredCharacters | None, folder: Path | None
) -> tuple[SceneBuilder, list[Problem]]:
    """With the warnings about the stored characters, which grow as the scene is built."""
    sheets = state.sheets(program) if state else None
    return SceneBuilder(program, folder, sheets), sheets.warnings if sheets else []


def task_for(program: Program, request: ActionRequest) -> Task:
    name = written(request.action)
    action = named(program.actions, name.text, "action", name.place)
    builder, warnings = scene_builder(program, request.state, request.folder)
    scene = builder.for_action(action, given_values(request.values), name.place)
    scene.remarks += warnings
    return Task(scene, action)


def questions_for(task: Task, request: ActionRequest) -> tuple[list[Code], Code | None]:
    """The formulas, with the one to raise first; and the condition."""
    problems, first = Problems(), [] if request.best is None else [request.best]
    asked = [task.question(text, problems) for text in each_written([*first, *each_written(request.of)])]
    condition = None if request.given is None else task.question(written(request.given), problems, t.BOOL)
    problems.raise_errors()
    if first and (type := asked[0].root.type) not in (t.INT, t.NUMBER, t.BOOL):
        message = f"`{asked[0].text}` is {t.described(type)}, which cannot be raised"
        raise asked[0].scalar.place.error("type", message, "give a number or a condition")
    return asked, condition


def answer(task: Task, request: ActionRequest, method: Method) -> Odds:
    """The odds of the request's task."""
    from rulecast.engine.action_odds import action_odds, best_odds

    if request.best is not None and (request.given is not None or method.trials):
        raise TypeError("`best` goes with neither `given` nor `trials`")
    asked, condition = questions_for(task, request)
    with with_remedies(task):
        odds = action_odds(task, asked, condition, method) if request.best is None else best_odds(task, asked, method)
    return replace(odds, notes=tuple(task.scene.unread("this")))
