"""Rules that are about to be committed must not lean on a file that will be left behind."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rulecast.base.files import before_reading
from rulecast.base.problems import Place
from rulecast.source.locate import is_bundled


@contextmanager
def reading_only(tracked: Iterable[str]) -> Iterator[None]:
    """Of the files and links under the current folder, any other is refused at the line that names it."""
    top = Path.cwd().resolve()
    known = {top / name for name in tracked}

    def refuse_untracked(path: Path, place: Place) -> None:
        links = (one.parent.resolve() / one.name for one in (path, *path.parents) if one.is_symlink())
        for needed in () if is_bundled(path) else (*links, path.resolve()):
            if needed.is_relative_to(top) and needed not in known and os.path.lexists(needed):
                name = needed.relative_to(top).as_posix()
                raise place.error("file", f"{name} is not in git, so nobody else would have it", f"git add {name}")

    token = before_reading.set(refuse_untracked)
    try:
        yield
    finally:
        before_reading.reset(token)
