"""A routine as a Python function, for when it runs many times.

It is built from syntax nodes, and values reach it by reference: no text of the user's is ever parsed as Python.
"""

import ast
from collections.abc import Callable, Mapping
from math import floor
from typing import Any, assert_never

from rulecast.base import limits
from rulecast.engine.lower import ir
from rulecast.engine.lower.ir import Apply, Block, Const, Operand, Reg, Routine, instructions
from rulecast.language.semantics import dice, operators as ops
from rulecast.language.semantics.primitives import OF_OPERATION, P, Primitive

REFUSED = object()
_ARITHMETIC: dict[Primitive, ast.operator] = {
    P.ADD: ast.Add(),
    P.SUBTRACT: ast.Sub(),
    P.MULTIPLY: ast.Mult(),
    P.FLOOR_DIVIDE: ast.FloorDiv(),
    P.MODULO: ast.Mod(),
    P.AND: ast.BitAnd(),
    P.OR: ast.BitOr(),
}
_COMPARISONS: dict[Primitive, ast.cmpop] = {
    P.EQUAL: ast.Eq(),
    P.UNEQUAL: ast.NotEq(),
    P.BELOW: ast.Lt(),
    P.AT_MOST: ast.LtE(),
    P.ABOVE: ast.Gt(),
    P.AT_LEAST: ast.GtE(),
}
# The frames around a routine's own statements, which take the place of `BODY`.
_ONCE = """
def run(state, random, record):
    BODY
"""
_MANY = """
def run(times, random):
    record = None
    found = []
    keep = found.append
    for _ in range(times):
        BODY
    return found
"""


def compile_once(
    routine: Routine, slots: Mapping[Reg, int] | None = None, *, record: bool = False
) -> Callable[..., Any]:
    """`run(state, random, record)` gives the first output, or None if refused.

    Registers in `slots` are read from the list `state`, and written back unless refused.
    """
    writer = _Writer(routine, record)
    slots = slots or {}
    body: list[ast.stmt] = [_assign(writer.name(one), _at(slots[one])) for one in slots if one in routine.inputs]
    body += writer.body()
    body += [ast.Assign([_at(slots[one], ast.Store())], writer.value(one)) for one in routine.outputs if one in slots]
    result = writer.value(routine.outputs[0]) if routine.outputs else None
    return writer.function(_ONCE, [*body, ast.Return(result)])


def compile_many(routine: Routine) -> Callable[..., Any]:
    """`run(times, random)` lists the outputs of each run, or REFUSED. A lone output stands by itself."""
    if any(isinstance(one, ir.Refuse) for one in instructions(routine.body)):
        writer = _Writer(routine, False)
        once = writer.function(_ONCE, [*writer.body(), ast.Return(ast.List([writer.outputs()], ast.Load()))])
        return lambda times, random: [one for _ in range(times) for one in once(None, random, None) or (REFUSED,)]
    writer = _Writer(routine, False)
    return writer.function(_MANY, [*writer.body(), ast.Expr(_call("keep", writer.outputs()))])


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_load(name), list(arguments), [])


def _at(slot: int, context: ast.expr_context | None = None) -> ast.expr:
    return ast.Subscript(_load("state"), ast.Constant(slot), context or ast.Load())


def _compare(left: ast.expr, how: ast.cmpop, right: ast.expr) -> ast.expr:
    return ast.Compare(left, [how], [right])


class _Writer:
    def __init__(self, routine: Routine, record: bool) -> None:
        self.routine = routine
        self.record = record
        self.names: dict[Reg, str] = {}
        self.objects: dict[str, Any] = {"__builtins__": {}, "floor": floor, "range": range, "sum": sum}
        self.metered = False
        self.temporaries = 0
        # A pool that is only ever added up is held as its sum.
        self.summed = {one.target for one in instructions(routine.body) if isinstance(one, ir.RollDice)} - {
            *routine.outputs
        }
        for one in instructions(routine.body):
            look = one.value.primitive if isinstance(one, ir.Assign) and isinstance(one.value, Apply) else None
            sums = look in (P.TOTAL, P.TOTAL_IS)
            self.summed -= set(one.reads[1:] if sums else one.reads)

    def function(self, frame: str, body: list[ast.stmt]) -> Callable[..., Any]:
        module = ast.parse(frame)
        holder: Any = next(node for node in ast.walk(module) if isinstance(getattr(node, "body", [0])[0], ast.Expr))
        holder.body = body
        exec(compile(ast.fix_missing_locations(module), "<rules>", "exec"), self.objects)
        function: Callable[..., Any] = self.objects["run"]
        return function

    def body(self) -> list[ast.stmt]:
        statements = self.block(self.routine.body)
        return [_assign("fuel", ast.Constant(limits.STEPS)), *statements] if self.metered else statements

    def outputs(self) -> ast.expr:
        values = list(map(self.value, self.routine.outputs))
        return values[0] if len(values) == 1 else ast.Tuple(values, ast.Load())

    def name(self, register: Reg) -> str:
        return self.names.setdefault(register, f"r{len(self.names)}")

    def reference(self, thing: object) -> str:
        self.objects[name := f"o{len(self.objects)}"] = thing
        return name

    def value(self, operand: Operand) -> ast.expr:
        if isinstance(operand, Reg):
            return _load(self.name(operand))
        if isinstance(operand, Const):
            simple = operand.value is None or type(operand.value) in (int, bool)
            return ast.Constant(operand.value) if simple else _load(self.reference(operand.value))
        primitive, first = operand.primitive, operand.operands[0]
        values = list(map(self.value, operand.operands))
        if primitive in _ARITHMETIC:
            return ast.BinOp(values[0], _ARITHMETIC[primitive], values[1])
        if primitive in _COMPARISONS:
            return _compare(values[0], _COMPARISONS[primitive], values[1])
        if primitive is P.NOT:
            return ast.UnaryOp(ast.Not(), values[0])
        if primitive is P.AT:
            return ast.Subscript(values[0], values[1], ast.Load())
        if primitive is P.LISTING:
            return ast.Tuple(values, ast.Load())
        if primitive in (P.MIN, P.MAX) and len(values) == 2:
            (a, first_a), (b, first_b) = map(self._once, values)
            return ast.IfExp(_compare(first_a, ast.LtE() if primitive is P.MIN else ast.GtE(), first_b), a, b)
        if primitive is P.SIZED:
            number, first_number = self._once(values[0])
            small = ast.Compare(ast.Constant(-(2**29)), [ast.Lt(), ast.Lt()], [first_number, ast.Constant(2**29)])
            is_int = _compare(ast.Attribute(number, "denominator", ast.Load()), ast.Eq(), ast.Constant(1))
            checked = _call(self.reference(primitive.function), number, values[1])
            return ast.IfExp(ast.BoolOp(ast.And(), [small, is_int]), number, checked)
        if primitive is P.TOTAL and first in self.summed:
            return values[0]
        if primitive is P.TOTAL_IS and first in self.summed and isinstance(operand.operands[1], Const):
            return _compare(values[0], _COMPARISONS[OF_OPERATION[operand.operands[1].value]], values[2])
        return _call(self.reference(primitive.function), *values)

    def _once(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """How to read a value again, and how to read it the first time."""
        if isinstance(value, ast.Name | ast.Constant):
            return value, value
        self.temporaries += 1
        return _load(name := f"t{self.temporaries}"), ast.NamedExpr(ast.Name(name, ast.Store()), value)

    def block(self, block: Block) -> list[ast.stmt]:
        written: list[ast.stmt] = []
        for step in block:
            match step:
                case ir.Assign():
                    written.append(_assign(self.name(step.target), self.value(step.value)))
                case ir.RollDice():
                    written += self._draw(step)
                case ir.If():
                    test, then = self.value(step.test), self.block(step.then)
                    written.append(ast.If(test, then, self.block(step.otherwise) if step.otherwise else []))
                case ir.Loop():
                    leave = ast.If(ast.UnaryOp(ast.Not(), self.value(step.test)), [ast.Break()], [])
                    spend = self._spend(ast.Constant(step.cost), step.place)
                    body = [*self.block(step.head), leave, *spend, *self.block(step.body)]
                    written.append(ast.While(ast.Constant(True), body, []))
                case ir.Refuse():
                    written.append(ast.Return(None))
                case ir.Observe() | ir.RestOn():
                    pass  # nobody watches a compiled routine
                case _:
                    assert_never(step)
        return written or [ast.Pass()]

    def _spend(self, steps: ast.expr, place: object) -> list[ast.stmt]:
        self.metered = True
        stop = ast.Expr(_call(self.reference(ops.too_many_steps), _load(self.reference(place))))
        empty = _compare(_load("fuel"), ast.Lt(), ast.Constant(0))
        return [ast.AugAssign(ast.Name("fuel", ast.Store()), ast.Sub(), steps), ast.If(empty, [stop], [])]

    def _draw(self, draw: ir.RollDice) -> list[ast.stmt]:
        name, summed = self.name(draw.target), draw.target in self.summed
        fixed: dice.Dice | None = draw.dice.value if isinstance(draw.dice, Const) else None
        written: list[ast.stmt]
        if fixed is None or fixed.reroll or fixed.explode or fixed.remembered or not 0 < fixed.size <= dice.FEW:
            arguments = self.value(draw.dice), _load("random"), _load("record"), _load(self.reference(draw.site))
            both = ast.Tuple([ast.Name(name, ast.Store()), ast.Name("cost", ast.Store())], ast.Store())
            written = [ast.Assign([both], _call(self.reference(dice.roll_quickly), *arguments))]
            written += self._spend(_load("cost"), draw.site.code.scalar.place)
        elif summed and not fixed.keeps and not self.record:
            total = self._die(fixed)
            for _ in range(fixed.size - 1):
                total = ast.BinOp(total, ast.Add(), self._die(fixed))
            return [_assign(name, total)]
        else:
            written = [_assign(name, ast.List([self._die(fixed) for _ in range(fixed.size)], ast.Load()))]
            if self.record:
                written.append(ast.AugAssign(ast.Name("record", ast.Store()), ast.Add(), _load(name)))
            if fixed.keeps:
                low, high = fixed.dropped(fixed.size)
                kept = [
                    ast.Subscript(_load(name), ast.Constant(at), ast.Load()) for at in range(low, fixed.size - high)
                ]
                written.append(ast.Expr(ast.Call(ast.Attribute(_load(name), "sort", ast.Load()), [], [])))
                total = kept[0] if kept else ast.Constant(0)
                for one in kept[1:]:
                    total = ast.BinOp(total, ast.Add(), one)
                return [*written, _assign(name, total if summed else ast.List([*kept], ast.Load()))]
        return [*written, _assign(name, _call("sum", _load(name)))] if summed else written

    def _die(self, fixed: dice.Dice) -> ast.expr:
        at = _call("floor", ast.BinOp(_call("random"), ast.Mult(), ast.Constant(float(len(fixed.faces)))))
        if isinstance(fixed.faces, range):
            return ast.BinOp(at, ast.Add(), ast.Constant(1))
        return ast.Subscript(_load(self.reference(fixed.faces)), at, ast.Load())
