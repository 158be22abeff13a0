"""How a sheet holds its effects, and how they are shown to people instead.

A counter is 0 for an effect that is not borne, and otherwise one more than the ticks that are yet to begin.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rulecast.language.model.printers import in_words, source_parts
from rulecast.language.model.program import Effect, Program
from rulecast.language.model.values import BorneEffect, Change, CharacterId, Value, Word

ABSENT, LAST, LASTING = 0, 1, 1_000_000
UNROLLED = -1  # less the counter that was running: it was given as a value, and `lasts` is rolled when it first matters


def counter_for(lasts: int) -> int:
    return min(max(lasts, 0) + LAST, LASTING)


def least_counter(counter: int) -> int:
    """What a counter is at the least, whatever is yet to be rolled."""
    return counter if counter >= ABSENT else UNROLLED - counter


def effects_borne(program: Program, values: Mapping[str, Value]) -> tuple[BorneEffect, ...]:
    """Those that were given, in the order declared. One that comes `when` something holds is on no sheet."""
    borne = []
    for one in program.effects.values():
        counter, giver = values.get(one.counter.name, ABSENT), values.get(one.giver.name)
        if count := least_counter(counter):
            borne.append(BorneEffect.of(one.name, None if count == LASTING else count - LAST, giver))
        if counter <= UNROLLED:
            borne.append(BorneEffect.of(one.name, None, giver))
    return tuple(borne)


def time_left(effect: Effect, ticks: int) -> str:
    unit = "round" if effect.ticks == "after_round" else "turn"
    return f"this {unit}" if not ticks else f"{ticks} {unit}{'s' if ticks > 1 else ''}"


def borne_in_words(program: Program, borne: BorneEffect) -> str:
    """As a roster has it: `marked (2 turns, by Ana)`."""
    effect = program.effects[borne]
    parts = [] if borne.lasts is None else [time_left(effect, borne.lasts)]
    parts += [f"by {in_words(borne.giver)}"] if borne.giver else []
    return effect.label + (f" ({', '.join(parts)})" if parts else "")


def as_stored(program: Program, who: CharacterId, values: Mapping[str, Value]) -> dict[str, Any]:
    """A sheet as lists, dicts and text, which read back as the same sheet."""
    fields, borne = program.fields_of(who), effects_borne(program, values)
    stored = {name: source_parts(value) for name, value in values.items() if not fields[name].effect}
    if program.had_turn and not values.get(program.had_turn.name):
        stored.pop(program.had_turn.name, None)
    if borne and program.effect_list:
        return stored | {program.effect_list.name: list(map(source_parts, borne))}
    # Where the game has a field of that name itself, the counters have to stand for the effects.
    return stored | {name: source_parts(value) for name, value in values.items() if value and fields[name].effect}


def without_counters(
    program: Program, changes: Iterable[Change], values_of: Callable[[CharacterId], dict[str, Value]]
) -> list[Change]:
    """With a change to `effects` for whoever gained or lost one. `values_of` gives a sheet as the changes left it."""
    found: list[Change] = []
    earlier: dict[CharacterId, dict[str, Value]] = {}
    for who, name, old, new in changes:
        if (field := program.fields_of(who)[name]).effect:
            earlier.setdefault(who, {})[name] = old
        elif field is not program.had_turn:
            found.append((who, name, old, new))
    for who, counters in earlier.items():
        now = values_of(who)
        old, new = (tuple(map(Word, dict.fromkeys(effects_borne(program, one)))) for one in (now | counters, now))
        if old != new and program.effect_list:
            found.append((who, program.effect_list.name, old, new))
    return found
