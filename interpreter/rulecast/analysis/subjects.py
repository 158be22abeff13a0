"""What is measured, an action or a fight, and its figures when some more values are given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import hypot
from typing import Any, TypeVar

from rulecast.base.figures import Figure
from rulecast.base.names import fold
from rulecast.base.problems import Problem, RulesError, named
from rulecast.engine.action_odds import action_odds
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import Assumption, margin
from rulecast.engine.lower.builder import Watch
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest, each_written, given_values, questions_for, task_for, written
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.sides import name_of
from rulecast.engine.task import Task
from rulecast.fight.line_up import LineUp
from rulecast.fight.odds import fight_odds
from rulecast.fight.requests import FightRequest, is_copies, line_up_for, parts_of_side, side_named, sides_by_name
from rulecast.fight.unused_values import lower_every_move, unused_values
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code

Setting = dict[str, str]
Row = TypeVar("Row")
ROUNDING_ERROR = 1e-9  # of a fight, whose chances are floats
FIGHT_FIGURES = ("wins", "draw", "rounds")  # that can be asked for beside formulas
_WITH_A_MEAN = (t.INT, t.NUMBER, t.BOOL)


@dataclass(frozen=True)
class Measurement:
    """The mean of each measure, or a condition's chance."""

    means: Mapping[str, Figure] = field(default_factory=dict)
    margins: Mapping[str, float] = field(default_factory=dict)  # at 95%; all are 0 unless it was sampled
    asked: tuple[str, ...] = ()  # the measures that were, which come first
    chances: frozenset[str] = frozenset()  # the measures that are
    conditions: Conditions = field(default_factory=Conditions)
    assumed: tuple[Assumption, ...] = ()
    error: RulesError | None = field(default=None, compare=False)  # why there are no means
    fell_back: str | None = None  # why it was sampled in Python, and not compiled
    wins: tuple[str, ...] = ()  # of a fight: the measure that is each side's chance
    interests: Mapping[str, str] = field(default_factory=dict)  # and which of those each fighter or group would raise
    setting: Setting = field(default_factory=dict)
    best: Setting | None = None  # of what was varied within this row

    @property
    def first(self) -> Figure:
        return next(iter(self.means.values()))

    @property
    def reason(self) -> str | None:
        return self.error.problems[0].message if self.error else None

    @property
    def whole_setting(self) -> Setting:
        return self.setting | (self.best or {})

    def aim_of(self, varied: str) -> str:
        """The measure that the owner of a varied value would raise: a fighter's own chance, or else the first."""
        return self.interests.get(fold(varied.partition(".")[0]), next(iter(self.means)))

    def differs_from(self, other: "Measurement", measure: str) -> bool:
        """By more than sampling can account for."""
        doubt = hypot(self.margins[measure], other.margins[measure])
        return abs(float(self.means[measure] - other.means[measure])) > doubt + ROUNDING_ERROR


def tied_runs(rows: Iterable[Row], are_level: Callable[[Row, Row], bool]) -> list[list[Row]]:
    """Those of two rows or more, in which each is level with the next."""
    runs: list[list[Row]] = []
    for row in rows:
        if runs and are_level(runs[-1][-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [run for run in runs if len(run) > 1]


class Subject(ABC):
    action: ActionRule | None = None

    def __init__(self, program: Program, given: list[Given]) -> None:
        self.program, self.given = program, given

    def with_given(self, values: Sequence[Given]) -> list[Given]:
        replaced = {fold(one.key.text) for one in values}
        return [*(one for one in self.given if fold(one.key.text) not in replaced), *values]

    @abstractmethod
    def prepared(self, values: Sequence[Given]) -> Task | LineUp: ...

    @abstractmethod
    def unread(self, prepared: Any) -> list[Problem]:
        """Notes on the given values that the rules cannot read. Afterwards, its scene knows those that they can."""

    @abstractmethod
    def measure(self, values: Sequence[Given], method: Method) -> Measurement: ...

    def attempt(self, values: Sequence[Given], method: Method) -> Measurement:
        try:
            return self.measure(values, method)
        except RulesError as error:
            return Measurement(error=error.with_traceback(None))  # its frames would hold a whole solver


def _need_means(codes: Sequence[Code]) -> None:
    for code in codes:
        if code.root.type not in _WITH_A_MEAN:
            message = f"`{code.text}` is {t.described(code.root.type)}, which has no mean"
            raise code.scalar.place.error("type", message, f"ask for a chance: `{code.text} == ...`")


def _conditions_among(codes: Sequence[Code]) -> frozenset[str]:
    return frozenset(code.text for code in codes if code.root.type is t.BOOL)


class OfAction(Subject):
    """The mean of each formula that is asked about; without any, of each result that has one."""

    action: ActionRule

    def __init__(self, program: Program, request: ActionRequest) -> None:
        super().__init__(program, given_values(request.values))
        name = written(request.action)
        self.action = named(program.actions, name.text, "action", name.place)
        numbers = [name.reworded(key) for key, one in self.action.results.items() if one.type in _WITH_A_MEAN]
        if not request.of and not numbers:
            raise name.place.error("missing", f"`{self.action.name}` has no number to compare", "add `--of FORMULA`")
        self.request = replace(request, of=each_written(request.of) or numbers)
        self.asked, self._condition = questions_for(Task(Scene(program), self.action), self.request)
        _need_means(self.asked)

    def prepared(self, values: Sequence[Given]) -> Task:
        return task_for(self.program, replace(self.request, values=self.with_given(values)))

    def unread(self, prepared: Task) -> list[Problem]:
        prepared.lower(Watch.NOTHING, [*self.asked, *filter(None, [self._condition])], results=False)
        return prepared.scene.unread("this")

    def measure(self, values: Sequence[Given], method: Method) -> Measurement:
        odds = action_odds(self.prepared(values), self.asked, self._condition, method)
        return Measurement(
            means={text: one.mean or Fraction(0) for text, one in odds.items()},
            margins={text: odds.mean_margin(text) for text in odds},
            asked=tuple(odds),
            chances=_conditions_among(self.asked),
            conditions=odds.conditions,
            assumed=odds.assumed,
            fell_back=odds.fell_back,
        )


class OfFight(Subject):
    """The formulas that are asked about, each side's chance, a draw's, and the rounds.

    The side of `favoured` comes first; or else that of the first thing that is `varied`.
    """

    def __init__(
        self, program: Program, request: FightRequest, varied: Sequence[str] = (), favoured: str | None = None
    ) -> None:
        super().__init__(program, given_values(request.values))
        self.varied, self.favoured, self.asked = varied, favoured, each_written(request.of)
        self.request = replace(request, of=[one for one in self.asked if fold(one.text) not in FIGHT_FIGURES])

    def prepared(self, values: Sequence[Given]) -> LineUp:
        return line_up_for(self.program, replace(self.request, values=self.with_given(values)))

    def unread(self, prepared: LineUp) -> list[Problem]:
        lower_every_move(prepared)
        return unused_values(prepared)

    def _side_names(self, line_up: LineUp) -> list[str]:
        """They must hold for every setting, so a group goes by its name, and so does whoever is varied."""
        program, names = self.program, ["+".join(side) for side in line_up.sides]
        written_as = [[name_of(part, program) for part in parts_of_side(side)] for side in self.request.sides]
        is_recast = any(
            is_copies(one, program) or not ("." in one or program.constants.find(one)) for one in self.varied
        )
        for at, parts in enumerate(written_as):
            if is_recast or any(map(program.groups.find, parts)):
                names[at] = "+".join(dict.fromkeys(parts))
        return [f"{name} (side {at})" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]

    def measure(self, values: Sequence[Given], method: Method) -> Measurement:
        line_up = self.prepared(values)
        _need_means(line_up.questions)
        wins = tuple(f"{name} wins" for name in self._side_names(line_up))
        if line_up.then:  # all who are not on the first side want it stopped
            wins = (wins[0], *["stopped"] * (len(wins) - 1))
        interests = {name: wins[min(sides)] for name, sides in sides_by_name(line_up).items() if len(sides) == 1}
        if self.favoured is None:
            first = interests.get(fold([*self.varied, ""][0].partition(".")[0]), wins[0])
        else:
            first = wins[side_named(line_up, self.favoured)]
        odds = fight_odds(line_up, method)
        chances = {first: 0.0} | dict(zip(wins, odds.wins, strict=False)) | {"draw": odds.any_draw}
        margins = {name: margin(chance, odds.trials) if odds.trials else 0.0 for name, chance in chances.items()}
        built_in = dict(zip(FIGHT_FIGURES, (first, "draw", "rounds"), strict=True))
        asked = tuple(built_in.get(fold(one.text), one.text) for one in self.asked)
        return Measurement(
            means=dict.fromkeys(asked, 0.0) | odds.mean | chances | {"rounds": odds.rounds},
            asked=asked,
            margins={name: odds.mean_margin(name) for name in odds.mean} | margins | {"rounds": odds.rounds_margin},
            chances=_conditions_among(line_up.questions) | chances.keys(),
            conditions=odds.conditions,
            assumed=odds.assumed,
            fell_back=odds.fell_back,
            wins=wins,
            interests=interests,
        )


def subject_of(
    program: Program, request: ActionRequest | FightRequest, varied: Sequence[str] = (), favoured: str | None = None
) -> Subject:
    if isinstance(request, ActionRequest):
        return OfAction(program, request)
    return OfFight(program, request, varied, favoured)
