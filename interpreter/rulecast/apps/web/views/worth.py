"""The Bestiary view: how many of one side each character is worth, against what it is meant to be worth."""

from collections.abc import Iterator
from dataclasses import replace

from rulecast.api.entries import CHARACTERS, entry_lists
from rulecast.api.errors import RulesError
from rulecast.api.forms import fighters, titled
from rulecast.api.questions import RateRequest, ask
from rulecast.api.rules import Ruleset
from rulecast.apps.web.form import as_sentence
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.sides import ViewOfSides
from rulecast.render import charts, verdicts

_EVERYONE, _NOTHING = "+", "-"


class WorthView(ViewOfSides):
    name, title = "bestiary", "Bestiary"

    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return super().suits(rules) and len(fighters(rules)) > 1

    def add_controls(self) -> None:
        super().add_controls()
        form, groups = self.form, self.groups
        largest = max(groups, key=lambda name: len(groups[name]), default=_EVERYONE)
        form.group("Rate")
        options = {name: titled(name) for name in groups} | {_EVERYONE: "every other character"}
        rated = form.choose("_rated", "Each of", options, largest)
        sheet = entry_lists(self.rules)[CHARACTERS]
        prices = sheet.price_fields()
        usual = sheet.grade(groups.get(rated)) or _NOTHING
        self.price = form.choose("_level", "Against its", prices | {_NOTHING: "nothing"}, usual)
        self.price_label = prices.get(self.price, "")
        apart = (name for name in (*groups, *self.members) if not set(self.members[name]) & set(groups.get(rated, ())))
        self.against = self.add_side("a", "The yardstick", next(apart, next(iter(self.members))))
        self.add_constants()
        self.name_the_rows(apart_from=groups.get(rated, ()))
        standing = {who for row in self.against for who in self.members.get(row.pick, ())}
        self.rated = groups.get(rated) or [name for name in self.members if name not in groups and name not in standing]

    def results(self) -> Iterator[Context]:
        price, trouble = None if self.price == _NOTHING else self.price, ""
        request = RateRequest(self.rated, [*map(str, self.against)], self.form.values(), folder=None)
        yield {"unfinished": "what each is worth"}
        try:
            found = ask(self.rules, replace(request, price=price), self.method)
        except RulesError as error:
            if not price or error.problems[0].excerpt != price:
                raise
            found, trouble = ask(self.rules, request, self.method), as_sentence(error.problems[0]).partition(":")[0]
        bars, prices = charts.rated(found), [found.prices.get(row.name) for row in found.rows]
        scatter = charts.against_prices(bars, prices, self.price_label) if found.prices else None
        sentence = verdicts.of_rating(found)
        yield {"found": found, "sentence": sentence, "bars": bars, "scatter": scatter, "trouble": trouble}
