"""A `set` as a sentence: what is gained, lost or becomes so. Nothing is set to itself plus one."""

from rulecast.base.english import singular
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import FormulaRule
from rulecast.words.clauses import flag_clause
from rulecast.words.formulas import Prose, Rule, flattened
from rulecast.words.inlining import Part
from rulecast.words.phrase import Level, Phrase, joined, listing, phrase, say
from rulecast.words.vocabulary import ROUNDED

_VERBS = {Op.MULTIPLY: "multiply {} by {}", Op.DIVIDE: "divide {} by {}", Op.JOIN: "add {1} to {0}"}
_VERBS |= dict.fromkeys((Op.DIFFERENCE, Op.WITHOUT), "take {1} out of {0}")


class Assignment:
    def __init__(self, prose: Prose, step: typed.Set, target: Part) -> None:
        self.prose = prose
        self.field = step.field
        self.target = target
        self.name = prose.value(target, Level.PHRASE)
        self.who = prose.value(target.at(target.expr.of)) if isinstance(target.expr, typed.FieldRead) else None

    def _is_target(self, part: Part) -> bool:
        is_a_place = isinstance(part.expr, type(self.target.expr)) and not part.rolls
        return is_a_place and str(self.prose.value(part, Level.PHRASE)) == str(self.name)

    def rule(self, value: Part) -> Rule:
        prose, value = self.prose, self.prose.opened(value)
        if self.target.expr.type is t.BOOL and not isinstance(self.target.expr, typed.Operation):
            return (self._flag(value),)
        if typed.operator_of(value.expr) is Op.DISCARD:
            return (say("what was drawn stays out of {}", self.name),)
        if change := self._change(value):
            return (change + self._bounds(value),)
        arms = [(test, prose.opened(one)) for test, one in prose.arms(value)]
        if arms[1:] and any(self._is_target(one) or self._change(one) for _, one in arms):
            return tuple(
                self._arm(at, test, one) for at, (test, one) in enumerate(arms) if test or not self._is_target(one)
            )
        return prose.stating(self.name, "becomes" if self.who else "is", value, self.field.label)

    def _arm(self, at: int, test: Part | None, value: Part) -> Phrase:
        opening = say("{} {}", "otherwise, if" if at else "if", self.prose.test(test)) if test else "otherwise"
        return say("{}, {}", opening, "it stays as it is" if self._is_target(value) else flattened(self.rule(value)))

    def _flag(self, value: Part) -> Phrase:
        expr, subject, label = value.expr, self.who or "it", self.field.label
        if isinstance(expr, typed.Literal):
            return flag_clause(subject, label, holds=expr.value, now=True)
        holds = flag_clause(subject, label, holds=True, now=bool(self.who))
        match expr:
            case typed.Conditional(kind=typed.ChoiceKind.OR) if self._is_target(value.at(expr.test)):
                return say("{} if {}", holds, self.prose.test(value.at(expr.otherwise)))
        return say("{} if {}, and otherwise not", holds, self.prose.test(value))

    def _change(self, part: Part) -> Phrase | None:
        """Of a value that starts from the old one."""
        prose, expr = self.prose, part.expr
        if not isinstance(expr, typed.Operation):
            return None
        addends = prose.addends(part)
        own = next((one for one in addends if one[0] == "+" and self._is_target(one[1])), None)
        if own and addends[1:]:
            amounts = ((sign, [one[1] for one in addends if one[0] == sign and one is not own]) for sign in "+−")
            return listing([self._by(sign, some) for sign, some in amounts if some])
        operands = [prose.opened(part.at(one)) for one in expr.operands]
        if expr.operator is Op.TO_INT and (change := self._change(operands[0])):
            return change + f", with the result {ROUNDED[prose.rounding]}"
        if len(operands) != 2:
            return None
        way, than = ("below", "less") if expr.operator is Op.MAX else ("above", "more")
        for old, other in (operands, operands[::-1]) if expr.operator in (Op.MIN, Op.MAX) else ():
            if self._is_target(old):
                return say("if {} is {} than {}, it becomes that", self.name, than, prose.value(other, Level.SUM))
            if isinstance(other.expr, typed.Literal) and (change := self._change(old)):
                return change + say(", but never go{} {} {}", "es" if self.who else "", way, prose.value(other))
        if expr.operator in _VERBS and self._is_target(operands[0]):
            return say(_VERBS[expr.operator], self.name, prose.value(operands[1], Level.TEST))
        return None

    def _by(self, sign: str, amounts: list[Part]) -> Phrase:
        when = phrase()
        if len(amounts) == 1 and (bonus := self.prose.bonus(amounts[0])):
            amounts, when = [bonus[0]], bonus[1]
        words = joined((self.prose.value(one, Level.SUM if amounts[1:] else Level.TEST) for one in amounts), " + ")
        if not self.who:
            return say("add {} to {}" if sign == "+" else "take {} off {}", words, self.name) + when
        label = singular(self.field.label) if str(words) == "1" else self.field.label
        how_much = say("{1} equal to {0}" if " " in str(words) else "{0} {1}", words, label)
        return say("{} {} {}{}", self.who, "gains" if sign == "+" else "loses", how_much, when)

    def _bounds(self, value: Part) -> Phrase:
        """The one that a gain or a loss can reach, unless it takes a long story: the sheet has them all."""
        operator = typed.operator_of(typed.unconverted(value.expr))
        way, bound = ("below", self.field.low) if operator is Op.SUBTRACT else ("above", self.field.high)
        if isinstance(bound, FormulaRule):
            bound = bound.body.root.field.label if isinstance(bound.body.root, typed.FieldRead) else None
        is_reached = operator in (Op.ADD, Op.SUBTRACT) and bound is not None
        return phrase(f" (never {way} {in_words(bound)})" if is_reached else "")
