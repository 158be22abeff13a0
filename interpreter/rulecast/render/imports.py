"""How a file was read, for the terminal."""

from collections.abc import Iterable, Iterator, Mapping

from rulecast.base.names import shortened
from rulecast.language.model.printers import as_source


def import_report(
    files: Iterable[str], notes: Iterable[str], first_rows: Mapping[str, Mapping[str, object]]
) -> Iterator[str]:
    yield f"Read {', '.join(files)}"
    yield from (f"  {note}" for note in notes)
    for title, rows in first_rows.items():
        yield f"First rows of `{title}`"
        yield from (f"  {key}: {shortened(as_source(row), 110)}" for key, row in rows.items())
