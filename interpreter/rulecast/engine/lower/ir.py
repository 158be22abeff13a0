"""The lowered program. A RollDice is the only source of chance, and a Decide of will; all else is pure."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any

from rulecast.base.problems import Place
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P, Primitive

_ORDINARY_DIGITS = 10


class _Operand:
    """With what is known of its value. Only a register says."""

    __slots__ = ()
    reads: tuple[Reg, ...] = ()
    pool = False  # it may hold dice that have not been looked at
    size: int | None = None  # of a pool, if it is fixed
    among: tuple[Value, ...] | None = None  # the values that it can have
    faces_of: Reg | None = None  # the pool whose faces it lists, which exact odds can turn over one by one
    counted: tuple[Reg, list[WeightedTest]] | None = None  # the pool that it is a count of, and what was counted


class Const(_Operand):
    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value


class Reg(_Operand):
    """A register. One that is not `mutable` keeps its value for as long as it is in scope."""

    name = ""  # what the rules call its value
    digits = 0  # that it may have, if it comes from a long number or a product

    def __init__(self, *, mutable: bool = False, pool: bool = False) -> None:
        self.mutable = mutable
        self.pool = pool
        self.reads = (self,)


class Apply(_Operand):
    __slots__ = ("operands", "primitive", "reads")

    def __init__(self, primitive: Primitive, operands: tuple[Operand, ...]) -> None:
        self.primitive = primitive
        self.operands = operands
        self.reads = ()
        for operand in operands:
            self.reads += operand.reads


Operand = Const | Reg | Apply
WeightedTest = tuple[int, str, Operand]  # what a die is worth if it compares so with that number


def digits(operand: Operand) -> int:
    """About the most that a number can have. One that comes straight from dice or a sheet is taken to be short."""
    if isinstance(operand, Const):
        number = operand.value
        return len(str(abs(number.numerator))) if type(number) is int or type(number) is Fraction else 0
    if isinstance(operand, Reg):
        return max(operand.digits, _ORDINARY_DIGITS)
    if operand.primitive is P.MULTIPLY:
        return sum(map(digits, operand.operands))
    return max([_ORDINARY_DIGITS, *map(digits, operand.operands)])


class _Instruction:
    """Each works out one operand, and some hold blocks."""

    reads: tuple[Reg, ...] = ()
    dies: tuple[Reg, ...] = ()  # registers that nothing reads after this


class Assign(_Instruction):
    later: tuple[Apply, ...] | None = None  # of a look at a pool: the looks that can follow, if they are all known

    def __init__(self, target: Reg, value: Operand, *, may_fail: bool = False) -> None:
        self.target = target
        self.value = value
        self.may_fail = may_fail
        self.reads = value.reads


class Decide(Assign):
    """Its target gets the offset of the option that is taken, or None to leave it to `usually`.

    Its value is the options, the chooser and, where a solver needs to know it beforehand, the usual option.
    """

    def __init__(self, target: Reg, options: Operand, chooser: Operand, usual: Operand, step: Choose) -> None:
        super().__init__(target, Apply(P.LISTING, (options, chooser, usual)), may_fail=True)
        self.step = step


class RollDice(_Instruction):
    def __init__(self, target: Reg, dice: Operand, site: Site, purpose: str) -> None:
        self.target = target
        self.dice = dice
        self.site = site
        self.purpose = purpose
        self.reads = dice.reads


class If(_Instruction):
    unused_by_then: tuple[Reg, ...] = ()
    unused_by_otherwise: tuple[Reg, ...] = ()

    def __init__(self, test: Operand, then: Block, otherwise: Block) -> None:
        self.test = test
        self.then = then
        self.otherwise = otherwise
        self.reads = test.reads


class Loop(_Instruction):
    """Runs `head`, leaves unless `test` holds, runs `body`, and starts again. A pass counts as `cost` steps."""

    unused_by_head: tuple[Reg, ...] = ()
    unused_by_body: tuple[Reg, ...] = ()
    counter: Reg | None = None  # of a `repeat`: how many passes are left

    def __init__(self, head: Block, test: Operand, body: Block, cost: int, place: Place) -> None:
        self.head = head
        self.test = test
        self.body = body
        self.cost = cost
        self.place = place
        self.reads = test.reads


class Refuse(_Instruction):
    def __init__(self, message: Operand, place: Place) -> None:
        self.message = message
        self.place = place
        self.reads = message.reads


class Event(Enum):
    """What a traced routine tells. `words/history.py` says what comes with each."""

    BEGIN = auto()
    END = auto()
    STEP = auto()
    READS = auto()
    WORKED_OUT = auto()
    SAY = auto()
    BOUNDED = auto()
    TERM = auto()
    CALL = auto()
    RETURN = auto()
    DICE = auto()
    ROW = auto()
    ADDED = auto()


class Observe(_Instruction):
    """Tells whoever watches. It changes nothing. `depth` counts the actions, steps and terms that it is inside."""

    def __init__(self, event: Event, depth: int, about: Any, operands: tuple[Operand, ...]) -> None:
        self.event = event
        self.depth = depth
        self.about = about
        self.value = Apply(P.LISTING, operands)
        self.reads = self.value.reads


class NoteMarks(_Instruction):
    """Notes the guesses and house rules that the outcome depends on."""

    def __init__(self, marks: Operand) -> None:
        self.marks = marks
        self.reads = marks.reads


Instruction = Assign | RollDice | If | Loop | Refuse | Observe | NoteMarks
Block = list[Instruction]


def instructions(block: Block) -> Iterator[Instruction]:
    waiting = [block]
    while waiting:
        for instruction in waiting.pop():
            yield instruction
            if isinstance(instruction, If):
                waiting += [instruction.then, instruction.otherwise]
            elif isinstance(instruction, Loop):
                waiting += [instruction.head, instruction.body]


def rebuilt(step: Instruction, operand: Callable[[Operand], Operand], block: Callable[[Block], Block]) -> Instruction:
    """A copy, with its operand and its blocks put through these, in the order in which they are run."""
    twin = object.__new__(type(step))
    parts = vars(twin)
    parts |= vars(step)
    for name, part in vars(step).items():
        if isinstance(part, list):
            parts[name] = block(part)
        elif name in ("value", "dice", "test", "message", "marks"):
            parts[name] = operand(part)
            twin.reads = parts[name].reads
    return twin


@dataclass(eq=False)
class Routine:
    """A block, the registers that it needs filled, and those that it leaves."""

    body: Block
    inputs: set[Reg]
    outputs: list[Reg]
