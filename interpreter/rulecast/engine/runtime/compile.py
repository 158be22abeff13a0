"""A routine as a Python function, for a formula that is rolled again and again, one call at a time.

It is built from syntax nodes, and values reach it by reference: no text of the user's is ever parsed as Python.
"""

import ast
from collections.abc import Callable
from typing import Any

from rulecast.base import limits
from rulecast.base.problems import Place
from rulecast.engine.lower import ir
from rulecast.engine.lower.ir import Block, Const, Operand, Reg, Routine
from rulecast.language.semantics import dice
from rulecast.language.semantics.operators import too_many_steps

Roller = Callable[[dice.Pick, list[int]], Any]  # gives the routine's output, and adds each die to the list


def compile_roll(routine: Routine) -> Roller:
    writer, module = _Writer(), ast.parse("def run(pick, rolled): steps = 0")
    function = module.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body += [*writer.block(routine.body), *(ast.Return(writer.value(one)) for one in routine.outputs)]
    exec(compile(ast.fix_missing_locations(module), "<rules>", "exec"), writer.objects)
    run: Roller = writer.objects["run"]
    return run


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _spent(steps: int, more: int, place: Place) -> int:
    if steps + more > limits.STEPS:
        too_many_steps(place)
    return steps + more


def _spent_on_dice(steps: int, rolled: list[int], before: int, place: Place) -> int:
    thrown = len(rolled) - before
    return _spent(steps, thrown, place) if thrown > dice.FEW else steps


class _Writer:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {"__builtins__": {}}

    def reference(self, thing: object) -> ast.expr:
        self.objects[name := f"o{len(self.objects)}"] = thing
        return _load(name)

    def call(self, function: object, *arguments: ast.expr) -> ast.expr:
        return ast.Call(self.reference(function), list(arguments), [])

    def value(self, operand: Operand) -> ast.expr:
        if isinstance(operand, Reg):
            return _load(f"r{id(operand)}")
        if isinstance(operand, Const):
            return self.reference(operand.value)
        return self.call(operand.primitive.function, *map(self.value, operand.operands))

    def block(self, block: Block) -> list[ast.stmt]:
        """A formula neither refuses nor chooses, and nobody watches it."""
        written: list[ast.stmt] = []
        steps, rolled = _load("steps"), _load("rolled")
        for step in block:
            match step:
                case ir.Assign():
                    written.append(_assign(f"r{id(step.target)}", self.value(step.value)))
                case ir.RollDice():
                    pool = self.call(dice.roll, self.value(step.dice), _load("pick"), rolled, self.reference(step.site))
                    place = self.reference(step.site.code.scalar.place)
                    written.append(_assign("before", self.call(len, rolled)))
                    written.append(_assign(f"r{id(step.target)}", pool))
                    written.append(_assign("steps", self.call(_spent_on_dice, steps, rolled, _load("before"), place)))
                case ir.If():
                    written.append(ast.If(self.value(step.test), self.block(step.then), self.block(step.otherwise)))
                case ir.Loop():
                    leave = ast.If(self.value(step.test), [ast.Pass()], [ast.Break()])
                    spend = _assign(
                        "steps", self.call(_spent, steps, ast.Constant(step.cost), self.reference(step.place))
                    )
                    body = [*self.block(step.head), leave, spend, *self.block(step.body)]
                    written.append(ast.While(ast.Constant(True), body, []))
        return written or [ast.Pass()]
