"""A formula as the exact rule under an author's words: in signs, with each rounding and each term's link."""

from rulecast.base.names import spoken, titled
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, NEGATED, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Action, Formula, Table
from rulecast.language.model.typed import ChoiceKind, Code, Expr, is_implied, operator_of, unconverted
from rulecast.render.book.parts import linked
from rulecast.words.prose import AND, CHOICE, OR, PHRASE, PRODUCT, SUM, TEST, WORD, Words, is_shared

ROUNDED = {"down": "rounded down", "up": "rounded up", "nearest": "rounded to the nearest"}
_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_SILENT = CONVERSIONS - {Op.TO_INT}


def rounds(formula: Formula) -> bool:
    return operator_of(formula.body.root) is Op.TO_INT


class Arithmetic(Words):
    def __init__(self, code: Code, rounding: str) -> None:
        super().__init__(code)
        self.rounding = rounding

    def whole(self) -> str:
        root = self.code.root
        is_choice = isinstance(root, typed.Conditional) and root.kind is ChoiceKind.IF
        return (
            self.test(root)
            if root.type is t.BOOL and not is_choice and not isinstance(root, typed.Literal)
            else self.at(root)
        )

    def value(self) -> str:
        """As what a name stands for."""
        root = self.code.root
        is_test = root.type is t.BOOL and isinstance(root, typed.Operation | typed.Conditional)
        is_choice = isinstance(root, typed.Conditional) and root.kind is ChoiceKind.IF
        return f"yes if {self.whole()}; otherwise no" if is_test and not is_choice else self.at(root)

    def at(self, expr: Expr, level: int = CHOICE) -> str:
        text, own = self.phrase(unconverted(expr, _SILENT))
        return text if own >= level else f"({text})"

    def phrase(self, expr: Expr) -> tuple[str, int]:
        if isinstance(expr, typed.Literal) and isinstance(rule := expr.value, Table | Formula | Action):
            if isinstance(rule, Formula):
                return linked("term", rule.name, rule.notes.called(rule.name)), WORD
            return (
                linked("table", rule.name, rule.title)
                if isinstance(rule, Table)
                else linked("action", rule.name, titled(rule.name))
            ), WORD
        if isinstance(expr, typed.ConstantRead):
            name = linked("term", expr.constant.name, expr.constant.notes.called(expr.constant.name))
            return (
                f"{name} ({in_words(expr.constant.value)})" if t.is_numeric(expr.type) or expr.type is t.BOOL else name
            ), WORD
        if isinstance(expr, typed.Local):
            return super().phrase(expr)[0].removeprefix("the "), WORD
        if isinstance(expr, typed.FieldRead | typed.Member):
            return self._field(expr), WORD
        if isinstance(expr, typed.Lookup):
            heading = f", under {self.at(expr.heading, PHRASE)}" if expr.heading else ""
            return f"row of {self.at(expr.table, PHRASE)} for {self.at(expr.roll, PHRASE)}{heading}", PHRASE
        if isinstance(expr, typed.Operation) and expr.operator is Op.TO_INT:
            return f"{self.at(expr.operands[0], SUM)}, {ROUNDED[self.rounding]}", OR
        return super().phrase(expr)

    def _field(self, expr: typed.FieldRead | typed.Member) -> str:
        """`attacks[mode].ap` of a weapon is the weapon's ap for the mode."""
        name, of = expr.field.label, unconverted(expr.of)
        if isinstance(expr, typed.FieldRead) and expr.field.derived:
            name = linked("field", expr.field.name, name)
        elif isinstance(held := t.required(of.type), t.Catalog):
            name = linked("catalog", held.name, name)
        if is_implied(of) or is_shared(of):
            return name if is_implied(of) else f"shared {name}"
        if isinstance(of, typed.Operation) and of.operator is Op.ITEM:
            holder, key = unconverted(of.operands[0]), self.at(of.operands[1], WORD)
            if isinstance(holder, typed.Member) and isinstance(catalog := holder.of.type, t.Catalog):
                words = f"{key} {name}" if isinstance(of.operands[1], typed.Literal) else f"{name} for the {key}"
                return f"{self.at(holder.of, WORD)}’s {linked('catalog', catalog.name, words)}"
        return f"{self.at(of, WORD)}’s {name}"

    def _call(self, expr: typed.Invoke) -> tuple[str, int]:
        name, given = self.at(expr.formula, PHRASE), [one for one in expr.arguments if not is_implied(one)]
        is_of_one = len(given) == 1 and given[0].type is t.CHARACTER
        if not isinstance(expr.formula, typed.Literal):  # an entry's own formula
            assert isinstance(expr.formula.type, t.RuleType)
            owner = self.at(given[0], WORD) if is_of_one else ""
            if given and not (owner and name.startswith(f"{owner}’s ")):
                name += f" with {owner}’s values" if owner else f" ({', '.join(self.at(one, OR) for one in given)})"
            if any(map(rounds, expr.formula.type.candidates())):
                return f"{name}, {ROUNDED[self.rounding]}", OR
            return name, PHRASE
        if is_of_one:
            return f"{self.at(given[0], WORD)}’s {name}", WORD
        return name + (f"({'; '.join(self.at(one, OR) for one in given)})" if given else ""), WORD

    def _comparison(self, sign: str, left: Expr, right: Expr) -> str:
        if t.is_numeric(left.type) and sign in _SIGNS:
            return f"{self.at(left, SUM)} {_SIGNS[sign]} {self.at(right, SUM)}"
        words = {"==": "is", "!=": "is not", "in": "is in", "not in": "is not in"}.get(sign, _SIGNS.get(sign))
        return f"{self.at(left, SUM)} {words} {self.at(right, SUM)}"

    def test(self, expr: Expr, level: int = CHOICE, *, holds: bool = True) -> str:
        expr = unconverted(expr)
        if (isinstance(expr, typed.Operation) and expr.operator in (Op.NOT, Op.IN, *NEGATED)) or isinstance(
            expr, typed.Literal
        ):
            return super().test(expr, level, holds=holds)
        if isinstance(expr, typed.Conditional | typed.Fold):
            return self.at(expr, level) if holds else f"not {self.at(expr, PHRASE)}"
        return f"{self.at(expr, PHRASE)} is {'yes' if holds else 'no'}"

    def _choice(self, expr: typed.Conditional) -> tuple[str, int]:
        if expr.kind is ChoiceKind.OR:  # a player need not know that `and` binds tighter
            sides = (self.test(one, OR if _is_or(one) else TEST) for one in (expr.test, expr.otherwise))
            return " or ".join(sides), OR
        return super()._choice(expr)

    def _roll(self, expr: typed.Roll) -> tuple[str, int]:
        if isinstance(expr.count, typed.Literal) or isinstance(expr.die.type, t.Choice):
            return super()._roll(expr)
        one_die = typed.Roll(expr.start, expr.end, expr.type, typed.Literal(0, 0, t.INT, 1, True), expr.die, expr.rules)
        return f"{self.at(expr.count, WORD)} dice, each a {super()._roll(one_die)[0]}", TEST

    def _operation(self, name: Op, operands: tuple[Expr, ...]) -> tuple[str, int]:
        if name in (Op.MIN, Op.MAX) and len(operands) == 2 and isinstance(operands[0], typed.Literal):
            inner, level = self.phrase(unconverted(operands[1], _SILENT))
            if level >= OR:
                return f"{inner}, at {'most' if name is Op.MIN else 'least'} {self.at(operands[0], PRODUCT)}", OR
        if name is Op.DIFFERENCE:
            return f"{self.at(operands[0], SUM)} that are not in {self.at(operands[1], PRODUCT)}", AND
        return super()._operation(name, operands)


def _is_or(expr: Expr) -> bool:
    return isinstance(expr, typed.Conditional) and expr.kind is ChoiceKind.OR


def called(key: str) -> str:
    return spoken(key.partition("#")[0])
