"""How fights ended, counted or weighed by their chance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from math import sqrt
from typing import Any, Literal, NamedTuple

from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import ALMOST_CERTAIN, Assumption, Chosen, margin, mean_margin
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DRAW, Standing
from rulecast.fight.tactics import Tactic
from rulecast.language.model.printers import as_data
from rulecast.language.model.values import CharacterId, Mark, Value

Heading = Literal["winner", "rounds", "fell", "lost", "stands", "field", "answer"]


class Survivor(NamedTuple):
    """How a fighter is left when their side wins: the chance of still standing, and of each value of each field."""

    standing: float
    fields: dict[str, dict[Any, float]]


class Leg(NamedTuple):
    """One fight of a chain. All but the chance that it is `reached` are for those times."""

    sides: list[list[str]]
    wins: list[float]
    draw: float
    rounds: float
    reached: float


class Advice(NamedTuple):
    """Best play for a person: how each choice goes the first time, short rules, and the chance to win by those.

    With no `tactics`, no short rule was found that beats usual play. `tried` counts the rules that were sampled, in a
    fight too large to solve: then these are only the best of those.
    """

    opening: list[Chosen]
    tactics: tuple[Tactic, ...]
    wins: float
    tried: int | None = None


@dataclass(frozen=True)
class FightOdds:
    """`wins` has one chance a side. `rounds` and `refused` are means for one fight.

    `undecided` is the part of `draw` in which several sides still stood: at the `limit`, or with none, for ever.
    When sampled, `margins` has the 95% margin of each side's chance, and `margin` is the widest, the draw's included.
    `falls` has each fighter's chance of being down or out at any time, and `lost` of being so at the end.
    `odds` has those of each formula that was asked about.
    With best play for `best_side`, `usual` is the fight as usually played, and `choices` has the options taken.
    In a chain, `wins` is the chance of winning all its `stages`, and of not doing so; `rounds` counts them all.
    """

    sides: list[list[str]]
    wins: list[float]
    draw: float
    rounds: float
    refused: float
    lengths: dict[int, float] = field(repr=False)
    left: dict[str, Survivor] = field(repr=False)
    assumed: tuple[Assumption, ...] = field(repr=False)
    cut_off: float = 0.0
    trials: int | None = None
    seed: int | None = None
    undecided: float = 0.0
    fell_back: str | None = field(default=None, repr=False, compare=False)  # why not all trials were compiled
    limit: int | None = field(default=None, repr=False)
    falls: dict[str, float] = field(default_factory=dict, repr=False)
    lost: dict[str, float] = field(default_factory=dict, repr=False)
    odds: dict[str, dict[Any, float]] = field(default_factory=dict, repr=False)
    stages: list[Leg] = field(default_factory=list, repr=False)
    usual: FightOdds | None = field(default=None, repr=False)
    choices: list[Chosen] = field(default_factory=list, repr=False)
    advice: Advice | None = field(default=None, repr=False)
    best_side: int = field(default=0, repr=False)
    unfollowed: tuple[str, ...] = field(default=(), repr=False)  # fields that may change, but are not in `left`
    rounds_margin: float = field(default=0.0, repr=False)
    notes: tuple[Problem, ...] = field(default=(), repr=False, compare=False)  # on the given values
    groups: list[str | None] = field(default_factory=list, repr=False, compare=False)  # that each side is, if one
    labels: dict[str, str] = field(default_factory=dict, repr=False, compare=False)  # of the fields not `hidden`
    vital: frozenset[str] = field(default=frozenset(), repr=False, compare=False)  # those that `out` or `down` read

    @property
    def any_draw(self) -> float:
        """In a chain, the chance that a draw is what stops it, which is a part of not winning them all."""
        return sum(one.draw * one.reached for one in self.stages) if self.stages else self.draw

    @property
    def mean(self) -> dict[str, float]:
        """Of each formula that gives a number; of a condition, its chance."""
        numbers = {name: one for name, one in self.odds.items() if all(isinstance(key, int | Fraction) for key in one)}
        return {name: sum(value * chance for value, chance in one.items()) for name, one in numbers.items()}

    def mean_margin(self, name: str) -> float:
        chances, mean = self.odds[name], self.mean[name]
        if not self.trials:
            return 0.0
        if all(isinstance(value, bool) for value in chances):
            return margin(mean, self.trials)
        return mean_margin(sqrt(sum(chance * (value - mean) ** 2 for value, chance in chances.items())), self.trials)

    @property
    def conditions(self) -> Conditions:
        return Conditions(
            trials=self.trials,
            seed=self.seed,
            margin=self.margin,
            cut_off=self.cut_off,
            cut_off_in="fights",
            lost_actions=self.refused,
            undecided=self.undecided,
            limit=self.limit if self.undecided else None,
        )

    @property
    def margins(self) -> list[float]:
        return [margin(chance, self.trials) if self.trials else 0.0 for chance in self.wins]

    @property
    def margin(self) -> float:
        return max(*self.margins, margin(self.draw, self.trials)) if self.trials else 0.0


def _chances(weights: dict[Any, float], out_of: float = 0, *, is_whole: bool = True) -> dict[Any, float]:
    """By default, out of them all. Whatever the error of floating point, only what is certain has the chance 1."""
    out_of = out_of or sum(weights.values())
    chances = {key: min(weight / out_of, ALMOST_CERTAIN) for key, weight in weights.items() if weight}
    return dict.fromkeys(chances, 1.0) if len(chances) == 1 and is_whole else chances


def _by_value(weights: dict[Any, float]) -> dict[Any, float]:
    keys = sorted(weights, key=lambda one: (one, "") if isinstance(one, int | Fraction) else (0, str(one)))
    return {key: weights[key] for key in keys}


def _deviation(weights: dict[Any, float], out_of: float) -> float:
    mean, square = (sum(value**power * weight for value, weight in weights.items()) / out_of for power in (1, 2))
    return sqrt(max(0.0, square - mean**2))


class Tally:
    """It holds only plain values, and grows with the range of the fields, not with the number of fights.

    It weighs each value under a heading: a leg's `winner` (None if it is undecided) and `rounds`; whether a fighter
    `fell` at any time, is `lost` at the end, and `stands` when their side wins; a `field` of a winner, by its slot; and
    the `answer` to a question.
    """

    def __init__(self) -> None:
        self.refused: float = 0
        self.marks: set[Mark] = set()  # that sampled fights rested on
        self.fell_back: set[str] = set()  # why some of them were played in Python
        self.weights = defaultdict[tuple[Heading, object], dict[Any, float]](partial(defaultdict, int))

    def count(self, heading: Heading, which: object, value: Value, weight: float = 1) -> None:
        self.weights[heading, which][as_data(value)] += weight

    def add_ending(self, leg: LineUp, standing: Standing, fell: int, weight: float = 1) -> None:
        """`fell` has those who were ever down or out, in earlier legs too."""
        self.count("winner", leg.leg, standing.winner, weight)
        for seat in range(len(leg.fighters)):
            is_lost = bool(standing.fallen >> seat & 1)
            self.add_fighter(leg, seat, standing.winner, bool(fell >> seat & 1), is_lost, weight)

    def add_fighter(self, leg: LineUp, seat: int, winner: int | None, fell: bool, is_lost: bool, weight: float) -> None:
        if leg.side_of[seat] or winner != 0 or not leg.then:
            who = leg.fighters[seat]
            self.count("fell", who, fell, weight)
            self.count("lost", who, is_lost, weight)
            if who in _winners(leg, winner):
                self.count("stands", who, not is_lost, weight)

    def add(self, other: Tally) -> None:
        self.refused += other.refused
        self.marks |= other.marks
        self.fell_back |= other.fell_back
        for heading, weights in other.weights.items():
            for value, weight in weights.items():
                self.weights[heading][value] += weight

    def odds(self, line_up: LineUp, out_of: float, assumed: tuple[Assumption, ...], **more: Any) -> FightOdds:
        legs, weights, trials = line_up.legs, self.weights, more.get("trials")
        chances = partial(_chances, is_whole=not more.get("cut_off"))
        fighters = dict.fromkeys(who for leg in legs for who in leg.fighters)

        def of_each(heading: Heading) -> dict[str, float]:
            """For an enemy further down a chain, of the times that they are met."""
            return {str(who): chances(weights[heading, who]).get(True, 0.0) for who in fighters}

        def fought(leg: LineUp) -> Leg:
            ends, lengths = dict(weights["winner", leg.leg]), weights["rounds", leg.leg]
            times = sum(ends.values()) if leg.leg else out_of
            ends[DRAW] = ends.get(DRAW, 0) + ends.pop(None, 0)
            shares = chances(ends, times)
            rounds = sum(one * weight for one, weight in lengths.items()) / (times or 1)
            wins = [shares.get(at, 0.0) for at in range(len(leg.sides))]
            return Leg([[*map(str, side)] for side in leg.sides], wins, shares.get(DRAW, 0.0), rounds, times / out_of)

        fights = [fought(leg) for leg in legs if not leg.interlude]
        sides, wins, draw, _, _ = fights[0]
        if line_up.then:
            stopped = sum(weight for leg in legs for side, weight in weights["winner", leg.leg].items() if side != 0)
            shares = chances({True: weights["winner", legs[-1].leg].get(0, 0), False: stopped}, out_of)
            sides = [sides[0], [who for one in fights for side in one.sides[1:] for who in side]]
            wins, draw = [shares.get(True, 0.0), shares.get(False, 0.0)], 0.0
        spread = sum(_deviation(weights["rounds", leg.leg], out_of) for leg in legs)  # a chain's is at most this
        return FightOdds(
            sides=sides,
            wins=wins,
            draw=draw,
            rounds=sum(one.rounds * one.reached for one in fights),
            rounds_margin=mean_margin(spread, trials) if trials else 0.0,
            refused=self.refused / out_of,
            lengths={} if line_up.then else chances(_by_value(weights["rounds", 0]), out_of),
            left=self._left(line_up, fighters),
            assumed=assumed,
            undecided=min(1.0, sum(weights["winner", leg.leg].get(None, 0) for leg in legs) / out_of),
            limit=line_up.limit if line_up.is_limited else None,
            falls=of_each("fell"),
            lost=of_each("lost"),
            odds={
                one.text: chances(_by_value(weights["answer", at]), out_of) for at, one in enumerate(line_up.questions)
            },
            groups=[_group_of(side, line_up) for side in sides],
            stages=fights if line_up.then else [],
            labels={
                name: one.label for name, one in line_up.scene.program.sheet.fields.items() if not one.notes.hidden
            },
            vital=frozenset(one.name for one in line_up.vital),
            **more,
        )

    def _left(self, line_up: LineUp, fighters: Iterable[CharacterId]) -> dict[str, Survivor]:
        ends = {who: _chances(self.weights["stands", who]) for who in fighters}
        left = {str(who): Survivor(found.get(True, 0.0), {}) for who, found in ends.items() if found}
        for at, (who, name) in enumerate(line_up.keys):
            if who in left and name in line_up.scene.program.sheet.fields:  # and is no effect's counter
                weights = sorted(self.weights["field", at].items(), key=lambda one: (-one[1], str(one[0])))
                chances = _chances(dict(weights), sum(self.weights["stands", who].values()))
                if weights and list(chances) != [as_data(line_up.start[at])]:
                    left[who].fields[name] = chances
        return left


def _group_of(side: Sequence[str], line_up: LineUp) -> str | None:
    groups = line_up.scene.program.groups
    return next((name for name, many in line_up.scene.inputs.items() if name in groups and [*many] == side), None)


def _winners(leg: LineUp, winner: int | None) -> list[CharacterId]:
    """Those of whom it is told how they are left. Only the first side can win a chain, and only at its end."""
    has_won = winner == 0 and not leg.then if leg.leg or leg.then else winner not in (None, DRAW)
    return leg.sides[winner or 0] if has_won else []


def winners_slots(leg: LineUp, winner: int | None) -> list[int]:
    winners = set(_winners(leg, winner))
    return [at for at, (who, _) in enumerate(leg.keys) if who in winners]
