"""The Action view: the odds of one action, and a roll of it."""

from __future__ import annotations

from contextlib import suppress

from rulecast import facade
from rulecast.apps.web import plots
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Version
from rulecast.apps.web.views import CAREFUL_TRIALS, EFFORT, Context, ViewOfAction, has_moved
from rulecast.base.names import titled
from rulecast.base.problems import RulesError
from rulecast.render import narration
from rulecast.render.figures import decimal, is_numbers, percent, typical


class ActionView(ViewOfAction):
    template = "action.html"

    def __init__(self, version: Version, form: Form, pace: facade.Progress) -> None:
        super().__init__(version, form, pace)
        self.choose_action()
        form.group("Ask", folded="_of" not in form.query and "_given" not in form.query)
        self.of = form.add("_of", "Also chart", about="A formula over the results and the characters afterwards.")
        self.condition = form.add("_given", "Given that", about="Count only the outcomes in which this holds.")
        if self.of or self.condition:  # a question can read any field
            self.read = {who: set(self.program.sheet.fields.values()) for who in self.read}
        self.add_people()

    def _odds(self, task: facade.Task, like: facade.Odds | None = None) -> facade.Odds:
        """Odds are set beside others only if both were found in the same way."""
        texts = [self.of, *task.action.results] if self.of else []
        asked = facade.questions(task, texts, self.condition or None)
        if like is None or not like.trials:
            with suppress(*([facade.TooLarge] if like is None else [])):
                return task.odds(*asked, effort=EFFORT, progress=self.pace)
        return task.odds(*asked, trials=CAREFUL_TRIALS, seed=1, progress=self.pace)

    def work(self) -> Context:
        task = self.fill_in()
        odds = self._odds(task)
        before = dict(self.earlier(lambda program: self._odds(self.task(program), odds)) or {})
        charts, fixed, first = [], [], [self.of, self.action.main_result]
        for name in sorted(odds, key=lambda name: first.index(name) if name in first else len(first)):
            now, old = odds[name], before.get(name)
            old = old if old and has_moved(now, old, 2 * odds.margin) else None
            chart: Context = {"name": name if name == self.of else titled(name), "rows": plots.rows(now, old)}
            chart["figures"] = plots.figures_of(chart["name"], now)
            if name == self.of:
                self.form.controls["_of"].answer = typical({value: float(p) for value, p in now.items()}, 1)
            elif len(now) == 1 and old is None:
                fixed.append(f"{self.action.results[name].label} {chart['rows'][0].label}")
                continue
            if is_numbers(now):
                chart["axis"], chart["columns"] = plots.columns(now, old)
                chart |= {"mean": decimal(now.mean or 0), "spread": decimal(now.spread or 0)}
                chart["mean_before"] = decimal(old.mean) if old and old.mean is not None else None
            charts.append(chart)
        context: Context = {"action": self.action, "charts": charts, "fixed": fixed, "odds": odds, "roll": None}
        context["condition"] = self.condition
        self.form.controls["_given"].answer = (
            f"That happens {percent(odds.given, 1)} of the time." if odds.given else ""
        )
        context["moved"] = any(chart["rows"][0].before is not None for chart in charts)
        if self.seed is not None:
            try:
                result = task.resolve(self.seed)
            except RulesError as error:
                return context | {
                    "roll": {"lines": [], "results": error.problems[0].message, "changes": [], "house": []}
                }
            results, changes = result.trace.results, result.trace.changes
            house = [f"{line.text} ({line.origin})" for line in result.trace if line.kind == "house rule"]
            lines = list(narration.visible(result.trace))
            context["roll"] = {"lines": lines, "results": results, "changes": changes, "house": house}
        return context
