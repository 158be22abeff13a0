"""The lowered program. A RollDice is the only source of chance, and a Decide of will; all else is pure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from fractions import Fraction
from typing import Any, assert_never

from rulecast.base.problems import Place
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P, Primitive

_ORDINARY_DIGITS = 10


class Const:
    __slots__ = ("value",)
    reads: tuple[Reg, ...] = ()

    def __init__(self, value: Value) -> None:
        self.value = value


class Reg:
    """A register. One that is not `mutable` keeps its value for as long as it is in scope."""

    __slots__ = ("among", "digits", "mutable", "name", "pool", "reads", "size")

    def __init__(self, *, mutable: bool = False, pool: bool = False) -> None:
        self.mutable = mutable
        self.pool = pool
        self.size: int | None = None  # of a pool, if it is fixed
        self.among: tuple[Value, ...] | None = None  # the values that it can have, if they are known
        self.name = ""  # what the rules call its value
        self.digits = 0  # that it may have, if it comes from a long number or a product
        self.reads: tuple[Reg, ...] = (self,)


class Apply:
    __slots__ = ("operands", "primitive", "reads")

    def __init__(self, primitive: Primitive, operands: tuple[Operand, ...]) -> None:
        self.primitive = primitive
        self.operands = operands
        self.reads: tuple[Reg, ...] = ()
        for operand in operands:
            self.reads += operand.reads


Operand = Const | Reg | Apply


def digits(operand: Operand) -> int:
    """About the most that a number can have. One that comes straight from dice or a sheet is taken to be short."""
    if isinstance(operand, Const):
        number = operand.value
        return len(str(abs(number.numerator))) if type(number) is int or type(number) is Fraction else 0
    if isinstance(operand, Reg):
        return operand.digits if operand.digits > _ORDINARY_DIGITS else _ORDINARY_DIGITS
    if operand.primitive is P.MULTIPLY:
        return sum(map(digits, operand.operands))
    return max([_ORDINARY_DIGITS, *map(digits, operand.operands)])


class _Instruction:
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
        self.operands = operands
        self.reads = sum([operand.reads for operand in operands], ())


class RestOn(_Instruction):
    """Notes the guesses and house rules that the outcome depends on."""

    def __init__(self, marks: Operand) -> None:
        self.marks = marks
        self.reads = marks.reads


Instruction = Assign | RollDice | If | Loop | Refuse | Observe | RestOn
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
    """A copy, with each of its operands and blocks put through these."""
    twin = object.__new__(type(step))
    twin.__dict__ |= vars(step)
    used: Sequence[Operand]
    match twin:
        case Assign():
            used = (twin.value,) = [operand(twin.value)]
        case RollDice():
            used = (twin.dice,) = [operand(twin.dice)]
        case If():
            used = (twin.test,) = [operand(twin.test)]
            twin.then, twin.otherwise = block(twin.then), block(twin.otherwise)
        case Loop():
            twin.head = block(twin.head)
            used = (twin.test,) = [operand(twin.test)]
            twin.body = block(twin.body)
        case Refuse():
            used = (twin.message,) = [operand(twin.message)]
        case RestOn():
            used = (twin.marks,) = [operand(twin.marks)]
        case Observe():
            used = twin.operands = tuple(map(operand, twin.operands))
        case _:
            assert_never(twin)
    twin.reads = tuple([register for one in used for register in one.reads])
    return twin


class Routine:
    """A block, the registers that it needs filled, and those that it leaves."""

    def __init__(self, body: Block, inputs: set[Reg], outputs: list[Reg]) -> None:
        self.body = body
        self.inputs = inputs
        self.outputs = outputs
