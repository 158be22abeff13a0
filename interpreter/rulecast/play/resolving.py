"""One action on the characters of a state file, from outside any fight that it holds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from rulecast.base.problems import argument_place
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import Given
from rulecast.engine.task import Played, Task
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import ActionRule, Program
from rulecast.language.model.sheets import lasting
from rulecast.play.dice import TableDice
from rulecast.play.encounter import Encounter
from rulecast.play.referee import Referee
from rulecast.play.state import State
from rulecast.source.nodes import as_written
from rulecast.words.results import Result, result_of
from rulecast.words.summary import explain


def resolve_in(
    state: State, program: Program, action: ActionRule, given: list[Given], play: Callable[[Task], Played]
) -> Result:
    """It is logged, and those in the fight are tested afresh."""
    place = argument_place(action.name)
    encounter = Encounter(state, program) if program.fight and "sides" in state.play else None
    sheets = encounter.sheets if encounter else state.sheets(program)
    played = play(Task(scene := SceneBuilder(program, Path(), sheets).for_action(action, given, place), action))
    sheets.put((kept := lasting(played.after)).values())
    for who in dict.fromkeys(who for who, *_ in played.changes() if who not in kept):
        hint = f"give `{scene.roles.get(who, who)}=NAME:` for a blank sheet, or `NAME:CHARACTER` for a copy"
        state.warnings.append(place.problem("state", f"the unnamed `{who}` is not kept", hint, "warning"))
    values = {key.text: as_written(value) for key, value in given}
    entry = {"action": action.name, "with": values, "dice": played.dice, "results": source_parts(played.results)}
    if encounter is None:
        state.log(entry, sheets)
        return result_of(played, state.warnings)
    changes, news = Referee(encounter, TableDice(Random(played.seed or 0))).retest(encounter.edited() or ())
    encounter.log(entry)
    tell = partial(explain, program, played.evaluator, played.changes() + changes, *news)
    return replace(result_of(played, state.warnings), tell=tell)
