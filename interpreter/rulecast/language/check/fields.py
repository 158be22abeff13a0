"""Declarations of fields: their types, defaults and bounds."""

import re
from fractions import Fraction

from rulecast.base import limits
from rulecast.base.names import Names, Suggestion, canonical, fold, shortened, suggest
from rulecast.language.check.literals import Literals, read_number
from rulecast.language.check.notes import declared_name, declared_notes, flag, notes_of
from rulecast.language.model import types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.program import Field, FormulaRule, broken_field
from rulecast.language.model.values import BROKEN, MISSING, Value
from rulecast.source.compound import Compound
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, formula_scalar, unwrapped

_SIMPLE: dict[str, t.Type] = {str(type): type for type in (t.INT, t.NUMBER, t.BOOL, t.TEXT, t.CHARACTER, t.POOL)}
_RULES: dict[str, t.RuleKind] = {"formula": "formula", "template": "template", "action": "action", "table": "table"}
BUILT_IN_TYPES = (*_SIMPLE, *_RULES)
_OTHER_NAMES = {
    "integer": "int",
    "string": "text",
    "str": "text",
    "boolean": "bool",
    "float": "number",
    "dice": "formula",
}


def implied_type(node: Node | None) -> t.Type | None:
    """The type of a bare number or boolean."""
    node = unwrapped(node)
    if not isinstance(node, Scalar):
        return None
    if node.text.strip().lower() in ("true", "false"):
        return t.BOOL
    if re.fullmatch(r"[-+−]?[0-9]+", node.text.strip()):
        return t.INT
    return None if read_number(node.text) is None else t.NUMBER


def own_character(at: Node) -> tuple[Field, ...]:
    """What a formula field and a formula on the sheet take by default."""
    return (Field("self", t.CHARACTER, at.place),)


class Fields:
    """Declares fields. Their defaults can name things declared later, so `finish` reads those."""

    def __init__(self, literals: Literals) -> None:
        self.literals = literals
        self.program = literals.program
        self.problems = literals.problems
        self._later: list[tuple[Field, Mapping, bool]] = []

    def declare(self, node: Node | None, *, holds: str = "data") -> tuple[Names[Field], bool]:
        """A mapping's fields, and whether some were unreadable. `holds` is data, sheet or arguments."""
        if not isinstance(node, Mapping):
            return Names(), node is not None
        fields = (
            (canonical(key.text), self._field(key, one, holds) if isinstance(one, Mapping) else broken_field(key))
            for key, one in node
        )
        return Names(fields), node.incomplete

    def _field(self, key: Scalar, node: Mapping, holds: str) -> Field:
        errors = self.problems.errors
        name = declared_name(key, self.problems, field=True)
        if self.problems.errors > errors:
            return broken_field(key)
        if "type" in node:
            type = self.type_of(node.get("type"), node, hint_for=key)
        elif "default" not in node:
            type = t.UNKNOWN if node.incomplete else t.INT
        elif (implied := implied_type(node.get("default"))) is not None:
            type = implied
        else:
            type = t.UNKNOWN
            if not isinstance(node.get("default"), Broken) and not node.incomplete:
                hint = "add `type`; only a number or a boolean implies its own"
                self.problems.error(key.place, "missing", f"`{name}` has no type", hint)
        if t.innermost(type) is t.CHARACTER and holds == "data":
            hint = "characters can be on the sheet, or be inputs, results and arguments"
            self.problems.error(key.place, "type", f"`{name}` cannot hold a character", hint)
            type = t.UNKNOWN
        default = None if isinstance(type, t.Maybe) or type is t.UNKNOWN or node.incomplete else MISSING
        notes = declared_notes(node, name, self.problems)
        field = Field(name, type, key.place, notes, default, expected=flag(node, "expected", self.problems))
        if holds == "sheet":
            start, derived = (self._sheet_formula(field, node, one, type) for one in ("start", "is"))
            complete(field, start=start, derived=derived)
        self._later.append((field, node, holds == "sheet"))
        return field

    def _sheet_formula(self, field: Field, node: Mapping, key: str, returns: t.Type) -> FormulaRule | None:
        if key not in node:
            return None
        rivals = {"start": ("default",), "is": ("default", "start", "min", "max")}.get(key, ())
        clash = next((other for other in rivals if other in node), None)
        if clash:
            message = f"`{field.name}` cannot have both `{key}` and `{clash}`"
            self.problems.error(node.key(key).place, "structure", message, "remove one of them")
        scalar = formula_scalar(node.get(key))
        if scalar is None and isinstance(parts := unwrapped(node.get(key)), Mapping | Sequence):
            scalar = Compound(parts)
        if scalar is None:
            complete(field, default=None)
            return None
        subject = field.name if key == "is" else f"{key} of {field.name}"
        formula = FormulaRule(
            subject, scalar, own_character(node), returns, notes_of(node.mapping(""), subject, node.get(key))
        )
        self.literals.formulas.append(formula)
        return formula

    def type_of(self, node: Node | None, owner: Mapping, hint_for: Scalar | None = None) -> t.Type:
        """The type that a scalar names. `owner` may give a formula's `takes` and `returns`."""
        if not isinstance(node, Scalar):
            return t.UNKNOWN
        type = self._parse(" ".join(node.text.split()), node, owner, hint_for, 0)
        inner = t.innermost(type)
        if hint_for and inner is not t.UNKNOWN and not isinstance(inner, t.RuleType):
            for key in {"takes", "returns"} & owner.pairs.keys():
                self.problems.error(owner.key(key).place, "structure", f"only a formula has `{key}`", "remove it")
        return t.UNKNOWN if inner is t.UNKNOWN else type

    def _parse(self, text: str, node: Scalar, owner: Mapping, key: Scalar | None, depth: int) -> t.Type:
        if depth > limits.TYPE_DEPTH:
            self.problems.error(
                node.place, "limit", f"this type is past the limit of {limits.TYPE_DEPTH} levels", "use a record"
            )
            return t.UNKNOWN

        def inner(part: str) -> t.Type:
            return self._parse(part, node, owner, key, depth + 1)

        if text.endswith(" or none"):
            return t.optional(inner(text.removesuffix(" or none")))
        if text.startswith("list of "):
            return t.ListType(inner(text.removeprefix("list of ")))
        if text.startswith("deck of "):
            card = inner(text.removeprefix("deck of "))
            if isinstance(card, t.Choice | t.Catalog) or card in (t.INT, t.NUMBER, t.UNKNOWN):
                return t.DeckType(card)
            self.problems.error(node.place, "type", f"a deck cannot hold `{card}`", "use `int`, a choice or a catalog")
            return t.UNKNOWN
        if text.startswith("map of ") and " to " in text:
            key_type, item = map(inner, text.removeprefix("map of ").split(" to ", 1))
            if isinstance(key_type, t.Choice | t.Catalog) or key_type in (t.TEXT, t.INT):
                return t.MapType(key_type, item)
            if key_type is not t.UNKNOWN:
                hint = "use a choice, a catalog, `text` or `int`"
                self.problems.error(node.place, "type", f"a map's keys cannot be `{key_type}`", hint)
            return t.UNKNOWN
        if found := self.program.types.find(text) or self.program.catalogs.find(text) or _SIMPLE.get(fold(text)):
            return found
        if fold(text) == "die" and self.program.dice:
            return self.program.die_type
        if fold(text) == "effect" and self.program.effect_type.members:
            return self.program.effect_type
        if fold(text) in _RULES:
            return self._rule_type(_RULES[fold(text)], owner if key else owner.mapping(""))
        if not self.program.incomplete:
            known = [*BUILT_IN_TYPES, *self.program.types, *self.program.catalogs]
            hint = suggest(_OTHER_NAMES.get(text.lower(), text), known)
            if fold(text) == "die":
                hint = "name some dice under `dice` first; for a number of sides, use `int`"
            elif key and not isinstance(hint, Suggestion) and not depth:
                hint += f"\nfor a default, write `{key.text}: {{type: ..., default: {shortened(text)}}}`"
            self.problems.error(node.place, "unknown-name", f"there is no type `{shortened(text)}`", hint)
        return t.UNKNOWN

    def _rule_type(self, kind: t.RuleKind, owner: Mapping) -> t.Type:
        if kind in ("action", "table"):
            return t.RuleType(kind)
        takes = self.arguments(owner) if "takes" in owner or kind == "template" else own_character(owner)
        return t.RuleType(kind, takes, t.TEXT if kind == "template" else self.returns(owner))

    def arguments(self, owner: Mapping) -> tuple[Field, ...]:
        takes, unreadable = self.declare(owner.get("takes"), holds="arguments")
        complete(self.program, incomplete=self.program.incomplete or unreadable)
        return tuple(takes.values())

    def returns(self, owner: Mapping) -> t.Type:
        return self.type_of(owner.get("returns"), owner) if "returns" in owner else t.INT

    def finish(self) -> None:
        for field, node, on_sheet in self._later:
            low, high = (self._bound(field, node, key, on_sheet) for key in ("min", "max"))
            if isinstance(low, int | Fraction) and isinstance(high, int | Fraction) and low > high:
                self.problems.error(node.key("min").place, "out-of-range", "`min` is above `max`", "swap them")
            else:
                complete(field, low=low, high=high)
        # A record's default is filled in from the defaults of the record's own fields, so those come first.
        declarations = {field: node for field, node, _ in self._later}
        while declarations:
            self._default(next(iter(declarations)), declarations, 0)
        self._later.clear()

    def _default(self, field: Field, declarations: dict[Field, Mapping], depth: int) -> None:
        declaration = declarations.pop(field)
        node = declaration.get("default")
        record = t.innermost(field.type)
        if node is not None and isinstance(record, t.RecordType) and depth < limits.NESTING:
            for inner in record.fields.values():
                if inner in declarations:
                    self._default(inner, declarations, depth + 1)
        if node is not None:
            # Where a house rule's bound shuts out the game's default, the bound is the slip.
            bounds = [
                one for key in ("min", "max") if (one := declaration.get(key)) and node.source in one.source.extends
            ]
            default, marks = self.literals.field_value(node, field, field.name, *bounds[-1:])
            complete(field, default=default, default_marks=marks)

    def _bound(self, field: Field, node: Mapping, key: str, on_sheet: bool) -> Value:
        scalar, type = formula_scalar(node.get(key)), t.required(field.type)
        if scalar is None or type is t.UNKNOWN:
            return None
        if type is not t.INT and type is not t.NUMBER:
            self.problems.error(node.key(key).place, "type", f"only a number has a `{key}`", "remove it")
            return None
        if on_sheet and read_number(scalar.text) is None:
            return self._sheet_formula(field, node, key, type)
        bound, marks = self.literals.marked(node.pairs[key][1], type, f"{key} of {field.name}")
        guesses = tuple(one for one in marks if one.kind == "assumed")
        origins = tuple(one for one in marks if one not in guesses)
        complete(field, notes=field.notes._replace(marks=field.notes.marks + guesses))
        complete(field, bound_marks=field.bound_marks + origins)
        return None if bound is BROKEN else bound
