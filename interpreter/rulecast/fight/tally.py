"""How fights ended, counted or weighed by their chance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import sqrt
from typing import Any, NamedTuple

from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import ALMOST_CERTAIN, Assumption, Chosen, margin, mean_margin
from rulecast.fight.driver import Ending
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DRAW, Standing
from rulecast.fight.tactics import Tactic
from rulecast.language.model.printers import as_data
from rulecast.language.model.uses import fields_used
from rulecast.language.model.values import CharacterId, Mark, Value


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


def _chances(weights: dict[Any, float], out_of: float, *, is_whole: bool = True) -> dict[Any, float]:
    """Whatever the error of floating point, only what is certain has the chance 1."""
    chances = {key: min(weight / out_of, ALMOST_CERTAIN) for key, weight in weights.items() if weight}
    return dict.fromkeys(chances, 1.0) if len(chances) == 1 and is_whole else chances


def _by_value(item: tuple[Any, float]) -> tuple[Any, str]:
    return (item[0], "") if isinstance(item[0], int | Fraction) else (0, str(item[0]))


class Tally:
    """It holds only plain values, and grows with the range of the fields, not with the number of fights."""

    def __init__(self) -> None:
        self.refused: float = 0
        self.marks: set[Mark] = set()  # that sampled fights rested on
        self.fell_back: set[str] = set()  # why some of them were played in Python
        self.wins: dict[tuple[int, int | None], float] = defaultdict(int)  # by leg and winner; None is undecided
        self.lengths: dict[tuple[int, int], float] = defaultdict(int)  # by leg and rounds
        # These three go by fighter, and whether they are down or out.
        self.falls: dict[tuple[CharacterId, bool], float] = defaultdict(int)  # at any time
        self.lost: dict[tuple[CharacterId, bool], float] = defaultdict(int)  # at the end
        self.winners: dict[tuple[CharacterId, bool], float] = defaultdict(int)  # at the end, when their side wins
        self.values: dict[tuple[int, Any], float] = defaultdict(int)  # of the winners, by slot and value
        self.answers: dict[tuple[int, Any], float] = defaultdict(int)  # by question and value

    def add_fight(self, leg: LineUp, ending: Ending, answers: Callable[[], Sequence[Value]]) -> None:
        """One that was played out."""
        self.refused += ending.refused
        self.lengths[leg.leg, ending.rounds] += 1
        self.add_ending(leg, ending.standing, ending.fell, 1)
        self.add_values(((at, ending.values[at]), 1) for at in winners_slots(leg, ending.standing.winner))
        self.add_answers([(answers(), 1)] if leg.stops_at(ending.standing) else ())

    def add_ending(self, leg: LineUp, standing: Standing, fell: int, weight: float) -> None:
        """`fell` has those who were ever down or out, in earlier legs too."""
        self.wins[leg.leg, standing.winner] += weight
        for seat in range(len(leg.fighters)):
            is_lost = bool(standing.fallen >> seat & 1)
            self.add_fighter(leg, seat, standing.winner, bool(fell >> seat & 1), is_lost, weight)

    def add_fighter(self, leg: LineUp, seat: int, winner: int | None, fell: bool, is_lost: bool, weight: float) -> None:
        if leg.side_of[seat] or winner != 0 or not leg.then:
            who = leg.fighters[seat]
            self.falls[who, fell] += weight
            self.lost[who, is_lost] += weight
            if who in _winners(leg, winner):
                self.winners[who, is_lost] += weight

    def add_values(self, values: Iterable[tuple[tuple[int, Value], float]]) -> None:
        """Of the winners' slots."""
        for (at, value), weight in values:
            self.values[at, as_data(value)] += weight

    def add_answers(self, answers: Iterable[tuple[Sequence[Value], float]]) -> None:
        for row, weight in answers:
            for at, value in enumerate(row):
                self.add_answer(at, value, weight)

    def add_answer(self, question: int, value: Value, weight: float) -> None:
        self.answers[question, as_data(value)] += weight

    def add(self, other: Tally) -> None:
        self.refused += other.refused
        self.marks |= other.marks
        self.fell_back |= other.fell_back
        for ours, theirs in zip(self._counts, other._counts, strict=True):
            for key, weight in theirs.items():
                ours[key] += weight

    @property
    def _counts(self) -> tuple[dict[Any, Any], ...]:
        return self.wins, self.lengths, self.falls, self.lost, self.winners, self.values, self.answers

    def reached(self, leg: int) -> float:
        return sum(_of(leg, self.wins).values())

    def odds(self, line_up: LineUp, out_of: float, assumed: tuple[Assumption, ...], **more: Any) -> FightOdds:
        legs, is_whole, trials = line_up.legs, not more.get("cut_off"), more.get("trials")
        fights = [self._leg(leg, out_of, is_whole=is_whole) for leg in legs if not leg.interlude]
        fighters = dict.fromkeys(who for leg in legs for who in leg.fighters)

        def of_each(weights: dict[tuple[CharacterId, bool], float]) -> dict[str, float]:
            """For an enemy further down a chain, of the times that they are met."""
            own = {who: {key: weights.get((who, key), 0) for key in (False, True)} for who in fighters}
            found = {who: _chances(one, sum(one.values()), is_whole=is_whole) for who, one in own.items()}
            return {str(who): one.get(True, 0.0) for who, one in found.items()}

        sides, wins, draw, _, _ = fights[0]
        if line_up.then:
            ends = {True: 0.0, False: 0.0}
            for (leg, winner), weight in self.wins.items():
                ends[winner == 0] += weight if winner != 0 or leg == len(legs) - 1 else 0
            sides = [sides[0], [who for one in fights for side in one.sides[1:] for who in side]]
            wins, draw = [_chances(ends, out_of, is_whole=is_whole).get(key, 0.0) for key in ends], 0.0
        lengths = {} if line_up.then else dict(sorted(_of(0, self.lengths).items()))
        fields = line_up.scene.program.sheet.fields
        return FightOdds(
            sides=sides,
            wins=wins,
            draw=draw,
            rounds=sum(one.rounds * one.reached for one in fights),
            rounds_margin=mean_margin(sum(self._spread(leg.leg, out_of) for leg in legs), trials) if trials else 0.0,
            refused=self.refused / out_of,
            lengths=_chances(lengths, out_of, is_whole=is_whole),
            left=self._left(line_up, fighters),
            assumed=assumed,
            undecided=min(1.0, sum(weight for (_, winner), weight in self.wins.items() if winner is None) / out_of),
            limit=line_up.limit if line_up.is_limited else None,
            falls=of_each(self.falls),
            lost=of_each(self.lost),
            odds={
                code.text: _chances(
                    dict(sorted(_of(at, self.answers).items(), key=_by_value)), out_of, is_whole=is_whole
                )
                for at, code in enumerate(line_up.questions)
            },
            groups=[_group_of(side, line_up) for side in sides],
            stages=fights if line_up.then else [],
            labels={name: one.label for name, one in fields.items() if not one.notes.hidden},
            vital=frozenset(one.name for one in fields_used(line_up.rules.out, line_up.rules.down)),
            **more,
        )

    def _leg(self, leg: LineUp, out_of: float, *, is_whole: bool) -> Leg:
        times, weights = self.reached(leg.leg) if leg.leg else out_of, _of(leg.leg, self.wins)
        weights[DRAW] = weights.get(DRAW, 0) + weights.pop(None, 0)
        wins = _chances(weights, times, is_whole=is_whole)
        rounds = sum(length * weight for length, weight in _of(leg.leg, self.lengths).items()) / (times or 1)
        sides = [list(map(str, side)) for side in leg.sides]
        return Leg(sides, [wins.get(at, 0.0) for at in range(len(sides))], wins.get(DRAW, 0.0), rounds, times / out_of)

    def _spread(self, leg: int, out_of: float) -> float:
        """The deviation of the rounds that a leg adds. That of a chain is at most the sum of these."""
        lengths = _of(leg, self.lengths).items()
        mean, square = (sum(length**power * weight for length, weight in lengths) / out_of for power in (1, 2))
        return sqrt(max(0.0, square - mean**2))

    def _left(self, line_up: LineUp, fighters: Iterable[CharacterId]) -> dict[str, Survivor]:
        left, won = {}, {}
        for who in fighters:
            ends = {is_lost: self.winners.get((who, is_lost), 0) for is_lost in (False, True)}
            if total := sum(ends.values()):
                left[str(who)], won[who] = Survivor(_chances(ends, total).get(False, 0.0), {}), total
        weights: dict[int, dict[Any, float]] = defaultdict(dict)
        for (at, value), weight in sorted(self.values.items(), key=lambda one: (one[0][0], -one[1], str(one[0][1]))):
            weights[at][value] = weight
        for at, found in weights.items():
            who, name = line_up.keys[at]
            is_own = name in line_up.scene.program.sheet.fields  # and no effect's counter
            if is_own and who in won and list(chances := _chances(found, won[who])) != [as_data(line_up.start[at])]:
                left[who].fields[name] = chances
        return left


def _group_of(side: Sequence[str], line_up: LineUp) -> str | None:
    groups = line_up.scene.program.groups
    return next((name for name, many in line_up.scene.inputs.items() if name in groups and [*many] == side), None)


def _of(first: int, weights: dict[tuple[int, Any], float]) -> dict[Any, float]:
    return {key: weight for (at, key), weight in weights.items() if at == first}


def _winners(leg: LineUp, winner: int | None) -> list[CharacterId]:
    """Those of whom it is told how they are left. Only the first side can win a chain, and only at its end."""
    has_won = winner == 0 and not leg.then if leg.is_in_a_chain else winner not in (None, DRAW)
    return leg.sides[winner or 0] if has_won else []


def winners_slots(leg: LineUp, winner: int | None) -> list[int]:
    winners = set(_winners(leg, winner))
    return [at for at, (who, _) in enumerate(leg.keys) if who in winners]
