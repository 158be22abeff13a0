"""The text of a state file. It is changed under a lock, and replaced whole.

Its log only grows at the end, so an action neither reads nor rewrites it: only the part around it is parsed.
"""

import copy
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from rulecast.base import limits
from rulecast.base.files import fingerprint, read_bytes, read_source, refuse_read_only, write_atomically
from rulecast.base.problems import Problems, RulesError, Source, whole_file
from rulecast.source import schema
from rulecast.source.kinds import kind_of_file
from rulecast.source.layers import FORMAT, check_format
from rulecast.source.nodes import Mapping, as_written
from rulecast.source.write import to_ruleset, to_yaml
from rulecast.source.yaml_tree import read_tree

Data = dict[str, Any]
_WAIT_SECONDS = 60
_HEADER = "# Kept by `rulecast resolve --state`. You may edit the characters by hand.\n"
_ASIDES = r"(?:[ \t]*(?:#.*)?\n)*"
_LOG = re.compile(rf"^log:(?: *\[\])?(?P<note>[ \t]*(?:#.*)?\n{_ASIDES})(?P<indent> *(?=- )|(?=\S)|\Z)", re.MULTILINE)
_NEXT_KEY = re.compile(r"^(?![\s#]|- )(?=.)", re.MULTILINE)
_QUOTED_ESCAPE = re.compile(r'(?<= )"(?:[^"\\\n]|\\.)*"|(?<=[\[{])"(?:[^"\\\n]|\\.)*"')
_ESCAPE = re.compile(r"\\(?:(uD[89A-F][0-9A-F]{2})|.)")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock is kept among the temporary files, where no version control finds it."""
    from filelock import FileLock, Timeout

    real = Path(os.path.realpath(path))
    if not real.parent.is_dir():
        raise whole_file(str(path)).error("file", f"there is no folder {path.parent}", "make it first")
    user = os.getuid() if hasattr(os, "getuid") else ""
    name = fingerprint(os.fsencode(f"{user}{str(real).casefold()}")).hex()[:32]
    try:
        lock = FileLock(Path(gettempdir(), f"rulecast-{name}.lock"), timeout=_WAIT_SECONDS)
        lock.acquire()
    except Timeout:
        raise whole_file(str(path)).error("state", f"another command is using {path}", "let it finish first") from None
    except OSError as error:
        hint = "check that the temporary folder can be written to"
        raise whole_file(str(path)).error("file", f"cannot lock {path}: {error.strerror}", hint) from None
    try:
        yield
    finally:
        lock.release()


def _readable(quoted: re.Match[str]) -> str:
    """An earlier version could write half a surrogate pair, which YAML cannot read."""
    return _ESCAPE.sub(lambda found: f"\\\\{found[1].lower()}" if found[1] else found[0], quoted[0])


def _tree(source: Source, text: str) -> Mapping:
    problems = Problems()
    is_state = kind_of_file(text) == "state"
    tree = read_tree(Source(source.name, text, source.path), problems, exact_keys=True) if is_state else None
    if not isinstance(tree, Mapping):
        hint = "give a file that `play` or `resolve --state` wrote, or a new name"
        raise whole_file(source.name).error("state", f"{source.name} is not a state file", hint)
    check_format(tree, problems)
    schema.validate(tree, "state", problems)
    for names in (tree.mapping("characters"), *(node for _, node in tree.mapping("characters"))):
        for key in (key for folded, (key, _) in getattr(names, "pairs", {}).items() if folded.startswith(" ")):
            problems.error(key.place, "duplicate", f"`{key.text}` is here twice, in two spellings", "remove one")
    problems.raise_errors()
    return tree


class StateFile:
    """`data` may be changed before `save`. Unless the file is read `whole`, its `log` may be left out of it."""

    def __init__(self, path: Path, *, may_be_new: bool = False, whole: bool = False) -> None:
        self.path = path
        self._source = source = Source(str(path)) if may_be_new and not os.path.lexists(path) else read_source(path)
        empty = _HEADER + f'format: {FORMAT}\nruleset: ""\ncharacters: {{}}\n\nlog: []\n'
        text = source.text.removesuffix("\n") + "\n" if source.text.strip() or not may_be_new else empty
        text = _QUOTED_ESCAPE.sub(_readable, text) if "\\uD" in text else text
        self._text, self._log = text, None if whole else ""
        self._lead = self._note = self._indent = ""
        try:
            self.tree = _tree(source, text if whole else self._take_log())
        except RulesError:
            if self._log is None:
                raise
            self._text, self._log = text, None  # an unusual layout, or a slip whose line must be told rightly
            self.tree = _tree(source, text)
        self.data: Data = as_written(self.tree)
        self._as_read = copy.deepcopy(self.data)

    def _take_log(self) -> str:
        """Part the text into the log's entries and all the rest."""
        found = _LOG.search(self._text)
        if found is None:
            self._log = None
            return self._text
        start = found.end("note")
        end = following.start() if (following := _NEXT_KEY.search(self._text, start)) else len(self._text)
        self._log, self._note = self._text[start:end], found["note"]
        self._indent = found["indent"] if self._log else "  "
        above = self._text[: found.start()].splitlines(keepends=True)
        while above and above[-1][0] in "#\n":  # these are about the log, and stay with it
            self._lead = above.pop() + self._lead
        rest = f"{''.join(above)}log: []\n", self._text[end:]
        self._text = "".join(rest)
        return rest[0] + "\n" * ((self._lead + self._note + self._log).count("\n") - 1 if rest[1] else 0) + rest[1]

    def append(self, entry: Data) -> None:
        if self._log is None:
            self.data["log"].append(entry)
        else:
            self._log += "".join(f"{self._indent}{line}\n" for line in to_yaml([entry]).split("\n")[:-1])

    def is_log_empty(self) -> bool:
        return not self.data["log"] if self._log is None else f"\n{self._indent}- " not in f"\n{self._log}"

    def pop(self) -> Data | None:
        """Take the last entry off the log. Its comments stay."""
        if self._log is None:
            return self.data["log"].pop() if self.data["log"] else None
        start = f"\n{self._log}".rfind(f"\n{self._indent}- ")
        if start < 0:
            return None
        written, self._log = self._log[start:], self._log[:start]
        above = "\n" * (self._source.text.count("\n") - written.count("\n") - 4)  # so that a slip's line is right
        last = _tree(self._source, f"{above}format: 1\nruleset: x\ncharacters: {{}}\nlog:\n{written}")
        if "#" in written:
            from rulecast.source.round_trip import comments_in

            self._log += "".join(f"{self._indent}{comment}\n" for comment in comments_in(written))
        entry: Data = as_written(last.items("log")[-1])
        return entry

    def _written(self) -> str:
        if "#" in self._text.removeprefix(_HEADER):
            from rulecast.source.round_trip import rewritten

            text = rewritten(self._text, self._as_read, self.data)
        else:
            text = _HEADER + to_ruleset(self.data)
        if repr(as_written(_tree(self._source, text))["characters"]) != repr(self.data["characters"]):
            hint = "nothing was changed; take the comments and anchors out of its `characters`, and try again"
            raise whole_file(str(self.path)).error("state", f"{self.path} would not read back as it was written", hint)
        if self._log is None:
            return text
        opening = "log: []" if self.is_log_empty() else "log:"
        log = self._lead + opening + self._note + self._log
        empty_log = re.compile(r"^log: *\[\](.*\n)", re.MULTILINE)
        return empty_log.sub(lambda found: log + found[1].strip(" ").lstrip("\n"), text, count=1)

    def is_current(self) -> bool:
        """Whether the file is still as it was read."""
        if not self._source.fingerprint:
            return not os.path.lexists(self.path)
        return fingerprint(read_bytes(self.path)) == self._source.fingerprint

    def save(self) -> None:
        data, was = self._written().encode("utf-8"), len(self._source.text.encode("utf-8"))
        if len(data) > max(limits.STATE_BYTES, was):
            raise too_large(self.path)
        if not self.is_current():
            hint = "nothing was changed; give the command again"
            raise whole_file(str(self.path)).error("state", f"{self.path} was saved by another program meanwhile", hint)
        write_atomically(self.path, data, overwrite=True)


def too_large(path: Path) -> RulesError:
    message = f"{path} would be past the limit of {limits.STATE_BYTES:,} bytes"
    return whole_file(str(path)).error("limit", message, "move the oldest part of its `log` elsewhere")


@contextmanager
def changing(path: Path, *, adding: bool) -> Iterator[StateFile]:
    """Saves the file if the block ends well."""
    refuse_read_only(path)
    if adding and os.path.isfile(path) and path.stat().st_size > limits.STATE_BYTES:
        raise too_large(path)
    with locked(path):
        file = StateFile(path, may_be_new=adding)
        yield file
        file.save()
