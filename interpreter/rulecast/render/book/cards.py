"""Stat blocks: the numbers that matter, and a line for each attack. A card adds what it takes to play them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from rulecast.analysis.attacks import AttackLine, attack_lines, has_options, is_an_attack
from rulecast.base.english import series
from rulecast.base.names import titled
from rulecast.base.problems import RulesError
from rulecast.engine.scene.builder import whole_sheet
from rulecast.engine.scene.sides import characters_of
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import as_data, in_words
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.uses import actions_run, reachable
from rulecast.language.model.values import MISSING, Entry, Map, Marks, Value
from rulecast.phrasing.phrase import Phrase, joined, phrase, say, sentence
from rulecast.phrasing.vocabulary import title_of
from rulecast.render.book import reference
from rulecast.render.book.parts import (
    Block,
    BookTable,
    Passages,
    Section,
    StatBlock,
    grids,
    marked,
    references_to,
    untitled,
)
from rulecast.render.book.procedures import RuleWriter, looked_up_by
from rulecast.words.notes import filled_in, from_house_rule, held_value, house_rules_in

_MOST_WITH_ATTACKS = 100  # characters in a bestiary; each has its card in any case
_LONGEST_FIGURE = 70  # letters
_WORTH_A_REFERENCE = 50  # letters, in a step that an earlier attack has too


class StatBlocks:
    def __init__(self, writer: RuleWriter, actions: list[ActionRule]) -> None:
        self.writer = writer
        self.program = writer.program
        self._worked_out: dict[str, list[AttackLine]] = {}
        attacks = {one: set(actions_run(one)) for one in actions if is_an_attack(one)}
        carded = {one for one in attacks if one.card}
        parts = {part for one in carded for part in attacks[one]}
        # What is a part of an attack that has a line, or is made up of such attacks, needs no line of its own.
        self.made_up = [one for one in attacks if one not in parts and attacks[one] & carded]
        self.attacks = [one for one in attacks if one.card or not (one in parts or one in self.made_up)]

    @cached_property
    def _read(self) -> set[object]:
        return set(reachable(*self.attacks))

    def _sheet(self, name: str) -> tuple[dict[Field, Value], dict[str, Marks]]:
        try:
            return whole_sheet(self.program, name)
        except RulesError:  # it lacks a field that has no default
            given = self.program.characters[name].given
            return {self.program.sheet.fields[key]: value for key, value in given.values.items()}, dict(given.marks)

    def _matters(self, field: Field, value: Value) -> bool:
        """A skill of 0 does, if an attack reads it. A count of wounds that starts at 0 does not, nor a passing flag."""
        changes = field.name in self.program.changing
        is_set = any(value.values.values()) if type(value) is Map else value
        if (field.notes.hidden and not self.writer.outliner.hidden) or (changes and value is field.default is True):
            return False
        return bool(is_set) or (type(value) is int and field in self._read and not changes)

    def _stat(self, field: Field, value: Value) -> Phrase:
        name = field.label.upper() if len(field.label) <= 2 else field.label
        if type(value) is Map:
            pairs = (f"{in_words(key)}: {in_words(one)}" for key, one in value.values.items() if one)
            return say("{} ({})", name, ", ".join(pairs))
        words = held_value(self.program, value, field)
        return say("{}" if value is True else "{} ({})" if "," in str(words) else "{} {}", name, words)

    def _lines(self, name: str) -> list[AttackLine]:
        if name not in self._worked_out:
            sheet = self._sheet(name)[0]
            self._worked_out[name] = [
                line for one in self.attacks for line in attack_lines(self.program, name, sheet, one)
            ]
        return self._worked_out[name]

    def _entry(self, entry: Entry, lines: list[AttackLine]) -> Phrase:
        """Its figures, as far as they are short. A usual one is left out, unless an attack needs it."""
        needed = {field for one in lines for holder, field in one.read if holder is entry and entry.values[field.name]}
        shown = filter(self.writer.outliner.shows, entry.type.fields.values())
        own = (one for one in shown if one in needed or not _is_usual(one, entry.values[one.name]))
        figures = reference.figures_of(self.program, reference.with_only(entry, own))
        short = ((name, words) for name, words in figures if len(str(words)) < _LONGEST_FIGURE)
        said = [name if str(words) == "yes" else say("{} {}", name, words) for name, words in short]
        return sentence(say("{}: {}", titled(entry.name), joined(said, "; "))) if said else phrase()

    def stat_block(self, name: str, *, with_attacks: bool = True) -> StatBlock:
        character, (sheet, marks) = self.program.characters[name], self._sheet(name)
        stats = []
        for field, value in sheet.items():
            is_given = field.name in character.given.values
            if self._matters(field, value) and (is_given or not _is_a_copy(field)):
                own = (mark for mark in marks.get(field.name, ()) if mark.kind == "house rule" or is_given)
                stats.append(marked(self._stat(field, value), own))
        text = [sentence(filled_in(self.program, character.given.notes.about)), sentence(joined(stats, ", "))]
        lines = self._lines(name) if with_attacks else []
        title = marked(titled(name), character.given.notes.marks, from_house_rule(character.place))
        return StatBlock(title, joined(filter(None, text), " "), list(_grids(lines)))

    def _how_to_read(self) -> list[BookTable]:
        words = "An attack’s dice are those of a usual success. Any odds are against the starting sheet."
        said = [] if all(one.card for one in self.attacks) else [phrase(words)]
        others = series(list(map(title_of, self.made_up)))
        said += [phrase(f"The rulebook also has {others}, which can lead to these attacks.")] if others else []
        return [BookTable((), (), said)] if said else []

    def bestiary(self, only: str | None = None) -> Iterator[Section]:
        """By group. A character who is in several is printed in the first."""
        left = dict.fromkeys(self.program.characters)
        with_attacks = len(left) <= _MOST_WITH_ATTACKS
        if left and not only and (legend := self._how_to_read()):
            yield untitled(*legend)
        for group in [self.program.groups[only]] if only else self.program.groups.values():
            named = dict.fromkeys(characters_of(self.program, group.name))
            members = [one for one in named if one in self.program.characters]
            above = ", ".join(titled(one) for one in members if one not in left)
            blocks: list[Block] = [self.stat_block(one, with_attacks=with_attacks) for one in members if one in left]
            left = {one: None for one in left if one not in named}
            title = marked(titled(group.name), from_house_rule(group.place))
            yield Section(title, [*blocks, phrase(f"Also {above}.")] if above else blocks)
        if left and not only:
            title = phrase("Others" if self.program.groups else "")
            yield Section(title, [self.stat_block(one, with_attacks=with_attacks) for one in left])

    def card(self, name: str) -> tuple[Section, list[Section]]:
        """The stat block; and what is worth adding while the page has room, the most useful first."""
        block, sheet = self.stat_block(name), self._sheet(name)[0]
        attacks = [one for one in self.attacks if has_options(one, sheet)]
        attacks.sort(key=lambda action: -sum(one.action is action for one in self._lines(name)))
        needs = references_to(thing for one in attacks for thing in looked_up_by(one))
        items = (one for value in sheet.values() for one in (value if type(value) is tuple else [value]))
        held = [one for one in items if isinstance(one, Entry)]
        told = list(filter(None, (self._entry(one, self._lines(name)) for one in dict.fromkeys(held))))
        if fight := self.program.fight:
            out = sentence(say("out as soon as {}", self.writer.formula(fight.out, "fighter")))
            told.append(marked(out, house_rules_in(self.program.tree.mapping("fight").get("out"))))
        kinds = (t.required(one.type) for action in attacks for one in action.inputs.values())
        listed = {one.type.item for one in sheet if isinstance(one.type, t.ListType)}
        catalogs = dict.fromkeys(kind for kind in kinds if isinstance(kind, t.Catalog) and kind not in listed)
        extras = [untitled(*told), *self._procedures(attacks)]
        extras += [reference.catalog(self.writer, one) for one in catalogs]
        return Section(needs, [block, *self._how_to_read()]), extras

    def _procedures(self, attacks: list[ActionRule]) -> Iterator[Section]:
        seen: dict[str, str] = {}
        for action in attacks:
            steps = []
            for number, step in enumerate(self.writer.steps(action), 1):
                first = seen.setdefault(words := str(step.text), here := f"step {number} of {title_of(action)}")
                is_repeated = first != here and len(words) > _WORTH_A_REFERENCE and not step.inside
                steps.append(step._replace(text=phrase(f"As {first}."), more=()) if is_repeated else step)
            yield Section(reference.procedure(self.writer, action).title, [Passages("steps", steps)])


def _is_usual(field: Field, value: Value) -> bool:
    return field.default is not MISSING and as_data(value) == as_data(field.default)


def _is_a_copy(field: Field) -> bool:
    """Such as hit points, which start at their maximum."""
    root = field.start.body.root if field.start else None
    return isinstance(root, typed.FieldRead) and not root.field.notes.hidden


def _grids(lines: list[AttackLine]) -> Iterator[BookTable]:
    """Attacks whose lines have the same headings share a table. After them comes what stands in the way of any."""
    for _, group in groupby((one for one in lines if one.cells), lambda one: list(one.cells)):
        some = list(group)
        hinges = series(list(dict.fromkeys(name for one in some for name in one.hinges)))
        rows: list[list[Phrase]] = [[phrase(one.title), *one.cells.values()] for one in some]
        yield from grids(["Action", *some[0].cells], rows, [sentence(f"{hinges} can change this")] if hinges else ())
    obstacles: dict[str, list[str]] = {}
    for line in (one for one in lines if one.obstacle):
        obstacles.setdefault(line.obstacle, []).append(line.title)
    if legend := [sentence(f"{'; '.join(titles)} (not at present): {why}") for why, titles in obstacles.items()]:
        yield BookTable((), (), legend)
