"""What is known of the numbers on one path through the rules."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, assert_never

from rulecast.base.memory import OnDemand
from rulecast.language.check.ranges.intervals import Interval, either
from rulecast.language.model import typed
from rulecast.language.model.operations import LOSSLESS
from rulecast.language.model.program import FormulaRule
from rulecast.language.model.typed import Expr

Known = dict[Any, Interval]  # of each local by its key, and of any other part of a formula by its Form
ANY_FIELD = "*"


class ExpressionKey:
    """It is one object for all the parts that must have one value, until something that they read is changed."""

    def __init__(self, reads: set[str]) -> None:
        self.reads = reads


class Keys(OnDemand[Expr, ExpressionKey | str | None]):
    """The key by which each part of a formula is known. It has none if dice or tables are in it."""

    def __init__(self) -> None:
        super().__init__(self._key)
        self._forms: dict[object, ExpressionKey] = {}
        self._is_steady = OnDemand(self._has_no_dice)

    def _key(self, expr: Expr) -> ExpressionKey | str | None:
        match expr := typed.unconverted(expr, LOSSLESS):
            case typed.Local():
                return expr.key
            case typed.Literal():
                return self._form((type(expr.value), expr.value), expr)
            case typed.ConstantRead():
                return self._form(expr.constant, expr)
            case typed.FieldRead() | typed.Member():
                name = expr.field.name
                return self._form(name, expr, ANY_FIELD if expr.field.derived or expr.field.adds else name)
            case typed.Operation():
                return None if typed.rolls(expr) else self._form(expr.operator, expr)
            case typed.Invoke(formula=typed.Literal(value=formula)) if self._is_steady[formula]:
                return self._form(formula, expr, ANY_FIELD)
            case typed.Invoke() | typed.Conditional() | typed.DiceRoll() | typed.Lookup() | typed.Fold():
                return None
        assert_never(expr)

    def _form(self, head: object, expr: Expr, *reads: str) -> ExpressionKey | None:
        parts, found = tuple(map(self.__getitem__, expr.children)), set(reads)
        for part in parts:
            if part is None:
                return None
            found |= {part} if isinstance(part, str) else part.reads
        return self._forms.setdefault((head, parts), ExpressionKey(found))

    def _has_no_dice(self, formula: FormulaRule) -> bool:
        return not any(
            typed.rolls(part) or isinstance(part, typed.Lookup) or (isinstance(part, typed.Invoke) and not self[part])
            for part in typed.walk(formula.body.root)
        )


def without(known: Known, changed: Collection[str]) -> Known:
    """What still holds once these fields or locals have changed."""
    return {key: one for key, one in known.items() if isinstance(key, str) or key.reads.isdisjoint(changed)}


def merged(*paths: Known) -> Known:
    first, *others = paths
    shared = (key for key in first if all(key in path for path in others))
    return {key: either(*dict.fromkeys(path[key] for path in paths)) for key in shared}


def at_most(most: int, paths: list[Known]) -> list[Known]:
    """Past the limit, neighbours are joined: they parted last, so they know most in common."""
    while len(paths) > most:
        paths = [merged(*paths[at : at + 2]) for at in range(0, len(paths), 2)]
    return paths
