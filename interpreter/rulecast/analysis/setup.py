"""From the names and values that a user gives to something that can run."""

from collections.abc import Iterable
from pathlib import Path

from rulecast.engine.requests import ActionRequest, task_for
from rulecast.engine.scene.given import Given
from rulecast.engine.task import Task
from rulecast.language.model.program import Program


def action_task(program: Program, name: str, given: Iterable[Given], folder: Path | None) -> Task:
    return task_for(program, ActionRequest(name, list(given), folder=folder))
