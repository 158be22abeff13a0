"""A routine as a Python function, for a formula that is rolled again and again, one call at a time.

It is built from syntax nodes, and values reach it by reference: no text of the user's is ever parsed as Python.
"""

import ast
from collections.abc import Callable
from math import floor
from typing import Any, assert_never

from rulecast.base import limits
from rulecast.engine.lower import ir
from rulecast.engine.lower.ir import Block, Const, Operand, Reg, Routine
from rulecast.language.semantics import dice, operators as ops
from rulecast.language.semantics.primitives import P, Primitive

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
_FRAME = "def run(random, record): pass"


def compile_roll(routine: Routine) -> Callable[[dice.Random, list[int]], Any]:
    """The function gives the routine's output, and adds each die that it throws to `record`."""
    writer, module = _Writer(), ast.parse(_FRAME)
    body = [*writer.block(routine.body), *(ast.Return(writer.value(one)) for one in routine.outputs)]
    function = module.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = [_assign("fuel", ast.Constant(limits.STEPS)), *body]
    exec(compile(ast.fix_missing_locations(module), "<rules>", "exec"), writer.objects)
    run: Callable[[dice.Random, list[int]], Any] = writer.objects["run"]
    return run


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_load(name), list(arguments), [])


def _compare(left: ast.expr, how: ast.cmpop, right: ast.expr) -> ast.expr:
    return ast.Compare(left, [how], [right])


class _Writer:
    def __init__(self) -> None:
        self.names: dict[Reg, str] = {}
        self.objects: dict[str, Any] = {"__builtins__": {}, "floor": floor}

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
        primitive = operand.primitive
        values = list(map(self.value, operand.operands))
        if primitive in _ARITHMETIC:
            return ast.BinOp(values[0], _ARITHMETIC[primitive], values[1])
        if primitive in _COMPARISONS:
            return _compare(values[0], _COMPARISONS[primitive], values[1])
        return _call(self.reference(primitive.function), *values)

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
        stop = ast.Expr(_call(self.reference(ops.too_many_steps), _load(self.reference(place))))
        empty = _compare(_load("fuel"), ast.Lt(), ast.Constant(0))
        return [ast.AugAssign(ast.Name("fuel", ast.Store()), ast.Sub(), steps), ast.If(empty, [stop], [])]

    def _draw(self, draw: ir.RollDice) -> list[ast.stmt]:
        name = self.name(draw.target)
        fixed: dice.Dice | None = draw.dice.value if isinstance(draw.dice, Const) else None
        if fixed is None or fixed.reroll or fixed.explode or fixed.remembered or not 0 < fixed.size <= dice.FEW:
            arguments = self.value(draw.dice), _load("random"), _load("record"), _load(self.reference(draw.site))
            both = ast.Tuple([ast.Name(name, ast.Store()), ast.Name("cost", ast.Store())], ast.Store())
            rolled = ast.Assign([both], _call(self.reference(dice.roll_quickly), *arguments))
            return [rolled, *self._spend(_load("cost"), draw.site.code.scalar.place)]
        written = [_assign(name, ast.List([self._die(fixed) for _ in range(fixed.size)], ast.Load()))]
        written.append(ast.AugAssign(ast.Name("record", ast.Store()), ast.Add(), _load(name)))
        if fixed.keeps:
            low, high = fixed.dropped(fixed.size)
            kept = ast.Slice(ast.Constant(low), ast.Constant(fixed.size - high))
            written.append(_assign(name, ast.Subscript(_call(self.reference(sorted), _load(name)), kept, ast.Load())))
        return written

    def _die(self, fixed: dice.Dice) -> ast.expr:
        at = _call("floor", ast.BinOp(_call("random"), ast.Mult(), ast.Constant(float(len(fixed.faces)))))
        if isinstance(fixed.faces, range):
            return ast.BinOp(at, ast.Add(), ast.Constant(1))
        return ast.Subscript(_load(self.reference(fixed.faces)), at, ast.Load())
