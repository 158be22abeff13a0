"""What any part of the API may raise."""

from rulecast.base.problems import Problem, Refused, RulesError

__all__ = ["Problem", "Refused", "RulesError"]
