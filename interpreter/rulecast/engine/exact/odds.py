"""Chances, exact or sampled."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import nextafter, sqrt
from typing import Any, NamedTuple

from rulecast.base.names import spelled_in
from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Mark, Value

Option = tuple[Choose, CharacterId | None, Value]  # with its step, and who chooses
NEVER = Fraction(0)
ALMOST_CERTAIN = nextafter(1.0, 0.0)
_Z = 1.959964  # standard deviations that hold 95%


class Assumption(NamedTuple):
    """A guess that a result rests on."""

    subject: str
    why: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.subject}: {self.why} ({self.file}:{self.line})"


class Chosen(NamedTuple):
    """How best play decides at one step: of the times that it comes up, the share in which each option is taken.

    The `barred` options were sure to be refused wherever they were on offer.
    """

    step: str
    by: str | None
    options: dict[Any, float]
    barred: tuple[Any, ...] = ()


def chosen(taken: Mapping[Option, Any], barred: Iterable[Option] = ()) -> list[Chosen]:
    """From how often each option that was allowed is taken."""
    found: dict[tuple[Choose, CharacterId | None], dict[Any, Any]] = {}
    for (step, by, value), times in taken.items():
        options = found.setdefault((step, by), {})
        options[as_data(value)] = options.get(as_data(value), 0) + times
    never: dict[tuple[Choose, CharacterId | None], dict[Any, None]] = {key: {} for key in found}
    for step, by, value in barred:
        if (step, by) in found and as_data(value) not in found[step, by]:
            never[step, by][as_data(value)] = None
    return [
        Chosen(
            step.name or step.label,
            by and str(by),
            {key: float(times / total) for key, times in options.items()},
            tuple(never[step, by]),
        )
        for (step, by), options in found.items()
        if (total := sum(options.values()))
    ]


def assumptions(marks: Iterable[Mark]) -> tuple[Assumption, ...]:
    found: dict[tuple[str, int, str], Assumption] = {}
    for mark in marks:
        if mark.kind == "assumed":
            found.setdefault((mark.file, mark.line, mark.text), Assumption(*mark[1:]))
    return tuple(found.values())


def margin(chance: float, trials: int) -> float:
    """How far from a sampled chance the true one may lie, at 95%. Wilson's interval still works at 0 and 1."""
    pull = _Z**2 / trials
    centre = (chance + pull / 2) / (1 + pull)
    return abs(centre - chance) + _Z * sqrt(chance * (1 - chance) / trials + pull / trials / 4) / (1 + pull)


def mean_margin(spread: float, trials: int) -> float:
    return _Z * spread / sqrt(trials)


class Distribution(Mapping[Any, Fraction]):
    """Each value's chance, in order. Values of no chance are left out."""

    def __init__(self, weights: dict[Value, int], out_of: int, type: t.Type, cut_off: float = 0.0) -> None:
        self._weights: dict[Any, int] = {}
        for value in _ordered(weights, t.required(type)):
            if weights[value]:  # two values may be alike once they are plain
                plain = as_data(value)
                self._weights[plain] = self._weights.get(plain, 0) + weights[value]
        self._out_of = out_of
        self.cut_off = cut_off

    def __getitem__(self, value: object) -> Fraction:
        return Fraction(self._weights[value], self._out_of)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return f"Distribution({dict(self)})"

    def _moment(self, power: int) -> Fraction | None:
        if not all(isinstance(value, int | Fraction) for value in self):
            return None
        return Fraction(sum(value**power * weight for value, weight in self._weights.items())) / self._out_of

    @property
    def mean(self) -> Fraction | None:
        """Of a condition, its chance. None unless every value is a number."""
        return self._moment(1)

    @property
    def spread(self) -> float | None:
        """The standard deviation."""
        mean, square = self._moment(1), self._moment(2)
        return None if mean is None or square is None else sqrt(max(NEVER, square - mean**2))

    def at_least(self, number: int | Fraction) -> Fraction:
        ways = sum(weight for value, weight in self._weights.items() if value is not None and value >= number)
        return Fraction(ways, self._out_of)


def _ordered(values: Iterable[Value], type: t.Type) -> list[Value]:
    present = [value for value in values if value is not None]
    if isinstance(type, t.Choice | t.Catalog):
        order = {member: at for at, member in enumerate(type.members.values())}
        present.sort(key=order.__getitem__)
    elif type is t.TEXT:  # "2 days" before "10 days"
        present.sort(key=lambda text: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text))
    else:
        present.sort(key=None if type in (t.INT, t.NUMBER, t.BOOL, t.POOL) else lambda one: str(as_data(one)))
    return ([None] if None in values else []) + present


@dataclass(frozen=True, eq=False, repr=False)
class Odds(Mapping[str, Distribution]):
    """A Distribution for each result, or for each formula that was asked about.

    `refused` is the chance of an attempt that did nothing. `given` is the chance of the `condition`, if there was one.
    When sampled, `trials` counts the runs that they are drawn from. With best play, `usual` has the usual means.
    """

    distributions: Mapping[str, Distribution]
    refused: Fraction = NEVER
    condition: str | None = None
    given: Fraction | None = None
    cut_off: float = 0.0
    assumed: tuple[Assumption, ...] = ()
    trials: int | None = None
    seed: int | None = None
    fell_back: str | None = None  # why not all trials were compiled
    usual: Mapping[str, Fraction] | None = None
    choices: Sequence[Chosen] = ()
    notes: tuple[Problem, ...] = ()

    @staticmethod
    def joined(parts: "list[Odds]") -> "Odds":
        """Of answers that were each worked out alone."""
        return replace(
            parts[0],
            distributions={name: one for part in parts for name, one in part.items()},
            cut_off=max(part.cut_off for part in parts),
            assumed=tuple(dict.fromkeys(one for part in parts for one in part.assumed)),
        )

    @property
    def conditions(self) -> Conditions:
        return Conditions(
            trials=self.trials,
            seed=self.seed,
            margin=self.margin,
            cut_off=self.cut_off,
            given=self.condition,
            given_chance=None if self.given is None else float(self.given),
            refused=float(self.refused),
        )

    def __getitem__(self, name: str) -> Distribution:
        return self.distributions[name if name in self.distributions else spelled_in(self, str(name)) or name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.distributions)

    def __len__(self) -> int:
        return len(self.distributions)

    def __repr__(self) -> str:
        return f"Odds({self.distributions})"

    @property
    def margin(self) -> float:
        """The widest 95% margin of any sampled chance; 0 when exact."""
        chances = (float(chance) for one in self.values() for chance in one.values())
        return max((margin(chance, self.trials) for chance in chances), default=0.0) if self.trials else 0.0

    def mean_margin(self, name: str) -> float:
        if not self.trials:
            return 0.0
        if all(isinstance(value, bool) for value in self[name]):
            return margin(float(self[name].mean or 0), self.trials)
        return mean_margin(self[name].spread or 0, self.trials)
