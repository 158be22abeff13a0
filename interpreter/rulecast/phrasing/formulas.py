"""Formulas as a rulebook says them: a value is a phrase, a test is a clause, and a chain of tests is a table."""

from collections.abc import Mapping
from typing import NamedTuple, assert_never

from rulecast.base.english import article, is_plural
from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import SHARED, Field, FormulaRule
from rulecast.language.model.typed import ChoiceKind, Code
from rulecast.language.model.values import MISSING
from rulecast.phrasing.inlining import Inliner, Part, Scope, spoken_key
from rulecast.phrasing.phrase import Level, Phrase, Reference, Words, joined, listing, phrase, say, sentence
from rulecast.phrasing.vocabulary import (
    OPPOSITES,
    die_named,
    effect_clause,
    flag_clause,
    operation_in_words,
    summed,
    those_showing,
    value_in_words,
    whole_catalog,
    with_dice_rules,
)

_FOLDS = {"sum": "the total", "min": "the lowest", "max": "the highest", "list": "the list", "pool": "one pool"}
_SORTED = {"list": "each {}, in rising order of {}", "min": "the {} with the lowest {}"}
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


def on_one_line(code: Code, rounding: str = "down", names: Mapping[str, str] | None = None) -> Phrase:
    """A value or a test with all that goes with it, for a cell or the middle of a sentence."""
    prose = Prose(rounding, {**(names or {})})
    words = prose.test(prose.open(code)) if code.root.type is t.BOOL else prose.value(prose.open(code))
    return words + say(" ({})", flattened(rest)) if (rest := prose.rule()) else words


def rounds(formula: FormulaRule) -> bool:
    return typed.operator_of(formula.body.root) is Op.TO_INT


def _own_field(fold: typed.Fold, expr: typed.Expr) -> Field | None:
    """The field that this reads from each item, if that is all that it does."""
    match typed.unconverted(expr):
        case typed.FieldRead(of=of, field=field) | typed.Member(of=of, field=field):
            return field if isinstance(of, typed.Local) and of.key == fold.key else None
    return None


def _wants_a_table(part: Part) -> bool:
    """More than two cases do, and so does a test of many clauses."""
    tests = (one for test, _ in part.arms() if test for one in typed.walk(test.expr))
    return len(part.arms()) + sum(isinstance(one, typed.Conditional) for one in tests) // 2 > 2


def _clauses(part: Part, kind: ChoiceKind) -> list[Part]:
    """Of `a and b and c`, or the like with `or`."""
    if not (isinstance(part.expr, typed.Conditional) and part.expr.kind is kind):
        return [part]
    test, then, otherwise = part.parts
    return _clauses(test, kind) + _clauses(then if kind is ChoiceKind.AND else otherwise, kind)


class Prose:
    """Words one sentence. What has to be said before it, or set out after it, is gathered on the way."""

    def __init__(self, rounding: str = "down", scope: Scope | None = None) -> None:
        self.rounding = rounding
        self.scope = {} if scope is None else scope
        self.inliner = Inliner()
        self._tables: list[Cases] = []

    def open(self, code: Code) -> Part:
        return self.inliner.open(code.root, code, self.scope)

    def rule(self, *said: Phrase | Cases) -> Rule:
        """These sentences, after those that name the values which they use more than once, and before their tables."""
        before = [one for name, value in self.inliner.named for one in self.naming(name, value)]
        whole = (*before, *said, *self._tables)
        self.inliner.named, self._tables = [], []
        return tuple(one if isinstance(one, Cases) else sentence(one) for one in whole)

    def naming(self, name: str, part: Part) -> Rule:
        """Says what a name stands for."""
        if part.expr.type is t.BOOL:
            return (say("{} if {}", flag_clause("it", name, holds=True), self.test(part)),)
        if isinstance(part.expr, typed.DiceRoll) or part.operator is Op.DRAW:
            return (say("{} {}, and call that the {}", "Draw" if part.operator else "Roll", self.value(part), name),)
        return self.stating(say("the {}", name), "is", part, name)

    def stating(self, subject: Words, verb: str, part: Part, name: str) -> Rule:
        """`The damage is 2d6`; or, if there are many cases, a table of them."""
        if is_plural(str(subject)):
            verb = "are" if verb == "is" else "become"
        if _wants_a_table(part):
            return say("{} {} the first of these that applies:", subject, verb), self._cases(name, part)
        return (say("{} {} {}", subject, verb, self.value(part)),)

    def filled_in(self, template: Part) -> Phrase:
        """An author's text, with names in place of values."""
        said = phrase()
        for one in template.parts:
            words = phrase(one.literal) if type(one.literal) is str else self.value(one)
            before, (first, *rest) = str(said).lower(), [*words] or [""]
            if first == "the " and before.endswith(("the ", "'s ", "’s ", " a ", " an ", " no ")):
                words = phrase(*rest)
            said += words.capitalised() if before.endswith((". ", "! ", "? ")) else words
        return said

    # Values.

    def noun(self, part: Part) -> Phrase:
        return self.value(part).within(Level.PHRASE)

    def value(self, part: Part) -> Phrase:
        match expr := part.expr:
            case typed.Literal():
                return whole_catalog(expr) or say("“{}”" if expr.type is t.TEXT else "{}", value_in_words(expr.value))
            case typed.Local():
                return say("that {}" if part.name == "one" else "the {}" if part.name[1:] else "{}", part.name)
            case typed.ConstantRead(constant=constant):
                name = Reference(constant.notes.called(constant.name), constant)
                return say("{} ({})" if t.is_numeric(expr.type) else "the {}", name, in_words(constant.value))
            case typed.Conditional() | typed.Fold() if expr.type is t.BOOL:
                return say("whether {}", self.test(part), level=Level.LOOSE)
            case typed.FieldRead() | typed.Member():
                return self._field(part.parts[0], expr.field)
            case typed.Conditional():
                return self._choice(part)
            case typed.DiceRoll():
                return self._roll(expr, *part.parts)
            case typed.Invoke():
                return self._call(*part.parts)
            case typed.Lookup():
                return self._lookup(part, "row")
            case typed.Fold():
                return self._fold(part, expr)
            case typed.Operation():
                return self._operation(part, expr.operator)
        assert_never(expr)

    def _owned(self, owner: Part, name: Words, *, is_a_number: bool = True) -> Phrase:
        if isinstance(owner.expr, typed.Local) and owner.expr.implied:
            return say("{}" if is_a_number else "the {}", name)
        if owner.literal == SHARED:
            return say("the shared {}", name)
        if (words := self.value(owner)).level is Level.WORD:
            return say("{}’s {}", words, name)
        return say("the {} of {}", name, words.within(Level.PHRASE), level=Level.PHRASE)

    def _field(self, of: Part, field: Field) -> Phrase:
        if isinstance(of.expr, typed.Lookup):
            return self._lookup(of, field.label)
        if of.operator is Op.ITEM and isinstance(of.parts[0].expr, typed.Member):
            holder, key = of.parts  # `weapon.attacks[mode].ap` is the weapon's ap for the mode
            return say("{} for {}", self._field(holder.parts[0], field), self.noun(key), level=Level.PHRASE)
        told_in = field if field.derived and not field.lists_effects else t.required(of.expr.type)
        mention = Reference(field.label, told_in) if isinstance(told_in, Field | t.Catalog) else field.label
        return self._owned(of, mention, is_a_number=t.is_numeric(field.type))

    def _lookup(self, part: Part, what: str) -> Phrase:
        table, roll, *heading = map(self.noun, part.parts)
        words = say("the {} in {} for {}", what, table, roll, level=Level.PHRASE)
        return words + say(" (under {})", *heading) if heading else words

    def _call(self, callee: Part, *given: Part) -> Phrase:
        """A term of one character, a formula that an entry holds, or one that is too long to write out."""
        name, is_named = self.value(callee), callee.literal is not MISSING
        if is_named and [one.expr.type for one in given] == [t.CHARACTER]:
            return self._owned(given[0], name)
        name = say("the {}", name) if is_named else name
        others = [self.noun(one) for one in given if not typed.is_implied(one.expr)]
        if others and not (len(others) == 1 and str(name).startswith(f"{others[0]}’s ")):
            name = say("{} for {}", name, listing(others), level=Level.PHRASE)
        kind = t.required(callee.expr.type)
        assert isinstance(kind, t.RuleType)
        if not is_named and any(map(rounds, kind.candidates())):
            return operation_in_words(Op.TO_INT, [name], self.rounding)
        return name

    def _cases(self, name: str, part: Part) -> Cases:
        rows = ((self.test(test) if test else phrase("otherwise"), self.value(value)) for test, value in part.arms())
        return Cases(phrase(name).capitalised(), tuple(rows))

    def _choice(self, part: Part) -> Phrase:
        if not _wants_a_table(part):
            test, then, otherwise = part.parts
            values = self.value(then).within(Level.OR), self.test(test), self.value(otherwise).within(Level.OR)
            return say("{} if {}, or else {}", *values, level=Level.LOOSE)
        kind = part.expr.type
        name = part.name or ("amount" if t.is_numeric(kind) else "ones" if type(kind) is t.ListType else "one")
        if alike := sum(str(one.heading).lower().rstrip("0123456789 ") == name.lower() for one in self._tables):
            name += f" {alike + 1}"
        self._tables.append(self._cases(name, part))
        return say("the {} from the table", name)

    def bonus(self, part: Part) -> tuple[Part, Phrase] | None:
        """Of `x if test else 0`, or the other way round: the amount, and when it counts."""
        match part.arms():
            case [(Part() as test, amount), (_, Part(literal=0))]:
                return amount, say(" if {}", self.test(test))
            case [(Part() as test, Part(literal=0)), (_, amount)]:
                return amount, say(" unless {}", self.test(test))
        return None

    def addend(self, part: Part) -> Phrase:
        if bonus := self.bonus(part):
            return say("({}{})", self.value(bonus[0]).within(Level.SUM), bonus[1])
        return self.value(part)

    def _roll(self, expr: typed.DiceRoll, count: Part, sides: Part, *amounts: Part) -> Phrase:
        noun, faces = "die" if count.literal == 1 else "dice", sides.literal
        is_plain = faces is not MISSING and not isinstance(expr.die.type, t.Choice)
        if is_plain:
            die = phrase(die_named(faces))
        elif isinstance(expr.die.type, t.Choice):
            form = "{0} of {1}" if faces is MISSING else "{1} {0}"
            die = say(form, Reference(noun, expr.die.type), self.value(sides))
        else:
            having = "with as many sides as" if expr.die.type is t.INT else "with the faces"
            die = say("{} {} {}", noun, having, self.noun(sides))
        if count.literal is MISSING:
            if count.operator is Op.MAX and len(count.parts) == 2 and count.parts[0].literal == 0:
                count = count.parts[1]  # nobody needs telling not to roll fewer dice than none
            words = say("as many {} as {}", die, self.noun(count), level=Level.TEST)
        elif is_plain:
            words = die if typed.is_implied(count.expr) else say("{}{}", count.literal, die)
        else:
            words = say("{} {}", "a" if count.literal == 1 else count.literal, die, level=Level.TEST)
        rules = zip(expr.rules, map(self.noun, amounts), strict=True)
        return with_dice_rules(words, [(rule.kind, rule.comparison, amount) for rule, amount in rules])

    def _among(self, part: Part, expr: typed.Fold) -> Phrase:
        """What a loop goes over."""
        among = say("{} among {}", spoken_key(expr.key) or "item", self.noun(part.parts[0]))
        return among + say(" where {}", self.test(part.parts[2])) if expr.only else among

    def _fold(self, part: Part, expr: typed.Fold) -> Phrase:
        over, item = part.parts[:2]
        if expr.kind is FoldKind.COUNT:
            return say("1 for each {}, if {}", self._among(part, expr), self.test(item), level=Level.LOOSE)
        if (field := _own_field(expr, expr.item)) and expr.kind in ("sum", "min", "max") and not part.parts[2:]:
            return say("{} {} of {}", _FOLDS[expr.kind], field.label, self.noun(over), level=Level.PHRASE)
        if expr.key == "#item" and not expr.by:
            return say("{} of {}", _FOLDS[expr.kind], self.noun(over), level=Level.TEST)
        among = self._among(part, expr)
        is_itself = isinstance(item.expr, typed.Local) and item.expr.key == expr.key
        what = phrase() if is_itself else self.noun(item) + " for "
        if expr.by:
            ordered = say(_SORTED.get(expr.kind, "the {} with the highest {}"), among, self.sorting_key(part))
            return say("{}{}", what, ordered, level=Level.TEST)
        opening = "" if expr.kind is FoldKind.LIST else f"{_FOLDS[expr.kind]} of "
        return say("{}{}each {}", opening, what, among, level=Level.TEST)

    def sorting_key(self, fold: Part) -> Phrase:
        assert isinstance(fold.expr, typed.Fold) and fold.expr.by
        field = _own_field(fold.expr, fold.expr.by)
        return phrase(field.label) if field else self.noun(fold.parts[-1])

    def _operation(self, part: Part, operator: Op) -> Phrase:
        operands = part.parts
        match operator:
            case _ if operator is Op.NOT or operator in OPPOSITES:
                return say("whether {}", self.test(part), level=Level.LOOSE)
            case Op.ADD | Op.SUBTRACT if len(addends := part.addends()) == 1:
                return self.value(addends[0][1])
            case Op.ADD | Op.SUBTRACT:
                return summed([(sign, self.addend(one)) for sign, one in addends])
            case Op.TEMPLATE:
                return self.filled_in(part)
            case Op.SYMBOL:
                symbol = spoken(operands[1].literal)
                return say("the {} symbols in {}", symbol, self.noun(operands[0]), level=Level.PHRASE)
            case Op.COUNT | Op.KEEP | Op.REROLL:
                pairs = zip(operands[1::2], operands[2::2], strict=True)
                tests = [(sign.literal, self.value(one).within(Level.SUM)) for sign, one in pairs]
                return say(_TESTED[operator], self.noun(operands[0]), *those_showing(tests), level=Level.TEST)
        return operation_in_words(operator, list(map(self.value, operands)), self.rounding)

    # Tests.

    def test(self, part: Part, level: Level = Level.LOOSE, *, holds: bool = True) -> Phrase:
        """A condition; or its opposite, unless it `holds`."""
        match expr := part.expr:
            case typed.Literal():
                return phrase("it is always so" if expr.value is holds else "it is never so")
            case typed.Operation(operator=Op.NOT):
                return self.test(part.parts[0], level, holds=not holds)
            case typed.Operation() if expr.operator in OPPOSITES:
                return self._comparison(expr.operator if holds else OPPOSITES[expr.operator], *part.parts)
            case typed.Conditional(kind=ChoiceKind.AND | ChoiceKind.OR):
                return self._compound(part, expr.kind, level, holds)
            case typed.Conditional():
                sides = (self.test(one, Level.TEST, holds=holds) for one in part.parts[1:])
                return say("({1} if {0}, or else {2})", self.test(part.parts[0]), *sides)
            case typed.Fold():
                which = (("not every", "every"), ("no", "some"))[expr.kind is FoldKind.ANY][holds]
                return say("{} for {} {}", self.test(part.parts[1], Level.TEST), which, self._among(part, expr))
            case typed.FieldRead() if expr.field.effect:
                return effect_clause(self.noun(part.parts[0]), Reference(expr.field.label, expr.field), holds=holds)
            case typed.FieldRead() | typed.Member():
                told_elsewhere = Reference("", expr.field) if expr.field.derived else ""
                return flag_clause(self.noun(part.parts[0]), expr.field.label, holds=holds) + told_elsewhere
            case typed.Local():
                return flag_clause("it", part.name, holds=holds)
            case typed.Operation() if expr.operator not in (Op.ITEM, Op.POSITION):
                return say("{}{}", "" if holds else "it is not so that ", self.value(part))
        return say("{} {}", self.noun(part), "holds" if holds else "does not hold")

    def _compound(self, part: Part, kind: ChoiceKind, level: Level, holds: bool) -> Phrase:
        """A player need not know that `and` binds tighter than `or`, so one inside the other is always set off."""
        own, word = (Level.AND, "and") if (kind is ChoiceKind.AND) == holds else (Level.OR, "or")
        clauses = [self.test(one, own, holds=holds) for one in _clauses(part, kind)]
        is_mixed = any(one.level is not Level.WORD for one in clauses)
        if level in (Level.LOOSE, own):
            return joined(clauses, f", {word} " if is_mixed or len(clauses) > 2 else f" {word} ", own)
        form = "({})" if is_mixed or level is Level.TEST else "{}" if own is Level.AND else "either {}"
        return say(form, joined(clauses, f", {word} " if is_mixed else f" {word} "), level=Level.TEST)

    def _comparison(self, sign: str, left: Part, right: Part) -> Phrase:
        if right.expr.type is t.NONE:
            if isinstance(left.expr, typed.FieldRead | typed.Member):
                holder, name = say("{} has", self.noun(left.parts[0])), left.expr.field.label
            else:
                holder, name = phrase("there is"), str(self.noun(left)).removeprefix("the ")
            return say("{} {} {}", holder, "no" if sign == "==" else article(name), name)
        subject, verb = self.value(left).within(Level.SUM), "is" if sign in ("==", "in") else "is not"
        if sign in ("in", "not in"):
            if right.operator is Op.LIST and right.parts:
                return say("{} {} {}", subject, verb, listing(list(map(self.noun, right.parts)), "or"))
            return say("{} {} among {}", subject, verb, self.value(right).within(Level.SUM))
        if right.operator is Op.LIST and not right.parts:
            return say("{} {} empty", subject, verb)
        return phrase(operation_in_words(Op(sign), [subject, self.value(right)]))
