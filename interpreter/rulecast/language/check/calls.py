"""What uses what, once every formula and step is checked: the inputs of each `do`, cycles, and forbidden dice."""

from collections.abc import Iterator

from rulecast.base import limits
from rulecast.base.names import closest, fold
from rulecast.base.problems import Problem, Severity
from rulecast.language.check.context import Context
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Program
from rulecast.language.model.typed import Code, Do, Expr, Step
from rulecast.language.model.uses import Rule, Use, reachable, sheet_formulas, used_by, used_in, uses_any
from rulecast.language.model.values import MISSING


def check_uses(c: Context, formulas: list[FormulaRule], narration: list[Code]) -> None:
    program = c.program
    steps = [step for action in program.all_actions for step in action.all_steps()]
    fields = [*program.sheet.fields.values(), *program.shared.fields.values()]
    _check_inputs(c)
    graph = _UseGraph(c, steps)
    for rules in (fields, program.all_actions, formulas):
        for rule in rules:
            graph.visit(rule)
    for code, what, hint in _without_dice(program, narration):
        graph.forbid_dice(code, what, hint)
    complete(program, start_order=tuple(rule for rule in graph.rolls if isinstance(rule, Field)))
    _find_followers(program)
    changed = {one for step in steps if isinstance(step, typed.Set) for one in (step.field, *step.field.followers)}
    complete(program, changing=frozenset(field.name for field in fields if field in changed))
    _note_what_rules_can_tell(program, steps, formulas, narration)


def _without_dice(program: Program, narration: list[Code]) -> Iterator[tuple[Code, str, str]]:
    for field in program.sheet.fields.values():
        for one in sheet_formulas(field):
            yield one.body, "a formula on the sheet", "roll in an action, and `set` the field there"
    if program.fight and program.fight.down:
        yield program.fight.down.body, "`down`", "roll in an action, and `set` a field there"
    for code in narration:
        yield code, "narration", "roll it in a `let` step first, and use that name"
    for effect in program.effects.values():
        for key, formulas in (("when", [effect.when]), ("while", [effect.holds]), ("adds", effect.adds.values())):
            yield from ((one.body, f"`{key}`", "roll in a step, and `set` a field there") for one in formulas if one)
        yield from ((one.body, "narration", "leave the dice out") for one in (effect.starts, effect.ends) if one)


def _find_followers(program: Program) -> None:
    """A `min` or a `max` that moves takes its field with it."""

    def moved_by(rule: Rule) -> Iterator[Use]:
        """What a field starts from cannot move it later."""
        start = rule.start if isinstance(rule, Field) else None
        return (use for use in used_by(rule) if start is None or use[0] is not start)

    for follower in program.start_order:
        used = reachable(*(one for one in (follower.low, follower.high) if isinstance(one, FormulaRule)), by=moved_by)
        read = [one for one in used if isinstance(one, Field)]
        reads_others = any(one.holds_characters or one in program.shared.fields.values() for one in read)
        looks_around = reads_others or uses_any(used, Op.FIGHTERS)
        for field in read:
            complete(field, followers=(*field.followers, follower), moves_others=field.moves_others or looks_around)


def _note_what_rules_can_tell(program: Program, steps: list[Step], rules: list[FormulaRule], told: list[Code]) -> None:
    roots = [code.root for step in steps if not isinstance(step, typed.Say) for code in step.codes]
    parts = [part for root in (*roots, *(one.body.root for one in rules)) for part in typed.walk(root)]
    operators = {*map(typed.operator_of, parts)}
    loops = {typed.operator_of(step.over.root) for step in steps if isinstance(step, typed.ForEach | typed.Choose)}
    complete(
        program,
        reads_round=Op.FIGHT_ROUND in operators,
        shows_key_order=Op.KEYS in loops or any(map(typed.shows_key_order, parts)),
        needs_kinds=bool(program.dice or operators & typed.NEED_KINDS) or typed.needs_kinds(one.root for one in told),
    )


def _handed_on(step: Do, caller: ActionRule) -> dict[str, tuple[str, t.Type]]:
    """The name and the type of each value, by key."""
    inherited = {one.key: (one.name, one.type) for one in caller.inputs.values()}
    return inherited | {name: (name, code.root.type) for name, code in step.given.items()}


def mismatch(step: Do, caller: ActionRule, callee: ActionRule) -> Problem | None:
    """Why this step cannot run `callee`, if it cannot."""
    place, offered = step.action.scalar.place, _handed_on(step, caller)
    for name, field in callee.inputs.items():
        if field.key in offered:
            _, actual = offered[field.key]
            if not t.fits(actual, field.type) and not t.fits(t.required(actual), field.type):
                message = f"`{name}` is {t.described(actual)} here, but `{callee.name}` takes {t.described(field.type)}"
                return place.problem("type", message, "give it under `with`, or declare the two alike")
        elif field.default is MISSING and not _fills_itself(field, callee) and not caller.incomplete:
            if place.source in field.place.source.extends:  # the house rule's action must fit the game's step
                meant = _likely(name, [one for one, _ in offered.values() if not callee.inputs.declared(one)])
                hint = f"name it `{meant}`" if meant else "give it a default, or remove it"
                message = f"`{name}` is not among the values that {place.file_and_line} hands on"
                return field.place.problem("missing", message, hint)
            return place.problem("missing", f"`{callee.name}` needs the input `{name}`", f"add `with: {{{name}: ...}}`")
    for name, (_, type) in step.outcome.items():
        if (result := callee.results.find(name)) is None or not t.fits(result.type, type):
            message = f"`{callee.name}` has no result `{name}` that is {t.described(type)}"
            return place.problem("type", message, "give every action that can run here that result")
    return None


def _fills_itself(field: Field, action: ActionRule) -> bool:
    has_defender = any(one.key == "defender" for one in action.characters)
    return field.type is t.CHARACTER or (field.is_party and (field.key == "allies" or has_defender))


def _check_inputs(c: Context) -> None:
    callers = {step: action for action in c.program.all_actions for step in action.calls}
    seen: set[tuple[Do, ActionRule]] = set()
    # Handing an action on as an input can make it a candidate somewhere else.
    while fresh := [(step, one) for step in callers for one in step.callees if (step, one) not in seen]:
        seen.update(fresh)
        for step, callee in fresh:
            offered = _handed_on(step, callers[step])
            problem = mismatch(step, callers[step], callee)
            c.problems.add(*([problem] if problem else _unfilled(step, callers[step], callee)))
            for field in (one for one in callee.inputs.values() if one.key in offered):
                t.flow(offered[field.key][1], field.type)


def _unfilled(step: Do, caller: ActionRule, callee: ActionRule) -> Iterator[Problem]:
    """An input that nothing fills takes its default, which is a slip if a value of another name was meant for it."""
    offered, at = _handed_on(step, caller), step.place.file_and_line
    spare = [(name, type) for name, type in offered.values() if not callee.inputs.declared(name)]
    from_field = not isinstance(step.action.root, typed.Literal | typed.Conditional)
    for name, field in callee.inputs.items():
        if field.key in offered or caller.incomplete:
            continue
        fitting = [other for other, type in spare if t.fits(type, field.type)]
        is_blank = field.type is t.CHARACTER and field.default is MISSING
        if is_blank and list(caller.inputs) == ["bearer", "giver"]:
            message = f"`{name}` is a blank sheet when this runs `{callee.name}`"
            yield step.place.problem("blank-character", message, f"add `with: {{{name}: bearer}}`", "warning")
        elif is_blank and fitting:
            targets = (one.target.root for one in callee.all_steps() if isinstance(one, typed.Set))
            changed = {one.key for root in targets for one in typed.walk(root) if isinstance(one, typed.Local)}
            message = (
                f"`{name}` is a blank sheet when {at} runs `{callee.name}`, since nothing is handed on by that name"
            )
            hint = f"name it {' or '.join(f'`{other}`' for other in reversed(fitting))}"
            hint += "" if from_field else f", or add `with: {{{name}: {fitting[-1]}}}` there"
            severity: Severity = "warning" if field.key in changed or from_field else "note"
            yield field.place.problem("blank-character", message, hint, severity)
        elif from_field and (meant := _likely(name, fitting)):
            message = f"no value is handed on as `{name}`, so it always has its default"
            yield field.place.problem("unknown-name", message, f"name it `{meant}`, as {at} does", "warning")


def _likely(name: str, others: list[str]) -> str | None:
    shortened = (one for one in others if len(name) > 2 and fold(one).startswith(fold(name)))
    return next(shortened, None) or closest(name, others)


class _UseGraph:
    """Follows every use of one rule by another, once."""

    def __init__(self, c: Context, steps: list[Step]) -> None:
        self._c = c
        self._once = _calls_in(*((step,) for step in steps if step.once))
        self._of_effects = _calls_in(*(step.then for step in steps if isinstance(step, typed.Guarded)))
        self.rolls: dict[Rule, bool] = {}  # each comes after all that it uses
        self._depth: dict[Rule | None, int] = {}
        self._path: dict[Rule, tuple[Code, Expr] | None] = {}  # with where each was reached from

    def visit(self, rule: Rule, used_at: tuple[Code, Expr] | None = None) -> bool:
        """Whether the rule may roll dice."""
        if rule in self.rolls:
            return self.rolls[rule]
        if rule in self._path:
            self._report_cycle(rule, used_at)
            return False
        self._path[rule] = used_at
        rolls, depth = False, 0
        for used, where in used_by(rule) if len(self._path) <= 4 * limits.CALL_DEPTH else ():
            if not (where and where[1] in self._once):  # that cannot come round twice
                rolls |= used is None or self.visit(used, where or used_at)
                depth = max(depth, self._depth.get(used, 0))
        if isinstance(rule, ActionRule | FormulaRule) and (depth := depth + 1) > limits.CALL_DEPTH:
            message = f"`{rule.name}` is past the limit of {limits.CALL_DEPTH} rules calling one another"
            raise rule.place.error("limit", message, "join some of them")
        del self._path[rule]
        self.rolls[rule], self._depth[rule] = rolls, depth
        return rolls

    def _report_cycle(self, rule: Rule, used_at: tuple[Code, Expr] | None) -> None:
        path = list(self._path)
        loop = path[path.index(rule) :]
        owned = {formula for one in loop if isinstance(one, Field) for formula in sheet_formulas(one)}
        named = [one for one in loop if not isinstance(one, t.RuleType) and one not in owned]
        hint = "make one of them a plain value" if owned else "a rule cannot use itself: loop with `repeat` instead"
        sites = (*map(self._path.get, loop[1:]), used_at)
        if site := next((one for one in sites if one and one[1] in self._of_effects), None):
            used_at, hint = site, "add `once: true` to this step, so that it cannot set itself off"
        elif isinstance(named[0], ActionRule):
            hint += ", or add `once: true` to this step"
        place = used_at[0].place(used_at[1]) if used_at else named[0].place
        chain = " -> ".join(one.name for one in [*named, named[0]])
        self._c.error(place, "cycle", f"this goes round in a circle: {chain}", hint)

    def forbid_dice(self, code: Code, what: str, hint: str) -> None:
        for used, (_, expr) in used_in(code):
            # A field's own dice are reported at the field.
            if used is None or (not isinstance(used, Field) and self.visit(used)):
                self._c.error(code.place(expr), "dice-not-allowed", f"{what} may roll no dice", hint)
                return


def _calls_in(*blocks: typed.Block) -> set[Expr]:
    return {step.action.root for block in blocks for step in typed.walk_steps(block) if isinstance(step, Do)}
