"""Hints that show a line with YAML's quotes put in."""

from rulecast.source.nodes import Scalar


def quoted(text: str) -> str:
    if '"' in text or "\\" in text:
        return "'" + text.replace("'", "''") + "'"
    return f'"{text}"'


def write_this(line: str) -> str:
    return f"put it in quotes:\n  {line.strip()}"


def with_quoted(first: Scalar, last: Scalar, text: str | None = None) -> str:
    """The line of `first`, with everything up to the end of `last` as one quoted value."""
    line = first.source.line(first.line)
    start, end = first.column - 1, last.column - 1 + last.place.width
    return line[:start] + quoted(line[start:end] if text is None else text) + line[end:]
