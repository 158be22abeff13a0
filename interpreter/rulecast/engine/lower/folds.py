"""Lowers a loop in a formula, such as `sum(x for x in xs)`."""

from collections.abc import Callable
from typing import assert_never

from rulecast.engine.lower import arithmetic
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, ZERO
from rulecast.engine.lower.ir import Apply, Assign, Block, Const, If, Loop, NoteMarks, Operand, Reg, instructions
from rulecast.engine.lower.operations import Operations
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import FoldKind, Op
from rulecast.language.model.typed import Expr
from rulecast.language.model.values import Value
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import LOOKS, P

_EMPTY = Const(())
_BESTS = (FoldKind.MIN, FoldKind.MAX)
_STARTS = {"sum": ZERO, "count": ZERO, "any": FALSE, "all": TRUE, "list": _EMPTY, "pool": _EMPTY}


class PerDie:
    """What one die is worth, as a small pure block. Exact odds run it for each face, not for each roll."""

    def __init__(self, block: Block, inputs: list[Reg], output: Reg) -> None:
        self.block, self.inputs, self.output = block, inputs, output  # the first input is the face

    def __call__(self, *others: Value) -> tuple["PerDie", tuple[Value, ...]]:
        return self, others


class FoldLowering:
    """`value` lowers a part of the fold, with the names in `locals`."""

    def __init__(
        self,
        operations: Operations,
        value: Callable[[Expr], Operand],
        locals: dict[str, Operand],
        fold: typed.Fold,
        site: Site,
    ) -> None:
        self._b, self._operations = operations.builder, operations
        self._value, self._locals = value, locals
        self._fold, self._site = fold, site

    def lowered(self) -> Operand:
        b, fold, kind = self._b, self._fold, self._fold.kind
        over = self._value(fold.over)
        if not fold.by and (looked := self._scored(over.faces_of) if over.faces_of else self._paired(over)):
            return looked
        b.assign(result := Reg(mutable=True, pool=kind is FoldKind.POOL), _STARTS.get(kind, NOTHING))

        def add() -> None:
            b.steps += 1
            item = self._value(fold.item)
            b.assign(result, self._with_item(b.read(result), item))
            if kind is FoldKind.POOL:
                b.attempt(P.FEW_ENOUGH, b.look(P.POOL_SIZE, b.read(result)), Const(self._site))

        def one_pass(item: Operand) -> None:
            b.branch(self._is_taken(item), add)

        b.each(over, one_pass, self._site.code.scalar.place)
        found = b.read(result)
        if kind in _BESTS:
            found = b.attempt(P.OF_SOMETHING, found, Const(self._site))
        if fold.by:
            found = b.apply(P.SECONDS, found) if kind is FoldKind.LIST else b.apply(P.AT, found, ONE)
        return b.hold(found, pool=kind is FoldKind.POOL)

    def _is_taken(self, item: Operand) -> Operand:
        self._locals[self._fold.key] = item
        return self._value(self._fold.only) if self._fold.only else TRUE

    def _with_item(self, so_far: Operand, item: Operand) -> Operand:
        b, fold, kind = self._b, self._fold, self._fold.kind
        if fold.by:
            item, key = b.hold(b.storable(item, fold.item.type)), self._value(fold.by)
            if kind is FoldKind.LIST:
                return b.apply(P.SORTED_IN, so_far, key, item)
            return b.apply(P.BEST_BY, Const(kind is FoldKind.MAX), so_far, key, item)
        match kind:
            case FoldKind.SUM:
                is_whole = fold.type is t.INT
                return arithmetic.calculate(b, Op.ADD, (so_far, is_whole), (item, is_whole), self._site)
            case FoldKind.COUNT:
                return b.apply(P.ADD, so_far, item)
            case FoldKind.LIST:
                return b.attempt(P.JOIN, so_far, b.listing(b.storable(item, fold.item.type)), Const(self._site))
            case FoldKind.POOL:
                return b.apply(P.POOL, so_far, item if fold.item.type is t.POOL else b.listing(item))
            case FoldKind.ANY | FoldKind.ALL:
                return b.apply(P.OR if kind is FoldKind.ANY else P.AND, so_far, item)
            case FoldKind.MIN | FoldKind.MAX:
                return b.apply(P.BEST, Const(kind is FoldKind.MAX), so_far, item)
        assert_never(kind)

    def _score(self, face: Reg) -> Operand | None:
        """What each item is worth, if that owes nothing to chance but `face`."""
        b, fold, kind, worth = self._b, self._fold, self._fold.kind, Reg()
        if kind in (FoldKind.LIST, FoldKind.POOL) or (kind is FoldKind.SUM and fold.type is not t.INT):
            return None

        def item() -> Operand:
            found = self._value(fold.item)
            return b.apply(P.NOT, found) if kind is FoldKind.ALL else found

        def build() -> None:
            passed_over = NOTHING if kind in _BESTS else ZERO
            b.emit(Assign(worth, b.choose(self._is_taken(face), item, lambda: passed_over)))

        block, ends = b.nested(build)
        looks = _lift_looks(block, _written(block) | {face})
        inside, written = list(instructions(block)), _written(block) | {face}
        others = list(dict.fromkeys(register for one in inside for register in one.reads if register not in written))
        is_pure = all(isinstance(one, Assign | If | Loop | NoteMarks) for one in inside)
        if not ends or not is_pure or any(one.pool for one in (*written, *others)):
            return None
        b.block += looks
        return b.apply(P.CALL, Const(PerDie(block, [face, *others], worth)), *others)

    def _scored(self, pool: Reg) -> Operand | None:
        """A loop over a pool's dice, as one look at it."""
        b, kind = self._b, self._fold.kind
        if (score := self._score(Reg())) is None:
            return None
        if kind in _BESTS:
            best = b.look(P.BEST_SCORE, pool, score, Const(kind is FoldKind.MAX))
            return b.attempt(P.OF_SOMETHING, best, Const(self._site))
        return self._from_total(b.look(P.SCORE, pool, score))

    def _from_total(self, total: Operand) -> Operand:
        test = {FoldKind.ANY: P.ABOVE, FoldKind.ALL: P.EQUAL}.get(self._fold.kind)
        return self._b.apply(test, total, ZERO) if test else total

    def _paired(self, over: Operand) -> Operand | None:
        """A loop that tests `ours[i]` against `theirs[i]` from the top, as one look at both."""
        fold, operations = self._fold, self._operations
        if not operations.read_once or not isinstance(over, Const) or fold.item.type is not t.BOOL:
            return None
        parts = [part for root in (fold.item, fold.only) if root for part in typed.walk(root)]
        counters = {part for part in parts if isinstance(part, typed.Local) and part.key == fold.key}
        lists = {
            part: self._locals.get(part.operands[0].key)
            for part in parts
            if isinstance(part, typed.Operation)
            and part.operator is Op.POSITION
            and isinstance(part.operands[0], typed.Local)
            and part.operands[1] in counters
        }
        both, pairs, pair = list(dict.fromkeys(lists.values())), len(over.value), Reg()
        if len(lists) < len(counters) or len(both) != 2 or over.value != tuple(range(1, pairs + 1)):
            return None
        pools = [one.faces_of for one in both if one and one in operations.read_once and one.faces_of]
        if len(pools) < 2 or any((one.size or 0) < pairs for one in pools):
            return None
        operations.stand_ins = {part: Apply(P.AT, (pair, Const(both.index(one)))) for part, one in lists.items()}
        score = self._score(pair)
        operations.stand_ins = {}
        return score and self._from_total(self._b.look(P.PAIRED, pools[0], score, Const(pairs), pools[1]))


def _written(block: Block) -> set[Reg]:
    return {one.target for one in instructions(block) if isinstance(one, Assign)}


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
