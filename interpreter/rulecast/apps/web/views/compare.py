"""The Compare view: choices side by side, and as curves over a number. The Prices view: a list against its prices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.errors import RulesError
from rulecast.api.forms import in_a_sentence
from rulecast.api.questions import ActionRequest, CompareRequest, Comparison, Price, ask
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.apps.web import charts
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.acting import ViewOfAnAction, holders
from rulecast.render import verdicts

MOST_COMPARED = 200
_MOST_CURVES, _MOST_TRIED, _MOST_GLANCED_AT = 12, 4, 6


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
        usual = (
            None
            if form.peek("_each") in lists
            else self._first_that_matters({name: one.choices for name, one in lists.items()})
        )
        options = {name: in_a_sentence(one.label) for name, one in lists.items()}
        self.each = lists[form.choose("_each", "Each", options, usual, resets="_best")]
        self.best = self.choose_best(self.inputs_but(self.each.name))
        self.measure = self.ask_measure()
        self.ask_given()
        spans = {name: one.span for name, one in fields.items() if one.span}
        self.over = ""
        if spans:
            form.group("Curves")
            usual = None if form.peek("_over") in ("-", *spans) else self._first_that_matters(spans)
            options = {"-": "nothing"} | {name: in_a_sentence(fields[name].label) for name in spans}
            self.over = form.choose("_over", "Over", options, usual, resets="_from _to")
        self.steps = form.steps("_from", "_to", spans[self.over]) if self.over in spans else ""
        self.add_action([self.each.name, *self.best])

    def _first_that_matters(self, values: Mapping[str, Sequence[object]]) -> str:
        """The view opens on something that changes the main result, for the starting sheets."""
        about = ActionRequest(self.action.name, of=[self.action.main_result or ""], folder=None)
        for name in islice(values, _MOST_TRIED if self.action.main_result else 0):
            with suppress(RulesError):
                request = CompareRequest(about, [f"{name}={','.join(map(str, values[name][:_MOST_GLANCED_AT]))}"])
                if len({row.first for row in ask(self.rules, request, self.method).rows if row.means}) > 1:
                    return name
        return next(iter(values))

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
        fields = self._priced(self.rules, self.action.name)
        options = {name: in_a_sentence(one.label) for name, one in fields.items()}
        self.each = fields[form.choose("_holder", "Each", options, resets="_price _best _entry _number _try _rival")]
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
        bars, label = (
            charts.compared("bars", found, label=self.label_of(self.measure)),
            self.entries.price_fields()[self.price],
        )
        prices = [found.price_of(row) for row in found.ranked()]
        chart = charts.against_prices(bars, prices, label)
        names = [row.setting[self.each.name] for row in found.ranked()]
        rows = [(*row, self._repriced(row[0], row[2])) for row in zip(names, bars.points, prices, strict=True)]
        yield {"found": found, "sentence": verdicts.of_comparison(found), "scatter": chart, "rows": rows}

    def _repriced(self, name: str, price: Price | None) -> list[Change]:
        """The change that makes it fair, in as many decimals as it is listed with."""
        if price is None or (fair := round(price.fair, None if isinstance(price.listed, int) else 2)) == price.listed:
            return []
        return self.entries.changed(name, {self.price: str(fair)})
