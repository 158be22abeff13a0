"""What a name means, where it is declared, and what dice come to."""

from collections.abc import Iterator
from itertools import islice

from rulecast.base.figures import decimal, percent
from rulecast.base.names import Names, fold
from rulecast.base.problems import Place, RulesError, Source
from rulecast.editor.checked_text import CheckedText
from rulecast.editor.formulas import Mention, Subformula, Thing, Things, kind_of_thing, mention_in, notes_on, parts_of
from rulecast.editor.game_schema import description_in, node_at, schemas_at, sections_of
from rulecast.engine.action_odds import exact_odds
from rulecast.engine.exact.odds import Distribution
from rulecast.engine.rolls import row_chances, with_result
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.task import Task
from rulecast.language.check.operations import FUNCTIONS
from rulecast.language.check.scope import FormulaSetting
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, FormulaRule, Program
from rulecast.language.model.values import Entry, Word
from rulecast.render.distributions import bars, is_numbers
from rulecast.render.markdown import escaped
from rulecast.source.extents import Extent, Route, scalar_at
from rulecast.source.nodes import Mapping, Scalar
from rulecast.source.patches import PATCH_KINDS
from rulecast.words.notes import filled_in

_EFFORT = 0.004  # a few hundredths of a second
_MOST_TRIED, _MOST_BARS, _WIDEST_BAR = 6, 12, 20


def _steps(spot: Extent) -> list[str]:
    return [fold(str(step)) for step in spot.route]


def _groups_at(program: Program, spot: Extent) -> list[Things]:
    """Where to look, in turn, for a word that is outside any formula."""
    types = [*program.types.values(), *program.catalogs.values()]
    members: list[Things] = [one.members for one in types if isinstance(one, t.Choice | t.Catalog)]
    inner = [*(one.fields for one in program.types.values() if isinstance(one, t.RecordType)), *members]
    steps = _steps(spot)
    catalog = program.catalogs.find(steps[1]) if steps[1:] and steps[0] == "catalogs" else None
    if not spot.is_key:
        own = catalog.members if catalog else {}
        return [own, *members, program.actions, program.tables, program.catalogs, program.effects]
    match steps:
        case [section, _]:
            return [sections_of(program).get(section, {})]
        case ["effects", _, part, _]:
            return [program.sheet.fields if part == "adds" else program.actions]
        case ["characters", _, _, *_]:
            return [program.sheet.fields, *inner]
        case ["catalogs", _, _, _, *deeper] if catalog:
            return [{} if deeper else catalog.members, catalog.fields, *inner]
        case ["tables", name, _, _, *_] if table := program.tables.find(name):
            return [table.columns.fields, *inner]
    return []


def _mention_at(checked: CheckedText, program: Program, spot: Extent, offset: int) -> Mention | None:
    if found := checked.setting_at(offset):
        setting, at = found
        return mention_in(program, parts_of(program, setting, setting.scalar.text), at)
    mentions = (Mention(spot.text, group) for group in _groups_at(program, spot))
    return next((one for one in mentions if one.thing is not None), None)


def _meaning(program: Program, mention: Mention) -> Iterator[str]:
    if (thing := mention.thing) is not None:
        notes = notes_on(thing)
        yield f"**{escaped(mention.name)}**: {escaped(kind_of_thing(thing))}"
        yield escaped(filled_in(program, notes.about))
        yield escaped(f"Assumed: {notes.assumed}" if notes.assumed else "")
    elif usage := FUNCTIONS.get(fold(mention.name)):
        yield f"`{usage}`"


def _row_chance(program: Program, spot: Extent) -> Iterator[str]:
    match _steps(spot):
        case ["tables", name, "rows", key, *_] if (table := program.tables.find(name)) and table.roll:
            chances, roll = row_chances(program, table, _EFFORT), escaped(table.roll.text)
            for row in table.rows:
                if chances and fold(row.key.text) == key:
                    yield f"This row comes up **{percent(chances[id(row)], 1)}** of the time on a plain {roll}."


def _chart(chances: Distribution) -> str:
    found = bars(chances, _MOST_BARS)
    tallest, widest = max(one.chance for one in found), max(len(one.label) for one in found)
    lines = (
        f"{one.label:>{widest}} {percent(one.chance, 1):>6} {'█' * round(_WIDEST_BAR * one.chance / tallest)}"
        for one in found
    )
    return "\n".join(["```text", *lines, "```"])


def _odds(program: Program, setting: FormulaSetting, part: Subformula) -> str:
    """Nothing for a part that needs what only play can give, or that takes too long."""
    inner = list(typed.walk(part.expr))
    needed = {one.key for one in inner if isinstance(one, typed.Local)}
    needed -= {one.key for one in inner if isinstance(one, typed.Fold)}
    inputs = [one.field for one in setting.scope if one.key in needed and one.field and one.kind == "input"]
    if len(inputs) < len(needed) or not (t.is_numeric(part.expr.type) or part.expr.type is t.BOOL):
        return ""
    action = ActionRule("this", setting.scalar.place, inputs=Names((one.name, one) for one in inputs))
    expr = typed.operation(part.expr, t.INT, Op.TOTAL, part.expr) if part.expr.type is t.POOL else part.expr
    action = with_result(action, "#value", typed.Code(setting.scalar, expr))
    try:
        task = Task(SceneBuilder(program, None).for_action(action, [], action.place), action)
        chances = exact_odds(task, effort=_EFFORT)["#value"]
    except RulesError:
        return ""
    if len(chances) < 2:
        return ""
    written = escaped(" ".join(setting.scalar.text[part.syntax.start : part.syntax.end].split()))
    whose = " for a default character" if any(one.type is t.CHARACTER for one in inputs) else ""
    if not is_numbers(chances):
        return f"{written} holds **{percent(chances[True], 1)}** of the time{whose}."
    span = f"{in_words(min(chances))} {'or more' if chances.cut_off else f'to {in_words(max(chances))}'}"
    return f"{written} is **{span}**, mean **{decimal(chances.mean or 0)}**{whose}.\n\n{_chart(chances)}"


def _widest_odds(program: Program, setting: FormulaSetting, at: int) -> str:
    """Of the largest part around a letter that has any."""
    parts = reversed(parts_of(program, setting, setting.scalar.text))
    rolling = (part for part in parts if part.syntax.start <= at < part.syntax.end and typed.may_roll(part.expr))
    return next(filter(None, (_odds(program, setting, part) for part in islice(rolling, _MOST_TRIED))), "")


def hover(checked: CheckedText, offset: int) -> str:
    """In Markdown."""
    program, paragraphs, formula = checked.program, list[str](), checked.setting_at(offset)
    if (spot := scalar_at(checked.source.text, offset)) is None:
        return ""
    if program and checked.loaded.is_sound:
        paragraphs += _row_chance(program, spot)
    if program and (mention := _mention_at(checked, program, spot, offset)):
        paragraphs += _meaning(program, mention)
    if program and formula and checked.loaded.is_sound:
        paragraphs.append(_widest_odds(program, *formula))
    if spot.is_key and not formula and not paragraphs:
        return escaped(description_in(schemas_at(checked.schema, checked.tree, spot.route)).replace("`", ""))
    return "\n\n".join(filter(None, paragraphs))


def _key_place(program: Program, route: Route) -> Place | None:
    holder, key = node_at(program.tree, route[:-1]), fold(str(route[-1]))
    return holder.key(key).place if isinstance(holder, Mapping) and key in holder else None


def _place_of(program: Program, thing: Thing | None) -> Place | None:
    match thing:
        case None:
            return None
        case FormulaRule() | t.Catalog():
            return _key_place(program, ("catalogs" if isinstance(thing, t.Catalog) else "formulas", thing.name))
        case Entry():
            return thing.key.place
        case Word() if program.die_type.members.get(thing) is thing:
            return program.dice[thing].place
        case Word():
            choices = [one for one in program.types.values() if isinstance(one, t.Choice)]
            choice = next(one for one in choices if one.members.get(thing) is thing)
            items = program.tree.mapping("types").items(fold(choice.name))
            return next((one.place for one in items if isinstance(one, Scalar) and fold(one.text) == fold(thing)), None)
    return thing.place


def _named_place(checked: CheckedText, program: Program, spot: Extent) -> Place | None:
    """Of what a word patches, changes or copies; or of the type that it names."""
    if not spot.is_key:
        others = spot.route[:-2] if spot.route[-1:] == ("like",) else ("types",)
        return _key_place(program, (*others, spot.text))
    match [step for step in spot.route[2 if spot.route[0] == "effects" else 0 :] if isinstance(step, str)]:
        case ["actions", name, kind, _] if kind in PATCH_KINDS and (action := program.actions.find(name)):
            return next(
                (one.place for one in action.all_steps() if fold(one.name or "") == fold(spot.text)), action.place
            )
    changed = _key_place(program, spot.route)
    return changed if changed and changed.source is not checked.source else None


def definition(checked: CheckedText, offset: int) -> Place | None:
    program, spot = checked.program, scalar_at(checked.source.text, offset)
    files = {name: path for (name, _), path in checked.loaded.files.lookups.items() if path}
    if spot and spot.route[:1] == ("extends",) and spot.text in files:
        return Place(Source(spot.text, path=files[spot.text]))
    if program is None or spot is None:
        return None
    if not checked.setting_at(offset) and (place := _named_place(checked, program, spot)):
        return place
    mention = _mention_at(checked, program, spot, offset)
    return _place_of(program, mention.thing) if mention else None
