"""How a change to the rules moves fights: those of the bounds, or else a few between characters whom it touches."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from rulecast.analysis.balance import entries_in, request_of
from rulecast.analysis.changes import Change
from rulecast.analysis.impact import Shift, alters_a_rule, changed_entry
from rulecast.analysis.subjects import OfFight
from rulecast.base.names import fold
from rulecast.base.problems import RulesError
from rulecast.engine.conditions import Conditions
from rulecast.engine.method import Method
from rulecast.fight.requests import FightRequest, parts_of_side
from rulecast.language.model.program import Program
from rulecast.source.nodes import Mapping, Scalar

_MOST_FIGHTS, _MOST_OPPONENTS = 3, 4
_SCOUTING_TRIALS = 200


class FightImpact(NamedTuple):
    sides: list[str]
    bound: str | None  # whose fight it is
    shifts: list[Shift]  # the figures that moved
    old_reason: str | None
    new_reason: str | None
    old_conditions: Conditions
    new_conditions: Conditions


def _impact(old: Program, new: Program, request: FightRequest, bound: str | None, method: Method) -> FightImpact:
    before = OfFight(old, request).attempt([], method)
    after = OfFight(new, request).attempt([], method.following(before.conditions.trials))
    shifts = [
        Shift(name, name in row.chances, before.means.get(name), after.means.get(name), margin=row.margins[name])
        for row in [after if after.means else before]
        for name in row.means
        if name not in before.means or name not in after.means or after.differs_from(before, name)
    ]
    sides = [",".join(part.text for part in parts_of_side(side)) for side in request.sides]
    return FightImpact(sides, bound, shifts, before.reason, after.reason, before.conditions, after.conditions)


def _touched(new: Program, changes: Sequence[Change]) -> list[str]:
    """Those who changed, then those who hold what did; and everyone, if a rule did."""
    things = {tuple(map(fold, thing)) for change in changes if (thing := changed_entry(change))}
    defaults = {name: field.default for name, field in new.sheet.fields.items()}

    def holds_one(name: str) -> bool:
        held = entries_in(tuple({**defaults, **new.characters[name].given.values}.values()))
        return any(("catalogs", fold(one.type.name), "entries", fold(one.name)) in things for one in held)

    changed = [name for name in new.characters if ("characters", fold(name)) in things]
    everyone = [*new.characters] if any(map(alters_a_rule, changes)) else []
    return list(dict.fromkeys([*changed, *filter(holds_one, new.characters), *everyone]))


def _duels(old: Program, new: Program, changes: Sequence[Change], method: Method) -> Iterator[FightRequest]:
    """Each against whichever of a few opponents makes the most even fight, of those in which the change shows."""
    known = [name for name in new.characters if old.characters.find(name)]
    if not new.characters and any(map(alters_a_rule, changes)):
        yield FightRequest(["first:", "second:"], folder=None)
    scouting, met = replace(method, trials=_SCOUTING_TRIALS, exact=False, progress=None), set[str]()

    def dullness(request: FightRequest) -> tuple[bool, float]:
        before, after = (OfFight(program, request).attempt([], scouting) for program in (old, new))
        return before.means == after.means, abs(float(after.first) - 0.5) if after.means else 1

    for name in _touched(new, changes):
        if name not in met:
            others = [other for other in known if other != name] or [name]
            others = others[:: -(-len(others) // _MOST_OPPONENTS)]
            duels = [FightRequest([[name], [other]], folder=None) for other in others]
            at = min(range(len(duels)), key=lambda at: dullness(duels[at])) if others[1:] else 0
            met |= {name, others[at]}
            yield duels[at]


def find_fight_impacts(
    old: Program, new: Program, changes: Sequence[Change], bounds: Sequence[tuple[Scalar, Mapping]], method: Method
) -> list[FightImpact]:
    if not changes or not new.fight:
        return []
    fights: list[tuple[FightRequest, str | None]] = []
    for name, node in bounds:
        with suppress(RulesError):  # the bound's own figures will say what is wrong with it
            request = request_of(name, node)
            if isinstance(request, FightRequest) and "vary" not in node and "best_of" not in node:
                fights.append((request, name.text))
    if not any("fight" in node for _, node in bounds):
        fights = [(request, None) for request in islice(_duels(old, new, changes, method), _MOST_FIGHTS)]
    return [_impact(old, new, request, bound, share) for (request, bound), share in method.shared_among(fights)]
