"""Results as JSON. The keys are a promise: add to them, but never rename or remove one."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions

if TYPE_CHECKING:
    from rulecast.engine.exact.odds import Assumption, Chosen, Odds
    from rulecast.fight.tally import FightOdds
    from rulecast.words.lines import Trace
    from rulecast.words.results import Result
    from rulecast.words.story import Story, Turn

Data = dict[str, Any]


def _ready(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_ready(item) for item in value]
    return str(value) if isinstance(value, Fraction) else value


def to_json(data: Data) -> str:
    """A fraction becomes text, such as "7/20". All is ASCII, so no character in it can steer a terminal."""
    return json.dumps(_ready(data), indent=2).replace("\x7f", "\\u007f")


def problems(found: Iterable[Problem]) -> Data:
    keys = ("file", "line", "column", "severity", "code", "message", "hint")
    return {"problems": [{key: getattr(problem, key) for key in keys} for problem in found]}


def assumed(assumptions: Iterable[Assumption]) -> list[Data]:
    return [one._asdict() for one in assumptions]


def trace(lines: Trace) -> list[Data]:
    return [line._asdict() for line in lines]


def conditions(found: Conditions) -> Data:
    """Those that hold, and the same in words."""
    usual = asdict(Conditions())
    return {key: value for key, value in asdict(found).items() if value != usual[key]} | {"text": str(found)}


def result(done: Result) -> Data:
    data = {"results": done.results, "changes": done.changes, "dice": done.dice, "seed": done.seed}
    return (
        data
        | {"trace": trace(done.trace), "assumed": assumed(done.assumed)}
        | ({"given": done.given} if done.given else {})
    )


def roll(done: Result) -> Data:
    return {"value": done.results["value"], "dice": done.dice, "seed": done.seed, "trace": trace(done.trace)}


def _choices(found: Iterable[Chosen]) -> list[Data]:
    return [
        one._asdict() | {"options": [{"value": value, "share": share} for value, share in one.options.items()]}
        for one in found
    ]


def odds(found: Odds) -> Data:
    data: Data = {
        "odds": {
            name: [{"value": value, "exact": chance, "p": float(chance)} for value, chance in one.items()]
            for name, one in found.items()
        },
        "mean": {name: mean for name, one in found.items() if (mean := one.mean) is not None},
        "spread": {name: spread for name, one in found.items() if (spread := one.spread) is not None},
        "cut_off": found.cut_off,
        "refused": found.refused,
        "conditions": conditions(found.conditions),
        "assumed": assumed(found.assumed),
    }
    if found.usual is not None:
        data |= {"usual": {"mean": found.usual}, "choices": _choices(found.choices)}
    if found.given is not None:
        data["given"] = found.given
    if found.trials:
        margins = {name: found.mean_margin(name) for name in data["mean"]}
        data |= {"trials": found.trials, "seed": found.seed, "margin": found.margin, "mean_margin": margins}
    return data


def fight_odds(found: FightOdds) -> Data:
    from rulecast.render import fights  # one action has no need of all that a fight imports
    from rulecast.words.advice import tactic_in_words

    left = {}
    for who, one in found.left.items():
        fields = {name: [{"value": value, "p": p} for value, p in odds.items()] for name, odds in one.fields.items()}
        left[who] = {"standing": one.standing, "fields": fields}
    data: Data = {
        key: getattr(found, key) for key in ("sides", "wins", "draw", "rounds", "refused", "lengths", "cut_off")
    }
    if found.trials:
        data |= {key: getattr(found, key) for key in ("trials", "seed", "margin", "margins", "rounds_margin")}
    if found.odds:
        data["odds"] = {name: [{"value": key, "p": p} for key, p in one.items()] for name, one in found.odds.items()}
        data["mean"] = found.mean
    if usual := found.usual:
        data["usual"] = {"wins": usual.wins, "draw": usual.draw} | ({"mean": usual.mean} if usual.odds else {})
        data["choices"] = _choices(found.choices)
    if advice := found.advice:
        tactics = [
            {"step": one.name, "by": one.by, "rule": tactic_in_words(one, found.falls)} for one in advice.tactics
        ]
        data["advice"] = advice._asdict() | {"opening": _choices(advice.opening), "tactics": tactics}
    data["sentence"] = fights.sentence(found)
    data |= {"stages": [one._asdict() for one in found.stages]} if found.stages else {}
    data |= {"unfollowed": found.unfollowed} if found.unfollowed else {}
    data |= {"undecided": found.undecided, "lost": found.lost, "conditions": conditions(found.conditions)}
    return data | {"falls": found.falls, "left": left, "assumed": assumed(found.assumed)}


def story(told: Story) -> Data:
    def turns(some: Iterable[Turn]) -> list[Data]:
        return [turn._asdict() | {"trace": trace(turn.trace)} for turn in some]

    log = [{"order": one.order, "initiative": one.initiative, "turns": turns(one.turns)} for one in told.log]
    data: Data = {
        key: getattr(told, key) for key in ("sides", "winner", "rounds", "refused", "standing", "left", "seed")
    }
    data |= {"undecided": told.undecided} | ({"earlier": [*map(story, told.earlier)]} if told.earlier else {})
    data |= {"start": turns(told.start)} if told.start else {}
    return data | {"log": log, "assumed": assumed(told.assumed)}
