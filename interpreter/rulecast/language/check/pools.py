"""Tests of a pool die by die, dice of symbols, and what can be known of a list's length."""

import re
from math import inf
from typing import TypeGuard

from rulecast.base.names import Names, fold, spelled_in, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.checker import Checker
from rulecast.language.check.notes import declared_name, notes_of
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import AT_MOST_DICE, MIRRORED, OF_SYMBOL, OPS, Op
from rulecast.language.model.program import Constant, Program, SymbolDie
from rulecast.language.model.typed import Expr, literal, operation
from rulecast.language.model.values import NamedDie, Word
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.nodes import Mapping, Scalar, Sequence
from rulecast.source.parse import syntax as s

_USAGE = {Op.COUNT: "write `count(dice >= 6)`; for how many there are, write `size(...)`"}


def is_comparison(node: s.Syntax) -> TypeGuard[s.Binary]:
    return isinstance(node, s.Binary) and node.operator in (*MIRRORED, "in", "not in")


def tested(c: Checker, node: s.Called, op: Op) -> Expr:
    """A `count`, a `keep` or a `reroll`."""
    test = s.unbracketed(node.arguments[0])
    is_chain = is_comparison(test) and is_comparison(test.left)
    if not is_comparison(test) or (
        is_comparison(test.left) and (is_comparison(test.left.left) or test.left.operator not in MIRRORED)
    ):
        hint = _die_by_die(c, test, op) or _USAGE.get(op, f"write `{op}(dice >= 6)`, or `{op}(dice in 2..5)`")
        return c.error(node, "type", f"`{op}` needs dice and one comparison", hint)
    tests: list[tuple[str, Expr]] = []
    if is_chain and is_comparison(test.left):
        tests.append((MIRRORED[OPS[test.left.operator]], c.number(test.left.left)))
    dice, sign = c.infer(test.left.right if is_comparison(test.left) else test.left), test.operator
    if sign not in MIRRORED:
        other = c.expect(test.right, t.ListType(t.NUMBER))
    else:
        other = c.infer(test.right)
        if not is_chain and not _is_dice(dice) and _is_dice(other):
            dice, sign, other = other, MIRRORED[OPS[sign]], dice
        other = c.convert(other, t.NUMBER)
    tests.append((sign, other))
    if isinstance(dice, typed.Operation) and dice.operator is Op.SYMBOL:
        tests.insert(0, (OF_SYMBOL, dice.operands[1]))
        dice = dice.operands[0]
    else:
        dice = c.numbered(c.convert(dice, t.POOL))
    tests += [(AT_MOST_DICE, c.expect(most, t.INT)) for most in node.arguments[1:]]
    pairs = (
        part for sign, one in tests for part in (typed.Literal(one.start, one.start, t.TEXT, str(sign), True), one)
    )
    return operation(node, DEFINITIONS[op].gives, op, dice, *pairs)


def _is_dice(expr: Expr) -> bool:
    return t.required(expr.type) is t.POOL or typed.operator_of(expr) is Op.SYMBOL


def _first_test(test: s.Syntax) -> s.Syntax:
    match test := s.unbracketed(test):
        case s.Unary(operand=inner) | s.Binary(operator="and" | "or", left=inner):
            return _first_test(inner)
    return test


def _die_by_die(c: Checker, test: s.Syntax, op: Op) -> str | None:
    """The working form of a test that joins several comparisons."""
    if not is_comparison(first := _first_test(test)):
        return None
    dice = c.whole_text(first.right if isinstance(first.left, s.Value) else first.left)
    name = next(one for one in ("die", "face", "one_die") if not re.search(rf"\b{one}\b", c.scalar.text))
    each = re.sub(rf"(?<![\w.]){re.escape(dice)}(?![\w.])", name, c.whole_text(test))
    return f"write `count({each} for {name} in {dice})`" if op is Op.COUNT else None


def symbol(c: Checker, node: s.Dotted, pool: Expr) -> Expr:
    known, name = c.program.symbols, node.field.name
    found = spelled_in(known, name)
    if found is None and not c.program.die_type.incomplete:
        return c.error(node.field, "unknown-name", f"no die has the symbol `{name}`", suggest(name, known))
    return operation(node, t.INT, Op.SYMBOL, pool, literal(node.field, t.TEXT, found))


def fixed_number(expr: Expr) -> int | None:
    if isinstance(expr, typed.Operation) and expr.operator is Op.NEGATE:
        return None if (number := fixed_number(expr.operands[0])) is None else -number
    return expr.value if isinstance(expr, typed.Literal) and type(expr.value) is int else None


def most_items(c: Checker, expr: Expr) -> float:
    """In a list or a pool, whatever is given or rolled."""
    match expr := c.behind(expr):
        case typed.Literal(value=tuple() as items) | typed.ConstantRead(constant=Constant(value=tuple() as items)):
            return len(items)
        case typed.DiceRoll(rules=()):
            return inf if (count := fixed_number(expr.count)) is None else count
        case typed.Operation(operator=Op.LIST):
            return len(expr.operands)
        case typed.Operation(operator=Op.RANKED | Op.EACH_DIE | Op.KEEP | Op.REROLL):
            return most_items(c, expr.operands[0])
        case typed.Operation(operator=Op.DRAW, operands=(_, count)):
            return inf if (number := fixed_number(count)) is None else number
    return inf


def declare_dice(program: Program, problems: Problems) -> None:
    spellings: dict[str, str] = {}
    dice: dict[str, SymbolDie] = {}
    for key, node in program.tree.mapping("dice"):
        name, faces = declared_name(key, problems), []
        if not isinstance(node, Mapping) or not isinstance(node.get("faces"), Sequence):
            if isinstance(node, Mapping) and not node.incomplete and "faces" not in node:
                problems.error(
                    key.place, "missing", f"the die `{name}` has no faces", "list them: `[[], [hit], [hit, hit]]`"
                )
            complete(program.die_type, incomplete=True)
        for face in node.items("faces") if isinstance(node, Mapping) else ():
            words = [one for one in (face.items if isinstance(face, Sequence) else [face]) if isinstance(one, Scalar)]
            for number in (one for one in words if one.text.lstrip("-+").isdecimal()):
                hint = "a die of numbers needs no name: write `d[0, 0, 1, 2]` in a formula"
                problems.error(number.place, "bad-name", f"`{number.text}` cannot be a symbol", hint)
            faces.append(tuple(spellings.setdefault(fold(one.text), declared_name(one, problems)) for one in words))
        dice[name] = SymbolDie(NamedDie(name, tuple(faces)), notes_of(node, f"the {name} die"), key.place)
    complete(program, dice=Names(dice))
    complete(program.die_type, members=Names((name, Word(name)) for name in dice))
