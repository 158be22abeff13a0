"""The named characters at a real table, and a log that can be undone.

Whatever this version does not understand in a state file is written back.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rulecast.analysis.setup import named
from rulecast.base.names import fold, suggest
from rulecast.base.problems import Place, Problem, argument_place, whole_file
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.stored import StoredSceneBuilder, StoredSheets
from rulecast.engine.task import Result, Task
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import Action, Program
from rulecast.language.model.sheets import Sheet
from rulecast.play.state_file import StateFile, changing
from rulecast.source.nodes import as_written


class State:
    def __init__(self, file: StateFile) -> None:
        self.file, self.tree, self.data = file, file.tree, file.data
        self.warnings: list[Problem] = []

    def kept(self, program: Program) -> StoredSheets:
        kept = StoredSheets(program, self.tree.mapping("characters"))
        self.warnings = kept.warnings
        return kept

    def use_ruleset(self, ruleset: str) -> None:
        if self.data["ruleset"] not in ("", ruleset):
            message = f"this file was last used with `{self.data['ruleset']}`"
            self.warnings.append(
                self.tree.key("ruleset").place.problem("state", message, "all of it is kept", "warning")
            )
        self.data["ruleset"] = ruleset

    def play(
        self,
        program: Program,
        ruleset: str,
        action: Action,
        given: list[Given],
        place: Place,
        resolve: Callable[[Task], Result],
    ) -> Result:
        """Resolve an action on the kept characters, and log it."""
        kept = self.kept(program)
        scene = StoredSceneBuilder(kept, Path()).for_action(action, given, place)
        result = resolve(Task(scene, action))
        self.use_ruleset(ruleset)
        values = {key.text: as_written(value) for key, value in given}
        entry: dict[str, Any] = {"action": action.name, "with": values, "dice": result.dice}
        entry["results"] = {name: source_parts(value) for name, value in result._played.results.items()}
        lasting = result._played.lasting()
        for who, sheet in result._played.after.items():
            if who in lasting:
                self.record(sheet, kept.sheets.get(who), entry)
            elif any(changed == who for changed, *_ in result._played.changes()):
                hint = f"give `{scene.roles.get(who, who)}=NAME:` for a blank sheet, or `NAME:CHARACTER` for a copy"
                self.warnings.append(place.problem("state", f"the unnamed `{who}` is not kept", hint, "warning"))
        self.log(entry)
        return result

    def log(self, entry: dict[str, Any], seating: dict[str, Any] | None = None) -> None:
        """`seating` is the file's `play` section as this entry leaves it. The entry keeps what that replaces."""
        old = self.data.get("play", {})
        new = dict(old if seating is None else seating)
        if new:
            first = new["first"] = {name: dict(fields) for name, fields in new.get("first", {}).items()}
            for name, changes in entry.get("changes", {}).items():
                first[name] = {field: pair[0] for field, pair in changes.items()} | first.get(name, {})
        entry["play_was"] = {key: old.get(key, []) for key in old | new if old.get(key, []) != (new.get(key) or [])}
        self._seat(new)
        self.file.append({key: value for key, value in entry.items() if value})

    def _seat(self, seating: dict[str, Any]) -> None:
        if seating := {key: value for key, value in seating.items() if value}:
            self.data["play"] = seating
            self.data["log"] = self.data.pop("log")  # the log stays last
        else:
            self.data.pop("play", None)

    def record(self, sheet: Sheet, before: Sheet | None, entry: dict[str, Any]) -> None:
        name = _key_in(self.data["characters"], sheet.who)
        if before is None:
            self.data["characters"][name] = {field: source_parts(value) for field, value in sheet.values.items()}
            entry.setdefault("joined", {})[name] = dict(self.data["characters"][name])
            return
        fields = self.data["characters"][name]
        for field, value in sheet.values.items():
            key = _key_in(fields, field)
            if key not in fields:
                entry.setdefault("added", {}).setdefault(name, {})[key] = source_parts(value)
            elif field not in before.values or repr(source_parts(before.values[field])) != repr(source_parts(value)):
                entry.setdefault("changes", {}).setdefault(name, {})[key] = [fields[key], source_parts(value)]
            else:
                continue
            fields[key] = source_parts(value)

    def undo(self) -> dict[str, Any]:
        """Take back the last action, and give its entry in the log. It needs no ruleset."""
        place, entry = whole_file(str(self.file.path)), self.file.pop()
        if entry is None:
            raise place.error("state", "there is nothing to undo", "the log is empty")
        characters = self.data["characters"]

        def unchanged(name: str, field: str, after: object) -> dict[str, Any]:
            fields: dict[str, Any] = characters.get(name, {})
            if fields.get(field) != after:
                node = self.tree.mapping("characters").mapping(fold(name)).get(fold(field))
                hint = (
                    "remove it first" if after is None else f"undoing would lose that; put it back to `{after}` first"
                )
                raise (node.place if node else place).error(
                    "state", f"`{name}.{field}` was edited after the last action", hint
                )
            return fields

        for name, changes in entry.get("changes", {}).items():
            for field, (before, after) in changes.items():
                unchanged(name, field, after)[field] = before
        for name, added in entry.get("added", {}).items():
            for field, value in added.items():
                del unchanged(name, field, value)[field]
        for name, joined in entry.get("joined", {}).items():
            for field in characters.get(name, ()):
                unchanged(name, field, joined.get(field))
            characters.pop(name, None)
        self._seat(self.data.get("play", {}) | entry.get("play_was", {}))
        return entry


def _key_in(mapping: dict[str, Any], name: str) -> str:
    return next((key for key in mapping if fold(key) == fold(name)), str(name))


def typed_back(data: Any) -> Any:
    """For JSON: stored text that is plainly a whole number, a boolean or none, as one."""
    if isinstance(data, dict):
        return {key: typed_back(item) for key, item in data.items()}
    if isinstance(data, list):
        return [typed_back(item) for item in data]
    if type(data) is not str:
        return data
    words = {"true": True, "false": False, "none": None}
    return int(data) if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", data) else words.get(data, data)


def resolve_in_file(
    path: Path, program: Program, ruleset: str, action: str, given: list[Given], resolve: Callable[[Task], Result]
) -> tuple[Result, list[Problem]]:
    """Play one action on the characters that a file keeps, and save it. Gives the warnings too."""
    chosen = named(program.actions, action, "action")
    with changing(path, adding=True) as file:
        state = State(file)
        return state.play(program, ruleset, chosen, given, argument_place(action), resolve), state.warnings


def undo_in_file(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entry that was taken back, and the characters afterwards."""
    with changing(path, adding=False) as file:
        return State(file).undo(), file.data["characters"]


def kept_in(path: Path, program: Program) -> StoredSheets:
    """The characters of a file that is only read."""
    return State(StateFile(path)).kept(program)


def read_state(path: Path, only: str | None = None) -> dict[str, Any]:
    """With `only`, the other characters are left out."""
    data = StateFile(path, whole=True).data
    if only is not None:
        if (name := _key_in(data["characters"], only)) not in data["characters"]:
            hint = suggest(only, data["characters"], "it holds none yet")
            raise argument_place(only).error("unknown-name", f"there is no character `{only}` in {path}", hint)
        data["characters"] = {name: data["characters"][name]}
    return data
