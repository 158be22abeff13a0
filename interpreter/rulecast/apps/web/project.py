"""The files that the workbench may open and write, and the rules as they stand in one browser's tab."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from rulecast.api.editing import Document
from rulecast.api.errors import Problem, RulesError
from rulecast.api.loading import Follower, Version
from rulecast.api.rules import Ruleset
from rulecast.api.saving import Change, WorkingFile, bundled_names, files_of, kind_of, working_file

Outcome = dict[str, Any]  # of a command: what to say, and perhaps a new address or how to undo it
YAML_ENDINGS = (".yaml", ".yml")


def failure(reason: str) -> Outcome:
    return {"failed": True, "said": reason}


@dataclass(frozen=True)
class OpenRules:
    name: str
    file: WorkingFile
    text: str  # with what is unsaved
    base: str  # of the saved file that the text began from
    rules: Ruleset | None  # the last that were good
    previous: Ruleset | None  # whose odds are shown faintly
    problems: tuple[Problem, ...]
    stamp: str  # it changes whenever a saved file does

    @property
    def is_bundled(self) -> bool:
        return self.file.path != Path(self.name)

    @property
    def title(self) -> str:
        return self.rules.program.title if self.rules else self.name

    def about_the_file(self) -> dict[str, Any]:
        """For the page's bar, and its editor."""
        label, needs = str(self.file.path), [path.name for path in files_of(self.rules)] if self.rules else []
        about = f"A change starts your own house rule, {label}." if self.is_bundled else f"Saving writes to {label}."
        found = {"name": self.name, "label": label, "base": self.file.base, "text": self.file.text}
        return found | {"needs": needs, "about": about}


class Project:
    """With a `served` ruleset, that and the house rules begun from it. Without, the current folder and the games."""

    def __init__(self, served: str | None, state: str | None = None) -> None:
        self._names = [served] if served else None
        self._state = state
        self._followers = {served: Follower(served)} if served else {}
        self._documents: dict[str, Document] = {}
        self._last_good: dict[str, Ruleset] = {}
        self._lock = Lock()

    @property
    def is_served(self) -> bool:
        return self._names is not None

    def rulesets(self) -> list[str]:
        """The one to open first is first."""
        if self._names is not None:
            return self._names
        return [*self._in_folder("ruleset", "unmarked ruleset", "other"), *bundled_names()]

    def state_files(self, opened: OpenRules) -> list[str]:
        """Where a fight at the table may be kept. The first need not exist yet."""
        own = Path(Path(opened.name).name) if opened.is_bundled else opened.file.path
        usual = self._state or str(own.with_name(f"{own.stem}-table.yaml"))
        return list(dict.fromkeys([usual, *(() if self.is_served else self._in_folder("state"))]))

    def _in_folder(self, *kinds: str) -> list[str]:
        paths = sorted(path for path in Path().iterdir() if path.suffix.lower() in YAML_ENDINGS)
        return [path.name for path in paths if kind_of(path) in kinds]

    def document(self, name: str, path: Path, text: str) -> Document:
        last = self._documents.get(name)
        if last is None or last.text != text or last.is_stale():
            last = self._documents[name] = Document(path, text, previous=last)
        return last

    def _saved(self, name: str) -> Version:
        with self._lock:
            if name not in self._followers:
                self._followers[name] = Follower(name)
            return self._followers[name].current()

    def open(self, name: str, draft: Mapping[str, str] | None) -> OpenRules:
        file, rules, previous, number = WorkingFile(Path(name), "", ""), None, None, 0
        try:
            saved = self._saved(name)
            rules, previous, problems, number = saved.rules, saved.previous, saved.problems, saved.number
        except RulesError as error:
            problems = error.problems
        with suppress(RulesError):  # the problems say so already
            file = working_file(name)
        if draft:
            document = self.document(name, file.path, draft["text"])
            problems = tuple(one.problem for one in document.findings() if one.problem.severity == "error")
            rules, previous = document.rules() or self._last_good.get(name) or rules, rules
        if rules:
            self._last_good[name] = rules
        text, base = (draft["text"], draft["base"]) if draft else (file.text, file.base)
        return OpenRules(name, file, text, base, rules, previous, problems, f"{number} {file.base}")

    def stamp(self, opened: OpenRules) -> str:
        tables = (path.read_bytes() for path in map(Path, self.state_files(opened)) if path.is_file())
        return f"{opened.stamp} {hashlib.sha256(b''.join(tables)).hexdigest()}"

    def save(self, opened: OpenRules, text: str, base: str) -> Outcome:
        with self._lock:
            after = opened.file.save(text, base)
        name = str(opened.file.path) if opened.is_bundled else opened.name
        undo = {"name": name, "base": after, "text": opened.file.text if base else None, "was": opened.name}
        if not opened.is_bundled:
            return {"said": f"Saved {name}.", "undo": undo}
        said = f"Saved as a new house rule, {name}."
        if self._names is not None:
            self._names = [name, *self._names]
            said += f" Next time, run: rulecast serve {name}"
        return {"said": said, "undo": undo, "address": {"_rules": name}}

    def change(self, opened: OpenRules, changes: Iterable[Change]) -> Outcome:
        """Saves these changes, with whatever was unsaved, if the rules are sound with them."""
        text = opened.file.changed(opened.text, changes)
        findings = Document(opened.file.path, text).findings()
        if errors := [one.problem for one in findings if one.problem.severity == "error"]:
            raise RulesError(errors)
        return self.save(opened, text, opened.base)

    def undo(self, opened: OpenRules, undo: Mapping[str, Any]) -> Outcome:
        with self._lock:
            opened.file.save(undo["text"], undo["base"])
        if undo["text"] is not None:
            return {"said": f"{opened.name} is as it was before that save."}
        self._followers.pop(opened.name, None)
        if self._names is not None and len(self._names) > 1:
            self._names = [name for name in self._names if name != opened.name]
        return {"said": f"The new file {opened.name} is gone again.", "address": {"_rules": undo["was"]}}
