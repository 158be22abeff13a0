"""What every view is."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Literal, TypeVar

from rulecast.api import forms
from rulecast.api.errors import RulesError
from rulecast.api.questions import ActionRequest, FightRequest, Method, Progress
from rulecast.api.rules import Ruleset
from rulecast.apps.web.form import Form
from rulecast.apps.web.project import OpenRules, Outcome, Project

T = TypeVar("T")
Context = dict[str, Any]


class View:
    """`add_controls` reads the address. Then either `results` draws the view, or `act` obeys one of its buttons."""

    name: ClassVar[str]  # in the address, and of its template
    title: ClassVar[str]
    layout: ClassVar[Literal["split", "whole", "editor"]] = "split"

    def __init__(self, project: Project, opened: OpenRules, form: Form, progress: Progress) -> None:
        self.project, self.opened, self.form = project, opened, form
        self.method = Method(progress=progress)  # `progress` raises once nobody waits for the answer

    @property
    def rules(self) -> Ruleset:
        assert self.opened.rules
        return self.opened.rules

    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return True

    def add_controls(self) -> None:
        pass

    def results(self) -> Iterator[Context]:
        """What the template shows. Slow work yields a part at a time, and names what is still `unfinished`."""
        yield {}

    def act(self, command: Mapping[str, str]) -> Outcome:
        """`command` has the fields of the `<form class="act">` that was sent, with its button's."""
        raise ValueError(f"the view {self.name} takes no commands")

    def add_constants(self) -> None:
        fields = forms.constants(self.rules)
        self.form.group("Constants", is_folded=not any(self.form.peek(one.name) for one in fields))
        self.form.add_fields(fields)

    def show_starting_values(
        self, request: ActionRequest | FightRequest, owners: Collection[str], values: Mapping[str, str]
    ) -> None:
        """The sheets of `owners` as the request has them with these values; or without, if one of those is bad."""
        for given in (request.values, values):
            with suppress(RulesError):
                found = forms.starting_values(self.rules, replace(request, values=given), owners)
                self.form.show_defaults({name: value for name, value in found.items() if name not in given})

    def earlier(self, ask: Callable[[Ruleset], T]) -> T | None:
        """The same of the rules before the last change, if they can answer."""
        with suppress(RulesError):
            return ask(self.opened.previous) if self.opened.previous else None
        return None
