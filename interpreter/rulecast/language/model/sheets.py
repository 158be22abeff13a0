"""Who is there, and what was given, when rules run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rulecast.base.graphs import closure
from rulecast.base.problems import Place, Problem, RulesError
from rulecast.language.effects.counters import without_counters
from rulecast.language.model.program import Field, Program, Row
from rulecast.language.model.types import Flow, RuleType
from rulecast.language.model.values import Change, CharacterId, Entry, Marks, Value, characters_in
from rulecast.source.nodes import Scalar

Subject = tuple[CharacterId | None, str]  # a character's field; or an input or a constant, by its folded name
_HINT = "so it changes nothing; `rulecast show` lists the steps, and what they read"


class Sheet:
    """One character's stored fields."""

    def __init__(self, who: CharacterId, *, named: bool) -> None:
        self.who = who
        self.named = named
        self.is_spare = False  # it waits until an input's default brings it in
        self.values: dict[str, Value] = {}
        self.marks: dict[str, Marks] = {}

    def copy(self) -> Sheet:
        twin = Sheet(self.who, named=self.named)
        twin.values, twin.marks = dict(self.values), dict(self.marks)
        twin.is_spare = self.is_spare
        return twin


def lasting(sheets: Mapping[CharacterId, Sheet]) -> dict[CharacterId, Sheet]:
    """Those that outlive an action: the named characters, and any others that their fields point to."""

    def pointed_to(who: CharacterId) -> list[CharacterId]:
        return [one for one in characters_in(tuple(sheets[who].values.values())) if one in sheets]

    return {who: sheets[who] for who in closure((who for who, sheet in sheets.items() if sheet.named), pointed_to)}


class Extra(NamedTuple):
    """What an input is when it is left out of a call, and the sheets that it brings in; or why it cannot be."""

    value: Value = None
    sheets: Sequence[Sheet] = ()
    error: RulesError | None = None


class Scene:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.cast: dict[CharacterId, Sheet] = {}
        self.roles: dict[CharacterId, str] = {}  # the input that each character was given as
        self.inputs: dict[str, Value] = {}  # by key
        self.sides: list[list[CharacterId]] = []  # in a fight
        self.round = 0  # that is under way
        self.input_marks: Marks = ()
        self.constants: dict[str, Value] = {}  # those that were given, by name
        self.rules: list[tuple[RuleType, Value]] = []  # formulas, actions and tables among the given values
        self.flows: list[Flow] = []  # the rules that given formulas hand on
        self.spares: dict[str, tuple[CharacterId, ...]] = {}  # by the character that they are copies of
        self.extras: dict[Field, Extra] = {}  # for the inputs that need no spares
        self.given: dict[Subject, Scalar] = {}  # the name under which each value was given
        self.read: set[Subject] = set()  # what the rules may read; lowering fills it in
        self.adjusted: dict[tuple[CharacterId, str], Value] = {}  # the fields that a given value changed, as they were
        self.changed: dict[Entry | Row, Any] = {}  # what the rules read in place of those that have a given value
        self.homes: dict[Scalar, tuple[tuple[str, ...], Any]] = {}  # by its name, a given value as a house rule has it
        self.brought_in: dict[CharacterId, Place] = {}  # by a value that names them
        self.notes: list[Problem] = []
        self.remarks: list[Problem] = []  # on the given values, for whatever is run

    def every_sheet(self) -> dict[CharacterId, Sheet]:
        return self.cast | {sheet.who: sheet for extra in self.extras.values() for sheet in extra.sheets}

    def sides_of(self, sides: Sequence[Sequence[CharacterId]] = ()) -> dict[CharacterId, int]:
        """Everyone in the order given, and their side's number. Outside a fight, the action's characters."""
        if sides := sides or self.sides:
            return {who: number for number, side in enumerate(sides, 1) for who in side}
        against = {who for key in ("defender", "enemies") for who in characters_in(self.inputs.get(key))}
        return {who: 1 + (who in against) for value in self.inputs.values() for who in characters_in(value)}

    def changing_fields(self) -> list[tuple[CharacterId, str]]:
        changing = self.program.changing
        return [(who, name) for who, sheet in self.cast.items() for name in sheet.values if name in changing]

    def adjustments(self) -> list[Change]:
        changes = [
            (who, name, old, self.cast[who].values.get(name, self.program.fields_of(who)[name].default))
            for (who, name), old in self.adjusted.items()
        ]  # an effect that nobody bears any more has no counter
        return without_counters(self.program, changes, lambda who: self.cast[who].values)

    def unread(self, by: str) -> list[Problem]:
        """The remarks, and a note for each given value that the rules lowered so far cannot read, whatever the dice."""
        read = {key for subject, key in self.given.items() if subject in self.read}
        keys = [key for key in dict.fromkeys(self.given.values()) if key not in read]
        return self.remarks + [
            key.place.problem("unread", f"{by} never reads `{key.text.rstrip('+-')}` here", _HINT, "note")
            for key in keys
        ]
