"""The `fight` section."""

from rulecast.base import limits
from rulecast.base.names import suggest
from rulecast.base.problems import Problems
from rulecast.language.check.fields import own_character
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import notes_of
from rulecast.language.check.scope import formula_scope
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field, FightRules, FormulaRule
from rulecast.language.model.values import MISSING
from rulecast.source.nodes import Mapping, Scalar, formula_scalar, is_wrapped

_OF_ACTIONS = ("round", "start", "before_round", "before_turn", "after_turn")
_NEEDED = {"round": "list the actions of a round", "out": "say when a fighter is out: `out: hp == 0`"}


def read_fight(literals: Literals) -> FightRules | None:
    tree, problems = literals.program.tree, literals.problems
    if not isinstance(node := tree.get("fight"), Mapping):
        return None
    for key, hint in _NEEDED.items():
        if key not in node and not node.incomplete:
            problems.error(tree.key("fight").place, "missing", f"`fight` has no `{key}`", hint)
    own = own_character(node)
    parties = tuple(Field(name, t.ListType(t.CHARACTER), node.place) for name in ("allies", "enemies"))
    target = literals.declared_formula(node, "target", "target", own + parties, t.CHARACTER)
    out, down = (literals.declared_formula(node, key, key, own, t.BOOL) for key in ("out", "down"))
    actions = {key: _actions(node, key, literals) for key in _OF_ACTIONS}
    actions |= {f"by_hand_{key}": _actions(node.mapping("by_hand"), key, literals) for key in ("before", "after")}
    actions["together"] = _actions(node, "together", literals, among=actions["round"])
    initiative, how = _initiative(node, own, literals), node.mapping("initiative")
    limit, notes = None, notes_of(node, "fight")
    if written := node.get("limit"):
        rounds = Field("limit", t.INT, written.place, low=1)
        limit, marks = literals.field_value(written, rounds, "limit")
        if isinstance(limit, int) and limit > limits.ROUNDS:
            problems.error(written.place, "limit", f"this is past the limit of {limits.ROUNDS:,} rounds", "give fewer")
        notes = notes._replace(marks=notes.marks + marks)
    if out is None:
        return None
    rules = FightRules(initiative, (), out, limit, notes, target=target, down=down)._replace(**actions)  # type: ignore[arg-type]
    return rules._replace(rolled_once=how.text("rolled") == "once", by_side=how.text("by") == "side")


def _initiative(fight: Mapping, own: tuple[Field, ...], literals: Literals) -> FormulaRule | None:
    node, key = fight, "initiative"
    if isinstance(long := fight.get(key), Mapping) and not is_wrapped(long):
        node, key = long, "is"
        if key not in long and not long.incomplete:
            hint = "say what is rolled: `is: d6`"
            literals.problems.error(fight.key("initiative").place, "missing", "`initiative` has no `is`", hint)
    is_list = False
    if scalar := formula_scalar(node.get(key)):  # its faults are reported when it is checked with all the others
        found = Formulas(literals.program, Problems()).code(scalar, formula_scope(own), None).root.type
        is_list = isinstance(found, t.ListType) or (found is t.UNKNOWN and scalar.text.strip().startswith("["))
    return literals.declared_formula(node, key, "initiative", own, t.ListType(t.NUMBER) if is_list else t.NUMBER)


def _actions(
    node: Mapping, key: str, literals: Literals, among: tuple[ActionRule, ...] | None = None
) -> tuple[ActionRule, ...]:
    program, problems, found = literals.program, literals.problems, []
    for item in (one for one in node.items(key) if isinstance(one, Scalar)):
        if (action := program.actions.find(item.text)) is None:
            if not program.incomplete:
                hint = suggest(item.text, program.actions)
                problems.error(item.place, "unknown-name", f"there is no action `{item.text}`", hint)
            continue
        found.append(action)
        if among is not None and action not in among:
            hint = f"add it to `round`, or take it out of `{key}`"
            problems.error(item.place, "unknown-name", f"`{action.name}` is not an action of `round`", hint)
        for name, field in action.inputs.items() if among is None else ():
            is_fighter = field.key in ("attacker", "defender")
            if not t.fits(t.CHARACTER, field.type) if is_fighter else field.default is MISSING and not field.is_party:
                hint = (
                    "a fight gives an action the characters `attacker` and `defender`, and `allies` and `enemies` "
                    "as a `list of character`; other inputs need a default"
                )
                problems.error(item.place, "type", f"a fight cannot give `{name}` to `{action.name}`", hint)
    return tuple(found)
