"""Every question that is answered with figures: a typed request in, and a result with its conditions out."""

from dataclasses import dataclass
from typing import assert_never, overload

from rulecast.analysis.compare import CompareRequest, Comparison, compare
from rulecast.analysis.diff import Difference, diff
from rulecast.analysis.nudges import NudgeRequest, Nudges, nudge
from rulecast.analysis.prices import Price
from rulecast.analysis.rating import RateRequest, Rating, rate
from rulecast.analysis.subjects import Measurement
from rulecast.api.rules import Ruleset
from rulecast.engine import requests
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.budget import Progress
from rulecast.engine.exact.odds import Odds
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest
from rulecast.fight import odds
from rulecast.fight.requests import FightRequest
from rulecast.fight.tally import FightOdds

__all__ = [
    "ActionRequest",
    "CompareRequest",
    "Comparison",
    "Conditions",
    "DiffRequest",
    "Difference",
    "FightOdds",
    "FightRequest",
    "Measurement",
    "Method",
    "NudgeRequest",
    "Nudges",
    "Odds",
    "Price",
    "Progress",
    "RateRequest",
    "Rating",
    "ask",
]


@dataclass(frozen=True)
class DiffRequest:
    """What a `new` version of the rules changes, and how the odds move."""

    new: Ruleset


_Request = ActionRequest | FightRequest | CompareRequest | NudgeRequest | RateRequest | DiffRequest
Answer = Odds | FightOdds | Comparison | Nudges | Rating | Difference
_EXACT_IF_CHEAP = Method()


@overload
def ask(rules: Ruleset, request: ActionRequest, method: Method = ...) -> Odds: ...
@overload
def ask(rules: Ruleset, request: FightRequest, method: Method = ...) -> FightOdds: ...
@overload
def ask(rules: Ruleset, request: CompareRequest, method: Method = ...) -> Comparison: ...
@overload
def ask(rules: Ruleset, request: NudgeRequest, method: Method = ...) -> Nudges: ...
@overload
def ask(rules: Ruleset, request: RateRequest, method: Method = ...) -> Rating: ...
@overload
def ask(rules: Ruleset, request: DiffRequest, method: Method = ...) -> Difference: ...
def ask(rules: Ruleset, request: _Request, method: Method = _EXACT_IF_CHEAP) -> Answer:
    """Raises RulesError for a fault in the rules or the request, and Refused for what is always refused."""
    program = rules.program
    match request:
        case ActionRequest():
            return requests.answer(requests.task_for(program, request), request, method)
        case FightRequest():
            return odds.answer(program, request, method)
        case CompareRequest():
            return compare(program, request, method)
        case NudgeRequest():
            return nudge(program, request, method)
        case RateRequest():
            return rate(program, request, method)
        case DiffRequest():
            return diff(program, request.new.program, method)
        case _:
            assert_never(request)
