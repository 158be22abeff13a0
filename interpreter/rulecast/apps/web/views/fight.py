"""The Fight view: who wins, who falls and what it costs; the curve over a number; a day of fights; one fight played."""

from collections.abc import Iterator
from dataclasses import replace

from rulecast.api.errors import RulesError
from rulecast.api.forms import in_a_sentence, rest_actions, titled
from rulecast.api.questions import CompareRequest, FightOdds, FightRequest, ask
from rulecast.apps.web.form import as_sentence
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.sides import MOST_COPIES, ViewOfSides
from rulecast.render import charts, fights, verdicts

_GLANCE_TRIALS, _GLANCE_EFFORT = 300, 0.05
_SIDES = ("First side", "Second side")


class FightView(ViewOfSides):
    name, title = "fight", "Fight"

    def add_controls(self) -> None:
        super().add_controls()
        form, members = self.form, self.members
        first = next(iter(self.groups or self.options()))
        second = next((name for name in members if name not in members[first] and name != first), first)
        self.sides = [self.add_side("a", _SIDES[0], first), self.add_side("b", _SIDES[1], second)]
        curve = form.group("Make it fair")
        self.then = self.add_side("c", "A day of fights", None, rest_actions(self.rules))
        self.best: list[int] = []
        if not self.then:
            form.group("Best play", is_folded=not form.peek("_well").strip("-"))
            sides = {"-": "nobody", "0": "the first side", "1": "the second side", "0 1": "both sides"}
            self.best = [*map(int, form.choose("_well", "Who plays their best", sides).strip("-").split())]
        self.add_constants()
        self.name_the_rows()
        form.resume(curve)
        self._add_the_curve()
        self.seed = None if self.then else form.seed()

    def _add_the_curve(self) -> None:
        form, rows = self.form, [*self.sides[1], *self.sides[0], *(row for row in self.then if row.name)]
        labels, spans = {}, {}
        for row in rows:
            form.aliases[key := f"{row.key}.copies"] = f"{row.name}.copies"
            labels[key], spans[key] = f"how many {titled(row.name)}", (1, min(MOST_COPIES, max(5, 2 * row.count)))
        for at, title in enumerate(_SIDES, 1):
            for one in self.sheet:
                if one.span and not one.is_hidden:
                    key = f"side{at}.{one.name}"
                    labels[key], spans[key] = f"{title.lower()}’s {in_a_sentence(one.label)}", one.span
        self.curve = form.choose("_curve", "Vary", labels | {"-": "nothing"}, resets="_low _high")
        if self.curve != "-":
            self.vary = f"{form.aliases.get(self.curve, self.curve)}={form.steps('_low', '_high', spans[self.curve])}"
            self.aim = form.ask("_aim", "Until the first side wins", "50%", "A chance, such as 75%.")

    def results(self) -> Iterator[Context]:
        sides, then = [[*map(str, side)] for side in self.sides], [[str(row)] for row in self.then]
        request = FightRequest(sides, self.form.values(), then=then, folder=None)
        odds = ask(self.rules, request, replace(self.method, effort=_GLANCE_EFFORT, fallback_trials=_GLANCE_TRIALS))
        if odds.trials:
            yield self._figures(odds, None) | {"unfinished": "a closer answer"}
            odds = ask(self.rules, request, self.method)
        found = self._figures(odds, self.earlier(lambda rules: ask(rules, request, self.method)))
        if self.best:
            yield found | {"unfinished": "best play"}
            found |= self._best_play(request)
        if self.seed is not None:
            found |= self._story(request, found.get("best"))
        if self.curve != "-":
            yield found | {"unfinished": "the curve"}
            found |= self._curve(request)
        yield found

    def _wins(self, odds: FightOdds) -> charts.Chart:
        names = [", ".join(row.in_words() for row in side) for side in self.sides]
        names = [f"{names[0]}: every fight won", "A fight not won"] if self.then else names
        shares = [*zip(names, odds.wins, strict=True), *([("A draw", odds.draw)] if odds.draw else [])]
        return charts.shares("Who wins", "Winner", shares, odds.conditions)

    def _figures(self, odds: FightOdds, old: FightOdds | None) -> Context:
        wins, falls = self._wins(odds), [(titled(who), chance) for who, chance in fights.falls(odds).items()]
        title, lengths, mean = fights.rounds(odds)
        return {
            "odds": odds,
            "left_out": [words.partition(" (-v")[0] for words in fights.left_out(odds)],
            "stages": fights.stages(odds),
            "wins": charts.with_before(wins, self._wins(old).points, odds.margin + old.margin) if old else wins,
            "falls": charts.shares("Who falls", "Fighter", falls, odds.conditions) if len(falls) > 2 else None,
            "cost": fights.costs(odds),
            "lengths": lengths and replace(charts.distribution(title, lengths, odds.conditions), summary=mean),
        }

    def _best_play(self, request: FightRequest) -> Context:
        try:
            best = ask(self.rules, replace(request, best=[f"side{at + 1}" for at in self.best]), self.method)
        except RulesError as error:
            if error.problems[0].code != "too-large":
                raise
            return {"too_large": error.problems[0].message}
        return {"best": best, "advice": [*fights.best_play_sentences(best), *charts.sentences(best.conditions)]}

    def _story(self, request: FightRequest, best: FightOdds | None) -> Context:
        fight = self.rules.fight(*request.sides, values=request.values, folder=None)
        tactics = best.advice.tactics if best and best.advice else ()
        played_as = "It follows the rule that is advised above." if tactics else "All play as usual."
        played_as += " No short rule does better than that." if best and not tactics else ""
        return {"story": fight.play(self.seed, tactics=tactics), "played_as": played_as}

    def _curve(self, request: FightRequest) -> Context:
        compared = CompareRequest(request, [self.vary], match=[self.aim], favoured="side1")
        try:
            found = ask(self.rules, compared, self.method)
        except RulesError as error:  # the fight itself still stands
            self.form.blame(error.problems)
            return {"curve_trouble": as_sentence(error.problems[0])}
        assert found.match
        key, _, field = self.curve.partition(".")
        use: dict[str, str] = {}
        if found.match.is_near and found.match.matters:
            (value,) = found.match.nearest[0].setting.values()
            side = self.sides[key == "side2"]
            names = [f"{row.key}.{field}" for row in side] if key.startswith("side") else [f"_{key}_count"]
            use = {name: value for name in names if self.form.controls[name].value != value}
        return {"curve": charts.compared("curves", found), "sentence": verdicts.of_comparison(found), "use": use}
