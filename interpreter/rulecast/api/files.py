"""Writing a result to a file."""

from collections.abc import Iterable
from pathlib import Path

from rulecast.base.files import refuse_to_replace, write_atomically


def write_file(path: Path, content: str | bytes, *, force: bool, read_from: Iterable[str]) -> None:
    """Whole or not at all. It replaces a file only with `force`, and never one that the result was `read_from`."""
    refuse_to_replace(path, read_from)
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    write_atomically(path, data, overwrite=force)
