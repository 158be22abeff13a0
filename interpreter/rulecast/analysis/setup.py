"""From the names and values that a user gives to something that can run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rulecast.base import limits
from rulecast.base.names import Names, fold, shortened, suggest
from rulecast.base.problems import Place, Problems, argument_place
from rulecast.engine.scene.given import Given, scalar
from rulecast.engine.scene.stored import StoredSheets, builder_for
from rulecast.engine.task import Task
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, Program
from rulecast.language.model.typed import Code
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Node, Scalar

if TYPE_CHECKING:
    from rulecast.fight.line_up import LineUp

T = TypeVar("T")
Side = str | Scalar | Sequence[str | Scalar]
HERE = Path()


def named(things: Names[T], name: str, what: str, place: Place | None = None) -> T:
    found = things.find(name)
    if found is None:
        hint = suggest(name, things, f"this ruleset has no {what}s")
        raise (place or argument_place(name)).error("unknown-name", f"there is no {what} `{shortened(name)}`", hint)
    return found


def action_task(
    program: Program, name: str, given: Iterable[Given], folder: Path | None = HERE, kept: StoredSheets | None = None
) -> Task:
    action = named(program.actions, name, "action")
    return Task(builder_for(program, folder, kept).for_action(action, given, argument_place(name)), action)


def questions(task: Task, of: Sequence[str], given: str | None) -> tuple[list[Code], Code | None]:
    problems = Problems()
    asked = [task.question(scalar(text), problems) for text in dict.fromkeys(of)]
    condition = None if given is None else task.question(scalar(given), problems, t.BOOL)
    problems.raise_errors()
    return asked, condition


def line_up_for(
    program: Program,
    sides: Sequence[Side],
    given: Iterable[Given],
    folder: Path | None = HERE,
    place: Place | None = None,
    kept: StoredSheets | None = None,
) -> LineUp:
    """A side is names joined by commas, or a list of names."""
    from rulecast.fight.line_up import LineUp, fight_rules

    def written(name: object) -> Scalar:
        return name if isinstance(name, Scalar) else scalar(str(name))

    names = [split_at_commas(written(one)) if isinstance(one, str | Scalar) else [*map(written, one)] for one in sides]
    place = place or argument_place(" ".join(",".join(one.text for one in side) for side in names))
    fight_rules(program, place)
    nodes: list[list[Node]] = [[copy for one in side for copy in copies(one, program)] for side in names]
    if len(nodes) < 2 or not all(nodes):
        hint = (
            f"name characters for each side, joined by commas; {suggest('', program.characters, 'or give their files')}"
        )
        raise place.error("missing", "a fight needs two sides or more, each with a fighter", hint)
    if sum(map(len, nodes)) > limits.FIGHTERS:
        raise place.error("limit", f"this is past the limit of {limits.FIGHTERS} fighters", "give fewer")
    return LineUp(*builder_for(program, folder, kept).for_fight(nodes, given))


def copies(name: Scalar, program: Program) -> list[Node]:
    """`3*goblin`, or `3xgoblin`, which no shell takes for a pattern of files."""
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*[*x×]\s*(\S.*)", name.text)
    if not found or program.characters.find(name.text) or Path(name.text).is_file():
        return [name]
    one = Scalar(name.source, name.line, name.column + found.start(2), found[2])
    return [one] * min(int(found[1]), limits.FIGHTERS + 1)


def asked_of(line_up: LineUp, of: Sequence[str], rounds: int | None) -> LineUp:
    """The same fight, cut short after `rounds`, with formulas to work out over the fighters as it ends."""
    from rulecast.fight.line_up import LineUp
    from rulecast.language.check.formulas import Formulas
    from rulecast.language.check.scope import Scope

    if rounds is not None and not 1 <= rounds <= limits.ROUNDS:
        message = f"{rounds} is past the limit of 1 to {limits.ROUNDS:,} rounds"
        raise argument_place(str(rounds)).error("limit", message, "give a number between those")
    problems = Problems()
    formulas = Formulas(line_up.scene.program, problems)
    scope = Scope().add_fields([Field(who, t.CHARACTER, line_up.place) for who in line_up.fighters], "input")
    asked = []
    for text in dict.fromkeys(of):
        with t.flows_kept_apart() as flows:
            code = formulas.custom(scalar(text), scope, lambda c, syntax: c.summed(c.infer(syntax)))
        asked.append(code._replace(flows=tuple(flows)))
    problems.raise_errors()
    return LineUp(line_up.scene, line_up.sides, asked, rounds or line_up.rounds, line_up.begins_at)


def best_sides(line_up: LineUp, names: Sequence[str]) -> list[int]:
    """The sides of these fighters. A name without its number stands for all the copies, if they are on one side."""
    sides: dict[int, None] = {}
    for name in names:
        pairs = list(zip(map(fold, line_up.fighters), line_up.side_of, strict=True))
        found = {side for who, side in pairs if who == fold(name)}
        found = found or {side for who, side in pairs if re.sub(r"_?[0-9]+$", "", who) == fold(name)}
        if len(found) != 1:
            message = f"`{name}` is on more than one side" if found else f"there is no fighter `{shortened(name)}`"
            raise argument_place(name).error("unknown-name", message, suggest(name, line_up.fighters))
        sides[found.pop()] = None
    if len(sides) > 2:
        raise argument_place(names[-1]).error("bad-value", "at most two sides can play their best", "name fewer")
    return list(sides)


def best_questions(task: Task, best: str, of: Sequence[str]) -> list[Code]:
    asked = questions(task, [best, *of], None)[0]
    if (type := asked[0].root.type) not in (t.INT, t.NUMBER, t.BOOL):
        message = f"`{best}` is {t.described(type)}, which cannot be raised"
        raise asked[0].scalar.place.error("type", message, "give a number or a condition")
    return asked
