"""A `set` as a sentence: what is gained, lost or becomes so. Nothing is set to itself plus one."""

from rulecast.base.english import singular
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Formula
from rulecast.words.clauses import flag_clause
from rulecast.words.formulas import Prose, Rule
from rulecast.words.inlining import Part
from rulecast.words.phrase import Level, Phrase, listing, phrase, say
from rulecast.words.vocabulary import ROUNDED


class Assignment:
    def __init__(self, prose: Prose, step: typed.Set, target: Part, value: Part) -> None:
        self.prose = prose
        self.field = step.field
        self.target = target
        self.value = prose.opened(value)
        self.name = prose.value(target, Level.PHRASE)
        self.who = prose.value(target.at(target.expr.of)) if isinstance(target.expr, typed.FieldRead) else None

    def _is_target(self, part: Part) -> bool:
        is_a_place = isinstance(part.expr, type(self.target.expr)) and not part.rolls
        return is_a_place and str(self.prose.value(part, Level.PHRASE)) == str(self.name)

    def rule(self) -> Rule:
        if self.target.expr.type is t.BOOL and not isinstance(self.target.expr, typed.Operation):
            return (self._flag(),)
        if typed.operator_of(self.value.expr) is Op.DISCARD:
            return (say("what was drawn stays out of {}", self.name),)
        if change := self._change(self.value):
            return (change + self._bounds(),)
        first, *rest = self.prose.stating(self.name, "becomes" if self.who else "is", self.value, self.field.label)
        return (first if rest or not isinstance(first, Phrase) else first + self._bounds(), *rest)

    def _flag(self) -> Phrase:
        expr, subject, label = self.value.expr, self.who or "it", self.field.label
        if isinstance(expr, typed.Literal):
            return flag_clause(subject, label, holds=expr.value, now=True)
        holds = flag_clause(subject, label, holds=True, now=bool(self.who))
        match expr:
            case typed.Conditional(kind=typed.ChoiceKind.OR) if self._is_target(self.value.at(expr.test)):
                return say("{} if {}", holds, self.prose.test(self.value.at(expr.otherwise)))
        return say("{} if {}, and otherwise not", holds, self.prose.test(self.value))

    def _change(self, part: Part) -> Phrase | None:
        """Of a value that starts from the old one."""
        prose, expr = self.prose, part.expr
        if not isinstance(expr, typed.Operation):
            return None
        (_, first), *rest = prose.addends(part)
        if rest and self._is_target(first):
            return listing([self._by(sign, one) for sign, one in rest])
        operands = [prose.opened(part.at(one)) for one in expr.operands]
        if expr.operator is Op.TO_INT and (change := self._change(operands[0])):
            return change + f", {ROUNDED[prose.rounding]}"
        if len(operands) != 2:
            return None
        is_extreme, way = expr.operator in (Op.MIN, Op.MAX), "below" if expr.operator is Op.MAX else "above"
        for own, other in (operands, operands[::-1]) if is_extreme else ():
            if self._is_target(own):
                return say(
                    "if {} is {} than {}, it becomes that",
                    self.name,
                    "less" if way == "below" else "more",
                    prose.value(other, Level.SUM),
                )
            if isinstance(other.expr, typed.Literal) and (change := self._change(own)):
                return change + say(", but never go{} {} {}", "es" if self.who else "", way, prose.value(other))
        verbs = {Op.MULTIPLY: "multiply {} by {}", Op.DIVIDE: "divide {} by {}", Op.JOIN: "add {1} to {0}"}
        verbs |= dict.fromkeys((Op.DIFFERENCE, Op.WITHOUT), "take {1} out of {0}")
        if expr.operator in verbs and self._is_target(operands[0]):
            return say(verbs[expr.operator], self.name, prose.value(operands[1], Level.TEST))
        return None

    def _by(self, sign: str, amount: Part) -> Phrase:
        amount, when = self.prose.bonus(amount) or (amount, phrase())
        words = self.prose.value(amount, Level.TEST)
        if not self.who:
            return say("add {} to {}" if sign == "+" else "take {} off {}", words, self.name) + when
        is_short = isinstance(self.prose.opened(amount).expr, typed.Literal | typed.Roll)
        label = self.field.label
        how_much = say(
            "{0} {1}" if is_short else "{1} equal to {0}", words, singular(label) if str(words) == "1" else label
        )
        return say("{} {} {}{}", self.who, "gains" if sign == "+" else "loses", how_much, when)

    def _bounds(self) -> Phrase:
        """Those that the change can reach, unless they take a long story: the sheet has them all."""
        operator, field, ends = typed.operator_of(self.value.expr), self.field, []
        for way, bound, can_reach in (
            ("below", field.low, operator in (Op.SUBTRACT, Op.NEGATE)),
            ("above", field.high, operator not in (None, Op.SUBTRACT, Op.NEGATE, Op.MIN)),
        ):
            if can_reach and isinstance(bound, Formula) and isinstance(bound.body.root, typed.FieldRead):
                ends.append(f"{way} {bound.body.root.field.label}")
            elif can_reach and bound is not None and not isinstance(bound, Formula):
                ends.append(f"{way} {in_words(bound)}")
        return say(" (never {})", listing(ends, "or")) if ends else phrase()
