"""The controls that build sides: rows of a character or a group, a count and a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulecast.api import forms
from rulecast.api.forms import titled
from rulecast.api.questions import FightRequest
from rulecast.api.rules import Ruleset
from rulecast.apps.web.form import Control
from rulecast.apps.web.view import View

MOST_COPIES = 99
_NOBODY, _BLANK = "-", "+"


@dataclass
class SideRow:
    key: str  # in the address
    pick: str  # a character, a group or an action
    count: int = 1
    name: str = ""  # under which values reach this row and no other

    def __str__(self) -> str:
        """As a part of a side is written."""
        named = self.pick if self.name in ("", self.pick) else f"{self.name}:{self.pick.strip(_BLANK)}"
        return f"{self.count}x{named}" if self.count > 1 else named

    def in_words(self) -> str:
        return f"{self.count} × {titled(self.name)}" if self.count > 1 else titled(self.name)


class ViewOfSides(View):
    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return rules.program.fight is not None

    def add_controls(self) -> None:
        self.members, self.groups = forms.fighters(self.rules), forms.groups(self.rules)
        self.sheet = forms.sheet_fields(self.rules)
        self.rows: list[SideRow] = []  # of fighters, on whatever side

    def options(self) -> dict[str, str]:
        groups = {name: f"{titled(name)} (group)" for name in self.groups}
        return {name: titled(name) for name in self.members} | groups | {_BLANK: "a blank sheet"}

    def add_side(self, key: str, title: str, usual: str | None, actions: Sequence[str] = ()) -> list[SideRow]:
        """A row for each pick in the address, and one more to add. With no `usual` pick, it may be empty."""
        form, rows = self.form, list[SideRow]()
        numbers = sorted(int(one) for one in form.names_under(f"_{key}") if one.isdecimal() and len(one) < 4)
        numbers = [number for number in numbers if form.peek(f"_{key}{number}") != _NOBODY] or [1] * bool(usual)
        side = form.group(title, key=key, is_folded=not numbers)
        options = self.options() | {name: f"{titled(name)} (action)" for name in actions}
        for number in numbers:
            name = f"{key}{number}"
            way_out = {_NOBODY: "nobody: remove"} if numbers[1:] or not usual else {}
            label = "Who" if usual else "Then"
            pick = form.choose(f"_{name}", label, options | way_out, usual or _NOBODY, resets=f"{name}.*")
            form.controls[f"_{name}"].size = "long"
            if pick == _NOBODY:
                continue
            rows.append(row := SideRow(name, pick))
            if pick not in actions:
                row.count = form.number(f"_{name}_count", "How many", 1, 1, MOST_COPIES)
                form.group("Sheet", key=name, is_folded=not form.names_under(f"{name}."), inside=side)
                form.add_fields(self.sheet, f"{name}.")
                form.resume(side)
                self.rows.append(row)
        name, label = f"_{key}{max(numbers, default=0) + 1}", "Add to this side" if usual else "Add a fight or a rest"
        form.put(Control(name, label, _NOBODY, {_NOBODY: "…", **options}, size="wide"))
        return rows

    def name_the_rows(self, apart_from: Sequence[str] = ()) -> None:
        """Once all the sides are there."""
        form = self.form
        names = forms.fighter_names(self.rules, [*(row.pick for row in self.rows), *apart_from])
        for row, name in zip(self.rows, names, strict=False):
            row.name = name
            form.aliases |= {f"{row.key}.{one.name}": f"{name}.{one.name}" for one in self.sheet}
            alone = FightRequest([[f"{name}:{row.pick.strip(_BLANK)}"], ["-:"]], folder=None)
            own = {key: value for key, value in form.values().items() if key.startswith(f"{name}.") or "." not in key}
            self.show_starting_values(alone, [name], own)
