"""Turns the kernel's functions into WebAssembly, and gathers a module.

The kernel may use whole numbers, `if`, `while`, `for` over a `range`, `break`, `return`, `assert`, and calls of its own
functions. Arithmetic wraps at 64 bits. It is our own source that is read here, and never a user's text.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from rulecast.engine.native import binary as w
from rulecast.engine.native.kernel import machine
from rulecast.engine.native.kernel.machine import WORD, Attribute

KernelFunction = Callable[..., Any]
VARIABLES = 512  # their address; what lies before them is where an empty list's columns would be
_OPERATORS: dict[type, bytes] = {
    ast.Add: w.ADD,
    ast.Sub: w.SUBTRACT,
    ast.Mult: w.MULTIPLY,
    ast.FloorDiv: w.DIVIDE,
    ast.Mod: w.REMAINDER,
    ast.BitAnd: w.AND,
    ast.BitOr: w.OR,
    ast.BitXor: w.XOR,
    ast.LShift: w.SHIFT_LEFT,
    ast.RShift: w.SHIFT_RIGHT,
    ast.Eq: w.EQUAL,
    ast.NotEq: w.UNEQUAL,
    ast.Lt: w.BELOW,
    ast.LtE: w.AT_MOST,
    ast.Gt: w.ABOVE,
    ast.GtE: w.AT_LEAST,
}
_UNARY: dict[type, bytes] = {ast.Not: w.IS_ZERO, ast.USub: w.const(-1) + w.MULTIPLY, ast.Invert: w.const(-1) + w.XOR}


@cache
def _definitions(module: str) -> dict[str, ast.FunctionDef]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {one.name: one for one in statements if isinstance(one, ast.FunctionDef)}


def _gives_value(function: KernelFunction) -> bool:
    return function.__annotations__["return"] is not None


class Assembly:
    """A module in the making. It holds only what is reached from its routines."""

    def __init__(self) -> None:
        self.functions: list[tuple[bytes, bytes]] = []
        self.variables: dict[str, int] = {}  # their addresses
        self.columns: dict[Attribute, int] = {}  # their offsets
        # What stands for each function that the kernel only declares, from its caller and its arguments.
        self.supplied: dict[KernelFunction, Callable[..., bytes]] = {}
        self._indexes: dict[KernelFunction, int] = {}

    def variable(self, name: str) -> int:
        return self.variables.setdefault(name, VARIABLES + WORD * len(self.variables))

    def column(self, column: Attribute) -> int:
        return self.columns.setdefault(column, WORD * len(self.columns))

    def add(self, function: Function, code: bytes, gives_value: bool = True, index: int | None = None) -> int:
        made = w.signature(function.parameters, gives_value), w.body(function.locals - function.parameters, code)
        if index is None:
            self.functions.append(made)
            return len(self.functions) - 1
        self.functions[index] = made
        return index

    def index(self, source: KernelFunction) -> int:
        if source not in self._indexes:
            index = self._indexes[source] = len(self.functions)
            self.functions.append((b"", b""))
            function = Function(self, source.__code__.co_argcount)
            code = _Translation(function, source, range(function.parameters)).code()
            self.add(function, code, _gives_value(source), index)
        return self._indexes[source]


class Function:
    """Hands out locals, and writes calls."""

    def __init__(self, assembly: Assembly, parameters: int) -> None:
        self.assembly = assembly
        self.parameters = self.locals = parameters
        self._inlined: dict[KernelFunction, bytes] = {}

    def local(self) -> int:
        self.locals += 1
        return self.locals - 1

    def read(self, variable: str) -> bytes:
        return w.load(w.const(0), self.assembly.variable(variable))

    def write(self, variable: str, value: bytes) -> bytes:
        return w.store(w.const(0), value, self.assembly.variable(variable))

    def call(self, source: KernelFunction, *arguments: bytes) -> bytes:
        if source in self.assembly.supplied:
            return self.assembly.supplied[source](self, *arguments)
        assert len(arguments) == source.__code__.co_argcount, source
        if source not in machine.INLINE:
            return b"".join(arguments) + w.call(self.assembly.index(source))
        if source not in self._inlined:  # its arguments are all worked out first, so every use can share its locals
            locals = [self.local() for _ in arguments]
            self._inlined[source] = b"".join(map(w.put, locals[::-1])) + _Translation(self, source, locals).code()
        return b"".join(arguments) + self._inlined[source]


class _Translation:
    def __init__(self, function: Function, source: KernelFunction, parameters: range | list[int]) -> None:
        self.function, self.source = function, source
        self.definition = _definitions(source.__module__)[source.__name__]
        self.locals = dict(zip([one.arg for one in self.definition.args.args], parameters, strict=True))
        self.labels: list[str] = []  # the blocks that are open

    def code(self) -> bytes:
        statements = self.definition.body[bool(ast.get_docstring(self.definition)) :]
        *first, last = statements
        returns = sum(isinstance(one, ast.Return) for one in ast.walk(self.definition))
        if returns == 1 and isinstance(last, ast.Return) and last.value:
            return self.block(first) + self.value(last.value)
        if _gives_value(self.source):
            return w.VALUE_BLOCK + self.block(statements, "return") + w.UNREACHABLE + w.END
        return w.BLOCK + self.block(statements, "return") + w.END if returns else self.block(statements)

    def block(self, statements: list[ast.stmt], *labels: str) -> bytes:
        outer, self.labels = self.labels, [*self.labels, *labels]
        code = b"".join(map(self.statement, statements))
        self.labels = outer
        return code

    def statement(self, node: ast.stmt) -> bytes:
        match node:
            case ast.Assign([*others, target], value):
                return self.assign(target, self.value(value)) + b"".join(
                    self.assign(other, self.value(target)) for other in others
                )
            case ast.AugAssign(target, operator, value):
                return self.assign(target, self.value(ast.BinOp(target, operator, value)))
            case ast.Expr(ast.Call(called) as value):
                return self.value(value) + w.DROP * _gives_value(self.named(called))
            case ast.If(test, then, otherwise):
                return w.branch(self.value(test), self.block(then, "if"), self.block(otherwise, "if"))
            case ast.While(test, body):
                return self.loop(self.value(test), body)
            case ast.For(counter, ast.Call(args=bounds), body):
                return self.counted(counter, list(map(self.value, bounds)), body)
            case ast.Break():
                return w.jump(self.labels[::-1].index("break"))
            case ast.Return(value):
                return (self.value(value) if value else b"") + w.jump(self.labels[::-1].index("return"))
            case ast.Assert(test, None):
                return w.require(self.value(test))
            case ast.Assert(test, ast.expr() as reason):
                give_up = self.function.write("reason", self.value(reason)) + w.UNREACHABLE
                return w.branch(self.value(test) + w.IS_ZERO, give_up)
        raise NotImplementedError(ast.unparse(node))

    def loop(self, test: bytes, body: list[ast.stmt], step: bytes = b"") -> bytes:
        again = self.block(body, "break", "loop") + step + w.jump(0)
        return w.BLOCK + w.LOOP + w.jump(1, test + w.IS_ZERO) + again + w.END + w.END

    def counted(self, counter: ast.expr, bounds: list[bytes], body: list[ast.stmt]) -> bytes:
        first, last, step, *_ = [w.const(0)] * (len(bounds) == 1) + bounds + [w.const(1)]
        end = self.function.local()
        start, now = last + w.put(end) + self.assign(counter, first), self.value(counter)
        return start + self.loop(now + w.get(end) + w.BELOW, body, self.assign(counter, now + step + w.ADD))

    def assign(self, target: ast.expr, value: bytes) -> bytes:
        if isinstance(target, ast.Attribute):
            return self.function.write(target.attr, value)
        assert isinstance(target, ast.Name)
        if target.id not in self.locals:
            self.locals[target.id] = self.function.local()
        return value + w.put(self.locals[target.id])

    def named(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return getattr(self.named(node.value), node.attr)
        assert isinstance(node, ast.Name)
        return self.source.__globals__[node.id]

    def value(self, node: ast.expr) -> bytes:
        match node:
            case ast.Constant(int(number)):
                return w.const(number)
            case ast.Name(name) if name in self.locals:
                return w.get(self.locals[name])
            case ast.Attribute(ast.Name("state"), name):
                return self.function.read(name)
            case ast.Name() | ast.Attribute():
                return w.const(self.named(node))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self.value(left) + self.value(right) + _OPERATORS[type(operator)]
            case ast.UnaryOp(sign, operand):
                return self.value(operand) + _UNARY[type(sign)]
            case ast.IfExp(test, then, otherwise):
                return w.branch(self.value(test), self.value(then), self.value(otherwise), w.VALUE_IF)
            case ast.BoolOp(joint, [first, *others]):
                rest = self.value(ast.BoolOp(joint, others) if others[1:] else others[0])
                ways = (rest, w.const(0)) if isinstance(joint, ast.And) else (w.const(1), rest)
                return w.branch(self.value(first), *ways, w.VALUE_IF)
            case ast.Call(called, arguments):
                return self.call(self.named(called), arguments)
        raise NotImplementedError(ast.unparse(node))

    def call(self, called: KernelFunction, arguments: list[ast.expr]) -> bytes:
        offset = self.function.assembly.column(self.named(arguments[1])) if called in (machine.get, machine.put) else 0
        if called is machine.get or called is machine.load:
            return w.load(self.value(arguments[0]), offset)
        if called is machine.put or called is machine.store:
            return w.store(self.value(arguments[0]), self.value(arguments[-1]), offset)
        values = list(map(self.value, arguments))
        if called is machine.shifted:
            return b"".join(values) + w.SHIFT_UNSIGNED
        if called is machine.either:
            return values[0] + values[1] + w.truth(values[2]) + w.SELECT
        return self.function.call(called, *values)
