"""The named characters at a real table, and a log that can be undone.

Whatever this version does not understand in a state file is written back.
"""

import os
from collections.abc import Callable, Mapping as AnyMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rulecast.base import limits
from rulecast.base.files import RULESETS
from rulecast.base.names import fold, spelled_in, suggest
from rulecast.base.problems import Problem, argument_place
from rulecast.engine.scene.stored import StoredSheets
from rulecast.language.effects.counters import as_stored
from rulecast.language.model.program import SHARED, Program
from rulecast.language.model.sheets import Sheet
from rulecast.play.document import Data, StateDocument
from rulecast.play.storage import Storage
from rulecast.source.locate import find, is_bundled
from rulecast.source.nodes import Mapping, as_written


class State:
    """A state file as one command reads and changes it. Nothing reaches the file before `save`."""

    def __init__(self, storage: Storage, *, may_be_new: bool = False) -> None:
        self.storage, self.document = storage, StateDocument(storage.read(may_be_new=may_be_new))
        self.place = self.document.place
        self.warnings: list[Problem] = []
        self._folder = Path(os.path.realpath(storage.path)).parent

    def save(self, before_writing: Callable[[], object] = lambda: None) -> bool:
        """It gives way to whatever was saved since this was read, and says if it saved."""
        text, source = self.document.text(), self.document.source
        if len(text.encode()) > max(limits.STATE_BYTES, len(source.text.encode())):
            message = f"{source.name} would be past the limit of {limits.STATE_BYTES:,} bytes"
            raise self.place.error("limit", message, "move the oldest part of its `log` elsewhere")
        with self.storage.locked():
            if is_current := self.storage.read(may_be_new=True).text == source.text:
                before_writing()
                self.storage.write(text)
        return is_current

    @property
    def stored_ruleset(self) -> str:
        return str(as_written(self.document.sections.get("ruleset")))

    def warn_of_ruleset(self, message: str, hint: str) -> None:
        place = node.place if (node := self.document.sections.get("ruleset")) else self.place
        self.warnings.append(place.problem("state", message, hint, "warning"))

    def _ruleset_file(self) -> Path | None:
        """The first release named it from the folder that the command ran in: often this one, or one above the file."""
        folders = (self._folder, Path(), *self._folder.parents)
        return next(filter(None, (find(self.stored_ruleset, folder) for folder in folders)), None)

    def find_ruleset(self) -> str:
        """The name under which its ruleset loads, wherever the command runs."""
        name, found = self.stored_ruleset, self._ruleset_file()
        if found and is_bundled(found) and not Path(name).suffix:
            return name
        path = _relative(found or self._folder / name, Path())
        if found and not find(name, self._folder):
            self.warn_of_ruleset(f"`{name}` is not beside this file, so {path} is used", "give `--rules` for another")
        return path if name else ""

    def use_rules(self, program: Program) -> bool:
        """Names them as a bundled ruleset, or by their path from this file; a link stays a link. Says if it is new."""
        source, was = program.tree.source, self.stored_ruleset
        if is_bundled(real := Path(source.path or source.name)):
            name = real.relative_to(RULESETS).with_suffix("").as_posix()
        else:
            name = _relative(Path(source.name) if os.path.realpath(source.name) == str(real) else real, self._folder)
        if name != was:
            if was and os.path.realpath(self._ruleset_file() or was) != source.path:
                self.warn_of_ruleset(f"this file was last used with `{was}`", "all of it is kept")
            self.document.sections.put("ruleset", name)
        return name != was

    def sheets(self, program: Program) -> StoredSheets:
        return StoredSheets(program, self.document.characters.names, self.document.character, self.warnings)

    def stored_name(self, name: str) -> str:
        if self.document.character(name) is None:
            hint = suggest(name, self.document.characters.names, "it holds none yet")
            message = f"there is no character `{name}` in {self.storage.path}"
            raise argument_place(name).error("unknown-name", message, hint)
        return _key_in(self.document.characters.names, name)

    def fields(self, name: str) -> Data:
        """As they are stored."""
        return as_written(self.document.character(name)) or {}

    @property
    def play(self) -> Mapping:
        node = self.document.sections.get("play")
        return node if isinstance(node, Mapping) else Mapping(self.place.source, 1, 1)

    def first_value(self, who: str, name: str) -> Any:
        """As a field was stored before this fight changed it, if it did."""
        return as_written(self.play.mapping("first").mapping(fold(who)).get(fold(name)))

    def log(self, entry: Data, sheets: StoredSheets, play: Data | None = None) -> None:
        """Store the sheets, and the keys of `play`. The entry keeps what they replace."""
        self.use_rules(sheets.program)
        for who, sheet in sheets.in_use.items():
            self._record(sheets.program, sheet, sheets.as_read.get(who), entry)
        old = as_written(self.play)
        if new := old | (play or {}):
            first = {name: dict(fields) for name, fields in new.get("first", {}).items()}
            for name, changes in entry.get("changes", {}).items():
                first[name] = {field: pair[0] for field, pair in changes.items()} | first.get(name, {})
            fighters = {SHARED, *(fold(who) for side in new.get("sides", ()) for who in side)}
            new["first"] = {name: fields for name, fields in first.items() if fold(name) in fighters}
        entry["play_was"] = {key: old.get(key, []) for key in new if (old.get(key) or []) != (new[key] or [])}
        self._put_play(new)
        self.document.append({key: value for key, value in entry.items() if value})

    def _put_play(self, play: Data) -> None:
        if (play := {key: value for key, value in play.items() if value}) != as_written(self.play):
            self.document.sections.put("play", play or None)

    def _put_character(self, name: str, fields: Data | None) -> None:
        self.document.characters.put(name, fields)
        if repr(as_written(self.document.character(name))) != repr(fields):
            hint = f"nothing was changed; take the comments out of `{name}`, and try again"
            raise self.place.error("state", f"{self.storage.path} would not read back as it was written", hint)

    def _record(self, program: Program, sheet: Sheet, before: Sheet | None, entry: Data) -> None:
        name, values = _key_in(self.document.characters.names, sheet.who), stored_fields(program, sheet)
        if before is None:
            self._put_character(name, values)
            entry.setdefault("joined", {})[name] = values
            return
        fields, was = self.fields(name), stored_fields(program, before)
        if program.effect_list and program.effect_list.name in was:
            name_of_list = program.effect_list.name
            values[name_of_list] = _in_order_of(was[name_of_list], values.get(name_of_list, []))
        for field, value in values.items():
            if repr(was.get(field)) == repr(value):
                continue
            if (key := _key_in([*fields], field)) in fields:
                entry.setdefault("changes", {}).setdefault(name, {})[key] = [fields[key], value]
            else:
                entry.setdefault("added", {}).setdefault(name, {})[key] = value
            fields[key] = value
        if any(name in entry.get(kind, ()) for kind in ("changes", "added")):
            self._put_character(name, fields)

    def undo(self) -> Data:
        """Take back the last action, and give its entry in the log. It needs no ruleset."""
        if not self.document.log_length:
            raise self.place.error("state", "there is nothing to undo", "the log is empty")
        entry = self.document.pop()
        for name, changes in changes_in(entry).items():
            self._refuse_edits(name, {field: after for field, (_, after) in changes.items()})
            fields = self.fields(name) | {field: before for field, (before, _) in changes.items()}
            self._put_character(name, {field: value for field, value in fields.items() if value is not None})
        for name, joined in entry.get("joined", {}).items():
            self._refuse_edits(name, {field: joined.get(field) for field in self.fields(name)})
            self._put_character(name, None)
        self._put_play(as_written(self.play) | entry.get("play_was", {}))
        return entry

    def _refuse_edits(self, name: str, logged: Data) -> None:
        sheet, fields = self.document.character(name), self.fields(name)
        for field in (field for field in logged if fields.get(field) != logged[field]):
            hint = f"undoing would lose that; put it back to `{logged[field]}` first"
            place = node.place if sheet and (node := sheet.get(fold(field))) else self.place
            message = f"`{name}.{field}` was edited after the last action"
            raise place.error("state", message, "remove it first" if logged[field] is None else hint)


def changes_in(entry: AnyMapping[str, Any]) -> dict[str, Data]:
    """For each character of an entry in the log, its fields before and after. One that it gained was None."""
    changes = dict(entry.get("changes", {}))
    for name, added in entry.get("added", {}).items():
        changes[name] = changes.get(name, {}) | {field: (None, value) for field, value in added.items()}
    return changes


def stored_fields(program: Program, sheet: Sheet) -> Data:
    """With its effects in place of their counters. Who has had a turn is kept with the fight."""
    had_turn = program.had_turn.name if program.had_turn else None
    return as_stored(program, sheet.who, {name: value for name, value in sheet.values.items() if name != had_turn})


def _effect_name(stored: Any) -> str:
    return str(stored["effect"] if isinstance(stored, dict) else stored)


def _in_order_of(stored: list[Any], effects: list[Any]) -> list[Any]:
    """Those that the file has already stay in its order, which may be a person's."""
    names = [*map(_effect_name, stored)]
    staying = (one for name in dict.fromkeys(names) for one in effects if _effect_name(one) == name)
    return [next(staying) if _effect_name(one) in names else one for one in effects]


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # it is on another drive
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.absolute().as_posix()


def _key_in(keys: list[str], name: str) -> str:
    return str(name if name in keys else spelled_in(keys, name) or name)
