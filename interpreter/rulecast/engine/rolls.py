"""A lone formula, or one look at a table, dressed as an action so that it runs like one."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from rulecast.base.names import Names, fold, listed, spoken, suggest
from rulecast.base.problems import Place, Problems, RulesError
from rulecast.engine.scene.given import Given, scalar
from rulecast.engine.task import Task
from rulecast.language.check.fields import implied_type
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import declared_name
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Constant, Field, Program, Table, empty_program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import Notes
from rulecast.source.commas import items_in
from rulecast.source.nodes import Sequence
from rulecast.source.ranges import spell

_ROUNDINGS = ("down", "up", "nearest", "none")


def with_result(action: ActionRule, name: str, code: Code, label: str | None = None) -> ActionRule:
    """With one more result, and the step that sets it."""
    field = Field(name, code.root.type, action.place, Notes(label=label), default=None)
    target = Code(code.scalar, typed.Local(0, 0, field.type, field.key))
    place = code.scalar.place._replace(source=action.place.source)
    return replace(
        action,
        results=Names({**action.results, name: field}),
        steps=(*action.steps, typed.Set(None, Notes(), place, typed.Wording(), target, field, code)),
        needs_kinds=action.needs_kinds or typed.needs_kinds([code.root]),
    )


def formula_task(text: str, given: list[Given], rounding: str) -> Task:
    """Its one result is `value`."""
    if rounding not in _ROUNDINGS:
        raise scalar(str(rounding)).place.error(
            "bad-value", f"there is no rounding `{rounding}`", suggest(str(rounding), _ROUNDINGS)
        )
    program, problems = empty_program("down" if rounding == "none" else rounding), Problems()
    literals = Literals(program, problems, loading=False)
    constants: dict[str, Constant] = {}
    for key, node in given:
        items = items_in(node)
        types = {implied_type(item) for item in items}
        type: t.Type = t.BOOL if types == {t.BOOL} else t.INT if types <= {t.INT} else t.NUMBER
        type = t.ListType(type) if len(items) != 1 or isinstance(node, Sequence) else type
        name = declared_name(key, problems)
        if fold(name) in constants:
            problems.error(key.place, "duplicate", f"`{name}` is given twice", "remove one")
        constants[fold(name)] = Constant(name, type, literals.read(node, type, f"`{name}`"), Notes(), key.place)
    program = replace(program, constants=Names((one.name, one) for one in constants.values()))

    def check(c: Any, syntax: Any) -> Any:
        expr = c.infer(syntax)
        return c.convert(expr, t.INT) if expr.type is t.POOL or (expr.type is t.NUMBER and rounding != "none") else expr

    code = Formulas(program, problems).custom(scalar(text), Scope(), check)
    problems.raise_errors()
    action = with_result(ActionRule("the roll", code.scalar.place), "value", code)
    scene = Scene(program)
    for (key, _), constant in zip(given, program.constants.values(), strict=True):
        scene.constants[constant.name], scene.given[None, fold(constant.name)] = constant.value, key
    return Task(scene, action)


def row_chances(program: Program, table: Table, effort: float = 1) -> dict[int, Fraction]:
    """By each row's id. There are none without a usual roll, or if its odds are out of reach."""
    from rulecast.engine.action_odds import exact_odds

    if not table.roll:
        return {}
    action = with_result(ActionRule(table.name, table.place), "value", table.roll.body)
    try:
        rolls = exact_odds(Task(Scene(program), action), effort=effort)["value"]
    except RulesError:
        return {}
    found = dict.fromkeys(map(id, table.rows), Fraction(0))
    for roll, chance in rolls.items():
        if row := table.row_for(roll):
            found[id(row)] += chance
    return found


def table_task(program: Program, table: Table, roll: str | None, heading: str | None, place: Place) -> Task:
    """Its results are the columns. A table with a second axis and no `heading` gives `heading.column` for each."""
    problems = Problems()
    formulas, scene = Formulas(program, problems), Scene(program)
    if roll is None and table.roll is None:
        hint = "give the number that was rolled, or a formula such as `2d6`"
        hint = f"name a row: {listed(table.by.members)}" if table.by else hint
        raise place.error("missing", f"the table `{table.name}` has no usual `roll`", hint)
    if roll is None and table.roll:
        code = table.roll.body._replace(marks=table.roll.notes.marks)
    else:
        with t.flows_kept_apart() as scene.flows:
            member = table.by and table.by.members.declared(roll or "")  # its name may hold spaces
            code = formulas.code(scalar(f'"{member}"' if member else roll or ""), Scope(), table.by or t.INT)
    rolling = typed.Let(None, Notes(), place, typed.Wording(), "#roll", "roll", code)
    action = ActionRule(table.name, place, steps=(rolling,), needs_kinds=typed.needs_kinds([code.root]))
    headings: dict[str, Any] = {"": None}
    if heading is not None and table.across is None:
        problems.error(
            scalar(heading).place, "bad-value", f"the table `{table.name}` has one axis", "leave the heading out"
        )
    elif heading is not None:
        type = table.across if isinstance(table.across, t.Choice) else t.INT
        headings = {"": Literals(program, problems, loading=False).read(scalar(heading), type, "the heading")}
    elif isinstance(table.across, t.Choice):
        headings = {f"{name}.": member for name, member in table.across.members.items()}
    elif table.across:
        headings = {f"{spell(spans)}.": next(end for end in spans[0] if isinstance(end, int)) for spans in table.across}
    problems.raise_errors()
    end = len(code.text)
    for prefix, at in headings.items():
        which, key = typed.Literal(0, 0, t.UNKNOWN, table), f"#{prefix}row"
        across = None if at is None else typed.Literal(0, 0, t.UNKNOWN, at)
        lookup = typed.Lookup(0, end, table.columns, which, typed.Local(0, 0, table.by or t.INT, "#roll"), across)
        looking = typed.Let(None, Notes(), place, typed.Wording(), key, "row", Code(code.scalar, lookup))
        action = replace(action, steps=(*action.steps, looking))
        for name, field in table.columns.fields.items():
            cell = Code(scalar(name), _read(typed.Local(0, 0, table.columns, key), field))
            action = with_result(action, prefix + name, cell, spoken(prefix).replace(".", " ") + field.label)
    return Task(scene, action)


def _read(row: Expr, field: Field) -> Expr:
    """A cell. A template is rolled, as is a formula that takes nothing."""
    end, rule = len(field.name), t.required(field.type)
    cell = typed.Member(0, end, field.type, row, field)
    if not isinstance(rule, t.RuleType) or rule.kind not in ("formula", "template") or rule.takes:
        return cell
    rolled = typed.Invoke(0, end, rule.returns, typed.Member(0, end, rule, row, field), ())
    if not isinstance(field.type, t.Maybe):
        return rolled
    nothing = typed.Literal(0, 0, t.NONE, None)
    is_none = typed.operation(cell, t.BOOL, Op.EQUAL, cell, nothing)
    return typed.Conditional(0, end, t.optional(rule.returns), typed.ChoiceKind.UNLESS_NONE, is_none, nothing, rolled)
