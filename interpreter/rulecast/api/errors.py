"""What any part of the API may raise, and what a front end needs to complain in the same voice."""

from rulecast.base import limits
from rulecast.base.names import closest
from rulecast.base.problems import Problem, Refused, RulesError, argument_place, inert

__all__ = ["Problem", "Refused", "RulesError", "argument_place", "closest", "inert", "limits"]
