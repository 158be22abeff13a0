"""Emits instructions, working out on the spot whatever does not depend on dice."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any, TypeVar

from rulecast.base import limits
from rulecast.base.problems import Place, RulesError
from rulecast.engine.lower import ir, liveness
from rulecast.engine.lower.ir import Apply, Block, Const, Event, Instruction, Operand, Reg, digits
from rulecast.language.model import types as t
from rulecast.language.model.values import Marks, Value
from rulecast.language.semantics.operators import WRITTEN_OUT, Site
from rulecast.language.semantics.primitives import P, Primitive

T = TypeVar("T")
TRUE, FALSE, NOTHING, ZERO, ONE = Const(True), Const(False), Const(None), Const(0), Const(1)
_SMALL_PROGRAM = 2_000  # operations; past this, loops inside loops that were written out would multiply it


class Watch(IntEnum):
    """How much the program tells of its own workings."""

    NOTHING = 0
    MARKS = 1
    TRACE = 2


class Unreachable(Exception):
    """What was just emitted is sure to refuse or fail, so nothing after it in this block can run."""


class Builder:
    def __init__(self, watch: int, *, for_odds: bool = False) -> None:
        self.watch = watch
        self.for_odds = for_odds  # nobody sees the order of dice, and what spares work may take their place
        self.block: Block = []
        self.steps = 0  # lowered so far
        self.loops = 0  # that are open
        self.depth = 0  # of the actions, steps and terms that are open
        self.purpose = ""  # what the dice being rolled are for
        self.narrating = False  # no result rests on what narration reads
        self._size = 0  # operations lowered so far
        self._known: dict[Operand, Const] = {}
        self._marks: Marks = ()

    def routine(self, build: Callable[[], Iterable[Operand]], place: Place) -> ir.Routine:
        """The routine whose outputs `build` gives. It has none if it cannot end."""
        outputs: list[Reg] = []
        try:
            with suppress(Unreachable):
                outputs = [one if isinstance(one, Reg) else self.variable(one) for one in list(build())]
            self.flush()
            return liveness.finish(self.block, outputs)
        except RecursionError:
            hint = "use fewer steps in one another"
            raise place.error("limit", "these rules are past the limit of nesting", hint) from None

    def grow(self, at: Place | Site) -> None:
        self._size += 1
        if self._size > limits.PROGRAM_SIZE:
            message = f"with every call written out, this is past the limit of {limits.PROGRAM_SIZE:,} operations"
            raise at.error("limit", message, "call fewer rules from one another, or use `repeat`")

    def emit(self, instruction: Instruction) -> None:
        self.block.append(instruction)

    def apply(self, primitive: Primitive, *operands: Operand) -> Operand:
        """An operation that cannot fail."""
        values = []
        for operand in operands:
            if type(operand) is not Const:
                return Apply(primitive, operands)
            values.append(operand.value)
        return Const(primitive.function(*values))

    def listing(self, *items: Operand) -> Operand:
        return self.apply(P.LISTING, *items)

    def attempt(self, primitive: Primitive, *operands: Operand) -> Operand:
        """An operation that can fail. It fails when play gets here, even if its value goes unused."""
        try:
            value = self.apply(primitive, *operands)
        except RulesError:
            self.emit(ir.Assign(Reg(), Apply(primitive, operands), may_fail=True))
            raise Unreachable from None
        if isinstance(value, Const):
            return value
        self.emit(ir.Assign(target := Reg(), value, may_fail=True))
        return target

    def hold(self, operand: Operand, *, pool: bool = False) -> Operand:
        """The value as it is now, cheap to read again."""
        if type(operand) is Const or (type(operand) is Reg and not operand.mutable):
            return operand
        if type(operand) is Apply and operand.primitive is P.RATIO:
            return Apply(P.RATIO, (self.hold(operand.operands[0]), operand.operands[1]))
        self.emit(ir.Assign(target := Reg(pool=pool), operand))
        target.digits = digits(operand)
        if type(operand) is Apply and operand.primitive is P.AT and type(items := operand.operands[0]) is Const:
            target.among = items.value if type(items.value) is tuple else None
        return target

    def reads_new_dice(self, operand: Operand) -> bool:
        """If so, holding it lets exact odds forget the dice before they are set beside anything else."""
        last = self.block[-1] if self.for_odds and self.block else None
        return type(last) is ir.Assign and any(one.pool for one in last.reads) and last.target in operand.reads

    def look(self, primitive: Primitive, *operands: Operand, pool: bool = False) -> Operand:
        """A look at a pool is an instruction of its own, for exact odds to recognise."""
        return self.hold(self.apply(primitive, *operands), pool=pool)

    def storable(self, value: Operand, type: t.Type) -> Operand:
        """Only a register that is known to hold a pool may hold dice that have not been looked at."""
        return self.apply(P.PUT_AWAY, value) if type is t.POOL else value

    def roll(self, dice: Operand, site: Site) -> Reg:
        self.emit(ir.RollDice(pool := Reg(pool=True), dice, site, self.purpose))
        if isinstance(dice, Const) and not dice.value.explode:
            pool.size = dice.value.size - sum(dice.value.dropped(dice.value.size))
        return pool

    def variable(self, start: Operand) -> Reg:
        self.assign(register := Reg(mutable=True), start)
        return register

    def assign(self, register: Reg, value: Operand) -> None:
        self.emit(ir.Assign(register, value))
        register.digits = max(register.digits, digits(value))
        if isinstance(value, Const):
            self._known[register] = value
        else:
            self._known.pop(register, None)

    def read(self, operand: Operand) -> Operand:
        return self._known.get(operand, operand)

    def at_most(self, watch: int, build: Callable[..., T], *arguments: Any) -> T:
        """Build something that tells no more than this."""
        outer, self.watch = self.watch, min(self.watch, watch)
        try:
            return build(*arguments)
        finally:
            self.watch = outer

    def observe(self, event: Event, about: Any = None, *operands: Operand) -> None:
        if self.watch == Watch.TRACE:
            self.emit(ir.Observe(event, self.depth, about, operands))

    def rests_on(self, marks: Marks | Operand) -> None:
        """Fixed marks wait for the next fork in the road, so that they do not part dice from the look at them."""
        if not marks or not self.watch or self.narrating:
            return
        if isinstance(marks, (Reg, Apply)):
            self.emit(ir.NoteMarks(marks))
        else:
            self._marks += marks.value if isinstance(marks, Const) else marks

    def flush(self) -> None:
        if self._marks:
            self.emit(ir.NoteMarks(Const(self._marks)))
            self._marks = ()

    def nested(self, build: Callable[[], object]) -> tuple[Block, bool]:
        """The block that `build` emits, and whether play can reach its end."""
        self.flush()
        outer = self.block, self.depth
        inner = self.block = []
        try:
            build()
        except Unreachable:
            return inner, False
        finally:
            self.flush()
            self.block, self.depth = outer
        return inner, True

    def branch(self, test: Operand, then: Callable[[], object], otherwise: Callable[[], object] = lambda: None) -> None:
        if isinstance(test, Const):
            (then if test.value else otherwise)()
            return
        if type(test) is Apply and self.reads_new_dice(test):
            test = self.hold(test)
        before = dict(self._known)
        then_block, then_ends = self.nested(then)
        after_then, self._known = self._known, before
        otherwise_block, otherwise_ends = self.nested(otherwise)
        self.emit(ir.If(test, then_block, otherwise_block))
        if then_ends and otherwise_ends:
            self._known = dict(self._known.items() & after_then.items())
        elif then_ends:
            self._known = after_then
        elif not otherwise_ends:
            raise Unreachable

    def choose(
        self, test: Operand, then: Callable[[], Operand], otherwise: Callable[[], Operand], *, pool: bool = False
    ) -> Operand:
        if isinstance(test, Const):
            return then() if test.value else otherwise()
        result = Reg(pool=pool)
        self.branch(test, lambda: self.assign(result, then()), lambda: self.assign(result, otherwise()))
        return self._known.pop(result, result)

    def select(
        self,
        which: Operand,
        options: Callable[[], Sequence[Value]],
        each: Callable[[Value], Operand],
        site: Site | None = None,
        *,
        pool: bool = False,
    ) -> Operand:
        """Lower `each` for the option that `which` is; for every option, if that depends on play.

        `site` is at fault if it is none of them.
        """
        if isinstance(which, Const):
            return each(which.value)
        choices = options()
        position = self.attempt(P.POSITION, Const({one: at for at, one in enumerate(choices)}), which, Const(site))
        if not choices:
            raise Unreachable

        def among(low: int, high: int) -> Operand:
            if high - low == 1:
                return each(choices[low])
            middle = (low + high) // 2
            test = self.apply(P.BELOW, position, Const(middle))
            return self.choose(test, lambda: among(low, middle), lambda: among(middle, high), pool=pool)

        return among(0, len(choices))

    def loop(self, test: Callable[[], Operand], body: Callable[[], object], place: Place) -> ir.Loop:
        if self.loops >= limits.LOOP_DEPTH:
            message = f"this is past the limit of {limits.LOOP_DEPTH} loops in one another"
            raise place.error("limit", message, "use fewer")
        self.loops += 1
        self._known, steps = {}, self.steps
        tests: list[Operand] = []
        head, _ = self.nested(lambda: tests.append(test()))
        block, _ = self.nested(body)
        self.loops -= 1
        self._known = {}
        self.emit(loop := ir.Loop(head, tests[0] if tests else FALSE, block, max(1, self.steps - steps), place))
        return loop

    def each(
        self,
        over: Operand,
        body: Callable[[Operand], object],
        place: Place,
        go_on: Callable[[], Operand] = lambda: TRUE,
    ) -> None:
        """Run `body` on each item of a list, for as long as `go_on` holds."""
        if isinstance(over, Const) and len(over.value) <= (WRITTEN_OUT if self._size < _SMALL_PROGRAM else 1):
            for item in over.value:
                self.branch(go_on(), partial(body, Const(item)))
            return
        if over.faces_of:  # each die is forgotten as soon as it is used
            self.assign(rest := Reg(mutable=True, pool=True), over.faces_of)

            def one_pass() -> None:
                item = self.look(P.NTH, rest, ZERO)
                self.assign(rest, self.apply(P.WITHOUT_HIGHEST, rest))
                body(item)

            def any_left() -> Operand:
                return self.apply(P.ABOVE, self.look(P.POOL_SIZE, rest), ZERO)
        else:
            over, at = self.hold(over), self.variable(ZERO)

            def one_pass() -> None:
                item = self.hold(self.apply(P.AT, over, at))
                self.assign(at, self.apply(P.ADD, at, ONE))
                body(item)

            def any_left() -> Operand:
                return self.apply(P.BELOW, at, self.apply(P.LENGTH, over))

        self.loop(lambda: self.choose(go_on(), any_left, lambda: FALSE), one_pass, place)
