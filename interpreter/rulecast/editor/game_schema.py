"""The general JSON Schema, taught one game's fields, choices and step names; and what it says of a place."""

import copy
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from operator import getitem
from typing import Any

from rulecast.base.files import bundled
from rulecast.base.names import Names, fold, titled
from rulecast.language.check.fields import BUILT_IN_TYPES
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Field, Program
from rulecast.language.model.typed import walk_steps
from rulecast.language.model.values import MISSING
from rulecast.source.extents import Route
from rulecast.source.nodes import BOOLEANS, NONE_WORDS, Mapping, Node, Sequence
from rulecast.source.patches import PATCH_KINDS
from rulecast.source.schema import load_schema
from rulecast.words.fields import kind_of

Schema = dict[str, Any]
_SCALAR = ["string", "number", "boolean", "null"]
_NOTES: Schema = {note: {"$ref": f"#/$defs/{note}"} for note in ("about", "source", "assumed")}
_ENDS = {"start": "The start of the action.", "end": "The end, even after a stop."}
_MOST_OFFERED = 500
_WHOLE = r"[-+−–]?(\d+(\.0*)?|\d+ ?/ ?\d+)"
_NUMBER = r"[-+−–]?(\d+\.?\d*|\.\d+|\d+ ?/ ?\d+)"


def _any_spelling(*names: str) -> str:
    """JSON Schema's patterns have no flag for letter case."""

    def letter(one: str) -> str:
        cases = {case for case in (one, one.lower(), one.upper()) if len(case) == 1}
        if one == "_" or len(cases) > 1:
            return "[-_ ]" if one == "_" else f"[{''.join(sorted(cases))}]"
        return f"\\{one}" if one in r"^$\.*+?()[]{}|/" else one

    return f"^ *({'|'.join(''.join(map(letter, name)) for name in names)}) *$"


def _words(offered: Iterable[object], *others: str) -> Schema:
    """Any spelling is allowed, and one is offered."""
    offered = list(offered)
    pattern = _any_spelling(*(str(one) for one in offered if one is not None), *others)
    return {"anyOf": [{"enum": offered}, {"type": "string", "pattern": pattern}]}


def _object(properties: Schema, more: Schema | None = None) -> Schema:
    every = properties | (more or {})
    spellings = {_any_spelling(name): schema for name, schema in every.items()}
    return {"type": "object", "properties": every, "patternProperties": spellings, "additionalProperties": False}


def _offered(names: Iterable[str]) -> Schema:
    """Any name is allowed, since the file itself may declare more."""
    some = list(names)[:_MOST_OFFERED]
    return {"anyOf": [{"enum": some}, {"type": _SCALAR}]} if some else {"type": _SCALAR}


class _SchemaWriter:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.definitions: Schema = {}

    def fields(self, fields: Names[Field], more: Schema | None = None) -> Schema:
        given = {name: self.field(field) for name, field in fields.items() if field.can_be_given}
        return _object(given, _NOTES | (more or {}))

    def field(self, field: Field) -> Schema:
        bounds = {"minimum": field.low, "maximum": field.high}
        limits = {key: float(one) for key, one in bounds.items() if isinstance(one, int | Fraction)}
        default = "" if field.default is MISSING else f" By default, {as_source(field.default)}."
        description = f"{field.notes.about or titled(field.name)}\n\nIt is {kind_of(field)}.{default}"
        return {"description": description} | self.value(field.type) | limits

    def value(self, type: t.Type) -> Schema:
        """Any value may come with notes."""
        bare = self.type(t.required(type))
        if isinstance(type, t.Maybe):
            bare = {"anyOf": [bare, _words(["none"], *NONE_WORDS), {"type": "null"}]}
        noted = _object({"value": bare} | _NOTES) | {"required": ["value"], "doNotSuggest": True}
        return {"anyOf": [bare, noted]}

    def type(self, type: t.Type) -> Schema:
        match type:
            case t.Choice() if type is self.program.effect_type:
                return {"anyOf": [_offered(type.members), {"type": "object"}]}
            case t.Choice():
                names = [int(name) if name.isdecimal() else name for name in type.members]
                is_read_as_bool = any(fold(name) in BOOLEANS for name in type.members)
                return {"anyOf": [_words(names), {"type": "boolean"}]} if is_read_as_bool else _words(names)
            case t.Catalog():
                return _offered(type.members)
            case t.RecordType():
                if (name := f"record_{list(self.program.types).index(type.name)}") not in self.definitions:
                    self.definitions[name] = {}  # a record may hold its own kind
                    self.definitions[name] = self.fields(type.fields)
                return {"$ref": f"#/$defs/{name}"}
            case t.DeckType():
                return {"type": ["array", "object", *_SCALAR], "items": self.value(type.item)}
            case t.ListType():
                return {"type": ["array", *_SCALAR], "items": self.value(type.item)}
            case t.MapType(key=t.Choice() as choice):
                return _object(dict.fromkeys(choice.members, self.value(type.item)))
            case t.MapType():
                return {"type": "object", "additionalProperties": self.value(type.item)}
            case t.RuleType(kind="action" | "table"):
                return _offered(self.program.actions if type.kind == "action" else self.program.tables)
            case t.RuleType(kind="formula"):
                return {"type": ["array", *_SCALAR]}
        simple: dict[t.Type, Schema] = {
            t.INT: {"type": ["integer", "string"], "pattern": f"^ *{_WHOLE} *$"},
            t.NUMBER: {"type": ["number", "string"], "pattern": f"^ *{_NUMBER} *$"},
            t.BOOL: {"anyOf": [{"type": "boolean"}, {"type": "string", "pattern": _any_spelling(*BOOLEANS)}]},
            t.POOL: {"type": ["array", *_SCALAR]},
            t.CHARACTER: _offered(self.program.characters),
        }
        return simple.get(type, {"type": _SCALAR})


def sections_of(program: Program) -> dict[str, Names[Any]]:
    """What each section of the file declares."""
    return {
        "sheet": program.sheet.fields,
        "shared": program.shared.fields,
        "constants": program.constants,
        "formulas": program.formulas,
        "actions": program.actions,
        "tables": program.tables,
        "catalogs": program.catalogs,
        "effects": program.effects,
    }


def _add_names(schema: Schema, program: Program) -> None:
    """What can stand where the general schema allows any word."""
    sections, types = schema["properties"], [*BUILT_IN_TYPES, "die", "effect", *program.types, *program.catalogs]
    for field in (schema["$defs"]["field"], *(sections[key]["additionalProperties"] for key in ("sheet", "constants"))):
        field["examples"] = field["properties"]["type"]["examples"] = types
    sections["extends"]["examples"] = sections["extends"]["items"]["examples"] = list(bundled())
    move = sections["examples"]["items"]["properties"]["play"]["items"]["properties"]
    listed = [one["items"] for one in sections["fight"]["properties"].values() if "items" in one]
    for naming in (move["do"], sections["balance"]["additionalProperties"]["properties"]["do"], *listed):
        naming["examples"] = list(program.actions)


def schema_for(program: Program) -> Schema:
    schema, writer = load_schema("ruleset"), _SchemaWriter(program)
    schema["title"] = f"Rulecast: {program.name}"
    sections = schema["properties"]
    _add_names(schema, program)

    def known(section: str, name: str, about: str | None) -> Schema:
        """A copy of the general schema for one of a section's members, to be made more exact."""
        own: Schema = copy.deepcopy(sections[section]["additionalProperties"])
        own |= {"description": about} if about else {}
        sections[section].setdefault("properties", {})[name] = own
        return own

    def entry(record: t.RecordType, names: Iterable[str]) -> Schema:
        return writer.fields(record.fields, {"like": {"description": "Another one to start from."} | _offered(names)})

    sections["characters"]["additionalProperties"] = entry(program.sheet, program.characters)
    for name, catalog in program.catalogs.items():
        entries = known("catalogs", name, catalog.notes.about)["properties"]["entries"]
        entries["additionalProperties"] = entry(catalog, catalog.members)
    for name, table in program.tables.items():
        rows = known("tables", name, table.notes.about)["properties"]["rows"]
        if table.across is None:
            row = writer.fields(table.columns.fields, {"value": {}})
            rows["additionalProperties"] = row | {"type": ["object", "array", *_SCALAR]}
    effect = sections["effects"]["additionalProperties"]["properties"]
    numbers = (one for one in program.sheet.fields.values() if t.is_numeric(one.type))
    effect["adds"]["properties"] = {one.name: {"description": one.notes.about or titled(one.name)} for one in numbers}
    effect["actions"]["properties"] = {}
    for name, action in program.actions.items():
        steps = {step.name: step.notes.about for step in reversed(list(walk_steps(action.steps))) if step.name}
        patches = known("actions", name, action.notes.about)["properties"]
        for kind, places in (("before", steps | _ENDS), ("after", steps | _ENDS), ("instead", steps)):
            patches[kind]["properties"] = {
                step: {"description": about or titled(step), "$ref": "#/$defs/steps"} for step, about in places.items()
            }
        people = [one.name for one in action.inputs.values() if t.required(one.type) is t.CHARACTER]
        keys = {"as": {"description": "The input that must bear the effect."} | _offered(people)}
        patch = {"properties": keys | {kind: patches[kind] for kind in PATCH_KINDS}}
        effect["actions"]["properties"][name] = {"type": ["object", "array"], "items": patch} | patch
    for section in ("effects", "constants", "formulas", "sheet"):
        things = sections_of(program)[section]
        general, own = f"#/properties/{section}/additionalProperties", sections[section].setdefault("properties", {})
        own |= {name: {"description": one.notes.about or titled(name), "$ref": general} for name, one in things.items()}
    schema["$defs"] |= writer.definitions
    return schema


def node_at(node: Node | None, route: Route) -> Node | None:
    for step in route:
        if isinstance(node, Sequence) and isinstance(step, int):
            node = node.items[step] if step < len(node.items) else None
        else:
            node = node.get(fold(step)) if isinstance(node, Mapping) and isinstance(step, str) else None
    return node


def _alternatives(root: Schema, schema: Schema, node: Node | None) -> Iterator[Schema]:
    if not isinstance(schema, dict) or schema.get("doNotSuggest"):
        return
    yield schema
    others = list(schema.get("anyOf", ()))
    if "$ref" in schema:
        others.append(reduce(getitem, schema["$ref"].split("/")[1:], root))
    if "if" in schema:
        holds = all(isinstance(node, Mapping) and key in node for key in schema["if"].get("required", ()))
        others.append(schema.get("then" if holds else "else", {}))
    for other in others:
        yield from _alternatives(root, other, node)


def schemas_at(root: Schema, tree: Node | None, route: Route) -> list[Schema]:
    """All that may hold at a place in a file."""
    found = list(_alternatives(root, root, tree))
    for step in route:
        tree, inner = node_at(tree, (step,)), []
        for schema in found:
            if isinstance(step, int):
                inner.append(schema.get("items"))
            else:
                named = (one for name, one in schema.get("properties", {}).items() if fold(name) == fold(step))
                inner.append(next(named, schema.get("additionalProperties")))
        found = [one for schema in inner if schema for one in _alternatives(root, schema, tree)]
    return found


def description_in(schemas: list[Schema]) -> str:
    return next((str(one["description"]) for one in schemas if "description" in one), "")
