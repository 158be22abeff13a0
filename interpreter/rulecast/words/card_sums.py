"""A value that the engine worked out, as a card has it: the sums done, and the dice left as dice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import inf
from typing import NamedTuple

from rulecast.base.graphs import closure
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import SHARED
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import CharacterId, Marks, Record
from rulecast.phrasing.formulas import Prose
from rulecast.phrasing.phrase import Level, Phrase, Reference, Words, phrase, say
from rulecast.phrasing.vocabulary import OPPOSITES, operation_in_words, summed, value_in_words, with_dice_rules
from rulecast.words.history import StepFormula, Term
from rulecast.words.lines import is_number
from rulecast.words.notes import from_house_rule
from rulecast.words.working.pools import plain_dice

Number = int | Fraction
_LONGEST_CHOICE = 70  # letters; past that, it goes by the name of its step


class NoSum(Exception):
    """What is made of the dice cannot be written as a sum."""


@dataclass(frozen=True)
class Unknown:
    """Dice, or a value that only the table will know."""

    term: Term  # so that the same dice, met twice, add up or cancel
    words: Phrase = field(compare=False)
    least: float = field(compare=False)


class Sum(NamedTuple):
    unknowns: dict[Unknown, Number]  # each with what it is multiplied by
    number: Number = 0

    def plus(self, other: Sum) -> Sum:
        merged = {one: self.unknowns.get(one, 0) + other.unknowns.get(one, 0) for one in self.unknowns | other.unknowns}
        return Sum({one: many for one, many in merged.items() if many}, self.number + other.number)

    def times(self, factor: Number) -> Sum:
        return Sum({one: many * factor for one, many in self.unknowns.items() if factor}, self.number * factor)

    @property
    def least(self) -> float:
        return self.number + sum(many * one.least if many > 0 else -inf for one, many in self.unknowns.items())

    @property
    def has_whole_unknowns(self) -> bool:
        return all(many.denominator == 1 and one.term.expr.type is not t.NUMBER for one, many in self.unknowns.items())

    @property
    def words(self) -> Phrase:
        parts = [(many, _multiple(max(many, -many), one.words)) for one, many in self.unknowns.items()]
        if self.number or not parts:
            dice = sum(isinstance(one.term.expr, typed.DiceRoll) for one in self.unknowns)
            at = 0 if parts and parts[0][0] < 0 < self.number else max(dice, 1)
            parts.insert(at, (self.number, phrase(in_words(abs(self.number)))))
        if len(parts) == 1 and parts[0][0] >= 0:
            return parts[0][1]
        return summed([("−" if sign < 0 else "+", words) for sign, words in parts])


def _multiple(factor: Number, words: Phrase) -> Phrase:
    if factor.numerator != 1:
        words = say("{} × {}", factor.numerator, words.within(Level.PRODUCT), level=Level.PRODUCT)
    if factor.denominator != 1:
        words = say("{} ÷ {}", words.within(Level.PRODUCT), factor.denominator, level=Level.PRODUCT)
    return words


def _alone(term: Term, words: Phrase, least: float = -inf) -> Sum:
    return Sum({Unknown(term, words, least): 1})


def dice_in_words(roll: Term) -> Phrase:
    expr, (count, die, *amounts) = roll.expr, roll.parts
    assert isinstance(expr, typed.DiceRoll)
    name = plain_dice(count, die)
    dice = phrase(Reference(name, expr.die.type) if isinstance(expr.die.type, t.Choice) else name)
    rules = zip(expr.rules, amounts, strict=True)
    return with_dice_rules(dice, [(rule.kind, rule.comparison, str(amount.value)) for rule, amount in rules])


def _is_settled(name: Term) -> bool:
    """An entry that a step picks, such as the weapon that can reach, stays picked."""
    if not (isinstance(name.source, StepFormula) and isinstance(name.value, Record)):
        return False
    return not (name.chancy or isinstance(name.source.term.bare.expr, typed.FieldRead | typed.Member))


def _beneath(whole: Term) -> list[Term]:
    """Each term that its value comes from, in this step or an earlier one."""
    formulas = closure([whole], lambda term: (one.origin for one in term.walk() if one.origin and not _is_settled(one)))
    return [term for one in formulas for term in one.walk()]


def _rolls(whole: Term) -> set[Term]:
    return {term for term in _beneath(whole) if isinstance(term.expr, typed.DiceRoll)}


class Sums:
    """For one character's run of an action. What is read from anyone else's sheet stays a name."""

    def __init__(self, scene: Scene, who: CharacterId, works: Sequence[StepFormula]) -> None:
        self.scene = scene
        self.who = who
        self.works = works
        self.test = next((one.term for one in works if one.term.chancy and one.term.expr.type is t.BOOL), None)
        self._tested = _rolls(self.test) if self.test else set()

    def _theirs(self, term: Term) -> list[Term]:
        reads = (one for one in _beneath(term) if isinstance(one.expr, typed.FieldRead))
        return [one for one in reads if one.parts[0].value not in (self.who, SHARED)]

    def _is_open(self, term: Term) -> bool:
        return term.chancy or bool(self._theirs(term))

    def hinges(self, cell: Term) -> Iterator[Phrase]:
        """What steps ask of anyone else's sheet, before they change a value that this is made from."""
        keys = {one.expr.key for one in _beneath(cell) if isinstance(one.expr, typed.Local)}
        for work in (one for one in self.works if isinstance(one.step, typed.Branch) and not one.term.chancy):
            targets = (one.target.root for one in typed.walk_steps((work.step,)) if isinstance(one, typed.Set))
            if any(isinstance(one, typed.Local) and one.key in keys for one in targets):
                yield from map(self._name, self._theirs(work.term))

    def words(self, term: Term) -> Phrase:
        """Raises NoSum."""
        if term.operator is Op.TEMPLATE:
            return phrase(*map(self.words, term.parts))
        if is_number(term.amount) or isinstance(term.bare.expr, typed.DiceRoll):
            return self._sum(term).words
        if not term.chancy:
            return phrase("–") if term.value is None else value_in_words(term.value)
        if term.operator in OPPOSITES and all(is_number(one.amount) for one in term.parts):
            return operation_in_words(term.operator, [self._sum(one).words for one in term.parts])
        raise NoSum

    def house_rules(self, whole: Term) -> Marks:
        marks: Marks = ()
        for term in _beneath(whole):
            marks += from_house_rule(term.source.step.place if isinstance(term.source, StepFormula) else None)
            marks += from_house_rule(term.call.formula.scalar.place if term.call else None)
            match term.expr, [one.value for one in term.parts]:
                case typed.ConstantRead(constant=constant), _:
                    marks += constant.notes.marks
                case typed.FieldRead(field=read), [who] if who in self.scene.cast:
                    marks += self.scene.cast[who].marks.get(read.name, ())
                case typed.Member(field=read), [Record() as record]:
                    marks += record.marks.get(read.name, ())
        return tuple(mark for mark in marks if mark.kind == "house rule")

    def _sum(self, term: Term, *, is_late: bool = False) -> Sum:
        """Beside dice that come later, those of the test go by their name, lest they be rolled again."""
        if not self._is_open(term):
            return Sum({}, term.amount)
        expr, source, is_new = term.expr, term.source, not _rolls(term) <= self._tested
        if isinstance(source, StepFormula):
            with suppress(NoSum):
                if is_new or not (is_late and term.chancy):
                    return self._sum(source.term, is_late=is_late)
            step = source.step
            name = step.field.label if isinstance(step, typed.Set) else step.notes.called(source.name)
            return _alone(source.term, phrase(name))
        if isinstance(expr, typed.Conditional) and not term.parts[0].chancy and self._is_open(term.parts[0]):
            return _alone(term, self._both_ways(term))
        if source or isinstance(expr, typed.Conditional):
            return self._sum(source or term.parts[-1], is_late=is_late)
        if isinstance(expr, typed.DiceRoll) and not any(map(self._is_open, term.parts)):
            is_plain = not expr.rules and expr.die.type is t.INT
            return _alone(term, dice_in_words(term), term.parts[0].value if is_plain else -inf)
        if term.call and term.chancy:
            return self._sum(term.call.body, is_late=is_late)
        if isinstance(expr, typed.Operation):
            return self._operation(term, expr.operator, is_late or is_new)
        return _alone(term, self._name(term))

    def _both_ways(self, choice: Term) -> Phrase:
        """For a choice that turns on another's sheet."""
        prose = Prose(self.scene.program.rounding)
        part = prose.open(choice.code._replace(root=choice.expr))
        words = say("{}{}", prose.value(bonus[0]), bonus[1]) if (bonus := prose.bonus(part)) else prose.value(part)
        if prose.rule() or len(str(words)) > _LONGEST_CHOICE:
            raise NoSum
        return replace(words, level=Level.LOOSE)

    def _owned(self, name: Words, term: Term) -> Phrase:
        people = [one.value for one in term.parts if isinstance(one.value, CharacterId)]
        is_theirs = len(people) == 1 and people[0] != self.who and people[0] in self.scene.roles
        return say("the {}’s {}", self.scene.roles[people[0]], name) if is_theirs else phrase(name)

    def _name(self, term: Term) -> Phrase:
        if isinstance(term.expr, typed.FieldRead):
            return self._owned(term.expr.field.label, term)
        if term.call and term.parts[0].is_literal:
            return self._owned(value_in_words(term.call.formula), term)
        if isinstance(term.expr, typed.Member) and term.holder and term.holder.row:
            return say("{} from {}", term.expr.field.label, value_in_words(term.holder.parts[0].value))
        if isinstance(term.expr, typed.Member):
            return say("{}’s {}", self._name(term.parts[0].bare), term.expr.field.label)
        raise NoSum

    def _operation(self, term: Term, operator: Op, is_late: bool) -> Sum:
        if operator in CONVERSIONS - {Op.TO_INT}:
            return self._sum(term.parts[0], is_late=is_late)
        if not all(one.expr.type in (t.INT, t.NUMBER) for one in term.parts) or not term.parts:
            raise NoSum
        sums = [self._sum(one, is_late=is_late) for one in term.parts]
        fixed, rest = [one.number for one in sums if not one.unknowns], [one for one in sums if one.unknowns]
        floor = max(fixed) if operator is Op.MAX and fixed else -inf
        match operator:
            case _ if not rest:
                return Sum({}, term.value)
            case Op.ADD | Op.SUBTRACT:
                return sums[0].plus(sums[1].times(1 if operator is Op.ADD else -1))
            case Op.NEGATE:
                return sums[0].times(-1)
            case Op.MULTIPLY if fixed:
                return rest[0].times(fixed[0])
            case Op.DIVIDE if not sums[1].unknowns:
                return sums[0].times(Fraction(1, sums[1].number))
            case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND if rest[0].has_whole_unknowns:
                return rest[0].plus(Sum({}, term.value - term.parts[0].value))  # whole dice leave the fraction as it is
            case Op.MAX if len(rest) == 1 and rest[0].least >= floor:
                return rest[0]
        words = operation_in_words(operator, [one.words for one in sums], self.scene.program.rounding)
        return _alone(term, words, float(floor))
