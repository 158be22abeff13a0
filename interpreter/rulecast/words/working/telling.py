"""One line of a trace while it is being worded: what its terms are called, and how one stands inside another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rulecast.base.english import ordinal
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.values import CharacterId, Entry, Rolled, Value
from rulecast.words.history import Term, Work
from rulecast.words.lines import Draft, Line, briefly, is_number, origin_of, outcome
from rulecast.words.phrase import Level, Owner, Phrase, Words, joined, phrase, say

_LONGEST_ASIDE, _MOST_ITEMS = 48, 12


class Working(NamedTuple):
    """A term in words."""

    words: Phrase
    copy_of: Term | None = None  # nothing was worked out: it is this name or number
    aside: Phrase | None = None  # how it reads inside another phrase, if not as it is or as `value (words)`
    call: Term | None = None  # the words are this call's working; inside another phrase, it goes by its name

    @property
    def level(self) -> Level:
        return self.words.level


def loosely(template: str, *parts: Words | int) -> Working:
    return Working(say(template, *parts, level=Level.LOOSE))


class Page:
    """What the lines of one trace share."""

    def __init__(self, *, verbose: bool, changing: frozenset[str]) -> None:
        self.verbose = verbose
        self.changing = changing
        self.drafts: list[Draft] = []
        self.lines_of: dict[Work | Term, Draft] = {}
        self.told: set[Term] = set()  # rolls and arguments that have been spelled out
        self.tables: set[str] = set()  # with only one, a column need not say which it is in
        self.repeated: dict[Line, Draft] = {}


class Standpoint(NamedTuple):
    """Where a formula stands."""

    actor: CharacterId | None  # whom the heading above is about
    roller: CharacterId | None
    is_roller_stated: bool
    depth: int
    label: str = ""
    step: str = ""  # the nearest step that has a name
    inputs: dict[str, str] = {}  # noqa: RUF012 - never changed; the labels of inputs and results, by key


def owned_by(who: CharacterId | None, words: Words) -> Phrase:
    return phrase(Owner(who), words) if who else phrase(words)


def amount(term: Term) -> Value:
    is_sum = t.required(term.expr.type) is t.POOL and not (isinstance(term.value, Rolled) and term.value.has_symbols)
    return sum(term.value) if is_sum and term.value is not None else term.value


def holder_name(term: Term) -> str:
    """The entry or the table that a value is read from."""
    holder = term.holder
    if holder is None:
        return ""
    if isinstance(holder.value, Entry):
        return in_words(holder.value)
    table = holder.parts[0].value
    return str(table.notes.called(table.name))


def owner_of(call: Term) -> CharacterId | None:
    """The character whom a call is about."""
    first = call.parts[:1] if isinstance(call.expr, typed.FieldRead) else call.parts[1:2]
    return next((one.value for one in first if isinstance(one.value, CharacterId)), None)


class Telling:
    """Words one formula, each term of it by `word`. A part that needs a line of its own is added to the page."""

    def __init__(self, page: Page, at: Standpoint, whole: Term, word: Callable[[Telling, Term], Working]) -> None:
        self.page = page
        self.at = at
        self.whole = whole
        self._word = word
        self.origin = ""
        self.needs: list[Draft] = []
        self.rollers: set[CharacterId | None] = set()
        self.in_pool_size = False
        self._is_step_name_free = bool(at.step) and at.step != at.label

    def working(self, term: Term) -> Working:
        return self._word(self, term)

    def finished(self, words: Phrase) -> str:
        """Beside another's dice, even the actor's fields say whose they are."""
        return str(words.of(self.at.actor if self.rollers <= {self.at.actor, None} else None))

    def some(self, items: Sequence[Words], joint: str, level: Level = Level.WORD) -> Phrase:
        if len(items) > _MOST_ITEMS and not self.page.verbose:
            items = [*items[:_MOST_ITEMS], f"{len(items) - _MOST_ITEMS} more"]
        return joined(items, joint, level)

    def leftovers(self, *terms: Term) -> Phrase:
        """The dice that no phrase has shown. Look-ups that none has shown get their lines."""
        rolls = []
        for term in (one for whole in terms if whole.chancy for one in whole.walk()):
            if term.row and term.chancy:
                self.working(term)
            elif typed.rolls(term.expr) and term.thrown:
                rolls.append(term)
        said = [self.working(term).words for term in rolls if term not in self.page.told]
        return say(", rolling {}", self.some(said, ", ")) if said else phrase()

    def own_line(self, term: Term, line: Line, words: Phrase, *, shown: bool) -> None:
        line = line._replace(text=self.finished(words), depth=self.at.depth)
        draft = None if term.chancy else self.page.repeated.get(line)
        if draft is None:
            draft = self.page.repeated[line] = Draft(line, self.needs, shown=shown)
            self.page.drafts.append(draft)
        self.page.lines_of[term] = draft

    def inside(self, term: Term, level: Level = Level.WORD) -> Phrase:
        return self.fitted(term, self.working(term), level)

    def fitted(self, term: Term, working: Working, level: Level) -> Phrase:
        if working.call:
            return self.by_name(working.call, working)
        if working.level is Level.LOOSE:
            return working.aside or say("{} ({})", briefly(amount(term)), working.words)
        return working.words.within(level)

    def explained(self, term: Term) -> Phrase:
        """A number first, and then where it comes from."""
        working = self.working(term)
        known = working.copy_of
        if known and (isinstance(known.expr, typed.ConstantRead | typed.Literal) or isinstance(known.source, Work)):
            return phrase(in_words(term.value))
        return working.words if working.level is Level.WORD else say("{} ({})", in_words(amount(term)), working.words)

    def whole_line(self, term: Term) -> Working:
        """A call that is all of a formula is worked out in place, after the name of its entry."""
        working = self.working(term)
        callee = working.call.parts[0].bare if working.call else None
        if callee and isinstance(callee.expr, typed.Member) and callee.holder and not callee.holder.row:
            return working._replace(words=say("{}: {}", holder_name(callee), working.words, level=working.level))
        return working

    def wording(self, template: Term) -> Phrase:
        """An author's `reads`."""
        parts = (self.inside(one, Level.SUM) if is_number(one.value) else briefly(one.value) for one in template.parts)
        return joined(parts, "", Level.LOOSE)

    def name(self, term: Term) -> Phrase:
        term = term.bare
        expr = term.expr
        if isinstance(expr, typed.ConstantRead):
            return phrase(expr.constant.notes.called(expr.constant.name))
        if isinstance(expr, typed.FieldRead):
            return owned_by(term.parts[0].value, expr.field.label)
        if isinstance(expr, typed.Member):
            label = expr.field.label
            if term.holder and term.holder.row:
                self.working(term.holder)
                if len(self.page.tables) == 1:
                    return phrase(label)
            holder = phrase(holder_name(term.parts[0])) or self.name(term.parts[0])
            return phrase(label) if label.startswith(str(holder)) else say("{} {}", holder, label)
        if term.operator is Op.ITEM:
            return say("{} {}", self.name(term.parts[0]), in_words(term.parts[1].value))
        if term.operator is Op.POSITION and (name := self.name(term.parts[0])):
            self.working(term.parts[0])  # so that its line is shown
            return say("{} {}", ordinal(term.parts[1].value), name)
        if not isinstance(expr, typed.Local):
            return phrase()
        if isinstance(term.source, Term) and (name := self.name(term.source)):
            return name
        written = term.code.text[expr.start : expr.end].replace(".", " ") or expr.key.partition("#")[0]
        return phrase(self.at.inputs.get(expr.key) or spoken(written))

    def named(self, term: Term, name: Phrase) -> Working:
        value = amount(term)
        if isinstance(value, bool) and name:
            return Working(name if value else say("not {}", name), term)
        if isinstance(value, CharacterId) or not name:
            return Working(phrase(briefly(value)), term)
        return Working(say("{} {}" if is_number(value) else "{} ({})", name, briefly(value)), term)

    def call_name(self, term: Term) -> Phrase:
        assert term.call
        formula, callee = term.call.formula, term.parts[0].bare
        if isinstance(term.expr, typed.FieldRead):
            return self.name(term)
        if isinstance(callee.expr, typed.Literal):
            return owned_by(owner_of(term), formula.notes.called(formula.name))
        return self.name(callee) or phrase("formula")

    def by_name(self, call: Term, working: Working) -> Phrase:
        """A call's name and value. Its working stands beside them if it is short, and else on a line above."""
        assert call.call
        name, value = self.call_name(call), briefly(amount(call))
        if call not in self.page.lines_of:
            formula, label = call.call.formula, "".join(span for span in name if isinstance(span, str))
            spans = tuple(working.words.of(owner_of(call) if isinstance(next(iter(name)), Owner) else None))
            words = phrase(*(spans[2:] if spans[:2] == (value, ", ") else spans))
            if working.copy_of and label in str(words):
                return say("{} {}", name, value)
            if not call.rolled and len(str(words.of(self.at.actor))) <= _LONGEST_ASIDE and "(" not in str(words):
                return say("{} {} ({})", name, value, words)
            is_anonymous = isinstance(call.parts[0].expr, typed.Literal) and not formula.notes.label
            if call.rolled and is_anonymous and self._is_step_name_free:
                label, self._is_step_name_free = self.at.step, False
            line = Line("formula", label, "", outcome(amount(call)), origin=origin_of(formula.scalar.place))
            self.own_line(call, line, working.words, shown=call.rolled)
            self.rollers = set()
        self.needs.append(draft := self.page.lines_of[call])
        return say(
            "{} {}", name if str(name).endswith(draft.line.label) and not call.rolled else draft.line.label, value
        )
