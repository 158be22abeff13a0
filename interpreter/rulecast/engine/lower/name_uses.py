"""How an action reads a name: what exact odds need to know before they take a short cut."""

from rulecast.language.model import typed
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.program import ActionRule
from rulecast.language.model.typed import Expr


def _parts_of(action: ActionRule) -> list[list[Expr]]:
    """Of each formula that can bear on its outcome."""
    steps = (step for step in action.all_steps() if not isinstance(step, typed.Say))
    return [list(typed.walk(code.root)) for step in steps for code in step.codes]


def is_read_once(action: ActionRule, key: str) -> bool:
    names = ({one.key for one in parts if isinstance(one, typed.Local)} for parts in _parts_of(action))
    return sum(key in read for read in names) == 1


def reads_order(action: ActionRule, key: str) -> bool:
    """Whether the order of the items in the list of this name can make a difference."""
    parts = [part for formula in _parts_of(action) for part in formula]
    blind: set[Expr] = set()
    for part in parts:
        if isinstance(part, typed.Fold) and part.kind not in (FoldKind.LIST, FoldKind.POOL) and not part.by:
            blind.add(part.over)
        elif isinstance(part, typed.Operation) and part.operator in (Op.SIZE, Op.IN, Op.DISCARD, Op.TO_DECK):
            blind.add(part.operands[-1])
        elif isinstance(part, typed.Operation) and part.operator is Op.JOIN and part in blind:
            blind.update(part.operands)
    return any(isinstance(part, typed.Local) and part.key == key and part not in blind for part in parts)
