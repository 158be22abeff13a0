"""A `set` as a sentence: what is gained, lost or becomes so. Nothing is set to itself plus one."""

from rulecast.base.english import singular
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Field, FormulaRule
from rulecast.language.model.values import MISSING
from rulecast.phrasing.formulas import Prose, Rule, flattened
from rulecast.phrasing.inlining import Part
from rulecast.phrasing.phrase import Level, Phrase, joined, listing, say
from rulecast.phrasing.vocabulary import ROUNDED, flag_clause

_VERBS: dict[Op | None, str] = {
    Op.MULTIPLY: "multiply {} by {}",
    Op.DIVIDE: "divide {} by {}",
    Op.JOIN: "add {1} to {0}",
}
_VERBS |= dict.fromkeys((Op.DIFFERENCE, Op.WITHOUT), "take {1} out of {0}")


class Assignment:
    def __init__(self, prose: Prose, field: Field, target: Part) -> None:
        self.prose = prose
        self.field = field
        self.target = target
        self.name = prose.noun(target)
        self.who = prose.value(target.parts[0]) if isinstance(target.expr, typed.FieldRead) else None

    def _is_target(self, part: Part) -> bool:
        is_a_place = isinstance(part.expr, type(self.target.expr)) and not part.rolls
        return is_a_place and str(self.prose.noun(part)) == str(self.name)

    def rule(self, value: Part) -> Rule:
        if self.target.expr.type is t.BOOL and not self.target.operator:
            return (self._flag(value),)
        if value.operator is Op.DISCARD:
            return (say("what was drawn stays out of {}", self.name),)
        if change := self._change(value):
            return (change + self._bounds(value),)
        arms = value.arms()
        if arms[1:] and any(self._is_target(one) or self._change(one) for _, one in arms):
            told = arms[:-1] if self._is_target(arms[-1][1]) else arms
            return tuple(self._arm("otherwise, if" if at else "if", *arm) for at, arm in enumerate(told))
        return self.prose.stating(self.name, "becomes" if self.who else "is", value, self.field.label)

    def _arm(self, word: str, test: Part | None, value: Part) -> Phrase:
        opening = say("{} {}", word, self.prose.test(test)) if test else "otherwise"
        return say("{}, {}", opening, "it stays as it is" if self._is_target(value) else flattened(self.rule(value)))

    def _flag(self, value: Part) -> Phrase:
        subject, label = self.who or "it", self.field.label
        if value.literal is not MISSING:
            return flag_clause(subject, label, holds=value.literal, now=True)
        holds = flag_clause(subject, label, holds=True, now=bool(self.who))
        match value.expr:
            case typed.Conditional(kind=typed.ChoiceKind.OR) if self._is_target(value.parts[0]):
                return say("{} if {}", holds, self.prose.test(value.parts[2]))
        return say("{} if {}, and otherwise not", holds, self.prose.test(value))

    def _change(self, part: Part) -> Phrase | None:
        """Of a value that starts from the old one."""
        prose, operator, addends = self.prose, part.operator, part.addends()
        own = next((one for sign, one in addends if sign == "+" and self._is_target(one)), None)
        if own and addends[1:]:
            addends.remove(("+", own))
            amounts = {way: [one for sign, one in addends if sign == way] for way in "+−"}
            return listing([self._by(sign, some) for sign, some in amounts.items() if some])
        if operator is Op.TO_INT and (change := self._change(part.parts[0])):
            return change + f", with the result {ROUNDED[prose.rounding]}"
        if operator in _VERBS and self._is_target(part.parts[0]):
            return say(_VERBS[operator], self.name, prose.value(part.parts[1]).within(Level.TEST))
        if operator in (Op.MIN, Op.MAX) and len(part.parts) == 2:
            way, than = ("below", "less") if operator is Op.MAX else ("above", "more")
            for old, other in (part.parts, part.parts[::-1]):
                if self._is_target(old):
                    bound = prose.value(other).within(Level.SUM)
                    return say("if {} is {} than {}, it becomes that", self.name, than, bound)
                if other.literal is not MISSING and (change := self._change(old)):
                    return change + say(", but never go{} {} {}", "es" if self.who else "", way, prose.value(other))
        return None

    def _by(self, sign: str, amounts: list[Part]) -> Phrase:
        when = Phrase()
        if len(amounts) == 1 and (bonus := self.prose.bonus(amounts[0])):
            amounts, when = [bonus[0]], bonus[1]
        level = Level.SUM if amounts[1:] else Level.TEST
        words = joined((self.prose.value(one).within(level) for one in amounts), " + ")
        if not self.who:
            return say("add {} to {}" if sign == "+" else "take {} off {}", words, self.name) + when
        label = singular(self.field.label) if str(words) == "1" else self.field.label
        how_much = say("{1} equal to {0}" if " " in str(words) else "{0} {1}", words, label)
        return say("{} {} {}{}", self.who, "gains" if sign == "+" else "loses", how_much, when)

    def _bounds(self, value: Part) -> str:
        """The one that a gain or a loss can reach, unless it takes a long story: the sheet has them all."""
        operator = (value.parts[0] if value.operator is Op.TO_INT else value).operator
        way, bound = ("below", self.field.low) if operator is Op.SUBTRACT else ("above", self.field.high)
        if isinstance(bound, FormulaRule):
            bound = bound.body.root.field.label if isinstance(bound.body.root, typed.FieldRead) else None
        is_reached = operator in (Op.ADD, Op.SUBTRACT) and bound is not None
        return f" (never {way} {in_words(bound)})" if is_reached else ""
