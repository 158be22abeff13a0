"""The bits of grammar that messages, traces and the rulebook share."""

from collections.abc import Sequence


def series(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def article(noun: str) -> str:
    return "an" if noun[:1].lower() in "aeiou" else "a"
