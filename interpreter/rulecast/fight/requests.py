"""What is asked about a fight, and the line-up that it makes. Every fight is assembled here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from rulecast.base import limits
from rulecast.base.names import Suggestion, closest, fold, several, shortened, suggest
from rulecast.base.problems import Place, Problems, argument_place
from rulecast.engine.requests import StoredCharacters, Text, Values, each_written, given_values, scene_builder, written
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.sides import Casting, SideMember, characters_of, mention
from rulecast.fight.line_up import LineUp, fight_rules
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.scope import Scope
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field, Program
from rulecast.language.model.typed import Code
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Scalar

Side = Text | Sequence[Text]  # names joined by commas, or a list of them
COPIES = "copies"


class StoredFight(StoredCharacters, Protocol):
    def line_up(self, program: Program, given: list[Given]) -> LineUp: ...


@dataclass(frozen=True)
class FightRequest:
    """Sides, and the formulas `of` the fighters to chart as the fight ends.

    `rounds` takes the place of the rules' limit. `best` names a fighter of each side that plays as well as it can.
    `then` has what the first side goes on to: other sides, and actions. With a `state` and no sides, the fight that
    is under way there goes on.
    """

    sides: Sequence[Side] = ()
    values: Values = ()
    of: Sequence[Text] = ()
    rounds: int | None = None
    best: Sequence[str] = ()
    then: Sequence[Side] = ()
    state: StoredFight | None = None
    folder: Path | None = Path()


def parts_of_side(side: Side) -> list[Scalar]:
    return split_at_commas(written(side)) if isinstance(side, str | Scalar) else [*map(written, side)]


def _place_of(sides: Sequence[Sequence[Scalar]]) -> Place:
    in_a_file = next((part.place for side in sides for part in side if part.source.path), None)
    return in_a_file or argument_place(" ".join(",".join(part.text for part in side) for side in sides))


def is_copies(name: str, program: Program) -> bool:
    """Whether a given value of this name says how many there are of a fighter."""
    owner, _, field = name.rpartition(".")
    return bool(owner) and "." not in owner and fold(field) == COPIES and not program.sheet.fields.find(COPIES)


def _count(given: Given) -> int:
    text = given.value.text.strip() if isinstance(given.value, Scalar) else ""
    if given.sign or not re.fullmatch(r"[0-9]{1,9}", text):
        hint = f"give a whole number, as in `{given.name}=3`"
        raise given.value.place.error("bad-value", f"`{given.name}` is how many there are", hint)
    return int(text)


def _cast(
    program: Program, sides: Sequence[Sequence[Scalar]], given: list[Given]
) -> tuple[list[list[SideMember]], list[Given]]:
    """Each side's members; and the given values but for those that say who a fighter is, or how many.

    A side is a group too: `side1`, and so on.
    """
    copies = {fold(one.name.rpartition(".")[0]): one for one in given if is_copies(one.name, program)}
    stand_ins = {
        fold(one.name): one.value
        for one in given
        if isinstance(one.value, Scalar) and "." not in one.name and not program.constants.find(one.name)
    }
    casting = Casting(program, stand_ins, {name: _count(one) for name, one in copies.items()})
    members = [casting.members(side) for side in sides]
    if stray := next((one for name, one in copies.items() if name not in casting.met), None):
        name = stray.name.rpartition(".")[0]
        raise stray.key.place.error("unknown-name", f"there is no fighter `{name}`", suggest(name, casting.met))
    rest = [one for one in given if not is_copies(one.name, program) and fold(one.name) not in casting.met]
    rest += [one for one in given if fold(one.name) in casting.met and fold(one.name) not in stand_ins]
    for number, side in enumerate(members, 1):
        name, own_names = f"side{number}", (program.characters, program.groups, program.catalogs, program.tables)
        if name not in casting.met and not any(names.find(name) for names in (*own_names, program.constants)):
            side[:] = [SideMember(member.node, (name, *member.groups)) for member in side]
    return _in_groups_named(program, members, rest), rest


def _in_groups_named(program: Program, sides: list[list[SideMember]], given: list[Given]) -> list[list[SideMember]]:
    """A value for a group that no side names reaches those of its characters who are there."""
    on_a_side = {name for side in sides for member in side for name in member.groups}
    owners = dict.fromkeys(fold(one.name.partition(".")[0]) for one in given)
    groups = {
        name: set(map(fold, characters_of(program, name)))
        for name in owners
        if program.groups.find(name) and name not in on_a_side
    }

    def joined(member: SideMember) -> SideMember:
        base = fold(mention(member.node, "fighter", program).base.text)
        return SideMember(member.node, (*member.groups, *(name for name, group in groups.items() if base in group)))

    return [[*map(joined, side)] for side in sides]


def _action_named(program: Program, parts: Sequence[Scalar]) -> ActionRule | None:
    """What `then` names, if it is no side."""
    action = program.actions.find(parts[0].text) if len(parts) == 1 else None
    if action and (program.characters.find(action.name) or program.groups.find(action.name)):
        message, hint = f"`{action.name}` is both an action and a side", f"for the side, write `1x{action.name}`"
        raise parts[0].place.error("duplicate", message, hint)
    if len(parts) == 1 and not action and re.fullmatch(r"[^\W\d][\w -]*", name := parts[0].text):
        known = [*program.actions, *program.groups, *program.characters]
        if fold(name) not in map(fold, known) and (meant := closest(name, known) or "") in program.actions:
            raise parts[0].place.error("unknown-name", f"there is no action or side `{name}`", Suggestion(meant))
    return action


def _assembled(program: Program, request: FightRequest) -> LineUp:
    given, sides = given_values(request.values), [*map(parts_of_side, several(request.sides))]
    place = _place_of(sides)
    then = [(parts, _action_named(program, parts)) for parts in map(parts_of_side, several(request.then))]
    if request.state and not sides:
        if then:
            hint = "name the sides, to start afresh from their sheets"
            raise _place_of([then[0][0]]).error("bad-value", "nothing can follow a fight that is under way", hint)
        return request.state.line_up(program, given)
    fight_rules(program, place)
    members, given = _cast(program, [*sides, *(parts for parts, action in then if not action)], given)
    if len(sides) < 2 or not all(members):
        names = suggest("", [*program.groups, *program.characters], "or give their files")
        hint = f"name characters for each side, joined by commas; {names}"
        raise place.error("missing", "a fight needs two sides or more, each with a fighter", hint)
    if sum(map(len, members)) > limits.FIGHTERS:
        raise place.error("limit", f"this is past the limit of {limits.FIGHTERS} fighters", "give fewer")
    builder, warnings = scene_builder(program, request.state, request.folder)
    scene, fighters = builder.for_fight(
        [[member.node for member in side] for side in members],
        given,
        groups=[member.groups for side in members for member in side],
        between=[action for _, action in then if action],
    )
    scene.remarks += warnings
    scene.sides, later = fighters[: len(sides)], iter(fighters[len(sides) :])
    return LineUp(scene, scene.sides, then=[action or next(later) for _, action in then])


def _questions(line_up: LineUp, of: Sequence[Text]) -> list[Code]:
    """Each fighter is a name in them, and each name that stands for several is a list."""
    program, problems = line_up.scene.program, Problems()
    several = [Field(name, t.ListType(t.CHARACTER), line_up.place) for name in line_up.scene.inputs]
    fighters = [Field(who, t.CHARACTER, line_up.place) for leg in line_up.legs for who in leg.fighters]
    scope = Scope().add_fields([*several, *fighters], "input")
    asked = [Formulas(program, problems).question(text, scope) for text in each_written(of)]
    problems.raise_errors()
    return asked


def line_up_for(program: Program, request: FightRequest) -> LineUp:
    rounds = request.rounds
    if rounds is not None and not 1 <= rounds <= limits.ROUNDS:
        message = f"{rounds} is past the limit of 1 to {limits.ROUNDS:,} rounds"
        raise argument_place(str(rounds)).error("limit", message, "give a number between those")
    line_up = _assembled(program, request)
    asked = _questions(line_up, request.of) if request.of else []
    return replace(line_up, questions=asked, rounds=rounds)


def sides_by_name(line_up: LineUp) -> dict[str, set[int]]:
    """For each fighter, each group and each name that copies share, folded: the sides that they are on."""
    side_of = {who: side for leg in line_up.legs for who, side in zip(leg.fighters, leg.side_of, strict=True)}
    found: dict[str, set[int]] = {}
    for who, side in side_of.items():
        found.setdefault(re.sub(r"_?[0-9]+$", "", fold(who)), set()).add(side)
    found |= {name: {side_of[who] for who in many if who in side_of} for name, many in line_up.scene.inputs.items()}
    return found | {fold(who): {side} for who, side in side_of.items()}


def side_named(line_up: LineUp, name: str) -> int:
    found = sides_by_name(line_up).get(fold(name), ())
    if len(found) != 1:
        message = f"`{name}` is on more than one side" if found else f"there is no fighter `{shortened(name)}`"
        raise argument_place(name).error("unknown-name", message, suggest(name, line_up.fighters))
    return min(found)


def best_sides(line_up: LineUp, names: Sequence[str]) -> list[int]:
    sides = list(dict.fromkeys(side_named(line_up, name) for name in several(names)))
    if len(sides) > 2:
        raise argument_place(names[-1]).error("bad-value", "at most two sides can play their best", "name fewer")
    return sides
