"""Runs one routine many times: compiled where it can be, and else in Python, with the same dice."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

from rulecast.base.problems import Refused
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.facts import Assumptions, Facts, value_of
from rulecast.engine.lower.ir import Routine
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.lower.reuse import meaning_of
from rulecast.engine.native.hosts import NotCompiled
from rulecast.engine.native.kernel import machine, tally
from rulecast.engine.native.routines import calls_of
from rulecast.engine.native.running import FailedTrial, Module, OnPause, Run
from rulecast.engine.native.translate import Assembly
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.streams import Stream
from rulecast.language.model import types as t
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.language.model.values import Mark

REFUSED = object()  # stands for the outputs of a run that was


def in_order(marks: Iterable[Mark]) -> tuple[Assumption, ...]:
    """As the rules have them, since trials may be played in any order."""
    return assumptions(sorted(marks, key=lambda mark: (mark.file, mark.line, mark)))


class Sampler:
    """`lower` gives the routine from a lowering of the scene, and `key` tells it from others with these questions.

    Each run gives a tuple of the outputs, which have these `types`; a lone output stands by itself.
    """

    def __init__(
        self,
        scene: Scene,
        questions: Sequence[Code],
        lower: Callable[[Lowering], Routine],
        types: Sequence[t.Type],
        key: Hashable,
    ) -> None:
        self.marks: set[Mark] = set()
        self.fell_back: str | None = None  # why Python played some of the trials
        self._types = types[0] if len(types) == 1 else tuple(types)
        lowering = Lowering(Facts(scene, questions=questions), Watch.MARKS)
        self._routine = lower(lowering)  # which also notes in the scene what the rules may read
        self._facts = Facts(copy(scene), scene.sides_of(), questions)
        self._facts.scene.read = set()
        self._key, self._lower = (scene.program, key, meaning_of(questions)), lower

    def _compile(self, assumptions: Assumptions) -> Module:
        assembly = Assembly()
        routine = self._lower(Lowering(self._facts, Watch.MARKS, assumptions))
        assembly.supplied["action"] = calls_of(assembly, routine)
        return Module(assembly, tally.sample_action)

    def _prepared(self) -> Run:
        run, program = Run(self._key, self._facts, self._compile), self._facts.scene.program
        cells = [
            (run.image.cell(who, value_of(program.fields_of(who)[name])), sheet.values[name])
            for who, sheet in self._facts.sheets.items()
            for name in program.changing.intersection(sheet.values)
        ]
        run.load(start=[one for one in cells if one[0]])
        return run

    def _in_python(self, seed: int, trial: int, reason: str) -> Any:
        evaluator = Evaluator(Stream(seed, trial).pick)
        try:
            outputs = evaluator.play(self._routine)
        except Refused:
            return REFUSED
        finally:
            self.marks.update(evaluator.marks)
            self.fell_back = min(self.fell_back or reason, reason)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _stretches(
        self, seed: int, trials: range, on_pause: OnPause, *, logged: bool
    ) -> Iterator[tuple[list[tuple[Any, int]], Sequence[int]]]:
        """Outputs, each with how often it came up. If `logged`, also which of them each trial gave."""
        try:
            run = self._prepared()
        except NotCompiled as reason:
            for trial in trials:
                on_pause(trial)
                yield [(self._in_python(seed, trial, str(reason)), 1)], [0]
            return
        for stretch in run.stretches(seed, trials, on_pause, logged=logged):
            if isinstance(stretch, FailedTrial):
                yield [(self._in_python(seed, *stretch), 1)], [0]
                continue
            decode = partial(run.decode, type=self._types)
            found = [(REFUSED if word == machine.REFUSED else decode(word), times) for _, word, times in stretch]
            yield found, run.log()
        self.marks |= run.marks()

    def counts(self, seed: int, trials: range, on_pause: OnPause = lambda _: None) -> Counter[Any]:
        counts = Counter[Any]()
        for stretch, _ in self._stretches(seed, trials, on_pause, logged=False):
            for outputs, times in stretch:
                counts[outputs] += times
        return counts

    def each(self, seed: int, trials: range) -> list[Any]:
        found: list[Any] = []
        for stretch, log in self._stretches(seed, trials, lambda _: None, logged=True):
            found += map([outputs for outputs, _ in stretch].__getitem__, log)
        return found
