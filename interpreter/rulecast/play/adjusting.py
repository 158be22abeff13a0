"""A line that changes a field: `ana.hp += d10`."""

from rulecast.base.names import fold, titled
from rulecast.base.problems import Problems, RulesError
from rulecast.engine.scene.effects import work_out_lasts
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import read_number
from rulecast.language.check.scope import Scope
from rulecast.language.effects.counters import borne_in_words, effects_borne
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import SHARED, Field, FormulaRule
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import Change, CharacterId, Value
from rulecast.play.encounter import Encounter
from rulecast.play.referee import Referee
from rulecast.source.nodes import Node, Scalar
from rulecast.words.summary import change_lines


def store_given(encounter: Encounter, scene: Scene, given: list[Given]) -> None:
    if scene.changed or scene.constants:
        hint = "give a field of a fighter, or change the rules in a house-rule file"
        raise given[0].key.place.error("read-only", "a state file keeps only characters' fields", hint)
    encounter.keep(scene.cast)
    encounter.state.warnings += scene.notes


def adjust(referee: Referee, given: Given) -> None:
    encounter, program, faults = referee.encounter, referee.encounter.program, referee.encounter.sheets.faults
    owner, name, *path = given.name.split(".")
    if not name:
        raise given.key.place.error("missing", "this names no field", f"`show {owner}` lists them")
    is_shared = program.is_shared(fold(owner))
    who = SHARED if is_shared else encounter.who(Scalar.at(given.key.place, owner))
    field = program.fields_of(who).find(name)
    value, rolled = _plain(referee, given.value, field, path)
    given = Given(given.key, value)
    mends = bool(field and who in encounter.sheets and (who, field.name) in faults)
    if field and mends and (given.sign or path):
        raise RulesError(faults[who, field.name])
    scene = encounter.scene_of([[] if is_shared else [who]], [given], strict=False)
    for one, unknown in faults:  # they stay in the file as they are, until each is given anew
        if one in scene.cast and field and (one, unknown) != (who, field.name):
            scene.cast[one].values.pop(unknown, None)
    is_effects = field is not None and field.lists_effects
    adjustments = _with_times(referee, scene, who) if is_effects else scene.adjustments()
    store_given(encounter, scene, [given])
    changes, news = referee.retest([who])
    told = change_lines(program, adjustments + changes, *news, verbose=True)
    unchanged = f"{titled(who)}: {name} {'is set' if mends else 'stay as they are' if is_effects else 'stays as it is'}"
    referee.say("change", rolled + " ".join(f"{one}." for one in told or [unchanged]), who)
    if field in referee.initiative.rolls and who in encounter.fight.fighters:
        _keep_initiative(referee, who, field)


def _with_times(referee: Referee, scene: Scene, who: CharacterId) -> list[Change]:
    """Rolls how long the effects that were given last. Each whose time is new is told with it."""
    program, sheet = scene.program, scene.cast[who]
    untimed = (one for one in effects_borne(program, sheet.values) if one.lasts is None and program.effects[one].lasts)
    work_out_lasts(scene, sheet, {one: one.giver for one in untimed}, referee.dice.of(None))
    counters = {name: old for (owner, name), old in scene.adjusted.items() if owner == who}
    was, now = effects_borne(program, sheet.values | counters), effects_borne(program, sheet.values)
    new = [one for one in now if not any(old == one and old.lasts == one.lasts for old in was)]
    gained, lost = tuple(borne_in_words(program, one) for one in new), tuple({one: 0 for one in was if one not in now})
    others = [one for one in scene.adjustments() if one[:2] != (who, "effects")]
    return [(who, "effects", lost, gained), *others] if gained or lost else others


def _keep_initiative(referee: Referee, who: CharacterId, field: Field) -> None:
    fight = referee.fight
    fight.shift.pop(who, None)
    if not fight.round:
        fight.keep_given(who, field.name)
    elif referee.rules.rolled_once and field is referee.initiative.field and not referee.encounter.is_over:
        referee.reorder({who: (referee.encounter.sheets[who].values[field.name],)})


def _plain(referee: Referee, node: Node, field: Field | None, path: list[str]) -> tuple[Node, str]:
    """A formula for a number is worked out, and a constant for a list is looked up. Any roll is put in words."""
    type = t.required(field.type) if field else None
    type = t.required(type.item) if isinstance(type, t.MapType) and len(path) == 1 else None if path else type
    if not isinstance(node, Scalar) or type is None:
        return node, ""
    if type in (t.INT, t.NUMBER) and read_number(node.text) is None and fold(node.text) != "none":
        thrown = len(referee.dice.thrown)
        amount, faces = as_source(_worked_out(referee, node, type)), referee.dice.thrown[thrown:]
        return node.reworded(amount), f"{node.text} {faces} = {amount}. " if faces else ""
    constant = referee.encounter.program.constants.find(node.text) if isinstance(type, t.ListType) else None
    return node.reworded(as_source(constant.value)) if constant else node, ""


def _worked_out(referee: Referee, node: Scalar, type: t.Type) -> Value:
    """A formula in which each fighter goes by name."""
    encounter, problems, fighters = referee.encounter, Problems(), referee.fight.fighters
    takes = tuple(Field(who, t.CHARACTER, node.place) for who in fighters)
    code = Formulas(encounter.program, problems).question(node, Scope().add_fields(takes, "input"), type)
    problems.raise_errors()
    scene = encounter.scene_of(encounter.fight.sides, strict=False)
    formula = FormulaRule("the amount", node, takes, type, body=code)
    return evaluate(scene, formula, *fighters, dice=referee.dice.of(None))[0]
