"""A state file: the named characters at a real table, and a log that can be undone.

It is changed under a lock, and replaced whole. Whatever this version does not understand in it is written back.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rulecast.base import limits
from rulecast.base.files import read_source, write_atomically
from rulecast.base.names import canonical, fold, listed
from rulecast.base.problems import Place, Problem, Problems, RulesError, Source, whole_file
from rulecast.check.literals import Literals
from rulecast.check.program import Action, Program
from rulecast.check.values import Who
from rulecast.read import schema
from rulecast.read.kinds import is_state
from rulecast.read.layers import FORMAT, check_format
from rulecast.read.nodes import Mapping, plain
from rulecast.read.write import as_written, to_ruleset
from rulecast.read.yaml_tree import read_tree
from rulecast.run.casting import Casting
from rulecast.run.given import Given
from rulecast.run.scene import Sheet
from rulecast.run.stored import stored
from rulecast.run.task import Result, Task

_WAIT_SECONDS = 60
_HEADER = "# Kept by `rulecast resolve --state`. You may edit the characters by hand."


@contextmanager
def locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    real = Path(os.path.realpath(path))
    if not real.parent.is_dir():
        raise whole_file(str(path)).error("file", f"there is no folder {path.parent}", "make it first")
    lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=_WAIT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise whole_file(str(path)).error("state", f"another command is using {path}", "let it finish first") from None
    except OSError as error:
        hint = "check the folder's permissions and the free space"
        raise whole_file(str(path)).error("file", f"cannot lock {path}: {error.strerror}", hint) from None
    try:
        yield
    finally:
        lock.release()


class State:
    def __init__(self, path: Path, *, may_be_new: bool = False) -> None:
        self.path = path
        self.warnings: list[Problem] = []
        source = Source(str(path)) if may_be_new and not os.path.lexists(path) else read_source(path)
        self.tree = Mapping(source, 1, 1)
        if source.text.strip() or not may_be_new:
            self.tree = self._read(source)
        self.data: dict[str, Any] = {"format": FORMAT, "ruleset": "", "characters": {}, "log": []} | as_written(
            self.tree
        )
        found = (re.search(r"""^(?:[^"'#]*\s)?(#.*)""", line) for line in source.lines)
        self._comments = list(dict.fromkeys([_HEADER, *(match[1] for match in found if match)]))

    def _read(self, source: Source) -> Mapping:
        problems = Problems()
        tree = read_tree(source, problems) if is_state(source.text) else None
        if not isinstance(tree, Mapping):
            hint = "give a file that `resolve --state` wrote, or a new name"
            raise whole_file(source.name).error("state", f"{source.name} is not a state file", hint)
        check_format(tree, problems)
        schema.validate(tree, "state", problems)
        problems.raise_errors()
        return tree

    def save(self) -> None:
        text = "\n".join([*self._comments, to_ruleset(self.data)]).encode("utf-8", "backslashreplace")
        if len(text) > limits.STATE_BYTES:
            message = f"{self.path} would be past the limit of {limits.STATE_BYTES:,} bytes"
            raise whole_file(str(self.path)).error("limit", message, "move the oldest part of its `log` elsewhere")
        write_atomically(self.path, text, overwrite=True)

    def _sheets(
        self, program: Program, into: Literals
    ) -> tuple[dict[Who, Sheet], dict[tuple[Who, str], list[Problem]]]:
        """The characters, and the values that the rules can no longer read."""
        sheets, faults = {}, {}
        for key, node in self.tree.mapping("characters"):
            assert isinstance(node, Mapping)
            who = Who(canonical(key.text))
            sheet = sheets[who] = Sheet(who, named=True)
            gone = []
            for name, value in node:
                field = program.sheet.fields.find(name.text)
                if field is None or field.derived:
                    gone.append(name)
                    continue
                literals = Literals(
                    program, Problems(), loading=False, name_character=lambda one: Who(canonical(one.text))
                )
                read = literals.marked(value, field.type, f"`{field.name}`")[0]
                if literals.problems.errors:
                    faults[who, field.name] = literals.problems.sorted()
                else:
                    sheet.values[field.name] = read
                    into.formulas += literals.formulas
                    into.rules += literals.rules
            if gone:
                message = f"`{key.text}` has {listed(name.text for name in gone)}, which the sheet no longer stores"
                self.warnings.append(
                    gone[0].place.problem("state", message, "it is kept; delete it if you like", "warning")
                )
        return sheets, faults

    def play(
        self,
        program: Program,
        ruleset: str,
        action: Action,
        given: list[Given],
        place: Place,
        resolve: Callable[[Task], Result],
    ) -> Result:
        """Resolve an action on the kept characters, and log it. `save` makes that last."""
        casting = Casting(program, Path())
        kept, faults = self._sheets(program, casting.literals)
        casting.kept = kept
        scene = casting.for_action(action, given, place)
        if blocking := [
            one for key, found in faults.items() if key[0] in scene.cast and key not in casting.given for one in found
        ]:
            raise RulesError(blocking)
        result = resolve(Task(scene, action))
        if self.data["ruleset"] not in ("", ruleset):
            message = f"this file was last used with `{self.data['ruleset']}`"
            self.warnings.append(
                self.tree.key("ruleset").place.problem("state", message, "all of it is kept", "warning")
            )
        self.data["ruleset"] = ruleset
        entry: dict[str, Any] = {
            "action": action.name,
            "with": {key.text: plain(value) for key, value in given},
            "dice": result.dice,
        }
        entry["results"] = {name: stored(value) for name, value in result._played.results.items()}
        lasting = result._played.lasting()
        for who, sheet in result._played.after.items():
            if who in lasting:
                self._record(sheet, kept.get(who), entry)
            elif any(changed == who for changed, *_ in result._played.changes()):
                hint = f"give `{scene.roles.get(who, who)}=NAME:` for a blank sheet, or `NAME:CHARACTER` for a copy"
                self.warnings.append(place.problem("state", f"the unnamed `{who}` is not kept", hint, "warning"))
        self.data["log"].append({key: value for key, value in entry.items() if value})
        return result

    def _record(self, sheet: Sheet, before: Sheet | None, entry: dict[str, Any]) -> None:
        name = _key_in(self.data["characters"], sheet.who)
        if before is None:
            self.data["characters"][name] = {field: stored(value) for field, value in sheet.values.items()}
            entry.setdefault("joined", {})[name] = dict(self.data["characters"][name])
            return
        fields = self.data["characters"][name]
        for field, value in sheet.values.items():
            key = _key_in(fields, field)
            if key not in fields:
                entry.setdefault("added", {}).setdefault(name, {})[key] = stored(value)
            elif field not in before.values or before.values[field] != value:
                entry.setdefault("changes", {}).setdefault(name, {})[key] = [fields[key], stored(value)]
            else:
                continue
            fields[key] = stored(value)

    def undo(self) -> dict[str, Any]:
        """Take back the last action, and give its entry in the log. It needs no ruleset."""
        place = whole_file(str(self.path))
        if not self.data["log"]:
            raise place.error("state", "there is nothing to undo", "the log is empty")
        entry: dict[str, Any] = self.data["log"].pop()
        characters = self.data["characters"]

        def unchanged(name: str, field: str, after: object) -> dict[str, Any]:
            fields: dict[str, Any] = characters.get(name, {})
            if fields.get(field) != after:
                node = self.tree.mapping("characters").mapping(fold(name)).get(fold(field))
                hint = (
                    f"undoing would lose that; put it back to `{after}` first"
                    if after is not None
                    else "remove it first"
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
    return (
        int(data)
        if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", data)
        else {"true": True, "false": False, "none": None}.get(data, data)
    )
