"""What a form needs to know of some rules: the values that can be given, their options, and what they start at."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_uppercase

from rulecast.api.rules import Ruleset
from rulecast.base.figures import decimal
from rulecast.base.names import canonical, fold, spelled_in, spoken, titled
from rulecast.base.problems import RulesError
from rulecast.engine.requests import ActionRequest, task_for
from rulecast.engine.scene.given import every_value
from rulecast.engine.scene.sides import characters_of
from rulecast.fight.requests import FightRequest, line_up_for
from rulecast.language.effects.counters import effects_borne
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import SHARED, ActionRule, Field, Program
from rulecast.language.model.uses import Rule, codes_in, fields_read, reachable
from rulecast.language.model.values import MISSING
from rulecast.words.notes import filled_in

__all__ = ["ActionForm", "FormField", "canonical", "decimal", "fold", "spelled_in", "spoken", "titled"]

_MOST_OPTIONS, _MOST_HINTED, _MOST_TRIED = 500, 20, 5


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    default: str = ""
    options: Mapping[str, str] | None = None  # each value, with its words
    about: str = ""
    choices: tuple[str, ...] = ()  # what it can be varied through, unless it is a number
    holds: str | None = None  # the name of its catalog or its choice
    span: tuple[int, int] | None = None  # of a whole number: a stretch that is worth charting
    is_long: bool = False  # as text, a formula or a list may be
    is_formula: bool = False
    is_hidden: bool = False


@dataclass(frozen=True)
class ActionForm:
    name: str
    about: str
    inputs: Sequence[FormField]  # but for the characters
    people: Sequence[FormField]
    sheets: Mapping[str, Sequence[FormField]]  # for each of the people, the fields that can bear on the action
    results: Mapping[str, str]  # each with its label
    main_result: str | None

    @property
    def every_field(self) -> dict[str, FormField]:
        """By the name under which it is given, and labelled with whose it is."""
        owned = (
            replace(one, name=f"{who.name}.{one.name}", label=f"{who.label}’s {in_a_sentence(one.label)}")
            for who in self.people
            for one in self.sheets[who.name]
        )
        return {one.name: one for one in (*owned, *self.inputs, *self.people) if not one.is_hidden}


def heading(label: str) -> str:
    """Initials, such as `hp`, stay as the trace has them."""
    return titled(label) if label[2:] else label


def in_a_sentence(label: str) -> str:
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def form_field(program: Program, field: Field) -> FormField:
    """Its label is the one that a trace has."""
    type, values = t.required(field.type), every_value(program, field) or []
    if field.lists_effects:
        values = ["none", *(name for name, effect in program.effects.items() if not effect.when)]
    options, about, span = None, str(filled_in(program, field.notes.about)), None
    if type is t.CHARACTER:
        options = {"": "blank" if field.type is type else "nobody"} | {one: titled(one) for one in program.characters}
    elif isinstance(type, t.ListType):
        about = f"{about} With commas between: {', '.join(values[1:_MOST_HINTED]) or '…'}".strip()
    elif type is t.INT:
        usual = field.default if isinstance(field.default, int) else 0
        low = field.low if isinstance(field.low, int) else min(0, usual)
        span = low, field.high if isinstance(field.high, int) else max(2 * usual, low + 5)
    elif 0 < len(values) <= _MOST_OPTIONS:
        words = {"true": "yes", "false": "no"} if type is t.BOOL else program.entry_titles
        options = {one: spoken(words.get(one, one)) for one in values}
    held = t.innermost(type)
    return FormField(
        name=field.name,
        label=heading(field.label),
        default="" if field.start or type is t.CHARACTER else as_source(field.default, brackets=False),
        options=options,
        about=about,
        choices=() if t.is_numeric(type) else tuple(one for one in values if "," not in one),
        holds=held.name if isinstance(held, t.Catalog | t.Choice) else None,
        span=span,
        is_long=options is None and not t.is_numeric(type),
        is_formula=t.is_rule(type, "formula"),
        is_hidden=field.notes.hidden and field.default is not MISSING,
    )


def is_machinery(program: Program, field: Field) -> bool:
    """Whether it is one of those that keep track of effects."""
    return bool(field.effect) or field is program.had_turn


def _givable(program: Program, fields: Iterable[Field]) -> list[FormField]:
    plain = (one for one in fields if one.can_be_given and not is_machinery(program, one))
    return [form_field(program, one) for one in plain if t.innermost(one.type) is not t.CHARACTER]


def _behind_effects(program: Program) -> list[Rule]:
    """What can bear on anything, through an effect that adds to a field."""
    formulas = (
        one for effect in program.effects.values() for one in (effect.when, effect.holds, *effect.adds.values())
    )
    return reachable(*filter(None, (program.effect_list, *formulas)))


@lru_cache(maxsize=64)
def action_form(rules: Ruleset, name: str, *, whole_sheets: bool = False) -> ActionForm:
    program = rules.program
    action, sheet = program.actions[name], program.sheet.fields.values()
    read, people = fields_read(action), [one for one in action.inputs.values() if one.type is t.CHARACTER]
    always = sheet if whole_sheets else _behind_effects(program)
    return ActionForm(
        name=name,
        about=str(filled_in(program, action.notes.about)),
        inputs=[form_field(program, one) for one in action.inputs.values() if one not in people and not one.is_party],
        people=[form_field(program, one) for one in people],
        sheets={
            who.name: _givable(program, (one for one in sheet if one in always or one in read[who.key]))
            for who in people
        },
        results={name: heading(one.label) for name, one in action.results.items()},
        main_result=action.main_result,
    )


def action_names(rules: Ruleset) -> list[str]:
    actions = rules.program.actions
    return [name for name, one in actions.items() if not one.notes.hidden] or list(actions)


def usual_action(rules: Ruleset, names: Sequence[str]) -> str:
    """The first that has something to show as it stands: a number, if any has one, and between two characters."""

    def rank(action: ActionRule) -> tuple[bool, bool, bool]:
        people = sum(one.type is t.CHARACTER for one in action.inputs.values())
        return not action.results, not action.main_result, people < 2

    ranked = sorted((rules.program.actions[name] for name in names), key=rank)
    for action in ranked[:_MOST_TRIED]:
        with suppress(RulesError):
            if action.results and rules.action(action.name, folder=None).resolve(0):
                return action.name
    return ranked[0].name


@lru_cache(maxsize=16)
def fields_in_use(rules: Ruleset, action: str | None = None) -> set[object]:
    """All that one action can lead to; or else any action, or a fight."""
    program, fight = rules.program, rules.program.fight
    starts: list[Rule] = [program.actions[action]] if action else [*program.actions.values()]
    if fight and not action:
        starts += filter(None, (fight.initiative, fight.out, fight.down, fight.target, *fight.actions))
    found = [*reachable(*starts), *_behind_effects(program)]
    parts = (part for rule in found for code in codes_in(rule) for part in typed.walk(code.root))
    return {*found, *(part.field for part in parts if isinstance(part, typed.Member))}


def sheet_fields(rules: Ruleset) -> list[FormField]:
    """Those that the rules can read."""
    used = fields_in_use(rules)
    return _givable(rules.program, (one for one in rules.program.sheet.fields.values() if one in used))


def constants(rules: Ruleset) -> list[FormField]:
    """With the shared fields."""
    program = rules.program
    shared = [replace(one, name=f"{SHARED}.{one.name}") for one in _givable(program, program.shared.fields.values())]
    fields = (Field(one.name, one.type, one.place, one.notes, one.value) for one in program.constants.values())
    return [*shared, *_givable(program, fields)]


def fighters(rules: Ruleset) -> dict[str, list[str]]:
    """Each character and each group, with the characters that it stands for."""
    return {name: [name] for name in rules.program.characters} | groups(rules)


def groups(rules: Ruleset) -> dict[str, list[str]]:
    return {name: characters_of(rules.program, name) for name in rules.program.groups}


def rest_actions(rules: Ruleset) -> list[str]:
    """The actions that a fighter can take alone, between two fights."""
    fight, actions = rules.program.fight, rules.program.actions

    def is_alone(action: ActionRule) -> bool:
        needed = [one for one in action.inputs.values() if one.default is MISSING and not one.is_party]
        return [one.type for one in needed] == [t.CHARACTER] and not (fight and action in fight.actions)

    return [name for name in action_names(rules) if is_alone(actions[name])]


def fighter_names(rules: Ruleset, picks: Sequence[str]) -> list[str]:
    """For each character or group that is picked, a name under which a value reaches it and no other pick."""
    members, taken = fighters(rules), set(map(fold, rules.program.constants))
    names: list[str] = []
    for at, pick in enumerate(picks):
        others = [*picks[:at], *picks[at + 1 :]]
        reached = {who for other in others for who in (other, *members.get(other, ()))}
        stem = pick if pick.replace("_", "").isalnum() and not pick[0].isdigit() else "fighter"
        if stem == pick and reached.isdisjoint([pick, *members.get(pick, ())]) and fold(pick) not in taken:
            names.append(pick)
            continue
        known = {*taken, *map(fold, (*members, *names))}
        letters = (f"{stem}_{letter * times}" for times in range(1, 9) for letter in ascii_uppercase)
        names.append(next(name for name in letters if fold(name) not in known))
    return names


def starting_values(rules: Ruleset, request: ActionRequest | FightRequest, owners: Collection[str]) -> dict[str, str]:
    """Each field of these roles, fighters or groups, as OWNER.FIELD. It is empty where a group's members differ."""
    program = rules.program
    scene = (task_for(program, request) if isinstance(request, ActionRequest) else line_up_for(program, request)).scene
    found = {}
    for owner in owners:
        named = scene.inputs.get(fold(owner)) or next((who for who in scene.cast if fold(who) == fold(owner)), ())
        sheets = [dict(scene.cast[who].values) for who in (named if isinstance(named, tuple) else [named])]
        for sheet in sheets if program.effect_list else ():
            sheet["effects"] = tuple(map(str, effects_borne(program, sheet)))
        for name in sheets[0] if sheets else ():
            texts = {as_source(sheet[name], brackets=False) for sheet in sheets}
            found[f"{owner}.{name}"] = texts.pop() if len(texts) == 1 else ""
    return found
