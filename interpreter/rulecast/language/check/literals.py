"""Values as they are written, in a file or on the command line, read by the type that they must have."""

import re
from collections.abc import Callable
from fractions import Fraction

from rulecast.base import limits
from rulecast.base.names import NOTE_KEYS, Names, Suggestion, closest, encodable, fold, listed, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.context import Context, type_in_words
from rulecast.language.check.notes import assumption, notes_of, origin
from rulecast.language.model import types as t
from rulecast.language.model.program import Field, FormulaRule, Program
from rulecast.language.model.values import (
    BROKEN,
    MISSING,
    BorneEffect,
    CharacterId,
    Map,
    Marks,
    NamedDie,
    Pool,
    Record,
    RolledPool,
    Value,
)
from rulecast.source.commas import items_in, rejoined
from rulecast.source.nodes import (
    BOOLEANS,
    NONE_WORDS,
    Broken,
    Mapping,
    Node,
    Scalar,
    Sequence,
    formula_scalar,
    is_wrapped,
    under_key,
)
from rulecast.source.quoting import with_quoted, write_this

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+|\d+ ?/ ?0*[1-9]\d*)", re.ASCII)
_NOTHING = re.compile(r"n/?a|n\.a\.?|[-–—]+|nil|nothing|no|special|x", re.IGNORECASE)  # as charts print it
_OWN_KEYS = NOTE_KEYS | {"like"}
_AS_PAIRS = "write `{key: value, ...}`"
NameCharacter = Callable[[Scalar], Value]


def read_number(text: str) -> int | Fraction | None:
    text = text.strip().replace("−", "-").replace("–", "-")
    if len(text) > 2 * limits.NUMBER_DIGITS + 4 or not _NUMBER.fullmatch(text):
        return None
    if text.isdigit():
        return int(text)
    number = Fraction(text.replace(" ", ""))
    return number.numerator if number.denominator == 1 else number


def range_hint(low: Value, high: Value) -> str:
    if low is not None and high is not None:
        return f"give a value from {low} to {high}"
    return f"give at least {low}" if low is not None else f"give at most {high}"


class Literals(Context):
    """Reads values. Formulas among them are collected in `formulas`, to be checked once all names are known."""

    def __init__(
        self, program: Program, problems: Problems, *, loading: bool, name_character: NameCharacter | None = None
    ) -> None:
        super().__init__(program, problems)
        self.loading = loading  # a ruleset's own characters must be whole
        self.name_character = name_character or self._ready_made
        self.as_stored = False  # the values are as Rulecast wrote them
        self.formulas: list[FormulaRule] = []
        self.rules: list[tuple[t.RuleType, Value]] = []
        self.numbers: dict[Field, set[Value]] = {}  # those that records hold in each field

    def field_value(self, node: Node, field: Field, subject: str, bound_at: Node | None = None) -> tuple[Value, Marks]:
        """A value for a field, held to the field's fixed bounds."""
        value, marks = self.marked(node, field.type, subject)
        if (field.low is not None or field.high is not None) and isinstance(value, int | Fraction):
            low, high = (None if isinstance(bound, FormulaRule) else bound for bound in (field.low, field.high))
            if (low is not None and value < low) or (high is not None and value > high):
                hint = range_hint(low, high) + (" as its `default` too" if bound_at else "")
                self.error(bound_at or node, "out-of-range", f"`{field.name}` cannot be {value}", hint)
        return value, marks

    def marked(self, node: Node, type: t.Type, subject: str) -> tuple[Value, Marks]:
        """A value, and what it rests on."""
        marks = origin(node, subject) if node.source.is_house_rule else ()
        if isinstance(node, Mapping) and is_wrapped(node) and not self._has_a_key_value(t.required(type), node):
            marks += assumption(node, subject)
            node = node.pairs["value"][1]
        if isinstance(node, Sequence):
            marks += tuple(mark for item in node.items if is_wrapped(item) for mark in assumption(item, subject))
        return self.read(node, type, subject), marks

    def _has_a_key_value(self, type: t.Type, node: Mapping) -> bool:
        """Whether `value` is one of the data's own keys here, and not what `{value: ..., assumed: ...}` holds."""
        if isinstance(type, t.MapType):
            may_be_key = type.key is t.TEXT or (
                isinstance(type.key, t.Choice | t.Catalog) and type.key.members.declared("value")
            )
            return bool(may_be_key) and (self.as_stored or not isinstance(node.get("value"), Mapping))
        return isinstance(type, t.RecordType) and not isinstance(type, t.Catalog) and "value" in type.fields

    def read(self, node: Node, type: t.Type, subject: str) -> Value:
        if isinstance(node, Broken) or type is t.UNKNOWN:
            return BROKEN
        if isinstance(type, t.Maybe) and isinstance(node, Scalar):
            if node.text.strip().lower() in NONE_WORDS and not (node.quoted and type.item is t.TEXT):
                return None
            if _NOTHING.fullmatch(node.text.strip()) and not self._could_be(node, type.item):
                return self.error(node, "type", f"{subject} cannot be `{node.text}`", "for no value, write `none`")
        type = t.required(type)
        has_keys = isinstance(type, t.MapType | t.RecordType) and not isinstance(type, t.Catalog)
        match node, type:
            case Mapping() as copies, t.DeckType() as deck:
                return _if_whole(self._copies(copies, deck, subject), deck.ordered)
            case _, t.DeckType() as deck:
                return _if_whole(self._list(node, deck, subject), deck.ordered)
            case _, t.ListType() as listing:
                return self._list(node, listing, subject)
            case Sequence(items=faces), t.POOL if any(isinstance(one, Sequence) for one in faces):
                return _if_whole([self._face(one, subject) for one in faces], RolledPool)
            case _, t.POOL:
                dice = self._list(node, t.ListType(t.INT), subject)
                return _if_whole(dice, lambda faces: Pool(sorted(faces, reverse=True)))
            case Scalar() as scalar, _:
                return self._scalar(scalar, type, subject)
            case Mapping() as pairs, t.MapType() as map:
                return self._map(pairs, map, subject)
            case Mapping() as pairs, t.RecordType() as record if has_keys:
                return self.record(record, pairs, subject, node)
            case _, t.RuleType(kind="formula") as rule if formula := formula_scalar(node):
                return self._rule(formula, rule, subject)
            case Mapping(incomplete=True), _:
                return BROKEN
        hint = _AS_PAIRS if has_keys else "give one value; put it in quotes if it holds `: `, or starts with `{` or `[`"
        if isinstance(node, Sequence) and node.written and (type is t.TEXT or t.is_rule(type, "template")):
            whole = Scalar.at(node, node.written)
            hint = write_this(with_quoted(whole, whole))
        shape = "a list" if isinstance(node, Sequence) else "keys and values"
        return self.error(node, "type", f"{subject} must be {t.described(type)}, but YAML reads {shape} here", hint)

    def _could_be(self, node: Scalar, type: t.Type) -> bool:
        """Whether a word that charts use for nothing has a meaning of its own here."""
        if isinstance(type, t.Choice | t.Catalog):
            return type.members.find(node.text) is not None
        if isinstance(type, t.RuleType) and type.kind == "formula":
            known = {fold(name) for name in (*self.program.sheet.fields, *(one.name for one in type.takes))}
            known |= {name for key in ("constants", "formulas") for name in self.program.tree.mapping(key).pairs}
            return bool(words := re.findall(r"\w+", fold(node.text))) and known.issuperset(words) and words != ["_"]
        if isinstance(type, t.RuleType) and type.kind != "template":
            return bool(self.program.actions.find(node.text) or self.program.tables.find(node.text))
        return type not in (t.INT, t.NUMBER, t.POOL) and (type is not t.BOOL or fold(node.text) == "no")

    def _scalar(self, node: Scalar, type: t.Type, subject: str) -> Value:
        text, hint = node.text, _AS_PAIRS
        if type is t.TEXT:
            return text if text.isascii() else encodable(text)
        if isinstance(type, t.Choice | t.Catalog):
            return self._member(node, type.members, type_in_words(self.program, type), type.incomplete)
        if isinstance(type, t.RuleType):
            return self._rule(node, type, subject)
        if type is t.CHARACTER:
            return self.name_character(node)
        if type is t.BOOL:
            if text.strip().lower() in BOOLEANS:
                return BOOLEANS[text.strip().lower()]
            hint = "write `true` or `false`"
        elif type is t.INT or type is t.NUMBER:
            number = read_number(text)
            is_too_long = number is None and text.strip("+- ").isdecimal() and text.isascii() and len(text) > 9
            if is_too_long or abs(number or 0) >= limits.NUMBER:
                message = f"this number is past the limit of {limits.NUMBER_DIGITS} digits"
                return self.error(node, "limit", message, "use a smaller one")
            if isinstance(number, int) or (number is not None and type is t.NUMBER):
                return number
            hint = "write digits only, with no unit or thousands separator, such as `12`"
            if number is not None:
                hint = "round it, or declare the field as `number`"
            elif re.search(r"\b\d*[dD]\d", text):
                hint = "give a plain number; dice need a field of type `formula`"
        return self.error(node, "type", f"{subject} must be {t.described(type)}, not `{shortened(text)}`", hint)

    def _ready_made(self, node: Scalar) -> Value:
        found = self._member(node, self.program.characters, "the characters", self.program.incomplete)
        return found if found is BROKEN else CharacterId(found.name)

    def _member(self, node: Scalar, members: Names[Value], where: str, incomplete: bool) -> Value:
        found = self.find(members, node, "there is no `{}` in " + where, incomplete)
        return BROKEN if found is None else found

    def _rule(self, node: Scalar, type: t.RuleType, subject: str) -> Value:
        if type.kind in ("action", "table"):
            named = self.program.actions if type.kind == "action" else self.program.tables
            rule = self._member(node, named, f"the {type.kind}s", self.program.incomplete)
        else:
            rule = FormulaRule(subject, node, type.takes, type.returns, is_template=type.kind == "template")
            self.formulas.append(rule)
        if rule is not BROKEN:
            self.rules.append((type, rule))
        return rule

    def _list(self, node: Node, type: t.ListType, subject: str) -> Value:
        is_none = isinstance(node, Scalar) and node.text.strip().lower() in ("none", "[]")
        items = [] if is_none else items_in(node)
        if self.program.effect_list and type is self.program.effect_list.type:
            borne = [self._borne(one, subject) for one in items]
            return _if_whole([one for one in borne if one is not BROKEN] if self.as_stored else borne, tuple)
        if isinstance(node, Mapping):
            return self.error(node, "type", f"{subject} must be a list", "write `[a, b]`")
        if isinstance(node, Sequence):
            items = rejoined(items, self.problems)
        elif isinstance(type.item, t.RuleType) and type.item.kind == "formula":
            items = [node]  # its commas are its own
        if len(items) > limits.LIST_ITEMS:
            message = f"this list is past the limit of {limits.LIST_ITEMS:,} items"
            return self.error(node, "limit", message, "shorten it")
        return tuple(self.marked(one, type.item, subject)[0] for one in items)

    def _borne(self, node: Node, subject: str) -> Value:
        """An effect's name, or `{effect, lasts, giver}`."""
        parts = node if isinstance(node, Mapping) and not is_wrapped(node) else under_key("effect", node)
        if "effect" not in parts or parts.pairs.keys() - {"effect", "lasts", "giver"}:
            message = "this is not an effect"
            return self.error(node, "structure", message, "give its name, or `{effect: NAME, lasts: 2}`")
        name = self.marked(parts.pairs["effect"][1], self.program.effect_type, subject)[0]
        ticks, giver = parts.get("lasts"), parts.get("giver")
        lasts = self.field_value(ticks, Field("lasts", t.INT, ticks.place, low=0), "`lasts`")[0] if ticks else None
        if (effect := self.program.effects.get(name)) and effect.when:
            message = f"`{name}` comes and goes with its `when`, so it cannot be given"
            return self.error(node, "read-only", message, f"change what it depends on: {effect.when.text}")
        who = self.read(giver, t.CHARACTER, "`giver`") if giver else None
        return BROKEN if BROKEN in (name, lasts, who) else BorneEffect.of(name, lasts, who)

    def _face(self, node: Node, subject: str) -> Value:
        if not isinstance(node, Sequence):
            return BROKEN if (face := self.read(node, t.INT, subject)) is BROKEN else (face, None)
        known = Names((symbol, symbol) for symbol in self.program.symbols)
        words = (one if isinstance(one, Scalar) else Scalar.at(one.place, "") for one in node.items)
        symbols = tuple(self._member(one, known, "the symbols", self.program.incomplete) for one in words)
        return BROKEN if BROKEN in symbols else (1, NamedDie("", (symbols,)))

    def _copies(self, node: Mapping, type: t.DeckType, subject: str) -> Value:
        cards: list[Value] = []
        for card, written in node:
            copies = self.marked(written, t.INT, f"the copies of `{card.text}`")[0]
            if copies is not BROKEN and copies < 0:
                copies = self.error(written, "out-of-range", f"a deck cannot hold {copies} copies", "give 0 or more")
            if copies is not BROKEN and len(cards) + copies > limits.LIST_ITEMS:
                message = f"this deck is past the limit of {limits.LIST_ITEMS:,} cards"
                return self.error(written, "limit", message, "give fewer")
            cards += [BROKEN] if copies is BROKEN else [self.read(card, type.item, f"a card of {subject}")] * copies
        return cards

    def _map(self, node: Mapping, type: t.MapType, subject: str) -> Value:
        values: dict[Value, Value] = {}
        marked: dict[Value, Marks] = {}
        for key_node, value_node in node:
            key = self.read(key_node, type.key, f"a key of {subject}")
            value, marks = self.marked(value_node, type.item, f"{subject}.{key_node.text}")
            if key in values and key is not BROKEN:
                self.error(key_node, "duplicate", f"`{key_node.text}` is given twice", "remove one")
            values[key] = value
            if marks:
                marked[key] = marks
        return Map(values, marked)

    def record(self, type: t.RecordType, node: Mapping, subject: str, at: Node, *, partial: bool = False) -> Record:
        """A mapping's values. With `partial`, what is not given stays out."""
        given, doubtful = self._fields_given(type, node, subject, takes_like=partial or isinstance(type, t.Catalog))
        notes, missing = notes_of(node, subject), []
        values: dict[str, Value] = {}
        marked: dict[str, Marks] = {}
        for name, field in type.fields.items():
            if name in given and not field.can_be_given:
                self.error(node.key(given[name]), "read-only", *derived_fault(field))
            elif name in given:
                values[name], marks = self.field_value(node.pairs[given[name]][1], field, f"{subject}.{name}")
                # A house rule's `changed` values escape the guess that the whole carried.
                marked[name] = marks + (() if given[name] in node.changed else notes.marks)
            elif field.default is MISSING and not (field.start or field.derived):
                missing.append(name)
            elif not partial:
                values[name], marked[name] = field.default, field.default_marks + notes.marks
                if field.expected and not doubtful:
                    or_else = f"; if it has none on purpose, write `{name}: none`" if field.default is None else ""
                    self.problems.warn(at.place, "missing", f"`{subject}` has no `{name}`", f"add it{or_else}")
            if name in values and t.innermost(field.type) in (t.INT, t.NUMBER):
                self.numbers.setdefault(field, set()).update(numbers_in(values[name]))
        if missing and not doubtful and (self.loading or not partial):
            hint = "add " + ", ".join(f"`{name}` ({t.described(type.fields[name].type)})" for name in missing)
            self.error(at, "missing", f"`{subject}` has no {listed(missing)}", f"{hint}, or give the field a default")
        return Record(values, {name: marks for name, marks in marked.items() if marks}, type=type, notes=notes)

    def _fields_given(
        self, type: t.RecordType, node: Mapping, subject: str, *, takes_like: bool
    ) -> tuple[dict[str, str], bool]:
        """The key of each, and whether a slip may explain those that are missing."""
        given, strays = {}, {}
        for folded, (key, value) in node.pairs.items():
            if name := key.text if key.text in type.fields else type.fields.declared(folded):
                given[name] = folded
            else:
                strays[folded] = key, value
        nested = self._misplaced(type, [strays[one] for one in strays if one not in _OWN_KEYS], subject)
        doubtful = node.incomplete or bool(nested) or "like" in node  # a slip in what it is `like` is reported there
        for folded, (key, value) in strays.items():
            if folded in NOTE_KEYS:
                if not isinstance(value, Scalar | Broken):
                    self.error(value, "structure", f"`{folded}` should be text", "put it in quotes")
            elif type.incomplete:
                doubtful = True
            elif key not in nested and not (folded == "like" and takes_like):
                meant = closest(key.text, [name for name in type.fields if fold(name) not in node])
                hint = Suggestion(meant) if meant else suggest(key.text, [*type.fields, *sorted(NOTE_KEYS)])
                where = "on the sheet" if type is self.program.sheet else f"a field of `{type}`"
                self.error(key, "unknown-name", f"`{shortened(key.text)}` is not {where}", hint)
                given |= {meant: folded} if meant else {}
                doubtful |= not meant
        return given, doubtful

    def _misplaced(self, type: t.RecordType, strays: list[tuple[Scalar, Node]], subject: str) -> list[Scalar]:
        """Report the keys that belong inside one of the fields, and give them."""
        for field in type.fields.values() if strays and not type.incomplete else ():
            inner, holder = t.innermost(field.type), t.required(field.type)
            if not isinstance(inner, t.RecordType) or isinstance(inner, t.Catalog):
                continue
            keys = holder.key.members if isinstance(holder, t.MapType) and isinstance(holder.key, t.Choice) else Names()
            if found := {key: value for key, value in strays if inner.fields.declared(key.text)}:
                pairs = (f"{key.text}: {one.text if isinstance(one, Scalar) else '...'}" for key, one in found.items())
                mended = f"{{{', '.join(pairs)}}}"
                if isinstance(holder, t.MapType):
                    mended = f"{next(iter(keys), 'NAME')}: {mended}"
                elif isinstance(holder, t.ListType):
                    mended = f"- {mended}"
            elif found := {key: value for key, value in strays if keys.declared(key.text)}:
                mended = f"{next(iter(found)).text}: ..."
            else:
                continue
            message = f"{listed(key.text for key in found)} cannot stand straight on `{subject}`"
            which = f", for each of {listed(keys)} that it has" if keys else ""
            hint = f"write it under `{field.name}`{which}:\n  {field.name}:\n    {mended}"
            self.error(next(iter(found)), "unknown-name", message, hint)
            return list(found)
        return []


def _if_whole(items: Value, make: Callable[[Value], Value]) -> Value:
    return BROKEN if items is BROKEN or BROKEN in items else make(items)


def derived_fault(field: Field) -> tuple[str, str]:
    assert field.derived
    if field.lists_effects:
        return "no step can set `effects`", "write `give: NAME` with `to`, or `lift: NAME` with `from`"
    return f"`{field.name}` is worked out from other fields", f"change what it comes from: {field.derived.text}"


def numbers_in(value: Value) -> list[Value]:
    if isinstance(value, int | Fraction):
        return [value]
    items = value.values.values() if isinstance(value, Map) else value if isinstance(value, tuple) else ()
    return [number for item in items for number in numbers_in(item)]
