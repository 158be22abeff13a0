"""Who is there, and what was given, when rules run."""

from __future__ import annotations

from rulecast.check.program import Program
from rulecast.check.types import RuleType
from rulecast.check.values import Map, Marks, Value, Who


def whos_in(value: Value) -> list[Who]:
    if isinstance(value, Who):
        return [value]
    items = value.values.values() if type(value) is Map else value if isinstance(value, tuple) else ()
    return [who for item in items for who in whos_in(item)]


class Sheet:
    """One character's stored fields. Only a `named` one outlives an action."""

    def __init__(self, who: Who, *, named: bool) -> None:
        self.who = who
        self.named = named
        self.values: dict[str, Value] = {}
        self.marks: dict[str, Marks] = {}

    def copy(self) -> Sheet:
        twin = Sheet(self.who, named=self.named)
        twin.values, twin.marks = dict(self.values), dict(self.marks)
        return twin


class Scene:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.cast: dict[Who, Sheet] = {}
        self.roles: dict[Who, str] = {}  # the input that each character was given as
        self.inputs: dict[str, Value] = {}  # by key
        self.input_marks: Marks = ()
        self.constants: dict[str, Value] = {}  # those that were given, by name
        self.rules: list[tuple[RuleType, Value]] = []  # formulas, actions and tables among the given values
