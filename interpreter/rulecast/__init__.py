"""Tabletop combat rules, written once in YAML. docs/python.md describes these names; all others are private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulecast.api.actions import Action, Distribution, Formula, Odds, Result, Roll, formula
    from rulecast.api.book import book, bundled_games, describe
    from rulecast.api.checking import CheckReport, check, find_problems
    from rulecast.api.editing import Document
    from rulecast.api.errors import Problem, Refused, RulesError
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
    from rulecast.api.fights import Fight, FightOdds, Story
    from rulecast.api.loading import Follower, Version, load
    from rulecast.api.play import Question, Reply, Session
    from rulecast.api.questions import (
        ActionRequest,
        CompareRequest,
        Comparison,
        Conditions,
        Difference,
        DiffRequest,
        FightRequest,
        Method,
        NudgeRequest,
        Nudges,
        RateRequest,
        Rating,
        ask,
    )
    from rulecast.api.rules import Ruleset
    from rulecast.api.state import StateFile

__all__ = [
    "Action",
    "ActionRequest",
    "CheckReport",
    "CompareRequest",
    "Comparison",
    "Conditions",
    "DiffRequest",
    "Difference",
    "Distribution",
    "Document",
    "Exported",
    "Fight",
    "FightOdds",
    "FightRequest",
    "Follower",
    "Formula",
    "ImportRequest",
    "Imported",
    "Method",
    "NudgeRequest",
    "Nudges",
    "Odds",
    "Problem",
    "Question",
    "RateRequest",
    "Rating",
    "Refused",
    "Reply",
    "Result",
    "Roll",
    "RulesError",
    "Ruleset",
    "Session",
    "Starter",
    "StateFile",
    "Story",
    "Version",
    "ask",
    "book",
    "bundled_games",
    "check",
    "describe",
    "editor_schema",
    "export",
    "find_problems",
    "formula",
    "import_files",
    "load",
    "new_house_rule",
]
# Each is imported when one of its names is first used, as the command line should not pay for them all.
_AREAS = (
    "errors",
    "actions",
    "rules",
    "loading",
    "checking",
    "fights",
    "questions",
    "state",
    "play",
    "book",
    "editing",
    "exchange",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rulecast' has no attribute {name!r}")
    areas = (import_module(f"rulecast.api.{area}") for area in _AREAS)
    globals()[name] = found = next(getattr(area, name) for area in areas if hasattr(area, name))
    return found


def __dir__() -> list[str]:
    return list(__all__)
