"""What to import, and all that the user can say about how to read it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

from rulecast.source.loaders import Texts


@dataclass(frozen=True)
class ImportRequest:
    """But for `texts`, these are the options of `rulecast import`. A column goes by its heading or its number."""

    files: Sequence[str | os.PathLike[str]]
    _: KW_ONLY
    out: str | os.PathLike[str] = "imported.yaml"
    texts: Texts = field(default_factory=dict)  # they stand in for the files at their paths, as in `load`
    extends: str | None = None
    name: str | None = None
    catalog: str | None = None
    pick: str | None = None
    roll: str | None = None
    rolls: str | None = None
    weights: str | None = None
    overlap: Literal["first", "last", "both"] | None = None
    skip_bad: bool = False
    header: bool | None = None
    maps: Mapping[str, str] = field(default_factory=dict)  # field: column
    sets: Mapping[str, str] = field(default_factory=dict)  # field: one value for every row
    skips: Sequence[str] = ()
    keeps: Sequence[str] = ()
    separator: str | None = None
    encoding: str | None = None

    @property
    def is_for_a_list(self) -> bool:
        return any((self.catalog, self.maps, self.sets, self.skips, self.keeps))

    @property
    def stem(self) -> str:
        """What is imported is named after this, if it has no name of its own."""
        return "pasted" if self.files[0] == "-" else Path(self.files[0]).stem
