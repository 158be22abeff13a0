"""The `fight` section."""

from rulecast.base import limits
from rulecast.base.names import suggest
from rulecast.language.check.fields import own_character
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import notes_of
from rulecast.language.model import types as t
from rulecast.language.model.program import Action, Field, FightRules
from rulecast.language.model.values import MISSING
from rulecast.source.nodes import Mapping, Scalar

_DEFAULT_ROUNDS = 100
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
    initiative = literals.declared_formula(node, "initiative", "initiative", own, t.NUMBER)
    target = literals.declared_formula(node, "target", "target", own + parties, t.CHARACTER)
    out, down = (literals.declared_formula(node, key, key, own, t.BOOL) for key in ("out", "down"))
    round, start, before_round = (_actions(node, key, literals) for key in ("round", "start", "before_round"))
    before, after = (_actions(node.mapping("by_hand"), key, literals) for key in ("before", "after"))
    together = _actions(node, "together", literals, among=round)
    limit, notes = _DEFAULT_ROUNDS, notes_of(node, "fight")
    if written := node.get("limit"):
        rounds = Field("limit", t.INT, written.place, low=1)
        limit, marks = literals.field_value(written, rounds, "limit")
        if isinstance(limit, int) and limit > limits.ROUNDS:
            problems.error(written.place, "limit", f"this is past the limit of {limits.ROUNDS:,} rounds", "give fewer")
        notes = notes._replace(marks=notes.marks + marks)
    if out is None:
        return None
    return FightRules(initiative, round, out, limit, notes, start, before_round, together, target, down, before, after)


def _actions(
    node: Mapping, key: str, literals: Literals, among: tuple[Action, ...] | None = None
) -> tuple[Action, ...]:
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
