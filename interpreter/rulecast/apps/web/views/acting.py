"""The controls of an action and its characters, which most views share."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.errors import RulesError
from rulecast.api.forms import ActionForm, FormField, in_a_sentence, titled
from rulecast.api.questions import ActionRequest, CompareRequest, ask
from rulecast.api.rules import Ruleset
from rulecast.apps.web.form import Control
from rulecast.apps.web.view import View

OF_THE_HOLDER = "_entry _number _try _rival _price _best"
OF_THE_ACTION = f"_also _given _by _each _over _from _to _holder {OF_THE_HOLDER}"
_MOST_TRIED, _MOST_GLANCED_AT = 4, 6


def holders(rules: Ruleset, action: str) -> dict[str, FormField]:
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
        asked = self.form.peek("_action")
        usual = asked if asked in names else forms.usual_action(self.rules, names)
        name = self.form.choose("_action", "Action", {one: titled(one) for one in names}, usual, resets=OF_THE_ACTION)
        is_asking = any(map(self.form.peek, ("_also", "_given", "_by")))  # a formula can read any field
        self.action = forms.action_form(self.rules, name, whole_sheets=is_asking)
        self.given: str | None = None

    def first_that_matters(self, action: ActionForm, values: Mapping[str, Sequence[object]]) -> str:
        """A view opens on something that changes the main result, for the starting sheets."""
        about = ActionRequest(action.name, of=[action.main_result or ""], folder=None)
        for name in islice(values, _MOST_TRIED if action.main_result and len(values) > 1 else 0):
            with suppress(RulesError):
                request = CompareRequest(about, [f"{name}={','.join(map(str, values[name][:_MOST_GLANCED_AT]))}"])
                if len({row.first for row in ask(self.rules, request, self.method).rows if row.means}) > 1:
                    return name
        return next(iter(values))

    def choose_field(self, name: str, label: str, fields: Mapping[str, FormField], resets: str) -> FormField:
        """The one to vary."""
        choices = {key: one.choices for key, one in fields.items()}
        usual = None if self.form.peek(name) in fields else self.first_that_matters(self.action, choices)
        options = {key: in_a_sentence(one.label) for key, one in fields.items()}
        return fields[self.form.choose(name, label, options, usual, resets=resets)]

    def ask_given(self) -> None:
        about = "Count only the outcomes in which this holds."
        self.given = self.form.ask("_given", "Given that", about=about) or None

    def ask_measure(self, default: str | None = None) -> str:
        about = "A result, or a formula over the results and the characters afterwards."
        measure = self.form.ask("_by", "By", default or self.action.main_result or "", about)
        if not measure:
            self.form.controls["_by"].error = "this action has no number among its results, so write a formula"
        return measure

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
        self._show_starting_values(varied)

    def _show_starting_values(self, varied: Collection[str]) -> None:
        values, people = self.form.values(), [who.name for who in self.action.people]
        chosen = {name: value for name, value in values.items() if name in people}
        needed = {
            one.name: one.choices[0]
            for one in self.action.inputs
            if one.name in varied and one.choices and not one.default
        }
        for given in (chosen, values):  # the chosen characters show even if another value is bad
            with suppress(RulesError):
                found = forms.starting_values(
                    self.rules, ActionRequest(self.action.name, needed | given, folder=None), people
                )
                self.form.show_defaults({name: value for name, value in found.items() if name not in given})
        for who in (who for who in people if who in varied):
            self.form.show_defaults({f"{who}.{one.name}": "" for one in self.action.sheets[who]})

    def label_of(self, measure: str) -> str:
        return in_a_sentence(self.action.results.get(measure, ""))

    def request(self, *of: str, values: Mapping[str, str] | None = None) -> ActionRequest:
        return ActionRequest(self.action.name, {**self.form.values(), **(values or {})}, of, self.given, folder=None)
