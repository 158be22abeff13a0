"""What the page's views share. Each builds its form, and then works out what its template shows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from rulecast import facade
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Version
from rulecast.base.names import spoken, titled
from rulecast.base.problems import RulesError
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.language.model.uses import fields_read

T = TypeVar("T")
Context = dict[str, Any]
_MOST_TRIED = 3
EFFORT = 0.2  # for exact odds; past it, they are sampled
QUICK_TRIALS, CAREFUL_TRIALS = 1_000, 10_000


class View:
    """Builds its form first; `work` then gives what its template shows."""

    template: str

    def __init__(self, version: Version, form: Form, pace: facade.Progress) -> None:
        self.program, self.previous, self.form, self.pace = version.program, version.previous, form, pace
        self.aliases: dict[str, str] = {}
        seed = facade.read_number(form.query.get("_seed", ""))
        self.seed = seed if isinstance(seed, int) else None

    def work(self) -> Context:
        raise NotImplementedError

    def earlier(self, work: Callable[[Program], T]) -> T | None:
        """The same for the previous rules, if they can do it."""
        with suppress(RulesError):
            return work(self.previous) if self.previous else None
        return None


def has_moved(now: Mapping[Any, Any], old: Mapping[Any, Any], doubt: float) -> bool:
    """Two samples that differ by less than their `doubt` show no change."""
    return any(abs(now.get(key, 0) - old.get(key, 0)) > doubt for key in {*now, *old})


class ViewOfAction(View):
    def choose_action(self) -> None:
        self.form.group("Action")
        actions, asked = self.program.actions, self.form.query.get("_action")
        offered = [name for name, one in actions.items() if not one.notes.hidden or name == asked] or list(actions)
        usual = next(filter(self._needs_nothing, offered[:_MOST_TRIED]), None)
        self.action = actions[self.form.choose("_action", "Action", {name: titled(name) for name in offered}, usual)]
        self.read = fields_read(self.action)
        self.people = [name for name, field in self.action.inputs.items() if field.type is t.CHARACTER]
        for name, field in self.action.inputs.items():
            if name not in self.people and not field.is_party:
                self.form.add_field(name, field)

    def _needs_nothing(self, action: str) -> bool:
        """The page opens on an action that has something to show."""
        with suppress(RulesError):
            return bool(facade.action_task(self.program, action, [], None).resolve(0).results)
        return False

    def add_people(self) -> None:
        for at, name in enumerate(self.people):
            self.form.group(
                titled(name), folded=at > 0 and not any(key.partition(".")[0] == name for key in self.form.query)
            )
            self.form.add_field(name, self.action.inputs[name])
            self.form.groups[-1].controls[-1].label = "Character"
            self.form.add_sheet(name, self.read[self.action.inputs[name].key])
        self.form.add_constants()

    def task(self, program: Program, given: dict[str, str] | None = None) -> facade.Task:
        return facade.action_task(
            program, self.action.name, facade.from_values(self.form.given() if given is None else given), None
        )

    def compare(
        self,
        program: Program,
        what: str | list[str],
        given: dict[str, str],
        asked: facade.Question,
        *,
        sampled: bool = False,
    ) -> facade.Comparison:
        effort = EFFORT / 10 if isinstance(what, str) else EFFORT  # an action is worked out for many settings
        method, values = facade.Method(progress=self.pace, folder=None, effort=effort), facade.from_values(given)
        with suppress(facade.TooLarge):
            if not sampled:
                return facade.compare(program, what, values, asked, method)
        return facade.compare(program, what, values, asked, method._replace(trials=QUICK_TRIALS, seed=1))

    def choose_best_of(self, varied: str) -> list[str]:
        inputs = {name: field for name, field in self.action.inputs.items() if name not in (*self.people, varied)}
        options = {
            name: spoken(name)
            for name, field in inputs.items()
            if isinstance(t.required(field.type), t.Choice | t.Catalog)
        }
        chosen = self.form.choose("_best", "At its best", {"": "as set", **options}) if options else ""
        return [chosen] if chosen else []

    def fill_in(self) -> facade.Task:
        """The task that the form asks for. The chosen characters show in the form even if another value is bad."""
        with suppress(RulesError):
            scene = self.task(
                self.program, {name: value for name, value in self.form.given().items() if name in self.people}
            ).scene
            for who, role in scene.roles.items():
                self.form.show_sheet(role, scene.cast[who].values, as_chosen=True)
        task = self.task(self.program)
        for who, role in task.scene.roles.items():
            self.form.show_sheet(role, task.scene.cast[who].values)
        return task
