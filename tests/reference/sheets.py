"""Makes characters, and holds what is set within its bounds."""

from reference.formulas import on_sheet
from reference.values import Borne, Character, Map


def new_character(ready_made, scope, name=None):
    """Each mention is a separate copy. One that a default brings in has no name that the manual promises."""
    rules, character = scope.rules, Character(name or f"extra {len(scope.sheets)}")
    given = rules.characters[ready_made] if ready_made else {}
    sheet = scope.sheets[character] = {}
    for key, field in rules.sheet.items():
        if key in given or "default" in field:
            sheet[key] = rules.written(given.get(key, field.get("default")), field)
    if rules.effects:
        own = given.get("effects", [])
        sheet["effects"] = frozenset(Borne(name, rules.effects[name].get("lasts"), character) for name in own)
    for key, field in rules.sheet.items():
        if key not in given and "start" in field:
            sheet[key] = held(started(field["start"], field["type"], character, scope), field, character, scope)
    return character


def started(start, kind, character, scope):
    if isinstance(start, dict):
        item = kind.rpartition(" to ")[2]
        return Map(
            tuple((key, scope.rules.landed(on_sheet(one, character, scope), item)) for key, one in start.items())
        )
    if isinstance(start, list):
        return tuple(on_sheet(one, character, scope) for one in start)
    return on_sheet(start, character, scope)


def held(value, field, owner, scope):
    """The value as the field holds it. A result has no owner, and its bounds are plain numbers."""
    value = scope.rules.landed(value, field["type"])
    for key, nearer in (("max", min), ("min", max)):
        if key in field:
            value = nearer(value, scope.rules.landed(on_sheet(field[key], owner, scope), field["type"]))
    return value


def follow_bounds(scope):
    """Each field is declared after those that its bounds read."""
    for owner, sheet in scope.sheets.items():
        for key, field in scope.rules.sheet.items():
            if "min" in field or "max" in field:
                sheet[key] = held(sheet[key], field, owner, scope)


def copied(sheets):
    return {character: dict(sheet) for character, sheet in sheets.items()}
