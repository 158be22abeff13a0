"""Formulas in words, for a player who has never seen the YAML."""

import re
from typing import assert_never

from rulecast.base.english import series as series
from rulecast.base.names import fold, spoken, titled
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, NEGATED, OF_SYMBOL, ROUNDING_FUNCTIONS, FoldKind, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import SHARED, Action, Field, Formula, Table
from rulecast.language.model.typed import ChoiceKind, Code, Expr, is_implied, operator_of, unconverted
from rulecast.language.model.values import MISSING
from rulecast.language.semantics.definitions import DEFINITIONS

# How tightly each kind of phrase holds together, so that brackets go only where they are needed.
CHOICE, OR, AND, TEST, SUM, PRODUCT, PHRASE, WORD = range(8)
_ARITHMETIC = {"+": ("+", SUM), "-": ("−", SUM), "*": ("×", PRODUCT), "/": ("÷", PRODUCT), "%": ("mod", PRODUCT)}
_ARITHMETIC |= {"join": ("together with", SUM), "difference": ("without", SUM)}
_TESTS = {"==": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
_TESTS |= {"in": "is among", "not in": "is not among"}
OPPOSITES: dict[Op, str] = {Op.IN: "not in", **NEGATED}
SHOWING = {"==": "{}", "!=": "anything but {}", "<": "under {}", "<=": "{} or less", ">": "over {}", ">=": "{} or more"}
SHOWING |= {"in": "{}", "not in": "anything but {}"}
_FOLDS = {"sum": "the total of", "min": "the lowest of", "max": "the highest of", "list": "the list of"}
_FOLDS |= {"pool": "one pool of"}
_DICE_RULES = {
    "kh": "keeping the highest {}",
    "kl": "keeping the lowest {}",
    "dh": "dropping the highest {}",
    "dl": "dropping the lowest {}",
    "!": "rolling one more die for each top face",
    "!!": "rolling again and adding on each top face",
    "e": "rolling one more die for each {}",
    "r": "rerolling {} every time",
    "ro": "rerolling {} once",
}


def literal(expr: typed.Literal) -> str:
    if isinstance(expr.type, t.ListType) and isinstance(expr.type.item, t.Catalog):
        return f"all {spoken(expr.type.item.name)}"
    if isinstance(expr.value, Action):
        return f"“{titled(expr.value.name)}”"
    if isinstance(expr.value, Formula | Table):
        return expr.value.title if isinstance(expr.value, Table) else expr.value.notes.called(expr.value.name)
    return f"“{expr.value}”" if expr.type is t.TEXT else in_words(expr.value)


def is_shared(owner: Expr) -> bool:
    return isinstance(owner, typed.Literal) and owner.value == SHARED


def those_showing(tests: list[tuple[str, str]]) -> tuple[str, str]:
    """What a die must show to pass a test, and any limit on how many are taken."""
    words = dict(tests)
    showing = series([SHOWING[sign].format(one) for sign, one in tests if sign in SHOWING])
    showing += " " + words[OF_SYMBOL].strip("“”") if OF_SYMBOL in words else ""
    return showing, f" (at most {words[AT_MOST_DICE]}, the lowest first)" if AT_MOST_DICE in words else ""


class Words:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._in_turn: set[str] = set()  # the keys of the names that go through a list

    def at(self, expr: Expr, level: int = CHOICE) -> str:
        text, own = self.phrase(unconverted(expr))
        return text if own >= level else f"({text})"

    def phrase(self, expr: Expr) -> tuple[str, int]:
        written = self.code.text[expr.start : expr.end]
        match expr:
            case typed.Literal():
                return literal(expr), WORD
            case typed.Local():
                name = (
                    spoken(written.replace(".", "’s ") or expr.key.partition("#")[0]) if expr.key != "#item" else "each"
                )
                is_character = t.required(expr.type) is t.CHARACTER and expr.key not in self._in_turn
                return f"the {'character' if name == 'self' else name}" if is_character else name, WORD
            case typed.ConstantRead():
                is_spelled_out = t.is_numeric(expr.type) or isinstance(expr.type, t.ListType)
                value = f" ({in_words(expr.constant.value)})" if is_spelled_out else ""
                return expr.constant.notes.called(expr.constant.name) + value, WORD
            case typed.FieldRead() | typed.Member():
                name = expr.field.label
                if is_implied(expr.of):
                    return name, WORD
                if is_shared(expr.of):
                    return f"the shared {name}", WORD
                owner, level = self.phrase(unconverted(expr.of))
                if level == WORD:
                    return f"{owner}’s {name}", WORD
                return f"the {name} of {self.at(expr.of, PHRASE)}", PHRASE
            case typed.Conditional():
                return self._choice(expr)
            case typed.Roll():
                return self._roll(expr)
            case typed.Invoke():
                return self._call(expr)
            case typed.Lookup():
                heading = f", under {self.at(expr.heading, PHRASE)}" if expr.heading else ""
                return f"the row of {self.at(expr.table, PHRASE)} for {self.at(expr.roll, PHRASE)}{heading}", PHRASE
            case typed.Fold():
                return self._fold(expr)
            case typed.Operation():
                if expr.operator in (Op.COUNT, Op.KEEP, Op.REROLL):
                    return self._tested(expr), TEST
                return self._operation(expr.operator, expr.operands)
        assert_never(expr)

    def _arguments(self, expr: typed.Invoke) -> list[Expr]:
        """Those that need saying: not a value that is handed on under its own name."""
        takes = expr.formula.type.takes if isinstance(expr.formula.type, t.RuleType) else ()
        pairs = zip(expr.arguments, takes, strict=True)
        return [one for one, field in pairs if not is_implied(one) and fold(self.at(one)) != fold(field.name)]

    def _call(self, expr: typed.Invoke) -> tuple[str, int]:
        name, given = self.at(expr.formula, PHRASE), self._arguments(expr)
        if isinstance(expr.formula, typed.Literal):
            name = f"“{name}”"
            if len(given) == 1 and given[0].type is t.CHARACTER and expr.type is not t.BOOL:
                return f"{self.at(given[0], WORD)}’s {name}", WORD
        if isinstance(expr.formula.type, t.RuleType) and any(one.type is not t.CHARACTER for one in given):
            pairs = zip(expr.arguments, expr.formula.type.takes, strict=True)
            told = [f"{spoken(field.name)} = {self.at(one, OR)}" for one, field in pairs if one in given]
            return f"{name} [{'; '.join(told)}]", WORD
        return name + (f" (for {series([self.at(one, PHRASE) for one in given])})" if given else ""), WORD

    def _absence(self, thing: Expr, absent: bool) -> str:
        thing = unconverted(thing)
        if not isinstance(thing, typed.FieldRead | typed.Member) or is_implied(thing.of):
            name = self.at(thing, PHRASE)
            return f"there is {'no' if absent else 'an' if name[0] in 'aeiou' else 'a'} {name}"
        name = thing.field.label
        return f"{self.at(thing.of, PHRASE)} has {'no' if absent else 'an' if name[0] in 'aeiou' else 'a'} {name}"

    def _fold(self, expr: typed.Fold) -> tuple[str, int]:
        over, name = self.at(expr.over, PHRASE), spoken(expr.key.partition("#")[0])
        self._in_turn.add(expr.key)
        only = f" where {self.at(expr.only, AND)}" if expr.only else ""
        if expr.kind is FoldKind.COUNT:
            counted = f"{name}s" if name[1:] else f"values of {name}"
            return f"the number of {counted} in {over}{only} for which {self.test(expr.item, AND)}", TEST
        if expr.kind in (FoldKind.ANY, FoldKind.ALL):
            which = "some" if expr.kind is FoldKind.ANY else "every"
            return (f"for {which} {name or 'one'} in {over}{only}, {self.test(expr.item, AND)}", OR)
        item = self.at(expr.item, PHRASE)
        which = (
            f"{name} in {over}{only}"
            if item == name
            else f"{item} for {'the' if expr.by else 'each'} {name} in {over}{only}"
        )
        if expr.by:
            key = self.at(expr.by, PHRASE).removeprefix(f"{name}’s ")
            if expr.kind is FoldKind.LIST:
                return f"each {which}, in rising order of {key}", TEST
            return f"the {which} with the {'lowest' if expr.kind is FoldKind.MIN else 'highest'} {key}", TEST
        if item == name and expr.kind is FoldKind.LIST:
            return f"each {which}", TEST
        return f"{_FOLDS[expr.kind]} {'each ' if item == name else ''}{which if name else over}", TEST

    def _choice(self, expr: typed.Conditional) -> tuple[str, int]:
        if expr.kind is ChoiceKind.AND:
            return f"{self.test(expr.test, AND)} and {self.test(expr.then, AND)}", AND
        if expr.kind is ChoiceKind.OR:
            return f"{self.test(expr.test, OR)} or {self.test(expr.otherwise, OR)}", OR
        if expr.kind is ChoiceKind.UNLESS_NONE:
            return self.phrase(unconverted(expr.otherwise))
        return (
            f"{self.at(expr.then, TEST)} if {self.test(expr.test, OR)}; otherwise {self.at(expr.otherwise)}",
            CHOICE,
        )

    def test(self, expr: Expr, level: int = CHOICE, *, holds: bool = True) -> str:
        """A condition as a clause."""
        expr = unconverted(expr)
        if isinstance(expr, typed.Operation) and expr.operator is Op.NOT:
            return self.test(expr.operands[0], level, holds=not holds)
        if isinstance(expr, typed.Operation) and expr.operator in OPPOSITES:
            return self._comparison(expr.operator if holds else OPPOSITES[expr.operator], *expr.operands)
        if not holds and isinstance(expr, typed.Conditional) and expr.kind is ChoiceKind.OR:
            both = f"{self.test(expr.test, AND, holds=False)} and {self.test(expr.otherwise, AND, holds=False)}"
            return both if level <= AND else f"({both})"
        if isinstance(expr, typed.Conditional | typed.Fold):
            return self.at(expr, level) if holds else f"it is not so that {self.at(expr, PHRASE)}"
        if isinstance(expr, typed.Invoke):
            given = series([self.at(one, PHRASE) for one in self._arguments(expr)])
            return f"“{self.at(expr.formula, PHRASE)}” {'holds' if holds else 'does not hold'}" + (
                f" for {given}" if given else ""
            )
        if isinstance(expr, typed.Literal):
            return "always" if expr.value is holds else "never"
        if isinstance(expr, typed.FieldRead | typed.Member) and not is_implied(expr.of):
            return f"“{expr.field.label}” is {'yes' if holds else 'no'} for {self.at(expr.of, PHRASE)}"
        return f"{self.at(expr, PHRASE)} is {'yes' if holds else 'no'}"

    def _roll(self, expr: typed.Roll) -> tuple[str, int]:
        if isinstance(expr.die.type, t.Choice):
            if not isinstance(expr.count, typed.Literal):
                return f"as many {self.at(expr.die, WORD)} dice as {self.at(expr.count, PHRASE)}", TEST
            count = "a" if is_implied(expr.count) else self.at(expr.count, WORD)
            return f"{count} {self.at(expr.die, WORD)} {'die' if count in ('a', '1') else 'dice'}", PHRASE
        if not isinstance(expr.die, typed.Literal):
            die = f"d({self.at(expr.die)})" if expr.die.type is t.INT else f"d[{self.at(expr.die)}]"
        elif isinstance(sides := expr.die.value, int):
            die = f"d{sides}"
        else:
            die = "d66" if len(sides) > 3 else "dF"
        if isinstance(expr.count, typed.Literal):
            dice, level = die if expr.count.implied else f"{expr.count.value}{die}", WORD
        else:
            dice, level = f"as many {die} as {self.at(expr.count, PHRASE)}", TEST
        rules = [
            _DICE_RULES[kind].format(SHOWING[comparison].format(self.at(amount, PHRASE)))
            for kind, comparison, amount in expr.rules
        ]
        return (f"{dice}, {series(rules)}", TEST) if rules else (dice, level)

    def _tested(self, expr: typed.Operation) -> str:
        dice = self.at(expr.operands[0], PHRASE)
        showing, most = those_showing([(sign, self.at(one, SUM)) for sign, one in typed.die_tests(expr)])
        if expr.operator is Op.REROLL:
            return f"{dice}, with those that show {showing} rolled again{most}"
        return (
            f"how many of {dice} show {showing}"
            if expr.operator is Op.COUNT
            else f"those of {dice} that show {showing}"
        )

    def _comparison(self, sign: str, left: Expr, right: Expr) -> str:
        if sign in ("==", "!=") and right.type is t.NONE:
            return self._absence(left, sign == "==")
        return f"{self.at(left, SUM)} {_TESTS[sign]} {self.at(right, SUM)}"

    def _each(self, operands: tuple[Expr, ...]) -> list[str]:
        return [self.at(one, PHRASE) for one in operands]

    def _operation(self, name: Op, operands: tuple[Expr, ...]) -> tuple[str, int]:
        match name:
            case Op.ADD | Op.SUBTRACT | Op.MULTIPLY | Op.DIVIDE | Op.REMAINDER | Op.JOIN | Op.DIFFERENCE:
                symbol, level = _ARITHMETIC[name]
                # Only sums and plain products can be regrouped.
                regroups = name in (Op.ADD, Op.MULTIPLY) and operator_of(unconverted(operands[1])) is not Op.REMAINDER
                right = self.at(operands[1], level if regroups else level + 1)
                return f"{self.at(operands[0], level)} {symbol} {right}", level
            case Op.EQUAL | Op.UNEQUAL | Op.BELOW | Op.AT_MOST | Op.ABOVE | Op.AT_LEAST | Op.IN:
                return self._comparison(name, *operands), TEST
            case Op.NOT:
                return self.test(operands[0], AND, holds=False), AND
            case Op.TEMPLATE:
                parts = (
                    one.value if isinstance(one, typed.Literal) and one.implied else f"[{self.at(one)}]"
                    for one in operands
                )
                return "".join(parts), WORD
            case Op.TOTAL | Op.TO_INT | Op.PRESENT | Op.KEYS | Op.DICE | Op.TO_DECK:
                return self.phrase(operands[0])
            case Op.FLOOR | Op.CEIL | Op.ROUND:
                way = "to the nearest" if name is Op.ROUND else ROUNDING_FUNCTIONS[name]
                return f"{self.at(operands[0], PRODUCT)} rounded {way}", TEST
            case Op.ABS:
                return f"{self.at(operands[0], PHRASE)} without its sign", TEST
            case Op.CLAMP:
                return "{} kept between {} and {}".format(*self._each(operands)), TEST
            case Op.SIZE | Op.POOL_SIZE:
                things = "cards in " if isinstance(operands[0].type, t.DeckType) else ""
                return f"the number of {things if name is Op.SIZE else 'dice in '}{self.at(operands[0], PHRASE)}", TEST
            case Op.ITEM:
                return " for ".join(self._each(operands)), PHRASE
            case Op.NEGATE:
                return f"−{self.at(operands[0], PHRASE)}", WORD
            case Op.LIST:
                return f"{{{', '.join(self._each(operands))}}}" if operands else "nothing", WORD
            case Op.COUNT | Op.KEEP | Op.REROLL:
                raise AssertionError(name)  # `_tested` has them
            case Op.RANGE:
                return "{} to {}".format(*(self.at(one, SUM) for one in operands)), SUM
            case Op.SLICE:
                return "numbers {1} to {2} of {0}".format(*self._each(operands)), PHRASE
            case Op.MAP:
                words = self._each(operands)
                return "; ".join(
                    f"for {key}, {value}" for key, value in zip(words[::2], words[1::2], strict=True)
                ), TEST
            case Op.POSITION:
                return "number {1} of {0}".format(*self._each(operands)), PHRASE
            case Op.WITHOUT | Op.DISCARD:
                return ("{} less one {}" if name is Op.WITHOUT else "{} less {}").format(*self._each(operands)), TEST
            case Op.PICK:
                return f"one of {self.at(operands[0], PHRASE)}, at random", TEST
            case Op.DRAW:
                deck, *count = self._each(operands)
                if count and not isinstance(operands[1], typed.Literal):
                    return f"cards drawn from {deck}, as many as {count[0]}", TEST
                return f"{f'{count[0]} cards' if count else 'a card'} drawn from {deck}", TEST
            case Op.RANKED | Op.EACH_DIE:
                return (
                    f"the {'faces' if name is Op.RANKED else 'dice'} of {self.at(operands[0], PHRASE)}, highest first",
                    TEST,
                )
            case Op.SETS:
                return (
                    f"the sets of matching dice in {self.at(operands[0], PHRASE)}, widest first and then highest",
                    TEST,
                )
            case Op.SYMBOL:
                assert isinstance(operands[1], typed.Literal)
                return f"{spoken(operands[1].value)} symbols in {self.at(operands[0], PHRASE)}", PHRASE
            case Op.HIGHEST | Op.LOWEST:
                dice, kept = self._each(operands)
                return f"the {name} {'die' if kept == '1' else f'{kept} dice added up,'} of {dice}", TEST
            case Op.MIN | Op.MAX:
                fixed = [at for at, one in enumerate(operands) if isinstance(one, typed.Literal)]
                if len(operands) == 2 and len(fixed) == 1:
                    bound = f"but {'at most' if name is Op.MIN else 'at least'} {self.at(operands[fixed[0]], PHRASE)}"
                    return f"{self.at(operands[1 - fixed[0]], SUM)}, {bound}", OR
                which = ("low" if name is Op.MIN else "high") + ("er" if len(operands) == 2 else "est")
                return f"the {which} of {series(self._each(operands))}", TEST
            case Op.POOL_OF:
                return f"{series(self._each(operands))} together", TEST
            case Op.FIGHT_ROUND | Op.FIGHTERS | Op.SIDE:
                return DEFINITIONS[name].in_words(*self._each(operands)), PHRASE
        assert_never(name)


def formula_in_words(code: Code) -> str:
    words = Words(code)
    is_test = code.root.type is t.BOOL and not isinstance(code.root, typed.Literal)
    return f"whether {words.test(code.root)}" if is_test and not _is_choice(code.root) else words.at(code.root)


def _is_choice(expr: Expr) -> bool:
    return isinstance(expr, typed.Conditional) and expr.kind is ChoiceKind.IF


def clause(code: Code, *, holds: bool = True) -> str:
    return Words(code).test(code.root, holds=holds)


def requirement(step: typed.Require) -> str:
    return f"This is allowed only if {clause(step.test)}."


def each_test(code: Code, fold: typed.Fold) -> str:
    """What a count, an `any` or an `all` asks of each item."""
    name = spoken(fold.key.partition("#")[0])
    tests = " and ".join(Words(code).test(one, AND) for one in (fold.only, fold.item) if one)
    return f"{name} where {tests}" if name else "of them"


def worded(reads: Code) -> str:
    """An author's wording, with names in place of values."""
    assert isinstance(reads.root, typed.Operation)
    words = Words(reads)
    said = ""
    for one in reads.root.operands:
        part = one.value if isinstance(one, typed.Literal) and one.type is t.TEXT else words.at(one)
        if said.lower().endswith(("the ", "'s ", "’s ")):
            part = part.removeprefix("the ")
        said += part[:1].upper() + part[1:] if said.endswith((". ", "! ")) else part
    return said


def kind_of(field: Field) -> str:
    """What a field can hold."""
    type, none = t.required(field.type), (["none"] if isinstance(field.type, t.Maybe) else [])
    if isinstance(type, t.Choice) or type is t.BOOL:
        return series([*(map(spoken, type.members) if isinstance(type, t.Choice) else ("yes", "no")), *none], "or")
    low, high = (formula_in_words(one.body) if isinstance(one, Formula) else one for one in (field.low, field.high))
    if low is None and high is None:
        kind = spoken(t.described(type).replace("`", "").replace("one of", "one of the"))
        kind = re.sub(r"(?<=of )(int|number|character)\b", r"\1s", kind).replace("of ints", "of whole numbers")
    else:
        kind = f"up to {high}" if low is None else f"{low} or more" if high is None else f"{low} to {high}"
    return kind + (", or none" if none else "")


def label(field: Field) -> str:
    """A field's name as a heading. Two letters are taken to be initials."""
    return field.label.upper() if len(field.label) <= 2 else titled(field.label)


def starting_value(field: Field) -> str:
    if field.derived:
        return f"always {formula_in_words(field.derived.body)}"
    if field.start:
        return formula_in_words(field.start.body)
    return "" if field.default is MISSING else in_words(field.default)
