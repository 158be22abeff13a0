"""The checked program: what a ruleset declares. The checker fills it in; nothing changes it afterwards."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from rulecast.base.names import Names, canonical, fold, titled
from rulecast.base.problems import Place, Problem, Source, whole_file
from rulecast.language.model.frozen import Part
from rulecast.language.model.typed import Block, Code, Do, Step, renumbered, walk_steps
from rulecast.language.model.types import (
    CHARACTER,
    INT,
    UNKNOWN,
    Catalog,
    Choice,
    ListType,
    MapType,
    RecordType,
    Type,
    required,
)
from rulecast.language.model.values import (
    MISSING,
    CharacterId,
    Entry,
    Marks,
    NamedDie,
    Notes,
    Record,
    Value,
    characters_in,
)
from rulecast.source.nodes import Mapping, Node, Scalar
from rulecast.source.ranges import Spans, spell

_NO_NOTES = Notes()
SHARED = CharacterId("shared")  # the fields that are nobody's are held on a sheet of this name


class Field(Part):
    """A field of the sheet, a record or a catalog; a column; an input, a result or an argument."""

    expected = False  # leaving it out of an entry is likely a slip, though it has a default
    default: Value = MISSING
    default_marks: Marks = ()
    low: Value = None  # a number or, on the sheet, a Formula
    high: Value = None
    bound_marks: Marks = ()  # which house rules gave the bounds
    start: Formula | None = None
    derived: Formula | None = None

    def __init__(self, name: str, type: Type, place: Place, notes: Notes = _NO_NOTES) -> None:
        self.name = name
        self.key = fold(name)  # of the Local that stands for an input, a result or an argument
        self.type = type
        self.place = place
        self.notes = notes
        self.numbers: set[Value] = set()  # those that the ruleset's records hold here

    @property
    def default_characters(self) -> list[str]:
        """Whom an input brings in when it is left out: ready-made characters, or a blank one under its own name."""
        if self.default is MISSING:
            return [self.name] if self.type is CHARACTER else []
        return [] if isinstance(required(self.type), MapType) else list(characters_in(self.default))

    @property
    def is_party(self) -> bool:
        """Whether it is an input through which a fight gives the allies or the enemies."""
        is_list = isinstance(self.type, ListType) and self.type.item is CHARACTER
        return self.key in ("allies", "enemies") and is_list and self.default is MISSING

    @property
    def label(self) -> str:
        return self.notes.called(self.name)


class Constant(NamedTuple):
    name: str
    type: Type
    value: Value
    notes: Notes
    place: Place


class Formula(Part):
    """A named formula, the value of a formula or template field, or a formula on the sheet."""

    shape: Code  # checked, but perhaps with the numbers of another formula that is otherwise the same
    is_template = False
    reads: Code | None = None  # the author's wording

    def __init__(self, name: str, scalar: Scalar, takes: tuple[Field, ...], returns: Type, notes: Notes) -> None:
        self.name = name
        self.scalar = scalar
        self.takes = takes
        self.returns = returns
        self.notes = notes

    @property
    def text(self) -> str:
        return self.scalar.text

    @cached_property
    def body(self) -> Code:
        root = self.shape.root
        return Code(self.scalar, root if self.shape.text == self.text else renumbered(root, self.text))


class Row(NamedTuple):
    spans: Spans
    cells: tuple[Record, ...]  # one for each heading of `across`, else one
    marks: Marks
    key: Scalar


class Table(Part):
    def __init__(self, name: str, place: Place, notes: Notes) -> None:
        self.name = name
        self.place = place
        self.notes = notes
        self.columns = RecordType(f"row of {name}")
        self.roll: Formula | None = None
        self.across: Choice | tuple[Spans, ...] | None = None
        self.rows: list[Row] = []
        self.incomplete = False
        self._lows: list[float] = []
        self._spans: list[tuple[float, Row]] = []

    @property
    def title(self) -> str:
        return self.notes.label or titled(self.name)

    def index(self) -> None:
        ordered = sorted(((span, row) for row in self.rows for span in row.spans), key=lambda pair: pair[0])
        self._lows = [span.low for span, _ in ordered]
        self._spans = [(span.high, row) for span, row in ordered]

    def row_for(self, roll: float) -> Row | None:
        at = bisect_right(self._lows, roll) - 1
        return self._spans[at][1] if at >= 0 and roll <= self._spans[at][0] else None

    @property
    def headings(self) -> list[str]:
        return list(self.across.members) if isinstance(self.across, Choice) else list(map(spell, self.across or ()))

    @property
    def ends(self) -> tuple[float, float]:
        return self._lows[0], max(high for high, _ in self._spans)


class Action(Part):
    incomplete = False
    title: Code | None = None
    main_result: str | None = None
    steps: Block = ()
    end: Block = ()
    needs_kinds = False  # of one that is no part of a program

    def __init__(self, name: str, place: Place, notes: Notes) -> None:
        self.name = name
        self.place = place
        self.notes = notes
        self.inputs: Names[Field] = Names()
        self.results: Names[Field] = Names()

    def all_steps(self) -> Iterator[Step]:
        return walk_steps(self.steps + self.end)

    @cached_property
    def calls(self) -> tuple[Do, ...]:
        return tuple(step for step in self.all_steps() if isinstance(step, Do))


class SymbolDie(NamedTuple):
    die: NamedDie
    notes: Notes
    place: Place


class _BuiltInRecord(RecordType):
    def __init__(self, name: str, *fields: str) -> None:
        super().__init__(name)
        for field in fields:
            self.fields.add(field, Field(field, INT, whole_file("")))

    def __reduce__(self) -> str:
        return self.name.upper()  # so that a cached program has this very one

    def of(self, *values: int) -> Record:
        record = Record(self)
        record.values = dict(zip(self.fields, values, strict=True))
        return record


SET, DIE = _BuiltInRecord("set", "width", "height"), _BuiltInRecord("die", "face", "sides")


class Character(NamedTuple):
    """A ready-made sheet: the values that it gives."""

    name: str
    given: Record
    place: Place


class FightRules(NamedTuple):
    initiative: Formula | None
    round: tuple[Action, ...]
    out: Formula
    limit: int
    notes: Notes
    start: tuple[Action, ...] = ()
    before_round: tuple[Action, ...] = ()
    together: tuple[Action, ...] = ()
    target: Formula | None = None
    down: Formula | None = None
    before_turn: tuple[Action, ...] = ()  # of one that a person takes
    after_turn: tuple[Action, ...] = ()

    @property
    def actions(self) -> list[Action]:
        """Those that a fight runs by itself."""
        return list(dict.fromkeys([*self.start, *self.before_round, *self.round]))


class Program(Part):
    rounding = "down"
    rounding_marks: Marks = ()
    fight: FightRules | None = None
    changing: frozenset[str] = frozenset()  # sheet fields that some step sets
    shows_key_order = False  # some rule can tell in which order a map's keys were set
    needs_kinds = False  # some rule can tell which kind of die shows a face
    incomplete = False  # a section was unreadable, so an unknown name is no news

    def __init__(self, tree: Mapping) -> None:
        self.tree = tree
        self.name = tree.text("name") or tree.source.name
        self.about = tree.text("about")
        files = [tree.source, *sorted(tree.source.extends, key=lambda source: source.name)]
        self.abouts = [source.about for source in files if source.about]  # its own, then its games'
        self.types: Names[Choice | RecordType] = Names()
        self.dice: Names[SymbolDie] = Names()
        self.die_type = Choice("die")  # its members are the names of those
        self.constants: Names[Constant] = Names()
        self.sheet = RecordType("sheet")
        self.shared = RecordType(SHARED)
        self.characters: Names[Character] = Names()
        self.catalogs: Names[Catalog] = Names()
        self.tables: Names[Table] = Names()
        self.formulas: Names[Formula] = Names()
        self.actions: Names[Action] = Names()
        self.start_order: list[Field] = []  # sheet fields, each after those that its formulas read
        self.warnings: list[Problem] = []

    def is_shared(self, who: str) -> bool:
        return who == SHARED and bool(self.shared.fields)

    def fields_of(self, who: str) -> Names[Field]:
        return (self.shared if self.is_shared(who) else self.sheet).fields

    def is_on_a_sheet(self, field: Field) -> bool:
        return field in (self.sheet.fields.get(field.name), self.shared.fields.get(field.name))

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

    def written_entry(self, entry: Entry) -> tuple[Scalar, Node]:
        entries = self.tree.mapping("catalogs").mapping(fold(entry.type.name)).mapping("entries")
        return entries.pairs[fold(entry.name)]

    @cached_property
    def heirs(self) -> dict[Entry, list[tuple[Entry, Mapping]]]:
        """The entries that are `like` each one, with what they say for themselves."""
        found: dict[Entry, list[tuple[Entry, Mapping]]] = {}
        for catalog in self.catalogs.values():
            for entry in catalog.members.values():
                node = self.written_entry(entry)[1]
                if isinstance(node, Mapping) and (parent := catalog.members.find(node.text("like") or "")):
                    found.setdefault(parent, []).append((entry, node))
        return found

    @property
    def paths(self) -> list[str]:
        """Of the files that it was read from."""
        return [source.path for source in (self.source, *self.source.extends) if source.path]

    @property
    def source(self) -> Source:
        return self.tree.source


def empty_program(rounding: str = "down") -> Program:
    """The program that a lone formula runs in."""
    program = Program(Mapping(Source("<input>"), 1, 1))
    program.rounding = rounding
    return program


def broken_field(key: Scalar) -> Field:
    field = Field(key.text, UNKNOWN, key.place)
    field.default = None
    return field
