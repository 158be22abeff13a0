"""What calls what: cycles, dice where none may be rolled, and the inputs of each `do`."""

from rulecast.base import limits
from rulecast.base.names import closest, fold
from rulecast.base.problems import Place, Problem, Problems, Severity
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Program
from rulecast.language.model.typed import Code, Do, Expr
from rulecast.language.model.uses import Rule, sheet_formulas, used_by, used_in
from rulecast.language.model.values import MISSING


def mismatch(step: Do, caller: ActionRule, callee: ActionRule) -> Problem | None:
    """Why this step cannot run `callee`, if it cannot."""
    place = step.action.scalar.place
    for name, field in callee.inputs.items():
        given, inherited = step.given.get(fold(name)), caller.inputs.find(name)
        actual = given.root.type if given else inherited.type if inherited else None
        if actual is None and field.default is MISSING and not _fills_itself(field, callee) and not caller.incomplete:
            if place.source in field.place.source.extends:  # the house rule's action must fit the game's step
                message = f"`{name}` is not among the values that {place.source.name}:{place.line} hands on"
                meant = _likely(name, [one for one in (*step.given, *caller.inputs) if not callee.inputs.declared(one)])
                hint = f"name it `{meant}`" if meant else "give it a default, or remove it"
                return field.place.problem("missing", message, hint)
            return place.problem("missing", f"`{callee.name}` needs the input `{name}`", f"add `with: {{{name}: ...}}`")
        if actual is not None and not t.fits(actual, field.type) and not t.fits(t.required(actual), field.type):
            message = f"`{name}` is {t.described(actual)} here, but `{callee.name}` takes {t.described(field.type)}"
            return place.problem("type", message, "give it under `with`, or declare the two alike")
    for name, (_, type) in step.outcome.items():
        if (result := callee.results.find(name)) is None or not t.fits(result.type, type):
            message = f"`{callee.name}` has no result `{name}` that is {t.described(type)}"
            return place.problem("type", message, "give every action that can run here that result")
    return None


def _fills_itself(field: Field, action: ActionRule) -> bool:
    has_defender = (defender := action.inputs.find("defender")) is not None and defender.type is t.CHARACTER
    return field.type is t.CHARACTER or (field.is_party and (field.key == "allies" or has_defender))


def check_inputs(program: Program, problems: Problems) -> None:
    calls = [
        (step, action, step.action.root.type)
        for action in program.all_actions
        for step in action.all_steps()
        if isinstance(step, Do) and isinstance(step.action.root.type, t.RuleType)
    ]
    seen: set[tuple[Do, ActionRule]] = set()
    # Handing an action on as an input can make it a candidate somewhere else.
    while fresh := [(s, a, one) for s, a, type in calls for one in type.candidates() if (s, one) not in seen]:
        for step, caller, callee in fresh:
            seen.add((step, callee))
            if problem := mismatch(step, caller, callee):
                problems.add(problem)
            else:
                _check_unfilled(step, caller, callee, problems)
            for name, field in callee.inputs.items():
                given, inherited = step.given.get(fold(name)), caller.inputs.find(name)
                t.flow(given.root.type if given else inherited.type if inherited else t.NONE, field.type)


def _check_unfilled(step: Do, caller: ActionRule, callee: ActionRule, problems: Problems) -> None:
    """An input that nothing fills takes its default, which is a slip if a value of another name was meant for it."""
    offered = {fold(name): (name, field.type) for name, field in caller.inputs.items()}
    offered |= {name: (name, code.root.type) for name, code in step.given.items()}
    spare = [pair for name, pair in offered.items() if not callee.inputs.declared(name)]
    from_field = not isinstance(step.action.root, typed.Literal | typed.Conditional)
    for name, field in callee.inputs.items():
        if fold(name) in offered or caller.incomplete:
            continue
        fitting = [other for other, type in spare if t.fits(type, field.type)]
        at = f"{step.place.source.name}:{step.place.line}"
        if field.type is t.CHARACTER and field.default is MISSING and list(caller.inputs) == ["bearer", "giver"]:
            message = f"`{name}` is a blank sheet when this runs `{callee.name}`"
            problems.warn(step.place, "blank-character", message, f"add `with: {{{name}: bearer}}`")
        elif field.type is t.CHARACTER and field.default is MISSING and fitting:
            steps = callee.all_steps()
            targets = (typed.walk(one.target.root) for one in steps if isinstance(one, typed.Set))
            is_changed = any(
                isinstance(one, typed.Local) and one.key == field.key for parts in targets for one in parts
            )
            message = (
                f"`{name}` is a blank sheet when {at} runs `{callee.name}`, since nothing is handed on by that name"
            )
            hint = f"name it {' or '.join(f'`{other}`' for other in reversed(fitting))}"
            hint += "" if from_field else f", or add `with: {{{name}: {fitting[-1]}}}` there"
            severity: Severity = "warning" if is_changed or from_field else "note"
            problems.add(field.place.problem("blank-character", message, hint, severity))
        elif from_field and (meant := _likely(name, fitting)):
            message = f"no value is handed on as `{name}`, so it always has its default"
            problems.warn(field.place, "unknown-name", message, f"name it `{meant}`, as {at} does")


def _likely(name: str, others: list[str]) -> str | None:
    shortened = (one for one in others if len(name) > 2 and (fold(one).startswith(fold(name))))
    return next(shortened, None) or closest(name, others)


class UseGraph:
    """Follows every use of one rule by another, once."""

    def __init__(self, program: Program, problems: Problems) -> None:
        self.problems = problems
        steps = [step for action in program.all_actions for step in action.all_steps()]
        self._once = _calls_in(*((step,) for step in steps if step.once))
        self._of_effects = _calls_in(*(step.then for step in steps if isinstance(step, typed.Guarded)))
        self.order: list[Rule] = []  # each after all that it uses
        self._rolls: dict[Rule, bool] = {}
        self._depth: dict[Rule, int] = {}
        self._path: dict[Rule, tuple[Code, Expr] | None] = {}  # with where each was reached from

    def visit(self, rule: Rule, used_at: tuple[Code, Expr] | None = None) -> bool:
        """Whether the rule may roll dice."""
        if rule in self._rolls:
            return self._rolls[rule]
        if rule in self._path:
            self._report_cycle(rule, used_at)
            return False
        self._path[rule] = used_at
        rolls, depth = False, 0
        if len(self._path) <= 4 * limits.CALL_DEPTH:
            for used, where in used_by(rule):
                if where and where[1] in self._once:  # it cannot come round twice
                    continue
                rolls |= used is None or self.visit(used, where or used_at)
                depth = max(depth, self._depth.get(used, 0) if used else 0)
        depth += isinstance(rule, ActionRule | FormulaRule)
        if depth > limits.CALL_DEPTH and isinstance(rule, ActionRule | FormulaRule):
            message = f"`{rule.name}` is past the limit of {limits.CALL_DEPTH} rules calling one another"
            raise _place(rule).error("limit", message, "join some of them")
        del self._path[rule]
        self._rolls[rule], self._depth[rule] = rolls, depth
        self.order.append(rule)
        return rolls

    def _report_cycle(self, rule: Rule, used_at: tuple[Code, Expr] | None) -> None:
        path = list(self._path)
        loop = path[path.index(rule) :]
        owned = {formula for one in loop if isinstance(one, Field) for formula in sheet_formulas(one)}
        named = [one for one in loop if not isinstance(one, t.RuleType) and one not in owned]
        place = used_at[0].place(used_at[1]) if used_at else _place(named[0])
        hint = "make one of them a plain value" if owned else "a rule cannot use itself: loop with `repeat` instead"
        sites = [one for one in (*map(self._path.get, loop[1:]), used_at) if one]
        if site := next((one for one in sites if one[1] in self._of_effects), None):
            place, hint = site[0].place(site[1]), "add `once: true` to this step, so that it cannot set itself off"
        elif isinstance(named[0], ActionRule):
            hint += ", or add `once: true` to this step"
        chain = " -> ".join(one.name for one in [*named, named[0]])
        self.problems.error(place, "cycle", f"this goes round in a circle: {chain}", hint)

    def forbid_dice(self, code: Code, what: str, hint: str) -> None:
        for used, (_, expr) in used_in(code):
            # A field's own dice are reported at the field.
            if used is None or (not isinstance(used, Field) and self.visit(used)):
                self.problems.error(code.place(expr), "dice-not-allowed", f"{what} may roll no dice", hint)
                return


def _calls_in(*blocks: typed.Block) -> set[Expr]:
    return {step.action.root for block in blocks for step in typed.walk_steps(block) if isinstance(step, Do)}


def _place(rule: ActionRule | FormulaRule | Field) -> Place:
    return rule.scalar.place if isinstance(rule, FormulaRule) else rule.place
