"""The types of operators, dice, lists and built-in functions."""

from collections.abc import Sequence
from typing import assert_never

from rulecast.base.names import fold
from rulecast.language.check import pools
from rulecast.language.check.checker import Checker
from rulecast.language.check.notes import declared_name
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import OPS, FoldKind, Op
from rulecast.language.model.program import DIE, SET
from rulecast.language.model.typed import Expr, literal, operation
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s

FUNCTIONS = {str(op): one.usage for op, one in DEFINITIONS.items() if one.usage} | {
    "all": "all(test for item in list)",
    "any": "any(test for item in list)",
    "sum": "sum(number for item in list)",
}
_FACES = {"F": (-1, 0, 1), "66": tuple(10 * tens + ones for tens in range(1, 7) for ones in range(1, 7))}
_LISTS_OF_DICE: dict[str, t.Type] = {"ranked": t.INT, "sets": SET, "each_die": DIE}
_RULE_GROUPS = {"!": "explode", "!!": "explode", "e": "explode", "r": "reroll", "ro": "reroll"}


def infer(
    c: Checker, node: s.Unary | s.Binary | s.IfElse | s.ListOf | s.Each | s.DiceTerm, wanted: t.Type | None
) -> Expr:
    match node:
        case s.Unary(operator="not"):
            return _by_signature(c, node, Op.NOT, [node.operand])
        case s.Unary():
            operand = c.number(node.operand)
            return operand if node.operator == "+" else operation(node, operand.type, Op.NEGATE, operand)
        case s.Binary(operator="and" | "or"):
            left, right = c.expect(node.left, t.BOOL), c.expect(node.right, t.BOOL)
            settled = typed.Literal(left.end, left.end, t.BOOL, node.operator == "or", implied=True)
            branches = (right, settled) if node.operator == "and" else (settled, right)
            kind = typed.ChoiceKind.AND if node.operator == "and" else typed.ChoiceKind.OR
            return typed.Conditional(node.start, node.end, t.BOOL, kind, left, *branches)
        case s.Binary() if pools.is_comparison(node) and pools.is_comparison(node.left):
            hint = "write `a < b and b < c`; only the test in `count`, `keep` or `reroll` can be a chain"
            return c.error(node, "formula-syntax", "comparisons cannot be chained", hint)
        case s.Binary(operator=".."):
            return operation(node, t.ListType(t.INT), Op.RANGE, c.expect(node.left, t.INT), c.expect(node.right, t.INT))
        case s.Binary(operator="==" | "!="):
            return _equality(c, node)
        case s.Binary(operator="<" | "<=" | ">" | ">="):
            return _by_signature(c, node, OPS[node.operator], [node.left, node.right])
        case s.Binary(operator="in" | "not in"):
            return _membership(c, node)
        case s.Binary():
            return _arithmetic(c, node, wanted)
        case s.IfElse():
            test = c.expect(node.test, t.BOOL)
            type, (then, otherwise) = _alike(c, node, [node.then, node.otherwise], wanted)
            return typed.Conditional(node.start, node.end, type, typed.ChoiceKind.IF, test, then, otherwise)
        case s.ListOf():
            return _list(c, node, _item_wanted(wanted))
        case s.Each():
            return _fold(c, node, node, FoldKind.LIST, _item_wanted(wanted))
        case s.DiceTerm():
            return _dice(c, node)
    assert_never(node)


def _item_wanted(wanted: t.Type | None) -> t.Type | None:
    wanted = wanted and t.required(wanted)
    return wanted.item if isinstance(wanted, t.ListType) else t.UNKNOWN if wanted is t.UNKNOWN else None


def _infer_together(c: Checker, nodes: list[s.Syntax], wanted: t.Type | None) -> list[Expr]:
    """Values that must agree. Those that explain themselves go first, and explain the bare words."""
    found: dict[int, Expr] = {}
    for at, node in sorted(enumerate(nodes), key=lambda pair: c.is_bare_word(pair[1])):
        found[at] = c.infer(node, wanted)
        if wanted is None and t.innermost(found[at].type) not in (t.NONE, t.NOTHING):
            wanted = found[at].type
    return [found[at] for at in range(len(nodes))]


def _alike(c: Checker, at: s.Syntax, nodes: list[s.Syntax], wanted: t.Type | None) -> tuple[t.Type, list[Expr]]:
    exprs = _infer_together(c, nodes, wanted)
    if wanted and t.required(wanted) in (t.INT, t.NUMBER):
        inner = t.required(wanted)
        exprs = [c.convert(expr, inner) if expr.type is t.POOL else expr for expr in exprs]
        if isinstance(wanted, t.Maybe):  # a fraction is rounded here, where it is known not to be none
            exprs = [c.convert(expr, inner) if expr.type is t.NUMBER else expr for expr in exprs]
    type: t.Type = t.NOTHING
    for expr in exprs:
        if (both := t.common(type, expr.type)) is None:
            message = f"this mixes {t.described(type)} with {t.described(expr.type)}"
            return c.error(at, "type", message, "make them the same kind of value").type, exprs
        type = both
    return type, [c.convert(expr, type) for expr in exprs]


def _list(c: Checker, node: s.ListOf, wanted: t.Type | None) -> Expr:
    type, items = _alike(c, node, list(node.items), wanted)
    if (type is t.POOL and wanted is not t.POOL) or (type is t.NUMBER and wanted is t.INT):
        type, items = t.INT, [c.convert(item, t.INT) for item in items]
    return operation(node, t.UNKNOWN if type is t.UNKNOWN else t.ListType(type), Op.LIST, *items)


def _equality(c: Checker, node: s.Binary) -> Expr:
    with_none = any(isinstance(side, s.Value) and side.value is None for side in (node.left, node.right))
    left, right = _infer_together(c, [node.left, node.right], t.NONE if with_none else None)
    if isinstance(node.left, s.Name) and t.common(left.type, right.type) is None:
        left = c.infer(node.left, right.type)  # a member that shares its name with something else
    left, right = (c.convert(side, t.INT) if side.type is t.POOL else side for side in (left, right))
    if not with_none:
        left, right = (
            c.convert(one, t.Maybe(t.INT)) if t.required(one.type) is t.POOL else one for one in (left, right)
        )
    if t.common(left.type, right.type) is None:
        if t.BOOL in (left.type, right.type) and (t.is_numeric(left.type) or t.is_numeric(right.type)):
            return c.convert(left if left.type is t.BOOL else right, t.NUMBER)
        message = f"this compares {t.described(left.type)} with {t.described(right.type)}"
        return c.error(node, "type", message, "compare values of the same kind")
    return operation(node, t.BOOL, OPS[node.operator], left, right)


def _items_written(node: s.Syntax) -> list[s.Syntax]:
    """Of a list, or of each that a conditional may give."""
    node = s.unbracketed(node)
    if isinstance(node, s.IfElse):
        return _items_written(node.then) + _items_written(node.otherwise)
    return [*node.items] if isinstance(node, s.ListOf) else []


def lists_of_words(c: Checker, node: s.Syntax) -> list[t.Type]:
    """What a list of bare words can be: one type for each choice or catalog that has them all."""
    items = _items_written(node) if c.is_bare_word(node) else []
    words = [item.name for item in items if isinstance(item, s.Name)]
    named = (
        one
        for one in (*c.program.types.values(), *c.program.catalogs.values(), c.program.effect_type)
        if isinstance(one, t.Choice | t.Catalog)
    )
    having = [one for one in named if words and all(map(one.members.declared, words))]
    return [t.ListType(one if len(words) == len(items) else t.Maybe(one)) for one in having]


def items_of(c: Checker, node: s.Syntax, wanted: t.Type | None = None, *, faces: bool = True) -> tuple[Expr, t.Type]:
    """Something to go through, as a list, and the type of its items. A choice's name stands for its members."""
    named = c.program.types.find(node.name) if isinstance(node, s.Name) and c.is_bare_word(node) else None
    if isinstance(named, t.Choice):
        return literal(node, t.ListType(named), tuple(named.members.values())), named
    fitting = [] if wanted else lists_of_words(c, node)
    expr = c.present(c.infer(node, fitting[0] if len(fitting) == 1 else wanted))
    if isinstance(expr.type, t.ListType):
        return expr, expr.type.item
    if isinstance(expr.type, t.MapType):
        return operation(expr, t.ListType(expr.type.key), Op.KEYS, expr), expr.type.key
    if expr.type is t.POOL:
        return operation(expr, t.ListType(t.INT), Op.DICE, c.numbered(expr) if faces else expr), t.INT
    if expr.type is not t.UNKNOWN:
        message = f"`{c.text(expr)}` is {t.described(expr.type)}, not a list"
        expr = c.error(expr, "type", message, "give a list such as `[a, b]`, a map, a catalog or a pool")
    return expr, t.UNKNOWN


def options_of(c: Checker, node: s.Syntax) -> Expr:
    """What a choice is made from: a list, a catalog, a choice type by its name, or some of its members."""
    if isinstance(node, s.ListOf) and not node.items:
        return c.error(node, "bad-value", "there is nothing to choose from", "list the options")
    if fitting := lists_of_words(c, node):
        return c.expect(node, fitting[0])
    return items_of(c, node)[0]


def _membership(c: Checker, node: s.Binary) -> Expr:
    if c.is_bare_word(node.left) or not isinstance(node.right, s.ListOf | s.IfElse | s.Bracketed):
        among, type = items_of(c, node.right)
        item = c.infer(node.left, type)
    else:
        item = c.infer(node.left)
        among, type = items_of(c, node.right, t.ListType(t.INT if item.type is t.POOL else item.type))
    item = c.convert(item, t.INT) if item.type is t.POOL else item
    if t.common(item.type, type) is None:
        return c.convert(item, type)
    found = operation(node, t.BOOL, Op.IN, item, among)
    effect = c.program.effects.get(item.value) if isinstance(item, typed.Literal) else None
    if effect and isinstance(among, typed.FieldRead) and among.field.lists_effects:
        found = typed.FieldRead(node.start, node.end, t.BOOL, among.of, effect.borne)
    return found if node.operator == "in" else operation(node, t.BOOL, Op.NOT, found)


def _arithmetic(c: Checker, node: s.Binary, wanted: t.Type | None) -> Expr:
    wanted = wanted if _item_wanted(wanted) else None
    if isinstance(node.left, s.ListOf) and node.operator in "+-":
        left, right = _infer_together(c, [node.left, node.right], wanted)
    else:
        left = c.infer(node.left, wanted)
        right = c.infer(node.right, left.type if isinstance(t.required(left.type), t.ListType) else wanted)
    if isinstance(t.required(left.type), t.ListType) and node.operator in "+-":
        left, right = c.present(left), c.present(right)
        if not isinstance(type := t.common(left.type, right.type), t.ListType):
            if type is t.UNKNOWN:
                return literal(node, type, None)
            message = f"`{c.text(right)}` is {t.described(right.type)}, but {t.described(left.type)} is wanted here"
            return c.error(right, "type", message, f"for one item, write `[{c.text(right)}]`")
        return operation(node, t.ListType(type.item), Op.JOIN if node.operator == "+" else Op.DIFFERENCE, left, right)
    if t.UNKNOWN in (left.type, right.type):
        return literal(node, t.UNKNOWN, None)
    left, right = c.convert(left, t.NUMBER), c.convert(right, t.NUMBER)
    type = t.common(left.type, right.type) or t.UNKNOWN
    return operation(
        node, t.NUMBER if node.operator == "/" and type is t.INT else type, OPS[node.operator], left, right
    )


def _dice(c: Checker, node: s.DiceTerm) -> Expr:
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


def _fold(c: Checker, at: s.Syntax, node: s.Each, kind: FoldKind, wanted: t.Type | None) -> Expr:
    over, type = items_of(c, node.over)
    place = c.scalar.place_of(node.variable.start, node.variable.end)
    name = declared_name(Scalar.at(place, node.variable.name), c.problems)
    outer, c.scope = c.scope, Scope(c.scope)
    key = c.scope.bind(name, type, place).key
    only = c.expect(node.only, t.BOOL) if node.only else None
    item = c.expect(node.item, wanted) if wanted and kind is not FoldKind.POOL else c.infer(node.item)
    by = _sort_key(c, node.by, kind) if node.by else None
    c.scope = outer
    if kind is FoldKind.POOL:
        item = item if item.type is t.INT else c.convert(item, t.POOL)
        return typed.Fold(at.start, at.end, t.POOL, kind, key, over, item, only)
    item = c.convert(item, t.INT) if item.type is t.POOL and wanted is not t.POOL else item
    result = t.ListType(item.type) if kind is FoldKind.LIST and item.type is not t.UNKNOWN else item.type
    return typed.Fold(at.start, at.end, result, kind, key, over, item, only, by)


def _sort_key(c: Checker, node: s.Syntax, kind: FoldKind) -> Expr:
    key = c.infer(node)
    if kind not in (FoldKind.MIN, FoldKind.MAX, FoldKind.LIST):
        return c.error(node, "type", f"the order of a `{kind}` makes no difference", "remove `by`")
    return c.convert(key, t.ListType(t.NUMBER) if isinstance(key.type, t.ListType) else t.NUMBER)


def position(c: Checker, node: s.Index, of: Expr, item: t.Type) -> Expr:
    key = s.unbracketed(node.keys[0])
    if isinstance(key, s.Binary) and key.operator == Op.RANGE:
        first, last = c.expect(key.left, t.INT), c.expect(key.right, t.INT)
        return operation(node, t.ListType(item), Op.SLICE, of, first, last)
    at = c.expect(node.keys[0], t.INT)
    if (number := pools.fixed_number(at)) is not None and not 1 <= number <= (size := pools.most_items(c, of)):
        has = f"has at most {size}" if number > 0 else "is counted from 1"
        return c.error(at, "out-of-range", f"there is no item {number}: `{c.text(of)}` {has}", "give a position in it")
    return operation(node, item, Op.POSITION, of, at)


def _over_list(c: Checker, node: s.Called, kind: FoldKind) -> Expr:
    wanted = t.BOOL if kind in (FoldKind.ANY, FoldKind.ALL) else t.NUMBER
    argument = node.arguments[0]
    argument = (
        argument.inner
        if isinstance(argument, s.Bracketed) and isinstance(argument.inner, s.Each) and not argument.inner.by
        else argument
    )
    if isinstance(argument, s.Each):
        return _fold(c, node, argument, kind, None if argument.by and kind in (FoldKind.MIN, FoldKind.MAX) else wanted)
    over, type = items_of(c, argument, t.ListType(wanted))
    if isinstance(over, typed.Operation) and over.operator is Op.DICE and wanted is t.NUMBER:
        if kind is FoldKind.SUM:
            return operation(node, t.INT, Op.TOTAL, over.operands[0])
        hint = f"write `{'highest' if kind is FoldKind.MAX else 'lowest'}({c.text(over)})` for one die of the pool"
        return c.error(node, "type", f"`{kind}` needs two numbers or more, and a pool counts as one", hint)
    item = c.convert(typed.Local(over.start, over.end, type, "#item"), wanted)
    result = (t.BOOL if wanted is t.BOOL else t.INT) if item.type is t.NOTHING else item.type
    return typed.Fold(node.start, node.end, result, kind, "#item", over, item, None)


def _count(c: Checker, node: s.Called) -> Expr:
    test = s.unbracketed(node.arguments[0])
    if isinstance(test, s.Each):
        if isinstance(test.item, s.Name) and fold(test.item.name) == fold(test.variable.name):
            over, type = items_of(c, test.over)
            if type not in (t.BOOL, t.UNKNOWN):
                name, among = test.variable.name, c.whole_text(over)
                form = f"count({c.whole_text(test.only)} for {name} in {among})" if test.only else f"size({among})"
                hint = f"write `{form}`"
                if not test.only and t.is_numeric(type):
                    hint = f"write `count({name} >= 6 for {name} in {among})`; for how many there are, `{form}`"
                return c.error(test.item, "type", f"`count` needs a test here, and `{name}` is not one", hint)
        each = _fold(c, node, test, FoldKind.COUNT, t.BOOL)
        assert isinstance(each, typed.Fold)
        return typed.Fold(node.start, node.end, t.INT, FoldKind.COUNT, each.key, each.over, each.item, each.only)
    return pools.tested(c, node, Op.COUNT)


def call(c: Checker, node: s.Called, name: str) -> Expr:
    arguments = node.arguments
    if len(arguments) == 1 and name == "count":
        return _count(c, node)
    if len(arguments) == 1 and name in ("sum", "any", "all", "min", "max"):
        return _over_list(c, node, FoldKind(name))
    if len(arguments) == 1 and name == "size":
        over = items_of(c, arguments[0], faces=False)[0]
        if isinstance(over, typed.Operation) and over.operator is Op.DICE:
            return operation(node, t.INT, Op.POOL_SIZE, over.operands[0])
        return operation(node, t.INT, Op.SIZE, over)
    if (name, len(arguments)) in (("keep", 1), ("reroll", 1), ("reroll", 2)):
        return pools.tested(c, node, OPS[name])
    if (name, len(arguments)) in (("pick", 1), ("without", 2)):
        over, item = items_of(c, arguments[0])
        if name == "pick":
            return operation(node, item, Op.PICK, over)
        return operation(node, over.type, Op.WITHOUT, over, c.expect(arguments[1], item))
    if len(arguments) == 1 and name in _LISTS_OF_DICE:
        return operation(node, t.ListType(_LISTS_OF_DICE[name]), OPS[name], c.numbered(c.expect(arguments[0], t.POOL)))
    if len(arguments) == 1 and name == "pool":
        return _one_pool(c, node, arguments[0])
    if (op := OPS.get(name)) and ((one := DEFINITIONS[op]).means or op is Op.SIDE) and one.gives is not t.UNKNOWN:
        fewest = len(one.takes) if one.fewest is None else one.fewest
        if len(arguments) >= fewest and (one.repeats or len(arguments) <= len(one.takes)):
            return _by_signature(c, node, op, arguments)
    return c.error(node, "type", f"`{name}` cannot take {len(arguments)} values", f"write `{FUNCTIONS[name]}`")


def _one_pool(c: Checker, node: s.Called, argument: s.Syntax) -> Expr:
    if isinstance(argument, s.Each):
        return _fold(c, node, argument, FoldKind.POOL, t.POOL)
    given = c.present(c.infer(argument, t.ListType(t.POOL)))
    if isinstance(given.type, t.ListType) and given.type.item in (t.POOL, t.INT, t.NOTHING):
        item = typed.Local(given.start, given.end, given.type.item, "#item")
        return typed.Fold(node.start, node.end, t.POOL, FoldKind.POOL, "#item", given, item, None)
    return operation(node, t.POOL, Op.POOL_OF, c.convert(given, t.POOL))


def _by_signature(c: Checker, node: s.Syntax, op: Op, arguments: Sequence[s.Syntax]) -> Expr:
    """A number that is left out is 1."""
    takes, gives = DEFINITIONS[op].takes, DEFINITIONS[op].gives
    operands = [c.expect(argument, takes[min(at, len(takes) - 1)]) for at, argument in enumerate(arguments)]
    if op in (Op.HIGHEST, Op.LOWEST):
        c.numbered(operands[0])
    if not DEFINITIONS[op].repeats:
        operands += [typed.Literal(node.end, node.end, t.INT, 1, implied=True) for _ in takes[len(arguments) :]]
    if gives is t.NUMBER:
        gives = next((one for one in (t.UNKNOWN, t.NUMBER) if any(part.type is one for part in operands)), t.INT)
    return operation(node, gives, op, *operands)
