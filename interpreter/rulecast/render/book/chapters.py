"""A rulebook's chapters, or those of a handout or a card. Each brings all that it names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from rulecast.analysis.attacks import rolls_dice
from rulecast.base.english import series
from rulecast.base.names import closest, fold, listed, shortened, spoken, suggest, titled
from rulecast.base.problems import argument_place
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Table
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import Mark
from rulecast.render.book import reference
from rulecast.render.book.cards import StatBlocks
from rulecast.render.book.examples import worked_examples
from rulecast.render.book.fight import FightChapter
from rulecast.render.book.parts import (
    BookTable,
    Chapter,
    Leaflet,
    Paragraph,
    Passages,
    Section,
    StatBlock,
    anchor_of,
    heading,
    noted,
    spans_in,
)
from rulecast.render.book.procedures import Voice
from rulecast.source.nodes import Mapping, as_written
from rulecast.words.inlining import is_a_term
from rulecast.words.phrase import Anchor, Reference, phrase
from rulecast.words.vocabulary import ROUNDED

Sections = Callable[[], Iterable[Section]]  # none is written before it is asked for
_HOLDERS = ("catalogs", "entries", "actions", "tables", "formulas", "constants")
_LETTERS_ON_A_CARD, _LETTERS_IN_A_ROW = 9_500, 55


class Book:
    def __init__(self, voice: Voice) -> None:
        self.voice, self.program = voice, voice.program
        shown = list(filter(voice.outliner.shows, self.program.actions.values()))
        in_a_round = self.program.fight.actions if self.program.fight else ()
        called = set(reachable(*(one for one in shown if one not in in_a_round)))
        self._tactics = [one for one in shown if one in in_a_round and one.calls and one not in called]
        self._tactics = [one for one in self._tactics if not (one.card or rolls_dice(one))]
        self._actions = [one for one in shown if one not in self._tactics]
        self._stat_blocks = StatBlocks(voice, self._actions)

    def whole(self) -> Leaflet:
        """A formula that takes values is among the terms only if the author's words name it."""
        chapters = [Chapter(heading(title, title), list(sections())) for title, sections in self._chapters().items()]
        at = list(self._chapters()).index("Terms")
        chapters[at] = chapters[at]._replace(sections=[])
        chapters[at] = chapters[at]._replace(sections=self._lacking(chapters, self._terms()))
        return Leaflet("book", [one for one in chapters if one.sections])

    def only(self, names: Sequence[str]) -> list[Leaflet]:
        """A handout of these sections, and a card for each of these characters. Each stands alone."""
        plain = Book(Voice(self.program, self.voice.hidden, exact=False, is_for_a_card=True))
        cards = [
            name for name in map(self.program.characters.declared, names) if name and fold(name) not in self._parts()
        ]
        sections = [
            one for name in names if self.program.characters.declared(name) not in cards for one in self._part(name)
        ]
        sections = list({str(one.title) or at: one for at, one in enumerate(sections)}.values())  # each once
        handout = [Chapter(phrase(), sections), Chapter(phrase("Also needed"), self._lacking(sections))]
        return [Leaflet("handout", [one for one in handout if one.sections])] * bool(sections) + list(
            map(plain.card, cards)
        )

    def _chapters(self) -> dict[str, Sections]:
        voice, program = self.voice, self.program
        return {
            "Before you start": self._basics,
            "A fight": lambda: [FightChapter(voice, program.fight).section()] if program.fight else [],
            "Characters": self._sheets,
            "Procedures": lambda: (reference.procedure(voice, one) for one in self._actions),
            "Conditions": self._conditions,
            "Catalogs": lambda: (reference.catalog(voice, one) for one in program.catalogs.values()),
            "Dice": lambda: (reference.die(voice, one) for one in program.dice.values()),
            "Tables": lambda: (reference.table(voice, one) for one in program.tables.values()),
            "Terms": lambda: self._lacking([], self._terms()),
            "Bestiary": self._stat_blocks.bestiary,
            "Worked examples": partial(worked_examples, program),
            "Appendix: tactics": lambda: (reference.procedure(voice, one) for one in self._tactics),
            "Appendix: balance": self._bounds,
        }

    def _conditions(self) -> Iterator[Section]:
        if shown := list(filter(self.voice.outliner.shows, self.program.effects.values())):
            ordered = sorted(shown, key=lambda one: fold(one.label))
            yield Section(phrase(), [Passages("terms", list(map(self.voice.term, ordered)))])

    def _terms(self) -> list[object]:
        return [*filter(is_a_term, self.program.formulas.values()), *self.program.constants.values()]

    def _parts(self) -> dict[str, Sections]:
        """By name, and by the title that is printed."""
        program, parts = self.program, dict[str, Sections]()
        for title, sections in self._chapters().items():
            parts |= dict.fromkeys([fold(title), fold(title.split()[-1])], sections)
        things: list[ActionRule | Table | t.Catalog] = [*program.actions.values(), *program.tables.values()]
        for one in (*things, *program.catalogs.values()):
            titles = [one.name, one.title] if isinstance(one, Table) else [one.name]
            parts |= dict.fromkeys(map(fold, titles), partial(self._told, one))
        return parts | {fold(one): partial(self._stat_blocks.bestiary, one) for one in program.groups}

    def _part(self, name: str) -> list[Section]:
        parts = self._parts()
        if fold(name) not in parts:
            known = [*(one for one in parts if ":" not in one), *self.program.characters]
            hint = suggest(name, known) if closest(name, known) else f"choose from {listed(known, 60)}"
            message = f"this book has no section or character `{shortened(name)}`"
            raise argument_place(name).error("unknown-name", message, hint)
        sections = list(parts[fold(name)]())
        if not any(one.blocks for one in sections):
            message = f"the section `{name}` of this book is empty"
            raise argument_place(name).error("bad-value", message, "leave it out, or write the whole book")
        return sections

    def _told(self, thing: object) -> list[Section]:
        match thing:
            case ActionRule():
                return [reference.procedure(self.voice, thing)]
            case Table():
                return [reference.table(self.voice, thing)]
            case t.Catalog():
                return [reference.catalog(self.voice, thing)]
            case t.Choice():
                return [reference.die(self.voice, one) for one in self.program.dice.values()]
        return []

    def _lacking(self, printed: object, more: Iterable[object] = (), *, catalogs: bool = True) -> list[Section]:
        """All that is mentioned and not told, and all that this mentions in its turn."""
        spans = list(spans_in(printed))
        have = {anchor_of(span.thing) for span in spans if isinstance(span, Anchor)}
        waiting, sections, terms = [*more, *(span.thing for span in spans if isinstance(span, Reference))], [], []
        for thing in waiting:
            if anchor_of(thing) not in have and (catalogs or not isinstance(thing, t.Catalog)):
                have.add(anchor_of(thing))
                terms += (
                    term := [self.voice.term(thing)]
                    if isinstance(thing, FormulaRule | Constant | Field | Effect)
                    else []
                )
                sections += (told := self._told(thing))
                waiting += [span.thing for span in spans_in([term, told]) if isinstance(span, Reference)]
        terms.sort(key=lambda one: fold(one.title))
        return sections + [Section(phrase(), [Passages("terms", terms)])] * bool(terms)

    def card(self, name: str) -> Leaflet:
        """One page: what does not fit is left to the rulebook."""
        card, extras = self._stat_blocks.card(name)
        kept, left_out = list[Section](), []
        for one in extras:
            tried = [card, *kept, one]
            if _letters([*tried, *self._lacking(tried, catalogs=False)]) <= _LETTERS_ON_A_CARD:
                kept.append(one)
            elif one.title:
                left_out.append(str(one.title))
        rest = [Section(phrase(), [Paragraph(phrase(f"The rulebook has {series(left_out)} in full."))])] * bool(
            left_out
        )
        small_print = [*kept, *self._lacking([card, *kept], catalogs=False), *rest]
        return Leaflet("card", [Chapter(phrase(), [card]), Chapter(phrase(), small_print)])

    def _basics(self) -> Iterator[Section]:
        way = ROUNDED[self.program.rounding] + (", halves going up" if self.program.rounding == "nearest" else "")
        lines = [
            phrase("2d6 means: roll two six-sided dice and add them up. In a procedure, “you” are the attacker."),
            noted(
                f"Keep fractions until a rule says to round. Unless it says how, they are {way}.",
                self.program.rounding_marks,
            ),
            phrase(
                "A value stops at its lowest or highest. If a step’s demand is not met, the action is not allowed, and "
                "none of it happens."
            ),
        ]
        source = self.program.source
        if removed := sorted(path for one in (source, *source.extends) for path in one.removes):
            gone = [" › ".join(spoken(part) for part in path.split(".") if part not in _HOLDERS) for path in removed]
            mark = Mark("house rule", "", "", source.name, 1)
            lines.append(noted(f"These house rules take out: {series(gone)}.", [mark]))
        yield Section(phrase(), list(map(Paragraph, lines)))

    def _sheets(self) -> Iterator[Section]:
        for title, holder in (("The sheet", self.program.sheet), ("Shared by everyone", self.program.shared)):
            if blocks := reference.fields(self.voice, ("Field", "Starts as"), holder.fields.values()):
                yield Section(phrase(title), blocks)

    def _bounds(self) -> Iterator[Section]:
        lines = [
            phrase(f"{titled(name.text)}: {spoken(figure.text)} stays {as_written(bound)}.")
            for name, node in self.program.tree.mapping("balance")
            if isinstance(node, Mapping)
            for figure, bound in node.mapping("keep")
        ]
        if lines:
            yield Section(phrase(), [Paragraph(phrase("What the rules are held to.")), BookTable((), (), lines)])


def _letters(sections: list[Section]) -> int:
    """The room that they take on a card. The stat block is in larger type."""
    blocks = [block for one in sections for block in one.blocks]
    large = [one for one in blocks if isinstance(one, StatBlock)]
    rows = sum(3 * (len(grid.rows) + len(grid.legend) + 1) for one in large for grid in one.grids)
    rows += sum(len(one.rows) + 2 + 4 * one.is_wide for one in blocks if isinstance(one, BookTable) and one.rows)
    rows += len(sections) + sum(
        len(one.passages) // 2 for one in blocks if isinstance(one, Passages) and one.style == "terms"
    )
    return len(str(phrase(*spans_in([sections, [one.text for one in large]])))) + _LETTERS_IN_A_ROW * rows
