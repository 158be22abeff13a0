"""A compiled module, and one run of it over some of a seed's trials."""

import struct
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rulecast.base.problems import RulesError
from rulecast.engine.lower.facts import Assumptions, Fact, Facts
from rulecast.engine.lower.reuse import Latest
from rulecast.engine.native import binary, hosts
from rulecast.engine.native.image import DATA, LONG_NUMBER, SEEN, Image, are_marks
from rulecast.engine.native.kernel import machine
from rulecast.engine.native.kernel.machine import ADDRESS, WORD, Attribute
from rulecast.engine.native.kernel.tally import ENTRY
from rulecast.engine.native.operands import Constants
from rulecast.engine.native.translate import KernelFunction
from rulecast.engine.runtime.streams import seed_bits
from rulecast.language.model import types as t
from rulecast.language.model.values import Mark, Value

_WORK = 2_000_000  # steps between two returns to Python, which take some hundredths of a second
_ENTRIES = 8_192  # that a tally may have before it is collected
_LOGGED = 65_536  # trials between two collections, if each is logged
_STORE, _ARENA, _MARGIN = 8 << 20, 56 << 20, 1 << 20  # bytes; only those that are touched take up memory
_REASONS = {
    machine.LONG_NUMBER: LONG_NUMBER,
    machine.NO_MEMORY: f"the lists of one action take more than {_ARENA >> 20} MB",
    machine.MANY_STEPS: "an action comes near the limit of steps",
    machine.READS_TEXT: "text that is made in play is compared, or is very long",
}
Entry = tuple[int, int, int]  # its heading, its value and its count


class Failed(NamedTuple):
    trial: int
    reason: str


def new_constants() -> Constants:
    constants = Constants()
    constants.assembly.column(SEEN)  # first, so that the empty list has one too
    return constants


class Module:
    def __init__(self, constants: Constants, main: KernelFunction) -> None:
        index, assembly = constants.assembly.index(main), constants.assembly
        self.constants, self.columns, self.variables = constants, assembly.columns, assembly.variables
        self.instantiate = hosts.compiled(binary.module(assembly.functions, self.image().constants, index))

    def image(self) -> Image:
        return Image(self.columns, self.constants.values)

    def cell(self, atom: int, what: Attribute | Fact) -> int:
        """Its address, or 0 if the module has no use for it."""
        column = what if isinstance(what, Attribute) else self.constants.columns.get(what)
        return (atom & ADDRESS) + self.columns[column] if column in self.columns else 0


_latest = Latest[Module](8, widens=True)


def module_for(key: Hashable, facts: Facts, compile: Callable[[Assumptions], Module]) -> Module:
    try:
        return _latest.get(key, facts, compile)
    except RulesError as error:
        raise hosts.NotCompiled(f"written out for anyone who may act, {error.problems[0].message}") from None


class Run:
    """`variables` are what the kernel's `state` starts with. One trial makes at most `entries` entries."""

    def __init__(
        self, module: Module, image: Image, variables: Mapping[str, int], entries: int = 1, *, logged: bool = False
    ) -> None:
        self.module, self.image = module, image
        places = (2 * (_ENTRIES + entries)).bit_length()
        index = image.end
        self._entries = index + (WORD << places)
        self._log = self._entries + ENTRY * (_ENTRIES + entries)
        self._store = self._log + WORD * _LOGGED
        arena = self._store + _STORE
        self._logged = logged
        self._instance = module.instantiate(arena + _ARENA + _MARGIN)
        self._instance.write(DATA, struct.pack(f"<{len(image.words)}q", *image.words))
        self._fixed = {
            "data_end": image.end,
            "entries": self._entries,
            "index": index,
            "index_shift": 64 - places,
            "arena": arena,
        }
        self._fixed |= {"entries_full": self._entries + ENTRY * _ENTRIES, "store_full": self._store + _STORE // 4}
        self._fixed |= {"arena_end": arena + _ARENA, **variables}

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

    def stretches(self, seed: int, trials: range, on_pause: Callable[[int], None]) -> Iterator[list[Entry] | Failed]:
        """The entries of one stretch of trials after another, and between them each trial that Python must play.

        `on_pause` is told now and then which trial is under way.
        """
        first, failed = trials.start, list[Failed]()
        while first < trials.stop:
            last = failed[-1].trial if failed else trials.stop
            if first == last:
                yield failed.pop()
                on_pause(first := first + 1)
            elif self._play(seed, first, min(last, first + _LOGGED) if self._logged else last, on_pause):
                first = self.read("trial")
                yield list(struct.iter_unpack("<3q", self._instance.read(self._entries, self.read("next_entry"))))
            else:  # it may have been half counted, so the stretch is played again up to there
                failed.append(Failed(self.read("trial"), _REASONS[self.read("reason")]))

    def _play(self, seed: int, first: int, last: int, on_pause: Callable[[int], None]) -> bool:
        if self.read("next_entry") > self._entries:
            self._instance.write(self._fixed["index"], bytes(self._entries - self._fixed["index"]))
        self.write(**self._fixed, seed=seed_bits(seed), trial=first, last=last, reason=0, under_way=0)
        self.write(next_entry=self._entries, store_top=self._store, log=self._log * self._logged)
        while True:
            self.write(work=_WORK)
            if not self._instance.run():
                return False
            on_pause(self.read("trial"))
            if self.read("work") > 0:
                return True

    def log(self) -> Sequence[int]:
        """For each trial of the last stretch, which of its entries is that trial's."""
        return self.words(self._log, (self.read("log") - self._log) // WORD)

    def marks(self) -> set[Mark]:
        """What the trials so far rested on."""
        marked = [(word, value) for word, value in self.image.atoms.items() if are_marks(value)]
        return {mark for word, marks in marked if self.words(word & ADDRESS, 1)[0] for mark in marks}
