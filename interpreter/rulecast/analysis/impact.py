"""How a change to the rules moves the odds of the actions that it touches."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from rulecast.analysis import setup
from rulecast.analysis.axes import every_value
from rulecast.analysis.changes import Change
from rulecast.base.names import NOTE_KEYS, WORDING_KEYS, fold
from rulecast.base.problems import RulesError
from rulecast.engine.exact.budget import Progress, TooLarge
from rulecast.engine.exact.odds import Distribution
from rulecast.engine.scene.given import from_values
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import as_source, in_words
from rulecast.language.model.program import Action, Field, Formula, Program
from rulecast.language.model.uses import Rule, codes_in, reachable
from rulecast.language.model.values import MISSING

Setting = dict[str, str]
Measured = dict[str, Distribution] | str  # or why there are no odds
_SHARE_OF_EFFORT = 0.25  # for each of the many odds that one diff needs
_MOST_VALUES = 10
_MOST_ENTRIES = 25
_MOST_SHOWN = 2


class Shift(NamedTuple):
    """A mean, or the chance of a condition, before and after. None where a version has no odds for it."""

    measure: str
    is_chance: bool
    old: Fraction | None
    new: Fraction | None
    old_spread: float | None = None
    new_spread: float | None = None


class Impact(NamedTuple):
    action: str
    setting: Setting
    shifts: list[Shift]
    old_reason: str | None = None
    new_reason: str | None = None
    old_without: tuple[str, ...] = ()  # the settings that the old rules do not know, and were left out there


def _names_used(rules: list[Rule]) -> Iterator[tuple[str, str]]:
    """Everything that these rules are or read, as its section and its name."""
    sections = {Action: "actions", Formula: "formulas", Field: "sheet"}
    yield "rounding", ""
    yield from ((sections[type(rule)], rule.name) for rule in rules if not isinstance(rule, t.RuleType))
    for expr in (expr for rule in rules for code in codes_in(rule) for expr in typed.walk(code.root)):
        held = t.innermost(expr.type)
        if isinstance(held, t.Choice | t.RecordType):
            yield "catalogs" if isinstance(held, t.Catalog) else "types", held.name
        elif isinstance(held, t.RuleType) and held.kind == "table":
            yield from (("tables", table.name) for table in held.candidates())
        if isinstance(expr, typed.ConstantRead):
            yield "constants", expr.constant.name
        elif isinstance(expr, typed.FieldRead) and isinstance(expr.of, typed.Literal):
            yield "shared", expr.field.name


class _Study:
    """One action, in both versions."""

    def __init__(self, old: Program, new: Program, action: Action, progress: Progress, effort: float) -> None:
        self.effort = effort
        self.old, self.new, self.action, self.progress = old, new, action, progress
        self.too_large = False
        rules = reachable(*filter(None, (old.actions.find(action.name), action)))
        steps = (step for rule in rules if isinstance(rule, Action) for step in rule.all_steps())
        self.names = {(section, fold(name)) for section, name in _names_used(rules)}
        self.people = [name for name, field in action.inputs.items() if field.type is t.CHARACTER]
        sets = (one for one in steps if isinstance(one, typed.Set))
        self.sets = {one.field.name for one in sets if not isinstance(one.target.root, typed.Local)}
        read = [one for one in new.sheet.fields.values() if ("sheet", one.key) in self.names and not one.derived]
        self.inputs = {
            name: field for name, field in action.inputs.items() if name not in self.people and not field.is_party
        }
        self.fields = {f"{who}.{field.name}": field for who in self.people for field in read}

    def measure(self, program: Program, setting: Setting) -> Measured:
        try:
            task = setup.action_task(program, self.action.name, from_values(setting), None)
            changed = (one for one in program.sheet.fields.values() if one.name in self.sets)
            numbers = [one.name for one in changed if one.type in (t.INT, t.BOOL)]
            people = [name for name, field in task.action.inputs.items() if field.type is t.CHARACTER]
            asked = [*task.action.results, *(f"{who}.{name}" for who in people for name in numbers)]
            questions, effort = setup.questions(task, asked, None)[0], self.effort * _SHARE_OF_EFFORT
            return dict(task.odds(questions, effort=effort, progress=lambda *_: self.progress(0, 1)))
        except RulesError as error:
            self.too_large |= isinstance(error, TooLarge)
            return error.problems[0].message

    def _knows(self, program: Program, name: str, value: str) -> bool:
        try:
            setup.action_task(program, self.action.name, from_values({name: value}), None)
        except RulesError as error:
            return not program.actions.find(self.action.name) or all(
                one.code != "unknown-name" for one in error.problems
            )
        return True

    def impact(self, setting: Setting) -> Impact:
        # What is new has no odds of its own in the old rules, so it is set against going without.
        unknown = tuple(name for name, value in setting.items() if not self._knows(self.old, name, value))
        old = self.measure(self.old, {name: value for name, value in setting.items() if name not in unknown})
        new = self.measure(self.new, setting)
        before, after = (
            {fold(name): (name, one) for name, one in side.items()} if isinstance(side, dict) else {}
            for side in (old, new)
        )
        shifts: list[Shift] = []
        for key, (name, _) in (before | after).items():
            shifts += _shifts(name, before[key][1] if key in before else None, after[key][1] if key in after else None)
        why_not_old, why_not_new = (one if isinstance(one, str) else None for one in (old, new))
        return Impact(self.action.name, setting, shifts, why_not_old, why_not_new, unknown)

    def variations(self, fields: dict[str, Field], base: Setting, most: int = _MOST_VALUES) -> Iterator[Setting]:
        """`base`, with one more thing set."""
        for name, field in fields.items():
            if name not in base and t.required(field.type) is not t.INT:
                default = fold(as_source(field.default))
                values = [value for value in every_value(self.new, field) or () if fold(value) != default]
                yield from ({**base, name: value} for value in values[:most] if not self.too_large)

    def playable(self, base: Setting) -> Setting:
        """`base`, or it with what the action needs to be allowed at all, such as something in hand."""
        needed = {name: field for name, field in self.inputs.items() if field.default is MISSING}
        base = {name: (every_value(self.new, field) or ["1"])[0] for name, field in needed.items()} | base
        tried = (base, *self.variations(self.inputs | self.fields, base, 2))
        return next((one for one in tried if self.too_large or not isinstance(self.measure(self.new, one), str)), base)

    def impacts(self, base: Setting, *, look_further: bool) -> list[Impact]:
        """The first few settings under which the odds move. Unless it is to `look_further`, only inputs are varied."""
        first = self.impact(self.playable(base))
        found = {repr(first[2:]): first} if _moved(first) else {}
        for fields in (self.inputs, self.fields if look_further else {}):
            for setting in (
                self.variations(fields, first.setting) if not found or (fields is self.inputs and base) else ()
            ):
                if len(found) < (_MOST_SHOWN if base else 1) and _moved(impact := self.impact(setting)):
                    found.setdefault(repr(impact[2:]), impact)
        return list(found.values()) or ([first] if look_further else [])

    def holding(self, change: Change) -> list[Setting]:
        """Settings that bring a changed entry or character into the action."""
        if change.path[0] == "characters":
            return [{who: change.path[1]} for who in self.people]
        catalog = self.new.catalogs.find(change.path[1])
        places = [name for name, field in (self.inputs | self.fields).items() if t.innermost(field.type) is catalog]
        first_of_each = {name.partition(".")[0]: name for name in reversed(places)}
        return [{name: change.path[3]} for name in places if name in first_of_each.values()]


def _moved(impact: Impact) -> bool:
    return bool(impact.shifts) or (impact.old_reason is None) != (impact.new_reason is None)


def _shifts(name: str, old: Distribution | None, new: Distribution | None) -> Iterator[Shift]:
    both = [one for one in (old, new) if one is not None]
    if (len(both) == 2 and dict(both[0]) == dict(both[1])) or (len(both) == 1 and len(both[0]) == 1 and "." in name):
        return
    if all(one.mean is not None for one in both):
        is_chance = all(isinstance(value, bool) for one in both for value in one)
        yield Shift(name, is_chance, old and old.mean, new and new.mean, old and old.spread, new and new.spread)  # type: ignore[arg-type]
        return
    for value in list(dict.fromkeys(value for one in both for value in one))[:_MOST_ENTRIES]:
        before, after = (None if one is None else one.get(value, Fraction(0)) for one in (old, new))
        if before != after:
            yield Shift(f"{name} is {in_words(value)}", True, before, after)


def _is_of_a_thing(change: Change) -> bool:
    return change.path[0] == "characters" or change.path[2:3] == ("entries",)


def _is_wording(change: Change) -> bool:
    is_data = change.path[0] == "characters" or change.path[2:3] in (("entries",), ("rows",))
    return change.path[-1] in NOTE_KEYS or (change.path[-1] in WORDING_KEYS and len(change.path) > 2 and not is_data)


def find_impacts(
    old: Program, new: Program, changes: list[Change], progress: Progress | None = None, effort: float = 1
) -> list[Impact]:
    changes = [change for change in changes if not _is_wording(change) and change.path[0] != "fight"]
    of_things = {one.path[: 2 if one.path[0] == "characters" else 4]: one for one in changes if _is_of_a_thing(one)}
    general = {(one.path[0], fold("".join(one.path[1:2]))) for one in changes if not _is_of_a_thing(one)}
    things = [change for path, change in of_things.items() if change.kind != "removed" or change.path != path][
        :_MOST_ENTRIES
    ]
    found: list[Impact] = []
    for at, action in enumerate(new.actions.values()):
        study = _Study(old, new, action, lambda *_: progress(at, len(new.actions)) if progress else None, effort)  # noqa: B023
        own = study.impacts({}, look_further=True) if general & study.names else []
        for change in things:
            # The first place where it makes a difference says enough: in the attacker's hand, before the defender's.
            tried = (
                study.impacts(setting, look_further=False) for setting in study.holding(change) if not study.too_large
            )
            own += next((impacts for impacts in tried if impacts), []) or [
                study.impact(study.playable(one))
                for one in study.holding(change)[:1]
                if change.kind == "added" and not study.too_large
            ]
        found += {repr(impact): impact for impact in own}.values()
    return found
