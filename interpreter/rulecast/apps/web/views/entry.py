"""The Add view: a form for a catalog's entry or a character, with its problems and its odds before it is saved."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.errors import Problem, RulesError
from rulecast.api.forms import FormField, canonical, fold, spoken
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.apps.web.form import as_sentence, control_for
from rulecast.apps.web.project import Outcome, failure
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.action_controls import OF_THE_ACTION, ViewOfAnAction, entry_fields
from rulecast.render import charts

_NEW, _NOTHING = "+", "-"
_VALUE = "_set."
_MOST_RIVALS, _MOST_UNFOLDED = 15, 12


class EntryView(ViewOfAnAction):
    name, title = "entry", "Add or edit"

    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return bool(entry_lists(rules))

    def add_controls(self) -> None:
        form, lists = self.form, entry_lists(self.rules)
        form.group("Add or edit")
        resets = f"_which _like _name _join {_VALUE}*"
        kinds = {name: spoken(name) for name in lists}
        self.entries = lists[form.choose("_list", "In", kinds, self._usual_list, f"{resets} _action {OF_THE_ACTION}")]
        self.which = form.choose("_which", "Which", {_NEW: "a new one"} | self.entries.entries, resets=resets)
        self.model = self.called = self.which
        if self.which == _NEW:
            models = self.entries.entries | {_NOTHING: "nothing"}
            self.model = form.choose("_like", "Start from", models, resets=f"{_VALUE}*")
            self.called = form.ask("_name", "Name", about="What it is called.")
            if forms.spelled_in(self.entries.entries, self.called):
                form.controls["_name"].error = "there is one of that name already; choose it under Which to change it"
        self.group = self._choose_group()
        self._add_values(self.entries.values(None if self.model == _NOTHING else self.model))
        self._add_the_trial()

    def _choose_group(self) -> str:
        groups = forms.groups(self.rules) if self.entries.is_characters else {}
        others = {name: forms.titled(name) for name, members in groups.items() if self.which not in members}
        return self.form.choose("_join", "Add to the group", {_NOTHING: "none"} | others) if others else _NOTHING

    def _usual_list(self) -> str | None:
        if not (names := forms.action_names(self.rules)):
            return None
        action = forms.action_form(self.rules, forms.usual_action(self.rules, names))
        fields = entry_fields(self.rules, action.name)
        return fields[self.usual_field(action, fields)].holds if fields else None

    def _add_values(self, written: Mapping[str, str]) -> None:
        form, fields = self.form, self.entries.fields()
        whole, part = form.group("Its values"), ""
        for field in (one for one in fields if not one.is_hidden or one.name in written):
            head = field.name.partition(".")[0] if "." in field.name else ""
            if head and head != part:
                is_long = sum(one.name.startswith(f"{head}.") for one in fields) > _MOST_UNFOLDED
                form.group(forms.titled(head), key=_VALUE + head, is_folded=is_long, inside=whole)
            elif not head:
                form.resume(whole)
            part, control = head, control_for(field, _VALUE)
            control.default, control.if_empty = written.get(field.name, ""), field.default
            if field.is_long and not field.is_formula:
                control.size = "wide"
            if field.options is not None:
                usual = field.default and field.options.get(field.default)
                control.options = {"": f"default: {usual}" if usual else "–", **field.options}
            form.add(control)

    def _holders(self, action: str) -> Mapping[str, FormField]:
        if self.entries.is_characters:
            return {who.name: who for who in forms.action_form(self.rules, action).people}
        return {name: one for name, one in entry_fields(self.rules, action).items() if one.holds == self.entries.name}

    def _add_the_trial(self) -> None:
        self.holder = ""
        if actions := [name for name in forms.action_names(self.rules) if self._holders(name)]:
            self.form.group("Try it in")
            self.choose_action(actions)
            self.holder = self.usual_field(self.action, self._holders(self.action.name))
            self.best = self.choose_best(self.inputs_but(self.holder), self.entries.keyed_by())
            self.measure = self.form.ask("_by", "Rank it by", self.action.main_result or "", "A result, or a formula.")
            self.add_action([self.holder, *self.best], is_folded=True)

    def _changes(self, name: str) -> list[Change]:
        controls = self.form.controls.items()
        values = {key.removeprefix(_VALUE): one.value for key, one in controls if key.startswith(_VALUE)}
        changes = self.entries.added(name, values) if self.which == _NEW else self.entries.changed(name, values)
        if self.group != _NOTHING:
            changes.append(self.opened.file.appended(self.opened.text, ("groups", self.group), name))
        return changes

    def _tried(self, name: str, changes: list[Change]) -> tuple[Ruleset | None, list[Problem]]:
        """The rules with the changes. Each problem in the entry goes to its control, and the rest are given."""
        file, place = self.opened.file, tuple(map(fold, self.entries.place_of(name)))
        text = file.changed(self.opened.text, changes)
        document, rest = self.project.document(f"{self.opened.name} tried", file.path, text), []
        controls = {fold(key): one for key, one in self.form.controls.items()}
        for problem in (one.problem for one in document.findings()):
            keys = file.keys_at(text, problem)
            if keys[: len(place)] != place:
                rest += [problem] if problem.severity == "error" else []
            elif problem.severity == "error" and (control := controls.get(_VALUE + ".".join(keys[len(place) :]))):
                control.error = as_sentence(problem).replace(f"{canonical(name)}.", "")
            else:
                rest.append(replace(problem, file="<input>", excerpt=""))
        return document.rules(), rest

    def results(self) -> Iterator[Context]:
        name = self.called or "new one"
        changes = self._changes(name)
        rules, problems = self._tried(name, changes)
        context: Context = {"called": name, "problems": problems, "is_sound": bool(rules), "is_changed": bool(changes)}
        context |= {"odds": None, "is_new": self.which == _NEW, "links": self._links()}
        if rules and self.holder:
            try:
                self._add_odds(context, rules, canonical(name), bool(changes))
            except RulesError as error:  # it can be saved all the same
                if "ranking" not in context:  # or that says why
                    self.form.blame(error.problems)
                    context["trouble"] = error.problems[0].message
        yield context

    def _add_odds(self, context: Context, rules: Ruleset, name: str, is_changed: bool) -> None:
        values = {self.holder: name}
        if self.measure:
            others = [one for one in self.entries.entries if fold(one) != fold(name) and "," not in one]
            places = {one: at for at, one in enumerate(self.entries.entries)}
            rivals = sorted(others, key=lambda one: abs(places[one] - places.get(self.model, len(places))))
            found = self.compare(rules, f"{self.holder}={','.join([name, *rivals[:_MOST_RIVALS]])}")
            chart = charts.compared("bars", found, label=self.label, marked=found.rows[:1])
            context["ranking"] = chart.of_only(len(others) + 1, "neighbouring")
            values |= found.rows[0].best or {}
        previous = None if self.which == _NEW else self.rules if is_changed else self.opened.previous
        context |= self.odds_charts(self.request(values=values), rules, previous)

    def _links(self) -> dict[str, dict[str, str]]:
        """What to do next with one that is saved."""
        if self.which == _NEW or not self.holder:
            return {}
        if self.entries.is_characters:
            return {"Put it in a fight": {"_view": "fight", "_b1": self.which}} if self.rules.program.fight else {}
        links = {"Roll it": {"_view": "action", self.holder: self.which}}
        if self.entries.numbers(self.which, self.action.name):
            links["Find its fair numbers"] = {"_view": "balance", "_holder": self.holder, "_entry": self.which}
        if self.entries.price_fields():
            links["Price it"] = {"_view": "prices", "_holder": self.holder}
        return links

    def act(self, command: Mapping[str, str]) -> Outcome:
        if not self.called or ("_name" in self.form.controls and self.form.controls["_name"].error):
            return failure("Give it a name of its own first.")
        outcome = self.project.change(self.opened, self._changes(self.called))
        address = outcome.get("address", {}) | {"_which": canonical(self.called)}
        return outcome | {"address": address, "resets": ["_like", "_name", "_join", f"{_VALUE}*"]}
