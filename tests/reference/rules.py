"""What a ruleset declares: its fields, written values, entries and rows. Nothing here changes in play."""

import math
import re
from fractions import Fraction

from reference.values import ROUNDINGS, Catalog, Entry, Fault, Formula, Map, Table, TooLarge, number


def in_full(declared):
    """A field, from any of its three spellings."""
    match declared:
        case str():
            declared = {"type": declared}
        case int():
            declared = {"default": declared}
    field = {"type": "bool" if isinstance(declared.get("default"), bool) else "int"} | declared
    return {"default": None} | field if field["type"].endswith(" or none") else field


def fields_of(declared):
    return {name: in_full(field) for name, field in declared.items()}


def formula_of(text, field):
    takes = fields_of(field.get("takes", {}))
    return Formula(str(text), tuple((name, one["type"]) for name, one in takes.items()), field.get("returns", "int"))


def covers(key, roll):
    """Only the plainest spelling of each kind of range is known here."""
    low, mark, high = re.fullmatch(r"(-?\d+)([-+]?)(\d*)", str(key)).groups()
    match mark, high:
        case "+", "":
            return roll >= int(low)
        case "-", "":
            return roll <= int(low)
    return int(low) <= roll <= int(high or low)


class Rules:
    def __init__(self, ruleset):
        self.round = ROUNDINGS[ruleset.get("rounding", "down")]
        self.sheet = fields_of(ruleset.get("sheet", {}))
        self.dice = ruleset.get("dice", {})
        self.characters = ruleset.get("characters", {})
        self.catalogs = ruleset.get("catalogs", {})
        self.tables = ruleset.get("tables", {})
        self.choices = ruleset.get("types", {})
        self.actions = ruleset.get("actions", {})
        self.effects = ruleset.get("effects", {})
        self.fight = ruleset.get("fight")
        # With no types to say which member is wanted, a bare word must mean only one thing in the whole ruleset.
        self.names = {member: member for members in self.choices.values() for member in members}
        self.names |= {name: name for name in self.effects}
        for name in self.catalogs:
            self.names |= {name: Catalog(name)} | {entry.name: entry for entry in self.entries(name)}
        self.names |= {name: Table(name) for name in self.tables}
        for name, constant in ruleset.get("constants", {}).items():
            self.names[name] = constant["value"] if isinstance(constant, dict) else constant
        for name, formula in ruleset.get("formulas", {}).items():
            formula = formula if isinstance(formula, dict) else {"is": formula}
            self.names[name] = formula_of(formula["is"], formula)

    def entries(self, catalog):
        return tuple(Entry(catalog, name) for name in self.catalogs[catalog]["entries"])

    def written(self, value, field):
        """A value as the file has it, read by what its field is declared to be."""
        if value is None:
            return None
        match field["type"].removesuffix(" or none").split():
            case ["list", "of", item]:
                return tuple(self.written(one, {"type": item}) for one in value)
            case ["deck", "of", "int"]:
                return tuple(sorted(card for card, copies in value.items() for _ in range(copies)))
            case ["map", "of", key, "to", item]:
                return Map(
                    tuple((self.written(k, {"type": key}), self.written(value[k], {"type": item})) for k in value)
                )
            case ["formula"]:
                return formula_of(value, {"takes": {"self": "character"}} | field)
            case ["number"]:
                return Fraction(str(value))
            case [catalog] if catalog in self.catalogs:
                return Entry(catalog, value)
        return value

    def landed(self, value, kind):
        """A worked-out value as a place of this type holds it. Only here is a fraction rounded."""
        if value is None:
            if kind.endswith(" or none"):
                return None
            raise Fault("none-value")
        match kind.removesuffix(" or none").split():
            case ["int"]:
                return self.round(self.landed(value, "number"))
            case ["number"]:
                if math.prod(number(value).as_integer_ratio()).bit_length() > 40:
                    raise TooLarge
                return number(value)
            case ["deck", "of", "int"]:
                return tuple(sorted(self.landed(value, "list of int")))
            case ["list", "of", item]:
                if len(value) > 30:
                    raise TooLarge
                return tuple(self.landed(one, item) for one in value)
        return value

    def field_of(self, entry, name):
        catalog = self.catalogs[entry.catalog]
        field = in_full(catalog["fields"][name])
        return self.written(catalog["entries"][entry.name].get(name, field.get("default")), field)

    def row(self, name, roll, heading=None):
        table = self.tables[name]
        columns = fields_of(table["columns"])
        if "by" in table:
            row = table["rows"][roll.name if isinstance(roll, Entry) else roll]
        else:
            row = next((row for key, row in table["rows"].items() if covers(key, self.landed(roll, "int"))), None)
        if row is None:
            raise Fault("no-row")
        if "across" in table:
            row = row[self.choices[table["across"]].index(heading)]
        if not isinstance(row, dict):
            row = dict(zip(columns, row if isinstance(row, list) else [row], strict=False))
        return {name: self.written(row.get(name, field.get("default")), field) for name, field in columns.items()}
