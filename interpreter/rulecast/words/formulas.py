"""Formulas as a rulebook says them. One that takes values is written out in place, and a test is a clause."""

from __future__ import annotations

from typing import NamedTuple, assert_never

from rulecast.base.english import is_plural, ordinal
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import SHARED, Field, FormulaRule
from rulecast.language.model.typed import ChoiceKind
from rulecast.words.clauses import Clauses, flag_clause, is_a_test
from rulecast.words.inlining import Inliner, Part
from rulecast.words.phrase import Level, Phrase, Reference, Words, joined, listing, phrase, say, sentence
from rulecast.words.vocabulary import (
    ROUNDED,
    as_declared,
    level_of,
    those_showing,
    value_in_words,
    whole_catalog,
    with_dice_rules,
)

_FOLDS = {"sum": "the total", "min": "the lowest", "max": "the highest", "list": "the list", "pool": "one pool"}
_TESTED = {
    Op.COUNT: "how many of {} show {}{}",
    Op.KEEP: "those of {} that show {}{}",
    Op.REROLL: "{}, with those that show {} rolled again{}",
}


class Cases(NamedTuple):
    """A choice among values, as a small table. The first row that applies counts."""

    heading: Phrase
    rows: tuple[tuple[Phrase, Phrase], ...]


Rule = tuple[Phrase | Cases, ...]


def flattened(rule: Rule) -> Phrase:
    def cases(table: Cases) -> Phrase:
        *rows, (_, last) = table.rows
        return phrase(*(say("{} if {}; ", value, test) for test, value in rows), say("or else {}.", last))

    return joined((cases(one) if isinstance(one, Cases) else one for one in rule), " ")


def _own_field(fold: typed.Fold, expr: typed.Expr) -> Field | None:
    """The field that this reads from each item, if that is all that it does."""
    match typed.unconverted(expr):
        case typed.FieldRead(of=of, field=field) | typed.Member(of=of, field=field):
            return field if isinstance(of, typed.Local) and of.key == fold.key else None
    return None


def _wants_a_table(arms: list[tuple[Part | None, Part]]) -> bool:
    """More than two cases do, and so does a test of many clauses."""
    tests = (one for test, _ in arms if test for one in typed.walk(test.expr))
    return len(arms) + sum(isinstance(one, typed.Conditional) for one in tests) // 2 > 2


def rounds(formula: FormulaRule) -> bool:
    return typed.operator_of(formula.body.root) is Op.TO_INT


class Prose:
    """Words one sentence. What has to be said before it, or set out after it, is gathered on the way."""

    def __init__(self, rounding: str = "down") -> None:
        self.rounding = rounding
        self.inliner = Inliner()
        self.opened = self.inliner.opened
        self.test = Clauses(self.opened, self.value).test
        self._tables: list[Cases] = []

    def rule(self, *said: Phrase | Cases) -> Rule:
        """These sentences, after those that name the values which they use more than once, and before their tables."""
        before: list[Phrase | Cases] = []
        while self.inliner.named:
            name, value = self.inliner.named.pop()
            before[:0] = self.naming(name, value)
        whole, self._tables = (*before, *said, *self._tables), []
        return tuple(one if isinstance(one, Cases) else sentence(one) for one in whole)

    def on_one_line(self, part: Part) -> Phrase:
        """A value or a test with all that goes with it, for a cell or the middle of a sentence."""
        words = self.test(part) if part.expr.type is t.BOOL else self.value(part)
        return words + say(" ({})", flattened(rest)) if (rest := self.rule()) else words

    def naming(self, name: str, part: Part) -> Rule:
        """Says what a name stands for."""
        if part.expr.type is t.BOOL:
            return (say("{} if {}", flag_clause("it", name, holds=True), self.test(part)),)
        expr = self.opened(part).expr
        if isinstance(expr, typed.DiceRoll) or typed.operator_of(expr) is Op.DRAW:
            verb = "Roll" if isinstance(expr, typed.DiceRoll) else "Draw"
            return (say("{} {}, and call that the {}", verb, self.value(part), name),)
        return self.stating(say("the {}", name), "is", part, name)

    def stating(self, subject: Words, verb: str, part: Part, name: str) -> Rule:
        """`The damage is 2d6`; or, if there are many cases, a table of them."""
        if verb in ("is", "becomes") and is_plural(str(subject)):
            verb = "are" if verb == "is" else "become"
        if _wants_a_table(arms := self.arms(part)):
            return say("{} {} the first of these that applies:", subject, verb), self._cases(name, arms)
        return (say("{} {} {}", subject, verb, self.value(part)),)

    def arms(self, part: Part) -> list[tuple[Part | None, Part]]:
        """Of `a if x else b if y else c`: each test with its value, and no test with the last."""
        arms: list[tuple[Part | None, Part]] = []
        while isinstance(expr := (part := self.opened(part)).expr, typed.Conditional) and expr.kind is ChoiceKind.IF:
            arms.append((part.at(expr.test), part.at(expr.then)))
            part = part.at(expr.otherwise)
        return [*arms, (None, part)]

    def _cases(self, name: str, arms: list[tuple[Part | None, Part]]) -> Cases:
        rows = ((self.test(test) if test else phrase("otherwise"), self.value(value)) for test, value in arms)
        return Cases(phrase(name).capitalised(), tuple(rows))

    def value(self, part: Part, level: Level = Level.LOOSE) -> Phrase:
        return self._value(self.opened(part)).within(level)

    def _value(self, part: Part) -> Phrase:
        expr = part.expr
        match expr:
            case typed.Literal():
                return whole_catalog(expr) or say("“{}”" if expr.type is t.TEXT else "{}", value_in_words(expr.value))
            case typed.Local():
                return say("that {}" if part.name == "one" else "the {}" if part.name[1:] else "{}", part.name)
            case typed.ConstantRead():
                name = Reference(expr.constant.notes.called(expr.constant.name), expr.constant)
                return say("{} ({})" if t.is_numeric(expr.type) else "the {}", name, in_words(expr.constant.value))
            case _ if is_a_test(expr):
                return say("whether {}", self.test(part), level=Level.LOOSE)
            case typed.FieldRead() | typed.Member():
                return self._field(part, expr)
            case typed.Conditional():
                return self._choice(part)
            case typed.DiceRoll():
                return self._roll(part, expr)
            case typed.Invoke():
                return self._call(part, expr)
            case typed.Lookup():
                return self._lookup(part, expr, "row")
            case typed.Fold():
                return self._fold(part, expr)
            case typed.Operation():
                return self._operation(part, expr)
        assert_never(expr)

    def _each(self, part: Part, *exprs: typed.Expr) -> list[Phrase]:
        return [self.value(part.at(one), Level.PHRASE) for one in exprs]

    def _owned(self, owner: Part, name: Words, *, is_a_number: bool = True) -> Phrase:
        if isinstance(owner.expr, typed.Local) and owner.expr.implied:
            return say("{}" if is_a_number else "the {}", name)
        if isinstance(owner.expr, typed.Literal) and owner.expr.value == SHARED:
            return say("the shared {}", name)
        words = self._value(owner)
        if words.level is Level.WORD:
            return say("{}’s {}", words, name)
        return say("the {} of {}", name, words.within(Level.PHRASE), level=Level.PHRASE)

    def _field(self, part: Part, expr: typed.FieldRead | typed.Member) -> Phrase:
        name, of = expr.field.label, self.opened(part.at(expr.of))
        if isinstance(of.expr, typed.Lookup):
            return self._lookup(of, of.expr, name)
        key = None
        if isinstance(item := of.expr, typed.Operation) and item.operator is Op.ITEM:
            holder = self.opened(of.at(item.operands[0]))
            if isinstance(holder.expr, typed.Member):  # `weapon.attacks[mode].ap` is the weapon's ap for the mode
                key, of = self.value(of.at(item.operands[1]), Level.PHRASE), self.opened(holder.at(holder.expr.of))
        told_in = expr.field if expr.field.derived and not expr.field.lists_effects else t.required(of.expr.type)
        mention = Reference(name, told_in) if isinstance(told_in, Field | t.Catalog) else name
        words = self._owned(of, mention, is_a_number=t.is_numeric(expr.type))
        return say("{} for {}", words, key, level=Level.PHRASE) if key else words

    def _lookup(self, part: Part, expr: typed.Lookup, what: str) -> Phrase:
        table, roll, *heading = self._each(part, expr.table, expr.roll, *filter(None, [expr.heading]))
        words = say("the {} in {} for {}", what, table, roll, level=Level.PHRASE)
        return words + say(" (under {})", *heading) if heading else words

    def _call(self, part: Part, expr: typed.Invoke) -> Phrase:
        """A term of one character, a formula that an entry holds, or one that is too long to write out."""
        callee, given = self.opened(part.at(expr.formula)), [self.opened(part.at(one)) for one in expr.arguments]
        name = self._value(callee)
        if isinstance(callee.expr, typed.Literal):
            is_of_one = [one.expr.type for one in given] == [t.CHARACTER]
            name, given = (self._owned(given[0], name), []) if is_of_one else (say("the {}", name), given)
        others = [self._value(one).within(Level.PHRASE) for one in given if not typed.is_implied(one.expr)]
        if others and not (len(others) == 1 and str(name).startswith(f"{others[0]}’s ")):
            name = say("{} for {}", name, listing(others), level=Level.PHRASE)
        assert isinstance(expr.formula.type, t.RuleType)
        if not isinstance(callee.expr, typed.Literal) and any(map(rounds, expr.formula.type.candidates())):
            return say("{}, {}", name, ROUNDED[self.rounding], level=Level.OR)
        return name

    def _choice(self, part: Part) -> Phrase:
        if _wants_a_table(arms := self.arms(part)):
            kind = part.expr.type
            name = part.called or ("amount" if t.is_numeric(kind) else "ones" if type(kind) is t.ListType else "one")
            alike = sum(str(one.heading).lower().rstrip("0123456789 ") == name.lower() for one in self._tables)
            name += f" {alike + 1}" if alike else ""
            self._tables.append(self._cases(name, arms))
            return say("the {} from the table", name)
        (test, then), (_, otherwise) = arms
        assert test
        values = self.value(then, Level.OR), self.test(test), self.value(otherwise, Level.OR)
        return say("{} if {}, or else {}", *values, level=Level.LOOSE)

    def bonus(self, part: Part) -> tuple[Part, Phrase] | None:
        """Of `x if test else 0`, or the other way round: the amount, and when it counts."""
        if len(arms := self.arms(part)) == 2 and (test := arms[0][0]):
            for amount, other, joint in ((arms[0][1], arms[1][1], "if"), (arms[1][1], arms[0][1], "unless")):
                if self.opened(other).is_zero:
                    return amount, say(" {} {}", joint, self.test(test))
        return None

    def addends(self, part: Part) -> list[tuple[str, Part]]:
        """The parts of a sum, each with its sign."""
        found = []
        while isinstance(expr := (part := self.opened(part)).expr, typed.Operation):
            if expr.operator not in (Op.ADD, Op.SUBTRACT):
                break
            found.append(("+" if expr.operator is Op.ADD else "−", self.opened(part.at(expr.operands[1]))))
            part = part.at(expr.operands[0])
        return [("+", part), *(one for one in reversed(found) if not one[1].is_zero)]

    def _sum(self, part: Part) -> Phrase:
        if len(addends := self.addends(part)) == 1:
            return self.value(addends[0][1])
        said = []
        for at, (sign, one) in enumerate(addends):
            bonus = self.bonus(one)
            level = Level.SUM if sign == "+" else Level.PRODUCT
            words = say("({}{})", self.value(bonus[0], Level.SUM), bonus[1]) if bonus else self.value(one, level)
            said.append(say("{} {}", sign, words) if at else words)
        return joined(said, " ", Level.SUM)

    def _roll(self, part: Part, expr: typed.DiceRoll) -> Phrase:
        count, sides = self.opened(part.at(expr.count)), self.opened(part.at(expr.die))
        number = count.expr.value if isinstance(count.expr, typed.Literal) else None
        is_plain = isinstance(sides.expr, typed.Literal) and not isinstance(expr.die.type, t.Choice)
        if isinstance(sides.expr, typed.Literal) and is_plain:
            faces = sides.expr.value
            die = phrase(f"d{faces}" if isinstance(faces, int) else "d66" if len(faces) > 3 else "dF")
        elif isinstance(expr.die.type, t.Choice):
            dice, kind = Reference("die" if number == 1 else "dice", expr.die.type), self.value(sides)
            die = say("{1} {0}" if isinstance(sides.expr, typed.Literal) else "{0} of {1}", dice, kind)
        else:
            having = "with as many sides as" if expr.die.type is t.INT else "with the faces"
            die = say("{} {} {}", "die" if number == 1 else "dice", having, self.value(sides, Level.PHRASE))
        if number is None:
            words = say("as many {} as {}", die, self.value(self._past_a_floor(count), Level.PHRASE), level=Level.TEST)
        elif is_plain:
            words = die if typed.is_implied(count.expr) else say("{}{}", number, die)
        else:
            words = say("{} {}", "a" if number == 1 else number, die, level=Level.TEST)
        return with_dice_rules(words, expr, self._each(part, *(rule.amount for rule in expr.rules)))

    def _past_a_floor(self, count: Part) -> Part:
        """Nobody needs telling not to roll fewer dice than none."""
        match count.expr:
            case typed.Operation(operator=Op.MAX, operands=(typed.Literal(value=0), number)):
                return count.at(number)
        return count

    def _fold(self, part: Part, expr: typed.Fold) -> Phrase:
        name, over = spoken(expr.key.partition("#")[0]) or "item", self.value(part.at(expr.over), Level.PHRASE)
        among = say("{} among {}", name, over) + (say(" where {}", self.test(part.at(expr.only))) if expr.only else "")
        if expr.kind is FoldKind.COUNT:
            return say("1 for each {}, if {}", among, self.test(part.at(expr.item)), level=Level.LOOSE)
        if (field := _own_field(expr, expr.item)) and expr.kind in ("sum", "min", "max") and not (expr.only or expr.by):
            return say("{} {} of {}", _FOLDS[expr.kind], field.label, over, level=Level.PHRASE)
        is_itself = isinstance(item := typed.unconverted(expr.item), typed.Local) and item.key == expr.key
        what = phrase() if is_itself else self.value(part.at(expr.item), Level.PHRASE) + " for "
        if expr.by:
            order = {"list": "each {}, in rising order of {}", "min": "the {} with the lowest {}"}
            words = say(order.get(expr.kind, "the {} with the highest {}"), among, self.sorting_key(part))
            return say("{}{}", what, words, level=Level.TEST)
        if expr.key == "#item":
            return say("{} of {}", _FOLDS[expr.kind], over, level=Level.TEST)
        opening = "" if expr.kind is FoldKind.LIST else f"{_FOLDS[expr.kind]} of "
        return say("{}{}each {}", opening, what, among, level=Level.TEST)

    def sorting_key(self, fold: Part) -> Phrase:
        expr = fold.expr
        assert isinstance(expr, typed.Fold) and expr.by
        field = _own_field(expr, expr.by)
        return phrase(field.label) if field else self.value(fold.at(expr.by), Level.PHRASE)

    def each_test(self, fold: Part) -> Phrase:
        """What a count, an `any` or an `all` asks of each item."""
        expr = fold.expr
        assert isinstance(expr, typed.Fold)
        tests = joined((self.test(fold.at(one), Level.AND) for one in (expr.only, expr.item) if one), " and ")
        return say("{} where {}", name, tests) if (name := spoken(expr.key.partition("#")[0])) else phrase("of them")

    def _operation(self, part: Part, expr: typed.Operation) -> Phrase:
        operator, operands = expr.operator, [self.opened(part.at(one)) for one in expr.operands]
        fixed = [one for one in operands if isinstance(one.expr, typed.Literal)]
        match operator:
            case Op.ADD | Op.SUBTRACT:
                return self._sum(part)
            case Op.TEMPLATE:
                return self.filled_in(part)
            case Op.TO_INT:
                return say("{}, {}", self.value(operands[0], Level.SUM), ROUNDED[self.rounding], level=Level.OR)
            case Op.LIST:
                return listing([self.value(one, Level.PHRASE) for one in operands] or ["nothing"], level=Level.PHRASE)
            case Op.MAP:
                words = self._each(part, *expr.operands)
                pairs = (say("for {}, {}", *pair) for pair in zip(words[::2], words[1::2], strict=True))
                return joined(pairs, "; ", Level.LOOSE)
            case Op.POSITION if fixed[-1:] == operands[1:] and isinstance(place := operands[1].expr, typed.Literal):
                return say(
                    "the {} of {}", ordinal(place.value), self.value(operands[0], Level.PHRASE), level=Level.PHRASE
                )
            case Op.MIN | Op.MAX if len(operands) == 2 and len(fixed) == 1:
                number = self.value(operands[operands[0] is fixed[0]], Level.OR)
                way = "above" if operator is Op.MIN else "below"
                return say("{}, and never {} {}", number, way, self.value(fixed[0]), level=Level.LOOSE)
            case Op.MIN | Op.MAX if len(operands) == 2:
                which = "lower" if operator is Op.MIN else "higher"
                return say("the {} of {} and {}", which, *self._each(part, *expr.operands), level=Level.TEST)
            case Op.HIGHEST | Op.LOWEST if str(self.value(operands[1])) == "1":
                return say("the {} die of {}", str(operator), self.value(operands[0], Level.PHRASE), level=Level.TEST)
            case Op.SYMBOL:
                symbol = spoken(str(self.value(operands[1])).strip("“”"))
                return say("the {} symbols in {}", symbol, self.value(operands[0], Level.PHRASE), level=Level.PHRASE)
            case Op.DRAW:
                deck, *count = self._each(part, *expr.operands)
                return say(
                    "cards from {}, as many as {}" if count else "a card from {}", deck, *count, level=Level.TEST
                )
            case Op.COUNT | Op.KEEP | Op.REROLL:
                tests = [(sign, self.value(part.at(one), Level.SUM)) for sign, one in typed.die_tests(expr)]
                dice = self.value(operands[0], Level.PHRASE)
                return say(_TESTED[operator], dice, *those_showing(tests), level=Level.TEST)
        own = level_of(operator)
        first, rest = (own, Level(own + 1)) if own in (Level.SUM, Level.PRODUCT) else (Level.PHRASE, Level.PHRASE)
        first = Level.SUM if own is Level.OR else first
        return as_declared(operator, [self.value(one, rest if at else first) for at, one in enumerate(operands)])

    def filled_in(self, template: Part) -> Phrase:
        """An author's text, with names in place of values."""
        assert isinstance(template.expr, typed.Operation)
        said = phrase()
        for one in template.expr.operands:
            words = (
                phrase(one.value)
                if isinstance(one, typed.Literal) and one.type is t.TEXT
                else self.value(template.at(one))
            )
            before, (first, *rest) = str(said).lower(), [*words] or [""]
            if first == "the " and before.endswith(("the ", "'s ", "’s ", " a ", " an ", " no ")):
                words = phrase(*rest)
            said += words.capitalised() if before.endswith((". ", "! ", "? ")) else words
        return said
