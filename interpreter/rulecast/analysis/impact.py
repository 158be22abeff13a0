"""How a change to the rules moves the odds of the actions that it touches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import hypot
from typing import NamedTuple

from rulecast.analysis.changes import Change
from rulecast.analysis.subjects import Setting
from rulecast.base import limits
from rulecast.base.figures import Figure
from rulecast.base.names import NOTE_KEYS, WORDING_KEYS, fold
from rulecast.base.problems import RulesError
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import Odds
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest, answer, task_for
from rulecast.engine.scene.given import every_value
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import as_source, in_words
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Program
from rulecast.language.model.uses import Rule, codes_in, reachable
from rulecast.language.model.values import MISSING

_MOST_VALUES = 10
_MOST_SHOWN = 2


class Shift(NamedTuple):
    """A mean, or the chance of a condition, before and after. None where a version has no odds for it."""

    measure: str
    is_chance: bool
    old: Figure | None
    new: Figure | None
    old_spread: float | None = None
    new_spread: float | None = None
    margin: float = 0.0


class Impact(NamedTuple):
    action: str
    setting: Setting
    shifts: list[Shift]
    old_reason: str | None = None
    new_reason: str | None = None
    old_without: tuple[str, ...] = ()  # the settings that the old rules do not know, and were left out there
    old_conditions: Conditions = Conditions()
    new_conditions: Conditions = Conditions()
    tried: int = 1  # how many settings were, if none of them moved


class _Version(NamedTuple):
    """An action's odds in one version of the rules, with where each field began; or why there are none."""

    odds: Odds
    starts: dict[str, int]
    reason: str | None = None


def _names_used(rules: list[Rule]) -> Iterator[tuple[str, str]]:
    """Everything that these rules are or read, as its section and its name."""
    sections = {ActionRule: "actions", FormulaRule: "formulas", Field: "sheet"}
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


class _ActionComparison:
    """One action, in both versions."""

    def __init__(self, old: Program, new: Program, action: ActionRule, method: Method) -> None:
        self.old, self.new, self.action, self.method = old, new, action, method
        self.is_sampled = False  # so that each setting is costly
        rules = reachable(*filter(None, (old.actions.find(action.name), action)))
        steps = (step for rule in rules if isinstance(rule, ActionRule) for step in rule.all_steps())
        self.names = {(section, fold(name)) for section, name in _names_used(rules)}
        self.people = [name for name, field in action.inputs.items() if field.type is t.CHARACTER]
        sets = (one for one in steps if isinstance(one, typed.Set))
        self.sets = {one.field.name for one in sets if not isinstance(one.target.root, typed.Local)}
        read = [one for one in new.sheet.fields.values() if ("sheet", one.key) in self.names and not one.derived]
        self.inputs = {name: one for name, one in action.inputs.items() if not (name in self.people or one.is_party)}
        self.fields = {f"{who}.{field.name}": field for who in self.people for field in read}

    def measure(self, program: Program, setting: Setting) -> _Version:
        request, fields = ActionRequest(self.action.name, setting, folder=None), program.sheet.fields.values()
        try:
            task = task_for(program, request)
            numbers = [one.name for one in fields if one.name in self.sets and one.type in (t.INT, t.BOOL)]
            people = [one for one in task.action.inputs.values() if one.type is t.CHARACTER]
            sheets = {one.name: task.scene.cast[task.scene.inputs[one.key]].values for one in people}
            starts = {f"{who}.{name}": sheet[name] for who, sheet in sheets.items() for name in numbers}
            odds = answer(task, replace(request, of=[*task.action.results, *starts]), self.method)
        except RulesError as error:
            return _Version(Odds({}), {}, error.problems[0].message)
        self.method, self.is_sampled = self.method.following(odds.trials), bool(odds.trials)
        return _Version(odds, {fold(name): start for name, start in starts.items()})

    def _is_new(self, name: str, value: str) -> bool:
        """Whether the old rules have the action, but not this setting of it."""
        try:
            task_for(self.old, ActionRequest(self.action.name, {name: value}, folder=None))
        except RulesError as error:
            is_unknown = any(one.code == "unknown-name" for one in error.problems)
            return is_unknown and self.old.actions.find(self.action.name) is not None
        return False

    def impact(self, setting: Setting) -> Impact:
        # What is new has no odds of its own in the old rules, so it is set against going without.
        unknown = tuple(name for name, value in setting.items() if self._is_new(name, value))
        old = self.measure(self.old, {name: value for name, value in setting.items() if name not in unknown})
        new = self.measure(self.new, setting)
        names = {fold(name): name for name in (*old.odds, *new.odds)}
        shifts = [shift for name in names.values() for shift in _shifts(name, old, new)]
        refusals = old.odds.refused, new.odds.refused
        if not old.reason and not new.reason and abs(refusals[0] - refusals[1]) > old.odds.margin + new.odds.margin:
            shifts.append(Shift("refused", True, *refusals, margin=new.odds.margin))
        conditions = old.odds.conditions, new.odds.conditions
        return Impact(self.action.name, setting, shifts, old.reason, new.reason, unknown, *conditions)

    def variations(self, fields: dict[str, Field], base: Setting, most: int = _MOST_VALUES) -> Iterator[Setting]:
        """`base`, with one more thing set."""
        for name, field in fields.items():
            if name not in base and t.required(field.type) is not t.INT:
                default = fold(as_source(field.default))
                values = [value for value in every_value(self.new, field) or () if fold(value) != default]
                yield from ({**base, name: value} for value in values[:most] if not self.is_sampled)

    def further_afield(self, base: Setting) -> Iterator[Setting]:
        """Each choice on a sheet, each ready-made character, and each number low and high."""
        yield from self.variations(self.fields | {who: self.action.inputs[who] for who in self.people}, base)
        for name, field in (self.inputs | self.fields).items():
            if name not in base and field.type is t.INT:
                usual = field.default if isinstance(field.default, int) else 0
                low = field.low if isinstance(field.low, int) else min(1, usual - 5)
                high = field.high if isinstance(field.high, int) else 2 * abs(usual) + 10
                yield from ({**base, name: str(value)} for value in (low, high) if not self.is_sampled)

    def playable(self, base: Setting) -> Setting:
        """`base`, or it with what the action needs to be allowed at all, such as something in hand."""
        needed = {name: field for name, field in self.inputs.items() if field.default is MISSING}
        base = {name: (every_value(self.new, field) or ["1"])[0] for name, field in needed.items()} | base
        tried = (base, *self.variations(self.inputs | self.fields, base, 2))
        return next((one for one in tried if self.is_sampled or not self.measure(self.new, one).reason), base)

    def impacts(self, base: Setting, *, look_further: bool) -> list[Impact]:
        """The first few settings under which the odds move. Unless it is to `look_further`, only inputs are varied."""
        first, tried = self.impact(self.playable(base)), 1
        found = {repr(first[2:]): first} if _moved(first) else {}
        for setting in self.variations(self.inputs, first.setting):
            if len(found) >= (_MOST_SHOWN if base else 1):
                break
            tried += 1
            if _moved(impact := self.impact(setting)):
                found.setdefault(repr(impact[2:]), impact)
        if found or not look_further:
            return list(found.values())
        for setting in self.further_afield(first.setting):
            tried += 1
            if _moved(impact := self.impact(setting)):
                return [impact]
        return [first._replace(tried=tried)]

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


def _shifts(name: str, old: _Version, new: _Version) -> Iterator[Shift]:
    before, after = old.odds.get(name), new.odds.get(name)
    both = [one for one in (before, after) if one is not None]
    if before is not None and after is not None:
        # A field that only starts elsewhere is no news of the action.
        offset = new.starts.get(fold(name), 0) - old.starts.get(fold(name), 0)
        if {value + offset if offset else value: chance for value, chance in before.items()} == dict(after):
            return
    elif len(both[0]) == 1 and "." in name:
        return
    if all(one.mean is not None for one in both):
        is_chance = all(isinstance(value, bool) for one in both for value in one)
        means = [None if one is None else one.mean for one in (before, after)]
        spreads = [None if one is None else one.spread for one in (before, after)]
        margins = [side.odds.mean_margin(name) if name in side.odds else 0.0 for side in (old, new)]
        if means[0] is None or means[1] is None or abs(means[0] - means[1]) >= hypot(*margins):
            yield Shift(name, is_chance, means[0], means[1], spreads[0], spreads[1], margins[1])
        return
    for value in dict.fromkeys(value for one in both for value in one):
        was, now = (None if one is None else one.get(value, Fraction(0)) for one in (before, after))
        if was is None or now is None or abs(was - now) > old.odds.margin + new.odds.margin:
            yield Shift(f"{name} is {in_words(value)}", True, was, now, margin=new.odds.margin)


def changed_entry(change: Change) -> tuple[str, ...]:
    """The path of the character or the entry that a change is in; nothing, if it is in a rule."""
    return change.path[:2] if change.path[0] == "characters" else change.path[:4] * (change.path[2:3] == ("entries",))


def alters_a_rule(change: Change) -> bool:
    """A new action or formula moves nothing until some other change calls on it."""
    is_new = change.kind == "added" and len(change.path) == 2 and change.path[0] not in ("fight", "sheet")
    return not changed_entry(change) and not is_new


def _is_wording(change: Change) -> bool:
    is_data = change.path[0] == "characters" or change.path[2:3] in (("entries",), ("rows",))
    is_a_note = change.path[-1] in NOTE_KEYS or (change.path[0] == "actions" and change.path[2:3] == ("card",))
    return is_a_note or (change.path[-1] in WORDING_KEYS and len(change.path) > 2 and not is_data)


def affecting_odds(changes: Sequence[Change]) -> list[Change]:
    return [one for one in changes if not _is_wording(one) and one.path[0] not in ("balance", "groups", "name")]


def find_impacts(
    old: Program, new: Program, changes: Sequence[Change], method: Method
) -> tuple[list[Impact], list[str], list[str]]:
    """With the entries and characters that moved nothing, and those that were too many to try."""
    of_things = {thing: one for one in changes if (thing := changed_entry(one))}
    general = {(one.path[0], fold("".join(one.path[1:2]))) for one in changes if alters_a_rule(one)}
    things = [change for path, change in of_things.items() if change.kind != "removed" or change.path != path]
    things, untried = things[: limits.DIFF_THINGS], things[limits.DIFF_THINGS :]
    unmoved, found, progress = dict.fromkeys(map(changed_entry, things)), list[Impact](), method.progress
    for at, action in enumerate(new.actions.values()):
        pace = (lambda *_, at=at: progress(at, len(new.actions))) if progress else None
        study = _ActionComparison(old, new, action, replace(method, progress=pace))
        own = study.impacts({}, look_further=True) if general & study.names or not old.actions.find(action.name) else []
        for change in things:
            # The first place where it makes a difference says enough: in the attacker's hand, before the defender's.
            places = study.holding(change)
            moved = next(filter(None, (study.impacts(setting, look_further=False) for setting in places)), [])
            own += moved or [study.impact(study.playable(one)) for one in places[:1] if change.kind == "added"]
            if moved or (places and change.kind == "added"):
                unmoved.pop(changed_entry(change), None)
        found += {repr(impact): impact for impact in own}.values()
    return found, [thing[-1] for thing in unmoved], [changed_entry(change)[-1] for change in untried]
