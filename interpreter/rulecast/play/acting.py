"""A line that names an action: who takes it, on whom, and with which dice and choices."""

from typing import Any

from rulecast.base.names import Suggestion, closest, fold, listed, shortened
from rulecast.engine.runtime.deciders import GivenChoices
from rulecast.engine.runtime.sources import read_dice
from rulecast.language.model import types as t
from rulecast.language.model.printers import source_parts
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.values import MISSING, CharacterId
from rulecast.play.completion import choices_of, roles_of
from rulecast.play.document import Data
from rulecast.play.encounter import Encounter
from rulecast.play.lines import COMMANDS, TypedLine
from rulecast.play.referee import Referee
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Scalar


def give_dice(referee: Referee, line: TypedLine, by: CharacterId | None) -> TypedLine:
    """The rest of the line."""
    line, given = line.without("dice")
    if given:
        referee.dice.give(read_dice(given.text, given.place), given.place, by)
    return line


def finish_dice(referee: Referee) -> None:
    if spare := referee.dice.finish():
        referee.say("aside", f"Not needed: {', '.join(map(str, spare))}.")


def act(referee: Referee, line: TypedLine) -> Data:
    """Gives its entry for the log."""
    encounter = referee.encounter
    action = _action(encounter, line)
    actor = encounter.who(line.actor) if line.actor else encounter.fight.turn
    roles = _roles(encounter, action, actor, line)
    entry = {"action": action.name, "with": source_parts(roles)}
    if not referee.begin_action(action, first := next(iter(roles.values()), None)):
        return entry
    line, choose = (line, None) if action.inputs.find("choose") else line.without("choose")
    line = line if action.inputs.find("dice") else give_dice(referee, line, actor)
    choices = GivenChoices(choose.text.split(","), choose.place) if choose else None
    for key, party in zip(("allies", "enemies"), encounter.parties(first) if first else (), strict=False):
        if (field := action.inputs.find(key)) and field.is_party and (party or key == "allies"):
            roles[key] = party
    played = referee.by_hand(encounter.task(action, roles, line.values, line.words[0].place), first, choices)
    finish_dice(referee)
    return entry | {"results": source_parts(played.results)}


def _action(encounter: Encounter, line: TypedLine) -> ActionRule:
    if not line.words:
        hint = "write an action, or FIGHTER.FIELD = VALUE; `help` lists what can be typed"
        raise line.place.error("missing", "this line has no command or action", hint)
    word = line.words[0]
    if action := encounter.program.actions.find(word.text):
        return action
    joined = encounter.program.actions.declared("_".join(one.text for one in line.words[:2]))
    meant = joined or closest(word.text, [*encounter.program.actions, *(() if line.actor else COMMANDS)])
    hint = Suggestion(meant) if meant else "`help` lists what can be typed"
    hint = f"write `{word.text}: ACTION`, or `show {word.text}`" if encounter.sheets.find(word.text) else hint
    what = "action" if line.actor else "command or action"
    raise word.place.error("unknown-name", f"there is no {what} `{shortened(word.text)}`", hint)


def _roles(encounter: Encounter, action: ActionRule, actor: CharacterId | None, line: TypedLine) -> dict[str, Any]:
    """The one who acts is the first character, and the names on the line are the next."""
    word, given = line.words[0], {fold(one.name): one.value for one in line.values}
    fields, names, roles = roles_of(action), line.words[1:], dict[str, Any]()
    for field in fields:
        is_list, node = t.required(field.type) is not t.CHARACTER, given.get(field.key)
        if node is not None:
            roles[field.key] = (
                encounter.who(node) if isinstance(node, Scalar) and not is_list and node.text != "none" else None
            )
        elif field is fields[0] and not is_list:
            if actor is None:
                hint = f"give `next` to begin, or say who acts: `NAME: {line.place.source.text}`"
                raise word.place.error("missing", "it is nobody's turn", hint)
            roles[field.key] = actor
        elif names:
            some = [one for name in names for one in split_at_commas(name)] if is_list else names[:1]
            found = [_target(encounter, action, one) for one in some]
            roles[field.key], names = (found, []) if is_list else (found[0], names[1:])
        elif field.default is MISSING:
            roles[field.key] = _only_enemy(encounter, field, next(iter(roles.values()), actor), word)
    for name in names:
        _target(encounter, action, name)
        raise name.place.error("bad-value", f"`{action.name}` takes nobody else", "remove the name")
    first = next(iter(roles.values()), None)
    if first in encounter.fight.out:
        raise word.place.error("state", f"`{first}` is out", "give `next`; or `undo`, or change their sheet")
    if first and roles.get("attacker") == roles.get("defender", MISSING):
        hint = f"name another, or say who acts: `NAME: {action.name} {first}`"
        raise word.place.error("bad-value", f"`{first}` would be both attacker and defender", hint)
    return roles


def _target(encounter: Encounter, action: ActionRule, name: Scalar) -> CharacterId:
    for field in () if encounter.sheets.find(name.text) else action.inputs.values():
        if fold(name.text) in (*map(fold, choices_of(encounter, field)), field.key):
            value = name.text if fold(name.text) != field.key else "true" if field.type is t.BOOL else "VALUE"
            message = f"there is no `{name.text}` at the table"
            raise name.place.error("unknown-name", message, Suggestion(f"{field.name}={value}"))
    return encounter.who(name)


def _only_enemy(encounter: Encounter, field: Field, actor: CharacterId | None, word: Scalar) -> CharacterId:
    enemies = encounter.parties(actor)[1] if actor and field.key == "defender" else encounter.fight.fighters
    if field.key == "defender" and len(enemies) == 1:
        return enemies[0]
    hint = f"name one after it: {listed(enemies)}" if enemies else "`add` one first"
    raise word.place.error("missing", f"`{word.text}` needs its {field.name}", hint)
