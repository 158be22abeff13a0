"""Looking at the table, which changes nothing: the roster, one sheet, and how the fight stands."""

from collections.abc import Iterator
from contextlib import suppress

from rulecast.base.english import series
from rulecast.base.names import titled
from rulecast.base.problems import RulesError
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import scalar
from rulecast.engine.scene.sheet_formulas import bounds, evaluate
from rulecast.engine.scene.stored import StoredSheets
from rulecast.fight.order import DRAW
from rulecast.language.check.literals import read_number
from rulecast.language.effects.counters import borne_in_words, effects_borne
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source, in_words, nested, possessive, source_parts
from rulecast.language.model.program import SHARED, Field
from rulecast.language.model.sheets import Scene
from rulecast.language.model.uses import fields_used
from rulecast.language.model.values import MISSING, CharacterId, Value
from rulecast.play.encounter import Encounter
from rulecast.play.events import FieldGauge, FighterView, InfoTable, TableView
from rulecast.play.state import State
from rulecast.words.lines import is_number, named


def outcome(encounter: Encounter) -> str | None:
    if not encounter.is_over:
        return None
    winner, rounds = encounter.fight.standing.winner, encounter.fight.round
    when = f" in round {rounds}" if rounds else ""
    if winner is None or winner == DRAW:
        return f"a draw{when}: {'nobody stands' if winner == DRAW else 'that was the last that the rules allow'}"
    side = encounter.fight.sides[winner]
    return f"{series([*map(titled, side)])} win{'s' if len(side) == 1 else ''}{when}"


def heading(encounter: Encounter) -> str:
    fight = encounter.fight
    if encounter.is_over or not fight.round:
        return "Fight over" if encounter.is_over else "Setting up"
    return f"Round {fight.round}" + (f", {titled(fight.turn)}" if fight.turn else "")


def moment_in_words(encounter: Encounter) -> str:
    fight = encounter.fight
    part = "end" if encounter.is_turn_spent else "middle" if fight.taken else "start"
    return f"the {part} of {possessive(fight.turn)} turn" if fight.turn else "here"


def _was(state: State, who: CharacterId, name: str, value: Value) -> str:
    """What a field held before the fight changed it, if it holds something else now."""
    first = state.first_value(who, name)
    return "" if first is None or first == source_parts(value) else as_source(first) or '""'


def _value(scene: Scene, who: CharacterId, field: Field) -> Value:
    with suppress(RulesError):
        return evaluate(scene, field.derived, who)[0] if field.derived else scene.cast[who].values[field.name]
    return None


def _facts(encounter: Encounter, scene: Scene | None, who: CharacterId, vital: set[Field]) -> Iterator[str]:
    """What has changed, what is not as it starts, and what the fighter's staying in the fight hangs on."""
    program, values = encounter.program, encounter.sheets[who].values
    for name, field in program.fields_of(who).items():
        if field.notes.hidden or field.effect or field.lists_effects:
            continue
        if name in values:
            value, was = values[name], _was(encounter.state, who, name, values[name])
            is_unusual = not field.start and field.default is not MISSING and value != field.default
            if was or (name in program.changing and (is_unusual or (field in vital and bool(value)))):
                yield named(field.label, value) + (f" (was {was})" if is_number(value) and was not in ("", "0") else "")
        elif scene and field.derived and field.type is t.BOOL and _value(scene, who, field):
            yield from [field.label] if any(one.name in program.changing for one in fields_used(field)) else []


def _effects(scene: Scene, who: CharacterId) -> Iterator[str]:
    """Each with the time that it has left."""
    program = scene.program
    borne = [one for one in effects_borne(program, scene.cast[who].values) if not program.effects[one].notes.hidden]
    yield from (borne_in_words(program, one) for one in borne)
    for effect in program.effects.values():
        if effect.when and not effect.notes.hidden and _value(scene, who, effect.borne):
            yield effect.label


def _gauges(encounter: Encounter, scene: Scene, who: CharacterId, vital: set[Field]) -> Iterator[FieldGauge]:
    for name, value in scene.cast[who].values.items():
        field = encounter.program.fields_of(who)[name]
        if field in vital and name in encounter.program.changing and is_number(value) and not field.notes.hidden:
            high = bounds(scene, who, field)[1]
            full = max(value, read_number(str(encounter.state.first_value(who, name))) or 0) if high is None else high
            yield from [FieldGauge(name, field.label, float(value), float(full))] if full > 0 else []


def table_view(encounter: Encounter) -> TableView:
    fight, scene, fighters = encounter.fight, None, []
    vital = fields_used(encounter.rules.out, encounter.rules.down)
    turn = None if encounter.is_over else fight.turn
    with suppress(RulesError):
        scene = encounter.scene_of(fight.sides, strict=False)
    for who in fight.in_order:
        view = FighterView(
            name=str(who),
            side=fight.sides.index(fight.side_of(who)) + 1,
            status="out" if who in fight.out else "down" if who in fight.down else "",
            is_player=who in fight.players,
            has_turn=who == turn,
            initiative="/".join(map(in_words, fight.initiative.get(who, ()))),
            facts=tuple(_facts(encounter, scene, who, vital)),
            effects=tuple(_effects(scene, who)) if scene else (),
            gauges=tuple(_gauges(encounter, scene, who, vital)) if scene else (),
        )
        fighters.append(view)
    shared = tuple(_facts(encounter, None, SHARED, set())) if SHARED in encounter.sheets else ()
    idle = tuple(map(str, encounter.on_no_side))
    return TableView(heading(encounter), fight.round, turn, outcome(encounter), tuple(fighters), shared, idle)


def sheet_view(state: State, sheets: StoredSheets, who: CharacterId, *, hidden: bool = False) -> InfoTable:
    program, rows = sheets.program, []
    scene = SceneBuilder(program, None, sheets).for_fight([[] if program.is_shared(who) else [scalar(who)]], [])[0]
    for name, field in scene.program.fields_of(who).items():
        if field.lists_effects:
            rows.append((name, ", ".join(_effects(scene, who)) or "none", ""))
        elif not (field.effect or field is scene.program.had_turn) and (hidden or not field.notes.hidden):
            was = _was(state, who, name, value := _value(scene, who, field))
            rows.append((name, as_source(value) if was else nested(value), was))
    return InfoTable(titled(who), tuple(rows))
