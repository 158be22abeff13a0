"""The named characters at a real table, and a log that can be undone.

Whatever this version does not understand in a state file is written back.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from rulecast.play.storage import Storage, too_large
from rulecast.source.locate import find, is_bundled
from rulecast.source.nodes import Mapping, as_written


class State:
    """A state file as one command reads and changes it. Nothing reaches the file before `save`."""

    def __init__(self, storage: Storage, *, may_be_new: bool = False) -> None:
        self.storage, self.document = storage, StateDocument(storage.read(may_be_new=may_be_new))
        self.place = self.document.place
        self.warnings: list[Problem] = []
        self._folder = Path(os.path.realpath(storage.path)).parent

    def save(self) -> bool:
        """Under the storage's lock. It gives way to whatever was saved since this was read, and says if it saved."""
        text, source = self.document.text(), self.document.source
        if len(text.encode()) > max(limits.STATE_BYTES, len(source.text.encode())):
            raise too_large(self.storage.path)
        if is_current := self.storage.still_holds(source):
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

    def name_for(self, program: Program) -> str:
        """A bundled ruleset's name, or the path from this file. A link stays a link."""
        source = program.tree.source
        if is_bundled(real := Path(source.path or source.name)):
            return real.relative_to(RULESETS).with_suffix("").as_posix()
        return _relative(Path(source.name) if os.path.realpath(source.name) == str(real) else real, self._folder)

    def use_rules(self, program: Program) -> None:
        if (name := self.name_for(program)) == (was := self.stored_ruleset):
            return
        if was and os.path.realpath(self._ruleset_file() or was) != program.tree.source.path:
            self.warn_of_ruleset(f"this file was last used with `{was}`", "all of it is kept")
        self.document.sections.put("ruleset", name)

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

    def first_values(self, who: str) -> Data:
        """The fields that have changed in this fight, as they first were, by folded name."""
        return {fold(key.text): as_written(node) for key, node in self.play.mapping("first").mapping(fold(who))}

    def log(self, entry: Data, sheets: StoredSheets, play: Data | None = None) -> None:
        """Store the sheets, and the keys of `play`. The entry keeps what they replace."""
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
            values.setdefault(program.effect_list.name, [])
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
        for name in entry.get("changes", {}) | entry.get("added", {}):
            fields = self.fields(name)
            for field, (before, after) in entry.get("changes", {}).get(name, {}).items():
                self._refuse_edit(name, field, after)
                fields[field] = before
            for field, value in entry.get("added", {}).get(name, {}).items():
                self._refuse_edit(name, field, value)
                del fields[field]
            self._put_character(name, fields)
        for name, joined in entry.get("joined", {}).items():
            for field in self.fields(name):
                self._refuse_edit(name, field, joined.get(field))
            self._put_character(name, None)
        self._put_play(as_written(self.play) | entry.get("play_was", {}))
        return entry

    def _refuse_edit(self, name: str, field: str, logged: Any) -> None:
        if self.fields(name).get(field) != logged:
            sheet = self.document.character(name)
            node = sheet.get(fold(field)) if sheet else None
            hint = "remove it first" if logged is None else f"undoing would lose that; put it back to `{logged}` first"
            place = node.place if node else self.place
            raise place.error("state", f"`{name}.{field}` was edited after the last action", hint)


@contextmanager
def changing(storage: Storage, *, may_be_new: bool = False) -> Iterator[State]:
    """Under the lock. It is saved if the block ends well."""
    with storage.locked():
        state = State(storage, may_be_new=may_be_new)
        yield state
        if not state.save():
            hint = "nothing was changed; give the command again"
            raise state.place.error("state", f"{storage.path} was saved by another program meanwhile", hint)


def stored_fields(program: Program, sheet: Sheet) -> Data:
    """With its effects in place of their counters. Who has had a turn is kept with the fight."""
    had_turn = program.had_turn.name if program.had_turn else None
    return as_stored(program, sheet.who, {name: value for name, value in sheet.values.items() if name != had_turn})


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # it is on another drive
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.absolute().as_posix()


def _key_in(keys: list[str], name: str) -> str:
    return str(name if name in keys else spelled_in(keys, name) or name)
