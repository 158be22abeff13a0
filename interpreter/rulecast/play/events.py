"""What `play`'s commands give back. None of it is styled: `render/play.py` and the workbench each show it their way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rulecast.fight.tally import FightOdds
from rulecast.words.lines import Trace

Kind = Literal["round", "initiative", "turn", "action", "why", "refusal", "change", "table", "aside", "result"]


@dataclass(frozen=True)
class Announcement:
    """A sentence that the game master would say. That of an action, and of `why`, has its `trace`."""

    kind: Kind
    text: str
    who: str | None = None
    trace: Trace | None = None


@dataclass(frozen=True)
class FieldGauge:
    """A number that a fighter's staying in the fight hangs on. `full` is its `max`, or else what it first was."""

    field: str
    label: str
    value: float
    full: float


@dataclass(frozen=True)
class FighterView:
    """`side` counts from 1. `facts` are the fields worth telling, such as `hp 18 (was 30)`."""

    name: str
    side: int
    status: Literal["", "down", "out"]
    is_player: bool
    has_turn: bool
    initiative: str
    facts: tuple[str, ...]
    effects: tuple[str, ...]
    gauges: tuple[FieldGauge, ...]


@dataclass(frozen=True)
class TableView:
    """The fighters are in this round's order. `heading` says where the fight stands, and `outcome` how it ended."""

    heading: str
    round: int
    turn: str | None
    outcome: str | None
    fighters: tuple[FighterView, ...]
    shared: tuple[str, ...]
    on_no_side: tuple[str, ...]


@dataclass(frozen=True)
class InfoTable:
    """A sheet, or help. Each row is a name, what it holds or does, and what it held before the fight changed it."""

    heading: str
    rows: tuple[tuple[str, str, str], ...]
    about: str = ""


@dataclass(frozen=True)
class Forecast:
    """`since` is the moment that the odds count from, in words."""

    since: str
    odds: FightOdds


@dataclass(frozen=True)
class Undone:
    """`entry` is what the log held."""

    entry: Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
    """An input that can be given on an action's line. `options` has a label for each value, if they can be listed."""

    name: str
    label: str
    default: str
    options: Mapping[str, str]


@dataclass(frozen=True)
class ActionOffer:
    """`target` is the input that the first name on its line fills."""

    name: str
    about: str
    target: str | None
    settings: tuple[Setting, ...]


@dataclass(frozen=True)
class Menu:
    """What a line can be made of, for a front end with buttons. Each name has its label."""

    actions: tuple[ActionOffer, ...]
    characters: Mapping[str, str]
    fields: Mapping[str, str]
    effects: Mapping[str, str]
    has_initiative: bool


TableEvent = Announcement | TableView | InfoTable | Forecast | Undone
