"""State files: the characters at a real table, the fight that they are in, and a log that can be undone."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Self

from rulecast.api.actions import Dice, Prompt, play
from rulecast.api.loading import load
from rulecast.api.rules import Ruleset
from rulecast.base.names import several
from rulecast.base.problems import Problem, RulesError, named
from rulecast.engine.requests import Values, given_values
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.stored import StoredSheets
from rulecast.fight.line_up import LineUp
from rulecast.language.model.program import Program
from rulecast.language.model.values import CharacterId
from rulecast.play import views
from rulecast.play.dice import Answered, Answers, TableDice, Unanswered
from rulecast.play.encounter import Encounter
from rulecast.play.events import InfoTable, TableView, Undone
from rulecast.play.referee import Referee
from rulecast.play.resolving import resolve_in
from rulecast.play.state import State
from rulecast.play.storage import InMemory, OnDisk, Storage
from rulecast.source.nodes import as_written
from rulecast.words.results import Result

_LATEST = 20  # entries of the log
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class StateSummary:
    """What `rulecast show` prints. Where the rules give no `view`, it has the `characters` as they are stored."""

    ruleset: str
    view: TableView | InfoTable | None
    characters: Mapping[str, Mapping[str, Any]]
    log: tuple[Mapping[str, Any], ...]  # its last entries
    log_length: int
    warnings: tuple[Problem, ...]


def as_plain_data(stored: Any) -> Any:
    """Text that is plainly a whole number, a boolean or none becomes one."""
    if isinstance(stored, Mapping):
        return {key: as_plain_data(item) for key, item in stored.items()}
    if isinstance(stored, list):
        return [as_plain_data(item) for item in stored]
    if type(stored) is not str:
        return stored
    return int(stored) if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", stored) else _WORDS.get(stored, stored)


class StateFile:
    """It is read anew for each call, and need not exist before the first that changes it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.storage: Storage = OnDisk(self.path)

    @classmethod
    def in_memory(cls, text: str = "", path: str | os.PathLike[str] = "state.yaml") -> Self:
        """No file is touched. Its ruleset is named as if it lay at `path`."""
        state = cls(path)
        state.storage = InMemory(state.path, text)
        return state

    @property
    def text(self) -> str:
        return self.storage.read(may_be_new=True).text

    @property
    def ruleset(self) -> str:
        """The one that it was last used with, as `load` takes it from here. A new file has none."""
        return State(self.storage, may_be_new=True).find_ruleset()

    def resolve(
        self,
        rules: Ruleset,
        action: str,
        values: Values | None = None,
        *,
        seed: int | None = None,
        dice: Dice | None = None,
        choices: Iterable[object] | None = None,
        prompt: Prompt | None = None,
    ) -> Result:
        """Play one action on the named characters, and keep them as it leaves them.

        No lock is held while a `prompt` waits. If the file is saved meanwhile, the action is played again on it.
        """
        chosen, given = named(rules.program.actions, action, "action"), given_values(values)
        dice = dice if isinstance(dice, str) or not isinstance(dice, Iterable) else list(dice)
        choices = None if choices is None else several(choices)
        answered: Answered = ()
        while True:
            state, ask = State(self.storage, may_be_new=True), Answers(answered).prompt if prompt else None
            try:
                run = partial(play, seed=seed, dice=dice, choices=choices, prompt=ask)
                result = resolve_in(state, rules.program, chosen, given, run)
            except Unanswered as asked:
                with self.storage.locked():
                    pass  # a file that cannot be saved is refused before anyone rolls
                answered = asked.answered(prompt(asked.question.text) if prompt else "")
            else:
                if state.save():
                    return result

    def undo(self) -> Undone:
        """Take back the last entry of the log. It needs no ruleset."""
        undone = Undone((state := State(self.storage)).undo())
        return undone if state.save() else self.undo()

    def characters(self) -> dict[str, dict[str, Any]]:
        """Each one's stored fields."""
        state = State(self.storage)
        return {name: as_plain_data(state.fields(name)) for name in state.document.characters.names}

    def data(self, name: str | None = None) -> dict[str, Any]:
        """All of the file, checked. With a `name`, the other characters are left out."""
        state = State(self.storage)
        data: dict[str, Any] = as_plain_data(as_written(state.document.whole()))
        if name is not None:
            data["characters"] = {(key := state.stored_name(name)): data["characters"][key]}
        return data

    def show(self, name: str | None = None, *, hidden: bool = False, cached: bool = False) -> StateSummary:
        """The fight, or one character. With `hidden`, it has hidden fields too, and all of the log."""
        state, view = State(self.storage), None
        names = state.document.characters.names if name is None else [state.stored_name(name)]
        if name is not None or state.play.pairs:
            try:
                view = _view(state, load(state.find_ruleset(), cached=cached).program, name and names[0], hidden)
            except RulesError as error:
                fault = error.problems[0]
                state.warn_of_ruleset(f"the characters are shown as they are stored, since {fault.message}", fault.hint)
        characters, length = {one: state.fields(one) for one in names if not view}, state.document.log_length
        log = state.document.last_entries(0 if name else length if hidden else _LATEST)
        return StateSummary(state.stored_ruleset, view, characters, tuple(log), length, tuple(state.warnings))

    def sheets(self, program: Program) -> StoredSheets:
        """For a request that starts from these characters."""
        return State(self.storage).sheets(program)

    def line_up(self, program: Program, given: Sequence[Given]) -> LineUp:
        """For a request that goes on with the fight."""
        return Encounter(State(self.storage), program).from_here(given)


def _view(state: State, program: Program, name: str | None, hidden: bool) -> TableView | InfoTable:
    if name:
        sheets = state.sheets(program)
        return views.sheet_view(state, sheets, sheets.find(name) or CharacterId(name), hidden=hidden)
    Referee(encounter := Encounter(state, program), TableDice(Random(0))).notice_edits()
    return views.table_view(encounter)
