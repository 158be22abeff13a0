"""Actions and terms as a book has them: the author's words where there are any, and else the rule."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program, Table
from rulecast.language.model.uses import Rule, Use, codes_in, reachable, used_by
from rulecast.language.model.values import Notes
from rulecast.phrasing.formulas import Cases, flattened, on_one_line
from rulecast.phrasing.inlining import is_a_term
from rulecast.phrasing.phrase import Anchor, Marked, Phrase, Reference, Span, joined, phrase
from rulecast.phrasing.vocabulary import title_of
from rulecast.render.book.parts import BookTable, Passage, marked, mentioned, references_to
from rulecast.words.notes import filled_in
from rulecast.words.outline import Item, Outliner
from rulecast.words.terms import constant_outline, effect_outline, term_outline

Term = FormulaRule | Constant | Field | Effect
_LONGEST_PLAIN_RULE = 240


class RuleWriter:
    """How a book tells the rules of its program. With `exact`, the rule stands behind the author's words."""

    def __init__(self, program: Program, *, hidden: bool, exact: bool, is_for_a_card: bool = False) -> None:
        self.program = program
        self.outliner = Outliner(program, hidden=hidden)
        self.exact = exact
        self.is_for_a_card = is_for_a_card

    def formula(self, formula: FormulaRule, whom: str = "character") -> Phrase:
        return on_one_line(formula.body, self.program.rounding, {"self": whom})

    def about(self, notes: Notes) -> list[Phrase]:
        words = joined(filter(None, [filled_in(self.program, notes.about), notes.source and f"({notes.source})"]), " ")
        return [words] if words else []

    def passage(self, item: Item) -> Passage:
        if not item.words:
            return _as_the_rule(item, map(self.passage, item.inside))
        items, exact = list(item.walk()), _exactly(item)
        words = joined((one.words for one in items if one is item or (one.words and one.notes.about)), " ")
        words = _linked(words, [*mentioned(exact), *(term for one in items for term in one.used)])
        behind = [exact] if item.rule else exact.inside
        return Passage(marked(words, *(one.marks for one in items)), item.title, exact=behind if self.exact else ())

    def steps(self, action: ActionRule) -> list[Passage]:
        return list(map(self.passage, self.outliner.action(action)))

    def term(self, term: Term) -> Passage:
        """A constant's figure is never folded away, and nor is a term's rule if that is plain."""
        if isinstance(term, Field) and term.effect:
            term = self.program.effects[term.effect]
        needs: list[object] = []
        if isinstance(term, Effect):
            item = effect_outline(self.outliner, term)
        elif isinstance(term, Constant):
            item = _unfolded(constant_outline(self.program, term))
        else:
            item, needs = term_outline(self.program, term), looked_up_by(term)
            if (isinstance(term, Field) or is_a_term(term)) and is_plain(item):
                item = _unfolded(item)
        told = self.passage(item)
        return told._replace(text=phrase(Anchor(term), references_to(needs), told.text))


def _unfolded(item: Item) -> Item:
    return replace(item, rule=(item.words, *item.rule), words=phrase())


def is_plain(item: Item) -> bool:
    """Whether the rule is short and has no brackets or loops, and the words do not give its figures already."""
    text = re.sub(r"\(\d+\)", "", str(flattened(item.rule)))
    is_tangled = "counts as" in text or "(" in text or " among " in text
    return not (is_tangled or len(text) > _LONGEST_PLAIN_RULE or any(isinstance(span, Marked) for span in item.words))


def looked_up_by(rule: ActionRule | FormulaRule | Field) -> list[object]:
    """The tables and the symbol dice that it may come to. Those behind a field are told with that field."""

    def not_by_a_field(one: Rule) -> Iterable[Use]:
        return () if isinstance(one, Field) and one is not rule else used_by(one)

    codes = (code for one in reachable(rule, by=not_by_a_field) for code in codes_in(one))
    parts = [part for code in codes for part in typed.walk(code.root)]
    kinds = (part.type for part in parts if isinstance(part.type, t.RuleType) and part.type.kind == "table")
    dice = (part.die.type for part in parts if isinstance(part, typed.DiceRoll) and isinstance(part.die.type, t.Choice))
    return list(dict.fromkeys([*(table for kind in kinds for table in kind.candidates()), *dice]))


def _as_the_rule(item: Item, inside: Iterable[Passage]) -> Passage:
    """Sentences run together, as far as the next table."""
    text, more = phrase(), list[Phrase | BookTable]()
    for one in item.rule:
        if isinstance(one, Cases):
            more.append(BookTable([phrase("If"), one.heading], one.rows))
        elif not more:
            text = joined([text, one], " ") if text else one
        elif isinstance(last := more[-1], Phrase):
            more[-1] = joined([last, one], " ")
        else:
            more.append(one)
    return Passage(marked(text, item.marks), item.title, more, list(inside))


def _exactly(item: Item) -> Passage:
    return _as_the_rule(Item(item.rule), map(_exactly, item.inside))


def _linked(words: Phrase, things: list[object]) -> Phrase:
    """Where the words name one of these terms, tables or actions, they mention it."""
    names = {
        (title_of(one) if isinstance(one, Table | ActionRule) else one.notes.called(one.name)).lower(): one
        for one in things
        if isinstance(one, Term | Table | ActionRule)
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
