"""A value that the engine worked out, as a card has it: the sums done, and the dice left as dice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from typing import NamedTuple

from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import SHARED
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import CharacterId, Marks, Record
from rulecast.words.formulas import Prose
from rulecast.words.history import Term, Work
from rulecast.words.inlining import Part
from rulecast.words.lines import is_number
from rulecast.words.notes import from_house_rule
from rulecast.words.phrase import Level, Phrase, Reference, joined, phrase, say
from rulecast.words.vocabulary import OPPOSITES, as_declared, value_in_words, with_dice_rules
from rulecast.words.working.pools import dice_name
from rulecast.words.working.telling import amount

Number = int | Fraction
_LONGEST_CHOICE = 70  # letters; past that, it goes by the name of its step


class NoSum(Exception):
    """What is made of the dice cannot be written as a sum."""


class Unknown(NamedTuple):
    """Dice, or a value that only the table will know."""

    term: Term  # so that the same dice, met twice, add up or cancel
    words: Phrase
    least: float = -inf


class Sum(NamedTuple):
    unknowns: tuple[tuple[Number, Unknown], ...] = ()  # each with what it is multiplied by
    number: Number = 0

    def plus(self, other: Sum) -> Sum:
        merged: dict[Term, tuple[Number, Unknown]] = {}
        for many, one in self.unknowns + other.unknowns:
            merged[one.term] = many + merged.get(one.term, (0,))[0], one
        return Sum(tuple(pair for pair in merged.values() if pair[0]), self.number + other.number)

    def times(self, factor: Number) -> Sum:
        return Sum(tuple((many * factor, one) for many, one in self.unknowns if factor), self.number * factor)

    @property
    def least(self) -> float:
        return float(self.number) + sum(float(many) * one.least if many > 0 else -inf for many, one in self.unknowns)

    @property
    def words(self) -> Phrase:
        if [many for many, _ in self.unknowns] == [1] and not self.number:
            return self.unknowns[0][1].words
        parts = [(many, _multiple(max(many, -many), one.words.within(Level.PRODUCT))) for many, one in self.unknowns]
        if self.number or not parts:
            dice = sum(isinstance(one.term.expr, typed.DiceRoll) for _, one in self.unknowns)
            at = 0 if parts and parts[0][0] < 0 < self.number else max(dice, 1)
            parts.insert(at, (self.number, phrase(in_words(abs(self.number)))))
        signed = (
            say("{}{}", ("", "−", " + ", " − ")[2 * bool(at) + (sign < 0)], words)
            for at, (sign, words) in enumerate(parts)
        )
        return joined(signed, "", Level.SUM if parts[1:] else Level.PRODUCT)


def _multiple(factor: Number, words: Phrase) -> Phrase:
    words = words if factor.numerator == 1 else say("{} × {}", factor.numerator, words)
    return words if factor.denominator == 1 else say("{} ÷ {}", words, factor.denominator)


def _alone(term: Term, words: Phrase, least: float = -inf) -> Sum:
    return Sum(((1, Unknown(term, words, least)),))


def dice_in_words(roll: Term) -> Phrase:
    expr, (count, die, *amounts) = roll.expr, roll.parts
    assert isinstance(expr, typed.DiceRoll)
    if isinstance(die.expr.type, t.Choice):
        return phrase(Reference(dice_name(roll), die.expr.type))
    if die.expr.type is not t.INT:
        return phrase(dice_name(roll))
    dice = phrase(f"{'' if typed.is_implied(count.expr) else count.value}d{die.value}")
    return with_dice_rules(dice, expr, [str(one.value) for one in amounts])


def _choice(term: Term, rounding: str) -> Phrase:
    """One that turns on another's sheet, so that both ways must be said."""
    prose, part = Prose(rounding), Part(term.expr, term.code, {})
    words = say("{}{}", prose.value(bonus[0]), bonus[1]) if (bonus := prose.bonus(part)) else prose.value(part)
    if prose.rule() or len(str(words)) > _LONGEST_CHOICE:
        raise NoSum
    return replace(words, level=Level.LOOSE)


def _is_settled(name: Term) -> bool:
    """An entry that a step picks, such as the weapon that can reach, stays picked."""
    is_picked = isinstance(name.source, Work) and not isinstance(
        name.source.term.bare.expr, typed.FieldRead | typed.Member
    )
    return is_picked and isinstance(name.value, Record) and not name.chancy


def _beneath(whole: Term) -> Iterator[Term]:
    """Each term that its value comes from, in this step or an earlier one."""
    waiting, seen = [whole], {whole}
    while waiting:
        for term in waiting.pop().walk():
            yield term
            source = term.source.term if isinstance(term.source, Work) else term.source
            if source and source not in seen and not _is_settled(term):
                seen.add(source)
                waiting.append(source)


def _rolls(whole: Term) -> set[Term]:
    return {term for term in _beneath(whole) if isinstance(term.expr, typed.DiceRoll)}


class Sums:
    """For one character's run of an action. What is read from anyone else's sheet stays a name."""

    def __init__(self, scene: Scene, who: CharacterId, works: Sequence[Work]) -> None:
        self.scene = scene
        self.who = who
        self.works = works
        self.test = next((one for one in works if one.term.chancy and one.term.expr.type is t.BOOL), None)
        self._tested = _rolls(self.test.term) if self.test else set()

    def _theirs(self, term: Term) -> list[Term]:
        reads = (one for one in _beneath(term) if isinstance(one.expr, typed.FieldRead))
        return [one for one in reads if one.parts[0].value not in (self.who, SHARED)]

    def _is_open(self, term: Term) -> bool:
        return term.chancy or bool(self._theirs(term))

    def hinges(self, cell: Term) -> Iterator[Phrase]:
        """What steps ask of anyone else's sheet, before they change a value that this is made from."""
        keys = {one.expr.key for one in _beneath(cell) if isinstance(one.expr, typed.Local)}
        for work in (one for one in self.works if isinstance(one.step.step, typed.Branch) and not one.term.chancy):
            targets = (one.target.root for one in typed.walk_steps((work.step.step,)) if isinstance(one, typed.Set))
            if any(isinstance(one, typed.Local) and one.key in keys for one in targets):
                yield from map(self._name, self._theirs(work.term))

    def words(self, term: Term) -> Phrase:
        """Raises NoSum."""
        if term.operator is Op.TEMPLATE:
            return phrase(*map(self.words, term.parts))
        if is_number(amount(term)):
            return self.of(term).words
        if term.operator in OPPOSITES and all(is_number(amount(one)) for one in term.parts) and term.chancy:
            return as_declared(term.operator, [self.of(one).words for one in term.parts])
        if isinstance(term.bare.expr, typed.DiceRoll):
            return self.of(term.bare).words
        if term.chancy:
            raise NoSum
        return phrase("–") if term.value is None else value_in_words(term.value)

    def house_rules(self, whole: Term) -> Marks:
        marks: Marks = ()
        for term in _beneath(whole):
            marks += from_house_rule(term.source.step.step.place if isinstance(term.source, Work) else None)
            marks += from_house_rule(term.call.formula.scalar.place if term.call else None)
            match term.expr, [one.value for one in term.parts]:
                case typed.ConstantRead(constant=constant), _:
                    marks += constant.notes.marks
                case typed.FieldRead(field=field), [who] if who in self.scene.cast:
                    marks += self.scene.cast[who].marks.get(field.name, ())
                case typed.Member(field=field), [Record() as record]:
                    marks += record.marks.get(field.name, ())
        return tuple(mark for mark in marks if mark.kind == "house rule")

    def of(self, term: Term, *, is_late: bool = False) -> Sum:
        """Beside dice that come later, those of the test go by their name, lest they be rolled again."""
        if not self._is_open(term):
            return Sum((), amount(term))
        expr, source, is_new = term.expr, term.source, not _rolls(term) <= self._tested
        if isinstance(source, Work):
            with suppress(NoSum):
                if is_new or not (is_late and term.chancy):
                    return self.of(source.term, is_late=is_late)
            step = source.step.step
            name = step.field.label if isinstance(step, typed.Set) else step.notes.called(source.name)
            return _alone(source.term, phrase(name))
        if isinstance(expr, typed.Conditional) and not term.parts[0].chancy and self._is_open(term.parts[0]):
            return _alone(term, _choice(term, self.scene.program.rounding))
        if source or isinstance(expr, typed.Conditional):
            return self.of(source or term.parts[-1], is_late=is_late)
        if isinstance(expr, typed.DiceRoll) and not any(map(self._is_open, term.parts)):
            is_plain = not expr.rules and term.parts[1].expr.type is t.INT
            return _alone(term, dice_in_words(term), term.parts[0].value if is_plain else -inf)
        if term.call and term.chancy:
            return self.of(term.call.body, is_late=is_late)
        if isinstance(expr, typed.Operation):
            return self._operation(term, expr.operator, is_late or is_new)
        return _alone(term, self._name(term))

    def _name(self, term: Term) -> Phrase:
        def owned(words: str | Reference, people: list[Term]) -> Phrase:
            roles = [self.scene.roles.get(one.value) for one in people if isinstance(one.value, CharacterId)]
            is_theirs = len(roles) == 1 and roles[0] and all(one.value != self.who for one in people)
            return say("the {}’s {}", str(roles[0]), words) if is_theirs else phrase(words)

        if isinstance(term.expr, typed.FieldRead):
            return owned(term.expr.field.label, term.parts)
        if term.call and isinstance(term.parts[0].expr, typed.Literal):
            formula = term.call.formula
            return owned(Reference(formula.notes.called(formula.name), formula), term.parts)
        if isinstance(term.expr, typed.Member) and term.holder and term.holder.row:
            table = term.holder.parts[0].value
            return say("{} from {}", term.expr.field.label, Reference(table.title, table))
        if isinstance(term.expr, typed.Member):
            return say("{}’s {}", self._name(term.parts[0].bare), term.expr.field.label)
        raise NoSum

    def _operation(self, term: Term, operator: Op, is_late: bool) -> Sum:
        if operator in CONVERSIONS - {Op.TO_INT}:
            return self.of(term.parts[0], is_late=is_late)
        if not all(one.expr.type in (t.INT, t.NUMBER) for one in term.parts) or not term.parts:
            raise NoSum
        sums = [self.of(one, is_late=is_late) for one in term.parts]
        fixed, rest = [one.number for one in sums if not one.unknowns], [one for one in sums if one.unknowns]
        match operator:
            case _ if not rest:
                return Sum((), term.value)
            case Op.ADD | Op.SUBTRACT:
                return sums[0].plus(sums[1].times(1 if operator is Op.ADD else -1))
            case Op.NEGATE:
                return sums[0].times(-1)
            case Op.MULTIPLY if fixed:
                return rest[0].times(fixed[0])
            case Op.DIVIDE if not sums[1].unknowns:
                return sums[0].times(Fraction(1, sums[1].number))
            case Op.TO_INT | Op.FLOOR | Op.CEIL | Op.ROUND if all(
                many.denominator == 1 for many, _ in rest[0].unknowns
            ):
                return rest[0].plus(Sum((), term.value - term.parts[0].value))  # whole dice leave the fraction as it is
            case Op.TO_INT:
                return _alone(term, say("{}, rounded {}", rest[0].words, self.scene.program.rounding, level=Level.OR))
            case Op.MAX if len(rest) == 1 and rest[0].least >= max(fixed):
                return rest[0]
            case Op.MAX if len(rest) == 1:
                floor = max(fixed)
                return _alone(
                    term, say("{}, never below {}", rest[0].words, in_words(floor), level=Level.OR), float(floor)
                )
        return _alone(term, as_declared(operator, [one.words.within(Level.PHRASE) for one in sums]))
