"""The Fight view: who wins, and one fight played."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import count

from rulecast import facade
from rulecast.apps.web import plots
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Version
from rulecast.apps.web.views import CAREFUL_TRIALS, EFFORT, QUICK_TRIALS, Context, View, has_moved
from rulecast.base.names import titled
from rulecast.base.problems import RulesError
from rulecast.language.model.program import Program
from rulecast.render import narration
from rulecast.render.figures import best_in_words, choice_in_words, decimal, left_with, within

_SIDES = ("first", "second")
_MOST_COPIES = 10


class FightView(View):
    template = "fight.html"

    def __init__(self, version: Version, form: Form, pace: facade.Progress) -> None:
        super().__init__(version, form, pace)
        options = {name: titled(name) for name in self.program.characters} | {"-": "blank"}
        self.sides: list[list[str]] = []
        self.names: list[str] = []
        for at, side in enumerate(_SIDES):
            form.group(f"{titled(side)} side")
            base = form.choose(f"_{side}", "Character", options, list(options)[min(at, len(options) - 1)]).strip("-")
            copies = int(
                form.choose(f"_{side}_count", "How many", {str(n): str(n) for n in range(1, _MOST_COPIES + 1)})
            )
            self.sides.append([self._enter(base, side) for _ in range(copies)])
            self.aliases |= dict.fromkeys(self.names[-copies:], side)
            allies = form.add(
                f"_{side}_allies", "Allies", about=f"With commas between: {', '.join(list(options)[:-1])}"
            )
            self.sides[-1] += [self._enter(one.strip(), "ally") for one in allies.split(",") if one.strip()]
            form.add_sheet(side, self.program.sheet.fields.values())
        form.group("Play")
        best = form.choose("_well", "Who plays their best", {"": "nobody"} | {one: one for one in (*_SIDES, "both")})
        self.best = [at for at, side in enumerate(_SIDES) if best in (side, "both")]
        for name, declared in self.program.shared.fields.items():
            form.add_field(f"shared.{name}", declared)
        form.add_constants()
        self.careful = "_careful" in form.query

    def _enter(self, base: str, role: str) -> str:
        """A fighter, under a name that no other has."""
        stem = base if re.fullmatch(r"[^.:,=*/]+", base) else role
        name = next(one for n in count(1) if (one := f"{stem}_{n}" if n > 1 else stem) not in self.names)
        self.names.append(name)
        return name if name == base else f"{name}:{base}"

    def _line_up(self, program: Program) -> facade.LineUp:
        given: dict[str, str] = {}
        for key, value in self.form.given().items():
            owner, dot, rest = key.partition(".")
            copies = [name for name, side in self.aliases.items() if dot and side == owner]
            given |= dict.fromkeys([name + dot + rest for name in copies] or [key], value)
        return facade.line_up_for(program, self.sides, facade.from_values(given), None)

    def _odds(self, line_up: facade.LineUp, *, sampled: bool = False) -> facade.FightOdds:
        """The page shows a quick sample at once, and then asks for the careful answer."""
        for best in ([self.best, []] if self.best else [[]]) if self.careful and not sampled else []:
            with suppress(facade.TooLarge):
                return facade.solve_fight(line_up, 1 if best else EFFORT, self.pace, best)
        return facade.simulate_fight(line_up, CAREFUL_TRIALS if self.careful else QUICK_TRIALS, 1, None, self.pace)

    def work(self) -> Context:
        with suppress(RulesError):
            for who, sheet in facade.line_up_for(self.program, self.sides, [], None).scene.cast.items():
                self.form.show_sheet(self.aliases.get(who, ""), sheet.values, as_chosen=True)
        line_up = self._line_up(self.program)
        for who in line_up.fighters:
            self.form.show_sheet(self.aliases.get(who, ""), line_up.scene.cast[who].values)
        odds = self._odds(line_up)
        old = self.earlier(lambda program: self._odds(self._line_up(program), sampled=bool(odds.trials)))

        def shares(found: facade.FightOdds) -> dict[str, float]:
            return dict(zip(map(narration.side_name, found.sides), found.wins, strict=True)) | {"A draw": found.draw}

        if old and (old.trials != odds.trials or not has_moved(shares(odds), shares(old), 2 * odds.margin + 1e-9)):
            old = None
        axis, lengths = plots.columns(_common(odds.lengths), _common(old.lengths) if old else None)
        left = {titled(who): ", ".join(left_with(odds, who)) for who in odds.left}
        wins = plots.rows(shares(odds), shares(old) if old else None)
        context: Context = {"odds": odds, "wins": wins, "axis": axis, "lengths": lengths, "left": left}
        context["win_figures"] = plots.figures_of("Winner", shares(odds))
        context["length_figures"] = plots.figures_of("Rounds", odds.lengths)
        context["wants_best"] = bool(self.best)
        if odds.usual:
            context["best"] = best_in_words(odds)
            context["choices"] = [choice_in_words(one, odds.falls) for one in odds.choices]
        if len(odds.falls) > len(odds.sides):
            falls = {titled(who): chance for who, chance in odds.falls.items()}
            context |= {"falls": plots.rows(falls, None), "fall_figures": plots.figures_of("Fighter", falls)}
        told = None if self.seed is None else facade.play_fight(line_up, self.seed)
        context |= {"margin": within(odds.margin, 1), "rounds": decimal(round(odds.rounds, 2))}
        return context | {"moved": bool(old), "story": told, "refine": not self.careful}


def _common(lengths: dict[int, float]) -> dict[int, float]:
    return {length: chance for length, chance in lengths.items() if chance > 1e-4} or lengths
