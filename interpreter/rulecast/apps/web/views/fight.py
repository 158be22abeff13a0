"""The Fight view: who wins, who falls and what it costs; the curve over a number; a day of fights; one fight played."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulecast.api.errors import RulesError
from rulecast.api.forms import in_a_sentence, rests, titled
from rulecast.api.questions import CompareRequest, FightOdds, FightRequest, ask
from rulecast.apps.web import charts
from rulecast.apps.web.form import as_sentence
from rulecast.apps.web.view import Context
from rulecast.apps.web.views.sides import MOST_COPIES, SideRow, ViewOfSides
from rulecast.render import fights, narration, verdicts
from rulecast.render.figures import decimal, percent

_GLANCE_TRIALS, _GLANCE_EFFORT = 300, 0.05
_SIDES = ("First side", "Second side")


def _costs(odds: FightOdds, fighters: Sequence[str]) -> list[list[str]]:
    def left(who: str) -> str:
        if who not in odds.left:
            return "no win was seen" if odds.trials or odds.cut_off else "never wins"
        return ", ".join(fights.left_with(odds, who)) or "no change was seen"

    falls, lost = ([percent(chances[who], 1) for who in fighters] for chances in (odds.falls, odds.lost))
    columns = {"Fighter": [*map(titled, fighters)], "Falls": falls}
    columns |= {"Ends down or out": lost} if lost != falls else {}
    columns["After a win"] = [*map(left, fighters)]
    return [[*columns], *map(list, zip(*columns.values(), strict=True))]


class FightView(ViewOfSides):
    name, title = "fight", "Fight"

    def add_controls(self) -> None:
        super().add_controls()
        form, members = self.form, self.members
        first = next((name for name in members if members[name] != [name]), next(iter(self.options())))
        second = next((name for name in members if name not in members[first] and name != first), first)
        self.sides = [self.add_side("a", _SIDES[0], first), self.add_side("b", _SIDES[1], second)]
        curve = form.group("Make it fair")
        self.then = self.add_side("c", "A day of fights", None, rests(self.rules))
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
        axes = {
            f"{row.key}.copies": (
                f"{row.name}.copies",
                f"how many {titled(row.name)}",
                (1, min(MOST_COPIES, max(5, 2 * row.count))),
            )
            for row in rows
        }
        for at, title in enumerate(_SIDES, 1):
            labels = (
                (one, f"{in_a_sentence(title)}’s {in_a_sentence(one.label)}") for one in self.sheet if not one.is_hidden
            )
            axes |= {
                f"side{at}.{one.name}": (f"side{at}.{one.name}", label, one.span) for one, label in labels if one.span
            }
        options = {key: label for key, (_, label, _) in axes.items()} | {"-": "nothing"}
        self.curve = form.choose("_curve", "Vary", options, resets="_low _high")
        if self.curve != "-":
            name, _, span = axes[self.curve]
            self.vary = f"{name}={form.steps('_low', '_high', span)}"
            self.aim = form.ask("_aim", "Until the first side wins", "50%", "A chance, such as 75%.")

    def _request(self) -> FightRequest:
        sides, then = ([[*map(str, side)] for side in rows] for rows in (self.sides, [[row] for row in self.then]))
        return FightRequest(sides, self.values(), then=then, folder=None)

    def results(self) -> Iterator[Context]:
        request = self._request()
        context: Context = {"story": None, "best": None, "curve": None, "too_large": "", "curve_trouble": ""}
        odds = ask(self.rules, request, replace(self.method, effort=_GLANCE_EFFORT, fallback_trials=_GLANCE_TRIALS))
        if odds.trials:
            yield context | self._figures(odds, None) | {"unfinished": "a closer answer"}
            odds = ask(self.rules, request, self.method)
        context |= self._figures(odds, self.earlier(lambda rules: ask(rules, request, self.method)))
        if self.best:
            yield context | {"unfinished": "best play"}
            context |= self._best_play(request)
        if self.seed is not None:
            context |= self._story(request, context["best"])
        if self.curve != "-":
            yield context | {"unfinished": "the curve"}
            context |= self._curve(request)
        yield context | {"unfinished": ""}

    def _side_names(self) -> list[str]:
        def named(row: SideRow) -> str:
            return f"{row.count} × {titled(row.name)}" if row.count > 1 else titled(row.name)

        names = [", ".join(map(named, side)) for side in self.sides]
        return [f"{names[0]}: every fight won", "A fight not won"] if self.then else names

    def _figures(self, odds: FightOdds, old: FightOdds | None) -> Context:
        def wins(found: FightOdds) -> charts.Chart:
            shares = dict(zip(self._side_names(), found.wins, strict=True)) | (
                {"A draw": found.draw} if odds.draw else {}
            )
            return charts.shares("Who wins", "Winner", shares, found.conditions)

        chart, conditions = wins(odds), odds.conditions
        if old:
            chart = replace(chart, points=charts.with_before(chart.points, wins(old).points, odds.margin + old.margin))
        fighters = odds.sides[0] if self.then else odds.falls  # a day follows its first side only
        falls = {titled(who): odds.falls[who] for who in fighters}
        lengths = charts.distribution("Rounds", odds.lengths, conditions) if odds.lengths else None
        stages = [
            [
                narration.side_name(leg.sides[1]),
                percent(leg.reached, 1),
                percent(leg.wins[0], 1),
                decimal(round(leg.rounds, 1)),
            ]
            for leg in odds.stages
        ]
        return {
            "odds": odds,
            "left_out": [words.partition(" (-v")[0] for words in fights.left_out(odds)],
            "stages": [["Against", "Reached", "Won, if reached", "Rounds"], *stages],
            "wins": chart,
            "falls": charts.shares("Who falls", "Fighter", falls, conditions) if len(falls) > 2 else None,
            "cost": _costs(odds, [*fighters]),
            "lengths": lengths and replace(lengths, summary=f"mean {decimal(round(odds.rounds, 2))}"),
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
            self.form.blame(error.problems, {})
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
