"""A tactic, as one player would tell it to another."""

from collections.abc import Container

from rulecast.base.names import spoken, titled
from rulecast.fight.tactics import Condition, Extreme, OnASheet, Pick, Tactic
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.values import Value


def option_in_words(value: Value, people: Container[str] = ()) -> str:
    return titled(value) if value in people else spoken(in_words(value))


def _pick(pick: Pick, people: Container[str]) -> str:
    if isinstance(pick, Extreme):
        return f"whoever has the {'most' if pick.most else 'least'} {pick.field.label}"
    return "as usual" if pick is None else option_in_words(pick.option, people)


def _condition(condition: Condition, people: Container[str]) -> str:
    subject, test, value = condition
    if not isinstance(subject, OnASheet):
        name = subject.label
    elif value is True:
        return f"{titled(subject.who)} is {subject.field.label}"
    else:
        name = f"{possessive(subject.who)} {subject.field.label}"
    return f"{name} is {'at most ' if test == '<=' else ''}{option_in_words(value, people)}"


def tactic_in_words(tactic: Tactic, people: Container[str] = ()) -> str:
    cases = [f"{_pick(pick, people)} while {_condition(condition, people)}" for condition, pick in tactic.cases]
    otherwise = _pick(tactic.otherwise, people)
    return "; otherwise ".join([*cases, otherwise]) if cases else f"always {otherwise}"
