"""One action or fight, measured at every combination of some values."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import product

from rulecast.analysis.axes import Axis, read_axis
from rulecast.analysis.jobs import run_jobs
from rulecast.analysis.subjects import Measurement, Setting, Subject
from rulecast.base import limits
from rulecast.base.names import fold
from rulecast.base.problems import Problem, Refused, RulesError
from rulecast.engine.method import Method
from rulecast.engine.scene.given import Given
from rulecast.source.nodes import Scalar

# Every setting would have these, or the grid would take for ever.
_SLIPS = ("unknown-name", "duplicate", "type", "formula-syntax", "file", "read-only", "too-large")


def _settings(axes: Sequence[Axis]) -> Iterator[Setting]:
    names = [axis.name for axis in axes]
    return (dict(zip(names, values, strict=True)) for values in product(*(axis.values for axis in axes)))


def measure_each(subject: Subject, jobs: Sequence[Sequence[Given]], method: Method) -> list[Measurement]:
    found: list[Measurement] = []
    method, progress = method.seeded(), method.progress
    while len(found) < len(jobs):
        start = len(found)
        rest = (lambda done, _, start=start: progress(start + done, len(jobs))) if progress else None
        with closing(run_jobs(subject.attempt, jobs[start:], replace(method, progress=rest))) as answers:
            for one in answers:
                if one.error and one.error.problems[0].code in _SLIPS:
                    raise one.error
                found.append(one)
                if one.conditions.trials and not method.trials:
                    method = method.following(one.conditions.trials)
                    break
    return found


class Grid:
    """A row for each setting of `axes`, which keeps its best among the settings of `within`."""

    def __init__(self, subject: Subject, vary: Sequence[Scalar], best_of: Sequence[Scalar] = ()) -> None:
        self.subject = subject
        self.axes, self.within = (
            [read_axis(one, subject.program, subject.action) for one in texts] for texts in (vary, best_of)
        )
        self.size, seen = 1, set()
        for axis in (*self.axes, *self.within):
            if fold(axis.name) in seen:
                raise axis.key.place.error("duplicate", f"`{axis.name}` is varied twice", "remove one")
            seen.add(fold(axis.name))
            self.size *= len(axis.values)
            if self.size > limits.COMBINATIONS:
                message = f"with this, the grid is past the limit of {limits.COMBINATIONS:,} combinations"
                raise axis.key.place.error("limit", message, "vary fewer values")
        self.faults: list[tuple[Setting, RulesError]] = []  # of the latest rows, other than refusals

    def given_for(self, setting: Setting) -> list[Given]:
        axes = (axis for axis in (*self.axes, *self.within) if axis.name in setting)
        return [Given(axis.key, axis.values[setting[axis.name]]) for axis in axes]

    def rows(self, method: Method) -> list[Measurement]:
        rows = self.rows_at([*_settings(self.axes)], method)
        if len(self.faults) == self.size:
            raise self.faults[0][1]
        return rows

    def rows_at(self, settings: Sequence[Setting], method: Method, more: Sequence[Given] = ()) -> list[Measurement]:
        inner = list(_settings(self.within))
        jobs = [[*more, *self.given_for(setting | one)] for setting in settings for one in inner]
        answers, rows, self.faults = iter(measure_each(self.subject, jobs, method)), [], []
        for setting in settings:
            tried = []
            for one, found in zip(inner, answers, strict=False):
                if found.error and not isinstance(found.error, Refused):
                    self.faults.append((setting | one, found.error))
                tried.append(replace(found, setting=setting, best=one if one and found.means else None))
            rows.append(self._best([one for one in tried if one.means]) or tried[0])
        return rows

    def aims(self, row: Measurement) -> dict[str, str]:
        """For each axis within a row, the measure that it raises."""
        return {axis.name: row.aim_of(axis.name) for axis in self.within}

    def _best(self, tried: list[Measurement]) -> Measurement | None:
        """Where several choose, the side that is ranked goes first, and the others answer it."""
        if not tried:
            return None
        aims, order = self.aims(tried[0]), list(tried[0].means)
        for measure in sorted(set(aims.values()), key=order.index, reverse=True):
            earlier = [name for name, aim in aims.items() if order.index(aim) < order.index(measure)]
            answers: dict[tuple[str, ...], Measurement] = {}
            for one in tried:
                key = tuple((one.best or {})[name] for name in earlier)
                if key not in answers or one.means[measure] > answers[key].means[measure]:
                    answers[key] = one
            tried = list(answers.values())
        return tried[0]

    def notes(self, rows: Sequence[Measurement]) -> tuple[Problem, ...]:
        """Those that hold at every setting, such as that a value is never read."""
        common: dict[str, Problem] | None = None
        for row, inner in product((row for row in rows if row.means), _settings(self.within)):
            with suppress(RulesError):
                notes = self.subject.unread(self.subject.prepared(self.given_for(row.setting | inner)))
                common = {one.message: one for one in notes if common is None or one.message in common}
                if not common:
                    break
        return tuple((common or {}).values())
