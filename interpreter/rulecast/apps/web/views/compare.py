"""The Compare view: choices side by side, and as curves over a number. The Prices view: a list against its prices."""

from collections.abc import Iterator, Sequence

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.forms import in_a_sentence
from rulecast.api.questions import CompareRequest, Comparison, Price, ask
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.apps.web import charts
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.acting import OF_THE_HOLDER, ViewOfAnAction, holders
from rulecast.render import verdicts

MOST_COMPARED = 200
_MOST_CURVES = 12


class CompareView(ViewOfAnAction):
    name, title = "compare", "Compare"

    @classmethod
    def actions_in(cls, rules: Ruleset) -> Sequence[str]:
        fields = {name: forms.action_form(rules, name).every_field.values() for name in forms.action_names(rules)}
        return [name for name, found in fields.items() if any(one.choices for one in found)]

    def add_controls(self) -> None:
        form = self.form
        form.group("Compare")
        self.choose_action()
        fields = self.action.every_field
        lists = {name: one for name, one in (holders(self.rules, self.action.name) | fields).items() if one.choices}
        self.each = self.choose_field("_each", "Each", lists, resets="_best")
        self.best = self.choose_best(self.inputs_but(self.each.name))
        self.measure = self.ask_measure()
        self.ask_given()
        spans = {name: one.span for name, one in fields.items() if one.span}
        self.over = ""
        if spans:
            form.group("Curves")
            usual = None if form.peek("_over") in ("-", *spans) else self.first_that_matters(self.action, spans)
            options = {"-": "nothing"} | {name: in_a_sentence(fields[name].label) for name in spans}
            self.over = form.choose("_over", "Over", options, usual, resets="_from _to")
        self.steps = form.steps("_from", "_to", spans[self.over]) if self.over in spans else ""
        self.add_action([self.each.name, *self.best])

    def _compared(self, values: Sequence[str], *more: str) -> tuple[Comparison, Comparison | None]:
        def request(values: Sequence[str]) -> CompareRequest:
            return CompareRequest(
                self.request(self.measure), [f"{self.each.name}={','.join(values)}", *more], self.best
            )

        def earlier(rules: Ruleset) -> Comparison | None:
            if self.action.name not in forms.action_names(rules):
                return None
            known = forms.action_form(rules, self.action.name).every_field.get(self.each.name)
            return ask(rules, request([one for one in values if one in known.choices]), self.method) if known else None

        return ask(self.rules, request(values), self.method), self.earlier(earlier)

    def results(self) -> Iterator[Context]:
        values, label = self.each.choices, self.label_of(self.measure)
        found, old = self._compared(values[:MOST_COMPARED])
        context: Context = {"found": found, "sentence": verdicts.of_comparison(found), "curves": None}
        context |= {"bars": charts.compared("bars", found, old, label).of_only(len(values), "first")}
        best = [row.setting[self.each.name] for row in found.ranked() if row.means]
        if self.steps and best:
            yield context | {"unfinished": True}
            drawn = [value for value in values if value in best[:_MOST_CURVES]]
            curves = charts.compared("curves", *self._compared(drawn, f"{self.over}={self.steps}"), label)
            context["curves"] = charts.with_like_curves_joined(curves.of_only(len(best), "best", len(drawn)))
        yield context | {"unfinished": False}


class PricesView(ViewOfAnAction):
    name, title = "prices", "Prices"

    @classmethod
    def actions_in(cls, rules: Ruleset) -> Sequence[str]:
        return [name for name in forms.action_names(rules) if cls._priced(rules, name)]

    @staticmethod
    def _priced(rules: Ruleset, action: str) -> dict[str, forms.FormField]:
        lists = entry_lists(rules)
        return {name: one for name, one in holders(rules, action).items() if lists[one.holds or ""].price_fields()}

    def add_controls(self) -> None:
        form = self.form
        form.group("Price list")
        self.choose_action()
        self.each = self.choose_field("_holder", "Each", self._priced(self.rules, self.action.name), OF_THE_HOLDER)
        self.entries = entry_lists(self.rules)[self.each.holds or ""]
        self.price = form.choose("_price", "Priced by", self.entries.price_fields())
        self.best = self.choose_best(self.inputs_but(self.each.name), self.entries.keyed_by())
        self.measure = self.ask_measure()
        self.ask_given()
        self.add_action([self.each.name, *self.best])

    def results(self) -> Iterator[Context]:
        vary = f"{self.each.name}={','.join(one for one in self.each.choices if one != 'none')}"
        request = CompareRequest(self.request(self.measure), [vary], self.best, price=self.price)
        found = ask(self.rules, request, self.method)
        bars = charts.compared("bars", found, label=self.label_of(self.measure))
        prices = [found.price_of(row) for row in found.ranked()]
        chart = charts.against_prices(bars, prices, self.entries.price_fields()[self.price])
        names = [row.setting[self.each.name] for row in found.ranked()]
        rows = [(*row, self._repriced(row[0], row[2])) for row in zip(names, bars.points, prices, strict=True)]
        yield {"found": found, "sentence": verdicts.of_comparison(found), "scatter": chart, "rows": rows}

    def _repriced(self, name: str, price: Price | None) -> list[Change]:
        """The change that makes it fair, in as many decimals as it is listed with."""
        if price is None or (fair := round(price.fair, None if isinstance(price.listed, int) else 2)) == price.listed:
            return []
        return self.entries.changed(name, {self.price: str(fair)})
