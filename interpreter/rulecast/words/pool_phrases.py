"""Rolls, and what is made of their dice, in the words of a trace."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.values import CharacterId, Rolled, Value
from rulecast.words.history import Term, Work
from rulecast.words.lines import Draft
from rulecast.words.page import LOOSE, SUM, Page, Phrase, Setting, is_number_only, owned_by, said_of
from rulecast.words.prose import SHOWING, series, those_showing

_MOST_DICE = 40


def _faces(dice: Sequence[int]) -> str:
    faces = dice.faces if isinstance(dice, Rolled) else dice
    more = f", and {len(faces) - _MOST_DICE} more" if len(faces) > _MOST_DICE else ""
    return ", ".join(map(face_in_words, faces[:_MOST_DICE])) + more


def amount(term: Term) -> Value:
    is_sum = t.required(term.expr.type) is t.POOL and not (isinstance(term.value, Rolled) and term.value.has_symbols)
    return sum(term.value) if is_sum and term.value is not None else term.value


def tested_pool(term: Term) -> Term:
    assert isinstance(term.expr, typed.Operation)
    return next(one for one in term.parts if one.expr is term.expr.operands[0])


def _tests(term: Term) -> list[tuple[str, Term]]:
    assert isinstance(term.expr, typed.Operation)
    return [(sign, next(one for one in term.parts if one.expr is other)) for sign, other in typed.die_tests(term.expr)]


def _is_loop_item(term: Term) -> bool:
    return isinstance(term.expr, typed.Local) and term.source is None and "#" in term.expr.key


def _those(comparison: str, number: str) -> str:
    is_one_face = comparison == "==" and number.isdigit()
    return f"{number}s" if is_one_face else f"those showing {SHOWING[comparison].format(number)}"


class PoolPhrasing(ABC):
    def __init__(self, page: Page, setting: Setting) -> None:
        self.page = page
        self.setting = setting
        self.needs: list[Draft] = []
        self._rollers: set[CharacterId | None] = set()
        self._in_pool_size = False

    @abstractmethod
    def phrase(self, term: Term) -> Phrase: ...

    @abstractmethod
    def _name(self, term: Term) -> str: ...

    @abstractmethod
    def _explained(self, term: Term) -> str: ...

    def _roller(self, roll: Term) -> CharacterId | None:
        """Unless the author says, dice belong to the one character whose fields say how many there are."""
        if self.setting.is_roller_stated:
            return self.setting.roller
        people, waiting = set(), list(roll.parts)
        while waiting:
            for term in waiting.pop().walk():
                people.update([term.parts[0].value] if isinstance(term.expr, typed.FieldRead) else [])
                waiting += [term.source] if isinstance(term.source, Term) else []
        return people.pop() if len(people) == 1 else self.setting.roller

    def _roll(self, term: Term, expr: typed.Roll) -> Phrase:
        self.page.told.add(term)
        (count, die, *amounts), roller = term.parts, self._roller(term)
        self._rollers.add(roller)
        outer, self._in_pool_size = self._in_pool_size, True
        worked_out = [one for one in (count, die, *amounts) if not isinstance(one.expr, typed.Literal)]
        sources = [self.phrase(one) for one in worked_out if one.expr.type is t.INT and not _is_loop_item(one)]
        self._in_pool_size = outer
        why = "; ".join(one.text for one in sources if not is_number_only(one))
        if isinstance(die.expr.type, t.Choice):
            name = f"{count.value} {in_words(die.value)} {'die' if count.value == 1 else 'dice'}"
        elif all(one.expr.type is not t.INT for one in worked_out):
            name = term.code.text[expr.start : expr.end] if not worked_out else f"{count.value}d[{_faces(die.value)}]"
        else:
            name = f"d{die.value}" if die.expr.type is t.INT else f"d[{_faces(die.value)}]"
            name = name if typed.is_implied(count.expr) else f"{count.value}{name}"
            for rule, number in zip(expr.rules, amounts, strict=True):
                test = "" if rule.comparison == "==" else rule.comparison
                name += rule.kind if rule.kind[0] == "!" else f"{rule.kind}{test}{number.value}"
        shown = _faces(term.value if isinstance(die.expr.type, t.Choice) else term.thrown)
        kept = (
            "" if shown == _faces(term.value) and len(term.thrown) == len(term.value) else f" -> {_faces(term.value)}"
        )
        why = f" ({said_of(roller, why)})" if why else ""
        whose = owned_by(roller) if roller != self.setting.actor else ""
        return Phrase(f"{whose}{name}{why} [{shown}{kept}]")

    def _pool(self, term: Term, *, may_move: bool = True) -> str:
        """A pool's dice, one by one. One that was rolled on the line above, for this line alone, moves into it."""
        term = term.bare
        while isinstance(term.source, Term) and term.source not in self.page.told:
            term = term.source.bare
        draft = self.page.lines_of.get(term.source) if isinstance(term.source, Work) else None
        may_move = may_move and isinstance(term.source, Work) and term.source.readers == 1
        if (
            draft
            and may_move
            and draft is self.page.drafts[-1]
            and draft.shown
            and not (draft.line.value or draft.line.origin)
        ):
            self.needs += self.page.drafts.pop().needs
            return draft.line.text
        if isinstance(term.expr, typed.Local | typed.FieldRead | typed.Member):
            self.needs += [draft] if draft else []
            return f"{self._name(term)} [{_faces(term.value)}]"
        phrase = self.phrase(term)
        return phrase.aside or phrase.text

    def _tested_against(self, term: Term) -> str:
        if term.operator is Op.RANGE:
            return f"{term.parts[0].value} to {term.parts[1].value}"
        if type(term.value) is tuple and term.expr.type is not t.POOL:
            return series(list(map(in_words, term.value)), "or") or "nothing"
        return self._explained(term)

    def _counts(self, counts: list[tuple[str, Term]]) -> Phrase:
        """`dice, needing 6`; or, with more looks at the same dice, `dice, needing 6: 4, less 1 for 1s`."""
        first = counts[0][1]
        dice = self._pool(tested_pool(first))
        (comparison, number), *others = [
            (sign, self._tested_against(other)) for _, one in counts for sign, other in _tests(one)
        ]
        said = f"needing {number}" if comparison == ">=" else f"counting {_those(comparison, number)}"
        more = [
            f", {'plus' if sign == '+' else 'less'} {one.value} for {_those(*test)}"
            for (sign, one), test in zip(counts[1:], others, strict=True)
        ]
        return Phrase(f"{dice}, {said}" + (f": {first.value}{''.join(more)}" if more else ""), LOOSE)

    def _tested(self, term: Term) -> Phrase:
        dice = self._pool(tested_pool(term), may_move=term.operator is Op.COUNT)
        showing, most = those_showing([(sign, self._tested_against(one)) for sign, one in _tests(term)])
        if term.operator is Op.COUNT:
            return Phrase(f"{dice}, counting those showing {showing or 'nothing'}", LOOSE)
        self.page.told.add(term)
        does = "keeping" if term.operator is Op.KEEP else "rolling again"
        return Phrase(f"{dice}, {does} those showing {showing or 'nothing'}{most}: [{_faces(term.value)}]", SUM)

    def _of_pool(self, term: Term, operator: Op) -> Phrase:
        if operator in (Op.COUNT, Op.KEEP, Op.REROLL):
            return self._counts([("+", term)]) if operator is Op.COUNT and len(term.parts) == 2 else self._tested(term)
        if operator is Op.POOL_OF:
            return Phrase(series([self._pool(one) for one in term.parts]) or "no dice", SUM)
        if operator is Op.SYMBOL:
            pool = term.parts[0].bare
            draft = self.page.lines_of.get(pool.source) if isinstance(pool.source, Work) else None
            self.needs += [draft] if draft else []
            symbol = spoken(term.parts[1].value)
            return (
                Phrase(f"{symbol} {term.value}")
                if draft
                else Phrase(f"{self._pool(pool)}, counting each {symbol}", LOOSE)
            )
        if operator in (Op.HIGHEST, Op.LOWEST):
            how_many = "" if term.parts[1].value == 1 else f" {self._explained(term.parts[1])}"
            return Phrase(f"the {operator}{how_many} of {self._pool(term.parts[0])}", LOOSE)
        words = {Op.POOL_SIZE: "the number of dice in {}", Op.SETS: "the sets in {}"}
        return Phrase(words.get(operator, "{}, highest first").format(self._pool(term.parts[0])), LOOSE)
