"""The checked program: what a ruleset declares. The checker fills it in; nothing changes it afterwards."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from rulecast.base.names import Names, canonical, fold, titled
from rulecast.base.problems import Place, Source
from rulecast.language.model import types as t
from rulecast.language.model.typed import Block, Code, Do, Step, unchecked, walk_steps
from rulecast.language.model.values import (
    MISSING,
    NO_NOTES,
    CharacterId,
    Marks,
    NamedDie,
    Notes,
    Record,
    Value,
    characters_in,
)
from rulecast.source.nodes import Mapping, Scalar
from rulecast.source.ranges import Span, Spans, spell

_UNCHECKED = unchecked(Scalar(Source(""), 1, 1, ""))
SHARED = CharacterId("shared")  # the fields that are nobody's are held on a sheet of this name


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """A field of the sheet, a record or a catalog; a column; an input, a result or an argument."""

    name: str
    type: t.Type
    place: Place
    notes: Notes = NO_NOTES
    default: Value = MISSING
    default_marks: Marks = ()
    expected: bool = False  # leaving it out of an entry is likely a slip, though it has a default
    low: Value = None  # a number or, on the sheet, a Formula
    high: Value = None
    bound_marks: Marks = ()  # which house rules gave the bounds
    start: FormulaRule | None = None
    derived: FormulaRule | None = None
    numbers: frozenset[Value] = frozenset()  # those that the ruleset's records hold here
    followers: tuple[Field, ...] = ()  # whose bounds it can move, each after those that its own bounds read
    moves_others: bool = False  # they may be on anyone's sheet
    adds: tuple[Field, ...] = ()  # what each effect adds to it
    effect: str | None = None  # whose machinery it is
    lists_effects: bool = False  # it is `effects`, which is worked out from the counters, and can be given

    @property
    def can_be_given(self) -> bool:
        return self.lists_effects or not self.derived

    @cached_property
    def key(self) -> str:
        """Of the Local that stands for an input, a result or an argument."""
        return fold(self.name)

    @property
    def default_characters(self) -> list[str]:
        """Whom an input brings in when it is left out: ready-made characters, or a blank one under its own name."""
        if self.default is MISSING:
            return [self.name] if self.type is t.CHARACTER else []
        return [] if isinstance(t.required(self.type), t.MapType) else list(characters_in(self.default))

    @property
    def holds_characters(self) -> bool:
        """One that may be none, or a list or a map of them, too."""
        return t.innermost(self.type) is t.CHARACTER

    @property
    def is_party(self) -> bool:
        """Whether it is an input through which a fight gives the allies or the enemies."""
        is_list = isinstance(self.type, t.ListType) and self.type.item is t.CHARACTER
        return self.key in ("allies", "enemies") and is_list and self.default is MISSING

    @property
    def label(self) -> str:
        return self.notes.called(self.name)


class Constant(NamedTuple):
    name: str
    type: t.Type
    value: Value
    notes: Notes
    place: Place


@dataclass(frozen=True, eq=False, repr=False)
class FormulaRule:
    """A named formula, the value of a formula or template field, or a formula on the sheet."""

    name: str
    scalar: Scalar
    takes: tuple[Field, ...]
    returns: t.Type
    notes: Notes = NO_NOTES
    is_template: bool = False
    body: Code = _UNCHECKED
    reads: Code | None = None  # the author's wording

    @property
    def text(self) -> str:
        return self.scalar.text

    @property
    def place(self) -> Place:
        return self.scalar.place


class Row(NamedTuple):
    spans: Spans
    cells: tuple[Record, ...]  # one for each heading of `across`, else one
    marks: Marks
    key: Scalar
    member: str = ""  # in a table that goes `by` a choice or a catalog; `spans` is then the member's position

    @property
    def name(self) -> str:
        return self.member or spell(self.spans)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    name: str
    place: Place
    notes: Notes
    columns: t.RecordType
    roll: FormulaRule | None = None
    by: t.Choice | t.Catalog | None = None
    across: t.Choice | tuple[Spans, ...] | None = None
    rows: tuple[Row, ...] = ()
    incomplete: bool = False

    @property
    def title(self) -> str:
        return self.notes.label or titled(self.name)

    @cached_property
    def _in_order(self) -> tuple[tuple[Span, Row], ...]:
        return tuple(sorted(((span, row) for row in self.rows for span in row.spans), key=lambda pair: pair[0]))

    def row_for(self, roll: float) -> Row | None:
        at = bisect_right(self._in_order, roll, key=lambda pair: pair[0].low) - 1
        return self._in_order[at][1] if at >= 0 and roll <= self._in_order[at][0].high else None

    @property
    def headings(self) -> list[str]:
        return list(self.across.members) if isinstance(self.across, t.Choice) else list(map(spell, self.across or ()))

    @property
    def ends(self) -> tuple[float, float]:
        return self._in_order[0][0].low, max(span.high for span, _ in self._in_order)


@dataclass(frozen=True, eq=False, repr=False)
class ActionRule:
    name: str
    place: Place
    notes: Notes = NO_NOTES
    inputs: Names[Field] = field(default_factory=Names)
    results: Names[Field] = field(default_factory=Names)
    steps: Block = ()
    end: Block = ()
    title: Code | None = None
    main_result: str | None = None
    names_main_result: bool = False  # or else it is just the first number
    card: Names[Code] = field(default_factory=Names)  # its line in a stat block: a template for each heading
    incomplete: bool = False
    needs_kinds: bool = False  # of one that is no part of a program
    is_upkeep: bool = False  # nobody wrote it: it looks after the effects

    @property
    def characters(self) -> list[Field]:
        """The inputs that are just one character. The first is whoever acts."""
        return [one for one in self.inputs.values() if one.type is t.CHARACTER]

    def all_steps(self) -> Iterator[Step]:
        return walk_steps(self.steps + self.end)

    @cached_property
    def calls(self) -> tuple[Do, ...]:
        return tuple(step for step in self.all_steps() if isinstance(step, Do))


class SymbolDie(NamedTuple):
    die: NamedDie
    notes: Notes
    place: Place


class Character(NamedTuple):
    """A ready-made sheet: the values that it gives."""

    name: str
    given: Record
    place: Place


class CharacterGroup(NamedTuple):
    """Its members stand as they are written in a side: `wolf`, `2xwolf`, `boss:wolf`, or another group."""

    name: str
    members: tuple[Scalar, ...]
    place: Place


class EffectPatch(NamedTuple):
    action: str
    role: str  # the input that must bear the effect
    kind: str  # before, after or instead
    step: str
    steps: Block


@dataclass(frozen=True, eq=False, repr=False)
class Effect:
    """Its formulas and its actions take `bearer` and `giver`; `when` takes just the first."""

    name: str
    key: Scalar
    notes: Notes
    counter: Field
    giver: Field  # none stands for the bearer
    borne: Field
    needs_giver: bool  # otherwise none is kept
    ticks: str
    ticks_on: str
    lasts: FormulaRule | None = None
    holds: FormulaRule | None = None  # its `while`
    when: FormulaRule | None = None
    adds: Names[FormulaRule] = field(default_factory=Names)
    before_turn: ActionRule | None = None
    after_turn: ActionRule | None = None
    patches: tuple[EffectPatch, ...] = ()
    starts: FormulaRule | None = None
    ends: FormulaRule | None = None

    @property
    def place(self) -> Place:
        return self.key.place

    @property
    def label(self) -> str:
        return self.notes.called(self.name)


class LapseAction(NamedTuple):
    """The action that ends each effect whose `while` has failed."""

    action: ActionRule
    causes: frozenset[Field] | None  # None if it takes no change of a field

    def may_follow(self, changed: set[Field]) -> bool:
        return self.causes is None or not self.causes.isdisjoint(changed)


class FightRules(NamedTuple):
    initiative: FormulaRule | None
    round: tuple[ActionRule, ...]
    out: FormulaRule
    limit: int | None
    notes: Notes
    start: tuple[ActionRule, ...] = ()
    before_round: tuple[ActionRule, ...] = ()
    together: tuple[ActionRule, ...] = ()
    target: FormulaRule | None = None
    down: FormulaRule | None = None
    before_turn: tuple[ActionRule, ...] = ()
    after_turn: tuple[ActionRule, ...] = ()
    rolled_once: bool = False  # initiative is
    by_side: bool = False  # likewise
    by_hand_before: tuple[ActionRule, ...] = ()  # a turn that a person takes
    by_hand_after: tuple[ActionRule, ...] = ()
    # No key gives these. Each takes no inputs, and is run once for everyone.
    round_begins: tuple[ActionRule, ...] = ()
    round_ends: tuple[ActionRule, ...] = ()
    fight_ends: tuple[ActionRule, ...] = ()  # when something follows the fight

    @property
    def formulas(self) -> list[FormulaRule]:
        return [one for one in (self.initiative, self.target, self.down, self.out) if one]

    @property
    def actions(self) -> list[ActionRule]:
        """Those that a fight runs by itself."""
        in_a_round = [*self.round_begins, *self.before_round, *self.before_turn, *self.round, *self.after_turn]
        return list(dict.fromkeys([*self.start, *in_a_round, *self.round_ends]))


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    tree: Mapping
    rounding: str = "down"
    rounding_marks: Marks = ()
    types: Names[t.Choice | t.RecordType] = field(default_factory=Names)
    dice: Names[SymbolDie] = field(default_factory=Names)
    die_type: t.Choice = field(default_factory=lambda: t.Choice("die"))  # its members are the names of those
    constants: Names[Constant] = field(default_factory=Names)
    sheet: t.RecordType = field(default_factory=lambda: t.RecordType("sheet"))
    shared: t.RecordType = field(default_factory=lambda: t.RecordType(SHARED))
    characters: Names[Character] = field(default_factory=Names)
    groups: Names[CharacterGroup] = field(default_factory=Names)
    catalogs: Names[t.Catalog] = field(default_factory=Names)
    tables: Names[Table] = field(default_factory=Names)
    formulas: Names[FormulaRule] = field(default_factory=Names)
    actions: Names[ActionRule] = field(default_factory=Names)
    effects: Names[Effect] = field(default_factory=Names)
    effect_type: t.Choice = field(default_factory=lambda: t.Choice("effect"))
    had_turn: Field | None = None  # in this round; an effect that waits for a turn ticks without it otherwise
    fight: FightRules | None = None
    start_order: tuple[Field, ...] = ()  # sheet fields, each after those that its formulas read
    changing: frozenset[str] = frozenset()  # sheet fields that some step sets, or that follow one
    shows_key_order: bool = False  # some rule can tell in which order a map's keys were set
    reads_round: bool = False  # some rule reads `fight.round`
    needs_kinds: bool = False  # some rule can tell which kind of die shows a face
    incomplete: bool = False  # a section was unreadable, so an unknown name is no news
    # A scene has a copy of the program that is narrowed to its own effects.
    whole: Program | None = None
    dormant: frozenset[str] = frozenset()  # the effects that nobody there can come to bear
    lapses: LapseAction | None = None

    @property
    def name(self) -> str:
        return self.tree.text("name") or self.source.name

    @property
    def about(self) -> str | None:
        return self.tree.text("about")

    def is_shared(self, who: str) -> bool:
        return who == SHARED and bool(self.shared.fields)

    def fields_of(self, who: str) -> Names[Field]:
        return self.shared.fields if self.is_shared(who) else self._with_counters

    @cached_property
    def _with_counters(self) -> Names[Field]:
        counters = {one.name: one for one in (self.whole or self).counters}
        return Names({**self.sheet.fields, **counters}) if counters else self.sheet.fields

    @property
    def counters(self) -> list[Field]:
        """What every sheet stores for the effects."""
        given = [one for one in self.effects.values() if not one.when and one.name not in self.dormant]
        givers = [one.giver for one in given if one.needs_giver]
        return [*(one.counter for one in given), *givers, *filter(None, [self.had_turn])]

    @property
    def effect_list(self) -> Field | None:
        found = self.sheet.fields.get("effects")
        return found if found and found.lists_effects else None

    @property
    def all_actions(self) -> list[ActionRule]:
        """With the steps that effects have around a turn."""
        turns = (action for one in self.effects.values() for action in (one.before_turn, one.after_turn))
        return [*self.actions.values(), *filter(None, turns)]

    def is_on_a_sheet(self, one: Field) -> bool:
        return one in (self.sheet.fields.get(one.name), self.shared.fields.get(one.name))

    @property
    def symbols(self) -> list[str]:
        return list(dict.fromkeys(symbol for one in self.dice.values() for face in one.die.symbols for symbol in face))

    @property
    def title(self) -> str:
        """For a heading, which is never a path."""
        return self.tree.text("name") or titled(canonical(PurePath(self.source.name.replace("\\", "/")).stem))

    @property
    def entry_titles(self) -> dict[str, str]:
        """As they were written, those entries' names that would look like code with underscores."""
        entries = (one for catalog in self.catalogs.values() for one in catalog.members.values())
        return {one.name: one.title for one in entries if one.name != one.title and not one.name.islower()}

    @property
    def paths(self) -> list[str]:
        """Of the files that it was read from."""
        return [source.path for source in (self.source, *self.source.extends) if source.path]

    @property
    def source(self) -> Source:
        return self.tree.source


def empty_program(rounding: str = "down") -> Program:
    """The program that a lone formula runs in."""
    return Program(Mapping(Source("<input>"), 1, 1), rounding)
