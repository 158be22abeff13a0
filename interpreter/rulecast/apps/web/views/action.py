"""The Action view: the odds of one action, and a roll of it."""

from collections.abc import Iterator

from rulecast.api.errors import Refused
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.action_controls import ViewOfAnAction


class ActionView(ViewOfAnAction):
    name, title = "action", "Action"

    def add_controls(self) -> None:
        self.form.group("Ask")
        self.choose_action()
        about = "A formula over the results and the characters afterwards, such as damage >= 10."
        self.also = self.form.ask("_also", "Also chart", about=about)
        self.ask_given()
        self.add_action()
        self.seed = self.form.seed()

    def results(self) -> Iterator[Context]:
        request = self.request(self.also, *self.action.results) if self.also else self.request()
        found = self.odds_charts(request, self.rules, self.opened.previous, self.also)
        if self.seed is not None:
            try:
                found["rolled"] = self.rules.action(self.action.name, request.values, folder=None).resolve(self.seed)
            except Refused as error:
                found["refusal"] = error.problems[0].message
        yield found
