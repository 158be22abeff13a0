"""A rulebook's chapters, or those of a handout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rulecast.base.names import canonical, fold, spoken, titled
from rulecast.base.problems import Place
from rulecast.engine.rolls import row_chances
from rulecast.engine.scene.builder import whole_sheet
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.program import Action, Constant, Field, Formula, Program, SymbolDie, Table
from rulecast.language.model.typed import Code
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import Entry, Map, Mark, Marks, Notes, Record, Value
from rulecast.render.book.arithmetic import Arithmetic, rounds
from rulecast.render.book.cards import attacks_of
from rulecast.render.book.examples import worked_examples
from rulecast.render.book.fight import order_of_play
from rulecast.render.book.handouts import Sections, chosen_sections, terms_used
from rulecast.render.book.parts import Chapter, Part, Step, Text, Topic, anchor, linked, plain, tables, texts_in
from rulecast.render.book.steps import Procedure, sentence
from rulecast.render.figures import percent
from rulecast.source.nodes import Mapping, as_written
from rulecast.words import prose

_LONGEST_CELL = 45
_HOLDERS = ("catalogs", "entries", "actions", "tables", "formulas", "constants")
_WHOSE = "In a formula here, a value from the sheet is that of the character who uses it."
_GUESSES = "A raised number marks a guess, where the game’s text leaves the rule open."
_ROUNDING = {"down": "round it down", "up": "round it up", "nearest": "round it to the nearest, halves going up"}


class Book:
    """`only` names the sections of a handout, or the characters whose cards are wanted."""

    def __init__(self, program: Program, *, hidden: bool = False, only: Sequence[str] = ()) -> None:
        self._with_hidden = hidden
        self.program = program
        self.title = program.title
        # A house rule's own words do not replace the credit that its game gives.
        self.about = program.abouts
        self._footnotes: dict[str, int] = {}
        self.has_changes = False
        shown = [action for action in program.actions.values() if self._shows(action.notes)]
        in_a_round = program.fight.actions if program.fight else ()
        self._tactics = [
            one
            for one in shown
            if one in in_a_round
            and one.calls
            and not any(one in reachable(other) for other in shown if other not in in_a_round)
        ]
        self._actions = [one for one in shown if one not in self._tactics]
        chapters = self._handout(only) if only else [self._chapter(*one) for one in self._chapters().items()]
        self.chapters = [chapter for chapter in chapters if chapter.topics]
        if self._footnotes and not only:
            self.chapters[0].topics[0].parts.append(Part("paragraph", [Text(_GUESSES)]))
        self.is_handout = bool(only)
        self.footnotes = list(map(sentence, self._footnotes))
        self.anchors = {chapter.id for chapter in self.chapters} | {text.id for text in texts_in(self.chapters)} - {""}

    def _chapters(self) -> dict[tuple[str, str], Iterable[Topic]]:
        """By kind and name. None is written before it is asked for."""
        program = self.program
        for_tactics = set(reachable(*(one for one in program.actions.values() if one not in self._actions)))
        for_tactics -= set(reachable(*self._actions, *program.sheet.fields.values()))
        main: list[Formula | Constant] = [
            *(one for one in program.formulas.values() if one not in for_tactics),
            *program.constants.values(),
        ]
        apart = [
            one for one in program.formulas.values() if one in for_tactics and one in set(reachable(*self._tactics))
        ]
        return {
            ("chapter", "before you start"): self._basics(),
            ("chapter", "a fight"): self._fight(),
            ("chapter", "characters"): self._characters(),
            ("chapter", "procedures"): map(self._procedure, self._actions),
            **{("catalog", name): map(self._catalog, [one]) for name, one in program.catalogs.items()},
            ("chapter", "dice"): map(self._die, program.dice.values()),
            ("chapter", "tables"): map(self._table, program.tables.values()),
            ("chapter", "terms"): self._terms(main),
            ("chapter", "worked examples"): worked_examples(program),
            ("chapter", "appendix: tactics"): chain(
                map(self._procedure, self._tactics), self._terms(apart, "Their terms")
            ),
            ("chapter", "appendix: balance"): self._bounds(),
        }

    def _bounds(self) -> Iterator[Topic]:
        lines = [
            Text(f"{titled(name.text)}: {spoken(figure.text)} stays {as_written(bound)}.")
            for name, node in self.program.tree.mapping("balance")
            if isinstance(node, Mapping)
            for figure, bound in node.mapping("keep")
        ]
        if lines:
            yield Topic(None, [Part("paragraph", [Text("What the rules are held to.")]), Part("legend", lines)])

    def _chapter(self, key: tuple[str, str], topics: Iterable[Topic]) -> Chapter:
        return Chapter(titled(key[1]), anchor(*key), list(topics))

    def _handout(self, only: Sequence[str]) -> list[Chapter]:
        program = self.program
        sections: Sections = {name: (("card", name), self._own_card(name)) for name in program.characters}
        sections |= {
            name: (("chapter", "procedures"), map(self._procedure, [one])) for name, one in program.actions.items()
        }
        sections |= {name: (("chapter", "tables"), map(self._table, [one])) for name, one in program.tables.items()}
        sections |= {
            canonical(key[1].split()[-1] if key[0] == "chapter" else key[1]): (key, topics)
            for key, topics in self._chapters().items()
        }
        chapters = [self._chapter(*one) for one in chosen_sections(sections, only).items()]
        return [*chapters, terms_used(chapters, program, self._term)]

    def _shows(self, notes: Notes) -> bool:
        return self._with_hidden or not notes.hidden

    def _text(self, words: str, marks: Iterable[Mark] = (), place: Place | None = None, id: str = "") -> Text:
        marks = list(marks)
        guesses = (mark.text for mark in marks if mark.kind == "assumed")
        numbers = tuple(dict.fromkeys(self._footnotes.setdefault(text, len(self._footnotes) + 1) for text in guesses))
        is_changed = any(mark.kind == "house rule" for mark in marks) or (
            place is not None and place.source.is_house_rule
        )
        self.has_changes |= is_changed
        return Text(words, numbers, is_changed, id)

    def _exactly(self, code: Code) -> str:
        return Arithmetic(code, self.program.rounding).whole()

    def _about(self, notes: Notes) -> list[Part]:
        words = " ".join(filter(None, [notes.about, notes.source and f"({notes.source})"]))
        return [Part("paragraph", [Text(words)])] if words else []

    def _basics(self) -> Iterator[Topic]:
        way = _ROUNDING[self.program.rounding]
        rounding = f"Keep fractions until the rule says to round. Unless it says how, {way}."
        lines = [
            Text("Where a step is said in words, the exact rule stands under them, and settles any doubt."),
            Text(
                "2d6 means: roll two six-sided dice and add them up. Roll dice in the order in which they are written."
            ),
            self._text(rounding, self.program.rounding_marks),
            Text(
                "A value stops at its lowest or highest. If an “only if” fails, the action is not allowed, and none of "
                "it happens. “Stop” ends the action there."
            ),
        ]
        source = self.program.source
        if removed := sorted(path for one in (source, *source.extends) for path in one.removes):
            gone = [" › ".join(spoken(part) for part in path.split(".") if part not in _HOLDERS) for path in removed]
            lines.append(Text(f"These house rules take out: {prose.series(gone)}.", is_changed=True))
            self.has_changes = True
        yield Topic(None, [Part("paragraph", [line]) for line in lines])

    def _fight(self) -> Iterator[Topic]:
        if fight := self.program.fight:
            parts = order_of_play(fight, self._exactly, self._text, self._shows)
            yield Topic(None, self._about(fight.notes) + parts)

    def _fields(self, first: str, fields: Iterable[Field], start: str) -> list[Part]:
        rows = [
            [
                self._text(
                    prose.label(one), one.notes.marks, one.place, anchor("field", one.name) if one.derived else ""
                ),
                self._text(self._kind(one), one.bound_marks),
                self._text(
                    self._start(one),
                    one.default_marks,
                    rule.scalar.place if (rule := one.derived or one.start) else None,
                ),
                Text(one.notes.about or ""),
            ]
            for one in fields
            if self._shows(one.notes)
        ]
        return tables([first, "Is", start, "Meaning"], rows) if rows else []

    def _kind(self, field: Field) -> str:
        catalog = t.innermost(field.type)
        return (
            linked("catalog", catalog.name, prose.kind_of(field))
            if isinstance(catalog, t.Catalog)
            else prose.kind_of(field)
        )

    def _start(self, field: Field) -> str:
        if formula := field.derived or field.start:
            return ("always " if field.derived else "") + self._exactly(formula.body)
        return prose.starting_value(field)

    def _own_card(self, name: str) -> Iterator[Topic]:
        character, (values, marks) = self.program.characters[name], whole_sheet(self.program, name)
        stats = [
            (prose.label(field), self._text(in_words(value), marks.get(field.name, ())))
            for field, value in values.items()
            if self._shows(field.notes) and value not in (None, ())
        ]
        yield Topic(None, [*self._about(character.given.notes), Part("cards", [(None, None, stats)])])
        yield from attacks_of(self.program, name, self._actions, self._text)

    def _characters(self) -> Iterator[Topic]:
        if shared := self.program.shared.fields:
            yield Topic(Text("Shared by everyone"), self._fields("Field", shared.values(), "Starts at"))
        if self.program.sheet.fields:
            yield Topic(Text("The sheet"), self._fields("Field", self.program.sheet.fields.values(), "Starts as"))
        if self.program.characters:
            cards = [self._card(name, one.given, one.place) for name, one in self.program.characters.items()]
            yield Topic(
                Text("Ready-made characters"),
                [Part("paragraph", [Text("All else is as the sheet starts.")]), Part("cards", cards)],
            )

    def _stats(self, holder: Map, above: str, skip: Marks) -> Iterator[tuple[str, Text]]:
        for key, value in holder.values.items():
            label, marks = (
                f"{above} {spoken(in_words(key))}".strip(),
                [mark for mark in holder.marks.get(key, ()) if mark not in skip],
            )
            if isinstance(value, Map) and not isinstance(value, Entry):
                yield from self._stats(value, label if isinstance(value, Record) else above, skip)
            elif value is not None and value != ():
                yield label[:1].upper() + label[1:], self._text(self._value(value), marks)

    def _value(self, value: Value) -> str:
        if isinstance(value, Action | Table):
            return (
                linked("action", value.name, titled(value.name))
                if isinstance(value, Action)
                else linked("table", value.name, value.title)
            )
        if isinstance(value, Formula) and not value.is_template:
            body = value.body
            return self._exactly(body._replace(root=typed.unconverted(body.root)))
        return "–" if value is None else in_words(value)

    def _card(self, name: str, record: Record, place: Place) -> tuple[Text, str | None, list[tuple[str, Text]]]:
        marks = record.notes.marks
        return self._text(titled(name), marks, place), record.notes.about, list(self._stats(record, "", marks))

    def _catalog(self, catalog: t.Catalog) -> Topic:
        cards = [
            self._card(name, entry, self.program.written_entry(entry)[0].place)
            for name, entry in catalog.members.items()
        ]
        labels = list(dict.fromkeys(label for _, _, stats in cards for label, _ in stats))
        parts = self._about(catalog.notes)

        def in_use(field: Field) -> bool:
            return any(entry.values[field.name] not in (None, ()) for entry in catalog.members.values())

        if catalog.notes.assumed:
            parts.append(Part("paragraph", [self._text("These figures are a guess.", catalog.notes.marks)]))
        # What runs to a sentence goes under the table.
        long = {label for _, _, stats in cards for label, text in stats if len(plain(text.words)) > _LONGEST_CELL}
        labels, remarks = [label for label in labels if label not in long], []
        for title, about, stats in cards:
            remarks += [Text(f"{title.words}: {about}")] if about else []
            remarks += [
                text._replace(words=f"{title.words}, {label.lower()}: {text.words}")
                for label, text in stats
                if label in long
            ]
        rows = [[title, *(dict(stats).get(label, Text("–")) for label in labels)] for title, _, stats in cards]
        parts += tables(["Name", *labels], rows) if rows else []
        remarks += [Text(_WHOSE)] if any(map(_is_of_a_character, _formulas_in(catalog.members.values()))) else []
        parts += self._rounding(catalog.members.values()) + ([Part("legend", remarks)] if remarks else [])
        return Topic(None, parts + self._legend(filter(in_use, catalog.fields.values())))

    def _rounding(self, records: Iterable[Map]) -> list[Part]:
        is_needed = any(map(rounds, _formulas_in(records)))
        words = f"Work out each formula here on its own, and {_ROUNDING[self.program.rounding]}."
        return [Part("paragraph", [Text(words)])] if is_needed else []

    def _legend(self, fields: Iterable[Field]) -> list[Part]:
        noted = (one for one in fields if one.notes.about or one.notes.assumed)
        told = [self._text(f"{titled(one.label)}: {one.notes.about or ''}", one.notes.marks) for one in noted]
        return [Part("legend", told)] if told else []

    def _procedure(self, action: Action) -> Topic:
        title = self._text(titled(action.name), action.notes.marks, action.place, anchor("action", action.name))
        parts = self._about(action.notes) + self._fields(
            "Choose",
            (one for one in action.inputs.values() if one.type is not t.CHARACTER and not one.is_party),
            "Usually",
        )
        if starts := [
            f"{spoken(one.name)} = {start}"
            for one in action.results.values()
            if self._shows(one.notes) and (start := prose.starting_value(one))
        ]:
            parts.append(Part("paragraph", [Text(f"Start with {prose.series(starts)}.")]))
        return Topic(
            title,
            [
                *parts,
                Part(
                    "steps", Procedure(action, self.program.rounding, self._text, with_hidden=self._with_hidden).steps()
                ),
            ],
        )

    def _die(self, one: SymbolDie) -> Topic:
        rows = [[Text(str(at)), Text(face_in_words(face))] for at, face in enumerate(one.die.symbols, 1)]
        title = self._text(f"The {spoken(one.die.name)} die", one.notes.marks, one.place)
        return Topic(title, self._about(one.notes) + tables([f"d{len(rows)}", "Shows"], rows))

    def _table(self, table: Table) -> Topic:
        title = self._text(table.title, table.notes.marks, table.place, anchor("table", table.name))
        chances, columns = row_chances(self.program, table), table.columns.fields
        labels = [
            titled(heading) + (f": {spoken(name)}" if len(columns) > 1 else "")
            if heading
            else prose.label(columns[name])
            for heading in table.headings or [""]
            for name in columns
        ]
        rows = []
        for row in table.rows:
            spans = titled(row.member) or row.name.replace("-", "–" if row.spans[0].low >= 0 else "−")
            cells = [self._text(spans, (mark for mark in row.marks if mark not in table.notes.marks))]
            for cell in row.cells:
                for name, value in cell.values.items():
                    marks = [mark for mark in cell.marks.get(name, ()) if mark not in row.marks]
                    cells.append(self._text("–" if value is False else self._value(value), marks))
            rows.append([*cells, Text(percent(chances[id(row)], 1))] if chances else cells)
        head = [
            table.roll.text if table.roll else titled(table.by.name) if table.by else "Number",
            *labels,
            *(["Chance"] if chances else []),
        ]
        parts = (
            self._about(table.notes)
            + tables(head, rows)
            + self._rounding(cell for row in table.rows for cell in row.cells)
        )
        if chances and table.roll:
            parts.append(Part("legend", [Text(f"Chance: of that row on a plain {table.roll.text}, with no modifier.")]))
        return Topic(title, parts + self._legend(columns.values()))

    def _term(self, term: Formula | Constant) -> Step:
        name, words, id = term.notes.called(term.name), sentence(term.notes.about or ""), anchor("term", term.name)
        if isinstance(term, Constant):
            lines = [f"{name} = {in_words(term.value)}"]
            if type(term.value) is Map:
                lines = [f"{name} for {in_words(key)} = {in_words(one)}" for key, one in term.value.values.items()]
            return Step(titled(name), self._text(words, term.notes.marks, None, id), lines, [])
        takes = [spoken(one.name) for one in term.takes]
        is_of_one = [one.type for one in term.takes] == [t.CHARACTER]
        head = f"{takes[0]}’s {name}" if is_of_one else name + (f"({'; '.join(takes)})" if takes else "")
        words = words or (sentence(prose.worded(term.reads)) if term.reads else "")
        text = self._text(words, term.notes.marks, term.scalar.place, id)
        return Step(titled(name), text, [f"{head} = {Arithmetic(term.body, self.program.rounding).value()}"], [])

    def _terms(self, terms: Sequence[Formula | Constant], title: str = "") -> Iterator[Topic]:
        if terms:
            ordered = sorted(terms, key=lambda one: fold(one.notes.called(one.name)))
            whose = Part(
                "paragraph",
                [Text("In a term that is about one character, each value with no owner named is that character’s.")],
            )
            yield Topic(Text(title) if title else None, [whose, Part("terms", list(map(self._term, ordered)))])


def _formulas_in(records: Iterable[Map]) -> Iterator[Formula]:
    for value in (value for record in records for value in record.values.values()):
        if isinstance(value, Map) and not isinstance(value, Entry):
            yield from _formulas_in([value])
        elif isinstance(value, Formula):
            yield value


def _is_of_a_character(formula: Formula) -> bool:
    return any(isinstance(part, typed.FieldRead) for part in typed.walk(formula.body.root))
