"""The bounds under `balance`: holding the rules to them, and how their figures move."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rulecast.analysis.compare import Grid, given_for
from rulecast.analysis.measures import Measurement, Method, OfAction, OfFights, Setting, Subject
from rulecast.base import limits
from rulecast.base.names import fold, suggest
from rulecast.base.problems import Place, Problems, RulesError
from rulecast.engine.exact.budget import Progress, TooLarge, part_of
from rulecast.engine.scene.given import Given
from rulecast.language.check.literals import read_number
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Program
from rulecast.language.model.values import Entry, Map, Value
from rulecast.source.bounds import Bound, Figure, read_bound
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence

_FIGHT_FIGURES = {"wins": True, "draw": True, "rounds": False}  # and whether each is a chance
_ROUNDING_ERROR = 1e-9  # of a fight, whose chances are floats
_MOST_TOLD = 5


class Reading(NamedTuple):
    """One figure of a bound, under one setting."""

    row: Measurement
    key: Scalar
    bound: Bound
    is_chance: bool
    figure: Figure
    excess: Figure | None


def _scalars(node: Mapping, key: str) -> list[Scalar]:
    return [item for item in node.items(key) if isinstance(item, Scalar)]


class _Rule:
    """One item under `balance`."""

    def __init__(self, program: Program, name: Scalar, node: Mapping, method: Method) -> None:
        self.program, self.name, self.node = program, name, node
        kept = node.mapping("keep")
        if ("do" in node) == ("fight" in node):
            hint = "give either `do` with an action, or `fight` with its sides"
            raise name.place.error("structure", f"`{name.text}` must say what it measures", hint)
        if not kept.pairs:
            raise name.place.error("missing", f"`{name.text}` bounds nothing", "add `keep: {FORMULA: at most NUMBER}`")
        folder = Path(name.source.path).parent if name.source.path else None
        subject = self._subject(method._replace(folder=folder, effort=method.effort * self._effort()))
        self.is_chance = (
            subject.measures if subject.action else {key.text: _FIGHT_FIGURES[fold(key.text)] for key, _ in kept}
        )
        self.bounds = {key: read_bound(written, is_chance=self.is_chance[key.text]) for key, written in kept}
        self.grid = Grid(subject, _scalars(node, "vary"), _scalars(node, "best_of"))

    def _effort(self) -> float:
        for written in _scalars(self.node, "effort"):
            if not 0 < (effort := read_number(written.text) or 0) <= limits.BOUND_EFFORT:
                message = f"a bound's `effort` is a number up to the limit of {limits.BOUND_EFFORT}"
                raise written.place.error("limit", message, "give one above 0, and no higher")
            return float(effort)
        return 1

    def _subject(self, method: Method) -> Subject:
        node, keys = self.node, [key for key, _ in self.node.mapping("keep")]
        given, only = [Given(*pair) for pair in node.mapping("with")], next(iter(_scalars(node, "given")), None)
        for action in _scalars(node, "do"):
            return OfAction(self.program, action, given, keys, only, method)
        if stray := next((key for key in keys if fold(key.text) not in _FIGHT_FIGURES), only):
            hint = "remove `given`" if stray is only else suggest(stray.text, _FIGHT_FIGURES)
            raise stray.place.error("unknown-name", "a fight has only the figures `wins`, `draw` and `rounds`", hint)
        sides = [
            side if isinstance(side, Scalar) else [one for one in side.items if isinstance(one, Scalar)]
            for side in node.items("fight")
            if isinstance(side, Scalar | Sequence)
        ]
        return OfFights(self.program, sides, given, method, node.key("fight").place)

    def readings(self) -> list[Reading]:
        try:
            found = self.grid.run()
        except TooLarge as error:
            mend = f"ask about less, or give the bound an `effort` of up to {limits.BOUND_EFFORT}"
            hint = f"{error.problems[0].message}\n{mend}"
            raise self.name.place.error(
                "too-large", f"`{self.name.text}` cannot be checked: its odds are too large", hint
            ) from None
        self.notes, is_fight, readings = found.notes, found.is_fight, []
        for row in (row for row in found.rows if row.means):
            for key, bound in self.bounds.items():
                figure = row.means[
                    key.text if not is_fight else found.first if fold(key.text) == "wins" else fold(key.text)
                ]
                excess = bound.excess(figure, 2 * row.cut_off + (_ROUNDING_ERROR if is_fight else 0))
                readings.append(Reading(row, key, bound, self.is_chance[key.text], figure, excess))
        if not readings:
            message = f"`{self.name.text}` checks nothing, as every setting is refused: {found.rows[0].reason}"
            raise self.name.place.error("unbalanced", message, "give what the action needs under `with`, or in `vary`")
        return readings

    def cause(self, setting: Setting) -> tuple[str, Place] | None:
        """The varied entry or character that was last written to; or else one in play that a later file changed."""
        values = given_for([*self.grid.axes, *self.grid.within], setting)
        scene = self.grid.subject.scene(values)
        held = (*scene.inputs.values(), *(value for sheet in scene.cast.values() for value in sheet.values.values()))
        written = {one.name: self.program.written_entry(one) for one in _entries_in(held)}
        characters = self.program.tree.mapping("characters").pairs
        written |= {str(who): characters[fold(who)] for who in scene.cast if fold(who) in characters}
        places = {name: max(_places(key, node), key=_lateness) for name, (key, node) in written.items()}
        varied = {name: place for name, place in places.items() if fold(name) in map(fold, setting.values())}
        earlier = self.name.source.extends
        later = {
            name: place for name, place in places.items() if place.source.is_house_rule and place.source not in earlier
        }
        return max((varied or later).items(), key=lambda item: _lateness(item[1]), default=None)


def _entries_in(value: Value) -> Iterator[Entry]:
    if isinstance(value, Entry):
        yield value
    elif isinstance(value, Map | tuple):
        for item in value.values.values() if isinstance(value, Map) else value:
            yield from _entries_in(item)


def _places(key: Scalar, node: Node) -> Iterator[Place]:
    yield key.place
    if isinstance(node, Mapping):
        for pair in node:
            yield from _places(*pair)
    else:
        yield node.place


def _lateness(place: Place) -> tuple[int, bool]:
    return len(place.source.extends), place.source.is_house_rule


def _written(program: Program) -> list[tuple[Scalar, Mapping]]:
    return [(name, node) for name, node in program.tree.mapping("balance") if isinstance(node, Mapping)]


def _said(setting: Setting) -> str:
    return " ".join(map("=".join, setting.items()))


def _breach(rule: _Rule, reading: Reading) -> str:
    def shown(places: int) -> str:
        return (
            f"{float(reading.figure):.{places}%}"
            if reading.is_chance
            else in_words(round(float(reading.figure), places))
        )

    # With enough digits to be seen to lie outside.
    places = next((n for n in range(2, 12) if (reading.excess or 1) > 10**-n / (100 if reading.is_chance else 1)), 12)
    setting, place = _said(reading.row.setting | (reading.row.best or {})), reading.key.place
    figure = shown(places if reading.is_chance else places + 1).removesuffix(".0")
    return (
        f"`{reading.key.text}` is {figure}{f' with {setting}' if setting else ''}, "
        f"but `{rule.name.text}` ({place.source.name}:{place.line}) wants {reading.bound.text}"
    )


def check_balance(program: Program, problems: Problems, progress: Progress | None) -> None:
    breaches: dict[Place, tuple[str, list[str]]] = {}
    for at, (name, node) in enumerate(rules := _written(program)):
        try:
            rule = _Rule(program, name, node, Method(progress=part_of(progress, at, len(rules))))
            outside = [one for one in rule.readings() if one.excess is not None]
            for reading in sorted(outside, key=lambda one: -(one.excess or 0)):
                culprit, place = rule.cause(reading.row.setting | (reading.row.best or {})) or ("", reading.key.place)
                breaches.setdefault(place, (culprit, []))[1].append(_breach(rule, reading))
        except RulesError as error:
            problems.add(*error.problems)
            continue
        problems.add(*(note for note in rule.notes if note.code == "unread"))
        for setting, fault in rule.grid.faults:
            first = fault.problems[0]
            hint = f"{first.file}:{first.line}: {first.message}\n{first.hint}"
            problems.error(name.place, first.code, f"`{name.text}` cannot be worked out with {_said(setting)}", hint)
    for place, (culprit, (worst, *others)) in breaches.items():
        lines = [f"also, {other}" for other in others[:_MOST_TOLD]]
        lines += [f"and {len(others) - _MOST_TOLD} more"] if len(others) > _MOST_TOLD else []
        lines.append("look for a slip of the pen; `rulecast compare --match` finds a fair number; or widen the bound")
        problems.error(
            place, "unbalanced", f"`{culprit}` is out of balance: {worst}" if culprit else worst, "\n".join(lines)
        )


class Movement(NamedTuple):
    """A figure of a bound, before and after. None where a version has none."""

    setting: Setting
    measure: str
    is_chance: bool
    old: Figure | None
    new: Figure | None
    keep: str
    holds: bool


class BoundMovement(NamedTuple):
    bound: str
    figures: list[Movement]  # those that moved
    old_reason: str | None
    new_reason: str | None


def _figures(program: Program, name: Scalar, node: Mapping, method: Method) -> tuple[dict[object, Reading], str | None]:
    try:
        found = _Rule(program, name, node, method).readings()
    except RulesError as error:
        return {}, error.problems[0].message
    return {(one.key, *map(fold, one.row.setting.values())): one for one in found}, None


def find_movements(old: Program, new: Program, progress: Progress | None, effort: float) -> list[BoundMovement]:
    """Both versions are asked the same: the new one's bounds, and any that only the old one has."""
    rules, found = {fold(name.text): (name, node) for name, node in (*_written(old), *_written(new))}, []
    for at, (name, node) in enumerate(rules.values()):
        (before, old_reason), (after, new_reason) = (
            _figures(
                program, name, node, Method(progress=part_of(progress, 2 * at + side, 2 * len(rules)), effort=effort)
            )
            for side, program in enumerate((old, new))
        )
        figures = []
        for key, one in (before | after).items():
            was, now = (side[key].figure if key in side else None for side in (before, after))
            if was is None or now is None or abs(float(was - now)) > _ROUNDING_ERROR:
                holds = now is None or one.excess is None
                figures.append(Movement(one.row.setting, one.key.text, one.is_chance, was, now, one.bound.text, holds))
        found.append(BoundMovement(name.text, figures, old_reason, new_reason))
    return found
