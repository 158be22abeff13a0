"""The Compare view: choices side by side, and as curves over a number."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from math import ceil

from rulecast import facade
from rulecast.apps.web import plots
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Version
from rulecast.apps.web.views import Context, ViewOfAction, has_moved
from rulecast.base.names import fold, spoken
from rulecast.base.problems import RulesError
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, Program

_MOST_COMPARED, _MOST_CURVES, _MOST_STEPS, _MOST_TRIED = 40, 12, 10, 4


class CompareView(ViewOfAction):
    template = "compare.html"

    def __init__(self, version: Version, form: Form, pace: facade.Progress) -> None:
        super().__init__(version, form, pace)
        self.choose_action()
        sheet = [field for field in self.program.sheet.fields.values() if not field.derived and not field.notes.hidden]
        self.fields: dict[str, Field] = {
            f"{who}.{field.name}": field for who in self.people for field in sheet if field in self.read[fold(who)]
        } | dict(self.action.inputs)
        lists = [
            name
            for name, field in self.fields.items()
            if not t.is_numeric(t.required(field.type)) and facade.every_value(self.program, field)
        ]
        numbers = [name for name, field in self.fields.items() if field.type is t.INT]
        catalogs = list(self.program.catalogs.values())

        def rank(name: str) -> tuple[int, bool]:
            type = t.innermost(self.fields[name].type)
            return catalogs.index(type) if isinstance(type, t.Catalog) else len(catalogs), "." in name

        form.group("Compare")
        label = {name: spoken(name.replace(".", "’s ")) for name in self.fields}
        usual = self._first_that_matters({name: name for name in sorted(lists, key=rank)})
        self.vary = form.choose("_vary", "Each", {name: label[name] for name in lists}, usual) if lists else ""
        self.of = form.add("_of", "By", self.action.main_result or "", about="A result, or a formula over the results.")
        self.best_of = self.choose_best_of(self.vary)
        usual = self._first_that_matters({name: "{}={},{}".format(name, *_span(self.fields[name])) for name in numbers})
        self.over = (
            form.choose("_over", "Curves over", {name: label[name] for name in numbers}, usual) if numbers else ""
        )
        self.labels = label
        if self.over:
            low, high = _span(self.fields[self.over])
            self.ends = (
                form.add("_from", "From", str(low), numeric=True),
                form.add("_to", "To", str(high), numeric=True),
            )
        self.add_people()

    def _first_that_matters(self, axes: dict[str, str]) -> str | None:
        """The page opens on a choice that changes the main result, for the starting sheets."""
        for name, axis in islice(axes.items(), _MOST_TRIED) if self.action.main_result else ():
            if "=" not in axis and len(facade.every_value(self.program, self.fields[name]) or ()) > _MOST_COMPARED:
                return name
            with suppress(RulesError):
                asked = facade.Question([axis], [self.action.main_result or ""], None, [])
                rows = self.compare(self.program, self.action.name, {}, asked).rows
                if len({tuple(row.means.values()) for row in rows if row.means}) > 1:
                    return name
        return next(iter(axes), None)

    def _compare(self, program: Program, vary: list[str], *, sampled: bool = False) -> facade.Comparison:
        asked = facade.Question(vary, [self.of], None, self.best_of)
        return self.compare(program, self.action.name, self.form.given(), asked, sampled=sampled)

    def _lines(self, program: Program, names: list[str], steps: list[str]) -> dict[str, list[float | None]]:
        lines: dict[str, list[float | None]] = {}
        for row in self._compare(program, [f"{self.vary}={','.join(names)}", f"{self.over}={','.join(steps)}"]).rows:
            lines.setdefault(row.setting[self.vary], []).append(float(row.means[self.of]) if row.means else None)
        return lines

    def _steps(self) -> list[str]:
        ends = [facade.read_number(end) for end in self.ends]
        for name, end in zip(("_from", "_to"), ends, strict=True):
            self.form.controls[name].error = "" if isinstance(end, int) and abs(end) < 10**9 else "give a whole number"
        if any(self.form.controls[name].error for name in ("_from", "_to")):
            return []
        low, high = sorted(int(end or 0) for end in ends)
        return list(map(str, [*range(low, high, max(1, ceil((high - low) / _MOST_STEPS))), high]))

    def work(self) -> Context:
        self.fill_in()
        if not self.vary or not self.of:
            return {"bars": None}
        values = [one for one in facade.every_value(self.program, self.fields[self.vary]) or [] if "," not in one]
        found = self._compare(self.program, [f"{self.vary}={','.join(values[:_MOST_COMPARED])}"])
        old = None
        if len(values) <= _MOST_COMPARED:
            old = self.earlier(lambda program: self._compare(program, [self.vary], sampled=bool(found.trials)))
        ranked, is_chance = {row.setting[self.vary]: row for row in found.ranked()}, found.measures[self.of]
        now = {name: float(row.means[self.of]) for name, row in ranked.items() if row.means}
        before = {row.setting[self.vary]: float(row.means[self.of]) for row in old.rows if row.means} if old else {}
        doubt = 2 * max(row.margins.get(self.of, 0) for row in found.rows)
        if (
            not old
            or old.trials != found.trials
            or not has_moved({name: now.get(name, 0) for name in before}, before, doubt)
        ):
            before = {}
        labels = {name: ", ".join(map(spoken, [name, *(ranked[name].best or {}).values()])) for name in now}
        means = {labels[name]: mean for name, mean in now.items()}
        bars = plots.means(means, {labels[name]: before[name] for name in before if name in now}, is_chance=is_chance)
        context: Context = {
            "bars": bars,
            "refused": {spoken(name): row.reason for name, row in ranked.items() if not row.means},
            "curves": None,
        }
        context |= {
            "measure": f"{'Chance of' if is_chance else 'Mean'} {spoken(self.of)}",
            "vary": self.labels[self.vary],
            "assumed": found.assumed,
            "trials": found.trials,
        }
        context |= {"moved": bool(before), "left_out": max(0, len(values) - _MOST_COMPARED)}
        rows: dict[str, list[float | None]] = {name: [mean] for name, mean in means.items()}
        context["figures"] = plots.Figures([context["vary"], context["measure"]], rows, is_chance)
        names = [name for name in values if name in now and name in list(now)[:_MOST_CURVES]]
        if self.over and names and (steps := self._steps()):
            known = [name for name in names if name in before]
            earlier = self.earlier(lambda program: self._lines(program, known, steps)) if known else None
            lines = self._lines(self.program, names, steps)
            rows = {step: [line[at] for line in lines.values()] for at, step in enumerate(steps)}
            context["curve_figures"] = plots.Figures([self.labels[self.over], *map(spoken, lines)], rows, is_chance)
            context["axis"], context["steps"], context["curves"] = plots.curves(
                steps, lines, earlier or {}, is_chance=is_chance
            )
            context["over"] = self.labels[self.over]
        return context


def _span(field: Field) -> tuple[int, int]:
    usual = field.default if isinstance(field.default, int) else 0
    low = field.low if isinstance(field.low, int) else min(0, usual)
    return low, field.high if isinstance(field.high, int) else max(2 * usual, low + 5)
