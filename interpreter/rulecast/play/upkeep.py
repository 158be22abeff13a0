"""Upkeep runs as a turn begins, before it is known who will take it. An action that does its own takes that back."""

import re
from typing import Any

from rulecast.language.model.program import Action
from rulecast.language.model.uses import actions_run_by, reachable
from rulecast.play.table import Table

_WHOLE = re.compile(r"-?[0-9]{1,100}")


def is_part_of(upkeep: Action, action: Action) -> bool:
    return upkeep in reachable(action, by=actions_run_by)


def note_upkeep(table: Table, before: dict[str, dict[str, Any]], thrown: list[tuple[str, int]]) -> None:
    for who, fields in table.stored().items():
        for name, old in before.get(who, {}).items():
            if fields[name] != old:
                table.seating.upkeep.setdefault(who, {})[name] = [old, fields[name]]
    for purpose, face in thrown:
        table.seating.upkeep_dice.setdefault(purpose, []).append(str(face))


def take_back_upkeep(table: Table) -> dict[str, list[int]]:
    """Gives its dice, so that they fall the same way again. What was changed since then stays changed."""
    seating, stored = table.seating, table.stored()
    for name, fields in seating.upkeep.items():
        for field, (before, after) in fields.items():
            if (who := table.kept.find(name)) is None or (now := stored[who].get(field)) is None:
                continue
            if now == after:
                table.restore(who, field, before)
            elif all(_WHOLE.fullmatch(str(one)) for one in (now, before, after)):
                table.restore(who, field, int(now) + int(before) - int(after))
    dice = {purpose: [*map(int, faces)] for purpose, faces in seating.upkeep_dice.items()}
    seating.upkeep, seating.upkeep_dice = {}, {}
    table.test(None)
    return dice
