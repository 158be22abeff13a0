"""Actions and terms as a book has them: the author's words where there are any, and else the rule."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program, Table
from rulecast.language.model.uses import Rule, Use, codes_in, reachable, used_by
from rulecast.language.model.values import Notes
from rulecast.render.book.parts import BookTable, Paragraph, Passage, needing, noted, spans_in
from rulecast.words.effects import effect_outline
from rulecast.words.formulas import Cases, Prose, flattened
from rulecast.words.inlining import Part, is_a_term
from rulecast.words.notes import filled
from rulecast.words.outline import Item, Outliner
from rulecast.words.phrase import Anchor, Marked, Phrase, Reference, Span, joined, phrase
from rulecast.words.vocabulary import value_in_words

_LONGEST_PLAIN_RULE = 240


@dataclass(frozen=True)
class Voice:
    """How a book tells the rules of its program. With `exact`, the rule stands behind the author's words."""

    program: Program
    hidden: bool
    exact: bool
    is_for_a_card: bool = False

    @cached_property
    def outliner(self) -> Outliner:
        return Outliner(self.program, hidden=self.hidden)

    def formula(self, formula: FormulaRule, whom: str = "character") -> Phrase:
        return Prose(self.program.rounding).on_one_line(Part.whole(formula.body, {"self": whom}))

    def about(self, notes: Notes) -> list[Paragraph]:
        words = joined(filter(None, [filled(self.program, notes.about), notes.source and f"({notes.source})"]), " ")
        return [Paragraph(words)] if words else []

    def passage(self, item: Item) -> Passage:
        if not item.words:
            return _as_the_rule(item, map(self.passage, item.inside))
        items, exact = list(item.walk()), _exactly(item)
        named = [span.thing for span in spans_in(exact) if isinstance(span, Reference)]
        words = _linked(
            joined((one.words for one in items if one is item or (one.words and one.notes.about)), " "),
            [*named, *(term for one in items for term in one.used)],
        )
        behind = [exact._replace(title="")] if item.rule else exact.inside
        return Passage(item.title, [noted(words, *(one.marks for one in items))], exact=behind if self.exact else ())

    def steps(self, action: ActionRule) -> list[Passage]:
        return list(map(self.passage, self.outliner.action(action)))

    def term(self, term: FormulaRule | Constant | Field | Effect) -> Passage:
        """A constant's figure is never folded away, and nor is a term's rule if that is plain."""
        if isinstance(term, Field) and term.effect:
            term = self.program.effects[term.effect]
        item = effect_outline(self.outliner, term) if isinstance(term, Effect) else self.outliner.term(term)
        is_a_value = isinstance(term, Field) or (isinstance(term, FormulaRule) and is_a_term(term))
        if isinstance(term, Constant) or (is_a_value and is_plain(item)):
            item = Item((*filter(None, [item.words]), *item.rule), title=item.title, marks=item.marks)
        told, needs = self.passage(item), needing(looked_up_by(term) if isinstance(term, FormulaRule | Field) else ())
        first, *rest = told.text
        assert isinstance(first, Phrase)
        return told._replace(text=[phrase(Anchor(term), needs, first), *rest])


def is_plain(item: Item) -> bool:
    """Whether the rule is short and has no brackets or loops, and the words do not give its figures already."""
    text = re.sub(r"\(\d+\)", "", str(flattened(item.rule)))
    is_tangled = "counts as" in text or "(" in text or " among " in text
    return not (is_tangled or len(text) > _LONGEST_PLAIN_RULE or any(isinstance(span, Marked) for span in item.words))


def looked_up_by(rule: ActionRule | FormulaRule | Field) -> list[object]:
    """The tables and the symbol dice that it may come to. Those behind a field are told with that field."""

    def not_by_a_field(one: Rule) -> Iterable[Use]:
        return () if isinstance(one, Field) and one is not rule else used_by(one)

    parts = [
        part for one in reachable(rule, by=not_by_a_field) for code in codes_in(one) for part in typed.walk(code.root)
    ]
    tables = (
        part.type.candidates() for part in parts if t.is_rule(part.type, "table") and isinstance(part.type, t.RuleType)
    )
    dice = (part.die.type for part in parts if isinstance(part, typed.DiceRoll) and isinstance(part.die.type, t.Choice))
    return list(dict.fromkeys([*(table for some in tables for table in some), *dice]))


def _as_the_rule(item: Item, inside: Iterable[Passage]) -> Passage:
    """Sentences run together, as far as the next table."""
    text: list[Phrase | BookTable] = [phrase()]
    for one in item.rule:
        if isinstance(one, Cases):
            text.append(BookTable([phrase("If"), one.heading], [[test, value] for test, value in one.rows]))
        elif isinstance(last := text[-1], Phrase):
            text[-1] = joined([last, one], " ") if last else one
        else:
            text.append(one)
    assert isinstance(text[0], Phrase)
    return Passage(item.title, [noted(text[0], item.marks), *text[1:]], list(inside))


def _exactly(item: Item) -> Passage:
    return _as_the_rule(Item(item.rule), map(_exactly, item.inside))


def _linked(words: Phrase, things: list[object]) -> Phrase:
    """Where the words name one of these terms, tables or actions, they mention it."""
    names = {
        (
            one.notes.called(one.name) if isinstance(one, Constant | Effect | Field) else str(value_in_words(one))
        ).lower(): one
        for one in things
        if isinstance(one, FormulaRule | Constant | Effect | Field | Table | ActionRule)
    }
    if not names:
        return words
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})\b", re.IGNORECASE)

    def spans(text: str) -> Iterator[Span]:
        for at, piece in enumerate(pattern.split(text)):
            thing = names.pop(piece.lower(), None) if at % 2 else None
            is_meant = thing is not None and (piece[0].isupper() or not isinstance(thing, ActionRule))
            yield Reference(piece, thing) if is_meant else piece

    return phrase(*(one for span in words for one in (spans(span) if isinstance(span, str) else [span])))
