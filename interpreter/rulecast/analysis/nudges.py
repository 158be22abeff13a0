"""Which number matters most: each that the rules read, tried one lower and one higher."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean

from rulecast.analysis.axes import path_in_words
from rulecast.analysis.balance import entries_held
from rulecast.analysis.grid import measure_each
from rulecast.analysis.subjects import Measurement, subject_of
from rulecast.base import limits
from rulecast.base.names import fold
from rulecast.base.problems import Problem
from rulecast.engine.conditions import Conditions, common_conditions
from rulecast.engine.method import Method
from rulecast.engine.requests import ActionRequest
from rulecast.engine.scene.given import from_values
from rulecast.fight.requests import FightRequest
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import FormulaRule, Program, Row
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import CharacterId, Entry, Map, Value

Number = int | Fraction | FormulaRule


@dataclass(frozen=True)
class NudgeRequest:
    about: ActionRequest | FightRequest
    favoured: str | None = None


@dataclass(frozen=True)
class Nudge:
    """`lower` and `higher` have no means where the rules do not allow that value."""

    path: str
    label: str
    value: str
    lower: Measurement
    higher: Measurement


@dataclass(frozen=True)
class Nudges:
    """The greatest effect on the first measure comes first."""

    base: Measurement
    nudges: Sequence[Nudge]
    is_fight: bool
    notes: tuple[Problem, ...]

    @property
    def first(self) -> str:
        return next(iter(self.base.means))

    @property
    def conditions(self) -> Conditions:
        return common_conditions(row.conditions for one in self.nudges for row in (self.base, one.lower, one.higher))

    def matters(self, nudge: Nudge) -> bool:
        return any(row.means and row.differs_from(self.base, self.first) for row in (nudge.lower, nudge.higher))


def numbers_in(value: Value, path: str) -> Iterator[tuple[str, Number]]:
    """Each number, and each formula that gives one, by its path."""
    if (isinstance(value, int | Fraction) and not isinstance(value, bool)) or (
        isinstance(value, FormulaRule) and not value.is_template and t.is_numeric(value.returns)
    ):
        yield path, value
    elif isinstance(value, Map) and not isinstance(value, Entry):
        for key, item in value.values.items():
            yield from numbers_in(item, f"{path}.{as_source(key)}")


def _owner(scene: Scene, who: CharacterId) -> str:
    """Copies are nudged together, under the name that they share."""
    shared = who.rpartition("_")[0]
    return scene.roles.get(who) or (shared if who in scene.inputs.get(fold(shared), ()) else who)


def _watch_all(scene: Scene) -> None:
    """Only what is given is noted when it is read, so give everything as it is.

    Where somebody holds one of a catalog's entries, the others count only if a rule names them.
    """
    program = scene.program
    held = set(entries_held(scene))
    unheld = (catalog for catalog in program.catalogs.values() if not any(one.type is catalog for one in held))
    parts: list[Entry | Row] = [*held, *(entry for catalog in unheld for entry in catalog.members.values())]
    parts += [row for table in program.tables.values() for row in table.rows]
    scene.changed = {one: one for one in parts} | scene.changed
    scene.constants = {name: one.value for name, one in program.constants.items()} | scene.constants


def _values_read(scene: Scene) -> Iterator[tuple[Value, str]]:
    """Each with its path."""
    program, read = scene.program, {name for who, name in scene.read if who is None}
    yield from ((value, key) for key, value in scene.inputs.items() if key in read)
    yield from ((scene.constants[name], name) for name in program.constants if fold(name) in read)
    for who, sheet in scene.cast.items():
        for name, value in sheet.values.items():
            if (who, name) in scene.read and not sheet.is_spare and not program.fields_of(who)[name].notes.hidden:
                yield value, f"{_owner(scene, who)}.{name}"
    for entry in (entry for catalog in program.catalogs.values() for entry in catalog.members.values()):
        for name, value in scene.changed.get(entry, entry).values.items():
            if (path := f"{entry.type}.{entry.name}.{name}") in read:
                yield value, path
    for table in (table for table in program.tables.values() if f"{table.name}." in read):
        for row in table.rows:
            for heading, cell in zip(table.headings or [""], scene.changed[row].cells, strict=True):
                yield cell, ".".join(filter(None, [table.name, row.key.text, heading]))


def _moved(number: Number, by: int) -> str:
    return f"({number.text}) {by:+}" if isinstance(number, FormulaRule) else str(number + by)


def nudge(program: Program, request: NudgeRequest, method: Method) -> Nudges:
    subject = subject_of(program, request.about, (), request.favoured)
    prepared = subject.prepared([])
    _watch_all(prepared.scene)
    notes = subject.unread(prepared)
    numbers = dict(found for value, path in _values_read(prepared.scene) for found in numbers_in(value, path))
    if len(numbers) > (most := limits.COMBINATIONS // 2):
        message = f"the rules read {len(numbers):,} numbers here, which is past the limit of {most:,}"
        raise program.tree.place.error("limit", message, "try some of them with `--vary`")
    jobs = [from_values({path: _moved(number, by)}) for path, number in numbers.items() for by in (-1, 1)]
    base, *rows = measure_each(subject, [[], *jobs], method)
    if base.error:
        raise base.error
    nudges = [
        Nudge(path, path_in_words(path, program), as_source(number), lower, higher)
        for (path, number), lower, higher in zip(numbers.items(), rows[::2], rows[1::2], strict=True)
    ]

    def effect(one: Nudge) -> float:
        return fmean([abs(float(row.first - base.first)) for row in (one.lower, one.higher) if row.means] or [0])

    return Nudges(base, sorted(nudges, key=effect, reverse=True), subject.action is None, tuple(notes))
