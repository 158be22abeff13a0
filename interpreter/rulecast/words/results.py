"""One action as a person or a program receives it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from rulecast.base.problems import Problem
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.engine.task import Played
from rulecast.language.model.printers import as_data
from rulecast.words.lines import Trace
from rulecast.words.summary import change_lines, changes_as_data, explain


@dataclass(frozen=True)
class Result:
    """What came of one action.

    `changes` maps "input.field" to the values before and after. `given` does so for the fields that a given value
    moved beforehand, and `given_in_words` has a line for each of their characters.
    """

    results: dict[str, Any]
    changes: dict[str, tuple[Any, Any]]
    dice: list[int]
    seed: int | None
    assumed: tuple[Assumption, ...]
    given: dict[str, tuple[Any, Any]] = field(repr=False)
    given_in_words: tuple[str, ...] = field(repr=False)
    notes: tuple[Problem, ...] = field(repr=False)
    tell: Callable[..., Trace] = field(repr=False, compare=False)  # `tell(verbose=True)` words the bookkeeping too

    @cached_property
    def trace(self) -> Trace:
        return self.tell()


def _trace(played: Played, *, verbose: bool = False) -> Trace:
    return explain(played.scene.program, played.evaluator, played.changes(), played.newly_out(), verbose=verbose)


def result_of(played: Played, notes: Iterable[Problem] = ()) -> Result:
    scene = played.scene
    return Result(
        results={name: as_data(value) for name, value in played.results.items()},
        changes=changes_as_data(played.changes(), scene.roles),
        dice=played.dice,
        seed=played.seed,
        assumed=assumptions(played.evaluator.marks),
        given=changes_as_data(scene.adjustments(), scene.roles),
        given_in_words=change_lines(scene.program, scene.adjustments(), verbose=True),
        notes=(*notes, *scene.notes, *scene.unread("this")),
        tell=partial(_trace, played),
    )
