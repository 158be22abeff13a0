"""What was given for a fight, and has no part in it."""

from collections.abc import Iterator

from rulecast.base.names import listed
from rulecast.base.problems import Problem
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.facts import Assumptions
from rulecast.engine.lower.ir import Const, Reg
from rulecast.engine.lower.lowering import Lowering
from rulecast.fight import moves
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import everyone
from rulecast.fight.stages import actions_in
from rulecast.language.model.uses import fields_used
from rulecast.language.model.values import Value


def unused_values(line_up: LineUp) -> list[Problem]:
    """Warnings of characters who are on no side, and notes on the given values that no fighter's moves can read."""
    scene, fighters = line_up.scene, [*dict.fromkeys(who for leg in line_up.legs for who in leg.fighters)]
    hint = f"the fighters are {listed(fighters)}: name one of them, or add this one to a side"
    onlookers = [
        scene.brought_in[who].problem("no-side", f"`{who}` is brought in here, but is on no side", hint, "warning")
        for who in scene.brought_in
        if who not in fighters
    ]
    if scene.given and moves.shares_moves(line_up):
        _note_fields_named(line_up)
    if not scene.read.issuperset(scene.given):
        lower_every_move(line_up)
    return onlookers + scene.unread("this fight") if scene.given else onlookers


def _note_fields_named(line_up: LineUp) -> None:
    """General moves read a field for everyone or for nobody, so this tells nearly as much as lowering them."""
    actions = actions_in(stage for leg in line_up.legs for stage in leg.stages)
    names = {one.name for one in fields_used(*line_up.rules.formulas, *actions)}
    line_up.scene.read.update((who, name) for who, name in line_up.scene.given if who and name in names)


def lower_every_move(line_up: LineUp) -> None:
    """Lowering notes in the scene what the rules may read."""
    for leg in line_up.legs:
        is_shared, lowered = moves.shares_moves(leg), set[object]()
        for move, roles in _moves_of(leg):
            if (key := move if is_shared else (move, roles)) not in lowered:
                given = [Reg() if is_shared else Const(one) for one in roles]
                moves.lowered(leg, Lowering(leg.facts(), Watch.NOTHING, Assumptions()), move, given)
                lowered.add(key)


def _moves_of(leg: LineUp) -> Iterator[tuple[moves.Move, tuple[Value, ...]]]:
    """Each fighter's, against their first enemy and back."""
    machine = leg.order_of_play()
    standing = machine.standing(everyone(len(leg.fighters)), 0)
    yield from ((moves.lapse, ()), (moves.answers, ()))
    for seat, who in enumerate(leg.fighters):
        yield moves.status, (who,)
        if leg.rules.initiative:
            yield moves.initiative, (who,)
        enemy = standing.usual_target(seat)
        for action in actions_in(leg.stages):
            for attacker, defender in ((seat, None), (seat, enemy), (enemy, seat)):
                yield moves.move_for(leg, machine.due(action, attacker, standing, defender))
