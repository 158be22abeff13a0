"""The lines that change the table. Each command is a function of the referee and the line."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count

from rulecast.base import limits
from rulecast.base.english import series
from rulecast.base.names import fold, shortened, titled
from rulecast.engine.scene.sides import Casting, mention
from rulecast.language.model.program import SHARED
from rulecast.language.model.values import CharacterId, characters_in
from rulecast.play.acting import act, finish_dice, give_dice
from rulecast.play.adjusting import adjust, store_given
from rulecast.play.document import Data
from rulecast.play.encounter import Encounter
from rulecast.play.fight_state import Counts
from rulecast.play.lines import COMMANDS, TypedLine
from rulecast.play.referee import Referee
from rulecast.play.views import outcome
from rulecast.source.nodes import Scalar


def _fighter(encounter: Encounter, name: Scalar) -> CharacterId:
    if (who := encounter.who(name)) not in encounter.fight.fighters:
        raise name.place.error("no-side", f"`{who}` is on no side", f"give `add {who}` first")
    return who


def _newcomer(encounter: Encounter, node: Scalar, others: dict[str, Scalar], *, numbered: bool) -> Scalar:
    """A ready-made character whose name is taken gets a number."""
    name, base, _ = mention(node, "fighter", encounter.program)
    stored = encounter.sheets.find(name)
    is_taken = stored in encounter.fight.fighters or fold(name) in others
    if numbered or (is_taken and base is node and encounter.program.characters.find(name)):
        free = (f"{name}_{at}" for at in count(1 if numbered else 2))
        name = next(one for one in free if fold(one) not in others and not encounter.sheets.find(one))
        return Scalar(*node.place[:2], max(1, base.column - len(name) - 1), f"{name}:{base.text}")
    if is_taken or (stored and base is not node):
        hint = "choose another name" + ("" if is_taken else f", or bring them back as they are: `add {stored}`")
        raise node.place.error("duplicate", f"`{name}` is at the table already", hint)
    if not re.fullmatch(r"\w+", name) or fold(name) in ("to", "none", SHARED):
        hint = "use letters, digits and underscores, and not `to`, `none` or `shared`"
        raise node.place.error("bad-name", f"`{shortened(name)}` cannot be a fighter's name", hint)
    return node


def _newcomers(encounter: Encounter, line: TypedLine) -> tuple[dict[str, Scalar], list[list[str]]]:
    """By folded name; and for each, the other names by which a value can be given to it."""
    program, newcomers, groups = encounter.program, dict[str, Scalar](), []
    for written in line.names():
        members = Casting(program).members([written])
        copies = Counter(one.node.text for one in members)
        for one, its_groups in members:
            groups.append([*its_groups, fold(mention(one, "fighter", program).name)])
            node = _newcomer(encounter, one, newcomers, numbered=copies[one.text] > 1)
            newcomers[fold(mention(node, "fighter", program).name)] = node
    if not 0 < len(newcomers) <= limits.FIGHTERS - len(encounter.fight.fighters):
        message = f"this is past the limit of 1 to {limits.FIGHTERS} fighters"
        raise line.place.error("limit", message, "change the count")
    return newcomers, groups


def _add(referee: Referee, line: TypedLine) -> None:
    encounter, fight, side = referee.encounter, referee.fight, None
    if len(line.words) > 2 and fold(line.words[-2].text) == "to":
        side, line = fight.side_of(_fighter(encounter, line.words[-1])), line._replace(words=line.words[:-2])
    newcomers, groups = _newcomers(encounter, line)
    scene = encounter.scene_of([[*newcomers.values()]], line.values, groups=groups)
    store_given(encounter, scene, line.values)
    if encounter.is_over:
        fight.start_again()
    names = [who for name in newcomers for who in scene.cast if fold(who) == name]
    for given in (one for one in line.values if not one.sign):
        owner, _, path = given.name.partition(".")
        for who, called in zip(names, groups, strict=True):
            if fold(owner) in (fold(who), *called) and (field := encounter.program.sheet.fields.declared(path)):
                fight.keep_given(who, field)
    fight.seat(names, side)
    referee.say("table", f"Side {fight.sides.index(side or names) + 1}: {series([*map(titled, side or names)])}")
    referee.join(names)


def _remove(referee: Referee, line: TypedLine) -> None:
    line.refuse_more(len(line.words))
    encounter, fight = referee.encounter, referee.fight
    had_turn, was_over = fight.turn, encounter.is_over
    for who in dict.fromkeys([_fighter(encounter, name) for name in line.names()]):
        fight.unseat(who)
        referee.say("table", f"{titled(who)} leaves the fight.")
        for other in fight.fighters:
            for name, value in encounter.sheets[other].values.items():
                if who in characters_in(value):
                    referee.say("aside", f"`{other}.{name}` still names {titled(who)}; change it if it should not.")
    if len(fight.sides) < 2:
        fight.start_again()
    referee.tell_changes(*referee.retest([], from_outside=False))
    if had_turn and not fight.turn and not was_over and fight.round:
        referee.advance()


def _players(referee: Referee, line: TypedLine) -> None:
    line.refuse_more(len(line.words))
    players = referee.fight.players
    players[:] = dict.fromkeys(referee.encounter.who(one) for one in line.names() if fold(one.text) != "none")
    asked = f"Dice are asked of {series([*map(titled, players)])}; Enter rolls them."
    referee.say("table", asked if players else "All dice are rolled.")


def _need_a_fight(encounter: Encounter, line: TypedLine) -> None:
    encounter.need_two_sides(line.place)
    if encounter.is_over:
        hint = "`add` starts another, and `undo` takes back the last line"
        raise line.place.error("state", f"the fight is over: {outcome(encounter)}", hint)


def _next(referee: Referee, line: TypedLine) -> None:
    line.refuse_more()
    _need_a_fight(referee.encounter, line)
    referee.end_turn()
    referee.advance()


def _counts(referee: Referee, line: TypedLine) -> Counts:
    line.refuse_more(values=True)
    _need_a_fight(referee.encounter, line)
    counts: Counts = {}
    for given in line.values:
        if (who := _fighter(referee.encounter, given.key)) in counts:
            raise given.key.place.error("duplicate", f"`{who}` is given twice", "remove one")
        counts[who] = referee.initiative.read(given, who)
    if not counts:
        raise line.place.error("missing", "this gives no counts", f"write `{COMMANDS[line.command][0]}`")
    return counts


def _initiative(referee: Referee, line: TypedLine) -> None:
    counts = _counts(referee, line)
    if not referee.rules.initiative:
        raise line.place.error("missing", "these rules have no initiative", "give `next`; `order` moves a fighter")
    referee.start_round(counts)


def _order(referee: Referee, line: TypedLine) -> None:
    counts = _counts(referee, line)
    if referee.rules.initiative and not referee.fight.turn:
        return referee.start_round(counts)
    if not referee.fight.round:
        referee.advance()
    return referee.reorder(counts)


def _auto(referee: Referee, line: TypedLine) -> None:
    fight, plays_on = referee.fight, [fold(one.text) for one in line.words[1:2]] == ["all"]
    _need_a_fight(referee.encounter, line)
    if (is_spent := referee.encounter.is_turn_spent) and not plays_on:
        hint = "go on by hand and give `next`, or `undo` what was done"
        raise line.place.error("state", f"`{fight.turn}` has taken this turn by hand", hint)
    if plays_on:
        line.refuse_more(2)
        if is_spent:
            referee.end_turn()
        elif fight.turn:
            referee.auto()
        return referee.auto_all()
    has_turn = bool(fight.turn) or referee.advance()
    give_dice(referee, line, fight.turn).refuse_more()
    if has_turn:
        referee.auto()
        finish_dice(referee)
        referee.advance()
    return None


_COMMANDS: dict[str, Callable[[Referee, TypedLine], None]] = {
    "add": _add,
    "remove": _remove,
    "players": _players,
    "next": _next,
    "initiative": _initiative,
    "order": _order,
    "auto": _auto,
}


def play_line(referee: Referee, line: TypedLine) -> Data:
    """Gives its entry for the log."""
    encounter, entry = referee.encounter, {"action": line.command or "adjust"}
    was_over = encounter.is_over
    if line.adjustment:
        adjust(referee, line.adjustment)
    elif line.command:
        _COMMANDS[line.command](referee, line)
    else:
        entry = act(referee, line)
    referee.settle(was_over=was_over)
    return entry | {"line": line.place.source.text, "dice": referee.dice.thrown}
