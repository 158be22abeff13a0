"""The Add view: a form for a catalog's entry or a character, with its problems and its odds before it is saved."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.errors import Problem, RulesError
from rulecast.api.forms import FormField, canonical, fold, spoken
from rulecast.api.questions import CompareRequest, ask
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change
from rulecast.apps.web import charts
from rulecast.apps.web.form import Control, as_sentence
from rulecast.apps.web.project import Outcome
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.acting import OF_THE_ACTION, ViewOfAnAction, holders
from rulecast.apps.web.views.action import odds_charts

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
        kinds, usual = {name: spoken(name) for name in lists}, None if form.peek("_list") else self._usual_list()
        self.entries = lists[form.choose("_list", "In", kinds, usual, resets=f"{resets} _action {OF_THE_ACTION}")]
        self.which = form.choose("_which", "Which", {_NEW: "a new one"} | self.entries.entries, resets=resets)
        self.model = self.called = self.which
        if self.which == _NEW:
            self.model = form.choose(
                "_like", "Start from", self.entries.entries | {_NOTHING: "nothing"}, resets=f"{_VALUE}*"
            )
            self.called = form.ask("_name", "Name", about="What it is called.")
            if fold(self.called) in map(fold, self.entries.entries):
                form.controls["_name"].error = "there is one of that name already; choose it under Which to change it"
        self.group = self._choose_group()
        self._add_values(self.entries.values(None if self.model == _NOTHING else self.model))
        self._add_the_trial()

    def _choose_group(self) -> str:
        members = forms.fighters(self.rules) if self.entries.is_characters else {}
        others = {
            name: forms.titled(name) for name, held in members.items() if held != [name] and self.which not in held
        }
        return self.form.choose("_join", "Add to the group", {_NOTHING: "none"} | others) if others else _NOTHING

    def _usual_list(self) -> str | None:
        if not (names := forms.action_names(self.rules)):
            return None
        action = forms.action_form(self.rules, forms.usual_action(self.rules, names))
        choices = {name: one.choices for name, one in holders(self.rules, action.name).items()}
        return action.every_field[self.first_that_matters(action, choices)].holds if choices else None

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
            part, options = head, field.options
            if options is not None:
                options = {
                    "": f"default: {options[field.default]}" if field.default and field.default in options else "–"
                } | dict(options)
            control = Control(_VALUE + field.name, field.label, written.get(field.name, ""), options, field.about)
            form.add(
                replace(
                    control,
                    hint=field.default,
                    is_clearable=True,
                    is_whole=bool(field.span),
                    is_wide=field.is_long,
                    is_long=field.is_formula,
                )
            )

    def _holders(self, action: str) -> Mapping[str, FormField]:
        if self.entries.is_characters:
            return {who.name: who for who in forms.action_form(self.rules, action).people}
        return {name: one for name, one in holders(self.rules, action).items() if one.holds == self.entries.name}

    def _add_the_trial(self) -> None:
        self.holder = ""
        if actions := [name for name in forms.action_names(self.rules) if self._holders(name)]:
            self.form.group("Try it in")
            self.choose_action(actions)
            places = self._holders(self.action.name)
            self.holder = self.first_that_matters(self.action, {name: one.choices for name, one in places.items()})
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
        context |= {"odds": None, "ranking": None, "trouble": "", "is_new": self.which == _NEW, "links": self._links()}
        if rules and self.holder:
            try:
                context |= self._odds(rules, canonical(name), bool(changes))
            except RulesError as error:  # it can be saved all the same
                self.form.blame(error.problems, {})
                context["trouble"] = error.problems[0].message
        yield context

    def _odds(self, rules: Ruleset, name: str, is_changed: bool) -> Context:
        found: Context = {}
        values = {self.holder: name}
        if self.measure:
            others = [one for one in self.entries.entries if fold(one) != fold(name) and "," not in one]
            places = {one: at for at, one in enumerate(self.entries.entries)}
            rivals = sorted(others, key=lambda one: abs(places[one] - places.get(self.model, len(places))))
            vary = f"{self.holder}={','.join([name, *rivals[:_MOST_RIVALS]])}"
            ranked = ask(rules, CompareRequest(self.request(self.measure), [vary], self.best), self.method)
            chart = charts.compared("bars", ranked, label=self.label_of(self.measure))
            chart = chart.of_only(len(others) + 1, "neighbouring")
            points = [
                replace(one, is_marked=row is ranked.rows[0])
                for one, row in zip(chart.points, ranked.ranked(), strict=True)
            ]
            found["ranking"] = replace(chart, points=points)
            values |= ranked.rows[0].best or {}
        previous = None if self.which == _NEW else self.rules if is_changed else self.opened.previous
        with suppress(*[RulesError] * bool(found)):  # the ranking says why
            found |= odds_charts(self, self.request(values=values), rules, previous)
        return found

    def _links(self) -> dict[str, dict[str, str]]:
        """What to do next with one that is saved."""
        if self.which == _NEW or not self.holder:
            return {}
        if self.entries.is_characters:
            return {"Put it in a fight": {"_view": "fight", "_b1": self.which}} if forms.has_fights(self.rules) else {}
        links = {"Roll it": {"_view": "action", self.holder: self.which}}
        if self.entries.numbers(self.which, self.action.name):
            links["Find its fair numbers"] = {"_view": "balance", "_holder": self.holder, "_entry": self.which}
        return links | (
            {"Price it": {"_view": "prices", "_holder": self.holder}} if self.entries.price_fields() else {}
        )

    def act(self, command: Mapping[str, str]) -> Outcome:
        if not self.called or ("_name" in self.form.controls and self.form.controls["_name"].error):
            return {"failed": True, "said": "Give it a name of its own first."}
        outcome = self.project.change(self.opened, self._changes(self.called))
        address = outcome.get("address", {}) | {"_which": canonical(self.called)}
        return outcome | {"address": address, "resets": ["_like", "_name", "_join", f"{_VALUE}*"]}
