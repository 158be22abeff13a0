"""Problems: where, what, and how to mend it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

from rulecast.base.names import Names, Suggestion, shortened, suggest

T = TypeVar("T")

# Codes are stable. Each has an entry in docs/problems.md and a file in tests/broken/ that triggers it.
ProblemCode = Literal[
    "bad-dice",
    "bad-name",
    "bad-range",
    "bad-value",
    "blank-character",
    "no-side",
    "conditions",
    "cycle",
    "date-range",
    "dice-given",
    "dice-not-allowed",
    "division-by-zero",
    "duplicate",
    "empty-value",
    "encoding",
    "example-failed",
    "file",
    "format",
    "formula-syntax",
    "gap",
    "import",
    "limit",
    "missing",
    "no-row",
    "none-value",
    "out-of-range",
    "overlap",
    "past-end",
    "read-only",
    "refused",
    "shared",
    "state",
    "structure",
    "too-close",
    "too-large",
    "type",
    "unbalanced",
    "unknown-key",
    "unknown-name",
    "unknown-step",
    "unreachable-row",
    "unread",
    "unused-let",
    "yaml-punctuation",
    "yaml-syntax",
]
Severity = Literal["error", "warning", "note"]  # a note is advice, and never changes the exit status

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")  # as YAML counts lines
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EXCERPT_WIDTH = 160


def inert(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


class Source:
    """A file, or a piece of text from the command line."""

    def __init__(self, name: str, text: str = "", path: str | None = None) -> None:
        self.name = name
        self.text = text
        self.path = path
        self.fingerprint = b""  # of the bytes that it was read from
        self.extends: set[Source] = set()
        self.is_house_rule = False
        self.about: str | None = None
        self.removes: list[str] = []  # the paths of what it takes out of the files that it extends

    @cached_property
    def lines(self) -> list[str]:
        return _LINE_BREAK.split(self.text)

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""


class Place(NamedTuple):
    """A stretch of one line. Lines and columns count from 1."""

    source: Source
    line: int = 1
    column: int = 1
    width: int = 1

    @property
    def file_and_line(self) -> str:
        return f"{self.source.name}:{self.line}"

    def problem(self, code: ProblemCode, message: str, hint: str, severity: Severity = "error") -> Problem:
        excerpt = self.source.line(self.line)
        return Problem(self.source.name, self.line, self.column, severity, code, message, hint, excerpt, self.width)

    def error(self, code: ProblemCode, message: str, hint: str) -> RulesError:
        return RulesError([self.problem(code, message, hint)])


def argument_place(text: str) -> Place:
    """The place of something that the user typed, and that stands in no file."""
    return Place(Source("<input>", text), 1, 1, len(text))


def whole_file(name: str) -> Place:
    """The place of a fault in a file that must not be quoted."""
    return Place(Source(name))


def named(things: Names[T], name: str, what: str, place: Place | None = None) -> T:
    """The thing that a user names, or an error that offers the nearest."""
    found = things.find(name)
    if found is None:
        hint = suggest(name, things, f"this ruleset has no {what}s")
        raise (place or argument_place(name)).error("unknown-name", f"there is no {what} `{shortened(name)}`", hint)
    return found


@dataclass(frozen=True)
class Problem:
    """One fault in the rules or the input."""

    file: str
    line: int
    column: int
    severity: Severity
    code: ProblemCode
    message: str
    hint: str
    excerpt: str = ""
    width: int = 1

    @property
    def meant(self) -> str | None:
        """The name that the hint offers in place of the one that is marked."""
        return self.hint.meant if isinstance(self.hint, Suggestion) else None

    def __str__(self) -> str:
        if self.code == "refused":  # the rules are speaking, and nothing is wrong with the file
            return inert(f"Refused: {self.message} ({self.file}:{self.line})\n{self.hint}".rstrip())
        lines = [f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"]
        if self.excerpt.strip():
            skipped = max(0, self.column - _EXCERPT_WIDTH // 2) if len(self.excerpt) > _EXCERPT_WIDTH else 0
            shown = self.excerpt[skipped : skipped + _EXCERPT_WIDTH].replace("\t", " ")
            before = shown[: self.column - 1 - skipped]
            carets = "^" * max(1, min(self.width, len(shown) - len(before)))
            lines += [f"{self.line:>5} | {shown}", f"      | {' ' * len(inert(before))}{carets}"]
        lines += [f"  {line}" for line in self.hint.splitlines()]
        return inert("\n".join(lines))


class RulesError(Exception):
    """The rules or the input are at fault. `problems` lists every fault that was found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Refused(RulesError):
    """A `require` step refused the action."""


class Problems:
    """Collects problems, so that one run reports them all."""

    def __init__(self) -> None:
        # Anchors and `like` bring one slip up many times.
        self._found: dict[tuple[str, int, int, str], Problem] = {}
        self.errors = 0

    def add(self, *problems: Problem) -> None:
        for problem in problems:
            where = problem.file if problem.file != "<input>" else problem.excerpt
            self._found.setdefault((where, problem.line, problem.column, problem.code), problem)
            self.errors += problem.severity == "error"

    def error(self, place: Place, code: ProblemCode, message: str, hint: str) -> None:
        self.add(place.problem(code, message, hint))

    def warn(self, place: Place, code: ProblemCode, message: str, hint: str) -> None:
        self.add(place.problem(code, message, hint, "warning"))

    def note(self, place: Place, code: ProblemCode, message: str, hint: str) -> None:
        self.add(place.problem(code, message, hint, "note"))

    def sorted(self) -> list[Problem]:
        return sorted(self._found.values(), key=lambda problem: (problem.file, problem.line, problem.column))

    def raise_errors(self) -> None:
        if self.errors:
            raise RulesError(self.sorted())
