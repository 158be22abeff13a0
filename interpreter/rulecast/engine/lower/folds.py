"""Lowers loops over lists and pools."""

from collections.abc import Callable
from functools import partial
from typing import assert_never

from rulecast.base.problems import Place
from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO, Builder
from rulecast.engine.lower.ir import Apply, Assign, Block, Const, If, Loop, Operand, Reg, RestOn, instructions
from rulecast.engine.lower.operations import Operations
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import WRITTEN_OUT, Site
from rulecast.language.semantics.primitives import LOOKS, P

_EMPTY = Const(())
_SMALL_PROGRAM = 2_000  # operations; past this, loops inside loops that were written out would multiply it
_BESTS = (FoldKind.MIN, FoldKind.MAX)
_STARTS = {"sum": ZERO, "count": ZERO, "any": FALSE, "all": TRUE, "list": _EMPTY, "pool": _EMPTY}


class PerDie:
    """What one die is worth, as a small pure block. Exact odds run it for each face, not for each roll."""

    def __init__(self, block: Block, inputs: list[Reg], output: Reg) -> None:
        self.block, self.inputs, self.output = block, inputs, output  # the first input is the face

    def __call__(self, *others: Value) -> tuple["PerDie", tuple[Value, ...]]:
        return self, others


def each(
    b: Builder,
    over: Operand,
    ranked: dict[Operand, Reg],
    body: Callable[[Operand], object],
    go_on: Callable[[], Operand],
    place: Place,
) -> None:
    """Run `body` on each item, for as long as `go_on` holds. `ranked` gives the pools behind lists of faces."""
    if isinstance(over, Const) and len(over.value) <= (WRITTEN_OUT if b.size < _SMALL_PROGRAM else 1):
        for item in over.value:
            b.branch(go_on(), partial(body, Const(item)))
        return
    if over in ranked:  # each die is forgotten as soon as it is used
        b.assign(rest := Reg(mutable=True, pool=True), ranked[over])

        def one_pass() -> None:
            item = b.look(P.NTH, rest, ZERO)
            b.assign(rest, b.apply(P.WITHOUT_HIGHEST, rest))
            body(item)

        def any_left() -> Operand:
            return b.apply(P.ABOVE, b.look(P.POOL_SIZE, rest), ZERO)
    else:
        over, at = b.hold(over), b.variable(ZERO)

        def one_pass() -> None:
            item = b.hold(b.apply(P.AT, over, at))
            b.assign(at, b.apply(P.ADD, at, ONE))
            body(item)

        def any_left() -> Operand:
            return b.apply(P.BELOW, at, b.apply(P.LENGTH, over))

    b.loop(lambda: b.choose(go_on(), any_left, lambda: FALSE), one_pass, place)


class FoldLowering:
    """Lowers the one fold at `site`. `value` lowers a part of it, with the names in `locals`."""

    def __init__(
        self,
        b: Builder,
        operations: Operations,
        value: Callable[[Expr], Operand],
        locals: dict[str, Operand],
        site: Site,
    ) -> None:
        self._b = b
        self._operations = operations
        self._value = value
        self._locals = locals
        self._site = site

    def lowered(self, expr: typed.Fold) -> Operand:
        b = self._b
        over, site, kind = self._value(expr.over), self._site, expr.kind
        if not expr.by and (
            scored := self._scored(expr, over) if over in self._operations.ranked else self._paired(expr, over)
        ):
            return scored
        b.assign(result := Reg(mutable=True, pool=kind is FoldKind.POOL), _STARTS.get(kind, NOTHING))

        def add() -> None:
            b.steps += 1
            item = self._value(expr.item)
            if expr.by:
                item, key = b.hold(b.storable(item, expr.item.type)), self._value(expr.by)
                how = (P.SORTED_IN,) if kind is FoldKind.LIST else (P.BEST_BY, Const(kind is FoldKind.MAX))
                return b.assign(result, b.apply(*how, b.read(result), key, item))
            so_far = b.read(result)
            match kind:
                case FoldKind.SUM:
                    whole = expr.type is t.INT
                    item = arithmetic.calculate(b, Op.ADD, (so_far, whole), (item, whole), site)
                case FoldKind.COUNT:
                    item = b.apply(P.ADD, so_far, item)
                case FoldKind.LIST:
                    item = b.apply(P.LISTING, b.storable(item, expr.item.type))
                    item = b.attempt(P.JOIN, so_far, item, Const(site))
                case FoldKind.POOL:
                    item = b.apply(P.POOL, so_far, item if expr.item.type is t.POOL else b.apply(P.LISTING, item))
                case FoldKind.ANY | FoldKind.ALL:
                    item = b.apply(P.OR if kind is FoldKind.ANY else P.AND, so_far, item)
                case FoldKind.MIN | FoldKind.MAX:
                    item = b.apply(P.BEST, Const(kind is FoldKind.MAX), so_far, item)
                case _:
                    assert_never(kind)
            b.assign(result, item)
            if kind is FoldKind.POOL:
                b.attempt(P.FEW_ENOUGH, b.look(P.POOL_SIZE, b.read(result)), Const(site))
            return None

        only, place = expr.only, site.code.scalar.place

        def one_pass(item: Operand) -> None:
            self._locals[expr.key] = item
            b.branch(self._value(only) if only else TRUE, add)

        each(b, over, self._operations.ranked, one_pass, lambda: TRUE, place)
        found = b.read(result)
        if kind in _BESTS:
            found = b.attempt(P.OF_SOMETHING, found, Const(site))
        if expr.by:
            found = b.apply(P.SECONDS, found) if kind is FoldKind.LIST else b.apply(P.AT, found, ONE)
        return b.hold(found, pool=kind is FoldKind.POOL)

    def _score(self, expr: typed.Fold, face: Reg) -> Operand | None:
        """What each item is worth, if that owes nothing to chance but `face`."""
        b = self._b
        kind, only, worth = expr.kind, expr.only, Reg()
        if kind in (FoldKind.LIST, FoldKind.POOL) or (kind is FoldKind.SUM and expr.type is not t.INT):
            return None

        def item() -> Operand:
            found = self._value(expr.item)
            return b.apply(P.NOT, found) if kind is FoldKind.ALL else found

        def build() -> None:
            passed_over = NOTHING if kind in _BESTS else ZERO
            b.emit(Assign(worth, b.choose(self._value(only) if only else TRUE, item, lambda: passed_over)))

        self._locals[expr.key] = face
        block, ends = b.nested(build)
        looks = _lift_looks(block, {one.target for one in instructions(block) if isinstance(one, Assign)} | {face})
        inside = list(instructions(block))
        written = {one.target for one in inside if isinstance(one, Assign)} | {face}
        others = list(dict.fromkeys(register for one in inside for register in one.reads if register not in written))
        is_pure = all(isinstance(one, Assign | If | Loop | RestOn) for one in inside)
        if not ends or not is_pure or any(one.pool for one in (*written, *others)):
            return None
        b.block += looks
        return b.apply(P.CALL, Const(PerDie(block, [face, *others], worth)), *others)

    def _scored(self, expr: typed.Fold, faces: Operand) -> Operand | None:
        """A loop over a pool's dice, as one look at it."""
        b = self._b
        if (score := self._score(expr, Reg())) is None:
            return None
        if expr.kind in _BESTS:
            best = b.look(P.BEST_SCORE, self._operations.ranked[faces], score, Const(expr.kind is FoldKind.MAX))
            return b.attempt(P.OF_SOMETHING, best, Const(self._site))
        return self._from_total(expr, b.look(P.SCORE, self._operations.ranked[faces], score))

    def _from_total(self, expr: typed.Fold, total: Operand) -> Operand:
        b = self._b
        if expr.kind in (FoldKind.ANY, FoldKind.ALL):
            return b.apply(P.ABOVE if expr.kind is FoldKind.ANY else P.EQUAL, total, ZERO)
        return total

    def _paired(self, expr: typed.Fold, over: Operand) -> Operand | None:
        """A loop that tests `ours[i]` against `theirs[i]` from the top, as one look at both."""
        b = self._b
        if not self._operations.read_once or not isinstance(over, Const) or expr.item.type is not t.BOOL:
            return None
        parts = [part for root in (expr.item, expr.only) if root for part in typed.walk(root)]
        counters = {part for part in parts if isinstance(part, typed.Local) and part.key == expr.key}
        lists = {
            part: self._locals.get(part.operands[0].key)
            for part in parts
            if isinstance(part, typed.Operation)
            and part.operator is Op.POSITION
            and isinstance(part.operands[0], typed.Local)
            and part.operands[1] in counters
        }
        both, pairs, pair = list(dict.fromkeys(lists.values())), len(over.value), Reg()
        pools = [
            self._operations.ranked[one]
            for one in both
            if one in self._operations.read_once and one in self._operations.ranked
        ]
        if len(lists) < len(counters) or len(both) != 2 or [(one.size or 0) >= pairs for one in pools] != [True, True]:
            return None
        self._operations.stand_ins = {part: Apply(P.AT, (pair, Const(both.index(one)))) for part, one in lists.items()}
        score = self._score(expr, pair) if over.value == tuple(range(1, pairs + 1)) else None
        self._operations.stand_ins = {}
        return score and self._from_total(expr, b.look(P.PAIRED, pools[0], score, Const(pairs), pools[1]))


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
