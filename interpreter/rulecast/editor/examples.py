"""Examples and bounds. They are checked only when they are run, so their scopes are worked out here."""

from collections.abc import Iterator

from rulecast.editor.formulas import bare_words_for, of_any_type, parts_of
from rulecast.editor.game_schema import node_at
from rulecast.language.check.scope import FormulaSetting, Scope
from rulecast.language.check.steps import action_scope
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Program
from rulecast.source.extents import Route
from rulecast.source.nodes import Mapping, Node, Scalar


def _action_of(program: Program, trial: Node | None) -> ActionRule | None:
    return program.actions.find(trial.text("do") or "") if isinstance(trial, Mapping) else None


def settings_in_examples(program: Program, tree: Mapping) -> Iterator[FormulaSetting]:
    """A path such as `attacker.weapon` reads as a formula over the inputs."""
    played = [one for item in tree.items("examples") if isinstance(item, Mapping) for one in item.items("play")]
    for trial in (*played, *(node for _, node in tree.mapping("balance"))):
        if isinstance(trial, Mapping) and (action := _action_of(program, trial)):
            asked = [key for part in ("expect", "chance", "keep") for key, _ in trial.mapping(part)]
            paths = [*(key for key, _ in trial.mapping("with")), *trial.items("vary"), *trial.items("best_of")]
            inputs = Scope().add_fields(action.inputs.values(), "input")
            for nodes, scope in (([*asked, *trial.items("given")], action_scope(action)), (paths, inputs)):
                yield from (FormulaSetting(one, scope, of_any_type) for one in nodes if isinstance(one, Scalar))


def is_path(route: Route) -> bool:
    return route[:1] in (("examples",), ("balance",)) and not {"with", "vary", "best_of"}.isdisjoint(route[2:])


def values_in_example(program: Program, tree: Mapping | None, route: Route) -> list[str]:
    """What a name under `with` or `expect` can be, and who can fight."""
    if route[0] == "balance" and route[2:3] == ("fight",):
        return [*program.characters]
    if route[0] not in ("examples", "balance") or route[-2:-1] not in (("with",), ("expect",)):
        return []
    action, given = _action_of(program, node_at(tree, route[:-2])), node_at(tree, route[:-1])
    keys = [key for key, _ in given if key.text == route[-1]] if isinstance(given, Mapping) else []
    if not (action and keys):
        return []
    parts = parts_of(program, FormulaSetting(keys[0], action_scope(action), of_any_type), keys[0].text)
    type = t.innermost(parts[-1].expr.type) if parts else None
    if type is t.BOOL:
        return ["true", "false"]
    return [*(program.characters if type is t.CHARACTER else bare_words_for(program, type))]
