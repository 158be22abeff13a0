"""What is varied, and through which values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from rulecast.base import limits
from rulecast.base.names import spoken, titled
from rulecast.base.problems import Problems, RulesError
from rulecast.engine.scene.given import every_value
from rulecast.engine.scene.paths import ValuesByPath, parts_of, unknown_path_error
from rulecast.engine.scene.sides import characters_of
from rulecast.fight.requests import is_copies
from rulecast.language.check.literals import Literals
from rulecast.language.model import types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, Field, Program
from rulecast.language.model.sheets import Scene
from rulecast.source.nodes import Scalar

_NUMBER = r"\d{1,9}(?:\.\d{1,4})?"
_RANGE = re.compile(rf"(-?{_NUMBER}) ?\.\. ?(-?{_NUMBER})(?::({_NUMBER}))?")


@dataclass(frozen=True)
class Axis:
    key: Scalar
    values: Mapping[str, Scalar]  # by their text
    label: str  # as a designer would say it
    holds: t.Type | None  # None if the values are numbers of copies
    titles: Mapping[str, str]  # of the values that are entries or characters
    is_listed: bool  # its values were asked for one by one

    @property
    def name(self) -> str:
        return self.key.text

    def as_written(self, value: str) -> str:
        return self.titles.get(value, value)

    def in_words(self, value: str) -> str:
        """One of its values, so that it can follow "with"."""
        if self.holds is None:
            return f"{value} × {titled(self.name.rpartition('.')[0])}"
        if self.holds is t.CHARACTER or isinstance(self.holds, t.Choice | t.Catalog):
            return f"{self.value_in_words(value)} as {self.label}"
        return f"{self.label} at {value}"

    def value_in_words(self, value: str) -> str:
        if self.holds is t.CHARACTER:
            return titled(value)
        return spoken(self.as_written(value)) if isinstance(self.holds, t.Choice | t.Catalog) else value

    def as_asked(self) -> "Axis":
        """Without the `none` that comes with going through all the values of a field."""
        values = {text: one for text, one in self.values.items() if text != "none"}
        return self if self.is_listed or not values else replace(self, values=values)


def path_in_words(path: str, program: Program, last: str | None = None) -> str:
    """`weapons.club.attacks.swing.ap` is "the club's swing ap". `last` is what its last part is called."""
    owner, *rest = path.split(".")
    if not rest:
        return last or spoken(owner)
    whose = titled(owner) if program.characters.find(owner) or program.groups.find(owner) else f"the {spoken(owner)}"
    if (catalog := program.catalogs.find(owner)) and rest[1:] and catalog.members.find(rest[0]):
        whose, rest = f"the {spoken(program.entry_titles.get(rest[0], rest[0]))}", rest[1:]
        rest = rest[1:] if rest[2:] else rest  # the key of a map says more than its name
    elif program.tables.find(owner):
        return f"{' '.join(map(spoken, rest[1:])) or 'the result'} for {rest[0]} on {spoken(owner)}"
    return " ".join([whose + ("’" if whose.endswith("s") else "’s"), *map(spoken, rest[:-1]), last or spoken(rest[-1])])


def _part(text: Scalar, start: int, end: int) -> Scalar:
    words = text.text[start:end]
    return Scalar.at(text.place_of(start + len(words) - len(words.lstrip()), end), words.strip())


def _listed(text: Scalar, start: int) -> list[Scalar]:
    """Cut at the commas that are outside a formula's brackets."""
    parts, depth = [], 0
    for at, letter in enumerate(text.text[start:] + ",", start):
        depth += (letter in "([") - (letter in ")]")
        if (letter == "," and depth <= 0) or at == len(text.text):
            parts.append(_part(text, start, at))
            start = at + 1
    return [part for part in parts if part.text]


def _expanded(part: Scalar) -> list[Scalar]:
    match = _RANGE.fullmatch(part.text)
    if not match and ".." not in part.text:
        return [part]
    if not match or not (step := Fraction(match[3] or 1)):
        hint = "a range runs between two numbers: `1..6` or `30..90:10`; list formulas with commas: `2D4,2D6`"
        raise part.place.error("type", f"`{part.text}` is not a range", hint)
    first, last = Fraction(match[1]), Fraction(match[2])
    if (size := abs(last - first) // step + 1) > limits.COMBINATIONS:
        message = f"this range has {size:,} values, which is past the limit of {limits.COMBINATIONS:,} combinations"
        raise part.place.error("limit", message, f"narrow it, or take steps: `{match[1]}..{match[2]}:{size // 100}`")
    numbers = (first + at * (step if first <= last else -step) for at in range(size))
    return [part.reworded(str(number) if number.denominator == 1 else in_words(number)) for number in numbers]


def read_axis(text: Scalar, program: Program, action: ActionRule | None) -> Axis:
    """NAME, NAME=a,b or NAME=1..10, with a step as in 30..90:10. A group stands for each of its characters."""
    name, equals, _ = text.text.partition("=")
    key = _part(text, 0, len(name))
    values: list[Scalar] = []
    for part in _listed(text, len(name) + 1):
        values += _expanded(part) if len(values) <= limits.COMBINATIONS else []
    field = None if action is None and is_copies(key.text, program) else _varied(key, program, action, bool(equals))
    if field and not equals:
        values = [key.reworded(value) for value in every_value(program, field) or []]
    if field and t.innermost(field.type) is t.CHARACTER:
        values = [one.reworded(who) for one in values for who in characters_of(program, one.text)]
    if not values:
        hint = f"give them: `{name}=1..10`, `{name}=30..90:10` or `{name}=a,b`"
        raise text.place.error("missing", f"`{name}` has no list of values to go through", hint)
    if field is None:
        label, holds = f"the number of {titled(key.text.rpartition('.')[0])}", None
    else:
        label, holds = path_in_words(key.text, program, field.notes.label), t.innermost(field.type)
    return Axis(key, {value.text: value for value in values}, label, holds, program.entry_titles, bool(equals))


def _varied(key: Scalar, program: Program, action: ActionRule | None, has_values: bool) -> Field:
    """A name that leads nowhere may yet be right, as a character's own name is; the scene will say."""
    if action is None and "." not in key.text and not program.constants.find(key.text):
        return Field(key.text, t.CHARACTER, key.place)
    try:
        return field_named(key, program, action)
    except RulesError:
        if has_values:
            return Field(key.text, t.UNKNOWN, key.place)
        raise


def field_named(key: Scalar, program: Program, action: ActionRule | None) -> Field:
    """What a value that is given under this name must be."""
    paths, (owner, *path) = ValuesByPath(Scene(program), Literals(program, Problems(), loading=False)), parts_of(key)
    field = action.inputs.find(owner.text) if action else None
    characters = [name for name, one in action.inputs.items() if one.type is t.CHARACTER] if action else ["FIGHTER"]
    if path and (field is None or t.innermost(field.type) is not t.CHARACTER):
        if (catalog := program.catalogs.find(owner.text)) and not (field and catalog.fields.find(path[0].text)):
            return paths.field_at(Field(catalog.name, catalog, owner.place), paths.entry_at(catalog, path)[1])
        if table := program.tables.find(owner.text):
            return paths.field_at(Field(table.name, table.columns, table.place), paths.cell_at(table, path)[2])
    if constant := program.constants.find(owner.text):
        field = Field(constant.name, constant.type, constant.place)
    elif path and (t.innermost(field.type) is t.CHARACTER if field else action is None):
        field = Field("the sheet", program.sheet, owner.place)
    if field:
        return paths.field_at(field, path)
    raise unknown_path_error(program, key, list(action.inputs if action else ()), characters)
