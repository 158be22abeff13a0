"""The types of operators, dice, lists and built-in functions."""

from collections.abc import Sequence

from rulecast.base.names import fold
from rulecast.language.check import pools
from rulecast.language.check.checker import Checker, unknown
from rulecast.language.check.notes import declared_name
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import OPS, FoldKind, Op
from rulecast.language.model.typed import Expr, literal, operation
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.language.semantics.pools import DIE, SET
from rulecast.source.nodes import Scalar
from rulecast.source.parse import syntax as s

FUNCTIONS = {str(op): one.usage for op, one in DEFINITIONS.items() if one.usage} | {
    "all": "all(test for item in list)",
    "any": "any(test for item in list)",
    "sum": "sum(number for item in list)",
}
_LISTS_OF_DICE: dict[str, t.Type] = {"ranked": t.INT, "sets": SET, "each_die": DIE}


def unary(c: Checker, node: s.Unary) -> Expr:
    if node.operator == "+":
        return c.expect(node.operand, t.NUMBER)
    return _by_signature(c, node, Op.NOT if node.operator == "not" else Op.NEGATE, [node.operand])


def binary(c: Checker, node: s.Binary, wanted: t.Type | None) -> Expr:
    if pools.is_comparison(node) and pools.is_comparison(node.left):
        hint = "write `a < b and b < c`; only the test in `count`, `keep` or `reroll` can be a chain"
        return c.error(node, "formula-syntax", "comparisons cannot be chained", hint)
    match node.operator:
        case "and" | "or":
            left, right = c.expect(node.left, t.BOOL), c.expect(node.right, t.BOOL)
            settled = typed.Literal(left.end, left.end, t.BOOL, node.operator == "or", implied=True)
            branches = (right, settled) if node.operator == "and" else (settled, right)
            kind = typed.ChoiceKind.AND if node.operator == "and" else typed.ChoiceKind.OR
            return typed.Conditional(node.start, node.end, t.BOOL, kind, left, *branches)
        case "..":
            return operation(node, t.ListType(t.INT), Op.RANGE, c.expect(node.left, t.INT), c.expect(node.right, t.INT))
        case "==" | "!=":
            return _equality(c, node)
        case "<" | "<=" | ">" | ">=":
            return _by_signature(c, node, OPS[node.operator], [node.left, node.right])
        case "in" | "not in":
            return _membership(c, node)
    return _arithmetic(c, node, wanted)


def conditional(c: Checker, node: s.IfElse, wanted: t.Type | None) -> Expr:
    test = c.expect(node.test, t.BOOL)
    type, (then, otherwise) = _alike(c, node, [node.then, node.otherwise], wanted)
    return typed.Conditional(node.start, node.end, type, typed.ChoiceKind.IF, test, then, otherwise)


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
    if wanted and (inner := t.required(wanted)) in (t.INT, t.NUMBER):
        exprs = list(map(c.total, exprs))
        if isinstance(wanted, t.Maybe):  # a fraction is rounded here, where it is known not to be none
            exprs = [c.convert(expr, inner) if expr.type is t.NUMBER else expr for expr in exprs]
    type: t.Type = t.NOTHING
    for expr in exprs:
        if (both := t.common(type, expr.type)) is None:
            message = f"this mixes {t.described(type)} with {t.described(expr.type)}"
            return c.error(at, "type", message, "make them the same kind of value").type, exprs
        type = both
    return type, [c.convert(expr, type) for expr in exprs]


def listing(c: Checker, node: s.ListOf | s.Comprehension, wanted: t.Type | None) -> Expr:
    wanted = _item_wanted(wanted)
    if isinstance(node, s.Comprehension):
        return _fold(c, node, node, FoldKind.LIST, wanted)
    type, items = _alike(c, node, list(node.items), wanted)
    if (type is t.POOL and wanted is not t.POOL) or (type is t.NUMBER and wanted is t.INT):
        type, items = t.INT, [c.convert(item, t.INT) for item in items]
    return operation(node, t.UNKNOWN if type is t.UNKNOWN else t.ListType(type), Op.LIST, *items)


def _equality(c: Checker, node: s.Binary) -> Expr:
    with_none = any(isinstance(side, s.Value) and side.value is None for side in (node.left, node.right))
    left, right = _infer_together(c, [node.left, node.right], t.NONE if with_none else None)
    if isinstance(node.left, s.Name) and t.common(left.type, right.type) is None:
        left = c.infer(node.left, right.type)  # a member that shares its name with something else
    left, right = c.total(left), c.total(right)
    if not with_none:
        total = t.Maybe(t.INT)
        left, right = (c.convert(one, total) if t.required(one.type) is t.POOL else one for one in (left, right))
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
    named = (*c.program.types.values(), *c.program.catalogs.values(), c.program.effect_type)
    having = [one for one in named if isinstance(one, t.Choice | t.Catalog) and all(map(one.members.declared, words))]
    return [t.ListType(one if len(words) == len(items) else t.Maybe(one)) for one in having if words]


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
    return c.mistyped(expr, "not a list", "give a list such as `[a, b]`, a map, a catalog or a pool"), t.UNKNOWN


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
    item = c.total(item)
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
            hint = f"for one item, write `[{c.text(right)}]`"
            return c.mistyped(right, f"but {t.described(left.type)} is wanted here", hint)
        return operation(node, t.ListType(type.item), Op.JOIN if node.operator == "+" else Op.DIFFERENCE, left, right)
    if t.UNKNOWN in (left.type, right.type):
        return unknown(node)
    left, right = c.convert(left, t.NUMBER), c.convert(right, t.NUMBER)
    type = t.common(left.type, right.type) or t.UNKNOWN
    type = t.NUMBER if node.operator == "/" and type is t.INT else type
    return operation(node, type, OPS[node.operator], left, right)


def _fold(c: Checker, at: s.Syntax, node: s.Comprehension, kind: FoldKind, wanted: t.Type | None) -> Expr:
    over, type = items_of(c, node.over)
    is_itself = isinstance(node.item, s.Name) and fold(node.item.name) == fold(node.variable.name)
    if kind is FoldKind.COUNT and is_itself and type not in (t.BOOL, t.UNKNOWN):
        return _nothing_to_count(c, node, c.whole_text(over), type)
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
    item = item if wanted is t.POOL else c.total(item)
    result = t.ListType(item.type) if kind is FoldKind.LIST and item.type is not t.UNKNOWN else item.type
    return typed.Fold(at.start, at.end, t.INT if kind is FoldKind.COUNT else result, kind, key, over, item, only, by)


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


def _over_list(c: Checker, node: s.Call, argument: s.Syntax, kind: FoldKind) -> Expr:
    wanted = t.BOOL if kind in (FoldKind.ANY, FoldKind.ALL) else t.NUMBER
    if isinstance(argument, s.Bracketed) and isinstance(argument.inner, s.Comprehension) and not argument.inner.by:
        argument = argument.inner
    if isinstance(argument, s.Comprehension):
        return _fold(c, node, argument, kind, None if argument.by and kind in (FoldKind.MIN, FoldKind.MAX) else wanted)
    over, type = items_of(c, argument, t.ListType(wanted))
    if typed.operator_of(over) is Op.DICE and wanted is t.NUMBER:
        if kind is FoldKind.SUM:
            return operation(node, t.INT, Op.TOTAL, *over.children)
        hint = f"write `{'highest' if kind is FoldKind.MAX else 'lowest'}({c.text(over)})` for one die of the pool"
        return c.error(node, "type", f"`{kind}` needs two numbers or more, and a pool counts as one", hint)
    item = c.convert(typed.Local(over.start, over.end, type, "#item"), wanted)
    result = (t.BOOL if wanted is t.BOOL else t.INT) if item.type is t.NOTHING else item.type
    return typed.Fold(node.start, node.end, result, kind, "#item", over, item, None)


def _nothing_to_count(c: Checker, each: s.Comprehension, among: str, type: t.Type) -> Expr:
    name = each.variable.name
    form = f"count({c.whole_text(each.only)} for {name} in {among})" if each.only else f"size({among})"
    hint = f"write `{form}`"
    if not each.only and t.is_numeric(type):
        hint = f"write `count({name} >= 6 for {name} in {among})`; for how many there are, `{form}`"
    return c.error(each.item, "type", f"`count` needs a test here, and `{name}` is not one", hint)


def call(c: Checker, node: s.Call, name: str) -> Expr:
    match name, node.arguments:
        case "count", [one] if isinstance(each := s.unbracketed(one), s.Comprehension):
            return _fold(c, node, each, FoldKind.COUNT, t.BOOL)
        case ("count" | "keep" | "reroll", [_]) | ("reroll", [_, _]):
            return pools.tested(c, node, OPS[name])
        case "sum" | "any" | "all" | "min" | "max", [one]:
            return _over_list(c, node, one, FoldKind(name))
        case "size", [one]:
            over, _ = items_of(c, one, faces=False)
            if typed.operator_of(over) is Op.DICE:
                return operation(node, t.INT, Op.POOL_SIZE, *over.children)
            return operation(node, t.INT, Op.SIZE, over)
        case "pick", [one]:
            over, item = items_of(c, one)
            return operation(node, item, Op.PICK, over)
        case "without", [one, unwanted]:
            over, item = items_of(c, one)
            return operation(node, over.type, Op.WITHOUT, over, c.expect(unwanted, item))
        case "ranked" | "sets" | "each_die", [one]:
            return operation(node, t.ListType(_LISTS_OF_DICE[name]), OPS[name], c.numbered(c.expect(one, t.POOL)))
        case "pool", [one]:
            return _one_pool(c, node, one)
    given = len(node.arguments)
    if (op := OPS.get(name)) and ((its := DEFINITIONS[op]).means or op is Op.SIDE) and its.gives is not t.UNKNOWN:
        fewest = len(its.takes) if its.fewest is None else its.fewest
        if given >= fewest and (its.repeats or given <= len(its.takes)):
            return _by_signature(c, node, op, node.arguments)
    return c.error(node, "type", f"`{name}` cannot take {given} values", f"write `{FUNCTIONS[name]}`")


def _one_pool(c: Checker, node: s.Call, argument: s.Syntax) -> Expr:
    if isinstance(argument, s.Comprehension):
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
