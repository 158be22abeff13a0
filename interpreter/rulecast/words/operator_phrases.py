"""Arithmetic, lists and loops over them, in the words of a trace."""

from abc import ABC, abstractmethod
from typing import assert_never

from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.words import prose
from rulecast.words.history import Term, Work
from rulecast.words.lines import briefly
from rulecast.words.page import ATOM, LOOSE, PRODUCT, SUM, Phrase
from rulecast.words.pool_phrases import PoolPhrasing, amount, tested_pool
from rulecast.words.prose import series

_MOST_ITEMS = 12


def ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


class OperatorPhrasing(PoolPhrasing, ABC):
    @abstractmethod
    def inside(self, term: Term, level: int = ATOM) -> str: ...

    @abstractmethod
    def _fitted(self, term: Term, phrase: Phrase, level: int) -> str: ...

    @abstractmethod
    def condition(self, term: Term) -> str: ...

    @abstractmethod
    def whole_line(self, term: Term) -> Phrase: ...

    @abstractmethod
    def _named(self, term: Term, name: str) -> Phrase: ...

    def _some(self, items: list[str], joint: str) -> str:
        if len(items) > _MOST_ITEMS and not self.page.verbose:
            items = [*items[:_MOST_ITEMS], f"{len(items) - _MOST_ITEMS} more"]
        return joint.join(items)

    def _fold(self, term: Term, expr: typed.Expr) -> Phrase:
        assert isinstance(expr, typed.Fold)
        over = term.parts[0]
        items = [one for one in term.parts[1:] if one.expr is expr.item]
        if expr.kind in (FoldKind.COUNT, FoldKind.ANY, FoldKind.ALL):
            if over.operator is Op.RANGE and expr.kind is FoldKind.COUNT and items:  # the tests say more than the range
                tests = [f"{self.condition(one)}: {in_words(one.value)}" for one in items]
                return Phrase(self._some(tests, "; "), LOOSE)
            among = self._pool(over) if over.operator is Op.DICE else self.inside(over)
            where = prose.each_test(term.code, expr)
            return Phrase(f"{among}, {'counting each' if expr.kind is FoldKind.COUNT else expr.kind} {where}", LOOSE)
        if expr.kind is FoldKind.POOL:
            return Phrase(
                series([self._pool(one) if one.expr.type is t.POOL else str(one.value) for one in items]) or "no dice",
                SUM,
            )
        if expr.by:
            keys = [one for one in term.parts[1:] if one.expr is expr.by]
            said = self._some(
                [f"{briefly(item.value)} ({briefly(key.value)})" for item, key in zip(items, keys, strict=True)], ", "
            )
            which = {"list": "in rising order of", "min": "the one with the lowest", "max": "the one with the highest"}[
                expr.kind
            ]
            return Phrase(f"of {said}, {which} {prose.Words(term.code).at(expr.by)}", LOOSE)
        if expr.kind is FoldKind.SUM or (len(items) == 1 and expr.kind is not FoldKind.LIST):
            return self._signed(term, [("+", one) for one in items])
        said = self._some([self._item(one, len(items)) for one in items], ", ") or "none"
        return Phrase({"list": "", "min": "the lowest of ", "max": "the highest of "}[expr.kind] + said, LOOSE)

    def _item(self, term: Term, among: int) -> str:
        """Of many that were each worked out in the same way, the values are enough."""
        is_one_of_many = among > _MOST_ITEMS // 2 and not term.rolled and not self.page.verbose
        return briefly(amount(term)) if is_one_of_many else self.inside(term, SUM)

    def _adds_nothing(self, term: Term, *, beside_dice: bool) -> bool:
        """A skill of 0 in a roll is worth saying; a penalty that does not apply is not."""
        expr = term.bare.expr
        if self.page.verbose or amount(term) != 0 or (term.rolled and not isinstance(expr, typed.Member)):
            return False
        if isinstance(expr, typed.Invoke) and any(one.chancy and one.value for one in term.bare.parts[1:2]):
            return False  # something came to nothing, which is news
        return not (beside_dice and isinstance(expr, typed.FieldRead) and expr.field.name not in self.page.changing)

    def _sum(self, term: Term) -> Phrase:
        parts: list[tuple[str, Term]] = []
        rest = term
        while rest.operator in (Op.ADD, Op.SUBTRACT):
            parts.append((rest.operator or "+", rest.parts[1]))
            rest = rest.parts[0]
        return self._signed(term, [("+", rest), *reversed(parts)])

    def _signed(self, whole: Term, parts: list[tuple[str, Term]]) -> Phrase:
        beside_dice = self._in_pool_size or any(
            isinstance(one.bare.expr, typed.Roll) or (len(parts) == 2 and isinstance(one.expr, typed.Literal))
            for _, one in parts
        )
        kept = [(sign, one) for sign, one in parts if not self._adds_nothing(one, beside_dice=beside_dice)]
        if parts and (not kept or kept[0][0] == "-"):
            kept.insert(0, parts[0])
        if len(kept) == 1:
            return self.phrase(kept[0][1])
        counts = [_as_count(one) for _, one in kept]
        if kept and all(counts) and len({id(tested_pool(one).value) for one in counts if one}) == 1:
            return self._counts([(sign, one) for (sign, _), one in zip(kept, counts, strict=True) if one])
        said = []
        for at, (sign, one) in enumerate(kept):
            phrase = self.phrase(one)
            if self._in_pool_size and at == 0 and phrase.level >= SUM:
                phrase = phrase._replace(call=None)  # the pool's own make-up, which a player counts out
            said.append(f"{sign} {self._fitted(one, phrase, SUM if sign == '+' else PRODUCT)}")
        return Phrase(self._some(said, " ").removeprefix("+ ") or "0", SUM, None if said else whole)

    def _qualified(self, term: Term, words: str) -> Phrase:
        return Phrase(f"{self.whole_line(term).text}, {words}", LOOSE)

    def _bounded(self, term: Term, number: Term, bounds: list[Term]) -> Phrase:
        if amount(number) == term.value and not self.page.verbose:
            return self.phrase(number)
        if term.operator is Op.CLAMP and self.page.verbose:
            return self._qualified(number, f"kept between {series([self.inside(one) for one in bounds])}")
        bound = next((one for one in bounds if one.value == term.value), bounds[0])
        is_floor = term.operator is Op.MAX or (term.operator is Op.CLAMP and bound is bounds[0])
        return self._qualified(number, f"and never {'below' if is_floor else 'above'} {self.inside(bound)}")

    def _operation(self, term: Term, operator: Op) -> Phrase:
        parts = term.parts
        match operator:
            case Op.ADD | Op.SUBTRACT:
                return self._sum(term)
            case Op.MULTIPLY | Op.DIVIDE:
                if parts[1].value == 1 and not parts[1].rolled and not self.page.verbose:
                    return self.phrase(parts[0])
                left, right = self.inside(parts[0], PRODUCT), self.inside(parts[1], ATOM)
                return Phrase(f"{left} {'×' if operator is Op.MULTIPLY else operator} {right}", PRODUCT)
            case Op.REMAINDER:
                return Phrase(f"the remainder of {self.inside(parts[0], PRODUCT)} / {self.inside(parts[1])}", LOOSE)
            case Op.NEGATE:
                is_literal = isinstance(parts[0].expr, typed.Literal)
                return Phrase(
                    f"-{self.inside(parts[0])}", ATOM if is_literal else PRODUCT, parts[0] if is_literal else None
                )
            case Op.TOTAL | Op.PRESENT | Op.KEYS | Op.DICE | Op.TO_DECK:
                return self.phrase(parts[0])
            case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND:
                if term.value == parts[0].value:
                    return self.phrase(parts[0])
                return self._qualified(parts[0], "rounded up" if term.value > parts[0].value else "rounded down")
            case Op.ABS:
                return self.phrase(parts[0]) if parts[0].value >= 0 else self._qualified(parts[0], "without its sign")
            case Op.CLAMP:
                return self._bounded(term, parts[0], parts[1:])
            case Op.MIN | Op.MAX:
                fixed = [one for one in parts if isinstance(one.expr, typed.Literal | typed.ConstantRead)]
                if len(parts) == 2 and len(fixed) == 1:
                    return self._bounded(term, parts[parts[0] is fixed[0]], fixed)
                which = ("low" if operator is Op.MIN else "high") + ("er" if len(parts) == 2 else "est")
                return Phrase(f"the {which} of {series([self.inside(one, SUM) for one in parts])}", LOOSE)
            case Op.COUNT | Op.KEEP | Op.REROLL | Op.HIGHEST | Op.LOWEST | Op.POOL_OF | Op.POOL_SIZE:
                return self._of_pool(term, operator)
            case Op.RANKED | Op.SETS | Op.EACH_DIE | Op.SYMBOL:
                return self._of_pool(term, operator)
            case Op.RANGE:
                return Phrase(f"{self.inside(parts[0], SUM)} to {self.inside(parts[1], SUM)}", SUM)
            case Op.POSITION if parts[0].rolled or not self._name(parts[0]):
                return Phrase(f"the {ordinal(parts[1].value)} of {self.inside(parts[0])}", LOOSE)
            case Op.POSITION:
                self.phrase(parts[0])
                return self._named(term, self._name(term))
            case Op.SLICE:
                first, last = (self.inside(one, SUM) for one in parts[1:])
                return Phrase(f"numbers {first} to {last} of {self.inside(parts[0])}", LOOSE)
            case Op.WITHOUT | Op.DISCARD:
                return Phrase(f"{self.inside(parts[0], SUM)} less {self.inside(parts[1])}", SUM)
            case Op.PICK | Op.DRAW:
                self.page.told.add(term)
                among = f"{self._name(parts[0]) or 'a deck'}, as one of {len(parts[0].value)}"
                among = f"drawn from {among}" if operator is Op.DRAW else f"at random from {self.inside(parts[0])}"
                return Phrase(among, LOOSE)
            case Op.SIZE if isinstance(parts[0].source, Work):
                self.phrase(parts[0])
                return Phrase(f"size of {self._name(parts[0])} {term.value}")
            case Op.SIZE:
                return Phrase(f"the number of {self.inside(parts[0], SUM)}", LOOSE)
            case Op.ITEM:
                return self._named(term, self._name(term))
            case Op.LIST | Op.MAP:
                return Phrase(f"({self._some([self.inside(one, SUM) for one in parts], ', ') or 'none'})")
            case Op.JOIN | Op.DIFFERENCE:
                joint = "and" if operator is Op.JOIN else "without"
                return Phrase(f"{self.inside(parts[0], SUM)} {joint} {self.inside(parts[1])}", SUM)
            case Op.TEMPLATE:
                rolled = [self.inside(one) if one.rolled else briefly(one.value) for one in parts]
                return Phrase("".join(rolled), ATOM, None if term.rolled else term)
            case Op.EQUAL | Op.UNEQUAL | Op.BELOW | Op.AT_MOST | Op.ABOVE | Op.AT_LEAST | Op.IN | Op.NOT:
                return Phrase(self.condition(term), LOOSE)
            case Op.FIGHT_ROUND:
                return self._named(term, "round")
            case Op.FIGHTERS:
                return Phrase("the fighters")
            case Op.SIDE:
                return self._named(term, f"{in_words(parts[0].value)}'s side")
        assert_never(operator)


def _as_count(term: Term) -> Term | None:
    while isinstance(term.expr, typed.Conditional) and not term.parts[0].rolled:
        term = term.parts[1]
    return term if term.operator is Op.COUNT and len(term.parts) == 2 else None
