"""What was given for a fight, and has no part in it."""

from rulecast.base.names import listed
from rulecast.base.problems import Problem
from rulecast.engine.lower.builder import Watch
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import Moves, needs_general_moves
from rulecast.fight.order import everyone
from rulecast.fight.stages import TESTING, actions_in
from rulecast.language.model.uses import fields_used


def unread(line_up: LineUp) -> list[Problem]:
    """Warnings of characters who are on no side, and notes on the given values that no fighter's moves can read."""
    scene, fighters = line_up.scene, [*dict.fromkeys(who for leg in line_up.legs for who in leg.fighters)]
    hint = f"the fighters are {listed(fighters)}: name one of them, or add this one to a side"
    onlookers = [
        scene.brought_in[who].problem("no-side", f"`{who}` is brought in here, but is on no side", hint, "warning")
        for who in scene.brought_in
        if who not in fighters
    ]
    if scene.given and needs_general_moves(line_up):
        _note_fields_named(line_up)
    if not scene.read.issuperset(scene.given):
        read_through(line_up)
    return onlookers + scene.unread("this fight") if scene.given else onlookers


def _note_fields_named(line_up: LineUp) -> None:
    """General moves read a field for everyone or for nobody, so this tells nearly as much as lowering them."""
    actions = actions_in(stage for leg in line_up.legs for stage in leg.stages)
    names = {one.name for one in fields_used(*line_up.rules.formulas, *actions)}
    line_up.scene.read.update((who, name) for who, name in line_up.scene.given if who and name in names)


def read_through(line_up: LineUp) -> None:
    """Lowering notes in the scene what the rules may read."""
    for leg in line_up.legs:
        moves, machine = Moves(leg, Watch.NOTHING), leg.order_of_play()
        standing = machine.standing(everyone(len(leg.fighters)), 0)
        moves.of(TESTING)
        moves.answers()
        for seat in standing.fighters:
            enemy = standing.usual_target(seat)
            if leg.rules.initiative:
                moves.initiative(seat)
            for action in actions_in(leg.stages):
                for attacker, defender in ((seat, None), (seat, enemy), (enemy, seat)):
                    moves.of(machine.due(action, attacker, standing, defender))
