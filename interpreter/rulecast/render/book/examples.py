"""A ruleset's examples, played for the rulebook."""

import re
from collections.abc import Iterator

from rulecast.analysis.examples import PlayedExample, examples_of, play_example
from rulecast.base.figures import percent
from rulecast.base.names import spoken
from rulecast.base.problems import Problems
from rulecast.engine.task import Task
from rulecast.language.model import types as t
from rulecast.language.model.program import Program
from rulecast.language.model.sheets import Scene
from rulecast.phrasing.formulas import on_one_line
from rulecast.phrasing.phrase import phrase, say
from rulecast.phrasing.vocabulary import labels_of, title_of, with_dice_rules
from rulecast.render.book.parts import Section, WorkedAction
from rulecast.render.narration import visible
from rulecast.source.nodes import as_written
from rulecast.words.notes import filled_in

_SIGNS = {" >= ": " ≥ ", " <= ": " ≤ ", " -> ": " → ", " - ": " − ", " / ": " ÷ "}
_DICE_RULE = re.compile(r"(!!?|[kd][hl]|ro?|e)([<>]=?|!=|)(\d*)")
_DICE_WITH_RULES = re.compile(rf"\b(\d*[dD]\d+)((?:{_DICE_RULE.pattern})+)(?= [(\[])")


def worked_examples(program: Program) -> Iterator[Section]:
    for number, example in enumerate(examples_of(program), 1):
        about = filter(None, [filled_in(program, example.text("about"))])
        moves = [_move(program, move) for move in play_example(program, example)]
        yield Section(phrase(example.text("name") or f"Example {number}"), [*about, *moves])


def _typeset(text: str) -> str:
    text = re.sub(r"\b(\d*[dD]\d+)!!?(?= [(\[])", r"exploding \1", text)  # short, as a sum may have several
    text = _DICE_WITH_RULES.sub(
        lambda found: str(with_dice_rules(phrase(found[1]), _DICE_RULE.findall(found[2]))), text
    )
    for typed, printed in _SIGNS.items():
        text = text.replace(typed, printed)
    return text


def _given(value: object) -> str:
    if isinstance(value, dict):
        return " and ".join(f"{_given(key)} {_given(one)}" for key, one in value.items()) or "none"
    if isinstance(value, list):
        return " and ".join(map(_given, value)) or "none"
    text = str(value)
    return {"true": "yes", "false": "no"}.get(text.lower()) or spoken(text.partition(":")[0] or text)


def _move(program: Program, move: PlayedExample) -> WorkedAction:
    action, trace = program.actions.find(move.node.text("do") or ""), move.result.trace if move.result else None
    assert action
    lines = [
        (level, line._replace(text=_typeset(line.text), origin=line.origin and "house rule"))
        for level, line in (visible(trace) if trace else ())
    ]
    title = lines.pop(0)[1].text if lines and lines[0][1].kind == "action" else title_of(action)
    written = move.node.mapping("with")
    given = ((spoken(key.text.replace(".", "’s ")), _given(as_written(node))) for key, node in written)
    setting = [f"{key} {value}" for key, value in given if "’s " in key or value.casefold() not in title.casefold()]
    outcomes = []
    for key, _ in move.node.mapping("chance") if move.chances else ():
        question = Task(Scene(program), action).question(key, Problems(), t.BOOL)
        words = on_one_line(question, program.rounding, labels_of(action))
        outcomes.append(say("The chance that {} is {}.", words, percent(move.chances[key.text], 1)))
    said = [f"Not allowed: {spoken(move.refusal)}"] if move.refusal else []
    said += [f"Result: {trace.results}."] if trace and trace.results else []
    said += [f"{_typeset(one)}." for one in trace.changes] if trace else []
    return WorkedAction(title, ", ".join(setting), lines, [*outcomes, *map(phrase, said)])
