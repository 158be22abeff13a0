"""Lowers loops over lists and pools."""

from abc import ABC
from collections.abc import Callable
from functools import partial
from typing import assert_never

from rulecast.base.problems import Place
from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO
from rulecast.engine.lower.ir import Apply, Assign, Block, Const, If, Loop, Operand, Reg, RestOn, instructions
from rulecast.engine.lower.operations import OperationLowering
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import LOOKS, P

_UNROLLED = 50
_EMPTY = Const(())
_BESTS = (FoldKind.MIN, FoldKind.MAX)
_STARTS = {"sum": ZERO, "count": ZERO, "any": FALSE, "all": TRUE, "list": _EMPTY, "pool": _EMPTY}


class PerDie:
    """What one die is worth, as a small pure block. Exact odds run it for each face, not for each roll."""

    def __init__(self, block: Block, inputs: list[Reg], output: Reg) -> None:
        self.block, self.inputs, self.output = block, inputs, output  # the first input is the face

    def __call__(self, *others: Value) -> tuple["PerDie", tuple[Value, ...]]:
        return self, others


class FoldLowering(OperationLowering, ABC):
    def each(
        self, over: Operand, key: str, body: Callable[[], object], go_on: Callable[[], Operand], place: Place
    ) -> None:
        """Run `body` with `key` bound to each item, for as long as `go_on` holds."""

        def with_item(item: Operand) -> None:
            self.locals[key] = item
            body()

        if isinstance(over, Const) and len(over.value) <= _UNROLLED:
            for item in over.value:
                self.branch(go_on(), partial(with_item, Const(item)))
            return
        if over in self.ranked:  # each die is forgotten as soon as it is used
            self.assign(rest := Reg(mutable=True, pool=True), self.ranked[over])

            def one_pass() -> None:
                item = self._look(P.NTH, rest, ZERO)
                self.assign(rest, self.apply(P.WITHOUT_HIGHEST, rest))
                with_item(item)

            def any_left() -> Operand:
                return self.apply(P.ABOVE, self._look(P.POOL_SIZE, rest), ZERO)
        else:
            over, at = self.hold(over), self.variable(ZERO)

            def one_pass() -> None:
                item = self.hold(self.apply(P.AT, over, at))
                self.assign(at, self.apply(P.ADD, at, ONE))
                with_item(item)

            def any_left() -> Operand:
                return self.apply(P.BELOW, at, self.apply(P.LENGTH, over))

        self.loop(lambda: self.choose(go_on(), any_left, lambda: FALSE), one_pass, place)

    def fold(self, expr: typed.Fold) -> Operand:
        over, site, kind = self.value(expr.over), Site(self._code, expr), expr.kind
        if not expr.by and (scored := self._scored(expr, over) if over in self.ranked else self._paired(expr, over)):
            return scored
        self.assign(result := Reg(mutable=True, pool=kind is FoldKind.POOL), _STARTS.get(kind, NOTHING))

        def add() -> None:
            self.steps += 1
            item = self.value(expr.item)
            if expr.by:
                item, key = self.hold(self.storable(item, expr.item.type)), self.value(expr.by)
                how = (P.SORTED_IN,) if kind is FoldKind.LIST else (P.BEST_BY, Const(kind is FoldKind.MAX))
                return self.assign(result, self.apply(*how, self.read(result), key, item))
            so_far = self.read(result)
            match kind:
                case FoldKind.SUM:
                    whole = expr.type is t.INT
                    item = arithmetic.calculate(self, Op.ADD, (so_far, whole), (item, whole), site)
                case FoldKind.COUNT:
                    item = self.apply(P.ADD, so_far, item)
                case FoldKind.LIST:
                    item = self.apply(P.LISTING, self.storable(item, expr.item.type))
                    item = self.attempt(P.JOIN, so_far, item, Const(site))
                case FoldKind.POOL:
                    item = self.apply(P.POOL, so_far, item if expr.item.type is t.POOL else self.apply(P.LISTING, item))
                case FoldKind.ANY | FoldKind.ALL:
                    item = self.apply(P.OR if kind is FoldKind.ANY else P.AND, so_far, item)
                case FoldKind.MIN | FoldKind.MAX:
                    item = self.apply(P.BEST, Const(kind is FoldKind.MAX), so_far, item)
                case _:
                    assert_never(kind)
            self.assign(result, item)
            if kind is FoldKind.POOL:
                self.attempt(P.FEW_ENOUGH, self._look(P.POOL_SIZE, self.read(result)), Const(site))
            return None

        only, place = expr.only, self._code.scalar.place
        self.each(over, expr.key, lambda: self.branch(self.value(only) if only else TRUE, add), lambda: TRUE, place)
        found = self.read(result)
        if kind in _BESTS:
            found = self.attempt(P.OF_SOMETHING, found, Const(site))
        if expr.by:
            found = self.apply(P.SECONDS, found) if kind is FoldKind.LIST else self.apply(P.AT, found, ONE)
        return self.hold(found, pool=kind is FoldKind.POOL)

    def _score(self, expr: typed.Fold, face: Reg) -> Operand | None:
        """What each item is worth, if that owes nothing to chance but `face`."""
        kind, only, worth = expr.kind, expr.only, Reg()
        if kind in (FoldKind.LIST, FoldKind.POOL) or (kind is FoldKind.SUM and expr.type is not t.INT):
            return None

        def item() -> Operand:
            found = self.value(expr.item)
            return self.apply(P.NOT, found) if kind is FoldKind.ALL else found

        def build() -> None:
            passed_over = NOTHING if kind in _BESTS else ZERO
            self.emit(Assign(worth, self.choose(self.value(only) if only else TRUE, item, lambda: passed_over)))

        self.locals[expr.key] = face
        block, ends = self._nested(build)
        looks = _lift_looks(block, {one.target for one in instructions(block) if isinstance(one, Assign)} | {face})
        inside = list(instructions(block))
        written = {one.target for one in inside if isinstance(one, Assign)} | {face}
        others = list(dict.fromkeys(register for one in inside for register in one.reads if register not in written))
        is_pure = all(isinstance(one, Assign | If | Loop | RestOn) for one in inside)
        if not ends or not is_pure or any(one.pool for one in (*written, *others)):
            return None
        self.block += looks
        return self.apply(P.CALL, Const(PerDie(block, [face, *others], worth)), *others)

    def _scored(self, expr: typed.Fold, faces: Operand) -> Operand | None:
        """A loop over a pool's dice, as one look at it."""
        if (score := self._score(expr, Reg())) is None:
            return None
        if expr.kind in _BESTS:
            best = self._look(P.BEST_SCORE, self.ranked[faces], score, Const(expr.kind is FoldKind.MAX))
            return self.attempt(P.OF_SOMETHING, best, self.site(expr))
        return self._from_total(expr, self._look(P.SCORE, self.ranked[faces], score))

    def _from_total(self, expr: typed.Fold, total: Operand) -> Operand:
        if expr.kind in (FoldKind.ANY, FoldKind.ALL):
            return self.apply(P.ABOVE if expr.kind is FoldKind.ANY else P.EQUAL, total, ZERO)
        return total

    def _paired(self, expr: typed.Fold, over: Operand) -> Operand | None:
        """A loop that tests `ours[i]` against `theirs[i]` from the top, as one look at both."""
        if not self.read_once or not isinstance(over, Const) or expr.item.type is not t.BOOL:
            return None
        parts = [part for root in (expr.item, expr.only) if root for part in typed.walk(root)]
        counters = {part for part in parts if isinstance(part, typed.Local) and part.key == expr.key}
        lists = {
            part: self.locals.get(part.operands[0].key)
            for part in parts
            if isinstance(part, typed.Operation)
            and part.operator is Op.POSITION
            and isinstance(part.operands[0], typed.Local)
            and part.operands[1] in counters
        }
        both, pairs, pair = list(dict.fromkeys(lists.values())), len(over.value), Reg()
        pools = [self.ranked[one] for one in both if one in self.read_once and one in self.ranked]
        if len(lists) < len(counters) or len(both) != 2 or [(one.size or 0) >= pairs for one in pools] != [True, True]:
            return None
        self.stand_ins = {part: Apply(P.AT, (pair, Const(both.index(one)))) for part, one in lists.items()}
        score = self._score(expr, pair) if over.value == tuple(range(1, pairs + 1)) else None
        self.stand_ins = {}
        return score and self._from_total(expr, self._look(P.PAIRED, pools[0], score, Const(pairs), pools[1]))


def _lift_looks(block: Block, written: set[Reg]) -> Block:
    """Takes out the looks at other pools that are the same for every die, as `highest(theirs)` is."""
    lifted: Block = []
    for step in list(block):
        if isinstance(step, If):
            lifted += _lift_looks(step.then, written) + _lift_looks(step.otherwise, written)
        elif isinstance(step, Assign) and isinstance(step.value, Apply) and written.isdisjoint(step.reads):
            is_look = step.value.primitive in LOOKS - {P.NTH, P.PAIRED}
            lifted += [block.pop(block.index(step))] if is_look else []
    return lifted
