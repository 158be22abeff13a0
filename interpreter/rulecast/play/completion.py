"""What can be typed next: for completion, and for `help`."""

import re

from rulecast.base.names import fold, shortened, spoken
from rulecast.engine.scene.given import every_value
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import SHARED, ActionRule, Field
from rulecast.language.model.values import MISSING
from rulecast.play.encounter import Encounter
from rulecast.play.events import ActionOffer, InfoTable, Menu, Setting
from rulecast.play.lines import COMMANDS
from rulecast.words.notes import filled_in

_BEFORE_THE_WORD = re.compile(r".*[\s:=,.]|", re.DOTALL)
_MOST_LISTED = 12
_OTHER_LINES = (
    ("ACTION bo NAME=VALUE", "Act in this turn. `dice=12,80` gives real dice, and `choose=a,b` choices."),
    ("ana: ACTION bo", "Act out of turn."),
    ("ana.FIELD += d10", "Change a field; likewise -= and =."),
)


def _about(encounter: Encounter, thing: ActionRule | Field) -> str:
    return str(filled_in(encounter.program, thing.notes.about))


def roles_of(action: ActionRule) -> list[Field]:
    """The inputs that names on a line fill. The attacker comes first."""
    people = (one for one in action.inputs.values() if one.holds_characters and not one.is_party)
    return sorted((one for one in people if not isinstance(one.type, t.MapType)), key=lambda one: one.key != "attacker")


def settings_of(action: ActionRule) -> list[Field]:
    return [one for one in action.inputs.values() if not one.holds_characters]


def choices_of(encounter: Encounter, field: Field) -> list[str]:
    if field.holds_characters:
        return [*encounter.fight.fighters]
    return [] if field.type is t.INT else every_value(encounter.program, field) or []


def shown_actions(encounter: Encounter) -> dict[str, ActionRule]:
    return {name: one for name, one in encounter.program.actions.items() if not one.notes.hidden}


def _offers(encounter: Encounter, before: str) -> dict[str, str]:
    program, fighters = encounter.program, encounter.fight.fighters
    actions = {name: _about(encounter, one) for name, one in shown_actions(encounter).items()}
    stored = [who for who in encounter.sheets if not program.is_shared(who)]
    actor, words = re.match(r"\s*[^\s:=]+\s*:", before), before.split()
    words = before[actor.end() :].split() if actor else words
    action = program.actions.find(words[0]) if words and (actor or fold(words[0]) not in COMMANDS) else None
    if path := re.search(r"(\w+)\.(?:(\w+)\s*[-+]?=\s*(?:\S*,)?)?$", before):
        fields = program.fields_of(fold(path[1]))
        if not path[2]:
            return {name: _about(encounter, one) for name, one in fields.items() if one.can_be_given and not one.effect}
        return dict.fromkeys(choices_of(encounter, field), "") if (field := fields.find(path[2])) else {}
    if not words:
        names = dict.fromkeys([*stored, *([SHARED] if program.shared.fields else [])], "")
        return actions if actor else actions | {name: about for name, (_, about) in COMMANDS.items()} | names
    if value := re.search(r"(\w+)=(?:\S*,)?$", before):
        field = action.inputs.find(value[1]) if action else None
        return dict.fromkeys(choices_of(encounter, field), "") if field else {}
    if action:
        given = {fold(word.partition("=")[0]) for word in words}
        targets = [who for who in fighters if who not in encounter.fight.out] if roles_of(action)[len(words) :] else []
        inputs = {f"{one.name}=": _about(encounter, one) for one in settings_of(action) if one.key not in given}
        return dict.fromkeys(targets, "") | inputs | {"dice=": "Real dice, in the order that they are rolled."}
    joining = [*program.characters, *program.groups, *([] if before.endswith(":") else encounter.on_no_side)]
    uncounted = [f"{who}=" for who in fighters if f"{who}=" not in before]
    after = {
        "add": fighters if words[-1] == "to" else joining,
        "remove": fighters,
        "players": [*fighters, "none"],
        "initiative": uncounted,
        "order": uncounted,
        "auto": ["all"],
        "show": stored,
        "help": [*actions],
    }
    return dict.fromkeys(after.get(fold(words[0]), ()), "")


def words_for(encounter: Encounter, text: str) -> tuple[int, dict[str, str]]:
    """How much of `text` is the word being typed, and what that could become, each with a note."""
    found = _BEFORE_THE_WORD.match(text)
    before = found[0] if found else ""
    begun = text[len(before) :]
    offers = _offers(encounter, before).items()
    return len(begun), {word: shortened(note) for word, note in offers if fold(word).startswith(fold(begun))}


def _usage(action: ActionRule) -> str:
    return " ".join([action.name, *(one.name.upper() for one in roles_of(action)[1:])])


def help_on(encounter: Encounter, action: ActionRule) -> InfoTable:
    rows = []
    for one in settings_of(action):
        choices = choices_of(encounter, one)
        values = " | ".join(choices[:_MOST_LISTED] + ["..."] * (len(choices) > _MOST_LISTED))
        usual = "..." if one.default is MISSING else as_source(one.default)
        rows.append((f"{one.name}={usual}", f"{values}  {_about(encounter, one)}".strip(), ""))
    return InfoTable(_usage(action), tuple(rows), _about(encounter, action))


def general_help(encounter: Encounter) -> list[InfoTable]:
    actions = ((_usage(one), shortened(_about(encounter, one), 80), "") for one in shown_actions(encounter).values())
    return [
        InfoTable("Commands", tuple((*one, "") for one in (*COMMANDS.values(), *_OTHER_LINES))),
        InfoTable("Actions", tuple(actions)),
        InfoTable("Characters", (), ", ".join([*encounter.program.characters, *encounter.program.groups])),
    ]


def _offer(encounter: Encounter, action: ActionRule) -> ActionOffer:
    others = roles_of(action)[1:]
    settings = (
        Setting(one.name, one.label, as_source(one.default), {it: spoken(it) for it in choices_of(encounter, one)})
        for one in (*others[1:], *settings_of(action))
        if not one.notes.hidden
    )
    return ActionOffer(action.name, _about(encounter, action), others[0].key if others else None, tuple(settings))


def menu(encounter: Encounter) -> Menu:
    program = encounter.program
    fields = [one for one in program.sheet.fields.values() if not (one.derived or one.effect or one.notes.hidden)]
    return Menu(
        actions=tuple(_offer(encounter, one) for one in shown_actions(encounter).values()),
        characters={name: spoken(name) for name in (*program.characters, *program.groups, *encounter.on_no_side)},
        fields={one.name: one.label for one in fields},
        effects={name: one.label for name, one in program.effects.items() if not (one.when or one.notes.hidden)},
        has_initiative=encounter.rules.initiative is not None,
    )
