"""One action or fight, run over a grid of settings; and the setting that comes nearest to a target."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from rulecast.analysis.axes import Axis, read_axis
from rulecast.analysis.measures import Measurement, Method, OfAction, OfFights, Setting, Subject
from rulecast.analysis.setup import Side
from rulecast.base import limits
from rulecast.base.names import fold
from rulecast.base.problems import Problem, Refused, RulesError, argument_place
from rulecast.engine.exact.odds import Assumption
from rulecast.engine.scene.given import Given, from_arguments, scalar
from rulecast.language.model.program import Program
from rulecast.source.bounds import Figure, read_figure
from rulecast.source.nodes import Scalar
from rulecast.source.write import to_yaml

_SLIPS = ("unknown-name", "duplicate", "type", "formula-syntax", "file", "read-only", "too-large")
_NEAR = 0.1  # of the target
_SAME = 1e-9


class Match(NamedTuple):
    target: Figure
    of: str  # the values that give the target, if it is not just a number
    nearest: list[Measurement]  # several, if they tie
    is_near: bool
    other_side: Measurement | None  # the nearest of those that lie beyond the target
    house_rule: str | None  # YAML that makes the first of the nearest last


class Comparison(NamedTuple):
    axes: list[Axis]
    within: list[Axis]  # each row has its best of these
    measures: dict[str, bool]  # and whether each is a chance
    rows: list[Measurement]  # in the grid's order
    assumed: tuple[Assumption, ...]
    trials: int | None
    seed: int | None
    notes: tuple[Problem, ...]
    is_fight: bool
    match: Match | None = None

    @property
    def first(self) -> str:
        return next(iter(self.measures), "")

    def ranked(self) -> list[Measurement]:
        def rank(row: Measurement) -> tuple[bool, Figure]:
            mean = row.means.get(self.first, 0)
            return not row.means, abs(float(mean - self.match.target)) if self.match else -mean

        return sorted(self.rows, key=rank)

    def as_asked(self) -> "Comparison":
        """Without the `none` that comes with going through all the values of a field."""
        axes = [
            axis._replace(values={text: one for text, one in axis.values.items() if text != "none"} or axis.values)
            if not axis.is_listed
            else axis
            for axis in self.axes
        ]
        rows = [row for row in self.rows if all(row.setting[axis.name] in axis.values for axis in axes)]
        return self._replace(axes=axes, rows=rows)


def given_for(axes: Sequence[Axis], setting: Setting) -> list[Given]:
    return [Given(axis.key, axis.values[setting[axis.name]]) for axis in axes]


def _settings(axes: Sequence[Axis]) -> Iterator[Setting]:
    return (
        dict(zip((axis.name for axis in axes), values, strict=True))
        for values in product(*(one.values for one in axes))
    )


class Grid:
    def __init__(self, subject: Subject, vary: Sequence[Scalar], best_of: Sequence[Scalar] = ()) -> None:
        self.subject = subject
        self.axes, self.within = (
            [read_axis(one, subject.program, subject.action) for one in texts] for texts in (vary, best_of)
        )
        self.size, self._done = 1, 0
        seen = set()
        for axis in (*self.axes, *self.within):
            if fold(axis.name) in seen:
                raise axis.key.place.error("duplicate", f"`{axis.name}` is varied twice", "remove one")
            seen.add(fold(axis.name))
            self.size *= len(axis.values)
            if self.size > limits.COMBINATIONS:
                message = f"with this, the grid is past the limit of {limits.COMBINATIONS:,} combinations"
                raise axis.key.place.error("limit", message, "vary fewer values")
        self.faults: list[tuple[Setting, RulesError]] = []  # other than refusals

    def _progress(self, done: float, total: float) -> None:
        if self.subject.method.progress:
            self.subject.method.progress(min(self._done + done / total, self.size), self.size)

    def row(self, setting: Setting, values: list[Given]) -> Measurement:
        tried = []
        for inner in _settings(self.within):
            self._progress(0, 1)
            try:
                found = self.subject.measure(values + given_for(self.within, inner), self._progress)
            except RulesError as error:
                if error.problems[0].code in _SLIPS:
                    raise  # every setting would have it, or the grid would take for ever
                self.faults += [] if isinstance(error, Refused) else [(setting | inner, error)]
                found = Measurement({}, {}, {}, error.problems[0].message)
            self._done += 1
            tried.append(found._replace(setting=setting, best=inner if inner and found.means else None))
        return max(tried, key=lambda one: (bool(one.means), next(iter(one.means.values()), 0)))

    def run(self) -> Comparison:
        rows = [self.row(setting, given_for(self.axes, setting)) for setting in _settings(self.axes)]
        if len(self.faults) == self.size:
            raise self.faults[0][1]
        subject, notes = self.subject, tuple((self.subject.notes or {}).values())
        trials, seed = subject.method[:2]
        assumed, is_fight = tuple(subject.assumed), subject.action is None
        return Comparison(self.axes, self.within, subject.measures, rows, assumed, trials, seed, notes, is_fight)

    def target(self, texts: Sequence[str]) -> Figure:
        """A number, or the first figure with these values given and nothing varied."""
        if len(texts) == 1 and (number := read_figure(texts[0])) is not None:
            return number
        if stray := next((text for text in texts if "=" not in text), None):
            hint = "give a number, such as `1.2` or `50%`, or NAME=VALUE for the thing to match"
            raise argument_place(stray).error("bad-value", f"`{stray}` is nothing to match", hint)
        found, self._done = self.row({}, from_arguments(texts)), 0
        faults, self.faults, self.subject.notes = self.faults, [], None
        if faults and not found.means:
            raise faults[0][1]
        if not found.means:
            message = f"this is refused, so there is nothing to match: {found.reason}"
            raise argument_place(" ".join(texts)).error("bad-value", message, "match something that the rules allow")
        return next(iter(found.means.values()))

    def match(self, found: Comparison, target: Figure, of: str) -> Match:
        first = found.first
        rows = sorted(
            (row for row in found.as_asked().rows if row.means), key=lambda row: abs(float(row.means[first] - target))
        )
        if not rows:
            return Match(target, of, [], False, None, None)
        gaps = [float(row.means[first] - target) for row in rows]
        doubt = _SAME + (rows[0].margins.get(first, 0) if found.trials else 0)
        nearest = [row for row, gap in zip(rows, gaps, strict=True) if abs(gap) - abs(gaps[0]) <= doubt]
        beyond = next((row for row, gap in zip(rows, gaps, strict=True) if gap * gaps[0] < 0), None)
        is_near = beyond is not None or abs(gaps[0]) <= _NEAR * abs(float(target)) + doubt
        return Match(target, of, nearest, is_near, beyond, self._house_rule(rows[0]) if is_near else None)

    def _house_rule(self, row: Measurement) -> str | None:
        values = given_for(self.axes, row.setting)
        homes = self.subject.scene(values + given_for(self.within, row.best or {})).homes
        rule: dict[str, Any] = {}
        for (*keys, last), value in (homes[one.key] for one in values if one.key in homes):
            holder = rule
            for key in keys:
                holder = holder.setdefault(str(key), {})
            holder[str(last)] = value
        return to_yaml(rule) if rule else None


class Question(NamedTuple):
    """What `compare` is asked, as it is typed."""

    vary: Sequence[str]
    of: Sequence[str] = ()
    given: str | None = None
    best_of: Sequence[str] = ()
    match: Sequence[str] = ()


def compare(
    program: Program, what: str | Sequence[Side], values: list[Given], asked: Question, method: Method
) -> Comparison:
    """`what` is an action, or the sides of a fight, ranked by the side that the first thing varied is about."""
    subject: Subject
    if isinstance(what, str):
        only = None if asked.given is None else scalar(asked.given)
        subject = OfAction(program, scalar(what), values, list(map(scalar, asked.of)), only, method)
    else:
        subject = OfFights(program, what, values, method)
        subject.favoured = [*asked.vary, *asked.best_of, ""][0].partition(".")[0]
    grid = Grid(subject, list(map(scalar, asked.vary)), list(map(scalar, asked.best_of)))
    if not asked.match:
        return grid.run()
    target, found = grid.target(asked.match), grid.run()
    return found._replace(match=grid.match(found, target, " ".join(one for one in asked.match if "=" in one)))
