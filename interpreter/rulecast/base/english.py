"""The bits of grammar that messages, traces and the rulebook share."""

import re
from collections.abc import Sequence

_DESCRIBES = re.compile(
    r"(\w{2,}(ed|ing|en|ous|[ia]ble|less|ful|ive|ant)|prone|blind|deaf|asleep|afraid|drunk|sick|slow|weak|wary|dead"
    r"|stuck|bound|held|down|high|on|in|off|out|under)\b",
    re.IGNORECASE,
)


def is_adjectival(words: str) -> bool:
    """Whether someone can be said to be this, as with "poisoned" or "in cover", and not with "rage"."""
    return bool(_DESCRIBES.match(words))


def series(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def is_plural(noun: str) -> bool:
    return noun.endswith(("s", "dice")) and not noun.endswith(("ss", "us", "is"))


def singular(noun: str) -> str:
    return re.sub(r"(?<=ss)es$|s$", "", noun) if is_plural(noun) else noun


def article(noun: str) -> str:
    return "an" if noun[:1].lower() in "aeiou" else "a"
