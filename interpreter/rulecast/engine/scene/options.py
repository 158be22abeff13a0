"""The values that can be given for a field."""

from rulecast.base import limits
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, Program


def every_value(program: Program, field: Field) -> list[str] | None:
    """All that a field can hold, if that is a short or a declared list."""
    type, none = t.required(field.type), (["none"] if isinstance(field.type, t.Maybe) else [])
    if isinstance(type, t.ListType) and isinstance(type.item, t.Choice | t.Catalog):
        return ["none", *type.item.members]
    if isinstance(type, t.Choice | t.Catalog):
        return [*none, *type.members]
    if type is t.BOOL or type is t.CHARACTER:
        return [*none, *(("false", "true") if type is t.BOOL else program.characters)]
    low, high = field.low, field.high
    if type is t.INT and isinstance(low, int) and isinstance(high, int) and high - low < limits.COMBINATIONS:
        return [*none, *map(str, range(low, high + 1))]
    return None
