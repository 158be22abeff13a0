"""Declarations of fields and formulas: their types, defaults and bounds."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, get_args

from rulecast.base import limits
from rulecast.base.names import Names, Suggestion, canonical, fold, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.context import Context, as_declaration, broken_field, declared_under
from rulecast.language.check.literals import Literals, read_number
from rulecast.language.check.notes import declared_name, notes_of
from rulecast.language.model import types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.program import Field, FormulaRule, Program
from rulecast.language.model.values import BROKEN, MISSING, Value
from rulecast.source.compound import Compound
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, formula_scalar, unwrapped

Holds = Literal["data", "sheet", "arguments"]  # data holds no characters, and only the sheet works fields out
_SIMPLE: dict[str, t.Type] = {str(type): type for type in (t.INT, t.NUMBER, t.BOOL, t.TEXT, t.CHARACTER, t.POOL)}
BUILT_IN_TYPES = (*_SIMPLE, *get_args(t.RuleKind))
_SYNONYMS = {"integer": "int", "string": "text", "str": "text", "boolean": "bool", "float": "number", "dice": "formula"}
_RIVALS = {"start": ("default",), "is": ("default", "start", "min", "max")}


def implied_type(node: Node | None) -> t.Type | None:
    """The type of a bare number or boolean."""
    if not isinstance(node := unwrapped(node), Scalar):
        return None
    if node.text.strip().lower() in ("true", "false"):
        return t.BOOL
    if re.fullmatch(r"[-+−]?[0-9]+", node.text.strip()):
        return t.INT
    return None if read_number(node.text) is None else t.NUMBER


def own_character(at: Node) -> tuple[Field, ...]:
    """What a formula field and a formula on the sheet take by default."""
    return (Field("self", t.CHARACTER, at.place),)


class Declarations(Context):
    """Declares fields and formulas. Those can name what is declared later, so their values wait for `read_defaults`."""

    def __init__(self, program: Program, problems: Problems) -> None:
        super().__init__(program, problems)
        self.literals = Literals(program, problems, loading=True)
        self._waiting: dict[Field, tuple[Mapping, Holds]] = {}

    def section(self, section: str) -> Iterator[tuple[str, Scalar, Mapping]]:
        """The name, the key and the declaration of each thing in it."""
        for key, node in self.program.tree.mapping(section):
            yield declared_name(key, self.problems), key, as_declaration(node)

    def formula(
        self, node: Mapping, key: str, name: str, takes: tuple[Field, ...], returns: t.Type, *, on_sheet: bool = False
    ) -> FormulaRule | None:
        """The formula under a key. It is checked later, with all the others. The sheet's may be a map or a list."""
        written = node.get(key)
        scalar = formula_scalar(written)
        if scalar is None and on_sheet and isinstance(parts := unwrapped(written), Mapping | Sequence):
            scalar = Compound(parts)
        if scalar is None:
            if isinstance(written, Sequence):
                self.error(written, "structure", "a formula is wanted here", "write it on one line")
            return None
        formula = FormulaRule(name, scalar, takes, returns, notes_of(node.mapping(""), name, written))
        self.literals.formulas.append(formula)
        return formula

    def record(self, record: t.RecordType, node: Mapping, holds: Holds = "data") -> None:
        complete(record, fields=self.fields(node, holds), incomplete=record.incomplete or node.incomplete)

    def fields(self, node: Mapping, holds: Holds) -> Names[Field]:
        return Names((canonical(key.text), self._field(key, as_declaration(one), holds)) for key, one in node)

    def _field(self, key: Scalar, node: Mapping, holds: Holds) -> Field:
        errors = self.problems.errors
        name = declared_name(key, self.problems, field=True)
        if self.problems.errors > errors:
            return broken_field(key)
        type = self._type_of_field(key, node)
        if t.innermost(type) is t.CHARACTER and holds == "data":
            hint = "characters can be on the sheet, or be inputs, results and arguments"
            self.error(key, "type", f"`{name}` cannot hold a character", hint)
            type = t.UNKNOWN
        default = None if isinstance(type, t.Maybe) or type is t.UNKNOWN or node.incomplete else MISSING
        field = Field(name, type, key.place, self.notes(node, name), default, expected=self.flag(node, "expected"))
        start, derived = (self._sheet_formula(field, node, one, type) for one in ("start", "is"))
        complete(field, start=start, derived=derived)
        self._waiting[field] = node, holds
        return field

    def _type_of_field(self, key: Scalar, node: Mapping) -> t.Type:
        if "type" in node:
            return self.type_of(node.get("type"), (key, node))
        if "default" not in node:
            return t.UNKNOWN if node.incomplete else t.INT
        implied = implied_type(node.get("default"))
        if not (implied or isinstance(node.get("default"), Broken) or node.incomplete):
            hint = "add `type`; only a number or a boolean implies its own"
            self.error(key, "missing", f"`{canonical(key.text)}` has no type", hint)
        return implied or t.UNKNOWN

    def _sheet_formula(self, field: Field, node: Mapping, key: str, returns: t.Type) -> FormulaRule | None:
        if key not in node:
            return None
        if rival := next((other for other in _RIVALS.get(key, ()) if other in node), None):
            message = f"`{field.name}` cannot have both `{key}` and `{rival}`"
            self.error(node.key(key), "structure", message, "remove one of them")
        name = field.name if key == "is" else f"{key} of {field.name}"
        formula = self.formula(node, key, name, own_character(node), returns, on_sheet=True)
        if formula is None:
            complete(field, default=None)
        return formula

    def type_of(self, node: Node | None, owner: tuple[Scalar, Mapping] | None = None) -> t.Type:
        """The type that a scalar names. The `owner` field's keys may give a formula's `takes` and `returns`."""
        if not isinstance(node, Scalar):
            return t.UNKNOWN
        type = self._parse(" ".join(node.text.split()), node, owner, 0)
        inner = t.innermost(type)
        if owner and inner is not t.UNKNOWN and not isinstance(inner, t.RuleType):
            for key in {"takes", "returns"} & owner[1].pairs.keys():
                self.error(owner[1].key(key), "structure", f"only a formula has `{key}`", "remove it")
        return t.UNKNOWN if inner is t.UNKNOWN else type

    def _parse(self, text: str, node: Scalar, owner: tuple[Scalar, Mapping] | None, depth: int) -> t.Type:
        def inner(part: str) -> t.Type:
            return self._parse(part, node, owner, depth + 1)

        if depth > limits.TYPE_DEPTH:
            self.error(node, "limit", f"this type is past the limit of {limits.TYPE_DEPTH} levels", "use a record")
        elif text.endswith(" or none"):
            return t.optional(inner(text.removesuffix(" or none")))
        elif text.startswith("list of "):
            return t.ListType(inner(text.removeprefix("list of ")))
        elif text.startswith("deck of "):
            card = inner(text.removeprefix("deck of "))
            if isinstance(card, t.Choice | t.Catalog) or card in (t.INT, t.NUMBER, t.UNKNOWN):
                return t.DeckType(card)
            self.error(node, "type", f"a deck cannot hold `{card}`", "use `int`, a choice or a catalog")
        elif text.startswith("map of ") and " to " in text:
            key, item = map(inner, text.removeprefix("map of ").split(" to ", 1))
            if isinstance(key, t.Choice | t.Catalog) or key in (t.TEXT, t.INT):
                return t.MapType(key, item)
            if key is not t.UNKNOWN:
                self.error(node, "type", f"a map's keys cannot be `{key}`", "use a choice, a catalog, `text` or `int`")
        elif found := self._named_type(fold(text), owner[1] if owner else Mapping(*node.place[:3])):
            return found
        elif not self.program.incomplete:
            known = [*BUILT_IN_TYPES, *self.program.types, *self.program.catalogs]
            hint = suggest(_SYNONYMS.get(text.lower(), text), known)
            if fold(text) == "die":
                hint = "name some dice under `dice` first; for a number of sides, use `int`"
            elif owner and not isinstance(hint, Suggestion) and not depth:
                hint += f"\nfor a default, write `{owner[0].text}: {{type: ..., default: {shortened(text)}}}`"
            self.error(node, "unknown-name", f"there is no type `{shortened(text)}`", hint)
        return t.UNKNOWN

    def _named_type(self, name: str, owner: Mapping) -> t.Type | None:
        program = self.program
        if found := program.types.find(name) or program.catalogs.find(name) or _SIMPLE.get(name):
            return found
        match name:
            case "formula":
                takes = self.takes(owner) if "takes" in owner else own_character(owner)
                return t.RuleType(name, takes, self.returns(owner))
            case "template":
                return t.RuleType(name, self.takes(owner), t.TEXT)
            case "action" | "table":
                return t.RuleType(name)
        return next((one for one in (program.die_type, program.effect_type) if one.name == name and one.members), None)

    def takes(self, owner: Mapping) -> tuple[Field, ...]:
        if declared_under(owner, "takes").incomplete:
            complete(self.program, incomplete=True)
        return tuple(self.fields(declared_under(owner, "takes"), "arguments").values())

    def returns(self, owner: Mapping) -> t.Type:
        return self.type_of(owner.get("returns")) if "returns" in owner else t.INT

    def read_defaults(self) -> None:
        """And bounds."""
        for field, (node, holds) in self._waiting.items():
            low, high = (self._bound(field, node, key, holds) for key in ("min", "max"))
            if isinstance(low, int | Fraction) and isinstance(high, int | Fraction) and low > high:
                self.error(node.key("min"), "out-of-range", "`min` is above `max`", "swap them")
            else:
                complete(field, low=low, high=high)
        for field in list(self._waiting):
            self._default(field, 0)

    def _default(self, field: Field, depth: int) -> None:
        if field not in self._waiting:
            return
        declaration, _ = self._waiting.pop(field)
        if (node := declaration.get("default")) is None:
            return
        # A record's default is filled in from the defaults of the record's own fields, so those come first.
        if isinstance(record := t.innermost(field.type), t.RecordType) and depth < limits.NESTING:
            for inner in record.fields.values():
                self._default(inner, depth + 1)
        # Where a house rule's bound shuts out the game's default, the bound is the slip.
        bounds = [one for key in ("min", "max") if (one := declaration.get(key)) and node.source in one.source.extends]
        default, marks = self.literals.field_value(node, field, field.name, *bounds[-1:])
        complete(field, default=default, default_marks=marks)

    def _bound(self, field: Field, node: Mapping, key: str, holds: Holds) -> Value:
        scalar, type = formula_scalar(node.get(key)), t.required(field.type)
        if scalar is None or type is t.UNKNOWN:
            return None
        if type is not t.INT and type is not t.NUMBER:
            self.error(node.key(key), "type", f"only a number has a `{key}`", "remove it")
            return None
        if holds == "sheet" and read_number(scalar.text) is None:
            return self._sheet_formula(field, node, key, type)
        bound, marks = self.literals.marked(node.pairs[key][1], type, f"{key} of {field.name}")
        guesses = tuple(one for one in marks if one.kind == "assumed")
        origins = tuple(one for one in marks if one not in guesses)
        complete(field, notes=field.notes.marked(guesses), bound_marks=field.bound_marks + origins)
        return None if bound is BROKEN else bound
