"""The phrase tree, in which every formula, step and trace is worded. Its typed spans are resolved by what prints it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from string import Formatter

from rulecast.language.model.printers import possessive
from rulecast.language.model.values import CharacterId, Marks


class Level(IntEnum):
    """How tightly a phrase holds together, so that brackets go only where they are needed."""

    LOOSE = 0
    OR = 1
    AND = 2
    TEST = 3
    SUM = 4
    PRODUCT = 5
    PHRASE = 6
    WORD = 7


@dataclass(frozen=True)
class Reference:
    """The name of something that is told elsewhere: a table, a term, an action, a catalog, a die or an effect."""

    words: str
    thing: object


@dataclass(frozen=True)
class Anchor:
    """The place where a thing is told. It has no words."""

    thing: object


@dataclass(frozen=True)
class Marked:
    """The guesses and house rules behind the words before it. It has no words of its own."""

    marks: Marks


@dataclass(frozen=True)
class Owner:
    """Whose the next thing is. That goes unsaid where it is plain, which is known only once a phrase has its place."""

    who: CharacterId


Span = str | Reference | Anchor | Marked | Owner


@dataclass(frozen=True)
class Phrase:
    parts: tuple[Words, ...] = ()
    level: Level = Level.WORD

    def __iter__(self) -> Iterator[Span]:
        for part in self.parts:
            yield from part if isinstance(part, Phrase) else [part]

    def __str__(self) -> str:
        return "".join(map(_text, self))

    def __bool__(self) -> bool:
        return any(map(_text, self))

    def __add__(self, more: Words) -> Phrase:
        return Phrase((self, more), self.level)

    def within(self, level: Level) -> Phrase:
        """In brackets, if it would not hold together there."""
        return self if self.level >= level else say("({})", self)

    def of(self, subject: CharacterId | None) -> Phrase:
        """Where it is plain that all is about this character."""
        return Phrase(tuple(span for span in self if not (isinstance(span, Owner) and span.who == subject)), self.level)

    def capitalised(self) -> Phrase:
        spans = list(self)
        at = next((at for at, span in enumerate(spans) if _text(span)), None)
        if at is not None:
            words = _text(first := spans[at])
            words = words[0].upper() + words[1:]
            spans[at] = replace(first, words=words) if isinstance(first, Reference) else words
        return Phrase(tuple(spans), self.level)


Words = Phrase | Span


def _text(span: Span) -> str:
    if isinstance(span, Owner):
        return f"{possessive(span.who)} "
    return span if isinstance(span, str) else span.words if isinstance(span, Reference) else ""


def say(template: str, *parts: Words | int, level: Level = Level.WORD, **named: Words) -> Phrase:
    """As `str.format`, but the parts stay whole. The template is never a user's text."""
    found: list[Words] = []
    following = iter(parts)
    for text, field, _, _ in Formatter().parse(template):
        found += [text] if text else []
        if field is not None:
            part = next(following) if not field else parts[int(field)] if field.isdigit() else named[field]
            found.append(str(part) if isinstance(part, int) else part)
    return Phrase(tuple(found), level)


def phrase(*parts: Words) -> Phrase:
    return Phrase(parts)


def joined(parts: Iterable[Words], joint: str, level: Level = Level.WORD) -> Phrase:
    return Phrase(tuple(one for part in parts for one in (joint, part))[1:], level)


def listing(parts: Sequence[Words], last: str = "and", level: Level = Level.WORD) -> Phrase:
    """`a, b and c`."""
    return joined([joined(parts[:-1], ", "), parts[-1]] if len(parts) > 1 else parts, f" {last} ", level)


def sentence(words: Words) -> Phrase:
    whole = phrase(words).capitalised()
    return whole + "." if whole and str(whole).rstrip('”"')[-1:] not in ".!?:" else whole
