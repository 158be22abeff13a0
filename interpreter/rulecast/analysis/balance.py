"""The bounds under `balance`, and holding the rules to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rulecast.analysis.grid import Grid
from rulecast.analysis.subjects import FIGHT_FIGURES, ROUNDING_ERROR, Measurement, Setting, subject_of
from rulecast.base import limits
from rulecast.base.figures import Figure, figure
from rulecast.base.names import Suggestion, closest, fold
from rulecast.base.problems import Place, Problem, Problems, RulesError
from rulecast.engine.exact.budget import Progress
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest
from rulecast.engine.scene.given import Given
from rulecast.fight.requests import FightRequest, Side
from rulecast.language.check.literals import read_number
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import Entry, Map, Value
from rulecast.source.bounds import Bound, read_bound
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence

_FIRST_TRIALS, _MOST_TRIALS = 2_500, 160_000
_SURE = 1.5  # margins; a hook runs at every commit, so it must seldom be wrong by luck
_MOST_TOLD = 5


@dataclass(frozen=True)
class BoundReading:
    """One figure of a bound, under one setting."""

    row: Measurement
    key: Scalar
    bound: Bound
    measure: str

    @property
    def figure(self) -> Figure:
        return self.row.means[self.measure]

    @property
    def margin(self) -> float:
        return self.row.margins[self.measure]

    @property
    def is_chance(self) -> bool:
        return self.measure in self.row.chances

    @property
    def excess(self) -> Figure | None:
        """How far outside the bound it surely lies."""
        doubt = 2 * self.row.conditions.cut_off + _SURE * self.margin
        return self.bound.excess(self.figure, doubt + (ROUNDING_ERROR if self.row.wins else 0))

    @property
    def is_in_doubt(self) -> bool:
        """Whether its margin straddles the bound. No chance lies past 0% or 100%."""
        low, high = self.figure - _SURE * self.margin, self.figure + _SURE * self.margin
        low, high = (max(low, 0), min(high, 1)) if self.is_chance else (low, high)
        return bool(self.margin) and self.excess is None and (low < self.bound.low or high > self.bound.high)


def _scalars(node: Mapping, key: str) -> list[Scalar]:
    return [item for item in node.items(key) if isinstance(item, Scalar)]


def _sides(node: Mapping, key: str) -> list[Side]:
    return [
        side if isinstance(side, Scalar) else [one for one in side.items if isinstance(one, Scalar)]
        for side in node.items(key)
        if isinstance(side, Scalar | Sequence)
    ]


def request_of(name: Scalar, node: Mapping) -> ActionRequest | FightRequest:
    """What one item under `balance` asks."""
    if ("do" in node) == ("fight" in node):
        hint = "give either `do` with an action, or `fight` with its sides"
        raise name.place.error("structure", f"`{name.text}` must say what it measures", hint)
    keys, values = [key for key, _ in node.mapping("keep")], [Given(*pair) for pair in node.mapping("with")]
    if not keys:
        raise name.place.error("missing", f"`{name.text}` bounds nothing", "add `keep: {FORMULA: at most NUMBER}`")
    stray, its_kind = ("given", "an action") if "fight" in node else ("then", "a fight")
    if stray in node:
        raise node.key(stray).place.error("structure", f"`{stray}` is only for {its_kind}", f"remove `{stray}`")
    folder = Path(name.source.path).parent if name.source.path else None
    for action in _scalars(node, "do"):
        return ActionRequest(action, values, keys, next(iter(_scalars(node, "given")), None), folder=folder)
    formulas = [key for key in keys if fold(key.text) not in FIGHT_FIGURES]
    return FightRequest(_sides(node, "fight"), values, formulas, then=_sides(node, "then"), folder=folder)


class BalanceRule:
    """One item under `balance`."""

    def __init__(self, program: Program, name: Scalar, node: Mapping, method: Method) -> None:
        self.program, self.name, self.node = program, name, node
        self.method = replace(method, effort=method.effort * self._effort(), fallback_trials=_FIRST_TRIALS).seeded()
        vary, best_of = _scalars(node, "vary"), _scalars(node, "best_of")
        varied = ["", *(one.text.partition("=")[0].strip() for one in (*vary, *best_of))]  # the first side is ranked
        self.grid = Grid(subject_of(program, request_of(name, node), varied), vary, best_of)
        self.notes: tuple[Problem, ...] = ()
        self.faults: list[tuple[Setting, RulesError]] = []

    def _effort(self) -> float:
        for written in _scalars(self.node, "effort"):
            if not 0 < (effort := read_number(written.text) or 0) <= limits.BOUND_EFFORT:
                message = f"a bound's `effort` is a number up to the limit of {limits.BOUND_EFFORT}"
                raise written.place.error("limit", message, "give one above 0, and no higher")
            return float(effort)
        return 1

    def _read(self, row: Measurement) -> list[BoundReading]:
        found = []
        for key, written in self.node.mapping("keep"):
            is_built_in = bool(row.wins) and fold(key.text) in FIGHT_FIGURES
            measure = key.text if not is_built_in else row.wins[0] if fold(key.text) == "wins" else fold(key.text)
            found.append(BoundReading(row, key, read_bound(written, is_chance=measure in row.chances), measure))
        return found

    def _settled(self, row: Measurement) -> list[BoundReading]:
        """With more trials, for as long as a margin straddles its bound."""
        found, trials = self._read(row), self.method.trials or _FIRST_TRIALS
        while any(one.is_in_doubt for one in found) and trials < _MOST_TRIALS and not self.method.trials:
            trials *= 4
            (row,) = self.grid.rows_at([row.setting], replace(self.method, trials=trials))
            self.faults += self.grid.faults
            found = self._read(row) if row.means else []
        return found

    def readings(self) -> list[BoundReading]:
        try:
            rows = self.grid.rows(self.method)
        except RulesError as error:
            problems = map(_with_fight_figures, error.problems) if "fight" in self.node else error.problems
            raise RulesError(problems) from None
        self.notes, self.faults = self.grid.notes(rows), self.grid.faults
        if not any(row.means for row in rows):
            message = f"`{self.name.text}` checks nothing, as every setting is refused: {rows[0].reason}"
            raise self.name.place.error("unbalanced", message, "give what the action needs under `with`, or in `vary`")
        return [one for row in rows if row.means for one in self._settled(row)]

    def cause(self, setting: Setting) -> tuple[str, Place] | None:
        """The varied entry or character that was last written to; or else one in play that a later file changed."""
        scene = self.grid.subject.prepared(self.grid.given_for(setting)).scene
        written = {one.name: (one.key, one.written) for one in entries_held(scene)}
        characters = self.program.tree.mapping("characters").pairs
        written |= {str(who): characters[fold(who)] for who in scene.cast if fold(who) in characters}
        places = {name: max(_places(key, node), key=_lateness) for name, (key, node) in written.items()}
        varied = {name: place for name, place in places.items() if fold(name) in map(fold, setting.values())}
        own = {name: place for name, place in places.items() if place.source.is_house_rule}
        later = {name: place for name, place in own.items() if place.source not in self.name.source.extends}
        return max((varied or later).items(), key=lambda item: _lateness(item[1]), default=None)


def _with_fight_figures(problem: Problem) -> Problem:
    """A slip for `wins` is read as a formula, which knows only the fighters."""
    slip = problem.excerpt[problem.column - 1 :][: problem.width]
    meant = closest(slip, FIGHT_FIGURES) if problem.code == "unknown-name" else None
    return replace(problem, hint=Suggestion(meant)) if meant else problem


def entries_in(value: Value) -> Iterator[Entry]:
    if isinstance(value, Entry):
        yield value
    elif isinstance(value, Map | tuple):
        for item in value.values.values() if isinstance(value, Map) else value:
            yield from entries_in(item)


def entries_held(scene: Scene) -> Iterator[Entry]:
    return entries_in((*scene.inputs.values(), *(tuple(sheet.values.values()) for sheet in scene.cast.values())))


def _places(key: Scalar, node: Node) -> Iterator[Place]:
    yield key.place
    if isinstance(node, Mapping):
        for pair in node:
            yield from _places(*pair)
    else:
        yield node.place


def _lateness(place: Place) -> tuple[int, bool]:
    return len(place.source.extends), place.source.is_house_rule


def bounds_in(program: Program) -> list[tuple[Scalar, Mapping]]:
    return [(name, node) for name, node in program.tree.mapping("balance") if isinstance(node, Mapping)]


def _said(setting: Setting) -> str:
    return " ".join(map("=".join, setting.items()))


def _stated(reading: BoundReading) -> str:
    """With its conditions, and with enough digits to be seen to lie outside."""
    scale, row = 100 if reading.is_chance else 1, reading.row
    places = next((n for n in range(2, 12) if (reading.excess or 1) > 10**-n / scale), 12)
    number = float(reading.figure)
    shown = f"{number:.{places}%}" if reading.is_chance else in_words(round(number, places + 1)).removesuffix(".0")
    shown += f" ± {figure(reading.margin, reading.is_chance)}" if reading.margin else ""
    setting, conditions = _said(row.whole_setting), str(row.conditions)
    return f"`{reading.key.text}` is {shown}{setting and f' with {setting}'}{conditions and f' ({conditions})'}"


def _remarks(rule: BalanceRule, readings: list[BoundReading]) -> Iterator[Problem]:
    """On figures that are not in breach, but do not plainly hold either."""
    breached = {one.key for one in readings if one.excess is not None}
    for one in readings:
        conditions = one.row.conditions
        if one.is_in_doubt:
            message = f"`{rule.name.text}` wants {one.bound.text}, and sampling cannot tell: {_stated(one)}"
            hint = "widen the bound, or give it an `effort` so that it is solved exactly"
            yield one.key.place.problem("too-close", message, hint, "warning")
        elif one.key not in breached and str(replace(conditions, trials=None, cut_off=0, given=None)):
            hint = "the figure counts a refused attempt as doing nothing, and an undecided fight as a draw"
            yield one.key.place.problem("conditions", f"`{rule.name.text}` holds: {_stated(one)}", hint, "note")
    for setting, fault in rule.faults:
        first, message = fault.problems[0], f"`{rule.name.text}` cannot be worked out with {_said(setting)}"
        yield rule.name.place.problem(first.code, message, f"{first.file}:{first.line}: {first.message}\n{first.hint}")
    yield from (note for note in rule.notes if note.code == "unread")


def check_balance(program: Program, problems: Problems, progress: Progress | None) -> None:
    breaches: dict[Place, tuple[str, list[str]]] = {}
    for (name, node), method in Method(progress=progress).shared_among(bounds_in(program)):
        try:
            rule = BalanceRule(program, name, node, method)
            readings = rule.readings()
            outside = [one for one in readings if one.excess is not None]
            for reading in sorted(outside, key=lambda one: -(one.excess or 0)):
                culprit, place = rule.cause(reading.row.whole_setting) or ("", reading.key.place)
                wanted = f"`{name.text}` ({reading.key.place.file_and_line}) wants {reading.bound.text}"
                breaches.setdefault(place, (culprit, []))[1].append(f"{_stated(reading)}, but {wanted}")
            problems.add(*_remarks(rule, readings))
        except RulesError as error:
            problems.add(*error.problems)
    for place, (culprit, (worst, *others)) in breaches.items():
        lines = [f"also, {other}" for other in others[:_MOST_TOLD]]
        lines += [f"and {len(others) - _MOST_TOLD} more"] if len(others) > _MOST_TOLD else []
        lines.append("look for a slip of the pen; `rulecast compare --match` finds a fair number; or widen the bound")
        message = f"`{culprit}` is out of balance: {worst}" if culprit else worst
        problems.error(place, "unbalanced", message, "\n".join(lines))
