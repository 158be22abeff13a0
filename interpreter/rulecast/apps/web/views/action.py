"""The Action view: the odds of one action, and a roll of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rulecast.api.errors import Refused, RulesError
from rulecast.api.questions import ActionRequest, ask
from rulecast.api.rules import Ruleset
from rulecast.apps.web import charts
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.acting import ViewOfAnAction
from rulecast.render.figures import decimal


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
        found = odds_charts(self, request, self.rules, self.opened.previous, self.also)
        rolled, refusal = None, ""
        if self.seed is not None:
            try:
                rolled = self.rules.action(self.action.name, request.values, folder=None).resolve(self.seed)
            except Refused as error:
                refusal = error.problems[0].message
        yield found | {"rolled": rolled, "refusal": refusal}


def odds_charts(
    view: ViewOfAnAction, request: ActionRequest, rules: Ruleset, previous: Ruleset | None, first: str = ""
) -> Context:
    """A chart of each result that can vary; the one that was asked for, or else the main one, first."""
    odds, action, old = ask(rules, request, view.method), view.action, None
    with suppress(RulesError):
        old = ask(previous, request, view.method) if previous else None
    order, drawn, fixed = [first, action.main_result], {}, []
    for name in sorted(odds, key=lambda name: order.index(name) if name in order else len(order)):
        now, before = odds[name], old.get(name) if old else None
        chart = charts.distribution(action.results.get(name, name), now, odds.conditions, before)
        if len(now) == 1 and name != first and not chart.has_moved:
            fixed.append(f"{chart.title}: {chart.points[0].label}")
            continue
        if chart.kind == "columns":
            was = f" (was {decimal(before.mean)})" if before and before.mean is not None and chart.has_moved else ""
            chart = replace(chart, summary=f"mean {decimal(now.mean or 0)}{was}, spread {decimal(now.spread or 0)}")
        drawn[name] = chart
    return {"odds": odds, "charts": drawn, "fixed": fixed, "conditions": charts.sentences(odds.conditions)}
