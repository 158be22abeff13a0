"""The Balance view: what one number of an entry should be, for the entry to be as good as another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulecast.api import forms
from rulecast.api.entries import entry_lists
from rulecast.api.forms import FormField, in_a_sentence, titled
from rulecast.api.questions import ActionRequest, CompareRequest, FightRequest, ask
from rulecast.api.rules import Ruleset
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.action_controls import OF_THE_HOLDER, ViewOfAnAction, entry_fields
from rulecast.render import charts, verdicts


def _tunable(rules: Ruleset, action: str) -> dict[str, FormField]:
    lists = entry_lists(rules)
    return {name: one for name, one in entry_fields(rules, action).items() if lists[one.holds or ""].is_tunable(action)}


class BalanceView(ViewOfAnAction):
    name, title = "balance", "Balance"

    @classmethod
    def actions_in(cls, rules: Ruleset) -> Sequence[str]:
        return [name for name in forms.action_names(rules) if _tunable(rules, name)]

    def add_controls(self) -> None:
        form = self.form
        form.group("Find a fair number")
        self.choose_action()
        holder = self.choose_field("_holder", "Held as", _tunable(self.rules, self.action.name), OF_THE_HOLDER)
        self.holder, self.entries = holder.name, entry_lists(self.rules)[holder.holds or ""]
        self._choose_the_number()
        self.tried = form.ask("_try", "Try", self.number.worth_trying, "A range such as 1..6, or a list.")
        form.group("Judge it")
        others = {name: words for name, words in self.entries.entries.items() if name != self.entry}
        self.rival = form.choose("_rival", "As good as", others | {"-": "a figure"})
        needed = "give a number or a chance, such as 1.2 or 50%"
        self.target = form.ask("_target", "The figure", "", "Such as 1.2 or 50%.", needed) if self.rival == "-" else ""
        self.fighter, people = self.holder.rpartition(".")[0], [who.name for who in self.action.people]
        can_duel = self.rules.program.fight and self.fighter and len(people) == 2
        ways = {"action": f"one {in_a_sentence(titled(self.action.name))}", "duel": "a duel"}
        self.foe = ""
        if can_duel and form.choose("_judge", "In", ways, resets="_best") == "duel":
            self.foe = next(who for who in people if who != self.fighter)
            self._add_the_duel()
        else:
            self.ask_how_to_judge(self.holder, self.number.under, self._usual_measure(self.path))
            self.add_action([self.holder, *self.best])
        form.aliases["_try"] = self._full_path(self.entry, self.path)

    def _choose_the_number(self) -> None:
        form, action = self.form, self.action.name
        entries = {name: words for name, words in self.entries.entries.items() if self.entries.numbers(name, action)}
        newest = [*entries][::-1]

        def usual_entry() -> str:
            trials = ((entry, request) for entry in newest for _, request in self._trials(entry))
            return self.first_that_matters(trials) or newest[0]

        self.entry = form.choose("_entry", "Change", entries, usual_entry, resets="_number _try _rival _best")
        numbers = self.entries.numbers(self.entry, action)
        labels, trials = {path: one.label for path, one in numbers.items()}, self._trials(self.entry)
        self.path = form.choose("_number", "Its", labels, lambda: self.first_that_matters(trials), "_try _best")
        self.number = numbers[self.path]

    def _trials(self, entry: str) -> Iterator[tuple[str, CompareRequest]]:
        for path, number in self.entries.numbers(entry, self.action.name).items():
            about = ActionRequest(self.action.name, {self.holder: entry}, [self._usual_measure(path)], folder=None)
            best = [name for name, one in self.inputs_but(self.holder).items() if one.holds in number.under]
            yield path, CompareRequest(about, [f"{self._full_path(entry, path)}={number.worth_trying}"], best[:1])

    def _full_path(self, entry: str, path: str) -> str:
        return f"{self.entries.name}.{entry}.{path}"

    def _usual_measure(self, path: str) -> str:
        """A number that the action also reports is a cost."""
        main, cost = self.action.main_result or "", path.rpartition(".")[2]
        return f"{main}/{cost}" if main and cost != main and cost in self.action.results else main

    def _add_the_duel(self) -> None:
        """The opponent never holds the entry, whose change would then be theirs too."""
        sheet = forms.sheet_fields(self.rules)
        self.action = replace(self.action, sheets=dict.fromkeys(self.action.sheets, sheet))
        own = {f"{self.fighter}.{one.name}": one for one in sheet if one.holds not in entry_lists(self.rules)}
        self.best = self.choose_best(own, self.number.under)
        self.add_action([self.holder, *self.best], inputs=False)
        others = [name for name in self.entries.entries if name != self.entry]
        for name in (f"{self.foe}.{one.name}" for one in sheet if one.holds == self.entries.name and others):
            if (control := self.form.controls.get(name)) and control.options:
                control.options = {value: words for value, words in control.options.items() if value != self.entry}
                if control.value == self.entry:
                    control.given = others[0] if self.rival == "-" else self.rival

    def _about(self) -> ActionRequest | FightRequest:
        values = self.form.values() | {self.holder: self.entry}
        if not self.foe:
            return self.request(self.measure, values=values)
        sides = [[f"{who}:{values.pop(who, '')}"] for who in (self.fighter, self.foe)]
        return FightRequest(sides, values, folder=None)

    def _opponent(self) -> str:
        controls, field = self.form.controls, self.holder.rpartition(".")[2]
        fighter, foe = (titled(controls[who].value) or f"a blank {who}" for who in (self.fighter, self.foe))
        held = controls.get(f"{self.foe}.{field}")
        return f"The duel is {fighter} against {foe}" + (f", who has {forms.spoken(held.value)}." if held else ".")

    def results(self) -> Iterator[Context]:
        path, favoured = self._full_path(self.entry, self.path), self.fighter if self.foe else None
        as_it_is = CompareRequest(self._about(), best_of=self.best, favoured=favoured)
        request = replace(as_it_is, vary=[f"{path}={self.tried}"], match=[self.target or f"{self.holder}={self.rival}"])
        found = ask(self.rules, request, self.method)
        chart = charts.compared("curves", found)
        chart = chart if all(point.at is not None for point in chart.points) else replace(chart, kind="bars")
        chart = replace(chart, conditions=[self._opponent(), *chart.conditions]) if self.foe else chart

        def standing(rules: Ruleset) -> str:
            known = entry_lists(rules).get(self.entries.name)
            if not known or self.entry not in known.entries:
                return ""
            value = known.values(self.entry).get(self.path, self.number.value)
            now = charts.compared("bars", ask(rules, replace(as_it_is, vary=[f"{path}={value}"]), self.method))
            return f"{value}, which gives {now.points[0].text}"

        assert found.match
        is_fair = any(row.setting[path] == self.number.value for row in found.match.nearest)
        changes = () if is_fair else found.match.changes
        now, before = standing(self.rules), self.earlier(standing)
        context = {"found": found, "sentence": verdicts.of_comparison(found), "drawn": chart, "now": now}
        yield context | {"before": before if before != now else "", "changes": changes}
