"""A ruleset's examples, played for the rulebook."""

from collections.abc import Iterator
from typing import Any

from rulecast.analysis.examples import PlayedExample, examples_of, play_example
from rulecast.base.names import spoken, titled
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Program
from rulecast.render.book.parts import Part, Text, Topic
from rulecast.render.figures import percent
from rulecast.render.narration import visible
from rulecast.source.nodes import as_written


def worked_examples(program: Program) -> Iterator[Topic]:
    for number, example in enumerate(examples_of(program), 1):
        about = [Part("paragraph", [Text(words)]) for words in filter(None, [example.text("about")])]
        moves = [_move(move) for move in play_example(program, example)]
        yield Topic(Text(example.text("name") or f"Example {number}"), [*about, Part("moves", moves)])


def _move(move: PlayedExample) -> dict[str, Any]:
    settings = [
        f"{spoken(key.text.replace('.', '’s '))} {spoken(as_source(as_written(value)))}"
        for key, value in move.node.mapping("with")
    ]
    lines = list(visible(move.result.trace)) if move.result else []
    title = lines.pop(0)[1].text if lines and lines[0][1].kind == "action" else titled(move.node.text("do") or "")
    settings = [one for one in settings if "’s " in one or one.rpartition(" ")[2].casefold() not in title.casefold()]
    results, changes = (move.result.trace.results, move.result.trace.changes) if move.result else ("", ())
    outcomes = [f"The chance of “{spoken(text)}” is {percent(chance, 1)}." for text, chance in move.chances.items()]
    outcomes += ([f"Not allowed: {move.refusal}"] if move.refusal else []) + (
        [f"Result: {results}."] if results else []
    )
    outcomes += [f"{one.replace('->', '→')}." for one in changes]
    return {"title": title, "setting": ", ".join(settings), "lines": lines, "outcomes": outcomes}
