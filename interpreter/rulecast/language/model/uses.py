"""What uses what: the one walk over a ruleset's dependencies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from rulecast.base.graphs import closure
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Row, Table
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Map, Value

Rule = ActionRule | FormulaRule | Field | t.RuleType  # the last stands for whichever rule a field holds
Use = tuple[Rule | None, tuple[Code, Expr] | None]  # what is used, with None for dice; and where


def sheet_formulas(field: Field) -> list[FormulaRule]:
    return [rule for rule in (field.start, field.derived, field.low, field.high) if isinstance(rule, FormulaRule)]


def codes_in(rule: Rule) -> list[Code]:
    if isinstance(rule, ActionRule):
        return [code for step in rule.all_steps() for code in step.codes]
    return [rule.body] if isinstance(rule, FormulaRule) else []


@lru_cache(maxsize=1024)
def _uses(root: Expr) -> list[tuple[Rule | None, Expr]]:
    found: list[tuple[Rule | None, Expr]] = []
    for expr in typed.walk(root):
        if isinstance(expr, typed.FieldRead):
            found.append((expr.field, expr))
        elif isinstance(expr, typed.Invoke) and isinstance(expr.formula.type, t.RuleType):
            found.append((expr.formula.type, expr))
        elif typed.rolls(expr):
            found.append((None, expr))
    return found


def used_in(code: Code) -> list[tuple[Rule | None, tuple[Code, Expr]]]:
    return [(used, (code, expr)) for used, expr in _uses(code.root)]


def used_by(rule: Rule) -> Iterator[Use]:
    if isinstance(rule, Field):
        parts: list[Rule] = [*sheet_formulas(rule), *rule.adds]
        yield from ((one, None) for one in parts)
    for code in codes_in(rule):
        yield from used_in(code)
    if isinstance(rule, t.RuleType):
        yield from ((one, None) for one in rule.candidates())
    for step in rule.calls if isinstance(rule, ActionRule) else ():
        if isinstance(step.action.root.type, t.RuleType):
            yield step.action.root.type, (step.action, step.action.root)


def actions_run(*starts: ActionRule) -> list[ActionRule]:
    """These, and all that they may run."""
    return closure(starts, lambda action: (one for step in action.calls for one in step.callees))


def reachable(*starts: Rule | None, by: Callable[[Rule], Iterable[Use]] = used_by) -> list[Rule]:
    """These rules and all that they lead to."""
    return closure(filter(None, starts), lambda rule: (used for used, _ in by(rule) if used))


def fields_used(*starts: Rule | None) -> set[Field]:
    return {one for one in reachable(*starts) if isinstance(one, Field)}


def rules_used_in(codes: Iterable[Code]) -> list[Rule]:
    return [used for code in codes for used, _ in _uses(code.root) if used]


def uses_any(rules: Iterable[Rule], *operators: Op) -> bool:
    """In these rules themselves, and not in those that they lead to."""
    parts = (part for rule in rules for code in codes_in(rule) for part in typed.walk(code.root))
    return any(typed.operator_of(part) in operators for part in parts)


def rolls_dice(*starts: Rule | None) -> bool:
    return any(used is None for one in reachable(*starts) for used, _ in used_by(one))


@lru_cache(maxsize=20_000)
def named_in(root: Expr) -> list[Value]:
    """The fields that a formula reads, and the values that it spells out or takes from constants."""
    found: list[Value] = []
    for part in typed.walk(root):
        if isinstance(part, typed.Literal) and not isinstance(part.value, int | None):
            found.append(part.value)
        elif isinstance(part, typed.ConstantRead):
            found.append(part.constant.value)
        elif isinstance(part, typed.FieldRead):
            found.append(part.field)
    return found


def held_by(value: Value) -> Sequence[Value]:
    """The values one level inside it, which may be rules in their turn."""
    match value:
        case ActionRule():
            return [one.default for one in (*value.inputs.values(), *value.results.values())]
        case Table():
            return value.rows
        case Row():
            return value.cells
        case Map():
            return [*value.values, *value.values.values()]
    return value if isinstance(value, tuple) else ()


Roles = frozenset[str]


def fields_read(action: ActionRule) -> dict[str, set[Field]]:
    """For each of the action's characters, by key, the fields that can bear on it."""
    everyone = frozenset(one.key for one in action.inputs.values() if one.holds_characters)
    found: dict[str, set[Field]] = {role: set() for role in everyone}
    seen: set[object] = set()

    def visit(rule: ActionRule | FormulaRule, roles: dict[str, Roles]) -> None:
        def whose(expr: Expr) -> Roles:
            expr = typed.unconverted(expr)
            return roles.get(expr.key, everyone) if isinstance(expr, typed.Local) else everyone

        if (key := (rule, *roles.items())) in seen:
            return
        seen.add(key)
        for expr in (expr for code in codes_in(rule) for _, expr in _uses(code.root)):
            if isinstance(expr, typed.FieldRead):
                for role in whose(expr.of):
                    found[role].add(expr.field)
                for formula in (one for part in (expr.field, *expr.field.adds) for one in sheet_formulas(part)):
                    visit(formula, {"self": whose(expr.of)})
            elif isinstance(expr, typed.Invoke):
                for formula in t.candidates(expr.formula.type):
                    given = zip(formula.takes, expr.arguments, strict=True)
                    visit(formula, {one.key: whose(argument) for one, argument in given})
        for step in rule.calls if isinstance(rule, ActionRule) else ():
            for callee in step.callees:
                visit(callee, roles | {name: whose(code.root) for name, code in step.given.items()})

    visit(action, {role: frozenset([role]) for role in everyone})
    return found
