"""The steps that effects bring: `give`, `lift`, and their patches to actions."""

from collections.abc import Callable, Iterator

from rulecast.base.names import canonical, fold, listed, shortened, suggest
from rulecast.language.check.context import Context
from rulecast.language.check.effects import check_lasts
from rulecast.language.check.fields import Declarations
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.scope import Binding, Scope
from rulecast.language.effects.machinery import (
    NOTHING,
    TICKS,
    EffectOnBearer,
    SilentSteps,
    apply,
    both,
    fixed,
    holds,
    local,
)
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Effect, EffectPatch, Field
from rulecast.language.model.typed import Block, Head, Step
from rulecast.language.model.values import Pool, Word
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, under_key
from rulecast.source.patches import PATCH_KINDS, Patch, apply_patches

# The keys of the step that a patch is wrapped in. No file can have them.
GUARD, _ROLE, _KIND, _STEP = "(effect)", "(as)", "(kind)", "(step)"
_TO, _BY = local("#to"), local("#by")
_BLANK: dict[t.Type, object] = {t.INT: 0, t.NUMBER: 0, t.BOOL: False, t.TEXT: "", t.POOL: Pool()}


def with_effect_patches(d: Declarations) -> Iterator[tuple[ActionRule, Mapping]]:
    """Each action as it is written, with the patches woven in; then the effects' steps around a turn, as actions."""
    patches: dict[ActionRule, list[Patch]] = {}
    for name, _, node in d.section("effects"):
        for key, _ in (actions := node.mapping("actions")):
            action = d.find_action(key)
            for one in actions.items(fold(key.text)):
                if action and isinstance(one, Mapping) and (role := _role(d, action, key, one)):
                    patches.setdefault(action, []).extend(_patches(name, role, one))
    for name, _, node in d.section("actions"):
        action = d.program.actions[name]
        yield action, apply_patches(name, node, patches[action], d.problems) if action in patches else node
    for name, _, node in d.section("effects"):
        for moment in (one for one in ("before_turn", "after_turn") if one in node):
            yield getattr(d.program.effects[name], moment), under_key("steps", node.pairs[moment][1])


def _role(c: Context, action: ActionRule, key: Scalar, node: Mapping) -> str | None:
    """It may be left out where there is just one character."""
    people = [name for name, field in action.inputs.items() if t.required(field.type) is t.CHARACTER]
    hint = f"give `as` one of {listed(people)}" if people else "give the action an input of the type `character`"
    if isinstance(role := node.get("as"), Scalar):
        if (name := action.inputs.declared(role.text)) in people:
            return name
        if not action.incomplete:
            message = f"`{shortened(role.text)}` is not a character among the inputs of `{action.name}`"
            c.error(role, "unknown-name", message, suggest(role.text, people, hint))
    elif len(people) == 1:
        return people[0]
    elif role is None and not node.incomplete:
        c.error(key, "missing", f"this does not say who in `{action.name}` bears the effect", hint)
    return None


def _patches(effect: str, role: str, node: Mapping) -> Iterator[Patch]:
    for kind in (one for one in node.pairs if one in PATCH_KINDS):
        for step, steps in node.mapping(kind):
            parts = {GUARD: effect, _ROLE: role, _KIND: kind, _STEP: canonical(step.text)}
            guard = Mapping(*step.place[:3], ((step.reworded(key), step.reworded(one)) for key, one in parts.items()))
            guard.put("then", steps if isinstance(steps, Sequence) else Sequence(*step.place[:3], [steps]))
            yield Patch("unless" if kind == "instead" else kind, step, [guard])


def guarded(
    c: Context, node: Mapping, action: ActionRule, scope: Scope, steps_in: Callable[[list[Node], Scope], Block]
) -> Block:
    """A patch. What it stands `instead` of is under `else`."""
    name, role, kind, step = (node.text(key) or "" for key in (GUARD, _ROLE, _KIND, _STEP))
    effect, field, at = c.program.effects[name], action.inputs[role], node.key(GUARD)
    make, who, own, usual = SilentSteps(at), local(field.key, field.type), Scope(scope), Scope(scope)
    bearing = EffectOnBearer(effect, apply(t.CHARACTER, Op.PRESENT, who) if isinstance(field.type, t.Maybe) else who)
    test = bearing.is_borne if bearing.bearer is who else both(holds(who, Op.UNEQUAL, NOTHING), bearing.is_borne)
    before, then = list[Step](), list[Step]()
    if _is_free("bearer", scope, at):
        own.add(Binding("bearer", field.key, field.type, at.place, "effect"))
    if _is_free("giver", scope, at):
        then.append(make.let(own.bind("giver", t.CHARACTER, at.place, "effect").key, bearing.giver))
    written, otherwise = steps_in(node.items("then"), own), steps_in(node.items("else"), usual)
    complete(effect, patches=(*effect.patches, EffectPatch(action.name, role, kind, step, written)))
    then += written
    # Later steps read what the replaced step named. So a variable is declared, and each way ends by setting it.
    for theirs in (one for one in usual if one not in list(scope)):
        ours = own.find(theirs.name, at.source)
        type = t.common(ours.type, theirs.type) if ours and theirs.kind != "outcome" else None
        variable = scope.bind(theirs.name, type or t.UNKNOWN, theirs.place)
        if ours and type:
            blank = fixed(() if isinstance(type, t.ListType) else _BLANK.get(type), type)
            before.append(typed.Let(*make.head, variable.key, "", make.code(blank), is_variable=True))
            then.append(_setting(make, variable, ours))
            otherwise += (_setting(make, variable, theirs),)
        else:
            hint = f"`let` `{theirs.name}` here too, as {t.described(theirs.type)}"
            if theirs.kind == "outcome":
                hint = "patch the action that it runs, or add steps `before` or `after` it"
            message = f"`{step}` is replaced here, and later steps need the `{theirs.name}` that it names"
            c.error(at, "missing", message, hint)
    if effect.notes.marks:  # they count only for someone who bears it
        then = [typed.Group(None, effect.notes._replace(label=None, hidden=False), *make.head[2:], tuple(then))]
    return *before, make.guard(effect, test, tuple(then), otherwise)


def _is_free(name: str, scope: Scope, at: Scalar) -> bool:
    return (found := scope.find(name, at.source)) is None or found.kind == "effect"


def _setting(make: SilentSteps, variable: Binding, source: Binding) -> Step:
    source.used, value = True, local(source.key, source.type)
    if source.type is t.POOL and variable.type is not t.POOL:
        value = apply(t.INT, Op.TOTAL, value)
    target, field = local(variable.key, variable.type), Field(variable.key, variable.type, variable.place)
    return typed.Set(*make.head, make.code(target), field, make.code(value))


def give_or_lift(c: Formulas, kind: str, head: Head, node: Mapping, action: ActionRule, scope: Scope) -> Step:
    program, (at, written), is_given = c.program, node.pairs[kind], kind == "give"
    if isinstance(written, Scalar) and program.effect_type.members.find(written.text):
        written = written.reworded(canonical(written.text))
    which = c.code(written, scope, t.Maybe(program.effect_type))
    who = c.code(node.pairs["to" if is_given else "from"][1], scope, t.CHARACTER)
    lasts, make = c.optional(node, "lasts", scope, t.INT), SilentSteps(at)
    steps = [make.let("#to", who)]
    if is_given:
        steps.append(make.let("#by", head[3].by or next((local(one.key) for one in action.characters), _TO)))

    def change(effect: Effect) -> Block:
        bearing = EffectOnBearer(effect, _TO, at)
        return bearing.give(_BY, lasts and TICKS) if is_given else (bearing.end_if(bearing.is_borne),)

    effect = program.effects.get(which.root.value) if isinstance(which.root, typed.Literal) else None
    if effect and effect.when:
        message = f"`{effect.name}` comes and goes with its `when`, so no step can {kind} it"
        c.error(written, "read-only", message, f"change what it depends on: {effect.when.text}")
    if lasts:
        check_lasts(c, lasts)
        steps.append(make.timing(effect.label if effect else "lasts", lasts))
    if effect:
        steps += change(effect)
    elif not isinstance(which.root, typed.Literal):
        steps.append(typed.Let(*make.head[:3], typed.Wording(), "#effect", "effect", which))
        for one in (one for one in program.effects.values() if not one.when):
            is_meant = holds(local("#effect", which.root.type), Op.EQUAL, fixed(Word(one.name), program.effect_type))
            steps.append(make.guard(one, is_meant, change(one)))
    return (typed.Give if is_given else typed.Lift)(*head, tuple(steps), effect, which, who, lasts)
