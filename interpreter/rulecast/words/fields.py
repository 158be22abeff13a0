"""A field's heading, and what it can hold."""

import re

from rulecast.base.english import series
from rulecast.base.names import spoken, titled
from rulecast.language.model import types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Field, FormulaRule
from rulecast.phrasing.formulas import on_one_line


def label(field: Field) -> str:
    """Two letters are taken to be initials."""
    return field.label.upper() if len(field.label) <= 2 else titled(field.label)


def between(low: object | None, high: object | None) -> str:
    return f"up to {high}" if low is None else f"{low} or more" if high is None else f"{low} to {high}"


def kind_of(field: Field) -> str:
    type, none = t.required(field.type), (["none"] if isinstance(field.type, t.Maybe) else [])
    if isinstance(type, t.Choice) or type is t.BOOL:
        return series([*(map(spoken, type.members) if isinstance(type, t.Choice) else ("yes", "no")), *none], "or")
    low, high = (
        on_one_line(one.body) if isinstance(one, FormulaRule) else in_words(one) for one in (field.low, field.high)
    )
    if field.low is None and field.high is None:
        kind = spoken(t.described(type).replace("`", "").replace("one of", "one of the"))
        kind = re.sub(r"(?<=of )(int|number|character|effect)\b", r"\1s", kind).replace("of ints", "of whole numbers")
        kind = re.sub(r"to int$", "to whole numbers", kind)
    else:
        kind = between(None if field.low is None else low, None if field.high is None else high)
    return kind + (", or none" if none else "")
