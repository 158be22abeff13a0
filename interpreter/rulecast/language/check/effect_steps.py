"""The steps that effects bring: `give`, `lift`, and their patches to actions."""

from collections.abc import Callable, Iterator

from rulecast.base.names import canonical, fold, listed, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.effects import check_lasts, written_effects
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.scope import Binding, Scope
from rulecast.language.effects.machinery import Machinery, apply, both, fixed, giver_of, local, read
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Effect, EffectPatch, Field, Program
from rulecast.language.model.typed import Block, Code, Expr, Head, Step
from rulecast.language.model.values import Pool, Word
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence
from rulecast.source.patches import PATCH_KINDS, Patch

# The keys of the step that a patch is wrapped in. No file can have them.
GUARD, _ROLE, _KIND, _STEP = "(effect)", "(as)", "(kind)", "(step)"
_TO, _BY = local("#to"), local("#by")
_BLANK = {t.INT: 0, t.NUMBER: 0, t.BOOL: False, t.TEXT: "", t.POOL: Pool()}


def effect_patches(program: Program, problems: Problems) -> dict[ActionRule, list[Patch]]:
    found: dict[ActionRule, list[Patch]] = {}
    for effect, node in written_effects(program):
        for key, _ in (actions := node.mapping("actions")):
            action = program.actions.find(key.text)
            if action is None and not program.incomplete:
                hint = suggest(key.text, program.actions)
                problems.error(key.place, "unknown-name", f"there is no action `{shortened(key.text)}`", hint)
            for one in actions.items(fold(key.text)):
                if action and isinstance(one, Mapping) and (role := _role(action, key, one, problems)):
                    found.setdefault(action, []).extend(_patches(effect, role, one))
    return found


def _role(action: ActionRule, key: Scalar, node: Mapping, problems: Problems) -> Scalar | None:
    """It may be left out where there is just one character."""
    people = [name for name, field in action.inputs.items() if t.required(field.type) is t.CHARACTER]
    hint = f"give `as` one of {listed(people)}" if people else "give the action an input of the type `character`"
    if isinstance(role := node.get("as"), Scalar):
        if action.inputs.declared(role.text) in people:
            return role
        message = f"`{shortened(role.text)}` is not a character among the inputs of `{action.name}`"
        if not action.incomplete:
            problems.error(role.place, "unknown-name", message, suggest(role.text, people, hint))
    elif len(people) == 1:
        return key.reworded(people[0])
    elif role is None and not node.incomplete:
        problems.error(key.place, "missing", f"this does not say who in `{action.name}` bears the effect", hint)
    return None


def _patches(effect: Effect, role: Scalar, node: Mapping) -> Iterator[Patch]:
    for kind in (one for one in node.pairs if one in PATCH_KINDS):
        for step, steps in node.mapping(kind):
            parts = {GUARD: step.reworded(effect.name), _ROLE: role, _KIND: step.reworded(kind), _STEP: step}
            guard = Mapping(*step.place[:3], ((step.reworded(key), value) for key, value in parts.items()))
            guard.put("then", steps if isinstance(steps, Sequence) else Sequence(*step.place[:3], [steps]))
            yield Patch("unless" if kind == "instead" else kind, step, [guard])


def guarded(
    node: Mapping, action: ActionRule, scope: Scope, formulas: Formulas, steps_in: Callable[[list[Node], Scope], Block]
) -> Block:
    """A patch. What it stands `instead` of is under `else`."""
    effect, role = formulas.program.effects[node.text(GUARD) or ""], node.text(_ROLE) or ""
    make = Machinery(node.key(GUARD))
    field, own, usual = action.inputs[action.inputs.declared(role) or role], Scope(scope), Scope(scope)
    bearer = who = local(field.key, field.type)
    if isinstance(field.type, t.Maybe):
        bearer = apply(t.CHARACTER, Op.PRESENT, who)
    test = read(bearer, effect.borne)
    if bearer is not who:
        test = both(apply(t.BOOL, Op.UNEQUAL, who, fixed(None, t.NONE)), test)
    opening: list[Step] = []
    if _is_free("bearer", scope, make.at):
        own.add(Binding("bearer", field.key, field.type, make.at.place, "effect"))
    if _is_free("giver", scope, make.at):
        opening.append(make.let(own.bind("giver", t.CHARACTER, make.at.place, "effect").key, giver_of(effect, bearer)))
    written, otherwise = steps_in(node.items("then"), own), steps_in(node.items("else"), usual)
    patch = EffectPatch(action.name, field.name, node.text(_KIND) or "", canonical(node.text(_STEP) or ""), written)
    complete(effect, patches=(*effect.patches, patch))
    before, then = list[Step](), (*opening, *written)
    for theirs in (one for one in usual if one not in list(scope)):
        ours = own.find(theirs.name, make.at.source)
        if shared := _shared_name(ours, theirs, make, scope, formulas.problems):
            before.append(shared[0])
            then, otherwise = (*then, shared[1]), (*otherwise, shared[2])
    guard = make.guard(effect, test, then, otherwise)
    if effect.notes.marks:  # they count only for someone who bears it
        complete(
            guard, then=(typed.Group(None, effect.notes._replace(label=None, hidden=False), *make.head[2:], then),)
        )
    return *before, guard


def _is_free(name: str, scope: Scope, at: Scalar) -> bool:
    return (found := scope.find(name, at.source)) is None or found.kind == "effect"


def _shared_name(ours: Binding | None, theirs: Binding, make: Machinery, scope: Scope, problems: Problems) -> Block:
    """Later steps read what the replaced step named. So a variable is declared, and each way ends by setting it."""
    type = ours and theirs.kind != "outcome" and t.common(ours.type, theirs.type)
    if not ours or not type:
        message = f"`{make.at.text}` is replaced here, and later steps need the `{theirs.name}` that it names"
        hint = f"`let` `{theirs.name}` here too, as {t.described(theirs.type)}"
        if theirs.kind == "outcome":
            hint = "patch the action that it runs, or add steps `before` or `after` it"
        problems.error(make.at.place, "missing", message, hint)
        scope.bind(theirs.name, t.UNKNOWN, theirs.place)
        return ()
    ours.used = theirs.used = True
    key = scope.bind(theirs.name, type, theirs.place).key

    def setting(binding: Binding) -> Step:
        value = local(binding.key, binding.type)
        value = apply(t.INT, Op.TOTAL, value) if binding.type is t.POOL and type is not t.POOL else value
        return typed.Set(*make.head, make.code(local(key, type)), Field(key, type, theirs.place), make.code(value))

    blank = () if isinstance(type, t.ListType) else _BLANK.get(type) if isinstance(type, t.Simple) else None
    return (
        typed.Let(*make.head, key, "", make.code(fixed(blank, type)), is_variable=True),
        setting(ours),
        setting(theirs),
    )


def give_or_lift(kind: str, head: Head, node: Mapping, action: ActionRule, scope: Scope, formulas: Formulas) -> Block:
    program, make, target = formulas.program, Machinery(node.key(kind)), node.get("to" if kind == "give" else "from")
    written = node.pairs[kind][1]
    if isinstance(written, Scalar) and program.effect_type.members.find(written.text):
        written = written.reworded(canonical(written.text))
    which = formulas.code(written, scope, t.Maybe(program.effect_type))
    if target is None:
        return ()
    who = formulas.code(target, scope, t.CHARACTER)
    lasts = formulas.code(node.pairs["lasts"][1], scope, t.INT) if "lasts" in node else None
    steps = [make.let("#to", who)]
    if kind == "give":
        first = next((local(one.key) for one in action.characters), _TO)
        steps.append(make.let("#by", head[3].by or first))

    def change(effect: Effect) -> Block:
        if kind == "give":
            return make.give(effect, _TO, _BY, lasts and local("#ticks", t.INT))
        return (make.when(read(_TO, effect.borne), *make.end(effect, _TO)),)

    effect = program.effects.get(which.root.value) if isinstance(which.root, typed.Literal) else None
    if effect and effect.when:
        message = f"`{effect.name}` comes and goes with its `when`, so no step can {kind} it"
        formulas.problems.error(written.place, "read-only", message, f"change what it depends on: {effect.when.text}")
    if lasts:
        check_lasts(lasts, program, formulas.problems)
        steps.append(make.timing(effect.label if effect else "lasts", lasts))
    if effect:
        steps += change(effect)
    elif not isinstance(which.root, typed.Literal):
        steps += _whichever(which, make, program, change)
    step = typed.Give if kind == "give" else typed.Lift
    return (step(*head, tuple(steps), effect, which, who, lasts),)


def _whichever(which: Code, make: Machinery, program: Program, change: Callable[[Effect], Block]) -> Iterator[Step]:
    yield typed.Let(*make.head[:3], typed.Wording(), "#effect", "effect", which)
    for effect in (one for one in program.effects.values() if not one.when):
        name: Expr = fixed(Word(effect.name), program.effect_type)
        yield make.guard(effect, apply(t.BOOL, Op.EQUAL, local("#effect", which.root.type), name), change(effect))
