"""Names match in any letter case, and a space or hyphen in one is an underscore."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
Name = TypeVar("Name", bound=str)

KEYWORDS = frozenset({"and", "or", "not", "if", "else", "in", "for", "true", "false", "none"})
NOTE_KEYS = frozenset({"about", "source", "assumed"})
WORDING_KEYS = frozenset({"label", "reads", "hidden", "expected"})
_DICE_SHAPED = re.compile(r"\d*d(\d+|f)((k[hl]?|d[hl])\d*|(e|ro?)\d+)*(x\d*)?")
_LISTED = 12
_COMPARED = 2_000


def encodable(text: str) -> str:
    """With the bytes of an argument that was not UTF-8 spelled out, so that it can be written and read back."""
    return text.encode("utf-8", "backslashreplace").decode()


def canonical(text: str) -> str:
    """A name as it was declared, with underscores."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
        text = encodable(text)
    return text.strip().replace(" ", "_").replace("-", "_")


def fold(text: str) -> str:
    """The spelling under which names are compared."""
    return canonical(text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold()


def spelled_in(names: Iterable[Name], spelling: str) -> Name | None:
    """The one of these that is the same name."""
    wanted = fold(spelling)
    return next((name for name in names if fold(name) == wanted), None)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def titled(name: str) -> str:
    return spoken(name[:1].upper() + name[1:])


def is_reserved(name: str) -> bool:
    folded = fold(name)
    return folded in KEYWORDS or _DICE_SHAPED.fullmatch(folded) is not None


class Suggestion(str):
    """A hint that offers a name in place of a slip."""

    meant: str

    def __new__(cls, meant: str, more: str = "") -> Suggestion:
        hint = super().__new__(cls, f"did you mean `{meant}`?{more}")
        hint.meant = meant
        return hint

    def __reduce__(self) -> tuple[type[Suggestion], tuple[str, str]]:
        return Suggestion, (self.meant, self.partition("`?")[2])


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known name that a slip of the pen most likely meant."""
    from difflib import get_close_matches

    word = fold(word)[:100]
    by_fold = {fold(name): name for name in known}
    if len(by_fold) > _COMPARED:
        by_fold = dict(islice((item for item in by_fold.items() if item[0][:2] == word[:2]), _COMPARED))
    swapped = [name for name in by_fold if len(name) == len(word) and sorted(name) == sorted(word)]
    matches = get_close_matches(word, swapped, 1, 0.4) or get_close_matches(word, by_fold, 1, 0.65)
    return by_fold[matches[0]] if matches else None


def listed(names: Iterable[str], most: int = _LISTED) -> str:
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"`{name}`" for name in names[:most]) + more


def suggest(word: str, known: Iterable[str], otherwise: str = "declare it first") -> str:
    """A hint for a name that is not known."""
    known = list(known)
    if match := closest(word, known):
        return Suggestion(match)
    return f"choose from {listed(known)}" if known else otherwise


def several(things: str | Iterable[T]) -> list[str | T]:
    """A lone text is a list of one, and not of its letters."""
    return [things] if isinstance(things, str) else list(things)


def shortened(text: str, most: int = 60) -> str:
    text = " ".join(text[: most * 4].split())
    return text if len(text) <= most else text[: most - 3] + "..."


class Names(Mapping[str, T]):
    """Things by their declared name, found by any spelling of it. It is read-only."""

    def __init__(self, things: Mapping[str, T] | Iterable[tuple[str, T]] = ()) -> None:
        self._things = dict(things)
        self._declared = {fold(name): name for name in self._things}

    def __getitem__(self, name: str) -> T:
        return self._things[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._things)

    def __len__(self) -> int:
        return len(self._things)

    def __contains__(self, name: object) -> bool:
        return name in self._things

    def declared(self, spelling: str) -> str | None:
        return self._declared.get(fold(spelling))

    def find(self, spelling: str) -> T | None:
        name = self._declared.get(fold(spelling))
        return None if name is None else self._things[name]
