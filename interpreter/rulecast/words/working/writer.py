"""One line of a trace while it is being worded: what its terms are called, and how one stands inside another."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from rulecast.base.english import ordinal
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.values import CharacterId, Entry, RolledPool
from rulecast.phrasing.inlining import spoken_key
from rulecast.phrasing.phrase import Level, Owner, Phrase, Words, joined, phrase, say
from rulecast.words.history import StepFormula, Term
from rulecast.words.lines import Line, briefly, describe_cell, is_number, origin_of, outcome

_LONGEST_ASIDE, _MOST_ITEMS, _LINES_BACK = 48, 12, 40


class Working(NamedTuple):
    """A term in words."""

    words: Phrase
    copy_of: Term | None = None  # nothing was worked out: it is this name or number
    aside: Phrase | None = None  # how it reads inside another phrase, if not as it is or as `value (words)`
    call: Term | None = None  # the words are this call's working; inside another phrase, it goes by its name


def loose_working(template: str, *parts: Words | int) -> Working:
    return Working(say(template, *parts, level=Level.LOOSE))


@dataclass(eq=False)
class Draft:
    """A line, while it is not yet known whether a player needs it."""

    line: Line
    needs: list[Draft]  # the lines whose values it uses
    shown: bool
    hidden: bool = False  # by the author, so it stays out even if it is needed
    passes_on: bool = False  # the lines that it needs are shown, even if it is not
    leads_to: int | None = None  # it is shown if any line is, from here to before that position
    copy_of: Term | None = None  # it only gives another name to this


class TracePage:
    """What the lines of one trace share."""

    def __init__(self, *, verbose: bool, changing: frozenset[str]) -> None:
        self.verbose = verbose
        self.changing = changing
        self.drafts: list[Draft] = []
        self.lines_of: dict[StepFormula | Term, Draft] = {}
        self.told: set[Term] = set()  # rolls and arguments that have been spelled out
        self.tables: set[str] = set()  # with only one, a column need not say which it is in
        self.repeated: dict[Line, Draft] = {}

    def add(self, line: Line, needs: list[Draft], *, shown: bool = False) -> Draft:
        self.drafts.append(Draft(line, needs, shown))
        return self.drafts[-1]

    def line_of(self, name: Term) -> Draft | None:
        """That of the step which gave a name its value."""
        return self.lines_of.get(name.source) if isinstance(name.source, StepFormula) else None


class LineContext(NamedTuple):
    """Where a formula stands."""

    actor: CharacterId | None  # whom the heading above is about
    roller: CharacterId | None
    is_roller_stated: bool
    depth: int
    labels: Mapping[str, str]  # of the inputs and results, by key
    is_quiet: bool = False  # it is among a hidden action's own steps
    step: str = ""  # the nearest step that has a name
    label: str = ""


def owned_by(who: CharacterId | None, words: Words) -> Phrase:
    return phrase(Owner(who), words) if who else phrase(words)


def _holder_name(term: Term) -> str:
    """The entry or the table that a value is read from."""
    if term.holder is None or isinstance(term.holder.value, Entry):
        return in_words(term.holder.value) if term.holder else ""
    table = term.holder.parts[0].value
    return str(table.notes.called(table.name))


def _entry_of(call: Term) -> str:
    """The entry whose formula is called, if it is an entry's."""
    callee = call.parts[0].bare
    is_an_entrys = isinstance(callee.expr, typed.Member) and callee.holder and not callee.holder.row
    return _holder_name(callee) if is_an_entrys else ""


class LineWriter:
    """Words one formula, each term of it by `word`. A part that needs a line of its own is added to the page."""

    def __init__(
        self, page: TracePage, at: LineContext, whole: Term, word: Callable[[LineWriter, Term], Working]
    ) -> None:
        self.page = page
        self.at = at
        self.whole = whole
        self.working = partial(word, self)
        self.origin = ""
        self.needs: list[Draft] = []
        self.rollers: set[CharacterId | None] = set()
        self.in_pool_size = False
        self._is_step_name_free = bool(at.step) and at.step != at.label

    def finished(self, words: Phrase) -> str:
        """Beside another's dice, even the actor's fields say whose they are."""
        return str(words.of(self.at.actor if self.rollers <= {self.at.actor, None} else None))

    def some(self, items: Sequence[Words], joint: str, level: Level = Level.WORD) -> Phrase:
        if len(items) > _MOST_ITEMS and not self.page.verbose:
            items = [*items[:_MOST_ITEMS], f"{len(items) - _MOST_ITEMS} more"]
        return joined(items, joint, level)

    def leftovers(self, *terms: Term) -> Phrase:
        """The dice that no phrase has shown. Look-ups that none has shown get their lines."""
        parts = [one for whole in terms if whole.chancy for one in whole.walk()]
        for one in parts:
            if one.row and one.chancy:
                self.working(one)
        said = [self.working(one).words for one in parts if one.thrown and one not in self.page.told]
        return say(", rolling {}", self.some(said, ", ")) if said else phrase()

    def _own_line(self, term: Term, line: Line, words: Phrase, *, shown: bool) -> None:
        line = line._replace(text=self.finished(words), depth=self.at.depth)
        if term.chancy or line not in self.page.repeated:
            self.page.repeated[line] = self.page.add(line, list(self.needs), shown=shown)
        self.page.lines_of[term] = self.page.repeated[line]

    def inside(self, term: Term, level: Level = Level.WORD) -> Phrase:
        return self.fitted(term, self.working(term), level)

    def fitted(self, term: Term, working: Working, level: Level) -> Phrase:
        if working.call:
            return self._by_name(working.call, working)
        if working.words.level is Level.LOOSE:
            return working.aside or say("{} ({})", briefly(term.amount), working.words)
        return working.words.within(level)

    def explained(self, term: Term) -> Phrase:
        """A number first, and then where it comes from."""
        words, known, *_ = self.working(term)
        if known and (
            isinstance(known.expr, typed.ConstantRead | typed.Literal) or isinstance(known.source, StepFormula)
        ):
            return phrase(in_words(term.value))
        return words if words.level is Level.WORD else say("{} ({})", in_words(term.amount), words)

    def whole_line(self, term: Term) -> Working:
        """A call that is all of a formula is worked out in place, after the name of its entry."""
        working = self.working(term)
        if working.call and (entry := _entry_of(working.call)):
            return working._replace(words=say("{}: {}", entry, working.words, level=working.words.level))
        return working

    def wording(self, template: Term) -> Phrase:
        """An author's `reads`."""
        parts = (self.inside(one, Level.SUM) if is_number(one.value) else briefly(one.value) for one in template.parts)
        return joined(parts, "", Level.LOOSE)

    # Names.

    def name(self, term: Term) -> Phrase:
        match expr := (term := term.bare).expr:
            case typed.ConstantRead():
                return phrase(expr.constant.notes.called(expr.constant.name))
            case typed.FieldRead():
                return owned_by(term.parts[0].value, expr.field.label)
            case typed.Member(field=field):
                if term.holder and term.holder.row:
                    self.working(term.holder)
                    if len(self.page.tables) == 1:
                        return phrase(field.label)
                holder = phrase(_holder_name(term.parts[0])) or self.name(term.parts[0])
                return phrase(field.label) if field.label.startswith(str(holder)) else say("{} {}", holder, field.label)
            case typed.Operation(operator=Op.ITEM):
                return say("{} {}", self.name(term.parts[0]), in_words(term.parts[1].value))
            case typed.Operation(operator=Op.POSITION) if name := self.name(term.parts[0]):
                self.working(term.parts[0])  # so that its line is shown
                return say("{} {}", ordinal(term.parts[1].value), name)
            case typed.Local() if isinstance(term.source, Term) and (name := self.name(term.source)):
                return name
            case typed.Local(key=key):
                return phrase(self.at.labels.get(key) or spoken(term.written.replace(".", " ")) or spoken_key(key))
        return phrase()

    def named(self, term: Term, name: Phrase | None = None) -> Working:
        value, name = term.amount, self.name(term) if name is None else name
        if isinstance(value, bool) and name:
            return Working(name if value else say("not {}", name), term)
        if isinstance(value, CharacterId) or not name:
            return Working(phrase(briefly(value)), term)
        return Working(say("{} {}" if is_number(value) else "{} ({})", name, briefly(value)), term)

    def local(self, term: Term, key: str) -> Working:
        if isinstance(term.source, Term) and term.source not in self.page.told:
            working = self.working(term.source)
            if not working.copy_of:
                self.page.told.add(term.source)
            return working
        if not (draft := self.page.line_of(term)):
            return self.named(term, phrase() if key == "#item" else None)
        if draft.copy_of and draft.copy_of.amount == term.amount:
            return self.working(draft.copy_of)
        self.needs.append(draft)
        if isinstance(term.value, list | RolledPool) and len(term.value) > 1 and is_number(term.amount):
            draft.line = draft.line._replace(value=outcome(term.amount))
        is_same_line = draft.line.label == self.at.label and is_number(term.amount)
        return self.named(term, phrase("" if is_same_line else draft.line.label))

    # Calls and look-ups, which may get lines of their own.

    def call(self, term: Term) -> Working:
        assert term.call
        (formula, body, reads), callee = term.call, term.parts[0].bare
        if term in self.page.lines_of:
            return Working(self._by_name(term, Working(phrase())), term)
        working = Working(self.wording(reads) + self.leftovers(term)) if reads else self.working(body)
        if working.copy_of:
            if isinstance(callee.expr, typed.Member) or working.copy_of.is_literal or callee.expr.type is t.CHARACTER:
                return self.named(term, owned_by(*self._called(term)))
            is_named = formula.notes.label or body.bare.operator in (Op.ADD, Op.SUBTRACT)
            return working._replace(call=term) if is_named else working
        if working.words.level is Level.WORD and not working.call:
            entry = _entry_of(term)
            return working._replace(words=say("{} {}", entry, working.words)) if entry else working
        if working.aside and not formula.notes.label and not working.call:
            return working
        self.origin = self.origin or origin_of(formula.scalar.place)
        return Working(working.words, call=term)

    def _called(self, call: Term) -> tuple[CharacterId | None, Words]:
        """Whom a call is about, and its name."""
        assert call.call
        formula, (callee, *given) = call.call.formula, call.parts
        if isinstance(call.expr, typed.FieldRead):
            return callee.value, call.expr.field.label
        if callee.bare.is_literal:
            is_of_someone = given and isinstance(given[0].value, CharacterId)
            return given[0].value if is_of_someone else None, formula.notes.called(formula.name)
        return None, self.name(callee) or "formula"

    def _by_name(self, call: Term, working: Working) -> Phrase:
        """A call's name and value. Its working stands beside them if it is short, and else on a line above."""
        assert call.call
        formula, value, (owner, called) = call.call.formula, briefly(call.amount), self._called(call)
        name = owned_by(owner, called)
        if call not in self.page.lines_of:
            label, spans = "".join(span for span in name if isinstance(span, str)), tuple(working.words.of(owner))
            words = phrase(*(spans[2:] if spans[:2] == (value, ", ") else spans))
            if working.copy_of and label in str(words):
                return say("{} {}", name, value)
            if not call.rolled and len(str(words.of(self.at.actor))) <= _LONGEST_ASIDE and "(" not in str(words):
                return say("{} {} ({})", name, value, words)
            if call.rolled and call.parts[0].is_literal and not formula.notes.label and self._is_step_name_free:
                label, self._is_step_name_free = self.at.step, False
            line = Line("formula", label, "", outcome(call.amount), origin=origin_of(formula.scalar.place))
            self._own_line(call, line, working.words, shown=call.rolled)
            self.rollers = set()
        self.needs.append(draft := self.page.lines_of[call])
        keeps_its_name = str(name).endswith(draft.line.label) and not call.rolled
        return say("{} {}", name if keeps_its_name else draft.line.label, value)

    def lookup(self, term: Term) -> Working:
        assert term.row
        page, (table, roll, *headings) = self.page, term.parts
        if term not in page.lines_of:
            number, spans = self._looked_up(roll, is_a_member=bool(term.row.member)), spoken(term.row.name)
            where = say("{1}" if not number else "{0}" if spans == str(roll.value) else "{0}, in {1}", number, spans)
            where = phrase(where, *(say(", under {}", self.explained(one)) for one in headings))
            page.tables.add(table.value.name)
            words = say("{}: {}", where, describe_cell(term.value, () if page.verbose else term.columns))
            line = Line("table", table.value.title, "", origin=origin_of(term.row.key.place))
            self._own_line(term, line, words, shown=term.chancy or term is self.whole or bool(line.origin))
        self.needs.append(page.lines_of[term])
        return Working(phrase(table.value.title), term)

    def _looked_up(self, roll: Term, *, is_a_member: bool) -> Phrase:
        """What picked a row, unless the row's name or the line above says so."""
        asked, drafts = self.working(roll), self.page.drafts
        above = [one for one in drafts[-_LINES_BACK:] if one.shown][-1:] + drafts[-1:]
        if (asked.copy_of and self.page.line_of(roll.bare) in above) or (is_a_member and not roll.rolled):
            return phrase()
        if asked.words.level is Level.WORD and len(roll.bare.thrown) < 2:
            return asked.words
        if asked.call or asked.aside:
            return self.fitted(roll, asked, Level.SUM)
        return say("{} = {}", asked.words, str(roll.value))
