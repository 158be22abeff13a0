"""Who is there: ready-made characters, those in files, and those stored by earlier actions."""

import os
from collections.abc import Mapping as AnyMapping
from itertools import count
from pathlib import Path

from rulecast.base import limits
from rulecast.base.files import in_folder, read_source
from rulecast.base.names import fold, listed, shortened, spelled_in, suggest
from rulecast.base.problems import Place, Problems, RulesError
from rulecast.engine.scene.sides import Casting, characters_of, mention
from rulecast.language.check.literals import Literals
from rulecast.language.model import types as t
from rulecast.language.model.program import SHARED, Field, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import MISSING, CharacterId, Value, characters_in
from rulecast.source.commas import items_in
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, unwrapped


def _read_character(path: Path, place: Place, program: Program, problems: Problems) -> Mapping:
    from rulecast.source.kinds import top_level_keys  # few commands need the YAML parser
    from rulecast.source.yaml_tree import read_tree

    source = read_source(path, os.path.normpath(path), place)
    fields = program.sheet.fields
    # Nothing is quoted from a file that does not look like a character.
    keys = top_level_keys(source.text)
    tree = read_tree(source, problems) if any(key == "like" or fields.declared(key) for key in keys) else None
    if not isinstance(tree, Mapping) or not any(name == "like" or fields.declared(name) for name in tree.pairs):
        hint = f"write one `field: value` on each line; the fields are {listed(fields)}"
        raise place.error("file", f"{source.name} is not a character of this game", hint)
    for label in ("format", "name"):
        if not fields.declared(label):
            tree.pairs.pop(label, None)
    return tree


class Roster:
    """`stored` holds the named characters of earlier actions; without it, each mention is a separate copy.

    Character files are looked for in `folder`; without one, none is read.
    """

    def __init__(
        self, program: Program, folder: Path | None, stored: AnyMapping[CharacterId, Sheet] | None = None
    ) -> None:
        self.program = program = program.whole or program
        self.folder = folder
        self.scene = Scene(program)
        self.problems = Problems()
        self.literals = Literals(program, self.problems, loading=False, name_character=self._refer)
        self.taken: set[str] = set()
        self.given: dict[tuple[CharacterId, str], Place] = {}
        self._places: dict[CharacterId, Place] = {}
        if program.shared.fields:
            self.blank(SHARED, program.tree.key("shared").place, named=True)
        self.stored = stored
        self.names_may_repeat = False  # at the table, the defender is among the enemies too
        if stored and SHARED in stored and program.shared.fields:  # they are there without being named
            self.scene.cast[SHARED].values |= stored[SHARED].values

    def characters_for(self, field: Field, node: Node | None, place: Place) -> Value:
        many = isinstance(t.required(field.type), t.ListType)
        node = unwrapped(node) if isinstance(node, Mapping) and "value" not in self.program.sheet.fields else node
        if node is None and (not field.default or (many and field.default is MISSING)):
            return field.default
        if isinstance(node, Scalar) and fold(node.text) == "none" and field.type is not t.CHARACTER:
            return None if isinstance(field.type, t.Maybe) else ()
        nodes: list[Node]
        if node is None:
            nodes = [Scalar.at(place, who) for who in characters_in(field.default)]
        else:
            nodes = [node]
            if many and isinstance(node, Scalar | Sequence):
                nodes = [one for item in items_in(node) for one in self._each_in(item)]
        if len(nodes) > limits.FIGHTERS:
            raise nodes[0].place.error("limit", f"this is past the limit of {limits.FIGHTERS} characters", "give fewer")
        sheets = [self.character(one, field.name) for one in nodes] or ([] if many else [self.blank(field.name, place)])
        if many:
            return tuple(sheet.who for sheet in sheets)
        self.scene.roles[sheets[0].who] = field.name
        return sheets[0].who

    def _each_in(self, item: Node) -> list[Node]:
        """In a list of characters, as in a side, `3xwolf` and a group's name stand for several."""
        return [one.node for one in Casting(self.program).members([item])] if isinstance(item, Scalar) else [item]

    def blank(self, name: str, place: Place, *, named: bool = False) -> Sheet:
        taken = self.taken | {fold(who) for who in (*self.scene.cast, *(() if named else self.stored or ()))}
        numbered = (f"{name}_{number}" for number in count(1 if fold(name) in self.taken else 2))
        who = CharacterId(name if fold(name) not in taken else next(one for one in numbered if fold(one) not in taken))
        self._places[who] = place
        sheet = self.scene.cast[who] = Sheet(who, named=named)
        return sheet

    def character(self, node: Node, role: str) -> Sheet:
        """A ready-made character, a file, `name:base` for a copy under another name, or a mapping of fields."""
        if not isinstance(node, Scalar):
            sheet = self.blank(role, node.place)
            if isinstance(node, Mapping):
                self._fill(sheet, node)
            else:
                self.problems.error(node.place, "type", f"`{role}` must be one character", "give a name or a file")
            return sheet
        here = (sheet for who, sheet in self.scene.cast.items() if fold(who) == fold(node.text) and sheet.named)
        if self.names_may_repeat and (named := next(here, None)):
            return named
        name, base, is_file = mention(node, role, self.program)
        if self.stored is not None:
            if spelled_in(self.scene.cast, name):
                hint = f"name a second copy: `{role}=other:{base.text}`"
                self.problems.error(node.place, "duplicate", f"`{name}` is named twice in one action", hint)
                return self.blank(role, node.place)
            if stored := self.as_stored(name):
                if is_file and self.folder and node.source.path is None:
                    message = f"{base.text} is not read, since the state file holds `{stored.who}` already"
                    hint = f"edit `{stored.who}` there, or bring in a fresh copy: `{role}=other:{base.text}`"
                    self.problems.note(base.place, "unread", message, hint)
                self._places[stored.who] = node.place
                self.scene.cast[stored.who] = sheet = stored.copy()
                sheet.named = True
                return sheet
        sheet = self.blank(name, node.place, named=True)
        if is_file:
            self._fill_from_file(sheet, base)
        elif base.text:
            self.start_from(sheet, base)
        return sheet

    def as_stored(self, name: str) -> Sheet | None:
        sheets = self.stored or {}  # each is read from its file only when it is asked for
        who = spelled_in(sheets, name)
        return None if who is None else sheets[who]

    def start_from(self, sheet: Sheet, name: Scalar) -> None:
        character = self.program.characters.find(name.text)
        if character is None and (stored := self.as_stored(name.text)):
            sheet.values |= stored.values
            return
        if character is None and (group := self.program.groups.find(name.text)):
            hint = f"name one of {listed(characters_of(self.program, group.name))}; `compare --vary` takes each in turn"
            self.problems.error(
                name.place, "type", f"`{group.name}` is a group, and one character is wanted here", hint
            )
            return
        if character is None:
            known = [*self.program.characters, *self.program.groups, *(self.stored or ())]
            hint = suggest(name.text, known, "give a character's file")
            self.problems.error(name.place, "unknown-name", f"there is no character `{shortened(name.text)}`", hint)
            return
        sheet.values |= character.given.values
        sheet.marks |= character.given.marks
        self.given |= {(sheet.who, field): character.place for field in character.given.values}

    def _fill_from_file(self, sheet: Sheet, name: Scalar) -> None:
        if self.folder is None:
            self.problems.error(name.place, "file", "a character's file cannot be read here", "give a character's name")
            return
        outer = self.problems
        self.problems = self.literals.problems = found = Problems()
        try:
            self._fill(sheet, _read_character(in_folder(self.folder, name.text), name.place, self.program, found))
        except RulesError as error:
            found.add(*error.problems)
        self.problems = self.literals.problems = outer
        is_about_its_text = any(one.file != name.source.name for one in found.sorted())
        if found.errors and name.source.path and is_about_its_text:  # a ruleset named it, so none of it is quoted
            hint = "give it to `rulecast resolve` to see what is wrong"
            outer.error(name.place, "file", f"`{name.text}` cannot be read as a character", hint)
        else:
            outer.add(*found.sorted())

    def _fill(self, sheet: Sheet, node: Mapping) -> None:
        if isinstance(like := node.get("like"), Scalar):
            self.start_from(sheet, like)
        given = self.literals.record(self.program.sheet, node, sheet.who, node, partial=True)
        for name, value in given.values.items():
            sheet.values[name], sheet.marks[name] = value, given.marks.get(name, ())
            self.given[sheet.who, name] = (node.get(fold(name)) or node).place

    def _refer(self, node: Scalar) -> Value:
        """A character in a field of the sheet: one who is here, by name or role, or else one to bring in."""
        for who in self.scene.cast:
            if fold(node.text) in (fold(who), fold(self.scene.roles.get(who, who))):
                return who
        who = self.character(node, "character").who
        self.scene.brought_in[who] = node.place
        return who

    def add_defaults(self, sheet: Sheet) -> None:
        missing = []
        for name, field in self.program.fields_of(sheet.who).items():
            if name not in sheet.values and not field.start and not field.derived:
                sheet.values[name], sheet.marks[name] = field.default, field.default_marks
                missing += [name] if field.default is MISSING else []
            if field.holds_characters:
                for who in characters_in(sheet.values.get(name)):
                    place = self._places[sheet.who]
                    if who not in self.scene.cast:
                        self.character(Scalar.at(place, who), name)
                        self.scene.brought_in[who] = place
        if missing and not self.problems.errors:
            role = self.scene.roles.get(sheet.who, sheet.who)
            hint = f"give `{role}.{missing[0]}=...`, or give the field a default"
            self.problems.error(self._places[sheet.who], "missing", f"`{sheet.who}` has no {listed(missing)}", hint)
