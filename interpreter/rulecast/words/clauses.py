"""Tests as clauses of a sentence."""

from collections.abc import Callable, Iterator

from rulecast.base.english import article, describes
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.typed import ChoiceKind
from rulecast.words.inlining import Part
from rulecast.words.phrase import Level, Phrase, Reference, Words, joined, listing, phrase, say
from rulecast.words.vocabulary import OPPOSITES, as_declared

_VERBS = {"is": "is not", "has": "does not have", "can": "cannot", "may": "may not", "needs": "does not need"}


def flag_clause(subject: Words, label: str, *, holds: bool, now: bool = False) -> Phrase:
    """That a yes-or-no value holds. Where its name gives no hint of its grammar, one "counts as" it."""
    verb, _, rest = label.partition(" ")
    if verb in _VERBS and rest:
        return say("{} {}{} {}", subject, "now " if now else "", verb if holds else _VERBS[verb], rest)
    if describes(label) and subject != "it":
        return bearing(subject, label, holds=holds, now=now)
    counts = (("does not count", "counts"), ("no longer counts", "now counts"))[now][holds]
    return say("{} {} as “{}”", subject, counts, label)


def bearing(subject: Words, effect: str | Reference, *, holds: bool, now: bool = False) -> Phrase:
    """One is poisoned, but has rage."""
    if describes(effect if isinstance(effect, str) else effect.words):
        return say("{} is {}{}", subject, (("not ", ""), ("no longer ", "now "))[now][holds], effect)
    return say("{} {} {}", subject, (("does not have", "has"), ("no longer has", "now has"))[now][holds], effect)


def is_a_test(expr: typed.Expr) -> bool:
    """Whether it reads as a clause, and not as the name of something that is yes or no."""
    is_compound = isinstance(expr, typed.Conditional | typed.Fold) and expr.type is t.BOOL
    return is_compound or typed.operator_of(expr) in (Op.NOT, *OPPOSITES)


class Clauses:
    def __init__(self, opened: Callable[[Part], Part], value: Callable[[Part, Level], Phrase]) -> None:
        self._opened = opened
        self._value = value

    def test(self, part: Part, level: Level = Level.LOOSE, *, holds: bool = True) -> Phrase:
        """A condition; or its opposite, unless it `holds`."""
        part = self._opened(part)
        match expr := part.expr:
            case typed.Literal():
                return phrase("it is always so" if expr.value is holds else "it is never so")
            case typed.Operation(operator=Op.NOT):
                return self.test(part.at(expr.operands[0]), level, holds=not holds)
            case typed.Operation() if expr.operator in OPPOSITES:
                return self._comparison(part, expr, holds)
            case typed.Conditional(kind=ChoiceKind.AND | ChoiceKind.OR):
                return self._compound(part, expr.kind, level, holds)
            case typed.Conditional():
                sides = (self.test(part.at(one), Level.TEST, holds=holds) for one in (expr.then, expr.otherwise))
                return say("({1} if {0}, or else {2})", self.test(part.at(expr.test)), *sides)
            case typed.Fold():
                which = (("not every", "every"), ("no", "some"))[expr.kind is FoldKind.ANY][holds]
                name, over = spoken(expr.key.partition("#")[0]) or "item", self._noun(part.at(expr.over))
                only = say(" where {}", self.test(part.at(expr.only))) if expr.only else ""
                return say(
                    "{} for {} {} among {}{}", self.test(part.at(expr.item), Level.TEST), which, name, over, only
                )
            case typed.FieldRead() if expr.field.effect:
                return bearing(self._noun(part.at(expr.of)), Reference(expr.field.label, expr.field), holds=holds)
            case typed.FieldRead() | typed.Member():
                told_elsewhere = Reference("", expr.field) if expr.field.derived else ""
                return flag_clause(self._noun(part.at(expr.of)), expr.field.label, holds=holds) + told_elsewhere
            case typed.Local():
                return flag_clause("it", part.name, holds=holds)
            case typed.Operation() if expr.operator not in (Op.ITEM, Op.POSITION):
                return say("{}{}", "" if holds else "it is not so that ", self._value(part, Level.LOOSE))
        return say("{} {}", self._noun(part), "holds" if holds else "does not hold")

    def _noun(self, part: Part) -> Phrase:
        return self._value(part, Level.PHRASE)

    def _joined_by(self, kind: ChoiceKind, part: Part) -> Iterator[Part]:
        if isinstance(expr := (part := self._opened(part)).expr, typed.Conditional) and expr.kind is kind:
            yield from self._joined_by(kind, part.at(expr.test))
            yield from self._joined_by(kind, part.at(expr.then if kind is ChoiceKind.AND else expr.otherwise))
        else:
            yield part

    def _compound(self, part: Part, kind: ChoiceKind, level: Level, holds: bool) -> Phrase:
        """A player need not know that `and` binds tighter than `or`, so one inside the other is always set off."""
        own, word = (Level.AND, "and") if (kind is ChoiceKind.AND) == holds else (Level.OR, "or")
        clauses = [self.test(one, own, holds=holds) for one in self._joined_by(kind, part)]
        is_mixed = any(one.level is not Level.WORD for one in clauses)
        if level in (Level.LOOSE, own):
            return joined(clauses, f", {word} " if is_mixed or len(clauses) > 2 else f" {word} ", own)
        form = "({})" if is_mixed or level is Level.TEST else "{}" if own is Level.AND else "either {}"
        return say(form, joined(clauses, f", {word} " if is_mixed else f" {word} "), level=Level.TEST)

    def _comparison(self, part: Part, expr: typed.Operation, holds: bool) -> Phrase:
        sign = expr.operator if holds else OPPOSITES[expr.operator]
        left, right = (self._opened(part.at(one)) for one in expr.operands)
        if right.expr.type is t.NONE:
            if isinstance(thing := left.expr, typed.FieldRead | typed.Member):
                holder, name = say("{} has", self._noun(left.at(thing.of))), thing.field.label
            else:
                holder, name = phrase("there is"), str(self._noun(left)).removeprefix("the ")
            return say("{} {} {}", holder, "no" if sign == "==" else article(name), name)
        subject, verb = self._value(left, Level.SUM), "is" if holds else "is not"
        if expr.operator is not Op.IN and typed.operator_of(right.expr) is Op.LIST and not right.expr.children:
            return say("{} is {}empty", subject, "" if sign == "==" else "not ")
        if expr.operator is not Op.IN:
            return phrase(as_declared(Op(sign), [subject, self._value(right, Level.SUM)]))
        if isinstance(items := right.expr, typed.Operation) and items.operator is Op.LIST and items.operands:
            return say("{} {} {}", subject, verb, listing([self._noun(right.at(one)) for one in items.operands], "or"))
        return say("{} {} among {}", subject, verb, self._value(right, Level.SUM))
