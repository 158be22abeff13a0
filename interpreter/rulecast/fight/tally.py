"""How fights ended, counted or weighed by their chance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import sqrt
from typing import Any, NamedTuple

from rulecast.engine.exact.odds import ALMOST_CERTAIN, Assumption, Chosen, margin, mean_margin
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DRAW, Standing
from rulecast.language.model.printers import as_data
from rulecast.language.model.program import Field
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import CharacterId, Value


class Survivor(NamedTuple):
    """How a fighter is left when their side wins: the chance of still standing, and of each value of each field."""

    standing: float
    fields: dict[str, dict[Any, float]]


@dataclass(frozen=True)
class FightOdds:
    """`wins` has one chance a side. `rounds` and `refused` are means for one fight.

    When sampled, `margins` has the 95% margin of each side's chance, and `margin` is the widest, the draw's included.
    `falls` has each fighter's chance of ending down or out, and `odds` those of each formula that was asked about.
    With best play, `usual` is the same fight as it is usually played, and `choices` says which options are taken.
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
    falls: dict[str, float] = field(default_factory=dict, repr=False)
    odds: dict[str, dict[Any, float]] = field(default_factory=dict, repr=False)
    usual: FightOdds | None = field(default=None, repr=False)
    choices: list[Chosen] = field(default_factory=list, repr=False)
    _raised: int = field(default=0, repr=False, compare=False)  # the side whose chance best play raises
    _undecided: float = field(default=0, repr=False, compare=False)  # the part of `draw` that ran out of rounds
    _labels: dict[str, str] = field(default_factory=dict, repr=False, compare=False)  # of the fields worth telling
    _vital: frozenset[str] = field(default=frozenset(), repr=False, compare=False)  # those that put a fighter out

    @property
    def mean(self) -> dict[str, float]:
        """Of each formula that gives a number; of a condition, its chance."""
        numbers = {name: one for name, one in self.odds.items() if all(isinstance(key, int | Fraction) for key in one)}
        return {name: sum(value * chance for value, chance in one.items()) for name, one in numbers.items()}

    @property
    def margins(self) -> list[float]:
        return [margin(chance, self.trials) if self.trials else 0.0 for chance in self.wins]

    @property
    def margin(self) -> float:
        return max(*self.margins, margin(self.draw, self.trials)) if self.trials else 0.0

    @property
    def rounds_margin(self) -> float:
        variance = sum(chance * (length - self.rounds) ** 2 for length, chance in self.lengths.items())
        return mean_margin(sqrt(variance), self.trials) if self.trials else 0.0


def _chances(weights: dict[Any, float], out_of: float, *, is_whole: bool = True) -> dict[Any, float]:
    """Whatever the error of floating point, only what is certain has the chance 1."""
    chances = {key: min(weight / out_of, ALMOST_CERTAIN) for key, weight in weights.items() if weight}
    return dict.fromkeys(chances, 1.0) if len(chances) == 1 and is_whole else chances


def _in_order(value: Any) -> tuple[Any, str]:
    return (value, "") if isinstance(value, int | Fraction) else (0, str(value))


class Tally:
    """It holds only plain values, and grows with the range of the fields, not with the number of fights."""

    def __init__(self) -> None:
        self.refused: float = 0
        self.undecided: float = 0
        self.wins: dict[int, float] = defaultdict(int)
        self.lengths: dict[int, float] = defaultdict(int)
        self.standing: dict[int, float] = defaultdict(int)  # by fighter, when their side wins
        self.fallen: set[int] = set()  # the fighters who were ever out when their side won
        self.values: dict[tuple[int, Any], float] = defaultdict(int)  # by slot and value, likewise
        self.falls: dict[tuple[int, bool], float] = defaultdict(int)  # by fighter, and whether they end down or out
        self.answers: dict[tuple[int, Any], float] = defaultdict(int)  # by question and value

    @staticmethod
    def slots_by_side(line_up: LineUp) -> dict[int | None, list[int]]:
        sides = enumerate(map(set, line_up.sides))
        return {number: [at for at, (who, _) in enumerate(line_up.keys) if who in side] for number, side in sides}

    def add_endings(self, line_up: LineUp, endings: Iterable[tuple[Standing, float]]) -> None:
        """One in which several sides stand ran out of rounds."""
        for standing, weight in endings:
            self.wins[DRAW if standing.winner is None else standing.winner] += weight
            self.undecided += weight if standing.winner is None else 0
            for at, side in enumerate(line_up.side_of):
                stands = (standing.up & ~standing.down) >> at & 1
                self.falls[at, not stands] += weight
                if side == standing.winner and stands:
                    self.standing[at] += weight
                elif side == standing.winner:
                    self.fallen.add(at)

    def add_values(
        self, values: Iterable[tuple[tuple[int, Value], float]], answers: Iterable[tuple[Sequence[Value], float]]
    ) -> None:
        """Of the winners' slots, and of the questions."""
        for (at, value), weight in values:
            self.values[at, as_data(value)] += weight
        for row, weight in answers:
            for at, value in enumerate(row):
                self.answers[at, as_data(value)] += weight

    def add(self, other: Tally) -> None:
        self.refused += other.refused
        self.undecided += other.undecided
        self.fallen |= other.fallen
        for ours, theirs in zip(self._counts, other._counts, strict=True):
            for key, weight in theirs.items():
                ours[key] += weight

    @property
    def _counts(self) -> tuple[dict[Any, Any], ...]:
        return self.wins, self.lengths, self.standing, self.values, self.falls, self.answers

    def odds(self, line_up: LineUp, out_of: float, assumed: tuple[Assumption, ...], **more: Any) -> FightOdds:
        won = {who: self.wins[side] for who, side in zip(line_up.fighters, line_up.side_of, strict=True)}
        left = {
            str(who): Survivor(min(self.standing[at] / won[who], ALMOST_CERTAIN) if at in self.fallen else 1.0, {})
            for at, who in enumerate(line_up.fighters)
            if won[who]
        }
        is_whole = not more.get("cut_off")
        wins = _chances(self.wins, out_of, is_whole=is_whole)
        for (at, value), weight in sorted(
            self.values.items(), key=lambda item: (item[0][0], -item[1], str(item[0][1]))
        ):
            who, name = line_up.keys[at]
            left[who].fields.setdefault(name, {})[value] = weight
        for fighter, survivor in left.items():
            for name, weights in survivor.fields.items():
                survivor.fields[name] = _chances(weights, won[CharacterId(fighter)])
        for (who, name), start in zip(line_up.keys, line_up.start, strict=True):
            if who in left and list(left[who].fields.get(name, ())) == [as_data(start)]:
                del left[who].fields[name]
        answers: list[dict[Any, float]] = [{} for _ in line_up.questions]
        for (at, value), weight in sorted(self.answers.items(), key=lambda item: _in_order(item[0][1])):
            answers[at][value] = weight
        ends = ({fell: self.falls[at, fell] for fell in (False, True)} for at in range(len(line_up.fighters)))
        return FightOdds(
            falls={
                str(who): _chances(one, out_of, is_whole=is_whole).get(True, 0.0)
                for who, one in zip(line_up.fighters, ends, strict=True)
            },
            odds={
                code.text: _chances(one, out_of, is_whole=is_whole)
                for code, one in zip(line_up.questions, answers, strict=True)
            },
            sides=[list(map(str, side)) for side in line_up.sides],
            wins=[wins.get(side, 0.0) for side in range(len(line_up.sides))],
            draw=wins.get(DRAW, 0.0),
            rounds=sum(length * weight for length, weight in self.lengths.items()) / out_of,
            refused=self.refused / out_of,
            lengths=_chances(dict(sorted(self.lengths.items())), out_of, is_whole=is_whole),
            left=left,
            assumed=assumed,
            _undecided=self.undecided / out_of,
            _labels={
                name: one.label for name, one in line_up.scene.program.sheet.fields.items() if not one.notes.hidden
            },
            _vital=frozenset(one.name for one in reachable(line_up.rules.out) if isinstance(one, Field)),
            **more,
        )
