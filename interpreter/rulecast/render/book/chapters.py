"""A rulebook's chapters, or those of a handout or a card. Each brings all that it names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

from rulecast.analysis.attacks import rolls_dice
from rulecast.base.english import series
from rulecast.base.names import closest, fold, listed, shortened, spoken, suggest, titled
from rulecast.base.problems import argument_place
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Table
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import Mark
from rulecast.phrasing.inlining import is_a_term
from rulecast.phrasing.phrase import phrase
from rulecast.phrasing.vocabulary import ROUNDED
from rulecast.render.book import parts, reference
from rulecast.render.book.cards import StatBlocks
from rulecast.render.book.examples import worked_examples
from rulecast.render.book.fight import FightChapter
from rulecast.render.book.parts import BookTable, Chapter, Passage, Passages, Printout, Section, marked, untitled
from rulecast.render.book.procedures import RuleWriter, Term
from rulecast.source.nodes import Mapping, as_written

Sections = Callable[[], Iterable[Section]]  # none is written before it is asked for
_HOLDERS = ("catalogs", "entries", "actions", "tables", "formulas", "constants")
_LETTERS_ON_A_CARD = 9_500


class Book:
    def __init__(self, writer: RuleWriter) -> None:
        self.writer, self.program = writer, writer.program
        shown = list(filter(writer.outliner.shows, self.program.actions.values()))
        in_a_round = self.program.fight.actions if self.program.fight else ()
        called = set(reachable(*(one for one in shown if one not in in_a_round)))
        leaders = (one for one in shown if one in in_a_round and one.calls and one not in called)
        self._tactics = [one for one in leaders if not (one.card or rolls_dice(one))]
        self._actions = [one for one in shown if one not in self._tactics]
        self._stat_blocks = StatBlocks(writer, self._actions)

    def whole(self) -> Printout:
        """A formula that takes values is among the terms only if the author's words name it."""
        written = {title: [] if title == "Terms" else list(sections()) for title, sections in self._chapters().items()}
        written["Terms"] = self._terms(list(written.values()))
        return Printout("book", [Chapter(parts.heading(title, title), some) for title, some in written.items() if some])

    def only(self, names: Sequence[str]) -> Iterator[Printout]:
        """A handout of these sections, and a card for each of these characters. Each stands alone."""
        people = [name for name in names if self.program.characters.find(name) and fold(name) not in self._parts]
        sections = (one for name in names if name not in people for one in self._part(name))
        if once := list({str(one.title) or at: one for at, one in enumerate(sections)}.values()):
            handout = [Chapter(phrase(), once), Chapter(phrase("Also needed"), self._lacking(once))]
            yield Printout("handout", [one for one in handout if one.sections])
        plain = Book(RuleWriter(self.program, hidden=self.writer.outliner.hidden, exact=False, is_for_a_card=True))
        yield from (plain.card(self.program.characters.declared(name) or name) for name in people)

    def card(self, name: str) -> Printout:
        """One page: what does not fit is left to the rulebook."""
        card, extras = self._stat_blocks.card(name)
        kept, left_out = list[Section](), []
        for one in extras:
            tried = [card, *kept, one]
            if parts.room_for([*tried, *self._lacking(tried, catalogs=False)]) <= _LETTERS_ON_A_CARD:
                kept.append(one)
            elif one.title:
                left_out.append(str(one.title))
        kept += self._lacking([card, *kept], catalogs=False)
        if left_out:
            kept.append(untitled(phrase(f"The rulebook has {series(left_out)} in full.")))
        return Printout("card", [Chapter(phrase(), [card]), Chapter(phrase(), kept)])

    def _chapters(self) -> dict[str, Sections]:
        writer, program = self.writer, self.program
        return {
            "Before you start": self._basics,
            "A fight": lambda: [FightChapter(writer, program.fight).section()] if program.fight else [],
            "Characters": self._sheets,
            "Procedures": partial(self._told, *self._actions),
            "Conditions": lambda: _glossary(map(writer.term, filter(writer.outliner.shows, program.effects.values()))),
            "Catalogs": partial(self._told, *program.catalogs.values()),
            "Dice": partial(self._told, program.die_type),
            "Tables": partial(self._told, *program.tables.values()),
            "Terms": self._terms,
            "Bestiary": self._stat_blocks.bestiary,
            "Worked examples": partial(worked_examples, program),
            "Appendix: tactics": partial(self._told, *self._tactics),
            "Appendix: balance": self._bounds,
        }

    @cached_property
    def _parts(self) -> dict[str, Sections]:
        """By name, and by the title that is printed."""
        program, named = self.program, dict[str, Sections]()
        for title, sections in self._chapters().items():
            named |= dict.fromkeys([fold(title), fold(title.split()[-1])], sections)
        for things in (program.actions, program.tables, program.catalogs):
            for name, one in things.items():
                titles = [name, one.title] if isinstance(one, Table) else [name]
                named |= dict.fromkeys(map(fold, titles), partial(self._told, one))
        return named | {fold(one): partial(self._stat_blocks.bestiary, one) for one in program.groups}

    def _part(self, name: str) -> list[Section]:
        if fold(name) not in self._parts:
            known = [*(one for one in self._parts if ":" not in one), *self.program.characters]
            hint = suggest(name, known) if closest(name, known) else f"choose from {listed(known, 60)}"
            message = f"this book has no section or character `{shortened(name)}`"
            raise argument_place(name).error("unknown-name", message, hint)
        sections = list(self._parts[fold(name)]())
        if not any(one.blocks for one in sections):
            message = f"the section `{name}` of this book is empty"
            raise argument_place(name).error("bad-value", message, "leave it out, or write the whole book")
        return sections

    def _told(self, *things: object) -> Iterator[Section]:
        for thing in things:
            match thing:
                case ActionRule():
                    yield reference.procedure(self.writer, thing)
                case Table():
                    yield reference.table(self.writer, thing)
                case t.Catalog():
                    yield reference.catalog(self.writer, thing)
                case t.Choice():
                    yield from (reference.die(self.writer, one) for one in self.program.dice.values())

    def _terms(self, printed: object = ()) -> list[Section]:
        program = self.program
        return self._lacking(printed, [*filter(is_a_term, program.formulas.values()), *program.constants.values()])

    def _lacking(self, printed: object, more: Iterable[object] = (), *, catalogs: bool = True) -> list[Section]:
        """All that is mentioned and not told, and all that this mentions in its turn."""
        have, waiting = parts.anchors_in(printed), [*more, *parts.mentioned(printed)]
        sections, terms = list[Section](), []
        for thing in waiting:
            if parts.anchor_of(thing) in have or (isinstance(thing, t.Catalog) and not catalogs):
                continue
            have.add(parts.anchor_of(thing))
            if isinstance(thing, Term):
                terms.append(self.writer.term(thing))
                waiting += parts.mentioned(terms[-1])
            else:
                sections += (told := list(self._told(thing)))
                waiting += parts.mentioned(told)
        return sections + _glossary(terms)

    def _basics(self) -> Iterator[Section]:
        way = ROUNDED[self.program.rounding] + (", halves going up" if self.program.rounding == "nearest" else "")
        rounding = f"Keep fractions until a rule says to round. Unless it says how, they are {way}."
        lines = [
            phrase("2d6 means: roll two six-sided dice and add them up. In a procedure, “you” are the attacker."),
            marked(rounding, self.program.rounding_marks),
            phrase(
                "A value stops at its lowest or highest. If a step’s demand is not met, the action is not allowed, and "
                "none of it happens."
            ),
        ]
        source = self.program.source
        if removed := sorted(path for one in (source, *source.extends) for path in one.removes):
            gone = [" › ".join(spoken(part) for part in path.split(".") if part not in _HOLDERS) for path in removed]
            mark = Mark("house rule", "", "", source.name, 1)
            lines.append(marked(f"These house rules take out: {series(gone)}.", [mark]))
        yield untitled(*lines)

    def _sheets(self) -> Iterator[Section]:
        for title, holder in (("The sheet", self.program.sheet), ("Shared by everyone", self.program.shared)):
            if blocks := reference.fields(self.writer, ("Field", "Starts as"), holder.fields.values()):
                yield Section(phrase(title), blocks)

    def _bounds(self) -> Iterator[Section]:
        lines = [
            phrase(f"{titled(name.text)}: {spoken(figure.text)} stays {as_written(bound)}.")
            for name, node in self.program.tree.mapping("balance")
            if isinstance(node, Mapping)
            for figure, bound in node.mapping("keep")
        ]
        if lines:
            yield untitled(phrase("What the rules are held to."), BookTable((), (), lines))


def _glossary(terms: Iterable[Passage]) -> list[Section]:
    ordered = sorted(terms, key=lambda one: fold(one.title))
    return [untitled(Passages("terms", ordered))] if ordered else []
