"""Steps and fields in words, for a player who has never seen the YAML."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, assert_never

from rulecast.base.names import fold, spoken
from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Action
from rulecast.language.model.typed import Code, unconverted
from rulecast.language.model.values import Notes
from rulecast.words.prose import PRODUCT, Words, clause, formula_in_words, requirement, series, worded

_NO_NOTES = Notes()


class Sentence(NamedTuple):
    text: str
    name: str | None = None
    notes: Notes = _NO_NOTES
    inside: tuple[Sentence, ...] = ()


def _rolls(code: Code) -> bool:
    return any(map(typed.rolls, typed.walk(code.root)))


def _assignment(step: typed.Set) -> str:
    target, value, words = Words(step.target).at(step.target.root), step.value, Words(step.value)
    root = unconverted(value.root)
    if isinstance(root, typed.Operation) and root.operator is Op.DISCARD:
        return f"What was drawn stays out of {target}."
    if (
        isinstance(root, typed.Operation)
        and root.operator in (Op.ADD, Op.SUBTRACT)
        and words.at(root.operands[0]) == target
    ):
        amount = words.at(root.operands[1], PRODUCT)
        return f"Add {amount} to {target}." if root.operator is Op.ADD else f"Take {amount} from {target}."
    return f"{'Roll, and set' if _rolls(value) else 'Set'} {target} to {formula_in_words(value)}."


def sentences(block: typed.Block) -> Iterator[Sentence]:
    previous: typed.Step | None = None
    for step in block:
        found = list(_sentences_of(step))
        is_first_part = previous is None or previous.place != step.place  # of one `let` or `set`
        notes = step.notes if is_first_part else Notes(hidden=step.notes.hidden)
        if step.wording.reads and not notes.about:
            words = worded(step.wording.reads)
            notes = notes._replace(about=words[:1].upper() + words[1:] + ("." if words[-1:].isalnum() else ""))
        previous = step
        if found and found[0].name is None and found[0].notes == Notes():
            found[0] = found[0]._replace(name=step.name if is_first_part else None, notes=notes)
        elif found:
            found = [Sentence("Do the first of these that applies:", step.name, notes, tuple(found))]
        yield from (one._replace(notes=one.notes._replace(hidden=True)) if notes.hidden else one for one in found)


def _sentences_of(step: typed.Step) -> Iterator[Sentence]:
    match step:
        case typed.Let() if typed.operator_of(step.value.root) is Op.DRAW:
            yield Sentence(f"Take {formula_in_words(step.value)}, and call it {spoken(step.label)}.")
        case typed.Let():
            verb = "Find" if isinstance(step.value.root, typed.Lookup) else "Roll" if _rolls(step.value) else "Work out"
            yield Sentence(f"{verb} {formula_in_words(step.value)}, and call it {spoken(step.label)}.")
        case typed.Set():
            yield Sentence(_assignment(step))
        case typed.Branch():
            yield Sentence(f"If {clause(step.test)}:", inside=tuple(sentences(step.then)))
            rest = list(sentences(step.otherwise))
            if len(step.otherwise) == 1 and isinstance(step.otherwise[0], typed.Branch) and rest[0].text[:3] == "If ":
                yield from [rest[0]._replace(text=f"Otherwise, if {rest[0].text[3:]}"), *rest[1:]]
            elif rest:
                yield Sentence("Otherwise:", inside=tuple(rest))
        case typed.Require():
            yield Sentence(requirement(step))
        case typed.StopIf():
            message = f" “{formula_in_words(step.message)}”" if step.message else ""
            when = clause(step.test)
            yield Sentence(("Stop here." if when == "always" else f"If {when}, stop here.") + message)
        case typed.Do():
            yield Sentence(_doing(step))
        case typed.Repeat():
            times = f"up to {formula_in_words(step.times)} times, as long as {clause(step.test)}" if step.test else ""
            yield Sentence(
                f"Do this {times or f'{formula_in_words(step.times)} times'}:", inside=tuple(sentences(step.steps))
            )
        case typed.ForEach():
            name = spoken(step.key.partition("#")[0])
            yield Sentence(f"For each {name} in {formula_in_words(step.over)}:", inside=tuple(sentences(step.steps)))
        case typed.Choose():
            whose = f" The choice is up to {formula_in_words(step.by)}." if step.by else ""
            usual = f" Usually: {_as_an_answer(step.usually)}." if step.usually else ""
            yield Sentence(f"Choose {spoken(step.label)} from {formula_in_words(step.over)}.{whose}{usual}")
        case typed.Group():
            yield from sentences(step.steps)
        case typed.Say():
            yield Sentence(f"Announce: “{formula_in_words(step.text)}”")
        case _:
            assert_never(step)


def _as_an_answer(code: Code) -> str:
    words = formula_in_words(code)
    return f"yes if {words.removeprefix('whether ')}" if words.startswith("whether ") else words


def _doing(step: typed.Do) -> str:
    root = step.action.root
    which = (
        "the procedure named by " if not isinstance(root, typed.Literal | typed.Conditional) else ""
    ) + formula_in_words(step.action)
    given = [
        f"the same {spoken(name)}" if fold(code.text) == name else f"{spoken(name)} being {formula_in_words(code)}"
        for name, code in step.given.items()
    ]
    name = next((spoken(key.partition("#")[0]) for key, _ in step.outcome.values()), None)
    which += f", with {series(given)}" if given else ""
    return f"Follow {which}." + (f" Call its results {name}." if name else "")


def procedure(action: Action) -> list[Sentence]:
    steps = list(sentences(action.steps))
    return steps + (
        [Sentence("At the end, even after a stop:", None, Notes(), tuple(sentences(action.end)))] if action.end else []
    )
