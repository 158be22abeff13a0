"""A character's attacks, with all that is known of the character filled in."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from rulecast.analysis.setup import action_task
from rulecast.base.names import spoken, titled
from rulecast.base.problems import RulesError
from rulecast.engine.lower.builder import Unreachable, Watch
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.steps import Lowering
from rulecast.engine.scene.given import from_values
from rulecast.engine.task import Task
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Action, Program
from rulecast.language.model.typed import ChoiceKind, Code, Expr
from rulecast.render.book.arithmetic import Arithmetic
from rulecast.render.book.parts import Part, Step, Text, Topic
from rulecast.render.book.steps import Noted, Procedure
from rulecast.render.figures import decimal, percent
from rulecast.words import prose
from rulecast.words.prose import WORD

_MOST_WAYS = 16
_EFFORT = 0.05


class _FilledIn(Arithmetic):
    """Each part that owes nothing to dice, to an opponent or to the course of play is worked out."""

    def __init__(self, code: Code, lowering: Lowering, known: dict[str, Operand]) -> None:
        super().__init__(code, lowering.program.rounding)
        self.lowering, self.known = lowering, known

    def fixed(self, expr: Expr) -> Const | None:
        parts = list(typed.walk(expr))
        names = {one.key for one in parts if isinstance(one, typed.Local)}
        if isinstance(expr, typed.Conditional) and (test := self.fixed(expr.test)):
            return self.fixed(expr.then if test.value else expr.otherwise)
        if names - {one.key for one in parts if isinstance(one, typed.Fold)} <= self.known.keys():
            with suppress(RulesError, Unreachable):
                self.lowering.locals = dict(self.known)
                return value if isinstance(value := self.lowering.code(self.code, expr), Const) else None
        return None

    def phrase(self, expr: Expr) -> tuple[str, int]:
        if (
            not isinstance(expr, typed.Literal)
            and not isinstance(expr.type, t.RuleType)
            and (value := self.fixed(expr))
        ):
            return in_words(value.value), WORD
        if isinstance(expr, typed.Conditional) and (simpler := self._settled(expr)):
            return (self.test(simpler), prose.OR) if expr.type is t.BOOL else self._bare(simpler)
        if isinstance(expr, typed.Operation) and expr.operator in (Op.ADD, Op.SUBTRACT):
            right = self.fixed(expr.operands[1])
            if right and right.value == 0:
                return self._bare(expr.operands[0])
        if isinstance(expr, typed.Operation) and expr.operator is Op.TO_INT and self._is_whole(expr.operands[0]):
            return self._bare(expr.operands[0])
        if isinstance(expr, typed.Invoke) and not isinstance(expr.formula, typed.Literal):
            formula, *arguments = map(self.fixed, (expr.formula, *expr.arguments))
            if formula and all(arguments):
                known: dict[str, Operand] = {
                    one.key: value for one, value in zip(formula.value.takes, arguments, strict=True) if value
                }
                return _FilledIn(formula.value.body, self.lowering, known)._bare(formula.value.body.root)
        return super().phrase(expr)

    def _bare(self, expr: Expr) -> tuple[str, int]:
        return self.phrase(expr if typed.operator_of(expr) is Op.TO_INT else typed.unconverted(expr))

    def _is_whole(self, expr: Expr) -> bool:
        if value := self.fixed(expr):
            return bool(value.value.denominator == 1)
        is_sum = isinstance(expr, typed.Operation) and expr.operator in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY)
        return (
            all(map(self._is_whole, expr.operands))
            if is_sum and isinstance(expr, typed.Operation)
            else expr.type is t.INT
        )

    def _settled(self, expr: typed.Conditional) -> Expr | None:
        if test := self.fixed(expr.test):
            return expr.then if test.value else expr.otherwise
        other = self.fixed(expr.then if expr.kind is ChoiceKind.AND else expr.otherwise)
        is_idle = other and expr.kind is (ChoiceKind.AND if other.value else ChoiceKind.OR)
        return expr.test if is_idle else None


class _Card(Procedure):
    def __init__(self, task: Task, actor: str, noted: Noted) -> None:
        super().__init__(task.action, task.scene.program.rounding, noted, with_hidden=False)
        self.lowering = Lowering(task.scene, Watch.NOTHING)
        self.lowering.admit(task.scene.cast.values(), known=False)
        own = (
            one.key
            for one in task.action.inputs.values()
            if one.key == actor or t.innermost(one.type) is not t.CHARACTER
        )
        self.known: dict[str, Operand] = {key: Const(task.scene.inputs[key]) for key in own}

    def arithmetic(self, code: Code) -> _FilledIn:
        return _FilledIn(code, self.lowering, self.known)

    def fixed(self, code: Code) -> Const | None:
        return self.arithmetic(code).fixed(code.root)

    def words(self, step: typed.Step) -> str:
        return ""

    def exactly(self, step: typed.Step) -> tuple[list[str], list[Step]]:
        if isinstance(step, typed.Let) and (value := self.fixed(step.value)):
            self.known[step.key] = value
        if isinstance(step, typed.Require | typed.StopIf) and (test := self.fixed(step.test)):
            return (["stop"] if test.value and isinstance(step, typed.StopIf) else []), []
        if isinstance(step, typed.ForEach) and (items := self.fixed(step.over)):
            steps = []
            for item in items.value[:_MOST_WAYS]:
                self.known[step.key] = Const(item)
                steps += self.block(step.steps)
            return [], steps
        return super().exactly(step)

    def cases(self, step: typed.Branch, opening: str) -> Iterator[Step]:
        if (test := self.fixed(step.test)) is None:
            yield from super().cases(step, opening)
        elif (steps := self.block(step.then if test.value else step.otherwise)) and opening != "if":
            yield Step("", Text(""), ["otherwise:"], steps)
        else:
            yield from steps


def attacks_of(program: Program, name: str, actions: list[Action], noted: Noted) -> Iterator[Topic]:
    """Each action against another that has a result, in each way that the character can make it."""
    for action in actions:
        people = [one for one in action.inputs.values() if one.type is t.CHARACTER]
        choices = {
            one.name: one.type.members for one in action.inputs.values() if isinstance(one.type, t.Choice | t.Catalog)
        }
        for way in islice(product(*choices.values()), _MOST_WAYS) if len(people) > 1 and action.main_result else ():
            try:
                task = action_task(
                    program,
                    action.name,
                    from_values({people[0].name: name, **dict(zip(choices, way, strict=True))}),
                    None,
                )
                outlook = _outlook(task)
            except RulesError as error:
                if error.problems[0].code != "too-large":
                    continue  # it is refused, or needs what only play can give
                outlook = ""
            usual = [
                one
                for one in action.inputs.values()
                if one.name not in choices and t.innermost(one.type) is not t.CHARACTER
            ]
            setting = (
                f"With {prose.series([f'{one.label} {in_words(one.default)}' for one in usual])}. " if usual else ""
            )
            steps = Part("steps", _Card(task, people[0].key, noted).steps())
            yield Topic(
                Text(": ".join([titled(action.name), *map(spoken, way)])),
                [Part("paragraph", [Text(setting + outlook)]), steps],
            )


def _outlook(task: Task) -> str:
    figures = []
    for name, chances in task.odds(effort=_EFFORT).items():
        field = task.action.results[name]
        if field.type is t.BOOL and len(chances) > 1 and not field.notes.hidden:
            figures.append(f"{field.label} {percent(chances[True], 0)}")
        elif name == task.action.main_result and chances.mean is not None:
            figures.append(f"{field.label} {decimal(round(chances.mean, 2))} on average")
    return f"Against an opponent with the starting sheet: {', '.join(figures)}." if figures else ""
