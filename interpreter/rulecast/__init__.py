"""Tabletop combat rules, written once in YAML. docs/python.md describes these names; all others are private."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulecast.api.rules import Action, Fight, Formula, Roll, Ruleset, find_problems, formula, load
    from rulecast.base.problems import Problem, Refused, RulesError
    from rulecast.engine.exact.odds import Distribution, Odds
    from rulecast.engine.task import Result
    from rulecast.fight.story import Story
    from rulecast.fight.tally import FightOdds

__all__ = [
    "Action",
    "Distribution",
    "Fight",
    "FightOdds",
    "Formula",
    "Odds",
    "Problem",
    "Refused",
    "Result",
    "Roll",
    "RulesError",
    "Ruleset",
    "Story",
    "find_problems",
    "formula",
    "load",
]


def __getattr__(name: str) -> Any:
    # The command line imports this package too, and should not pay for what it does not use.
    if name not in __all__:
        raise AttributeError(f"module 'rulecast' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module("rulecast.api.rules"), name)
    return found


def __dir__() -> list[str]:
    return list(__all__)
