"""Dice, tests of a pool die by die, dice of symbols, and what can be known of a list's length."""

import re
from math import inf
from typing import TypeGuard

from rulecast.base.names import spelled_in, suggest
from rulecast.language.check.checker import Checker
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, MIRRORED, OF_SYMBOL, OPS, Op
from rulecast.language.model.program import Constant
from rulecast.language.model.typed import Expr, literal, operation
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.parse import syntax as s

_FACES = {"F": (-1, 0, 1), "66": tuple(10 * tens + ones for tens in range(1, 7) for ones in range(1, 7))}
_RULE_GROUPS = {"!": "explode", "!!": "explode", "e": "explode", "r": "reroll", "ro": "reroll"}
_USAGE = {Op.COUNT: "write `count(dice >= 6)`; for how many there are, write `size(...)`"}


def dice(c: Checker, node: s.DiceTerm) -> Expr:
    count = c.expect(node.count, t.INT) if node.count else typed.Literal(node.start, node.start, t.INT, 1, implied=True)
    if isinstance(node.die, tuple):
        die = operation(node, t.ListType(t.INT), Op.LIST, *(c.expect(face, t.INT) for face in node.die))
    elif isinstance(node.die, str):
        die = literal(node, t.INT, 100) if node.die == "%" else literal(node, t.ListType(t.INT), _FACES[node.die])
    else:
        die = c.infer(node.die, t.INT)
        die = c.present(die) if t.required(die.type) is c.program.die_type else c.convert(die, t.INT)
    if die.type is c.program.die_type and node.modifiers:
        return c.error(node.modifiers[0], "bad-dice", "dice of symbols take no modifiers", "use `keep` or `reroll`")
    rules: list[typed.DiceRule] = []
    for modifier in node.modifiers:
        group = _RULE_GROUPS.get(modifier.kind)
        if group and any(_RULE_GROUPS.get(rule.kind) == group for rule in rules):
            return c.error(modifier, "bad-dice", f"these dice {group} twice", "keep one of the two")
        if group and any(rule.kind not in _RULE_GROUPS for rule in rules):
            return c.error(modifier, "bad-dice", f"dice {group} before any is kept", "put the keep or drop last")
        amount = c.expect(modifier.amount, t.INT) if modifier.amount else literal(modifier, t.INT, 1)
        rules.append(typed.DiceRule(modifier.kind, modifier.comparison, amount))
    return typed.DiceRoll(node.start, node.end, t.POOL, count, die, tuple(rules))


def is_comparison(node: s.Syntax) -> TypeGuard[s.Binary]:
    return isinstance(node, s.Binary) and node.operator in (*MIRRORED, "in", "not in")


def tested(c: Checker, node: s.Call, op: Op) -> Expr:
    """A `count`, a `keep` or a `reroll`."""
    test = s.unbracketed(node.arguments[0])
    if not is_comparison(test) or (
        is_comparison(test.left) and (is_comparison(test.left.left) or test.left.operator not in MIRRORED)
    ):
        hint = _die_by_die(c, test, op) or _USAGE.get(op, f"write `{op}(dice >= 6)`, or `{op}(dice in 2..5)`")
        return c.error(node, "type", f"`{op}` needs dice and one comparison", hint)
    tests: list[tuple[str, Expr]] = []
    if is_comparison(test.left):  # a chain
        tests.append((MIRRORED[OPS[test.left.operator]], c.expect(test.left.left, t.NUMBER)))
    pool, sign = c.infer(test.left.right if is_comparison(test.left) else test.left), test.operator
    if sign not in MIRRORED:
        other = c.expect(test.right, t.ListType(t.NUMBER))
    else:
        other = c.infer(test.right)
        if not tests and not _is_dice(pool) and _is_dice(other):
            pool, sign, other = other, MIRRORED[OPS[sign]], pool
        other = c.convert(other, t.NUMBER)
    tests.append((sign, other))
    if isinstance(pool, typed.Operation) and pool.operator is Op.SYMBOL:
        tests.insert(0, (OF_SYMBOL, pool.operands[1]))
        operands = [pool.operands[0]]
    else:
        operands = [c.numbered(c.convert(pool, t.POOL))]
    tests += [(AT_MOST_DICE, c.expect(most, t.INT)) for most in node.arguments[1:]]
    for sign, one in tests:
        operands += [typed.Literal(one.start, one.start, t.TEXT, str(sign), implied=True), one]
    return operation(node, DEFINITIONS[op].gives, op, *operands)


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
