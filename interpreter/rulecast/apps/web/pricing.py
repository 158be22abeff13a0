"""The Balance view: what one value of an entry should be, for it to be as good as another."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from rulecast import facade
from rulecast.apps.web import plots
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Version
from rulecast.apps.web.views import Context, ViewOfAction
from rulecast.base.names import spoken, titled
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Action, Field, Formula, Program
from rulecast.language.model.values import Entry, Map, Value

_MOST_SETTINGS, _MOST_LABELS = 40, 12


def _numbers(holder: Map, path: str = "") -> Iterator[tuple[str, Value]]:
    """Each number and each formula in an entry, by its path."""
    for key, value in holder.values.items():
        if (type(value) is not bool and isinstance(value, int | Fraction)) or (
            isinstance(value, Formula) and not value.is_template
        ):
            yield path + as_source(key), value
        elif isinstance(value, Map) and not isinstance(value, Entry):
            yield from _numbers(value, f"{path}{as_source(key)}.")


def _around(value: Value) -> str:
    if isinstance(value, Formula):
        text = f"({value.text})" if " if " in value.text else value.text
        return ", ".join(f"{text}{change:+}" if change else value.text for change in range(-3, 4))
    step = max(1, abs(middle := round(value)) // 5)
    low = max(middle - 4 * step, step) if middle > 0 else middle - 4 * step
    return f"{low}..{middle + 4 * step}" + (f":{step}" if step > 1 else "")


def holders(program: Program, action: Action) -> dict[str, t.Catalog]:
    """The inputs and the fields that hold an entry with a number in it, those of the first catalog first."""
    people = [name for name, field in action.inputs.items() if field.type is t.CHARACTER]
    fields: dict[str, Field] = {
        f"{who}.{name}": field for who in people for name, field in program.sheet.fields.items()
    }
    return {
        name: catalog
        for catalog in program.catalogs.values()
        for name, field in {**action.inputs, **fields}.items()
        if t.innermost(field.type) is catalog
        and not field.derived
        and any(any(_numbers(one)) for one in catalog.members.values())
    }


class BalanceView(ViewOfAction):
    template = "balance.html"

    def __init__(self, version: Version, form: Form, pace: facade.Progress) -> None:
        super().__init__(version, form, pace)
        self.choose_action()
        self.places = holders(self.program, self.action)
        if self.places:
            self._add_controls()
        self.add_people()
        for group in form.groups if self.places else ():
            group.controls = [control for control in group.controls if control.name not in (self.holder, *self.best_of)]

    def _add_controls(self) -> None:
        form = self.form
        form.group("Balance")
        self.holder = form.choose(
            "_holder", "Held as", {name: spoken(name.replace(".", "’s ")) for name in self.places}
        )
        catalog = self.places[self.holder]
        entries = {name: spoken(name) for name, one in catalog.members.items() if any(_numbers(one))}
        self.entry = form.choose("_entry", "Change", entries, list(entries)[-1])
        numbers = dict(_numbers(catalog.members[self.entry]))
        deepest = max(numbers, key=lambda path: path.count("."))
        number = form.choose("_number", "Its", {path: spoken(path.replace(".", " ")) for path in numbers}, deepest)
        self.path, self.label = f"{catalog}.{self.entry}.{number}", titled(f"{self.entry} {number.replace('.', ' ')}")
        self.values = form.add("_values", "Try", _around(numbers[number]), about="A range such as 1..6, or a list.")
        usual, cost = self.action.main_result or "", self.action.results.declared(number.rpartition(".")[2])
        usual += f"/{cost}" if usual and cost and cost != usual else ""  # a number that is also reported is a cost
        self.of = form.add("_of", "By", usual, about="A result, or a formula over the results.")
        others = {name: spoken(name) for name in catalog.members}
        self.rival = form.choose(
            "_rival", "As good as", others, next((one for one in others if one != self.entry), None)
        )
        self.target = form.add(
            "_target", "Or a figure", about="Such as 1.2 or 50%. It takes the place of the other entry."
        )
        self.best_of = self.choose_best_of(self.holder)
        can_duel = self.program.fight and "." in self.holder and len(self.people) > 1
        self.by_duel = bool(can_duel and form.choose("_duel", "Judge by", {"": "action", "duel": "duel"}))

    def work(self) -> Context:
        self.fill_in()
        if not self.places or not (self.of or self.by_duel):
            return {"bars": None}
        given, what = self.form.given() | {self.holder: self.entry}, list[str]()
        match = [self.target or f"{self.holder}={self.rival}"]
        asked = facade.Question([f"{self.path}={self.values}"], [self.of], None, self.best_of, match)
        if self.by_duel:
            what = [
                f"{who}:{given.get(who, '')}"
                for who in sorted(self.people[:2], key=lambda who: who != self.holder.partition(".")[0])
            ]
            given = {name: value for name, value in given.items() if name not in self.action.inputs}
            asked = asked._replace(of=(), best_of=())
        self.aliases = {self.path: "_values"}
        found = self.compare(self.program, what or self.action.name, given, asked)
        assert found.match
        first, rows, nearest = found.first, found.rows[:_MOST_SETTINGS], found.match.nearest
        is_chance, steps = found.measures.get(first, False), [row.setting[self.path] for row in rows]
        means = [float(row.means[first]) if row.means else None for row in rows]
        marks = plots.means({step: mean or 0 for step, mean in zip(steps, means, strict=True)}, {}, is_chance=is_chance)
        reasons = {step: row.reason for step, row in zip(steps, rows, strict=True)}
        bars = [mark._replace(text=reasons[mark.label] or mark.text) for mark in marks]
        table = {step: [mean] for step, mean in zip(steps, means, strict=True)}
        context: Context = {"bars": bars, "sentence": facade.match_sentence(found), "yaml": found.match.house_rule}
        context |= {"measure": titled(first), "over": self.label, "assumed": found.assumed, "trials": found.trials}
        context["figures"] = plots.Figures([self.label, titled(first)], table, is_chance)
        context |= {"notes": found.notes, "left_out": len(found.rows) - len(rows), "curve": None}
        if len(rows) > 1 and all(facade.read_number(step) is not None for step in steps) and any(means):
            target: list[float | None] = [float(found.match.target)] * len(rows)
            axis, labels, (curve,) = plots.curves(steps, {"now": means}, {"now": target}, is_chance=is_chance)
            fair = [
                point for point, row in zip(curve.points, rows, strict=True) if row in nearest and found.match.is_near
            ]
            context |= {"axis": axis, "steps": labels[:: -(-len(labels) // _MOST_LABELS)], "curve": curve, "fair": fair}
        return context
