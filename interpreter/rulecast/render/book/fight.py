"""The order of play, told from the stages that a fight steps through."""

from collections.abc import Callable
from typing import assert_never

from rulecast.base.names import titled
from rulecast.fight.stages import NEW_ROUND, Ordering, Turns, stages_of, takes
from rulecast.language.model import typed
from rulecast.language.model.program import FightRules
from rulecast.language.model.typed import Code
from rulecast.language.model.values import Notes
from rulecast.render.book.parts import Part, Step, Text, linked
from rulecast.render.book.steps import Noted


def order_of_play(
    fight: FightRules, exactly: Callable[[Code], str], noted: Noted, shows: Callable[[Notes], bool]
) -> list[Part]:
    fighter = "fighter who is not out" if fight.down else "standing fighter"

    def told(stage: Ordering | Turns) -> Text:
        at_once = " It all happens at once: nobody falls until everyone has acted."
        at_once = at_once if isinstance(stage, Turns) and stage.together else ""
        match stage:
            case Ordering(initiative=initiative):
                words = f"Each {fighter} works out initiative: {exactly(initiative.body)}."
                if isinstance(typed.unconverted(initiative.body.root), typed.FieldRead):
                    words = f"Fighters go by their {exactly(initiative.body)}."
                return noted(f"{words} Higher goes first; draw lots for ties.", fight.notes.marks, None)
            case Turns(action=action) if not shows(action.notes):
                what = action.notes.about or titled(action.name)
                return Text(f"In turn, for each {fighter}: {what[:1].lower()}{what[1:]}{at_once}")
            case Turns(action=action):
                name = linked("action", action.name, titled(action.name))
                whom = "their target" if fight.target else "the first standing enemy"
                against = f", with {whom} as the defender" if takes(action, "defender") else ""
                return Text(f"In turn, each {fighter} follows {name} as the attacker{against}.{at_once}")
            case _:
                assert_never(stage)

    stages, parts = stages_of(fight), []
    at = stages.index(NEW_ROUND)
    for opening, some in (("Before the first round:", stages[:at]), ("Each round goes like this.", stages[at:])):
        steps = [Step("", told(one), [], []) for one in some if isinstance(one, Ordering | Turns)]
        parts += [Part("paragraph", [Text(opening)]), Part("steps", steps)] if steps else []
    ending = [] if fight.initiative else ["Fighters act in the order in which they are listed."]
    ending += [f"Before each attack, the fighter's target is {exactly(fight.target.body)}."] if fight.target else []
    ending += [f"A fighter is out as soon as {exactly(fight.out.body)}."]
    if fight.down:
        ending += [
            f"A fighter is down for as long as {exactly(fight.down.body)}, and still takes turns. "
            "A side with everyone down or out has lost."
        ]
    ending += [
        "An action that is not allowed is lost. The last side standing wins. "
        f"With nobody standing, {f'or after {fight.limit} rounds, ' if fight.limit else ''}it is a draw."
    ]
    return [*parts, Part("paragraph", [Text(" ".join(ending))])]
