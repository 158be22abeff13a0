"""A compiled module, and one run of it over some of a seed's trials."""

import struct
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Assumptions, Facts
from rulecast.engine.lower.reuse import RoutineCache
from rulecast.engine.native import binary, hosts
from rulecast.engine.native.image import LONG_NUMBER, Image, are_marks
from rulecast.engine.native.kernel import machine
from rulecast.engine.native.kernel.machine import ARENA_SIZE, DATA, ENTRIES, INDEX, LOG, STORE_SIZE, WORD
from rulecast.engine.native.kernel.tally import INDEX_BITS
from rulecast.engine.native.translate import Assembly, KernelFunction
from rulecast.engine.runtime.streams import seed_bits
from rulecast.language.model import types as t
from rulecast.language.model.values import Mark, Value

_WORK = 2_000_000  # steps between two returns to Python, which take some hundredths of a second
_LOGGED = 65_536  # trials between two collections, if each is logged
_MARGIN = 1 << 20  # bytes after the arena
_REASONS = {
    machine.LONG_NUMBER: LONG_NUMBER,
    machine.NO_MEMORY: f"the lists of one action take more than {ARENA_SIZE >> 20} MB",
    machine.MANY_STEPS: "an action comes near the limit of steps",
    machine.READS_TEXT: "text that is made in play is compared, or is very long",
}
Entry = tuple[int, int, int]  # its heading, its value and its count
OnPause = Callable[[int], None]  # is told the trial that is under way, and may raise to stop


class FailedTrial(NamedTuple):
    trial: int
    reason: str


class Module:
    def __init__(self, assembly: Assembly, main: KernelFunction) -> None:
        index = assembly.index(main)
        self.constants, self.columns, self.variables = assembly.constants, assembly.columns, assembly.variables
        words = Image(self.columns, self.constants).constants
        self.instantiate = hosts.compiled(binary.module(assembly.functions, words, index))


_latest = RoutineCache[Module](8, widens=True)


class Run:
    """Of the module that is kept under `key`, or else that `compile` gives. It may raise NotCompiled."""

    def __init__(self, key: Hashable, facts: Facts, compile: Callable[[Assumptions], Module]) -> None:
        try:
            self.module, self._facts = _latest.get(key, facts, compile), facts
        except RulesError as error:
            raise hosts.NotCompiled(f"written out for anyone who may act, {error.problems[0].message}") from None
        self.image = Image(self.module.columns, self.module.constants)

    def load(self, **variables: Value) -> None:
        """Lays out the scene, and what the kernel's `state` starts with."""
        image, words = self.image, {name: self.image.encode(value) for name, value in variables.items()}
        image.fill(self._facts)
        self._instance = self.module.instantiate(image.end + STORE_SIZE + ARENA_SIZE + _MARGIN)
        self._instance.write(DATA, struct.pack(f"<{len(image.words)}q", *image.words))
        self.write(**words, arena=image.end + STORE_SIZE)

    def write(self, **variables: int) -> None:
        for name, word in variables.items():
            if name in self.module.variables:
                self._instance.write(self.module.variables[name], struct.pack("<q", word))

    def read(self, name: str) -> int:
        return self.words(self.module.variables[name], 1)[0] if name in self.module.variables else 0

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}q", self._instance.read(address, address + WORD * count))

    def decode(self, word: int, type: t.Type | tuple[t.Type, ...]) -> Value:
        """A value of the entries that were given last."""
        return self.image.decode(word, type, self.words)

    def stretches(
        self, seed: int, trials: range, on_pause: OnPause, *, logged: bool = False
    ) -> Iterator[list[Entry] | FailedTrial]:
        """The entries of one stretch of trials after another, and between them each trial that Python must play."""
        first, failed = trials.start, list[FailedTrial]()
        while first < trials.stop:
            last = failed[-1].trial if failed else trials.stop
            if first == last:
                yield failed.pop()
                on_pause(first := first + 1)
                continue
            self.write(seed=seed_bits(seed), trial=first, log=LOG * logged)
            if self._play(min(last, first + _LOGGED) if logged else last, on_pause):
                first = self.read("trial")
                yield list(struct.iter_unpack("<3q", self._instance.read(ENTRIES, self.read("next_entry"))))
            else:  # it may have been half counted, so the stretch is played again up to there
                failed.append(FailedTrial(self.read("trial"), _REASONS[self.read("reason")]))

    def _play(self, last: int, on_pause: OnPause) -> bool:
        if self.read("next_entry") > ENTRIES:
            self._instance.write(INDEX, bytes(WORD << INDEX_BITS))
        self.write(last=last, reason=0, under_way=False, next_entry=ENTRIES, store_top=self.image.end)
        while True:
            self.write(work=_WORK)
            if not self._instance.run():
                return False
            on_pause(self.read("trial"))
            if self.read("work") > 0:
                return True

    def log(self) -> Sequence[int]:
        """For each trial of the last stretch, which of its entries is that trial's."""
        return self.words(LOG, max(0, self.read("log") - LOG) // WORD)

    def marks(self) -> set[Mark]:
        """What the trials so far rested on."""
        cells = [(self.image.cell(one, "seen"), one) for one in self.image.atoms.values() if are_marks(one)]
        return {mark for cell, marks in cells if cell and self.words(cell, 1)[0] for mark in marks}
