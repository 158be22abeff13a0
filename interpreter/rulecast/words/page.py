"""What the phrases of a trace are made of, and what they share."""

import re
from typing import NamedTuple

from rulecast.language.model import typed
from rulecast.language.model.printers import possessive
from rulecast.language.model.values import CharacterId
from rulecast.words.history import Term, Work
from rulecast.words.lines import Draft, Line

# How tightly a phrase holds together.
LOOSE, SUM, PRODUCT, ATOM = range(4)
# Whose a thing is goes unsaid where it is plain, which is known only once the phrase has found its place.
OWNER = re.compile("\ue000([^\ue000\ue001]*)\ue001")


class Phrase(NamedTuple):
    text: str
    level: int = ATOM
    copy_of: Term | None = None  # nothing was worked out: it is this name or number
    aside: str = ""  # how it reads inside another phrase, if not as it is or as `value (text)`
    call: Term | None = None  # the text is this call's working; inside another phrase, it goes by its name


def owned_by(who: CharacterId | None) -> str:
    return f"\ue000{who}\ue001" if who else ""


def said_of(subject: CharacterId | None, text: str) -> str:
    return OWNER.sub(lambda found: "" if found[1] == subject else f"{possessive(CharacterId(found[1]))} ", text)


class Page:
    """What the phrases of one trace share."""

    def __init__(self, *, verbose: bool, changing: frozenset[str]) -> None:
        self.verbose = verbose
        self.changing = changing
        self.drafts: list[Draft] = []
        self.lines_of: dict[Work | Term, Draft] = {}
        self.told: set[Term] = set()  # rolls and arguments that have been spelled out
        self.tables: set[str] = set()  # with only one, a column need not say which it is in
        self.repeated: dict[Line, Draft] = {}


class Setting(NamedTuple):
    """Where a formula stands."""

    actor: CharacterId | None  # whom the heading above is about
    roller: CharacterId | None
    is_roller_stated: bool
    depth: int
    label: str = ""
    step: str = ""  # the nearest step that has a name
    inputs: dict[str, str] = {}  # noqa: RUF012 - never changed; the labels of inputs and results, by key


def is_number_only(phrase: Phrase) -> bool:
    return phrase.copy_of is not None and isinstance(phrase.copy_of.expr, typed.Literal)
