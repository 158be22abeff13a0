"""The effects in a scene: from those that were given to the sheets' counters, and to the rules that they need."""

from collections.abc import Iterable
from contextlib import suppress

from rulecast.base.problems import RulesError
from rulecast.engine.runtime.sources import DiceSource
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.check.literals import Literals
from rulecast.language.effects.counters import ABSENT, LASTING, UNROLLED, counter_for, effects_borne, least_counter
from rulecast.language.effects.hooks import narrowed
from rulecast.language.effects.in_play import in_play
from rulecast.language.model.program import ActionRule, Effect, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import BorneEffect, Value
from rulecast.source.nodes import Scalar, under_key


def read_effects(literals: Literals, given: Given, name: str) -> Value:
    """With a `name`, as in `effects.prone=2`, the value is how long that one lasts."""
    field, node = literals.program.effect_list, given.value
    assert field
    if name and given.sign:
        return literals.error(given.key, "type", "an effect's time is given whole", f"write `{given.name}=2`")
    if name:
        at = given.key.place_of(len(given.name) - len(name), len(given.name))
        node = under_key("effect", Scalar.at(at, name)).replacing("lasts", given.value)
    return literals.read(node, field.type, "`effects`")


def change_effects(program: Program, sheet: Sheet, effects: tuple[BorneEffect, ...], sign: int, *, anew: bool) -> None:
    """With `=`, `+=` or `-=`. The sheet holds them as a list until `set_counters`."""
    assert program.effect_list
    old = sheet.values.get(program.effect_list.name) or effects_borne(program, sheet.values)
    kept = tuple(one for one in old if (sign > 0 and not anew) or one not in effects) if sign else ()
    sheet.values[program.effect_list.name] = kept + (effects if sign >= 0 else ())
    _clear_counters(program, sheet)


def _clear_counters(program: Program, sheet: Sheet) -> None:
    for effect in program.effects.values():
        sheet.values[effect.counter.name], sheet.values[effect.giver.name] = ABSENT, None


def set_counters(program: Program, sheet: Sheet) -> dict[str, Value]:
    """The longer time stands, with its giver. Gives the giver of each effect whose `lasts` is yet to be worked out."""
    values, untimed = sheet.values, dict[str, Value]()
    if not program.effect_list or (borne := values.pop(program.effect_list.name, None)) is None:
        return untimed
    _clear_counters(program, sheet)
    for one in borne:
        if effect := program.effects.get(one):  # or else a house rule has removed it
            giver = one.giver if effect.needs_giver and one.giver != sheet.who else None
            count = counter_for(one.lasts) if one.lasts is not None else ABSENT if effect.lasts else LASTING
            if count == ABSENT:
                untimed[one] = giver
            _extend(sheet, effect, count, giver)
            if one in untimed:
                values[effect.counter.name] = UNROLLED - values[effect.counter.name]
    return untimed


def _extend(sheet: Sheet, effect: Effect, count: int, giver: Value) -> None:
    least = least_counter(sheet.values[effect.counter.name])
    sheet.values[effect.counter.name] = max(count, least)
    if count >= least:
        sheet.values[effect.giver.name] = giver


def work_out_lasts(scene: Scene, sheet: Sheet, untimed: dict[str, Value], dice: DiceSource | None = None) -> None:
    """Without `dice`, a time that rolls some waits for play."""
    for name, giver in untimed.items():
        effect = scene.program.effects[name]
        assert effect.lasts
        with suppress(RulesError):
            lasts = evaluate(scene, effect.lasts, sheet.who, giver or sheet.who, dice=dice)[0]
            _extend(sheet, effect, counter_for(lasts), giver)


def leave_out_dormant(scene: Scene, actions: Iterable[ActionRule], *, steady: bool) -> None:
    """An effect that nobody here can come to bear gets no place on the sheets, and none in the order of play."""
    program = scene.program
    sheets = scene.every_sheet().values()
    starts: list[Value] = [*actions, *scene.inputs.values(), *scene.constants.values(), *scene.changed.values()]
    for sheet in sheets:
        starts += [*sheet.values.values(), *effects_borne(program, sheet.values)]
    if fight := program.fight if scene.sides else None:
        starts += [fight.target, *fight.by_hand_before, *fight.by_hand_after]
    scene.program = program = narrowed(program, in_play(program, starts), steady=steady)
    for sheet in (one for one in sheets if not program.is_shared(one.who)):
        needed = {one.name: sheet.values.get(one.name, one.default) for one in program.counters}
        sheet.values = {name: value for name, value in sheet.values.items() if name in program.sheet.fields} | needed
