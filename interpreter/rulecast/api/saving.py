"""The one file that a front end may change: read, edited with its comments and layout kept, and saved safely."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from rulecast.api.editing import Document
from rulecast.api.rules import Ruleset
from rulecast.base import files
from rulecast.base.names import fold, titled
from rulecast.base.problems import Problem, Source, whole_file
from rulecast.source.kinds import kind_of_file
from rulecast.source.locate import find, is_bundled
from rulecast.source.nodes import as_written
from rulecast.source.splice import KeyPath, data_of, path_at, spliced, value_at
from rulecast.source.write import to_yaml

Change = tuple[KeyPath, Any]  # text, or lists and dicts of it; None takes the key out


@dataclass(frozen=True)
class WorkingFile:
    """A ruleset's file as it was read. For a bundled game, it is a house rule that is yet to be saved."""

    path: Path
    text: str
    base: str  # stands for its bytes; empty if there is no such file
    encoding: str = "utf-8"
    line_end: str = "\n"

    def save(self, text: str | None, base: str) -> str:
        """Writes the text, or for None deletes the file, unless it has changed since `base`. Gives the new base."""
        if base != _base_of(self.path):
            message = f"{self.path} was changed elsewhere in the meantime, so nothing was saved"
            hint = "download your version if you want to keep it; discard it to go on from the other"
            raise whole_file(str(self.path)).error("file", message, hint)
        if text is None:
            self.path.unlink()
            return ""
        try:
            data = text.replace("\n", self.line_end).encode(self.encoding)
        except UnicodeEncodeError:
            data = text.replace("\n", self.line_end).encode("utf-8", "replace")
        files.refuse_oversized(len(data), self.path, whole_file(str(self.path)))
        files.write_atomically(self.path, data, overwrite=bool(base))
        return files.fingerprint(data).hex()

    def changed(self, text: str, changes: Iterable[Change]) -> str:
        """`text` is this file's, perhaps unsaved. What it inherits is overridden, or listed under `remove`."""
        for path, value in changes:
            text = spliced(Source(str(self.path), text), path, value)
            rules = Document(self.path, text).rules() if value is None else None
            if rules and value_at(as_written(rules.program.tree), path) is not None:
                source = Source(str(self.path), text)
                removed = value_at(data_of(source), ["remove"]) or []
                removed = removed if isinstance(removed, list) else [removed]
                text = spliced(source, ("remove",), [*removed, ".".join(path)])
        return text

    def appended(self, text: str, path: KeyPath, item: str) -> Change:
        """The change that puts one more in a list; through `add`, if this file only inherits the list."""
        data = data_of(Source(str(self.path), text))
        path = path if value_at(data, path) else ("add", ".".join(path))
        old = value_at(data, path) or []
        return path, [*old, item] if isinstance(old, list) else f"{old}, {item}"

    def keys_at(self, text: str, problem: Problem) -> KeyPath:
        """The folded keys that lead to a problem in this file's `text`."""
        is_here = Path(problem.file).resolve() == self.path.resolve()
        return tuple(map(fold, path_at(Source("", text), problem.line, problem.column))) if is_here else ()


def _base_of(path: Path) -> str:
    return files.fingerprint(files.read_bytes(path)).hex() if path.exists() else ""


def free_path(stem: str) -> Path:
    """For a new ruleset in the current folder."""
    paths = (Path(f"{stem}-{number}.yaml" if number > 1 else f"{stem}.yaml") for number in count(1))
    return next(path for path in paths if not path.exists())


def working_file(ruleset: str) -> WorkingFile:
    path = find(ruleset, Path()) or Path(ruleset)
    if is_bundled(path.resolve()):
        game = path.resolve().relative_to(files.RULESETS).with_suffix("").as_posix()
        text = to_yaml({"format": 1, "extends": game, "name": f"My {titled(fold(Path(game).name))}"})
        return WorkingFile(free_path(f"my-{path.stem}"), text, "")
    if not path.exists():
        return WorkingFile(path, "", "")
    data = files.read_bytes(path)
    text, encoding = files.decode(data, str(path))
    line_end = "\r\n" if "\r\n" in data.decode(encoding) else "\n"
    return WorkingFile(path, text, files.fingerprint(data).hex(), encoding, line_end)


def bundled_names() -> list[str]:
    return list(files.bundled())


def files_of(rules: Ruleset) -> list[Path]:
    """The user's own files that these rules were read from."""
    return [path for path in map(Path, rules.program.paths) if not is_bundled(path)]


def texts_extended(rules: Ruleset) -> dict[str, str]:
    """Each file under these rules, by name; and a bundled game's own."""
    top = rules.program.source
    sources = [*([top] if top.path and is_bundled(Path(top.path)) else []), *top.extends]
    return {source.name: source.text for source in sorted(sources, key=lambda source: source.name)}


def kind_of(path: Path) -> str:
    """One of ruleset, unmarked ruleset, state, character and other. Raises RulesError if it is not text."""
    return kind_of_file(files.decode(files.read_bytes(path), path.name)[0])
