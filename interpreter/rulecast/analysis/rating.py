"""How many of one side each of some characters is worth: the number of copies at which their fight is even."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil, hypot, inf, sqrt
from pathlib import Path

from rulecast.analysis.jobs import run_jobs
from rulecast.analysis.prices import Price, PricedEntry, listed_prices, priced
from rulecast.analysis.subjects import tied_runs
from rulecast.base import limits
from rulecast.base.names import fold, shortened, suggest
from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions, common_conditions
from rulecast.engine.exact.odds import Assumption, margin, mean_margin
from rulecast.engine.method import Method
from rulecast.engine.requests import Values, given_values, written
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.sides import Casting, characters_of, name_of
from rulecast.fight.moves import is_large
from rulecast.fight.odds import fight_odds
from rulecast.fight.requests import FightRequest, Side, StoredFight, line_up_for, parts_of_side
from rulecast.fight.sampled import FightSample
from rulecast.fight.tally import FightOdds
from rulecast.fight.unused_values import unused_values
from rulecast.language.model import types as t
from rulecast.language.model.program import Program

_PRECISION = 0.03  # of a worth
_FIRST_TRIALS, _MOST_TRIALS = 50, 200_000
_CLOSE_TRIALS = 800  # the most to tell which side has the edge, and the fewest to trust the slope between two rungs
_SURE = 1.5  # margins between a chance and a half; a search makes many such calls
_SHARE_OF_EFFORT = 0.1  # for each of the many fights of a search
_EVEN = 1e-9


@dataclass(frozen=True)
class RateRequest:
    """`members` is a group, or characters. `price` names the field that says what each is meant to be worth."""

    members: Side
    against: Side
    values: Values = ()
    price: str | None = None
    state: StoredFight | None = None
    folder: Path | None = Path()


@dataclass(frozen=True)
class Worth:
    """In copies of the yardstick. Where no number of copies makes the fight even, it is None, and `reason` says why."""

    name: str
    worth: float | None
    margin: float = 0.0
    reason: str | None = None
    is_unbeaten: bool = False
    conditions: Conditions = field(default_factory=Conditions)
    assumed: tuple[Assumption, ...] = ()
    fell_back: str | None = None  # why it was sampled in Python, and not compiled


@dataclass(frozen=True)
class Rating:
    against: Sequence[str]
    rows: Sequence[Worth]  # the strongest first
    notes: tuple[Problem, ...] = ()
    price_field: str | None = None
    prices: Mapping[str, Price] = field(default_factory=dict)

    @property
    def conditions(self) -> Conditions:
        return common_conditions(row.conditions for row in self.rows)

    @property
    def assumed(self) -> tuple[Assumption, ...]:
        return tuple(dict.fromkeys(one for row in self.rows for one in row.assumed))

    def too_close(self) -> list[list[Worth]]:
        """Runs of rows in which sampling cannot tell one from the next."""
        rated = (row for row in self.rows if row.worth is not None)
        return tied_runs(rated, lambda a, b: (a.worth or 0) - (b.worth or 0) < hypot(a.margin, b.margin))


class _Ladder:
    """One member's fights with the yardstick. On rung 1 there is one of each; each rung up adds a copy of the member,
    and each rung down one of the yardstick."""

    def __init__(self, program: Program, request: RateRequest, name: str, method: Method, is_sampled: bool) -> None:
        self.program, self.request, self.name = program, request, name
        self.method = replace(method, fallback_trials=_FIRST_TRIALS)
        self.is_sampled = is_sampled
        self.against = parts_of_side(request.against)
        size = len(Casting(program).members(self.against))
        self.lowest, self.highest = 2 - max(1, (limits.FIGHTERS - 1) // max(1, size)), max(1, limits.FIGHTERS - size)
        self.fought: dict[int, FightOdds] = {}
        self._samples: dict[int, FightSample] = {}

    def fight_request(self, rung: int) -> FightRequest:
        sides: list[Side] = [self.against * max(1, 2 - rung), [self.name] * max(1, rung)]
        return FightRequest(sides, self._values(), state=self.request.state, folder=self.request.folder)

    def _values(self) -> list[Given]:
        """Those for another member have no place in this one's fights."""
        here = Casting(self.program)
        here.members([*self.against, written(self.name)])
        absent = {fold(name) for name in self.program.characters} - here.met.keys()
        return [one for one in given_values(self.request.values) if fold(one.name.partition(".")[0]) not in absent]

    def _fight(self, rung: int, trials: int | None = None) -> None:
        """Once one fight has been sampled, so are the rest; and more trials go on from those that were played."""
        method = self.method
        if rung not in self._samples:
            self._samples[rung] = FightSample(line_up_for(self.program, self.fight_request(rung)), method.seed or 0)
        sample = self._samples[rung]
        self.is_sampled |= not method.exact and is_large(sample.line_up.rules)
        if self.is_sampled:
            trials = method.trials or trials or _FIRST_TRIALS
            self.fought[rung] = sample.extend_to(trials, method.executor, method.progress)
            return
        effort = method.effort * (1 if method.exact else _SHARE_OF_EFFORT)
        self.fought[rung] = fight_odds(sample.line_up, replace(method, effort=effort))
        self.is_sampled = bool(self.fought[rung].trials)

    def _chance(self, rung: int) -> tuple[float, float]:
        """The yardstick's, with a draw as a half; and its margin."""
        odds = self.fought[rung]
        chance = odds.wins[0] + odds.draw / 2
        if not odds.trials or not odds.draw:
            return chance, margin(chance, odds.trials) if odds.trials else 0.0
        return chance, mean_margin(sqrt(max(0, odds.wins[0] + odds.draw / 4 - chance**2)), odds.trials)

    def _holds(self, rung: int) -> bool:
        """Whether the yardstick has an even chance or better. A lopsided match is soon told."""
        if rung not in self.fought:
            self._fight(rung)
        while True:
            (chance, doubt), trials = self._chance(rung), self.fought[rung].trials
            if not trials or self.method.trials or trials >= _CLOSE_TRIALS or abs(chance - 0.5) > _SURE * doubt:
                return chance >= 0.5 - _EVEN
            self._fight(rung, 4 * trials)

    def _crossing(self) -> int | None:
        """The last rung on which the yardstick holds. Steps double until one goes too far, and then halve."""
        is_up, near, step = self._holds(1), 1, 1
        while True:
            far = min(near + step, self.highest) if is_up else max(near - step, self.lowest)
            if far == near:
                return None
            if self._holds(far) != is_up:
                break
            near, step = far, 2 * step
        low, high = sorted((near, far))
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._holds(middle) else (low, middle)
        return low

    def _between(self, rung: int) -> tuple[float, float]:
        """The worth, on a straight line from this rung to the next, and its margin."""
        (above, doubt), (below, other_doubt) = self._chance(rung), self._chance(rung + 1)
        point = rung + (above - 0.5) / (above - below)
        spread = hypot(doubt * (0.5 - below), other_doubt * (above - 0.5)) / (above - below) ** 2
        return (1 / point, spread / point**2) if rung >= 1 else (2 - point, spread)

    def starts_sampled(self) -> bool:
        """Whether even one of each is too much to solve."""
        self._fight(1)
        return self.is_sampled

    def worth(self) -> Worth:
        while (rung := self._crossing()) is not None:
            worth, doubt = self._between(rung)
            sampled = {at: count for at in (rung, rung + 1) if (count := self.fought[at].trials)}
            fewest = min(sampled.values(), default=_MOST_TRIALS)
            is_close = doubt <= _PRECISION * worth and fewest >= _CLOSE_TRIALS
            if is_close or self.method.trials or fewest >= _MOST_TRIALS:
                ends = [self.fought[rung], self.fought[rung + 1]]
                nearer = min(ends, key=lambda odds: abs(odds.wins[0] + odds.draw / 2 - 0.5))
                trials, seed = (fewest, self.method.seed) if sampled else (None, None)
                conditions = replace(nearer.conditions, trials=trials, seed=seed, margin=0.0)
                return Worth(self.name, worth, doubt, None, False, conditions, nearer.assumed, nearer.fell_back)
            needed = ceil(fewest * min(16, 1.2 * (doubt / (_PRECISION * worth)) ** 2))
            wanted = _CLOSE_TRIALS if fewest < _CLOSE_TRIALS else min(_MOST_TRIALS, needed)
            for at in (at for at, trials in sampled.items() if trials < wanted):
                self._fight(at, wanted)
        return self._uneven()

    def _uneven(self) -> Worth:
        is_unbeaten = not self._holds(1)
        last = self.fought[self.lowest if is_unbeaten else self.highest]
        if is_unbeaten:
            reason = f"it wins even against {2 - self.lowest} × the other side, the most that a fight can hold"
        elif last.draw > 0.5:
            reason = f"even {self.highest} of them, the most that a fight can hold, mostly draw"
        else:
            reason = f"even {self.highest} of them, the most that a fight can hold, lose"
        return Worth(self.name, None, 0.0, reason, is_unbeaten, last.conditions, last.assumed, last.fell_back)


def _worth(program: Program, request: RateRequest, is_sampled: bool, name: str, method: Method) -> Worth:
    return _Ladder(program, request, name, method, is_sampled).worth()


def _members(program: Program, request: RateRequest) -> list[str]:
    parts = parts_of_side(request.members)
    for part in parts:
        if not (program.groups.find(part.text) or program.characters.find(part.text) or "." in part.text):
            hint = suggest(part.text, [*program.groups, *program.characters], "declare it under `groups`")
            raise part.place.error("unknown-name", f"there is no group or character `{shortened(part.text)}`", hint)
    if not parts:
        raise written("").place.error("missing", "there is nobody to rate", "name a group, or characters")
    return list(dict.fromkeys(name for part in parts for name in characters_of(program, part.text)))


def rate(program: Program, request: RateRequest, method: Method) -> Rating:
    names, method = _members(program, request), method.seeded()
    first = _Ladder(program, request, names[0], replace(method, progress=None), is_sampled=False)
    notes = unused_values(line_up_for(program, first.fight_request(1)))
    path = written(request.price or "")
    listed = listed_prices(program, t.CHARACTER, names, path, {}) if request.price else {}
    is_sampled = len(names) > 1 and not (method.exact or method.trials) and first.starts_sampled()
    rows = list(run_jobs(partial(_worth, program, request, is_sampled), names, method))
    rows.sort(key=lambda row: -inf if row.is_unbeaten else -(row.worth or 0))
    against = [name_of(part, program) for part in parts_of_side(request.against)]
    found = Rating(against, rows, tuple(one for one in notes if one.code != "unread" or len(names) == 1))
    if not request.price:
        return found
    offers = {
        row.name: PricedEntry(listed[row.name], [row.worth], [row.margin]) for row in rows if row.worth is not None
    }
    return replace(found, price_field=request.price, prices=priced(offers, path))
