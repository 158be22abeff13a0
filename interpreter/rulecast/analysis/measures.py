"""The figures of an action, or of a fight, under one setting."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rulecast.analysis import setup
from rulecast.base.names import fold
from rulecast.base.problems import Place, Problem, Problems
from rulecast.engine.exact.budget import Progress
from rulecast.engine.exact.odds import Assumption
from rulecast.engine.runtime.sources import new_seed
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.stored import StoredSheets, builder_for
from rulecast.engine.task import Task
from rulecast.fight.line_up import LineUp
from rulecast.fight.sampled import simulate_fight
from rulecast.language.model import types as t
from rulecast.language.model.program import Action, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.source.nodes import Scalar

Setting = dict[str, str]


class Method(NamedTuple):
    """Exact, unless `trials` is given. Files are read from `folder`, if there is one."""

    trials: int | None = None
    seed: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None
    folder: Path | None = setup.HERE
    effort: float = 1
    kept: StoredSheets | None = None  # the characters of a state file


class Measurement(NamedTuple):
    """`reason` says why there are no means. `refused` is the chance of a refusal, which the means leave out."""

    setting: Setting
    means: dict[str, Fraction | float]
    margins: dict[str, float]
    reason: str | None = None
    refused: float = 0.0
    cut_off: float = 0.0
    best: Setting | None = None  # of what was varied within this row


class Subject(ABC):
    """What is measured. It gathers what holds for all its settings."""

    action: Action | None = None

    def __init__(self, program: Program, given: list[Given], method: Method) -> None:
        self.program = program
        self.given = given
        self.method = method._replace(seed=new_seed()) if method.seed is None and method.trials else method
        self.measures: dict[str, bool] = {}  # and whether each is a chance
        self.assumed: dict[Assumption, None] = {}
        self.notes: dict[str, Problem] | None = None

    def _keep_notes(self, notes: list[Problem]) -> None:
        found = {one.message: one for one in notes}
        self.notes = found if self.notes is None else {key: one for key, one in self.notes.items() if key in found}

    def with_given(self, values: list[Given]) -> list[Given]:
        replaced = {fold(one.key.text) for one in values}
        return [one for one in self.given if fold(one.key.text) not in replaced] + values

    @abstractmethod
    def scene(self, values: list[Given]) -> Scene: ...

    @abstractmethod
    def measure(self, values: list[Given], progress: Progress | None) -> Measurement: ...


class OfAction(Subject):
    """The mean of each formula in `of`; without any, of each result that has one."""

    action: Action

    def __init__(
        self,
        program: Program,
        name: Scalar,
        given: list[Given],
        of: Sequence[Scalar],
        only: Scalar | None,
        method: Method,
    ) -> None:
        super().__init__(program, given, method)
        self.place, self.action = name.place, setup.named(program.actions, name.text, "action", name.place)
        numbers = [key for key, field in self.action.results.items() if field.type in (t.INT, t.NUMBER, t.BOOL)]
        if not of and not numbers:
            raise name.place.error("missing", f"`{self.action.name}` has no number to compare", "add `--of FORMULA`")
        task, problems = Task(Scene(program), self.action), Problems()
        texts = {one.text: one for one in of or map(name.reworded, numbers)}
        self._asked = [task.question(text, problems) for text in texts.values()]
        self._only: Code | None = task.question(only, problems, t.BOOL) if only else None
        problems.raise_errors()
        for code in self._asked:
            self.measures[code.text] = code.root.type is t.BOOL
            if code.root.type not in (t.INT, t.NUMBER, t.BOOL):
                message = f"`{code.text}` is {t.described(code.root.type)}, which has no mean"
                raise code.scalar.place.error("type", message, f"ask for a chance: `{code.text} == ...`")

    def scene(self, values: list[Given]) -> Scene:
        return builder_for(self.program, self.method.folder, self.method.kept).for_action(
            self.action, self.with_given(values), self.place
        )

    def measure(self, values: list[Given], progress: Progress | None) -> Measurement:
        task, (trials, seed, *_), effort = Task(self.scene(values), self.action), self.method, self.method.effort
        odds = task.odds(self._asked, self._only, trials=trials, seed=seed, effort=effort, progress=progress)
        self._keep_notes(task.scene.unread("this"))
        self.assumed |= dict.fromkeys(odds.assumed)
        means: dict[str, Fraction | float] = {text: one.mean or Fraction(0) for text, one in odds.items()}
        margins = {text: odds.mean_margin(text) for text in odds}
        return Measurement({}, means, margins, None, float(odds.refused), odds.cut_off)


class OfFights(Subject):
    """Each side's chance. That of the side which `favoured` is on comes first."""

    def __init__(
        self,
        program: Program,
        sides: Sequence[setup.Side],
        given: list[Given],
        method: Method,
        place: Place | None = None,
    ) -> None:
        super().__init__(program, given, method)
        self.sides, self.place = sides, place
        self.favoured = ""

    def scene(self, values: list[Given]) -> Scene:
        return self._line_up(values).scene

    def _line_up(self, values: list[Given]) -> LineUp:
        folder, kept = self.method.folder, self.method.kept
        return setup.line_up_for(self.program, self.sides, self.with_given(values), folder, self.place, kept)

    def measure(self, values: list[Given], progress: Progress | None) -> Measurement:
        method = self.method
        line_up = self._line_up(values)
        if method.trials:
            odds = simulate_fight(line_up, method.trials, method.seed or 0, method.executor, progress)
        else:
            from rulecast.fight.solving.solved import solve_fight  # it imports NumPy

            odds = solve_fight(line_up, method.effort, progress)
        if self.notes != {}:
            self._keep_notes(line_up.unread())
        self.assumed |= dict.fromkeys(odds.assumed)
        copies = re.compile(rf"{re.escape(fold(self.favoured))}(_\d+)?")
        order = sorted(
            range(len(odds.sides)), key=lambda at: not any(copies.fullmatch(fold(who)) for who in odds.sides[at])
        )
        names = {at: f"{'+'.join(odds.sides[at])} wins" for at in order}
        self.measures |= dict.fromkeys([*names.values(), "draw"], True) | {"rounds": False}
        means: dict[str, Fraction | float] = {name: odds.wins[at] for at, name in names.items()}
        margins = {name: odds.margins[at] for at, name in names.items()} | {"rounds": odds.rounds_margin}
        return Measurement({}, means | {"draw": odds.draw, "rounds": odds.rounds}, margins, cut_off=odds.cut_off)
