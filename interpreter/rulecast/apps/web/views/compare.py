"""The Compare view: choices side by side, and as curves over a number. The Prices view: a list against its prices."""

from collections.abc import Iterator, Sequence

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.forms import in_a_sentence
from rulecast.api.questions import Comparison, Price
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.action_controls import OF_THE_HOLDER, ViewOfAnAction, entry_fields
from rulecast.render import charts, verdicts

_MOST_COMPARED, _MOST_CURVES = 200, 12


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
        lists = {
            name: one for name, one in (entry_fields(self.rules, self.action.name) | fields).items() if one.choices
        }
        self.each = self.choose_field("_each", "Each", lists, resets="_best")
        self.ask_how_to_judge(self.each.name)
        self.over = ""
        if numbers := {name: one for name, one in fields.items() if one.span}:
            form.group("Curves")
            options = {"-": "nothing"} | {name: in_a_sentence(one.label) for name, one in numbers.items()}
            over = form.choose("_over", "Over", options, lambda: self.usual_field(self.action, numbers), "_from _to")
            if over in numbers and (span := numbers[over].span):
                self.over = f"{over}={form.steps('_from', '_to', span)}"
        self.add_action([self.each.name, *self.best])

    def _compared(self, values: Sequence[str], *more: str) -> tuple[Comparison, Comparison | None]:
        """Now, and before the last change."""
        name, action = self.each.name, self.action.name

        def of_those_known(rules: Ruleset) -> Comparison | None:
            known = action in forms.action_names(rules) and forms.action_form(rules, action).every_field.get(name)
            shared = [one for one in values if known and one in known.choices]
            return self.compare(rules, f"{name}={','.join(shared)}", *more) if shared else None

        return self.compare(self.rules, f"{name}={','.join(values)}", *more), self.earlier(of_those_known)

    def results(self) -> Iterator[Context]:
        values = self.each.choices
        found, old = self._compared(values[:_MOST_COMPARED])
        bars = charts.compared("bars", found, old, self.label).of_only(len(values), "first")
        best = [row.setting[self.each.name] for row in found.ranked() if row.means]
        unfinished = "the curves" if self.over and best else ""
        yield {"found": found, "sentence": verdicts.of_comparison(found), "bars": bars, "unfinished": unfinished}
        if unfinished:
            drawn = [value for value in values if value in best[:_MOST_CURVES]]
            curves = charts.compared("curves", *self._compared(drawn, self.over), self.label)
            yield {"curves": charts.with_like_curves_joined(curves.of_only(len(best), "best", len(drawn)))}


class PricesView(ViewOfAnAction):
    name, title = "prices", "Prices"

    @classmethod
    def actions_in(cls, rules: Ruleset) -> Sequence[str]:
        return [name for name in forms.action_names(rules) if cls._priced(rules, name)]

    @staticmethod
    def _priced(rules: Ruleset, action: str) -> dict[str, forms.FormField]:
        lists = entry_lists(rules)
        return {name: one for name, one in entry_fields(rules, action).items() if lists[one.holds or ""].price_fields()}

    def add_controls(self) -> None:
        form = self.form
        form.group("Price list")
        self.choose_action()
        self.each = self.choose_field("_holder", "Each", self._priced(self.rules, self.action.name), OF_THE_HOLDER)
        self.entries = entry_lists(self.rules)[self.each.holds or ""]
        self.price = form.choose("_price", "Priced by", self.entries.price_fields())
        self.ask_how_to_judge(self.each.name, self.entries.keyed_by())
        self.add_action([self.each.name, *self.best])

    def results(self) -> Iterator[Context]:
        vary = f"{self.each.name}={','.join(one for one in self.each.choices if one != 'none')}"
        found = self.compare(self.rules, vary, price=self.price)
        bars = charts.compared("bars", found, label=self.label)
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
