"""Tabletop combat rules, written once in YAML. docs/python.md describes these names; all others are private."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulecast.api.exchange import (
        Exported,
        Imported,
        ImportRequest,
        Starter,
        editor_schema,
        export,
        import_files,
        new_house_rule,
    )
    from rulecast.api.play import Reply, Request, Session
    from rulecast.api.rules import Action, Fight, Formula, Roll, Ruleset, find_problems, formula, load
    from rulecast.api.state import StateFile
    from rulecast.base.problems import Problem, Refused, RulesError
    from rulecast.engine.exact.odds import Distribution, Odds
    from rulecast.engine.task import Result
    from rulecast.fight.story import Story
    from rulecast.fight.tally import FightOdds

__all__ = [
    "Action",
    "Distribution",
    "Exported",
    "Fight",
    "FightOdds",
    "Formula",
    "ImportRequest",
    "Imported",
    "Odds",
    "Problem",
    "Refused",
    "Reply",
    "Request",
    "Result",
    "Roll",
    "RulesError",
    "Ruleset",
    "Session",
    "Starter",
    "StateFile",
    "Story",
    "editor_schema",
    "export",
    "find_problems",
    "formula",
    "import_files",
    "load",
    "new_house_rule",
]


def __getattr__(name: str) -> Any:
    # The command line imports this package too, and should not pay for what it does not use.
    if name not in __all__:
        raise AttributeError(f"module 'rulecast' has no attribute {name!r}")
    areas = (import_module(f"rulecast.api.{area}") for area in ("rules", "exchange", "state", "play"))
    globals()[name] = found = next(getattr(area, name) for area in areas if hasattr(area, name))
    return found


def __dir__() -> list[str]:
    return list(__all__)
