"""The `fight` section."""

from typing import Any

from rulecast.base import limits
from rulecast.base.problems import Problems
from rulecast.language.check.fields import Declarations, own_character
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.notes import notes_of
from rulecast.language.check.scope import formula_scope
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule, Field, FightRules, FormulaRule
from rulecast.language.model.values import MISSING
from rulecast.source.nodes import Mapping, Scalar, formula_scalar, is_wrapped

Actions = tuple[ActionRule, ...]
_OF_ACTIONS = ("round", "start", "before_round", "before_turn", "after_turn")
_NEEDED = {"round": "list the actions of a round", "out": "say when a fighter is out: `out: hp == 0`"}
_WHAT_IS_GIVEN = (
    "a fight gives an action the characters `attacker` and `defender`, and `allies` and `enemies` "
    "as a `list of character`; other inputs need a default"
)


def read_fight(d: Declarations) -> FightRules | None:
    if not isinstance(node := d.program.tree.get("fight"), Mapping):
        return None
    for key, hint in _NEEDED.items():
        if key not in node and not node.incomplete:
            d.error(d.program.tree.key("fight"), "missing", f"`fight` has no `{key}`", hint)
    own, how = own_character(node), node.mapping("initiative")
    parties = tuple(Field(name, t.ListType(t.CHARACTER), node.place) for name in ("allies", "enemies"))
    rules: dict[str, Any] = {"target": d.formula(node, "target", "target", own + parties, t.CHARACTER)}
    rules |= {key: d.formula(node, key, key, own, t.BOOL) for key in ("out", "down")}
    rules |= {key: _actions(d, node, key) for key in _OF_ACTIONS}
    rules |= {f"by_hand_{key}": _actions(d, node.mapping("by_hand"), key) for key in ("before", "after")}
    rules |= {"together": _actions(d, node, "together", among=rules["round"]), "initiative": _initiative(d, node, own)}
    rules |= {"rolled_once": how.text("rolled") == "once", "by_side": how.text("by") == "side"}
    limit, notes = None, notes_of(node, "fight")
    if written := node.get("limit"):
        limit, marks = d.literals.field_value(written, Field("limit", t.INT, written.place, low=1), "limit")
        notes = notes.marked(marks)
        if isinstance(limit, int) and limit > limits.ROUNDS:
            d.error(written, "limit", f"this is past the limit of {limits.ROUNDS:,} rounds", "give fewer")
    return FightRules(**rules, limit=limit, notes=notes) if rules["out"] else None


def _initiative(d: Declarations, fight: Mapping, own: tuple[Field, ...]) -> FormulaRule | None:
    node, key = fight, "initiative"
    if isinstance(long := fight.get(key), Mapping) and not is_wrapped(long):
        node, key = long, "is"
        if key not in long and not long.incomplete:
            d.error(fight.key("initiative"), "missing", "`initiative` has no `is`", "say what is rolled: `is: d6`")
    is_list = False
    if scalar := formula_scalar(node.get(key)):  # its faults are reported when it is checked with all the others
        found = Formulas(d.program, Problems()).code(scalar, formula_scope(own), None).root.type
        is_list = isinstance(found, t.ListType) or (found is t.UNKNOWN and scalar.text.strip().startswith("["))
    return d.formula(node, key, "initiative", own, t.ListType(t.NUMBER) if is_list else t.NUMBER)


def _actions(d: Declarations, node: Mapping, key: str, among: Actions | None = None) -> Actions:
    found = []
    for item in node.items(key):
        if not isinstance(item, Scalar) or not (action := d.find_action(item)):
            continue
        found.append(action)
        if among is not None and action not in among:
            hint = f"add it to `round`, or take it out of `{key}`"
            d.error(item, "unknown-name", f"`{action.name}` is not an action of `round`", hint)
        for name, field in action.inputs.items() if among is None else ():
            is_fighter = field.key in ("attacker", "defender")
            if not t.fits(t.CHARACTER, field.type) if is_fighter else field.default is MISSING and not field.is_party:
                d.error(item, "type", f"a fight cannot give `{name}` to `{action.name}`", _WHAT_IS_GIVEN)
    return tuple(found)
