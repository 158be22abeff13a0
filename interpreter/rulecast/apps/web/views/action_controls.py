"""The controls of an action and its characters, which most views share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.errors import RulesError
from rulecast.api.forms import ActionForm, FormField, in_a_sentence, titled
from rulecast.api.questions import ActionRequest, CompareRequest, Comparison, ask
from rulecast.api.rules import Ruleset
from rulecast.apps.web.form import Control
from rulecast.apps.web.view import Context, View
from rulecast.render import charts

OF_THE_HOLDER = "_entry _number _try _rival _price _best"
OF_THE_ACTION = f"_also _given _by _each _over _from _to _holder {OF_THE_HOLDER}"
_MOST_TRIED, _MOST_GLANCED_AT = 6, 6


def entry_fields(rules: Ruleset, action: str) -> dict[str, FormField]:
    """The inputs and fields through which an action is given a catalog's entry; those of the weapons first."""
    fields = forms.action_form(rules, action).every_field
    return {name: one for catalog in entry_lists(rules) for name, one in fields.items() if one.holds == catalog}


class ViewOfAnAction(View):
    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return bool(cls.actions_in(rules))

    @classmethod
    def actions_in(cls, rules: Ruleset) -> Sequence[str]:
        return forms.action_names(rules)

    def choose_action(self, names: Sequence[str] = ()) -> None:
        names = names or self.actions_in(self.rules)
        options, usual = {one: titled(one) for one in names}, partial(forms.usual_action, self.rules, names)
        name = self.form.choose("_action", "Action", options, usual, resets=OF_THE_ACTION)
        is_asking = any(map(self.form.peek, ("_also", "_given", "_by")))  # a formula can read any field
        self.action = forms.action_form(self.rules, name, whole_sheets=is_asking)
        self.given: str | None = None

    def first_that_matters(self, trials: Iterable[tuple[str, CompareRequest]]) -> str | None:
        """A view opens on something that changes the main result, for the starting sheets."""
        for name, request in islice(trials, _MOST_TRIED):
            with suppress(RulesError):
                if len({row.first for row in ask(self.rules, request, self.method).rows if row.means}) > 1:
                    return name
        return None

    def usual_field(self, action: ActionForm, fields: Mapping[str, FormField]) -> str:
        about = ActionRequest(action.name, of=[action.main_result or ""], folder=None)
        values = {name: ",".join(map(str, one.span or one.choices[:_MOST_GLANCED_AT])) for name, one in fields.items()}
        trials = [(name, CompareRequest(about, [f"{name}={values[name]}"])) for name in fields]
        return self.first_that_matters(trials if trials[1:] else []) or next(iter(fields))

    def choose_field(self, name: str, label: str, fields: Mapping[str, FormField], resets: str) -> FormField:
        """The one to vary."""
        options = {key: in_a_sentence(one.label) for key, one in fields.items()}
        return fields[self.form.choose(name, label, options, partial(self.usual_field, self.action, fields), resets)]

    def ask_given(self) -> None:
        about = "Count only the outcomes in which this holds."
        self.given = self.form.ask("_given", "Given that", about=about) or None

    def ask_how_to_judge(self, varied: str, kinds: Collection[str] = (), measure: str | None = None) -> None:
        self.best = self.choose_best(self.inputs_but(varied), kinds)
        about = "A result, or a formula over the results and the characters afterwards."
        needed = "this action has no number among its results, so write a formula"
        self.measure = self.form.ask("_by", "By", measure or self.action.main_result or "", about, needed)
        self.ask_given()

    def choose_best(self, fields: Mapping[str, FormField], kinds: Collection[str] = ()) -> list[str]:
        """What to try every way, and keep the best of. By default, the field that holds one of these kinds."""
        options = {name: in_a_sentence(one.label) for name, one in fields.items() if one.holds and one.options}
        if not options:
            return []
        usual = next((name for name in options if fields[name].holds in kinds), "-")
        chosen = self.form.choose("_best", "At its best", {"-": "as set", **options}, usual)
        return [] if chosen == "-" else [chosen]

    def inputs_but(self, *names: str) -> dict[str, FormField]:
        return {one.name: one for one in self.action.inputs if one.name not in names and not one.is_hidden}

    def add_action(self, varied: Collection[str] = (), *, inputs: bool = True, is_folded: bool = False) -> None:
        """Whatever is `varied` has no control, as none would count."""
        form = self.form
        if inputs:
            form.group(titled(self.action.name), key="inputs", is_folded=is_folded)
            form.add_fields(one for one in self.action.inputs if one.name not in varied)
        for at, who in enumerate(self.action.people):
            form.group(who.label, is_folded=(is_folded or at > 0) and not form.names_under(who.name))
            if who.name not in varied:
                form.add(Control(who.name, "Character", who.default, who.options, who.about))
            sheet = self.action.sheets[who.name]
            form.add_fields((one for one in sheet if f"{who.name}.{one.name}" not in varied), f"{who.name}.")
        self.add_constants()
        self._show_sheets(varied)

    def _show_sheets(self, varied: Collection[str]) -> None:
        values, people = self.form.values(), [who.name for who in self.action.people]
        chosen = {name: value for name, value in values.items() if name in people}
        needed = {one.name: one.choices[0] for one in self.action.inputs if one.choices and not one.default}
        needed = {name: value for name, value in needed.items() if name in varied}
        request = ActionRequest(self.action.name, needed | chosen, folder=None)
        self.show_starting_values(request, people, needed | values)
        for who in (who for who in people if who in varied):
            self.form.show_defaults({f"{who}.{one.name}": "" for one in self.action.sheets[who]})

    @property
    def label(self) -> str:
        """Of the measure, if that is a result."""
        return in_a_sentence(self.action.results.get(self.measure, ""))

    def request(self, *of: str, values: Mapping[str, str] | None = None) -> ActionRequest:
        return ActionRequest(self.action.name, {**self.form.values(), **(values or {})}, of, self.given, folder=None)

    def compare(self, rules: Ruleset, *vary: str, price: str | None = None) -> Comparison:
        return ask(rules, CompareRequest(self.request(self.measure), vary, self.best, price=price), self.method)

    def odds_charts(self, request: ActionRequest, rules: Ruleset, previous: Ruleset | None, first: str = "") -> Context:
        """A chart of each result that can vary; the one that was asked for, or else the main one, first."""
        odds, old = ask(rules, request, self.method), None
        with suppress(RulesError):
            old = ask(previous, request, self.method) if previous else None
        drawn, fixed = {}, []
        for name in sorted(odds, key=lambda name: (name != first, name != self.action.main_result)):
            title = self.action.results.get(name, name)
            chart = charts.of_result(title, odds[name], odds.conditions, old.get(name) if old else None)
            if len(odds[name]) == 1 and name != first and not chart.has_moved:
                fixed.append(f"{title}: {chart.points[0].label}")
            else:
                drawn[name] = chart
        return {"odds": odds, "charts": drawn, "fixed": fixed, "conditions": charts.sentences(odds.conditions)}
