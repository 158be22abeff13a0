"""What a name means, where it is declared, and what dice come to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from rulecast.base.names import Names, fold
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.editor.checked_text import CheckedText
from rulecast.editor.formulas import Subformula, Thing, by_name, kind_of_thing, notes_on, parts_of, place_of, word_at
from rulecast.editor.spots import Spot, description_in, node_at, schemas_at, spot_at
from rulecast.engine.action_odds import exact_odds
from rulecast.engine.exact.odds import Distribution
from rulecast.engine.rolls import row_chances, with_result
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.task import Task
from rulecast.language.check.expressions import checker_for
from rulecast.language.check.operations import FUNCTIONS
from rulecast.language.check.scope import FormulaSetting
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Program
from rulecast.language.model.typed import Code
from rulecast.source.nodes import Mapping
from rulecast.source.parse.parser import BadFormula
from rulecast.source.patches import PATCH_KINDS
from rulecast.words.notes import filled

_EFFORT = 0.004  # a few hundredths of a second


class Meaning(NamedTuple):
    name: str
    kind: str


class Usage(NamedTuple):
    """How a function is called."""

    text: str


class DiceOdds(NamedTuple):
    written: str
    chances: Distribution
    reads_a_character: bool


class RowChance(NamedTuple):
    roll: str
    chance: Fraction


Remark = Meaning | Usage | DiceOdds | RowChance | str


def _described(program: Program, name: str, thing: Thing) -> Iterator[Remark]:
    notes = notes_on(thing)
    yield Meaning(name, kind_of_thing(thing))
    yield from filter(None, [str(filled(program, notes.about)), notes.assumed and f"Assumed: {notes.assumed}"])


def _odds(program: Program, setting: FormulaSetting, part: Subformula) -> list[DiceOdds]:
    """None for a part that needs what only play can give, or that takes too long."""
    inner = list(typed.walk(part.expr))
    needed = {one.key for one in inner if isinstance(one, typed.Local)}
    needed -= {one.key for one in inner if isinstance(one, typed.Fold)}
    inputs = [one.field for one in setting.scope if one.key in needed and one.field and one.kind == "input"]
    if len(inputs) < len(needed) or not (t.is_numeric(part.expr.type) or part.expr.type is t.BOOL):
        return []
    action = ActionRule("this", setting.scalar.place, inputs=Names((one.name, one) for one in inputs))
    expr = typed.operation(part.expr, t.INT, Op.TOTAL, part.expr) if part.expr.type is t.POOL else part.expr
    action = with_result(action, "#value", Code(setting.scalar, expr))
    try:
        task = Task(SceneBuilder(program, None).for_action(action, [], action.place), action)
        chances = exact_odds(task, effort=_EFFORT)["#value"]
    except RulesError:
        return []
    written = " ".join(setting.scalar.text[part.syntax.start : part.syntax.end].split())
    return [DiceOdds(written, chances, any(one.type is t.CHARACTER for one in inputs))] if len(chances) > 1 else []


def _in_formula(checked: CheckedText, program: Program, setting: FormulaSetting, at: int) -> Iterator[Remark]:
    parts = parts_of(program, setting, setting.scalar.text)
    if mention := word_at(program, parts, at):
        if (thing := by_name(mention.choices, mention.name.name)) is not None:
            yield from _described(program, mention.name.name, thing)
        elif usage := FUNCTIONS.get(fold(mention.name.name)):
            yield Usage(usage)
    around = [part for part in reversed(parts) if part.syntax.start <= at < part.syntax.end]
    if around and setting.check:  # with the rounding that the formula gets where it stands
        with suppress(RulesError, BadFormula), t.flows_kept_apart():
            checker = checker_for(program, Problems(), setting.scope, setting.scalar)
            around.insert(0, around[0]._replace(expr=setting.check(checker, around[0].syntax)))
    rolling = (part for part in around if typed.may_roll(part.expr))
    if checked.is_sound:
        yield from next(filter(None, (_odds(program, setting, part) for part in islice(rolling, 6))), [])


def _row_chance(checked: CheckedText, program: Program, spot: Spot) -> Iterator[Remark]:
    steps = [fold(str(step)) for step in spot.route]
    if checked.is_sound and len(steps) > 3 and (steps[0], steps[2]) == ("tables", "rows"):
        table = program.tables.find(steps[1])
        chances = row_chances(program, table, _EFFORT) if table else {}
        if table and table.roll and chances:
            for row in (one for one in table.rows if fold(one.key.text) == steps[3]):
                yield RowChance(table.roll.text, chances[id(row)])


def _declared(program: Program, spot: Spot) -> Thing | None:
    """What a word outside any formula stands for: a field if it is a key, and else a thing of that name."""
    steps = [fold(str(step)) for step in spot.route]
    catalog = program.catalogs.find(steps[1]) if steps[1:] and steps[0] == "catalogs" else None
    table = program.tables.find(steps[1]) if steps[1:] and steps[0] == "tables" else None
    groups: list[Any] = [catalog.members] if catalog and (len(steps) == 4 or not spot.is_key) else []
    if spot.is_key and len(steps) == 2:
        sections: dict[str, Any] = {
            "sheet": program.sheet.fields,
            "shared": program.shared.fields,
            "constants": program.constants,
            "formulas": program.formulas,
        }
        sections |= {"actions": program.actions, "tables": program.tables, "catalogs": program.catalogs}
        sections |= {"effects": program.effects}
        groups += [sections[steps[0]]] if steps[0] in sections else []
    elif spot.is_key and (catalog or table or steps[0] == "characters") and len(steps) > 2 + (steps[0] != "characters"):
        own = catalog or (table.columns if table else program.sheet)
        groups += [one.fields for one in (own, *program.types.values()) if isinstance(one, t.RecordType)]
    elif spot.is_key and len(steps) == 4 and steps[0] == "effects":
        groups += [program.sheet.fields if steps[2] == "adds" else program.actions]
    if not spot.is_key or groups[1:]:
        groups += [
            one.members
            for one in (*program.types.values(), *program.catalogs.values())
            if isinstance(one, t.Choice | t.Catalog)
        ]
    if not spot.is_key:
        groups += [program.actions, program.tables, program.catalogs, program.effects]
    found: Thing | None = next((one for group in groups if (one := group.find(spot.text)) is not None), None)
    return found


def hover(checked: CheckedText, offset: int) -> list[Remark]:
    program, spot = checked.program, spot_at(checked.source.text, offset)
    parts = list(_row_chance(checked, program, spot)) if program and spot else []
    if program and (found := checked.setting_at(offset)):
        parts += _in_formula(checked, program, *found)
    elif spot and program and (thing := _declared(program, spot)) is not None:
        parts += _described(program, spot.text, thing)
    elif spot and spot.is_key and not parts:
        about = description_in(schemas_at(checked.schema, checked.tree, spot.route))
        parts += [about.replace("`", "")]
    return parts


def definition(checked: CheckedText, offset: int) -> Place | None:
    program, spot = checked.program, spot_at(checked.source.text, offset)
    if spot and spot.route[:1] == ("extends",) and spot.text in checked.extended:
        return Place(Source(spot.text, path=checked.extended[spot.text]))
    if program is None or spot is None:
        return None
    if found := checked.setting_at(offset):
        mention = word_at(program, parts_of(program, found[0], found[0].scalar.text), found[1])
        thing = by_name(mention.choices, mention.name.name) if mention else None
        return None if thing is None else place_of(program, thing)
    route = [step for step in spot.route[2 if spot.route[:1] == ("effects",) else 0 :] if isinstance(step, str)]
    if spot.is_key and len(route) == 4 and route[0] == "actions" and route[2] in PATCH_KINDS:
        action = program.actions.find(route[1])
        named = (step for step in (action.all_steps() if action else ()) if fold(step.name or "") == fold(spot.text))
        return next((step.place for step in named), action.place if action else None)
    holder = node_at(program.tree, spot.route[:-1])
    key = holder.pairs.get(fold(spot.text), (None,))[0] if spot.is_key and isinstance(holder, Mapping) else None
    if key and key.source is not checked.source:  # what this changes
        return key.place
    if spot.route[-1:] == ("like",) and isinstance(others := node_at(program.tree, spot.route[:-2]), Mapping):
        return others.key(fold(spot.text)).place if fold(spot.text) in others else None
    if not spot.is_key and fold(spot.text) in (types := program.tree.mapping("types")):
        return types.key(fold(spot.text)).place
    return None if (thing := _declared(program, spot)) is None else place_of(program, thing)
